//! The rules! macro of normalizer.

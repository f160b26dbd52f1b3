//! The normalizer command, page statistics and extraction for search.

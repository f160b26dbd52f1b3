//! The rules language of `normalizer`.
//!
//! Most programs need only the `normalizer` crate. This one holds what its macro and its runtime share:
//! the [`shipped`] rules files, the [`tables`] that a rules file becomes and, behind the feature
//! `compiler`, the compiler between them.

#[cfg(feature = "compiler")]
pub mod compiler;
pub mod shipped;
#[doc(hidden)]
pub mod tables;

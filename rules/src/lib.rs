//! The rules language of normalizer: shipped rules files, table types and the compiler.

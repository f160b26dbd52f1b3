//! Tests of the `normalizer` command, run as a user runs it.

mod archives;
mod convert;
mod corpus;
mod damage;
mod encodings;
mod extract;
#[cfg(feature = "fetch")]
mod fetch;
mod files;
mod fix;
mod lint;
mod newline;
mod normalize;
mod packaging;
#[cfg(feature = "fetch")]
mod proxies;
mod records;
mod rules;
mod scale;
#[cfg(feature = "fetch")]
mod server;
mod sources;
mod stats;
mod support;
mod xhtml;

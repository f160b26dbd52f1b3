//! Why an input gave no page.

use std::io;

/// An input that gave no page. It displays as `name: problem`.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {problem}")]
#[non_exhaustive]
pub struct Error {
    /// The file, URL or record. It never holds credentials.
    pub name: String,
    /// What is wrong with it.
    pub problem: Problem,
}

impl Error {
    pub(super) fn new(name: impl ToString, problem: Problem) -> Self {
        Self { name: name.to_string(), problem }
    }
}

/// What is wrong with an input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// It cannot be opened or read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It has the signature of this binary media type.
    #[error("this is a binary file ({0}), not HTML; {remedy}", remedy = remedy(.0))]
    Binary(&'static str),
    /// It is an archive, where a single page is needed.
    #[error("this is a WARC archive, not a page; name it to `normalizer extract` or `normalizer stats`")]
    Archive,
    /// It is an archive in the format that came before WARC.
    #[error("this is an ARC archive, which is not read; `warcio recompress` converts it to WARC")]
    Arc,
    /// It is a WACZ package, or a file in one, that cannot be opened for this reason.
    #[error("cannot read this WACZ: {0}")]
    Wacz(String),
    /// It is a file in a WACZ package, and differs from its checksum. Its pages have been given by then.
    #[error("its checksum in the WACZ is wrong, so any of its pages may be damaged")]
    Checksum,
    /// A URL gave no HTML page, for this reason.
    #[error("{0}")]
    Fetch(String),
    /// A record of an archive is unreadable, for this reason. Reading goes on with the next.
    #[error("damaged record skipped: {0}")]
    Damaged(String),
}

fn remedy(binary_type: &str) -> &'static str {
    match binary_type {
        "application/epub+zip" | "application/zip" => "unzip it and name the folder",
        _ => "to read it as text anyway, give --encoding",
    }
}

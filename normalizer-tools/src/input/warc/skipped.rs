//! Counts the sound records that hold no page.

use std::collections::BTreeMap;
use std::fmt;

/// Why a sound record gave no page. It displays as the words after a count in the command's summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Skip {
    /// A `response` or `resource` record of another media type.
    NotHtml,
    /// A response whose headers announce a body that it does not have, such as the answer to `HEAD`.
    NoBody,
    /// A `revisit` record, which only points to an earlier capture.
    Revisit,
    /// A `request` record.
    Request,
    /// A `metadata` record.
    Metadata,
    /// A `warcinfo` record.
    Warcinfo,
    /// A `conversion` record, such as the text of a page.
    Conversion,
    /// A `continuation` record whose earlier segments were not read.
    Continuation,
    /// A record of a type that WARC 1.1 does not have.
    UnknownType,
}

impl Skip {
    /// Why records of this lower-case `WARC-Type` are skipped; `None` if they can hold a page.
    pub(super) fn of_type(kind: &str) -> Option<Self> {
        Some(match kind {
            "response" | "resource" => return None,
            "revisit" => Self::Revisit,
            "request" => Self::Request,
            "metadata" => Self::Metadata,
            "warcinfo" => Self::Warcinfo,
            "conversion" => Self::Conversion,
            "continuation" => Self::Continuation,
            _ => Self::UnknownType,
        })
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotHtml => "not HTML",
            Self::NoBody => "without a body",
            Self::Revisit => "revisit",
            Self::Request => "request",
            Self::Metadata => "metadata",
            Self::Warcinfo => "warcinfo",
            Self::Conversion => "conversion",
            Self::Continuation => "continuation without its earlier segments",
            Self::UnknownType => "of an unknown type",
        })
    }
}

/// How many records were skipped for each reason that occurred.
pub type SkipCounts = BTreeMap<Skip, usize>;

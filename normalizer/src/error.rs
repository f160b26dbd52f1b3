//! What can go wrong. Bad HTML is not among it: any text is valid input.

use std::{fmt, io};

use crate::findings::RuleLine;
use crate::limits::Limits;

/// Why a document could not be normalized.
///
/// ```
/// let error = normalizer::presets::HTML5.options().context("no such name").normalize("a").unwrap_err();
/// assert!(error.to_string().contains("context"));
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The document passed one of the [`Limits`].
    #[non_exhaustive]
    OverLimit {
        /// Which one.
        limit: Limit,
        /// Its value; for the output, what the input so far allows.
        value: usize,
        /// Where in the text, in bytes.
        offset: usize,
    },
    /// The rules hand one token from state to state for ever.
    #[non_exhaustive]
    Loop {
        /// A rule in the loop.
        rule: RuleLine,
        /// Where the token is, in bytes.
        offset: usize,
    },
    /// This context is not the name of an element.
    Context(String),
    /// The rules have an allow-list, and this context holds raw text, which that cannot judge.
    RawTextContext(String),
    /// A stream's writer failed.
    Io(io::Error),
}

/// One of the [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::depth`]
    Depth,
    /// [`Limits::token`]
    Token,
    /// [`Limits::hold`]
    Hold,
    /// [`Limits::output_factor`] and [`Limits::output_allowance`]
    Output,
    /// [`Limits::memory`]
    Memory,
}

impl Error {
    pub(crate) fn over(limit: Limit, limits: &Limits, offset: usize) -> Self {
        let value = match limit {
            Limit::Depth => limits.depth,
            Limit::Token => limits.token,
            Limit::Hold => limits.hold,
            Limit::Output => limits.output_for(offset),
            Limit::Memory => limits.memory,
        };
        Self::OverLimit { limit, value, offset }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OverLimit { limit, value, offset } => {
                write!(f, "at byte {offset}, ")?;
                match limit {
                    Limit::Depth => write!(f, "elements nest deeper than the depth limit of {value}"),
                    Limit::Token => {
                        write!(f, "a tag or comment is longer than the token limit of {value} bytes")
                    }
                    Limit::Hold => {
                        write!(f, "a repair reaches further back than the hold limit of {value} bytes")
                    }
                    Limit::Output => {
                        write!(
                            f,
                            "the output, or the work of repairing, passes the output limit of {value} bytes"
                        )
                    }
                    Limit::Memory => {
                        write!(f, "more has to be held than the memory limit of {value} bytes allows")
                    }
                }
            }
            Self::Loop { rule, offset } => write!(f, "{rule}: the rules loop on the token at byte {offset}"),
            Self::Context(name) => {
                write!(f, "the context {name:?} is no element: expected a name like \"td\" or \"svg path\"")
            }
            Self::RawTextContext(name) => {
                write!(
                    f,
                    "an allow-list cannot make the content of <{name}> safe, since that is no markup: "
                )?;
                write!(f, "choose a context such as \"div\"")
            }
            Self::Io(error) => write!(f, "cannot write the output: {error}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        if let Error::Io(error) = error { error } else { Self::new(io::ErrorKind::InvalidData, error) }
    }
}

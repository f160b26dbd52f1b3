//! What can go wrong. Bad HTML is not among it: any text is valid input.

use std::{fmt, io};

use normalizer_rules::tables::{OriginId, Tables};

/// Why a document could not be normalized.
///
/// ```
/// let error = normalizer::presets::HTML5.options().context("no such name").normalize("a").unwrap_err();
/// assert!(error.to_string().contains("context"));
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The document passed one of the [`Limits`](crate::Limits).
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
    /// A [`Sink`](crate::Sink) failed the run, with this error.
    Sink(Box<dyn std::error::Error + Send + Sync>),
}

/// One of the [`Limits`](crate::Limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::depth`](crate::Limits::depth)
    Depth,
    /// [`Limits::token`](crate::Limits::token)
    Token,
    /// [`Limits::hold`](crate::Limits::hold)
    Hold,
    /// [`Limits::output_factor`](crate::Limits::output_factor), with its allowance
    Output,
    /// [`Limits::memory`](crate::Limits::memory)
    Memory,
    /// The length of a text that offsets can count: 2 GiB on a 32-bit processor.
    Length,
}

/// A line of a rules file. It displays as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuleLine {
    /// The path as it was given, or a shipped file's name.
    pub file: String,
    /// From 1.
    pub line: u32,
}

impl RuleLine {
    pub(crate) fn new(tables: &Tables, id: OriginId) -> Self {
        let origin = tables.origins[id.0 as usize];
        Self { file: tables.str(origin.file).to_owned(), line: origin.line }
    }
}

impl fmt::Display for RuleLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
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
                    Limit::Length => {
                        write!(f, "the text is longer than this processor can count: {value} bytes")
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
            Self::Sink(error) => write!(f, "the sink has failed: {error}"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Self::Sink(error) = self { Some(&**error) } else { None }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        // A stream that is used as an `io::Write` wraps its errors.
        error.downcast().unwrap_or_else(Self::Io)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        if let Error::Io(error) = error { error } else { Self::new(io::ErrorKind::InvalidData, error) }
    }
}

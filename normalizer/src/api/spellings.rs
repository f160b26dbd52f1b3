//! The names of [`Format`], [`Layout`] and [`Syntax`], which the command and other front ends share.

use std::fmt;
use std::str::FromStr;

use super::Syntax;
use crate::write::{Format, Layout};

/// A word that names no [`Format`], [`Layout`] or [`Syntax`]. Its message lists the words that do.
///
/// ```
/// let error = "xml".parse::<normalizer::Format>().unwrap_err();
/// assert_eq!(error.to_string(), r#"unknown format "xml": expected one of html, xhtml, tree"#);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownChoice {
    option: &'static str,
    given: String,
    choices: &'static [&'static str],
}

impl fmt::Display for UnknownChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown {} {:?}: expected one of {}", self.option, self.given, self.choices.join(", "))
    }
}

impl std::error::Error for UnknownChoice {}

macro_rules! spell {
    ($type:ident as $option:literal: $($variant:ident = $name:literal),+) => {
        impl $type {
            /// The name of each choice, as `Display` writes it and `FromStr` reads it.
            pub const NAMES: &[&str] = &[$($name),+];
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $name),+
                })
            }
        }

        impl FromStr for $type {
            type Err = UnknownChoice;

            fn from_str(name: &str) -> Result<Self, UnknownChoice> {
                match name {
                    $($name => Ok(Self::$variant),)+
                    _ => Err(UnknownChoice { option: $option, given: name.to_owned(), choices: Self::NAMES }),
                }
            }
        }
    };
}

spell!(Format as "format": Html = "html", Xhtml = "xhtml", Tree = "tree");
spell!(Layout as "layout": Keep = "keep", Pretty = "pretty", Compact = "compact");
spell!(Syntax as "syntax": Html = "html", Xhtml = "xhtml");

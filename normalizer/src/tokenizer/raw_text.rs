//! Text without references: raw text, script data with its escapes, plain text and CDATA sections.

use memchr::{memchr, memchr2};
use normalizer_rules::tables::{Mode, Name};

use super::Tokenizer;
use super::text::Scan;
use crate::source::blocks::find_pair;
use crate::source::markup::starts_with;
use crate::source::{Input, is_space};

#[derive(Clone, Copy, Default, PartialEq)]
enum Escape {
    #[default]
    None,
    /// After `<!--`.
    Single,
    /// After `<!--` and `<script`, where the end tag is text.
    Double,
}

#[derive(Default)]
pub struct RawText {
    pub element: Name,
    /// The name in the end tag, or [`Name::NONE`] if no tag ends the text.
    pub ended_by: Name,
    escape: Escape,
}

/// Whether `source` starts with `opener` and a whole name; `None` if more input must tell.
#[inline]
fn is_tag(source: &[u8], opener: &[u8], name: &str, is_last: bool) -> Option<bool> {
    if !starts_with(source, opener, is_last)?
        || !starts_with(&source[opener.len()..], name.as_bytes(), is_last)?
    {
        return Some(false);
    }
    let next = source.get(opener.len() + name.len());
    next.map(|&next| is_space(next) || next == b'/' || next == b'>').or(is_last.then_some(false))
}

impl RawText {
    pub fn new(element: Name, ended_by: Name) -> Self {
        Self { element, ended_by, escape: Escape::None }
    }

    pub fn is_double_escaped(&self) -> bool {
        self.escape == Escape::Double
    }

    pub fn is_end_tag(&self, source: &[u8], input: &Input<'_>) -> Option<bool> {
        if self.ended_by == Name::NONE {
            Some(false)
        } else {
            is_tag(source, b"</", input.spelling(self.ended_by), input.is_last)
        }
    }

    /// Follows a script's escapes at a `<` or `-`. Returns whether the script ends here.
    fn script_ends(&mut self, source: &[u8], input: &Input<'_>) -> Option<bool> {
        let is_last = input.is_last;
        self.escape = match self.escape {
            Escape::None | Escape::Single if self.is_end_tag(source, input)? => return Some(true),
            Escape::None if starts_with(source, b"<!--", is_last)? => Escape::Single,
            Escape::Single if is_tag(source, b"<", "script", is_last)? => Escape::Double,
            Escape::Double if is_tag(source, b"</", "script", is_last)? => Escape::Single,
            Escape::Single | Escape::Double if starts_with(source, b"-->", is_last)? => Escape::None,
            unchanged => unchanged,
        };
        Some(false)
    }
}

impl Tokenizer {
    pub(super) fn scan_raw_text(&mut self, input: &Input<'_>) -> Scan {
        let (bytes, is_last) = (input.text.as_bytes(), input.is_last);
        let mut at = self.position + self.run.scanned;
        loop {
            let found = match self.mode {
                Mode::Plaintext => None,
                Mode::CdataSection => memchr(b']', &bytes[at..]).map(|found| at + found),
                _ if self.raw.escape == Escape::None => {
                    find_pair(self.scanner.level, bytes, at, [*b"</", *b"<!"])
                }
                _ => memchr2(b'<', b'-', &bytes[at..]).map(|found| at + found),
            };
            let Some(found) = found else { return self.end_of_hand(input) };
            let (ends, skipped) = match self.mode {
                Mode::CdataSection => (starts_with(&bytes[found..], b"]]>", is_last), 3),
                Mode::ScriptData => (self.raw.script_ends(&bytes[found..], input), 0),
                _ => (self.raw.is_end_tag(&bytes[found..], input), 0),
            };
            match ends {
                None => break Scan::Paused(found),
                Some(true) => break Scan::Ended(found, skipped),
                Some(false) => at = found + 1,
            }
        }
    }
}

//! Text without references: raw text, script data with its escapes, plain text and CDATA sections.

use fearless_simd::Level;
use memchr::{memchr, memchr2};
use normalizer_rules::tables::{Mode, Name};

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

    /// Scans on from an offset in the input at hand. `None` if nothing in that may end the text.
    pub fn scan(&mut self, mode: Mode, level: Level, input: &Input<'_>, mut at: usize) -> Option<Scan> {
        let bytes = input.text.as_bytes();
        loop {
            at = match mode {
                Mode::Plaintext => return None,
                Mode::CdataSection => at + memchr(b']', &bytes[at..])?,
                _ if self.escape == Escape::None => find_pair(level, bytes, at, [*b"</", *b"<!"])?,
                _ => at + memchr2(b'<', b'-', &bytes[at..])?,
            };
            let (ends, skipped) = match mode {
                Mode::CdataSection => (starts_with(&bytes[at..], b"]]>", input.is_last), 3),
                Mode::ScriptData => (self.script_ends(&bytes[at..], input), 0),
                _ => (self.is_end_tag(&bytes[at..], input), 0),
            };
            match ends {
                None => return Some(Scan::Paused(at)),
                Some(true) => return Some(Scan::Ended(at, skipped)),
                Some(false) => at += 1,
            }
        }
    }
}

/// Where a scan of text stopped, and why.
pub enum Scan {
    /// The run ends here, and this many bytes after it are no token.
    Ended(usize, usize),
    /// What follows needs more input.
    Paused(usize),
}

//! Text without references: raw text, script data with its escapes, plain text and CDATA sections.

use memchr::{memchr, memchr2};
use normalizer_rules::tables::Mode;

use super::Tokenizer;
use super::blocks::find_script_markup;
use super::decode::is_space;
use super::markup::starts_with;
use super::text::Scan;
use crate::input::Input;
use crate::item::Name;

#[derive(Clone, Copy, PartialEq)]
enum Escape {
    None,
    /// After `<!--`.
    Single,
    /// After `<!--` and `<script`, where the end tag is text.
    Double,
}

pub struct RawText {
    pub element: Name,
    /// `</name`, or empty if no tag ends the text.
    end_tag: Vec<u8>,
    escape: Escape,
}

impl Default for RawText {
    fn default() -> Self {
        Self { element: Name::NONE, end_tag: Vec::new(), escape: Escape::None }
    }
}

/// Whether `source` starts with `opener` and the name ends there; `None` if more input must tell.
fn is_tag(source: &[u8], opener: &[u8], is_last: bool) -> Option<bool> {
    if !starts_with(source, opener, is_last)? {
        return Some(false);
    }
    source
        .get(opener.len())
        .map(|&next| is_space(next) || next == b'/' || next == b'>')
        .or(is_last.then_some(false))
}

impl RawText {
    pub fn reset(&mut self, element: Name, end_tag: Option<&str>) {
        (self.element, self.escape) = (element, Escape::None);
        self.end_tag.clear();
        if let Some(name) = end_tag {
            self.end_tag.extend_from_slice(b"</");
            self.end_tag.extend_from_slice(name.as_bytes());
        }
    }

    pub fn is_double_escaped(&self) -> bool {
        self.escape == Escape::Double
    }

    pub fn is_end_tag(&self, source: &[u8], is_last: bool) -> Option<bool> {
        if self.end_tag.is_empty() { Some(false) } else { is_tag(source, &self.end_tag, is_last) }
    }

    /// Follows a script's escapes at a `<` or `-`. Returns whether the script ends here.
    fn script_ends(&mut self, source: &[u8], is_last: bool) -> Option<bool> {
        self.escape = match self.escape {
            Escape::None | Escape::Single if self.is_end_tag(source, is_last)? => return Some(true),
            Escape::None if starts_with(source, b"<!--", is_last)? => Escape::Single,
            Escape::Single if is_tag(source, b"<script", is_last)? => Escape::Double,
            Escape::Double if is_tag(source, b"</script", is_last)? => Escape::Single,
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
                _ if self.raw.escape == Escape::None => find_script_markup(self.scanner.level, bytes, at),
                _ => memchr2(b'<', b'-', &bytes[at..]).map(|found| at + found),
            };
            let Some(found) = found else { return self.end_of_hand(input) };
            let (ends, skipped) = match self.mode {
                Mode::CdataSection => (starts_with(&bytes[found..], b"]]>", is_last), 3),
                Mode::ScriptData => (self.raw.script_ends(&bytes[found..], is_last), 0),
                _ => (self.raw.is_end_tag(&bytes[found..], is_last), 0),
            };
            match ends {
                None => break Scan::Paused(found),
                Some(true) => break Scan::Ended(found, skipped),
                Some(false) => at = found + 1,
            }
        }
    }
}

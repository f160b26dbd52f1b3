//! Comments, processing instructions and doctypes: where they end.

use memchr::{memchr, memchr_iter, memchr2};
use normalizer_rules::tables::Name;

use super::{Pending, Token, Tokenizer};
use crate::event::{Class, Flags};
use crate::source::markup::{DOCTYPE, starts_with, target_len};
use crate::source::{Input, is_space};

pub const CDATA: &str = "<![CDATA[";

#[derive(PartialEq)]
pub enum Opening {
    Text,
    Tag(Class),
    Other,
}

/// What starts here in the data state; `None` if nothing does, or more input must tell.
fn opening(source: &[u8], is_last: bool) -> Option<Opening> {
    Some(match source {
        [] => return None,
        [b'<'] | [b'<', b'/'] if !is_last => return None,
        [b'<', first, ..] if first.is_ascii_alphabetic() => Opening::Tag(Class::Start),
        [b'<', b'/', first, ..] if first.is_ascii_alphabetic() => Opening::Tag(Class::End),
        [b'<', b'/', _, ..] | [b'<', b'!' | b'?', ..] => Opening::Other,
        _ => Opening::Text,
    })
}

impl Tokenizer {
    /// What starts here, where markup counts; `None` if nothing does, or more input must tell.
    pub(super) fn opening(&self, source: &[u8], input: &Input<'_>) -> Option<Opening> {
        let is_last = input.is_last;
        let opening = opening(source, is_last)?;
        let Some(script) = &self.xml_script else { return Some(opening) };
        let is_markup = match opening {
            Opening::Text => false,
            Opening::Tag(_) => script.is_end_tag(source, input)?,
            Opening::Other => {
                starts_with(source, b"<!--", is_last)?
                    || starts_with(source, CDATA.as_bytes(), is_last)? && source.starts_with(CDATA.as_bytes())
            }
        };
        Some(if is_markup { opening } else { Opening::Text })
    }

    /// Goes on with markup of which `scanned` bytes are known not to end it.
    pub(super) fn markup(&mut self, input: &Input<'_>, scanned: usize) -> Option<Token> {
        let source = &input.text.as_bytes()[self.position..];
        if source.starts_with(b"</>") {
            self.position += 3;
            return None;
        }
        if scanned < CDATA.len() && source.starts_with(CDATA.as_bytes()) {
            self.pending = Pending::Cdata;
            return Some(Token {
                class: Class::Cdata,
                name: Name::NONE,
                flags: Flags::empty(),
                start: self.position,
                end: self.position,
            });
        }
        let is_comment = source.starts_with(b"<!--");
        let closes = |&end: &usize| {
            !is_comment || source[..end].ends_with(b"-->") || source[4..end].ends_with(b"--!>")
        };
        let mut ends = memchr_iter(b'>', &source[scanned..]).map(|at| scanned + at + 1);
        let end = match input.is_xhtml().then(|| xml_closer(source)).flatten() {
            Some(closer) if self.missing_closers.contains(&closer) => ends.next(),
            Some(closer) => ends
                .find(|&end| end > "<?>".len() && source[..end - 1].trim_ascii_end().ends_with(&[closer]))
                .or_else(|| {
                    input.is_last.then(|| self.missing_closers.push(closer))?;
                    memchr(b'>', source).map(|at| at + 1)
                }),
            None => ends.find(closes),
        };
        if end.is_none() && !input.is_last {
            self.pending = Pending::Markup(source.len());
            return None;
        }
        self.pending = Pending::Nothing;
        let source = &source[..end.unwrap_or(source.len())];
        let (class, flags) = match source {
            _ if is_comment => {
                let is_normal = source[4..].ends_with(b"-->") && memchr2(b'\r', 0, source).is_none();
                (Some(Class::Comment), Flags::VERBATIM.only_if(is_normal))
            }
            [_, b'?', ..] => (instruction_class(source, input.is_xhtml()), Flags::empty()),
            _ if starts_with(source, DOCTYPE.as_bytes(), true) == Some(true) => {
                (Some(Class::Doctype), Flags::empty())
            }
            _ => (Some(Class::Comment), Flags::empty()),
        };
        let token =
            self.token(class.unwrap_or(Class::Cutoff), Name::NONE, flags, self.position + source.len());
        Some(token)
    }
}

/// The byte before the `>` that ends this markup in XML, if not any `>` does: that of an instruction, and that
/// of a doctype with declarations in brackets. Word's `<?xml:namespace … />` is no instruction.
fn xml_closer(source: &[u8]) -> Option<u8> {
    // Only the start is looked at, since this is asked again for each piece of long markup.
    let start = &source[..source.len().min(1024)];
    if start.starts_with(b"<?") {
        return (start.get(2 + target_len(start)) != Some(&b':')).then_some(b'?');
    }
    let has_subset = memchr2(b'[', b'>', start).is_some_and(|at| start[at] == b'[');
    (has_subset && starts_with(start, DOCTYPE.as_bytes(), true) == Some(true)).then_some(b']')
}

/// What `<?…` is: a comment unless its target is valid, and nothing if the input ends inside it.
fn instruction_class(source: &[u8], is_xhtml: bool) -> Option<Class> {
    let (target, rest) = source[2..].split_at(target_len(source));
    if target.first().is_some_and(|first| first.is_ascii_digit() || *first == b'-') {
        return Some(Class::Comment);
    }
    let next = *rest.first()?;
    let is_reserved =
        target.eq_ignore_ascii_case(b"xml") || !is_xhtml && target.eq_ignore_ascii_case(b"xml-stylesheet");
    if target.is_empty() || is_reserved || !(is_space(next) || next == b'?' || next == b'>') {
        return Some(Class::Comment);
    }
    source.ends_with(b">").then_some(Class::Instruction)
}

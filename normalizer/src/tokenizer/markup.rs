//! Comments, processing instructions and doctypes: where they end, and what their source holds.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2};

use super::decode::{Context, decode, is_space, lower_name};
use super::{Pending, Token, Tokenizer};
use crate::input::Input;
use crate::item::{Class, Name, flag};

pub const CDATA: &str = "<![CDATA[";
const DOCTYPE: &str = "<!doctype";

#[derive(PartialEq)]
pub enum Opening {
    Text,
    Tag(Class),
    Other,
}

/// What starts here in the data state; `None` if nothing does, or more input must tell.
#[inline]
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

/// Compares without regard to case; `None` if more input must tell.
#[inline]
pub fn starts_with(source: &[u8], prefix: &[u8], is_last: bool) -> Option<bool> {
    let agrees = source
        .iter()
        .zip(prefix)
        .all(|(&byte, &wanted)| byte == wanted || byte.eq_ignore_ascii_case(&wanted));
    if agrees && source.len() < prefix.len() { is_last.then_some(false) } else { Some(agrees) }
}

impl Tokenizer {
    /// What starts here, where markup counts; `None` if nothing does, or more input must tell.
    #[inline]
    pub(super) fn opening(&self, source: &[u8], is_last: bool) -> Option<Opening> {
        let opening = opening(source, is_last)?;
        let Some(script) = &self.xml_script else { return Some(opening) };
        let is_markup = match opening {
            Opening::Text => false,
            Opening::Tag(_) => script.is_end_tag(source, is_last)?,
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
                flags: 0,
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
                (Some(Class::Comment), if is_normal { flag::VERBATIM } else { 0 })
            }
            [_, b'?', ..] => (instruction_class(source, input.is_xhtml()), 0),
            _ if starts_with(source, DOCTYPE.as_bytes(), true) == Some(true) => (Some(Class::Doctype), 0),
            _ => (Some(Class::Comment), 0),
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

fn target_len(source: &[u8]) -> usize {
    source[2..]
        .iter()
        .take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
        .count()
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

/// The target and the data of a processing instruction.
pub fn instruction(source: &str) -> (&str, Cow<'_, str>) {
    let (target, rest) = source[2..source.len() - 1].split_at(target_len(source.as_bytes()));
    let data = rest.strip_suffix('?').unwrap_or(rest).trim_ascii_start();
    (target, decode(data, Context::Literal))
}

pub fn comment(source: &str) -> Cow<'_, str> {
    let data = match source.strip_prefix("<!--") {
        Some(">" | "->") => "",
        Some(rest) => {
            ["-->", "--!>", "--!", "--", "-"].iter().find_map(|end| rest.strip_suffix(end)).unwrap_or(rest)
        }
        None => {
            let rest = &source[if source.starts_with("<?") { 1 } else { 2 }..];
            rest.strip_suffix('>').unwrap_or(rest)
        }
    };
    decode(data, Context::Literal)
}

/// A document type declaration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Doctype<'a> {
    /// In lower case.
    pub name: Option<Cow<'a, str>>,
    /// The public identifier.
    pub public_id: Option<Cow<'a, str>>,
    /// The system identifier.
    pub system_id: Option<Cow<'a, str>>,
    /// It is malformed in a way that puts a browser in quirks mode.
    pub force_quirks: bool,
}

impl<'a> Doctype<'a> {
    pub(crate) fn parse(source: &'a str) -> Self {
        let body = &source[DOCTYPE.len()..];
        let mut doctype = Self::default();
        doctype.force_quirks =
            doctype.read(body.strip_suffix('>').unwrap_or(body), body.ends_with('>')).is_none();
        doctype
    }

    /// `None` forces quirks mode.
    fn read(&mut self, body: &'a str, is_closed: bool) -> Option<()> {
        let body = Some(body.trim_ascii_start()).filter(|body| !body.is_empty())?;
        let (name, rest) = body.split_at(body.bytes().position(is_space).unwrap_or(body.len()));
        self.name = Some(lower_name(name));
        let rest = rest.trim_ascii_start();
        if rest.is_empty() {
            return is_closed.then_some(());
        }
        let (keyword, mut rest) = rest.split_at_checked("public".len())?;
        if keyword.eq_ignore_ascii_case("public") {
            rest = quoted(rest, &mut self.public_id)?;
            if rest.is_empty() {
                return is_closed.then_some(());
            }
        } else if !keyword.eq_ignore_ascii_case("system") {
            return None;
        }
        // What follows the system identifier is ignored.
        (!quoted(rest, &mut self.system_id)?.is_empty() || is_closed).then_some(())
    }

    /// The fields as the guards of rules see them.
    pub(crate) fn field(&self, name: &str) -> Option<Cow<'_, str>> {
        match name {
            "name" => self.name.as_deref(),
            "public" => self.public_id.as_deref(),
            "system" => self.system_id.as_deref(),
            "force_quirks" => self.force_quirks.then_some(""),
            _ => None,
        }
        .map(Cow::Borrowed)
    }
}

/// Reads a quoted identifier, even an unclosed one. Returns what follows a closed one.
fn quoted<'a>(source: &'a str, identifier: &mut Option<Cow<'a, str>>) -> Option<&'a str> {
    let source = source.trim_ascii_start();
    let quote = source.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let mut parts = source[1..].splitn(2, quote);
    *identifier = parts.next().map(|text| decode(text, Context::Literal));
    parts.next().map(str::trim_ascii_start)
}

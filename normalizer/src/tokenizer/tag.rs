//! Start and end tags, and their attributes.

use fearless_simd::Level;
use foldhash::HashSet;
use normalizer_rules::tables::attribute_bit;

use super::blocks::{first_block, plain_prefix};
use super::decode::{Context, is_space, lower_name};
use super::references::written_reference;
use super::scan::{Scanner, Stop};
use super::{Pending, Token, Tokenizer};
use crate::input::Input;
use crate::item::{Attr, Class, Item, Name, flag};
use crate::tally::Tally;

/// The standard's states within a tag.
#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    TagName,
    BeforeName,
    Name,
    AfterName,
    BeforeValue,
    Quoted(u8),
    Unquoted,
}

/// How far a tag has been read. Offsets count from its `<`.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    phase: Phase,
    at: usize,
    name_end: usize,
    /// Up to here the tag is in normal form; 0 once it is not.
    normal_until: usize,
    /// The attribute being read.
    attr: Attr,
    /// The bits of the attribute names so far, and whether two had the same.
    seen: u64,
    may_repeat: bool,
}

#[derive(Default)]
pub struct TagReader {
    progress: Progress,
    /// Of the last tag.
    pub attributes: Vec<Attr>,
    /// What [`flag::HAD_DUPLICATES`] is about.
    pub duplicates: Vec<Attr>,
    /// For [`Self::reread`].
    scanner: Option<Box<Scanner>>,
}

pub const NORMAL: u8 = Attr::PLAIN_NAME | Attr::PLAIN_VALUE | Attr::DECODED | Attr::VERBATIM;

impl Progress {
    fn fresh(class: Class) -> Self {
        let at = if class == Class::End { "</".len() } else { "<".len() };
        Self { at, name_end: at, normal_until: at, ..Self::default() }
    }
}

impl Tokenizer {
    pub(super) fn tag(&mut self, input: &mut Input<'_>, class: Class) -> Option<Token> {
        self.tags.attributes.clear();
        self.tags.progress = Progress::fresh(class);
        self.resume_tag(input)
    }

    #[inline(never)]
    pub(super) fn resume_tag(&mut self, input: &mut Input<'_>) -> Option<Token> {
        let (text, start) = (input.text, self.position);
        let is_end = text.as_bytes()[start + 1] == b'/';
        let read = self.tags.read(&mut self.scanner, text, start);
        if read.is_none() && !input.is_last {
            self.pending = Pending::Tag;
            return None;
        }
        self.pending = Pending::Nothing;
        let progress = &self.tags.progress;
        let name_end = start + if progress.phase == Phase::TagName { progress.at } else { progress.name_end };
        let name_start = start + 1 + usize::from(is_end);
        let name = input.name(&text[name_start..name_end]);
        Some(match read {
            None => self.token(Class::Cutoff, name, 0, text.len()),
            Some((end, flags)) if is_end => self.token(
                Class::End,
                name,
                if self.tags.attributes.is_empty() { flags & flag::VERBATIM } else { 0 },
                end,
            ),
            Some((end, flags)) => self.token(Class::Start, name, flags, end),
        })
    }
}

/// Adds an attribute to the source of a tag that is made for [`TagReader::reread`].
pub fn push_attribute(tag: &mut String, name: &str, value: &str) {
    let value = value.replace('&', "&amp;").replace('"', "&quot;").replace('\r', "&#13;");
    tag.extend([" ", name, "=\"", &value, "\""]);
}

/// Splits a start tag, or what follows the `</` of an end tag, at the end of its name.
pub fn split_after_name(tag: &str) -> (&str, &str) {
    tag.split_at(
        tag.bytes().position(|byte| is_space(byte) || byte == b'/' || byte == b'>').unwrap_or(tag.len()),
    )
}

/// What the stages together need for each attribute of the tag at hand, in lists, sets and copies.
pub const ATTRIBUTE_MEMORY: usize = 160;

impl TagReader {
    pub fn tally(&mut self, tally: &mut Tally) {
        self.duplicates.clear();
        tally.list(&mut self.attributes).list(&mut self.duplicates);
    }

    /// Reads a whole start tag again, for its attributes. An empty source stands for a tag that has none.
    pub fn reread<'a>(&'a mut self, input: &Input<'_>, name: Name, source: &'a str, at: usize) -> Item<'a> {
        self.attributes.clear();
        if !source.is_empty() {
            let mut scanner = self.scanner.take().unwrap_or_else(|| Box::new(Scanner::new(Level::new())));
            scanner.forget();
            self.progress = Progress::fresh(Class::Start);
            self.read(&mut scanner, source, 0);
            self.scanner = Some(scanner);
        }
        let tag = Item { own: Some(source), attributes: &self.attributes, ..Item::implied(name, at) };
        if usize::from(input.tables.names.html_kinds) <= name.kind().index()
            && input.respell(&tag, &mut self.duplicates)
        {
            return Item { attributes: &self.duplicates, ..tag };
        }
        tag
    }

    /// Goes on with the tag at `start`. Returns its end and its flags, if the text has all of it.
    fn read(&mut self, scanner: &mut Scanner, text: &str, start: usize) -> Option<(usize, u16)> {
        let mut cursor = Cursor { scanner, bytes: text.as_bytes(), start, at: start + self.progress.at };
        let closed = cursor.until_close(&mut self.progress, &mut self.attributes);
        // A search that found nothing has been to the end.
        self.progress.at = if closed.is_some() { cursor.at } else { text.len() } - start;
        let mut flags = closed?;
        if self.progress.may_repeat
            && (1..=self.attributes.len())
                .any(|count| may_repeat(&self.attributes[..count], &text.as_bytes()[start..]))
            && self.drop_duplicates(&text[start..])
        {
            flags = flags & !flag::VERBATIM | flag::HAD_DUPLICATES;
        }
        Some((cursor.at + 1, flags))
    }

    /// Keeps the first attribute of each name. Returns whether there were others.
    fn drop_duplicates(&mut self, tag: &str) -> bool {
        let name = |attr: &Attr| lower_name(&tag[attr.name_range()]);
        let mut names = HashSet::with_capacity_and_hasher(self.attributes.len(), Default::default());
        self.duplicates.clear();
        self.duplicates.extend(self.attributes.extract_if(.., |attr| !names.insert(name(attr))));
        !self.duplicates.is_empty()
    }
}

/// Whether the last attribute may repeat an earlier one. Among a few, comparing is cheaper than a set.
#[inline(never)]
pub fn may_repeat(all: &[Attr], tag: &[u8]) -> bool {
    let Some((last, earlier)) = all.split_last() else { return false };
    let name = |attr: &Attr| &tag[attr.name_range()];
    earlier.len() >= 24
        || last.has(Attr::IRREGULAR_NAME)
        || earlier.iter().any(|other| other.bit == last.bit && name(other).eq_ignore_ascii_case(name(last)))
}

struct Cursor<'a> {
    scanner: &'a mut Scanner,
    bytes: &'a [u8],
    start: usize,
    at: usize,
}

impl Cursor<'_> {
    fn offset(&self) -> u32 {
        (self.at - self.start) as u32
    }

    fn advance(&mut self, stop: Stop) -> Option<u8> {
        self.at = self.scanner.find(stop, self.bytes, self.at);
        self.bytes.get(self.at).copied()
    }

    fn skip(&mut self, skips: impl Fn(u8) -> bool) -> Option<u8> {
        loop {
            let byte = *self.bytes.get(self.at)?;
            if !skips(byte) {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    /// Moves to the byte that ends a name. `odd` is called with each capital that starts a run of them, and each NUL.
    fn name(&mut self, ends_at_equals: bool, mut odd: impl FnMut(u8)) -> Option<u8> {
        loop {
            let mut byte = self.advance(Stop::LowerName)?;
            if byte.is_ascii_uppercase() {
                odd(byte);
                byte = self.advance(Stop::Name)?;
            }
            if byte == b'=' && ends_at_equals || byte == b'>' || byte == b'/' || is_space(byte) {
                return Some(byte);
            }
            if byte == 0 {
                odd(0);
            }
            self.at += 1;
        }
    }

    /// Moves to the tag's `>` and returns the tag's flags, or to the end of the input.
    /// Each phase falls through to the next, and reading can resume in any of them.
    fn until_close(&mut self, progress: &mut Progress, attributes: &mut Vec<Attr>) -> Option<u16> {
        if progress.phase == Phase::TagName {
            let mut is_plain = progress.normal_until != 0;
            let read = self.name(false, |_| is_plain = false);
            progress.name_end = self.at - self.start;
            progress.normal_until = if is_plain { progress.name_end } else { 0 };
            read?;
            progress.phase = Phase::BeforeName;
        }
        loop {
            let Progress { phase, attr, may_repeat, .. } = progress;
            if *phase == Phase::BeforeName {
                let first = self.skip(|byte| is_space(byte) || byte == b'/')?;
                if first == b'>' {
                    let ends_value = attributes.last().is_some_and(|last| last.value_end == self.offset());
                    let self_closing = self.bytes[self.at - 1] == b'/' && !ends_value;
                    let verbatim = progress.normal_until == self.at - self.start;
                    return Some(
                        u16::from(self_closing) * flag::SELF_CLOSING + u16::from(verbatim) * flag::VERBATIM,
                    );
                }
                *attr = Attr { name_start: self.offset(), flags: NORMAL, ..Attr::default() };
                self.at += usize::from(first == b'=');
                *phase = Phase::Name;
            }
            if *phase == Phase::Name {
                self.name(true, |odd| {
                    attr.flags &= !(Attr::PLAIN_NAME | Attr::VERBATIM);
                    // Its name changes length, and with that its bit.
                    *may_repeat |= odd == 0;
                    attr.flags |= if odd == 0 { Attr::IRREGULAR_NAME } else { 0 };
                })?;
                (attr.name_end, attr.value_start, attr.value_end) =
                    (self.offset(), self.offset(), self.offset());
                *phase = Phase::AfterName;
            }
            if *phase == Phase::AfterName && self.skip(is_space)? == b'=' {
                self.at += 1;
                *phase = Phase::BeforeValue;
            }
            if *phase == Phase::BeforeValue {
                let first = self.skip(is_space)?;
                *phase = if first == b'"' || first == b'\'' { Phase::Quoted(first) } else { Phase::Unquoted };
                self.at += usize::from(*phase != Phase::Unquoted);
                attr.value_start = self.offset();
            }
            match *phase {
                Phase::Quoted(quote) => self.quoted(quote, attr)?,
                Phase::Unquoted => self.unquoted(attr)?,
                _ => {}
            }
            self.finish_attribute(progress);
            attributes.push(progress.attr);
            progress.phase = Phase::BeforeName;
        }
    }

    fn quoted(&mut self, quote: u8, attr: &mut Attr) -> Option<()> {
        while self.advance(Stop::Value)? != quote {
            attr.flags &= !lost_in_value(&self.bytes[self.at..]);
            self.at += 1;
        }
        attr.value_end = self.offset();
        self.at += 1;
        Some(())
    }

    fn unquoted(&mut self, attr: &mut Attr) -> Option<()> {
        while !matches!(self.advance(Stop::Name)?, b'\t' | b'\n' | b'\x0C' | b'\r' | b' ' | b'>') {
            self.at += 1;
        }
        attr.value_end = self.offset();
        // The search is bounded by the value, or many attributes in one tag would each scan the rest of it.
        let (value_start, len) = (self.start + attr.value_start as usize, attr.value_range().len());
        let rest = &self.bytes[value_start..];
        if (0..len).step_by(16).any(|at| plain_prefix(&first_block(&rest[at..]), b'"') < 16.min(len - at)) {
            attr.flags &= !(Attr::PLAIN_VALUE | Attr::DECODED);
        }
        Some(())
    }

    fn finish_attribute(&self, progress: &mut Progress) {
        let (attr, tag) = (&mut progress.attr, &self.bytes[self.start..]);
        let name = attr.name_range();
        attr.bit = attribute_bit(tag[name.start], tag[name.end - 1], name.len());
        progress.may_repeat |= progress.seen >> attr.bit & 1 != 0;
        progress.seen |= 1 << attr.bit;
        let is_tight = progress.phase == Phase::Quoted(b'"') && attr.value_start == attr.name_end + 2;
        if !(is_tight && tag[name.start - 1] == b' ') {
            attr.flags &= !Attr::VERBATIM;
        }
        let stays_normal = attr.has(Attr::VERBATIM) && progress.normal_until + 1 == name.start;
        progress.normal_until = if stays_normal { self.at - self.start } else { 0 };
    }
}

/// The flags that a value loses by the stop at the start of `rest`.
#[inline]
pub fn lost_in_value(rest: &[u8]) -> u8 {
    match rest {
        [b'&', ..] if written_reference(rest, Context::Attribute).is_some() => Attr::DECODED,
        [b'<' | b'>' | b'"', ..] | [0xC2, 0xA0, ..] => Attr::PLAIN_VALUE | Attr::VERBATIM,
        [b'\'' | 0xC2, ..] => 0,
        _ => Attr::PLAIN_VALUE | Attr::VERBATIM | Attr::DECODED,
    }
}

//! Start and end tags, and their attributes.

use fearless_simd::Level;
use foldhash::HashSet;
use normalizer_rules::tables::{attribute_bit, pack};

use super::decode::{Context, is_space, lower_name, written_reference};
use super::scan::{Scanner, Stop};
use super::{Pending, Token, Tokenizer};
use crate::input::Input;
use crate::item::{Attr, Class, Item, Name, flag};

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
struct Progress {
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
}

const NORMAL: u8 = Attr::PLAIN_NAME | Attr::PLAIN_VALUE | Attr::DECODED | Attr::VERBATIM;

#[inline(always)]
fn byte_at(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or(0)
}

impl Tokenizer {
    /// Reads a tag. This takes the part that is in normal form, which is usually all of it.
    #[inline(always)]
    pub(super) fn tag(&mut self, input: &mut Input<'_>, class: Class) -> Option<Token> {
        let (bytes, start) = (input.text.as_bytes(), self.position);
        let name_start = start + if class == Class::End { 2 } else { 1 };
        let name_end = self.scanner.find(Stop::LowerName, bytes, name_start);
        let (mut at, mut next) = (name_end, byte_at(bytes, name_end));
        let (mut seen, mut repeated) = (0_u64, 0);
        self.tags.attributes.clear();
        while class == Class::Start && next == b' ' {
            let equals = self.scanner.find(Stop::LowerName, bytes, at + 1);
            let Some([last, b'=', b'"']) = bytes[equals - 1..].first_chunk().filter(|_| equals > at + 1)
            else {
                break;
            };
            let quote = self.scanner.find(Stop::Value, bytes, equals + 2);
            let Some([b'"', after]) = bytes[quote..].first_chunk() else { break };
            let bit = attribute_bit(bytes[at + 1], *last, equals - at - 1);
            repeated |= seen & 1 << bit;
            seen |= 1 << bit;
            let offset = |at: usize| (at - start) as u32;
            self.tags.attributes.push(Attr {
                name_start: offset(at + 1),
                name_end: offset(equals),
                value_start: offset(equals + 2),
                value_end: offset(quote),
                flags: NORMAL,
                bit,
                spelling: 0,
            });
            (at, next) = (quote + 1, *after);
        }
        if next == b'>' && repeated == 0 {
            let name = name_at(input, name_start, name_end, false);
            self.position = at + 1;
            return Some(Token { class, name, flags: flag::VERBATIM, start, end: at + 1 });
        }
        self.tags.progress = Progress {
            phase: if at == name_end { Phase::TagName } else { Phase::BeforeName },
            at: at - start,
            name_end: name_end - start,
            normal_until: at - start,
            attr: Attr::default(),
            seen,
            may_repeat: repeated != 0,
        };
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
        let name = name_at(input, start + 1 + usize::from(is_end), name_end, true);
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

#[inline(always)]
fn name_at(input: &mut Input<'_>, start: usize, end: usize, may_have_capitals: bool) -> Name {
    const ONES: u64 = u64::MAX / 0xFF;
    let bytes = &input.text.as_bytes()[start..];
    let name = &bytes[..end - start];
    let mut word = match bytes.first_chunk() {
        Some(word) => u64::from_le_bytes(*word) & u64::MAX >> (64 - 8 * name.len().clamp(1, 8)),
        None => pack(name),
    };
    if may_have_capitals {
        // The top bit of each byte tells whether it is in `A..=Z`; shifted, it is the bit of lower case.
        let low = word & (ONES * 0x7F);
        word |= ((low + ONES * 0x3F) & !(low + ONES * 0x25) & !word & (ONES * 0x80)) >> 2;
    }
    let text = input.text;
    input.known(word, name).unwrap_or_else(|| input.name(&text[start..end]))
}

impl TagReader {
    /// Reads a whole start tag again, for its attributes. An empty source stands for a tag that has none.
    pub fn reread<'a>(&'a mut self, input: &Input<'_>, name: Name, source: &'a str, at: usize) -> Item<'a> {
        self.attributes.clear();
        if !source.is_empty() {
            self.progress = Progress { at: 1, ..Progress::default() };
            self.read(&mut Scanner::new(Level::baseline()), source, 0);
        }
        let tag = Item { own: Some(source), attributes: &self.attributes, ..Item::implied(name, at) };
        if usize::from(input.tables.names.html_kinds) <= name.kind.index()
            && input.respell(&tag, &mut self.duplicates)
        {
            return Item { attributes: &self.duplicates, ..tag };
        }
        tag
    }

    /// Goes on with the tag at `start`. Returns its end and its flags, if the text has all of it.
    fn read(&mut self, scanner: &mut Scanner, text: &str, start: usize) -> Option<(usize, u16)> {
        let mut reader = Cursor { scanner, bytes: text.as_bytes(), start, at: start + self.progress.at };
        let mut progress = self.progress;
        let closed = reader.until_close(&mut progress, &mut self.attributes);
        progress.at = reader.at - start;
        self.progress = progress;
        let mut flags = closed?;
        if progress.may_repeat && self.drop_duplicates(&text[start..]) {
            flags = flags & !flag::VERBATIM | flag::HAD_DUPLICATES;
        }
        Some((reader.at + 1, flags))
    }

    /// Keeps the first attribute of each name. Returns whether there were others.
    fn drop_duplicates(&mut self, tag: &str) -> bool {
        let name = |attr: &Attr| lower_name(&tag[attr.name_range()]);
        let all = &self.attributes;
        // Among a few attributes, comparing pairs settles it sooner than a set would be built.
        let repeats = |(index, attr): (usize, &Attr)| {
            let both_plain = |other: &Attr| attr.flags & other.flags & Attr::PLAIN_NAME != 0;
            all[..index]
                .iter()
                .any(|other| (other.bit == attr.bit || !both_plain(other)) && name(other) == name(attr))
        };
        if all.len() <= 16 && !all.iter().enumerate().any(repeats) {
            return false;
        }
        let mut names = HashSet::with_capacity_and_hasher(all.len(), Default::default());
        self.duplicates.clear();
        self.duplicates.extend(self.attributes.extract_if(.., |attr| !names.insert(name(attr))));
        !self.duplicates.is_empty()
    }
}

struct Cursor<'a> {
    scanner: &'a mut Scanner,
    bytes: &'a [u8],
    start: usize,
    at: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn offset(&self) -> u32 {
        (self.at - self.start) as u32
    }

    #[inline(always)]
    fn advance(&mut self, stop: Stop) -> Option<u8> {
        self.at = self.scanner.find(stop, self.bytes, self.at);
        self.bytes.get(self.at).copied()
    }

    #[inline(always)]
    fn skip(&mut self, skips: impl Fn(u8) -> bool) -> Option<u8> {
        loop {
            let byte = *self.bytes.get(self.at)?;
            if !skips(byte) {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    /// Moves to the end of a name. `odd` is called with each capital that starts a run of them, and each NUL.
    #[inline(always)]
    fn name(&mut self, ends_at_equals: bool, mut odd: impl FnMut(u8)) -> Option<()> {
        loop {
            let mut byte = self.advance(Stop::LowerName)?;
            if byte.is_ascii_uppercase() {
                odd(byte);
                byte = self.advance(Stop::Name)?;
            }
            match byte {
                b'/' | b'>' => return Some(()),
                b'=' if ends_at_equals => return Some(()),
                0 => odd(0),
                _ if is_space(byte) => return Some(()),
                _ => {}
            }
            self.at += 1;
        }
    }

    /// Moves to the tag's `>` and returns the tag's flags, or to the end of the input.
    /// Each phase falls through to the next, and reading can resume in any of them.
    #[inline(always)]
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

    #[inline(always)]
    fn quoted(&mut self, quote: u8, attr: &mut Attr) -> Option<()> {
        while self.advance(Stop::Value)? != quote {
            attr.flags &= !lost_in_value(&self.bytes[self.at..]);
            self.at += 1;
        }
        attr.value_end = self.offset();
        self.at += 1;
        Some(())
    }

    #[inline(always)]
    fn unquoted(&mut self, attr: &mut Attr) -> Option<()> {
        while !matches!(self.advance(Stop::Name)?, b'\t' | b'\n' | b'\x0C' | b'\r' | b' ' | b'>') {
            self.at += 1;
        }
        attr.value_end = self.offset();
        // The search is bounded by the value, or many attributes in one tag would each scan the rest of it.
        let value_start = self.start + attr.value_start as usize;
        if super::scan::find_escapable(self.bytes, value_start, self.at) < self.at {
            attr.flags &= !(Attr::PLAIN_VALUE | Attr::DECODED);
        }
        Some(())
    }

    #[inline(always)]
    fn finish_attribute(&self, progress: &mut Progress) {
        let (attr, tag) = (&mut progress.attr, &self.bytes[self.start..]);
        let name = attr.name_range();
        attr.bit = attribute_bit(tag[name.start], tag[name.end - 1], name.len());
        progress.may_repeat |= progress.seen >> attr.bit & 1 != 0;
        progress.seen |= 1 << attr.bit;
        let is_tight = progress.phase == Phase::Quoted(b'"') && attr.value_start == attr.name_end + 2;
        if !(is_tight && attr.has(Attr::PLAIN_VALUE) && tag[name.start - 1] == b' ') {
            attr.flags &= !Attr::VERBATIM;
        }
        let stays_normal = attr.has(Attr::VERBATIM) && progress.normal_until + 1 == name.start;
        progress.normal_until = if stays_normal { self.at - self.start } else { 0 };
    }
}

/// The flags that a value loses by the stop at the start of `rest`.
#[inline]
fn lost_in_value(rest: &[u8]) -> u8 {
    match rest {
        [b'&', ..] if written_reference(rest, Context::Attribute).is_some() => Attr::DECODED,
        [b'<' | b'>' | b'"', ..] | [0xC2, 0xA0, ..] => Attr::PLAIN_VALUE,
        [b'\'' | 0xC2, ..] => 0,
        _ => Attr::PLAIN_VALUE | Attr::DECODED,
    }
}

//! Reading a tag's attributes from its source, in any pieces. The tokenizer does, and so does a stage that has
//! saved a tag and now has to copy it.

use foldhash::HashSet;
use memchr::memchr;
use normalizer_rules::tables::attribute_bit;

use super::{Attr, AttrFlags, Class, Flags, Item};
use crate::budget::Tally;
use crate::source::blocks::{first_block, plain_blocks, plain_prefix};
use crate::source::references::written_reference;
use crate::source::{Input, Reading, is_space, lower_name};

/// The standard's states within a tag.
#[derive(Clone, Copy, Default, PartialEq)]
enum TagState {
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
struct TagProgress {
    phase: TagState,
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
    progress: TagProgress,
    /// The attributes of the last tag.
    pub attributes: Vec<Attr>,
    /// The attributes that it lost, if it has [`Flags::HAD_DUPLICATES`].
    pub duplicates: Vec<Attr>,
}

/// What the stages together need for each attribute of the tag at hand, in lists, sets and copies.
pub const ATTRIBUTE_MEMORY: usize = 160;

impl TagReader {
    pub fn tally(&mut self, tally: &mut Tally) {
        self.duplicates.clear();
        tally.list(&mut self.attributes).list(&mut self.duplicates);
    }

    /// Begins a start tag or an end tag.
    #[inline]
    pub fn begin(&mut self, class: Class) {
        let at = if class == Class::End { "</".len() } else { "<".len() };
        self.progress = TagProgress { at, name_end: at, normal_until: at, ..TagProgress::default() };
        self.attributes.clear();
    }

    /// Where the tag's name ends, as far as it has been read.
    pub fn name_end(&self) -> usize {
        self.progress.name_end
    }

    /// Goes on with the tag that starts a text. Returns its length and its flags, if the text has all of it.
    pub fn read(&mut self, text: &str) -> Option<(usize, Flags)> {
        let mut cursor = Cursor { bytes: text.as_bytes(), at: self.progress.at };
        let closed = cursor.until_close(&mut self.progress, &mut self.attributes);
        // A search that found nothing has been to the end.
        self.progress.at = if closed.is_some() { cursor.at } else { text.len() };
        let mut flags = closed?;
        if self.progress.may_repeat
            && (1..=self.attributes.len()).any(|count| may_repeat(&self.attributes[..count], text.as_bytes()))
            && self.drop_duplicates(text)
        {
            flags = (flags - Flags::VERBATIM) | Flags::HAD_DUPLICATES;
        }
        Some((cursor.at + 1, flags))
    }

    /// A whole start tag, with the attributes that its source spells.
    pub fn with_attributes<'a>(&'a mut self, input: &Input<'a>, tag: Item<'a>) -> Item<'a> {
        self.begin(Class::Start);
        self.read(tag.source(input));
        let tag = Item { attributes: &self.attributes, ..tag };
        let is_respelled = input.is_foreign(tag.name) && tag.respell(input, &mut self.duplicates);
        if is_respelled { Item { attributes: &self.duplicates, ..tag } } else { tag }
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
        || last.has(AttrFlags::IRREGULAR_NAME)
        || earlier.iter().any(|other| other.bit == last.bit && name(other).eq_ignore_ascii_case(name(last)))
}

struct Cursor<'a> {
    /// The input from the tag's `<` on.
    bytes: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    fn offset(&self) -> u32 {
        self.at as u32
    }

    /// Moves to the first byte that is not to be skipped, and returns it.
    #[inline(always)]
    fn skip(&mut self, mut skips: impl FnMut(u8) -> bool) -> Option<u8> {
        while skips(*self.bytes.get(self.at)?) {
            self.at += 1;
        }
        Some(self.bytes[self.at])
    }

    /// Moves to the byte that ends a name. `odd` is called with each capital and each NUL.
    #[inline(always)]
    fn name(&mut self, ends_at_equals: bool, mut odd: impl FnMut(u8)) -> Option<u8> {
        self.skip(|byte| {
            byte > b'Z' || {
                if byte.is_ascii_uppercase() || byte == 0 {
                    odd(byte);
                }
                !(byte == b'=' && ends_at_equals || byte == b'>' || byte == b'/' || is_space(byte))
            }
        })
    }

    /// Moves to the tag's `>` and returns the tag's flags, or to the end of the input.
    /// Each phase falls through to the next, and reading can resume in any of them.
    fn until_close(&mut self, progress: &mut TagProgress, attributes: &mut Vec<Attr>) -> Option<Flags> {
        if progress.phase == TagState::TagName {
            let mut is_plain = progress.normal_until != 0;
            let read = self.name(false, |_| is_plain = false);
            progress.name_end = self.at;
            progress.normal_until = if is_plain { progress.name_end } else { 0 };
            read?;
            progress.phase = TagState::BeforeName;
        }
        loop {
            let TagProgress { phase, attr, may_repeat, .. } = progress;
            if *phase == TagState::BeforeName {
                let first = self.skip(|byte| is_space(byte) || byte == b'/')?;
                if first == b'>' {
                    let ends_value = attributes.last().is_some_and(|last| last.value_end == self.offset());
                    let self_closing = self.bytes[self.at - 1] == b'/' && !ends_value;
                    let verbatim = progress.normal_until == self.at;
                    return Some(
                        Flags::SELF_CLOSING.only_if(self_closing) | Flags::VERBATIM.only_if(verbatim),
                    );
                }
                *attr = Attr { name_start: self.offset(), flags: AttrFlags::NORMAL, ..Attr::default() };
                self.at += usize::from(first == b'=');
                *phase = TagState::Name;
            }
            if *phase == TagState::Name {
                self.name(true, |odd| {
                    attr.flags &= !(AttrFlags::PLAIN_NAME | AttrFlags::VERBATIM);
                    // A NUL changes the length of the name, and with that its bit.
                    *may_repeat |= odd == 0;
                    attr.flags |= if odd == 0 { AttrFlags::IRREGULAR_NAME } else { AttrFlags::empty() };
                })?;
                (attr.name_end, attr.value_start, attr.value_end) =
                    (self.offset(), self.offset(), self.offset());
                *phase = TagState::AfterName;
            }
            if *phase == TagState::AfterName && self.skip(is_space)? == b'=' {
                self.at += 1;
                *phase = TagState::BeforeValue;
            }
            if *phase == TagState::BeforeValue {
                let first = self.skip(is_space)?;
                *phase = if first == b'"' || first == b'\'' {
                    TagState::Quoted(first)
                } else {
                    TagState::Unquoted
                };
                self.at += usize::from(*phase != TagState::Unquoted);
                attr.value_start = self.offset();
            }
            if let TagState::Quoted(quote) = *phase {
                self.at += memchr(quote, &self.bytes[self.at..])?;
                self.end_value(attr);
                self.at += 1;
            } else if *phase == TagState::Unquoted {
                self.skip(|byte| !is_space(byte) && byte != b'>')?;
                self.end_value(attr);
            }
            self.finish_attribute(progress);
            attributes.push(progress.attr);
            progress.phase = TagState::BeforeName;
        }
    }

    /// The value ends here. Takes from the attribute the flags that its characters cost.
    fn end_value(&self, attr: &mut Attr) {
        attr.value_end = self.offset();
        let mut at = attr.value_start as usize;
        while at < self.at {
            let plain = plain_prefix(&first_block(&self.bytes[at..]), b'"');
            at += plain;
            if plain < 16 && at < self.at {
                attr.flags -= lost_in_value(&self.bytes[at..self.at]);
                at += 1;
            } else if at + 128 < self.at {
                at += plain_blocks(&self.bytes[at..self.at], b'"');
            }
        }
    }

    fn finish_attribute(&self, progress: &mut TagProgress) {
        let (attr, tag) = (&mut progress.attr, self.bytes);
        let name = attr.name_range();
        attr.bit = attribute_bit(tag[name.start], tag[name.end - 1], name.len());
        progress.may_repeat |= progress.seen >> attr.bit & 1 != 0;
        progress.seen |= 1 << attr.bit;
        let is_tight = progress.phase == TagState::Quoted(b'"') && attr.value_start == attr.name_end + 2;
        if !(is_tight && tag[name.start - 1] == b' ') {
            attr.flags &= !AttrFlags::VERBATIM;
        }
        let stays_normal = attr.has(AttrFlags::VERBATIM) && progress.normal_until + 1 == name.start;
        progress.normal_until = if stays_normal { self.at } else { 0 };
    }
}

/// The flags that a value loses by the stop at the start of `rest`.
#[inline]
pub fn lost_in_value(rest: &[u8]) -> AttrFlags {
    match rest {
        [b'&', ..] if written_reference(rest, Reading::Attribute).is_some() => AttrFlags::DECODED,
        [b'<' | b'>' | b'"', ..] | [0xC2, 0xA0, ..] => AttrFlags::PLAIN_VALUE | AttrFlags::VERBATIM,
        [b'\'' | 0xC2, ..] => AttrFlags::empty(),
        _ => AttrFlags::PLAIN_VALUE | AttrFlags::VERBATIM | AttrFlags::DECODED,
    }
}

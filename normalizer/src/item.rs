//! What passes from stage to stage. An item points at its source and decodes nothing until it is asked.

use std::sync::Arc;

pub use normalizer_rules::tables::Name;
use normalizer_rules::tables::status;

use crate::input::Input;
use crate::tally::Tally;

/// What an [`Item`] or an [`Entry`](crate::entry::Entry) is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Start,
    /// Only in an entry: the start tag of a void element, which stands for its end too.
    Void,
    End,
    Text,
    Comment,
    Instruction,
    Doctype,
    /// From the tokenizer only: `<![CDATA[`, which the rules may accept.
    Cdata,
    /// From the tokenizer only: the end of input.
    Eof,
    /// A tag that the end of input cut off. It goes as far as the constraints, which may escape it.
    Cutoff,
    /// Attributes that later tags gave to the element that is about to end.
    LateAttributes,
    /// What only XHTML keeps before its root: the XML declaration, and whitespace.
    Prolog,
    /// A start tag that is kept only to be judged again. Only entries have this class, and those below.
    Note,
    Vacant,
    /// A link: the events go on at the entry `pair.0`, once that is known.
    Jump,
    /// A jump that may not be taken yet.
    Pin,
}

/// Bits of [`Item::flags`].
pub mod flag {
    pub const SELF_CLOSING: u16 = super::status::SELF_CLOSING as u16;
    /// Its span of the input is already what the HTML writer would write, apart from [`HAS_CR`].
    pub const VERBATIM: u16 = 1 << 1;
    /// Text in which `&` starts no character reference.
    pub const LITERAL: u16 = 1 << 2;
    /// Text that decodes to itself.
    pub const DECODED: u16 = 1 << 3;
    /// Text with a NUL that the rules decide about.
    pub const HAS_NULL: u16 = 1 << 4;
    /// Text whose run may go on in the next piece of input.
    pub const UNFINISHED: u16 = 1 << 5;
    /// Text whose run began in an earlier piece.
    pub const CONTINUED: u16 = 1 << 6;
    /// Text known to be all whitespace.
    pub const BLANK: u16 = 1 << 7;
    /// A start tag from which duplicate attributes were dropped.
    pub const HAD_DUPLICATES: u16 = 1 << 8;
    /// A start tag that may get [`Class::LateAttributes`](super::Class).
    pub const GATHERS: u16 = 1 << 9;
    /// It may have CRs, which a writer that copies it has to turn into newlines.
    pub const HAS_CR: u16 = 1 << 10;
    /// A start tag that is verbatim but for the space or slash before its `>`.
    pub const VERBATIM_BUT_CLOSE: u16 = 1 << 11;
    /// Raw text that is verbatim in the element that it was read in.
    pub const VERBATIM_IF_RAW: u16 = 1 << 12;
    /// On the tape only: its source is the tape's own.
    pub const OWNED: u16 = 1 << 13;
    /// The flags that let a writer copy from the input.
    pub const AS_READ: u16 = VERBATIM | VERBATIM_BUT_CLOSE | VERBATIM_IF_RAW;
}

/// A token or an event.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    /// For raw text, the element that it was read in.
    pub name: Name,
    pub flags: u16,
    /// Offsets in the whole input. They are equal for what the input did not spell out.
    pub start: usize,
    pub end: usize,
    /// Its source, if that is not the span; never with [`flag::AS_READ`].
    pub own: Option<&'a str>,
    pub attributes: &'a [Attr],
}

impl<'a> Item<'a> {
    #[inline(always)]
    pub fn new(name: Name, flags: u16, start: usize, end: usize) -> Self {
        Self { name, flags, start, end, own: None, attributes: &[] }
    }

    /// A tag that the input does not have.
    #[inline(always)]
    pub fn implied(name: Name, at: usize) -> Self {
        Self::new(name, 0, at, at)
    }

    /// Text that the input does not have.
    pub fn literal(text: &'a str, at: usize) -> Self {
        Self { own: Some(text), ..Self::new(Name::NONE, flag::LITERAL, at, at) }
    }

    #[inline(always)]
    pub fn has(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    /// Its bits of the status word, if it is a tag.
    #[inline(always)]
    pub fn status(&self) -> u64 {
        u64::from(self.flags & flag::SELF_CLOSING)
    }

    #[inline(always)]
    pub fn without(self, flags: u16) -> Self {
        Self { flags: self.flags & !flags, ..self }
    }

    /// The same item, which can no longer be written by copying its source.
    #[inline(always)]
    pub fn rewritten(self) -> Self {
        self.without(flag::AS_READ)
    }

    /// The same item, for a function that is not inlined. Handing over the original would keep it in memory
    /// on the paths that do not call that function, where it otherwise stays in registers.
    #[inline(always)]
    pub fn by_value(self) -> Self {
        let Self { name, flags, start, end, own, attributes } = self;
        Self { name, flags, start, end, own, attributes }
    }

    #[inline(always)]
    pub fn is_implied(&self) -> bool {
        self.start == self.end
    }

    #[inline(always)]
    pub fn source<'s>(&self, input: &Input<'s>) -> &'a str
    where
        's: 'a,
    {
        self.own.unwrap_or_else(|| self.span_in(input))
    }

    #[inline(always)]
    pub fn span_in<'s>(&self, input: &Input<'s>) -> &'s str {
        &input.text[self.start - input.base..self.end - input.base]
    }

    /// Bytes that hold the source, with the range where it stands in them.
    #[inline(always)]
    pub fn bytes<'s>(&self, input: &Input<'s>) -> (&'a [u8], usize, usize)
    where
        's: 'a,
    {
        match self.own {
            Some(own) => (own.as_bytes(), 0, own.len()),
            None => (input.text.as_bytes(), self.start - input.base, self.end - input.base),
        }
    }

    /// Where an attribute's name is in the input, or else the tag.
    pub fn span_of(&self, attr: &Attr) -> std::ops::Range<usize> {
        if self.is_implied() || attr.has(Attr::ASSIGNED) {
            return self.start..self.end;
        }
        let [start, end] = [attr.name_start, attr.name_end].map(|at| self.end.min(self.start + at as usize));
        start..end
    }

    /// A part of a text, by offsets in its source.
    pub fn slice(self, from: usize, to: usize) -> Self {
        let (start, end) =
            if self.is_implied() { (self.start, self.end) } else { (self.start + from, self.start + to) };
        Self { start, end, own: self.own.map(|own| &own[from..to]), ..self }
    }
}

/// An attribute, by offsets from the start of its tag.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attr {
    pub name_start: u32,
    pub name_end: u32,
    pub value_start: u32,
    pub value_end: u32,
    pub flags: u8,
    /// `attribute_bit` of its name.
    pub bit: u8,
    /// With [`Attr::RESPELLED`], its place in the table of foreign attributes.
    pub spelling: u16,
}

impl Attr {
    /// The name is its source.
    pub const PLAIN_NAME: u8 = 1;
    /// The value can stand between double quotes as it is.
    pub const PLAIN_VALUE: u8 = 1 << 3;
    /// The value decodes to itself.
    pub const DECODED: u8 = 1 << 2;
    /// Its source, with the byte before it, is ` name="value"` as the writer would write it. It is
    /// the same bit as a tag's, which a tag keeps only if all its attributes have it.
    pub const VERBATIM: u8 = flag::VERBATIM as u8;
    pub const RESPELLED: u8 = 1 << 4;
    /// The offsets are in the rules' strings or, with [`Attr::MADE`], in the document's.
    pub const ASSIGNED: u8 = 1 << 5;
    /// The name has a NUL or, with [`Attr::PLAIN_NAME`], capitals that stay.
    pub const IRREGULAR_NAME: u8 = 1 << 6;
    pub const MADE: u8 = 1 << 7;
    /// The flags by which its name is not simply its source in lower case.
    pub const ODD_NAME: u8 = Self::RESPELLED | Self::ASSIGNED | Self::IRREGULAR_NAME;

    #[inline(always)]
    pub fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    #[inline(always)]
    pub fn name_range(&self) -> std::ops::Range<usize> {
        self.name_start as usize..self.name_end as usize
    }

    #[inline(always)]
    pub fn value_range(&self) -> std::ops::Range<usize> {
        self.value_start as usize..self.value_end as usize
    }
}

/// A start tag that may have to be written again. It points into the input for as long as that is there.
#[derive(Clone, Default)]
pub struct SavedTag {
    start: usize,
    /// 0 if it has no attributes.
    len: usize,
    own: Option<Arc<str>>,
}

impl SavedTag {
    #[inline(always)]
    pub fn of(item: &Item<'_>) -> Self {
        let len =
            if item.attributes.is_empty() { 0 } else { item.own.map_or(item.end - item.start, str::len) };
        Self { start: item.start, len, own: item.own.filter(|_| len > 0).map(Arc::from) }
    }

    /// The tag at a span of the input.
    pub fn at(start: usize, len: usize) -> Self {
        Self { start, len, own: None }
    }

    /// Empty if it has no attributes.
    pub fn source<'a>(&'a self, input: &Input<'a>) -> &'a str {
        match &self.own {
            Some(own) => own,
            None if self.len == 0 => "",
            None => &input.text[self.start - input.base..][..self.len],
        }
    }

    pub fn tally(&self, tally: &mut Tally) {
        self.own.iter().for_each(|own| tally.add_allocation(own.len()));
    }

    /// Takes a copy, before the input goes.
    pub fn detach(&mut self, input: &Input<'_>) {
        if self.own.is_none() && self.len > 0 {
            self.own = Some(Arc::from(self.source(input)));
        }
    }
}

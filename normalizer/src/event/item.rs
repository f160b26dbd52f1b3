//! What passes from stage to stage. An item points at its source and decodes nothing until it is asked.

use std::borrow::Cow;
use std::ops::Range;

use normalizer_rules::tables::{Name, Status, Tables};

use crate::source::{Input, Reading, unescape};

/// What an [`Item`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Start,
    /// Only on a tape: the start tag of a void element, which stands for its end too.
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
    /// A tag that the end of input cut off. If there are constraints it goes to them, since they may escape it.
    Cutoff,
    /// Attributes that later tags gave to the element that is about to end.
    LateAttributes,
    /// What only XHTML keeps before its root: the XML declaration, and whitespace.
    Prolog,
    /// Only in the constraints' queue: a start tag that is kept to be judged again.
    Note,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        const SELF_CLOSING = Status::SELF_CLOSING.bits() as u16;
        /// The item's span of the input is already what the HTML writer would write, apart from [`Self::HAS_CR`].
        const VERBATIM = 1 << 1;
        /// Text in which `&` starts no character reference.
        const LITERAL = 1 << 2;
        /// Text that decodes to itself.
        const DECODED = 1 << 3;
        /// Text with a NUL that the rules decide about.
        const HAS_NULL = 1 << 4;
        /// Text whose run may go on in the next piece of input.
        const UNFINISHED = 1 << 5;
        /// Text whose run began in an earlier piece.
        const CONTINUED = 1 << 6;
        /// Text known to be all whitespace.
        const BLANK = 1 << 7;
        /// A start tag from which duplicate attributes were dropped.
        const HAD_DUPLICATES = 1 << 8;
        /// A start tag that may get [`Class::LateAttributes`].
        const GATHERS = 1 << 9;
        /// The item may have CRs, which a writer that copies it has to turn into newlines.
        const HAS_CR = 1 << 10;
        /// Raw text that is verbatim in the element that it was read in.
        const VERBATIM_IF_RAW = 1 << 11;
        /// The flags that let a writer copy from the input.
        const AS_READ = Self::VERBATIM.bits() | Self::VERBATIM_IF_RAW.bits();
    }
}

impl Flags {
    /// These flags if a condition holds, or else none.
    #[inline(always)]
    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}

/// A token or an event.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    /// For raw text, the element that it was read in.
    pub name: Name,
    pub flags: Flags,
    /// Offsets in the whole input. They are equal for what the input did not spell out.
    pub start: usize,
    pub end: usize,
    /// Its source, if that is not the span; never with [`Flags::AS_READ`].
    pub own: Option<&'a str>,
    pub attributes: &'a [Attr],
    /// The text that computed names and values of its attributes are in.
    pub computed: &'a str,
}

impl<'a> Item<'a> {
    #[inline(always)]
    pub fn new(name: Name, flags: Flags, start: usize, end: usize) -> Self {
        Self { name, flags, start, end, own: None, attributes: &[], computed: "" }
    }

    /// A tag that the input does not have.
    #[inline(always)]
    pub fn implied(name: Name, at: usize) -> Self {
        Self::new(name, Flags::empty(), at, at)
    }

    /// Text that the input does not have.
    pub fn literal(text: &'a str, at: usize) -> Self {
        Self { own: Some(text), ..Self::new(Name::NONE, Flags::LITERAL, at, at) }
    }

    #[inline(always)]
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// Its bits of the status word, if it is a tag.
    #[inline(always)]
    pub fn status(&self) -> Status {
        Status::SELF_CLOSING.only_if(self.has(Flags::SELF_CLOSING))
    }

    #[inline(always)]
    pub fn without(self, flags: Flags) -> Self {
        Self { flags: self.flags & !flags, ..self }
    }

    /// A copy which can no longer be written by copying its source.
    #[inline(always)]
    pub fn rewritten(self) -> Self {
        self.without(Flags::AS_READ)
    }

    /// A copy for a function that is not inlined. Handing over the original would keep it in memory
    /// on the paths that do not call that function, where it otherwise stays in registers.
    #[inline(always)]
    pub fn by_value(self) -> Self {
        let Self { name, flags, start, end, own, attributes, computed } = self;
        Self { name, flags, start, end, own, attributes, computed }
    }

    /// Calls `take` with the item as an event of a class, or with the start and the end of a void element.
    #[inline(always)]
    pub fn play(self, class: Class, mut take: impl FnMut(Class, Item<'_>)) {
        take(if class == Class::Void { Class::Start } else { class }, self);
        if class == Class::Void {
            take(Class::End, Item::implied(self.name, self.end));
        }
    }

    #[inline(always)]
    pub fn is_implied(&self) -> bool {
        self.start == self.end
    }

    #[inline(always)]
    pub fn source(&self, input: &Input<'a>) -> &'a str {
        self.own.unwrap_or_else(|| self.span_in(input))
    }

    #[inline(always)]
    pub fn span_in<'s>(&self, input: &Input<'s>) -> &'s str {
        &input.text[self.start - input.base..self.end - input.base]
    }

    /// Bytes that hold the source, with the range where it stands in them.
    #[inline(always)]
    pub fn bytes(&self, input: &Input<'a>) -> (&'a [u8], usize, usize) {
        match self.own {
            Some(own) => (own.as_bytes(), 0, own.len()),
            None => (input.text.as_bytes(), self.start - input.base, self.end - input.base),
        }
    }

    /// How its source is read, if it is text.
    #[inline(always)]
    pub fn reading(&self) -> Reading {
        if self.has(Flags::LITERAL) { Reading::Literal } else { Reading::Text }
    }

    pub fn decoded_text(&self, input: &Input<'a>) -> Cow<'a, str> {
        let source = self.source(input);
        if self.has(Flags::DECODED) { source.into() } else { unescape(source, self.reading()) }
    }

    /// A part of a text, by offsets in its source.
    pub fn slice(self, from: usize, to: usize) -> Self {
        let (start, end) =
            if self.is_implied() { (self.start, self.end) } else { (self.start + from, self.start + to) };
        Self { start, end, own: self.own.map(|own| &own[from..to]), ..self }
    }
}

/// An attribute, by offsets from the start of its tag, or in the text that [`AttrFlags::COMPUTED`] names.
#[derive(Clone, Copy, Default)]
pub struct Attr {
    pub name_start: u32,
    pub name_end: u32,
    pub value_start: u32,
    pub value_end: u32,
    pub flags: AttrFlags,
    /// `attribute_bit` of its name.
    pub bit: u8,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct AttrFlags: u16 {
        /// The name is its source.
        const PLAIN_NAME = 1;
        /// The attribute's source, with the byte before it, is ` name="value"` as the writer would write it.
        const VERBATIM = Flags::VERBATIM.bits();
        /// The value decodes to itself.
        const DECODED = 1 << 2;
        /// The value can stand between double quotes as it is.
        const PLAIN_VALUE = 1 << 3;
        /// The name has the capitals that the rules give it on a foreign element.
        const RESPELLED = 1 << 4;
        /// The name has a NUL or, with [`Self::PLAIN_NAME`], capitals that stay.
        const IRREGULAR_NAME = 1 << 5;
        /// The name and the value are not in the tag's source, but in [`Item::computed`].
        const COMPUTED = 1 << 6;
        /// With [`Self::COMPUTED`]: the name and the value are in the strings of the rules.
        const IN_RULES = 1 << 7;
        /// What an attribute has until reading it shows otherwise: the first four.
        const NORMAL = (1 << 4) - 1;
        /// The flags of an attribute that has been computed, and so needs no decoding.
        const READY = Self::COMPUTED.bits() | Self::PLAIN_NAME.bits() | Self::DECODED.bits();
        /// The flags by which a name is not simply its source in lower case.
        const ODD_NAME = Self::RESPELLED.bits() | Self::IRREGULAR_NAME.bits() | Self::COMPUTED.bits();
    }
}

impl Attr {
    #[inline(always)]
    pub fn has(&self, flags: AttrFlags) -> bool {
        self.flags.intersects(flags)
    }

    #[inline(always)]
    pub fn name_range(&self) -> Range<usize> {
        self.name_start as usize..self.name_end as usize
    }

    #[inline(always)]
    pub fn value_range(&self) -> Range<usize> {
        self.value_start as usize..self.value_end as usize
    }

    /// The same attribute in another text, to which this adds its source.
    pub fn copied(&self, source: &str, text: &mut String) -> Self {
        let offsets = [self.name_start, self.name_end, self.value_start, self.value_end];
        let [name_start, name_end, value_start, value_end] =
            offsets.map(|at| at - self.name_start + text.len() as u32);
        text.push_str(source);
        Self {
            name_start,
            name_end,
            value_start,
            value_end,
            flags: self.flags - AttrFlags::VERBATIM,
            ..*self
        }
    }

    /// Rules out most attributes of foreign elements that keep their spelling.
    #[inline(always)]
    pub fn may_be_respelled(&self, tables: &Tables) -> bool {
        tables.names.respelled_attributes[self.name_range().len().min(31)] >> self.bit & 1 != 0
    }
}

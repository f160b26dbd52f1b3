//! The element names that a rules file mentions, and what it says about writing them.

use bitflags::bitflags;

use super::{List, Str};

/// A kind of node: a mentioned element in one namespace, or one of the constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind(pub u16);

impl Kind {
    pub const DOCUMENT: Self = Self(0);
    pub const TEXT: Self = Self(1);
    /// Comments and processing instructions.
    pub const COMMENT: Self = Self(2);
    /// HTML elements that no rule names: plain ones, those with a `-`, and those with a `:`.
    pub const UNKNOWN: Self = Self(3);
    pub const CUSTOM: Self = Self(4);
    pub const PREFIXED: Self = Self(5);
    pub const FIRST_NAMED: Self = Self(6);

    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    /// The kind of an HTML element of this name if no rule named it.
    pub fn unnamed(name: &[u8]) -> Self {
        if name.contains(&b':') {
            Self::PREFIXED
        } else if name.contains(&b'-') {
            Self::CUSTOM
        } else {
            Self::UNKNOWN
        }
    }
}

/// An element's name: its kind, the roles of that, and an id. Elements that are spelled alike have the same id,
/// whatever their namespace. It is one word because every event carries it: from the low end, 12 bits of kind,
/// 24 of roles and 28 of id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name(pub u64);

impl Default for Name {
    fn default() -> Self {
        Self::NONE
    }
}

impl Name {
    pub const NONE: Self = Self::new(u32::MAX, Kind::TEXT, Roles::empty());
    pub const KIND_BITS: u32 = 12;
    const ID_SHIFT: u32 = Self::KIND_BITS + Roles::all().bits().count_ones();

    #[inline(always)]
    pub const fn new(id: u32, kind: Kind, roles: Roles) -> Self {
        Self(kind.0 as u64).with_roles(roles).with_id(id)
    }

    /// For a name that the rules spell, the number of its HTML kind.
    #[inline(always)]
    pub fn id(self) -> u32 {
        (self.0 >> Self::ID_SHIFT) as u32
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        Kind((self.0 % (1 << Self::KIND_BITS)) as u16)
    }

    #[inline(always)]
    pub fn is(self, role: Role) -> bool {
        self.is_any(role.bit())
    }

    #[inline(always)]
    pub fn is_any(self, roles: Roles) -> bool {
        self.0 & u64::from(roles.bits()) << Self::KIND_BITS != 0
    }

    #[inline(always)]
    pub const fn with_roles(self, roles: Roles) -> Self {
        Self(self.0 | (roles.bits() as u64) << Self::KIND_BITS)
    }

    /// Whether both name one element. Their roles may differ, where attributes decide those.
    #[inline(always)]
    pub fn is_same_element(self, other: Self) -> bool {
        self.with_roles(Roles::all()) == other.with_roles(Roles::all())
    }

    #[inline(always)]
    pub const fn with_id(self, id: u32) -> Self {
        Self(((id as u64) << Self::ID_SHIFT) | (self.0 % (1 << Self::ID_SHIFT)))
    }
}

/// The namespace of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Namespace {
    /// HTML.
    Html,
    /// SVG.
    Svg,
    /// MathML.
    MathMl,
}

impl Namespace {
    /// The URI of the namespace of `xlink:href`.
    #[doc(hidden)]
    pub const XLINK: &str = "http://www.w3.org/1999/xlink";

    /// What XML calls it.
    pub fn uri(self) -> &'static str {
        match self {
            Self::Html => "http://www.w3.org/1999/xhtml",
            Self::Svg => "http://www.w3.org/2000/svg",
            Self::MathMl => "http://www.w3.org/1998/Math/MathML",
        }
    }

    /// The one that XML calls so.
    pub fn of_uri(uri: &str) -> Option<Self> {
        [Self::Html, Self::Svg, Self::MathMl].into_iter().find(|namespace| namespace.uri() == uri)
    }
}

/// What stages after the machine know about an element. Each role is a category in the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// `@no_end_tag`: HTML writes it without an end tag.
    NoEndTag,
    /// `@raw_text`: its text is written without escapes.
    RawText,
    /// `@raw_text_if_scripting`: the same, while the scripting flag is on.
    RawTextIfScripting,
    /// `@eats_newline`: a parser drops a newline right after its start tag.
    EatsNewline,
    /// `@breaks_line`: words before and after its tags do not touch.
    BreaksLine,
    /// `@preformatted`: whitespace in it shows.
    Preformatted,
    /// `@unrendered`: a reader does not see its content.
    Unrendered,
    /// `@escapable_raw_text`: a parser reads references in it, but no tags.
    EscapableRawText,
    /// `@root_element`: it holds a whole document.
    Root,
    /// `@head_element`: it holds a document's metadata.
    Head,
    /// `@head_content`: it does not end the head.
    HeadContent,
    /// `@declares_encoding`: its attributes may name the document's encoding.
    DeclaresEncoding,
    /// `@own_line`: whitespace next to its tags does not show, so a layout may change it.
    OwnLine,
    /// `@keeps_layout`: a layout leaves its content as it is.
    KeepsLayout,
    /// `@floats`: a block that its `align` attribute can put beside the text.
    Floats,
    /// `@never_split`: no repair cuts it in two.
    NeverSplit,
}

impl Role {
    #[doc(hidden)]
    pub const CATEGORIES: [(Self, &'static str); 16] = [
        (Self::NoEndTag, "no_end_tag"),
        (Self::RawText, "raw_text"),
        (Self::RawTextIfScripting, "raw_text_if_scripting"),
        (Self::EatsNewline, "eats_newline"),
        (Self::BreaksLine, "breaks_line"),
        (Self::Preformatted, "preformatted"),
        (Self::Unrendered, "unrendered"),
        (Self::EscapableRawText, "escapable_raw_text"),
        (Self::Root, "root_element"),
        (Self::Head, "head_element"),
        (Self::HeadContent, "head_content"),
        (Self::DeclaresEncoding, "declares_encoding"),
        (Self::OwnLine, "own_line"),
        (Self::KeepsLayout, "keeps_layout"),
        (Self::Floats, "floats"),
        (Self::NeverSplit, "never_split"),
    ];

    #[doc(hidden)]
    pub const fn bit(self) -> Roles {
        Roles::from_bits_retain(1 << self as u32)
    }
}

bitflags! {
    /// A set of [`Role`]s, each at its [`Role::bit`].
    #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Roles: u32 {
        const _ = (1 << 24) - 1;
    }
}

const _: () = assert!(Role::CATEGORIES.len() <= Roles::all().bits().count_ones() as usize);

#[derive(Clone, Debug, PartialEq)]
pub struct Names {
    /// By kind. HTML kinds come first, and every foreign name is among them too, in lower case.
    pub entries: List<NameEntry>,
    pub html_kinds: u16,
    /// An open-addressed table of HTML kinds, `SLOTS` long; 0 is free.
    pub slots: List<u16>,
    /// For [`slot`], chosen so that few names share one.
    pub multiplier: u64,
    /// Sorted by namespace, then by `lower`.
    pub attributes: List<ForeignAttribute>,
    /// By length, up to 31: the union of `attribute_bit` over the attributes that change their spelling.
    pub respelled_attributes: [u64; 32],
}

impl Names {
    /// The HTML element of a packed name of under eight bytes, if it stands where the search for it
    /// starts. Nearly all do.
    #[inline(always)]
    pub fn short(&self, word: u64) -> Option<Name> {
        let entry = self.entries.get(usize::from(*self.slots.get(slot(word, self.multiplier))?))?;
        (entry.word == word).then_some(entry.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NameEntry {
    /// The first eight bytes of the lower-case name, as by [`pack`].
    pub word: u64,
    /// As it is written; empty for the kinds that stand for many names.
    pub spelling: Str,
    pub name: Name,
    pub svg: Kind,
    pub math: Kind,
    pub namespace: Namespace,
    /// The spelling has capitals.
    pub respelled: bool,
}

/// An attribute of foreign elements that has capitals or a namespace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ForeignAttribute {
    pub on: Namespace,
    pub lower: Str,
    pub spelling: Str,
    pub namespaced: bool,
}

pub const SLOTS: usize = 4096;

/// The first eight bytes of a name as a little-endian word.
#[inline]
pub fn pack(name: &[u8]) -> u64 {
    match name.first_chunk() {
        Some(&word) => u64::from_le_bytes(word),
        None => name.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// Where the search for a packed name starts.
#[inline]
pub fn slot(word: u64, multiplier: u64) -> usize {
    (word.wrapping_mul(multiplier) >> 52) as usize
}

/// One of 64 bits for an attribute name, whatever its case: a cheap filter before comparing names.
#[inline]
pub fn attribute_bit(first: u8, last: u8, len: usize) -> u8 {
    // Doubling drops the bit that tells the cases apart.
    ((2 * (usize::from(first) + 5 * usize::from(last)) + 9 * len) % 64) as u8
}

/// `attribute_bit` of a whole name.
pub fn name_bit(name: &str) -> u8 {
    match name.as_bytes() {
        [first, .., last] | [first @ last] => attribute_bit(*first, *last, name.len()),
        [] => 0,
    }
}

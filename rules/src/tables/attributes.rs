//! What the rules say about attributes, by the attribute's name. A table by element would repeat each line for
//! every element that it is about.

use super::{List, OriginId, Part, Selector, Set, Str};

#[derive(Clone, Debug, PartialEq)]
pub struct AttributeRules {
    pub names: List<AttributeName>,
    /// By `attribute_bit`: the whole names in `names`, sorted by length and then by their bytes.
    pub whole_names: [Part; 64],
    /// The prefixes in `names`, in groups of one length. The shortest come first, and each group is sorted.
    pub prefixes: List<Part>,
    pub lines: List<AttributeLine>,
    /// In the order in which they are tried.
    pub assignments: List<Assignment>,
    /// The elements that lose what no `keeps` names, where their attributes decide that.
    pub filtered: Selector,
    /// Under an allow-list: what a URL is held to if no `schemes` line is about it.
    pub default_schemes: Option<Schemes>,
    pub schemes: List<Str>,
}

/// The name of an attribute, or a prefix without its `*`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AttributeName {
    pub name: Str,
    /// That name, packed.
    pub word: u64,
    pub lines: Part,
}

/// What one line says about one name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AttributeLine {
    pub on: Elements,
    pub effect: Effect,
    /// Of two `schemes` lines, the lower rank decides.
    pub rank: u32,
}

/// The elements that a line is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Elements {
    /// Those that it is about whatever their attributes.
    pub surely: Set,
    /// Those for which attributes decide.
    pub tested: Selector,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// `keeps` has its whole name.
    KeptByName,
    KeptByPrefix,
    /// No prefix keeps it.
    Unsafe,
    /// `set` overwrites it.
    Assigned,
    Holds(UrlForm),
    HeldTo(Schemes),
}

/// The schemes that a URL may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schemes {
    pub names: Part,
    pub relative: bool,
    pub origin: OriginId,
}

/// How URLs stand in an attribute's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UrlForm {
    OneUrl,
    SpacedUrls,
    Srcset,
    /// With `;` between them, as the values of an animation have.
    Steps,
    /// After a delay, as in `5; url=/next`.
    Refresh,
    /// In `url(…)`.
    Css,
}

impl UrlForm {
    pub const ALL: [Self; 6] =
        [Self::OneUrl, Self::SpacedUrls, Self::Srcset, Self::Steps, Self::Refresh, Self::Css];

    pub const fn bit(self) -> u8 {
        1 << self as u8
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assignment {
    pub on: Elements,
    pub name: Str,
    pub value: Str,
    /// `attribute_bit` of the name.
    pub bit: u8,
    /// The value needs no escapes, and it and the name are parts of ` name="value"` in the strings.
    pub is_plain: bool,
}

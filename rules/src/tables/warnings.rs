//! The lines that give findings without a repair.

use super::{List, OriginId, Selector, Str};

#[derive(Clone, Debug, PartialEq)]
pub struct Warnings {
    pub lines: List<Warning>,
    pub known: List<KnownAttributes>,
}

/// `warn C "sentence"`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Warning {
    pub on: Selector,
    /// The list after `unless contains`, or an empty one.
    pub unless_child: Selector,
    pub sentence: Str,
    pub origin: OriginId,
}

/// `attributes of C = NAME...`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KnownAttributes {
    pub on: Selector,
    /// In lower case, with a space between two. A prefix keeps its `*`.
    pub names: Str,
    pub origin: OriginId,
}

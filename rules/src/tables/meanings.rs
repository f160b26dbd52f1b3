//! The categories of `defaults.rules`. Unlike roles they are worked out only when asked for, so a test of
//! attributes in one costs a plain run nothing.

use bitflags::bitflags;

use super::{List, Selector};

bitflags! {
    /// A set of the categories of `defaults.rules`. Each flag is the category of its name in lower case.
    #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Meanings: u64 {
        /// It has an attribute that only one element of a document may have.
        const IDENTIFIED = 1;
        /// It may not be the block that its name promises.
        const OUT_OF_FLOW = 1 << 1;
        /// It stands beside the text, if it is in `@floats`.
        const ALIGNED_ASIDE = 1 << 2;
        /// Whitespace in it may show.
        const MAY_SHOW_SPACES = 1 << 3;
        /// A reader does not see it.
        const HIDDEN = 1 << 4;
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct MeaningTable {
    /// By kind.
    pub kinds: List<KindMeanings>,
    /// By the number of a meaning's bit.
    pub categories: List<MeaningTest>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KindMeanings {
    /// Those of a tag without attributes.
    pub bare: Meanings,
    /// Those that attributes may change.
    pub tested: Meanings,
    /// The union of `attribute_bit` over the attributes that may change any.
    pub attributes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeaningTest {
    pub on: Selector,
    /// The union of `attribute_bit` over the attributes that it tests.
    pub attributes: u64,
}

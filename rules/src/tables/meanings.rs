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
        /// A heading of level 1.
        const HEADING_1 = 1 << 5;
        /// A heading of level 2.
        const HEADING_2 = 1 << 6;
        /// A heading of level 3.
        const HEADING_3 = 1 << 7;
        /// A heading of level 4.
        const HEADING_4 = 1 << 8;
        /// A heading of level 5.
        const HEADING_5 = 1 << 9;
        /// A heading of level 6.
        const HEADING_6 = 1 << 10;
        /// A paragraph, or another block with a gap around it.
        const SPACED_BLOCK = 1 << 11;
        /// A quoted block.
        const QUOTATION = 1 << 12;
        /// A line between two parts of a text.
        const THEMATIC_BREAK = 1 << 13;
        /// The end of a line.
        const LINE_BREAK = 1 << 14;
        /// A list whose items have numbers.
        const NUMBERED_LIST = 1 << 15;
        /// Any other list.
        const BULLET_LIST = 1 << 16;
        /// An item of a list.
        const LIST_ITEM = 1 << 17;
        /// A table that only arranges blocks.
        const LAYOUT_TABLE = 1 << 18;
        /// A table whose columns may mean something.
        const DATA_TABLE = 1 << 19;
        /// The rows that name a table's columns.
        const TABLE_HEADER = 1 << 20;
        /// A row of cells.
        const TABLE_ROW = 1 << 21;
        /// A cell that names its row or column.
        const HEADER_CELL = 1 << 22;
        /// Any other cell.
        const DATA_CELL = 1 << 23;
        /// A link, if it has an `href`.
        const HYPERLINK = 1 << 24;
        /// An image.
        const INLINE_IMAGE = 1 << 25;
        /// Code within a line.
        const INLINE_CODE = 1 << 26;
        /// Bold text.
        const STRONG_TEXT = 1 << 27;
        /// Italic text.
        const STRESSED = 1 << 28;
        /// Text that is struck through.
        const STRUCK_TEXT = 1 << 29;
        /// A box to tick.
        const CHECKBOX = 1 << 30;
        /// A control, whose words do not touch its neighbours.
        const FORM_CONTROL = 1 << 31;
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

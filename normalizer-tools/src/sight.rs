//! What an element is to a reader, by the categories of the rules. Extraction, Markdown, text and cutting all ask here.

use normalizer::{Element, Meanings, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Neither it nor its content is seen.
    Hidden,
    Inline,
    Block,
    Paragraph,
    Heading(u8),
    Quote,
    Rule,
    LineBreak,
    List {
        is_numbered: bool,
    },
    Item,
    CodeBlock,
    LayoutTable,
    Table,
    TableHeader,
    Row,
    Cell {
        is_header: bool,
    },
    Link,
    Image,
    Code,
    Strong,
    Emphasis,
    Struck,
    Checkbox,
    Control,
}

const KINDS: [(Meanings, Kind); 28] = [
    (Meanings::HIDDEN, Kind::Hidden),
    (Meanings::HEADING_1, Kind::Heading(1)),
    (Meanings::HEADING_2, Kind::Heading(2)),
    (Meanings::HEADING_3, Kind::Heading(3)),
    (Meanings::HEADING_4, Kind::Heading(4)),
    (Meanings::HEADING_5, Kind::Heading(5)),
    (Meanings::HEADING_6, Kind::Heading(6)),
    (Meanings::SPACED_BLOCK, Kind::Paragraph),
    (Meanings::QUOTATION, Kind::Quote),
    (Meanings::THEMATIC_BREAK, Kind::Rule),
    (Meanings::LINE_BREAK, Kind::LineBreak),
    (Meanings::NUMBERED_LIST, Kind::List { is_numbered: true }),
    (Meanings::BULLET_LIST, Kind::List { is_numbered: false }),
    (Meanings::LIST_ITEM, Kind::Item),
    (Meanings::LAYOUT_TABLE, Kind::LayoutTable),
    (Meanings::DATA_TABLE, Kind::Table),
    (Meanings::TABLE_HEADER, Kind::TableHeader),
    (Meanings::TABLE_ROW, Kind::Row),
    (Meanings::HEADER_CELL, Kind::Cell { is_header: true }),
    (Meanings::DATA_CELL, Kind::Cell { is_header: false }),
    (Meanings::HYPERLINK, Kind::Link),
    (Meanings::INLINE_IMAGE, Kind::Image),
    (Meanings::INLINE_CODE, Kind::Code),
    (Meanings::STRONG_TEXT, Kind::Strong),
    (Meanings::STRESSED, Kind::Emphasis),
    (Meanings::STRUCK_TEXT, Kind::Struck),
    (Meanings::CHECKBOX, Kind::Checkbox),
    (Meanings::FORM_CONTROL, Kind::Control),
];

/// All the meanings of [`KINDS`], and the kind for the number of each one's bit.
const BY_BIT: (Meanings, [Kind; 64]) = {
    let (mut all, mut kinds, mut index) = (Meanings::empty(), [Kind::Inline; 64], 0);
    while index < KINDS.len() {
        let (meaning, kind) = KINDS[index];
        (all, kinds[meaning.bits().trailing_zeros() as usize]) = (all.union(meaning), kind);
        index += 1;
    }
    (all, kinds)
};

/// The kind of the element that a start tag begins.
#[inline]
pub fn kind(element: &Element<'_>) -> Kind {
    static KIND_OF_BIT: [Kind; 64] = BY_BIT.1;
    if element.is(Role::Unrendered) {
        return Kind::Hidden;
    }
    match KIND_OF_BIT.get(element.meanings(BY_BIT.0).bits().trailing_zeros() as usize) {
        Some(&kind) => kind,
        None if element.is(Role::Preformatted) && element.is(Role::BreaksLine) => Kind::CodeBlock,
        None if element.is(Role::BreaksLine) => Kind::Block,
        None => Kind::Inline,
    }
}

/// Whether it would be a [`Kind::Link`] if it were seen.
pub fn is_link(element: &Element<'_>) -> bool {
    !element.meanings(Meanings::HYPERLINK).is_empty()
}

impl Kind {
    /// Whether the text before its tags and after them is on different lines.
    #[inline]
    pub fn breaks_line(self) -> bool {
        use Kind::{Checkbox, Code, Control, Emphasis, Hidden, Image, Inline, Link, Strong, Struck};
        !matches!(
            self,
            Hidden | Inline | Link | Image | Code | Strong | Emphasis | Struck | Checkbox | Control
        )
    }
}

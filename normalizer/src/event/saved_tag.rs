//! A start tag that may have to be written again.

use std::sync::Arc;

use normalizer_rules::tables::Name;

use super::{AttrFlags, AttributeList, Item, TagReader};
use crate::budget::Tally;
use crate::source::Input;

/// Few tags are ever written again, so attributes that the source spells are not kept, but read then.
#[derive(Clone, Default)]
pub enum SavedTag {
    /// The tag has no attributes.
    #[default]
    Bare,
    /// The tag is at this offset of the input at hand, and has this length.
    InInput(usize, usize),
    Copied(Arc<str>),
    /// The tag's source does not spell all of its attributes.
    Computed(Arc<(String, AttributeList)>),
}

impl SavedTag {
    #[inline(always)]
    pub fn of(input: &Input<'_>, tag: &Item<'_>) -> Self {
        match tag.own {
            _ if tag.attributes.is_empty() => Self::Bare,
            _ if !tag.computed.is_empty() => {
                // The output has a copy's computed attributes, such as a control's `form`, before its others.
                let mut attributes = AttributeList::of(tag);
                attributes.list.sort_by_key(|attr| !attr.has(AttrFlags::COMPUTED));
                Self::Computed(Arc::new((tag.source(input).to_owned(), attributes)))
            }
            Some(own) => Self::Copied(own.into()),
            None => Self::InInput(tag.start, tag.end - tag.start),
        }
    }

    pub fn source<'a>(&'a self, input: &Input<'a>) -> &'a str {
        match self {
            Self::Bare => "",
            Self::InInput(start, len) => &input.text[start - input.base..][..*len],
            Self::Copied(source) => source,
            Self::Computed(tag) => &tag.0,
        }
    }

    /// The tag for a copy of its element, which has a name and is made at an offset.
    pub fn item<'a>(
        &'a self,
        input: &Input<'a>,
        reader: &'a mut TagReader,
        name: Name,
        at: usize,
    ) -> Item<'a> {
        let tag = Item { own: Some(self.source(input)), ..Item::implied(name, at) };
        match self {
            Self::Bare => Item::implied(name, at),
            Self::InInput(..) | Self::Copied(_) => reader.with_attributes(input, tag),
            Self::Computed(saved) => saved.1.on(tag),
        }
    }

    /// Takes a copy, before the input goes.
    pub fn detach(&mut self, input: &Input<'_>) {
        if let Self::InInput(..) = self {
            *self = Self::Copied(self.source(input).into());
        }
    }

    /// Counts the tag's share of what it has in common with its clones.
    pub fn tally(&self, tally: &mut Tally) {
        match self {
            Self::Bare | Self::InInput(..) => {}
            Self::Copied(source) => tally.add_allocation(source.len() / Arc::strong_count(source)),
            Self::Computed(tag) => {
                tally.add_allocation(160 + (tag.0.len() + tag.1.bytes()) / Arc::strong_count(tag))
            }
        }
    }
}

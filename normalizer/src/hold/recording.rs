//! Events that wait, in a compact form.

use std::ops::Range;

use crate::input::Input;
use crate::item::{Attr, Class, Item, Name, flag};

pub const NONE: u32 = u32::MAX;

/// What an entry is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Event(Class),
    /// Nothing after it may leave yet.
    Pin,
    /// A start tag that is kept only to be judged again.
    Note,
    Vacant,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub start: usize,
    len: u32,
    /// Free for the owner's use: the tape links entries with it.
    pub next: u32,
    pub name: Name,
    flags: u16,
    /// For an event, its range of attributes. Other entries may keep any two numbers here.
    pub pair: (u32, u32),
    own: u32,
    pub slot: Slot,
    is_detached: bool,
}

#[derive(Default)]
pub struct Recording {
    pub entries: Vec<Entry>,
    attributes: Vec<Attr>,
    /// The sources that are not in the input.
    owned: Vec<Range<usize>>,
    text: String,
}

/// The lengths of a recording's parts.
#[derive(Clone, Copy, Default)]
pub struct Extent([usize; 4]);

impl Recording {
    #[inline(always)]
    pub fn push(&mut self, slot: Slot, item: Item<'_>, next: u32) -> u32 {
        let first = self.attributes.len() as u32;
        item.attributes.iter().for_each(|&attr| self.attributes.push(attr));
        let own = item.own.map_or(NONE, |source| self.own(source));
        let Item { name, flags, start, end, .. } = item;
        let pair = (first, self.attributes.len() as u32);
        self.entries.push(Entry {
            start,
            len: (end - start) as u32,
            next,
            name,
            flags,
            pair,
            own,
            slot,
            is_detached: false,
        });
        self.entries.len() as u32 - 1
    }

    #[inline(never)]
    fn own(&mut self, source: &str) -> u32 {
        self.owned.push(self.text.len()..self.text.len() + source.len());
        self.text.push_str(source);
        self.owned.len() as u32 - 1
    }

    #[inline(always)]
    pub fn item(&self, entry: &Entry) -> Item<'_> {
        Item {
            own: self.owned.get(entry.own as usize).map(|range| &self.text[range.clone()]),
            attributes: &self.attributes[entry.pair.0 as usize..entry.pair.1 as usize],
            ..Item::new(entry.name, entry.flags, entry.start, entry.start + entry.len as usize)
        }
    }

    /// Copies an entry's source, so that it outlasts the input at hand. Returns false if that was done before.
    pub fn detach(&mut self, index: usize, input: &Input<'_>) -> bool {
        let entry = self.entries[index];
        if entry.own == NONE {
            let source = if entry.len == 0 {
                ""
            } else {
                &input.text[entry.start - input.base..][..entry.len as usize]
            };
            self.entries[index] =
                Entry { own: self.own(source), flags: entry.flags & !flag::VERBATIM, ..entry };
        }
        !std::mem::replace(&mut self.entries[index].is_detached, true)
    }

    pub fn owned_bytes(&self) -> usize {
        self.text.len()
    }

    pub fn extent(&self) -> Extent {
        Extent([self.entries.len(), self.attributes.len(), self.owned.len(), self.text.len()])
    }

    #[inline]
    pub fn truncate(&mut self, Extent([entries, attributes, owned, text]): Extent) {
        self.entries.truncate(entries);
        self.attributes.truncate(attributes);
        self.owned.truncate(owned);
        self.text.truncate(text);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.truncate(Extent::default());
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.entries.iter().map(|entry| entry.name)
    }
}

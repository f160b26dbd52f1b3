//! Events in a compact form, so that a stage can take many in one tight loop.

use std::ops::Range;

use crate::input::Input;
use crate::item::{Attr, Class, Item, Name, flag};

pub const NONE: u32 = u32::MAX;

/// What an entry is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Event(Class),
    /// The start tag of a void element, which stands for its end too.
    Void,
    /// A start tag that is kept only to be judged again.
    Note,
    Vacant,
    /// The events go on at the entry `pair.0`, once that is not `NONE`.
    Jump,
    /// A jump that may not be taken yet.
    Pin,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    pub start: usize,
    pub name: Name,
    pub len: u32,
    pub flags: u16,
    pub slot: Slot,
    is_detached: bool,
    /// For an event, its range of attributes; with [`flag::OWNED`], its index in `Tape::owned`.
    pub pair: (u32, u32),
}

impl Entry {
    /// For an item whose source is its span, and whose attributes are at this range of the tape's.
    #[inline(always)]
    pub fn new(slot: Slot, item: &Item<'_>, pair: (u32, u32)) -> Self {
        let Item { name, flags, start, end, .. } = *item;
        Self { start, name, len: (end - start) as u32, flags, slot, is_detached: false, pair }
    }

    #[inline(always)]
    pub fn has(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    #[inline(always)]
    pub fn end(&self) -> usize {
        self.start + self.len as usize
    }

    /// Its item, without the parts that the tape keeps.
    #[inline(always)]
    pub fn bare(&self) -> Item<'static> {
        Item::new(self.name, self.flags, self.start, self.end())
    }
}

/// A source that is not in the input.
struct Owned {
    text: Range<usize>,
    attributes: (u32, u32),
}

#[derive(Default)]
pub struct Tape {
    pub entries: Vec<Entry>,
    pub attributes: Vec<Attr>,
    owned: Vec<Owned>,
    text: String,
}

/// The lengths of a tape's parts.
#[derive(Clone, Copy, Default)]
pub struct Extent([usize; 4]);

impl Tape {
    /// The index that the next entry will have.
    #[inline(always)]
    pub fn next(&self) -> u32 {
        self.entries.len() as u32
    }

    /// Adds an item, and returns its index.
    #[inline(always)]
    pub fn push(&mut self, slot: Slot, item: &Item<'_>) -> u32 {
        let index = self.next();
        if item.attributes.is_empty() && item.own.is_none() {
            self.entries.push(Entry::new(slot, item, (0, 0)));
        } else {
            self.push_with_parts(slot, &item.by_value());
        }
        index
    }

    #[inline(never)]
    fn push_with_parts(&mut self, slot: Slot, item: &Item<'_>) {
        let entry = Entry::new(slot, item, list(&mut self.attributes, item.attributes));
        let entry = item.own.map_or(entry, |source| self.own(entry, source));
        self.entries.push(entry);
    }

    fn own(&mut self, entry: Entry, source: &str) -> Entry {
        self.owned
            .push(Owned { text: self.text.len()..self.text.len() + source.len(), attributes: entry.pair });
        self.text.push_str(source);
        let flags = entry.flags & !flag::AS_READ | flag::OWNED;
        Entry { flags, pair: (self.owned.len() as u32 - 1, 0), ..entry }
    }

    #[inline(always)]
    pub fn item(&self, entry: &Entry) -> Item<'_> {
        let (mut item, mut pair) = (entry.bare(), entry.pair);
        if entry.has(flag::OWNED) {
            let owned = &self.owned[pair.0 as usize];
            (item, pair) = (item.without(flag::OWNED), owned.attributes);
            item.own = Some(&self.text[owned.text.clone()]);
        }
        Item { attributes: &self.attributes[pair.0 as usize..pair.1 as usize], ..item }
    }

    /// Copies an entry's source, so that it outlasts the input at hand. Returns false if that was done before.
    pub fn detach(&mut self, index: usize, input: &Input<'_>) -> bool {
        let entry = self.entries[index];
        if !entry.has(flag::OWNED) && !matches!(entry.slot, Slot::Vacant | Slot::Jump | Slot::Pin) {
            let source = if entry.len == 0 { "" } else { entry.bare().span_in(input) };
            self.entries[index] = self.own(entry, source);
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

/// Adds attributes to those of a tape, and returns their range.
#[inline(always)]
pub fn list(all: &mut Vec<Attr>, attributes: &[Attr]) -> (u32, u32) {
    let first = all.len() as u32;
    attributes.iter().for_each(|&attr| all.push(attr));
    (first, all.len() as u32)
}

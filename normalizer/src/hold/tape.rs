//! A list of entries, with the attributes and the copied sources that they refer to.

use std::ops::Range;

use crate::entry::Entry;
use crate::input::Input;
use crate::item::{Attr, Class, Item, Name, flag};
use crate::tally::Tally;

pub const NONE: u32 = u32::MAX;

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

    /// Adds an item whose source is its span, and whose attributes are on the tape already.
    #[inline(always)]
    pub fn add(&mut self, class: Class, item: &Item<'_>, pair: (u32, u32)) {
        self.entries.push(Entry::new(class, item, pair));
    }

    /// Adds an item, and returns its index.
    #[inline(always)]
    pub fn push(&mut self, class: Class, item: &Item<'_>) -> u32 {
        let index = self.next();
        if item.attributes.is_empty() && item.own.is_none() {
            self.add(class, item, (0, 0));
        } else {
            self.push_with_parts(class, &item.by_value());
        }
        index
    }

    #[inline(never)]
    fn push_with_parts(&mut self, class: Class, item: &Item<'_>) {
        let entry = Entry::new(class, item, list(&mut self.attributes, item.attributes));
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
        self.own_source(index, input);
        !std::mem::replace(&mut self.entries[index].is_detached, true)
    }

    /// Gives an entry a copy of its source, unless it has one.
    pub fn own_source(&mut self, index: usize, input: &Input<'_>) {
        let entry = self.entries[index];
        if !entry.has(flag::OWNED) && !matches!(entry.class, Class::Vacant | Class::Jump | Class::Pin) {
            let source = if entry.len == 0 { "" } else { entry.bare().span_in(input) };
            self.entries[index] = self.own(entry, source);
        }
    }

    pub fn owned_bytes(&self) -> usize {
        self.text.len()
    }

    /// The memory that it uses.
    #[inline]
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.entries)
            + size_of_val(&*self.attributes)
            + size_of_val(&*self.owned)
            + self.text.len()
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        tally.list(&mut self.entries).list(&mut self.attributes).list(&mut self.owned).text(&mut self.text);
    }

    /// Gives a start tag other attributes.
    pub fn set_attributes(&mut self, index: usize, attributes: &[Attr]) {
        let (range, entry) = (list(&mut self.attributes, attributes), &mut self.entries[index]);
        entry.flags &= !flag::AS_READ;
        *if entry.has(flag::OWNED) {
            &mut self.owned[entry.pair.0 as usize].attributes
        } else {
            &mut entry.pair
        } = range;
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
fn list(all: &mut Vec<Attr>, attributes: &[Attr]) -> (u32, u32) {
    let first = all.len() as u32;
    attributes.iter().for_each(|&attr| all.push(attr));
    (first, all.len() as u32)
}

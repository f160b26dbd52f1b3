//! Events in a compact form, so that a stage can take many in one tight loop.

use std::ops::Range;

use normalizer_rules::tables::Name;

use super::{Attr, Class, Flags, Item};
use crate::budget::Tally;
use crate::source::Input;

#[derive(Clone, Copy)]
pub enum Entry {
    InInput(InputEvent),
    /// An event whose source the tape has a copy of, by its number among those.
    Copied(u32),
    /// What is left where an event or a pin has been taken out.
    Vacant,
    Jump(Link),
    /// A jump that may not be taken yet.
    Pin(Link),
}

const _: () = assert!(size_of::<Entry>() <= 32, "a batch has to stay in the nearest cache");

/// An event whose source is its span, and has all of its attributes.
#[derive(Clone, Copy)]
pub struct InputEvent {
    pub start: usize,
    pub name: Name,
    pub len: u32,
    /// A range of the tape's attributes.
    attributes: (u32, u32),
    pub flags: Flags,
    pub class: Class,
}

#[derive(Clone, Copy)]
pub struct Link {
    /// The offset in the input at which it was made.
    pub at: usize,
    /// The entry at which the events go on, once that is known.
    pub to: u32,
    /// In a pin or an aside: the jump after the last events that were inserted there.
    pub last: u32,
}

struct CopiedEvent {
    event: InputEvent,
    /// In the tape's text: where the source starts, where its computed text does, and where that ends.
    bounds: [usize; 3],
}

#[derive(Default)]
pub struct Tape {
    pub entries: Vec<Entry>,
    pub attributes: Vec<Attr>,
    copies: Vec<CopiedEvent>,
    text: String,
}

/// The lengths of a tape's parts.
#[derive(Clone, Copy, Default)]
pub struct Extent([usize; 4]);

impl Extent {
    pub fn has(&self, entry: usize) -> bool {
        entry < self.0[0]
    }
}

impl Entry {
    #[inline(always)]
    pub fn is_link(&self) -> bool {
        matches!(self, Self::Jump(_) | Self::Pin(_))
    }
}

impl InputEvent {
    #[inline(always)]
    fn new(class: Class, item: &Item<'_>, attributes: Range<usize>) -> Self {
        let (Item { name, flags, start, end, .. }, Range { start: first, end: last }) = (*item, attributes);
        Self { start, name, len: (end - start) as u32, flags, class, attributes: (first as u32, last as u32) }
    }

    #[inline(always)]
    pub fn end(&self) -> usize {
        self.start + self.len as usize
    }

    /// The event, but for its attributes.
    #[inline(always)]
    pub fn item(&self) -> Item<'static> {
        Item::new(self.name, self.flags, self.start, self.end())
    }

    #[inline(always)]
    pub fn has_attributes(&self) -> bool {
        self.attributes.0 != self.attributes.1
    }
}

impl Tape {
    /// The index that the next entry will have.
    #[inline(always)]
    pub fn next(&self) -> u32 {
        self.entries.len() as u32
    }

    /// Adds an item whose source is its span, and whose attributes are in a range of the tape's already.
    #[inline(always)]
    pub fn add(&mut self, class: Class, item: &Item<'_>, attributes: Range<usize>) {
        self.entries.push(Entry::InInput(InputEvent::new(class, item, attributes)));
    }

    /// Adds an item, and returns its index.
    #[inline(always)]
    pub fn push(&mut self, input: &Input<'_>, class: Class, item: &Item<'_>) -> u32 {
        if item.attributes.is_empty() && item.own.is_none() {
            self.add(class, item, 0..0);
        } else {
            self.push_with_parts(input, class, item);
        }
        self.next() - 1
    }

    #[inline(never)]
    fn push_with_parts(&mut self, input: &Input<'_>, class: Class, item: &Item<'_>) {
        let first = self.attributes.len();
        item.attributes.iter().for_each(|&attr| self.attributes.push(attr));
        self.add(class, item, first..self.attributes.len());
        if item.own.is_some() || !item.computed.is_empty() {
            self.copy(self.entries.len() - 1, item.source(input), item.computed);
        }
    }

    /// Gives the event at an index a copy of its source.
    fn copy(&mut self, index: usize, source: &str, computed: &str) {
        let Entry::InInput(event) = self.entries[index] else { return };
        let bounds = [0, source.len(), source.len() + computed.len()].map(|len| self.text.len() + len);
        self.text.extend([source, computed]);
        self.copies
            .push(CopiedEvent { event: InputEvent { flags: event.flags - Flags::AS_READ, ..event }, bounds });
        self.entries[index] = Entry::Copied(self.copies.len() as u32 - 1);
    }

    #[inline(always)]
    pub fn item(&self, event: &InputEvent) -> Item<'_> {
        let attributes = &self.attributes[event.attributes.0 as usize..event.attributes.1 as usize];
        Item { attributes, ..event.item() }
    }

    /// The event that an entry holds, if it is one.
    #[inline(always)]
    pub fn event(&self, entry: &Entry) -> Option<(Class, Item<'_>)> {
        match entry {
            Entry::InInput(event) => Some((event.class, self.item(event))),
            Entry::Copied(number) => {
                let CopiedEvent { ref event, bounds: [start, middle, end] } = self.copies[*number as usize];
                let (own, computed) = (Some(&self.text[start..middle]), &self.text[middle..end]);
                Some((event.class, Item { own, computed, ..self.item(event) }))
            }
            Entry::Vacant | Entry::Jump(_) | Entry::Pin(_) => None,
        }
    }

    /// The events from an index on, in the order in which they were added.
    pub fn events(&self, from: usize) -> impl DoubleEndedIterator<Item = (Class, Item<'_>)> {
        self.entries[from..].iter().filter_map(|entry| self.event(entry))
    }

    /// See [`Item::play`].
    #[inline(always)]
    pub fn play(&self, entry: &Entry, take: impl FnMut(Class, Item<'_>)) {
        if let Some((class, item)) = self.event(entry) {
            item.play(class, take);
        }
    }

    /// The offset in the input at which an entry starts, or was made.
    #[inline]
    pub fn offset(&self, entry: &Entry) -> Option<usize> {
        match entry {
            Entry::Jump(link) | Entry::Pin(link) => Some(link.at),
            Entry::InInput(_) | Entry::Copied(_) | Entry::Vacant => {
                self.event(entry).map(|(_, item)| item.start)
            }
        }
    }

    /// Copies the sources of the entries from an index on, so that they outlast the input at hand.
    pub fn detach(&mut self, from: usize, input: &Input<'_>) {
        for index in from..self.entries.len() {
            if let Entry::InInput(event) = self.entries[index] {
                let source = if event.len == 0 { "" } else { event.item().span_in(input) };
                self.copy(index, source, "");
            }
        }
    }

    pub fn copied_bytes(&self) -> usize {
        self.text.len()
    }

    /// The memory that it uses.
    #[inline]
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.entries)
            + size_of_val(&*self.attributes)
            + size_of_val(&*self.copies)
            + self.text.len()
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        tally.list(&mut self.entries).list(&mut self.attributes).list(&mut self.copies).text(&mut self.text);
    }

    pub fn extent(&self) -> Extent {
        Extent([self.entries.len(), self.attributes.len(), self.copies.len(), self.text.len()])
    }

    #[inline]
    pub fn truncate(&mut self, Extent([entries, attributes, copies, text]): Extent) {
        self.entries.truncate(entries);
        self.attributes.truncate(attributes);
        self.copies.truncate(copies);
        self.text.truncate(text);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.truncate(Extent::default());
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.events(0).map(|(_, item)| item.name)
    }
}

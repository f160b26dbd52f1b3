//! The list of active formatting elements.
//! <https://html.spec.whatwg.org/multipage/parsing.html#the-list-of-active-formatting-elements>
//!
//! Removed entries stay as vacancies until they are many, so that frames can point at entries. Like the
//! stack, a long list is searched through an index.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use foldhash::quality::RandomState;
use normalizer_rules::tables::{Name, Status};

use super::stack::{INDEX_ENTRY, Marks, SHORT_WALK, Stack};
use crate::budget::{Tally, emptied};
use crate::event::{NOWHERE, SavedTag, TagReader};
use crate::source::Input;

/// How many elements with the same name and attributes the list keeps: the "Noah's Ark clause".
pub const MAX_ALIKE: usize = 3;

#[derive(Clone)]
pub struct ActiveElement {
    /// [`Name::NONE`] in a vacancy.
    pub name: Name,
    pub tag: SavedTag,
    /// `NOWHERE` once the element is closed.
    pub frame: u32,
    is_indexed: bool,
    /// A hash of its name and attributes, once that has been needed.
    identity: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Named(u32),
    Alike(u64),
}

/// The entries since the last marker.
#[derive(Clone, Copy, Default)]
struct Segment {
    start: usize,
    vacancies: usize,
}

#[derive(Default)]
pub struct Formatting {
    pub entries: Vec<ActiveElement>,
    segment: Segment,
    earlier: Vec<Segment>,
    index: BTreeSet<(Likeness, u32)>,
    /// The entries below this no longer point into the input.
    detached: usize,
    /// Made when the first identity is, so that other documents do not pay for seeding it.
    hasher: Option<RandomState>,
    pub reader: Option<Box<TagReader>>,
}

impl Formatting {
    pub fn renew(&mut self) {
        *self = Self {
            entries: emptied(&mut self.entries),
            earlier: emptied(&mut self.earlier),
            ..Self::default()
        };
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        self.entries.iter().for_each(|entry| entry.tag.tally(tally));
        self.reader.iter_mut().for_each(|reader| reader.tally(tally));
        tally.list(&mut self.entries).list(&mut self.earlier).add(self.index.len() * INDEX_ENTRY);
    }

    /// The entries since the last marker, vacancies included.
    pub fn since_marker(&self) -> &[ActiveElement] {
        &self.entries[self.segment.start..]
    }

    /// The bits `ACTIVE` and `REOPEN`.
    #[inline(always)]
    pub fn status(&self) -> Status {
        match self.entries.last() {
            Some(last) if self.entries.len() > self.segment.start => {
                Status::ACTIVE | Status::REOPEN.only_if(last.frame == NOWHERE)
            }
            _ => Status::empty(),
        }
    }

    #[inline(always)]
    pub fn push_marker(&mut self) {
        self.earlier
            .push(std::mem::replace(&mut self.segment, Segment { start: self.entries.len(), vacancies: 0 }));
    }

    #[inline(always)]
    pub fn clear_to_marker(&mut self, stack: &mut Stack) {
        while self.entries.len() > self.segment.start {
            self.remove(self.entries.len() - 1, stack);
        }
        self.segment = self.earlier.pop().unwrap_or_default();
    }

    /// Adds the current element, whose start tag this is.
    #[inline(always)]
    pub fn remember(&mut self, input: &Input<'_>, stack: &mut Stack, tag: impl FnOnce() -> SavedTag) {
        let (frame, entry) = (stack.height() as u32, self.entries.len());
        let top = stack.top_mut();
        top.entry = entry as u32;
        top.marks |= Marks::REMEMBERED;
        top.bits |= Status::IN_FORMATTING;
        // Made once there is room, the entry is written in place.
        let make = || ActiveElement { name: top.name, tag: tag(), frame, is_indexed: false, identity: 0 };
        self.entries.extend(std::iter::once_with(make));
        if entry >= self.segment.start + MAX_ALIKE {
            self.drop_surplus(input, stack);
        }
    }

    /// Whether this is the last entry, and removing it leaves no vacancy at the end.
    #[inline(always)]
    pub fn is_simply_last(&self, entry: u32) -> bool {
        entry as usize + 1 == self.entries.len()
            && entry as usize >= self.segment.start
            && self.segment.vacancies == 0
            && self.index.is_empty()
    }

    #[inline(always)]
    pub fn pop(&mut self) {
        if let Some(last) = self.entries.len().checked_sub(1) {
            self.entries.truncate(last);
        }
        self.detached = self.detached.min(self.entries.len());
    }

    /// The last entry of this name since the last marker.
    pub fn find(&mut self, input: &Input<'_>, name: Name) -> Option<usize> {
        let mut recent = (self.segment.start..self.entries.len()).rev().take(SHORT_WALK);
        let found = recent.find(|&at| self.entries[at].name == name);
        if found.is_some() || self.entries.len() - self.segment.start <= SHORT_WALK {
            return found;
        }
        self.look_up(input, Likeness::Named(name.id()), 0)
    }

    /// The entries that reconstruction opens again.
    pub fn closed(&self) -> std::ops::Range<usize> {
        let closed =
            self.entries[self.segment.start..].iter().rev().take_while(|entry| entry.frame == NOWHERE);
        self.entries.len() - closed.count()..self.entries.len()
    }

    pub fn remove(&mut self, at: usize, stack: &mut Stack) {
        self.set_indexed(at, false);
        let entry = &mut self.entries[at];
        if let Some(frame) = stack.frames.get_mut(entry.frame as usize) {
            (frame.entry, frame.marks) = (NOWHERE, frame.marks & !Marks::REMEMBERED);
        }
        *entry = ActiveElement {
            name: Name::NONE,
            tag: SavedTag::default(),
            frame: NOWHERE,
            is_indexed: false,
            identity: 0,
        };
        self.segment.vacancies += usize::from(at >= self.segment.start);
        while self.segment.vacancies > 0 && self.entries.last().is_some_and(|last| last.name == Name::NONE) {
            self.pop();
            self.segment.vacancies -= 1;
        }
    }

    /// Moves the first of these entries to the last of their places, and each other one place down.
    pub fn rotate(&mut self, places: &[usize]) {
        let was_indexed = places.iter().all(|&at| self.entries[at].is_indexed);
        places.iter().for_each(|&at| self.set_indexed(at, false));
        places.windows(2).for_each(|pair| self.entries.swap(pair[0], pair[1]));
        if was_indexed {
            places.iter().for_each(|&at| self.set_indexed(at, true));
        } else {
            // The indexed entries must stay a prefix of the segment.
            (places[0]..self.entries.len()).for_each(|at| self.set_indexed(at, false));
        }
        self.detached = self.detached.min(places[0]);
    }

    /// Closes up the vacancies, once that is paid for.
    pub fn tidy(&mut self, stack: &mut Stack) {
        let start = self.segment.start;
        if self.segment.vacancies <= (self.entries.len() - start) / 2 {
            return;
        }
        (start..self.entries.len()).for_each(|at| self.set_indexed(at, false));
        self.entries.extract_if(start.., |entry| entry.name == Name::NONE).for_each(drop);
        for (at, entry) in self.entries.iter().enumerate().skip(start) {
            if let Some(frame) = stack.frames.get_mut(entry.frame as usize) {
                frame.entry = at as u32;
            }
        }
        (self.segment.vacancies, self.detached) = (0, self.detached.min(start));
    }

    #[inline(never)]
    fn drop_surplus(&mut self, input: &Input<'_>, stack: &mut Stack) {
        let (start, last) = (self.segment.start, self.entries.len() - 1);
        let name = self.entries[last].name;
        let surplus = if last - start > SHORT_WALK {
            let identity = self.identity(input, last);
            self.look_up(input, Likeness::Alike(identity), MAX_ALIKE)
        } else if self.entries[start..last].iter().filter(|entry| entry.name == name).count() >= MAX_ALIKE {
            let identity = self.identity(input, last);
            (start..=last)
                .rev()
                .filter(|&at| self.entries[at].name == name && self.identity(input, at) == identity)
                .nth(MAX_ALIKE)
        } else {
            None
        };
        if let Some(at) = surplus {
            self.remove(at, stack);
            self.tidy(stack);
        }
    }

    /// The hash is keyed and 64 bits wide, so it stands for the attributes themselves. Their order is no part of it.
    fn identity(&mut self, input: &Input<'_>, at: usize) -> u64 {
        let entry = &mut self.entries[at];
        if entry.identity == 0 {
            let hasher = self.hasher.get_or_insert_default();
            let tag = entry.tag.item(input, self.reader.get_or_insert_default(), entry.name, 0);
            let hash =
                |attr| hasher.hash_one((tag.attribute_name(input, attr), tag.attribute_value(input, attr)));
            let sum =
                tag.attributes.iter().map(hash).fold(hasher.hash_one(entry.name.id()), u64::wrapping_add);
            entry.identity = sum | 1;
        }
        entry.identity
    }

    /// The entry with this key that has `skip` others after it, since the last marker.
    #[cold]
    fn look_up(&mut self, input: &Input<'_>, key: Likeness, skip: usize) -> Option<usize> {
        for at in (self.segment.start..self.entries.len()).rev() {
            if self.entries[at].is_indexed {
                break;
            }
            if self.entries[at].name != Name::NONE {
                self.identity(input, at);
                self.set_indexed(at, true);
            }
        }
        let mut found = self.index.range((key, self.segment.start as u32)..=(key, u32::MAX));
        found.nth_back(skip).map(|&(_, at)| at as usize)
    }

    fn set_indexed(&mut self, at: usize, indexed: bool) {
        let entry = &mut self.entries[at];
        if std::mem::replace(&mut entry.is_indexed, indexed) != indexed {
            for key in [Likeness::Named(entry.name.id()), Likeness::Alike(entry.identity)] {
                if indexed {
                    self.index.insert((key, at as u32));
                } else {
                    self.index.remove(&(key, at as u32));
                }
            }
        }
    }

    /// Copies the tags that point into the input, which is about to go.
    pub fn detach(&mut self, input: &Input<'_>) {
        self.entries[self.detached..].iter_mut().for_each(|entry| entry.tag.detach(input));
        self.detached = self.entries.len();
    }
}

//! The stack of open elements.
//!
//! Tests with fixed names are bits that each frame inherits, while the bits last. A search for the token's own name walks a few
//! frames and then asks an index, which only deep stacks ever build. Adoption leaves *holes* where it
//! removes frames, so that no edit moves the frames above it.

use std::collections::BTreeSet;

use normalizer_rules::tables::{FrameRule, Kind, Name, Roles, Set, StateId, Status, Tables};

use crate::budget::{Tally, emptied};
use crate::event::{Anchor, NOWHERE};

/// How many frames or entries a search looks at before it turns to an index.
pub const SHORT_WALK: usize = 32;
/// The memory that a key takes in an index, whose nodes may be half empty.
pub const INDEX_ENTRY: usize = 48;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Frame {
    /// The stack tests that hold while the frame is the top one.
    pub bits: Status,
    pub name: Name,
    /// Where the element's start tag is, or was implied.
    pub at: usize,
    /// The length of the start tag; 0 if the input does not have it.
    pub len: u32,
    /// The element's place in the list of active formatting elements. At either end of a hole, the hole's length.
    pub entry: u32,
    pub pin: Anchor,
    /// What follows the element's end tag.
    pub aside: Anchor,
    /// Where `reset` goes.
    pub mode: StateId,
    pub within: StateId,
    pub marks: Marks,
}

bitflags::bitflags! {
    /// What has to be seen to when a frame goes. A frame without any can simply be popped.
    #[derive(Clone, Copy, PartialEq)]
    pub struct Marks: u16 {
        const REMEMBERED = 1;
        const PINNED = 1 << 1;
        /// The frame began a detour, has an aside, or lies on a ghost or a hole.
        const BUSY = 1 << 2;
        const DETOUR = 1 << 3;
        const INDEXED = 1 << 4;
        /// Off the stack, but still an ancestor of the frames above it.
        const GHOST = 1 << 5;
        const HOLE = 1 << 6;
        const GATHERS = 1 << 7;
        /// A form that controls may be tied to.
        const OWNER = 1 << 8;
    }
}

impl Frame {
    pub fn root(kind: Kind, rule: &FrameRule) -> Self {
        // No token has this id, so the root is never the element that an end tag names.
        let name = Name::new(Name::NONE.id(), kind, Roles::empty());
        let (entry, pin, aside, mode) = (NOWHERE, NOWHERE, NOWHERE, StateId::default());
        Self {
            bits: rule.sets,
            name,
            at: 0,
            entry,
            pin,
            aside,
            mode,
            within: rule.within,
            marks: Marks::empty(),
            len: 0,
        }
    }

    #[inline(always)]
    pub fn child(&self, name: Name, rule: &FrameRule, at: usize, len: u32) -> Self {
        let bits = self.bits & rule.inherits | rule.sets;
        Self {
            bits,
            name,
            at,
            entry: NOWHERE,
            pin: NOWHERE,
            aside: NOWHERE,
            mode: self.mode,
            within: rule.within,
            marks: Marks::empty(),
            len,
        }
    }

    pub fn has(&self, marks: Marks) -> bool {
        self.marks.intersects(marks)
    }

    pub fn is_open(&self) -> bool {
        !self.has(Marks::GHOST | Marks::HOLE)
    }

    pub fn is_foreign(&self) -> bool {
        self.bits.contains(Status::FOREIGN)
    }
}

/// What the index is asked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Named { id: u32, foreign: bool },
    AnyOf(u32),
}

impl Key {
    pub fn any_of(set: Set) -> Self {
        Self::AnyOf(set.0)
    }

    pub fn matches(self, tables: &Tables, frame: &Frame) -> bool {
        match self {
            Self::Named { id, foreign } => frame.name.id() == id && frame.is_foreign() == foreign,
            Self::AnyOf(set) => tables.contains(Set(set), frame.name.kind()),
        }
    }
}

#[derive(Default)]
pub struct Stack {
    /// The first is the root: the document, or a fragment's context. The last is always open.
    pub frames: Vec<Frame>,
    /// What guards take the root for.
    pub root_kind: Kind,
    /// The keys of the frames that are marked `INDEXED`, which are those below some height.
    index: BTreeSet<(Key, u32)>,
    indexed_sets: Vec<Key>,
}

impl Stack {
    pub fn renew(&mut self) {
        *self = Self { frames: emptied(&mut self.frames), ..Self::default() };
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        tally.list(&mut self.frames).add(self.index.len() * INDEX_ENTRY);
    }

    /// The index of the current element; 0 if only the root is left.
    pub fn height(&self) -> usize {
        self.frames.len() - 1
    }

    pub fn top(&self) -> &Frame {
        &self.frames[self.height()]
    }

    #[inline(always)]
    pub fn top_mut(&mut self) -> &mut Frame {
        let height = self.height();
        &mut self.frames[height]
    }

    /// The next frame up that is no hole; it may be one past the top.
    pub fn above(&self, index: usize) -> usize {
        match self.frames.get(index + 1) {
            Some(hole) if hole.has(Marks::HOLE) => self.above(index + hole.entry as usize),
            _ => index + 1,
        }
    }

    /// The next frame down that is no hole.
    pub fn below(&self, index: usize) -> usize {
        match &self.frames[index - 1] {
            hole if hole.has(Marks::HOLE) => self.below(index - hole.entry as usize),
            _ => index - 1,
        }
    }

    /// The topmost open element that `wanted` matches, unless one that `until` matches is above it.
    pub fn find(&mut self, tables: &Tables, wanted: Key, until: Set) -> Option<usize> {
        for (index, frame) in self.frames.iter().enumerate().skip(1).rev().take(SHORT_WALK) {
            if frame.is_open() && wanted.matches(tables, frame) {
                return Some(index);
            }
            if frame.is_open() && tables.contains(until, frame.name.kind()) {
                return None;
            }
        }
        if self.height() <= SHORT_WALK {
            return None;
        }
        let found = self.topmost(tables, wanted)?;
        (Some(found) >= self.topmost(tables, Key::any_of(until))).then_some(found)
    }

    /// The answer that the frames' bits would give to a stack test that has no bit. The root counts too.
    #[cold]
    pub fn has_any_of(&mut self, tables: &Tables, wanted: Set, until: Set) -> bool {
        self.find(tables, Key::any_of(wanted), until).is_some()
            || tables.contains(wanted, self.root_kind)
                && self.find(tables, Key::any_of(until), Set::default()).is_none()
    }

    #[cold]
    fn topmost(&mut self, tables: &Tables, key: Key) -> Option<usize> {
        if matches!(key, Key::AnyOf(_)) && !self.indexed_sets.contains(&key) {
            self.indexed_sets.push(key);
            let frames = self
                .frames
                .iter()
                .zip(0..)
                .filter(|(frame, _)| frame.has(Marks::INDEXED) && key.matches(tables, frame));
            self.index.extend(frames.map(|(_, at)| (key, at)));
        }
        let mut at = self.height();
        while at > 0 && !self.frames[at].has(Marks::INDEXED) {
            self.set_indexed(tables, at, self.frames[at].is_open());
            at = self.below(at);
        }
        self.index.range((key, 0)..=(key, u32::MAX)).next_back().map(|&(_, at)| at as usize)
    }

    pub fn set_indexed(&mut self, tables: &Tables, at: usize, indexed: bool) {
        let frame = &mut self.frames[at];
        if frame.has(Marks::INDEXED) == indexed {
            return;
        }
        frame.marks ^= Marks::INDEXED;
        let own = Key::Named { id: frame.name.id(), foreign: frame.is_foreign() };
        for key in self.indexed_sets.iter().copied().filter(|key| key.matches(tables, frame)).chain([own]) {
            if indexed {
                self.index.insert((key, at as u32));
            } else {
                self.index.remove(&(key, at as u32));
            }
        }
    }
}

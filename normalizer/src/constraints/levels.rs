//! A light stack for the elements of one batch. Only those that outlast it get frames.

use normalizer_rules::tables::{Kind, Scopes, Subject};

use crate::entry::Entry;
use crate::item::{Class, flag};

const MAX_LEVELS: usize = 64;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Level {
    pub inside: Scopes,
    pub as_parent: u64,
    /// Where its start tag is, counted from the end of the tape.
    pub from_end: usize,
}

impl Level {
    #[inline(always)]
    pub fn child(&self, subject: &Subject, from_end: usize) -> Self {
        Self { inside: subject.inside(self.inside), as_parent: subject.as_parent, from_end }
    }

    #[inline(always)]
    pub fn passes(&self, subject: &Subject) -> bool {
        !subject.is_suspect(self.inside, self.as_parent)
    }
}

pub struct Levels {
    /// The first stands for the top frame.
    all: [Level; MAX_LEVELS],
    depth: usize,
}

impl Default for Levels {
    fn default() -> Self {
        Self { all: [Level::default(); _], depth: 0 }
    }
}

impl Levels {
    #[inline(always)]
    pub fn reset(&mut self, inside: Scopes, as_parent: u64) {
        (self.all[0], self.depth) = (Level { inside, as_parent, from_end: 0 }, 0);
    }

    #[inline(always)]
    pub fn top(&self) -> Level {
        self.all[self.depth % MAX_LEVELS]
    }

    /// How many elements are open.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The open element at a depth, from 1.
    #[inline(always)]
    pub fn at(&self, depth: usize) -> Level {
        self.all[depth]
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.depth >= MAX_LEVELS - 1
    }

    #[inline(always)]
    pub fn push(&mut self, level: Level) {
        self.depth += 1;
        self.all[self.depth] = level;
    }

    /// Follows the entries up to the end of the tape, until one needs a closer look or ends an element that
    /// has a frame. Returns how many it passed.
    #[inline(never)]
    pub fn pass(&mut self, subjects: &[Subject], entries: &[Entry]) -> usize {
        let text = subjects[Kind::TEXT.index()];
        let (mut parent, mut depth, mut rest) = (self.top(), self.depth, entries);
        while let [entry, others @ ..] = rest {
            // In this form the tests stay branches, which are predicted better than a jump table.
            if entry.class as u8 <= Class::Void as u8 {
                let subject = &subjects[entry.name.kind().index()];
                let watched = parent.inside & subject.watched;
                let doubts =
                    watched as u64 | (watched >> 64) as u64 | parent.as_parent & subject.doubtful_under;
                if doubts != 0 || entry.has(flag::OWNED) || depth >= MAX_LEVELS - 1 {
                    break;
                }
                if entry.class == Class::Start {
                    (parent, depth) = (parent.child(subject, rest.len()), depth + 1);
                    self.all[depth] = parent;
                }
            } else if entry.class == Class::End && depth > 0 {
                depth -= 1;
                parent = self.all[depth % MAX_LEVELS];
            } else if entry.class != Class::Text || !parent.passes(&text) && !entry.has(flag::BLANK) {
                break;
            }
            rest = others;
        }
        self.depth = depth;
        entries.len() - rest.len()
    }
}

//! A light stack for the elements of one batch. Only those that outlast it get frames.

use normalizer_rules::tables::{Kind, Parent, Policy, Scopes, Subject};

use crate::event::{Class, Entry, Flags};

pub const MAX_LEVELS: usize = 64;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Level {
    pub parent: Parent,
    /// Where the element's start tag is, counted from the end of the tape; 0 if the element has a frame.
    pub from_end: usize,
}

pub struct Levels<'r> {
    /// The first stands for the top frame. An element that is unwrapped has a copy of its parent's level.
    all: &'r mut [Level; MAX_LEVELS],
    pub depth: usize,
    /// A bit for the depth of each element that is unwrapped.
    unwrapped: u64,
}

impl<'r> Levels<'r> {
    #[inline(always)]
    pub fn new(all: &'r mut [Level; MAX_LEVELS], parent: Parent) -> Self {
        let mut levels = Self { all, depth: 0, unwrapped: 0 };
        levels.rest_on(parent);
        levels
    }

    /// The top frame has become another.
    pub fn rest_on(&mut self, parent: Parent) {
        self.all[0] = Level { parent, from_end: 0 };
    }

    pub fn top(&self) -> Level {
        self.all[self.depth % MAX_LEVELS]
    }

    /// The open element at a depth, from 1, unless it is unwrapped.
    pub fn at(&self, depth: usize) -> Option<Level> {
        (self.unwrapped >> depth & 1 == 0).then_some(self.all[depth])
    }

    pub fn is_full(&self) -> bool {
        self.depth >= MAX_LEVELS - 1
    }

    /// Opens an element that is written, or else one that is unwrapped.
    #[inline(always)]
    pub fn push(&mut self, level: Option<Level>) {
        self.all[self.depth + 1] = level.unwrap_or(self.top());
        self.depth += 1;
        self.unwrapped |= u64::from(level.is_none()) << self.depth;
    }

    #[inline(always)]
    pub fn pop_unwrapped(&mut self) {
        self.unwrapped &= !(1 << self.depth);
        self.depth -= 1;
    }

    /// Follows the entries, which reach to the end of the tape, for as long as they pass untouched and end no
    /// element that has a frame or is unwrapped. Returns how many it passed.
    #[inline(always)]
    pub fn pass(&mut self, policy: &Policy, entries: &[Entry]) -> usize {
        // Most rules have so few scopes that one register holds them.
        let pass = if policy.scopes.len() <= 64 {
            Self::pass_with::<{ u64::MAX as Scopes }>
        } else {
            Self::pass_with::<{ Scopes::MAX }>
        };
        pass(self, &policy.subjects, entries)
    }

    #[inline(never)]
    fn pass_with<const SCOPES: Scopes>(&mut self, subjects: &[Subject], entries: &[Entry]) -> usize {
        let (text, floor) = (subjects[Kind::TEXT.index()], (self.unwrapped | 1).ilog2() as usize);
        let (mut parent, mut depth, mut rest) = (self.top().parent, self.depth, entries);
        while let [Entry::InInput(event), others @ ..] = rest {
            parent.inside &= SCOPES;
            // In this form the tests stay branches, which are predicted better than a jump table.
            if event.class as u8 <= Class::Void as u8 {
                let subject = &subjects[event.name.kind().index()];
                let passes = subject.passes_untouched(parent, true)
                    || !event.has_attributes() && subject.passes_untouched(parent, false);
                if !passes || depth >= MAX_LEVELS - 1 {
                    break;
                }
                if event.class == Class::Start {
                    (parent, depth) = (subject.under(parent), depth + 1);
                    parent.inside &= SCOPES;
                    self.all[depth] = Level { parent, from_end: rest.len() };
                }
            } else if event.class == Class::End && depth > floor {
                depth -= 1;
                parent = self.all[depth % MAX_LEVELS].parent;
            } else if event.class != Class::Text
                || !text.passes_untouched(parent, false) && !event.flags.contains(Flags::BLANK)
            {
                break;
            }
            rest = others;
        }
        self.depth = depth;
        entries.len() - rest.len()
    }
}

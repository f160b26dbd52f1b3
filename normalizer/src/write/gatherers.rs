//! The start tags that late attributes may join.

use normalizer_rules::tables::Kind;
use smallvec::SmallVec;

use super::Buffer;
use crate::event::{Flags, Item};

pub struct Gatherer<T> {
    kind: Kind,
    depth: usize,
    /// Where the start tag is in the input, and where its attributes end in the output.
    at: usize,
    pub position: usize,
    /// What else the writer needs then.
    pub kept: T,
}

pub struct Gatherers<T = ()> {
    /// Outermost first. The standard has two: `html` and `body`.
    open: SmallVec<[Gatherer<T>; 2]>,
    /// See [`Purpose::merges_within`](super::Purpose::merges_within).
    reach: Option<usize>,
}

impl<T> Gatherers<T> {
    pub fn new(reach: Option<usize>) -> Self {
        Self { open: SmallVec::new(), reach }
    }

    /// Takes note of a start tag if it may get late attributes.
    #[inline(always)]
    pub fn note(&mut self, tag: &Item<'_>, depth: usize, position: usize, kept: T) {
        if tag.has(Flags::GATHERS) && self.reach.is_some() {
            self.open.push(Gatherer { kind: tag.name.kind(), depth, at: tag.start, position, kept });
        }
    }

    /// The start tag that late attributes are for, if it can still be edited.
    pub fn find(&mut self, out: &Buffer, late: &Item<'_>) -> Option<&mut Gatherer<T>> {
        // The attributes come just before their element's end, so the elements inside it have ended.
        self.open.truncate(self.open.iter().rposition(|gatherer| gatherer.kind == late.name.kind())? + 1);
        let (reach, gatherer) = (self.reach?, self.open.last_mut()?);
        (late.start.abs_diff(gatherer.at) <= reach && out.position() - gatherer.position <= out.usage().held)
            .then_some(gatherer)
    }

    /// The element at a depth ends. Returns its start tag, if that is among these.
    pub fn leave(&mut self, depth: usize) -> Option<Gatherer<T>> {
        (self.open.last()?.depth == depth).then(|| self.open.pop())?
    }

    /// Where the attributes of the outermost start tag end in the output.
    pub fn first_position(&self) -> Option<usize> {
        self.open.first().map(|gatherer| gatherer.position)
    }
}

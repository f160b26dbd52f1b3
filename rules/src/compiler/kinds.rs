//! Sets of kinds, and sets that also depend on attributes.

use std::ops::{BitAnd, BitOr, Sub};

use crate::tables::{Condition, Kind};

pub const MAX_KINDS: usize = 2048;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Kinds(pub [u64; MAX_KINDS / 64]);

impl Kinds {
    pub const NONE: Self = Self([0; MAX_KINDS / 64]);

    pub fn contains(&self, kind: Kind) -> bool {
        self.0[kind.index() / 64] >> (kind.index() % 64) & 1 != 0
    }

    pub fn insert(&mut self, kind: Kind) {
        self.0[kind.index() / 64] |= 1 << (kind.index() % 64);
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::NONE
    }

    pub fn is_within(self, other: Self) -> bool {
        (self - other).is_empty()
    }

    pub fn iter(self) -> impl Iterator<Item = Kind> {
        let end = self.0.iter().rposition(|&word| word != 0).map_or(0, |last| 64 * (last + 1));
        (0..end as u16).map(Kind).filter(move |&kind| self.contains(kind))
    }

    fn zip(mut self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        for index in 0..self.0.len() {
            self.0[index] = combine(self.0[index], other.0[index]);
        }
        self
    }
}

impl FromIterator<Kind> for Kinds {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        let mut set = Self::NONE;
        kinds.into_iter().for_each(|kind| set.insert(kind));
        set
    }
}

impl From<Kind> for Kinds {
    fn from(kind: Kind) -> Self {
        Self::from_iter([kind])
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }
}

impl Sub for Kinds {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }
}

/// The meaning of a list: a node is in it if it has one term's kind and meets that term's conditions.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    pub terms: Vec<(Kinds, Vec<Condition>)>,
}

impl Selection {
    /// Subtracting items that have several attribute tests multiplies the terms.
    pub const MAX_TERMS: usize = 512;

    pub fn add(&mut self, kinds: Kinds, mut conditions: Vec<Condition>) {
        conditions.sort_unstable();
        conditions.dedup();
        if kinds.is_empty() || conditions.windows(2).any(|pair| pair[0].test == pair[1].test) {
            return;
        }
        match self.terms.iter_mut().find(|(_, known)| *known == conditions) {
            Some((known, _)) => *known = *known | kinds,
            None => self.terms.push((kinds, conditions)),
        }
    }

    pub fn include(&mut self, other: &Self) {
        other.terms.iter().for_each(|(kinds, conditions)| self.add(*kinds, conditions.clone()));
    }

    /// Gives up, leaving the selection [too large](Self::is_too_large), rather than grow without bound.
    pub fn exclude(&mut self, other: &Self) {
        for (removed, tests) in &other.terms {
            if self.is_too_large() {
                return;
            }
            for (kinds, conditions) in std::mem::take(&mut self.terms) {
                self.add(kinds - *removed, conditions.clone());
                for test in tests {
                    let failed = Condition { is: !test.is, ..*test };
                    self.add(kinds & *removed, conditions.iter().copied().chain([failed]).collect());
                }
            }
        }
    }

    /// The part that is about these kinds.
    pub fn among(&self, kinds: Kinds) -> Self {
        let mut part = Self::default();
        self.terms.iter().for_each(|(own, conditions)| part.add(*own & kinds, conditions.clone()));
        part
    }

    pub fn is_too_large(&self) -> bool {
        self.terms.len() > Self::MAX_TERMS
    }

    /// The kinds that it may select.
    pub fn maybe(&self) -> Kinds {
        self.union(|_| true)
    }

    /// The kinds that it selects on no condition at all.
    pub fn always(&self) -> Kinds {
        self.union(<[_]>::is_empty)
    }

    /// The kinds that it selects whatever their attributes, the fragment's context aside.
    pub fn surely(&self) -> Kinds {
        self.union(|conditions| conditions.iter().all(|condition| condition.test.is_none() && !condition.is))
    }

    /// The kinds for which attributes decide.
    pub fn tested(&self) -> Kinds {
        self.union(|conditions| conditions.iter().any(|condition| condition.test.is_some())) - self.surely()
    }

    /// The set, if no term has a condition.
    pub fn plain(&self) -> Option<Kinds> {
        self.terms.iter().all(|(_, conditions)| conditions.is_empty()).then(|| self.maybe())
    }

    fn union(&self, wanted: impl Fn(&[Condition]) -> bool) -> Kinds {
        self.terms
            .iter()
            .filter(|(_, conditions)| wanted(conditions))
            .fold(Kinds::NONE, |all, (kinds, _)| all | *kinds)
    }
}

impl From<Kinds> for Selection {
    fn from(kinds: Kinds) -> Self {
        let mut selection = Self::default();
        selection.add(kinds, Vec::new());
        selection
    }
}

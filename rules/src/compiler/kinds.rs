//! Sets of kinds, and sets that also depend on attributes.

use std::ops::{BitAnd, BitOr, Sub};

use crate::tables::{Condition, Kind};

pub const MAX_KINDS: usize = 2304;
const _: () = assert!(MAX_KINDS <= 1 << crate::tables::Name::KIND_BITS);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kinds(pub [u64; MAX_KINDS / 64]);

impl Default for Kinds {
    fn default() -> Self {
        Self::NONE
    }
}

impl Kinds {
    pub const NONE: Self = Self([0; MAX_KINDS / 64]);

    pub fn contains(&self, kind: Kind) -> bool {
        self.0[kind.index() / 64] >> (kind.index() % 64) & 1 != 0
    }

    pub fn insert(&mut self, kind: Kind) {
        self.0[kind.index() / 64] |= 1 << (kind.index() % 64);
    }

    pub fn is_empty(&self) -> bool {
        self.digest() == 0
    }

    pub fn is_within(self, other: Self) -> bool {
        (self - other).is_empty()
    }

    /// The set folded into a word. Sets that share a kind have digests that share a bit.
    pub fn digest(&self) -> u64 {
        self.0.iter().fold(0, |digest, word| digest | word)
    }

    pub fn iter(self) -> impl Iterator<Item = Kind> {
        self.0.into_iter().zip(0..).flat_map(|(mut word, index): (u64, u16)| {
            std::iter::from_fn(move || {
                let lowest = (word != 0).then(|| Kind(64 * index + word.trailing_zeros() as u16));
                word &= word.wrapping_sub(1);
                lowest
            })
        })
    }

    fn zip(mut self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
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
#[derive(Clone, Default)]
pub struct Selection {
    /// No two have the same conditions, and those are sorted.
    pub terms: Vec<(Kinds, Vec<Condition>)>,
    /// The work that went into it since this was last reset, in comparisons of two terms.
    pub effort: usize,
}

impl PartialEq for Selection {
    fn eq(&self, other: &Self) -> bool {
        self.terms == other.terms
    }
}

impl Selection {
    /// Subtracting items that have several attribute tests multiplies the terms.
    pub const MAX_TERMS: usize = 512;
    /// Of all the lists in one MiB of rules. It takes about a second.
    pub const MAX_EFFORT: usize = 500_000_000;
    /// Of making a term, beside the search for its like.
    const TERM_EFFORT: usize = 64;
    /// Of keeping a term. At this price, all the effort there is buys under 200 MB of them.
    pub const HELD_TERM_EFFORT: usize = 1024;

    pub fn add(&mut self, kinds: Kinds, mut conditions: Vec<Condition>) {
        self.effort += conditions.len();
        conditions.sort();
        conditions.dedup();
        if !conditions.windows(2).any(|pair| pair[0].test == pair[1].test) {
            self.merge(kinds, conditions, self.terms.len());
        }
    }

    /// Adds a term, whose like can only be among the first `searched`.
    fn merge(&mut self, kinds: Kinds, conditions: Vec<Condition>, searched: usize) {
        if kinds.is_empty() {
            return;
        }
        // Terms tend to differ in their last condition, which is the newest test.
        let is_like = |known: &Vec<Condition>| known.last() == conditions.last() && *known == conditions;
        let like = self.terms[..searched].iter().position(|(_, known)| is_like(known));
        self.effort += like.unwrap_or(searched) + Self::TERM_EFFORT;
        match like {
            Some(index) => self.terms[index].0 = self.terms[index].0 | kinds,
            None => self.terms.push((kinds, conditions)),
        }
    }

    /// Adds a term with one more condition.
    fn merge_with(&mut self, kinds: Kinds, mut conditions: Vec<Condition>, condition: Condition) {
        match conditions.binary_search_by_key(&condition.test, |known| known.test) {
            Ok(at) if conditions[at] != condition => return,
            Ok(_) => {}
            Err(at) => conditions.insert(at, condition),
        }
        self.merge(kinds, conditions, self.terms.len());
    }

    fn copy(&mut self, conditions: &[Condition]) -> Vec<Condition> {
        self.effort += conditions.len();
        conditions.to_vec()
    }

    pub fn include(&mut self, other: &Self) {
        let searched = self.terms.len();
        for (kinds, conditions) in &other.terms {
            let conditions = self.copy(conditions);
            self.merge(*kinds, conditions, searched);
        }
    }

    /// Gives up, leaving the selection [too large](Self::is_too_large) or its effort past the limit, rather
    /// than grow without bound.
    pub fn exclude(&mut self, other: &Self) {
        for (removed, tests) in &other.terms {
            self.effort += Self::TERM_EFFORT + tests.len() + self.terms.len() * 8;
            if self.terms.iter().all(|(kinds, _)| (*kinds & *removed).is_empty()) {
                continue;
            }
            for (kinds, conditions) in std::mem::take(&mut self.terms) {
                if self.is_too_large() || self.effort > Self::MAX_EFFORT {
                    return;
                }
                self.add_unless(kinds, conditions, *removed, tests);
            }
        }
    }

    /// Adds a term, but for the nodes of the `removed` kinds that meet all of `tests`.
    fn add_unless(&mut self, kinds: Kinds, conditions: Vec<Condition>, removed: Kinds, tests: &[Condition]) {
        let (spared, tested) = (kinds - removed, kinds & removed);
        let Some((last, others)) = tests.split_last().filter(|_| !tested.is_empty()) else {
            return self.merge(spared, conditions, self.terms.len());
        };
        if !spared.is_empty() {
            let conditions = self.copy(&conditions);
            self.merge(spared, conditions, self.terms.len());
        }
        let failed = |test: &Condition| Condition { is: !test.is, ..*test };
        for test in others {
            if !self.is_too_large() {
                let conditions = self.copy(&conditions);
                self.merge_with(tested, conditions, failed(test));
            }
        }
        self.merge_with(tested, conditions, failed(last));
    }

    /// The part that is about these kinds.
    pub fn among(&self, kinds: Kinds) -> Self {
        let own = self.terms.iter().filter(|(own, _)| !(*own & kinds).is_empty());
        Self { terms: own.map(|(own, conditions)| (*own & kinds, conditions.clone())).collect(), effort: 0 }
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

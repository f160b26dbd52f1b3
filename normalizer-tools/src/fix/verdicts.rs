//! Sorts changes into groups, each of which is made whole or not at all.

use std::collections::HashMap;
use std::ops::Range;

use super::blocks::any_in;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The change is made.
    Certain,
    /// It is likely a mistake, which only its author can mend.
    Doubtful,
    /// The source may well be sound.
    Excused,
}

/// What is known of one change.
pub struct Case {
    /// Where it is, where the tags are that it removes, and where it takes a node from.
    pub places: Vec<usize>,
    /// The source from its cause to its last effect. Changes whose reaches meet form a group.
    pub reach: Range<usize>,
    pub verdict: Verdict,
    /// A start tag whose own repair would be wrong without this change.
    pub original: Option<usize>,
    /// It is left out for a reason that does not concern the other changes within its reach, so it joins no group.
    pub is_alone: bool,
    /// It only closes an element after all the content.
    pub is_at_end: bool,
}

pub struct Verdicts {
    /// By change: the index of its group, if it has one.
    members: Vec<Option<usize>>,
    /// With their reaches, in order.
    groups: Vec<(Range<usize>, Verdict)>,
    /// By the places and the causes of the changes that are alone.
    alone: HashMap<usize, Verdict>,
}

impl Verdicts {
    /// A group that touches a change which is alone gets no better than `in_doubt`.
    pub fn new(cases: &[Case], in_doubt: Verdict) -> Self {
        let mut verdicts =
            Self { members: vec![None; cases.len()], groups: Vec::new(), alone: HashMap::new() };
        let (mut left_out, mut originals) = (Vec::new(), Vec::new());
        for case in cases.iter().filter(|case| case.is_alone) {
            for &place in &case.places {
                verdicts.alone.entry(place).or_insert(case.verdict);
            }
            if let Some(original) = case.original {
                originals.push(original);
            } else {
                verdicts.alone.insert(case.reach.start, case.verdict);
                left_out.extend(case.places.iter().filter(|_| !case.is_at_end));
            }
        }
        left_out.sort_unstable();
        originals.sort_unstable();
        let mut order = Vec::from_iter(cases.iter().enumerate().filter(|(_, case)| !case.is_alone));
        order.sort_by_key(|(_, case)| case.reach.start);
        for (index, case) in order {
            match verdicts.groups.last_mut().filter(|(reach, _)| case.reach.start <= reach.end) {
                Some((reach, verdict)) => {
                    (reach.end, *verdict) = (reach.end.max(case.reach.end), case.verdict.max(*verdict))
                }
                None => verdicts.groups.push((case.reach.clone(), case.verdict)),
            }
            verdicts.members[index] = Some(verdicts.groups.len() - 1);
        }
        for (reach, verdict) in &mut verdicts.groups {
            if any_in(&left_out, &(reach.start..reach.end + 1)) {
                *verdict = in_doubt.max(*verdict);
            } else if any_in(&originals, reach) {
                *verdict = Verdict::Doubtful.max(*verdict);
            }
        }
        verdicts
    }

    /// For each change, whether it is made.
    pub fn are_certain(&self) -> impl Iterator<Item = bool> {
        self.members.iter().map(|group| group.is_some_and(|group| self.groups[group].1 == Verdict::Certain))
    }

    /// For a finding that begins at this offset.
    pub fn at(&self, offset: usize) -> Option<Verdict> {
        let group = self.groups[..self.groups.partition_point(|group| group.0.start <= offset)].last();
        let group = group.filter(|group| offset <= group.0.end).map(|group| group.1);
        self.alone.get(&offset).copied().or(group)
    }

    /// Doubts the last certain group that begins no later than an offset, or else all groups.
    pub fn give_up(&mut self, offset: Option<usize>) {
        let is_suspect =
            |group: &(Range<usize>, Verdict)| group.1 == Verdict::Certain && Some(group.0.start) <= offset;
        let suspects =
            self.groups.iter().rposition(is_suspect).map_or(0..self.groups.len(), |index| index..index + 1);
        self.groups[suspects].iter_mut().for_each(|group| group.1 = group.1.max(Verdict::Doubtful));
    }
}

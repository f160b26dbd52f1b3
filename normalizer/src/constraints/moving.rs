//! `move`: an offender waits, as the input had it, for the first element of some names, and is judged again there.

use normalizer_rules::tables::{Kind, Name, Part, Traits};
use smallvec::SmallVec;

use super::gap::Separator;
use super::{Constraints, LEVEL, Pass};
use crate::budget::Tally;
use crate::event::{Class, Entry, Item, Tape};
use crate::source::Input;

#[derive(Default)]
pub struct Moved {
    /// For each list of names: the offenders that wait for one, each after a vacant entry.
    waiting: Vec<(Part, Tape)>,
    /// The index of the waiting tape that takes the events of the offender at hand.
    current: Option<usize>,
    /// The awaited elements that have begun.
    begun: SmallVec<[Kind; 4]>,
    /// Once what no element has claimed is being placed: the depth of the body or the fragment.
    last_resort: Option<u32>,
}

impl Moved {
    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// An element that some line waits for has begun.
    pub fn note_target(&mut self, kind: Kind) {
        if !self.begun.contains(&kind) {
            self.begun.push(kind);
        }
    }

    /// Whether it is too late to wait for the first of these, for a node at a depth.
    pub fn has_missed(&self, targets: &[Kind], depth: u32) -> bool {
        self.last_resort.is_some_and(|body| depth <= body + LEVEL)
            || targets.iter().any(|kind| self.begun.contains(kind))
    }

    /// Takes an offender's first event. It is to wait for one of `targets`.
    pub fn begin(&mut self, input: &Input<'_>, targets: Part, class: Class, item: &Item<'_>) {
        let index = self.waiting.iter().position(|(known, _)| *known == targets).unwrap_or_else(|| {
            self.waiting.push((targets, Tape::default()));
            self.waiting.len() - 1
        });
        let tape = &mut self.waiting[index].1;
        // An escaped element comes as several texts, which stay together.
        let goes_on = |(last, text): (Class, Item<'_>)| last == Class::Text && text.end >= item.start;
        if class != Class::Text || !tape.events(0).next_back().is_some_and(goes_on) {
            tape.entries.push(Entry::Vacant);
        }
        self.current = Some(index);
        self.add(input, class, item);
    }

    /// Takes another event of the offender, if it is being moved and not dropped.
    pub fn add(&mut self, input: &Input<'_>, class: Class, item: &Item<'_>) {
        if let Some(index) = self.current {
            let tape = &mut self.waiting[index].1;
            let entry = tape.push(input, class, item);
            tape.detach(entry as usize, input);
        }
    }

    pub fn end(&mut self) {
        self.current = None;
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.waiting.iter().flat_map(|(_, tape)| tape.names())
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        self.waiting.iter_mut().for_each(|(_, tape)| tape.tally(tally));
    }
}

impl Constraints {
    /// An element of this kind has begun, and takes what has waited for it.
    pub(super) fn place_moved(&mut self, pass: &mut Pass<'_>, kind: Kind) {
        let policy = &pass.input.tables.policy;
        if policy.subjects[kind.index()].traits.contains(Traits::AWAITED) && self.doc.moved.current.is_none()
        {
            self.doc.moved.note_target(kind);
            let is_due = |(targets, _): &mut (Part, Tape)| policy.repair_kinds.part(*targets).contains(&kind);
            for (_, tape) in Vec::from_iter(self.doc.moved.waiting.extract_if(.., is_due)) {
                self.replay(pass, &tape);
            }
        }
    }

    /// What still waits at the end of the body or the fragment is judged there. Offenders inside it follow it.
    pub(super) fn place_unclaimed(&mut self, pass: &mut Pass<'_>) {
        self.doc.moved.last_resort = Some(self.doc.depth);
        while self.doc.moved.is_waiting() {
            for (_, tape) in std::mem::take(&mut self.doc.moved.waiting) {
                if pass.budget.repeat(tape.bytes() / 32, self.doc.position) {
                    self.replay(pass, &tape);
                }
            }
        }
    }

    fn replay(&mut self, pass: &mut Pass<'_>, tape: &Tape) {
        for entry in &tape.entries {
            self.take_with_care(pass, tape, entry);
            if let Entry::Vacant = entry {
                self.end_run(pass);
                self.settle(pass);
                self.keep_apart(Separator::Newline);
            }
        }
        self.end_run(pass);
        self.keep_apart(Separator::Newline);
        self.settle(pass);
    }
}

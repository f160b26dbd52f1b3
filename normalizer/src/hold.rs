//! The hold-back: releases the machine's events in the order of the output, as far as the first pin.
//!
//! A pin *lapses* when it is older than the hold limit, or too much waits behind it.

use crate::budget::Budget;
use crate::error::Limit;
use crate::event::{Draft, Entry, Link, NOWHERE, OutputPass, TapeReader};

#[derive(Default)]
pub struct Hold {
    /// The index of the first entry of the draft that has not been released.
    head: u32,
}

impl Hold {
    /// Sends on the events before the first pin.
    #[inline(never)]
    pub fn release(&mut self, pass: &mut OutputPass<'_>, draft: &mut Draft, next: &mut impl TapeReader) {
        while let Some(entry) = draft.tape.entries.get(self.head as usize) {
            self.head = match entry {
                _ if !pass.budget.goes_on() => return,
                Entry::Pin(pin) if pin.at >= draft.marks.lapsed_before => return,
                Entry::Jump(Link { to: NOWHERE, .. }) => return,
                Entry::Pin(link) | Entry::Jump(link) => link.to,
                Entry::InInput(_) | Entry::Copied(_) | Entry::Vacant => {
                    next.take(pass, &draft.tape, self.head as usize) as u32
                }
            };
        }
        draft.start_over();
        self.head = draft.tape.next();
    }

    /// After a release: the offset from which the events that wait point into the input.
    pub fn needed_from(&self, draft: &Draft) -> Option<usize> {
        draft.tape.entries.get(self.head as usize).and_then(|entry| draft.tape.offset(entry))
    }

    /// After a release between tokens, at `now`: lets pins lapse if the tape takes too much memory. The older half
    /// is enough for a huge table. If not, soon all lapse. Returns whether any did.
    pub fn make_room(&self, budget: &mut Budget, draft: &mut Draft, now: usize) -> bool {
        if draft.tape.bytes() <= budget.tape_room || self.needed_from(draft).is_none() {
            return false;
        }
        let (tape, is_full) = (&draft.tape, draft.tape.bytes() > budget.tape_room + budget.tape_room / 4);
        if draft.is_on_detour() {
            if is_full {
                budget.exceed(Limit::Memory, now);
            }
            return false;
        }
        let middle = tape.entries[tape.entries.len() / 2..].iter().find_map(|entry| tape.offset(entry));
        draft.marks.lapsed_before = draft.marks.lapsed_before.max(middle.filter(|_| !is_full).unwrap_or(now));
        budget.crowded_before = draft.marks.lapsed_before;
        true
    }

    /// After a release at `now`: lets the pins lapse that are past the hold limit. Returns whether any did.
    pub fn lapse(&self, budget: &mut Budget, draft: &mut Draft, now: usize) -> bool {
        let horizon = now.saturating_sub(budget.limits.hold);
        let lapses = self.needed_from(draft).is_some_and(|oldest| oldest < horizon)
            && draft.detours_reach(budget, now);
        if lapses {
            draft.marks.lapsed_before = draft.marks.lapsed_before.max(horizon);
        }
        lapses
    }
}

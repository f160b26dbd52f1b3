//! The latest judgements. A page offends in few ways, and in each many times.

use std::cell::Cell;

use normalizer_rules::tables::{Kind, Node, Outcome, Place, Plan};

use super::attributes::probe;
use crate::cache;
use crate::input::Input;
use crate::item::Item;

const SLOTS: usize = 64;

/// All that a judgement depends on, unless it asks about attributes.
#[derive(Clone, Copy, PartialEq)]
struct Case {
    fingerprint: u64,
    inside: u64,
    flags: u64,
    kinds: (Kind, Kind),
    empty: bool,
}

#[derive(Default)]
pub struct Rulings(Vec<Option<(Case, Outcome, Plan)>>);

impl Rulings {
    /// Judges an item, as a node of a kind, under a parent of another that has these scopes.
    #[inline]
    pub fn on(
        &mut self,
        input: &Input<'_>,
        item: &Item<'_>,
        kinds: (Kind, Kind),
        inside: u64,
        empty: bool,
    ) -> (Outcome, Plan) {
        let (fingerprint, flags) = (input.tables.fingerprint, input.flags & input.tables.policy.flags);
        let case = Case { fingerprint, inside, flags, kinds, empty };
        let key = inside ^ u64::from(kinds.0.0) << 32 ^ u64::from(kinds.1.0) << 48;
        self.0.resize(SLOTS, None);
        match &mut self.0[cache::slot(key, SLOTS)] {
            Some((known, outcome, plan)) if *known == case => (*outcome, *plan),
            slot => judge(input, item, case, slot),
        }
    }
}

#[inline(never)]
fn judge(
    input: &Input<'_>,
    item: &Item<'_>,
    case: Case,
    slot: &mut Option<(Case, Outcome, Plan)>,
) -> (Outcome, Plan) {
    let (Case { inside, flags, kinds: (kind, parent), empty, .. }, has_asked) = (case, Cell::new(false));
    let probe = |test: Option<_>| {
        has_asked.set(has_asked.get() || test.is_some());
        probe(input, item, test)
    };
    let mut plan = Plan::default();
    let outcome =
        input.tables.judge(Node { kind, probe: &probe, empty }, Place { parent, inside, flags }, &mut plan);
    if !has_asked.get() {
        *slot = Some((case, outcome, plan));
    }
    (outcome, plan)
}

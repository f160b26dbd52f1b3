//! The latest judgements. A page offends in few ways, and in each many times.

use std::cell::Cell;

use normalizer_rules::tables::{Kind, Node, Outcome, Place, Plan, Scopes};

use super::attributes::probe;
use crate::cache;
use crate::input::Input;
use crate::item::Item;

const SLOTS: usize = 64;

/// What an earlier judgement of the node has led to.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Knowledge {
    /// The element has proved empty.
    pub is_empty: bool,
    /// See [`Place::is_stuck`].
    pub is_stuck: bool,
}

/// All that a judgement depends on, unless it asks about attributes.
#[derive(Clone, Copy, PartialEq)]
struct Case {
    fingerprint: u64,
    inside: Scopes,
    flags: u64,
    kinds: (Kind, Kind),
    knowledge: Knowledge,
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
        inside: Scopes,
        knowledge: Knowledge,
    ) -> (Outcome, Plan) {
        let (fingerprint, flags) = (input.tables.fingerprint, input.flags & input.tables.policy.flags);
        let case = Case { fingerprint, inside, flags, kinds, knowledge };
        let key = inside as u64 ^ u64::from(kinds.0.0) << 32 ^ u64::from(kinds.1.0) << 48;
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
    let (Case { inside, flags, kinds: (kind, parent), knowledge, .. }, has_asked) = (case, Cell::new(false));
    let probe = |test: Option<_>| {
        has_asked.set(has_asked.get() || test.is_some());
        probe(input, item, test)
    };
    let mut plan = Plan::default();
    let node = Node { kind, probe: &probe, empty: knowledge.is_empty };
    let outcome =
        input.tables.judge(node, Place { parent, inside, flags, is_stuck: knowledge.is_stuck }, &mut plan);
    if !has_asked.get() {
        *slot = Some((case, outcome, plan));
    }
    (outcome, plan)
}

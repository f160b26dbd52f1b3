//! The latest plans. A page offends in few ways, and in each many times.

use std::cell::Cell;

use normalizer_rules::tables::{Kind, Node, Outcome, Place, Plan, Scopes, Status};

use super::attributes::{needed_bit, probe};
use crate::event::{Item, bits};
use crate::shortcuts::Shortcuts;
use crate::source::{Input, cache};

const SLOTS: usize = 64;

/// What has been learned since a node was first judged.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Knowledge {
    /// The element has proved empty.
    pub is_empty: bool,
    /// See [`Place::is_stuck`].
    pub is_stuck: bool,
}

/// All that a plan depends on, apart from attributes.
#[derive(Clone, Copy, PartialEq)]
struct Case {
    fingerprint: u64,
    inside: Scopes,
    flags: Status,
    kinds: (Kind, Kind),
    knowledge: Knowledge,
}

#[derive(Clone, Copy)]
struct KnownPlan {
    case: Case,
    /// The bits of the attributes that were asked about. The plan holds for the tags that have none of them.
    absent: u64,
    outcome: Outcome,
    plan: Plan,
}

#[derive(Default)]
pub struct Plans(Vec<Option<KnownPlan>>);

impl Plans {
    /// Judges an item, as a node of a kind, under a parent of another that has these scopes.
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
            Some(known)
                if input.may(Shortcuts::PLANS)
                    && known.case == case
                    && (known.absent == 0 || known.absent & bits(item.attributes) == 0) =>
            {
                (known.outcome, known.plan)
            }
            slot => judge(input, item, case, slot),
        }
    }
}

#[inline(never)]
fn judge(input: &Input<'_>, item: &Item<'_>, case: Case, slot: &mut Option<KnownPlan>) -> (Outcome, Plan) {
    let Case { inside, flags, kinds: (kind, parent), knowledge, .. } = case;
    // `absent` becomes `None` once an answer has depended on more than that an attribute is missing.
    let (present, absent) = (bits(item.attributes), Cell::new(Some(0)));
    let probe = |test: Option<_>| match test.map(|test| needed_bit(input, test)) {
        None => false,
        Some(Some(bit)) if present >> bit & 1 == 0 => {
            absent.set(absent.get().map(|bits: u64| bits | 1 << bit));
            false
        }
        Some(_) => {
            absent.set(None);
            probe(input, item, test)
        }
    };
    let mut plan = Plan::default();
    let node = Node { kind, probe: &probe, empty: knowledge.is_empty };
    let outcome =
        input.tables.judge(node, Place { parent, inside, flags, is_stuck: knowledge.is_stuck }, &mut plan);
    if let Some(absent) = absent.get() {
        *slot = Some(KnownPlan { case, absent, outcome, plan });
    }
    (outcome, plan)
}

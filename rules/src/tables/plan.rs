//! Judging one node against the constraints.
//!
//! This is a pure function of the tables, so the compiler finds cycles with the code that the runtime
//! repairs with.

use super::{
    Kind, KindMeanings, Line, Meanings, Part, Repair, Scopes, Selector, Status, Str, Tables, TestId,
};

/// The most repairs that one node can need.
pub const MAX_REPAIRS: usize = 12;
/// Alternatives that lead to more alternatives multiply. A search that has tried this many goes no deeper.
const MAX_ATTEMPTS: u32 = 4096;

/// Answers attribute tests about a node. `None` asks whether it is the fragment's context element.
pub type Probe<'a> = &'a dyn Fn(Option<TestId>) -> bool;

/// The probe for a node without attributes.
pub const BARE: Probe<'static> = &|_| false;

/// Where a node is about to be written.
#[derive(Clone, Copy)]
pub struct Place {
    pub parent: Kind,
    pub inside: Scopes,
    pub flags: Status,
    /// A `split` or a `move` has proved impossible here, so neither is planned.
    pub is_stuck: bool,
}

/// What becomes of a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// It is written as this kind, inside the plan's wrappers.
    Keep(Kind),
    Unwrap,
    Drop,
    Escape,
    Replace {
        before: Str,
        after: Str,
    },
    /// The ancestor that opens this scope, or the parent for 0, closes first; then it is judged again.
    Split {
        scope: Scopes,
        cut: Cut,
    },
    /// It waits for the first element of one of these kinds, and is judged again there.
    Move(Part),
}

/// The three repairs that close an ancestor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    Split,
    /// The ancestor's first half is written even if it is empty.
    Break,
    /// The ancestor is opened again inside the offender.
    Invert,
}

/// Why a line's repair cannot be made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    /// This line undoes it.
    Cycle(u16),
    /// This line removes the wrapper.
    NoWrapper(u16),
    /// It has no meaning for text or a comment, or none in this place.
    Inapplicable,
}

/// The steps to an [`Outcome`].
#[derive(Clone, Copy, Default)]
pub struct Plan {
    /// Outermost first, each with whether a previous sibling may serve as it.
    wrappers: [(Kind, bool); MAX_REPAIRS],
    wrapper_count: u8,
    violated: [u16; MAX_REPAIRS],
    violated_count: u8,
    /// The scopes that the wrappers open.
    wrapped_in: Scopes,
    /// The outcome holds only if the element turns out to have content.
    pub unless_empty: bool,
    /// How many repairs were tried, also in vain.
    pub attempts: u32,
}

impl Plan {
    pub fn wrappers(&self) -> &[(Kind, bool)] {
        &self.wrappers[..usize::from(self.wrapper_count)]
    }

    /// The lines that made a repair, in order.
    pub fn violated(&self) -> &[u16] {
        &self.violated[..usize::from(self.violated_count)]
    }
}

/// A node to be judged.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub kind: Kind,
    pub probe: Probe<'a>,
    /// It is known to have no content.
    pub empty: bool,
}

impl Tables {
    #[inline]
    pub fn selects(&self, selector: Selector, kind: Kind, probe: Probe<'_>) -> bool {
        self.policy.terms.part(selector.0).iter().any(|term| {
            self.contains(term.kinds, kind)
                && self.policy.conditions.part(term.conditions).iter().all(|c| probe(c.test) == c.is)
        })
    }

    /// Which of the `wanted` meanings a tag has. `present` is the union of `attribute_bit` over its attributes.
    #[inline]
    pub fn meanings(&self, kind: Kind, present: u64, wanted: Meanings, probe: Probe<'_>) -> Meanings {
        let table = &self.policy.meanings;
        let KindMeanings { bare, tested, attributes } = table.kinds[kind.index()];
        let mut found = bare & wanted;
        let mut doubtful = if present & attributes == 0 { 0 } else { (tested & wanted).bits() };
        while doubtful != 0 {
            let bit = doubtful.trailing_zeros();
            let test = table.categories[bit as usize];
            if present & test.attributes != 0 {
                found.set(Meanings::from_bits_retain(1 << bit), self.selects(test.on, kind, probe));
            }
            doubtful &= doubtful - 1;
        }
        found
    }

    /// The scopes that are open in an element whose parent has `inside`; `tested` names those to look at closely.
    #[inline]
    pub fn scopes_in(&self, inside: Scopes, kind: Kind, mut tested: Scopes, probe: Probe<'_>) -> Scopes {
        let subject = &self.policy.subjects[kind.index()];
        let mut scopes = subject.inside(inside) & !tested;
        while tested != 0 {
            let bit = tested & tested.wrapping_neg();
            let scope = self.policy.scopes[tested.trailing_zeros() as usize];
            if self.selects(scope.opens, kind, probe)
                || inside & bit != 0 && !self.selects(scope.until, kind, probe)
            {
                scopes |= bit;
            }
            tested ^= bit;
        }
        scopes
    }

    /// The scopes that are open in an element once it has got a child of this kind.
    #[inline]
    pub fn scopes_after(&self, inside: Scopes, parent: Kind, child: Kind) -> Scopes {
        let subjects = &self.policy.subjects;
        let (mut new, mut scopes) =
            (subjects[child.index()].precedes & subjects[parent.index()].orders & !inside, inside);
        while new != 0 {
            let needs = self.policy.scopes[new.trailing_zeros() as usize].needs;
            scopes |= Scopes::from(inside & needs == needs) << new.trailing_zeros();
            new &= new - 1;
        }
        scopes
    }

    /// Decides a node's fate. Where no repair of a line can be made, an element is unwrapped, and text
    /// goes on to the next line: the text is never lost.
    #[inline]
    pub fn judge(&self, node: Node<'_>, place: Place, plan: &mut Plan) -> Outcome {
        let mut from = 0;
        while let Some(index) = self.first_violation(node, place, from, plan) {
            match self.repair(index, node, &mut { place }, plan) {
                Ok(outcome) => return outcome,
                Err(_) if node.kind < Kind::UNKNOWN => from = index + 1,
                Err(_) => {
                    (plan.violated[0], plan.violated_count) = (index, 1);
                    return Outcome::Unwrap;
                }
            }
        }
        Outcome::Keep(node.kind)
    }

    #[inline]
    pub fn first_violation(&self, node: Node<'_>, place: Place, from: u16, plan: &mut Plan) -> Option<u16> {
        let candidates = self.policy.candidates.part(self.policy.subjects[node.kind.index()].lines);
        let as_parent = self.policy.subjects[place.parent.index()].as_parent;
        let likely = candidates
            .iter()
            .filter(|line| (line.inside & !place.inside == 0) & (line.under & as_parent != 0));
        likely.map(|candidate| candidate.line).find(|&index| {
            let line = &self.policy.lines[usize::from(index)];
            let violated = place.inside & line.outside == 0
                && self.contains(line.parents, place.parent)
                && place.flags.contains(line.flags_set)
                && !place.flags.intersects(line.flags_unset)
                && index >= from
                && self.selects(line.subject, node.kind, node.probe);
            let undecided = violated && line.if_empty && !node.empty;
            plan.unless_empty |= undecided;
            violated && !undecided
        })
    }

    /// Tries a violated line's repairs in turn. On failure the plan's steps and the place are as they were.
    pub fn repair(
        &self,
        index: u16,
        node: Node<'_>,
        place: &mut Place,
        plan: &mut Plan,
    ) -> Result<Outcome, Obstacle> {
        let line = &self.policy.lines[usize::from(index)];
        // One line can be needed twice, by a node and by its wrapper; a third time is a cycle.
        if usize::from(plan.violated_count) == MAX_REPAIRS
            || plan.violated().iter().filter(|&&earlier| earlier == index).count() == 2
            || plan.attempts > MAX_ATTEMPTS && plan.violated_count > 0
        {
            return Err(Obstacle::Cycle(index));
        }
        let before = (*place, *plan);
        let mut obstacle = Obstacle::Inapplicable;
        for &repair in self.policy.repairs.part(line.repairs) {
            plan.violated[usize::from(plan.violated_count)] = index;
            plan.violated_count += 1;
            plan.attempts += 1;
            match self.attempt(repair, index, line, node, place, plan) {
                Ok(outcome) => return Ok(outcome),
                Err(found) if obstacle == Obstacle::Inapplicable => obstacle = found,
                Err(_) => {}
            }
            (*place, *plan) = (before.0, Plan { attempts: plan.attempts, ..before.1 });
        }
        Err(obstacle)
    }

    fn attempt(
        &self,
        repair: Repair,
        index: u16,
        line: &Line,
        node: Node<'_>,
        place: &mut Place,
        plan: &mut Plan,
    ) -> Result<Outcome, Obstacle> {
        let is_text = node.kind == Kind::TEXT;
        let offends_wrapper =
            if line.offends == 0 { plan.wrapper_count > 0 } else { plan.wrapped_in & line.offends != 0 };
        let split = |cut| match offends_wrapper {
            true => Err(Obstacle::Cycle(index)),
            false => Ok(Outcome::Split { scope: line.offends, cut }),
        };
        match repair {
            Repair::Drop => Ok(Outcome::Drop),
            Repair::Unwrap | Repair::Escape | Repair::Replace { .. } if is_text => {
                Err(Obstacle::Inapplicable)
            }
            Repair::Unwrap => Ok(Outcome::Unwrap),
            Repair::Escape => Ok(Outcome::Escape),
            Repair::Replace { before, after } => Ok(Outcome::Replace { before, after }),
            Repair::Split | Repair::Break | Repair::Invert | Repair::Move(_) if place.is_stuck => {
                Err(Obstacle::Inapplicable)
            }
            Repair::Split => split(Cut::Split),
            Repair::Break => split(Cut::Break),
            Repair::Invert => split(Cut::Invert),
            Repair::Move(targets) => Ok(Outcome::Move(targets)),
            Repair::Rename(kind) if node.kind < Kind::UNKNOWN => self.wrap(&[kind], false, node, place, plan),
            Repair::Rename(kind) => self.judge_again(Node { kind, ..node }, place, plan),
            Repair::Join(kind) => self.wrap(&[kind], true, node, place, plan),
            Repair::Wrap(kinds) => self.wrap(self.policy.repair_kinds.part(kinds), false, node, place, plan),
        }
    }

    fn judge_again(&self, node: Node<'_>, place: &mut Place, plan: &mut Plan) -> Result<Outcome, Obstacle> {
        match self.first_violation(node, *place, 0, plan) {
            Some(index) => self.repair(index, node, place, plan),
            None => Ok(Outcome::Keep(node.kind)),
        }
    }

    fn wrap(
        &self,
        wrappers: &[Kind],
        join: bool,
        node: Node<'_>,
        place: &mut Place,
        plan: &mut Plan,
    ) -> Result<Outcome, Obstacle> {
        for &kind in wrappers {
            let unless_empty = plan.unless_empty;
            let outcome = self.judge_again(Node { kind, probe: BARE, empty: false }, place, plan)?;
            plan.unless_empty = unless_empty;
            let last = plan.violated[usize::from(plan.violated_count) - 1];
            let kind = match outcome {
                Outcome::Keep(kind) => kind,
                Outcome::Split { .. } => return Ok(outcome),
                Outcome::Unwrap
                | Outcome::Drop
                | Outcome::Escape
                | Outcome::Replace { .. }
                | Outcome::Move(_) => return Err(Obstacle::NoWrapper(last)),
            };
            *plan.wrappers.get_mut(usize::from(plan.wrapper_count)).ok_or(Obstacle::Cycle(last))? =
                (kind, join);
            plan.wrapper_count += 1;
            let tested = self.policy.subjects[kind.index()].tested;
            plan.wrapped_in = self.scopes_in(plan.wrapped_in, kind, tested, BARE);
            place.inside = self.scopes_in(place.inside, kind, tested, BARE);
            place.parent = kind;
        }
        self.judge_again(node, place, plan)
    }
}

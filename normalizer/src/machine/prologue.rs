//! What the rules imply before a document's first token, such as `<html><head></head><body>`.
//!
//! For a short fragment that is a third of the work, and it is the same every time. So the machine's state
//! after it is kept, and the next document that would run the same programs starts from there.

use normalizer_rules::tables::{Program, Quick, StateId, status};

use super::elements::Tentative;
use super::stack::Frame;
use super::{Current, Machine};
use crate::entry::Entry;
use crate::item::{Class, Item, Name};
use crate::pass::Pass;

/// Rules that go on for longer may be going in circles, which the interpreter reports.
const MAX_STEPS: usize = 16;

#[derive(Default)]
pub struct Prologue {
    /// What it was recorded under: the rules' fingerprint, the status and the depth limit.
    key: (u64, u64, usize),
    /// The states that it went through, and where the token's program in each starts.
    steps: Vec<(StateId, u32)>,
    frames: Vec<Frame>,
    entries: Vec<Entry>,
    state: StateId,
    status: u64,
    tentative: Option<Tentative>,
}

impl Machine {
    /// If a start tag or text is the first token of a document, runs the programs that only hand it on.
    /// Returns the program that it has come to.
    #[inline(always)]
    pub(super) fn after_prologue<'t>(
        &mut self,
        pass: &mut Pass<'t>,
        program: &'t Program,
        column: usize,
        at: usize,
    ) -> &'t Program {
        if at > 0
            || program.quick != Quick::HandOn
            || self.status & (status::FRAGMENT | status::TRACING | status::XHTML) != 0
        {
            return program;
        }
        self.take_prologue(pass, column);
        self.program_for(pass.input.tables, column)
    }

    #[inline(never)]
    fn take_prologue(&mut self, pass: &mut Pass<'_>, column: usize) {
        let (tables, known) = (pass.input.tables, &self.prologue);
        let is_same = |&(state, start): &(StateId, u32)| {
            Self::program(tables, &tables.machine.states[usize::from(state.0)], column).start == start
        };
        if known.key != (tables.fingerprint, self.status, pass.budget.limits.depth)
            || !known.steps.iter().all(is_same)
        {
            return self.record_prologue(pass, column);
        }
        self.stack.frames.clone_from(&known.frames);
        self.hold.tape.entries.clone_from(&known.entries);
        (self.status, pass.input.flags, self.tentative) = (known.status, known.status, known.tentative);
        self.go(tables, known.state);
    }

    #[cold]
    fn record_prologue(&mut self, pass: &mut Pass<'_>, column: usize) {
        let (tables, mut known) = (pass.input.tables, std::mem::take(&mut self.prologue));
        known.key = (tables.fingerprint, self.status, pass.budget.limits.depth);
        known.steps.clear();
        // The token's attributes are on the tape, which is no business of these programs.
        let attributes = std::mem::take(&mut self.hold.tape.attributes);
        while let program = self.program_for(tables, column)
            && program.quick == Quick::HandOn
            && known.steps.len() < MAX_STEPS
        {
            known.steps.push((self.state_for_token(), program.start));
            let token = Current::new(Class::Start, column, Item::implied(Name::NONE, 0));
            self.interpret(pass, &mut Current { stops_at_again: true, ..token }, program.start);
        }
        self.hold.tape.attributes = attributes;
        known.frames.clone_from(&self.stack.frames);
        known.entries.clone_from(&self.hold.tape.entries);
        (known.state, known.status, known.tentative) = (self.state, self.status, self.tentative);
        // Events that have left cannot be had again.
        if pass.budget.error.is_none() && !self.hold.has_released {
            self.prologue = known;
        }
    }
}

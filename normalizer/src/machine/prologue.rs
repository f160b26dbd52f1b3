//! What the rules imply before a document's first token, such as `<html><head></head><body>`.
//!
//! For a short fragment that is a third of the work, and it is the same every time. So the machine's state
//! after it is kept, and the next document that would run the same programs starts from there.

use normalizer_rules::tables::{Name, Program, Quick, StateId, Status};

use super::elements::Tentative;
use super::stack::Frame;
use super::{Current, Machine, Pass};
use crate::event::{Class, Entry, Item};
use crate::shortcuts::Shortcuts;

/// Rules that go on for longer may be going in circles, which the interpreter reports.
const MAX_STEPS: usize = 16;

#[derive(Default)]
pub struct Prologue {
    /// What the prologue was recorded under: the rules' fingerprint, the status and the depth limit.
    key: (u64, Status, usize),
    /// The states that the token went through, and where the token's program in each starts.
    steps: Vec<(StateId, u32)>,
    frames: Vec<Frame>,
    entries: Vec<Entry>,
    state: StateId,
    status: Status,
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
            || self.doc.status.intersects(Status::FRAGMENT | Status::TRACING | Status::XHTML)
            || !pass.input.may(Shortcuts::PROLOGUE)
        {
            return program;
        }
        self.take_prologue(pass, column);
        self.program_for(pass.input.tables, column)
    }

    #[inline(never)]
    fn take_prologue(&mut self, pass: &mut Pass<'_>, column: usize) {
        let (tables, rules) = (pass.input.tables, &pass.input.tables.machine);
        let key = (tables.fingerprint, self.doc.status, pass.budget.limits.depth);
        let is_same =
            |&(state, start): &(StateId, u32)| rules.cell(rules.state(state), column).start == start;
        let fits = |known: &&Prologue| known.key == key && known.steps.iter().all(is_same);
        let Some(known) = self.prologue.as_deref().filter(fits) else {
            return self.record_prologue(pass, column);
        };
        self.stack.frames.clone_from(&known.frames);
        self.draft.tape.entries.clone_from(&known.entries);
        (self.doc.status, pass.input.flags, self.doc.tentative) =
            (known.status, known.status, known.tentative);
        self.go(tables, known.state);
    }

    #[cold]
    fn record_prologue(&mut self, pass: &mut Pass<'_>, column: usize) {
        let (tables, mut known) = (pass.input.tables, self.prologue.take().unwrap_or_default());
        known.key = (tables.fingerprint, self.doc.status, pass.budget.limits.depth);
        known.steps.clear();
        // The token's attributes are on the tape, which is no business of these programs.
        let attributes = std::mem::take(&mut self.draft.tape.attributes);
        while let program = self.program_for(tables, column)
            && program.quick == Quick::HandOn
            && known.steps.len() < MAX_STEPS
        {
            known.steps.push((self.state_for_token(), program.start));
            let token = Current::new(Class::Start, column, Item::implied(Name::NONE, 0));
            self.interpret(pass, &mut Current { stops_at_again: true, ..token }, program.start);
        }
        self.draft.tape.attributes = attributes;
        known.frames.clone_from(&self.stack.frames);
        known.entries.clone_from(&self.draft.tape.entries);
        (known.state, known.status, known.tentative) = (self.doc.state, self.doc.status, self.doc.tentative);
        // Events that have left cannot be had again.
        if pass.budget.goes_on() && !self.doc.has_released {
            self.prologue = Some(known);
        }
    }
}

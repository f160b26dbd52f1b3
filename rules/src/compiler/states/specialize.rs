//! Finds a state's steps for a token: the rules that match it, with `using` inlined and every test of the
//! token's name answered.

use super::guard_table::{GuardId, Guards};
use super::{Rule, State, Step, Tokens, tag_kind};
use crate::compiler::Compiler;
use crate::compiler::diagnostics::{Problem, Span};
use crate::tables::StateId;

/// Inlining `using` and answering for each name multiply the rules, so the work and the memory have limits.
const MAX_STEPS: usize = 16_000_000;
const MAX_MEGABYTES: usize = 200;
const MAX_DEPTH: usize = 256;
/// Looking at a guard or a state is this many times less work than making a step.
const LOOKS_PER_STEP: usize = 16;

/// The rules of one state that can take a token, with what is left of their guards. Only the last can be sure to.
type Matches<'s> = Vec<(&'s Rule, GuardId)>;

pub struct Specializer<'s, 'a> {
    pub compiler: &'s mut Compiler<'a>,
    pub guards: Guards,
    states: &'s [State],
    /// By state and column.
    matches: Vec<Vec<Matches<'s>>>,
    column: usize,
    /// By state: it is being inlined.
    using: Vec<bool>,
    depth: usize,
    steps: usize,
    looks: usize,
    /// The memory of what stays, and of the steps of the cell at hand.
    kept_bytes: usize,
    cell_bytes: usize,
    /// The latest rule that the user can mend.
    culprit: Span,
}

impl<'s, 'a> Specializer<'s, 'a> {
    /// Here and below, `None` means that a limit has been passed and reported.
    pub fn new(
        compiler: &'s mut Compiler<'a>,
        guards: Guards,
        states: &'s [State],
        row_len: usize,
    ) -> Option<Self> {
        let mut specializer = Self {
            compiler,
            guards,
            states,
            matches: Vec::new(),
            column: 0,
            using: vec![false; states.len()],
            depth: 0,
            steps: 0,
            looks: 0,
            kept_bytes: 0,
            cell_bytes: 0,
            culprit: Span::START,
        };
        specializer.matches =
            states.iter().map(|state| specializer.row(state, row_len)).collect::<Option<_>>()?;
        Some(specializer)
    }

    fn row(&mut self, state: &'s State, row_len: usize) -> Option<Vec<Matches<'s>>> {
        let (mut row, mut taken) = (vec![Matches::new(); row_len], Tokens::NONE);
        for rule in &state.rules {
            self.note(rule);
            for column in rule.tokens.without(taken).columns() {
                let guard = self.guards.for_name(
                    rule.guard.unwrap_or(GuardId::TRUE),
                    tag_kind(column),
                    &self.compiler.pool,
                );
                if guard != GuardId::FALSE {
                    row[column].push((rule, guard));
                    self.kept_bytes += 2 * size_of_val(&(rule, guard));
                }
                // So many guarded rules are a mistake, which `state` reports.
                if guard == GuardId::TRUE || row[column].len() > MAX_DEPTH {
                    taken.insert(column);
                }
                self.check_limits()?;
            }
        }
        Some(row)
    }

    pub fn cell(&mut self, state: StateId, column: usize) -> Option<Vec<Step>> {
        (self.column, self.cell_bytes) = (column, 0);
        let mut steps = Vec::new();
        self.state(state, &mut steps)?;
        Some(steps)
    }

    /// Counts the memory of the last cell's steps as staying, and so many more bytes.
    pub fn keep_cell(&mut self, bytes: usize) -> Option<()> {
        self.kept_bytes += std::mem::take(&mut self.cell_bytes) + bytes;
        self.check_limits()
    }

    /// How many more bytes may be kept.
    pub fn room(&self) -> usize {
        (MAX_MEGABYTES * 1_000_000).saturating_sub(self.kept_bytes + self.cell_bytes + self.guards.bytes)
    }

    fn state(&mut self, id: StateId, out: &mut Vec<Step>) -> Option<()> {
        let (states, depth) = (self.states, self.depth);
        let lineage = std::iter::successors(Some(id), |state| states[usize::from(state.0)].base);
        self.using[usize::from(id.0)] = true;
        let (mut guarded, mut rest) = (Vec::new(), Vec::new());
        'rules: for state in lineage {
            self.looks += 1;
            let mut index = 0;
            while let Some(&(rule, guard)) = self.matches[usize::from(state.0)][self.column].get(index) {
                index += 1;
                self.note(rule);
                if guard == GuardId::TRUE {
                    self.steps_of(&rule.body, rule, if guarded.is_empty() { out } else { &mut rest })?;
                    break 'rules;
                }
                self.depth += 1;
                self.count(1)?;
                guarded.push((guard, rule.origin, self.block(&rule.body, rule)?));
            }
        }
        (self.depth, self.using[usize::from(id.0)]) = (depth, false);
        let chain = guarded
            .into_iter()
            .rfold(rest, |rest, (guard, origin, then)| vec![Step::If(guard, origin, then, rest.into())]);
        out.extend(chain);
        Some(())
    }

    fn block(&mut self, steps: &[Step], rule: &Rule) -> Option<Box<[Step]>> {
        let mut out = Vec::with_capacity(steps.len());
        self.steps_of(steps, rule, &mut out)?;
        Some(out.into())
    }

    fn steps_of(&mut self, steps: &[Step], rule: &Rule, out: &mut Vec<Step>) -> Option<()> {
        self.count(steps.len())?;
        self.depth += 1;
        for step in steps {
            match step {
                Step::Do(..) => out.push(step.clone()),
                Step::Using(state) if self.using[usize::from(state.0)] => self.report_cycle(*state, rule),
                Step::Using(state) => self.state(*state, out)?,
                Step::If(guard, origin, then, otherwise) => {
                    match self.guards.for_name(*guard, tag_kind(self.column), &self.compiler.pool) {
                        GuardId::TRUE => self.steps_of(then, rule, out)?,
                        GuardId::FALSE => self.steps_of(otherwise, rule, out)?,
                        guard => out.push(Step::If(
                            guard,
                            *origin,
                            self.block(then, rule)?,
                            self.block(otherwise, rule)?,
                        )),
                    }
                }
            }
        }
        self.depth -= 1;
        Some(())
    }

    fn report_cycle(&mut self, state: StateId, rule: &Rule) {
        if !self.compiler.problems.has(rule.span) {
            let name = &self.states[usize::from(state.0)].name;
            let message = format!("`using {name}` leads back to this rule, in a cycle");
            self.compiler.report(Problem::new(rule.span, message));
        }
    }

    fn note(&mut self, rule: &Rule) {
        if self.compiler.is_editable(rule.span) {
            self.culprit = rule.span;
        }
    }

    fn count(&mut self, steps: usize) -> Option<()> {
        self.steps += steps;
        self.cell_bytes += steps * size_of::<Step>();
        self.check_limits()
    }

    #[inline]
    fn check_limits(&mut self) -> Option<()> {
        let steps = self.steps + (self.looks + self.guards.visits) / LOOKS_PER_STEP;
        if steps <= MAX_STEPS && self.depth <= MAX_DEPTH && self.room() > 0 {
            return Some(());
        }
        let problem = if self.depth > MAX_DEPTH {
            let message =
                format!("guarded rules and branches for one token nest deeper than the limit of {MAX_DEPTH}");
            Problem::new(self.culprit, message)
                .help("one guard can test many values, as in `[type=\"a\" \"b\"]`")
        } else {
            let limit = format!("{MAX_STEPS} steps or {MAX_MEGABYTES} MB");
            Problem::new(self.culprit, format!("with `using` inlined, the states pass the limit of {limit}"))
        };
        self.compiler.report(problem);
        None
    }
}

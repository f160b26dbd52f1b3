//! Builds the program of each state for each token: the rules that match it, with `using` inlined and
//! every test of the token's name answered.

use std::collections::HashMap;

use super::quick::{Context, Programs};
use super::{Guard, Rule, State, Step, quick, tag_kind};
use crate::compiler::Compiler;
use crate::compiler::diagnostics::Problem;
use crate::tables::{
    self, Column, Kind, Names, Op, OriginId, Program, ProgramId, Quick, Set, StateId, status,
};

/// Inlining `using` can multiply the steps, so their sum has a limit of its own.
const MAX_STEPS: usize = 2_000_000;
const MAX_DEPTH: usize = 256;

#[derive(Default)]
pub struct Cells {
    pub states: Vec<tables::State>,
    pub row_len: usize,
    pub cells: Vec<ProgramId>,
    pub programs: Vec<Program>,
    pub ops: Vec<Op>,
    pub origins: Vec<OriginId>,
}

pub(super) fn build(
    compiler: &mut Compiler<'_>,
    names: &Names,
    states: &[State],
    current_bits: &HashMap<Set, u8>,
) -> Cells {
    let row_len = Column::start_tag(Kind(compiler.vocabulary.html_kinds as u16));
    let mut built = Cells { row_len, ..Cells::default() };
    let mut starts: HashMap<Vec<Step>, u32> = HashMap::new();
    let mut programs = Programs::default();
    let mut specializer = Specializer { compiler, states, column: 0, using: Vec::new(), steps: 0, depth: 0 };
    for (index, state) in states.iter().enumerate() {
        let row = built.cells.len();
        let mut last: Option<(Vec<Step>, u32)> = None;
        let mut before_last = None;
        for column in 0..row_len {
            specializer.column = column;
            let steps = specializer.state(StateId(index as u8));
            // Neighbours often share a program, and comparing is cheaper than hashing.
            let start = match before_last.take().filter(|(known, _)| *known == steps) {
                Some((_, start)) => start,
                None => *starts.entry(steps.clone()).or_insert_with(|| built.emit_program(&steps)),
            };
            before_last = last.replace((steps, start));
            let context = Context { compiler: specializer.compiler, names, ops: &built.ops, current_bits };
            built.cells.push(programs.fold(context, start, column));
        }
        if programs.all.len() >= usize::from(u16::MAX) {
            specializer
                .compiler
                .report(Problem::new(state.span, "more distinct programs than the limit of 65535"));
        }
        let splits_text =
            built.cells[row + Column::Text as usize] != built.cells[row + Column::Space as usize];
        let text = programs.all[usize::from(built.cells[row + Column::Text as usize].0)];
        let is_put = !splits_text && text.quick == Quick::JustPut && text.care & status::BLANK == 0;
        let text = if is_put { text } else { quick::never(0) };
        let name = specializer.compiler.pool.string(&state.name);
        built.states.push(tables::State {
            name,
            splits_text,
            row: row as u32,
            text_care: text.care | status::WITHIN,
            text_want: text.want,
        });
    }
    Cells { programs: programs.all, ..built }
}

struct Specializer<'s, 'a> {
    compiler: &'s mut Compiler<'a>,
    states: &'s [State],
    column: usize,
    /// The states being inlined.
    using: Vec<StateId>,
    steps: usize,
    depth: usize,
}

impl Specializer<'_, '_> {
    fn state(&mut self, id: StateId) -> Vec<Step> {
        let states = self.states;
        let lineage = std::iter::successors(Some(id), |state| states[usize::from(state.0)].base);
        let column = self.column;
        let matching = lineage
            .flat_map(|state| &states[usize::from(state.0)].rules)
            .filter(|rule| rule.tokens.has(column));
        self.using.push(id);
        let (mut guarded, mut rest) = (Vec::new(), Vec::new());
        let depth = self.depth;
        for rule in matching {
            match rule.guard.as_ref().map_or(Guard::Known(true), |guard| self.guard(guard)) {
                Guard::Known(false) => {}
                Guard::Known(true) => {
                    self.steps_of(&rule.body, rule, &mut rest);
                    break;
                }
                guard if self.depth < MAX_DEPTH => {
                    self.depth += 1;
                    let mut then = Vec::new();
                    self.steps_of(&rule.body, rule, &mut then);
                    guarded.push((guard, rule.origin, then));
                }
                _ => self.too_large(rule),
            }
        }
        self.depth = depth;
        self.using.pop();
        guarded
            .into_iter()
            .rfold(rest, |rest, (guard, origin, then)| vec![Step::If(guard, origin, then, rest)])
    }

    fn steps_of(&mut self, steps: &[Step], rule: &Rule, out: &mut Vec<Step>) {
        self.steps += steps.len();
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            return self.too_large(rule);
        }
        self.depth += 1;
        for step in steps {
            match step {
                Step::Do(..) => out.push(step.clone()),
                Step::Using(state) if self.using.contains(state) => {
                    let name = &self.states[usize::from(state.0)].name;
                    let problem = Problem::new(
                        rule.span,
                        format!("`using {name}` leads back to this rule, in a cycle"),
                    );
                    self.report_once(problem);
                }
                Step::Using(state) => out.extend(self.state(*state)),
                Step::If(guard, origin, then, otherwise) => match self.guard(guard) {
                    Guard::Known(holds) => self.steps_of(if holds { then } else { otherwise }, rule, out),
                    guard => {
                        let (mut first, mut second) = (Vec::new(), Vec::new());
                        self.steps_of(then, rule, &mut first);
                        self.steps_of(otherwise, rule, &mut second);
                        out.push(Step::If(guard, *origin, first, second));
                    }
                },
            }
        }
        self.depth -= 1;
    }

    fn guard(&self, guard: &Guard) -> Guard {
        match guard {
            Guard::This(set) => Guard::Known(
                tag_kind(self.column).is_some_and(|kind| self.compiler.pool.contains(*set, kind)),
            ),
            Guard::Not(inner) => match self.guard(inner) {
                Guard::Known(holds) => Guard::Known(!holds),
                inner => Guard::Not(Box::new(inner)),
            },
            Guard::All(guards) | Guard::Any(guards) => {
                let decisive = matches!(guard, Guard::Any(_));
                let mut open: Vec<Guard> = guards.iter().map(|guard| self.guard(guard)).collect();
                open.retain(|guard| *guard != Guard::Known(!decisive));
                match () {
                    () if open.contains(&Guard::Known(decisive)) => Guard::Known(decisive),
                    () if open.is_empty() => Guard::Known(!decisive),
                    () if decisive => Guard::Any(open),
                    () => Guard::All(open),
                }
            }
            Guard::Known(_) | Guard::Test(_) => guard.clone(),
        }
    }

    fn too_large(&mut self, rule: &Rule) {
        let message = format!(
            "with `using` inlined, the states pass the limit of {MAX_STEPS} steps or {MAX_DEPTH} levels"
        );
        self.report_once(Problem::new(rule.span, message));
    }

    fn report_once(&mut self, problem: Problem) {
        if !self.compiler.problems.iter().any(|known| known.span == problem.span) {
            self.compiler.report(problem);
        }
    }
}

impl Cells {
    fn emit_program(&mut self, steps: &[Step]) -> u32 {
        let start = self.ops.len() as u32;
        self.emit(steps, true);
        start
    }

    /// In the last place of a program, a branch ends at once rather than jump to the end.
    fn emit(&mut self, steps: &[Step], is_last: bool) {
        for (index, step) in steps.iter().enumerate() {
            let is_last = is_last && index + 1 == steps.len();
            match step {
                Step::Do(op, origin) => {
                    self.push(*op, *origin);
                }
                Step::If(guard, origin, then, otherwise) => {
                    let mut skips = Vec::new();
                    self.jump_if(guard, false, *origin, &mut skips);
                    self.emit(then, is_last);
                    let end = (!is_last && !otherwise.is_empty()).then(|| self.push(Op::Jump(0), *origin));
                    self.land(skips);
                    self.emit(otherwise, is_last);
                    self.land(end);
                }
                Step::Using(_) => {}
            }
        }
        if is_last && !matches!(steps.last(), Some(Step::If(..))) {
            self.push(Op::Done, OriginId::default());
        }
    }

    /// Emits jumps, listed in `jumps`, that are taken if the guard's answer is `is`.
    fn jump_if(&mut self, guard: &Guard, is: bool, origin: OriginId, jumps: &mut Vec<usize>) {
        match guard {
            Guard::Test(test) => jumps.push(self.push(Op::JumpIf { test: *test, is, to: 0 }, origin)),
            Guard::Not(inner) => self.jump_if(inner, !is, origin, jumps),
            Guard::All(guards) | Guard::Any(guards) if is == matches!(guard, Guard::Any(_)) => {
                guards.iter().for_each(|guard| self.jump_if(guard, is, origin, jumps));
            }
            Guard::All(guards) | Guard::Any(guards) => {
                let Some((last, others)) = guards.split_last() else { return };
                let mut decided = Vec::new();
                others.iter().for_each(|guard| self.jump_if(guard, !is, origin, &mut decided));
                self.jump_if(last, is, origin, jumps);
                self.land(decided);
            }
            Guard::Known(_) | Guard::This(_) => {}
        }
    }

    fn push(&mut self, op: Op, origin: OriginId) -> usize {
        self.ops.push(op);
        self.origins.push(origin);
        self.ops.len() - 1
    }

    /// Points these jumps at the next op.
    fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        let here = self.ops.len() as u32;
        for jump in jumps {
            if let Op::Jump(to) | Op::JumpIf { to, .. } = &mut self.ops[jump] {
                *to = here;
            }
        }
    }
}

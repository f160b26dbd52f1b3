//! Builds the program of each state for each token.

use std::collections::HashMap;
use std::rc::Rc;

use super::bits::StackBits;
use super::guard_table::{Guard, GuardId, Guards};
use super::quick::{Programs, Surroundings};
use super::specialize::Specializer;
use super::{State, Step, quick, tag_kind};
use crate::compiler::Compiler;
use crate::compiler::diagnostics::Problem;
use crate::tables::{
    self, Column, Kind, Names, Op, OriginId, Program, ProgramId, Quick, StateId, Status, Test, Tie,
};

const OP_BYTES: usize = size_of::<Op>() + size_of::<OriginId>();

#[derive(Default)]
pub struct Cells {
    pub states: Vec<tables::State>,
    pub row_len: usize,
    pub cells: Vec<ProgramId>,
    pub programs: Vec<Program>,
    pub ops: Vec<Op>,
    pub origins: Vec<OriginId>,
}

/// `None`, after a report, if the states pass a limit.
pub(super) fn build(
    compiler: &mut Compiler<'_>,
    names: &Names,
    states: &[State],
    mut guards: Guards,
    stack_bits: &StackBits,
    tie: Option<&Tie>,
) -> Option<Cells> {
    let row_len = Column::start_tag(Kind(compiler.vocabulary.html_kinds as u16));
    let mut built = Cells { row_len, ..Cells::default() };
    let mut starts: HashMap<Rc<[Step]>, u32> = HashMap::new();
    let mut programs = Programs::default();
    let may_tie = guards.add(Guard::Test(Test::StatusBit(Status::TIES.number())));
    let tying =
        Step::If(may_tie, OriginId::default(), [Step::Do(Op::MayTie, OriginId::default())].into(), [].into());
    let mut specializer = Specializer::new(compiler, guards, states, row_len)?;
    for (index, state) in states.iter().enumerate() {
        let row = built.cells.len();
        // By the parity of the column. Neighbours often share a program, and comparing is cheaper than hashing.
        let mut neighbours: [Option<(Rc<[Step]>, u32)>; 2] = [None, None];
        for column in 0..row_len {
            let mut steps = specializer.cell(StateId(index as u8), column)?;
            let start_tag = tag_kind(column).filter(|&kind| column == Column::start_tag(kind));
            if tie
                .zip(start_tag)
                .is_some_and(|(tie, kind)| specializer.compiler.pool.contains(tie.controls, kind))
            {
                steps.insert(0, tying.clone());
            }
            let neighbour = neighbours[column % 2].take().filter(|(known, _)| **known == *steps);
            let known = || starts.get_key_value(&steps[..]).map(|(steps, &start)| (Rc::clone(steps), start));
            let (steps, start) = match neighbour.or_else(known) {
                Some(known) => known,
                None => {
                    let (steps, start) = (Rc::from(steps), built.ops.len());
                    let max_ops = start + specializer.room() / OP_BYTES;
                    Emitter { cells: &mut built, guards: &specializer.guards, stack_bits, max_ops }
                        .emit(&steps, true);
                    specializer.keep_cell((built.ops.len() - start) * OP_BYTES)?;
                    starts.insert(Rc::clone(&steps), start as u32);
                    (steps, start as u32)
                }
            };
            neighbours[column % 2] = Some((steps, start));
            let around = Surroundings { compiler: specializer.compiler, names, ops: &built.ops, stack_bits };
            built.cells.push(programs.fold(around, start, column));
        }
        if programs.all.len() >= usize::from(u16::MAX) {
            compiler.report(Problem::new(state.span, "more distinct programs than the limit of 65535"));
            return None;
        }
        let splits_text =
            built.cells[row + Column::Text as usize] != built.cells[row + Column::Space as usize];
        let text = programs.all[usize::from(built.cells[row + Column::Text as usize].0)];
        let is_put = !splits_text && text.quick == Quick::JustPut && !text.care.contains(Status::BLANK);
        let text = if is_put { text } else { quick::never(0) };
        let name = specializer.compiler.pool.string(&state.name);
        built.states.push(tables::State {
            name,
            splits_text,
            row: row as u32,
            text_care: text.care | Status::WITHIN,
            text_want: text.want,
        });
    }
    Some(Cells { programs: programs.all, ..built })
}

/// Turns steps into ops.
struct Emitter<'e> {
    cells: &'e mut Cells,
    guards: &'e Guards,
    stack_bits: &'e StackBits,
    /// Past this many the states are refused, so no more guards are spelled out.
    max_ops: usize,
}

impl Emitter<'_> {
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
                    self.jump_if(*guard, false, *origin, &mut skips);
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
    fn jump_if(&mut self, guard: GuardId, is: bool, origin: OriginId, jumps: &mut Vec<usize>) {
        let guard = &self.guards[guard];
        match guard {
            _ if self.cells.ops.len() > self.max_ops => {}
            &Guard::Test(test) => jumps.push(self.push(Op::JumpIf { test, is, to: 0 }, origin)),
            &Guard::Stack(number) => {
                jumps.push(self.push(Op::JumpIf { test: self.stack_bits.tests[number], is, to: 0 }, origin))
            }
            &Guard::Not(inner) => self.jump_if(inner, !is, origin, jumps),
            Guard::All(guards) | Guard::Any(guards) if is == matches!(guard, Guard::Any(_)) => {
                guards.iter().for_each(|&guard| self.jump_if(guard, is, origin, jumps));
            }
            Guard::All(guards) | Guard::Any(guards) => {
                let Some((&last, others)) = guards.split_last() else { return };
                let mut decided = Vec::new();
                others.iter().for_each(|&guard| self.jump_if(guard, !is, origin, &mut decided));
                self.jump_if(last, is, origin, jumps);
                self.land(decided);
            }
            Guard::Known(_) | Guard::This(_) => {}
        }
    }

    fn push(&mut self, op: Op, origin: OriginId) -> usize {
        self.cells.ops.push(op);
        self.cells.origins.push(origin);
        self.cells.ops.len() - 1
    }

    /// Points these jumps at the next op.
    fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        let here = self.cells.ops.len() as u32;
        for jump in jumps {
            if let Op::Jump(to) | Op::JumpIf { to, .. } = &mut self.cells.ops[jump] {
                *to = here;
            }
        }
    }
}

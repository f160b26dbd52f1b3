//! Finds the path through a program that amounts to one [`Quick`] operation, and the status bits that
//! select it. The runtime's fast paths come from here alone, so they follow every edit to the rules.

use std::collections::HashMap;

use super::tag_kind;
use crate::compiler::Compiler;
use crate::tables::{Column, Kind, Names, Op, Program, Quick, Role, Set, StateId, Target, Test, status};

/// How many ops the search may look at.
const EFFORT: usize = 200;

#[derive(Clone, Copy)]
struct Path {
    care: u64,
    want: u64,
    /// The path takes for granted that the token closes the last active formatting element.
    assumes_active: bool,
    effects: [Op; 3],
    effect_count: usize,
}

impl Path {
    fn assume(mut self, bit: u64, is: bool) -> Option<Self> {
        let want = if is { bit } else { 0 };
        if self.care & bit != 0 && self.want & bit != want {
            return None;
        }
        self.care |= bit;
        self.want |= want;
        Some(self)
    }

    fn then(mut self, op: Op) -> Option<Self> {
        *self.effects.get_mut(self.effect_count)? = op;
        self.effect_count += 1;
        Some(self)
    }
}

struct Search<'s, 'a> {
    compiler: &'s Compiler<'a>,
    ops: &'s [Op],
    current_bits: &'s HashMap<Set, u8>,
    column: usize,
    /// For an end tag, whose quick path is the one on which it names the current element.
    closing: Option<Kind>,
    effort: usize,
}

pub(super) fn fold(
    compiler: &Compiler<'_>,
    names: &Names,
    ops: &[Op],
    start: u32,
    column: usize,
    current_bits: &HashMap<Set, u8>,
) -> Program {
    let closing = tag_kind(column).filter(|&kind| column == Column::end_tag(kind));
    let mut search = Search { compiler, ops, current_bits, column, closing, effort: EFFORT };
    let path = Path {
        care: status::TRACING,
        want: 0,
        assumes_active: false,
        effects: [Op::Done; 3],
        effect_count: 0,
    };
    match search.follow(start as usize, path) {
        Some((path, quick, next)) if tag_kind(column).is_none_or(|kind| keeps_tags(names, kind, quick)) => {
            Program { care: path.care, want: path.want, quick, next, start }
        }
        _ => never(start),
    }
}

/// Whether an element is written with just the tags that this operation takes it to have.
fn keeps_tags(names: &Names, kind: Kind, quick: Quick) -> bool {
    let entry = &names.entries[kind.index()];
    let is_odd =
        |twin: Kind| names.entries[twin.index()].respelled || names.entries[twin.index()].name.is(Role::Void);
    entry.name.is(Role::Void) == (quick == Quick::JustLeaf) && !is_odd(entry.svg) && !is_odd(entry.math)
}

/// A program that is always interpreted: no status lacks this bit.
pub(super) fn never(start: u32) -> Program {
    Program { care: status::ALWAYS, want: 0, quick: Quick::Interpret, next: StateId::NONE, start }
}

impl Search<'_, '_> {
    fn follow(&mut self, mut at: usize, mut path: Path) -> Option<(Path, Quick, StateId)> {
        loop {
            self.effort = self.effort.checked_sub(1)?;
            let (op, untouched) = (self.ops[at], path.effect_count == 0);
            at += 1;
            path = match op {
                Op::Done => return self.name(path),
                Op::Jump(to) => {
                    at = to as usize;
                    path
                }
                Op::JumpIf { test, is, to } if untouched => {
                    return [false, true].into_iter().find_map(|answer| {
                        let path = self.answer(test, answer, path)?;
                        self.follow(if answer == is { to as usize } else { at }, path)
                    });
                }
                Op::Report(_) => path.assume(status::LINTING, false)?,
                Op::Raise(bit) => path.assume(1 << bit, true)?,
                Op::Lower(bit) => path.assume(1 << bit, false)?,
                Op::Reconstruct if untouched => path.assume(status::REOPEN, false)?,
                Op::PopUntil { set, .. } if untouched => {
                    path.assume(1 << self.current_bits.get(&set)?, true)?
                }
                Op::Close { target, with } if untouched && with.is_empty() => {
                    self.is_current(target, path)?.then(Op::Pop)?
                }
                Op::Pop | Op::Adopt if untouched => self.is_current(Target::This, path)?.then(op)?,
                _ => path.then(op)?,
            };
        }
    }

    /// The path on which a test gives this answer, if the status word can select it.
    fn answer(&self, test: Test, answer: bool, path: Path) -> Option<Path> {
        match test {
            Test::Status(bit) => path.assume(1 << bit, answer),
            Test::IsOpen { target, .. } if answer => self.is_current(target, path),
            Test::IsCurrent if answer => self.is_current(Target::This, path),
            Test::IsActive if self.closing.is_some() => {
                answer.then_some(Path { assumes_active: true, ..path })
            }
            Test::IsActive if !answer => path.assume(status::ACTIVE, false),
            _ => None,
        }
    }

    /// The path on which the target is the current element, given that the end tag has its name.
    fn is_current(&self, target: Target, path: Path) -> Option<Path> {
        let kind = self.closing?;
        match target {
            Target::This => path.assume(status::FOREIGN, false),
            Target::ThisForeign => path.assume(status::FOREIGN, true),
            Target::AnyOf(set) if self.compiler.pool.contains(set, kind) => {
                path.assume(status::FOREIGN, false)
            }
            _ => None,
        }
    }

    fn name(&self, path: Path) -> Option<(Path, Quick, StateId)> {
        const OPEN: Op = Op::Open(Target::This);
        let is_start = self.closing.is_none() && tag_kind(self.column).is_some();
        let is_end = self.closing.is_some();
        let (quick, next) = match path.effects[..path.effect_count] {
            [Op::Adopt] if is_end => (Quick::CloseAndForget, StateId::NONE),
            _ if path.assumes_active => return None,
            [Op::Put] if !is_start && !is_end => (Quick::JustPut, StateId::NONE),
            [Op::PutCollapsed] if self.column <= Column::Null as usize => {
                (Quick::JustCollapse, StateId::NONE)
            }
            [OPEN] if is_start => (Quick::JustOpen, StateId::NONE),
            [Op::Leaf(Target::This)] if is_start => (Quick::JustLeaf, StateId::NONE),
            [OPEN, Op::Remember] if is_start => (Quick::OpenAndRemember, StateId::NONE),
            [OPEN, Op::Enter(next)] if is_start => (Quick::OpenAndEnter, next),
            [OPEN, Op::Enter(next), Op::Marker] if is_start => (Quick::OpenEnterAndMark, next),
            [Op::Pop] if is_end => (Quick::JustClose, StateId::NONE),
            [Op::Pop, Op::Goto(next)] if is_end => (Quick::CloseAndGo, next),
            [Op::Pop, Op::ClearMarker, Op::Goto(next)] if is_end => (Quick::CloseUnmarkAndGo, next),
            _ => return None,
        };
        Some((path, quick, next))
    }
}

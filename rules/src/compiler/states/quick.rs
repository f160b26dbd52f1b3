//! Finds the paths through a program that amount to one [`Quick`] operation, and the status bits that
//! select each. The runtime's shortcuts come from here alone, so they follow every edit to the rules.

use std::collections::HashMap;

use super::bits::StackBits;
use super::tag_kind;
use crate::compiler::Compiler;
use crate::tables::{
    Closing, Column, Compound, Kind, Mode, Names, Op, Opening, Program, ProgramId, Quick, Role, StateId,
    Status, Target, Test,
};

/// How many ops the search for one cell may look at.
const EFFORT: usize = 200;

/// All that the search has to know about a cell's token.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Token {
    Text,
    /// A comment or the like.
    Other,
    Start {
        is_void: bool,
    },
    /// Its quick path is the one on which it names the current element.
    End(Kind),
    /// A tag that is not written as it was read, which only the interpreter sees to.
    Rewritten,
}

impl Token {
    fn of(names: &Names, column: usize) -> Self {
        let Some(kind) = tag_kind(column) else {
            return if column <= Column::Null as usize { Self::Text } else { Self::Other };
        };
        let entry = |kind: Kind| &names.entries[kind.index()];
        let is_void = entry(kind).name.is(Role::NoEndTag);
        let twins = [entry(kind).svg, entry(kind).math].map(entry);
        match column == Column::start_tag(kind) {
            _ if twins.iter().any(|twin| twin.respelled || twin.name.is(Role::NoEndTag)) => Self::Rewritten,
            true => Self::Start { is_void },
            false if is_void => Self::Rewritten,
            false => Self::End(kind),
        }
    }
}

#[derive(Clone, Copy)]
struct Path {
    care: Status,
    want: Status,
    /// The path takes for granted that the token closes the last active formatting element.
    assumes_active: bool,
    /// An element has been closed before it, so it may hand the token on without going in circles.
    has_closed: bool,
    effects: [Op; 3],
    effect_count: usize,
}

impl Path {
    const NEW: Self = Self {
        care: Status::TRACING,
        want: Status::empty(),
        assumes_active: false,
        has_closed: false,
        effects: [Op::Done; 3],
        effect_count: 0,
    };

    fn assume(mut self, bit: Status, is: bool) -> Option<Self> {
        let want = bit.only_if(is);
        if self.care.contains(bit) && self.want & bit != want {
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

    fn program(self, quick: Quick, next: StateId, start: usize) -> Program {
        Program { care: self.care, want: self.want, quick, next, ..never(start) }
    }
}

/// A program that is always interpreted: no status lacks this bit.
pub(super) fn never(start: usize) -> Program {
    let (otherwise, then) = (ProgramId::NONE, ProgramId::NONE);
    let (quick, next) = (Quick::Interpret, StateId::NONE);
    Program { care: Status::ALWAYS, want: Status::empty(), quick, next, start: start as u32, otherwise, then }
}

/// Whether the ops from `start` on amount to [`Quick::HandOn`].
fn hands_on(ops: &[Op], mut start: usize) -> bool {
    if let Op::JumpIf { test: Test::StatusBit(bit), is: false, to } = ops[start]
        && Status::bit(bit) == Status::XHTML
    {
        start = to as usize;
    }
    let is_blind = |pair: &[Op]| match pair[0] {
        Op::Gather => matches!(pair[1], Op::Open(Target::Named(_))),
        op => matches!(
            op,
            Op::Goto(_)
                | Op::Enter(_)
                | Op::Raise(_)
                | Op::Lower(_)
                | Op::HoldWhile(_)
                | Op::Open(Target::Named(_))
                | Op::Pop
        ),
    };
    ops[start..].windows(2).find(|pair| !is_blind(pair)).is_some_and(|pair| pair[0] == Op::Again)
}

/// The programs so far.
#[derive(Default)]
pub(super) struct Programs {
    pub all: Vec<Program>,
    ids: HashMap<Program, ProgramId>,
    folded: HashMap<(u32, Token), ProgramId>,
}

impl Programs {
    /// The program of a column whose ops begin at `start`.
    pub fn fold(&mut self, around: Surroundings<'_, '_>, start: u32, column: usize) -> ProgramId {
        let token = Token::of(around.names, column);
        if let Some(&id) = self.folded.get(&(start, token)) {
            return id;
        }
        let id = if hands_on(around.ops, start as usize) {
            self.intern(Program { quick: Quick::HandOn, ..never(start as usize) })
        } else if around.ops[start as usize..].starts_with(&[Op::Return, Op::Done]) {
            self.intern(Program { quick: Quick::JustReturn, ..never(start as usize) })
        } else {
            Search { around, token, effort: EFFORT, programs: self }.fold(start as usize, Path::NEW)
        };
        if !matches!(token, Token::End(_)) {
            self.folded.insert((start, token), id);
        }
        id
    }

    fn intern(&mut self, program: Program) -> ProgramId {
        *self.ids.entry(program).or_insert_with(|| {
            self.all.push(program);
            ProgramId((self.all.len() - 1) as u16)
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Surroundings<'s, 'a> {
    pub compiler: &'s Compiler<'a>,
    pub names: &'s Names,
    pub ops: &'s [Op],
    pub stack_bits: &'s StackBits,
}

struct Search<'s, 'a> {
    around: Surroundings<'s, 'a>,
    token: Token,
    effort: usize,
    programs: &'s mut Programs,
}

impl Search<'_, '_> {
    /// The first path that is common enough leads the chain; only start tags and text have others behind it.
    fn fold(&mut self, start: usize, path: Path) -> ProgramId {
        let mut found = Vec::new();
        self.follow(start, path, &mut found);
        let is_common = |program: &Program| !matches!(program.quick, Quick::Combines(_));
        let first = found.iter().position(is_common).map_or(never(start), |at| found.remove(at));
        let others = found.into_iter().filter(|_| matches!(self.token, Token::Start { .. } | Token::Text));
        let otherwise = Vec::from_iter(others)
            .into_iter()
            .rfold(ProgramId::NONE, |otherwise, other| self.programs.intern(Program { otherwise, ..other }));
        self.programs.intern(Program { start: start as u32, otherwise, ..first })
    }

    fn follow(&mut self, mut at: usize, mut path: Path, found: &mut Vec<Program>) -> Option<()> {
        let is_start = matches!(self.token, Token::Start { .. });
        loop {
            self.effort = self.effort.checked_sub(1)?;
            let (here, untouched) = (at, path.effect_count == 0);
            at += 1;
            path = match self.around.ops[here] {
                op @ (Op::Done | Op::Again) => {
                    found.push(self.name(path, op == Op::Again, here)?);
                    return Some(());
                }
                Op::Jump(to) => {
                    at = to as usize;
                    path
                }
                Op::JumpIf { test, is, to } if untouched => {
                    let after = |answer: bool| if answer == is { to as usize } else { at };
                    for answer in [false, true] {
                        if let Some(path) = self.answer(test, answer, path) {
                            self.follow(after(answer), path, found);
                        }
                    }
                    if test == Test::IsActive && is_start {
                        let then = self.fold(after(false), Path::NEW);
                        found.push(Program {
                            then,
                            ..path.program(Quick::Combines(Compound::IfNotActive), StateId::NONE, here)
                        });
                    }
                    return Some(());
                }
                Op::Report(_) => path.assume(Status::LINTING, false)?,
                Op::Raise(bit) => path.assume(Status::bit(bit), true)?,
                Op::Lower(bit) => path.assume(Status::bit(bit), false)?,
                Op::Reconstruct if untouched => path.assume(Status::REOPEN, false)?,
                Op::PopUntil { set, .. } if untouched => {
                    path.assume(Status::bit(self.around.stack_bits.nothing_to_pop(set)?), true)?
                }
                Op::Close { target: Target::AnyOf(_), with } if untouched && with.is_empty() && is_start => {
                    let closing = path.assume(Status::LINTING, false)?.program(
                        Quick::Combines(Compound::CloseFirst),
                        StateId::NONE,
                        here,
                    );
                    found.push(Program {
                        then: self.fold(at, Path { has_closed: true, ..Path::NEW }),
                        ..closing
                    });
                    return Some(());
                }
                Op::Close { target, with } if untouched && with.is_empty() => {
                    self.is_current(target, path)?.then(Op::Pop)?
                }
                op @ (Op::Pop | Op::Adopt) if untouched => self.is_current(Target::This, path)?.then(op)?,
                op => path.then(op)?,
            };
        }
    }

    /// The path on which a test gives this answer, if the status word can select it.
    fn answer(&self, test: Test, answer: bool, path: Path) -> Option<Path> {
        match test {
            Test::StatusBit(bit) => path.assume(Status::bit(bit), answer),
            Test::IsOpen { target, .. } if answer => self.is_current(target, path),
            Test::IsCurrent if answer => self.is_current(Target::This, path),
            Test::IsActive if matches!(self.token, Token::End(_)) => {
                answer.then_some(Path { assumes_active: true, ..path })
            }
            Test::IsActive if !answer => path.assume(Status::ACTIVE, false),
            _ => None,
        }
    }

    /// The path on which the target is the current element, given that the end tag has its name.
    fn is_current(&self, target: Target, path: Path) -> Option<Path> {
        let Token::End(kind) = self.token else { return None };
        match target {
            Target::This => path.assume(Status::FOREIGN, false),
            Target::ThisForeign => path.assume(Status::FOREIGN, true),
            Target::AnyOf(set) if self.around.compiler.pool.contains(set, kind) => {
                path.assume(Status::FOREIGN, false)
            }
            _ => None,
        }
    }

    /// The operation that a whole path amounts to. It ends in `again`, or else is done.
    fn name(&self, path: Path, again: bool, at: usize) -> Option<Program> {
        const OPEN: Op = Op::Open(Target::This);
        const NOT_VOID: Token = Token::Start { is_void: false };
        let (quick, next) = match (self.token, &path.effects[..path.effect_count]) {
            (_, &[Op::Goto(next)]) if again && path.has_closed => (Quick::Combines(Compound::GoAgain), next),
            (_, &[Op::ClearMarker, Op::Goto(next)]) if again && path.has_closed => {
                (Quick::Combines(Compound::UnmarkAndGoAgain), next)
            }
            _ if again => return None,
            (Token::End(_), [Op::Adopt]) => (Quick::Closes(Closing::CloseAndForget), StateId::NONE),
            _ if path.assumes_active => return None,
            (Token::Text | Token::Other, [Op::Put]) => (Quick::JustPut, StateId::NONE),
            (Token::Text, [Op::PutCollapsed]) => (Quick::JustCollapse, StateId::NONE),
            (Token::Start { is_void: true }, [Op::Leaf(Target::This)]) => {
                (Quick::Opens(Opening::JustLeaf), StateId::NONE)
            }
            (NOT_VOID, [OPEN]) => (Quick::Opens(Opening::JustOpen), StateId::NONE),
            (NOT_VOID, [OPEN, Op::Remember]) => (Quick::Opens(Opening::OpenAndRemember), StateId::NONE),
            (NOT_VOID, &[OPEN, Op::Enter(next)]) => (Quick::Opens(Opening::OpenAndEnter), next),
            (NOT_VOID, &[OPEN, Op::Enter(next), Op::Marker]) => {
                (Quick::Opens(Opening::OpenEnterAndMark), next)
            }
            (NOT_VOID, [Op::Open(Target::ThisForeign)]) => {
                (Quick::Combines(Compound::OpenForeign), StateId::NONE)
            }
            (NOT_VOID, [Op::Leaf(Target::ThisForeign)]) => {
                (Quick::Combines(Compound::LeafForeign), StateId::NONE)
            }
            (NOT_VOID, &[Op::Call(next), OPEN, Op::Tokenize(mode @ (Mode::Rawtext | Mode::ScriptData))]) => {
                (Quick::Combines(Compound::OpenRawText(mode)), next)
            }
            (Token::End(_), [Op::Pop]) => (Quick::Closes(Closing::JustClose), StateId::NONE),
            (Token::End(_), &[Op::Pop, Op::Goto(next)]) => (Quick::Closes(Closing::CloseAndGo), next),
            (Token::End(_), &[Op::Pop, Op::ClearMarker, Op::Goto(next)]) => {
                (Quick::Closes(Closing::CloseUnmarkAndGo), next)
            }
            _ => return None,
        };
        Some(path.program(quick, next, at))
    }
}

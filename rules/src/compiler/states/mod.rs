//! The states: `lower` resolves their rules, `bits` shares out the status word, `checks` looks for mistakes,
//! `specialize` finds each state's steps for each token, `cells` turns those into ops, and `quick` folds
//! common programs into one operation.

mod actions;
mod bits;
mod cells;
mod checks;
mod flags;
mod graph;
mod guard_table;
mod guards;
mod lower;
mod quick;
mod specialize;
mod tie;

pub use flags::Flags;
pub(super) use flags::flag;
pub use graph::Graph;

use self::bits::StackBits;
use self::guard_table::GuardId;
use super::Compiler;
use super::diagnostics::Span;
use super::kinds::Kinds;
use super::syntax::Form;
use crate::tables::{
    Column, FrameRule, Kind, Machine, Message, Names, Namespace, Op, OriginId, StateId, Status,
};

struct State {
    name: String,
    span: Span,
    base: Option<StateId>,
    /// A file's rules before those of the file it extends.
    rules: Vec<Rule>,
}

struct Rule {
    span: Span,
    origin: OriginId,
    tokens: Tokens,
    guard: Option<GuardId>,
    body: Box<[Step]>,
}

bitflags::bitflags! {
    /// A set of the [`Column`]s, which are the tokens that have no name.
    #[derive(Clone, Copy)]
    struct Columns: u32 {
        const _ = (1 << Column::COUNT) - 1;
    }
}

impl Columns {
    const fn bit(column: usize) -> Self {
        Self::from_bits_retain(1 << column)
    }
}

/// The tokens that a rule's patterns match.
#[derive(Clone, Copy)]
struct Tokens {
    starts: Kinds,
    ends: Kinds,
    others: Columns,
}

impl Tokens {
    const NONE: Self = Self { starts: Kinds::NONE, ends: Kinds::NONE, others: Columns::empty() };

    fn has(&self, column: usize) -> bool {
        match tag_kind(column) {
            None => self.others.contains(Columns::bit(column)),
            Some(kind) if column == Column::start_tag(kind) => self.starts.contains(kind),
            Some(kind) => self.ends.contains(kind),
        }
    }

    fn insert(&mut self, column: usize) {
        match tag_kind(column) {
            None => self.others |= Columns::bit(column),
            Some(kind) if column == Column::start_tag(kind) => self.starts.insert(kind),
            Some(kind) => self.ends.insert(kind),
        }
    }

    fn without(self, other: Self) -> Self {
        Self {
            starts: self.starts - other.starts,
            ends: self.ends - other.ends,
            others: self.others & !other.others,
        }
    }

    fn columns(self) -> impl Iterator<Item = usize> {
        let others = (0..Column::COUNT).filter(move |&column| self.others.contains(Columns::bit(column)));
        others.chain(self.starts.iter().map(Column::start_tag)).chain(self.ends.iter().map(Column::end_tag))
    }
}

fn tag_kind(column: usize) -> Option<Kind> {
    Some(Kind((column.checked_sub(Column::COUNT)? / 2) as u16))
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    Do(Op, OriginId),
    If(GuardId, OriginId, Box<[Step]>, Box<[Step]>),
    Using(StateId),
}

/// Calls `visit` on every step, those in branches too.
fn walk(steps: &[Step], visit: &mut impl FnMut(&Step)) {
    for step in steps {
        visit(step);
        if let Step::If(_, _, then, otherwise) = step {
            walk(then, visit);
            walk(otherwise, visit);
        }
    }
}

pub(super) fn compile(compiler: &mut Compiler<'_>, names: &Names) -> (Machine, Flags, Graph) {
    let mut lowering = lower::Lowering::new(compiler);
    lowering.lower_states();
    let within = lowering.within();
    let (initial, fragment) = (lowering.entry("initial"), lowering.entry("fragment"));
    let lower::Lowering { compiler, states, flags, stack_tests, guards, next_bit, .. } = lowering;
    let stack_bits = stack_tests.assign_bits(next_bit, &mut compiler.pool);

    let graph = Graph::of(compiler, &states, initial);
    let roots = [initial, fragment].into_iter().chain(within.iter().map(|(_, state)| *state));
    // A state that failed to parse would make others look unreachable.
    if compiler.problems.is_empty() {
        checks::check_rules(compiler, &states, roots.collect());
    }
    let tie = tie::tie(compiler, &flags);
    let cells = cells::build(compiler, names, &states, guards, &stack_bits, tie.as_ref());
    let cells = cells.inspect(|cells| checks::check_progress(compiler, &states, cells)).unwrap_or_default();

    let mut machine = Machine {
        states: cells.states.into(),
        initial,
        fragment,
        cells: cells.cells.into(),
        programs: cells.programs.into(),
        ops: cells.ops.into(),
        op_origins: cells.origins.into(),
        frames: Vec::new().into(),
        adoption_blocks: Default::default(),
        adoption_scope: Default::default(),
        foster_from: Default::default(),
        foster_before: Default::default(),
        foster_within: Default::default(),
        tie,
        must_close: Default::default(),
        unclosed: Message::default(),
        duplicate: Message::default(),
        cutoff: Message::default(),
        unkept: Default::default(),
        wrong_scheme: Default::default(),
        unknown: Default::default(),
    };
    settings(compiler, &mut machine);
    let frames =
        compiler.vocabulary.all().map(|kind| frame_rule(compiler, &machine, &stack_bits, &within, kind));
    machine.frames = frames.collect::<Vec<_>>().into();
    (machine, flags, graph)
}

/// The parameters of the built-in algorithms, and the messages that no state gives. The last line wins.
fn settings(compiler: &mut Compiler<'_>, machine: &mut Machine) {
    let set = |compiler: &mut Compiler<'_>, list| {
        let kinds = compiler.kinds(list);
        compiler.pool.set(kinds)
    };
    for statement in compiler.statements_from_base() {
        match &statement.form {
            Form::Adoption { blocks, scope } => {
                (machine.adoption_blocks, machine.adoption_scope) =
                    (set(compiler, blocks), set(compiler, scope));
            }
            Form::Foster { from, before, inside } => {
                machine.foster_from = set(compiler, from);
                machine.foster_before = set(compiler, before);
                machine.foster_within = set(compiler, inside);
            }
            Form::Message { topic, list, text, code } => {
                let message = Message {
                    text: compiler.pool.sentence(code.as_ref().unwrap_or(&topic.text), &text.text),
                    origin: compiler.origin(statement.span),
                };
                match (topic.text.as_str(), list) {
                    ("unclosed", Some(list)) => {
                        (machine.unclosed, machine.must_close) = (message, set(compiler, list))
                    }
                    ("duplicate", None) => machine.duplicate = message,
                    ("cutoff", None) => machine.cutoff = message,
                    ("unkept", None) => machine.unkept = message.text,
                    ("scheme", None) => machine.wrong_scheme = message.text,
                    ("unknown", None) => machine.unknown = message.text,
                    _ => compiler.report(super::Problem::new(
                        topic.span,
                        "expected `unclosed` and a list, `duplicate`, `cutoff`, `unkept`, `scheme` or `unknown`",
                    )),
                }
            }
            _ => {}
        }
    }
}

fn frame_rule(
    compiler: &Compiler<'_>,
    machine: &Machine,
    stack_bits: &StackBits,
    within: &[(Kinds, StateId)],
    kind: Kind,
) -> FrameRule {
    let is_in = |set| compiler.pool.contains(set, kind);
    let mut rule = FrameRule {
        // The bits that belong to no frame pass through, so that a whole status word can be updated alike.
        inherits: !(Status::FOREIGN
            | Status::WITHIN
            | Status::IN_FORMATTING.only_if(is_in(machine.adoption_scope))),
        sets: Status::ALWAYS
            | Status::FOREIGN.only_if(compiler.vocabulary.namespace(kind) != Namespace::Html),
        held_under: Status::ALWAYS.only_if(is_in(machine.foster_before))
            | Status::IN_FORMATTING.only_if(is_in(machine.adoption_blocks) && !is_in(machine.adoption_scope)),
        within: within
            .iter()
            .find(|(kinds, _)| kinds.contains(kind))
            .map_or(StateId::NONE, |(_, state)| *state),
    };
    rule.sets |= Status::WITHIN.only_if(rule.within != StateId::NONE);
    for (bit, test) in &stack_bits.inherited {
        rule.sets |= Status::bit(*bit).only_if(test.open.contains(kind));
        rule.inherits &= !Status::bit(*bit).only_if(test.until.contains(kind));
    }
    rule
}

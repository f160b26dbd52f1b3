//! The states: `lower` resolves their rules, `checks` looks for mistakes, `cells` specializes the rules
//! for each token, and `quick` folds common programs into one operation.

mod actions;
mod cells;
mod checks;
mod graph;
mod guards;
mod lower;
mod quick;

use std::collections::HashMap;

pub use graph::Graph;
pub(super) use lower::flag;

use super::Compiler;
use super::diagnostics::Span;
use super::kinds::Kinds;
use super::syntax::Form;
use crate::tables::{
    self, Column, FrameRule, Kind, Machine, Message, Names, Namespace, Op, OriginId, StateId, Test, status,
};

/// The bit of each flag in the status word.
pub type Flags = HashMap<String, u8>;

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
    guard: Option<Guard>,
    body: Vec<Step>,
}

/// The tokens that a rule's patterns match.
#[derive(Clone, Copy)]
struct Tokens {
    starts: Kinds,
    ends: Kinds,
    /// One bit for each [`Column`].
    others: u8,
}

impl Tokens {
    const NONE: Self = Self { starts: Kinds::NONE, ends: Kinds::NONE, others: 0 };

    fn has(&self, column: usize) -> bool {
        match tag_kind(column) {
            None => self.others >> column & 1 != 0,
            Some(kind) if column == Column::start_tag(kind) => self.starts.contains(kind),
            Some(kind) => self.ends.contains(kind),
        }
    }
}

fn tag_kind(column: usize) -> Option<Kind> {
    Some(Kind((column.checked_sub(Column::COUNT)? / 2) as u16))
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    Do(Op, OriginId),
    If(Guard, OriginId, Vec<Step>, Vec<Step>),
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

#[derive(Clone, PartialEq, Eq, Hash)]
enum Guard {
    Known(bool),
    Test(Test),
    /// The token's name is in the set; each cell knows the answer.
    This(tables::Set),
    Not(Box<Guard>),
    All(Vec<Guard>),
    Any(Vec<Guard>),
}

/// "One of `open` is on the stack, with none of `until` above it."
#[derive(PartialEq)]
struct StackTest {
    open: Kinds,
    until: Kinds,
}

pub(super) fn compile(compiler: &mut Compiler<'_>, names: &Names) -> (Machine, Flags, Graph) {
    let mut lowering = lower::Lowering::new(compiler);
    lowering.lower_states();
    let within = lowering.within();
    let (initial, fragment) = (lowering.entry("initial"), lowering.entry("fragment"));
    let lower::Lowering { compiler, states, flags, stack_tests, current_bits, .. } = lowering;

    let graph = Graph::of(compiler, &states, initial);
    let roots = [initial, fragment].into_iter().chain(within.iter().map(|(_, state)| *state));
    // A state that failed to parse would make others look unreachable.
    if compiler.problems.is_empty() {
        checks::check_rules(compiler, &states, roots.collect());
    }
    let cells = cells::build(compiler, names, &states, &current_bits);
    checks::check_progress(compiler, &states, &cells);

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
        must_close: Default::default(),
        unclosed: Message::default(),
        duplicate: Message::default(),
        cutoff: Message::default(),
    };
    settings(compiler, &mut machine);
    let frames =
        compiler.vocabulary.all().map(|kind| frame_rule(compiler, &machine, &stack_tests, &within, kind));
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
            Form::Message { topic, list, text } => {
                let message = Message {
                    text: compiler.pool.string(&text.text),
                    origin: compiler.origin(statement.span),
                };
                match (topic.text.as_str(), list) {
                    ("unclosed", Some(list)) => {
                        (machine.unclosed, machine.must_close) = (message, set(compiler, list))
                    }
                    ("duplicate", None) => machine.duplicate = message,
                    ("cutoff", None) => machine.cutoff = message,
                    _ => compiler.report(super::Problem::new(
                        topic.span,
                        "expected `unclosed` and a list, `duplicate` or `cutoff`",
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
    stack_tests: &[(u8, StackTest)],
    within: &[(Kinds, StateId)],
    kind: Kind,
) -> FrameRule {
    let is_in = |set| compiler.pool.contains(set, kind);
    let bit_if = |condition: bool, bit: u64| if condition { bit } else { 0 };
    let mut rule = FrameRule {
        // The bits that belong to no frame pass through, so that a whole status word can be updated alike.
        inherits: !(status::FOREIGN
            | status::WITHIN
            | bit_if(is_in(machine.adoption_scope), status::IN_FORMATTING)),
        sets: status::ALWAYS
            | bit_if(compiler.vocabulary.namespace(kind) != Namespace::Html, status::FOREIGN),
        held_under: bit_if(is_in(machine.foster_before), status::ALWAYS)
            | bit_if(is_in(machine.adoption_blocks) && !is_in(machine.adoption_scope), status::IN_FORMATTING),
        within: within
            .iter()
            .find(|(kinds, _)| kinds.contains(kind))
            .map_or(StateId::NONE, |(_, state)| *state),
    };
    rule.sets |= bit_if(rule.within != StateId::NONE, status::WITHIN);
    for (bit, test) in stack_tests {
        rule.sets |= bit_if(test.open.contains(kind), 1 << bit);
        rule.inherits &= !bit_if(test.until.contains(kind), 1 << bit);
    }
    rule
}

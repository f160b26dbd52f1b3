//! Resolves the names of states, flags and procedures, and the patterns of rules.

use std::collections::HashMap;

use super::bits::StackTests;
use super::guard_table::{GuardId, Guards};
use super::{Columns, Flags, Rule, State, Tokens};
use crate::compiler::Compiler;
use crate::compiler::diagnostics::{Problem, Span};
use crate::compiler::kinds::Kinds;
use crate::compiler::syntax::{self, Action, Command, Form, NameList, Pattern, StateRule, Word};
use crate::compiler::vocabulary::root_of;
use crate::tables::{Column, Namespace, Op, OriginId, StateId, Status};

const MAX_STATES: usize = 200;

/// `cdata` is no token but the question whether `<![CDATA[` opens a section, so `_` leaves it out.
const TOKENS: [(&str, Columns); 9] = [
    ("text", only(Column::Text).union(only(Column::Space))),
    ("space", only(Column::Space)),
    ("null", only(Column::Null)),
    ("comment", only(Column::Comment)),
    ("pi", only(Column::Instruction)),
    ("doctype", only(Column::Doctype)),
    ("cdata", only(Column::Cdata)),
    ("eof", only(Column::Eof)),
    ("_", only(Column::Cdata).complement()),
];

const fn only(column: Column) -> Columns {
    Columns::bit(column as usize)
}

/// What a command stands for.
#[derive(Clone, Copy)]
pub enum Meaning<'a> {
    Do(Op),
    Using(StateId),
    Inline(&'a [Action]),
}

pub(super) struct Lowering<'c, 'a> {
    pub compiler: &'c mut Compiler<'a>,
    pub states: Vec<State>,
    pub flags: Flags,
    /// The first bit of the status word that no flag has.
    pub next_bit: u32,
    pub stack_tests: StackTests,
    pub guards: Guards,
    /// By their address in the syntax tree.
    pub(super) lowered_guards: HashMap<*const syntax::Guard, GuardId>,
    pub(super) lowered_commands: HashMap<*const Command, Option<Meaning<'a>>>,
    pub(super) procedures: HashMap<&'a str, &'a [Action]>,
    /// The procedures being inlined.
    pub(super) calls: Vec<&'a [Action]>,
    /// How many of each there are so far, with procedures inlined.
    pub(super) commands: usize,
    pub(super) branches: usize,
    /// Of the rule being lowered.
    pub(super) origin: OriginId,
}

impl<'c, 'a> Lowering<'c, 'a> {
    pub fn new(compiler: &'c mut Compiler<'a>) -> Self {
        let mut lowering = Self {
            compiler,
            states: Vec::new(),
            flags: Flags::default(),
            stack_tests: StackTests::default(),
            guards: Guards::new(),
            lowered_guards: HashMap::new(),
            lowered_commands: HashMap::new(),
            procedures: HashMap::new(),
            calls: Vec::new(),
            commands: 0,
            branches: 0,
            origin: OriginId::default(),
            next_bit: Status::FIRST_FREE,
        };
        lowering.declare();
        lowering
    }

    /// A later file adds rules to a state and replaces a procedure; within one file a name stands once.
    fn declare(&mut self) {
        let mut seen = HashMap::new();
        let mut once = |compiler: &mut Compiler<'_>, what: &'static str, name: &'a Word| {
            if let Some(first) = seen.insert((what, name.span.file, &name.text), name.span) {
                let problem = Problem::new(name.span, format!("the {what} `{}` is defined twice", name.text));
                compiler.report(problem.help(format!("the first is at {}", compiler.place(first))));
            }
        };
        for statement in self.compiler.statements_from_base() {
            match &statement.form {
                Form::Flags(names) => {
                    for name in names {
                        once(self.compiler, "flag", name);
                        if !self.flags.0.contains_key(&name.text) {
                            let bit = self.take_bit(name.span);
                            self.flags.0.insert(name.text.clone(), bit);
                        }
                    }
                }
                Form::Procedure { name, body } => {
                    once(self.compiler, "procedure", name);
                    self.procedures.insert(&name.text, body);
                }
                Form::State { name, .. } => {
                    once(self.compiler, "state", name);
                    if self.find_state(&name.text).is_some() {
                        continue;
                    }
                    if self.states.len() == MAX_STATES {
                        self.report(Problem::new(
                            name.span,
                            format!("more states than the limit of {MAX_STATES}"),
                        ));
                        return;
                    }
                    self.states.push(State {
                        name: name.text.clone(),
                        span: name.span,
                        base: None,
                        rules: Vec::new(),
                    });
                }
                _ => {}
            }
        }
    }

    pub fn lower_states(&mut self) {
        for statement in self.compiler.statements() {
            let Form::State { name, base, rules } = &statement.form else { continue };
            let Some(id) = self.find_state(&name.text) else { continue };
            self.states[usize::from(id.0)].rules.reserve(rules.len());
            for rule in rules {
                let rule = self.rule(rule);
                self.states[usize::from(id.0)].rules.push(rule);
            }
            if let Some(word) = base
                && let Some(base) = self.state(word)
            {
                let mut ancestors =
                    std::iter::successors(Some(base), |state| self.states[usize::from(state.0)].base);
                if ancestors.any(|ancestor| ancestor == id) {
                    self.report(Problem::new(
                        word.span,
                        format!("`{}` extends itself, in a cycle", name.text),
                    ));
                } else {
                    self.states[usize::from(id.0)].base.get_or_insert(base);
                }
            }
        }
    }

    /// The `within` lines, in the order in which they are tried.
    pub fn within(&mut self) -> Vec<(Kinds, StateId)> {
        let lines = self.compiler.statements().filter_map(|statement| match &statement.form {
            Form::Within { list, state } => Some((self.compiler.kinds(list), self.state(state)?)),
            _ => None,
        });
        lines.collect()
    }

    /// A state in which the machine starts. Fragments start in `initial` too if there is no `fragment`.
    pub fn entry(&mut self, name: &str) -> StateId {
        self.find_state(name).unwrap_or_else(|| {
            // After another mistake, it may only have failed to parse.
            if name == "initial" && self.compiler.problems.is_empty() {
                let problem = Problem::new(self.states[0].span, "there is no state `initial`");
                self.report(problem.help("a document starts in the state of that name"));
            }
            StateId::NONE
        })
    }

    fn rule(&mut self, rule: &'a StateRule) -> Rule {
        self.origin = self.compiler.origin(rule.span);
        let names = self.compiler.vocabulary.elements_in(Namespace::Html);
        let mut tokens = Tokens::NONE;
        for pattern in &rule.patterns {
            match pattern {
                Pattern::Start(list) => tokens.starts = tokens.starts | (self.tags(list) & names),
                Pattern::End(list) => tokens.ends = tokens.ends | (self.tags(list) & names),
                Pattern::Other(word) => match TOKENS.iter().find(|(name, _)| *name == word.text) {
                    Some(&("_", others)) => {
                        tokens = Tokens { starts: names, ends: names, others: tokens.others | others }
                    }
                    Some((_, others)) => tokens.others |= *others,
                    None => self.report(
                        Problem::new(word.span, format!("unknown token `{}`", word.text))
                            .help(format!("a start tag is written `<{}>`", word.text))
                            .suggest(&word.text, TOKENS.map(|(name, _)| name)),
                    ),
                },
            }
        }
        let guard = rule.guard.as_ref().map(|guard| self.guard(guard));
        Rule { span: rule.span, origin: self.origin, tokens, guard, body: self.block(&rule.body, 0) }
    }

    fn tags(&mut self, list: &NameList) -> Kinds {
        let prefixes = list.items.iter().filter_map(|item| item.namespace.as_ref());
        for prefix in prefixes.filter(|prefix| root_of(&prefix.text).is_some()) {
            let problem = Problem::new(prefix.span, "a tag has no namespace until a rule opens it");
            self.report(problem.help("write the name alone, in the state `in_foreign_content`"));
        }
        self.compiler.kinds(list)
    }

    fn find_state(&self, name: &str) -> Option<StateId> {
        self.states.iter().position(|state| state.name == name).map(|index| StateId(index as u8))
    }

    pub(super) fn state(&mut self, name: &Word) -> Option<StateId> {
        let found = self.find_state(&name.text);
        if found.is_none() {
            let known = self.states.iter().map(|state| state.name.as_str());
            let problem = Problem::new(name.span, format!("unknown state `{}`", name.text));
            self.compiler.problems.push_unknown(problem, &name.text, known);
        }
        found
    }

    fn take_bit(&mut self, span: Span) -> u8 {
        if self.next_bit == u64::BITS {
            let limit = u64::BITS - Status::FIRST_FREE;
            self.report(Problem::new(span, format!("more flags than the limit of {limit}")));
        }
        self.next_bit += 1;
        (self.next_bit - 1).min(u64::BITS - 1) as u8
    }

    pub(super) fn report(&mut self, problem: Problem) {
        self.compiler.report(problem);
    }
}

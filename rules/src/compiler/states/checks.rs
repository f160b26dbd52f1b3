//! Mistakes in the states that no single rule shows. One function a check.

use std::collections::HashSet;

use super::cells::Cells;
use super::{Rule, State, Step, Tokens, walk};
use crate::compiler::Compiler;
use crate::compiler::diagnostics::Problem;
use crate::tables::{Column, Op, OriginId, StateId};

pub(super) fn check_rules(compiler: &mut Compiler<'_>, states: &[State], roots: Vec<StateId>) {
    unreachable_states(compiler, states, roots);
    let problems = returns_without_call(states)
        .chain(states.iter().flat_map(shadowed_rules))
        .chain(rules(states).filter_map(output_after_text));
    for problem in problems {
        if compiler.is_editable(problem.span) {
            compiler.report(problem);
        }
    }
}

fn rules(states: &[State]) -> impl Iterator<Item = &Rule> {
    states.iter().flat_map(|state| &state.rules)
}

/// The states whose rules can run once one of `pending` is entered.
fn reach(states: &[State], mut pending: Vec<StateId>) -> Vec<bool> {
    let mut reached = vec![false; states.len()];
    while let Some(id) = pending.pop() {
        let index = usize::from(id.0);
        if id == StateId::NONE || std::mem::replace(&mut reached[index], true) {
            continue;
        }
        pending.extend(states[index].base);
        for rule in &states[index].rules {
            walk(&rule.body, &mut |step| match *step {
                Step::Using(next) => pending.push(next),
                Step::Do(Op::Goto(next) | Op::Enter(next) | Op::Call(next) | Op::Within(next), _) => {
                    pending.push(next)
                }
                _ => {}
            });
        }
    }
    reached
}

fn unreachable_states(compiler: &mut Compiler<'_>, states: &[State], roots: Vec<StateId>) {
    for (state, reached) in states.iter().zip(reach(states, roots)) {
        if !reached && compiler.is_editable(state.span) {
            let others = states.iter().map(|other| other.name.as_str()).filter(|name| *name != state.name);
            let problem = Problem::new(state.span, format!("the state `{}` is unreachable", state.name))
                .help("enter it with `goto`, `enter` or `call`, or remove it");
            compiler.problems.push_unknown(problem, &state.name, others);
        }
    }
}

fn returns_without_call(states: &[State]) -> impl Iterator<Item = Problem> {
    let mut called = Vec::new();
    for rule in rules(states) {
        walk(&rule.body, &mut |step| {
            if let Step::Do(Op::Call(state), _) = step {
                called.push(*state);
            }
        });
    }
    let returns = |rule: &&Rule| {
        let mut found = false;
        walk(&rule.body, &mut |step| found |= matches!(step, Step::Do(Op::Return, _)));
        found
    };
    let uncalled = states.iter().zip(reach(states, called)).filter(|(_, called)| !called);
    uncalled.flat_map(move |(state, _)| {
        state.rules.iter().filter(returns).map(|rule| {
            Problem::new(rule.span, format!("`return` without `call`: nothing calls `{}`", state.name))
                .help("enter the state with `call`, or leave it with `goto`")
        })
    })
}

/// Within one file: an extending file shadows on purpose.
fn shadowed_rules(state: &State) -> Vec<Problem> {
    let mut problems = Vec::new();
    for block in state.rules.chunk_by(|a, b| a.span.file == b.span.file) {
        let mut taken = Tokens::NONE;
        for rule in block {
            let Tokens { starts, ends, others } = rule.tokens;
            let matches_some = !starts.is_empty() || !ends.is_empty() || !others.is_empty();
            if matches_some
                && starts.is_within(taken.starts)
                && ends.is_within(taken.ends)
                && taken.others.contains(others)
            {
                let problem =
                    Problem::new(rule.span, "this rule is shadowed: earlier rules take all its tokens");
                problems.push(problem.help("the first match wins, so move it up or remove it"));
            }
            if rule.guard.is_none() {
                taken = Tokens {
                    starts: taken.starts | starts,
                    ends: taken.ends | ends,
                    others: taken.others | others,
                };
            }
        }
    }
    problems
}

/// Text streams: the rest of a run goes where its first piece went, so that place must still be current.
fn output_after_text(rule: &Rule) -> Option<Problem> {
    fn follows_put(steps: &[Step], put: &mut bool) -> bool {
        steps.iter().any(|step| match step {
            Step::If(_, _, then, otherwise) => {
                let mut other = *put;
                let found = follows_put(then, put) || follows_put(otherwise, &mut other);
                *put |= other;
                found
            }
            Step::Do(Op::Put | Op::PutCollapsed | Op::PutIn(_), _) | Step::Using(_) => {
                std::mem::replace(put, true)
            }
            Step::Do(
                Op::Done | Op::Raise(_) | Op::Lower(_) | Op::Report(_) | Op::Goto(_) | Op::Enter(_),
                _,
            ) => false,
            _ => *put,
        })
    }
    let takes_text =
        [Column::Text, Column::Space, Column::Null].iter().any(|&column| rule.tokens.has(column as usize));
    (takes_text && follows_put(&rule.body, &mut false)).then(|| {
        Problem::new(rule.span, "this rule goes on after it may have put text")
            .help("text may arrive in pieces, so only `set`, `unset`, `report`, `goto` and `enter` can follow `put` or `using`")
    })
}

/// Finds a token that `again` hands round a ring of states for ever. A ring that depends on a guard or
/// on the stack is left to the runtime, which stops it with an error.
pub(super) fn check_progress(compiler: &mut Compiler<'_>, states: &[State], cells: &Cells) {
    let mut stuck = HashSet::new();
    for column in 0..cells.row_len {
        let next = Vec::from_iter((0..states.len()).map(|state| handed_on(cells, state, column)));
        // By state: the walk that came there first. A walk that meets itself has found a ring.
        let mut walks = vec![None; states.len()];
        for walk in 0..states.len() {
            let mut at = walk;
            while let (None, Some((to, _))) = (walks[at], next[at]) {
                (walks[at], at) = (Some(walk), to);
            }
            while let Some((to, origin)) = next[at].filter(|_| walks[at] == Some(walk)) {
                stuck.insert(origin);
                (walks[at], at) = (Some(usize::MAX), to);
            }
        }
    }
    for rule in rules(states).filter(|rule| stuck.contains(&rule.origin)) {
        if compiler.is_editable(rule.span) {
            let problem =
                Problem::new(rule.span, "`again` cannot progress here: the token comes back to this rule");
            compiler.report(problem.help("go to a state that takes the token, or end with `ignore`"));
        }
    }
}

/// The state that surely gets a cell's token again, with the stack as it was, and the rule that hands it on.
fn handed_on(cells: &Cells, mut state: usize, column: usize) -> Option<(usize, OriginId)> {
    let start =
        cells.programs.get(usize::from(cells.cells[state * cells.row_len + column].0))?.start as usize;
    for (op, origin) in cells.ops[start..].iter().zip(&cells.origins[start..]) {
        match op {
            Op::Again => return Some((state, *origin)),
            Op::Goto(next) | Op::Enter(next) | Op::Call(next) => state = usize::from(next.0),
            Op::Report(_)
            | Op::Raise(_)
            | Op::Lower(_)
            | Op::Put
            | Op::Write(_)
            | Op::Leaf(_)
            | Op::Foster => {}
            _ => break,
        }
    }
    None
}

//! The writer's roles that hold only if a parser reads the element in a way of its own.
//!
//! Text that is written raw, in an element that is read as markup, would become markup.

use std::collections::HashMap;

use super::Compiler;
use super::kinds::{Kinds, Selection};
use crate::tables::{Column, Kind, Machine, Mode, Op, Role};

/// For some roles, the elements of the role's category that no parser reads as the role says.
pub type Misfits = Vec<(Role, Kinds)>;

impl Compiler<'_> {
    /// The elements that have a role, which are those of its category but for the misfits.
    pub(super) fn holders(&mut self, role: Role, category: &str) -> Selection {
        let listed = self.role(category);
        match self.misfits.iter().find(|(own, _)| *own == role) {
            Some(&(_, misfits)) => listed.among(listed.maybe() - misfits),
            None => listed,
        }
    }

    /// Browsers vouch for the shipped names of a category. Any other needs a state that reads it so.
    pub(super) fn find_misfits(&mut self, machine: &Machine) -> Misfits {
        let reads_raw = |op| matches!(op, Op::Tokenize(Mode::Rawtext | Mode::ScriptData | Mode::Plaintext));
        let only_if_scripting = self.role_as_shipped("raw_text_if_scripting");
        let misfits = Role::CATEGORIES.into_iter().filter_map(|(role, category)| {
            let (reads_so, never): (fn(Op) -> bool, _) = match role {
                Role::RawText => (reads_raw, only_if_scripting),
                Role::RawTextIfScripting => (reads_raw, Kinds::NONE),
                Role::EatsNewline => (|op| op == Op::SkipNewline, Kinds::NONE),
                _ => return None,
            };
            let added = self.role(category).maybe() - self.role_as_shipped(category);
            let html = (added - never).iter().filter(|kind| kind.index() < self.vocabulary.html_kinds);
            Some((role, added - whose_start_tag_may(machine, html, reads_so)))
        });
        misfits.filter(|(_, kinds)| !kinds.is_empty()).collect()
    }
}

/// The kinds whose start tag can lead to such an op in some state.
fn whose_start_tag_may(machine: &Machine, kinds: impl Iterator<Item = Kind>, is_op: fn(Op) -> bool) -> Kinds {
    let mut answers = HashMap::new();
    let mut may = |cell: usize| {
        let Some(program) = machine.cells.get(cell).and_then(|&id| machine.program(id)) else { return false };
        *answers.entry(program.start).or_insert_with(|| ops_from(machine, program.start).any(is_op))
    };
    kinds
        .filter(|&kind| machine.states.iter().any(|state| may(state.row as usize + Column::start_tag(kind))))
        .collect()
}

/// All the ops of a cell. Jumps only go forward, so it ends at the first `Done` that none passes.
fn ops_from(machine: &Machine, start: u32) -> impl Iterator<Item = Op> {
    let mut furthest = start;
    (start..).zip(&machine.ops[start as usize..]).map_while(move |(at, &op)| {
        if let Op::Jump(to) | Op::JumpIf { to, .. } = op {
            furthest = furthest.max(to);
        }
        (op != Op::Done || at < furthest).then_some(op)
    })
}

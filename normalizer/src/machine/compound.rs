//! Start tags that amount to more than one common operation. Many still need no interpreter: a document's
//! first, those that close an element or change the state first, and those of SVG and MathML.

use std::ops::ControlFlow;

use normalizer_rules::tables::{Column, Compound, Op, Opening, Program, Quick, Set, StateId, Target};

use super::stack::Marks;
use super::{Machine, Pass};
use crate::event::{Class, Flags, Item};
use crate::shortcuts::Shortcuts;

impl Machine {
    /// Either takes a start tag, and breaks with whether the tokenizer may go on, or continues with the opening that
    /// is left to do and the state after it. The tag's attributes are at the end of the tape.
    #[inline(never)]
    pub(super) fn take_compound_tag<'t>(
        &mut self,
        pass: &mut Pass<'t>,
        program: &'t Program,
        tag: Item<'_>,
        first_attribute: usize,
    ) -> ControlFlow<bool, (Opening, StateId)> {
        let (tables, column) = (pass.input.tables, Column::start_tag(tag.name.kind()));
        let mut first = self.after_prologue(pass, program, column, tag.start);
        let then = |program: &Program| &tables.machine.programs[usize::from(program.then.0)];
        let start = loop {
            let path = tables.machine.path(first, self.status_word() | tag.status());
            let Some(program) = path.filter(|_| pass.input.may(Shortcuts::COMPOUND_TAGS)) else {
                break first.start;
            };
            let is_too_deep = self.stack.height() >= pass.budget.limits.depth;
            let compound = match program.quick {
                Quick::Combines(compound) => compound,
                Quick::Opens(opening) if !is_too_deep => {
                    return ControlFlow::Continue((opening, program.next));
                }
                Quick::Opens(_) | Quick::Interpret | Quick::HandOn | Quick::JustReturn => break first.start,
                Quick::JustPut | Quick::JustCollapse | Quick::Closes(_) => break first.start,
            };
            first = match compound {
                Compound::CloseFirst => match tables.machine.ops[program.start as usize] {
                    Op::Close { target: Target::AnyOf(set), .. }
                        if self.close_simply(pass, set, tag.start) =>
                    {
                        then(program)
                    }
                    _ => break program.start,
                },
                Compound::IfNotActive if self.formatting.find(&pass.input, tag.name).is_some() => {
                    break program.start;
                }
                Compound::OpenRawText(_) => break first.start,
                Compound::IfNotActive => then(program),
                Compound::GoAgain | Compound::UnmarkAndGoAgain => {
                    if compound == Compound::UnmarkAndGoAgain {
                        self.clear_marker();
                    }
                    self.go(tables, program.next);
                    self.program_for(tables, column)
                }
                Compound::OpenForeign | Compound::LeafForeign => {
                    let attributes = &self.draft.tape.attributes[first_attribute..];
                    if is_too_deep || attributes.iter().any(|attr| attr.may_be_respelled(tables)) {
                        break first.start;
                    }
                    self.open_foreign(pass, tag, first_attribute, compound == Compound::LeafForeign);
                    return ControlFlow::Break(true);
                }
            };
        };
        // The tape may start over while the interpreter runs.
        let mut attributes = std::mem::take(&mut self.attributes);
        attributes.clear();
        self.draft.tape.attributes.drain(first_attribute..).for_each(|attr| attributes.push(attr));
        let goes_on =
            self.interpret_token(pass, Class::Start, Item { attributes: &attributes, ..tag }, start);
        self.attributes = attributes;
        ControlFlow::Break(goes_on)
    }

    /// Pops up to and with an element of a set. Returns false if it stopped at one that may release events.
    fn close_simply(&mut self, pass: &mut Pass<'_>, set: Set, at: usize) -> bool {
        while self.stack.height() > 0 && !self.stack.top().has(!Marks::REMEMBERED) {
            let is_last = pass.input.tables.contains(set, self.stack.top().name.kind());
            self.close(pass, Flags::empty(), at..at);
            if is_last {
                return true;
            }
        }
        false
    }

    fn open_foreign(&mut self, pass: &mut Pass<'_>, tag: Item<'_>, first_attribute: usize, is_leaf: bool) {
        let name = self.foreign_name(&pass.input, tag.name);
        self.push(pass.input.tables, name, tag.start, tag.end);
        let attributes = first_attribute..self.draft.tape.attributes.len();
        self.draft.tape.add(Class::Start, &Item { name, ..tag }, attributes);
        if is_leaf {
            self.close(pass, Flags::empty(), tag.end..tag.end);
        }
    }
}

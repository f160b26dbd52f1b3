//! Start tags that amount to more than one common operation. Many still need no interpreter: a document's
//! first, those that close an element or change the state first, and those of SVG and MathML.

use std::ops::ControlFlow;

use normalizer_rules::tables::{Column, Op, Program, Quick, Set, Tables, Target};

use super::Machine;
use super::stack::mark;
use crate::item::{Class, Item};
use crate::pass::Pass;

impl Machine {
    /// The tag's attributes are at the end of the tape. Either takes the tag, and breaks with whether the
    /// tokenizer may go on, or continues with the common operation that is left to do.
    #[inline(never)]
    pub(super) fn take_rare_start<'t>(
        &mut self,
        pass: &mut Pass<'t>,
        program: &'t Program,
        tag: Item<'_>,
        first_attribute: usize,
    ) -> ControlFlow<bool, &'t Program> {
        let (tables, column) = (pass.input.tables, Column::start_tag(tag.name.kind()));
        let mut first = self.after_prologue(pass, program, column, tag.start);
        let then = |program: &Program| &tables.machine.programs[usize::from(program.then.0)];
        let start = loop {
            let Some(program) = tables.machine.path(first, self.status_word() | tag.status()) else {
                break first.start;
            };
            first = match program.quick {
                Quick::CloseFirst => match tables.machine.ops[program.start as usize] {
                    Op::Close { target: Target::AnyOf(set), .. }
                        if self.close_simply(pass, tables, set, tag.start) =>
                    {
                        then(program)
                    }
                    _ => break program.start,
                },
                Quick::IfNotActive if self.formatting.find(&pass.input, tag.name).is_some() => {
                    break program.start;
                }
                Quick::IfNotActive => then(program),
                Quick::GoAgain | Quick::UnmarkAndGoAgain => {
                    if program.quick == Quick::UnmarkAndGoAgain {
                        self.clear_marker();
                    }
                    self.go(tables, program.next);
                    self.program_for(tables, column)
                }
                _ if self.stack.height() >= pass.budget.limits.depth => break first.start,
                Quick::OpenForeign | Quick::LeafForeign => {
                    if self.hold.tape.attributes[first_attribute..]
                        .iter()
                        .any(|attr| pass.input.may_respell(attr))
                    {
                        break first.start;
                    }
                    self.open_foreign(pass, tag, first_attribute, program.quick == Quick::LeafForeign);
                    return ControlFlow::Break(true);
                }
                _ => return ControlFlow::Continue(program),
            };
        };
        // The tape may start over while the interpreter runs.
        let mut attributes = std::mem::take(&mut self.attributes);
        attributes.clear();
        self.hold.tape.attributes.drain(first_attribute..).for_each(|attr| attributes.push(attr));
        let goes_on =
            self.interpret_token(pass, Class::Start, Item { attributes: &attributes, ..tag }, start);
        self.attributes = attributes;
        ControlFlow::Break(goes_on)
    }

    /// Pops up to and with an element of a set. Returns false if it stopped at one that may release events.
    fn close_simply(&mut self, pass: &mut Pass<'_>, tables: &Tables, set: Set, at: usize) -> bool {
        while self.stack.height() > 0 && !self.stack.top().has(!mark::REMEMBERED) {
            let is_last = tables.contains(set, self.stack.top().name.kind());
            self.close(pass, 0, at..at);
            if is_last {
                return true;
            }
        }
        false
    }

    fn open_foreign(&mut self, pass: &mut Pass<'_>, tag: Item<'_>, first_attribute: usize, is_leaf: bool) {
        let name = self.foreign_name(&pass.input, tag.name);
        self.push(pass.input.tables, name, tag.start, tag.end);
        let attributes = (first_attribute as u32, self.hold.tape.attributes.len() as u32);
        self.hold.tape.add(Class::Start, &Item { name, ..tag }, attributes);
        if is_leaf {
            self.close(pass, 0, tag.end..tag.end);
        }
    }
}

//! The machine as the receiver of the tokenizer's quick loop.
//!
//! Usually the status word shows that a token's program amounts to one operation, which is done here.
//! Otherwise the interpreter runs it.

use std::hint::cold_path;
use std::ops::ControlFlow;

use normalizer_rules::tables::{Closing, Column, Opening, Quick, Tables};

use super::stack::Marks;
use super::{Machine, Pass};
use crate::event::{Attr, Class, Flags, Item, Receiver, SavedTag};
use crate::source::Input;

pub struct Quickly<'q, 'i> {
    machine: &'q mut Machine,
    pass: &'q mut Pass<'i>,
    tables: &'i Tables,
    max_depth: usize,
}

impl<'q, 'i> Quickly<'q, 'i> {
    pub fn new(machine: &'q mut Machine, pass: &'q mut Pass<'i>) -> Self {
        Self { machine, tables: pass.input.tables, max_depth: pass.budget.limits.depth, pass }
    }
}

impl<'i> Receiver<'i> for Quickly<'_, 'i> {
    #[inline(always)]
    fn tables(&self) -> &'i Tables {
        self.tables
    }

    #[inline(always)]
    fn input(&mut self) -> &mut Input<'i> {
        &mut self.pass.input
    }

    #[inline(always)]
    fn attributes(&mut self) -> &mut Vec<Attr> {
        &mut self.machine.draft.tape.attributes
    }

    #[inline(always)]
    fn likely_end(&self) -> u32 {
        self.machine.stack.top().name.id()
    }

    #[inline(always)]
    fn start_tag(&mut self, tag: Item<'static>, first_attribute: usize) -> bool {
        let (machine, tables) = (&mut *self.machine, self.tables);
        let program = machine.program_for(tables, Column::start_tag(tag.name.kind()));
        let is_usual =
            program.fits(machine.status_word() | tag.status()) && machine.stack.height() < self.max_depth;
        let (opening, next) = if let (Quick::Opens(opening), true) = (program.quick, is_usual) {
            (opening, program.next)
        } else {
            cold_path();
            match machine.take_compound_tag(self.pass, program, tag.by_value(), first_attribute) {
                ControlFlow::Continue(rest) => rest,
                ControlFlow::Break(goes_on) => return goes_on,
            }
        };
        let attributes = first_attribute..machine.draft.tape.attributes.len();
        if opening == Opening::JustLeaf {
            machine.draft.tape.add(Class::Void, &tag, attributes);
            return true;
        }
        let is_bare = attributes.is_empty();
        machine.push(tables, tag.name, tag.start, tag.end);
        machine.draft.tape.add(Class::Start, &tag, attributes);
        match opening {
            Opening::JustOpen | Opening::JustLeaf => {}
            Opening::OpenAndRemember => machine.remember(self.pass, || {
                if is_bare { SavedTag::Bare } else { SavedTag::InInput(tag.start, tag.end - tag.start) }
            }),
            Opening::OpenAndEnter | Opening::OpenEnterAndMark => {
                machine.enter(tables, next);
                if opening == Opening::OpenEnterAndMark {
                    machine.push_marker();
                }
            }
        }
        true
    }

    #[inline(always)]
    fn end_tag(&mut self, tag: Item<'static>) -> bool {
        let (machine, tables) = (&mut *self.machine, self.tables);
        let (program, top) =
            (machine.program_for(tables, Column::end_tag(tag.name.kind())), *machine.stack.top());
        let forgets = program.quick == Quick::Closes(Closing::CloseAndForget);
        let is_usual = top.name.id() == tag.name.id()
            && program.fits(machine.status_word())
            && (!forgets || machine.formatting.is_simply_last(top.entry));
        let (Quick::Closes(closing), true) = (program.quick, is_usual) else {
            cold_path();
            return machine.interpret_token(self.pass, Class::End, tag, program.start);
        };
        let marks = if forgets { top.marks - Marks::REMEMBERED } else { top.marks };
        if marks.is_empty() {
            machine.stack.frames.pop();
            machine.draft.tape.add(Class::End, &Item { name: top.name, ..tag }, 0..0);
        } else {
            cold_path();
            machine.stack.top_mut().marks = marks;
            machine.close(self.pass, tag.flags, tag.start..tag.end);
        }
        match closing {
            Closing::JustClose => {}
            Closing::CloseAndForget => {
                machine.formatting.pop();
                machine.refresh();
            }
            Closing::CloseAndGo | Closing::CloseUnmarkAndGo => {
                machine.go(tables, program.next);
                if closing == Closing::CloseUnmarkAndGo {
                    machine.clear_marker();
                }
            }
        }
        true
    }

    #[inline(always)]
    fn comment(&mut self, comment: Item<'static>) -> bool {
        let program = self.machine.program_for(self.tables, Column::Comment as usize);
        if !program.fits(self.machine.status_word()) {
            cold_path();
            return self.machine.interpret_token(self.pass, Class::Comment, comment, program.start);
        }
        self.machine.draft.tape.add(Class::Comment, &comment, 0..0);
        true
    }

    #[inline(always)]
    fn text(&mut self, mut text: Item<'static>) {
        if !self.machine.doc.rules.puts_text(self.machine.status_word()) {
            cold_path();
            if !self.machine.puts_space(&self.pass.input, text.start, text.end) {
                return self.machine.text(self.pass, text.by_value());
            }
            text.flags |= Flags::BLANK;
        }
        self.machine.draft.tape.add(Class::Text, &text, 0..0);
    }
}

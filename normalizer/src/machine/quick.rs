//! The machine as the receiver of the tokenizer's quick loop.
//!
//! Usually the status word shows that a token's program amounts to one operation, which is done here.
//! Otherwise the interpreter runs it.

use std::hint::cold_path;
use std::ops::ControlFlow;

use normalizer_rules::tables::{Column, Quick, Tables};

use super::Machine;
use super::stack::mark;
use crate::input::Input;
use crate::item::{Attr, Class, Item, SavedTag, flag};
use crate::pass::Pass;
use crate::tokenizer::quick::Receiver;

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
        &mut self.machine.hold.tape.attributes
    }

    #[inline(always)]
    fn likely_end(&self) -> u32 {
        self.machine.stack.top().name.id()
    }

    #[inline(always)]
    fn wants_start_tag(&mut self) -> bool {
        self.machine.skim.wait.checked_sub(1).map(|wait| self.machine.skim.wait = wait).is_some()
    }

    #[inline(always)]
    fn start_tag(&mut self, tag: Item<'static>, first_attribute: usize) -> bool {
        let (machine, tables) = (&mut *self.machine, self.tables);
        let mut program = machine.program_for(tables, Column::start_tag(tag.name.kind()));
        if !program.fits(machine.status_word() | tag.status()) || machine.stack.height() >= self.max_depth {
            cold_path();
            match machine.take_rare_start(self.pass, program, tag.by_value(), first_attribute) {
                ControlFlow::Continue(common) => program = common,
                ControlFlow::Break(goes_on) => return goes_on,
            }
        }
        let attributes = (first_attribute as u32, machine.hold.tape.attributes.len() as u32);
        if program.quick == Quick::JustLeaf {
            machine.hold.tape.add(Class::Void, &tag, attributes);
            return true;
        }
        machine.push(tables, tag.name, tag.start, tag.end);
        machine.hold.tape.add(Class::Start, &tag, attributes);
        match program.quick {
            Quick::JustOpen => {}
            Quick::OpenAndRemember => {
                let len = if attributes.0 == attributes.1 { 0 } else { tag.end - tag.start };
                machine.remember(self.pass, SavedTag::at(tag.start, len));
            }
            quick => {
                machine.enter(tables, program.next);
                if quick == Quick::OpenEnterAndMark {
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
        let forgets = program.quick == Quick::CloseAndForget;
        if top.name.id() != tag.name.id()
            || !program.fits(machine.status_word())
            || forgets && !machine.formatting.is_simply_last(top.entry)
        {
            cold_path();
            return machine.interpret_token(self.pass, Class::End, tag, program.start);
        }
        let marks = if forgets { top.marks & !mark::REMEMBERED } else { top.marks };
        if marks == 0 {
            machine.stack.frames.pop();
            machine.hold.tape.add(Class::End, &Item { name: top.name, ..tag }, (0, 0));
        } else {
            cold_path();
            machine.stack.top_mut().marks = marks;
            machine.close(self.pass, tag.flags, tag.start..tag.end);
        }
        match program.quick {
            Quick::JustClose => {}
            Quick::CloseAndForget => {
                machine.formatting.pop();
                machine.refresh();
            }
            quick => {
                machine.go(tables, program.next);
                if quick == Quick::CloseUnmarkAndGo {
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
        self.machine.hold.tape.add(Class::Comment, &comment, (0, 0));
        true
    }

    #[inline(always)]
    fn text(&mut self, mut text: Item<'static>) {
        if !self.machine.rules.puts_text(self.machine.status_word()) {
            cold_path();
            if !self.machine.puts_space(&self.pass.input, text.start..text.end) {
                return self.machine.text(self.pass, text.by_value());
            }
            text.flags |= flag::BLANK;
        }
        self.machine.hold.tape.add(Class::Text, &text, (0, 0));
    }
}

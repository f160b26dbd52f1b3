//! What the machine would do with tokens that it has not been given. This is all that skimming knows of it.

use std::ops::Range;

use normalizer_rules::tables::{
    Closing, Column, Compound, Kind, Mode, Name, Opening, Program, Quick, StateId, Status, Tables,
};

use super::formatting::MAX_ALIKE;
use super::stack::{Frame, SHORT_WALK};
use super::{Machine, Pass};
use crate::event::SavedTag;

/// All that decides the machine's next step, between two tokens.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Outlook {
    status: Status,
    state: StateId,
    /// How many formatting elements are active, and the [`kind_bit`] of each.
    active: u8,
    active_kinds: u64,
}

/// An element that its start tag only opens, and whose end tag only undoes that.
pub struct Nested {
    pub inside: Outlook,
    pub is_remembered: bool,
    /// The machine would pin the element.
    pub is_held: bool,
}

/// Kinds may share a bit, which only makes an outlook more cautious.
fn kind_bit(kind: Kind) -> u64 {
    1 << (kind.0 % 64)
}

impl Outlook {
    /// Whether any text, text that is all whitespace, or a comment is only put in the current element.
    pub fn puts(&self, tables: &Tables, column: Column) -> bool {
        let status = self.status | Status::BLANK.only_if(column == Column::Space);
        if column == Column::Text {
            return tables.machine.state(self.state).puts_text(status);
        }
        Self { status, ..*self }.quick(tables, column as usize) == Some(Quick::JustPut)
    }

    pub fn nested(&self, tables: &Tables, kind: Kind) -> Option<Nested> {
        let rules = &tables.machine;
        let path = rules.path(rules.cell(rules.state(self.state), Column::start_tag(kind)), self.status)?;
        let is_clear = self.operation(path) == Some(Quick::Combines(Compound::IfNotActive))
            && self.active_kinds & kind_bit(kind) == 0;
        let Quick::Opens(opening) =
            self.operation(if is_clear { rules.program(path.then)? } else { path })?
        else {
            return None;
        };
        let (rule, is_remembered) = (&rules.frames[kind.index()], opening == Opening::OpenAndRemember);
        let inside = Self {
            status: self.status & rule.inherits
                | rule.sets
                | (Status::ACTIVE | Status::IN_FORMATTING).only_if(is_remembered),
            state: self.state,
            active: self.active + u8::from(is_remembered),
            active_kinds: self.active_kinds | if is_remembered { kind_bit(kind) } else { 0 },
        };
        let closes = |closing| inside.quick(tables, Column::end_tag(kind)) == Some(Quick::Closes(closing));
        let is_undone = match opening {
            Opening::JustLeaf => true,
            Opening::JustOpen => closes(Closing::JustClose),
            // One formatting element too many may push an earlier one off the list.
            Opening::OpenAndRemember => {
                closes(Closing::CloseAndForget) && usize::from(inside.active) <= MAX_ALIKE
            }
            Opening::OpenAndEnter | Opening::OpenEnterAndMark => false,
        };
        let is_held = opening != Opening::JustLeaf && self.status.intersects(rule.held_under);
        (is_undone && !inside.status.contains(Status::WITHIN)).then_some(Nested {
            inside,
            is_remembered,
            is_held,
        })
    }

    /// If an element is only opened, given its raw text and closed again: the mode in which that text is read.
    pub fn raw_text(&self, tables: &Tables, kind: Kind) -> Option<Mode> {
        let (rules, rule) = (&tables.machine, &tables.machine.frames[kind.index()]);
        let path = rules.path(rules.cell(rules.state(self.state), Column::start_tag(kind)), self.status)?;
        let Quick::Combines(Compound::OpenRawText(mode)) = path.quick else { return None };
        let (state, status) = (rules.state(path.next), self.status & rule.inherits | rule.sets);
        let is_undone =
            state.puts_text(status) && rules.cell(state, Column::end_tag(kind)).quick == Quick::JustReturn;
        (is_undone && path.fits(self.status | Status::SELF_CLOSING) && !status.contains(Status::WITHIN))
            .then_some(mode)
    }

    /// The one operation that a token amounts to.
    fn quick(&self, tables: &Tables, column: usize) -> Option<Quick> {
        self.operation(tables.machine.cell(tables.machine.state(self.state), column))
    }

    /// What a program does here, with or without a slash, if that leaves the state as it is.
    fn operation(&self, program: &Program) -> Option<Quick> {
        let fits = program.fits(self.status) && program.fits(self.status | Status::SELF_CLOSING);
        (fits && program.next == StateId::NONE).then_some(program.quick)
    }
}

impl Machine {
    /// The outlook, if the stack is below a height and the current element has no state of its own.
    pub fn outlook(&self, below: usize) -> Option<Outlook> {
        let (status, entries) = (self.status_word(), self.formatting.since_marker());
        (!status.contains(Status::WITHIN) && self.stack.height() < below && entries.len() < SHORT_WALK).then(
            || {
                let active_kinds = entries.iter().fold(0, |kinds, entry| kinds | kind_bit(entry.name.kind()));
                Outlook { status, state: self.doc.state, active: entries.len() as u8, active_kinds }
            },
        )
    }

    /// The current element, if its end tag would do no more than [`Self::pop_skimmed`].
    pub fn simply_closed(&self, tables: &Tables, outlook: &Outlook) -> Option<Name> {
        let Frame { name, marks, .. } = *self.stack.top();
        let pops =
            || outlook.quick(tables, Column::end_tag(name.kind())) == Some(Quick::Closes(Closing::JustClose));
        (marks.is_empty() && self.stack.height() > 0 && pops()).then_some(name)
    }

    pub fn pop_skimmed(&mut self) {
        self.stack.frames.pop();
    }

    /// Gives a frame to a [`Nested`] element that is not held, and whose start tag has been written already.
    pub fn push_skimmed(&mut self, pass: &Pass<'_>, name: Name, tag: Range<usize>, is_remembered: bool) {
        self.push(pass.input.tables, name, tag.start, tag.end);
        if is_remembered {
            self.remember(pass, || SavedTag::InInput(tag.start, tag.len()));
        }
    }
}

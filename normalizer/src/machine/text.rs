//! Text in the machine.
//!
//! The standard treats each character as a token. Here a run is one token, cut only at NULs and, in a state
//! with a rule for `space`, between whitespace and words. When a run goes on in the next piece of input,
//! its rest goes where its start went, without asking the rules again: so chunks cannot change the result.

use normalizer_rules::tables::{Column, Quick, Status};

use super::elements::Destination;
use super::{Current, Machine, Pass};
use crate::event::{Class, Flags, Item};
use crate::shortcuts::Shortcuts;
use crate::source::blocks::words_end;
use crate::source::{Input, Reading, leading_blank, leading_space, space_at, space_end};

#[derive(Clone, Copy, Default, PartialEq)]
enum Piece {
    /// Up to a NUL.
    #[default]
    Whole,
    Space,
    Word,
    Nulls,
}

impl Piece {
    /// How much of `source` is such a piece.
    #[inline(always)]
    fn len(self, source: &[u8], item: &Item<'_>) -> usize {
        let (reading, is_null) = (item.reading(), |at: usize| source[at] == 0 && item.has(Flags::HAS_NULL));
        let first =
            |ends: &dyn Fn(usize) -> bool| (0..source.len()).find(|&at| ends(at)).unwrap_or(source.len());
        match self {
            Self::Whole if !item.has(Flags::HAS_NULL) => source.len(),
            Self::Whole => first(&is_null),
            Self::Space => leading_space(source, reading),
            Self::Word => first(&|at| is_null(at) || space_at(&source[at..], reading).is_some()),
            Self::Nulls => first(&|at| !is_null(at)),
        }
    }
}

/// What was done with the last piece.
#[derive(Clone, Copy, Default)]
pub struct LastText {
    piece: Piece,
    /// Where the piece was put, and whether it was collapsed.
    put: Option<(Destination, bool)>,
    ended_in_space: bool,
}

/// Marks a run that is all whitespace. Returns its bit of the status word.
#[inline(always)]
fn blank_status(pass: &Pass<'_>, item: &mut Item<'_>) -> Status {
    let (bytes, start, end) = item.bytes(&pass.input);
    let (source, reading) = (&bytes[start..end], item.reading());
    if item.has(Flags::CONTINUED | Flags::UNFINISHED) || source.len() > pass.budget.limits.token {
        Status::empty()
    } else if space_end(bytes, start, end, reading) == end {
        item.flags |= Flags::BLANK;
        Status::BLANK
    } else if item.has(Flags::HAS_NULL) && leading_blank(source, reading) == source.len() {
        Status::BLANK
    } else {
        Status::empty()
    }
}

impl Machine {
    /// Whether a whole run is plain whitespace, and is simply put.
    #[inline(never)]
    pub(super) fn puts_space(&self, input: &Input<'_>, start: usize, end: usize) -> bool {
        let (program, end) = (self.program_for(input.tables, Column::Space as usize), end - input.base);
        let path = input.tables.machine.path(program, self.status_word() | Status::BLANK);
        path.is_some_and(|path| path.quick == Quick::JustPut)
            && space_end(input.text.as_bytes(), start - input.base, end, Reading::Literal) == end
    }

    /// Takes a run of text, or a part of one.
    #[inline(never)]
    pub(super) fn text(&mut self, pass: &mut Pass<'_>, mut item: Item<'_>) {
        let blank = blank_status(pass, &mut item);
        let splits = pass.input.tables.machine.state(self.state_for_token()).splits_text;
        if splits || item.has(Flags::HAS_NULL | Flags::CONTINUED) {
            self.text_in_pieces(pass, item.by_value(), blank);
        } else {
            self.piece(pass, Piece::Whole, Column::Text, item, blank);
        }
    }

    #[inline(never)]
    fn text_in_pieces(&mut self, pass: &mut Pass<'_>, item: Item<'_>, blank: Status) {
        let (bytes, start, end) = item.bytes(&pass.input);
        let (source, mut done) = (&bytes[start..end], 0);
        if item.has(Flags::CONTINUED) {
            done = self.doc.last_text.piece.len(source, &item);
            if let Some((place, collapse)) = self.doc.last_text.put.filter(|_| done > 0) {
                self.put_text(pass, item.slice(0, done), place, collapse);
            }
        }
        while done < source.len() && pass.budget.goes_on() {
            let rest = &source[done..];
            let (piece, column) = if rest[0] == 0 && item.has(Flags::HAS_NULL) {
                (Piece::Nulls, Column::Null)
            } else if !pass.input.tables.machine.state(self.state_for_token()).splits_text {
                (Piece::Whole, Column::Text)
            } else if space_at(rest, item.reading()).is_some() {
                (Piece::Space, Column::Space)
            } else {
                (Piece::Word, Column::Text)
            };
            let end = done + piece.len(rest, &item);
            self.piece(pass, piece, column, item.slice(done, end), blank);
            done = end;
        }
    }

    #[inline(always)]
    fn piece(&mut self, pass: &mut Pass<'_>, piece: Piece, column: Column, item: Item<'_>, blank: Status) {
        self.doc.last_text = LastText { piece, ..LastText::default() };
        let program = self.program_for(pass.input.tables, column as usize);
        let program = self.after_prologue(pass, program, column as usize, item.start);
        if program.fits(self.status_word() | blank) && pass.input.may(Shortcuts::QUICK_LOOP) {
            self.put_text(pass, item, Destination::Here, program.quick == Quick::JustCollapse);
        } else {
            let token = &mut Current { status: blank, ..Current::new(Class::Text, column as usize, item) };
            self.interpret(pass, token, program.start);
        }
        self.drain(pass, item.end);
    }

    #[inline(always)]
    pub(super) fn put_text(
        &mut self,
        pass: &mut Pass<'_>,
        item: Item<'_>,
        place: Destination,
        collapse: bool,
    ) {
        self.doc.last_text.put = Some((place, collapse));
        let detoured = self.detour(pass, place, &item);
        if collapse {
            self.put_collapsed(pass, item.by_value());
        } else {
            self.draft.tape.push(&pass.input, Class::Text, &item);
        }
        if detoured {
            self.draft.end_detour(&pass.input, pass.budget, item.end);
        }
    }

    /// Puts text with each run of whitespace as one space. Single spaces stay in their surroundings.
    #[inline(never)]
    fn put_collapsed(&mut self, pass: &mut Pass<'_>, item: Item<'_>) {
        let ((bytes, start, end), reading) = (item.bytes(&pass.input), item.reading());
        let source = &bytes[start..end];
        let mut at = if self.doc.last_text.ended_in_space { leading_space(source, reading) } else { 0 };
        let (mut sent, mut spaces_end) =
            (at, if self.doc.last_text.ended_in_space { at } else { usize::MAX });
        while at < source.len() {
            at = words_end(bytes, start + at, end) - start;
            let len = space_end(bytes, start + at, end, reading) - start - at;
            if len > 0 {
                spaces_end = at + len;
            }
            if len > 0 && source[at..spaces_end] != *b" " {
                if at > sent {
                    self.draft.tape.push(&pass.input, Class::Text, &item.slice(sent, at));
                }
                self.draft.tape.push(&pass.input, Class::Text, &Item::literal(" ", item.start + at));
                sent = spaces_end;
            }
            at += len.max(1);
        }
        if sent < source.len() {
            self.draft.tape.push(&pass.input, Class::Text, &item.slice(sent, source.len()));
        }
        self.doc.last_text.ended_in_space = spaces_end == source.len();
    }
}

//! Text in the machine.
//!
//! The standard treats each character as a token. Here a run is one token, cut only at NULs and, in a state
//! with a rule for `space`, between whitespace and words. When a run goes on in the next piece of input,
//! its rest goes where its start went, without asking the rules again: so chunks cannot change the result.

use std::ops::Range;

use normalizer_rules::tables::{Column, Quick, status};

use super::elements::Place;
use super::{Current, Machine};
use crate::input::Input;
use crate::item::{Class, Item, flag};
use crate::pass::Pass;
use crate::tokenizer::blocks::words_end;
use crate::tokenizer::decode::{Context, leading_blank, leading_space, space_at, space_end};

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
        let (context, is_null) =
            (Context::of_text(item), |at: usize| source[at] == 0 && item.has(flag::HAS_NULL));
        let first =
            |ends: &dyn Fn(usize) -> bool| (0..source.len()).find(|&at| ends(at)).unwrap_or(source.len());
        match self {
            Self::Whole if !item.has(flag::HAS_NULL) => source.len(),
            Self::Whole => first(&is_null),
            Self::Space => leading_space(source, context),
            Self::Word => first(&|at| is_null(at) || space_at(&source[at..], context).is_some()),
            Self::Nulls => first(&|at| !is_null(at)),
        }
    }
}

/// What was done with the last piece.
#[derive(Clone, Copy, Default)]
pub struct LastText {
    piece: Piece,
    /// Where it was put, and whether it was collapsed.
    put: Option<(Place, bool)>,
    ended_in_space: bool,
}

/// Marks a run that is all whitespace. Returns its bit of the status word.
#[inline(always)]
fn blank_status(pass: &Pass<'_>, item: &mut Item<'_>) -> u64 {
    let (bytes, start, end) = item.bytes(&pass.input);
    let (source, context) = (&bytes[start..end], Context::of_text(item));
    if item.has(flag::CONTINUED | flag::UNFINISHED) || source.len() > pass.budget.limits.token {
        0
    } else if space_end(bytes, start, end, context) == end {
        item.flags |= flag::BLANK;
        status::BLANK
    } else if item.has(flag::HAS_NULL) && leading_blank(source, context) == source.len() {
        status::BLANK
    } else {
        0
    }
}

impl Machine {
    /// Whether a whole run is plain whitespace, and is simply put.
    #[inline(never)]
    pub(super) fn puts_space(&self, input: &Input<'_>, span: Range<usize>) -> bool {
        let (program, end) = (self.program_for(input.tables, Column::Space as usize), span.end - input.base);
        input
            .tables
            .machine
            .path(program, self.status_word() | status::BLANK)
            .is_some_and(|path| path.quick == Quick::JustPut)
            && space_end(input.text.as_bytes(), span.start - input.base, end, Context::Literal) == end
    }

    /// Takes a run of text, or a part of one.
    #[inline(never)]
    pub(super) fn text(&mut self, pass: &mut Pass<'_>, mut item: Item<'_>) {
        let blank = blank_status(pass, &mut item);
        let splits = pass.input.tables.machine.states[usize::from(self.state_for_token().0)].splits_text;
        if splits || item.has(flag::HAS_NULL | flag::CONTINUED) {
            self.text_in_pieces(pass, item.by_value(), blank);
        } else {
            self.piece(pass, Piece::Whole, Column::Text, item, blank);
        }
    }

    #[inline(never)]
    fn text_in_pieces(&mut self, pass: &mut Pass<'_>, item: Item<'_>, blank: u64) {
        let (bytes, start, end) = item.bytes(&pass.input);
        let (source, mut done) = (&bytes[start..end], 0);
        if item.has(flag::CONTINUED) {
            done = self.last_text.piece.len(source, &item);
            if let Some((place, collapse)) = self.last_text.put.filter(|_| done > 0) {
                self.put_text(pass, item.slice(0, done), place, collapse);
            }
        }
        while done < source.len() && pass.budget.error.is_none() {
            let rest = &source[done..];
            let (piece, column) = if rest[0] == 0 && item.has(flag::HAS_NULL) {
                (Piece::Nulls, Column::Null)
            } else if !pass.input.tables.machine.states[usize::from(self.state_for_token().0)].splits_text {
                (Piece::Whole, Column::Text)
            } else if space_at(rest, Context::of_text(&item)).is_some() {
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
    fn piece(&mut self, pass: &mut Pass<'_>, piece: Piece, column: Column, item: Item<'_>, blank: u64) {
        self.last_text = LastText { piece, ..LastText::default() };
        let program = self.program_for(pass.input.tables, column as usize);
        let program = self.after_prologue(pass, program, column as usize, item.start);
        if program.fits(self.status_word() | blank) {
            self.put_text(pass, item, Place::Here, program.quick == Quick::JustCollapse);
        } else {
            let token = &mut Current { status: blank, ..Current::new(Class::Text, column as usize, item) };
            self.interpret(pass, token, program.start);
        }
        self.hold.drain(pass, item.end);
    }

    #[inline(always)]
    pub(super) fn put_text(&mut self, pass: &mut Pass<'_>, item: Item<'_>, place: Place, collapse: bool) {
        self.last_text.put = Some((place, collapse));
        let detoured = self.detour(pass, place, &item);
        if collapse {
            self.put_collapsed(pass, item.by_value())
        } else {
            self.hold.send(Class::Text, &item)
        }
        if detoured {
            self.hold.end_detour(pass, item.end);
        }
    }

    /// Puts text with each run of whitespace as one space. Single spaces stay in their surroundings.
    #[inline(never)]
    fn put_collapsed(&mut self, pass: &mut Pass<'_>, item: Item<'_>) {
        let ((bytes, start, end), context) = (item.bytes(&pass.input), Context::of_text(&item));
        let source = &bytes[start..end];
        let mut at = if self.last_text.ended_in_space { leading_space(source, context) } else { 0 };
        let (mut sent, mut spaces_end) = (at, if self.last_text.ended_in_space { at } else { usize::MAX });
        while at < source.len() {
            at = words_end(bytes, start + at, end) - start;
            let len = space_end(bytes, start + at, end, context) - start - at;
            if len > 0 {
                spaces_end = at + len;
            }
            if len > 0 && source[at..spaces_end] != *b" " {
                if at > sent {
                    self.hold.send(Class::Text, &item.slice(sent, at));
                }
                self.hold.send(Class::Text, &Item::literal(" ", item.start + at));
                sent = spaces_end;
            }
            at += len.max(1);
        }
        if sent < source.len() {
            self.hold.send(Class::Text, &item.slice(sent, source.len()));
        }
        self.last_text.ended_in_space = spaces_end == source.len();
    }
}

//! What is open where a part begins, and has to be opened again.

use std::ops::Range;

use crate::convert::markup;
use crate::convert::tape::{Class, Step, Tape};
use crate::sight::Kind;
use crate::words::one_line;

/// A longer heading is cut in the trail, which each part repeats.
const LONGEST_HEADING: usize = 256;
/// A row that is cut later in its cells goes on in the first column.
const MAX_PADDING: usize = 64;

/// How much a part repeats beside the open elements. Each is tried if nothing fits with the one before.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    /// The doctype, the headers of tables, and an empty cell for each that a row has had.
    All,
    /// Only the empty cells.
    Columns,
    /// Nothing, and Markdown and text give up their tables and addresses.
    Least,
}

#[derive(Default)]
pub struct Enclosure {
    /// The doctype and the empty head, by the number of elements around them, once they have passed.
    preamble: [Tape; 2],
    /// The `Open` steps of the open elements. A list's number is that of the item that comes next.
    pub open: Tape,
    /// For each of them, how many cells of it have ended.
    cells: Vec<usize>,
    /// The open tables, each with its index in `open` and its row of headers, once that has ended.
    tables: Vec<(usize, Option<Tape>)>,
    /// The first row of the innermost table, while it is open and has only header cells.
    first_row: Option<Tape>,
    /// The level and the text of the headings that hold here.
    trail: Vec<(u8, String)>,
    open_headings: usize,
}

impl Enclosure {
    /// Moves past a step, or a range of its text.
    pub fn pass(&mut self, tape: &Tape, index: usize, text: Range<usize>) {
        let step = tape.steps[index];
        if let Some(row) = &mut self.first_row {
            match step.class {
                Class::Text => row.push(step, [&tape.first(&step)[text.clone()], "", ""]),
                _ => row.extend(tape, index..index + 1),
            }
        }
        match step.class {
            Class::Open => self.start(tape, index),
            Class::Close => self.end(step.kind),
            Class::Leaf if step.is_in_every_part => self.preamble[0].extend(tape, index..index + 1),
            _ if self.open_headings == 0 || step.kind == Kind::Hidden => {}
            Class::Text => self.add_to_heading(&tape.first(&step)[text]),
            Class::Leaf => self.add_to_heading(" "),
        }
    }

    fn add_to_heading(&mut self, text: &str) {
        if let Some((_, heading)) = self.trail.last_mut() {
            heading.push_str(&text[..text.floor_char_boundary(LONGEST_HEADING - heading.len())]);
        }
    }

    fn start(&mut self, tape: &Tape, index: usize) {
        let step = tape.steps[index];
        match (step.kind, self.open.steps.last_mut()) {
            (Kind::Item, Some(list @ Step { kind: Kind::List { is_numbered: true }, .. })) => {
                list.number = step.number.or(list.number);
            }
            (Kind::Heading(level), _) => {
                self.trail.retain(|(outer, _)| *outer < level);
                self.trail.push((level, String::new()));
                self.open_headings += 1;
            }
            (Kind::Table, _) => {
                self.tables.push((self.cells.len(), None));
                self.first_row = None;
            }
            (Kind::Row, _) if let Some((table, header @ None)) = self.tables.last_mut() => {
                let mut row = Tape::default();
                row.extend(&self.open, *table + 1..self.cells.len());
                row.extend(tape, index..index + 1);
                (*header, self.first_row) = (Some(Tape::default()), Some(row));
            }
            (Kind::Cell { is_header: false }, _)
                if tape.steps.get(index + 1).is_none_or(|next| next.class != Class::Close) =>
            {
                self.first_row = None;
            }
            _ => {}
        }
        self.open.extend(tape, index..index + 1);
        self.cells.push(0);
    }

    fn end(&mut self, kind: Kind) {
        let Some(ended) = self.open.steps.last().copied() else { return };
        self.cells.pop();
        if ended.is_in_every_part {
            self.preamble[1].push(ended, self.open.strings(&ended));
            self.preamble[1].push_bare(Class::Close, kind);
        }
        self.open.truncate(self.cells.len());
        match (kind, self.open.steps.last_mut()) {
            (Kind::Item, Some(list @ Step { kind: Kind::List { is_numbered: true }, .. })) => {
                list.number = Some(list.number.unwrap_or(1).saturating_add(1));
            }
            (Kind::Heading(_), _) => self.open_headings -= 1,
            (Kind::Table, _) => _ = self.tables.pop(),
            (Kind::Cell { .. }, _) if let Some(cells) = self.cells.last_mut() => {
                *cells += usize::from(ended.spans.0)
            }
            (Kind::Row, _)
                if let (Some(mut row), Some((table, header))) =
                    (self.first_row.take(), self.tables.last_mut()) =>
            {
                (*table + 1..self.cells.len()).for_each(|_| row.push_bare(Class::Close, Kind::Block));
                *header = Some(row)
                    .filter(|row| row.steps.iter().any(|step| step.kind == Kind::Cell { is_header: true }))
                    .or(Some(Tape::default()));
            }
            _ => {}
        }
    }

    pub fn is_in_heading(&self) -> bool {
        self.open_headings > 0
    }

    pub fn headings(&self) -> Vec<String> {
        self.trail.iter().map(|(_, text)| one_line(text)).filter(|text| !text.is_empty()).collect()
    }

    /// The steps that a part begins with.
    pub fn reopen(&self, is_html: bool, repeats: Repeats) -> Tape {
        let mut tape = Tape::default();
        let copy = |tape: &mut Tape, from: &Tape, step: &Step| match from.strings(step) {
            strings if is_html && step.class == Class::Open => {
                tape.push(*step, [&markup::copy_of(step, strings), strings[1], ""]);
            }
            strings => tape.push(*step, strings),
        };
        let mut tables = self.tables.iter().peekable();
        for (index, step) in self.open.steps.iter().enumerate() {
            if let Some(preamble) = self.preamble.get(index).filter(|_| repeats == Repeats::All) {
                preamble.steps.iter().for_each(|step| copy(&mut tape, preamble, step));
            }
            if repeats != Repeats::Least && matches!(step.kind, Kind::Cell { .. }) {
                let cells = index.checked_sub(1).map_or(0, |row| self.cells[row]);
                for _ in 0..if cells <= MAX_PADDING { cells } else { 0 } {
                    let [_, end_tag, _] = self.open.strings(step);
                    tape.push(
                        Step::new(Class::Open, step.kind),
                        [&end_tag.replacen('/', "", 1), end_tag, ""],
                    );
                    tape.push_bare(Class::Close, step.kind);
                }
            }
            copy(&mut tape, &self.open, step);
            if let Some((_, Some(header))) = tables.next_if(|(table, _)| *table == index)
                && repeats == Repeats::All
            {
                header.steps.iter().for_each(|step| copy(&mut tape, header, step));
            }
        }
        tape
    }
}

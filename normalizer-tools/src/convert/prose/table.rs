//! Tables: which are data, and how their cells line up.

use std::ops::Range;

use crate::convert::tape::{Class, Step, Tape};
use crate::sight::Kind;

/// Whether the table whose content begins these steps is data, and not a layout of blocks.
pub fn is_data(tape: &Tape, steps: &[Step]) -> bool {
    let (mut depth, mut rows, mut filled, mut most_filled) = (0, 0, 0, 0);
    let (mut has_header, mut has_blocks, mut gaps, mut cell_has_content) = (false, false, 0, false);
    for step in steps {
        match (step.class, step.kind) {
            (Class::Close, _) if depth == 0 => break,
            (Class::Open, Kind::Table | Kind::LayoutTable) => return false,
            (Class::Open, Kind::CodeBlock) => return false,
            (Class::Open, Kind::Row) => filled = 0,
            (Class::Open, Kind::Cell { is_header }) => {
                (has_header, cell_has_content, gaps) = (has_header | is_header, false, 0);
            }
            (Class::Open, Kind::Heading(_) | Kind::List { .. } | Kind::Quote) => has_blocks = true,
            (Class::Leaf, Kind::Paragraph | Kind::LineBreak) if cell_has_content => gaps += 1,
            _ if tape.is_content(step) => {
                has_blocks |= gaps > 2;
                if !std::mem::replace(&mut cell_has_content, true) {
                    rows += usize::from(filled == 0);
                    filled += 1;
                    most_filled = most_filled.max(filled);
                }
            }
            _ => {}
        }
        depth += i32::from(step.class == Class::Open) - i32::from(step.class == Class::Close);
    }
    has_header || !has_blocks && rows > 1 && most_filled > 1
}

struct Cell {
    /// In [`Table::text`].
    text: Range<usize>,
    spans: (u16, u16),
    is_header: bool,
    column: usize,
}

/// The cells of a table, written and waiting for their columns.
#[derive(Default)]
pub struct Table {
    pub text: String,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn start_row(&mut self) {
        self.rows.push(Vec::new());
    }

    /// The cell holds what is added to the text before [`Self::end_cell`].
    pub fn start_cell(&mut self, spans: (u16, u16), is_header: bool) {
        if self.rows.is_empty() {
            self.start_row();
        }
        let (last, at) = (self.rows.len() - 1, self.text.len());
        self.rows[last].push(Cell { text: at..at, spans, is_header, column: 0 });
    }

    pub fn end_cell(&mut self) {
        if let Some(cell) = self.rows.last_mut().and_then(|row| row.last_mut()) {
            cell.text.end = self.text.len();
        }
    }

    /// Gives each cell its column, and returns their number. `None` once the grid has more than `room` places.
    fn place_with_spans(&mut self, room: usize) -> Option<usize> {
        // By column: the first row that no cell from above covers.
        let mut free_from: Vec<usize> = Vec::new();
        let widest = room / self.rows.len().max(1);
        let mut width = 0;
        for (row, cells) in self.rows.iter_mut().enumerate() {
            let mut column = 0;
            for cell in cells {
                while free_from.get(column).is_some_and(|free| *free > row) {
                    column += 1;
                }
                (cell.column, width) = (column, width.max(column + 1));
                if width > widest {
                    return None;
                }
                column = widest.min(column + usize::from(cell.spans.0));
                free_from.resize(free_from.len().max(column), 0);
                free_from[cell.column..column].fill(row + usize::from(cell.spans.1));
            }
        }
        Some(width)
    }

    /// A line for each row. A spanning cell is followed by empty ones, unless those would outgrow the table.
    pub fn write(mut self, is_markdown: bool, out: &mut String) {
        let cells: usize = self.rows.iter().map(Vec::len).sum();
        let grid = self.place_with_spans(16 * cells + 256);
        if grid.is_none() {
            self.rows
                .iter_mut()
                .flat_map(|row| row.iter_mut().enumerate())
                .for_each(|(at, cell)| cell.column = at);
        }
        let width = grid.unwrap_or_else(|| self.rows.iter().map(Vec::len).max().unwrap_or(0));
        let is_header = |row: &[Cell]| {
            row.iter().any(|cell| cell.is_header)
                && row.iter().all(|cell| cell.is_header || cell.text.is_empty())
        };
        let header = self.rows.first().filter(|row| is_markdown && is_header(row));
        if is_markdown && !self.text.is_empty() {
            self.write_row(header.map_or(&[], |row| row), width, true, out);
            out.push_str("\n|");
            out.extend(std::iter::repeat_n(" --- |", width));
        }
        for row in &self.rows[usize::from(header.is_some())..] {
            if row.iter().any(|cell| !cell.text.is_empty()) {
                out.extend((!out.is_empty()).then_some('\n'));
                self.write_row(row, if grid.is_some() { width } else { row.len() }, is_markdown, out);
            }
        }
    }

    fn write_row(&self, row: &[Cell], width: usize, has_borders: bool, out: &mut String) {
        let mut cells = row.iter().peekable();
        let last = if has_borders {
            width
        } else {
            row.iter().rfind(|cell| !cell.text.is_empty()).map_or(0, |cell| cell.column + 1)
        };
        for column in 0..last {
            out.push_str(if column > 0 {
                " | "
            } else if has_borders {
                "| "
            } else {
                ""
            });
            out.extend(cells.next_if(|cell| cell.column == column).map(|cell| &self.text[cell.text.clone()]));
        }
        out.push_str(if has_borders { " |" } else { "" });
    }
}

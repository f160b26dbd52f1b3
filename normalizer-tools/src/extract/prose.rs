//! Collects text with the gaps that `innerText` has.

use crate::words;

/// What has to stand between the text so far and the next word.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Line,
}

#[derive(Default)]
pub(super) struct Prose {
    pub text: String,
    gap: Gap,
    /// One for each cell that has begun since the last word, but for the first of its row.
    tabs: usize,
    /// For each open row, the length of the text before it, and whether it has had a cell.
    rows: Vec<(usize, bool)>,
}

impl Prose {
    pub fn space(&mut self) {
        self.gap = self.gap.max(Gap::Space);
    }

    pub fn break_line(&mut self) {
        self.gap = Gap::Line;
    }

    pub fn start_row(&mut self) {
        self.tabs = 0;
        self.rows.push((self.text.len(), false));
    }

    pub fn start_cell(&mut self) {
        if let Some((_, has_cell)) = self.rows.last_mut() {
            self.tabs += usize::from(std::mem::replace(has_cell, true));
        }
    }

    pub fn end_row(&mut self) {
        if self.tabs > 0 && self.row_has_text() {
            self.push_verbatim("");
        }
        self.tabs = 0;
        self.rows.pop();
    }

    fn row_has_text(&self) -> bool {
        self.rows.last().is_some_and(|(start, _)| *start < self.text.len())
    }

    /// Adds text whose white space collapses.
    pub fn push(&mut self, text: &str) {
        words::runs(text, |is_spaced, words| {
            if is_spaced {
                self.space();
            }
            if !words.is_empty() {
                self.push_verbatim(words);
            }
        });
    }

    #[inline]
    pub fn push_verbatim(&mut self, text: &str) {
        match std::mem::take(&mut self.gap) {
            // Blocks at the edge of a cell do not end the row's line.
            _ if self.text.is_empty() || self.tabs > 0 && self.row_has_text() => {}
            Gap::None => {}
            Gap::Space => self.text.push(' '),
            Gap::Line => self.text.push('\n'),
        }
        self.text.extend(std::iter::repeat_n('\t', std::mem::take(&mut self.tabs)));
        self.text.push_str(text);
    }
}

#[cfg(test)]
mod tests {
    use super::Prose;

    #[test]
    fn white_space_collapses_at_every_alignment_and_however_text_is_cut() {
        let pieces = ["a", " ", "\n", "é\u{a0}\x01", "words"];
        for number in 0..pieces.len().pow(7) {
            let text: String =
                (0..7).map(|place| pieces[number / pieces.len().pow(place) % pieces.len()]).collect();
            let (first, second) = text.split_at(text.floor_char_boundary(number % 23));
            let mut prose = Prose::default();
            prose.push(first);
            prose.push(second);
            assert_eq!(prose.text, text.split_ascii_whitespace().collect::<Vec<_>>().join(" "), "{text:?}");
        }
    }
}

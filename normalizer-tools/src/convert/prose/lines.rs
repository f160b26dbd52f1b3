//! Puts finished blocks on lines, inside their quotes and list items.
//!
//! A container is written only once it has a block, so an empty one leaves nothing.

use crate::sight::Kind;

/// Deeper quotes and lists are not marked, or the output would be quadratic in their depth.
const MAX_CONTAINERS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Block {
    /// A paragraph, a heading or another block that holds no blocks.
    Leaf(Kind),
    Quote,
    /// `marker` is the bullet, or what follows the number. `next` is the next item's number.
    List {
        marker: char,
        next: Option<i32>,
        is_loose: bool,
    },
    Item {
        marker: char,
        number: Option<i32>,
    },
}

#[derive(Default)]
pub struct Lines {
    pub out: String,
    pub is_markdown: bool,
    /// The open containers, each with the length of the prefix outside it. The first `started` have been written.
    containers: Vec<(Block, usize)>,
    started: usize,
    /// What each line of the started containers begins with.
    prefix: String,
    /// The block before the next one, in the innermost container that has been started.
    last: Option<Block>,
    /// The edge of a paragraph has come since then.
    is_spaced: bool,
    /// The box of a task, which follows the next item's marker.
    pub task: Option<bool>,
}

impl Lines {
    pub fn has_room(&self) -> bool {
        self.containers.len() < MAX_CONTAINERS
    }

    /// Whether the next block is the first of a list item.
    pub fn is_at_item_start(&self) -> bool {
        self.started < self.containers.len()
            && matches!(self.containers.last(), Some((Block::Item { .. }, _)))
    }

    pub fn open_quote(&mut self) {
        self.containers.push((Block::Quote, 0));
    }

    /// `start` is `None` for bullets. Returns how many containers it opened.
    pub fn open_list(&mut self, start: Option<i32>) -> usize {
        // A list directly in a list belongs to the item before it.
        let adopter = match (self.containers.last(), self.last) {
            (Some((Block::List { .. }, _)), Some(item @ Block::Item { .. })) if self.is_all_started() => {
                Some(item)
            }
            _ => None,
        };
        if let Some(item) = adopter {
            self.containers.push((item, 0));
            self.start_container(&mut String::new());
            self.last = Some(Block::Leaf(Kind::Paragraph));
        }
        let [usual, other] = if start.is_some() { ['.', ')'] } else { ['-', '*'] };
        // The same marker would join it to a list just before, and three bullets on one line are a rule.
        let neighbour =
            if self.is_all_started() { self.last } else { self.containers.last().map(|open| open.0) };
        let clashes = match neighbour {
            Some(Block::List { marker, .. }) => marker == usual,
            Some(Block::Item { marker, number: None }) => marker == usual,
            _ => false,
        };
        let marker = if clashes && self.is_markdown { other } else { usual };
        self.containers.push((Block::List { marker, next: start, is_loose: false }, 0));
        1 + usize::from(adopter.is_some())
    }

    pub fn open_item(&mut self, value: Option<i32>) {
        let item = match self.containers.last_mut() {
            Some((Block::List { marker, next, .. }, _)) => {
                let number = next.map(|next| value.unwrap_or(next));
                *next = number.map(|number| number.saturating_add(1));
                Block::Item { marker: *marker, number }
            }
            _ => Block::Item { marker: '-', number: None },
        };
        self.containers.push((item, 0));
    }

    pub fn close(&mut self) {
        let Some((block, outer_prefix)) = self.containers.pop() else { return };
        self.task = None;
        if self.started > self.containers.len() {
            (self.started, self.last) = (self.containers.len(), Some(block));
            self.prefix.truncate(outer_prefix);
        }
    }

    fn is_all_started(&self) -> bool {
        self.started == self.containers.len()
    }

    /// Notes the edge of a paragraph. One in an item makes its list loose.
    pub fn space(&mut self) {
        self.is_spaced = true;
        if let [.., (Block::List { is_loose, .. }, _), (Block::Item { .. }, _)] = &mut *self.containers {
            *is_loose = true;
        }
    }

    /// Whether a blank line has to come between two blocks.
    fn needs_gap(&self, last: Block, next: Block, is_empty: bool) -> bool {
        let is_paragraph = |block| block == Block::Leaf(Kind::Paragraph);
        match (&self.containers[..self.started], last, next) {
            ([.., (Block::List { is_loose, .. }, _)], Block::Item { .. }, Block::Item { .. }) => *is_loose,
            (_, Block::Item { .. }, Block::Item { .. }) => false,
            ([.., (Block::List { is_loose: true, .. }, _), (Block::Item { .. }, _)], ..) => true,
            ([.., (Block::Item { .. }, _)], ..) if !self.is_markdown => false,
            ([.., (Block::Item { .. }, _)], ..) => match (last, next) {
                (Block::Leaf(Kind::Table), _) | (_, Block::Leaf(Kind::Table)) => true,
                (Block::Leaf(Kind::Heading(_) | Kind::CodeBlock | Kind::Rule), _) => false,
                (Block::Quote, Block::Quote) | (_, Block::Item { .. }) => true,
                // Only a list that starts with some text, and with a bullet or a 1, can interrupt a paragraph.
                (_, Block::List { .. }) if is_paragraph(last) => {
                    match self.containers.get(self.started + 1) {
                        Some((Block::Item { number: None | Some(1), .. }, _)) => {
                            is_empty && self.containers.len() == self.started + 2
                        }
                        _ => true,
                    }
                }
                _ => is_paragraph(next),
            },
            _ => self.is_markdown || self.is_spaced || !is_paragraph(last) || !is_paragraph(next),
        }
    }

    /// Writes the marker of the first container that has not been started.
    fn start_container(&mut self, out: &mut String) {
        let (block, outer_prefix) = &mut self.containers[self.started];
        *outer_prefix = self.prefix.len();
        self.started += 1;
        match *block {
            Block::Quote => {
                out.push_str("> ");
                self.prefix.push_str("> ");
            }
            Block::Item { marker, number } => {
                let start = out.len();
                // Markdown has no other numbers.
                let number =
                    number.map(|number| if self.is_markdown { number.clamp(0, 999_999_999) } else { number });
                out.extend(number.map(|number| number.to_string()));
                out.extend([marker, ' ']);
                self.prefix.extend(std::iter::repeat_n(' ', out.len() - start));
            }
            Block::List { .. } | Block::Leaf(_) => {}
        }
    }

    /// Writes a block of one or more lines.
    pub fn push(&mut self, kind: Kind, text: &str) {
        let mut out = std::mem::take(&mut self.out);
        if let Some(last) = self.last {
            let next = self.containers.get(self.started).map_or(Block::Leaf(kind), |open| open.0);
            out.push('\n');
            if self.needs_gap(last, next, text.is_empty()) {
                out.extend([self.prefix.trim_ascii_end(), "\n"]);
            }
        }
        let line_start = out.len();
        out.push_str(&self.prefix);
        while !self.is_all_started() {
            self.start_container(&mut out);
        }
        if let Some(is_done) = self.task.take().filter(|_| kind == Kind::Paragraph && !text.is_empty()) {
            out.push_str(if is_done { "[x] " } else { "[ ] " });
        }
        if text.is_empty() {
            out.truncate(line_start + out[line_start..].trim_ascii_end().len());
        } else if self.prefix.is_empty() || memchr::memchr(b'\n', text.as_bytes()).is_none() {
            out.push_str(text);
        } else {
            for (index, line) in text.split('\n').enumerate() {
                if index > 0 {
                    out.extend([
                        "\n",
                        if line.is_empty() { self.prefix.trim_ascii_end() } else { &self.prefix },
                    ]);
                }
                out.push_str(line);
            }
        }
        (self.out, self.last, self.is_spaced) = (out, Some(Block::Leaf(kind)), false);
    }

    /// The rule that is neither an underline nor a bullet here.
    pub fn rule(&self) -> &'static str {
        let is_in_item = self.containers.iter().any(|open| matches!(open.0, Block::Item { .. }));
        if is_in_item && self.is_markdown { "___" } else { "---" }
    }
}

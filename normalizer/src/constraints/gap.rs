//! The promise that no repair fuses words.

use normalizer_rules::tables::{Name, Role};

use super::Pass;
use crate::budget::{Tally, emptied};
use crate::event::{Class, Flags, Item};
use crate::source::{Input, is_space, space_at};

/// What is written in place of a space or a line break that has been removed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Separator {
    Space,
    Newline,
}

/// What is between the last word that a reader sees and the next.
#[derive(Default)]
pub struct Gap {
    /// The last that a reader sees is neither whitespace nor a line break.
    pub is_after_word: bool,
    /// What has to be written, should a word come next.
    owed: Option<Separator>,
    /// How many entries of the constraints' queue come before the separator.
    pub at: usize,
    /// `is_after_word` and `owed`, as they were before each open element that is not rendered.
    outer: Vec<(bool, Option<Separator>)>,
}

impl Gap {
    pub fn renewed(&mut self) -> Self {
        Self { outer: emptied(&mut self.outer), ..Self::default() }
    }

    pub fn is_open(&self) -> bool {
        self.owed.is_some()
    }

    /// Something that kept words apart has been removed, after this many entries of the queue.
    pub fn open(&mut self, separator: Separator, queued: usize) {
        if self.is_after_word {
            self.at = if self.is_open() { self.at } else { queued };
            self.owed = self.owed.max(Some(separator));
        }
    }

    /// No separator is needed after all.
    pub fn close(&mut self) {
        self.owed = None;
    }

    /// Writes the separator that is owed, as if it stood at an offset.
    pub fn fill(&mut self, pass: &mut Pass<'_>, at: usize) {
        if let Some(separator) = self.owed.take() {
            let text = if separator == Separator::Space { " " } else { "\n" };
            pass.next.event(&pass.input, Class::Text, Item::literal(text, at));
        }
    }

    /// Writes an event, after the separator if it needs one. This is the way out for all that is not in a batch.
    #[inline(always)]
    pub fn send(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>, at: usize) {
        if class == Class::Text {
            if self.is_open() && space_at(item.source(&pass.input).as_bytes(), item.reading()).is_none() {
                self.fill(pass, at);
            }
            (self.is_after_word, self.owed) = (ends_in_word(&pass.input, &item), None);
        } else if matches!(class, Class::Start | Class::End) {
            self.pass_tag(class, item.name);
        }
        pass.next.event(&pass.input, class, item);
    }

    fn pass_tag(&mut self, class: Class, name: Name) {
        if name.is(Role::BreaksLine) {
            (self.is_after_word, self.owed) = (false, None);
        } else if name.is(Role::Unrendered) && class == Class::Start {
            // What a reader does not see neither separates words nor needs separating from them.
            self.outer.push((self.is_after_word, self.owed.take()));
        } else if let Some((true, owed)) = self.outer.pop_if(|_| name.is(Role::Unrendered)) {
            (self.is_after_word, self.owed) = (true, owed.or(self.owed));
        }
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        tally.list(&mut self.outer);
    }
}

#[inline(always)]
pub fn ends_in_word(input: &Input<'_>, text: &Item<'_>) -> bool {
    const LONGEST_SPACE: usize = "&NewLine;".len();
    let (bytes, start, end) = text.bytes(input);
    let is_last_space = |at: usize| space_at(&bytes[at..end], text.reading()) == Some(end - at);
    let mut last = start.max(end.saturating_sub(LONGEST_SPACE))..end;
    !is_space(bytes[end - 1])
        && (text.has(Flags::DECODED) || !last.any(|at| bytes[at] == b'&' && is_last_space(at)))
}

//! Text under the constraints, and the promise that no repair fuses words.

use normalizer_rules::tables::{Kind, Outcome, Role};

use super::frames::Standing;
use super::repair::Occasion;
use super::{Constraints, LEVEL, Run};
use crate::budget::Maker;
use crate::input::Input;
use crate::item::{Class, Item, Name, flag};
use crate::pass::Pass;
use crate::tokenizer::decode::{Context, is_space, leading_space, space_at};

impl Constraints {
    #[inline(never)]
    pub(super) fn text(&mut self, pass: &mut Pass<'_>, text: Item<'_>) {
        if self.dropping == 0 {
            self.position = text.start;
            self.place_text(pass, text);
            self.settle(pass);
        } else {
            self.moved.add(&pass.input, Class::Text, &text);
        }
    }

    fn place_text(&mut self, pass: &mut Pass<'_>, text: Item<'_>) {
        let (bytes, start, end) = text.bytes(&pass.input);
        let (len, space) = (end - start, leading_space(&bytes[start..end], Context::of_text(&text)));
        let is_plain = self.is_in_noted_text
            || self.top().standing == Standing::Element
                && !self.is_before_content
                && !self.is_suspect(&self.text_subject);
        match self.run {
            Run::Dropped => return self.note_dropped(&bytes[start..end], &text),
            Run::Moved => return self.moved.add(&pass.input, Class::Text, &text),
            Run::Placed => return self.send(pass, Class::Text, text),
            Run::Unjudged if is_plain && space < len => {
                self.commit(pass, space == 0);
                return self.send(pass, Class::Text, text);
            }
            Run::Unjudged => {}
        }
        // Whitespace never offends. Where the run was cut cannot matter, so it goes its own way even before a word.
        if space > 0 && !self.is_before_content {
            self.put_filler(pass, Class::Text, text.slice(0, space));
        }
        if space == len {
            return;
        }
        let words = text.slice(space, len);
        self.depth += LEVEL;
        let (outcome, plan) = self.make_room(pass, Class::Text, &words, Kind::TEXT, Occasion::First);
        let was_split = self.duties.last().is_some_and(|duty| duty.0 == self.depth);
        self.depth -= LEVEL;
        if outcome == Outcome::Erase {
            self.run = Run::Dropped;
            return self.note_dropped(&bytes[start + space..end], &text);
        }
        if let Outcome::Move(targets) = outcome {
            self.run = Run::Moved;
            return self.moved.begin(&pass.input, targets, Class::Text, &words);
        }
        self.note_child(pass, Kind::TEXT);
        let parent = &pass.input.tables.policy.subjects[self.top().name.kind().index()];
        self.is_in_noted_text = parent.orders & self.text_subject.precedes != 0;
        if was_split || !plan.violated().is_empty() {
            self.run = Run::Placed;
        }
        self.commit(pass, true);
        self.send(pass, Class::Text, words);
    }

    fn note_dropped(&mut self, source: &[u8], text: &Item<'_>) {
        if (0..source.len()).any(|at| space_at(&source[at..], Context::of_text(text)).is_some()) {
            self.keep_apart(" ");
        }
    }

    /// Something that is no text has come.
    #[inline]
    pub(super) fn end_run(&mut self, pass: &mut Pass<'_>) {
        if std::mem::take(&mut self.run) != Run::Unjudged {
            self.moved.end();
            self.depth += LEVEL;
            self.do_duties(pass, None);
            self.depth -= LEVEL;
        }
    }

    /// Writes a tag of the input as text.
    pub(super) fn escape(&mut self, pass: &mut Pass<'_>, tag: Item<'_>) {
        if !tag.is_implied() {
            self.gap = None;
            self.say(pass, Item { name: Name::NONE, flags: flag::LITERAL, attributes: &[], ..tag });
        }
    }

    /// Writes text for a repair. It is judged like any other.
    pub(super) fn say(&mut self, pass: &mut Pass<'_>, text: Item<'_>) {
        let len = text.source(&pass.input).len();
        if len == 0 || !pass.budget.generate(Maker::Constraints, len, self.position) {
            return;
        }
        if self.undecided.last().is_some_and(|undecided| undecided.depth == self.depth) {
            // It stands for a tag, so it does not make its own element non-empty.
            let source = text.source(&pass.input);
            let (_, plan) = self.judge(pass, &text, Kind::TEXT);
            self.enter_wrappers(pass, plan.wrappers(), Kind::TEXT);
            self.queue.push(Class::Text, &Item::literal(source, text.start));
            return;
        }
        self.place_text(pass, text);
        self.end_run(pass);
    }

    /// A line break or a space has been removed. If words would touch, `gap` is written between them.
    pub(super) fn keep_apart(&mut self, gap: &'static str) {
        if self.after_word && self.gap != Some("\n") && self.gap.replace(gap).is_none() {
            self.gap_at = self.queue.entries.len();
        }
    }

    pub(super) fn fill_gap(&mut self, pass: &mut Pass<'_>) {
        if let Some(gap) = self.gap.take() {
            pass.out.text(&pass.input, Item::literal(gap, self.position));
        }
    }

    /// The way out for every event that did not simply pass.
    pub(super) fn send(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>) {
        match class {
            Class::Text => {
                if self.gap.is_some() {
                    let (bytes, start, end) = item.bytes(&pass.input);
                    if space_at(&bytes[start..end], Context::of_text(&item)).is_none() {
                        self.fill_gap(pass);
                    }
                    self.gap = None;
                }
                self.is_before_content = false;
                self.after_word = ends_in_word(&pass.input, &item);
                pass.out.text(&pass.input, item);
            }
            Class::Start | Class::End => {
                if item.name.is(Role::BreaksLine) {
                    (self.after_word, self.gap) = (false, None);
                }
                // What a reader does not see neither separates words nor needs separating from them.
                let is_hidden = item.name.is(Role::Unrendered) && !item.name.is(Role::BreaksLine);
                if is_hidden && class == Class::Start {
                    self.hidden.push((self.after_word, self.gap.take()));
                } else if let Some((true, gap)) = self.hidden.pop_if(|_| is_hidden) {
                    (self.after_word, self.gap) = (true, gap.or(self.gap));
                }
                self.is_before_content = false;
                if class == Class::Start {
                    pass.out.start(&pass.input, item)
                } else {
                    pass.out.end(&pass.input, item)
                }
            }
            _ => pass.out.other(&pass.input, class, item),
        }
    }
}

#[inline(always)]
pub fn ends_in_word(input: &Input<'_>, text: &Item<'_>) -> bool {
    const LONGEST_SPACE: usize = "&NewLine;".len();
    let (bytes, start, end) = text.bytes(input);
    let is_last_space = |at: usize| space_at(&bytes[at..end], Context::of_text(text)) == Some(end - at);
    !is_space(bytes[end - 1])
        && (text.has(flag::DECODED)
            || !(start.max(end.saturating_sub(LONGEST_SPACE))..end)
                .any(|at| bytes[at] == b'&' && is_last_space(at)))
}

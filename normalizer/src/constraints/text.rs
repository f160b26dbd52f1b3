//! Text under the constraints.

use normalizer_rules::tables::{Kind, Name, Outcome};

use super::frames::Standing;
use super::gap::Separator;
use super::repair::Occasion;
use super::{Constraints, LEVEL, Pass, RunFate};
use crate::budget::Maker;
use crate::event::{Class, Flags, Item};
use crate::source::{leading_space, space_at};

impl Constraints {
    #[inline(never)]
    pub(super) fn text(&mut self, pass: &mut Pass<'_>, text: Item<'_>) {
        if self.doc.dropping == 0 {
            self.doc.position = text.start;
            self.place_text(pass, text);
            self.settle(pass);
        } else {
            self.doc.moved.add(&pass.input, Class::Text, &text);
        }
    }

    fn place_text(&mut self, pass: &mut Pass<'_>, text: Item<'_>) {
        let (bytes, start, end) = text.bytes(&pass.input);
        let (len, space) = (end - start, leading_space(&bytes[start..end], text.reading()));
        let is_plain = self.doc.is_in_noted_text
            || self.top().standing == Standing::Element
                && !self.doc.is_before_content
                && !self.is_suspect(&pass.input, Kind::TEXT);
        match self.doc.run {
            RunFate::Dropped => return self.note_dropped(&bytes[start..end], &text),
            RunFate::Moved => return self.doc.moved.add(&pass.input, Class::Text, &text),
            RunFate::Placed => return self.send(pass, Class::Text, text),
            RunFate::Unjudged if is_plain && space < len => {
                self.commit(pass, space == 0);
                return self.send(pass, Class::Text, text);
            }
            RunFate::Unjudged => {}
        }
        // Whitespace never offends. Where the run was cut cannot matter, so it goes its own way even before a word.
        if space > 0 && !self.doc.is_before_content {
            self.put_filler(pass, Class::Text, text.slice(0, space));
        }
        if space == len {
            return;
        }
        let words = text.slice(space, len);
        self.doc.depth += LEVEL;
        let (outcome, plan) = self.make_room(pass, Class::Text, &words, Kind::TEXT, Occasion::First);
        let was_split = self.duties.last().is_some_and(|duty| duty.0 == self.doc.depth);
        self.doc.depth -= LEVEL;
        if outcome == Outcome::Drop {
            self.doc.run = RunFate::Dropped;
            return self.note_dropped(&bytes[start + space..end], &text);
        }
        if let Outcome::Move(targets) = outcome {
            self.doc.run = RunFate::Moved;
            return self.doc.moved.begin(&pass.input, targets, Class::Text, &words);
        }
        self.note_child(pass, Kind::TEXT);
        let parent = pass.input.subject(self.top().name.kind());
        self.doc.is_in_noted_text = parent.orders & pass.input.subject(Kind::TEXT).precedes != 0;
        if was_split || !plan.violated().is_empty() {
            self.doc.run = RunFate::Placed;
        }
        self.commit(pass, true);
        self.send(pass, Class::Text, words);
    }

    fn note_dropped(&mut self, source: &[u8], text: &Item<'_>) {
        if (0..source.len()).any(|at| space_at(&source[at..], text.reading()).is_some()) {
            self.keep_apart(Separator::Space);
        }
    }

    /// Something that is no text has come.
    #[inline(always)]
    pub(super) fn end_run(&mut self, pass: &mut Pass<'_>) {
        if std::mem::take(&mut self.doc.run) != RunFate::Unjudged {
            self.doc.moved.end();
            self.doc.depth += LEVEL;
            self.do_duties(pass, None);
            self.doc.depth -= LEVEL;
        }
    }

    /// Writes a tag of the input as text.
    pub(super) fn escape(&mut self, pass: &mut Pass<'_>, tag: Item<'_>) {
        if !tag.is_implied() {
            self.gap.close();
            self.say(pass, Item { name: Name::NONE, flags: Flags::LITERAL, attributes: &[], ..tag });
        }
    }

    /// Writes text for a repair. It is judged like any other.
    pub(super) fn say(&mut self, pass: &mut Pass<'_>, text: Item<'_>) {
        let len = text.source(&pass.input).len();
        if len == 0 || !pass.budget.generate(Maker::Constraints, len, self.doc.position) {
            return;
        }
        if self.undecided.last().is_some_and(|undecided| undecided.depth == self.doc.depth) {
            // It stands for a tag, so it does not make its own element non-empty.
            let source = text.source(&pass.input);
            let (_, plan) = self.judge(pass, &text, Kind::TEXT);
            self.enter_wrappers(pass, plan.wrappers(), Kind::TEXT);
            self.queue.push(&pass.input, Class::Text, &Item::literal(source, text.start));
            return;
        }
        self.place_text(pass, text);
        self.end_run(pass);
    }

    /// A line break or a space has been removed. If words would touch, the separator is written between them.
    pub(super) fn keep_apart(&mut self, separator: Separator) {
        self.gap.open(separator, self.queue.entries.len());
    }

    #[inline(always)]
    pub(super) fn send(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>) {
        self.doc.is_before_content &= !matches!(class, Class::Start | Class::End | Class::Text);
        self.gap.send(pass, class, item, self.doc.position);
    }
}

//! The events that are neither tags nor text.

use normalizer_rules::tables::{Kind, Name, Outcome, Parent};

use super::frames::OutputFrame;
use super::plans::Knowledge;
use super::repair::Occasion;
use super::{Constraints, LEVEL, Pass};
use crate::event::{AttributeList, Class, Entry, Item};

impl Constraints {
    /// A comment, a processing instruction, a doctype, late attributes or a tag that was cut off.
    #[inline(never)]
    pub(super) fn other(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>) {
        if self.doc.dropping != 0 {
            return self.doc.moved.add(&pass.input, class, &item);
        }
        self.end_run(pass);
        self.doc.position = item.start;
        match class {
            Class::Cutoff => {
                if self.judge(pass, &item, item.name.kind()).0 == Outcome::Escape {
                    self.escape(pass, item);
                }
            }
            Class::LateAttributes => self.late_attributes(pass, item),
            Class::Doctype | Class::Prolog => self.put_filler(pass, class, item),
            _ => self.comment(pass, class, item),
        }
        self.settle(pass);
    }

    fn comment(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>) {
        let base = self.base();
        self.doc.is_in_noted_text = self.doc.is_in_noted_text && self.comment_offends(base, pass, &item);
        // Like whitespace, a comment stays in an open wrapper, unless that makes a difference to a constraint.
        if !(base..self.frames.len()).any(|parent| self.minds_comment(parent, pass, &item)) {
            return self.put_filler(pass, class, item);
        }
        if !self.comment_offends(base, pass, &item) {
            self.close_from(pass, base + 1, None);
            self.note_child(pass, Kind::COMMENT);
            return self.put_filler(pass, class, item);
        }
        self.doc.depth += LEVEL;
        match self.make_room(pass, class, &item, Kind::COMMENT, Occasion::First) {
            (Outcome::Keep(_), _) => {
                self.note_child(pass, Kind::COMMENT);
                self.commit(pass, false);
                self.send(pass, class, item);
            }
            (Outcome::Escape, _) => self.escape(pass, item),
            (Outcome::Replace { before, after }, _) => {
                for text in [before, after] {
                    self.say(pass, Item::literal(pass.input.tables.str(text), item.start));
                }
            }
            (Outcome::Move(targets), _) => {
                self.doc.moved.begin(&pass.input, targets, class, &item);
                self.doc.moved.end();
            }
            (Outcome::Unwrap | Outcome::Drop | Outcome::Split { .. }, _) => {}
        }
        self.do_duties(pass, None);
        self.doc.depth -= LEVEL;
    }

    fn comment_offends(&mut self, parent: usize, pass: &Pass<'_>, comment: &Item<'_>) -> bool {
        !self.judge_under(parent, pass, comment, Kind::COMMENT, Knowledge::default()).1.violated().is_empty()
    }

    /// Whether a comment would offend in a frame, or be a sibling that a later child is judged by.
    fn minds_comment(&mut self, parent: usize, pass: &Pass<'_>, comment: &Item<'_>) -> bool {
        let OutputFrame { name, parent: Parent { inside, .. }, .. } = self.frames[parent];
        pass.input.tables.scopes_after(inside, name.kind(), Kind::COMMENT) != inside
            || self.comment_offends(parent, pass, comment)
    }

    /// The start tag at `mark` in the queue is not written, so the comments after it fall to the frame `parent`.
    /// It is too late to repair those that offend there.
    pub(super) fn drop_stranded_comments(&mut self, pass: &mut Pass<'_>, mark: usize, parent: usize) {
        let OutputFrame { name, parent: place, .. } = self.frames[parent];
        let any_comment = Item::implied(Name::NONE, self.doc.position);
        if !pass.input.subject(Kind::COMMENT).is_suspect(place)
            || !self.minds_comment(parent, pass, &any_comment)
            || !pass.budget.repeat(self.queue.entries.len() - mark, self.doc.position)
        {
            return;
        }
        let offends = self.comment_offends(parent, pass, &any_comment);
        for index in mark..self.queue.entries.len() {
            match self.queue.event(&self.queue.entries[index]) {
                Some((Class::Comment | Class::Instruction, _)) if offends => {
                    self.queue.entries[index] = Entry::Vacant
                }
                Some((Class::Comment | Class::Instruction, _)) => {
                    self.frames[parent].parent.inside =
                        pass.input.tables.scopes_after(place.inside, name.kind(), Kind::COMMENT);
                }
                _ => {}
            }
        }
    }

    fn late_attributes(&mut self, pass: &mut Pass<'_>, tag: Item<'_>) {
        let own = self.first_frame_from(self.doc.depth);
        if self.frames.get(own).is_none_or(|frame| !frame.name.is_same_element(tag.name) || frame.is_optional)
        {
            return;
        }
        let mut edited = AttributeList::default();
        super::attributes::edit(pass, &tag, false, &mut edited);
        let tag = edited.on(tag);
        if !tag.attributes.is_empty() {
            self.close_from(pass, own + 1, None);
            self.commit(pass, false);
            self.send(pass, Class::LateAttributes, tag);
        }
    }
}

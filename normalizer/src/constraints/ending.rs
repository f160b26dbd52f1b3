//! What is due when an element ends: its own end tag, what its repair left to do, and judging it if it is empty.

use normalizer_rules::tables::{Kind, Name, Outcome, Role, Traits};

use super::frames::{OutputFrame, Standing};
use super::gap::Separator;
use super::plans::Knowledge;
use super::repair::Occasion;
use super::{Constraints, Duty, LEVEL, Pass, Undecided};
use crate::event::{Class, Entry, Item, Tape};

impl Constraints {
    #[inline(never)]
    pub(super) fn end(&mut self, pass: &mut Pass<'_>, tag: Item<'_>) {
        if self.doc.dropping != 0 && self.doc.depth > self.doc.dropping {
            self.doc.moved.add(&pass.input, Class::End, &tag);
            self.doc.depth -= LEVEL;
            return;
        }
        self.end_run(pass);
        self.doc.position = tag.start;
        // Nothing can be placed after the body.
        if self.doc.moved.is_waiting() && self.doc.dropping == 0 && self.is_body(tag.name) {
            self.place_unclaimed(pass);
        }
        self.doc.is_in_noted_text &= self.top().depth != self.doc.depth;
        if let Some(Undecided { mark, .. }) =
            self.undecided.pop_if(|undecided| undecided.depth == self.doc.depth)
        {
            self.judge_empty(pass, mark);
        }
        if std::mem::take(&mut self.doc.dropping) != 0 {
            self.doc.moved.add(&pass.input, Class::End, &tag);
            self.doc.moved.end();
        }
        let own = self.first_frame_from(self.doc.depth);
        if self.frames.get(own).is_some_and(|frame| self.may_be_joined(pass, frame)) {
            self.close_from(pass, own + 1, None);
            self.commit(pass, false);
            (self.top_mut().standing, self.doc.lingered) = (Standing::Lingering, tag.start..tag.end);
        } else {
            self.close_from(pass, own, Some(tag));
        }
        self.do_duties(pass, Some(tag));
        self.doc.depth -= LEVEL;
        self.settle(pass);
    }

    /// Whether the element at the current depth, which has this name, is the root's child that holds the content.
    fn is_body(&self, name: Name) -> bool {
        let OutputFrame { name: outermost, depth, .. } = self.frames[0];
        let levels = if outermost.kind() == Kind::DOCUMENT { 2 } else { u32::from(outermost.is(Role::Root)) };
        self.doc.depth == depth + levels * LEVEL && name.is(Role::NeverSplit) && !name.is(Role::Head)
    }

    fn may_be_joined(&self, pass: &Pass<'_>, frame: &OutputFrame) -> bool {
        pass.input.subject(frame.name.kind()).traits.contains(Traits::JOINED)
            && (!frame.is_optional || self.pending.is_empty())
    }

    /// The lowest frame of an input element at this depth or deeper; past the top if there is none.
    pub(super) fn first_frame_from(&self, depth: u32) -> usize {
        let elements =
            self.frames.iter().enumerate().rev().filter(|(_, frame)| frame.standing == Standing::Element);
        elements
            .take_while(|(_, frame)| frame.depth >= depth)
            .last()
            .map_or(self.frames.len(), |(index, _)| index)
    }

    /// Does what is due at the current depth. Text that was split out has a depth of its own, and no end tag.
    pub(super) fn do_duties(&mut self, pass: &mut Pass<'_>, end_tag: Option<Item<'_>>) {
        while let Some((_, duty)) = self.duties.pop_if(|duty| duty.0 == self.doc.depth) {
            let end_tag = end_tag.filter(|tag| !tag.is_implied());
            let keeps_apart = match duty {
                Duty::KeepApart => true,
                Duty::Escape { breaks_line } => {
                    end_tag.into_iter().for_each(|tag| self.escape(pass, tag));
                    breaks_line && end_tag.is_none()
                }
                Duty::Write { after, breaks_line } => {
                    self.say(pass, Item::literal(pass.input.tables.str(after), self.doc.position));
                    breaks_line
                }
                Duty::Reopen(copies) => {
                    self.close_from(
                        pass,
                        self.first_frame_from(copies.first().map_or(u32::MAX, |first| first.depth)),
                        None,
                    );
                    self.reopen(pass, &copies);
                    false
                }
                Duty::FreeWrappers => {
                    self.free_wrappers(pass);
                    false
                }
            };
            if keeps_apart {
                self.keep_apart(Separator::Newline);
            }
        }
    }

    /// The element at the current depth has proved empty. It is taken back and starts over.
    fn judge_empty(&mut self, pass: &mut Pass<'_>, mark: usize) {
        let own_depth = self.doc.depth;
        for index in (self.first_frame_from(self.doc.depth)..self.frames.len()).rev() {
            self.frames[index].is_optional = true;
            self.close_from(pass, index, None);
        }
        let is_undone =
            |(depth, duty): &mut (u32, Duty)| *depth == own_depth && !matches!(duty, Duty::Reopen(_));
        let mut has_said = false;
        while let Some((_, duty)) = self.duties.pop_if(is_undone) {
            has_said |= matches!(duty, Duty::Escape { .. } | Duty::Write { .. });
            if matches!(duty, Duty::FreeWrappers) {
                self.free_wrappers(pass);
            }
        }
        // Copies that a split inside it has reopened stay, with their start tags.
        let kept = self.pending.last().map_or(0, |&(last, _)| last as usize + 1);
        if kept <= mark && !has_said && self.unwrap_in_queue(pass, mark) {
            return;
        }
        pass.budget.repeat(self.queue.entries.len() - mark, self.doc.position);
        let mut taken = Tape::default();
        for (class, item) in self.queue.events(mark) {
            let is_own_tag = class == Class::Note && taken.entries.is_empty();
            if is_own_tag || !matches!(class, Class::Start | Class::Note) && !item.is_implied() {
                taken.push(&pass.input, class, &item);
            }
        }
        self.queue.entries.truncate(kept.max(mark));
        self.doc.detached = self.doc.detached.min(self.queue.entries.len());
        self.doc.queued_at.take_if(|_| self.queue.entries.is_empty());
        for index in mark..kept {
            if self.queue.event(&self.queue.entries[index]).is_some_and(|(class, _)| class != Class::Start) {
                self.queue.entries[index] = Entry::Vacant;
            }
        }
        for (class, item) in taken.events(0) {
            match class {
                _ if !pass.budget.goes_on() => break,
                Class::Text if self.doc.dropping != 0 => self.keep_apart(Separator::Space),
                Class::Note => self.open(pass, item, Occasion::Empty),
                Class::Text => self.put_filler(pass, Class::Text, item),
                _ => self.other(pass, class, item),
            }
        }
    }

    /// If all that becomes of the empty element at `mark` is to lose its tags, takes them away and returns true.
    /// Its whitespace and comments stay in the queue: taking them out for each ancestor would be quadratic.
    fn unwrap_in_queue(&mut self, pass: &mut Pass<'_>, mark: usize) -> bool {
        let (mut note, knowledge) = (Tape::default(), Knowledge { is_empty: true, is_stuck: false });
        self.queue.play(&self.queue.entries[mark], |class, tag| _ = note.push(&pass.input, class, &tag));
        let Some((_, tag)) = note.events(0).next() else { return false };
        let (outcome, plan) = self.judge_under(self.base(), pass, &tag, tag.name.kind(), knowledge);
        let is_unwrapped = outcome == Outcome::Unwrap && plan.wrappers().is_empty();
        if is_unwrapped {
            self.queue.entries[mark] = Entry::Vacant;
            self.open(pass, tag, Occasion::Empty);
        }
        is_unwrapped
    }
}

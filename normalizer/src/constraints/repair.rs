//! Carries out the repairs of elements.

use normalizer_rules::tables::{BARE, Kind, Node, Outcome, Place, Plan, Role, traits};

use super::frames::{Copy, Frame, Standing};
use super::{Constraints, Duty, LEVEL, Undecided};
use crate::hold::recording::{Recording, Slot};
use crate::item::{Attr, Class, Item, Name};
use crate::pass::{Pass, Stage};

/// What is being placed.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// A node of the input.
    First,
    /// An element again, now that it has proved empty.
    Empty,
    /// A copy of an element that was split. It is kept or left out, and repaired no further.
    Copy,
}

impl Constraints {
    #[inline(never)]
    pub(super) fn start<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, tag: Item<'_>) {
        if self.dropping != 0 {
            if tag.name.is(Role::BreaksLine) {
                self.keep_apart("\n");
            }
            return;
        }
        self.position = tag.start;
        self.depth -= LEVEL;
        self.end_run(pass);
        self.depth += LEVEL;
        let subject = &pass.input.tables.policy.subjects[tag.name.kind.index()];
        if self.top().standing == Standing::Element && !self.is_suspect(subject) {
            self.push(pass, tag, tag.name, false);
        } else {
            self.open(pass, tag, Occasion::First);
        }
        self.settle(pass);
    }

    fn open<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, tag: Item<'_>, occasion: Occasion) {
        let (outcome, plan) = self.make_room(pass, Class::Start, &tag, tag.name.kind, occasion);
        let (depth, broke_line) = (self.depth, tag.name.is(Role::BreaksLine));
        if plan.unless_empty && outcome != Outcome::Erase {
            let mark = self.queue.push(Slot::Note, tag, 0) as usize;
            self.undecided.push(Undecided { depth, mark });
        }
        let loses_break = broke_line
            && !matches!(outcome, Outcome::Keep(kind) if Name::of(&pass.input, kind).is(Role::BreaksLine));
        if loses_break && (outcome != Outcome::Escape || tag.is_implied()) {
            self.keep_apart("\n");
        }
        match outcome {
            Outcome::Keep(kind) => {
                let name = if kind == tag.name.kind { tag.name } else { Name::of(&pass.input, kind) };
                self.push(pass, tag, name, plan.unless_empty);
                self.duties.extend(loses_break.then_some((depth, Duty::KeepApart)));
            }
            Outcome::Erase => self.dropping = depth,
            Outcome::Escape => {
                self.escape(pass, tag);
                self.duties.push((depth, Duty::Escape { breaks_line: broke_line }));
            }
            Outcome::Replace { before, after } => {
                self.say(pass, Item::literal(pass.input.tables.str(before), tag.start));
                self.duties.push((depth, Duty::Write { after, breaks_line: broke_line }));
            }
            Outcome::Unwrap | Outcome::Split { .. } => {
                self.duties.extend(broke_line.then_some((depth, Duty::KeepApart)));
                self.is_before_content |= depth == LEVEL && self.frames[0].name.kind == Kind::DOCUMENT;
            }
        }
        if self.duties.last().is_some_and(|duty| duty.0 == depth) && self.top().depth == depth {
            self.top_mut().is_busy = true;
        }
        if matches!(outcome, Outcome::Keep(_)) && !self.inverted.is_empty() {
            let inverted = std::mem::take(&mut self.inverted);
            // Where the offender would not take them as they are, `invert` is only `split`.
            let first = inverted[0].name;
            if self.judge(pass, &Item::implied(first, tag.start), first.kind, false).1.violated().is_empty() {
                self.reopen(pass, &inverted);
            }
        }
    }

    pub(super) fn top_mut(&mut self) -> &mut Frame {
        let top = self.frames.len() - 1;
        &mut self.frames[top]
    }

    pub(super) fn judge<S: Stage + ?Sized>(
        &self,
        pass: &Pass<'_, S>,
        item: &Item<'_>,
        kind: Kind,
        empty: bool,
    ) -> (Outcome, Plan) {
        let (input, parent) = (&pass.input, &self.frames[self.base()]);
        let probe = |test| super::attributes::probe(input, item, test);
        let mut plan = Plan::default();
        let place = Place { parent: parent.name.kind, inside: parent.inside, flags: input.flags };
        (input.tables.judge(Node { kind, probe: &probe, empty }, place, &mut plan), plan)
    }

    /// Judges a node, and arranges the output stack so that the top frame is the parent for it. The outcome
    /// is `Split` only if there is no way out of the offended ancestor.
    pub(super) fn make_room<S: Stage + ?Sized>(
        &mut self,
        pass: &mut Pass<'_, S>,
        class: Class,
        item: &Item<'_>,
        kind: Kind,
        occasion: Occasion,
    ) -> (Outcome, Plan) {
        let mut splits = 0;
        if occasion != Occasion::Copy {
            self.inverted.clear();
        }
        loop {
            let (outcome, plan) = self.judge(pass, item, kind, occasion == Occasion::Empty);
            if pass.is_linting() && occasion != Occasion::Copy && splits == 0 {
                self.report(pass, class, item, &plan, occasion);
            }
            match outcome {
                Outcome::Keep(kind) => self.enter_wrappers(pass, plan.wrappers(), kind),
                Outcome::Split { scope, inward } if occasion != Occasion::Copy => {
                    // The elements in between may bring the offence back, by being wrapped. Then they stay behind.
                    splits += 1;
                    if splits <= 2 * normalizer_rules::tables::MAX_REPAIRS
                        && self.split(pass, scope, inward, splits <= normalizer_rules::tables::MAX_REPAIRS)
                    {
                        continue;
                    }
                }
                _ => {}
            }
            return (outcome, plan);
        }
    }

    #[cold]
    fn report<S: Stage + ?Sized>(
        &self,
        pass: &mut Pass<'_, S>,
        class: Class,
        item: &Item<'_>,
        plan: &Plan,
        occasion: Occasion,
    ) {
        let mut lines =
            plan.violated().iter().map(|&index| pass.input.tables.policy.lines[usize::from(index)]);
        if let Some(line) = lines.find(|line| line.if_empty || occasion != Occasion::Empty) {
            let parent = pass.describe(Class::Start, self.frames[self.base()].name);
            pass.report(line.message, line.origin, class, item, &[("parent", &parent)]);
        }
    }

    /// Leaves exactly these wrappers above the base frame, sharing those that are there already.
    pub(super) fn enter_wrappers<S: Stage + ?Sized>(
        &mut self,
        pass: &mut Pass<'_, S>,
        wrappers: &[(Kind, bool)],
        child: Kind,
    ) {
        let mut level = self.base() + 1;
        for (index, &(kind, joins)) in wrappers.iter().enumerate() {
            let child = wrappers.get(index + 1).map_or(child, |next| next.0);
            match self.frames.get(level) {
                Some(frame)
                    if frame.name.kind == kind
                        && (joins || frame.standing == Standing::Wrapper)
                        && self.takes(pass, level, child) =>
                {
                    self.frames[level].standing = Standing::Wrapper;
                }
                _ => {
                    self.close_from(pass, level, None);
                    let name = Name::of(&pass.input, kind);
                    pass.budget.generate(2 * pass.input.spelling(name).len() + "<></>".len(), self.position);
                    self.push(pass, Item::implied(name, self.position), name, true);
                    let frame = self.top_mut();
                    (frame.standing, frame.is_optional, frame.is_busy) = (Standing::Wrapper, true, true);
                }
            }
            level += 1;
        }
        self.close_from(pass, level, None);
    }

    /// Whether a frame takes a child that a fresh wrapper of its kind would. Its attributes or its earlier
    /// children can make the difference.
    fn takes<S: Stage + ?Sized>(&self, pass: &Pass<'_, S>, level: usize, child: Kind) -> bool {
        let (tables, frame) = (pass.input.tables, &self.frames[level]);
        let place = Place { parent: frame.name.kind, inside: frame.inside, flags: pass.input.flags };
        frame.inside == tables.scopes_in(self.frames[level - 1].inside, frame.name.kind, 0, BARE)
            || tables
                .first_violation(
                    Node { kind: child, probe: BARE, empty: false },
                    place,
                    0,
                    &mut Plan::default(),
                )
                .is_none()
    }

    /// Closes the outermost ancestor in a scope, or the parent, and opens copies of the elements in between.
    /// Returns false if that ancestor is the root, or is never split.
    fn split<S: Stage + ?Sized>(
        &mut self,
        pass: &mut Pass<'_, S>,
        scope: u64,
        inward: bool,
        keeps_between: bool,
    ) -> bool {
        let (tables, mut ancestor) = (pass.input.tables, self.base());
        while ancestor > 0
            && self.frames[ancestor - 1].inside & scope != 0
            && self.inherits(pass, ancestor, scope)
        {
            ancestor -= 1;
        }
        let is_whole =
            tables.policy.subjects[self.frames[ancestor].name.kind.index()].traits & traits::WHOLE != 0;
        if ancestor == 0 || is_whole || pass.budget.error.is_some() {
            return false;
        }
        let first_pending = self.frames.len() - self.pending.len();
        let mut copies = Vec::new();
        let mut between = Vec::new();
        for index in ancestor..self.frames.len() {
            self.frames[index].is_optional = true;
            let frame = self.frames[index];
            if frame.standing == Standing::Element {
                let mut copy = Copy {
                    name: frame.name,
                    depth: frame.depth,
                    has_id: !frame.lacks_id && index >= first_pending,
                    tag: self.tag_of(index, &pass.input),
                };
                let is_offended =
                    index == ancestor || tables.policy.subjects[frame.name.kind.index()].opens & scope != 0;
                if keeps_between && !is_offended {
                    between.push(copy.clone());
                    copy.has_id = false;
                } else if inward && is_offended {
                    self.inverted.push(Copy { depth: self.depth + 1, ..copy.clone() });
                    copy.has_id = false;
                }
                copies.push(copy);
            }
        }
        self.close_from(pass, ancestor, None);
        match self.duties.last_mut() {
            // Split before: what is to be reopened keeps its first form, and now starts further out.
            Some((depth, Duty::Reopen(known))) if *depth == self.depth => {
                copies.retain(|copy| known.first().is_none_or(|first| copy.depth < first.depth));
                known.splice(..0, copies);
            }
            _ => self.duties.push((self.depth, Duty::Reopen(copies))),
        }
        self.reopen(pass, &between);
        true
    }

    /// Whether a frame lets its parent's scope through, be it only because it opens that scope itself.
    fn inherits<S: Stage + ?Sized>(&self, pass: &Pass<'_, S>, index: usize, scope: u64) -> bool {
        let subject = &pass.input.tables.policy.subjects[self.frames[index].name.kind.index()];
        (subject.inherits | !subject.opens) & scope != 0
    }

    fn reopen<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, copies: &[Copy]) {
        let (depth, mut reader) = (self.depth, std::mem::take(&mut self.reader));
        for copy in copies {
            let source = copy.tag.source(&pass.input);
            if !pass.budget.generate(
                source.len() + 2 * pass.input.spelling(copy.name).len() + "<></>".len(),
                self.position,
            ) {
                break;
            }
            let whole = reader.reread(&pass.input, copy.name, source, self.position);
            let is_kept = |attr: &&Attr| copy.has_id || !pass.input.attribute_is(&whole, attr, b"id");
            let attributes: Vec<Attr> = whole.attributes.iter().filter(is_kept).copied().collect();
            let tag = Item { attributes: &attributes, ..whole };
            self.depth = copy.depth;
            if let (Outcome::Keep(kind), _) =
                self.make_room(pass, Class::Start, &tag, tag.name.kind, Occasion::Copy)
            {
                self.push(
                    pass,
                    tag,
                    if kind == tag.name.kind { tag.name } else { Name::of(&pass.input, kind) },
                    true,
                );
                let frame = self.top_mut();
                (frame.is_optional, frame.lacks_id, frame.is_busy) = (true, !copy.has_id, true);
            }
        }
        (self.depth, self.reader) = (depth, reader);
    }

    #[inline(never)]
    pub(super) fn end<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, tag: Item<'_>) {
        if self.dropping != 0 && self.depth > self.dropping {
            self.depth -= LEVEL;
            return;
        }
        self.end_run(pass);
        self.position = tag.start;
        if let Some(Undecided { mark, .. }) = self.undecided.pop_if(|undecided| undecided.depth == self.depth)
        {
            self.judge_empty(pass, mark);
        }
        self.dropping = 0;
        let own = self.first_frame_from(self.depth);
        if self.frames.get(own).is_some_and(|frame| self.may_be_joined(pass, frame)) {
            self.close_from(pass, own + 1, None);
            self.commit(pass, false);
            (self.top_mut().standing, self.lingered) = (Standing::Lingering, tag.start..tag.end);
        } else {
            self.close_from(pass, own, Some(tag));
        }
        self.do_duties(pass, Some(tag));
        self.depth -= LEVEL;
        self.settle(pass);
    }

    fn may_be_joined<S: Stage + ?Sized>(&self, pass: &Pass<'_, S>, frame: &Frame) -> bool {
        pass.input.tables.policy.subjects[frame.name.kind.index()].traits & traits::JOINED != 0
            && !(frame.is_optional && !self.pending.is_empty())
    }

    /// The lowest frame of an input element at this depth or deeper; past the top if there is none.
    fn first_frame_from(&self, depth: u32) -> usize {
        let elements =
            self.frames.iter().enumerate().rev().filter(|(_, frame)| frame.standing == Standing::Element);
        elements
            .take_while(|(_, frame)| frame.depth >= depth)
            .last()
            .map_or(self.frames.len(), |(index, _)| index)
    }

    /// Does what is due at the current depth. Text that was split out has a depth of its own, and no end tag.
    pub(super) fn do_duties<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, end_tag: Option<Item<'_>>) {
        while let Some((_, duty)) = self.duties.pop_if(|duty| duty.0 == self.depth) {
            let end_tag = end_tag.filter(|tag| !tag.is_implied());
            let keeps_apart = match duty {
                Duty::KeepApart => true,
                Duty::Escape { breaks_line } => {
                    end_tag.into_iter().for_each(|tag| self.escape(pass, tag));
                    breaks_line && end_tag.is_none()
                }
                Duty::Write { after, breaks_line } => {
                    self.say(pass, Item::literal(pass.input.tables.str(after), self.position));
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
            };
            if keeps_apart {
                self.keep_apart("\n");
            }
        }
    }

    /// The element at the current depth has proved empty. It is taken back and starts over.
    fn judge_empty<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, mark: usize) {
        for index in (self.first_frame_from(self.depth)..self.frames.len()).rev() {
            self.frames[index].is_optional = true;
            self.close_from(pass, index, None);
        }
        while self.duties.pop_if(|duty| duty.0 == self.depth && !matches!(duty.1, Duty::Reopen(_))).is_some()
        {
        }
        let mut taken = Recording::default();
        // Copies that a split inside it has reopened stay, with their start tags.
        let kept = self.pending.last().map_or(0, |&(last, _)| last as usize + 1);
        for entry in &self.queue.entries[mark..] {
            let item = self.queue.item(entry);
            if matches!(entry.slot, Slot::Note if taken.entries.is_empty())
                || matches!(entry.slot, Slot::Event(class) if class != Class::Start && !item.is_implied())
            {
                pass.budget.generate(1, self.position);
                taken.push(entry.slot, item, 0);
            }
        }
        self.queue.entries.truncate(kept.max(mark));
        self.queue.entries[mark..]
            .iter_mut()
            .filter(|entry| entry.slot != Slot::Event(Class::Start))
            .for_each(|entry| entry.slot = Slot::Vacant);

        for entry in taken.entries.iter().filter(|_| pass.budget.error.is_none()).collect::<Vec<_>>() {
            match entry.slot {
                Slot::Event(Class::Text) if self.dropping != 0 => self.keep_apart(" "),
                Slot::Event(class) if self.dropping == 0 => self.put_filler(pass, class, taken.item(entry)),
                Slot::Note => self.open(pass, taken.item(entry), Occasion::Empty),
                _ => {}
            }
        }
    }

    /// A comment, a processing instruction, a doctype, late attributes or a tag that was cut off.
    #[inline(never)]
    pub(super) fn other<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, class: Class, item: Item<'_>) {
        if !self.is_active {
            return if class == Class::Cutoff {
            } else {
                pass.out.other(&pass.input, class, item)
            };
        }
        if self.dropping != 0 {
            return;
        }
        self.end_run(pass);
        self.position = item.start;
        match class {
            Class::Cutoff => {
                if self.judge(pass, &item, item.name.kind, false).0 == Outcome::Escape {
                    self.escape(pass, item);
                }
            }
            Class::LateAttributes => self.late_attributes(pass, item),
            Class::Doctype => self.put_filler(pass, class, item),
            _ => self.comment(pass, class, item),
        }
        self.settle(pass);
    }

    fn comment<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, class: Class, item: Item<'_>) {
        // A comment that offends nobody stays in an open wrapper, like whitespace.
        if self.judge(pass, &item, Kind::COMMENT, false).1.violated().is_empty() {
            return self.put_filler(pass, class, item);
        }
        self.depth += LEVEL;
        match self.make_room(pass, class, &item, Kind::COMMENT, Occasion::First) {
            (Outcome::Keep(_), _) => {
                self.commit(pass, false);
                self.send(pass, class, item);
            }
            (Outcome::Escape, _) => self.escape(pass, item),
            (Outcome::Replace { before, after }, _) => {
                for text in [before, after] {
                    self.say(pass, Item::literal(pass.input.tables.str(text), item.start));
                }
            }
            _ => {}
        }
        self.do_duties(pass, None);
        self.depth -= LEVEL;
    }

    fn late_attributes<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, tag: Item<'_>) {
        let own = self.first_frame_from(self.depth);
        if self.frames.get(own).is_none_or(|frame| frame.name != tag.name || frame.is_optional) {
            return;
        }
        let mut edited = Vec::new();
        super::attributes::edit(pass, &tag, false, &mut edited);
        let tag = Item { attributes: &edited, ..tag };
        if !tag.attributes.is_empty() {
            self.close_from(pass, own + 1, None);
            self.commit(pass, false);
            self.send(pass, Class::LateAttributes, tag);
        }
    }
}

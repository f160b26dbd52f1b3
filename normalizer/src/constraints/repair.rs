//! Carries out the repairs that are due when a node begins.

use normalizer_rules::tables::{BARE, Kind, MAX_REPAIRS, Node, Outcome, Place, Plan, Role};

use super::attributes::with_tested_roles;
use super::frames::{OutputFrame, Standing};
use super::gap::Separator;
use super::plans::Knowledge;
use super::{Constraints, Duty, LEVEL, Pass, Undecided};
use crate::budget::Maker;
use crate::event::{Class, Item};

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
    pub(super) fn start(&mut self, pass: &mut Pass<'_>, mut tag: Item<'_>) {
        tag.name = with_tested_roles(&pass.input, tag.name, &tag);
        if self.doc.dropping != 0 {
            self.doc.moved.add(&pass.input, Class::Start, &tag);
            self.doc.depth += LEVEL;
            if tag.name.is(Role::BreaksLine) {
                self.keep_apart(Separator::Newline);
            }
            return;
        }
        self.doc.position = tag.start;
        self.end_run(pass);
        self.doc.depth += LEVEL;
        if self.top().standing == Standing::Element && !self.is_suspect(&pass.input, tag.name.kind()) {
            self.push(pass, &tag, tag.name.kind(), false);
        } else {
            self.open(pass, tag, Occasion::First);
        }
        self.settle(pass);
        if self.doc.dropping == 0 {
            // The place of the body stays what it is, whatever becomes of its tags.
            let body = tag.name.is(Role::NeverSplit).then_some(tag.name.kind());
            let written =
                Some(self.top()).filter(|top| top.depth == self.doc.depth).map(|top| top.name.kind());
            body.into_iter().chain(written).for_each(|kind| self.place_moved(pass, kind));
        }
    }

    pub(super) fn open(&mut self, pass: &mut Pass<'_>, tag: Item<'_>, occasion: Occasion) {
        let (outcome, plan) = self.make_room(pass, Class::Start, &tag, tag.name.kind(), occasion);
        let (depth, broke_line) = (self.doc.depth, tag.name.is(Role::BreaksLine));
        if plan.unless_empty && !matches!(outcome, Outcome::Drop | Outcome::Move(_)) {
            let mark = self.queue.push(&pass.input, Class::Note, &tag) as usize;
            self.undecided.push(Undecided { depth, mark });
        }
        let breaks_line =
            |kind| with_tested_roles(&pass.input, pass.input.name_of(kind), &tag).is(Role::BreaksLine);
        let loses_break = broke_line && !matches!(outcome, Outcome::Keep(kind) if breaks_line(kind));
        if loses_break && (outcome != Outcome::Escape || tag.is_implied()) {
            self.keep_apart(Separator::Newline);
        }
        match outcome {
            Outcome::Keep(kind) => {
                self.push(pass, &tag, kind, plan.unless_empty);
                self.duties.extend(loses_break.then_some((depth, Duty::KeepApart)));
            }
            Outcome::Drop => self.doc.dropping = depth,
            Outcome::Move(targets) => {
                self.doc.dropping = depth;
                self.doc.moved.begin(&pass.input, targets, Class::Start, &tag);
            }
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
                self.doc.is_before_content |= depth == LEVEL && self.frames[0].name.kind() == Kind::DOCUMENT;
            }
        }
        if self.duties.last().is_some_and(|duty| duty.0 == depth) && self.top().depth == depth {
            self.top_mut().is_busy = true;
        }
        if matches!(outcome, Outcome::Keep(_)) && !self.inverted.is_empty() {
            let inverted = std::mem::take(&mut self.inverted);
            // Where the offender would not take them as they are, `invert` is only `split`.
            let first = inverted[0].name;
            if self.judge(pass, &Item::implied(first, tag.start), first.kind()).1.violated().is_empty() {
                self.reopen(pass, &inverted);
            }
        }
    }

    pub(super) fn top_mut(&mut self) -> &mut OutputFrame {
        let top = self.frames.len() - 1;
        &mut self.frames[top]
    }

    /// Judges an item under the open element, as a node of a kind.
    pub(super) fn judge(&mut self, pass: &Pass<'_>, item: &Item<'_>, kind: Kind) -> (Outcome, Plan) {
        self.judge_under(self.base(), pass, item, kind, Knowledge::default())
    }

    pub(super) fn judge_under(
        &mut self,
        parent: usize,
        pass: &Pass<'_>,
        item: &Item<'_>,
        kind: Kind,
        knowledge: Knowledge,
    ) -> (Outcome, Plan) {
        let OutputFrame { name, parent, .. } = self.frames[parent];
        self.plans.on(&pass.input, item, (kind, name.kind()), parent.inside, knowledge)
    }

    /// Judges a node, and arranges the output stack so that the top frame is the parent for it, or for what
    /// stands in its place. The outcome is `Split` only for a copy.
    pub(super) fn make_room(
        &mut self,
        pass: &mut Pass<'_>,
        class: Class,
        item: &Item<'_>,
        kind: Kind,
        occasion: Occasion,
    ) -> (Outcome, Plan) {
        let mut splits = 0;
        let mut knowledge = Knowledge { is_empty: occasion == Occasion::Empty, is_stuck: false };
        if occasion != Occasion::Copy {
            self.inverted.clear();
        }
        loop {
            let (outcome, plan) = self.judge_under(self.base(), pass, item, kind, knowledge);
            let is_too_late = matches!(outcome, Outcome::Move(targets)
                if self.doc.moved.has_missed(pass.input.tables.policy.repair_kinds.part(targets), self.doc.depth));
            // Text that the policy has left in the document, by taking the body's tags, is no fault of the input.
            let is_bare = is_too_late && self.frames[self.base()].name.kind() == Kind::DOCUMENT;
            if pass.is_linting()
                && occasion != Occasion::Copy
                && splits == 0
                && !knowledge.is_stuck
                && !is_bare
            {
                self.report(pass, class, item, &plan, occasion);
            }
            match outcome {
                Outcome::Keep(kind) => self.enter_wrappers(pass, plan.wrappers(), kind),
                _ if occasion == Occasion::Copy => {}
                Outcome::Split { scope, cut } => {
                    // The elements in between may bring the offence back, by being wrapped. Then they stay behind.
                    splits += 1;
                    knowledge.is_stuck =
                        splits > 2 * MAX_REPAIRS || !self.split(pass, scope, cut, splits <= MAX_REPAIRS);
                    continue;
                }
                Outcome::Move(_) if is_too_late => {
                    knowledge.is_stuck = true;
                    continue;
                }
                Outcome::Unwrap | Outcome::Escape | Outcome::Replace { .. } => {
                    self.bind_wrappers(pass, &plan)
                }
                Outcome::Drop | Outcome::Move(_) => {}
            }
            return (outcome, plan);
        }
    }

    /// A node that was wrapped loses its tags. Its content stays in the wrappers, which end no sooner than it does.
    fn bind_wrappers(&mut self, pass: &mut Pass<'_>, plan: &Plan) {
        if !plan.wrappers().is_empty() {
            self.enter_wrappers(pass, plan.wrappers(), Kind::TEXT);
            let first = self.base() + 1;
            for frame in &mut self.frames[first..] {
                (frame.standing, frame.depth) = (Standing::Element, self.doc.depth - 1);
            }
            self.duties.push((self.doc.depth, Duty::FreeWrappers));
        }
    }

    /// Undoes [`Self::bind_wrappers`].
    pub(super) fn free_wrappers(&mut self, pass: &mut Pass<'_>) {
        let first = self.first_frame_from(self.doc.depth - 1);
        if first < self.frames.len() {
            self.close_from(pass, self.base() + 1, None);
            self.frames[first..].iter_mut().for_each(|frame| frame.standing = Standing::Wrapper);
        }
    }

    #[cold]
    fn report(&self, pass: &mut Pass<'_>, class: Class, item: &Item<'_>, plan: &Plan, occasion: Occasion) {
        let mut lines =
            plan.violated().iter().map(|&index| pass.input.tables.policy.lines[usize::from(index)]);
        if let Some(line) = lines.find(|line| line.if_empty || occasion != Occasion::Empty) {
            let parent = pass.describe(Class::Start, self.frames[self.base()].name);
            pass.report(line.message, line.origin, class, item, &[("parent", &parent)]);
        }
    }

    /// Leaves exactly these wrappers above the base frame, sharing those that are there already.
    pub(super) fn enter_wrappers(&mut self, pass: &mut Pass<'_>, wrappers: &[(Kind, bool)], child: Kind) {
        let mut level = self.base() + 1;
        for (index, &(kind, joins)) in wrappers.iter().enumerate() {
            let child = wrappers.get(index + 1).map_or(child, |next| next.0);
            match self.frames.get(level) {
                Some(frame)
                    if frame.name.kind() == kind
                        && (joins || frame.standing == Standing::Wrapper)
                        && self.takes(pass, level, child) =>
                {
                    // Its end tag is taken back, and with it a line break.
                    if frame.standing == Standing::Lingering && frame.name.is(Role::BreaksLine) {
                        self.keep_apart(Separator::Newline);
                    }
                    self.frames[level].standing = Standing::Wrapper;
                }
                _ => {
                    self.close_from(pass, level, None);
                    let name = pass.input.name_of(kind);
                    pass.generate_element(Maker::Constraints, name, "", self.doc.position);
                    self.push(pass, &Item::implied(name, self.doc.position), kind, true);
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
    fn takes(&self, pass: &Pass<'_>, level: usize, child: Kind) -> bool {
        let (tables, frame) = (pass.input.tables, &self.frames[level]);
        let place = Place {
            parent: frame.name.kind(),
            inside: frame.parent.inside,
            flags: pass.input.flags,
            is_stuck: false,
        };
        frame.parent.inside
            == tables.scopes_in(self.frames[level - 1].parent.inside, frame.name.kind(), 0, BARE)
            || tables
                .first_violation(
                    Node { kind: child, probe: BARE, empty: false },
                    place,
                    0,
                    &mut Plan::default(),
                )
                .is_none()
    }
}

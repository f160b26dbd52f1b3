//! Opening and closing elements. Only popping a frame makes an end tag, so the events are always balanced.

use std::ops::Range;

use normalizer_rules::tables::{Kind, Name, Role, Set, Status, Tables};

use super::stack::{Frame, Key, Marks};
use super::{Current, Machine, Pass};
use crate::error::Limit;
use crate::event::{Anchor, Class, Draft, Flags, Item, NOWHERE, Release};
use crate::source::Input;

/// Where a node goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    Here,
    /// Out of the current table, if the current element is a part of one.
    Fostered,
    /// At the end of the open element of this kind.
    In(Kind),
}

/// Content that a later token may discard.
#[derive(Clone, Copy)]
pub struct Tentative {
    pub flag: u8,
    pin: u32,
    at: usize,
    height: usize,
}

impl Machine {
    /// Makes a frame for the start tag at a span, which must be the next event.
    #[inline(always)]
    pub(super) fn push(&mut self, tables: &Tables, name: Name, start: usize, end: usize) {
        let (rule, parent) = (&tables.machine.frames[name.kind().index()], self.stack.top());
        let is_held = parent.bits.intersects(rule.held_under);
        self.stack.frames.push(parent.child(name, rule, start, (end - start) as u32));
        if is_held {
            std::hint::cold_path();
            let top = self.stack.top_mut();
            (top.pin, top.marks) = (self.draft.pin(start), Marks::PINNED);
        }
    }

    /// A name in the namespace of the current element.
    pub(super) fn foreign_name(&self, input: &Input<'_>, name: Name) -> Name {
        input.name_in(name, input.entry(self.stack.top().name.kind()).namespace)
    }

    /// Opens an element at the appropriate place.
    #[inline(always)]
    pub(super) fn insert(&mut self, pass: &mut Pass<'_>, token: &Current<'_>, tag: &Item<'_>) {
        self.insert_after(pass, token, tag, |_| {});
    }

    /// Opens an element at the appropriate place, after `first` has added to the draft there.
    #[inline(always)]
    pub(super) fn insert_after(
        &mut self,
        pass: &mut Pass<'_>,
        token: &Current<'_>,
        tag: &Item<'_>,
        first: impl FnOnce(&mut Draft),
    ) {
        if self.stack.height() >= pass.budget.limits.depth {
            pass.budget.exceed(Limit::Depth, tag.start);
        }
        let detoured = self.detour(pass, token.place, &token.item);
        first(&mut self.draft);
        self.push(pass.input.tables, tag.name, tag.start, tag.end);
        self.draft.tape.push(&pass.input, Class::Start, tag);
        if detoured {
            self.stack.top_mut().marks |= Marks::DETOUR | Marks::BUSY;
        }
    }

    /// Sends a token's events to a place until the detour is ended. Returns false if that place is simply here.
    pub(super) fn detour(&mut self, pass: &mut Pass<'_>, place: Destination, token: &Item<'_>) -> bool {
        place != Destination::Here && self.detour_far(pass, place, token.start, token.end)
    }

    fn detour_far(&mut self, pass: &mut Pass<'_>, place: Destination, at: usize, now: usize) -> bool {
        let (tables, rules) = (pass.input.tables, &pass.input.tables.machine);
        let parent = match place {
            Destination::Fostered
                if self.stack.height() > 0
                    && tables.contains(rules.foster_from, self.stack.top().name.kind()) =>
            {
                if let Some(table) =
                    self.stack.find(tables, Key::any_of(rules.foster_before), rules.foster_within)
                {
                    let table = self.stack.frames[table];
                    let reaches = table.has(Marks::PINNED) && pass.budget.reaches(table.at, now);
                    if reaches {
                        self.draft.detour_before(table.pin, table.at);
                    }
                    return reaches;
                }
                self.stack.find(tables, Key::any_of(rules.foster_within), Set::default())
            }
            Destination::In(Kind::DOCUMENT) => None,
            Destination::In(kind) => self.find_named(pass, pass.input.name_of(kind), Set::default()),
            Destination::Here | Destination::Fostered => return false,
        };
        let child = self.stack.above(parent.unwrap_or(0));
        if child == self.stack.frames.len() {
            return false;
        }
        self.release(pass, Release::Ready);
        self.stack.frames[child].marks |= Marks::BUSY;
        self.draft.detour_aside(&mut self.stack.frames[child].aside, at);
        true
    }

    pub(super) fn find_named(&mut self, pass: &Pass<'_>, name: Name, until: Set) -> Option<usize> {
        let foreign = pass.input.is_foreign(name);
        self.stack.find(pass.input.tables, Key::Named { id: name.id(), foreign }, until)
    }

    /// Pops the current element. The token stands as its end tag if it names it.
    pub(super) fn pop(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>) {
        self.pop_as(pass, token, true);
    }

    #[inline(always)]
    pub(super) fn pop_as(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>, may_be_named: bool) {
        if self.stack.height() == 0 {
            return;
        }
        let (frame, Item { flags, start, end, .. }) = (self.stack.top(), token.item);
        if may_be_named
            && token.class == Class::End
            && token.item.name.id() == frame.name.id()
            && !token.has_closed
        {
            token.has_closed = true;
            return self.close(pass, flags, start..end);
        }
        if pass.is_linting() && frame.len > 0 {
            report_unclosed(pass, token, frame);
        }
        self.close(pass, Flags::empty(), start..start);
    }

    /// Pops the current element, which is not the root, with the end tag that has these flags and this span.
    #[inline(never)]
    pub(super) fn close(&mut self, pass: &mut Pass<'_>, flags: Flags, span: Range<usize>) {
        let Frame { name, marks, .. } = *self.stack.top();
        let mut end_tag = Item::new(name, flags, span.start, span.end);
        if !flags.is_empty() && (name.is(Role::NoEndTag) || pass.input.entry(name.kind()).respelled) {
            end_tag = end_tag.rewritten();
        }
        if marks.is_empty() || marks == Marks::GATHERS && self.gatherings.is_empty() {
            self.stack.frames.pop();
            self.draft.tape.push(&pass.input, Class::End, &end_tag);
            return;
        }
        loop {
            let frame = *self.stack.top();
            if frame.has(Marks::INDEXED) {
                self.stack.set_indexed(pass.input.tables, self.stack.height(), false);
            }
            self.stack.frames.truncate(self.stack.below(self.stack.height()) + 1);
            if frame.has(Marks::REMEMBERED) {
                self.formatting.entries[frame.entry as usize].frame = NOWHERE;
                self.refresh();
            }
            self.end_frame(pass, &frame, &end_tag);
            if frame.has(Marks::DETOUR) {
                self.draft.end_detour(&pass.input, pass.budget, span.end);
            }
            if self.stack.top().is_open() {
                break;
            }
            end_tag = Item::implied(self.stack.top().name, span.end);
        }
    }

    /// Sends the end of an element, with what waited for that.
    #[inline(always)]
    pub(super) fn end_frame(&mut self, pass: &mut Pass<'_>, frame: &Frame, end_tag: &Item<'_>) {
        if frame.has(Marks::GATHERS) && !self.gatherings.is_empty() {
            self.send_gathered(pass, frame);
        }
        self.draft.tape.push(&pass.input, Class::End, end_tag);
        if frame.has(Marks::OWNER) {
            self.end_owner(pass, frame, end_tag.start);
        }
        if frame.aside != NOWHERE {
            self.draft.send_aside(frame.aside);
        }
        if frame.has(Marks::PINNED) {
            self.drop_pin(pass, frame.pin, frame.at);
        }
    }

    /// Takes an element off the stack. If others are open inside it, it stays their ancestor, as a ghost.
    pub(super) fn remove(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>, at: usize) {
        if at == self.stack.height() {
            return self.pop(pass, token);
        }
        if self.stack.frames[at].has(Marks::REMEMBERED) {
            self.formatting.remove(self.stack.frames[at].entry as usize, &mut self.stack);
            self.refresh();
        }
        self.stack.set_indexed(pass.input.tables, at, false);
        self.stack.frames[at].marks |= Marks::GHOST;
        self.doubt_owners_after(self.stack.frames[at].at);
        let above = self.stack.above(at);
        self.stack.frames[above].marks |= Marks::BUSY;
        // A ghost passes on its parent's bits.
        self.stack.frames[at].bits = self.stack.frames[self.stack.below(at)].bits;
        self.inherit_above(pass, at);
    }

    /// Brings the frames above one up to date with its bits, and drops the pins that they no longer need.
    pub(super) fn inherit_above(&mut self, pass: &mut Pass<'_>, mut at: usize) {
        loop {
            let parent = self.stack.frames[at].bits;
            at = self.stack.above(at);
            let Some(frame) = self.stack.frames.get_mut(at) else { return };
            let rule = &pass.input.tables.machine.frames[frame.name.kind().index()];
            let own = rule.sets
                | frame.bits & Status::WITHIN
                | Status::IN_FORMATTING.only_if(frame.has(Marks::REMEMBERED));
            let bits = if frame.is_open() { parent & rule.inherits | own } else { parent };
            let unchanged = std::mem::replace(&mut frame.bits, bits) == bits;
            if !parent.intersects(rule.held_under) {
                self.unpin(pass, at);
            }
            if unchanged {
                return;
            }
        }
    }

    pub(super) fn unpin(&mut self, pass: &mut Pass<'_>, at: usize) {
        let frame = &mut self.stack.frames[at];
        if frame.has(Marks::PINNED) {
            frame.marks &= !Marks::PINNED;
            let Frame { pin, at, .. } = *frame;
            self.drop_pin(pass, pin, at);
        }
    }

    /// Removes the pin that was set at an offset.
    pub(super) fn drop_pin(&mut self, pass: &mut Pass<'_>, pin: Anchor, at: usize) {
        self.draft.unpin(pin, at);
        // The next pin may come at once, and the tape can only start over while there is none.
        if self.draft.is_long() {
            self.release(pass, Release::Ready);
        }
    }

    /// Holds the next element and all after it, for as long as a flag is set.
    pub(super) fn hold_while(&mut self, flag: u8, at: usize) {
        if self.doc.status.contains(Status::bit(flag))
            && self.doc.tentative.is_none()
            && !self.draft.is_on_detour()
        {
            self.doc.tentative =
                Some(Tentative { flag, pin: self.draft.pin(at), at, height: self.stack.height() });
        }
    }

    pub(super) fn confirm(&mut self, pass: &mut Pass<'_>) {
        if let Some(Tentative { pin, at, .. }) = self.doc.tentative.take() {
            self.drop_pin(pass, pin, at);
        }
    }

    /// Removes the tentative element and its content, as if the input had not had them.
    pub(super) fn discard(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>) {
        let Some(Tentative { pin, at, height, .. }) = self.doc.tentative else { return };
        // Once it has ended or moved, or its parent is to end with it, what is held no longer balances by itself.
        let is_in_place = matches!(self.stack.frames.get(height..height + 2),
            Some([parent, frame]) if parent.is_open() && frame.is_open() && frame.at == at);
        if !is_in_place || !pass.budget.reaches(at, token.item.end) {
            return;
        }
        let aside = std::mem::replace(&mut self.stack.frames[height + 1].aside, NOWHERE);
        while self.stack.height() > height {
            self.close(pass, Flags::empty(), token.item.start..token.item.start);
        }
        self.forget_pointed_owner(pass);
        self.draft.land(pin);
        if aside != NOWHERE {
            self.draft.send_aside(aside);
        }
        self.confirm(pass);
    }
}

#[cold]
fn report_unclosed(pass: &mut Pass<'_>, token: &Current<'_>, frame: &Frame) {
    let (tables, message) = (pass.input.tables, pass.input.tables.machine.unclosed);
    if tables.contains(tables.machine.must_close, frame.name.kind()) {
        let (element, tag) =
            (pass.describe(Class::Start, frame.name), pass.describe(token.class, token.item.name));
        let span = frame.at..frame.at + frame.len as usize;
        pass.report_at(
            tables.str(message.text),
            message.origin,
            span,
            &[("element", &element), ("tag", &tag)],
        );
    }
}

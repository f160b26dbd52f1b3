//! Runs a cell's program, op by op.

use normalizer_rules::tables::{Name, Op, OriginId, Set, Status, Str, Target, Test};

use super::elements::Destination;
use super::stack::{Key, Marks};
use super::{Current, Machine, Pass, Switch, column};
use crate::error::{Error, RuleLine};
use crate::event::{Class, Flags, Item, Release, SavedTag};

/// A token may be handled again this often, and a few more times for each element or call that it could end.
const SPARE_TURNS: usize = 256;

impl Machine {
    /// Runs the ops from `start` on, for a token.
    #[inline(always)]
    pub(super) fn interpret(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>, start: u32) {
        if self.doc.status.contains(Status::TRACING) {
            self.trace(pass, token, start)
        } else {
            self.run::<false>(pass, token, start)
        }
    }

    #[cold]
    fn trace(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>, start: u32) {
        let state = self.state_for_token();
        self.run::<true>(pass, token, start);
        self.release(pass, Release::Ready);
        if let Some(observer) = pass.next.observer() {
            observer.step(&pass.input, token.item, state, &std::mem::take(&mut self.traced));
        }
    }

    #[inline(never)]
    fn run<const TRACING: bool>(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>, start: u32) {
        let (tables, ops, mut at) = (pass.input.tables, &*pass.input.tables.machine.ops, start as usize);
        let mut turns = SPARE_TURNS + 4 * (self.stack.height() + self.calls.len());
        loop {
            let here = at;
            at += 1;
            if TRACING {
                let rule = tables.machine.op_origins[here];
                if rule != OriginId::default() && self.traced.last() != Some(&rule) {
                    self.traced.push(rule);
                }
            }
            match ops[here] {
                Op::Done => break,
                Op::Again if token.stops_at_again => break,
                op @ (Op::Again | Op::UsingMode) => {
                    turns -= 1;
                    if turns == 0 || !pass.budget.goes_on() {
                        break report_loop(pass, token, here);
                    }
                    at = if matches!(op, Op::UsingMode) {
                        tables.machine.cell(&self.doc.rules, token.column).start
                    } else {
                        token.place = Destination::Here;
                        self.program_for(tables, token.column).start
                    } as usize;
                }
                Op::Jump(to) => at = to as usize,
                Op::JumpIf { test, is, to } => {
                    if self.holds(pass, token, test) == is {
                        at = to as usize;
                    }
                }

                Op::Put => self.put(pass, token, token.place, false),
                Op::PutCollapsed => self.put(pass, token, token.place, true),
                Op::PutIn(kind) => self.put(pass, token, Destination::In(kind), false),
                Op::Write(text) => self.write(pass, token, text),
                // A token without a name has no element of its own.
                Op::Open(target) | Op::Leaf(target)
                    if !matches!(target, Target::Named(_)) && !token.is_tag() => {}
                Op::Open(Target::Named(kind)) => self.open_implied(pass, token, kind),
                Op::Open(target) => self.open_target(pass, token, target),
                Op::Leaf(target) => {
                    self.open_target(pass, token, target);
                    self.close(pass, Flags::empty(), token.item.end..token.item.end);
                }
                Op::Pop => self.pop(pass, token),
                Op::Close { target, with } => {
                    let (key, mut found) = (key_of(target, token), false);
                    while !found && self.stack.height() > 0 {
                        found = key.matches(tables, self.stack.top());
                        self.pop_as(pass, token, found);
                        self.write(pass, token, with);
                    }
                }
                Op::PopWhile(set) => self.pop_while(pass, token, set, true, Str::default()),
                Op::PopUntil { set, with } => self.pop_while(pass, token, set, false, with),
                Op::Remove(target) => {
                    if let Some(found) = self.stack.find(tables, key_of(target, token), Set::default()) {
                        self.remove(pass, token, found);
                    }
                }
                Op::Gather => token.gathers = true,
                Op::MayTie => {}
                Op::Merge(kind) => self.merge(pass, kind, &token.item),
                Op::Root(kind) => {
                    if self.stack.height() == 0 {
                        let root = self.stack.top_mut();
                        root.bits = root.bits & Status::WITHIN | tables.machine.frames[kind.index()].sets;
                        self.stack.root_kind = kind;
                    }
                }
                Op::Become(kind) => token.rename(pass.input.name_of(kind)),

                Op::Goto(state) => self.go(tables, state),
                Op::Enter(state) => self.enter(tables, state),
                Op::Within(state) => {
                    let top = self.stack.top_mut();
                    (top.within, top.bits) = (state, top.bits | Status::WITHIN);
                }
                Op::Reset => self.go(tables, self.stack.top().mode),
                Op::Call(state) => self.call(pass, token, state),
                Op::Return => {
                    let Some((state, height)) = self.calls.pop() else { continue };
                    while self.stack.height() > height {
                        self.pop(pass, token);
                    }
                    self.go(tables, state);
                }
                Op::Raise(bit) => self.set_flags(pass, self.doc.status | Status::bit(bit)),
                Op::Lower(bit) => {
                    self.set_flags(pass, self.doc.status - Status::bit(bit));
                    if self.doc.tentative.is_some_and(|tentative| tentative.flag == bit) {
                        self.confirm(pass);
                    }
                    if tables.machine.tie.is_some_and(|tie| tie.pointer == bit) {
                        self.forget_pointed_owner(pass);
                    }
                }
                Op::Point => self.doc.pointed = token.item.start,

                Op::Marker => self.push_marker(),
                Op::ClearMarker => self.clear_marker(),
                Op::Remember => {
                    if self.stack.height() > 0 && !self.stack.top().has(Marks::REMEMBERED) {
                        self.remember(pass, || SavedTag::of(&pass.input, &token.item));
                    }
                }
                Op::Forget | Op::Adopt if !token.is_tag() => {}
                Op::Forget => self.forget(pass, token),
                Op::Reconstruct => self.reconstruct(pass, token),
                Op::Adopt => self.adopt(pass, token),
                Op::Foster => token.place = Destination::Fostered,
                Op::HoldWhile(bit) => self.hold_while(bit, token.item.start),
                Op::Discard => self.discard(pass, token),

                Op::Tokenize(mode) if token.class != Class::Text => {
                    self.doc.switch = Some(Switch {
                        mode: Some((mode, token.read_as)),
                        ..self.doc.switch.unwrap_or_default()
                    });
                }
                Op::SkipNewline if token.class != Class::Text => {
                    self.doc.switch =
                        Some(Switch { skips_newline: true, ..self.doc.switch.unwrap_or_default() });
                }
                // In text it would depend on where the input was cut.
                Op::Tokenize(_) | Op::SkipNewline => {}
                Op::Report(message) => {
                    if pass.is_linting() {
                        pass.report(message, tables.machine.op_origins[here], token.class, &token.item, &[]);
                    }
                }
            }
        }
        if token.class == Class::Eof {
            self.close_all(pass, token);
        }
    }

    #[inline(always)]
    fn holds(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>, test: Test) -> bool {
        let (input, tag) = (&pass.input, &token.item);
        match test {
            Test::StatusBit(bit) => (self.status_word() | token.status).contains(Status::bit(bit)),
            Test::IsOpen { target: Target::AnyOf(set), until } => {
                self.stack.has_any_of(input.tables, set, until)
            }
            Test::IsOpen { target, until } => {
                self.stack.find(input.tables, key_of(target, token), until).is_some()
            }
            Test::IsCurrent => key_of(Target::This, token).matches(input.tables, self.stack.top()),
            Test::IsActive => token.is_tag() && self.formatting.find(input, tag.name).is_some(),
            Test::IsPointed(kind) => {
                let found = self.find_named(pass, pass.input.name_of(kind), Set::default());
                found.is_some_and(|found| self.stack.frames[found].at == self.doc.pointed)
            }
            Test::IsDeclared(namespace) => token.declared == Some(namespace),
            Test::IsDoubleEscaped => self.doc.is_double_escaped,
            Test::HasAttribute(test) if token.class == Class::Doctype => {
                input.passes(test, |name| token.doctype.and_then(|doctype| doctype.field(name)))
            }
            Test::HasAttribute(test) => input.passes(test, |name| tag.attribute(input, name)),
        }
    }
}

#[cold]
fn report_loop(pass: &mut Pass<'_>, token: &Current<'_>, op: usize) {
    let rule = RuleLine::new(pass.input.tables, pass.input.tables.machine.op_origins[op]);
    pass.budget.halt(Some(Error::Loop { rule, offset: token.item.start }));
}

fn key_of(target: Target, token: &Current<'_>) -> Key {
    match target {
        Target::AnyOf(set) => Key::any_of(set),
        _ if !token.is_tag() => Key::any_of(Set::default()),
        Target::This | Target::Named(_) => Key::Named { id: token.item.name.id(), foreign: false },
        Target::ThisForeign | Target::ThisIn(_) => Key::Named { id: token.item.name.id(), foreign: true },
    }
}

impl Current<'_> {
    pub(super) fn is_tag(&self) -> bool {
        matches!(self.class, Class::Start | Class::End)
    }

    fn rename(&mut self, name: Name) {
        if self.is_tag() {
            (self.column, self.item) = (column(self.class, name), Item { name, ..self.item.rewritten() });
        }
    }
}

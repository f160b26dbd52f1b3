//! The ops that take more than a line to do.

use normalizer_rules::tables::{Kind, Set, StateId, Status, Str, Target};

use super::elements::Destination;
use super::{Current, Machine, Pass};
use crate::budget::Maker;
use crate::error::Limit;
use crate::event::{Class, Flags, Item, Release};

impl Machine {
    #[inline(never)]
    pub(super) fn put(
        &mut self,
        pass: &mut Pass<'_>,
        token: &Current<'_>,
        place: Destination,
        collapse: bool,
    ) {
        match token.class {
            Class::Text => self.put_text(pass, token.item, place, collapse),
            Class::Comment | Class::Instruction | Class::Doctype => {
                self.send_at(pass, place, token.class, token.item)
            }
            _ => {}
        }
    }

    #[inline(always)]
    pub(super) fn write(&mut self, pass: &mut Pass<'_>, token: &Current<'_>, text: Str) {
        if !text.is_empty() && pass.budget.generate(Maker::Machine, text.len(), token.item.start) {
            let text = Item::literal(pass.input.tables.str(text), token.item.start);
            self.send_at(pass, token.place, Class::Text, text);
        }
    }

    #[inline(never)]
    fn send_at(&mut self, pass: &mut Pass<'_>, place: Destination, class: Class, item: Item<'_>) {
        let detoured = self.detour(pass, place, &item);
        self.draft.tape.push(&pass.input, class, &item);
        if detoured {
            self.draft.end_detour(&pass.input, pass.budget, item.end);
        }
    }

    #[inline(never)]
    pub(super) fn open_implied(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>, kind: Kind) {
        let tag = Item::implied(pass.input.name_of(kind), token.item.start);
        self.open_tag(pass, token, tag);
    }

    #[inline(never)]
    pub(super) fn open_target(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>, target: Target) {
        let input = &pass.input;
        let mut tag = match token.class {
            Class::Start if !token.has_opened => token.item,
            Class::Start => {
                Item { own: Some(token.item.source(input)), end: token.item.start, ..token.item.rewritten() }
            }
            _ => Item::implied(token.item.name, token.item.start),
        };
        tag.name = match target {
            Target::Named(kind) => return self.open_implied(pass, token, kind),
            Target::ThisIn(namespace) => input.name_in(tag.name, namespace),
            Target::ThisForeign => self.foreign_name(input, tag.name),
            Target::This | Target::AnyOf(_) => tag.name,
        };
        token.has_opened |= !tag.is_implied();
        let mut respelled = Vec::new();
        if input.is_foreign(tag.name) {
            if tag.respell(input, &mut respelled) {
                tag = Item { attributes: &respelled, ..tag.rewritten() };
            } else if input.entry(tag.name.kind()).respelled {
                tag = tag.rewritten();
            }
        }
        self.open_tag(pass, token, tag);
    }

    #[inline(always)]
    fn open_tag(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>, mut tag: Item<'_>) {
        let gathers = std::mem::take(&mut token.gathers);
        if gathers {
            tag.flags = tag.rewritten().flags | Flags::GATHERS;
        }
        let tables = pass.input.tables;
        match &tables.machine.tie {
            Some(tie) if tag.name.kind() == tie.owner => self.open_owner(pass, token, tie, &tag.by_value()),
            Some(tie)
                if self.doc.status.contains(Status::TIES)
                    && tables.contains(tie.controls, tag.name.kind()) =>
            {
                self.open_control(pass, token, tie, &tag.by_value());
            }
            _ => self.insert(pass, token, &tag),
        }
        if gathers {
            self.gather(pass, &tag);
        }
    }

    #[inline(never)]
    pub(super) fn pop_while(
        &mut self,
        pass: &mut Pass<'_>,
        token: &mut Current<'_>,
        set: Set,
        is_in: bool,
        with: Str,
    ) {
        while self.stack.height() > 0
            && pass.input.tables.contains(set, self.stack.top().name.kind()) == is_in
        {
            self.pop_as(pass, token, false);
            self.write(pass, token, with);
        }
    }

    #[inline(never)]
    pub(super) fn call(&mut self, pass: &mut Pass<'_>, token: &Current<'_>, state: StateId) {
        if self.calls.len() > pass.budget.limits.depth {
            pass.budget.exceed(Limit::Depth, token.item.start);
        }
        self.calls.push((self.doc.state, self.stack.height()));
        self.go(pass.input.tables, state);
    }

    pub(super) fn set_flags(&mut self, pass: &mut Pass<'_>, status: Status) {
        // The constraints have to see a flag as it was when the events came.
        if (self.doc.status ^ status).intersects(pass.input.tables.policy.flags) {
            self.release(pass, Release::Ready);
        }
        (self.doc.status, pass.input.flags) = (status, status);
    }

    /// The end of input ends everything.
    #[inline(never)]
    pub(super) fn close_all(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>) {
        self.confirm(pass);
        if let Some(tag) = self.doc.cut_off.take() {
            self.draft.tape.push(&pass.input, Class::Cutoff, &tag);
        }
        while self.stack.height() > 0 {
            self.pop(pass, token);
        }
        self.forget_pointed_owner(pass);
        self.release(pass, Release::End);
    }
}

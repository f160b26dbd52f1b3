//! Keeping each control's form owner.
//! <https://html.spec.whatwg.org/multipage/form-control-infrastructure.html#association-of-controls-and-forms>
//!
//! A parser gives a control to the form that its pointer names, even if that form has ended. Well-formed output
//! cannot rely on a pointer, so such a control gets a reference to the form's id. A form without a usable id is
//! pinned for as long as a control may yet need one.

use std::hash::BuildHasher;
use std::sync::Arc;

use fearless_simd::Level;
use foldhash::HashSet;
use foldhash::quality::RandomState;
use memchr::memmem;
use normalizer_rules::tables::{Set, Status, Tie};

use super::stack::{Frame, Key, Marks};
use super::{Current, Machine, Pass};
use crate::budget::Tally;
use crate::event::{Anchor, AttributeList, Class, Draft, Item, NOWHERE, Release};
use crate::source::Input;
use crate::source::blocks::find_pair;

/// How many bytes before a form are searched for another element with its id. Noting every id of a page would
/// slow every page down, and an element that shares a form's id is nearly always a form or wraps this one.
pub const LOOK_BACK: usize = 4096;

/// The longest id that controls refer to. Each of them repeats it.
const LONGEST_ID: usize = 1024;

/// Where a form is held that gets its id only if a control needs one.
#[derive(Clone, Copy)]
struct Spare {
    pin: Anchor,
    /// The index of the form's start tag on the tape.
    entry: u32,
}

struct Owner {
    /// Where the form's start tag is.
    at: usize,
    id: Arc<str>,
    spare: Option<Spare>,
    /// Even the controls inside the form need a reference, since a repair may take them out of it.
    is_unreliable: bool,
    /// The forms that were nested in this one, which follow its end tag.
    aside: Anchor,
    /// No frame above this one holds both the form and the current element.
    holder: usize,
}

/// A control that has been tied to a form that had ended.
struct Tied {
    /// Where the control's start tag is in the input and on the tape.
    at: usize,
    entry: u32,
    /// Where the nearest element that holds both the control and the form begins.
    holder_at: usize,
    /// The id of the control's nearest ancestor form, if it would need a reference to that one too.
    fallback: Option<Arc<str>>,
}

#[derive(Default)]
pub struct Owners {
    /// The forms that are ancestors of the current element, outermost first.
    open: Vec<Owner>,
    /// The form that has ended while the pointer names it.
    pointed: Option<Owner>,
    tied: Vec<Tied>,
    /// Made for the first form, so that other documents do not pay for seeding it.
    ids: Option<(RandomState, HashSet<u64>)>,
    /// How many forms there have been, and where the last one's start tag ended.
    count: u32,
    last_end: usize,
}

impl Owners {
    pub fn tally(&mut self, tally: &mut Tally) {
        self.open.iter().for_each(|owner| tally.add_allocation(owner.id.len()));
        tally
            .list(&mut self.open)
            .list(&mut self.tied)
            .add(self.ids.as_ref().map_or(0, |(_, ids)| 16 * ids.capacity()));
    }

    /// A form's id, unless it is empty, too long, or that of an earlier element, which a reference would then mean.
    fn usable_id(&mut self, input: &Input<'_>, tie: &Tie, form: &Item<'_>) -> Option<String> {
        let from = std::mem::replace(&mut self.last_end, form.end)
            .clamp(form.start.saturating_sub(LOOK_BACK), form.start);
        let (name, (hasher, ids)) = (input.tables.str(tie.id), self.ids.get_or_insert_default());
        let before = &input.text.as_bytes()[from - input.base..form.start - input.base];
        each_value(before, name.as_bytes(), |id| _ = ids.insert(hasher.hash_one(id)));
        let id = form.attribute(input, name).filter(|id| (1..=LONGEST_ID).contains(&id.len()))?;
        ids.insert(hasher.hash_one(id.as_bytes())).then(|| id.into_owned())
    }

    /// An id that depends on the form's attributes too, so that the forms of two fragments do not share one.
    fn spare_id(&mut self, input: &Input<'_>, form: &Item<'_>) -> String {
        let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let hash = form
            .attributes
            .iter()
            .fold(0x811C_9DC5, |hash, attr| form.attribute_value(input, attr).bytes().fold(hash, step));
        format!("{}-{}-{hash:08x}", input.spelling(form.name), self.count)
    }
}

/// Calls `note` with what looks like each value of an attribute in a stretch of source, outside comments. The
/// stretch may begin anywhere in a token, so the tokenizer cannot read it.
fn each_value(source: &[u8], name: &[u8], mut note: impl FnMut(&[u8])) {
    let is_edge = |byte: &u8| byte.is_ascii_whitespace() || b"\"'>".contains(byte);
    let (pairs, mut from) = ([*b"<!", [name[name.len() - 1], b'=']], 0);
    while let Some(at) = find_pair(Level::new(), source, from, pairs) {
        from = at + 1;
        let (ahead, written) = source[..from].split_at(from.saturating_sub(name.len()));
        if source[at..].starts_with(b"<!--") {
            from = memmem::find(&source[at..], b"-->").map_or(source.len(), |end| at + end);
        } else if written.eq_ignore_ascii_case(name) && ahead.last().is_some_and(is_edge) {
            let value = match &source[from..] {
                [b'=', quote @ (b'"' | b'\''), value @ ..] => value.split(|byte| byte == quote).next(),
                [b'=', value @ ..] => value.split(is_edge).next(),
                _ => None,
            };
            value.into_iter().for_each(&mut note);
        }
    }
}

impl Owner {
    /// The id that ties a control to this form, for a token that ends at `now`.
    fn reference(
        &mut self,
        pass: &mut Pass<'_>,
        draft: &mut Draft,
        tie: &Tie,
        now: usize,
    ) -> Option<Arc<str>> {
        if let Some(Spare { pin, entry }) = self.spare {
            pass.budget.reaches(self.at, now).then_some(())?;
            let (input, name) = (&pass.input, pass.input.tables.str(tie.id));
            draft.edit_attributes(input, entry, |form, attributes| {
                attributes.set(input, form, name, &self.id)
            });
            draft.unpin(pin, self.at);
            self.spare = None;
        }
        Some(self.id.clone())
    }
}

impl Machine {
    /// Whether controls here belong to no form by the pointer, and to none outside by nesting.
    fn is_behind_barrier(&mut self, pass: &Pass<'_>, tie: &Tie) -> bool {
        self.stack.frames[0].name.kind() == tie.owner
            || self.stack.find(pass.input.tables, Key::any_of(tie.barrier), Set::default()).is_some()
    }

    /// Opens a form.
    #[inline(never)]
    pub(super) fn open_owner(
        &mut self,
        pass: &mut Pass<'_>,
        token: &Current<'_>,
        tie: &Tie,
        form: &Item<'_>,
    ) {
        if self.is_behind_barrier(pass, tie) || form.is_implied() {
            return self.insert(pass, token, form);
        }
        self.doc.owners.count = self.doc.owners.count.wrapping_add(1);
        let (own, is_nested) =
            (self.doc.owners.usable_id(&pass.input, tie, form), !self.doc.owners.open.is_empty());
        let (lacks_id, mut pin) = (own.is_none(), None);
        let id: Arc<str> = own.unwrap_or_else(|| self.doc.owners.spare_id(&pass.input, form)).into();
        if is_nested {
            self.send_after_outermost(pass, tie, form, lacks_id.then_some(&id));
        }
        self.insert_after(pass, token, form, |draft| {
            pin = (lacks_id && !is_nested).then(|| draft.pin(form.start))
        });
        let spare = pin.map(|pin| Spare { pin, entry: self.draft.tape.next() - 1 });
        self.stack.top_mut().marks |= Marks::OWNER;
        let holder = self.stack.height();
        self.doc.owners.open.push(Owner {
            at: form.start,
            id,
            spare,
            is_unreliable: is_nested,
            aside: NOWHERE,
            holder,
        });
        self.refresh_ties();
    }

    /// No output can have a form in a form. So an empty copy of the inner one follows the outermost, and takes
    /// its controls.
    fn send_after_outermost(
        &mut self,
        pass: &mut Pass<'_>,
        tie: &Tie,
        form: &Item<'_>,
        new_id: Option<&str>,
    ) {
        let mut attributes = AttributeList::of(form);
        if let Some(id) = new_id {
            attributes.set(&pass.input, form, pass.input.tables.str(tie.id), id);
        }
        let (own, implied) = (Some(form.source(&pass.input)), Item::implied(form.name, form.start));
        self.release(pass, Release::Ready);
        self.draft.detour_aside(&mut self.doc.owners.open[0].aside, form.start);
        self.draft.tape.push(&pass.input, Class::Start, &attributes.on(Item { own, ..implied }));
        self.draft.tape.push(&pass.input, Class::End, &implied);
        self.draft.end_detour(&pass.input, pass.budget, form.end);
    }

    /// Opens a control, with a reference to its form if the output would not show that otherwise.
    #[inline(never)]
    pub(super) fn open_control(
        &mut self,
        pass: &mut Pass<'_>,
        token: &Current<'_>,
        tie: &Tie,
        control: &Item<'_>,
    ) {
        let has_reference = control.attribute(&pass.input, pass.input.tables.str(tie.reference)).is_some();
        if has_reference || self.is_behind_barrier(pass, tie) {
            return self.insert(pass, token, control);
        }
        let ancestor = self.doc.owners.open.last_mut().filter(|owner| owner.is_unreliable);
        let fallback = ancestor.and_then(|owner| owner.reference(pass, &mut self.draft, tie, control.end));
        let is_pointed = |owner: &&mut Owner| {
            owner.at == self.doc.pointed && self.doc.status.contains(Status::bit(tie.pointer))
        };
        let pointed = self.doc.owners.pointed.as_mut().filter(is_pointed);
        let by_pointer = pointed.and_then(|owner| owner.reference(pass, &mut self.draft, tie, control.end));
        let Some(id) = by_pointer.as_ref().or(fallback.as_ref()) else {
            return self.insert(pass, token, control);
        };
        let mut attributes = AttributeList::of(control);
        attributes.set(&pass.input, control, pass.input.tables.str(tie.reference), id);
        self.insert(pass, token, &attributes.on(*control));
        if by_pointer.is_some() {
            let (entry, holder_at) = (self.draft.tape.next() - 1, self.holder_at(pass));
            // The tape has started over since those that seem to come later.
            while self.doc.owners.tied.pop_if(|tied| tied.entry >= entry).is_some() {}
            self.doc.owners.tied.push(Tied { at: control.start, entry, holder_at, fallback });
        }
    }

    /// Where the nearest element begins that holds both the pointed form and the current element.
    fn holder_at(&mut self, pass: &Pass<'_>) -> usize {
        let (Some(form), frames) = (&mut self.doc.owners.pointed, &self.stack.frames) else { return 0 };
        let holds_form = |frame: &Frame| !frame.has(Marks::HOLE) && frame.at <= form.at;
        let below = &frames[..frames.len().min(form.holder)];
        let mut holder = below.iter().rposition(holds_form).unwrap_or(0);
        form.holder = holder + 1;
        // What is fostered out of a table is not inside it.
        let (tables, is_fostered) =
            (pass.input.tables, frames.get(holder + 1).is_some_and(|frame| frame.has(Marks::DETOUR)));
        while is_fostered
            && holder > 0
            && tables.contains(tables.machine.foster_from, frames[holder].name.kind())
        {
            holder -= 1;
        }
        frames[holder].at
    }

    /// Adoption moves a block, and then each of its children. A control that is moved without its form loses it.
    pub(super) fn untie_inside(&mut self, pass: &mut Pass<'_>, block_at: usize, now: usize) {
        let first = self.doc.owners.tied.partition_point(|tied| tied.at < block_at);
        pass.budget.repeat(self.doc.owners.tied.len() - first, now);
        for Tied { entry, fallback, .. } in
            self.doc.owners.tied.extract_if(first.., |tied| tied.holder_at <= block_at)
        {
            self.draft.edit_attributes(&pass.input, entry, |control, attributes| {
                if let Some((tie, id)) =
                    attributes.list.pop().and(pass.input.tables.machine.tie).zip(fallback)
                {
                    attributes.set(&pass.input, control, pass.input.tables.str(tie.reference), &id);
                }
            });
        }
    }

    /// The frame of a form has ended, at an offset.
    #[inline(never)]
    pub(super) fn end_owner(&mut self, pass: &mut Pass<'_>, frame: &Frame, at: usize) {
        let Some(index) = self.doc.owners.open.iter().rposition(|owner| owner.at == frame.at) else { return };
        let owner = self.doc.owners.open.remove(index);
        if owner.aside != NOWHERE {
            self.draft.send_aside(owner.aside);
        }
        // Rules point at an empty form only after it has ended.
        let is_pointer_set = pass
            .input
            .tables
            .machine
            .tie
            .is_some_and(|tie| self.doc.status.contains(Status::bit(tie.pointer)));
        if owner.at == self.doc.pointed && is_pointer_set || at == frame.at + frame.len as usize {
            self.forget_pointed_owner(pass);
            self.doc.owners.pointed = Some(owner);
        } else {
            self.let_go(pass, owner);
        }
        self.refresh_ties();
    }

    /// No control can be tied to a form any more.
    fn let_go(&mut self, pass: &mut Pass<'_>, form: Owner) {
        if let Some(Spare { pin, .. }) = form.spare {
            self.drop_pin(pass, pin, form.at);
        }
    }

    pub(super) fn forget_pointed_owner(&mut self, pass: &mut Pass<'_>) {
        if let Some(owner) = self.doc.owners.pointed.take() {
            self.let_go(pass, owner);
            self.refresh_ties();
        }
    }

    /// The element that begins at an offset has left the stack, but stays an ancestor. No parser would put its
    /// later content there, so a repair may cut it in two, and with it the forms inside.
    pub(super) fn doubt_owners_after(&mut self, at: usize) {
        if let Some(outermost) = self.doc.owners.open.first_mut().filter(|owner| owner.at > at) {
            outermost.is_unreliable = true;
            self.refresh_ties();
        }
    }

    fn refresh_ties(&mut self) {
        let ties = self.doc.owners.pointed.is_some()
            || self.doc.owners.open.last().is_some_and(|owner| owner.is_unreliable);
        self.doc.status = self.doc.status & !Status::TIES | Status::TIES.only_if(ties);
    }
}

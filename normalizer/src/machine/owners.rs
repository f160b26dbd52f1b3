//! Keeping each control's form owner.
//! <https://html.spec.whatwg.org/multipage/form-control-infrastructure.html#association-of-controls-and-forms>
//!
//! A parser gives a control to the form that its pointer names, even if that form has ended. Well-formed output
//! cannot rely on a pointer, so such a control gets a reference to the form's id. A form without a usable id is
//! pinned for as long as a control may yet need one.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::RandomState;
use memchr::memmem;
use normalizer_rules::tables::{Set, Tie, name_bit, status};

use super::stack::{Frame, Key, mark};
use super::{Current, Machine};
use crate::hold::tape::NONE;
use crate::hold::{Anchor, Hold};
use crate::input::Input;
use crate::item::{Attr, Class, Item};
use crate::pass::Pass;
use crate::tally::Tally;

/// How many bytes before a form are searched for another element with its id. Noting every id of a page would
/// slow every page down, and an element that shares a form's id is nearly always a form or wraps this one.
pub const LOOK_BACK: usize = 4096;

/// The longest id that controls refer to. Each of them repeats it.
const LONGEST_ID: usize = 1024;

/// How a control refers to a form.
enum Id {
    /// The id that the form has.
    Own(String),
    /// The id that it gets if a control needs one. Until then the form is held at the pin, and its start tag is
    /// at this index of the tape.
    Spare { id: String, pin: Anchor, entry: u32 },
    /// The attribute that controls get.
    Referred(Attr),
}

struct Owner {
    /// Where its start tag is.
    at: usize,
    id: Id,
    /// Even the controls inside it need a reference, since a repair may take them out of it.
    is_unreliable: bool,
    /// The forms that were nested in it, which follow its end tag.
    aside: Anchor,
    /// No frame above this one holds both the form and the current element.
    holder: usize,
}

/// A control that has been tied to a form that had ended.
struct Tied {
    /// Where its start tag is in the input and on the tape.
    at: usize,
    entry: u32,
    /// Where the nearest element that holds both it and the form begins.
    holder_at: usize,
    /// The reference that it needs to its nearest ancestor form, if it needs one.
    fallback: Option<Attr>,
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
        for owner in &self.open {
            if let Id::Own(id) | Id::Spare { id, .. } = &owner.id {
                tally.add_allocation(id.len());
            }
        }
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
        each_value(before, name, |id| _ = ids.insert(hasher.hash_one(id)));
        let id = input.attribute(form, name).filter(|id| (1..=LONGEST_ID).contains(&id.len()))?;
        ids.insert(hasher.hash_one(id.as_bytes())).then(|| id.into_owned())
    }

    /// An id that depends on the form's attributes too, so that the forms of two fragments do not share one.
    fn spare_id(&mut self, input: &Input<'_>, form: &Item<'_>) -> String {
        let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let hash = form
            .attributes
            .iter()
            .fold(0x811C_9DC5, |hash, attr| input.attribute_value(form, attr).bytes().fold(hash, step));
        format!("{}-{}-{hash:08x}", input.spelling(form.name), self.count)
    }
}

/// Calls `note` with what looks like each value of an attribute in a stretch of source, outside comments. The
/// stretch may begin anywhere in a token, so the tokenizer cannot read it.
fn each_value(mut source: &[u8], name: &str, mut note: impl FnMut(&[u8])) {
    let is_edge = |byte: &u8| byte.is_ascii_whitespace() || b"\"'>".contains(byte);
    let last = name.as_bytes()[name.len() - 1];
    let endings = [[last, b'='], [last.to_ascii_uppercase(), b'=']];
    let finders = endings.each_ref().map(memmem::Finder::new);
    while !source.is_empty() {
        let (markup, comment) = source.split_at(memmem::find(source, b"<!--").unwrap_or(source.len()));
        for end in finders.iter().flat_map(|finder| finder.find_iter(markup)).map(|at| at + 1) {
            let (ahead, written) = markup[..end].split_at(end.saturating_sub(name.len()));
            if written.eq_ignore_ascii_case(name.as_bytes()) && ahead.last().is_some_and(is_edge) {
                let value = match &markup[end + 1..] {
                    [quote @ (b'"' | b'\''), value @ ..] => value.split(|byte| byte == quote).next(),
                    value => value.split(is_edge).next(),
                };
                note(value.unwrap_or_default());
            }
        }
        source = memmem::find(comment, b"-->").map_or(&[], |at| &comment[at..]);
    }
}

/// An attribute that the input does not have.
fn make_attribute(input: &mut Input<'_>, name: &str, value: &str) -> Attr {
    let made = &mut input.names.made_attributes;
    let [name_start, name_end, value_end] =
        [0, name.len(), name.len() + value.len()].map(|len| (made.len() + len) as u32);
    made.extend([name, value]);
    let bit = name_bit(name);
    Attr {
        name_start,
        name_end,
        value_start: name_end,
        value_end,
        flags: Attr::ASSIGNED | Attr::MADE,
        bit,
        spelling: 0,
    }
}

/// Gives a form an id, in place of any that it has.
fn set_id(input: &mut Input<'_>, tie: &Tie, form: &Item<'_>, id: &str, attributes: &mut Vec<Attr>) {
    let name = input.tables.str(tie.id);
    attributes.retain(|attr| !input.attribute_is(form, attr, name.as_bytes()));
    attributes.push(make_attribute(input, name, id));
}

impl Owner {
    /// The attribute that ties a control to this form, for a token that ends at `now`.
    fn reference(&mut self, pass: &mut Pass<'_>, hold: &mut Hold, tie: &Tie, now: usize) -> Option<Attr> {
        let id = match &self.id {
            Id::Referred(reference) => return Some(*reference),
            Id::Own(id) => id,
            Id::Spare { id, pin, entry } => {
                Hold::reaches(pass, self.at, now).then_some(())?;
                let form = hold.edit_attributes(*entry, |form, attributes| {
                    set_id(&mut pass.input, tie, form, id, attributes)
                });
                hold.tape.own_source(form, &pass.input);
                hold.unpin(pass, *pin, self.at);
                id
            }
        };
        let name = pass.input.tables.str(tie.reference);
        let reference = make_attribute(&mut pass.input, name, id);
        self.id = Id::Referred(reference);
        Some(reference)
    }

    /// No control can be tied to it any more.
    fn release(self, pass: &mut Pass<'_>, hold: &mut Hold) {
        if let Id::Spare { pin, .. } = self.id {
            hold.unpin(pass, pin, self.at);
        }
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
        self.owners.count = self.owners.count.wrapping_add(1);
        let (own, is_nested) = (self.owners.usable_id(&pass.input, tie, form), !self.owners.open.is_empty());
        let id = match own {
            own if is_nested => {
                let id = self.send_after_outermost(pass, tie, form, own);
                self.insert(pass, token, form);
                Id::Own(id)
            }
            Some(id) => {
                self.insert(pass, token, form);
                Id::Own(id)
            }
            None => {
                let mut pin = NONE;
                self.insert_after(pass, token, form, |hold| pin = hold.pin(form.start));
                Id::Spare {
                    id: self.owners.spare_id(&pass.input, form),
                    pin,
                    entry: self.hold.tape.next() - 1,
                }
            }
        };
        self.stack.top_mut().marks |= mark::OWNER;
        let holder = self.stack.height();
        self.owners.open.push(Owner { at: form.start, id, is_unreliable: is_nested, aside: NONE, holder });
        self.refresh_ties();
    }

    /// No output can have a form in a form. So an empty copy of the inner one follows the outermost, and takes
    /// its controls. Returns the copy's id.
    fn send_after_outermost(
        &mut self,
        pass: &mut Pass<'_>,
        tie: &Tie,
        form: &Item<'_>,
        own: Option<String>,
    ) -> String {
        let mut attributes = form.attributes.to_vec();
        let id = own.unwrap_or_else(|| {
            let id = self.owners.spare_id(&pass.input, form);
            set_id(&mut pass.input, tie, form, &id, &mut attributes);
            id
        });
        let (own, implied) = (Some(form.source(&pass.input)), Item::implied(form.name, form.start));
        self.hold.detour_aside(pass, &mut self.owners.open[0].aside, form.start);
        self.hold.send(Class::Start, &Item { own, attributes: &attributes, ..implied });
        self.hold.send(Class::End, &implied);
        self.hold.end_detour(pass, form.end);
        id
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
        let has_reference = pass.input.attribute(control, pass.input.tables.str(tie.reference)).is_some();
        if has_reference || self.is_behind_barrier(pass, tie) {
            return self.insert(pass, token, control);
        }
        let ancestor = self.owners.open.last_mut().filter(|owner| owner.is_unreliable);
        let fallback = ancestor.and_then(|owner| owner.reference(pass, &mut self.hold, tie, control.end));
        let is_pointed = |owner: &&mut Owner| owner.at == self.pointed && self.status >> tie.pointer & 1 != 0;
        let pointed = self.owners.pointed.as_mut().filter(is_pointed);
        let by_pointer = pointed.and_then(|owner| owner.reference(pass, &mut self.hold, tie, control.end));
        let Some(reference) = by_pointer.or(fallback) else { return self.insert(pass, token, control) };
        let attributes = [control.attributes, &[reference]].concat();
        // The constraints take a tag that owns its source with care, and so keep the reference for its copies.
        let own = Some(control.source(&pass.input));
        self.insert(pass, token, &Item { own, attributes: &attributes, ..control.rewritten() });
        if by_pointer.is_some() {
            let (entry, holder_at) = (self.hold.tape.next() - 1, self.holder_at(pass));
            // The tape has started over since those that seem to come later.
            while self.owners.tied.pop_if(|tied| tied.entry >= entry).is_some() {}
            self.owners.tied.push(Tied { at: control.start, entry, holder_at, fallback });
        }
    }

    /// Where the nearest element begins that holds both the pointed form and the current element.
    fn holder_at(&mut self, pass: &Pass<'_>) -> usize {
        let (Some(form), frames) = (&mut self.owners.pointed, &self.stack.frames) else { return 0 };
        let holds_form = |frame: &Frame| !frame.has(mark::GAP) && frame.at <= form.at;
        let below = &frames[..frames.len().min(form.holder)];
        let mut holder = below.iter().rposition(holds_form).unwrap_or(0);
        form.holder = holder + 1;
        // What is fostered out of a table is not inside it.
        let (tables, is_fostered) =
            (pass.input.tables, frames.get(holder + 1).is_some_and(|frame| frame.has(mark::DETOUR)));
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
        let first = self.owners.tied.partition_point(|tied| tied.at < block_at);
        pass.budget.repeat(self.owners.tied.len() - first, now);
        for Tied { entry, fallback, .. } in
            self.owners.tied.extract_if(first.., |tied| tied.holder_at <= block_at)
        {
            self.hold.edit_attributes(entry, |_, attributes| {
                attributes.pop();
                attributes.extend(fallback);
            });
        }
    }

    /// The frame of a form has ended, at an offset.
    #[inline(never)]
    pub(super) fn end_owner(&mut self, pass: &mut Pass<'_>, frame: &Frame, at: usize) {
        let Some(index) = self.owners.open.iter().rposition(|owner| owner.at == frame.at) else { return };
        let owner = self.owners.open.remove(index);
        if owner.aside != NONE {
            self.hold.send_aside(owner.aside);
        }
        // Rules point at an empty form only after it has ended.
        let is_pointer_set =
            pass.input.tables.machine.tie.is_some_and(|tie| self.status >> tie.pointer & 1 != 0);
        if owner.at == self.pointed && is_pointer_set || at == frame.at + frame.len as usize {
            self.forget_pointed_owner(pass);
            self.owners.pointed = Some(owner);
        } else {
            owner.release(pass, &mut self.hold);
        }
        self.refresh_ties();
    }

    #[inline]
    pub(super) fn forget_pointed_owner(&mut self, pass: &mut Pass<'_>) {
        if let Some(owner) = self.owners.pointed.take() {
            owner.release(pass, &mut self.hold);
            self.refresh_ties();
        }
    }

    /// The element that begins at an offset has left the stack, but stays an ancestor. No parser would put its
    /// later content there, so a repair may cut it in two, and with it the forms inside.
    pub(super) fn doubt_owners_after(&mut self, at: usize) {
        if let Some(outermost) = self.owners.open.first_mut().filter(|owner| owner.at > at) {
            outermost.is_unreliable = true;
            self.refresh_ties();
        }
    }

    fn refresh_ties(&mut self) {
        let ties =
            self.owners.pointed.is_some() || self.owners.open.last().is_some_and(|owner| owner.is_unreliable);
        self.status = self.status & !status::TIES | if ties { status::TIES } else { 0 };
    }
}

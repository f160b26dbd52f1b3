//! Puts the machine's events on a tape, and holds back those that later input can still put something before.
//!
//! The machine sets a *pin* before an open table, before a block inside a formatting element, and before a
//! body that a frameset may replace. Events leave in batches, as far as the first pin. No repair reorders
//! events; each only inserts some. So the tape is only ever added to, and *jumps* give the order.
//!
//! What belongs after an element that is still open, such as a comment after `</body>`, waits in an
//! *aside*: a part of the tape that nothing jumps to yet, and that holds up nothing else.

pub mod tape;

use crate::constraints::Constraints;
use crate::entry::Entry;
use crate::error::Limit;
use crate::item::{Attr, Class, Item, Name, flag};
use crate::limits::Limits;
use crate::pass::Pass;
use crate::tally::Tally;
use tape::{Extent, NONE, Tape};

/// Enough entries to pay for a release, and few enough to stay in the nearest cache.
const BATCH: usize = 256;
/// So many bytes of copied tags are a batch too, however few they are.
const BATCH_OF_COPIES: usize = 1 << 20;

/// A pin or an aside. It is a jump, whose `pair.1` is the jump after the last events inserted at it.
pub type Anchor = u32;

/// Events go somewhere else for now.
struct Detour {
    /// The jump that passes over them, and the one that they lead to.
    resume: u32,
    back: u32,
    /// Where its pin was set or, for an aside, where it began.
    at: usize,
    is_aside: bool,
}

#[derive(Default)]
pub struct Hold {
    pub constraints: Constraints,
    pub tape: Tape,
    /// The first entry that has not left.
    head: u32,
    /// Whether any entry has left for the constraints.
    pub has_released: bool,
    detours: Vec<Detour>,
    /// Which of them is the first that leads to an aside.
    first_aside: Option<usize>,
    asides: usize,
    /// The part of the tape that asides use.
    kept: Extent,
    /// Pins before this offset have lapsed.
    horizon: usize,
}

impl Hold {
    pub fn reset(&mut self) {
        self.tape.clear();
        self.detours.clear();
        (self.head, self.first_aside, self.asides, self.horizon) = (0, None, 0, 0);
        self.has_released = false;
    }

    #[inline(always)]
    pub fn send(&mut self, class: Class, item: &Item<'_>) {
        self.tape.push(class, item);
    }

    #[inline(always)]
    fn entry(&mut self, index: u32) -> &mut Entry {
        &mut self.tape.entries[index as usize]
    }

    /// Adds a jump, or a pin. To a writer it is an empty token, which does not end a run.
    #[inline(always)]
    fn link(&mut self, class: Class, to: u32, at: usize) -> u32 {
        let index = self.tape.next();
        self.tape.add(class, &Item::new(Name::NONE, flag::VERBATIM, at, at), (to, index));
        index
    }

    /// Makes a jump lead to the next entry that is added.
    fn land(&mut self, jump: u32) {
        self.entry(jump).pair.0 = self.tape.next();
    }

    /// Holds what comes next. The start tag that the pin is for must be the next event.
    #[inline(always)]
    pub fn pin(&mut self, at: usize) -> Anchor {
        self.link(Class::Pin, self.tape.next() + 1, at)
    }

    /// Removes the pin that was set at an offset.
    #[inline]
    pub fn unpin(&mut self, pass: &mut Pass<'_>, pin: Anchor, at: usize) {
        if at >= self.horizon {
            let entry = self.entry(pin);
            entry.class = if entry.pair.0 == pin + 1 { Class::Vacant } else { Class::Jump };
            // The next pin may come at once, and the tape can only start over while there is none.
            if pin == self.head {
                self.release(pass);
            }
        }
    }

    /// Whether a token that ends at `now` may still edit at the pin that was set at an offset. If not, that
    /// is an error. For the hold limit only offsets decide, so that it does not matter when the pin lapsed.
    pub fn reaches(pass: &mut Pass<'_>, pinned_at: usize, now: usize) -> bool {
        if now - pinned_at > pass.budget.limits.hold {
            pass.budget.exceed(Limit::Hold, now);
        } else if pinned_at < pass.budget.lapsed_before {
            pass.budget.exceed(Limit::Memory, now);
        }
        pass.budget.error.is_none()
    }

    /// The input at hand has been read up to `now`. Sends on all that may leave, pins past the limit lapsing.
    pub fn pause(&mut self, pass: &mut Pass<'_>, now: usize) {
        self.release(pass);
        let horizon = now.saturating_sub(pass.budget.limits.hold);
        if self.needed_from().is_some_and(|oldest| oldest < horizon) {
            let pinned = self.detours.iter().find(|detour| !detour.is_aside);
            let aside = self.first_aside.map(|first| &self.detours[first]);
            if pinned.into_iter().chain(aside).all(|detour| detour.reaches(pass, now)) {
                self.horizon = self.horizon.max(horizon);
                self.release(pass);
            }
        }
    }

    /// After a pause: the offset from which waiting events point into the input.
    pub fn needed_from(&self) -> Option<usize> {
        self.tape.entries.get(self.head as usize).map(|link| link.start)
    }

    /// Releases events if a batch of them has gathered. The last token ended at `now`.
    #[inline(always)]
    pub fn drain(&mut self, pass: &mut Pass<'_>, now: usize) {
        if self.tape.entries.len() >= self.head as usize + BATCH || self.tape.owned_bytes() > BATCH_OF_COPIES
        {
            self.release_batch(pass, now);
        }
    }

    #[inline(never)]
    fn release_batch(&mut self, pass: &mut Pass<'_>, now: usize) {
        self.release(pass);
        if self.tape.bytes() > pass.budget.tape_room && self.needed_from().is_some() {
            self.make_room(pass, now);
        }
    }

    /// Lets the older half of the pins lapse, which is enough for a huge table. If not, soon all do.
    #[cold]
    fn make_room(&mut self, pass: &mut Pass<'_>, now: usize) {
        let is_full = self.tape.bytes() > pass.budget.tape_room + pass.budget.tape_room / 4;
        if self.is_on_detour() {
            if is_full {
                pass.budget.exceed(Limit::Memory, now);
            }
            return;
        }
        let middle = self.tape.entries[self.tape.entries.len() / 2].start;
        self.horizon = self.horizon.max(if is_full { now } else { middle });
        pass.budget.lapsed_before = self.horizon;
        self.release(pass);
    }

    /// Releases events, and returns whether all have left.
    #[inline]
    pub fn catch_up(&mut self, pass: &mut Pass<'_>) -> bool {
        self.release(pass);
        self.needed_from().is_none()
    }

    /// Sends on the events before the first pin.
    #[inline(never)]
    pub fn release(&mut self, pass: &mut Pass<'_>) {
        while let Some(entry) = self.tape.entries.get(self.head as usize) {
            self.head = match entry.class {
                _ if pass.budget.error.is_some() => return,
                Class::Pin if entry.start >= self.horizon => return,
                Class::Jump if entry.pair.0 == NONE => return,
                Class::Pin | Class::Jump => entry.pair.0,
                _ => {
                    self.has_released = true;
                    self.constraints.take(pass, &mut self.tape, self.head as usize) as u32
                }
            };
        }
        if self.detours.is_empty() {
            self.tape.truncate(if self.asides == 0 { Extent::default() } else { self.kept });
            self.head = self.tape.next();
        }
    }

    pub fn is_on_detour(&self) -> bool {
        !self.detours.is_empty()
    }

    /// Until [`Self::end_detour`], events go just before the pinned start tag.
    pub fn detour_before(&mut self, pin: Anchor, pinned_at: usize) {
        let resume = self.link(Class::Jump, NONE, pinned_at);
        self.detour(pin, Detour { resume, back: NONE, at: pinned_at, is_aside: false });
    }

    /// Until [`Self::end_detour`], events go to the end of an aside, which is made if it is `NONE`.
    pub fn detour_aside(&mut self, pass: &mut Pass<'_>, aside: &mut Anchor, at: usize) {
        // All that is on the tape will stay for as long as the aside does.
        self.release(pass);
        let resume = self.link(Class::Jump, NONE, at);
        if *aside == NONE {
            *aside = self.link(Class::Jump, NONE, at);
            self.asides += 1;
        }
        self.first_aside.get_or_insert(self.detours.len());
        self.detour(*aside, Detour { resume, back: NONE, at, is_aside: true });
    }

    fn detour(&mut self, anchor: Anchor, detour: Detour) {
        let last = self.entry(anchor).pair.1;
        let onward = self.entry(last).pair.0;
        let back = self.link(Class::Jump, onward, detour.at);
        self.land(last);
        self.entry(anchor).pair.1 = back;
        self.detours.push(Detour { back, ..detour });
    }

    pub fn end_detour(&mut self, pass: &mut Pass<'_>, now: usize) {
        let Some(detour) = self.detours.pop() else { return };
        self.link(Class::Jump, detour.back, now);
        self.land(detour.resume);
        detour.reaches(pass, now);
        if self.first_aside.take_if(|first| *first == self.detours.len()).is_some() {
            for index in detour.back as usize..self.tape.entries.len() {
                self.tape.detach(index, &pass.input);
            }
            self.kept = self.tape.extent();
        }
    }

    /// Inserts a start tag just after the pinned one, so that its element holds all that the other did.
    /// To make room, the pinned one moves to the end of the tape.
    pub fn insert_inside(&mut self, pin: Anchor, tag: &Item<'_>) {
        let first = *self.entry(pin + 1);
        let place = if first.class == Class::Jump { first.pair.0 } else { pin + 1 };
        let (pinned, resume) = (*self.entry(place), self.link(Class::Jump, NONE, tag.start));
        self.tape.entries.push(pinned);
        self.tape.push(Class::Start, tag);
        self.link(Class::Jump, place + 1, tag.start);
        for index in [pin + 1, place] {
            *self.entry(index) = *self.entry(resume);
            self.entry(index).pair.0 = resume + 1;
        }
        self.land(resume);
    }

    /// Edits the attributes of a start tag that is held, given the index at which it was added. Returns its index now.
    pub fn edit_attributes(&mut self, index: u32, edit: impl FnOnce(&Item<'_>, &mut Vec<Attr>)) -> usize {
        // `insert_inside` leaves a jump where it has moved a tag from.
        let first = *self.entry(index);
        let index = if first.class == Class::Jump { first.pair.0 } else { index } as usize;
        let tag = self.tape.item(&self.tape.entries[index]);
        let mut attributes = tag.attributes.to_vec();
        edit(&tag, &mut attributes);
        self.tape.set_attributes(index, &attributes);
        index
    }

    /// The element that an aside waited for has ended.
    pub fn send_aside(&mut self, aside: Anchor) {
        self.asides -= 1;
        let Entry { start, pair: (_, last), .. } = *self.entry(aside);
        self.link(Class::Jump, aside, start);
        self.land(last);
    }

    /// Forgets everything since a pin.
    pub fn discard(&mut self, pin: Anchor) {
        self.land(pin);
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        self.tape.tally(tally);
        self.constraints.tally(tally.list(&mut self.detours));
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.tape.names().chain(self.constraints.names())
    }
}

impl Detour {
    fn reaches(&self, pass: &mut Pass<'_>, now: usize) -> bool {
        if !self.is_aside {
            return Hold::reaches(pass, self.at, now);
        }
        if now.saturating_sub(self.at) > most_copied(pass) {
            pass.budget.exceed(Limit::Hold, now);
        }
        pass.budget.error.is_none()
    }
}

/// A low limit is meant for edits, and should not refuse a comment after `</body>`.
fn most_copied(pass: &Pass<'_>) -> usize {
    pass.budget.limits.hold.max(Limits::DEFAULT.hold)
}

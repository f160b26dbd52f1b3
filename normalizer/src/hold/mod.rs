//! Holds back the events that later input can still put something before.
//!
//! The machine sets a *pin* before an open table, before a block inside a formatting element, and before a
//! body that a frameset may replace. Events after a pin wait on a tape, as a linked list, until the pin is
//! gone. No repair reorders events; each only inserts some. With nothing pinned, events pass straight on.
//!
//! What belongs after an element that is still open, such as a comment after `</body>`, waits in an
//! *aside*: a list of its own that holds up nothing else.

pub mod recording;

use crate::constraints::Constraints;
use crate::error::Limit;
use crate::item::{Class, Item, Name};
use crate::pass::{Pass, Stage};
use recording::{Entry, Extent, NONE, Recording, Slot};

/// A pin or an aside. Its entry's `pair` has the last entry inserted at it and, for a pin, the start tag after it.
pub type Anchor = u32;

/// Events go somewhere else for now.
struct Detour {
    anchor: Anchor,
    /// The cursor to come back to.
    resume: u32,
    /// Where the pin was set; `None` for an aside.
    pinned_at: Option<usize>,
}

pub struct Hold {
    pub constraints: Constraints,
    tape: Recording,
    /// The first entry that has not left.
    head: u32,
    /// The entry after which the next event goes, or `NONE` if it passes straight on.
    cursor: u32,
    detours: Vec<Detour>,
    /// How many of the detours lead to an aside.
    detours_aside: usize,
    asides: usize,
    /// The part of the tape that asides use.
    kept: Extent,
    /// Pins before this offset have lapsed.
    horizon: usize,
}

impl Default for Hold {
    fn default() -> Self {
        Self {
            constraints: Constraints::default(),
            tape: Recording::default(),
            head: NONE,
            cursor: NONE,
            detours: Vec::new(),
            detours_aside: 0,
            asides: 0,
            kept: Extent::default(),
            horizon: 0,
        }
    }
}

impl Hold {
    pub fn reset(&mut self) {
        self.tape.clear();
        self.detours.clear();
        (self.head, self.cursor, self.detours_aside, self.asides, self.horizon) = (NONE, NONE, 0, 0, 0);
    }

    #[inline(always)]
    pub fn send<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, class: Class, item: Item<'_>) {
        if self.cursor == NONE {
            self.constraints.take(pass, class, item);
        } else {
            self.cursor = self.insert(self.cursor, Slot::Event(class), item);
            if self.detours_aside > 0 || item.own.is_some() {
                self.count_copy(pass, item.start);
            }
        }
    }

    /// Copies do not lapse with their position in the input, so their size is what the limit bounds.
    #[cold]
    fn count_copy<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, at: usize) {
        if self.detours_aside > 0 {
            self.tape.detach(self.cursor as usize, &pass.input);
        }
        if self.tape.owned_bytes() > pass.budget.limits.hold.max(crate::Limits::DEFAULT.hold) {
            pass.budget.exceed(Limit::Hold, at);
        }
    }

    #[inline(always)]
    fn insert(&mut self, after: u32, slot: Slot, item: Item<'_>) -> u32 {
        let index = self.tape.entries.len() as u32;
        let next = std::mem::replace(&mut self.entry(after).next, index);
        self.tape.push(slot, item, next)
    }

    #[inline(always)]
    fn entry(&mut self, index: u32) -> &mut Entry {
        &mut self.tape.entries[index as usize]
    }

    /// Holds what comes next. The start tag that the pin is for must be the next event.
    #[inline]
    pub fn pin(&mut self, at: usize) -> Anchor {
        let mark = Item::implied(Name::NONE, at);
        if self.cursor == NONE {
            self.head = self.tape.push(Slot::Pin, mark, NONE);
            self.cursor = self.head;
        } else {
            self.cursor = self.insert(self.cursor, Slot::Pin, mark);
        }
        let pin = self.cursor;
        self.entry(pin).pair = (pin, pin + 1);
        pin
    }

    /// Removes the pin that was set at an offset.
    #[inline]
    pub fn unpin<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, pin: Anchor, at: usize) {
        if at >= self.horizon {
            self.entry(pin).slot = Slot::Vacant;
            if pin == self.head {
                self.release(pass);
            }
        }
    }

    /// Whether a token that ends at `now` may still edit at the pin that was set at an offset. If not, that
    /// is an error. Only offsets decide, so that it does not matter when the pin actually lapsed.
    pub fn reaches<S: Stage + ?Sized>(pass: &mut Pass<'_, S>, pinned_at: usize, now: usize) -> bool {
        if now - pinned_at > pass.budget.limits.hold {
            pass.budget.exceed(Limit::Hold, now);
        }
        pass.budget.error.is_none()
    }

    /// Lets the pins lapse that are further back than the limit.
    pub fn expire<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, now: usize) {
        let horizon = now.saturating_sub(pass.budget.limits.hold);
        if self.needed_from().is_some_and(|oldest| oldest < horizon)
            && self
                .detours
                .iter()
                .find_map(|detour| detour.pinned_at)
                .is_none_or(|at| Self::reaches(pass, at, now))
        {
            self.horizon = horizon;
            self.release(pass);
        }
    }

    /// The offset from which waiting events point into the input.
    pub fn needed_from(&self) -> Option<usize> {
        self.tape.entries.get(self.head as usize).map(|pin| pin.start)
    }

    /// Sends on the events before the first pin.
    #[inline(never)]
    fn release<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>) {
        let mut at = self.head;
        while let Some(entry) = self.tape.entries.get(at as usize) {
            match entry.slot {
                Slot::Event(class) => self.constraints.take(pass, class, self.tape.item(entry)),
                Slot::Pin if entry.start >= self.horizon => break,
                _ => {}
            }
            at = entry.next;
        }
        self.head = at;
        if at == NONE {
            match self.detours.first_mut() {
                Some(detour) => detour.resume = NONE,
                None => {
                    self.cursor = NONE;
                    self.tape.truncate(if self.asides == 0 { Extent::default() } else { self.kept });
                }
            }
        }
    }

    /// Whether events pass straight on.
    #[inline(always)]
    pub fn is_passing(&self) -> bool {
        self.cursor == NONE
    }

    pub fn is_on_detour(&self) -> bool {
        !self.detours.is_empty()
    }

    /// Until [`Self::end_detour`], events go just before the pinned start tag.
    pub fn detour_before(&mut self, pin: Anchor, pinned_at: usize) {
        self.detour(pin, Some(pinned_at));
    }

    /// Until [`Self::end_detour`], events go to the end of an aside, which is made if it is `NONE`.
    pub fn detour_aside(&mut self, aside: &mut Anchor) {
        if *aside == NONE {
            *aside = self.tape.push(Slot::Vacant, Item::implied(Name::NONE, 0), NONE);
            self.entry(*aside).pair.0 = *aside;
            self.asides += 1;
        }
        self.detours_aside += 1;
        self.detour(*aside, None);
    }

    fn detour(&mut self, anchor: Anchor, pinned_at: Option<usize>) {
        self.detours.push(Detour { anchor, resume: self.cursor, pinned_at });
        self.cursor = self.entry(anchor).pair.0;
    }

    pub fn end_detour<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, now: usize) {
        let Some(Detour { anchor, resume, pinned_at }) = self.detours.pop() else { return };
        self.entry(anchor).pair.0 = std::mem::replace(&mut self.cursor, resume);
        match pinned_at {
            Some(at) => _ = Self::reaches(pass, at, now),
            None => (self.detours_aside, self.kept) = (self.detours_aside - 1, self.tape.extent()),
        }
    }

    /// Inserts a start tag just after the pinned one, so that its element holds all that the other did.
    pub fn insert_inside(&mut self, pin: Anchor, item: Item<'_>) {
        let start_tag = self.entry(pin).pair.1;
        let inserted = self.insert(start_tag, Slot::Event(Class::Start), item);
        if self.cursor == start_tag {
            self.cursor = inserted;
        }
    }

    /// The element that an aside waited for has ended.
    pub fn send_aside<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, aside: Anchor) {
        self.asides -= 1;
        let last = self.entry(aside).pair.0;
        if self.cursor == NONE {
            self.head = aside;
            self.release(pass);
        } else {
            self.entry(last).next = std::mem::replace(&mut self.entry(self.cursor).next, aside);
            self.cursor = last;
        }
    }

    /// Forgets everything since a pin.
    pub fn discard(&mut self, pin: Anchor) {
        self.entry(pin).next = self.entry(self.cursor).next;
        self.cursor = pin;
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.tape.names().chain(self.constraints.names())
    }

    pub fn len(&self) -> usize {
        self.tape.entries.len()
    }
}

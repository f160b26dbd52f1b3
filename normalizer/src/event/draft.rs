//! The machine's events while later input can still put something before them.
//!
//! The machine sets a *pin* before an open table, before a block inside a formatting element, and before a
//! body that a frameset may replace. No repair reorders events; each only inserts some. So the tape is only
//! ever added to, and *jumps* give the order.
//!
//! What belongs after an element that is still open, such as a comment after `</body>`, waits in an
//! *aside*: a part of the tape that nothing jumps to yet, and that holds up nothing else.

use super::tape::Extent;
use super::{AttributeList, Class, Entry, Item, Link, Tape};
use crate::budget::{Budget, Limits, Tally};
use crate::error::Limit;
use crate::source::Input;

/// The index of no entry, frame or active element.
pub const NOWHERE: u32 = u32::MAX;
/// Enough entries to pay for a release, and few enough to stay in the nearest cache.
const BATCH: usize = 256;
/// So many bytes of copied tags are a batch too, however few they are.
const BATCH_OF_COPIES: usize = 1 << 20;

/// The index of a pin, or of the jump that begins an aside.
pub type Anchor = u32;

/// A stretch of events that go somewhere else than to the end.
struct Detour {
    /// The jump that passes over the events, and the one that they lead to.
    resume: u32,
    back: u32,
    /// Where its pin was set or, for an aside, where it began.
    at: usize,
    is_aside: bool,
}

#[derive(Default)]
pub struct Draft {
    pub tape: Tape,
    detours: Vec<Detour>,
    pub marks: Landmarks,
}

/// The state of a draft, apart from its lists.
#[derive(Default)]
pub struct Landmarks {
    /// The pins before this offset have lapsed, and may be gone from the tape.
    pub lapsed_before: usize,
    /// How many entries the tape had after the last release.
    pub offered: usize,
    /// The index of the first detour that leads to an aside.
    first_aside: Option<usize>,
    asides: usize,
    /// The part of the tape that asides use.
    kept: Extent,
}

impl Draft {
    #[inline]
    pub fn renew(&mut self) {
        self.tape.clear();
        self.detours.clear();
        self.marks = Landmarks::default();
    }

    /// Whether enough has gathered since the last release to pay for another.
    #[inline(always)]
    pub fn has_batch(&self) -> bool {
        self.tape.entries.len() >= self.marks.offered + BATCH || self.tape.copied_bytes() > BATCH_OF_COPIES
    }

    /// Whether the tape is so long that it should start over as soon as it can.
    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.tape.entries.len() >= BATCH
    }

    /// Every entry has been released. Starts the tape over, as far as nothing refers to it.
    #[inline]
    pub fn start_over(&mut self) {
        if self.detours.is_empty() {
            self.tape.truncate(if self.marks.asides == 0 { Extent::default() } else { self.marks.kept });
        }
    }

    fn link(&mut self, index: u32) -> &mut Link {
        match &mut self.tape.entries[index as usize] {
            Entry::Jump(link) | Entry::Pin(link) => link,
            Entry::InInput(_) | Entry::Copied(_) | Entry::Vacant => {
                unreachable!("anchors and detours name links")
            }
        }
    }

    /// Adds a jump, and returns its index.
    fn jump(&mut self, to: u32, at: usize) -> u32 {
        let index = self.tape.next();
        self.tape.entries.push(Entry::Jump(Link { at, to, last: index }));
        index
    }

    /// Makes a jump lead to the next entry that is added. For a pin, that forgets everything since.
    pub fn land(&mut self, jump: u32) {
        self.link(jump).to = self.tape.next();
    }

    /// Holds what comes next. The start tag that the pin is for must be the next event.
    #[inline(always)]
    pub fn pin(&mut self, at: usize) -> Anchor {
        let index = self.tape.next();
        self.tape.entries.push(Entry::Pin(Link { at, to: index + 1, last: index }));
        index
    }

    /// Removes the pin that was set at an offset.
    #[inline]
    pub fn unpin(&mut self, pin: Anchor, at: usize) {
        if at >= self.marks.lapsed_before {
            let link = *self.link(pin);
            self.tape.entries[pin as usize] =
                if link.to == pin + 1 { Entry::Vacant } else { Entry::Jump(link) };
        }
    }

    pub fn is_on_detour(&self) -> bool {
        !self.detours.is_empty()
    }

    /// Whether the detours that are under way are within the limits at `now`. If not, that is an error.
    pub fn detours_reach(&self, budget: &mut Budget, now: usize) -> bool {
        let pinned = self.detours.iter().find(|detour| !detour.is_aside);
        let aside = self.marks.first_aside.map(|first| &self.detours[first]);
        pinned.into_iter().chain(aside).all(|detour| detour.reaches(budget, now))
    }

    /// Until [`Self::end_detour`], events go just before the pinned start tag.
    pub fn detour_before(&mut self, pin: Anchor, pinned_at: usize) {
        let resume = self.jump(NOWHERE, pinned_at);
        self.detour(pin, Detour { resume, back: NOWHERE, at: pinned_at, is_aside: false });
    }

    /// Until [`Self::end_detour`], events go to the end of an aside, which is made if it is `NOWHERE`. All that is
    /// on the tape will stay for as long as the aside does, so a release should come first.
    pub fn detour_aside(&mut self, aside: &mut Anchor, at: usize) {
        let resume = self.jump(NOWHERE, at);
        if *aside == NOWHERE {
            *aside = self.jump(NOWHERE, at);
            self.marks.asides += 1;
        }
        self.marks.first_aside.get_or_insert(self.detours.len());
        self.detour(*aside, Detour { resume, back: NOWHERE, at, is_aside: true });
    }

    fn detour(&mut self, anchor: Anchor, detour: Detour) {
        let last = self.link(anchor).last;
        let onward = self.link(last).to;
        let back = self.jump(onward, detour.at);
        self.land(last);
        self.link(anchor).last = back;
        self.detours.push(Detour { back, ..detour });
    }

    pub fn end_detour(&mut self, input: &Input<'_>, budget: &mut Budget, now: usize) {
        let Some(detour) = self.detours.pop() else { return };
        self.jump(detour.back, now);
        self.land(detour.resume);
        detour.reaches(budget, now);
        if self.marks.first_aside.take_if(|first| *first == self.detours.len()).is_some() {
            self.tape.detach(detour.back as usize, input);
            self.marks.kept = self.tape.extent();
        }
    }

    /// The index of the start tag that was added at an index. [`Self::insert_inside`] may have moved it.
    fn tag_added_at(&self, index: u32) -> usize {
        (if let Entry::Jump(link) = self.tape.entries[index as usize] { link.to } else { index }) as usize
    }

    /// Inserts a start tag just after the pinned one, so that its element holds all that the other did.
    /// To make room, the pinned one moves to the end of the tape.
    pub fn insert_inside(&mut self, input: &Input<'_>, pin: Anchor, tag: &Item<'_>) {
        let (pinned, resume) = (self.tag_added_at(pin + 1), self.jump(NOWHERE, tag.start));
        self.tape.entries.push(self.tape.entries[pinned]);
        self.tape.push(input, Class::Start, tag);
        self.jump(pinned as u32 + 1, tag.start);
        for index in [pin as usize + 1, pinned] {
            self.tape.entries[index] = Entry::Jump(Link { at: tag.start, to: resume + 1, last: resume });
        }
        self.land(resume);
    }

    /// Edits the attributes of a start tag that is held, given the index at which it was added.
    pub fn edit_attributes(
        &mut self,
        input: &Input<'_>,
        index: u32,
        edit: impl FnOnce(&Item<'_>, &mut AttributeList),
    ) {
        let index = self.tag_added_at(index);
        let Some((class, tag)) = self.tape.event(&self.tape.entries[index]) else { return };
        let (mut attributes, source) = (AttributeList::of(&tag), tag.source(input).to_owned());
        edit(&tag, &mut attributes);
        let tag = Item { own: Some(&source), ..Item::new(tag.name, tag.flags, tag.start, tag.end) };
        self.tape.push(input, class, &attributes.on(tag));
        self.tape.entries.swap_remove(index);
        if self.marks.kept.has(index) {
            // The tag may wait in an aside, and its new parts have to last as long.
            self.marks.kept = self.tape.extent();
        }
    }

    /// The element that an aside waited for has ended.
    pub fn send_aside(&mut self, aside: Anchor) {
        self.marks.asides -= 1;
        let Link { at, last, .. } = *self.link(aside);
        self.jump(aside, at);
        self.land(last);
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        self.tape.tally(tally.list(&mut self.detours));
    }
}

impl Detour {
    fn reaches(&self, budget: &mut Budget, now: usize) -> bool {
        if !self.is_aside {
            return budget.reaches(self.at, now);
        }
        // A low hold limit is meant for edits, and should not refuse a comment after `</body>`.
        if now.saturating_sub(self.at) > budget.limits.hold.max(Limits::DEFAULT.hold) {
            budget.exceed(Limit::Hold, now);
        }
        budget.goes_on()
    }
}

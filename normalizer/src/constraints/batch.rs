//! The events that need no frame, which are nearly all. They go on to the consumer in batches.

use std::ops::Range;

use normalizer_rules::tables::{Kind, Name, Outcome, Parent, Role, Subject, Traits};

use super::attributes::{self, is_tested};
use super::frames::OutputFrame;
use super::gap::ends_in_word;
use super::levels::{Level, Levels};
use super::plans::Knowledge;
use super::{Constraints, LEVEL, Pass};
use crate::event::{Class, Entry, InputEvent, Item, Tape, TapeReader};
use crate::shortcuts::Shortcuts;
use crate::source::Input;

/// How many events are written between two looks at the limits.
const UNCHECKED: usize = 128;
/// The traits that a batch knows how to see to. An element with any other gets a frame.
const IN_BATCHES: Traits = Traits::FILTERED
    .union(Traits::EDITED)
    .union(Traits::ASSIGNED)
    .union(Traits::TESTED)
    .union(Traits::AWAITED);

impl TapeReader for Constraints {
    fn take(&mut self, pass: &mut Pass<'_>, tape: &Tape, mut at: usize) -> usize {
        if !self.doc.is_active {
            let end = at + tape.entries[at..].iter().take_while(|entry| !entry.is_link()).count();
            write(pass, tape, at..end);
            return end;
        }
        loop {
            if !self.doc.is_careful && pass.input.may(Shortcuts::BATCHES) {
                at = self.take_batch(pass, tape, at);
            }
            let Some(entry) = tape.entries.get(at).filter(|entry| !entry.is_link() && pass.budget.goes_on())
            else {
                return at;
            };
            self.take_with_care(pass, tape, entry);
            pass.has_room_to_write(self.doc.position);
            at += 1;
        }
    }
}

/// Hands a range of the tape to the consumer.
#[inline(always)]
fn write(pass: &mut Pass<'_>, tape: &Tape, range: Range<usize>) {
    for entries in tape.entries[range].chunks(UNCHECKED) {
        if !pass.budget.goes_on() {
            return;
        }
        pass.next.batch(&pass.input, tape, entries);
        count_written(pass, entries.len(), || tape.offset(&entries[entries.len() - 1]));
    }
}

/// Looks at the limits once enough events have been written since the last look. The last of them is `at` an offset.
#[inline(always)]
fn count_written(pass: &mut Pass<'_>, events: usize, at: impl FnOnce() -> Option<usize>) {
    pass.budget.unchecked += events;
    if pass.budget.unchecked >= UNCHECKED {
        pass.budget.unchecked = 0;
        pass.has_room_to_write(at().unwrap_or(pass.budget.horizon));
    }
}

impl Constraints {
    /// What the current element is to its children, unless something is under way.
    pub fn parent(&self) -> Option<Parent> {
        if self.doc.is_active {
            (!self.doc.is_careful).then(|| self.top().parent)
        } else {
            Some(Parent::default())
        }
    }

    /// Gives a frame to an element whose start tag has passed.
    pub fn push_passed(&mut self, input: &Input<'_>, name: Name, start: usize, len: u32) {
        if self.doc.is_active {
            self.doc.depth += LEVEL;
            let parent = input.subject(name.kind()).under(self.top().parent);
            self.frames.push(OutputFrame::new(name, start, len, parent, self.doc.depth));
        }
    }

    /// Ends the current element, if that needs no more than to pop its frame. Returns whether so.
    #[inline(always)]
    pub fn pop_passed(&mut self) -> bool {
        let pops = self.doc.is_active && !self.top().is_busy && self.top().depth == self.doc.depth;
        if pops {
            self.frames.pop();
            self.doc.depth -= LEVEL;
        }
        pops || !self.doc.is_active
    }

    /// Takes note of whether what has passed ends in a word.
    pub fn note_word(&mut self, is_after_word: bool) {
        self.gap.is_after_word = is_after_word;
    }

    pub(super) fn take_with_care(&mut self, pass: &mut Pass<'_>, tape: &Tape, entry: &Entry) {
        tape.play(
            entry,
            #[inline(always)]
            |class, item| match class {
                Class::Start => self.start(pass, item),
                Class::End => self.end(pass, item),
                Class::Text => self.text(pass, item),
                _ => self.other(pass, class, item),
            },
        );
    }

    /// Writes the events from an index on, for as long as they need no frame. Returns the index of the first that does.
    #[inline(always)]
    fn take_batch(&mut self, pass: &mut Pass<'_>, tape: &Tape, from: usize) -> usize {
        let (subjects, mut room) = (&*pass.input.tables.policy.subjects, std::mem::take(&mut self.levels));
        let Some(mut levels) = room.first_chunk_mut().map(|all| Levels::new(all, self.top().parent)) else {
            return from;
        };
        // The entries before `written` have been written or left out.
        let (mut at, mut written) = (from, from);
        loop {
            at += levels.pass(&pass.input.tables.policy, &tape.entries[at..]);
            let (event, parent) = match tape.entries.get(at).filter(|_| !levels.is_full()) {
                Some(Entry::InInput(event)) => (event, levels.top().parent),
                Some(Entry::Vacant) => {
                    at += 1;
                    continue;
                }
                Some(Entry::Copied(_) | Entry::Jump(_) | Entry::Pin(_)) | None => break,
            };
            let subject = &subjects[event.name.kind().index()];
            let mut leave_out =
                |pass: &mut Pass<'_>| write(pass, tape, std::mem::replace(&mut written, at + 1)..at);
            match event.class {
                Class::End if levels.depth > 0 => {
                    leave_out(pass);
                    levels.pop_unwrapped();
                }
                Class::End if self.pop_passed() => levels.rest_on(self.top().parent),
                Class::Comment if subjects[Kind::COMMENT.index()].passes_untouched(parent, false) => {}
                Class::Start | Class::Void
                    if subject.traits.contains(Traits::TESTED)
                        && is_tested(subject, tape.item(event).attributes) =>
                {
                    break;
                }
                Class::Start | Class::Void if subject.is_suspect(parent) => {
                    if !self.is_only_unwrapped(pass, tape, levels.top(), &tape.item(event)) {
                        break;
                    }
                    leave_out(pass);
                    if event.class == Class::Start {
                        levels.push(None);
                    }
                }
                Class::Start | Class::Void
                    if parent.inside & subject.watched == 0 && IN_BATCHES.contains(subject.traits) =>
                {
                    if event.class == Class::Start {
                        levels.push(Some(Level {
                            parent: subject.under(parent),
                            from_end: tape.entries.len() - at,
                        }));
                    }
                    if subject.traits.contains(Traits::AWAITED) {
                        self.doc.moved.note_target(event.name.kind());
                    }
                    if subject.traits.contains(Traits::EDITED)
                        && self.write_edited(pass, tape, written..at, event)
                    {
                        written = at + 1;
                    }
                }
                _ => break,
            }
            at += 1;
        }
        write(pass, tape, written..at);
        self.note_words(pass, tape, from..at);
        for depth in 1..levels.depth + 1 {
            match levels.at(depth).and_then(|level| start_tag(tape, level)) {
                Some(tag) => self.push_passed(&pass.input, tag.name, tag.start, tag.len),
                None => self.doc.depth += LEVEL,
            }
        }
        self.levels = room;
        at
    }

    /// If the attributes of a start tag have to change, writes a range of the tape and then the tag, which is the next
    /// entry. Returns whether so.
    #[inline(never)]
    fn write_edited(
        &mut self,
        pass: &mut Pass<'_>,
        tape: &Tape,
        before: Range<usize>,
        event: &InputEvent,
    ) -> bool {
        let tag = tape.item(event);
        let differs = attributes::edit(pass, &tag, true, &mut self.edited);
        if differs {
            write(pass, tape, before);
            if pass.budget.goes_on() {
                self.edited
                    .on(tag)
                    .play(event.class, |class, item| pass.next.event(&pass.input, class, item));
                count_written(pass, 1, || Some(tag.start));
            }
        }
        differs
    }

    /// Whether an element's whole repair is that its tags are left out.
    #[inline(never)]
    fn is_only_unwrapped(&mut self, pass: &Pass<'_>, tape: &Tape, level: Level, tag: &Item<'_>) -> bool {
        let parent = start_tag(tape, level).map_or(self.top().name, |parent| parent.name).kind();
        let has_duties =
            tag.name.is(Role::BreaksLine) || tag.name.is(Role::NeverSplit) || parent == Kind::DOCUMENT;
        if has_duties || pass.is_linting() || !pass.input.may(Shortcuts::UNWRAPPING) {
            return false;
        }
        let (kinds, inside) = ((tag.name.kind(), parent), level.parent.inside);
        let (outcome, plan) = self.plans.on(&pass.input, tag, kinds, inside, Knowledge::default());
        outcome == Outcome::Unwrap && !plan.unless_empty && plan.wrappers().is_empty()
    }

    /// Takes note of whether a range of the tape ends in a word.
    #[inline(always)]
    fn note_words(&mut self, pass: &Pass<'_>, tape: &Tape, range: Range<usize>) {
        let is_word = |entry: &Entry| match entry {
            Entry::InInput(text) if text.class == Class::Text => {
                Some(ends_in_word(&pass.input, &tape.item(text)))
            }
            Entry::InInput(event) => event.name.is(Role::BreaksLine).then_some(false),
            Entry::Copied(_) | Entry::Vacant | Entry::Jump(_) | Entry::Pin(_) => None,
        };
        self.gap.is_after_word =
            tape.entries[range].iter().rev().find_map(is_word).unwrap_or(self.gap.is_after_word);
    }
}

#[inline(always)]
fn start_tag(tape: &Tape, level: Level) -> Option<&InputEvent> {
    if let Entry::InInput(tag) = tape.entries.get(tape.entries.len() - level.from_end)? {
        Some(tag)
    } else {
        None
    }
}

/// Whether an element that holds a run of text is written as it came, though it is not rendered. The gap then has
/// to hear only of a word at the end of that text.
pub fn passes_with_text(input: &Input<'_>, kind: Kind, parent: Parent) -> bool {
    let subject = input.subject(kind);
    let as_if_rendered = Subject { doubtful_under: subject.suspect_under, ..*subject };
    !input.tables.policy.active
        || subject.traits == Traits::HIDDEN
            && as_if_rendered.passes_untouched(parent, true)
            && input.subject(Kind::TEXT).passes_untouched(subject.under(parent), false)
}

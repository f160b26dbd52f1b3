//! The events that no constraint concerns, which are nearly all. They go on to the last stage in batches.

use normalizer_rules::tables::{Kind, Outcome, Role, Scopes, Subject, Tables, traits};

use super::frames::Frame;
use super::rulings::Knowledge;
use super::text::ends_in_word;
use super::{Constraints, LEVEL, attributes};
use crate::entry::Entry;
use crate::hold::tape::Tape;
use crate::item::{Class, Item, Name, flag};
use crate::pass::Pass;

/// How far to look for the end of an element that is unwrapped.
const NEAR: usize = 48;
/// How many events are written between two looks at the limits.
const UNCHECKED: usize = 128;

impl Constraints {
    /// Takes the events of a tape from an index up to its next link, its end or an error, and returns that index.
    #[inline]
    pub fn take(&mut self, pass: &mut Pass<'_>, tape: &mut Tape, mut from: usize) -> usize {
        loop {
            let to = match () {
                () if !self.is_active => {
                    from + tape.entries[from..].iter().take_while(|entry| is_written(entry)).count()
                }
                () if self.is_careful => from,
                () => self.pass_plain(pass, tape, from),
            };
            for entries in tape.entries[from..to].chunks(UNCHECKED) {
                pass.out.batch(&pass.input, tape, entries);
                if !pass.has_room_to_write(entries[entries.len() - 1].start) {
                    return to;
                }
            }
            match tape.entries.get(to) {
                None | Some(Entry { class: Class::Jump | Class::Pin, .. }) => return to,
                Some(entry) if self.is_active => {
                    self.take_with_care(pass, tape, entry);
                    if !pass.has_room_to_write(entry.start) {
                        return to + 1;
                    }
                }
                Some(_) => {}
            }
            from = to + 1;
        }
    }

    /// The masks of the current parent, unless something is under way.
    #[inline]
    pub fn plain_parent(&self) -> Option<(Scopes, u64)> {
        if self.is_active {
            (!self.is_careful).then(|| (self.top().inside, self.top().as_parent))
        } else {
            Some((0, 0))
        }
    }

    /// Gives a frame to an element that has been found to pass.
    #[inline]
    pub fn push_plain(&mut self, tables: &Tables, name: Name, start: usize, len: u32) {
        if self.is_active {
            let subject = &tables.policy.subjects[name.kind().index()];
            self.depth += LEVEL;
            self.frames.push(Frame::plain(
                name,
                start,
                len,
                subject,
                subject.inside(self.top().inside),
                self.depth,
            ));
        }
    }

    /// Ends the current element, if that needs no more than to pop its frame. Returns whether so.
    #[inline(always)]
    pub fn pop_plain(&mut self) -> bool {
        let pops = self.is_active && !self.top().is_busy && self.top().depth == self.depth;
        if pops {
            self.frames.pop();
            self.depth -= LEVEL;
        }
        pops || !self.is_active
    }

    pub(super) fn take_with_care(&mut self, pass: &mut Pass<'_>, tape: &Tape, entry: &Entry) {
        match entry.class {
            Class::Start => self.start(pass, tape.item(entry)),
            Class::End => self.end(pass, tape.item(entry)),
            Class::Text => self.text(pass, tape.item(entry)),
            Class::Void => {
                self.start(pass, tape.item(entry));
                self.end(pass, Item::implied(entry.name, entry.end()));
            }
            Class::Vacant => {
                self.end_run(pass);
                self.settle(pass);
            }
            class => self.other(pass, class, tape.item(entry)),
        }
    }

    /// Keeps the output stack for as long as events need no repair, and edits their attributes on the tape.
    /// Returns the index of the first that needs more.
    #[inline(always)]
    fn pass_plain(&mut self, pass: &mut Pass<'_>, tape: &mut Tape, from: usize) -> usize {
        let subjects = &*pass.input.tables.policy.subjects;
        // `noted` is how far `after_word` is up to date.
        let (mut at, mut noted) = (from, from);
        self.levels.reset(self.top().inside, self.top().as_parent);
        loop {
            at += self.levels.pass(subjects, &tape.entries[at..]);
            let Some(&entry) = tape.entries.get(at).filter(|_| !self.levels.is_full()) else { break };
            let (parent, subject) = (self.levels.top(), &subjects[entry.name.kind().index()]);
            let inner = parent.child(subject, tape.entries.len() - at);
            match entry.class {
                Class::End if self.pop_plain() => self.levels.reset(self.top().inside, self.top().as_parent),
                Class::Vacant => {}
                Class::Comment if parent.passes(&subjects[Kind::COMMENT.index()]) => {}
                Class::Start | Class::Void if entry.has(flag::OWNED) => break,
                Class::Start | Class::Void
                    if subject.needs_care_untested(parent.inside, parent.as_parent)
                        || is_tested(subject, tape, &entry) =>
                {
                    if !self.unwrap_near(pass, tape, at) {
                        break;
                    }
                }
                Class::Start | Class::Void if subject.traits & traits::HIDDEN == 0 => {
                    if subject.traits & traits::AWAITED != 0 {
                        self.moved.note_target(entry.name.kind());
                    }
                    if entry.class == Class::Start {
                        self.levels.push(inner);
                    }
                    self.edit(pass, tape, subject, at);
                }
                // Most elements that are not rendered hold a run of text at most, as scripts do.
                Class::Start if inner.passes(&self.text_subject) && subject.traits & traits::AWAITED == 0 => {
                    let (text, end) = match &tape.entries[at + 1..] {
                        [Entry { class: Class::End, .. }, ..] => (None, at + 1),
                        [text @ Entry { class: Class::Text, .. }, Entry { class: Class::End, .. }, ..] => {
                            (Some(text), at + 2)
                        }
                        _ => break,
                    };
                    self.note_words(pass, tape, noted, at);
                    self.after_word |= text.is_some_and(|text| ends_in_word(&pass.input, &tape.item(text)));
                    self.edit(pass, tape, subject, at);
                    (at, noted) = (end, end + 1);
                }
                _ => break,
            }
            at += 1;
        }
        self.note_words(pass, tape, noted, at);
        for depth in 1..self.levels.depth() + 1 {
            let Entry { name, start, len, .. } =
                tape.entries[tape.entries.len() - self.levels.at(depth).from_end];
            self.push_plain(pass.input.tables, name, start, len);
        }
        at
    }

    /// Takes an element's tags off the tape, if that is all of its repair and its end is near. Returns whether so.
    #[inline(never)]
    fn unwrap_near(&mut self, pass: &Pass<'_>, tape: &mut Tape, index: usize) -> bool {
        let (entry, level) = (&tape.entries[index], self.levels.top());
        let parent = match self.levels.depth() {
            0 => self.top().name,
            _ => tape.entries[tape.entries.len() - level.from_end].name,
        };
        let subject = &pass.input.tables.policy.subjects[entry.name.kind().index()];
        if level.passes(subject)
            || is_tested(subject, tape, entry)
            || entry.name.is(Role::BreaksLine)
            || parent.kind() == Kind::DOCUMENT
            || pass.is_linting()
        {
            return false;
        }
        let (outcome, plan) = self.rulings.on(
            &pass.input,
            &tape.item(entry),
            (entry.name.kind(), parent.kind()),
            level.inside,
            Knowledge::default(),
        );
        if outcome != Outcome::Unwrap || plan.unless_empty || !plan.wrappers().is_empty() {
            return false;
        }
        let mut depth = 0;
        let ends = |entry: &Entry| {
            depth += i32::from(entry.class == Class::Start) - i32::from(entry.class == Class::End);
            depth == 0
        };
        let Some(len) =
            tape.entries[index..].iter().take(NEAR).take_while(|entry| is_written(entry)).position(ends)
        else {
            return false;
        };
        for index in [index, index + len] {
            tape.entries[index] = Entry::new(Class::Vacant, &Item::implied(Name::NONE, 0), (0, 0));
        }
        true
    }

    /// Takes note of whether a range of the tape ends in a word.
    #[inline(always)]
    fn note_words(&mut self, pass: &Pass<'_>, tape: &Tape, from: usize, to: usize) {
        let is_word = |entry: &Entry| match entry.class {
            Class::Text => Some(ends_in_word(&pass.input, &tape.item(entry))),
            _ => entry.name.is(Role::BreaksLine).then_some(false),
        };
        self.after_word = tape.entries[from..to].iter().rev().find_map(is_word).unwrap_or(self.after_word);
    }

    /// Gives a start tag on the tape the attributes that it is written with.
    #[inline(always)]
    fn edit(&mut self, pass: &mut Pass<'_>, tape: &mut Tape, subject: &Subject, index: usize) {
        if subject.traits & traits::EDITED != 0
            && !(tape.entries[index].attributes().is_empty() && subject.traits & traits::ASSIGNED == 0)
        {
            self.edit_attributes(pass, tape, index);
        }
    }

    #[inline(never)]
    fn edit_attributes(&mut self, pass: &mut Pass<'_>, tape: &mut Tape, index: usize) {
        let entry = &tape.entries[index];
        let tag = Item { attributes: &tape.attributes[entry.attributes()], ..entry.bare() };
        if attributes::edit(pass, &tag, true, &mut self.edited) {
            tape.set_attributes(index, &self.edited);
        }
    }
}

/// Whether the attributes of a start tag on the tape may change its scopes or its roles.
#[inline(always)]
fn is_tested(subject: &Subject, tape: &Tape, entry: &Entry) -> bool {
    subject.traits & traits::TESTED != 0
        && attributes::is_tested(subject, &tape.attributes[entry.attributes()])
}

/// Whether an entry can be in a batch. Only a constraint can make something of a tag that was cut off.
fn is_written(entry: &Entry) -> bool {
    !matches!(entry.class, Class::Jump | Class::Pin | Class::Cutoff)
}

//! The events that no constraint concerns, which are nearly all. They go on to the last stage in batches.

use std::hint::cold_path;

use normalizer_rules::tables::{Kind, Role, Subject, Tables, traits};

use super::frames::Frame;
use super::text::ends_in_word;
use super::{Constraints, LEVEL, attributes};
use crate::entry::Entry;
use crate::hold::tape::{Tape, list};
use crate::item::{Class, Item, Name, flag};
use crate::pass::Pass;

const MAX_LEVELS: usize = 64;

/// An element that a batch has opened. It gets a frame only if it is still open when the batch ends.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Level {
    inside: u64,
    as_parent: u64,
    /// Of its start tag, from the end of the tape.
    index: usize,
}

/// The first stands for the top frame.
pub struct Levels([Level; MAX_LEVELS]);

impl Default for Levels {
    fn default() -> Self {
        Self([Level::default(); _])
    }
}

impl Level {
    #[inline(always)]
    fn child(&self, subject: &Subject, index: usize) -> Self {
        Self { inside: subject.inside(self.inside), as_parent: subject.as_parent, index }
    }

    fn passes(&self, subject: &Subject) -> bool {
        !subject.is_suspect(self.inside, self.as_parent)
    }
}

/// Goes on from an index until an entry is doubtful, or would leave the levels. Returns its index and the depth.
#[inline(never)]
fn pass_undoubted(
    subjects: &[Subject],
    Levels(levels): &mut Levels,
    entries: &[Entry],
    mut depth: usize,
) -> (usize, usize) {
    let Subject { forbidden, suspect_under, .. } = subjects[Kind::TEXT.index()];
    let (mut parent, mut rest) = (levels[depth % MAX_LEVELS], entries);
    while let [entry, others @ ..] = rest {
        if entry.class as u8 <= Class::Void as u8 {
            let subject = &subjects[entry.name.kind().index()];
            if parent.inside & subject.watched | parent.as_parent & subject.doubtful_under != 0
                || entry.has(flag::OWNED)
                || depth >= MAX_LEVELS - 2
            {
                break;
            }
            if entry.class == Class::Start {
                (parent, depth) = (parent.child(subject, rest.len()), depth + 1);
                levels[depth] = parent;
            }
        } else if entry.class == Class::End && depth > 0 {
            depth -= 1;
            parent = levels[depth % MAX_LEVELS];
        } else if entry.class != Class::Text
            || parent.inside & forbidden | parent.as_parent & suspect_under != 0 && !entry.has(flag::BLANK)
        {
            break;
        }
        rest = others;
    }
    (entries.len() - rest.len(), depth)
}

impl Constraints {
    /// Takes the events of a tape from an index up to its next link or its end, and returns that index.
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
            if to > from {
                pass.out.batch(&pass.input, tape, &tape.entries[from..to]);
            }
            match tape.entries.get(to) {
                None | Some(Entry { class: Class::Jump | Class::Pin, .. }) => return to,
                Some(entry) if self.is_active => self.take_with_care(pass, tape, entry),
                Some(_) => {}
            }
            from = to + 1;
        }
    }

    /// The masks of the current parent, unless something is under way.
    #[inline]
    pub fn plain_parent(&self) -> Option<(u64, u64)> {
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

    fn take_with_care(&mut self, pass: &mut Pass<'_>, tape: &Tape, entry: &Entry) {
        match entry.class {
            Class::Start => self.start(pass, tape.item(entry)),
            Class::End => self.end(pass, tape.item(entry)),
            Class::Text => self.text(pass, tape.item(entry)),
            Class::Void => {
                self.start(pass, tape.item(entry));
                self.end(pass, Item::implied(entry.name, entry.end()));
            }
            Class::Vacant => {}
            class => self.other(pass, class, tape.item(entry)),
        }
    }

    /// Keeps the output stack for as long as events need no repair, and edits their attributes on the tape.
    /// Returns the index of the first that needs more.
    #[inline(always)]
    fn pass_plain(&mut self, pass: &mut Pass<'_>, tape: &mut Tape, from: usize) -> usize {
        let subjects = &*pass.input.tables.policy.subjects;
        // `noted` is how far `after_word` is up to date.
        let (mut at, mut depth, mut noted) = (from, 0, from);
        loop {
            if depth == 0 {
                self.levels.0[0] =
                    Level { inside: self.top().inside, as_parent: self.top().as_parent, index: 0 };
            }
            let count;
            (count, depth) = pass_undoubted(subjects, &mut self.levels, &tape.entries[at..], depth);
            at += count;
            let Some(entry) = tape.entries.get(at).filter(|_| depth < MAX_LEVELS - 2) else { break };
            let (parent, subject) = (self.levels.0[depth], &subjects[entry.name.kind().index()]);
            match entry.class {
                Class::End if !self.top().is_busy && self.top().depth == self.depth => {
                    self.frames.pop();
                    self.depth -= LEVEL;
                }
                Class::Vacant => {}
                Class::Comment if parent.passes(&subjects[Kind::COMMENT.index()]) => {}
                Class::Start | Class::Void
                    if subject.needs_care(parent.inside, parent.as_parent) || entry.has(flag::OWNED) =>
                {
                    break;
                }
                // Most elements that are not rendered hold a run of text at most, as scripts do.
                Class::Start if subject.traits & traits::HIDDEN != 0 => {
                    let has_text = tape.entries.get(at + 1).is_some_and(|next| next.class == Class::Text);
                    let end = at + 1 + usize::from(has_text);
                    if tape.entries.get(end).is_none_or(|next| next.class != Class::End)
                        || !parent.child(subject, tape.entries.len() - at).passes(&self.text_subject)
                    {
                        break;
                    }
                    self.note_words(pass, tape, noted, at);
                    self.after_word |=
                        has_text && ends_in_word(&pass.input, &tape.item(&tape.entries[at + 1]));
                    self.edit(pass, tape, subject, at);
                    (at, noted) = (end, end + 1);
                }
                Class::Start | Class::Void if subject.traits & traits::HIDDEN == 0 => {
                    self.levels.0[depth + 1] = parent.child(subject, tape.entries.len() - at);
                    depth += usize::from(entry.class == Class::Start);
                    self.edit(pass, tape, subject, at);
                }
                _ => break,
            }
            at += 1;
        }
        self.note_words(pass, tape, noted, at);
        for level in 1..depth + 1 {
            let Entry { name, start, len, .. } =
                tape.entries[tape.entries.len() - self.levels.0[level].index];
            self.push_plain(pass.input.tables, name, start, len);
        }
        at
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
        let entry = &mut tape.entries[index];
        if subject.traits & traits::EDITED == 0
            || entry.attributes().is_empty() && subject.assignments.is_empty()
        {
            return;
        }
        cold_path();
        let tag = Item { attributes: &tape.attributes[entry.attributes()], ..entry.bare() };
        if attributes::edit(pass, &tag, true, &mut self.edited) {
            (entry.pair, entry.flags) =
                (list(&mut tape.attributes, &self.edited), entry.flags & !flag::AS_READ);
        }
    }
}

/// Whether an entry can be in a batch. Only a constraint can make something of a tag that was cut off.
fn is_written(entry: &Entry) -> bool {
    !matches!(entry.class, Class::Jump | Class::Pin | Class::Cutoff)
}

//! The events that no constraint concerns, which are nearly all. They go on to the last stage in batches.

use std::hint::cold_path;

use normalizer_rules::tables::{Kind, Role, traits};

use super::frames::Frame;
use super::text::last_byte;
use super::{Constraints, LEVEL, attributes};
use crate::entry::Entry;
use crate::hold::tape::{Tape, list};
use crate::item::{Attr, Class, Item, flag};
use crate::pass::Pass;

impl Constraints {
    /// Takes the events of a tape from an index up to its next jump or its end, and returns that index.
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
            let batch = &tape.entries[from..to];
            if !batch.is_empty() {
                pass.out.batch(&pass.input, tape, batch);
            }
            let entry = match tape.entries.get(to) {
                None | Some(Entry { class: Class::Jump | Class::Pin, .. }) => return to,
                Some(entry) => entry,
            };
            if self.is_active {
                self.take_with_care(pass, tape, entry);
            }
            from = to + 1;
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
    #[inline(never)]
    fn pass_plain(&mut self, pass: &mut Pass<'_>, tape: &mut Tape, from: usize) -> usize {
        let (subjects, text) = (&*pass.input.tables.policy.subjects, &self.text_subject);
        let (mut depth, Frame { mut inside, mut as_parent, .. }) = (self.depth, *self.top());
        let mut entries = tape.entries[from..].iter_mut();
        let stopped = loop {
            let Some(entry) = entries.next() else { break 0 };
            if matches!(entry.class, Class::Text) {
                if text.is_suspect(inside, as_parent) && !entry.has(flag::BLANK) {
                    break 1;
                }
            } else if matches!(entry.class, Class::End) {
                let [.., parent, top] = &self.frames[..] else { break 1 };
                if top.is_busy || top.depth != depth {
                    break 1;
                }
                (inside, as_parent, depth) = (parent.inside, parent.as_parent, depth - LEVEL);
                self.frames.pop();
            } else if matches!(entry.class, Class::Start | Class::Void) {
                let subject = &subjects[entry.name.kind().index()];
                if subject.needs_care(inside, as_parent) || entry.has(flag::OWNED) {
                    break 1;
                }
                if !matches!(entry.class, Class::Void) {
                    (inside, as_parent) = (inside & subject.inherits | subject.opens, subject.as_parent);
                    depth += LEVEL;
                    self.frames.push(Frame::plain(
                        entry.name,
                        entry.start,
                        entry.len,
                        subject,
                        inside,
                        depth,
                    ));
                }
                if subject.traits & traits::EDITED != 0
                    && (entry.pair.0 < entry.pair.1 || !subject.assignments.is_empty())
                {
                    edit(pass, entry, &mut tape.attributes, &mut self.edited);
                }
            } else {
                cold_path();
                let is_comment = entry.class == Class::Comment;
                if entry.class != Class::Vacant
                    && (!is_comment || subjects[Kind::COMMENT.index()].is_suspect(inside, as_parent))
                {
                    break 1;
                }
            }
        };
        let left = entries.len() + stopped;
        let at = tape.entries.len() - left;
        self.depth = depth;
        let seen = |entry: &Entry| match entry.class {
            Class::Text => Some(last_byte(&pass.input, &tape.item(entry))),
            _ => entry.name.is(Role::BreaksLine).then_some(b' '),
        };
        self.last_seen = tape.entries[from..at].iter().rev().find_map(seen).unwrap_or(self.last_seen);
        at
    }
}

/// Gives a start tag on the tape the attributes that it is written with.
#[inline(never)]
fn edit(pass: &mut Pass<'_>, entry: &mut Entry, attributes: &mut Vec<Attr>, edited: &mut Vec<Attr>) {
    let tag = Item { attributes: &attributes[entry.attributes()], ..entry.bare() };
    if attributes::edit(pass, &tag, true, edited) {
        (entry.pair, entry.flags) = (list(attributes, edited), entry.flags & !flag::AS_READ);
    }
}

/// Whether an entry can be in a batch. Only a constraint can make something of a tag that was cut off.
fn is_written(entry: &Entry) -> bool {
    !matches!(entry.class, Class::Jump | Class::Pin | Class::Cutoff)
}

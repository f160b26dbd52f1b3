//! The constraints, applied to balanced events and judged against the *output* ancestors.
//!
//! Two tests show that no constraint concerns a node, and it passes on as it is; that is all this file
//! does. The rest is for offenders: `repair`, `split` and `ending` carry out what [`Tables::judge`] plans,
//! `frames` keeps the output stack, `text` keeps words apart, and `attributes` filters attributes.
//!
//! [`Tables::judge`]: normalizer_rules::tables::Tables::judge

mod attributes;
mod ending;
mod frames;
mod other;
mod repair;
mod split;
mod text;
mod urls;

use normalizer_rules::tables::{Kind, Role, Str, Subject};

use crate::hold::recording::Recording;
use crate::input::Input;
use crate::item::{Attr, Class, Item, Name, SavedTag, flag};
use crate::pass::{Pass, Stage};
use crate::tokenizer::tag::TagReader;
use frames::{Frame, Standing};
use split::Copy;

/// Depths go in twos, which leaves a depth for the copies that `invert` puts between an element and its content.
const LEVEL: u32 = 2;

/// What is to be done at the end of an input element, beside closing its frame.
enum Duty {
    /// Words must not touch across its end.
    KeepApart,
    Escape {
        breaks_line: bool,
    },
    Write {
        after: Str,
        breaks_line: bool,
    },
    /// Open again what was split for it.
    Reopen(Vec<Copy>),
}

/// An element that must not be empty, and has been so far. Its start tag is in the queue, at `mark`.
struct Undecided {
    depth: u32,
    mark: usize,
}

/// What became of the start of the current run of text, and so becomes of its rest.
#[derive(Clone, Copy, Default, PartialEq)]
enum Run {
    #[default]
    Unjudged,
    Placed,
    Dropped,
}

#[derive(Default)]
pub struct Constraints {
    is_active: bool,
    /// Something is under way that every event has to be shown to.
    is_careful: bool,
    /// [`LEVEL`] for each input element that is open.
    depth: u32,
    /// The output stack. The first frame is the document or the fragment's context.
    frames: Vec<Frame>,
    /// By frame: the start tags that are not in the input at hand.
    saved: Vec<SavedTag>,
    /// For each of the top frames whose start tag is in the queue: where, and its parent's scopes before it came.
    pending: Vec<(u32, u64)>,
    /// Start tags that may yet be taken back, and the whitespace and comments after them.
    queue: Recording,
    undecided: Vec<Undecided>,
    duties: Vec<(u32, Duty)>,
    /// What `invert` is about to open inside the offender.
    inverted: Vec<Copy>,
    /// The depth of the element that is being dropped, or 0.
    dropping: u32,
    /// Where the event at hand is, and where the end tag of the lingering element was.
    position: usize,
    lingered: std::ops::Range<usize>,
    run: Run,
    /// The last byte that a reader sees; a space after a line break.
    pub last_seen: u8,
    /// That and the gap, as they were before each open element that is not rendered.
    hidden: Vec<(u8, Option<&'static str>)>,
    text_subject: Subject,
    /// What stands for a removed line break or space, should a word come next.
    gap: Option<&'static str>,
    /// The document has lost its root element, so a parser would skip whitespace here.
    is_before_content: bool,
    edited: Vec<Attr>,
    reader: TagReader,
}

impl Constraints {
    pub fn begin<S: Stage + ?Sized>(&mut self, pass: &Pass<'_, S>, context: Option<Name>) {
        self.is_active = pass.input.tables.policy.active;
        if !self.is_active {
            return self.frames.clear();
        }
        (self.is_careful, self.depth, self.dropping) = (false, 0, 0);
        self.text_subject = pass.input.tables.policy.subjects[Kind::TEXT.index()];
        self.pending.clear();
        self.saved.clear();
        self.hidden.clear();
        (self.run, self.last_seen, self.gap, self.is_before_content) = (Run::Unjudged, b' ', None, false);
        self.queue.clear();
        self.undecided.clear();
        self.duties.clear();
        self.frames.clear();
        self.frames.push(Frame::root(pass.input.tables, context));
    }

    #[inline(always)]
    pub fn take<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, class: Class, item: Item<'_>) {
        match class {
            Class::Start if !self.is_active || self.passes_start(pass, item) => {
                pass.out.start(&pass.input, item)
            }
            Class::End if !self.is_active || self.passes_end(pass, item) => pass.out.end(&pass.input, item),
            Class::Text if !self.is_active || self.passes_text(pass, item) => {
                pass.out.text(&pass.input, item)
            }
            Class::Start | Class::End | Class::Text => {}
            _ => self.other(pass, class, item.by_value()),
        }
    }

    #[inline(always)]
    fn top(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    #[inline(always)]
    fn is_suspect(&self, subject: &Subject) -> bool {
        subject.is_suspect(self.top().inside, self.top().as_parent)
    }

    /// Returns whether the start tag passes as it is. If not, it has been dealt with.
    #[inline(always)]
    fn passes_start<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, tag: Item<'_>) -> bool {
        let subject = &pass.input.tables.policy.subjects[tag.name.kind.index()];
        self.depth += LEVEL;
        let needs_saving = tag.own.is_some() && !tag.attributes.is_empty();
        if self.is_careful || subject.needs_care(self.top().inside, self.top().as_parent) || needs_saving {
            self.start(pass, tag.by_value());
            return false;
        }
        self.push_frame(subject, tag);
        self.note_tag(tag.name);
        if subject.is_edited(tag.has_attributes()) {
            self.send_edited(pass, tag.by_value());
            return false;
        }
        true
    }

    #[inline(always)]
    fn push_frame(&mut self, subject: &Subject, tag: Item<'_>) {
        let inside = self.top().inside & subject.inherits | subject.opens;
        self.frames.push(Frame::plain(&tag, subject, inside, self.depth));
    }

    /// The masks of the current parent, unless something is under way.
    #[inline(always)]
    pub fn plain_parent(&self) -> Option<(u64, u64)> {
        if self.is_active {
            (!self.is_careful).then(|| (self.top().inside, self.top().as_parent))
        } else {
            Some((0, 0))
        }
    }

    /// Takes note of a start tag that has been found to pass, and has been written.
    #[inline(always)]
    pub fn push_plain(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if self.is_active {
            self.depth += LEVEL;
            self.push_frame(&input.tables.policy.subjects[tag.name.kind.index()], tag);
        }
    }

    #[inline(always)]
    fn passes_end<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, tag: Item<'_>) -> bool {
        let top = self.top();
        if self.is_careful || top.is_busy || top.depth != self.depth {
            self.end(pass, tag.by_value());
            return false;
        }
        self.frames.pop();
        self.depth -= LEVEL;
        self.note_tag(tag.name);
        true
    }

    #[inline(always)]
    fn passes_text<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, text: Item<'_>) -> bool {
        if self.is_careful || self.is_suspect(&self.text_subject) && !text.has(flag::BLANK) {
            self.text(pass, text.by_value());
            return false;
        }
        self.note_text(&pass.input, &text);
        true
    }

    #[inline(always)]
    fn note_tag(&mut self, name: Name) {
        self.last_seen = std::hint::select_unpredictable(name.is(Role::BreaksLine), b' ', self.last_seen);
    }

    #[inline(always)]
    fn note_text(&mut self, input: &Input<'_>, text: &Item<'_>) {
        let (bytes, _, end) = text.bytes(input);
        self.last_seen = bytes[end - 1];
    }

    fn update_care(&mut self) {
        self.is_careful = self.dropping != 0
            || self.run != Run::Unjudged
            || self.gap.is_some()
            || self.is_before_content
            || !self.queue.entries.is_empty()
            || self.top().standing != Standing::Element;
    }

    pub fn finish<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>) {
        if self.is_active && self.is_careful {
            self.end_run(pass);
            self.close_from(pass, 1, None);
            self.commit(pass, false);
        }
    }

    /// Copies what points into the input at hand, which is about to go.
    pub fn detach(&mut self, input: &Input<'_>) {
        self.detach_frames(input);
        for index in (0..self.queue.entries.len()).rev() {
            if !self.queue.detach(index, input) {
                break;
            }
        }
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.frames.iter().map(|frame| frame.name).chain(self.queue.names())
    }
}

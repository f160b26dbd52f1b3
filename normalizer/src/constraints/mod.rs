//! The constraints, applied to balanced events and judged against the *output* ancestors.
//!
//! Two tests show that no constraint concerns a node, and it passes on as it is: `plain` does that.
//! The rest is for offenders: `repair`, `split`, `moving` and `ending` carry out what [`Tables::judge`] plans,
//! `frames` keeps the output stack, `text` keeps words apart, and `attributes` filters attributes.
//!
//! [`Tables::judge`]: normalizer_rules::tables::Tables::judge

mod attributes;
mod ending;
mod frames;
mod levels;
mod moving;
mod other;
mod plain;
mod repair;
mod rulings;
mod split;
mod text;
mod urls;

use std::sync::Arc;

use normalizer_rules::tables::{Kind, Scopes, Str, Subject};

use crate::hold::tape::Tape;
use crate::input::Input;
use crate::item::{Attr, Name};
use crate::pass::Pass;
use crate::tally::Tally;
use crate::tokenizer::tag::TagReader;
pub use attributes::with_tested_roles;
use frames::{Frame, Standing};
use split::Copy;

/// Depths go in threes. One above an element's depth is for the copies that `invert` puts inside it, and one
/// below for the wrappers that hold its content once it has lost its tags.
const LEVEL: u32 = 3;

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
    /// The wrappers that have held its content may be shared again.
    FreeWrappers,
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
    Moved,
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
    levels: levels::Levels,
    /// By frame: the start tags that are not in the input at hand.
    saved: Vec<Option<Arc<str>>>,
    /// For each of the top frames whose start tag is in the queue: where, and its parent's scopes before it came.
    pending: Vec<(u32, Scopes)>,
    /// Start tags that may yet be taken back, and the whitespace and comments after them.
    queue: Tape,
    undecided: Vec<Undecided>,
    duties: Vec<(u32, Duty)>,
    /// What `invert` is about to open inside the offender.
    inverted: Vec<Copy>,
    /// The depth of the element that is being dropped or moved, or 0.
    dropping: u32,
    moved: moving::Moved,
    /// Where the event at hand is, and where the end tag of the lingering element was.
    position: usize,
    lingered: std::ops::Range<usize>,
    run: Run,
    /// The top frame's last child is text that `after` has counted, so more text is no new sibling.
    is_in_noted_text: bool,
    /// The last that a reader sees is neither whitespace nor a line break.
    pub after_word: bool,
    /// That and the gap, as they were before each open element that is not rendered.
    hidden: Vec<(bool, Option<&'static str>)>,
    text_subject: Subject,
    /// What stands for a removed line break or space, should a word come next.
    gap: Option<&'static str>,
    /// How many entries of the queue come before the gap.
    gap_at: usize,
    /// The document has lost its root element, so a parser would skip whitespace here.
    is_before_content: bool,
    rulings: rulings::Rulings,
    edited: Vec<Attr>,
    reader: TagReader,
}

impl Constraints {
    pub fn begin(&mut self, pass: &Pass<'_>, context: Option<Name>) {
        self.clear();
        self.is_active = pass.input.tables.policy.active;
        if self.is_active {
            self.text_subject = pass.input.tables.policy.subjects[Kind::TEXT.index()];
            self.frames.push(Frame::root(pass.input.tables, context));
        }
    }

    /// Forgets the document.
    #[inline]
    pub fn clear(&mut self) {
        (self.is_careful, self.depth, self.dropping, self.is_in_noted_text) = (false, 0, 0, false);
        (self.run, self.after_word, self.gap, self.is_before_content) = (Run::Unjudged, false, None, false);
        self.gap_at = 0;
        self.pending.clear();
        self.saved.clear();
        self.hidden.clear();
        self.queue.clear();
        self.moved.reset();
        self.undecided.clear();
        self.duties.clear();
        self.inverted.clear();
        self.frames.clear();
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        self.saved.iter().flatten().for_each(|tag| tally.add_allocation(tag.len()));
        for (_, duty) in &self.duties {
            if let Duty::Reopen(copies) = duty {
                tally.add_allocation(size_of::<Copy>() * copies.capacity());
                copies
                    .iter()
                    .flat_map(|copy| &copy.tag)
                    .for_each(|tag| tally.add(tag.len() / Arc::strong_count(tag)));
            }
        }
        self.queue.tally(tally);
        self.moved.tally(tally);
        self.reader.tally(tally);
        tally.list(&mut self.frames).list(&mut self.saved).list(&mut self.pending).list(&mut self.undecided);
        tally.list(&mut self.duties).list(&mut self.inverted).list(&mut self.hidden).list(&mut self.edited);
    }

    #[inline(always)]
    fn top(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    #[inline(always)]
    fn is_suspect(&self, subject: &Subject) -> bool {
        subject.is_suspect(self.top().inside, self.top().as_parent)
    }

    fn update_care(&mut self) {
        self.is_careful = self.dropping != 0
            || self.run != Run::Unjudged
            || self.gap.is_some()
            || self.is_before_content
            || self.is_in_noted_text
            || self.moved.is_waiting()
            || !self.queue.entries.is_empty()
            || self.top().standing != Standing::Element;
    }

    pub fn finish(&mut self, pass: &mut Pass<'_>) {
        if self.is_active && self.is_careful {
            self.end_run(pass);
            self.place_unclaimed(pass);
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
        self.frames.iter().map(|frame| frame.name).chain(self.queue.names()).chain(self.moved.names())
    }
}

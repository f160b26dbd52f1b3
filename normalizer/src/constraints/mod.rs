//! The constraints, applied to balanced events and judged against the *output* ancestors.
//!
//! Most nodes pass untouched, which `batch` sees to. The rest is for offenders: `repair`, `split`, `moving` and
//! `ending` carry out what [`Tables::judge`] plans, `frames` keeps the output stack, `gap` keeps words apart, and
//! `attributes` filters attributes.

mod attributes;
mod batch;
mod comments;
mod ending;
mod frames;
mod gap;
mod levels;
mod moving;
mod plans;
mod repair;
mod split;
mod text;
mod urls;

use normalizer_rules::tables::{Kind, Name, Scopes, Str};

use crate::budget::Tally;
use crate::event::{AttributeList, SavedTag, Tape};
use crate::shortcuts::Shortcuts;
use crate::source::Input;

pub use attributes::with_tested_roles;
pub use batch::passes_with_text;
use frames::{OutputFrame, Standing};
use gap::Gap;
pub use gap::ends_in_word;
use split::SplitElement;

type Pass<'a> = crate::event::OutputPass<'a>;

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
    Reopen(Vec<SplitElement>),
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
enum RunFate {
    #[default]
    Unjudged,
    Placed,
    Dropped,
    Moved,
}

#[derive(Default)]
pub struct Constraints {
    doc: ConstraintsState,
    /// The output stack. The first frame is the document or the fragment's context.
    frames: Vec<OutputFrame>,
    /// The room for the light stack of a batch.
    levels: Vec<levels::Level>,
    /// By frame: the start tags that are not in the input at hand.
    saved: Vec<SavedTag>,
    /// For each of the top frames whose start tag is in the queue: where, and its parent's scopes before it came.
    pending: Vec<(u32, Scopes)>,
    /// Start tags that may yet be taken back, and the whitespace and comments after them.
    queue: Tape,
    undecided: Vec<Undecided>,
    duties: Vec<(u32, Duty)>,
    /// What `invert` is about to open inside the offender.
    inverted: Vec<SplitElement>,
    gap: Gap,
    plans: plans::Plans,
    /// The attributes of the tag at hand, as it is written.
    edited: AttributeList,
}

/// The constraints' state in one document, apart from their lists.
#[derive(Default)]
struct ConstraintsState {
    is_active: bool,
    /// Something is under way that every event has to be shown to.
    is_careful: bool,
    /// [`LEVEL`] for each input element that is open.
    depth: u32,
    /// Where the queue begins in the input, once whitespace or a comment has joined it.
    queued_at: Option<usize>,
    /// The entries of the queue below this index no longer point into the input.
    detached: usize,
    /// The depth of the element that is being dropped or moved, or 0.
    dropping: u32,
    moved: moving::Moved,
    /// Where the event at hand is, and where the end tag of the lingering element was.
    position: usize,
    lingered: std::ops::Range<usize>,
    run: RunFate,
    /// The top frame's last child is text that `after` has counted, so more text is no new sibling.
    is_in_noted_text: bool,
    /// The document has lost its root element, so a parser would skip whitespace here.
    is_before_content: bool,
}

impl Constraints {
    /// Forgets the document. Only the room of the lists, and the plans, stay.
    pub fn renew(&mut self) {
        let Self {
            doc,
            gap,
            queue,
            frames,
            saved,
            pending,
            undecided,
            duties,
            inverted,
            levels: _,
            plans: _,
            edited: _,
        } = self;
        (*doc, *gap) = (ConstraintsState::default(), gap.renewed());
        queue.clear();
        frames.clear();
        saved.clear();
        pending.clear();
        undecided.clear();
        duties.clear();
        inverted.clear();
    }

    pub fn begin(&mut self, input: &Input<'_>, context: Option<Name>) {
        self.doc.is_active = input.tables.policy.active;
        if self.doc.is_active {
            self.frames.push(OutputFrame::root(input.tables, context));
            self.levels.resize(levels::MAX_LEVELS, levels::Level::default());
        }
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        self.saved.iter().for_each(|tag| tag.tally(tally));
        for (_, duty) in &self.duties {
            if let Duty::Reopen(copies) = duty {
                tally.add_allocation(size_of::<SplitElement>() * copies.capacity());
                copies.iter().for_each(|copy| copy.tag.tally(tally));
            }
        }
        self.queue.tally(tally);
        self.doc.moved.tally(tally);
        self.gap.tally(tally);
        tally.list(&mut self.frames).list(&mut self.saved).list(&mut self.pending).list(&mut self.undecided);
        self.edited.tally(tally.list(&mut self.duties).list(&mut self.inverted));
    }

    fn top(&self) -> &OutputFrame {
        &self.frames[self.frames.len() - 1]
    }

    /// Whether a node of a kind has to be judged under the top frame. Without the shortcut, every node is.
    fn is_suspect(&self, input: &Input<'_>, kind: Kind) -> bool {
        input.subject(kind).is_suspect(self.top().parent) || !input.may(Shortcuts::BATCHES)
    }

    fn update_care(&mut self) {
        self.doc.is_careful = self.doc.dropping != 0
            || self.doc.run != RunFate::Unjudged
            || self.gap.is_open()
            || self.doc.is_before_content
            || self.doc.is_in_noted_text
            || self.doc.moved.is_waiting()
            || !self.queue.entries.is_empty()
            || self.top().standing != Standing::Element;
    }

    pub fn finish(&mut self, pass: &mut Pass<'_>) {
        if self.doc.is_active && self.doc.is_careful {
            self.end_run(pass);
            self.place_unclaimed(pass);
            self.close_from(pass, 1, None);
            self.commit(pass, false);
        }
    }

    /// Copies what points into the input at hand, which is about to go.
    pub fn detach(&mut self, input: &Input<'_>) {
        self.detach_frames(input);
        self.queue.detach(self.doc.detached, input);
        self.doc.detached = self.queue.entries.len();
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.frames.iter().map(|frame| frame.name).chain(self.queue.names()).chain(self.doc.moved.names())
    }
}

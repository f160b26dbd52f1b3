//! All that a stage knows of the one after it: a trait, in the order of the pipeline.

use normalizer_rules::tables::{Name, OriginId, Roles, StateId, Tables};

use super::{Attr, Class, Draft, Entry, Finding, Flags, InputEvent, Item, Tape};
use crate::budget::Budget;
use crate::source::Input;

/// What follows the tokenizer's quick loop, and takes tokens as they are read. The methods for markup return whether reading may go on.
pub trait Receiver<'i> {
    fn tables(&self) -> &'i Tables;

    fn input(&mut self) -> &mut Input<'i>;

    /// The list that the attributes of a start tag are added to.
    fn attributes(&mut self) -> &mut Vec<Attr>;

    /// The id of the name that the next end tag most likely has.
    fn likely_end(&self) -> u32;

    /// The tag's attributes are in [`Self::attributes`], from this index on.
    fn start_tag(&mut self, tag: Item<'static>, first_attribute: usize) -> bool;

    fn end_tag(&mut self, tag: Item<'static>) -> bool;

    fn comment(&mut self, comment: Item<'static>) -> bool;

    fn text(&mut self, text: Item<'static>);
}

/// Why the machine offers its draft to the stages after it.
#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    /// What may leave has to leave now, perhaps in the middle of a token.
    Ready,
    /// A batch has gathered, by the token that ended at this offset.
    Batch(usize),
    /// The input at hand has been read up to this offset.
    Pause(usize),
    /// The document has ended.
    End,
}

/// What follows the machine.
pub trait Outlet: Observed {
    fn release(&mut self, input: &mut Input<'_>, budget: &mut Budget, draft: &mut Draft, why: Release);
}

/// What follows the constraints: a writer, or the caller's sink. It takes balanced events.
pub trait Consumer {
    /// `context` is the element that a fragment is in.
    fn begin(&mut self, _input: &Input<'_>, _context: Option<Name>) {}

    /// One run of text may come in several pieces, cut anywhere between characters.
    fn event(&mut self, input: &Input<'_>, class: Class, item: Item<'_>);

    /// Takes events that stand together on a tape. This loop is compiled for each consumer.
    fn batch(&mut self, input: &Input<'_>, tape: &Tape, entries: &[Entry]) {
        for entry in entries {
            match entry {
                Entry::InInput(event @ InputEvent { class: Class::Start, .. }) => {
                    self.event(input, Class::Start, tape.item(event))
                }
                Entry::InInput(event @ InputEvent { class: Class::End, .. }) => {
                    self.event(input, Class::End, event.item())
                }
                Entry::InInput(event @ InputEvent { class: Class::Text, .. }) => {
                    self.event(input, Class::Text, event.item())
                }
                _ => self.play(input, tape, entry),
            }
        }
    }

    /// Takes the events of any one entry.
    #[inline(never)]
    fn play(&mut self, input: &Input<'_>, tape: &Tape, entry: &Entry) {
        tape.play(
            entry,
            #[inline(always)]
            |class, item| self.event(input, class, item),
        );
    }

    /// The input at hand is used up, and spans of it may not be valid after this.
    fn pause(&mut self, _input: &Input<'_>) {}

    /// The document has ended. A last `pause` follows.
    fn finish(&mut self, _input: &Input<'_>) {}

    fn usage(&self) -> Usage;

    fn copier(&mut self) -> Option<&mut dyn Copier> {
        None
    }

    fn observer(&mut self) -> Option<&mut dyn Observer> {
        None
    }
}

/// How a consumer stands, for the budget.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// How many bytes it has written in all.
    pub written: usize,
    /// About how many bytes of memory it holds, output that has not been taken included.
    pub held: usize,
    pub refusal: Option<Refusal>,
}

/// Why a consumer takes no more events.
#[derive(Clone, Copy)]
pub enum Refusal {
    /// It reached the output limit at this offset of the input.
    OutputLimit(usize),
    /// The caller's sink has stopped the run, or failed it.
    BySink,
}

/// A consumer that can copy a stretch of verbatim tokens from the input, in place of taking their events.
pub trait Copier {
    /// If it would now write such a stretch as it stands, the roles that must not occur in it. Those of raw text
    /// may, on an element whose text was read as such.
    fn notable(&mut self) -> Option<Roles>;

    /// Takes a stretch, by its offsets and the flags of its text.
    fn copy(&mut self, input: &Input<'_>, start: usize, end: usize, flags: Flags);
}

/// A consumer that is told what the stages do, under [`Status::LINTING`] and [`Status::TRACING`].
pub trait Observer {
    fn finding(&mut self, finding: Finding);

    /// The machine has handled a token, in `state` and by `rules`.
    fn step(&mut self, _input: &Input<'_>, _token: Item<'_>, _state: StateId, _rules: &[OriginId]) {}
}

/// The way from any stage to the observer.
pub trait Observed {
    fn observer(&mut self) -> Option<&mut dyn Observer>;
}

impl Observed for &mut dyn Consumer {
    fn observer(&mut self) -> Option<&mut dyn Observer> {
        Consumer::observer(*self)
    }
}

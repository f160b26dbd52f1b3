//! The pipeline: it owns the stages side by side, and is the only part of the runtime that knows more than one.

#[cfg(feature = "encoding")]
mod declaring;
mod feed;
mod later;
#[cfg(feature = "encoding")]
mod prescan;
#[cfg(test)]
mod simd_levels;
mod skim;
mod spare;

#[cfg(feature = "encoding")]
pub use {declaring::Declaring, prescan::Search};

use normalizer_rules::tables::{Name, Status, Tables};

use crate::budget::{Budget, Limits, Tally};
use crate::constraints::{Constraints, with_tested_roles};
use crate::error::{Error, Limit};
use crate::event::{Consumer, Item, Usage};
use crate::hold::Hold;
use crate::machine::{LOOK_BACK, Machine, Switch};
use crate::shortcuts::Shortcuts;
use crate::source::{Input, OtherNames};
use crate::tokenizer::Tokenizer;
use later::Later;
use skim::Skim;
pub use spare::Lent;

type Pass<'a> = crate::event::Pass<'a, Later<'a>>;

/// Input is taken in steps of at most this many bytes. Between steps the limits are checked and held
/// events lapse, so a large string needs no more working memory than a stream.
const STEP: usize = 1 << 18;
/// Memory is counted after at least this many bytes have been read or made.
const TALLY_INTERVAL: usize = 1 << 15;

/// The start of `rest` that makes one step, given its offset. Steps end at the same offsets however the
/// input comes, so that the output limit is judged at the same places.
pub fn next_step(rest: &str, offset: usize) -> &str {
    let longest_character = 4;
    &rest[..rest.floor_char_boundary((offset + longest_character).next_multiple_of(STEP) - offset)]
}

/// What the caller has chosen.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub tables: &'a Tables,
    /// The element that the input is a fragment in.
    pub context: Option<&'a str>,
    pub flags: Status,
    pub limits: &'a Limits,
    pub shortcuts: Shortcuts,
}

/// The part of the input that is at hand.
#[derive(Clone, Copy)]
pub struct AtHand<'a> {
    pub text: &'a str,
    /// The offset of the first byte of `text`.
    pub base: usize,
    /// The document begins with this run, and ends with it.
    pub is_first: bool,
    pub is_last: bool,
    /// The text and the output are kept only while they have to be, so they count as memory that is held.
    pub is_streamed: bool,
}

/// How far a document has come.
#[derive(Default)]
struct Progress {
    /// Where the input at hand started last time.
    base: usize,
    /// The bytes that the stages held when they were last counted, and the work after which they are again.
    held: usize,
    next_tally: usize,
}

#[derive(Default)]
pub struct Pipeline {
    tokenizer: Tokenizer,
    machine: Machine,
    hold: Hold,
    constraints: Constraints,
    skim: Skim,
    names: OtherNames,
    budget: Budget,
    progress: Progress,
    /// Empty buffers that the last stream has left.
    pub spare_input: String,
    pub spare_output: Vec<u8>,
}

impl Pipeline {
    /// Runs a whole document.
    pub fn run_whole(&mut self, job: Job<'_>, text: &str, out: &mut dyn Consumer) -> Result<(), Error> {
        // A trace shows whole tokens.
        let is_one_step = job.flags.contains(Status::TRACING);
        let mut end = 0;
        loop {
            let is_first = end == 0;
            end += if is_one_step { text.len() } else { next_step(&text[end..], end).len() };
            let at_hand = AtHand {
                text: &text[..end],
                base: 0,
                is_first,
                is_last: end == text.len(),
                is_streamed: false,
            };
            self.run(job, at_hand, out)?;
            if end == text.len() || self.is_halted() {
                return Ok(());
            }
        }
    }

    /// Gives every stage the state of a new document. Only buffers and caches stay, however the last one ended.
    fn renew(&mut self, limits: &Limits) {
        self.tokenizer.renew(limits.token);
        self.machine.renew();
        self.constraints.renew();
        (self.hold, self.budget) = (Hold::default(), Budget::new(*limits));
        self.progress = Progress { next_tally: TALLY_INTERVAL, ..Progress::default() };
        self.names.renew();
    }

    /// Takes the input that is new in what is at hand, which must reach back to [`Self::needed_from`].
    pub fn run(&mut self, job: Job<'_>, at_hand: AtHand<'_>, out: &mut dyn Consumer) -> Result<(), Error> {
        let (AtHand { text, base, is_first, is_last, is_streamed }, Job { tables, limits, shortcuts, .. }) =
            (at_hand, job);
        if is_first {
            self.renew(limits);
        }
        let Self { tokenizer, machine, hold, constraints, skim, names, budget, progress, .. } = self;
        let input = Input { tables, text, base, is_last, names, flags: machine.flags(), shortcuts };
        let (pass, end) =
            (&mut Pass { input, budget, next: Later { hold, constraints, out } }, base + text.len());
        if is_first {
            begin(tokenizer, machine, pass, job)?;
            *skim = skim.renewed(pass);
        }
        let horizon = if is_last { end } else { end.next_multiple_of(STEP) };
        if is_streamed {
            let Usage { written, held, .. } = pass.next.out.usage();
            pass.budget.prepare(
                horizon,
                written,
                limits.memory.saturating_sub(progress.held + text.len() + held),
            );
            pass.budget.reserve(1, end);
        } else {
            pass.budget.prepare(horizon, 0, usize::MAX);
        }
        tokenizer.refill(base - std::mem::replace(&mut progress.base, base));
        if base == 0 {
            tokenizer.skip_byte_order_mark(text);
        }
        feed::tokens(tokenizer, machine, skim, pass);
        if pass.budget.goes_on() {
            feed::end_of_hand(tokenizer, machine, pass);
        }
        if names.wants_sweep(machine.size()) {
            names.sweep(machine.names().chain(constraints.names()).chain(tokenizer.names()));
        }
        let work = end.saturating_add(budget.made());
        if work >= progress.next_tally {
            let Tally { used, items, .. } = self.tally(Tally::WORKING_ROOM);
            (self.progress.held, self.progress.next_tally) =
                (used, work.saturating_add(TALLY_INTERVAL.max(items / 16)));
            if !is_last && used > limits.memory {
                self.budget.exceed(Limit::Memory, end);
            }
        }
        self.budget.error.take().map_or(Ok(()), Err)
    }

    fn tally(&mut self, least_room: usize) -> Tally {
        let mut tally = Tally::new(least_room);
        self.tokenizer.tally(&mut tally);
        self.machine.tally(&mut tally);
        self.constraints.tally(&mut tally);
        self.names.tally(&mut tally);
        tally.text(&mut self.spare_input).list(&mut self.spare_output);
        tally
    }

    /// Whether an error or the consumer has ended the document early.
    pub fn is_halted(&self) -> bool {
        !self.budget.goes_on()
    }

    /// The offset from which the input is still needed, once [`Self::detach`] has been called.
    /// It may lie inside a character.
    pub fn needed_from(&self) -> usize {
        let looked_at = self.progress.base + self.tokenizer.position().saturating_sub(LOOK_BACK);
        self.hold.needed_from(&self.machine.draft).unwrap_or(usize::MAX).min(looked_at)
    }

    /// Copies the open elements' tags out of the input at hand, whose start is about to be dropped.
    pub fn detach(&mut self, tables: &Tables, text: &str, base: usize) {
        let input = Input { base, ..Input::new(tables, text, &mut self.names) };
        self.machine.detach(&input);
        self.constraints.detach(&input);
    }
}

fn begin(
    tokenizer: &mut Tokenizer,
    machine: &mut Machine,
    pass: &mut Pass<'_>,
    job: Job<'_>,
) -> Result<(), Error> {
    pass.input.flags = job.flags | Status::FRAGMENT.only_if(job.context.is_some());
    let context = job.context.map(|name| pass.input.context(name)).transpose()?;
    pass.next.constraints.begin(&pass.input, context);
    let with_roles = |name| with_tested_roles(&pass.input, name, &Item::implied(name, 0));
    pass.next.out.begin(&pass.input, context.map(with_roles));
    machine.begin(pass, context);
    if let (Some(Switch { mode: Some((mode, _)), .. }), Some(name)) = (machine.take_switch(), context) {
        // No start tag has been read, so no end tag ends the text.
        tokenizer.switch(mode, name, Name::NONE);
    }
    Ok(())
}

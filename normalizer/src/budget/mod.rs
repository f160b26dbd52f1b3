//! How a document stands against the limits. The pipeline owns the budget, and lends it to each stage.

mod limits;
mod tally;

use crate::error::{Error, Limit};

pub use limits::{LONGEST, Limits};
pub use tally::{Tally, emptied};

/// What makes bytes that the input does not have. Each is counted apart, since how their work interleaves
/// depends on the chunks.
#[derive(Clone, Copy)]
pub enum Maker {
    Machine,
    Constraints,
    Findings,
}

#[derive(Default)]
pub struct Budget {
    pub limits: Limits,
    /// By [`Maker`]: the bytes that it has made.
    generated: [usize; 3],
    /// The steps that [`Self::repeat`] has counted.
    repeated: usize,
    /// How much the last stage may have written while it takes the input at hand, by the output limit, and by
    /// the memory limit.
    most_output: usize,
    most_buffered: usize,
    /// Where the input is taken to end. It does not depend on the chunks.
    pub horizon: usize,
    /// The bytes that are left of the memory limit, if the input and the output count towards it.
    room: usize,
    /// How many bytes of events may wait behind pins.
    pub tape_room: usize,
    /// The pins before this offset have lapsed for lack of `tape_room`.
    pub crowded_before: usize,
    /// How many events have been written since the output was last measured.
    pub unchecked: usize,
    /// There is an error, or the consumer wants no more. No stage takes another token or batch.
    is_halted: bool,
    /// The first error.
    pub error: Option<Error>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    /// Sets the bounds for a piece of input. The output is judged as if the input ended at `horizon`, and
    /// `written` bytes of it exist already. `room` is what a stream has left of the memory limit.
    pub fn prepare(&mut self, horizon: usize, written: usize, room: usize) {
        (self.most_output, self.most_buffered) =
            (self.limits.output_for(horizon), written.saturating_add(room));
        (self.horizon, self.room, self.tape_room) = (horizon, room, self.limits.tape_for(horizon));
        if horizon > LONGEST {
            self.exceed(Limit::Length, LONGEST);
        }
    }

    pub fn goes_on(&self) -> bool {
        !self.is_halted
    }

    /// Ends the work, with an error or because the consumer wants no more. Only the first cause counts.
    #[cold]
    pub fn halt(&mut self, error: Option<Error>) {
        if !std::mem::replace(&mut self.is_halted, true) {
            self.error = error;
        }
    }

    #[cold]
    pub fn exceed(&mut self, limit: Limit, offset: usize) {
        let value = match limit {
            Limit::Depth => self.limits.depth,
            Limit::Token => self.limits.token,
            Limit::Hold => self.limits.hold,
            Limit::Output => self.limits.output_for(offset),
            Limit::Memory => self.limits.memory,
            Limit::Length => LONGEST,
        };
        self.halt(Some(Error::OverLimit { limit, value, offset }));
    }

    /// Whether a token that ends at `now` may still edit at the pin that was set at an offset. If not, that
    /// is an error. For the hold limit only offsets decide, so that it does not matter when the pin lapsed.
    pub fn reaches(&mut self, pinned_at: usize, now: usize) -> bool {
        if now - pinned_at > self.limits.hold {
            self.exceed(Limit::Hold, now);
        } else if pinned_at < self.crowded_before {
            self.exceed(Limit::Memory, now);
        }
        self.goes_on()
    }

    /// Counts bytes that are made at an offset. Returns whether they may be.
    pub fn generate(&mut self, maker: Maker, bytes: usize, at: usize) -> bool {
        let generated = &mut self.generated[maker as usize];
        *generated = generated.saturating_add(bytes);
        if *generated > self.limits.output_for(at) {
            self.exceed(Limit::Output, at);
        }
        self.goes_on()
    }

    /// Counts steps that repairs take again for nodes that they have seen before, as in copying the elements
    /// around an offender. Those take time even if nothing is written. Returns whether they may be taken.
    pub fn repeat(&mut self, steps: usize, at: usize) -> bool {
        self.repeated = self.repeated.saturating_add(steps);
        if self.repeated > self.limits.steps_for(at) {
            self.exceed(Limit::Output, at);
        }
        self.goes_on()
    }

    /// About how many bytes of input the counted work is worth.
    pub fn made(&self) -> usize {
        self.generated.iter().fold(self.repeated, |sum, &bytes| sum.saturating_add(bytes))
    }

    /// Notes how much has been written when an offset is reached. Returns whether the work may go on.
    #[inline(always)]
    pub fn allows_output(&mut self, written: usize, at: usize) -> bool {
        if written > self.most_output.min(self.most_buffered) {
            self.exceed(if written > self.most_output { Limit::Output } else { Limit::Memory }, at);
        }
        self.goes_on()
    }

    /// Asks for memory that one token at an offset will take. Returns whether there is that much.
    pub fn reserve(&mut self, bytes: usize, at: usize) -> bool {
        if bytes > self.room {
            self.exceed(Limit::Memory, at);
        }
        self.goes_on()
    }
}

//! How a document stands against the limits.

use crate::error::{Error, Limit};
use crate::limits::Limits;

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
    /// See [`Self::repeat`].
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
    /// The pins before this offset have lapsed for lack of that room.
    pub lapsed_before: usize,
    /// The first error. After one, no stage takes another token or batch.
    pub error: Option<Error>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    /// Sets the bounds for a piece of input. The output is judged as if the input ended at `horizon`, and
    /// `written` bytes of it exist already. `room` is what a stream has left of the memory limit.
    #[inline]
    pub fn prepare(&mut self, horizon: usize, written: usize, room: usize) {
        (self.most_output, self.most_buffered) =
            (self.limits.output_for(horizon), written.saturating_add(room));
        (self.horizon, self.room, self.tape_room) = (horizon, room, self.limits.tape_for(horizon));
    }

    #[cold]
    pub fn exceed(&mut self, limit: Limit, at: usize) {
        self.error.get_or_insert(Error::over(limit, &self.limits, at));
    }

    /// Counts bytes that are made at an offset. Returns whether they may be.
    pub fn generate(&mut self, maker: Maker, bytes: usize, at: usize) -> bool {
        let generated = &mut self.generated[maker as usize];
        *generated = generated.saturating_add(bytes);
        if *generated > self.limits.output_for(at) {
            self.exceed(Limit::Output, at);
        }
        self.error.is_none()
    }

    /// Counts steps that repairs take again for nodes that they have seen before, as in copying the elements
    /// around an offender. Those take time even if nothing is written. Returns whether they may be taken.
    pub fn repeat(&mut self, steps: usize, at: usize) -> bool {
        self.repeated = self.repeated.saturating_add(steps);
        if self.repeated > self.limits.steps_for(at) {
            self.exceed(Limit::Output, at);
        }
        self.error.is_none()
    }

    /// About how many bytes of input the counted work is worth.
    #[inline]
    pub fn made(&self) -> usize {
        self.generated.iter().fold(self.repeated, |sum, &bytes| sum.saturating_add(bytes))
    }

    /// Notes how much has been written when an offset is reached. Returns whether the work may go on.
    #[inline(always)]
    pub fn allows_output(&mut self, written: usize, at: usize) -> bool {
        if written > self.most_output.min(self.most_buffered) {
            self.exceed(if written > self.most_output { Limit::Output } else { Limit::Memory }, at);
        }
        self.error.is_none()
    }

    /// Asks for memory that one token at an offset will take. Returns whether there is that much.
    pub fn reserve(&mut self, bytes: usize, at: usize) -> bool {
        if bytes > self.room {
            self.exceed(Limit::Memory, at);
        }
        self.error.is_none()
    }
}

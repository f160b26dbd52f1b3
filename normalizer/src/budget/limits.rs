//! Every limit on input, in one place.

const MIB: usize = 1 << 20;
/// The longest input and output. Half of what an offset can count leaves room for every sum of offsets.
pub const LONGEST: usize = usize::MAX / 2;

/// How much a document may ask for. The defaults are far above what real pages need.
///
/// Whether a document passes a limit depends on its text alone, never on how it was cut into chunks. `memory` is
/// the exception, since small chunks take more of it.
///
/// ```
/// use normalizer::{Error, Limit, Limits, presets};
///
/// let shallow = presets::HTML5.options().limits(Limits { depth: 10, ..Limits::default() });
/// let error = shallow.normalize(&"<div>".repeat(10)).unwrap_err();
/// assert!(matches!(error, Error::OverLimit { limit: Limit::Depth, .. }));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Open elements: 1,000,000.
    pub depth: usize,
    /// Bytes in one tag, comment or doctype: 128 MiB, and never over 4 GiB. Text has no limit.
    pub token: usize,
    /// How far back, in bytes of input, a token may still change the output: 64 MiB. What is older is
    /// written, so passing this is an error only if a later token has to change it.
    pub hold: usize,
    /// The output may be this many times the input, plus `output_allowance`: 100. Findings count as
    /// output, and so does the work of copying elements for repairs.
    pub output_factor: usize,
    /// See `output_factor`: 8 MiB.
    pub output_allowance: usize,
    /// Bytes of open elements, attributes and events that wait, and in a stream also of input and output that
    /// wait: 384 MiB. Events that would take a third of it are written, as those older than `hold` are.
    pub memory: usize,
}

impl Limits {
    pub(crate) const DEFAULT: Self = Self {
        depth: 1_000_000,
        token: 128 * MIB,
        hold: 64 * MIB,
        output_factor: 100,
        output_allowance: 8 * MIB,
        memory: 384 * MIB,
    };

    pub(crate) fn output_for(&self, input: usize) -> usize {
        input.saturating_mul(self.output_factor).saturating_add(self.output_allowance).min(LONGEST)
    }

    /// How many steps repairs may repeat for so much input. A step takes as long as reading some hundred bytes.
    pub(crate) fn steps_for(&self, input: usize) -> usize {
        (input.saturating_mul(self.output_factor) / 50).saturating_add(self.output_allowance / 3)
    }

    /// How many bytes of events may wait after so much input. The densest tables need 24 for each byte.
    pub(crate) fn tape_for(&self, input: usize) -> usize {
        input.saturating_mul(self.output_factor.max(100) / 3).saturating_add(8 * MIB).min(self.memory / 3)
    }

    /// Positions in tags and places in tables are 32 bits wide, and the ids of names 28.
    pub(crate) fn clamped(self) -> Self {
        let widest = u32::MAX as usize - 4 * MIB;
        Self {
            depth: self.depth.min(widest / 4),
            token: self.token.min(widest),
            // A stream keeps the input that is held, and has to be able to let go of it in time.
            hold: self.hold.min(widest / 4).min(self.memory / 4),
            memory: self.memory.min(widest.saturating_mul(4)),
            ..self
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

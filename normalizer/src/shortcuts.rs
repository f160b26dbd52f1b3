//! The switch for every shortcut and cache.

bitflags::bitflags! {
    /// Ways to the same result in less time. With none, a run is the reference that the tests hold them to.
    /// `docs/architecture.md` gives what each gains. Not a stable interface.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Shortcuts: u32 {
        /// Pass over markup that every stage would leave as it is.
        const SKIMMING = 1;
        /// Read the tokens that lie whole in the window in one loop, and do a program's one operation there.
        const QUICK_LOOP = 1 << 1;
        /// Do so also for start tags that amount to a few operations.
        const COMPOUND_TAGS = 1 << 2;
        /// Remember what a document's first token implies.
        const PROLOGUE = 1 << 3;
        /// Pass events that no constraint concerns in batches, without frames.
        const BATCHES = 1 << 4;
        /// Unwrap elements within such a batch.
        const UNWRAPPING = 1 << 5;
        /// Remember the plans of the latest repairs.
        const PLANS = 1 << 6;
        /// Copy what is in normal form already.
        const RUNS = 1 << 7;
        /// Write rows of tags without attributes in a loop of their own.
        const BARE_TAGS = 1 << 8;
        /// Keep the buffers and the caches for the thread's next document.
        const SPARE_BUFFERS = 1 << 9;
    }
}

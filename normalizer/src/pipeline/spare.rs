//! Each thread keeps a pipeline for its next document.

use std::cell::Cell;

use super::{Pipeline, TALLY_INTERVAL};
use crate::budget::Limits;
use crate::shortcuts::Shortcuts;

/// If a document leaves lists with more room than this in all, the thread does not keep them.
const KEPT_ROOM: usize = 8 << 20;

thread_local! {
    /// Allocating the buffers would take longer than a short fragment does, and skimming would start cold.
    static SPARE: Cell<Option<Box<Pipeline>>> = const { Cell::new(None) };
}

/// The thread's spare pipeline, or a new one. Dropping it makes it the spare.
pub struct Lent(Option<Box<Pipeline>>);

impl Lent {
    #[inline]
    pub fn new(shortcuts: Shortcuts) -> Self {
        Self(
            SPARE
                .try_with(Cell::take)
                .ok()
                .flatten()
                .filter(|_| shortcuts.contains(Shortcuts::SPARE_BUFFERS)),
        )
    }

    #[inline]
    pub fn get(&mut self) -> &mut Pipeline {
        #[cold]
        fn new() -> Box<Pipeline> {
            Box::default()
        }
        self.0.get_or_insert_with(new)
    }
}

impl Drop for Lent {
    #[inline]
    fn drop(&mut self) {
        let is_kept = |pipeline: &mut Box<Pipeline>| {
            !std::thread::panicking()
                && (pipeline.progress.next_tally <= TALLY_INTERVAL || is_small(pipeline))
        };
        if let Some(pipeline) = self.0.take_if(is_kept) {
            let _ = SPARE.try_with(|spare| spare.set(Some(pipeline)));
        }
    }
}

/// A large document has ended, and may have left large lists.
#[cold]
fn is_small(pipeline: &mut Pipeline) -> bool {
    pipeline.renew(&Limits::DEFAULT);
    pipeline.tally(usize::MAX).reserved <= KEPT_ROOM
}

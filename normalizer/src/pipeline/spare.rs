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
pub struct Lent {
    pipeline: Option<Box<Pipeline>>,
    is_spare: bool,
}

impl Lent {
    pub fn new(shortcuts: Shortcuts) -> Self {
        let is_spare = shortcuts.contains(Shortcuts::SPARE_BUFFERS);
        Self { pipeline: if is_spare { SPARE.try_with(Cell::take).ok().flatten() } else { None }, is_spare }
    }

    pub fn get(&mut self) -> &mut Pipeline {
        #[cold]
        fn new() -> Box<Pipeline> {
            Box::default()
        }
        self.pipeline.get_or_insert_with(new)
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        let is_kept = |pipeline: &mut Box<Pipeline>| {
            self.is_spare
                && !std::thread::panicking()
                && (pipeline.progress.next_tally <= TALLY_INTERVAL || is_small(pipeline))
        };
        if let Some(pipeline) = self.pipeline.take_if(is_kept) {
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

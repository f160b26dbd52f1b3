//! The lines that follow a `<!-- normalizer-ignore -->`.

use std::ops::Range;

const WORD: &str = "normalizer-ignore";

#[derive(Default)]
pub struct Silenced(Vec<Range<usize>>);

impl Silenced {
    pub fn new(text: &str) -> Self {
        let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |at| from + at + 1);
        let mut lines = Vec::<Range<usize>>::new();
        for at in memchr::memmem::find_iter(text.as_bytes(), WORD) {
            let (before, after) = (text[..at].trim_ascii_end(), text[at + WORD.len()..].trim_ascii_start());
            if before.ends_with("<!--")
                && after.starts_with("-->")
                && lines.last().is_none_or(|last| last.start <= at)
            {
                lines.push(line_end(at)..line_end(line_end(at)));
            }
        }
        Self(lines)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, offset: usize) -> bool {
        self.0[..self.0.partition_point(|line| line.start <= offset)]
            .last()
            .is_some_and(|line| offset < line.end)
    }
}

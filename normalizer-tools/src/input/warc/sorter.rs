//! Sorts the records of all archives into pages and counts. It joins a record that was written in segments,
//! which usually lie in different files.

use std::collections::VecDeque;

use super::capture::{Capture, DECISIVE, Header};
use super::records::{Record, Segment};
use super::{Settings, Skip, SkipCounts};
use crate::input::{Error, Problem};

/// How many records may wait for their next segment. A crawler splits one for each file that it has open.
const MAX_WAITING: usize = 64;

pub(in crate::input) struct Sorter {
    settings: Settings,
    waiting: VecDeque<Series>,
    ready: VecDeque<Result<Box<Capture>, Error>>,
    skipped: SkipCounts,
}

/// The first segments of a record, joined.
struct Series {
    joined: Segment,
    count: usize,
}

impl Sorter {
    pub fn new(settings: Settings) -> Self {
        Self { settings, waiting: VecDeque::new(), ready: VecDeque::new(), skipped: SkipCounts::new() }
    }

    pub fn skipped(&self) -> &SkipCounts {
        &self.skipped
    }

    pub fn push(&mut self, record: Record) {
        match record {
            Record::Page(capture) => self.ready.push_back(Ok(capture)),
            Record::Skipped(reason) => self.skip(reason),
            Record::Segment(segment) => self.join(*segment),
        }
    }

    /// The next page, or the next record that was found to be incomplete.
    pub fn pop(&mut self) -> Option<Result<Box<Capture>, Error>> {
        self.ready.pop_front()
    }

    /// Says that no more segments will come.
    pub fn finish(&mut self) {
        while let Some(series) = self.waiting.pop_front() {
            self.close(series, false);
        }
    }

    fn skip(&mut self, reason: Skip) {
        *self.skipped.entry(reason).or_default() += 1;
    }

    fn join(&mut self, segment: Segment) {
        let total = segment.header.field("WARC-Segment-Total-Length");
        let series = if segment.header.kind == "continuation" {
            let position = self.waiting.iter().position(|series| series.goes_on_with(&segment.header));
            let Some(mut series) = position.and_then(|position| self.waiting.remove(position)) else {
                return self.skip(Skip::Continuation);
            };
            series.joined.header.extend(&segment.header);
            Segment::keep(&mut series.joined.block, &segment.block, self.settings.max_body);
            series.count += 1;
            series
        } else {
            Series { joined: segment, count: 1 }
        };
        match total {
            Some(total) => {
                let is_whole = total.parse() == Ok(series.joined.header.length);
                self.close(series, is_whole);
            }
            None => self.wait(series),
        }
    }

    /// Gives up on the records that have waited longest, if all together would take more than two bodies.
    fn wait(&mut self, series: Series) {
        self.waiting.push_back(series);
        let room = Segment::room(self.settings.max_body).saturating_mul(2);
        while (self.waiting.len() > MAX_WAITING
            || self.waiting.iter().map(|series| series.joined.block.len()).sum::<usize>() > room)
            && let Some(oldest) = self.waiting.pop_front()
        {
            self.close(oldest, false);
        }
    }

    fn close(&mut self, Series { joined: Segment { header, mut block }, count }: Series, is_whole: bool) {
        if let Some(reason) = Skip::of_type(&header.kind) {
            return self.skip(reason);
        }
        let damage = |reason| Err(Error::new(&header.name, Problem::Damaged(reason)));
        let outcome = match Capture::find(&header, &block[..block.len().min(DECISIVE)], self.settings) {
            // A short first segment may end before the header that gives its type.
            Ok(Err(reason)) if block.len() >= DECISIVE => return self.skip(reason),
            _ if !is_whole => damage(format!(
                "it is in segments, and the {count} that were found are not the whole; \
                 give all the archives that hold them, in order"
            )),
            Ok(Ok(mut capture)) => {
                block.drain(..capture.offset);
                capture.body =
                    (header.length - capture.offset as u64 <= self.settings.max_body).then_some(block);
                Ok(capture)
            }
            Ok(Err(reason)) => return self.skip(reason),
            Err(error) => damage(error.to_string()),
        };
        self.ready.push_back(outcome);
    }
}

impl Series {
    fn goes_on_with(&self, next: &Header) -> bool {
        next.field("WARC-Segment-Origin-ID") == self.joined.header.field("WARC-Record-ID")
            && next.field("WARC-Segment-Number").is_some_and(|number| number.parse() == Ok(self.count + 1))
    }
}

//! Choosing the encoding: byte order mark, label, declaration, guess.

use super::sample::Sample;
use super::search::{Outcome, Search};
use super::{Decoding, Encoding, EncodingSource};

/// The length of the longest byte order mark.
const MARK: usize = 3;

#[derive(Clone, Copy)]
pub struct Choice {
    pub decoding: Decoding,
    /// The length of the byte order mark.
    pub skip: usize,
}

impl Choice {
    fn new(encoding: Encoding, source: EncodingSource) -> Self {
        Self { decoding: Decoding { encoding, source, first_error: None }, skip: 0 }
    }
}

pub struct Sniffer {
    label: Option<Encoding>,
    is_fragment: bool,
    /// The first bytes, for as long as they may be a byte order mark.
    start: Option<Vec<u8>>,
    search: Option<Box<Search>>,
    outcome: Option<Outcome>,
    sample: Sample,
}

impl Sniffer {
    pub(super) fn new(label: Option<Encoding>, is_fragment: bool) -> Self {
        let sample = Sample::default();
        Self { label, is_fragment, start: Some(Vec::new()), search: None, outcome: None, sample }
    }

    /// `None` if more input must tell.
    pub(super) fn feed(&mut self, bytes: &[u8]) -> Option<Choice> {
        self.take(bytes, false)
    }

    pub(super) fn finish(&mut self, bytes: &[u8]) -> Choice {
        self.take(bytes, true).unwrap_or_else(|| Choice::new(self.sample.guess(), EncodingSource::Guess))
    }

    fn take(&mut self, bytes: &[u8], is_last: bool) -> Option<Choice> {
        if let Some(mut start) = self.start.take() {
            let earlier = start.len();
            start.extend(bytes.iter().take(MARK - earlier));
            if let Some((encoding, skip)) = encoding_rs::Encoding::for_bom(&start) {
                return Some(Choice {
                    skip,
                    ..Choice::new(Encoding(encoding), EncodingSource::ByteOrderMark)
                });
            }
            if !is_last && matches!(start[..], [] | [0xEF | 0xFE | 0xFF] | [0xEF, 0xBB]) {
                self.start = Some(start);
                return None;
            }
            if let Some(label) = self.label {
                return Some(Choice::new(label, EncodingSource::Label));
            }
            // Two bytes cannot settle anything.
            self.examine(&start[..earlier], false);
        }
        self.examine(bytes, is_last)
    }

    fn examine(&mut self, bytes: &[u8], is_last: bool) -> Option<Choice> {
        if self.outcome.is_none() {
            self.outcome = self.search.get_or_insert_default().feed(bytes, is_last);
            self.search.take_if(|_| self.outcome.is_some());
        }
        let hint = match self.outcome {
            Some(Outcome::Declared(encoding)) if !self.is_fragment || encoding == Encoding::UTF_8 => {
                return Some(Choice::new(encoding, EncodingSource::Declaration));
            }
            Some(Outcome::Declared(encoding)) => Some(Some(encoding)),
            Some(Outcome::Undeclared(hint)) => Some(hint),
            None => None,
        };
        self.sample.feed(bytes);
        // The writer corrects neither a fragment's declaration nor a hint. They yield to well-formed UTF-8,
        // or our own output would be misread.
        let (sample, is_complete) = (&self.sample, is_last || self.sample.is_full());
        let holds = |hint: &Encoding| {
            *hint == Encoding::UTF_8 || !sample.may_be_utf_8(is_last) || is_complete && sample.is_ascii()
        };
        match hint?.filter(holds) {
            Some(encoding) => Some(Choice::new(encoding, EncodingSource::Declaration)),
            None => sample.is_full().then(|| Choice::new(sample.guess(), EncodingSource::Guess)),
        }
    }
}

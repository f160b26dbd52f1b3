//! The evidence for a guess: the first bytes that are not ASCII, with their neighbours.
//!
//! The detector is a hundred times slower than the rest of the pipeline and learns nothing from ASCII, so it
//! sees only this.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use super::Encoding;

/// This many bytes above ASCII are not well-formed UTF-8 by chance.
const ENOUGH_FOR_UTF_8: usize = 32;
/// With fewer, Latin encodings are confused more often. More would cost time and seldom change the guess.
const ENOUGH: usize = 256;
/// How far after the first telling byte evidence is sought. A stream holds that much at most.
const REACH: usize = 1 << 20;
/// How much of each end of a run of ASCII is kept. The detector scores pairs of bytes, and the case before them.
const MARGIN: usize = 2;

/// How many bytes at the start mean the same in every encoding that a declaration can name.
pub fn plain_len(bytes: &[u8]) -> usize {
    let ascii = ascii_len(bytes);
    // ISO-2022-JP shifts with these.
    memchr::memchr3(0x1B, 0x0E, 0x0F, &bytes[..ascii]).unwrap_or(ascii)
}

fn ascii_len(bytes: &[u8]) -> usize {
    let blocks = 64 * bytes.as_chunks::<64>().0.iter().take_while(|block| block.is_ascii()).count();
    blocks + encoding_rs::Encoding::ascii_valid_up_to(&bytes[blocks..])
}

#[derive(Default)]
pub struct Sample {
    bytes: Vec<u8>,
    /// Where the run of ASCII at the end of `bytes` starts.
    run: usize,
    above_ascii: usize,
    /// How much input has been seen from the first telling byte on.
    seen: usize,
    is_full: bool,
}

impl Sample {
    pub fn feed(&mut self, mut bytes: &[u8]) {
        if self.seen == 0 {
            let plain;
            (plain, bytes) = bytes.split_at(plain_len(bytes));
            self.push_ascii(plain);
        }
        bytes = &bytes[..bytes.len().min(REACH - self.seen)];
        self.seen += bytes.len();
        while let (Some(&first), false) = (bytes.first(), self.is_full) {
            let (taken, rest) = bytes.split_at(if first.is_ascii() { ascii_len(bytes) } else { 1 });
            if first.is_ascii() {
                self.push_ascii(taken)
            } else {
                self.push_other(first)
            }
            bytes = rest;
        }
        self.is_full |= self.seen == REACH;
    }

    fn push_ascii(&mut self, ascii: &[u8]) {
        let (start, rest) = ascii.split_at(ascii.len().min(MARGIN));
        self.bytes.extend_from_slice(start);
        self.bytes.extend_from_slice(&rest[rest.len().saturating_sub(MARGIN)..]);
        if self.bytes.len() > self.run + 2 * MARGIN {
            self.bytes.drain(self.run + MARGIN..self.bytes.len() - MARGIN);
        }
    }

    fn push_other(&mut self, byte: u8) {
        self.bytes.push(byte);
        (self.run, self.above_ascii) = (self.bytes.len(), self.above_ascii + 1);
        self.is_full =
            self.above_ascii == ENOUGH || self.above_ascii == ENOUGH_FOR_UTF_8 && self.may_be_utf_8(false);
    }

    /// Whether more input would add nothing.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    pub fn is_ascii(&self) -> bool {
        self.above_ascii == 0
    }

    /// A character that the sample cuts short is malformed only if the input ends there too.
    pub fn may_be_utf_8(&self, is_last: bool) -> bool {
        let is_cut = !is_last || self.is_full;
        str::from_utf8(&self.bytes).err().is_none_or(|error| is_cut && error.error_len().is_none())
    }

    pub fn guess(&self) -> Encoding {
        if self.may_be_utf_8(true) {
            return Encoding::UTF_8;
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&self.bytes, !self.is_full);
        Encoding(detector.guess(None, Utf8Detection::Allow))
    }
}

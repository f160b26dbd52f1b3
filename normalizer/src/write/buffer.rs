//! Output that is being built. It is UTF-8 whenever an event has been written whole.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::budget::Tally;
use crate::event::Usage;
use crate::source::blocks::{first_block, lowered, plain_blocks, plain_prefix};
use crate::source::references::written_reference;
use crate::source::{Reading, Unit};

/// Short pieces are copied as one block of this size, and the excess cut off, which beats a call to `memcpy`.
const BLOCK: usize = 32;
/// From this length on, text is searched first and copied after.
const LONG: usize = 128;

/// Copies bytes to an offset in the room of [`Buffer::push_with`], and returns the offset after them.
#[inline(always)]
pub fn put(room: &mut [u8], at: usize, bytes: &[u8]) -> usize {
    room[at..at + bytes.len()].copy_from_slice(bytes);
    at + bytes.len()
}

#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    /// How many bytes have been consumed before these.
    consumed: usize,
    /// What stands from this position on may still change.
    pub held_from: Option<usize>,
    /// From this position on, a layout may still turn a newline into a space.
    pub(super) space_held_from: Option<usize>,
    /// The output is a fragment in which references mean nothing.
    pub(super) is_raw_text: bool,
}

impl Buffer {
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        Self { bytes: Vec::with_capacity(capacity), ..Self::default() }
    }

    /// Takes over the room of an earlier buffer, unless it has some already.
    #[inline]
    pub fn reuse(&mut self, room: &mut Vec<u8>) {
        if self.bytes.capacity() == 0 {
            self.bytes = std::mem::take(room);
        }
    }

    pub fn take_room(&mut self) -> Vec<u8> {
        self.bytes.clear();
        std::mem::take(&mut self.bytes)
    }

    /// How much has been written in all.
    #[inline]
    pub fn position(&self) -> usize {
        self.consumed + self.bytes.len()
    }

    #[inline]
    pub fn usage(&self) -> Usage {
        Usage { written: self.position(), held: self.bytes.len(), refusal: None }
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
    }

    #[inline(always)]
    pub(super) fn push_ascii(&mut self, byte: u8) {
        self.bytes.push(byte & 0x7F);
    }

    /// Adds text, and returns its positions.
    #[inline]
    pub(super) fn append(&mut self, text: &str) -> Range<usize> {
        self.push(text);
        self.position() - text.len()..self.position()
    }

    /// Adds the first `len` bytes of a block, by copying all of it and cutting the excess off.
    #[inline(always)]
    fn push_start_of<const N: usize>(&mut self, block: &[u8; N], len: usize) {
        let end = self.bytes.len() + len;
        self.bytes.extend_from_slice(block);
        self.bytes.truncate(end);
    }

    /// Adds the start of some room that `fill` writes in. It returns how much, which must be whole characters
    /// unless it adds the rest of the last one next.
    #[inline(always)]
    pub(super) fn push_with<const N: usize>(&mut self, fill: impl FnOnce(&mut [u8; N]) -> usize) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[0; N]);
        let Some(room) = self.bytes[start..].first_chunk_mut() else { return };
        let len = fill(room);
        self.bytes.truncate(start + len);
    }

    /// Adds a range of UTF-8 text, which must start and end between characters.
    #[inline(always)]
    pub(super) fn push_range(&mut self, source: &[u8], start: usize, end: usize) {
        match source[start..].first_chunk::<BLOCK>() {
            Some(block) if end - start <= BLOCK => {
                self.push_start_of(block, end - start);
            }
            _ => self.push_long(&source[start..end]),
        }
    }

    #[inline(never)]
    fn push_long(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Like [`Self::push_range`], with ASCII letters in lower case.
    #[inline(always)]
    pub(super) fn push_lowered(&mut self, source: &[u8], start: usize, end: usize) {
        match source[start..].first_chunk::<16>() {
            Some(block) if end - start <= 16 => {
                self.push_start_of(&lowered(block), end - start);
            }
            _ => self.bytes.extend(source[start..end].iter().map(u8::to_ascii_lowercase)),
        }
    }

    /// Like [`Self::push_range`], with CRLF and CR as newlines.
    #[inline(never)]
    pub(super) fn push_lines(&mut self, source: &[u8], mut start: usize, end: usize) {
        dispatch!(Level::new(), simd => {
            while start < end && let Some(block) = source[start..].first_chunk::<65>() {
                let (this, next) = (u8x64::from_slice(simd, &block[..64]), u8x64::from_slice(simd, &block[1..]));
                let returns = this.simd_eq(b'\r');
                let kept = !(returns & next.simd_eq(b'\n'));
                let lines = returns.select(u8x64::splat(simd, b'\n'), this).compress(kept);
                let len = (kept.to_bitmask() << (64 - (end - start).min(64))).count_ones();
                self.push_start_of(&<[u8; 64]>::from(lines), len as usize);
                start += 64;
            }
        });
        for at in start..end {
            match source[at..] {
                [b'\r', b'\n', ..] => {}
                [b'\r', ..] => self.bytes.push(b'\n'),
                _ => self.bytes.push(source[at]),
            }
        }
    }

    /// Adds a range of source, decoded, and escaped as the standard serializes text or, if `quoted`, a value.
    #[inline(always)]
    pub(super) fn push_escaped(
        &mut self,
        source: &[u8],
        mut start: usize,
        end: usize,
        reading: Reading,
        quoted: bool,
    ) {
        let quote = if quoted { b'"' } else { 0 };
        while start < end {
            let block = first_block(&source[start..]);
            let plain = plain_prefix(&block, quote).min(end - start);
            self.push_start_of(&block, plain);
            start += plain;
            if plain < block.len() {
                start += match &source[start..end] {
                    [] => 0,
                    [b'\r', b'\n', ..] if reading != Reading::Decoded => 1,
                    rest => self.push_unit(rest, reading, quoted),
                };
            } else if end - start >= LONG {
                start += self.push_plain(&source[start..end], quote);
            }
        }
    }

    /// Adds the start of a long text, as far as it needs no escapes, at once. Returns how much that was.
    #[inline(never)]
    fn push_plain(&mut self, text: &[u8], quote: u8) -> usize {
        let len = plain_blocks(text, quote);
        self.bytes.extend_from_slice(&text[..len]);
        len
    }

    /// Adds what the stop at the start of `rest` stands for, and returns the length of its source.
    #[inline(never)]
    fn push_unit(&mut self, rest: &[u8], reading: Reading, quoted: bool) -> usize {
        let written = match rest {
            [b'&', ..] if reading.has_references() => written_reference(rest, Reading::Text),
            _ => None,
        };
        match (written, rest) {
            (Some(len), _) => self.push_range(rest, 0, len),
            (None, [0xC2, ..]) => self.push_characters(&rest[..2], quoted),
            (None, _) => {
                let unit = Unit::read(rest, reading);
                self.push_characters(unit.bytes(), quoted);
                return unit.source_len;
            }
        }
        written.unwrap_or(2)
    }

    /// Adds the one or two characters of a [`Unit`].
    fn push_characters(&mut self, characters: &[u8], quoted: bool) {
        let (escape, rest) = match characters {
            [b'&', rest @ ..] => ("&amp;", rest),
            [b'<', rest @ ..] => ("&lt;", rest),
            [b'>', rest @ ..] => ("&gt;", rest),
            [b'"', rest @ ..] if quoted => ("&quot;", rest),
            [b'\r', rest @ ..] => ("&#13;", rest),
            [0xC2, 0xA0, rest @ ..] => ("&nbsp;", rest),
            _ => ("", characters),
        };
        if !escape.is_empty() {
            self.push(escape);
        }
        rest.iter().for_each(|&byte| self.bytes.push(byte));
    }

    /// Moves what was written since `from` back to `to`. Both are positions between events, not yet consumed.
    pub fn move_back(&mut self, from: usize, to: usize) {
        let len = self.position() - from;
        self.bytes[to - self.consumed..].rotate_right(len);
    }

    /// What has been written from a position on that is not yet consumed.
    pub fn since(&self, position: usize) -> &[u8] {
        &self.bytes[position - self.consumed..]
    }

    /// Replaces what is between two positions, which are between characters and not yet consumed.
    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        self.bytes.splice(range.start - self.consumed..range.end - self.consumed, text.bytes());
    }

    /// Turns the newline at a position, which is not yet consumed, into a space.
    #[inline]
    pub(super) fn make_space(&mut self, position: usize) {
        if let newline @ b'\n' = &mut self.bytes[position - self.consumed] {
            *newline = b' ';
        }
    }

    /// The output that no later input can change.
    pub fn ready(&self) -> &[u8] {
        let held = self.held_from.into_iter().chain(self.space_held_from).min();
        &self.bytes[..held.map_or(self.bytes.len(), |held| held - self.consumed)]
    }

    /// A reader would take a U+FEFF at the very start for a byte order mark. This gives the reference to
    /// write in its place, and the rest of [`Self::ready`].
    #[inline]
    pub fn ready_without_mark(&self) -> (&'static str, &[u8]) {
        match self.ready().strip_prefix("\u{FEFF}".as_bytes()) {
            Some(rest) if self.consumed == 0 && !self.is_raw_text => ("&#xFEFF;", rest),
            _ => ("", self.ready()),
        }
    }

    /// Forgets what [`Self::ready`] gave.
    pub fn consume(&mut self) {
        let len = self.ready().len();
        self.bytes.drain(..len);
        self.consumed += len;
        Tally::new(Tally::WORKING_ROOM).list(&mut self.bytes);
    }

    #[inline]
    #[expect(
        unsafe_code,
        reason = "validating the output again adds 6% to the time for pages, and up to 20% for fragments"
    )]
    pub fn take_string(&mut self) -> String {
        if let (reference @ "&#xFEFF;", _) = self.ready_without_mark() {
            self.replace(0..'\u{FEFF}'.len_utf8(), reference);
        }
        let bytes = std::mem::take(&mut self.bytes);
        debug_assert!(std::str::from_utf8(&bytes).is_ok());
        // SAFETY: bytes are only added as whole strings, as whole decoded characters, or as ranges of a string that are
        // cut at ASCII bytes or at the first byte of a character: by the tokenizer, or by the compiler for the names
        // and values in the tables, which only it makes. `push_escaped` adds all of such a range, in blocks.
        // `push_with` is given such ranges and ASCII; `push_lines`, `push_lowered` and `make_space` change only ASCII;
        // `move_back` and `replace` cut between characters. Tests and fuzzing run with the assertion above.
        unsafe { String::from_utf8_unchecked(bytes) }
    }
}

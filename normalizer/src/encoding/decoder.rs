//! Decoding, whole or in chunks, with a note of the first malformed sequence.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, UTF_8};

use super::sample::plain_len;
use super::sniffer::{Choice, Sniffer};
use super::{Decoding, Encoding};
use crate::error::Error;

/// Chunks are decoded in steps of this many bytes, whose text stays in the processor's cache.
const STEP: usize = 1 << 16;

/// Takes decoded text.
type Emit<'a> = &'a mut dyn FnMut(&str) -> Result<(), Error>;

/// The bytes as they are, if they are UTF-8.
fn borrow(bytes: &[u8]) -> Option<Cow<'_, str>> {
    UTF_8.decode_without_bom_handling_and_without_replacement(bytes)
}

pub struct Transcoder {
    decoder: encoding_rs::Decoder,
    decoding: Decoding,
    /// The offset of the next byte in the input.
    offset: usize,
    text: String,
}

impl Transcoder {
    fn new(decoding: Decoding, offset: usize) -> Self {
        let decoder = decoding.encoding.0.new_decoder_without_bom_handling();
        Self { decoder, decoding, offset, text: String::new() }
    }

    pub(super) fn whole(Choice { decoding, skip }: Choice, bytes: &[u8]) -> (Cow<'_, str>, Decoding) {
        let (bytes, Encoding(encoding)) = (&bytes[skip..], decoding.encoding);
        let may_borrow = encoding == UTF_8 || encoding.is_ascii_compatible() && bytes.is_ascii();
        if let Some(text) = may_borrow.then(|| borrow(bytes)).flatten() {
            return (text, decoding);
        }
        let mut transcoder = Self::new(decoding, skip);
        transcoder.text.reserve(bytes.len() + bytes.len() / 4);
        let mut text = std::mem::take(&mut transcoder.text);
        // The decoder touches every page of the room that it is given, on each call. In one large string
        // that would be quadratic in the number of errors.
        for step in bytes.chunks(STEP) {
            text.push_str(transcoder.decode(step, false));
        }
        text.push_str(transcoder.decode(&[], true));
        (text.into(), transcoder.decoding)
    }

    /// Decodes at most a step.
    fn decode(&mut self, mut bytes: &[u8], is_last: bool) -> &str {
        self.text.clear();
        self.text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let end = self.offset + bytes.len();
        if self.decoding.first_error.is_none() {
            let (result, read) =
                self.decoder.decode_to_string_without_replacement(bytes, &mut self.text, is_last);
            if let DecoderResult::Malformed(len, after) = result {
                self.decoding.first_error = Some(self.offset + read - usize::from(len + after));
                self.text.push(char::REPLACEMENT_CHARACTER);
                bytes = &bytes[read..];
                self.text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
            }
        }
        if self.decoding.first_error.is_some() {
            // There is room for the worst case, so this reads everything.
            let _ = self.decoder.decode_to_string(bytes, &mut self.text, is_last);
        }
        self.offset = end;
        &self.text
    }

    fn feed(&mut self, bytes: &[u8], emit: Emit<'_>) -> Result<(), Error> {
        bytes.chunks(STEP).try_for_each(|step| {
            if self.decoding.encoding == Encoding::UTF_8 {
                self.feed_utf_8(step, emit)
            } else {
                emit(self.decode(step, false))
            }
        })
    }

    /// Only the characters that the ends of the step cut go through the decoder, if the rest is valid.
    fn feed_utf_8(&mut self, step: &[u8], emit: Emit<'_>) -> Result<(), Error> {
        let starts_character = |byte: &u8| byte & 0xC0 != 0x80;
        let (head, rest) = step.split_at(step.iter().position(starts_character).unwrap_or(step.len()));
        let last = rest.iter().rposition(starts_character).filter(|&last| !rest[last].is_ascii());
        let (middle, mut tail) = rest.split_at(last.unwrap_or(rest.len()));
        if !head.is_empty() {
            emit(self.decode(head, false))?;
        }
        let is_between_characters = self.decoder.latin1_byte_compatible_up_to(&[]).is_some();
        match borrow(middle).filter(|_| is_between_characters) {
            Some(text) => {
                self.offset += middle.len();
                emit(&text)?;
            }
            None => tail = rest,
        }
        if tail.is_empty() { Ok(()) } else { emit(self.decode(tail, false)) }
    }
}

/// Decodes a document that comes in chunks.
///
/// Until the encoding is known, ASCII passes at once, since it reads the same in whatever may be chosen. Bytes
/// wait only from the first that does not, and the sniffer decides within a bounded distance of that one.
pub struct StreamDecoder {
    sniffer: Sniffer,
    /// How many bytes have passed before the choice, and those that wait for it.
    passed: usize,
    waiting: Vec<u8>,
    transcoder: Option<Transcoder>,
}

impl StreamDecoder {
    pub fn new(sniffer: Sniffer) -> Self {
        Self { sniffer, passed: 0, waiting: Vec::new(), transcoder: None }
    }

    pub fn feed(&mut self, bytes: &[u8], emit: Emit<'_>) -> Result<(), Error> {
        bytes.chunks(STEP).try_for_each(|step| self.take(step, emit))
    }

    fn take(&mut self, step: &[u8], emit: Emit<'_>) -> Result<(), Error> {
        if let Some(transcoder) = &mut self.transcoder {
            return transcoder.feed(step, emit);
        }
        if let Some(choice) = self.sniffer.feed(step) {
            self.waiting.extend_from_slice(step);
            self.transcoder = Some(self.release(choice, emit)?);
            return Ok(());
        }
        let (plain, rest) = step.split_at(if self.waiting.is_empty() { plain_len(step) } else { 0 });
        self.passed += plain.len();
        self.waiting.extend_from_slice(rest);
        emit(&borrow(plain).unwrap_or_default())
    }

    fn release(&mut self, Choice { decoding, skip }: Choice, emit: Emit<'_>) -> Result<Transcoder, Error> {
        let mut transcoder = Transcoder::new(decoding, self.passed + skip);
        transcoder.feed(&std::mem::take(&mut self.waiting)[skip..], emit)?;
        Ok(transcoder)
    }

    pub fn finish(mut self, emit: Emit<'_>) -> Result<Decoding, Error> {
        let mut transcoder = match self.transcoder.take() {
            Some(transcoder) => transcoder,
            None => {
                let choice = self.sniffer.finish(&[]);
                self.release(choice, emit)?
            }
        };
        emit(transcoder.decode(&[], true))?;
        Ok(transcoder.decoding)
    }
}

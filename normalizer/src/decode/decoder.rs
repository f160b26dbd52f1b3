//! Decoding, whole or in chunks, with a note of the first malformed sequence.

use std::borrow::Cow::{self, Borrowed};

use encoding_rs::{DecoderResult, UTF_8};

use super::sniffer::Sniffer;
use super::{Decoding, Encoding, Prescan};
use crate::error::Error;

/// Chunks are decoded in steps of this many bytes, whose text stays in the processor's cache.
const STEP: usize = 1 << 16;
/// Most pages tell their encoding early, so the sniffer gets shorter steps.
const SNIFFING_STEP: usize = 2048;

/// Takes decoded text.
type Emit<'a> = &'a mut dyn FnMut(&str) -> Result<(), Error>;

/// Decodes a whole input. Valid UTF-8 is not copied.
pub fn whole(mut sniffer: Sniffer<impl Prescan>, bytes: &[u8]) -> (Cow<'_, str>, Decoding) {
    let mut steps = bytes.chunks(SNIFFING_STEP);
    let (decoding, skip) = loop {
        let step = steps.next();
        sniffer.feed(step.unwrap_or_default());
        if let Some(choice) = sniffer.choose(step.is_none()) {
            break choice;
        }
    };
    let (bytes, Encoding(encoding)) = (&bytes[skip..], decoding.encoding);
    if (encoding == UTF_8 || encoding.is_ascii_compatible() && bytes.is_ascii())
        && let Some(text) = UTF_8.decode_without_bom_handling_and_without_replacement(bytes)
    {
        return (text, decoding);
    }
    let (mut transcoder, mut text) =
        (Transcoder::new(decoding, skip), String::with_capacity(bytes.len() / 4 * 5));
    // The decoder touches every page of the room that it is given, on each call. In one large string
    // that would be quadratic in the number of errors.
    for step in bytes.chunks(STEP) {
        text.push_str(transcoder.decode(step, false));
    }
    text.push_str(transcoder.decode(&[], true));
    (text.into(), transcoder.decoding)
}

struct Transcoder {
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

    /// Decodes at most a step. Valid UTF-8 that begins between two characters is not copied.
    fn decode<'b>(&'b mut self, mut bytes: &'b [u8], is_last: bool) -> &'b str {
        if self.decoding.encoding == Encoding::UTF_8
            && self.decoder.latin1_byte_compatible_up_to(&[]).is_some()
            && let Some(Borrowed(text)) = UTF_8.decode_without_bom_handling_and_without_replacement(bytes)
        {
            self.offset = self.offset.saturating_add(text.len());
            return text;
        }
        self.text.clear();
        self.text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let end = self.offset.saturating_add(bytes.len());
        if self.decoding.first_error.is_none() {
            let (result, read) =
                self.decoder.decode_to_string_without_replacement(bytes, &mut self.text, is_last);
            if let DecoderResult::Malformed(len, after) = result {
                self.decoding.first_error = Some(self.offset.saturating_add(read) - usize::from(len + after));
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
}

/// Decodes a document that comes in chunks.
///
/// Until the encoding is known, ASCII passes at once, since it reads the same in whatever may be chosen. Bytes
/// wait only from the first that does not, and the sniffer decides within a bounded distance of that one.
pub struct StreamDecoder<P> {
    sniffer: Sniffer<P>,
    transcoder: Option<Transcoder>,
}

impl<P: Prescan> StreamDecoder<P> {
    pub fn new(sniffer: Sniffer<P>) -> Self {
        Self { sniffer, transcoder: None }
    }

    pub fn feed(&mut self, mut bytes: &[u8], emit: Emit<'_>) -> Result<(), Error> {
        while self.transcoder.is_none() && !bytes.is_empty() {
            let step = bytes.split_off(..bytes.len().min(SNIFFING_STEP)).unwrap_or_default();
            emit(str::from_utf8(self.sniffer.feed(step)).unwrap_or_default())?;
            self.release(false, emit)?;
        }
        let Some(transcoder) = &mut self.transcoder else { return Ok(()) };
        bytes.chunks(STEP).try_for_each(|step| emit(transcoder.decode(step, false)))
    }

    /// Decodes the bytes that wait, if the encoding can be chosen now.
    fn release(&mut self, is_last: bool, emit: Emit<'_>) -> Result<(), Error> {
        let Some((decoding, skip)) = self.sniffer.choose(is_last) else { return Ok(()) };
        self.transcoder = Some(Transcoder::new(decoding, self.sniffer.passed + skip));
        let held = std::mem::take(&mut self.sniffer.held);
        self.feed(&held[skip..], emit)
    }

    pub fn finish(mut self, emit: Emit<'_>) -> Result<Decoding, Error> {
        let Some(transcoder) = &mut self.transcoder else {
            self.release(true, emit)?;
            return self.finish(emit);
        };
        emit(transcoder.decode(&[], true))?;
        Ok(transcoder.decoding)
    }
}

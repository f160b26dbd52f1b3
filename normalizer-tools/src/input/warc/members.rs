//! Decompresses a sequence of gzip members or Zstandard frames, and goes on after a damaged one.

use std::io::{self, BufRead, Read};

use flate2::{Decompress, FlushDecompress, Status};
use zstd::stream::raw::{Decoder, Operation};

use super::window::Window;
use crate::input::archive_format::WARC_MAGIC;
use crate::input::compression::{Codec, DICTIONARY_MAGIC, ZSTD_MAGIC};

/// The specification asks for 8 MiB.
const MAX_DICTIONARY: u64 = 32 << 20;
const WINDOW_BITS: u8 = 15;

/// What one call of a decompressor did.
struct Step {
    read: usize,
    written: usize,
    /// Whether the member has ended; `None` if it is corrupt.
    has_ended: Option<bool>,
}

/// Gives one `InvalidData` error for each damaged member, and then the next member that holds a record.
pub(super) struct Members {
    input: Window,
    /// That of the latest member. Archives that are piped in one after another may differ.
    codec: Codec,
    gzip: Option<Decompress>,
    /// It outlasts a frame, to keep its dictionary.
    zstd: Option<Decoder<'static>>,
    in_member: bool,
    /// After damage, a signature may also be chance or an archived body.
    searching: bool,
}

impl Members {
    pub fn new(input: Window, codec: Codec) -> Self {
        Self { input, codec, gzip: None, zstd: None, in_member: false, searching: false }
    }

    /// Moves to the next member and gets ready for it. False at the end of the input.
    fn begin(&mut self) -> io::Result<bool> {
        if self.searching {
            self.input.skip_to(self.codec.magic())?;
        }
        while self.input.peek(DICTIONARY_MAGIC.len()).starts_with(DICTIONARY_MAGIC) {
            let unreadable = |error| {
                io::Error::other(format!(
                    "nothing more can be read without its Zstandard dictionary: {error}"
                ))
            };
            self.zstd = Some(
                self.dictionary().and_then(|bytes| Decoder::with_dictionary(&bytes)).map_err(unreadable)?,
            );
        }
        if self.input.fill_buf()?.is_empty() {
            return Ok(false);
        }
        self.input.mark();
        self.codec = Codec::of(self.input.fill_buf()?).unwrap_or(self.codec);
        match (self.codec, &mut self.zstd) {
            (Codec::Gzip, _) => self.gzip = Some(Decompress::new_gzip(WINDOW_BITS)),
            (Codec::Zstd, Some(decoder)) => decoder.reinit()?,
            (Codec::Zstd, None) => self.zstd = Some(Decoder::new()?),
        }
        Ok(true)
    }

    /// Reads a dictionary frame, whose content may itself be compressed.
    fn dictionary(&mut self) -> io::Result<Vec<u8>> {
        let mut header = [[0; 4]; 2];
        self.input.read_exact(header.as_flattened_mut())?;
        let size = u32::from_le_bytes(header[1]);
        let stored = read_dictionary((&mut self.input).take(size.into()))?;
        if stored.len() < size as usize {
            return Err(io::Error::other("it is cut off"));
        }
        match stored.starts_with(ZSTD_MAGIC) {
            true => read_dictionary(zstd::Decoder::with_buffer(&stored[..])?),
            false => Ok(stored),
        }
    }

    /// Decompresses until `buffer` is full or the member ends. `filled` is valid after an error too.
    fn fill(&mut self, buffer: &mut [u8], filled: &mut usize) -> io::Result<()> {
        while self.in_member && *filled < buffer.len() {
            let Step { read, written, has_ended } = self.step(&mut buffer[*filled..])?;
            self.input.consume(read);
            *filled += written;
            match has_ended {
                Some(true) => self.in_member = false,
                Some(false) if read + written > 0 => {}
                // The whole records before a cut are still good.
                Some(false) if *filled > 0 => break,
                Some(false) => return Err(self.codec.damage("cut off")),
                None => return Err(self.codec.damage("corrupt")),
            }
        }
        Ok(())
    }

    fn step(&mut self, output: &mut [u8]) -> io::Result<Step> {
        let input = self.input.fill_buf()?;
        Ok(match (self.codec, &mut self.gzip, &mut self.zstd) {
            (Codec::Gzip, Some(member), _) => {
                let (read, written) = (member.total_in(), member.total_out());
                let status = member.decompress(input, output, FlushDecompress::None);
                Step {
                    read: (member.total_in() - read) as usize,
                    written: (member.total_out() - written) as usize,
                    has_ended: status.ok().map(|status| status == Status::StreamEnd),
                }
            }
            (Codec::Zstd, _, Some(frame)) => match frame.run_on_buffers(input, output) {
                Ok(status) => Step {
                    read: status.bytes_read,
                    written: status.bytes_written,
                    has_ended: Some(status.remaining == 0),
                },
                Err(_) => Step { read: 0, written: 0, has_ended: None },
            },
            _ => unreachable!("`begin` makes the decompressor of its codec"),
        })
    }
}

fn read_dictionary(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(MAX_DICTIONARY + 1).read_to_end(&mut bytes)? as u64 > MAX_DICTIONARY {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_DICTIONARY >> 20)));
    }
    Ok(bytes)
}

impl Read for Members {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if !self.in_member && !self.begin()? {
                return Ok(0);
            }
            self.in_member = true;
            let mut filled = 0;
            let outcome = self.fill(buffer, &mut filled);
            let is_false_start = self.searching && !buffer[..filled].starts_with(WARC_MAGIC);
            self.searching = is_false_start || outcome.is_err();
            if self.searching {
                self.in_member = false;
                self.input.rewind();
            }
            if !is_false_start && (outcome.is_err() || filled > 0) {
                return outcome.map(|()| filled);
            }
        }
    }
}

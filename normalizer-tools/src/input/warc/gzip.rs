//! Inflates a sequence of gzip members, and goes on after a damaged one.

use std::io::{self, BufRead, ErrorKind, Read};

use flate2::{Decompress, FlushDecompress, Status};

use super::window::Window;
use crate::input::signature::{GZIP_MAGIC, WARC_MAGIC};

const WINDOW_BITS: u8 = 15;

/// Gives one `InvalidData` error for each damaged member, and then the next member that holds a record.
pub(super) struct Members {
    input: Window,
    member: Option<Decompress>,
    /// After damage, a gzip signature may also be chance or an archived body.
    searching: bool,
}

impl Members {
    pub fn new(input: Window) -> Self {
        Self { input, member: None, searching: false }
    }

    /// Inflates until `buffer` is full or the member ends. `filled` is valid after an error too.
    fn inflate(&mut self, buffer: &mut [u8], filled: &mut usize) -> io::Result<()> {
        let damaged = |what| io::Error::new(ErrorKind::InvalidData, format!("its gzip data is {what}"));
        while let Some(member) = self.member.as_mut().filter(|_| *filled < buffer.len()) {
            let input = self.input.fill_buf()?;
            let (read, written) = (member.total_in(), member.total_out());
            let status = member.decompress(input, &mut buffer[*filled..], FlushDecompress::None);
            let (read, written) = (member.total_in() - read, member.total_out() - written);
            self.input.consume(read as usize);
            *filled += written as usize;
            match status {
                Ok(Status::StreamEnd) => self.member = None,
                Ok(_) if read + written > 0 => {}
                // The whole records before a cut are still good.
                Ok(_) if *filled > 0 => break,
                Ok(_) => return Err(damaged("cut off")),
                Err(_) => return Err(damaged("corrupt")),
            }
        }
        Ok(())
    }
}

impl Read for Members {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if self.member.is_none() {
                if self.searching {
                    self.input.skip_to(GZIP_MAGIC)?;
                }
                if self.input.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                self.input.mark();
                self.member = Some(Decompress::new_gzip(WINDOW_BITS));
            }
            let mut filled = 0;
            let outcome = self.inflate(buffer, &mut filled);
            let is_false_start = self.searching && !buffer[..filled].starts_with(WARC_MAGIC);
            self.searching = is_false_start || outcome.is_err();
            if self.searching {
                self.member = None;
                self.input.rewind();
            }
            if !is_false_start && (outcome.is_err() || filled > 0) {
                return outcome.map(|()| filled);
            }
        }
    }
}

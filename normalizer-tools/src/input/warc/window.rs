//! A buffered reader that can look ahead and go back, also on a pipe.
//!
//! Damage often shows only after the reader has run over the start of the next record, so recovery has to
//! search bytes that were already read.

use std::any::Any;
use std::io::{self, BufRead, ErrorKind, Read, Seek, SeekFrom};

use fastwarc::stream_io::traits::WarcRead;
use memchr::memmem;

/// How far back a search can start.
const REACH: usize = 8 << 20;
/// The least room that one read is offered. A compressed member that fits is verified before any of it is used.
const READ: usize = 256 << 10;
/// The most that `fill_buf` shows: fastwarc counts all of it towards the length of a header.
const SHOWN: usize = 64 << 10;

pub(super) struct Window {
    source: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// The offset in the source of `buffer[0]`.
    base: u64,
    mark: usize,
    position: usize,
    end: usize,
    /// The furthest offset that has been gone back from. Nothing is searched twice, so time stays linear.
    rewound_from: u64,
    /// An error that comes after the buffered bytes.
    error: Option<io::Error>,
    ended: bool,
}

impl Window {
    /// After an `InvalidData` error the source is read on. Any other error ends it.
    pub fn new(source: impl Read + Send + 'static) -> Self {
        let (source, buffer) = (Box::new(source), Vec::new());
        Self {
            source,
            buffer,
            base: 0,
            mark: 0,
            position: 0,
            end: 0,
            rewound_from: 0,
            error: None,
            ended: false,
        }
    }

    pub fn offset(&self) -> u64 {
        self.base + self.position as u64
    }

    /// Says that a record starts here.
    pub fn mark(&mut self) {
        self.mark = self.position;
    }

    /// What has been read of the marked record, as far as it is within reach.
    pub fn since_mark(&self) -> &[u8] {
        &self.buffer[self.mark..self.position]
    }

    /// Goes back to just after the start of the marked record, as far as that is within reach.
    pub fn rewind(&mut self) {
        let searched = self.rewound_from.saturating_sub(self.base) as usize;
        self.rewound_from = self.rewound_from.max(self.offset());
        self.position = (self.mark + 1).max(searched.min(self.position)).min(self.end);
    }

    /// The buffered bytes: at least `count`, unless the source ends or fails sooner.
    pub fn peek(&mut self, count: usize) -> &[u8] {
        while self.end - self.position < count && self.error.is_none() && !self.ended {
            self.refill();
        }
        &self.buffer[self.position..self.end]
    }

    /// Moves on to the next `needle`, or to the end.
    pub fn skip_to(&mut self, needle: &[u8]) -> io::Result<()> {
        loop {
            self.mark();
            let bytes = self.peek(needle.len());
            if let Some(found) = memmem::find(bytes, needle) {
                self.position += found;
                return Ok(());
            } else if bytes.len() < needle.len() {
                self.position = self.end;
                return self.fill_buf().map(drop);
            }
            self.position = self.end + 1 - needle.len();
        }
    }

    fn refill(&mut self) {
        if self.buffer.len() - self.end < READ {
            self.make_room();
        }
        match self.source.read(&mut self.buffer[self.end..]) {
            Ok(0) => self.ended = true,
            Ok(count) => self.end += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => {
                self.ended = error.kind() != ErrorKind::InvalidData;
                self.error = Some(error);
            }
        }
    }

    fn make_room(&mut self) {
        let unneeded = self.mark.max(self.position.saturating_sub(REACH));
        if unneeded >= self.end / 2 {
            self.buffer.copy_within(unneeded..self.end, 0);
            self.base += unneeded as u64;
            self.mark = 0;
            self.position -= unneeded;
            self.end -= unneeded;
        }
        if self.buffer.len() - self.end < READ {
            self.buffer.resize(self.end + 2 * READ, 0);
        }
    }
}

impl BufRead for Window {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.peek(1).is_empty()
            && let Some(error) = self.error.take()
        {
            return Err(error);
        }
        Ok(&self.buffer[self.position..self.end.min(self.position + SHOWN)])
    }

    fn consume(&mut self, count: usize) {
        self.position += count;
    }
}

impl Read for Window {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// fastwarc wants `Seek`, but reading forwards it only ever asks where it is.
impl Seek for Window {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        if to == SeekFrom::Current(0) { Ok(self.offset()) } else { Err(ErrorKind::Unsupported.into()) }
    }
}

impl WarcRead for Window {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }

    fn inner_seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.seek(to)
    }

    fn inner_stream_position(&mut self) -> io::Result<u64> {
        Ok(self.offset())
    }
}

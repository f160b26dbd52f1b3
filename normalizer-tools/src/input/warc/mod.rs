//! The HTML responses of a WARC archive. fastwarc reads each record; this module picks among them, and finds
//! the next one after damage.

mod gzip;
mod record;
mod window;

use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fastwarc::stream_io::traits::WarcRead;
use fastwarc::warc::record::WarcRecord;
use memchr::memmem;

use super::signature::{GZIP_MAGIC, Peeked, WARC_MAGIC, is_version_line};
use super::{Error, Input, Problem};
pub(super) use record::Record;
use window::Window;

/// Enough to see a version line, with the blank lines before it.
const LOOK_AHEAD: usize = 16;

pub(super) struct Archive {
    name: String,
    /// `None` while fastwarc holds it.
    window: Option<Box<Window>>,
    max_body: u64,
    /// The number of the current record, from 1.
    number: u64,
    /// Whether damage has hidden where the next record starts.
    lost: bool,
    size: u64,
    read: Arc<AtomicU64>,
}

impl Archive {
    pub fn new(input: &Input, bytes: Peeked, max_body: u64) -> Self {
        let name = input.to_string();
        let is_gzip = bytes.head.starts_with(GZIP_MAGIC)
            || !is_version_line(&bytes.head) && name.to_ascii_lowercase().ends_with(".gz");
        let size = input.path().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len());
        let read = Arc::default();
        let mut window = Window::new(Counted { bytes, read: Arc::clone(&read) });
        if is_gzip {
            window = Window::new(gzip::Members::new(window));
        }
        Self { name, window: Some(Box::new(window)), max_body, number: 0, lost: false, size, read }
    }

    /// The share of the file that has been read; 0 if its size is unknown.
    pub fn progress(&self) -> f64 {
        if self.size == 0 { 0.0 } else { self.read.load(Ordering::Relaxed) as f64 / self.size as f64 }
    }

    /// Reads the record at the window's position. `name` gains its address as soon as that is known.
    fn read_record(&mut self, window: Box<Window>, name: &mut String) -> io::Result<Option<Record>> {
        let mut reader = WarcRecord::new();
        reader.attach_reader(window as Box<dyn WarcRead>);
        let record = Record::read(&mut reader, name, self.max_body);
        self.window = reader.detach_reader().and_then(|window| window.into_any().downcast().ok());
        let record = record?;
        if !self.window.as_mut().is_some_and(|window| is_record_end(window)) {
            return Err(io::Error::other("it does not end where its Content-Length says"));
        }
        Ok(record)
    }
}

impl Iterator for Archive {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let window = self.window.as_mut()?;
            let found = find_record(window, self.lost);
            self.number += 1;
            let mut name = format!("{}, record {}", self.name, self.number);
            let record = match found {
                Ok(false) => return None,
                Ok(true) => {
                    let window = self.window.take()?;
                    self.read_record(window, &mut name).inspect_err(|_| {
                        self.window.iter_mut().for_each(|window| window.rewind());
                    })
                }
                Err(error) => Err(error),
            };
            self.lost = record.is_err();
            match record {
                Ok(None) => {}
                Ok(Some(record)) => return Some(Ok(record)),
                Err(error) => return Some(Err(Error::new(name, Problem::Damaged(error.to_string())))),
            }
        }
    }
}

/// Moves to the start of the next record. False at the end of the archive.
fn find_record(window: &mut Window, lost: bool) -> io::Result<bool> {
    loop {
        if lost {
            window.skip_to(WARC_MAGIC)?;
        }
        window.mark();
        let Some(&first) = window.fill_buf()?.first() else { return Ok(false) };
        if is_version_line(window.peek(LOOK_AHEAD)) {
            return Ok(true);
        }
        window.consume(1);
        if !lost && !first.is_ascii_whitespace() {
            return Err(io::Error::other("it does not start with a WARC version line"));
        }
    }
}

/// Whether the next record or the end follows, after any line ends: writers disagree on how many.
fn is_record_end(window: &mut Window) -> bool {
    let next = window.peek(LOOK_AHEAD);
    let has_trailer = next.starts_with(b"\r\n\r\n");
    let after = next[..next.len().min(LOOK_AHEAD)].trim_ascii_start();
    if after.is_empty() || after.starts_with(WARC_MAGIC) {
        return true;
    }
    // Either the next record is damaged, or this one ran over its start and stopped at some blank line.
    let record = window.since_mark();
    has_trailer && !memmem::find_iter(record, WARC_MAGIC).any(|at| at > 0 && is_version_line(&record[at..]))
}

/// Counts the bytes taken from the file, beneath buffering and decompression.
struct Counted {
    bytes: Peeked,
    read: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.read.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

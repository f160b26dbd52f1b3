//! The pages of crawl archives. A file holds one WARC stream, or as a WACZ several. `members` decompresses a
//! stream, `records` finds its records, `capture` picks the pages among them, and `sorter` joins and counts.

mod capture;
mod members;
mod records;
mod skipped;
mod sorter;
mod wacz;
mod window;

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::archive_format::{self, Format};
use super::signature::Peeked;
use super::{Error, Input, Problem, Reader};
pub(super) use capture::Capture;
use records::{Record, Records};
pub use skipped::{Skip, SkipCounts};
pub(super) use sorter::Sorter;
use wacz::Wacz;

/// What a [`Reader`] says about records.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    max_body: u64,
    /// Whether text without a type is a page however it begins.
    presumes_pages: bool,
}

impl From<&Reader> for Settings {
    fn from(reader: &Reader) -> Self {
        Self { max_body: reader.max_body, presumes_pages: reader.media_type.is_some() }
    }
}

/// The records of one input.
pub(super) struct Archive {
    records: Option<Records>,
    /// Where more streams come from.
    wacz: Option<Wacz>,
    settings: Settings,
    size: u64,
    read: Arc<AtomicU64>,
}

impl Archive {
    pub fn open(input: &Input, format: Format, bytes: Peeked, settings: Settings) -> Result<Self, Error> {
        let size = input.path().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len());
        let mut archive = Self { records: None, wacz: None, settings, size, read: Arc::default() };
        match format {
            Format::Wacz => archive.wacz = Some(Wacz::open(input, bytes)?),
            _ => archive.begin(input.to_string(), bytes)?,
        }
        Ok(archive)
    }

    /// The share of the file that has been read; 0 if its size is unknown.
    pub fn progress(&self) -> f64 {
        let read = self.read.load(Ordering::Relaxed).min(self.size);
        read as f64 / self.size.max(1) as f64
    }

    /// Goes on with this stream.
    fn begin(&mut self, name: String, bytes: Peeked) -> Result<(), Error> {
        match Format::of(&bytes.head, &name) {
            Some(Format::Arc) => return Err(Error::new(name, Problem::Arc)),
            Some(Format::Wacz) => {
                return Err(Error::new(
                    name,
                    Problem::Wacz("it lies in another WACZ; unzip that first".into()),
                ));
            }
            Some(Format::Warc) | None => {}
        }
        let codec = archive_format::codec(&bytes.head, &name);
        let bytes = Counted { bytes, read: Arc::clone(&self.read) };
        self.records = Some(Records::new(name, bytes, codec, self.settings));
        Ok(())
    }
}

impl Iterator for Archive {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(record) = self.records.as_mut().and_then(Records::next) {
                return Some(record);
            }
            self.records = None;
            if let Err(error) = self.wacz.as_mut()?.next()?.and_then(|(name, bytes)| self.begin(name, bytes))
            {
                return Some(Err(error));
            }
        }
    }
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

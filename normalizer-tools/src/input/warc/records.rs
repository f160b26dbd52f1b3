//! The records of one WARC stream. fastwarc reads each header; this module finds the next record after damage.

use std::io::{self, BufRead, ErrorKind, Read};

use fastwarc::stream_io::traits::WarcRead;
use fastwarc::warc::record::WarcRecord;
use memchr::memmem;

use super::capture::{Capture, DECISIVE, Header, MAX_HEADER, QUIRKS};
use super::members::Members;
use super::window::Window;
use super::{Settings, Skip};
use crate::input::archive_format::{WARC_MAGIC, is_version_line};
use crate::input::compression::Codec;
use crate::input::{Error, Problem};

/// Enough to see a version line, with the blank lines before it.
const LOOK_AHEAD: usize = 16;
/// The most that is allocated for a body before it is read, since its length may be damaged.
const RESERVED: u64 = 4 << 20;

/// A sound record.
pub(in crate::input) enum Record {
    Page(Box<Capture>),
    Skipped(Skip),
    Segment(Box<Segment>),
}

/// A part of a record that was split.
pub(in crate::input) struct Segment {
    pub(super) header: Header,
    /// As much of its block as a page within the limit can have.
    pub(super) block: Vec<u8>,
}

impl Segment {
    pub(super) fn room(max_body: u64) -> usize {
        usize::try_from(max_body).unwrap_or(usize::MAX).saturating_add(DECISIVE)
    }

    /// Adds to a segment's block as much as it has room for.
    pub(super) fn keep(block: &mut Vec<u8>, bytes: &[u8], max_body: u64) {
        block.extend_from_slice(&bytes[..bytes.len().min(Self::room(max_body) - block.len())]);
    }
}

pub(super) struct Records {
    name: String,
    /// `None` while fastwarc holds it.
    window: Option<Box<Window>>,
    settings: Settings,
    /// The number of the current record, from 1.
    number: u64,
    /// Whether damage has hidden where the next record starts.
    lost: bool,
}

impl Records {
    pub fn new(
        name: String,
        bytes: impl Read + Send + 'static,
        codec: Option<Codec>,
        settings: Settings,
    ) -> Self {
        let mut window = Window::new(bytes);
        if let Some(codec) = codec {
            window = Window::new(Members::new(window, codec));
        }
        Self { name, window: Some(Box::new(window)), settings, number: 0, lost: false }
    }

    /// Reads the record at the window's position. `name` gains its address as soon as that is known.
    fn read_record(&mut self, window: Box<Window>, name: &mut String) -> io::Result<Record> {
        let mut reader = WarcRecord::new();
        reader.attach_reader(window as Box<dyn WarcRead>);
        let parsed = reader.parse_warc_headers_with_opts(QUIRKS, MAX_HEADER);
        self.window = reader.detach_reader().and_then(|window| window.into_any().downcast().ok());
        parsed?;
        let header = Header::new(reader.headers().clone(), name)?;
        let window = self.window.as_mut().ok_or(ErrorKind::NotConnected)?;
        let record = read_block(window, header, self.settings)?;
        if !is_record_end(window) {
            return Err(io::Error::other("it does not end where its Content-Length says"));
        }
        Ok(record)
    }
}

impl Iterator for Records {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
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
        Some(record.map_err(|error| Error::new(name, Problem::Damaged(error.to_string()))))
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

/// Reads a record's block to its end, and keeps what is needed of it.
fn read_block(window: &mut Window, header: Header, settings: Settings) -> io::Result<Record> {
    let max_body = settings.max_body;
    if header.field("WARC-Segment-Number").is_some() {
        let mut block = Vec::new();
        pass(window, header.length, |bytes| Segment::keep(&mut block, bytes, max_body))?;
        return Ok(Record::Segment(Box::new(Segment { header, block })));
    }
    let found = match Skip::of_type(&header.kind) {
        Some(reason) => Err(reason),
        None => {
            let wanted = header.length.min(DECISIVE as u64) as usize;
            let start = window.peek(wanted);
            Capture::find(&header, &start[..wanted.min(start.len())], settings)?
        }
    };
    match found {
        Ok(mut capture) => {
            window.consume(capture.offset);
            let length = header.length - capture.offset as u64;
            capture.body = (length <= max_body).then(|| Vec::with_capacity(length.min(RESERVED) as usize));
            pass(window, length, |bytes| {
                capture.body.iter_mut().for_each(|body| body.extend_from_slice(bytes))
            })?;
            Ok(Record::Page(capture))
        }
        Err(reason) => pass(window, header.length, |_| {}).map(|()| Record::Skipped(reason)),
    }
}

/// Hands over the `left` bytes that remain of a record's block.
fn pass(window: &mut Window, mut left: u64, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    while left > 0 {
        let bytes = window.fill_buf()?;
        let count = left.min(bytes.len() as u64) as usize;
        if count == 0 {
            return Err(io::Error::other(format!("the archive ends {left} bytes before its Content-Length")));
        }
        take(&bytes[..count]);
        window.consume(count);
        left -= count as u64;
    }
    Ok(())
}

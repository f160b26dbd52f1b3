//! The WARC files in a WACZ, which is a ZIP file.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::result::{ZipError, ZipResult};
use zip::{CompressionMethod, ZipArchive};

use crate::input::archive_format::{self, Format};
use crate::input::signature::Peeked;
use crate::input::{Error, Input, Problem};

pub(super) struct Wacz {
    name: String,
    file: File,
    /// The archives that are still to be read, the last first.
    parts: Vec<Part>,
    /// The name of the latest archive, and whether its checksum has proved wrong.
    latest: Option<(String, Arc<AtomicBool>)>,
}

/// A file in the ZIP file. It is read by its place, since the library's reader would borrow the whole.
struct Part {
    name: String,
    bytes: Range<u64>,
    method: CompressionMethod,
    checksum: u32,
}

/// Compares a part with its checksum when it ends.
struct Checked {
    bytes: CrcReader<Peeked>,
    checksum: u32,
    is_wrong: Arc<AtomicBool>,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        if count == 0 && !buffer.is_empty() {
            self.is_wrong.store(self.bytes.crc().sum() != self.checksum, Ordering::Relaxed);
        }
        Ok(count)
    }
}

impl Wacz {
    pub fn open(input: &Input, bytes: Peeked) -> Result<Self, Error> {
        let file = seekable(input, bytes).map_err(|error| Error::new(input, error.into()))?;
        let refusal = |reason| Error::new(input, Problem::Wacz(reason));
        let mut parts = parts(&file).map_err(|error| refusal(error.to_string()))?;
        if parts.is_empty() {
            return Err(refusal("it holds no WARC file".into()));
        }
        // Crawlers number their files, and a record may go on in the next.
        parts.sort_by(|a, b| b.name.cmp(&a.name));
        Ok(Self { name: input.to_string(), file, parts, latest: None })
    }

    /// The clones of a file share its position, so a part must be done with before the next is opened.
    fn read(&self, part: &Part, is_wrong: Arc<AtomicBool>) -> ZipResult<Peeked> {
        let mut file = self.file.try_clone()?;
        file.seek(SeekFrom::Start(part.bytes.start))?;
        let bytes = file.take(part.bytes.end - part.bytes.start);
        let bytes = match part.method {
            CompressionMethod::STORE => Peeked::new(bytes)?,
            CompressionMethod::DEFLATE => Peeked::new(DeflateDecoder::new(bytes))?,
            _ => return Err(ZipError::UnsupportedArchive("only stored and deflated files are read")),
        };
        // A compressed archive has checksums of its own, which also tell the record.
        if archive_format::codec(&bytes.head, &part.name).is_some() {
            return Ok(bytes);
        }
        Ok(Peeked::new(Checked { bytes: CrcReader::new(bytes), checksum: part.checksum, is_wrong })?)
    }
}

impl Iterator for Wacz {
    /// The name and the bytes of an archive.
    type Item = Result<(String, Peeked), Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some((name, is_wrong)) = self.latest.take()
            && is_wrong.load(Ordering::Relaxed)
        {
            return Some(Err(Error::new(name, Problem::Checksum)));
        }
        let part = self.parts.pop()?;
        let name = format!("{}/{}", self.name, part.name);
        let is_wrong = Arc::default();
        self.latest = Some((name.clone(), Arc::clone(&is_wrong)));
        Some(match self.read(&part, is_wrong) {
            Ok(bytes) => Ok((name, bytes)),
            Err(error) => Err(Error::new(name, Problem::Wacz(error.to_string()))),
        })
    }
}

/// A ZIP file has its table of contents at its end, so a pipe is copied to a temporary file.
fn seekable(input: &Input, mut bytes: Peeked) -> io::Result<File> {
    if let Some(path) = input.path().filter(|path| path.is_file()) {
        return File::open(path);
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut bytes, &mut copy)?;
    Ok(copy)
}

fn parts(file: &File) -> ZipResult<Vec<Part>> {
    let mut zip = ZipArchive::new(BufReader::new(file))?;
    let mut parts = Vec::new();
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        // The ZIP files of macOS have a twin of each file, with its attributes.
        if Format::by_name(&name).is_none() || name.starts_with("__MACOSX/") {
            continue;
        }
        if entry.encrypted() {
            return Err(ZipError::UnsupportedArchive("it is encrypted"));
        }
        let start = entry.data_start().ok_or(ZipError::FileNotFound)?;
        let bytes = start..start.saturating_add(entry.compressed_size());
        parts.push(Part { name, bytes, method: entry.compression(), checksum: entry.crc32() });
    }
    Ok(parts)
}

//! Tells pages from archives and binary files by their first bytes.

use std::io::{self, ErrorKind, Read};

use encoding_rs::Encoding;

use super::Problem;
use super::archive_format::Format;
use super::compression::is_zstd;

/// Enough for every signature, and for the first bytes of a gzip member's content.
const HEAD: usize = 1024;
/// Zstandard gives none of its content before the end of a block, which has up to this many bytes.
const ZSTD_BLOCK: u64 = 128 << 10;

/// A stream whose first bytes have been read ahead.
pub(super) struct Peeked {
    pub head: Vec<u8>,
    /// How much of `head` has been read again.
    pub taken: usize,
    pub rest: Box<dyn Read + Send>,
}

impl Peeked {
    pub fn new(mut rest: impl Read + Send + 'static) -> io::Result<Self> {
        let mut head = vec![0; HEAD];
        let mut filled = 0;
        // Markup ends the wait, so that a slow pipe is not held up.
        while filled < HEAD && !is_markup(&head[..filled]) {
            match rest.read(&mut head[filled..]) {
                Ok(0) => return Ok(Self::whole(head[..filled].to_vec())),
                Ok(count) => filled += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        head.truncate(filled);
        if is_zstd(&head) {
            (&mut rest).take(ZSTD_BLOCK).read_to_end(&mut head)?;
        }
        Ok(Self { head, taken: 0, rest: Box::new(rest) })
    }

    pub fn whole(head: Vec<u8>) -> Self {
        Self { head, taken: 0, rest: Box::new(io::empty()) }
    }

    pub fn first_bytes(&self) -> &[u8] {
        &self.head[..self.head.len().min(HEAD)]
    }
}

impl Read for Peeked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken == self.head.len() {
            return self.rest.read(buffer);
        }
        let count = (&self.head[self.taken..]).read(buffer)?;
        self.taken += count;
        Ok(count)
    }
}

/// Whether the bytes open as HTML does, and as no binary format does.
pub(super) fn is_markup(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some() || bytes.trim_ascii_start().starts_with(b"<")
}

/// Whether a <https://mimesniff.spec.whatwg.org/#binary-data-byte> is among the first bytes.
pub(super) fn has_binary_bytes(bytes: &[u8]) -> bool {
    bytes.iter().take(HEAD).any(|byte| matches!(byte, 0x00..=0x08 | 0x0b | 0x0e..=0x1a | 0x1c..=0x1f))
}

/// Whether this is UTF-8 without NUL, or any other encoding without binary bytes.
fn is_text(head: &[u8]) -> bool {
    // The head may end within a character.
    if str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none()) {
        return !head.contains(&0);
    }
    !has_binary_bytes(head) && !is_marked_as_binary_pdf(head)
}

/// A PDF may go on for long without a control byte, so its second line is a comment of four bytes beyond ASCII.
fn is_marked_as_binary_pdf(head: &[u8]) -> bool {
    let mut lines = head.split(|byte| matches!(byte, b'\r' | b'\n')).filter(|line| !line.is_empty());
    let is_mark = |line: &[u8]| line[0] == b'%' && line.iter().filter(|byte| !byte.is_ascii()).count() >= 4;
    head.starts_with(b"%PDF-") && lines.nth(1).is_some_and(is_mark)
}

/// Why bytes that begin like this are not a page, if they are not.
pub(super) fn refusal(bytes: &Peeked) -> Option<Problem> {
    let head = bytes.first_bytes();
    if is_markup(head) {
        return None;
    }
    match Format::by_content(&bytes.head) {
        Some(Format::Warc | Format::Wacz) => Some(Problem::Archive),
        Some(Format::Arc) => Some(Problem::Arc),
        // Some signatures are ordinary text ("BMW cars" has a bitmap's), and any text is a page.
        None if is_text(head) => None,
        None => infer::get(head).map(|kind| Problem::Binary(kind.mime_type())),
    }
}

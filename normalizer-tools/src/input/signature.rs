//! Tells pages from archives and binary files by their first bytes.

use std::io::{self, ErrorKind, Read};

use encoding_rs::Encoding;
use flate2::bufread::GzDecoder;

use super::{Input, Problem};

pub(super) const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";
pub(super) const WARC_MAGIC: &[u8] = b"WARC/";

/// Enough for every signature, and for the first bytes of a gzip member's content.
const HEAD: usize = 1024;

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
        Ok(Self { head, taken: 0, rest: Box::new(rest) })
    }

    pub fn whole(head: Vec<u8>) -> Self {
        Self { head, taken: 0, rest: Box::new(io::empty()) }
    }

    pub fn first_bytes(&self) -> &[u8] {
        &self.head[..self.head.len().min(HEAD)]
    }

    /// The name counts too, or an archive whose first record is damaged would be lost whole.
    pub fn is_archive(&self, input: &Input) -> bool {
        let name = input.to_string().to_ascii_lowercase();
        is_warc(&self.head) || name.ends_with(".warc") || name.ends_with(".warc.gz")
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

/// Whether the bytes open with a line such as `WARC/1.1`.
pub(super) fn is_version_line(bytes: &[u8]) -> bool {
    let Some([b'0' | b'1', b'.', rest @ ..]) = bytes.strip_prefix(WARC_MAGIC) else { return false };
    matches!(rest.iter().take(3).find(|byte| !byte.is_ascii_digit()), Some(b'\r' | b'\n'))
}

fn is_warc(head: &[u8]) -> bool {
    let mut inflated = [0; 10];
    is_version_line(head)
        || head.starts_with(GZIP_MAGIC)
            && GzDecoder::new(head).read_exact(&mut inflated).is_ok()
            && is_version_line(&inflated)
}

/// Why bytes that begin like this are not a page, if they are not.
pub(super) fn refusal(head: &[u8]) -> Option<Problem> {
    if is_markup(head) {
        return None;
    }
    if is_warc(head) {
        return Some(Problem::Archive);
    }
    // Some signatures are ordinary text ("BMW cars" has a bitmap's), and any text is a page.
    let is_text = head.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    let opens_as_document = head.starts_with(b"%") || head.starts_with(b"{\\");
    let kind = infer::get(head).filter(|_| !is_text || opens_as_document)?;
    Some(Problem::Binary(kind.mime_type()))
}

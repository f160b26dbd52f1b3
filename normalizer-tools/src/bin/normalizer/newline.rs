//! The newline that ends a file. It belongs to the file and not to the page: a parser would move it into the
//! body, an editor would add another, and the page would grow by a line on each round.

use std::io::{self, Read};

use normalizer::Encoding;

/// The longest spelling of a newline, which is CRLF in UTF-16.
const LONGEST: usize = 4;

/// The bytes of each newline in one encoding, and its text. CRLF is first, since LF is its end.
/// A lone CR becomes LF, as it does in the rest of the page.
#[derive(Clone, Copy)]
pub struct Newlines(&'static [(&'static [u8], &'static str)]);

impl Newlines {
    /// Leaves the final newline in the page.
    pub const NONE: Self = Self(&[]);

    /// For the file that begins with `start`. Only a byte order mark or a label can make it UTF-16.
    pub fn new(start: &[u8], label: Option<Encoding>) -> Self {
        let marked = encoding_rs::Encoding::for_bom(start).map(|(encoding, _)| encoding.name());
        Self(match marked.or(label.map(Encoding::name)) {
            Some("UTF-16LE") => &[(b"\r\0\n\0", "\r\n"), (b"\n\0", "\n"), (b"\r\0", "\n")],
            Some("UTF-16BE") => &[(b"\0\r\0\n", "\r\n"), (b"\0\n", "\n"), (b"\0\r", "\n")],
            _ => &[(b"\r\n", "\r\n"), (b"\n", "\n"), (b"\r", "\n")],
        })
    }

    /// The page, and the final newline, which may be empty.
    pub fn split(self, file: &[u8]) -> (&[u8], &'static str) {
        self.0
            .iter()
            .find_map(|(bytes, text)| Some((file.strip_suffix(*bytes)?, *text)))
            .unwrap_or((file, ""))
    }

    pub fn held_back_from<R: Read>(self, file: R) -> WithoutNewline<R> {
        WithoutNewline { file, newlines: self, waiting: Vec::new(), newline: None }
    }
}

/// Reads a file up to its final newline.
pub struct WithoutNewline<R> {
    file: R,
    newlines: Newlines,
    /// Bytes that are read from the file and not passed on yet.
    waiting: Vec<u8>,
    /// Known once the file has ended.
    newline: Option<&'static str>,
}

impl<R> WithoutNewline<R> {
    /// The final newline of a file that has been read to its end.
    pub fn newline(&self) -> &'static str {
        self.newline.unwrap_or_default()
    }
}

impl<R: Read> Read for WithoutNewline<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.newline.is_none() && self.waiting.len() <= LONGEST && !buffer.is_empty() {
            let count = self.file.read(buffer)?;
            self.waiting.extend_from_slice(&buffer[..count]);
            if count == 0 {
                let (page, newline) = self.newlines.split(&self.waiting);
                self.waiting.truncate(page.len());
                self.newline = Some(newline);
            }
        }
        let held = if self.newline.is_some() { 0 } else { LONGEST };
        let count = self.waiting.len().saturating_sub(held).min(buffer.len());
        buffer[..count].copy_from_slice(&self.waiting[..count]);
        self.waiting.drain(..count);
        Ok(count)
    }
}

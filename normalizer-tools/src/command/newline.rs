//! The newline that ends a file. It belongs to the file and not to the page: a parser would move it into the
//! body, an editor would add another, and the page would grow by a line on each round.
//! A parser also turns CRLF into LF, so a file that has only CRLF gets that back.

use std::io::{self, Read, Write};

use normalizer::Encoding;

/// The longest spelling of a newline, which is CRLF in UTF-16.
const LONGEST: usize = 4;

/// The bytes of each newline in one encoding. CRLF is first, since LF is its end.
#[derive(Clone, Copy)]
pub struct Newlines(&'static [&'static [u8]]);

impl Newlines {
    /// Leaves the final newline in the page.
    pub const NONE: Self = Self(&[]);

    /// For the file that begins with `start`. Only a byte order mark or a label can make it UTF-16.
    pub fn new(start: &[u8], label: Option<Encoding>) -> Self {
        let marked = encoding_rs::Encoding::for_bom(start).map(|(encoding, _)| encoding.name());
        Self(match marked.or(label.map(Encoding::name)) {
            Some("UTF-16LE") => &[b"\r\0\n\0", b"\n\0", b"\r\0"],
            Some("UTF-16BE") => &[b"\0\r\0\n", b"\0\n", b"\0\r"],
            _ => &[b"\r\n", b"\n", b"\r"],
        })
    }

    /// The page, and the final newline as LF, if there is one.
    pub fn split(self, file: &[u8]) -> (&[u8], &'static str) {
        self.0.iter().find_map(|bytes| Some((file.strip_suffix(*bytes)?, "\n"))).unwrap_or((file, ""))
    }

    /// Whether the file that begins with `start` has line feeds, and a carriage return before each.
    pub fn are_crlf(self, start: &[u8]) -> bool {
        let [crlf, lf, ..] = self.0 else { return false };
        let units = start.chunks(lf.len()).enumerate();
        let mut ends =
            units.filter(|(_, unit)| unit == lf).map(|(index, _)| (index + 1) * lf.len()).peekable();
        ends.peek().is_some() && ends.all(|end| start[..end].ends_with(crlf))
    }

    pub fn held_back_from<R: Read>(self, file: R) -> WithoutNewline<R> {
        WithoutNewline { file, newlines: self, waiting: Vec::new(), newline: None }
    }
}

/// Writes each LF as CRLF, or else as it is. Parsers of HTML and of XML read both alike everywhere.
pub struct LineEnds<W> {
    pub output: W,
    pub are_crlf: bool,
}

impl<W: Write> Write for LineEnds<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.are_crlf {
            return self.output.write(bytes);
        }
        let lines: Vec<_> = bytes.split(|&byte| byte == b'\n').collect();
        self.output.write_all(&lines.join(&b"\r\n"[..])).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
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

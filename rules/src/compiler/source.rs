//! The text of one rules file, and positions in it.

use std::borrow::Cow;
use std::io::Read as _;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::shipped;

const MAX_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct File {
    /// The file's name as messages show it.
    pub name: String,
    /// The file's place on the disk, if it was read from there.
    pub path: Option<PathBuf>,
    pub is_shipped: bool,
    /// The source without a byte order mark, and with LF for every line end.
    pub text: Cow<'static, str>,
    line_starts: Vec<usize>,
    /// Where each line starts in the source as it was given, which may have had a byte order mark and CRLF.
    given_line_starts: Vec<usize>,
}

impl File {
    pub fn new(name: String, given: Cow<'static, str>) -> Self {
        let given_line_starts = given_line_starts(&given);
        let text = match given_line_starts[0] {
            0 if !given.contains('\r') => given,
            start => given[start..].replace("\r\n", "\n").replace('\r', "\n").into(),
        };
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { name, path: None, is_shipped: false, text, line_starts, given_line_starts }
    }

    pub fn shipped(name: &str) -> Option<Self> {
        Some(Self { is_shipped: true, ..Self::new(format!("{name}.rules"), shipped::source(name)?.into()) })
    }

    pub fn is_defaults(&self) -> bool {
        self.is_shipped && self.name == "defaults.rules"
    }

    pub fn from_source(name: String, source: &[u8]) -> Result<Self, String> {
        if source.len() > MAX_BYTES {
            return Err(format!("{name} is over the limit of 1 MiB for a rules file"));
        }
        match str::from_utf8(source) {
            Ok(text) => Ok(Self::new(name, text.to_owned().into())),
            Err(_) => Err(format!("cannot read {name}: a rules file must be saved as UTF-8")),
        }
    }

    pub fn read(path: &Path, name: String) -> Result<Self, String> {
        let mut source = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut source))
            .map_err(|error| format!("cannot read {name}: {error}"))?;
        Ok(Self { path: Some(path.to_owned()), ..Self::from_source(name, &source)? })
    }

    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The line and the column, from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.line(offset);
        (line, self.text[self.line_starts[line - 1]..offset].chars().count() + 1)
    }

    /// The whole lines in which a range lies.
    pub fn lines_around(&self, range: Range<usize>) -> Range<usize> {
        let end = self.line_starts.get(self.line(range.end)).copied().unwrap_or(self.text.len());
        self.line_starts[self.line(range.start) - 1]..end
    }

    /// Turns an offset in [`Self::text`] into one in the source as it was given.
    pub fn given_offset(&self, offset: usize) -> usize {
        let index = self.line(offset) - 1;
        self.given_line_starts[index] + offset - self.line_starts[index]
    }
}

fn given_line_starts(given: &str) -> Vec<usize> {
    let first = if given.starts_with('\u{FEFF}') { '\u{FEFF}'.len_utf8() } else { 0 };
    let ends = given.match_indices(['\r', '\n']).filter(|(at, _)| !given[*at..].starts_with("\r\n"));
    std::iter::once(first).chain(ends.map(|(at, _)| at + 1)).collect()
}

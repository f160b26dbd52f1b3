//! Turns inputs into entries, taking archives apart on the way.

use std::{iter, vec};

use super::archive_format::Format;
use super::signature::Peeked;
use super::warc::{self, Archive, Sorter};
use super::{Error, Input, Reader, SkipCounts};

/// A page that is still to be opened, or the reason why there is none.
pub struct Entry {
    /// The position in the list of the input that it comes from.
    pub index: usize,
    /// How much of that input is done with this entry, from 0 to 1.
    pub progress: f64,
    pub(super) state: Result<State, Error>,
}

pub(super) enum State {
    Named(Input),
    Peeked(Input, Peeked),
    Archived(Box<warc::Capture>),
}

impl Entry {
    /// Whether it is a page of an archive.
    pub fn is_archived(&self) -> bool {
        matches!(self.state, Ok(State::Archived(_)))
    }

    /// How many bytes of the page it holds in memory.
    pub fn size(&self) -> usize {
        match &self.state {
            Ok(State::Archived(capture)) => capture.size(),
            Ok(State::Peeked(_, peeked)) => peeked.head.len(),
            _ => 0,
        }
    }
}

/// The iterator of [`Reader::entries`].
pub struct Entries<'r> {
    reader: &'r Reader,
    inputs: iter::Enumerate<vec::IntoIter<Result<Input, Error>>>,
    index: usize,
    archive: Option<Archive>,
    /// There is one for all archives, since a record may go on in the next. `None` before the first.
    sorter: Option<Sorter>,
}

impl<'r> Entries<'r> {
    pub(super) fn new(reader: &'r Reader, inputs: Vec<Result<Input, Error>>) -> Self {
        Self { reader, inputs: inputs.into_iter().enumerate(), index: 0, archive: None, sorter: None }
    }

    /// The sound records so far that gave no entry. `None` if there has been no archive.
    pub fn skipped(&self) -> Option<&SkipCounts> {
        self.sorter.as_ref().map(Sorter::skipped)
    }

    /// The state of a page, or `None` after opening an archive or passing over what a folder holds under such a name.
    fn open(&mut self, input: Input) -> Result<Option<State>, Error> {
        // A folder's pages are left for `Reader::open`, which runs on many threads.
        let may_be_archive = match &input {
            Input::File { found_as: Some(name), .. } => Format::by_name(&name.to_string_lossy()).is_some(),
            Input::File { .. } | Input::Stdin => true,
            Input::Url(_) => false,
        };
        if !(self.reader.archives && may_be_archive) {
            return Ok(Some(State::Named(input)));
        }
        let peeked = super::peek(&input)?;
        let Some(format) = Format::of(&peeked.head, &input.to_string()) else {
            let is_named = !matches!(input, Input::File { found_as: Some(_), .. });
            return Ok(is_named.then(|| State::Peeked(input, peeked)));
        };
        self.archive = Some(Archive::open(&input, format, peeked, self.reader.into())?);
        self.sorter.get_or_insert_with(|| Sorter::new(self.reader.into()));
        Ok(None)
    }

    /// The next page or error of the open archive, which is closed at its end.
    fn next_archived(&mut self) -> Option<Result<State, Error>> {
        let sorter = self.sorter.as_mut()?;
        loop {
            if let Some(capture) = sorter.pop() {
                return Some(capture.map(State::Archived));
            }
            match self.archive.as_mut()?.next() {
                Some(Ok(record)) => sorter.push(record),
                Some(Err(error)) => return Some(Err(error)),
                None => self.archive = None,
            }
        }
    }
}

impl Iterator for Entries<'_> {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        let state = loop {
            if let Some(state) = self.next_archived() {
                break state;
            }
            let Some((index, input)) = self.inputs.next() else {
                self.sorter.as_mut()?.finish();
                break self.next_archived()?;
            };
            self.index = index;
            if let Some(state) = input.and_then(|input| self.open(input)).transpose() {
                break state;
            }
        };
        Some(Entry {
            index: self.index,
            progress: self.archive.as_ref().map_or(1.0, Archive::progress),
            state,
        })
    }
}

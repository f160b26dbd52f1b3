//! Reads files, folders, standard input, URLs and WARC archives as one sequence of pages.
//!
//! Reading has three steps, so that the slow one can run on many threads: [`list`] names the inputs,
//! [`Reader::entries`] takes archives apart in order, and [`Reader::open`] reads, fetches or decompresses one entry.
//!
//! ```no_run
//! use normalizer_tools::input::{self, Reader};
//!
//! let reader = Reader::default();
//! for entry in reader.entries(input::list(&["site".into(), "crawl.warc.gz".into()], None)) {
//!     let mut page = reader.open(entry)?;
//!     let bytes = page.read_all()?;
//!     println!("{}: {} bytes", page.name, bytes.len());
//! }
//! # Ok::<(), input::Error>(())
//! ```

mod error;
#[cfg(feature = "fetch")]
mod fetch;
mod http;
mod list;
mod page;
mod signature;
mod warc;

use std::fs::File;
use std::io;
use std::iter;
use std::path::PathBuf;
use std::time::Duration;

pub use error::{Error, Problem};
pub use list::{Input, Skipped, list, list_sources, without_credentials};
pub use page::{Page, Response};
use signature::Peeked;

/// How inputs are read. The default has the limits of the command.
#[derive(Debug)]
pub struct Reader {
    /// Whether input with the signature of an image, PDF or other binary format is refused.
    pub refuses_binary: bool,
    /// Whether WARC archives are taken apart. If not, they are refused.
    pub archives: bool,
    /// The most bytes that a fetched or archived body may have, also after decompression.
    pub max_body: u64,
    /// The time allowed for one URL, with all its redirects and its body.
    pub timeout: Duration,
    /// The `User-Agent` header.
    pub user_agent: String,
    /// A PEM file of the certificate authorities to trust, in place of Mozilla's.
    pub ca_file: Option<PathBuf>,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            refuses_binary: true,
            archives: true,
            max_body: 256 << 20,
            timeout: Duration::from_secs(30),
            user_agent: concat!("normalizer/", env!("CARGO_PKG_VERSION")).to_owned(),
            ca_file: None,
        }
    }
}

/// A page that is still to be opened, or the reason why there is none.
pub struct Entry {
    /// The position in the list of the input that it comes from.
    pub index: usize,
    /// How much of that input is done with this entry, from 0 to 1.
    pub progress: f64,
    state: Result<State, Error>,
}

enum State {
    Named(Input),
    Peeked(Input, Peeked),
    Archived(warc::Record),
}

impl Entry {
    /// Whether it is a page of an archive.
    pub fn is_archived(&self) -> bool {
        matches!(self.state, Ok(State::Archived(_)))
    }

    /// How many bytes of the page it holds in memory.
    pub fn size(&self) -> usize {
        match &self.state {
            Ok(State::Archived(record)) => record.size(),
            Ok(State::Peeked(_, peeked)) => peeked.head.len(),
            _ => 0,
        }
    }
}

impl Reader {
    /// One entry for each input, in order, except that an archive gives one for each HTML response and each
    /// damaged record.
    pub fn entries(&self, inputs: Vec<Result<Input, Error>>) -> impl Iterator<Item = Entry> {
        let mut inputs = inputs.into_iter().enumerate();
        let mut archive: Option<(usize, warc::Archive)> = None;
        iter::from_fn(move || {
            loop {
                if let Some((index, records)) = &mut archive {
                    if let Some(record) = records.next() {
                        let state = record.map(State::Archived);
                        return Some(Entry { index: *index, progress: records.progress(), state });
                    }
                    archive = None;
                }
                let (index, input) = inputs.next()?;
                match input.and_then(|input| self.look_for_archive(input)) {
                    Ok(State::Peeked(input, peeked)) if peeked.is_archive(&input) => {
                        archive = Some((index, warc::Archive::new(&input, peeked, self.max_body)));
                    }
                    state => return Some(Entry { index, progress: 1.0, state }),
                }
            }
        })
    }

    /// Only what the user named can be an archive, so the files of a folder are left for [`Reader::open`].
    fn look_for_archive(&self, input: Input) -> Result<State, Error> {
        if self.archives && matches!(input, Input::Stdin | Input::File { found_as: None, .. }) {
            let peeked = peek(&input)?;
            return Ok(State::Peeked(input, peeked));
        }
        Ok(State::Named(input))
    }

    /// Opens, fetches or decompresses an entry, and refuses one that is not a page.
    pub fn open(&self, entry: Entry) -> Result<Page, Error> {
        let page = match entry.state? {
            State::Named(Input::Url(url)) => self.fetch(&url)?,
            State::Named(input) => peek(&input).map(|peeked| Page::local(input, peeked))?,
            State::Peeked(input, peeked) => Page::local(input, peeked),
            State::Archived(record) => record.into_page(self.max_body)?,
        };
        match signature::refusal(page.body.first_bytes()) {
            Some(Problem::Binary(_)) if !self.refuses_binary => Ok(page),
            Some(problem) => Err(Error::new(page.name, problem)),
            None => Ok(page),
        }
    }

    #[cfg(not(feature = "fetch"))]
    fn fetch(&self, url: &url::Url) -> Result<Page, Error> {
        let problem = Problem::Fetch("this build cannot fetch: it lacks the `fetch` feature".into());
        Err(Error::new(without_credentials(url.clone()), problem))
    }
}

fn peek(input: &Input) -> Result<Peeked, Error> {
    let peeked = match input.path() {
        Some(path) => File::open(path).and_then(Peeked::new),
        None => Peeked::new(io::stdin()),
    };
    peeked.map_err(|error| Error::new(input, error.into()))
}

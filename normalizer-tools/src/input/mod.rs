//! Reads files, folders, standard input, URLs and WARC archives as one sequence of pages.
//!
//! Reading has three steps, so that the slow one can run on many threads: [`list`] names the inputs,
//! [`Reader::entries`] takes archives apart in order, and [`Reader::open`] reads, fetches or decompresses one entry.
//!
//! ```no_run
//! use normalizer_tools::input::{self, Reader};
//!
//! let reader = Reader::default();
//! for entry in reader.entries(input::list_with_archives(&["site".into(), "crawl.warc.gz".into()])) {
//!     let mut page = reader.open(entry)?;
//!     let bytes = page.read_all()?;
//!     println!("{}: {} bytes", page.name, bytes.len());
//! }
//! # Ok::<(), input::Error>(())
//! ```

mod archive_format;
mod coding;
mod compression;
mod entries;
mod error;
#[cfg(feature = "fetch")]
mod fetch;
mod list;
mod media;
mod page;
mod signature;
mod warc;

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use entries::State;
pub use entries::{Entries, Entry};
pub use error::{Error, Problem};
pub use list::{
    Input, Skipped, list, list_sources, list_with_archives, list_with_templates, without_credentials,
};
pub use media::MediaType;
pub use page::{Page, Response};
use signature::Peeked;
pub use warc::{Skip, SkipCounts};

/// How inputs are read. The default has the limits of the command.
#[derive(Debug)]
pub struct Reader {
    /// Whether input with the signature of an image, PDF or other binary format is refused.
    pub refuses_binary: bool,
    /// Whether WARC archives are taken apart. If not, they are refused.
    pub archives: bool,
    /// What every page is taken for, whatever its name or HTTP says. A body without a type is then a page
    /// however it begins.
    pub media_type: Option<MediaType>,
    /// The most bytes that a fetched or archived body may have, also after decompression.
    pub max_body: u64,
    /// The time allowed for one URL, with all its redirects, its body and the decompression of that.
    pub timeout: Duration,
    /// The `User-Agent` header.
    pub user_agent: String,
    /// A PEM file of the certificate authorities to trust, in place of the system's.
    pub ca_file: Option<PathBuf>,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            refuses_binary: true,
            archives: true,
            media_type: None,
            max_body: 256 << 20,
            timeout: Duration::from_secs(30),
            user_agent: concat!("normalizer/", env!("CARGO_PKG_VERSION")).to_owned(),
            ca_file: None,
        }
    }
}

impl Reader {
    /// One entry for each input, in order, except that an archive gives one for each page and each damaged record.
    pub fn entries(&self, inputs: Vec<Result<Input, Error>>) -> Entries<'_> {
        Entries::new(self, inputs)
    }

    /// Opens, fetches or decompresses an entry, and refuses one that is not a page.
    pub fn open(&self, entry: Entry) -> Result<Page, Error> {
        let mut page = match entry.state? {
            State::Named(Input::Url(url)) => self.fetch(&url)?,
            State::Named(input) => peek(&input).map(|peeked| Page::local(input, peeked))?,
            State::Peeked(input, peeked) => Page::local(input, peeked),
            State::Archived(capture) => capture.into_page(self.max_body)?,
        };
        page.media_type = self.media_type.unwrap_or(page.media_type);
        match signature::refusal(&page.body) {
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

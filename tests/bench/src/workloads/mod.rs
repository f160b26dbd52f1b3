//! The documents that are measured.

mod soup;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, bail};
use normalizer::{Decoding, Encoding, EncodingSource, Event};
use normalizer_tests::shared;

/// Does its whole job on one document, freeing what it allocated.
pub type Contender = Box<dyn FnMut(&Document)>;

/// Every workload, in the order of the tables.
pub const NAMES: [&str; 13] = [
    "raw",
    "modern",
    "std-docs",
    "legacy",
    "authored",
    "soup",
    "fragments",
    "tiny",
    "encoded",
    "guessed",
    "apache",
    "sqlite",
    "postgresql",
];

/// Large folders are sampled evenly down to about this size.
const SAMPLE_BYTES: u64 = 6_000_000;
const CHUNK: usize = 4096;
const FRAGMENTS: usize = 3_000;

pub struct Workload {
    pub documents: Vec<Document>,
    /// Calls per reading of the clock: more than one where a call is shorter than the reading.
    pub calls: u32,
}

pub struct Document {
    pub text: String,
    /// Its bytes, and how they were read. Made-up documents have none.
    pub stored: Option<(Vec<u8>, Decoding)>,
}

impl Document {
    /// Its text in the chunks that a stream is fed.
    pub fn chunks(&self) -> impl Iterator<Item = &str> {
        let mut rest = &*self.text;
        std::iter::from_fn(move || {
            let chunk;
            (chunk, rest) = rest.split_at(rest.floor_char_boundary(CHUNK));
            (!chunk.is_empty()).then_some(chunk)
        })
    }
}

impl Workload {
    /// The nanoseconds that each document takes in one round.
    pub fn time(&self, contender: &mut Contender) -> Vec<u64> {
        let time = |document| {
            let start = Instant::now();
            (0..self.calls).for_each(|_| contender(document));
            start.elapsed().as_nanos() as u64
        };
        self.documents.iter().map(time).collect()
    }

    pub fn bytes(&self) -> usize {
        self.documents.iter().map(|document| document.text.len()).sum()
    }
}

/// Each document's best time so far. Their sum is steady where the time of a whole round is not.
pub struct Best {
    nanoseconds: Vec<u64>,
    bytes: usize,
}

impl Best {
    pub fn new(workload: &Workload) -> Self {
        Self {
            nanoseconds: vec![u64::MAX; workload.documents.len()],
            bytes: workload.bytes() * workload.calls as usize,
        }
    }

    pub fn keep(&mut self, round: &[u64]) {
        self.nanoseconds.iter_mut().zip(round).for_each(|(best, &time)| *best = time.min(*best));
    }

    pub fn megabytes_per_second(&self) -> f64 {
        1000.0 * self.bytes as f64 / self.nanoseconds.iter().sum::<u64>() as f64
    }
}

/// The workload of that name. It has no documents if its pages are not installed.
pub fn named(name: &str) -> Result<Workload> {
    let made_up = |text| Document { text, stored: None };
    let documents = match name {
        "soup" => read("modern")?.iter().map(|page| made_up(soup::from_page(&page.text))).collect(),
        "fragments" => fragments(&read("modern")?)?.into_iter().map(made_up).collect(),
        "tiny" => vec![made_up("<p>Hello <b>world</b>!".into())],
        "encoded" => in_legacy_encodings(EncodingSource::Declaration)?,
        "guessed" => in_legacy_encodings(EncodingSource::Guess)?,
        _ => read(name)?,
    };
    Ok(Workload { documents, calls: if name == "tiny" { 10_000 } else { 1 } })
}

/// The files of a workload that is a folder.
pub fn files(name: &str) -> Result<Vec<PathBuf>> {
    let folder = match name {
        "raw" => return Ok(pages(&shared::path(name))),
        "modern" | "legacy" | "authored" | "multilingual" => {
            return Ok(pages(&shared::path("corpus").join(name)));
        }
        "std-docs" => {
            let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output()?.stdout;
            Path::new(str::from_utf8(&sysroot)?.trim()).join("share/doc/rust/html/std")
        }
        "apache" => "/usr/share/doc/apache2-doc".into(),
        "sqlite" => "/usr/share/doc/sqlite3".into(),
        "postgresql" => "/usr/share/doc/postgresql-doc-15".into(),
        _ => bail!("no workload is named {name}; there are {}", NAMES.join(", ")),
    };
    let all = if folder.exists() { pages(&folder) } else { Vec::new() };
    let bytes: u64 = all.iter().map(|file| Ok(file.metadata()?.len())).sum::<Result<_>>()?;
    Ok(all.into_iter().step_by(1 + (bytes / SAMPLE_BYTES) as usize).collect())
}

fn pages(folder: &Path) -> Vec<PathBuf> {
    shared::files(folder, "html")
}

fn read(name: &str) -> Result<Vec<Document>> {
    let document = |file: &PathBuf| {
        let bytes = fs::read(file)?;
        let (text, decoding) = normalizer::decode(&bytes, None);
        Ok(Document { text: text.into_owned(), stored: Some((bytes, decoding)) })
    };
    files(name)?.iter().map(document).collect()
}

/// The corpus pages that are not UTF-8, as this source tells.
fn in_legacy_encodings(source: EncodingSource) -> Result<Vec<Document>> {
    let is_wanted = |Document { stored, .. }: &Document| {
        stored.as_ref().is_some_and(|(_, found)| found.encoding != Encoding::UTF_8 && found.source == source)
    };
    Ok([read("multilingual")?, read("legacy")?].into_iter().flatten().filter(is_wanted).collect())
}

/// Whole elements of 200 to 2,000 bytes, cut from the pages as they stand there.
fn fragments(pages: &[Document]) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for page in pages {
        let (mut starts, mut taken_until) = (Vec::new(), 0);
        normalizer::presets::WHATWG.options().events(&page.text, &mut |event: Event<'_>| match event {
            Event::Start(element) => starts.push(element.span().start),
            Event::End(element) => {
                let span = starts.pop().unwrap_or(0)..element.span().end;
                let is_prose = ["p", "div", "ul", "ol", "blockquote", "table"].contains(&element.name());
                if is_prose
                    && element.source().is_some()
                    && span.start >= taken_until
                    && (200..=2000).contains(&span.len())
                {
                    taken_until = span.end;
                    all.push(page.text[span].to_owned());
                }
            }
            _ => {}
        })?;
    }
    let step = 1 + all.len() / FRAGMENTS;
    Ok(all.into_iter().step_by(step).collect())
}

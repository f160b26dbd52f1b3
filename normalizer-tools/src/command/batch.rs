//! Runs one job over every page: on all cores, with results and messages in the order of the input.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread;

use crate::input::{self, Entry, Input, MediaType, Page, Reader, Skipped};
use ignore::gitignore::GitignoreBuilder;
use normalizer::{Decoding, Doubt, Normalizer, Syntax};

use super::args::{Archives, Authored, Folders, Pages};
use super::complaints;
use super::console::{self, Failure, counted};
use super::parallel::{self, Seats, Weight};
use super::reporter::{Outcome, Report, Reporter, Settings, Tally};

/// The pages of one run, and how to read them.
pub struct Batch {
    pub inputs: Vec<Result<Input, input::Error>>,
    pub reader: Reader,
    pub jobs: Option<NonZeroUsize>,
    /// Whether the arguments were several, or a folder.
    pub is_many: bool,
    pub allow_damaged: bool,
    /// What stands between the outputs of two pages.
    pub separator: &'static str,
    pub quiet: bool,
}

impl Batch {
    /// `skip` is a subfolder to leave out of walks.
    pub fn new(args: &Pages, skip: Option<&Path>) -> Self {
        Self::with_inputs(args, input::list(&args.inputs, skip))
    }

    /// A batch whose folders give only a project's own files, unless the user wants all.
    pub fn of_sources(args: &Pages, skip: Option<&Path>, folders: &Folders) -> Self {
        if folders.no_ignore {
            return Self::new(args, skip);
        }
        let (inputs, skipped) = input::list_sources(&args.inputs, skip);
        Self::after_skipping(args, inputs, skipped)
    }

    /// The same with templates, and without what the user excludes.
    pub fn of_authored(args: &Pages, authored: &Authored) -> Result<Self, Failure> {
        let (mut patterns, invalid) = (GitignoreBuilder::new(""), |error| Failure::about("--exclude", error));
        for pattern in &authored.exclude {
            patterns.add_line(None, pattern.trim_start_matches("./")).map_err(invalid)?;
        }
        let patterns = patterns.build().map_err(invalid)?;
        let is_excluded =
            |file: &Path| file.ancestors().any(|path| patterns.matched(path, path != file).is_ignore());
        let (inputs, skipped) = input::list_with_templates(&args.inputs, authored.folders.no_ignore);
        let mut batch = Self::after_skipping(args, inputs, skipped);
        batch.inputs.retain(|input| match input {
            Ok(Input::File { path, found_as }) => {
                !is_excluded(path) && !found_as.as_deref().is_some_and(is_excluded)
            }
            _ => true,
        });
        Ok(batch)
    }

    fn after_skipping(args: &Pages, inputs: Vec<Result<Input, input::Error>>, skipped: Skipped) -> Self {
        let Skipped { folders, pages, .. } = skipped;
        let counts = [(folders, "folder"), (pages, "page")].into_iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts.map(|(count, noun)| counted(count, noun)).collect();
        if !counts.is_empty() && (!args.quiet || inputs.is_empty()) {
            console::note(&format!(
                "skipped {} (hidden, node_modules or ignored by git); --no-ignore takes them too",
                counts.join(" and ")
            ));
        }
        Self::with_inputs(args, inputs)
    }

    fn with_inputs(args: &Pages, inputs: Vec<Result<Input, input::Error>>) -> Self {
        let defaults = Reader::default();
        let reader = Reader {
            refuses_binary: args.parsing.encoding.is_none(),
            archives: false,
            media_type: args.parsing.syntax.map(|syntax| match syntax {
                Syntax::Xhtml => MediaType::Xhtml,
                _ => MediaType::Html,
            }),
            max_body: args.limits.max_body.map_or(defaults.max_body, |size| size as u64),
            timeout: args.fetching.timeout.unwrap_or(defaults.timeout),
            user_agent: args.fetching.user_agent.clone().unwrap_or(defaults.user_agent),
            ca_file: args.fetching.ca_file.as_ref().filter(|path| !path.is_empty()).map(PathBuf::from),
        };
        if inputs.is_empty() {
            console::warn("found no .html, .htm, .shtml, .xhtml or .xht file; other files must be named");
        }
        let is_one = matches!(
            inputs[..],
            [Ok(Input::File { found_as: None, .. } | Input::Stdin | Input::Url(_)) | Err(_)]
        );
        let is_many = args.inputs.len() > 1 || !is_one;
        Self {
            inputs,
            reader,
            jobs: args.jobs,
            is_many,
            allow_damaged: false,
            separator: "",
            quiet: args.quiet,
        }
    }

    /// A batch that takes WARC archives apart.
    pub fn with_archives(args: &Pages, archives: &Archives) -> Self {
        let mut batch = Self::with_inputs(args, input::list_with_archives(&args.inputs));
        batch.reader.archives = true;
        batch.allow_damaged = archives.allow_damaged;
        batch
    }

    /// Like [`Self::run`], for a job that wants each page's text and how it was decoded, and adds to its output.
    pub fn run_on_text<T: Send>(
        self,
        normalizer: &Normalizer<'_>,
        job: impl Fn(&Page, &str, Decoding, &mut Vec<u8>) -> Result<T, Failure> + Sync,
        collect: impl FnMut(T) + Send,
    ) -> Tally {
        let decode_first = |mut page: Page, report: &mut Report| {
            let bytes = page.read_all()?;
            let (html, decoding) = page.options(normalizer).decode(&bytes);
            // Crawls are full of such pages, and their user can mend none of them.
            if page.input.is_some() {
                report.warnings.extend(complaints::encoding_warnings(&page, &decoding));
            } else {
                report.is_blind_guess = matches!(decoding.doubt, Some(Doubt::BlindGuess { .. }));
            }
            job(&page, &html, decoding, &mut report.output)
        };
        self.run(decode_first, collect)
    }

    /// Calls `job` for each page on any thread, and `collect` for its results in order.
    /// A page that fails is reported and does not stop the others.
    pub fn run<T: Send>(
        self,
        job: impl Fn(Page, &mut Report) -> Result<T, Failure> + Sync,
        collect: impl FnMut(T) + Send,
    ) -> Tally {
        self.run_and_wait(job, 0, Ok, collect)
    }

    /// Like [`Self::run`], with a last step that mostly waits. Up to `waiters` pages may be in that step
    /// without counting as jobs.
    pub fn run_and_wait<W, T: Send>(
        self,
        job: impl Fn(Page, &mut Report) -> Result<W, Failure> + Sync,
        waiters: usize,
        wait: impl Fn(W) -> Result<T, Failure> + Sync,
        mut collect: impl FnMut(T) + Send,
    ) -> Tally {
        let jobs = match self.jobs {
            _ if !self.is_many && !self.reader.archives => 1,
            jobs => jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
        };
        let (threads, seats) = (jobs.saturating_add(waiters), Seats::new(jobs));
        let mut reporter = Reporter::new(Settings {
            inputs: self.inputs.len(),
            is_many: self.is_many,
            allow_damaged: self.allow_damaged,
            separator: self.separator,
            quiet: self.quiet,
        });
        let work = |entry: Entry| {
            let position = entry.index as f64 + entry.progress;
            let mut report = Report::default();
            let is_archived = entry.is_archived();
            let result = seats.with_one(|| job(self.reader.open(entry)?, &mut report));
            let result = result.and_then(&wait).map_err(|failure| match failure {
                // Every large crawl has an image sent as HTML, or a page past a limit.
                Failure::Message(message) if is_archived => Failure::Damaged(message),
                failure => failure,
            });
            Outcome { position, is_archived, report, result }
        };
        let mut entries = self.reader.entries(self.inputs);
        parallel::map_in_order(&mut entries, threads, work, |outcome| {
            reporter.deliver(outcome, &mut collect)
        });
        reporter.finish(entries.skipped())
    }
}

impl Weight for Entry {
    fn weight(&self) -> usize {
        self.size()
    }
}

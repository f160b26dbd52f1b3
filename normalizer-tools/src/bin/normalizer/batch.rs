//! Runs one job over every page: on all cores, with results and messages in the order of the input.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use normalizer_tools::input::{self, Entry, Input, Page, Reader};
use normalizer_tools::parallel::{self, Weight};

use crate::args::Pages;
use crate::console::{self, Failure, Status, counted};

/// A run that is over sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(200);
/// The bar's steps for each input, so that it also moves within an archive.
const BAR_STEPS: f64 = 1000.0;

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
    quiet: bool,
}

/// What a job has to say about one page.
#[derive(Default)]
pub struct Report {
    pub output: Vec<u8>,
    pub warnings: Vec<String>,
}

/// How a run went.
#[derive(Default)]
pub struct Tally {
    pub pages: usize,
    pub status: Status,
    failed: usize,
    damaged: usize,
    wants_summary: bool,
}

impl Batch {
    /// `skip` is a subfolder to leave out of walks.
    pub fn new(args: &Pages, skip: Option<&Path>) -> Self {
        let defaults = Reader::default();
        let reader = Reader {
            refuses_binary: args.parsing.encoding.is_none(),
            archives: false,
            max_body: args.limits.max_body.map_or(defaults.max_body, |size| size as u64),
            timeout: args.fetching.timeout.unwrap_or(defaults.timeout),
            user_agent: args.fetching.user_agent.clone().unwrap_or(defaults.user_agent),
            ca_file: args.fetching.ca_file.as_ref().filter(|path| !path.is_empty()).map(PathBuf::from),
        };
        let inputs = input::list(&args.inputs, skip);
        if inputs.is_empty() {
            console::warn("found no .html, .htm or .xhtml file; other files, archives too, must be named");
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

    /// Calls `job` for each page on any thread, and `collect` for its results in order.
    /// A page that fails is reported and does not stop the others.
    pub fn run<T: Send>(
        self,
        job: impl Fn(Page, &mut Report) -> Result<T, Failure> + Sync,
        mut collect: impl FnMut(T) + Send,
    ) -> Tally {
        let threads = match self.jobs {
            _ if !self.is_many && !self.reader.archives => 1,
            jobs => jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
        };
        let mut desk = Desk::new(&self);
        let work = |entry: Entry| {
            let position = entry.index as f64 + entry.progress;
            let mut report = Report::default();
            let is_archived = entry.is_archived();
            let page = self.reader.open(entry).map_err(Failure::from);
            let result = page.and_then(|page| job(page, &mut report)).map_err(|failure| match failure {
                // Every large crawl has an image sent as HTML, or a page past a limit.
                Failure::Message(message) if is_archived => Failure::Damaged(message),
                failure => failure,
            });
            Outcome { position, is_archived, report, result }
        };
        let entries = self.reader.entries(self.inputs);
        parallel::map_in_order(entries, threads, work, |outcome| desk.deliver(outcome, &mut collect));
        desk.finish()
    }
}

struct Outcome<T> {
    position: f64,
    is_archived: bool,
    report: Report,
    result: Result<T, Failure>,
}

impl<T> Weight for Outcome<T> {
    fn weight(&self) -> usize {
        self.report.output.capacity()
    }
}

/// Where outcomes arrive, one at a time. It keeps standard output, messages and the bar out of each other's way.
struct Desk {
    stdout: BufWriter<Stdout>,
    is_terminal: bool,
    separator: &'static str,
    has_written: bool,
    bar: Option<ProgressBar>,
    bar_due: Option<Instant>,
    inputs: usize,
    allow_damaged: bool,
    quiet: bool,
    tally: Tally,
}

impl Desk {
    fn new(batch: &Batch) -> Self {
        Self {
            stdout: BufWriter::with_capacity(64 << 10, io::stdout()),
            is_terminal: io::stdout().is_terminal(),
            separator: batch.separator,
            has_written: false,
            bar: None,
            bar_due: (!batch.quiet && io::stderr().is_terminal()).then(|| Instant::now() + BAR_DELAY),
            inputs: batch.inputs.len(),
            allow_damaged: batch.allow_damaged,
            quiet: batch.quiet,
            tally: Tally { wants_summary: batch.is_many, ..Tally::default() },
        }
    }

    fn deliver<T>(&mut self, outcome: Outcome<T>, collect: impl FnOnce(T)) -> ControlFlow<()> {
        let Outcome { position, is_archived, report, result } = outcome;
        self.tally.wants_summary |= is_archived;
        let failure = result.map(collect).err();
        self.tally.pages += usize::from(failure.is_none());
        // Output on the terminal shows progress by itself, and the bar would overwrite an unfinished line.
        if self.is_terminal && !report.output.is_empty() {
            self.bar_due = None;
            self.bar.take().inspect(|bar| bar.finish_and_clear());
        }
        for warning in &report.warnings {
            self.beside_bar(|| console::warn(warning));
        }
        if let Some(failure) = self.write(&report.output).err().map(Failure::Stdout).or(failure) {
            self.fail(&failure)?;
        }
        self.advance(position);
        ControlFlow::Continue(())
    }

    fn write(&mut self, output: &[u8]) -> io::Result<()> {
        if output.is_empty() {
            return Ok(());
        }
        if std::mem::replace(&mut self.has_written, true) {
            self.stdout.write_all(self.separator.as_bytes())?;
        }
        self.stdout.write_all(output)?;
        if self.is_terminal { self.stdout.flush() } else { Ok(()) }
    }

    fn fail(&mut self, failure: &Failure) -> ControlFlow<()> {
        let status = self.beside_bar(|| failure.report());
        if !(self.allow_damaged && matches!(failure, Failure::Damaged(_))) {
            self.tally.status = self.tally.status.max(status);
        }
        match failure {
            Failure::Stdout(_) => {
                self.quiet = true;
                // What is still buffered would fail a second time.
                drop(std::mem::replace(&mut self.stdout, BufWriter::new(io::stdout())).into_parts());
                return ControlFlow::Break(());
            }
            Failure::Damaged(_) => self.tally.damaged += 1,
            _ => self.tally.failed += 1,
        }
        ControlFlow::Continue(())
    }

    fn beside_bar<T>(&self, say: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(say),
            None => say(),
        }
    }

    fn advance(&mut self, position: f64) {
        if self.tally.wants_summary && self.bar_due.take_if(|due| *due <= Instant::now()).is_some() {
            // An archive on a pipe has no known length.
            let template =
                if position > 0.0 { "{bar:40} {percent:>3}%  {msg}, {eta} left" } else { "{spinner} {msg}" };
            let style = ProgressStyle::with_template(template).expect("the templates are valid");
            self.bar = Some(ProgressBar::new(self.inputs as u64 * BAR_STEPS as u64).with_style(style));
        }
        if let Some(bar) = &self.bar {
            bar.set_position((position * BAR_STEPS) as u64);
            bar.set_message(counted(self.tally.pages, "page"));
        }
    }

    fn finish(mut self) -> Tally {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
        if self.has_written
            && let Err(cause) = self.stdout.flush()
        {
            let _ = self.fail(&Failure::Stdout(cause));
        }
        self.tally.wants_summary = !self.quiet && (self.tally.wants_summary || self.tally.damaged > 0);
        self.tally
    }
}

impl Tally {
    /// After more than one page, prints a line such as `12 pages, 3 changed, 1 failed`.
    pub fn summarize(&self, detail: Option<String>) -> Status {
        let parts = [
            Some(counted(self.pages, "page")),
            detail,
            (self.failed > 0).then(|| format!("{} failed", self.failed)),
            (self.damaged > 0).then(|| format!("{} skipped", counted(self.damaged, "damaged record"))),
        ];
        if self.wants_summary {
            console::note(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        }
        self.status
    }
}

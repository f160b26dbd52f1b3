//! Reports the outcomes of a batch's pages, one at a time. The reporter keeps standard output, messages and the
//! progress bar out of each other's way.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::input::SkipCounts;
use indicatif::{ProgressBar, ProgressStyle};

use super::console::{self, Failure, Status, counted};
use super::parallel::Weight;

/// A run that is over sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(200);
/// The bar's steps for each input, so that it also moves within an archive.
const BAR_STEPS: f64 = 1000.0;

/// What a job has to say about one page.
#[derive(Default)]
pub struct Report {
    pub output: Vec<u8>,
    pub warnings: Vec<String>,
    /// The page is archived, and its encoding was guessed without its country.
    pub is_blind_guess: bool,
}

/// What became of one page.
pub struct Outcome<T> {
    /// How many of the inputs are done with it; an archive is done by fractions.
    pub position: f64,
    pub is_archived: bool,
    pub report: Report,
    pub result: Result<T, Failure>,
}

impl<T> Weight for Outcome<T> {
    fn weight(&self) -> usize {
        self.report.output.capacity()
    }
}

/// What a reporter has to know about its batch.
pub struct Settings {
    /// How many inputs the progress bar spans.
    pub inputs: usize,
    /// Whether the arguments were several, or a folder. Such a run gets a bar and a summary.
    pub is_many: bool,
    pub allow_damaged: bool,
    /// What stands between the outputs of two pages.
    pub separator: &'static str,
    pub quiet: bool,
}

pub struct Reporter {
    settings: Settings,
    stdout: BufWriter<Stdout>,
    is_terminal: bool,
    has_written: bool,
    bar: Option<ProgressBar>,
    bar_due: Option<Instant>,
    tally: Tally,
}

impl Reporter {
    pub fn new(settings: Settings) -> Self {
        Self {
            stdout: BufWriter::with_capacity(64 << 10, io::stdout()),
            is_terminal: io::stdout().is_terminal(),
            has_written: false,
            bar: None,
            bar_due: (!settings.quiet && io::stderr().is_terminal()).then(|| Instant::now() + BAR_DELAY),
            tally: Tally { wants_summary: settings.is_many, ..Tally::default() },
            settings,
        }
    }

    pub fn deliver<T>(&mut self, outcome: Outcome<T>, collect: impl FnOnce(T)) -> ControlFlow<()> {
        let Outcome { position, is_archived, report, result } = outcome;
        self.tally.wants_summary |= is_archived;
        let failure = result.map(collect).err();
        self.tally.pages += usize::from(failure.is_none());
        self.tally.blind_guesses += usize::from(failure.is_none() && report.is_blind_guess);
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
            self.stdout.write_all(self.settings.separator.as_bytes())?;
        }
        self.stdout.write_all(output)?;
        if self.is_terminal { self.stdout.flush() } else { Ok(()) }
    }

    fn fail(&mut self, failure: &Failure) -> ControlFlow<()> {
        let status = self.beside_bar(|| failure.report());
        if !(self.settings.allow_damaged && matches!(failure, Failure::Damaged(_))) {
            self.tally.status = self.tally.status.max(status);
        }
        match failure {
            Failure::Stdout(_) => {
                self.settings.quiet = true;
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
            self.bar =
                Some(ProgressBar::new(self.settings.inputs as u64 * BAR_STEPS as u64).with_style(style));
        }
        if let Some(bar) = &self.bar {
            bar.set_position((position * BAR_STEPS) as u64);
            bar.set_message(counted(self.tally.pages, "page"));
        }
    }

    /// `skipped` is `None` if there was no archive.
    pub fn finish(mut self, skipped: Option<&SkipCounts>) -> Tally {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
        if self.has_written
            && let Err(cause) = self.stdout.flush()
        {
            let _ = self.fail(&Failure::Stdout(cause));
        }
        self.tally.wants_summary = !self.settings.quiet && (self.tally.wants_summary || skipped.is_some());
        self.tally.skipped = skipped.cloned().unwrap_or_default();
        self.tally
    }
}

/// How a run went.
#[derive(Default)]
pub struct Tally {
    pub pages: usize,
    pub status: Status,
    failed: usize,
    damaged: usize,
    blind_guesses: usize,
    skipped: SkipCounts,
    wants_summary: bool,
}

impl Tally {
    /// After more than one page, prints a line such as `12 pages, 3 changed, 1 failed`.
    pub fn summarize(&self, detail: Option<String>) -> Status {
        let parts = [
            Some(counted(self.pages, "page")),
            detail,
            (self.blind_guesses > 0).then(|| format!("{} in a guessed encoding", self.blind_guesses)),
            (self.failed > 0).then(|| format!("{} failed", self.failed)),
            (self.damaged > 0).then(|| format!("{} skipped", counted(self.damaged, "damaged record"))),
            self.skipped_records(),
        ];
        if self.wants_summary {
            console::note(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        }
        self.status
    }

    /// Such as `5 records skipped (3 not HTML, 2 request)`.
    fn skipped_records(&self) -> Option<String> {
        let reasons: Vec<_> =
            self.skipped.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        let records =
            counted(self.skipped.values().sum(), if self.damaged > 0 { "other record" } else { "record" });
        (!reasons.is_empty()).then(|| format!("{records} skipped ({})", reasons.join(", ")))
    }
}

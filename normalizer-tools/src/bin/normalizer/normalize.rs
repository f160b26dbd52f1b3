//! The main job: pages in, normalized pages out.

use std::io::{self, Read, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use normalizer::{Decoding, Layout, Normalizer};
use normalizer_tools::input::Page;

use crate::args::{Format, Output, Pages};
use crate::batch::Batch;
use crate::console::{Failure, Status};
use crate::desk::Report;
use crate::printable::printable;
use crate::targets::{Target, Targets};
use crate::update::Update;
use crate::{parsing, rewrite};

const CHUNK: usize = 64 << 10;

pub fn run(pages: &Pages, args: &Output) -> Result<Status, Failure> {
    let job = Job {
        normalizer: with_form(parsing::normalizer(pages)?, args),
        args,
        has_printed: AtomicBool::new(false),
    };
    // Replacing the file behind /dev/stdout would undo a shell's `>>`.
    let output =
        args.output.as_deref().filter(|path| *path != Path::new("-") && *path != Path::new("/dev/stdout"));
    let mut batch = Batch::new(pages, output);
    let is_printed = output.is_none() && !args.write && !args.check;
    let mut targets = Targets::default();
    if is_printed {
        batch.separator = job.separator();
        batch.jobs = if args.stream { Some(NonZeroUsize::MIN) } else { batch.jobs };
    } else if !args.check || args.stream {
        targets = Targets::plan(&mut batch, output)?;
    }

    let mut changed = 0;
    let tally = batch.run(
        |mut page, report| {
            let is_changed = match page.input.as_ref().and_then(|input| targets.get(input)) {
                Some(target) => job.update(&mut page, target, report)?,
                None if args.stream => job.print_stream(&mut page, report).map(|()| false)?,
                None => job.in_memory(&mut page, report)?,
            };
            if args.check && is_changed {
                report.output = format!("{}\n", printable(&page.name)).into();
            }
            Ok(is_changed)
        },
        |is_changed| changed += usize::from(is_changed),
    );
    let verb = if args.check {
        "would change"
    } else if args.write {
        "changed"
    } else {
        "written"
    };
    let status = tally.summarize((!is_printed).then(|| format!("{changed} {verb}")));
    Ok(status.max(Status::found_if(args.check && changed > 0)))
}

fn with_form<'r>(normalizer: Normalizer<'r>, args: &Output) -> Normalizer<'r> {
    let format = match args.format {
        Format::Html => normalizer::Format::Html,
        Format::Xhtml => normalizer::Format::Xhtml,
        Format::Tree => normalizer::Format::Tree,
    };
    let layout = match (args.pretty, args.compact) {
        (true, _) => Layout::Pretty,
        (_, true) => Layout::Compact,
        _ => Layout::Keep,
    };
    normalizer.format(format).layout(layout)
}

struct Job<'a> {
    normalizer: Normalizer<'a>,
    args: &'a Output,
    has_printed: AtomicBool,
}

impl Job<'_> {
    /// A tree ends with a newline. A page does not, since a parser would move it into the body.
    fn ending(&self) -> &'static str {
        if self.args.format == Format::Tree { "\n" } else { "" }
    }

    fn separator(&self) -> &'static str {
        if self.ending().is_empty() { "\n" } else { "" }
    }

    /// Normalizes into the report, or for `--check` only tells whether the page would change.
    fn in_memory(&self, page: &mut Page, report: &mut Report) -> Result<bool, Failure> {
        let bytes = page.read_all()?;
        let (output, decoding) = self.whole(page, &bytes)?;
        report.warnings.extend(parsing::misreading(page, &decoding));
        if self.args.check {
            return Ok(output != bytes);
        }
        report.output = output;
        Ok(false)
    }

    fn print_stream(&self, page: &mut Page, report: &mut Report) -> Result<(), Failure> {
        let mut stdout = io::stdout().lock();
        if self.has_printed.swap(true, Ordering::Relaxed) {
            stdout.write_all(self.separator().as_bytes()).map_err(Failure::Stdout)?;
        }
        let decoding = self.stream(page, stdout, Failure::Stdout)?;
        report.warnings.extend(parsing::misreading(page, &decoding));
        Ok(())
    }

    /// Writes the page to its target, unless that would lose something. Tells whether the target changed.
    fn update(&self, page: &mut Page, target: &Target, report: &mut Report) -> Result<bool, Failure> {
        let is_rewrite = target.is_input && !self.args.check;
        if is_rewrite && let Some(objection) = rewrite::objection(page, self.args.format) {
            return Err(Failure::about(&page.name, objection));
        }
        let shown =
            self.args.output.as_ref().map_or(page.name.clone(), |_| target.path.display().to_string());
        let unwritable = |error| Failure::about(&shown, format_args!("cannot write: {error}"));
        let mut update = Update::new(&target.path, self.args.check).map_err(unwritable)?;
        let decoding = if self.args.stream {
            self.stream(page, &mut update, unwritable)?
        } else {
            let bytes = page.read_all()?;
            let (output, decoding) = self.whole(page, &bytes)?;
            update.write_all(&output).map_err(unwritable)?;
            decoding
        };
        match parsing::misreading(page, &decoding) {
            Some(message) if is_rewrite => {
                return Err(Failure::Message(format!("{message}; the file is left as it is")));
            }
            message => report.warnings.extend(message),
        }
        let doubts = is_rewrite.then(|| rewrite::doubts(page, &decoding, self.args.format));
        let is_changed = update.commit().map_err(unwritable)?;
        report.warnings.extend(doubts.filter(|_| is_changed).unwrap_or_default());
        Ok(is_changed)
    }

    fn whole(&self, page: &Page, bytes: &[u8]) -> Result<(Vec<u8>, Decoding), Failure> {
        let normalized = page.options(&self.normalizer).normalize_bytes(bytes);
        let (output, decoding) = normalized.map_err(|error| parsing::failure(&page.name, &error))?;
        Ok(((output + self.ending()).into(), decoding))
    }

    fn stream(
        &self,
        page: &mut Page,
        output: impl Write,
        unwritable: impl Fn(io::Error) -> Failure,
    ) -> Result<Decoding, Failure> {
        let name = page.name.clone();
        let failure = |error| match error {
            normalizer::Error::Io(error) => unwritable(error),
            error => parsing::failure(&name, &error),
        };
        let mut stream = page.options(&self.normalizer).stream(output);
        let mut chunk = vec![0; CHUNK];
        loop {
            match page.read(&mut chunk) {
                Ok(0) => break,
                Ok(count) => stream.feed_bytes(&chunk[..count]).map_err(failure)?,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Failure::about(&name, error)),
            }
            stream.get_mut().flush().map_err(&unwritable)?;
        }
        let decoding = stream.finish_bytes().map_err(failure)?;
        let mut output = stream.into_inner();
        output.write_all(self.ending().as_bytes()).and_then(|()| output.flush()).map_err(unwritable)?;
        Ok(decoding)
    }
}

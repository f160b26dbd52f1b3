//! The main job: pages in, normalized pages out.

use std::io::{self, Read, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::input::{MediaType, Page};
use normalizer::{Decoding, Encoding, Format, Layout, Normalizer};

use super::args::{Output, Pages};
use super::batch::Batch;
use super::console::{Failure, Status};
use super::newline::{LineEnds, Newlines};
use super::options;
use super::printable::printable;
use super::reporter::Report;
use super::rewrite::{Guard, Original};
use super::targets::{Target, Targets};
use super::update::{Pending, SYNCS_AT_ONCE, Update, cannot_write};
use super::{complaints, convert};

const CHUNK: usize = 64 << 10;
/// How much of a streamed page is kept in memory to tell whether it is a template or a partial.
const STREAM_SAMPLE: usize = 4 << 20;
const LONGEST_BYTE_ORDER_MARK: u64 = 3;

pub fn run(pages: &Pages, args: &Output) -> Result<Status, Failure> {
    let reading = options::reading(pages)?;
    let normalizer = options::normalizer_for(&reading, pages)?.layout(layout(args));
    let job = Job {
        conversion: convert::Job::new(args)?,
        guard: Guard {
            reading,
            normalizer: normalizer.clone(),
            args,
            is_syntax_given: pages.parsing.syntax.is_some(),
        },
        normalizer,
        encoding: pages.parsing.encoding,
        args,
        has_printed: AtomicBool::new(false),
    };
    // Replacing the file behind /dev/stdout would undo a shell's `>>`.
    let output =
        args.output.as_deref().filter(|path| *path != Path::new("-") && *path != Path::new("/dev/stdout"));
    let is_input = |output| pages.inputs.iter().any(|input| is_same_folder(input.as_ref(), output));
    let mut batch = if args.write || args.check || output.is_some_and(is_input) {
        Batch::of_sources(pages, output, &args.folders)
    } else {
        Batch::new(pages, output)
    };
    let is_printed = output.is_none() && !args.write && !args.check;
    let mut targets = Targets::default();
    if is_printed {
        batch.separator = job.separator();
        batch.jobs = if args.stream { Some(NonZeroUsize::MIN) } else { batch.jobs };
    } else if !args.check || args.stream {
        targets =
            Targets::plan(&mut batch, output, job.conversion.as_ref().and_then(convert::Job::extension))?;
    }

    let mut changed = 0;
    let tally = batch.run_and_wait(
        |mut page, report| {
            let (is_changed, pending) = match page.input.as_ref().and_then(|input| targets.get(input)) {
                Some(target) => job.update(&mut page, target, report)?,
                None if args.check => (job.check(&mut page, report)?, None),
                None => (job.print(&mut page, report).map(|()| false)?, None),
            };
            if args.check && is_changed {
                report.output = format!("{}\n", printable(&page.name)).into();
            }
            Ok((is_changed, pending))
        },
        if is_printed || args.check { 0 } else { SYNCS_AT_ONCE },
        |(is_changed, pending)| pending.map_or(Ok(()), Pending::commit).map(|()| is_changed),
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

fn is_same_folder(a: &Path, b: &Path) -> bool {
    a.is_dir() && b.is_dir() && same_file::is_same_file(a, b).unwrap_or(false)
}

fn layout(args: &Output) -> Layout {
    match (args.pretty, args.compact) {
        (true, _) => Layout::Pretty,
        (_, true) => Layout::Compact,
        _ => Layout::Keep,
    }
}

/// What a page's own file has to hold: XHTML if it is read as that, or is named so.
fn type_in_place(page: &Page) -> MediaType {
    page.path()
        .map(MediaType::of_path)
        .filter(|_| page.media_type == MediaType::Html)
        .unwrap_or(page.media_type)
}

struct Job<'a> {
    conversion: Option<convert::Job<'a>>,
    normalizer: Normalizer<'a>,
    encoding: Option<Encoding>,
    guard: Guard<'a>,
    args: &'a Output,
    has_printed: AtomicBool,
}

impl Job<'_> {
    /// A tree ends with a newline. A printed page does not, since a parser would move it into the body.
    fn ending(&self) -> &'static str {
        if self.args.format() == Some(Format::Tree) { "\n" } else { "" }
    }

    fn separator(&self) -> &'static str {
        if self.ending().is_empty() && !self.conversion.as_ref().is_some_and(convert::Job::ends_line) {
            "\n"
        } else {
            ""
        }
    }

    /// The options for a page whose result, unless the user names a format, is to be of this type.
    fn options(&self, page: &Page, result: MediaType) -> Normalizer<'_> {
        let by_type = if result == MediaType::Xhtml { Format::Xhtml } else { Format::Html };
        page.options(&self.normalizer).format(self.args.format().unwrap_or(by_type))
    }

    fn print(&self, page: &mut Page, report: &mut Report) -> Result<(), Failure> {
        let normalizer = self.options(page, MediaType::Html);
        let decoding = if self.args.stream {
            let mut stdout = io::stdout().lock();
            if self.has_printed.swap(true, Ordering::Relaxed) {
                stdout.write_all(self.separator().as_bytes()).map_err(Failure::Stdout)?;
            }
            match &self.conversion {
                Some(conversion) => conversion.run(&normalizer, page, stdout, Failure::Stdout)?,
                None => self.stream(&normalizer, &page.name.clone(), &mut *page, stdout, Failure::Stdout)?,
            }
        } else if let Some(conversion) = &self.conversion {
            let mut output = Vec::new();
            let decoding = conversion.run(&normalizer, page, &mut output, Failure::Stdout)?;
            report.output = output;
            decoding
        } else {
            let bytes = page.read_all()?;
            let (output, decoding) = self.whole(&normalizer, page, &bytes)?;
            report.output = output;
            decoding
        };
        report.warnings.extend(complaints::encoding_warnings(page, &decoding));
        Ok(())
    }

    /// Tells whether `--write` would change the page, without touching any file.
    fn check(&self, page: &mut Page, report: &mut Report) -> Result<bool, Failure> {
        let mut output = Vec::new();
        let original = self.write_as_file(page, type_in_place(page), &mut output, |error| {
            Failure::Message(error.to_string())
        })?;
        let is_changed = output != original.bytes;
        match page.path() {
            Some(path) if is_changed && path.is_file() => self.guard.before_rewrite(page, path, &original)?,
            _ => {}
        }
        report.warnings.extend(complaints::encoding_warnings(page, &original.decoding));
        Ok(is_changed)
    }

    /// Writes the page for its target, unless that would lose something. Tells whether the target changes.
    fn update(
        &self,
        page: &mut Page,
        target: &Target,
        report: &mut Report,
    ) -> Result<(bool, Option<Pending>), Failure> {
        let shown =
            self.args.output.as_ref().map_or(page.name.clone(), |_| target.path.display().to_string());
        let unwritable = |error| cannot_write(&shown, &error);
        let mut update = Update::new(&target.path, self.args.check).map_err(unwritable)?;
        let result = if target.is_input { type_in_place(page) } else { MediaType::of_path(&target.path) };
        let original = match &self.conversion {
            Some(_) if target.is_input => {
                return Err(Failure::about(&page.name, convert::NOT_IN_PLACE));
            }
            Some(conversion) => {
                let decoding = conversion.run(&self.options(page, result), page, &mut update, unwritable)?;
                Original { is_whole: false, bytes: Vec::new(), decoding }
            }
            None => self.write_as_file(page, result, &mut update, unwritable)?,
        };
        let is_changed = update.differs().map_err(unwritable)?;
        let mut warnings = Vec::from_iter(complaints::encoding_warnings(page, &original.decoding));
        if is_changed && target.is_input {
            self.guard.before_rewrite(page, &target.path, &original)?;
            warnings.extend(self.guard.doubts(page, &original));
        } else if is_changed {
            warnings.extend(self.guard.before_copy(page, &shown, &target.path, &original)?);
        }
        report.warnings.extend(warnings);
        Ok((is_changed, is_changed.then_some(Pending { update, name: shown })))
    }

    /// Normalizes the page without its final newline, and writes that after the result.
    fn write_as_file(
        &self,
        page: &mut Page,
        result: MediaType,
        output: impl Write,
        unwritable: impl Fn(io::Error) -> Failure,
    ) -> Result<Original, Failure> {
        let encoding = self.encoding.or(page.response.as_ref().and_then(|response| response.charset));
        let normalizer = self.options(page, result);
        let mut output = LineEnds { output, are_crlf: false };
        let (original, newline) = if self.args.stream {
            let name = page.name.clone();
            // Reading ahead for the line ends would hold up a pipe.
            let is_file = page.path().is_some_and(Path::is_file);
            let ahead = if is_file { STREAM_SAMPLE as u64 } else { LONGEST_BYTE_ORDER_MARK };
            let mut sampled = Sampled { page, start: Vec::new() };
            let mut start = Vec::new();
            let read = sampled.by_ref().take(ahead).read_to_end(&mut start);
            read.map_err(|error| Failure::about(&name, error))?;
            let newlines = self.newlines(&start, encoding);
            output.are_crlf = is_file && newlines.are_crlf(&start);
            let mut input = newlines.held_back_from(start.chain(&mut sampled));
            let decoding = self.stream(&normalizer, &name, &mut input, &mut output, &unwritable)?;
            let (newline, bytes) = (input.newline(), sampled.start);
            (Original { is_whole: bytes.len() < STREAM_SAMPLE, bytes, decoding }, newline)
        } else {
            let bytes = page.read_all()?;
            let newlines = self.newlines(&bytes, encoding);
            output.are_crlf = newlines.are_crlf(&bytes);
            let (content, newline) = newlines.split(&bytes);
            let (result, decoding) = self.whole(&normalizer, page, content)?;
            output.write_all(&result).map_err(&unwritable)?;
            (Original { is_whole: true, bytes, decoding }, newline)
        };
        output.write_all(newline.as_bytes()).map_err(unwritable)?;
        Ok(original)
    }

    /// A tree shows where a parser puts every character, the last one too.
    fn newlines(&self, start: &[u8], encoding: Option<Encoding>) -> Newlines {
        if self.args.format() == Some(Format::Tree) { Newlines::NONE } else { Newlines::new(start, encoding) }
    }

    fn whole(
        &self,
        normalizer: &Normalizer<'_>,
        page: &Page,
        bytes: &[u8],
    ) -> Result<(Vec<u8>, Decoding), Failure> {
        let normalized = normalizer.normalize_bytes(bytes);
        let (output, decoding) = normalized.map_err(|error| complaints::failure(&page.name, &error))?;
        Ok(((output + self.ending()).into(), decoding))
    }

    fn stream(
        &self,
        normalizer: &Normalizer<'_>,
        name: &str,
        mut input: impl Read,
        output: impl Write,
        unwritable: impl Fn(io::Error) -> Failure,
    ) -> Result<Decoding, Failure> {
        let failure = |error| match error {
            normalizer::Error::Io(error) => unwritable(error),
            error => complaints::failure(name, &error),
        };
        let mut stream = normalizer.stream(output);
        let mut chunk = vec![0; CHUNK];
        loop {
            match input.read(&mut chunk) {
                Ok(0) => break,
                Ok(count) => stream.feed_bytes(&chunk[..count]).map_err(failure)?,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Failure::about(name, error)),
            }
            stream.get_mut().flush().map_err(&unwritable)?;
        }
        let decoding = stream.finish_bytes().map_err(failure)?;
        let mut output = stream.into_inner();
        output.write_all(self.ending().as_bytes()).and_then(|()| output.flush()).map_err(unwritable)?;
        Ok(decoding)
    }
}

/// Reads a page, and keeps a copy of its start.
struct Sampled<'a> {
    page: &'a mut Page,
    start: Vec<u8>,
}

impl Read for Sampled<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.page.read(buffer)?;
        self.start.extend_from_slice(&buffer[..count.min(STREAM_SAMPLE - self.start.len())]);
        Ok(count)
    }
}

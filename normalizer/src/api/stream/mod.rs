//! Input in chunks.

#[cfg(feature = "encoding")]
mod bytes;

use std::{fmt, io};

use normalizer_rules::tables::Status;

use super::sink::Events;
use super::{Normalizer, Sink};
use crate::budget::Tally;
use crate::error::Error;
use crate::event::Consumer;
use crate::pipeline::{AtHand, Lent, next_step};
use crate::write::{AnyWriter, Purpose};

/// Input that is no longer needed is dropped once there is this much of it.
const SLACK: usize = 1 << 15;

/// The pipeline, and the part of the input that it still needs.
struct Feeder<'r> {
    options: Normalizer<'r>,
    pipeline: Lent,
    text: String,
    base: usize,
    has_begun: bool,
    /// The pipeline is at work, or was when a sink panicked.
    is_running: bool,
    /// Present once the document has had bytes.
    #[cfg(feature = "encoding")]
    decoder: Option<Box<bytes::Decoder>>,
}

impl<'r> Feeder<'r> {
    fn new(options: Normalizer<'r>) -> Self {
        let mut pipeline = Lent::new(options.shortcuts);
        Self {
            options,
            text: std::mem::take(&mut pipeline.get().spare_input),
            pipeline,
            base: 0,
            has_begun: false,
            is_running: false,
            #[cfg(feature = "encoding")]
            decoder: None,
        }
    }

    /// Takes at most a step of input.
    fn take(
        &mut self,
        chunk: &str,
        is_last: bool,
        watched: Status,
        out: &mut dyn Consumer,
    ) -> Result<(), Error> {
        if std::mem::replace(&mut self.is_running, true) {
            self.restart();
        }
        self.text.push_str(chunk);
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let at_hand = AtHand { text: &self.text, base: self.base, is_first, is_last, is_streamed: true };
        let result = self.pipeline.get().run(self.options.job(watched), at_hand, out);
        self.is_running = false;
        if is_last || result.is_err() {
            self.restart();
        }
        result
    }

    /// How much input it has taken.
    fn offset(&self) -> usize {
        self.base + self.text.len()
    }

    /// Drops the input that is no longer needed.
    fn drop_unneeded(&mut self) {
        if self.text.len() < SLACK || self.pipeline.get().is_halted() {
            return;
        }
        let unneeded = self.text.floor_char_boundary(self.pipeline.get().needed_from() - self.base);
        // Moving what stays must not cost more than reading what goes did.
        if unneeded >= SLACK.max(self.text.len() / 2) {
            self.pipeline.get().detach(&self.options.rules().tables, &self.text, self.base);
            self.text.drain(..unneeded);
            self.base += unneeded;
            Tally::new(Tally::WORKING_ROOM).text(&mut self.text);
        }
    }

    fn restart(&mut self) {
        self.text.clear();
        (self.base, self.has_begun) = (0, false);
        #[cfg(feature = "encoding")]
        self.decoder.take();
    }
}

impl fmt::Debug for Feeder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feeder")
            .field("options", &self.options)
            .field("offset", &self.offset())
            .finish_non_exhaustive()
    }
}

impl Drop for Feeder<'_> {
    fn drop(&mut self) {
        self.text.clear();
        self.pipeline.get().spare_input = std::mem::take(&mut self.text);
    }
}

/// What the two streams have in common.
trait Intake<'r>: Sized {
    /// Takes at most a step of text.
    fn take(&mut self, step: &str, is_last: bool) -> Result<(), Error>;

    fn feeder(&mut self) -> &mut Feeder<'r>;

    /// The document turns out to come as bytes.
    #[cfg(feature = "encoding")]
    fn expect_bytes(&mut self) {}

    fn take_text(&mut self, mut text: &str) -> Result<(), Error> {
        while !text.is_empty() {
            let step = next_step(text, self.feeder().offset());
            self.take(step, false)?;
            self.feeder().drop_unneeded();
            text = &text[step.len()..];
        }
        Ok(())
    }

    /// Takes the caller's text, after any bytes that wait.
    fn feed_text(&mut self, text: &str) -> Result<(), Error> {
        #[cfg(feature = "encoding")]
        bytes::end(self)?;
        self.take_text(text)
    }

    fn end_document(&mut self) -> Result<(), Error> {
        self.feed_text("")?;
        self.take("", true)
    }
}

/// Takes a document in chunks and writes it normalized. See [`Normalizer::stream`].
///
/// However the input is cut, the output is the same. It differs from that of [`Normalizer::normalize`] in
/// one way: the attributes of a late `<body>` or `<html>` tag cannot join the first any more, so they are
/// written as a second tag, which a browser merges.
///
/// After [`finish`](Self::finish), or an error, the stream is ready for another document.
///
/// ```
/// let mut stream = normalizer::presets::SAFE.options().stream(Vec::new());
/// stream.feed("<p>one<")?;
/// assert_eq!(stream.get_ref(), b"<p>one");
/// stream.feed("p>two")?;
/// stream.finish()?;
/// assert_eq!(stream.into_inner(), b"<p>one</p><p>two</p>");
/// # Ok::<(), normalizer::Error>(())
/// ```
#[derive(Debug)]
pub struct Stream<'r, W> {
    feeder: Feeder<'r>,
    writer: AnyWriter,
    out: W,
}

impl<'r, W: io::Write> Stream<'r, W> {
    pub(super) fn new(options: Normalizer<'r>, out: W) -> Self {
        Self { writer: options.any_writer(Purpose::STREAM), feeder: Feeder::new(options), out }
    }

    /// Takes the next chunk of text.
    ///
    /// # Errors
    /// As for [`Normalizer::normalize`], and if the writer fails.
    pub fn feed(&mut self, chunk: &str) -> Result<(), Error> {
        self.feed_text(chunk)
    }

    /// Ends the document and flushes the writer.
    ///
    /// # Errors
    /// As for [`Self::feed`].
    pub fn finish(&mut self) -> Result<(), Error> {
        self.end_document()?;
        Ok(self.out.flush()?)
    }

    /// Abandons the document at hand. What has been written of it stays written.
    pub fn reset(&mut self) {
        self.feeder.restart();
        self.feeder.pipeline.get().spare_output = self.writer.get().buffer().take_room();
        self.writer = self.feeder.options.any_writer(Purpose::STREAM);
    }

    /// The writer.
    pub fn get_ref(&self) -> &W {
        &self.out
    }

    /// The writer, to take its output from.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.out
    }

    /// Gives the writer back. It does not finish the document.
    pub fn into_inner(self) -> W {
        self.out
    }
}

impl<'r, W: io::Write> Intake<'r> for Stream<'r, W> {
    fn take(&mut self, step: &str, is_last: bool) -> Result<(), Error> {
        self.writer.get().buffer().reuse(&mut self.feeder.pipeline.get().spare_output);
        let taken = self.feeder.take(step, is_last, Status::empty(), self.writer.get());
        let buffer = self.writer.get().buffer();
        // Between the ends of steps, output past the limit waits to see whether the input catches up.
        let allowed = self.feeder.options.limits.output_for(self.feeder.offset());
        if taken.is_ok() && !is_last && buffer.position() > allowed {
            return Ok(());
        }
        let (first, rest) = buffer.ready_without_mark();
        let result = taken.and_then(|()| {
            self.out.write_all(first.as_bytes())?;
            Ok(self.out.write_all(rest)?)
        });
        buffer.consume();
        if is_last || result.is_err() {
            self.reset();
        }
        result
    }

    fn feeder(&mut self) -> &mut Feeder<'r> {
        &mut self.feeder
    }

    #[cfg(feature = "encoding")]
    fn expect_bytes(&mut self) {
        let options = &self.feeder.options;
        self.writer = options.declaring(options.any_writer(Purpose::STREAM));
    }
}

/// Takes a document in chunks and hands its events to a sink. See [`Normalizer::event_stream`].
///
/// After [`finish`](Self::finish), or an error, the stream is ready for another document.
///
/// ```
/// use normalizer::{Event, presets};
///
/// let mut elements = 0;
/// let mut stream = presets::SAFE.options().event_stream(|event: Event<'_>| {
///     elements += usize::from(matches!(event, Event::Start(_)));
/// });
/// stream.feed("<table><t")?;
/// stream.feed("d>")?;
/// stream.finish()?;
/// drop(stream);
/// assert_eq!(elements, 4);
/// # Ok::<(), normalizer::Error>(())
/// ```
#[derive(Debug)]
pub struct EventStream<'r, S> {
    feeder: Feeder<'r>,
    sink: S,
    is_stopped: bool,
}

impl<'r, S: Sink> EventStream<'r, S> {
    pub(super) fn new(options: Normalizer<'r>, sink: S) -> Self {
        Self { feeder: Feeder::new(options), sink, is_stopped: false }
    }

    /// Takes the next chunk of text.
    ///
    /// # Errors
    /// As for [`Normalizer::normalize`].
    pub fn feed(&mut self, chunk: &str) -> Result<(), Error> {
        self.feed_text(chunk)
    }

    /// Ends the document.
    ///
    /// # Errors
    /// As for [`Self::feed`].
    pub fn finish(&mut self) -> Result<(), Error> {
        self.end_document()
    }

    /// Abandons the document at hand. The sink is not told.
    pub fn reset(&mut self) {
        self.feeder.restart();
        self.is_stopped = false;
    }

    /// Whether the sink has [stopped](crate::Flow::Stop) the document. Its further chunks are then ignored, so the
    /// caller may as well stop reading.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// The sink.
    pub fn get_ref(&self) -> &S {
        &self.sink
    }

    /// The sink, to take its results from.
    pub fn get_mut(&mut self) -> &mut S {
        &mut self.sink
    }

    /// Gives the sink back. It does not finish the document.
    pub fn into_inner(self) -> S {
        self.sink
    }
}

impl<'r, S: Sink> Intake<'r> for EventStream<'r, S> {
    fn take(&mut self, step: &str, is_last: bool) -> Result<(), Error> {
        if !self.is_stopped {
            let run = |watched, events: &mut dyn Consumer| self.feeder.take(step, is_last, watched, events);
            self.is_stopped = !Events::run(&mut self.sink, run).inspect_err(|_| self.feeder.restart())?;
        }
        if self.is_stopped && is_last {
            self.reset();
        }
        Ok(())
    }

    fn feeder(&mut self) -> &mut Feeder<'r> {
        &mut self.feeder
    }
}

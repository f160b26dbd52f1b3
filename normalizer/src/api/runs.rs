//! The ways to run a normalizer on text.

use std::io;

use normalizer_rules::tables::Status;

use super::sink::Events;
use super::trace::Tracer;
use super::{Event, EventStream, Normalizer, Sink, Stream, TraceStep, Writer};
use crate::error::Error;
use crate::event::{Consumer, Finding};
use crate::pipeline::Lent;
use crate::write::{AnyWriter, Purpose};

impl<'r> Normalizer<'r> {
    /// Normalizes a string. A byte order mark at its start is ignored.
    ///
    /// # Errors
    /// If the input passes one of the [`Limits`](crate::Limits), the rules loop, or the context is no element's name
    /// or holds raw text under an allow-list.
    pub fn normalize(&self, html: &str) -> Result<String, Error> {
        self.write(html, &mut self.writer_for(html))
    }

    /// A writer for all the output of an input.
    #[inline(always)]
    pub(super) fn writer_for(&self, html: &str) -> AnyWriter {
        let capacity = html.len() + html.len() / 8 + 128;
        self.any_writer(Purpose { merges_within: Some(self.limits.hold), capacity })
    }

    #[inline(always)]
    pub(super) fn any_writer(&self, purpose: Purpose) -> AnyWriter {
        AnyWriter::new(self.format, self.layout, &self.limits, purpose)
    }

    #[inline(always)]
    pub(super) fn write(&self, html: &str, writer: &mut AnyWriter) -> Result<String, Error> {
        self.run(html, Status::empty(), writer.get())?;
        Ok(writer.get().buffer().take_string())
    }

    fn run(&self, html: &str, watched: Status, out: &mut dyn Consumer) -> Result<(), Error> {
        Lent::new(self.shortcuts).get().run_whole(self.job(watched), html, out)
    }

    /// Hands the balanced events of a string to a sink, and writes nothing.
    ///
    /// ```
    /// use normalizer::{Event, presets};
    ///
    /// let mut links = Vec::new();
    /// presets::HTML5.options().events("<A HREF='/a?x&amp;y'>", &mut |event: Event<'_>| {
    ///     if let Event::Start(element) = event {
    ///         links.extend(element.attribute("href").map(String::from));
    ///     }
    /// })?;
    /// assert_eq!(links, ["/a?x&y"]);
    /// # Ok::<(), normalizer::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::normalize`], and if the sink [fails the run](crate::Flow::Fail).
    pub fn events(&self, html: &str, sink: &mut impl Sink) -> Result<(), Error> {
        Events::run(sink, |watched, events| self.run(html, watched, events)).map(drop)
    }

    /// The repairs that an author should know of, in the order of the input.
    ///
    /// ```
    /// let findings = normalizer::presets::HTML5.options().lint("<p>a</span>")?;
    /// assert_eq!((findings[0].span.clone(), findings[0].message.as_str()), (4..11, "stray </span> is dropped"));
    /// # Ok::<(), normalizer::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::normalize`].
    pub fn lint(&self, html: &str) -> Result<Vec<Finding>, Error> {
        struct Findings(Vec<Finding>);

        impl Sink for Findings {
            fn event(&mut self, _: Event<'_>) {}

            fn wants_findings(&self) -> bool {
                true
            }

            fn finding(&mut self, finding: Finding) {
                self.0.push(finding);
            }
        }

        let mut findings = Findings(Vec::new());
        self.events(html, &mut findings)?;
        findings.0.sort_by_key(|finding| finding.span.start);
        Ok(findings.0)
    }

    /// Shows how each token is handled: in which state, by which rules, and with what output.
    ///
    /// ```
    /// let mut states = Vec::new();
    /// normalizer::presets::HTML5.options().trace("<table><td>", |step| states.push(step.state.to_owned()))?;
    /// assert_eq!(states, ["initial", "in_table", "in_cell"]);
    /// # Ok::<(), normalizer::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::normalize`].
    pub fn trace(&self, html: &str, on_step: impl FnMut(TraceStep<'_>)) -> Result<(), Error> {
        let mut tracer = Tracer { writer: self.any_writer(Purpose::STREAM), on_step, repairs: Vec::new() };
        self.run(html, Status::TRACING | Status::LINTING, &mut tracer)
    }

    /// A sink that writes the events that it is given in this normalizer's format and layout.
    pub fn writer(&self) -> Writer<'r> {
        Writer::new(self.clone())
    }

    /// A stream that takes input in chunks and writes output as soon as no later input can change it.
    pub fn stream<W: io::Write>(&self, out: W) -> Stream<'r, W> {
        Stream::new(self.clone(), out)
    }

    /// A stream that takes input in chunks and hands events to a sink.
    pub fn event_stream<S: Sink>(&self, sink: S) -> EventStream<'r, S> {
        EventStream::new(self.clone(), sink)
    }
}

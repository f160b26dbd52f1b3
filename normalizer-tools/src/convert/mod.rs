//! Markdown, text for people, and any of those or HTML cut to a size.
//!
//! ```
//! let html = "<h1>Jam</h1><ol start=3><li>Stir <b>well</b><li><a href=/boil>Boil</a></ol>";
//! assert_eq!(normalizer_tools::markdown(html)?, "# Jam\n\n3. Stir **well**\n4. [Boil](/boil)");
//! assert_eq!(normalizer_tools::text(html)?, "Jam\n\n3. Stir well\n4. Boil (/boil)");
//! # Ok::<(), normalizer_tools::convert::Error>(())
//! ```
//!
//! [`Conversion`] has the options, and [`Converter`] works on a stream.

mod byte_set;
mod cut;
mod markup;
mod options;
mod prose;
mod tape;

use std::fmt;

use normalizer::{Event, Flow, Limits, Normalizer, Sink, presets};

use cut::Cutter;
pub use options::{Conversion, Count, Cut, Error, Form, Part};
use tape::{Class, Step, Tape};

/// How many steps are gathered before they are written.
const BATCH: usize = 128;

/// A page as Markdown, by the `html5` rules.
pub fn markdown(html: &str) -> Result<String, Error> {
    Conversion::to(Form::Markdown).run(&presets::HTML5.options(), html)
}

/// A page as plain text, by the `html5` rules.
pub fn text(html: &str) -> Result<String, Error> {
    Conversion::to(Form::Text).run(&presets::HTML5.options(), html)
}

impl Conversion {
    /// The output for a page, after the normalizer's policy. It has no final newline.
    pub fn run(&self, normalizer: &Normalizer<'_>, html: &str) -> Result<String, Error> {
        Ok(self.parts(normalizer, html)?.into_iter().map(|part| part.text).collect())
    }

    /// Like [`Self::run`], with the parts of [`Cut::Split`] one by one.
    pub fn parts(&self, normalizer: &Normalizer<'_>, html: &str) -> Result<Vec<Part>, Error> {
        let mut converter = self.converter(normalizer);
        normalizer.events(html, &mut converter)?;
        converter.finish()
    }

    /// A sink for the events of one document, which have to come from this normalizer.
    pub fn converter<'r>(&self, normalizer: &Normalizer<'r>) -> Converter<'r> {
        let cut = self.cut.unwrap_or(Cut::Split(usize::MAX));
        let source = match self.form {
            Form::Html => Source::Markup(markup::Recorder::new(normalizer, cut)),
            _ => Source::Prose(prose::Reader::new(self.base.clone(), cut.size())),
        };
        let target = match (self.form, self.cut) {
            (Form::Markdown | Form::Text, None) => {
                Target::Whole(prose::Writer::new(self.form == Form::Markdown))
            }
            _ => Target::Parts(Cutter::new(normalizer, self.form, cut, self.count)),
        };
        Converter { source, tape: Tape::default(), target, read: 0, taken: 0, error: None }
    }
}

/// A [`Sink`] that converts. It stops the run once it has truncated, or has an error for [`Self::finish`].
///
/// ```
/// use normalizer_tools::convert::{Conversion, Form};
///
/// let options = normalizer::presets::SAFE.options();
/// let mut stream = options.event_stream(Conversion::to(Form::Markdown).converter(&options));
/// stream.feed("<h1>Jam</h1><p>Bo")?;
/// assert_eq!(stream.get_mut().take_ready()[0].text, "# Jam");
/// stream.feed("il")?;
/// stream.finish()?;
/// assert_eq!(stream.into_inner().finish()?[0].text, "\n\nBoil");
/// # Ok::<(), normalizer_tools::convert::Error>(())
/// ```
pub struct Converter<'r> {
    source: Source,
    tape: Tape,
    target: Target<'r>,
    /// How far the events have come in the input, and how much output has been taken.
    read: usize,
    taken: usize,
    error: Option<Error>,
}

enum Source {
    Prose(prose::Reader),
    Markup(markup::Recorder),
}

enum Target<'r> {
    Whole(prose::Writer),
    Parts(Cutter<'r>),
}

impl Converter<'_> {
    /// Takes the output that no later event can change: whole parts if it is cut, and otherwise its next piece.
    pub fn take_ready(&mut self) -> Vec<Part> {
        if matches!(self.target, Target::Whole(_))
            && self.is_outside_tables()
            && let Some(last) = self.tape.steps.iter().rposition(is_settled)
        {
            let mut rest = Tape::default();
            rest.extend(&self.tape, last + 1..self.tape.steps.len());
            self.tape.truncate(last + 1);
            self.advance();
            self.tape = rest;
        }
        match &mut self.target {
            Target::Parts(cutter) => std::mem::take(&mut cutter.parts),
            Target::Whole(writer) => {
                let text = writer.take();
                self.taken += text.len();
                Vec::from_iter((!text.is_empty()).then_some(Part { text, headings: Vec::new() }))
            }
        }
    }

    /// Ends the document, and gives the output that has not been taken.
    pub fn finish(mut self) -> Result<Vec<Part>, Error> {
        self.advance();
        let limit = self.limit();
        match (self.error.take(), &mut self.target) {
            (Some(error), _) => return Err(error),
            (None, Target::Whole(writer)) => writer.end(),
            (None, Target::Parts(cutter)) => cutter.finish(&self.tape, limit)?,
        }
        Ok(self.take_ready())
    }

    #[inline]
    fn limit(&self) -> usize {
        let Limits { output_factor, output_allowance, .. } = Limits::default();
        self.read.saturating_mul(output_factor).saturating_add(output_allowance)
    }

    /// A table is written only once it is whole.
    #[inline]
    fn is_outside_tables(&self) -> bool {
        matches!(&self.source, Source::Prose(reader) if reader.tables == 0)
    }

    fn advance(&mut self) {
        let limit = self.limit();
        let result = match &mut self.target {
            _ if self.error.is_some() => return,
            Target::Parts(cutter) => cutter.advance(&mut self.tape, limit),
            Target::Whole(writer) => {
                writer.write(&self.tape, limit.saturating_sub(self.taken));
                self.tape.truncate(0);
                if self.taken + writer.written() > limit { Err(Error::Output(limit)) } else { Ok(()) }
            }
        };
        self.error = result.err();
    }
}

/// Whether no later event changes this step or those before it. Text may grow, and a code block gain a language.
#[inline]
fn is_settled(step: &Step) -> bool {
    matches!(step.class, Class::Close | Class::Leaf)
}

impl Sink for Converter<'_> {
    #[inline]
    fn event(&mut self, event: Event<'_>) {
        let steps = self.tape.steps.len();
        match &mut self.source {
            Source::Prose(reader) => reader.event(&event, &mut self.tape),
            Source::Markup(recorder) => recorder.event(&event, &mut self.tape),
        }
        match &event {
            Event::Start(element) => self.read = self.read.max(element.span().end),
            Event::Text(text) | Event::Comment(text) => self.read = self.read.max(text.span().end),
            _ => {}
        }
        let has_enough = match &mut self.target {
            Target::Whole(_) if self.tape.steps.len() == steps => return,
            Target::Whole(_) => {
                steps >= BATCH && self.is_outside_tables() && self.tape.steps.last().is_some_and(is_settled)
            }
            Target::Parts(cutter) => cutter.has_enough(&self.tape),
        };
        if self.tape.text.len() > Limits::default().output_allowance && self.tape.text.len() > self.limit() {
            self.error = Some(Error::Output(self.limit()));
        } else if has_enough {
            self.advance();
        }
    }

    #[inline]
    fn flow(&mut self) -> Flow {
        let is_done = matches!(&self.target, Target::Parts(cutter) if cutter.is_done);
        if is_done || self.error.is_some() { Flow::Stop } else { Flow::Continue }
    }
}

impl fmt::Debug for Converter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Converter").field("read", &self.read).finish_non_exhaustive()
    }
}

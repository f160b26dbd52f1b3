//! Estimates what steps will take, and writes a part to learn what it does take.

use normalizer::{Encoding, Event, Normalizer, Role, Syntax};

use crate::convert::options::{Count, Error, Form};
use crate::convert::tape::{Class, Step, Tape};
use crate::convert::{markup, prose};
use crate::sight::Kind;

pub struct Meter<'r> {
    pub form: Form,
    pub count: Count,
    normalizer: Normalizer<'r>,
}

impl<'r> Meter<'r> {
    pub fn new(normalizer: &Normalizer<'r>, form: Form, count: Count) -> Self {
        // The label makes a `<meta>` that names the input's encoding say UTF-8.
        Self { form, count, normalizer: normalizer.clone().input(Syntax::Html).encoding(Encoding::UTF_8) }
    }

    /// Whether a step of text counts at all.
    #[inline]
    pub fn counts(&self, text: &Step) -> bool {
        text.kind != Kind::Hidden || self.count == Count::Bytes
    }

    /// What a step that is not text adds, with its end.
    #[inline]
    pub fn markup(&self, tape: &Tape, step: &Step) -> usize {
        if self.form == Form::Html && self.count == Count::Text || step.class == Class::Close {
            return 0;
        }
        let [first, second, third] = step.lengths();
        match (self.form, step.kind) {
            (Form::Html, _) => first + second,
            (Form::Markdown, Kind::Link | Kind::Image) => first + second + third + 4,
            (Form::Markdown, Kind::Strong | Kind::Heading(_)) => 4,
            (Form::Markdown, Kind::CodeBlock) => first + 8,
            (_, Kind::Link) if !tape.first(step).starts_with('#') => first + 3,
            (_, Kind::Image) => third,
            (_, Kind::Item | Kind::Cell { .. }) => 3,
            (_, Kind::Paragraph | Kind::Block | Kind::LineBreak) => 1,
            _ => 0,
        }
    }

    /// At least the estimate of a step, found without reading its text.
    #[inline]
    pub fn weight(&self, tape: &Tape, step: &Step) -> usize {
        match step.class {
            Class::Text if self.counts(step) => step.lengths()[0],
            Class::Text => 0,
            _ => self.markup(tape, step),
        }
    }

    /// The output for a balanced tape, and its size.
    pub fn write(&self, tape: &Tape, limit: usize) -> Result<(String, usize), Error> {
        if self.form != Form::Html {
            let mut writer = prose::Writer::new(self.form == Form::Markdown);
            writer.write(tape, limit);
            if writer.written() > limit {
                return Err(Error::Output(limit));
            }
            writer.end();
            let output = writer.take();
            let size = self.count.of(&output);
            return Ok((output, size));
        }
        let draft = markup::draft(tape);
        let (output, _) = self.normalizer.normalize_bytes(draft.as_bytes())?;
        let size = match self.count {
            Count::Bytes => output.len(),
            Count::Text if output == draft => {
                let texts = tape.steps.iter().filter(|step| step.class == Class::Text && self.counts(step));
                texts.map(|step| self.count.of(tape.first(step))).sum()
            }
            Count::Text => self.text_size(&output)?,
        };
        Ok((output, size))
    }

    fn text_size(&self, html: &str) -> Result<usize, Error> {
        let (mut size, mut unrendered) = (0, 0);
        self.normalizer.events(html, &mut |event: Event<'_>| match event {
            Event::Start(element) if unrendered > 0 || element.is(Role::Unrendered) => unrendered += 1,
            Event::End(_) if unrendered > 0 => unrendered -= 1,
            Event::Text(text) if unrendered == 0 => size += self.count.of(&text.text()),
            _ => {}
        })?;
        Ok(size)
    }
}

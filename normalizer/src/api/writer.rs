//! The writers, for a program that filters events.

use std::fmt;

use normalizer_rules::tables::{Name, Status};

use super::{Event, Flow, Normalizer, Sink};
use crate::error::Error;
use crate::event::{Class, Consumer, Item};
use crate::source::markup::Doctype;
use crate::source::{Input, OtherNames};
use crate::write::{AnyWriter, Purpose, doctype_source};

/// A [`Sink`] that writes events as [`Normalizer::normalize`] would. See [`Normalizer::writer`].
///
/// The events have to come from a normalizer with the same rules, syntax and scripting flag. Whichever of them
/// it is given, its output is balanced: an end tag that is not the innermost open element's is left out, and
/// [`Self::finish`] ends what is still open. The policy does not judge them again.
///
/// ```
/// use normalizer::{Event, Sink, presets::SAFE};
///
/// let options = SAFE.options();
/// let mut writer = options.writer();
/// options.events("<p>a <B>b &amp; c", &mut |event: Event<'_>| match event {
///     Event::Start(element) | Event::End(element) if element.name() == "b" => {}
///     _ => writer.event(event),
/// })?;
/// assert_eq!(writer.finish()?, "<p>a b &amp; c</p>");
/// # Ok::<(), normalizer::Error>(())
/// ```
#[derive(Debug)]
pub struct Writer<'r> {
    options: Normalizer<'r>,
    out: AnyWriter,
    /// The open elements. Their names are among `names`, which outlast the run that the events come from.
    open: Vec<Name>,
    names: OtherNames,
    flags: Status,
    error: Option<Error>,
}

impl<'r> Writer<'r> {
    pub(super) fn new(options: Normalizer<'r>) -> Self {
        let out = options.any_writer(Purpose { merges_within: Some(options.limits.hold), capacity: 0 });
        let (flags, context) =
            (options.job(Status::empty()).flags, options.context_name().map(str::to_owned));
        let mut writer =
            Self { options, out, open: Vec::new(), names: OtherNames::default(), flags, error: None };
        let begun = writer.with_own_input(|input, out| {
            let context = context.map(|name| input.context(&name)).transpose()?;
            out.begin(input, context);
            Ok(())
        });
        Self { error: begun.err(), ..writer }
    }

    fn with_own_input<T>(&mut self, write: impl FnOnce(&mut Input<'_>, &mut dyn Consumer) -> T) -> T {
        let input = Input::new(&self.options.rules().tables, "", &mut self.names);
        write(&mut Input { flags: self.flags, ..input }, self.out.get())
    }

    /// Writes text of the caller's own, with the escapes that it needs. A CR becomes a newline, as in any input.
    pub fn text(&mut self, text: &str) {
        if !text.is_empty() {
            self.with_own_input(|input, out| out.event(input, Class::Text, Item::literal(text, 0)));
        }
    }

    /// Takes the output so far that no later event can change. Late attributes then come as they do in a stream.
    pub fn take_ready(&mut self) -> String {
        self.with_own_input(|input, out| out.pause(input));
        let buffer = self.out.get().buffer();
        let (first, rest) = buffer.ready_without_mark();
        let ready = [first, &String::from_utf8_lossy(rest)].concat();
        buffer.consume();
        ready
    }

    /// Ends the open elements, and gives the output that has not been taken.
    ///
    /// # Errors
    /// If the context is no element's name, or an event came from other rules, or was read otherwise.
    pub fn finish(mut self) -> Result<String, Error> {
        while !self.open.is_empty() {
            self.end();
        }
        self.with_own_input(|input, out| out.finish(input));
        self.error.take().map_or_else(|| Ok(self.take_ready()), Err)
    }

    fn end(&mut self) {
        if let Some(name) = self.open.pop() {
            self.with_own_input(|input, out| out.event(input, Class::End, Item::implied(name, 0)));
        }
    }
}

impl Sink for Writer<'_> {
    fn event(&mut self, event: Event<'_>) {
        let (input, class, item) = match event.item() {
            Ok(parts) => parts,
            Err(doctype) => {
                let source = doctype.to_string();
                return self.with_own_input(|input, out| {
                    out.event(input, Class::Doctype, Item::literal(&source, 0))
                });
            }
        };
        let reads_alike = !(input.flags ^ self.flags).intersects(Status::SCRIPTING | Status::XHTML);
        if !reads_alike || input.tables.fingerprint != self.options.rules().tables.fingerprint {
            self.error =
                Some(Error::Sink("a writer was given events that come from other rules or options".into()));
            return;
        }
        if self.names.wants_sweep(self.open.len()) {
            self.names.sweep(self.open.iter().copied());
        }
        let name = self.names.adopt(input.names, item.name);
        let is_innermost = self.open.last().is_some_and(|open| open.is_same_element(name));
        match class {
            Class::End if is_innermost => return self.end(),
            Class::End | Class::LateAttributes if !is_innermost => return,
            Class::Start => self.open.push(name),
            _ => {}
        }
        self.out.get().event(input, class, item);
        self.out.get().pause(input);
    }

    fn flow(&mut self) -> Flow {
        self.error.as_ref().map_or(Flow::Continue, |error| Flow::Fail(error.to_string().into()))
    }
}

/// As markup that a parser reads back as the same doctype.
impl fmt::Display for Doctype<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&doctype_source(self))
    }
}

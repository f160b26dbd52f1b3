//! The writers, for a program that filters events.

use std::fmt;

use normalizer_rules::tables::{Name, Role, Roles, Status};

use super::{Event, Flow, Normalizer, Sink};
use crate::error::{Error, Limit};
use crate::event::{Class, Consumer, Flags, Item};
use crate::source::markup::Doctype;
use crate::source::{Input, OtherNames};
use crate::write::{AnyWriter, Purpose, doctype_source};

const PIECED_TOGETHER: &str = "text was added to raw text, with which it could form an end tag";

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
    /// The index of the outermost open element in which a parser reads no markup.
    text_only_from: Option<usize>,
    flags: Status,
    /// Where the last event ended in its input, and whether it was raw text that is written as it was read.
    last: (usize, bool),
    /// How many bytes of input and of the caller's text it has been given.
    given: usize,
    error: Option<Error>,
}

impl<'r> Writer<'r> {
    pub(super) fn new(options: Normalizer<'r>) -> Self {
        let out = options.any_writer(Purpose { merges_within: Some(options.limits.hold), capacity: 0 });
        let (flags, context) =
            (options.job(Status::empty()).flags, options.context_name().map(str::to_owned));
        let mut writer = Self {
            options,
            out,
            open: Vec::new(),
            names: OtherNames::default(),
            flags,
            text_only_from: None,
            last: (0, false),
            given: 0,
            error: None,
        };
        let begun = writer.with_own_input(|input, out| {
            let context = context.map(|name| input.context(&name)).transpose()?;
            out.begin(input, context);
            Ok(context.filter(|name| name.is_any(text_only(input))).map(|_| 0))
        });
        Self { text_only_from: *begun.as_ref().unwrap_or(&None), error: begun.err(), ..writer }
    }

    fn with_own_input<T>(&mut self, write: impl FnOnce(&mut Input<'_>, &mut dyn Consumer) -> T) -> T {
        let input = Input::new(&self.options.rules().tables, "", &mut self.names);
        write(&mut Input { flags: self.flags, ..input }, self.out.get())
    }

    /// Writes text of the caller's own, with the escapes that it needs. A CR becomes a newline, as in any input.
    pub fn text(&mut self, text: &str) {
        if self.last.1 && !text.is_empty() {
            self.fail(PIECED_TOGETHER);
        } else if !text.is_empty() {
            self.given += text.len();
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
    /// If the context is no element's name, an event came from other rules or was read otherwise, text or a
    /// comment could have ended the element that it was put in, or the output passed its limit.
    pub fn finish(mut self) -> Result<String, Error> {
        while !self.open.is_empty() {
            self.end();
        }
        self.with_own_input(|input, out| out.finish(input));
        self.error.take().map_or_else(|| Ok(self.take_ready()), Err)
    }

    fn end(&mut self) {
        if let Some(name) = self.open.pop() {
            self.last.1 = false;
            self.text_only_from.take_if(|depth| *depth == self.open.len());
            self.with_own_input(|input, out| out.event(input, Class::End, Item::implied(name, 0)));
        }
    }

    fn fail(&mut self, reason: &str) {
        self.error.get_or_insert_with(|| Error::Sink(reason.into()));
    }

    fn write(&mut self, input: &Input<'_>, class: Class, mut item: Item<'_>) {
        if self.names.wants_sweep(self.open.len()) {
            self.names.sweep(self.open.iter().copied());
        }
        let name = self.names.adopt(input.names, item.name);
        let is_innermost = self.open.last().is_some_and(|open| open.is_same_element(name));
        let is_read_raw = class == Class::Text
            && name != Name::NONE
            && item.start == self.last.0
            && self.text_only_from.is_some();
        match class {
            Class::End if is_innermost => return self.end(),
            Class::End | Class::LateAttributes if !is_innermost => return,
            Class::Start => {
                self.text_only_from =
                    self.text_only_from.or(name.is_any(text_only(input)).then_some(self.open.len()));
                self.open.push(name);
            }
            Class::Text if is_read_raw => {}
            Class::Text if self.last.1 && !item.is_implied() => return self.fail(PIECED_TOGETHER),
            // The writer checks raw text that was not read in its element.
            Class::Text => item = Item { name: Name::NONE, ..item.without(Flags::VERBATIM_IF_RAW) },
            Class::Comment | Class::Instruction
                if item.source(input).contains("</") && self.text_only_from.is_some() =>
            {
                return self.fail("a comment could end the element of text that it was put in");
            }
            _ => {}
        }
        (self.last, self.given) = ((item.end, is_read_raw), self.given + (item.end - item.start));
        self.out.get().event(input, class, item);
        self.out.get().pause(input);
        if class == Class::Start && name.is(Role::NoEndTag) {
            self.end();
        }
        let (usage, value) = (self.out.usage(), self.options.limits.output_for(self.given));
        if usage.written > value || usage.refusal.is_some() {
            self.error.get_or_insert(Error::OverLimit { limit: Limit::Output, value, offset: item.end });
        }
    }
}

impl Sink for Writer<'_> {
    fn event(&mut self, event: Event<'_>) {
        let reads_alike = |input: &Input<'_>| {
            !(input.flags ^ self.flags).intersects(Status::SCRIPTING | Status::XHTML | Status::STAYS_XML)
                && input.tables.fingerprint == self.options.rules().tables.fingerprint
        };
        match event.item().map_err(doctype_source) {
            _ if self.error.is_some() => {}
            Ok((input, class, item)) if reads_alike(input) => self.write(input, class, item),
            Ok(_) => {
                self.fail("a writer was given events that come from other rules, or were read otherwise")
            }
            Err(doctype) if doctype.matches('>').count() > 1 => self.fail("a field of a doctype holds a `>`"),
            Err(doctype) => {
                self.with_own_input(|input, out| out.event(input, Class::Doctype, Item::literal(&doctype, 0)))
            }
        }
    }

    fn flow(&mut self) -> Flow {
        match &self.error {
            None => Flow::Continue,
            Some(Error::Sink(reason)) => Flow::Fail(reason.to_string().into()),
            Some(error) => Flow::Fail(error.to_string().into()),
        }
    }
}

/// As markup that a parser reads back as the same doctype.
impl fmt::Display for Doctype<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&doctype_source(self))
    }
}

/// The roles of the elements in which a parser reads no markup.
fn text_only(input: &Input<'_>) -> Roles {
    input.raw_text_roles() | Role::EscapableRawText.bit()
}

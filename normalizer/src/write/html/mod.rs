//! HTML in the standard's serialization.
//! <https://html.spec.whatwg.org/multipage/parsing.html#serialising-html-fragments>
//!
//! Most tokens are written as they were read. For those the writer only lengthens a *run* of the input,
//! which it copies at once when something else has to be written.

mod tags;
mod text;

use normalizer_rules::tables::{Name, Role, Roles};

use super::{Buffer, Gatherers, Purpose, Serializer, markup};
use crate::event::{Class, Consumer, Copier, Entry, Flags, InputEvent, Item, Tape, Usage};
use crate::shortcuts::Shortcuts;
use crate::source::Input;
use text::RawElement;

pub struct HtmlWriter {
    out: Buffer,
    /// Offsets in the input of what is still to be copied.
    run_start: usize,
    run_end: usize,
    /// The flags of all the items of the run together.
    run_flags: Flags,
    /// The flag that lets an item join the run: `VERBATIM`, or none while something needs attention.
    accepts: Flags,
    /// The roles that need attention.
    notable: Roles,
    raw: Option<RawElement>,
    /// A parser would drop a newline here.
    eats_newline: bool,
    gatherers: Gatherers,
}

impl HtmlWriter {
    #[inline(always)]
    pub fn new(purpose: Purpose) -> Self {
        Self {
            out: Buffer::with_capacity(purpose.capacity),
            run_start: 0,
            run_end: 0,
            run_flags: Flags::empty(),
            accepts: Flags::VERBATIM,
            notable: Roles::empty(),
            raw: None,
            eats_newline: false,
            gatherers: Gatherers::new(purpose.merges_within),
        }
    }

    #[inline(always)]
    fn flush(&mut self, input: &Input<'_>) {
        if self.run_start < self.run_end {
            let (start, end) = (self.run_start - input.base, self.run_end - input.base);
            if !std::mem::take(&mut self.run_flags).contains(Flags::HAS_CR) {
                self.out.push_range(input.text.as_bytes(), start, end);
            } else {
                self.out.push_lines(input.text.as_bytes(), start, end);
            }
            self.run_start = self.run_end;
        }
    }

    #[inline(always)]
    fn attend(&mut self, eats_newline: bool) {
        self.eats_newline = eats_newline;
        self.accepts = Flags::VERBATIM.only_if(!eats_newline && self.raw.is_none());
    }

    /// Adds to the run the entries that go on with it, and returns the others.
    #[inline(always)]
    fn lengthen_run<'e>(&mut self, mut entries: &'e [Entry]) -> &'e [Entry] {
        let (mut end, mut flags) = (self.run_end, self.run_flags);
        while let [Entry::InInput(event), rest @ ..] = entries
            && event.start == end
            && event.flags.contains(Flags::VERBATIM)
            && !event.name.is_any(self.notable)
        {
            (end, flags, entries) = (event.end(), flags | event.flags, rest);
        }
        (self.run_end, self.run_flags) = (end, flags);
        entries
    }

    /// Like [`Consumer::play`], but compiled for the events whose source is known to be in the input.
    #[inline(never)]
    fn write_from_input(&mut self, input: &Input<'_>, tape: &Tape, event: &InputEvent) {
        tape.item(event).play(
            event.class,
            #[inline(always)]
            |class, item| self.event(input, class, item),
        );
    }

    /// Writes a comment, an instruction, a doctype or late attributes.
    #[inline(never)]
    fn write_other(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        self.end_foreign_text(input);
        if let Some(raw) = &mut self.raw {
            raw.has_markup = true;
        }
        self.attend(false);
        if item.has(Flags::VERBATIM) {
            return self.copy(input, item.start, item.end, item.flags);
        }
        self.flush(input);
        match class {
            Class::LateAttributes => self.write_late_attributes(input, item),
            _ => markup::write(&mut self.out, class, item.source(input)),
        }
    }
}

impl Consumer for HtmlWriter {
    fn begin(&mut self, input: &Input<'_>, context: Option<Name>) {
        self.notable = input.raw_text_roles() | Role::EatsNewline.bit();
        if let Some(name) = context {
            self.enter(input, name);
            self.attend(false);
            self.out.is_raw_text = self.raw.is_some();
        }
    }

    #[inline(always)]
    fn event(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        let is_calm = !self.accepts.is_empty();
        match class {
            Class::Start if is_calm && !item.name.is_any(self.notable) => self.write_start(input, item),
            Class::Start => self.write_notable_start(input, item.by_value()),
            Class::End if is_calm => self.write_end(input, item),
            Class::End => self.write_notable_end(input, item.by_value()),
            Class::Text if item.has(self.accepts) => self.copy(input, item.start, item.end, item.flags),
            Class::Text => self.write_text(input, item.by_value()),
            _ => self.write_other(input, class, item.by_value()),
        }
    }

    fn batch(&mut self, input: &Input<'_>, tape: &Tape, mut entries: &[Entry]) {
        while let [entry, rest @ ..] = entries {
            entries = match entry {
                Entry::InInput(event)
                    if event.flags.intersects(self.accepts) && !event.name.is_any(self.notable) =>
                {
                    self.copy(input, event.start, event.end(), event.flags);
                    self.lengthen_run(rest)
                }
                Entry::InInput(event) if self.is_bare_tag(event) && input.may(Shortcuts::BARE_TAGS) => {
                    self.write_bare_tags(input, entries)
                }
                Entry::InInput(event) => {
                    self.write_from_input(input, tape, event);
                    rest
                }
                Entry::Copied(_) => {
                    self.play(input, tape, entry);
                    rest
                }
                Entry::Vacant | Entry::Jump(_) | Entry::Pin(_) => rest,
            };
        }
    }

    fn pause(&mut self, input: &Input<'_>) {
        self.flush(input);
    }

    fn finish(&mut self, input: &Input<'_>) {
        self.end_foreign_text(input);
    }

    fn usage(&self) -> Usage {
        self.out.usage()
    }

    fn copier(&mut self) -> Option<&mut dyn Copier> {
        Some(self)
    }
}

impl Copier for HtmlWriter {
    fn notable(&mut self) -> Option<Roles> {
        (!self.accepts.is_empty()).then_some(self.notable)
    }

    /// Adds a span of the input to the run, or starts a new one.
    #[inline(always)]
    fn copy(&mut self, input: &Input<'_>, start: usize, end: usize, flags: Flags) {
        if start != self.run_end {
            self.flush(input);
            self.run_start = start;
        }
        (self.run_end, self.run_flags) = (end, self.run_flags | flags);
    }
}

impl Serializer for HtmlWriter {
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.out
    }
}

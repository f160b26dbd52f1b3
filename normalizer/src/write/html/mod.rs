//! HTML in the standard's serialization.
//! <https://html.spec.whatwg.org/multipage/parsing.html#serialising-html-fragments>
//!
//! Most tokens are written as they were read. For those the writer only lengthens a *run* of the input,
//! which it copies at once when something else has to be written.

mod tags;
mod text;

use std::ops::Range;

use normalizer_rules::tables::Role;

use super::{Buffer, Declarer, MarkupWriter, Purpose, Writer, markup};
use crate::entry::Entry;
use crate::hold::tape::Tape;
use crate::input::Input;
use crate::item::{Class, Item, Name, flag};
use crate::pass::Stage;
use tags::Gatherer;
use text::RawText;

pub struct HtmlWriter {
    out: Buffer,
    /// Offsets in the input of what is still to be copied.
    run_start: usize,
    run_end: usize,
    /// The flags of all its items together.
    run_flags: u16,
    /// The flag that lets an item join the run: `VERBATIM`, or none while something needs attention.
    accepts: u16,
    /// The roles that need attention.
    notable: u16,
    raw: Option<RawText>,
    /// A parser would drop a newline here.
    eats_newline: bool,
    merges_within: Option<usize>,
    gatherers: [Option<Gatherer>; 2],
    /// For a document that came as bytes. The slow paths hand it their events, and it hands them back.
    declarer: Option<Box<dyn Declarer>>,
    /// The declarer needs every event, so none may take a fast path.
    is_watched: bool,
}

impl HtmlWriter {
    #[inline]
    pub fn new(purpose: Purpose) -> Self {
        Self {
            out: Buffer::with_capacity(purpose.capacity),
            run_start: 0,
            run_end: 0,
            run_flags: 0,
            accepts: flag::VERBATIM,
            notable: 0,
            raw: None,
            eats_newline: false,
            merges_within: purpose.merges_within,
            gatherers: [None, None],
            declarer: purpose.declarer.map(|new| new()),
            is_watched: false,
        }
    }

    #[cold]
    fn through_declarer(&mut self, event: impl FnOnce(&mut dyn Declarer, &mut Self)) {
        if let Some(mut declarer) = self.declarer.take() {
            event(&mut *declarer, self);
            self.is_watched = declarer.is_watching();
            self.attend(self.eats_newline);
            self.declarer = Some(declarer);
        }
    }

    #[inline(always)]
    fn flush(&mut self, input: &Input<'_>) {
        if self.run_start < self.run_end {
            let (start, end) = (self.run_start - input.base, self.run_end - input.base);
            if std::mem::take(&mut self.run_flags) & flag::HAS_CR == 0 {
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
        self.accepts = if eats_newline || self.raw.is_some() || self.is_watched { 0 } else { flag::VERBATIM };
    }

    #[inline(never)]
    fn write_entry(&mut self, input: &Input<'_>, tape: &Tape, entry: &Entry) {
        self.entry(input, tape, entry);
    }
}

impl Stage for HtmlWriter {
    #[inline]
    fn begin(&mut self, input: &Input<'_>, context: Option<Name>) {
        self.notable = input.raw_text_roles() | Role::EatsNewline.bit();
        if let Some(name) = context {
            self.enter(input, name);
            self.attend(false);
            self.out.is_raw_text = self.raw.is_some();
        }
        if self.declarer.is_some() {
            self.notable |= Role::DeclaresEncoding.bit();
            self.through_declarer(|_, _| {});
        }
    }

    #[inline(always)]
    fn start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if self.accepts != 0 && !tag.name.is_any(self.notable) {
            self.write_start(input, tag);
        } else {
            self.write_notable_start(input, tag.by_value());
        }
    }

    #[inline(always)]
    fn end(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if self.accepts != 0 {
            self.write_end(input, tag)
        } else {
            self.write_notable_end(input, tag.by_value())
        }
    }

    #[inline(always)]
    fn text(&mut self, input: &Input<'_>, text: Item<'_>) {
        if text.has(self.accepts) {
            self.copy(input, text.start, text.end, text.flags)
        } else {
            self.write_text(input, text.by_value())
        }
    }

    fn other(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        if self.is_watched && self.declarer.is_some() {
            return self.through_declarer(|declarer, this| declarer.other(this, input, class, item));
        }
        self.end_foreign_text(input);
        if let Some(raw) = &mut self.raw {
            raw.has_markup = true;
        }
        self.attend(false);
        if item.has(flag::VERBATIM) {
            return self.copy(input, item.start, item.end, item.flags);
        }
        self.flush(input);
        match class {
            Class::LateAttributes => self.write_late_attributes(input, item),
            _ => markup::write(&mut self.out, class, item.source(input)),
        }
    }

    fn batch(&mut self, input: &Input<'_>, tape: &Tape, mut entries: &[Entry]) {
        loop {
            let (accepts, notable, mut end, mut flags) = (self.accepts, self.notable, self.run_end, 0);
            while let [entry, rest @ ..] = entries
                && entry.start == end
                && entry.has(accepts)
                && !entry.name.is_any(notable)
            {
                (end, flags, entries) = (entry.end(), flags | entry.flags, rest);
            }
            (self.run_end, self.run_flags) = (end, self.run_flags | flags);
            match entries {
                [] => return,
                [entry, ..] if entry.has(accepts) && !entry.name.is_any(notable) => {
                    self.copy(input, entry.start, entry.start, 0);
                }
                [entry, ..] if self.is_bare_tag(entry) => entries = self.write_bare_tags(input, entries),
                [entry, rest @ ..] => {
                    self.write_entry(input, tape, entry);
                    entries = rest;
                }
            }
        }
    }

    fn copies(&self) -> Option<u16> {
        (self.accepts != 0).then_some(self.notable)
    }

    /// Adds a span of the input to the run, or starts a new one.
    #[inline(always)]
    fn copy(&mut self, input: &Input<'_>, start: usize, end: usize, flags: u16) {
        if start != self.run_end {
            self.flush(input);
            self.run_start = start;
        }
        (self.run_end, self.run_flags) = (end, self.run_flags | flags);
    }

    #[inline]
    fn pause(&mut self, input: &Input<'_>) {
        self.flush(input);
        if self.is_watched {
            self.through_declarer(|declarer, this| declarer.pause(this));
        }
    }

    #[inline]
    fn finish(&mut self, input: &Input<'_>) {
        self.end_foreign_text(input);
        if self.is_watched {
            self.through_declarer(|declarer, this| declarer.finish(this, input));
        }
    }

    fn written(&self) -> usize {
        self.out.position()
    }

    fn held(&self) -> usize {
        self.out.held()
    }
}

impl Writer for HtmlWriter {
    #[inline]
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.out
    }
}

impl MarkupWriter for HtmlWriter {
    fn insert(&mut self, input: &Input<'_>, markup: &str) -> Range<usize> {
        self.flush(input);
        self.out.append(markup)
    }

    fn declare(&mut self, input: &Input<'_>) -> Range<usize> {
        self.insert(input, r#"<meta charset="utf-8">"#)
    }
}

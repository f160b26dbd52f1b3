//! HTML in the standard's serialization.
//! <https://html.spec.whatwg.org/multipage/parsing.html#serialising-html-fragments>
//!
//! Most tokens are written as they were read. For those the writer only lengthens a *run* of the input,
//! which it copies at once when something else has to be written.

use std::ops::Range;

use normalizer_rules::tables::{Kind, Role};

use super::{Buffer, Declarer, MarkupWriter, Purpose, Writer, markup};
use crate::input::Input;
use crate::item::{Attr, Class, Item, Name, flag};
use crate::pass::Stage;
use crate::tokenizer::decode::{Context, Unit};

/// The element in which a parser will read text without references or tags.
struct RawText {
    kind: Kind,
    /// How many elements are open in it. Only rules that do not extend `html5` can put any there.
    depth: usize,
    /// It has had more than text, so there is no telling where a parser will end it.
    has_markup: bool,
    /// The last character written in it was `<`.
    after_opener: bool,
}

/// A start tag that late attributes may join.
struct Gatherer {
    /// Where its `>` is in the output, and where it was in the input.
    close: usize,
    at: usize,
    kind: Kind,
}

pub struct HtmlWriter {
    out: Buffer,
    /// Offsets in the input of what is still to be copied.
    run_start: usize,
    run_end: usize,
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
            self.out.push_range(
                input.text.as_bytes(),
                self.run_start - input.base,
                self.run_end - input.base,
            );
            self.run_start = self.run_end;
        }
    }

    #[inline(always)]
    fn attend(&mut self, eats_newline: bool) {
        self.eats_newline = eats_newline;
        self.accepts = if eats_newline || self.raw.is_some() || self.is_watched { 0 } else { flag::VERBATIM };
    }

    #[inline(always)]
    fn push_name(&mut self, input: &Input<'_>, name: Name) {
        match input.entry(name.kind).spelling {
            spelling if spelling.is_empty() => self.out.push(input.spelling(name)),
            spelling => self.out.push_range(
                input.tables.strings.0.as_bytes(),
                spelling.0 as usize,
                spelling.1 as usize,
            ),
        }
    }

    #[inline(always)]
    fn push_attributes(&mut self, input: &Input<'_>, tag: &Item<'_>) {
        if tag.attributes.is_empty() {
            return;
        }
        let (source, start, _) = tag.bytes(input);
        for attr in tag.attributes {
            let (name, value) = (attr.name_range(), attr.value_range());
            if attr.has(Attr::VERBATIM) {
                let (source, start) = if attr.has(Attr::ASSIGNED) {
                    (input.tables.strings.0.as_bytes(), 0)
                } else {
                    (source, start)
                };
                self.out.push_range(source, start + name.start - 1, start + value.end + 1);
                continue;
            }
            self.out.push(" ");
            if attr.has(Attr::RESPELLED | Attr::ASSIGNED | Attr::NULL_IN_NAME) {
                self.out.push(&input.attribute_name(tag, attr));
            } else {
                self.out.push_lowered(source, start + name.start, start + name.end);
            }
            self.out.push("=\"");
            if attr.has(Attr::PLAIN_VALUE) {
                self.out.push_range(source, start + value.start, start + value.end);
            } else {
                self.push_value(input, tag, attr);
            }
            self.out.push("\"");
        }
    }

    #[inline(never)]
    fn push_value(&mut self, input: &Input<'_>, tag: &Item<'_>, attr: &Attr) {
        let ((source, start, _), context) = if attr.has(Attr::ASSIGNED) {
            ((input.tables.strings.0.as_bytes(), 0, 0), Context::Literal)
        } else {
            (tag.bytes(input), Context::Attribute)
        };
        self.out.push_escaped(
            source,
            start + attr.value_start as usize,
            start + attr.value_end as usize,
            context,
            true,
        );
    }

    #[inline(never)]
    fn write_start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if self.declarer.is_some() && (self.is_watched || tag.name.is(Role::DeclaresEncoding)) {
            return self.through_declarer(|declarer, this| declarer.start(this, input, tag));
        }
        if tag.has(flag::VERBATIM) {
            self.copy(input, tag.start, tag.end);
        } else {
            self.flush(input);
            self.out.push("<");
            self.push_name(input, tag.name);
            self.push_attributes(input, &tag);
            if tag.has(flag::GATHERS) {
                self.gatherers[usize::from(self.gatherers[0].is_some())] =
                    Some(Gatherer { close: self.out.position(), at: tag.start, kind: tag.name.kind });
            }
            self.out.push(">");
        }
        let roles = tag.name.roles;
        if roles & self.notable != 0 || self.accepts == 0 {
            match &mut self.raw {
                Some(raw) => (raw.depth, raw.has_markup) = (raw.depth + 1, true),
                None => self.enter(input, tag.name),
            }
            self.attend(roles & Role::EatsNewline.bit() != 0);
        }
    }

    fn enter(&mut self, input: &Input<'_>, name: Name) {
        if name.roles & input.raw_text_roles() != 0 {
            self.raw = Some(RawText { kind: name.kind, depth: 0, has_markup: false, after_opener: false });
        }
    }

    #[inline(never)]
    fn write_end(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if self.is_watched && self.declarer.is_some() {
            return self.through_declarer(|declarer, this| declarer.end(this, input, tag));
        }
        if tag.name.is(Role::Void) {
        } else if tag.has(flag::VERBATIM) {
            self.copy(input, tag.start, tag.end);
        } else {
            self.flush(input);
            self.out.push("</");
            self.push_name(input, tag.name);
            self.out.push(">");
        }
        if self.accepts == 0 {
            self.raw =
                self.raw.take().and_then(|raw| Some(RawText { depth: raw.depth.checked_sub(1)?, ..raw }));
            self.attend(false);
        }
    }

    #[inline(never)]
    fn write_text(&mut self, input: &Input<'_>, text: Item<'_>) {
        if self.is_watched && self.declarer.is_some() {
            return self.through_declarer(|declarer, this| declarer.text(this, input, text));
        }
        let ((source, start, end), context) = (text.bytes(input), Context::of_text(&text));
        if self.eats_newline {
            self.attend(false);
            if Unit::read(&source[start..end], context).bytes() == b"\n" {
                self.flush(input);
                self.out.push("\n");
            }
        }
        match &self.raw {
            Some(raw) if raw.has_markup => {}
            Some(raw) if raw.kind == text.name.kind && text.has(flag::DECODED) && text.own.is_none() => {
                return self.copy(input, text.start, text.end);
            }
            Some(_) => return self.write_raw_text(input, text),
            None if text.has(flag::VERBATIM) => return self.copy(input, text.start, text.end),
            None => {}
        }
        self.flush(input);
        let rest = if text.has(flag::VERBATIM_BUT_CR) {
            self.out.push_without_cr(source, start, end)
        } else {
            start
        };
        self.out.push_escaped(source, rest, end, context, false);
    }

    /// Text that a repair has moved into raw text could end it. There are no references there, so it gets
    /// the backslash that scripts and style sheets read as nothing.
    fn write_raw_text(&mut self, input: &Input<'_>, text: Item<'_>) {
        self.flush(input);
        let (Some(raw), decoded) = (&mut self.raw, input.decoded_text(&text)) else { return };
        if raw.kind == text.name.kind {
            return self.out.push(&decoded);
        }
        for piece in decoded.split_inclusive('<') {
            if raw.after_opener && piece.starts_with(['/', '!']) {
                self.out.push("\\");
            }
            self.out.push(&piece.replace('\r', "\n"));
            raw.after_opener = piece.ends_with('<');
        }
    }

    /// Late attributes join their start tag while that can be edited. Otherwise they become a second start
    /// tag, whose attributes a parser gives to the first.
    fn write_late_attributes(&mut self, input: &Input<'_>, tag: Item<'_>) {
        let is_near =
            |gatherer: &Gatherer| self.merges_within.is_some_and(|reach| tag.start - gatherer.at <= reach);
        match self
            .gatherers
            .iter()
            .flatten()
            .find(|gatherer| gatherer.kind == tag.name.kind && is_near(gatherer))
        {
            Some(&Gatherer { close, .. }) => {
                let from = self.out.position();
                self.push_attributes(input, &tag);
                self.out.move_back(from, close);
            }
            None => self.write_start(input, tag),
        }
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
        if tag.has(self.accepts) && tag.name.roles & self.notable == 0 {
            self.copy(input, tag.start, tag.end);
        } else {
            self.write_start(input, tag.by_value());
        }
    }

    #[inline(always)]
    fn end(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if self.accepts != 0 && tag.name.is(Role::Void) {
        } else if tag.has(self.accepts) {
            self.copy(input, tag.start, tag.end);
        } else {
            self.write_end(input, tag.by_value());
        }
    }

    #[inline(always)]
    fn text(&mut self, input: &Input<'_>, text: Item<'_>) {
        if text.has(self.accepts) {
            self.copy(input, text.start, text.end)
        } else {
            self.write_text(input, text.by_value())
        }
    }

    fn other(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        if self.is_watched && self.declarer.is_some() {
            return self.through_declarer(|declarer, this| declarer.other(this, input, class, item));
        }
        if let Some(raw) = &mut self.raw {
            raw.has_markup = true;
        }
        self.attend(false);
        if item.has(flag::VERBATIM) {
            return self.copy(input, item.start, item.end);
        }
        self.flush(input);
        match class {
            Class::LateAttributes => self.write_late_attributes(input, item),
            _ => markup::write(&mut self.out, class, item.source(input)),
        }
    }

    #[inline(always)]
    fn copies(&self) -> Option<u16> {
        (self.accepts != 0).then_some(self.notable)
    }

    #[inline(always)]
    fn copy(&mut self, input: &Input<'_>, start: usize, end: usize) {
        if start != self.run_end {
            self.flush(input);
            self.run_start = start;
        }
        self.run_end = end;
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
        if self.is_watched {
            self.through_declarer(|declarer, this| declarer.finish(this, input));
        }
    }

    fn is_over(&self, bytes: usize) -> bool {
        self.out.position() > bytes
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

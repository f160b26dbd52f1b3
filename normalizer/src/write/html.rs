//! HTML in the standard's serialization.
//! <https://html.spec.whatwg.org/multipage/parsing.html#serialising-html-fragments>
//!
//! Most tokens are written as they were read. For those the writer only lengthens a *run* of the input,
//! which it copies at once when something else has to be written.

use std::ops::Range;

use normalizer_rules::tables::{Kind, Role};

use super::buffer::put;
use super::{Buffer, Declarer, MarkupWriter, Purpose, Writer, markup};
use crate::entry::Entry;
use crate::hold::tape::Tape;
use crate::input::Input;
use crate::item::{Attr, Class, Item, Name, flag};
use crate::pass::Stage;
use crate::tokenizer::blocks::lowered;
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

    /// Writes `<` or `</`, a name and a closer.
    #[inline(always)]
    fn push_name(&mut self, input: &Input<'_>, is_end: bool, name: Name, closer: &str) {
        let (entry, len) = (input.entry(name.kind()), input.entry(name.kind()).spelling.len());
        if !(1..=8).contains(&len) || entry.respelled {
            return self.push_long_name(input, if is_end { "</" } else { "<" }, name, closer);
        }
        self.out.push_with(
            #[inline(always)]
            |room: &mut [u8; 16]| {
                let at = put(room, 0, b"</") - usize::from(!is_end);
                put(room, at, &entry.word.to_le_bytes());
                put(room, at + len, closer.as_bytes())
            },
        );
    }

    #[inline(never)]
    fn push_long_name(&mut self, input: &Input<'_>, opener: &str, name: Name, closer: &str) {
        [opener, input.spelling(name), closer].iter().for_each(|part| self.out.push(part));
    }

    #[inline(always)]
    fn push_attributes(&mut self, input: &Input<'_>, tag: &Item<'_>) {
        let (source, start, _) = tag.bytes(input);
        for attr in tag.attributes {
            let (name, value) = (attr.name_range(), attr.value_range());
            let is_plain = attr.flags & (Attr::PLAIN_VALUE | Attr::ODD_NAME) == Attr::PLAIN_VALUE;
            if is_plain
                && let (name_len @ ..=16, value_len @ ..=64) =
                    (name.end.wrapping_sub(name.start), value.end.wrapping_sub(value.start))
                && let Some(value) = source[start + value.start..].first_chunk::<64>()
                && let Some(name) = source[start + name.start..].first_chunk::<16>()
            {
                self.out.push_with(
                    #[inline(always)]
                    |room: &mut [u8; 96]| {
                        put(room, 0, b" ");
                        put(room, 1, &lowered(name));
                        let at = put(room, 1 + name_len, b"=\"");
                        put(room, at, value);
                        put(room, at + value_len, b"\"")
                    },
                );
            } else {
                self.push_attribute(input, tag, attr);
            }
        }
    }

    #[inline(never)]
    fn push_attribute(&mut self, input: &Input<'_>, tag: &Item<'_>, attr: &Attr) {
        let ((source, start, _), context) = if attr.has(Attr::ASSIGNED) {
            ((input.tables.strings.0.as_bytes(), 0, 0), Context::Literal)
        } else {
            (tag.bytes(input), Context::Attribute)
        };
        let [name, name_end, value, value_end] =
            [attr.name_start, attr.name_end, attr.value_start, attr.value_end].map(|at| start + at as usize);
        if attr.has(Attr::VERBATIM) {
            return self.out.push_range(source, name - 1, value_end + 1);
        }
        self.out.push(" ");
        if attr.has(Attr::ODD_NAME) {
            self.out.push(&input.attribute_name(tag, attr));
        } else {
            self.out.push_lowered(source, name, name_end);
        }
        self.out.push("=\"");
        if attr.has(Attr::PLAIN_VALUE) {
            self.out.push_range(source, value, value_end);
        } else {
            self.out.push_escaped(source, value, value_end, context, true);
        }
        self.out.push("\"");
    }

    #[inline(always)]
    fn write_start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if tag.has(flag::VERBATIM) {
            return self.copy(input, tag.start, tag.end, 0);
        }
        if tag.has(flag::VERBATIM_BUT_CLOSE) {
            let len = tag
                .attributes
                .last()
                .map_or_else(|| input.spelling(tag.name).len(), |last| last.value_end as usize);
            self.copy(input, tag.start, tag.start + len + 1, 0);
            return self.copy(input, tag.end - 1, tag.end, 0);
        }
        self.flush(input);
        if tag.attributes.is_empty() {
            self.push_name(input, false, tag.name, ">");
        } else {
            self.push_name(input, false, tag.name, "");
            self.push_attributes(input, &tag);
            self.out.push(">");
        }
        self.note_gatherer(&tag);
    }

    /// Writes a start tag that the declarer has to see, or that changes how text is written.
    #[inline(never)]
    fn write_notable_start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if self.declarer.is_some() && (self.is_watched || tag.name.is(Role::DeclaresEncoding)) {
            return self.through_declarer(|declarer, this| declarer.start(this, input, tag));
        }
        self.write_start(input, tag);
        match &mut self.raw {
            Some(raw) => (raw.depth, raw.has_markup) = (raw.depth + 1, true),
            None => self.enter(input, tag.name),
        }
        self.attend(tag.name.is(Role::EatsNewline));
    }

    /// Whether it is a tag that is only a name, has to be written anew, and needs no attention.
    #[inline(always)]
    fn is_bare_tag(&self, entry: &Entry) -> bool {
        matches!(entry.class, Class::Start | Class::End)
            && entry.attributes().is_empty()
            && !entry.has(flag::AS_READ | flag::OWNED)
            && !entry.name.is_any(self.notable | Role::Void.bit())
            && self.accepts != 0
    }

    /// Such tags come in rows, where they are implied. Returns the entries after the row.
    #[inline(never)]
    fn write_bare_tags<'e>(&mut self, input: &Input<'_>, mut entries: &'e [Entry]) -> &'e [Entry] {
        self.flush(input);
        while let [entry, rest @ ..] = entries
            && self.is_bare_tag(entry)
        {
            self.push_name(input, entry.class == Class::End, entry.name, ">");
            self.note_gatherer(&entry.bare());
            entries = rest;
        }
        entries
    }

    /// The `>` of this tag has just been written.
    #[inline(always)]
    fn note_gatherer(&mut self, tag: &Item<'_>) {
        if tag.has(flag::GATHERS) {
            let gatherer = Gatherer { close: self.out.position() - 1, at: tag.start, kind: tag.name.kind() };
            self.gatherers[usize::from(self.gatherers[0].is_some())] = Some(gatherer);
        }
    }

    #[inline(never)]
    fn write_entry(&mut self, input: &Input<'_>, tape: &Tape, entry: &Entry) {
        self.entry(input, tape, entry);
    }

    fn enter(&mut self, input: &Input<'_>, name: Name) {
        if name.is_any(input.raw_text_roles()) {
            self.raw = Some(RawText { kind: name.kind(), depth: 0, has_markup: false, after_opener: false });
        }
    }

    #[inline(always)]
    fn write_end(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if tag.has(flag::VERBATIM) {
            self.copy(input, tag.start, tag.end, 0);
        } else if !tag.name.is(Role::Void) {
            self.flush(input);
            self.push_name(input, true, tag.name, ">");
        }
    }

    #[inline(never)]
    fn write_notable_end(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if self.is_watched && self.declarer.is_some() {
            return self.through_declarer(|declarer, this| declarer.end(this, input, tag));
        }
        self.write_end(input, tag);
        self.raw = self.raw.take().and_then(|raw| Some(RawText { depth: raw.depth.checked_sub(1)?, ..raw }));
        self.attend(false);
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
            Some(raw) if raw.kind == text.name.kind() && text.has(flag::VERBATIM_IF_RAW) => {
                return self.copy(input, text.start, text.end, text.flags);
            }
            Some(_) => return self.write_raw_text(input, text),
            None if text.has(flag::VERBATIM) => return self.copy(input, text.start, text.end, text.flags),
            None => {}
        }
        self.flush(input);
        self.out.push_escaped(source, start, end, context, false);
    }

    /// Text that a repair has moved into raw text could end it. There are no references there, so it gets
    /// the backslash that scripts and style sheets read as nothing.
    fn write_raw_text(&mut self, input: &Input<'_>, text: Item<'_>) {
        self.flush(input);
        let (Some(raw), decoded) = (&mut self.raw, input.decoded_text(&text)) else { return };
        if raw.kind == text.name.kind() {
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
            .find(|gatherer| gatherer.kind == tag.name.kind() && is_near(gatherer))
        {
            Some(&Gatherer { close, .. }) => {
                let from = self.out.position();
                self.push_attributes(input, &tag);
                self.out.move_back(from, close);
            }
            None => self.write_notable_start(input, tag),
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

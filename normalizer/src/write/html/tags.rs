//! Start and end tags, with their attributes.

use normalizer_rules::tables::{Name, Role};

use super::HtmlWriter;
use super::text::RawElement;
use crate::event::{Attr, AttrFlags, Class, Copier, Entry, Flags, InputEvent, Item};
use crate::shortcuts::Shortcuts;
use crate::source::blocks::lowered;
use crate::source::{Input, Reading, name_word};
use crate::write::buffer::put;
use crate::write::gatherers::Gatherer;

impl HtmlWriter {
    #[inline(always)]
    pub(super) fn write_start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if tag.has(Flags::VERBATIM) {
            return self.copy(input, tag.start, tag.end, Flags::empty());
        }
        if let Some(name_end) = verbatim_name_end(input, &tag) {
            // The parts of the tag that are in normal form join the run.
            self.copy(input, tag.start, name_end, Flags::empty());
            for attr in tag.attributes {
                if attr.flags & (AttrFlags::VERBATIM | AttrFlags::COMPUTED) == AttrFlags::VERBATIM {
                    let [start, end] =
                        [attr.name_start - 1, attr.value_end + 1].map(|at| tag.start + at as usize);
                    self.copy(input, start, end, Flags::empty());
                } else {
                    self.flush(input);
                    self.push_attribute(input, &tag, attr);
                }
            }
            return self.copy(input, tag.end - 1, tag.end, Flags::empty());
        }
        self.flush(input);
        if tag.attributes.is_empty() {
            self.push_name(input, false, tag.name, ">");
        } else {
            self.push_name(input, false, tag.name, "");
            for attr in tag.attributes {
                self.push_attribute(input, &tag, attr);
            }
            self.out.push_ascii(b'>');
        }
        self.gatherers.note(&tag, 0, self.out.position() - ">".len(), ());
    }

    /// Writes a start tag that changes how text is written.
    #[inline(never)]
    pub(super) fn write_notable_start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        self.end_foreign_text(input);
        self.write_start(input, tag);
        match &mut self.raw {
            Some(raw) => (raw.depth, raw.has_markup) = (raw.depth + 1, true),
            None => self.enter(input, tag.name),
        }
        self.attend(tag.name.is(Role::EatsNewline));
    }

    #[inline(always)]
    pub(super) fn write_end(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if tag.has(Flags::VERBATIM) {
            self.copy(input, tag.start, tag.end, Flags::empty());
        } else if !tag.name.is(Role::NoEndTag) {
            self.flush(input);
            self.push_name(input, true, tag.name, ">");
        }
    }

    #[inline(never)]
    pub(super) fn write_notable_end(&mut self, input: &Input<'_>, tag: Item<'_>) {
        self.end_foreign_text(input);
        self.write_end(input, tag);
        self.raw = self.raw.take().and_then(RawElement::after_end_tag);
        self.attend(false);
    }

    /// Whether an event is a tag that is only a name, has to be written anew, and needs no attention.
    #[inline(always)]
    pub(super) fn is_bare_tag(&self, event: &InputEvent) -> bool {
        matches!(event.class, Class::Start | Class::End)
            && !event.has_attributes()
            && !event.flags.intersects(Flags::AS_READ)
            && !event.name.is_any(self.notable | Role::NoEndTag.bit())
            && !self.accepts.is_empty()
    }

    /// Bare tags come in rows, where they are implied. Returns the entries after the row.
    #[inline(never)]
    pub(super) fn write_bare_tags<'e>(&mut self, input: &Input<'_>, mut entries: &'e [Entry]) -> &'e [Entry] {
        self.flush(input);
        while let [entry, rest @ ..] = entries {
            match entry {
                Entry::InInput(event) if self.is_bare_tag(event) => {
                    self.push_name(input, event.class == Class::End, event.name, ">");
                    self.gatherers.note(&event.item(), 0, self.out.position() - ">".len(), ());
                }
                Entry::Vacant => {}
                _ => break,
            }
            entries = rest;
        }
        entries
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
    fn push_attribute(&mut self, input: &Input<'_>, tag: &Item<'_>, attr: &Attr) {
        let ((source, start, _), name, value) = (tag.bytes(input), attr.name_range(), attr.value_range());
        if attr.flags & (AttrFlags::PLAIN_VALUE | AttrFlags::ODD_NAME) == AttrFlags::PLAIN_VALUE
            && let (name_len @ ..=16, value_len @ ..=64) =
                (name.end.wrapping_sub(name.start), value.end.wrapping_sub(value.start))
            && let Some(value) = source[start + value.start..].first_chunk::<64>()
            && let Some(name) = source[start + name.start..].first_chunk::<16>()
        {
            return self.out.push_with(
                #[inline(always)]
                |room: &mut [u8; 96]| {
                    put(room, 0, b" ");
                    put(room, 1, &lowered(name));
                    let at = put(room, 1 + name_len, b"=\"");
                    put(room, at, value);
                    put(room, at + value_len, b"\"")
                },
            );
        }
        self.push_any_attribute(input, tag, attr);
    }

    #[inline(never)]
    fn push_any_attribute(&mut self, input: &Input<'_>, tag: &Item<'_>, attr: &Attr) {
        let (source, start) = tag.bytes_of(input, attr);
        let reading = if attr.has(AttrFlags::COMPUTED) { Reading::Decoded } else { Reading::Attribute };
        let [name, name_end, value, value_end] =
            [attr.name_start, attr.name_end, attr.value_start, attr.value_end].map(|at| start + at as usize);
        if attr.has(AttrFlags::VERBATIM) {
            return self.out.push_range(source, name - 1, value_end + 1);
        }
        self.out.push_ascii(b' ');
        if attr.has(AttrFlags::ODD_NAME) {
            self.out.push(&tag.attribute_name(input, attr));
        } else {
            self.out.push_lowered(source, name, name_end);
        }
        self.out.push_ascii(b'=');
        self.out.push_ascii(b'"');
        if attr.has(AttrFlags::PLAIN_VALUE) {
            self.out.push_range(source, value, value_end);
        } else {
            self.out.push_escaped(source, value, value_end, reading, true);
        }
        self.out.push_ascii(b'"');
    }

    /// Late attributes join their start tag while that can be edited. Otherwise they become a second start
    /// tag, whose attributes a parser gives to the first.
    pub(super) fn write_late_attributes(&mut self, input: &Input<'_>, tag: Item<'_>) {
        let Some(&mut Gatherer { position, .. }) = self.gatherers.find(&self.out, &tag) else {
            return self.write_notable_start(input, tag);
        };
        let from = self.out.position();
        tag.attributes.iter().for_each(|attr| self.push_any_attribute(input, &tag, attr));
        self.out.move_back(from, position);
    }
}

/// If the input has a start tag, with its name as it is written: where that name ends.
#[inline(always)]
fn verbatim_name_end(input: &Input<'_>, tag: &Item<'_>) -> Option<usize> {
    (tag.own.is_none() && !tag.is_implied() && !tag.has(Flags::GATHERS) && input.may(Shortcuts::RUNS))
        .then_some(())?;
    let (entry, first) =
        (input.entry(tag.name.kind()), input.text.as_bytes()[tag.start - input.base + 1..].first_chunk()?);
    let len = entry.spelling.len();
    ((1..8).contains(&len) && !entry.respelled && name_word(*first, len) == entry.word)
        .then_some(tag.start + 1 + len)
}

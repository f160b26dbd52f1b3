//! Making a document that came as bytes say that it is UTF-8 now.
//!
//! This comes after the rules, so it holds whatever they drop. A declaration is written first in the head,
//! and taken out again if the head turns out to have its own.

use std::ops::Range;

use normalizer_rules::tables::{Name, Role, Roles, Tables};

use super::prescan::{self, Search};
use crate::decode::{Encoding, Prescan, meta};
use crate::event::{AttributeList, Class, Consumer, Copier, Entry, Flags, Item, Tape, Usage};
use crate::source::{Input, leading_space};
use crate::write::{AnyWriter, Buffer, Serializer};

/// How much output may wait for the head's own declaration. A second pass has to find that one.
const REACH: usize = prescan::REACH / 4;

enum Phase {
    /// Only what may precede the head has come.
    Prolog,
    /// Our declaration is at these positions, and this many elements are open in the head.
    Head {
        ours: Range<usize>,
        depth: usize,
    },
    Settled,
}

/// Stands in front of a writer, and makes the declarations that it is given say UTF-8.
pub struct Declaring {
    out: AnyWriter,
    phase: Phase,
    /// The rules by which the output is searched for a declaration.
    standard: &'static Tables,
}

impl Declaring {
    /// If `adds`, a head without a declaration gets one.
    pub fn new(out: AnyWriter, standard: &'static Tables, adds: bool) -> Self {
        Self { out, phase: if adds { Phase::Prolog } else { Phase::Settled }, standard }
    }

    fn add_ours(&mut self, input: &Input<'_>) {
        if let Phase::Prolog = self.phase {
            let ours = self.out.get().declare(input);
            self.buffer().held_from = Some(ours.start);
            self.phase = Phase::Head { ours, depth: 0 };
        }
    }

    /// Lets our declaration stand.
    fn settle(&mut self) {
        if let Phase::Head { .. } = std::mem::replace(&mut self.phase, Phase::Settled) {
            self.buffer().held_from = None;
        }
    }

    fn is_in_head_itself(&self) -> bool {
        matches!(self.phase, Phase::Head { depth: 0, .. })
    }

    /// Takes our declaration out if a second pass will find UTF-8 without it. Only reading the output can
    /// tell: what is a `<meta>` tag to these rules and options need not be one to a browser.
    fn withdraw(&mut self, input: &Input<'_>) {
        let (Phase::Head { ours, .. }, out) = (&self.phase, self.out.get()) else { return };
        out.pause(input);
        let (rest, mut search) = (out.buffer().since(ours.end), Search::new(self.standard, false));
        // XHTML has yet to close the tag.
        let declared =
            (rest.len() <= REACH).then(|| search.feed(rest, false).or_else(|| search.feed(b">", true)));
        if declared
            .flatten()
            .is_some_and(|declared| declared.named == Some(Encoding::UTF_8) && !declared.is_hint)
        {
            out.buffer().replace(ours.clone(), "");
        }
        self.settle();
    }

    fn start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        let is = |role| tag.name.is(role);
        if matches!(self.phase, Phase::Prolog) && (is(Role::Root) || is(Role::Head)) {
            self.out.get().event(input, Class::Start, tag);
            return if is(Role::Head) {
                self.add_ours(input)
            };
        }
        self.add_ours(input);
        let is_child = self.is_in_head_itself();
        // A writer remembers where a gathering tag is, so nothing before one may go.
        if is_child && !is(Role::HeadContent) || tag.has(Flags::GATHERS) {
            self.settle();
        }
        if let Phase::Head { depth, .. } = &mut self.phase {
            *depth += 1;
        }
        let corrected = is(Role::DeclaresEncoding).then(|| corrected(input, &tag)).flatten();
        let tag = corrected.as_ref().map_or(tag, |attributes| attributes.on(tag));
        self.out.get().event(input, Class::Start, tag);
        if is_child && is(Role::DeclaresEncoding) && meta::declared_by_tag(input, &tag).is_some() {
            self.withdraw(input);
        }
    }
}

impl Consumer for Declaring {
    fn begin(&mut self, input: &Input<'_>, context: Option<Name>) {
        self.out.get().begin(input, context);
    }

    fn event(&mut self, input: &Input<'_>, class: Class, mut item: Item<'_>) {
        match class {
            Class::Start => return self.start(input, item),
            Class::End => {
                self.add_ours(input);
                match &mut self.phase {
                    Phase::Head { depth: depth @ 1.., .. } => *depth -= 1,
                    _ => self.settle(),
                }
            }
            Class::Text if matches!(self.phase, Phase::Prolog) || self.is_in_head_itself() => {
                let source = item.source(input);
                let blank = leading_space(source.as_bytes(), item.reading());
                if blank < source.len() {
                    if blank > 0 {
                        self.out.get().event(input, class, item.slice(0, blank));
                        item = item.slice(blank, source.len());
                    }
                    self.add_ours(input);
                    self.settle();
                }
            }
            Class::LateAttributes => {
                self.add_ours(input);
                self.settle();
            }
            _ => {}
        }
        self.out.get().event(input, class, item);
    }

    fn batch(&mut self, input: &Input<'_>, tape: &Tape, mut entries: &[Entry]) {
        let is_other = |entry: &&Entry| match entry {
            Entry::InInput(event) => !event.name.is(Role::DeclaresEncoding),
            _ => false,
        };
        loop {
            let others =
                if let Phase::Settled = self.phase { entries.iter().take_while(is_other).count() } else { 0 };
            self.out.get().batch(input, tape, &entries[..others]);
            let [entry, rest @ ..] = &entries[others..] else { return };
            self.play(input, tape, entry);
            entries = rest;
        }
    }

    fn pause(&mut self, input: &Input<'_>) {
        self.out.get().pause(input);
        if matches!(&self.phase, Phase::Head { ours, .. } if self.usage().written - ours.end > REACH) {
            self.settle();
        }
    }

    fn finish(&mut self, input: &Input<'_>) {
        self.add_ours(input);
        self.settle();
        self.out.get().finish(input);
    }

    fn usage(&self) -> Usage {
        self.out.usage()
    }

    fn copier(&mut self) -> Option<&mut dyn Copier> {
        self.out.get().copier().is_some().then_some(self)
    }
}

impl Copier for Declaring {
    fn notable(&mut self) -> Option<Roles> {
        let notable = self.out.get().copier()?.notable()?;
        matches!(self.phase, Phase::Settled).then_some(notable | Role::DeclaresEncoding.bit())
    }

    fn copy(&mut self, input: &Input<'_>, start: usize, end: usize, flags: Flags) {
        self.out.get().copier().into_iter().for_each(|copier| copier.copy(input, start, end, flags));
    }
}

impl Serializer for Declaring {
    fn buffer(&mut self) -> &mut Buffer {
        self.out.get().buffer()
    }
}

/// Attributes for a tag that name no encoding but UTF-8, if its own do.
fn corrected(input: &Input<'_>, tag: &Item<'_>) -> Option<AttributeList> {
    let wrong_label = |name: &str, value: &str| {
        meta::label_in(input, tag, name, value)
            .filter(|label| Encoding::for_label(&value[label.clone()]) != Some(Encoding::UTF_8))
    };
    let mut corrected = None;
    for (index, attr) in tag.attributes.iter().enumerate() {
        let mut value = tag.attribute_value(input, attr);
        if let Some(label) = wrong_label(&tag.attribute_name(input, attr), &value) {
            value.to_mut().replace_range(label, "utf-8");
            let attributes = corrected.get_or_insert_with(|| AttributeList::of(tag));
            attributes.list[index] = attributes.compute(&tag.attribute_name(input, attr), &value);
        }
    }
    corrected
}

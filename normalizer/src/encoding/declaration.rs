//! Making a document that came as bytes say that it is UTF-8 now.
//!
//! This comes after the rules, so it holds whatever they drop. A declaration is written first in the head,
//! and taken out again if the head turns out to have its own.

use std::ops::Range;

use normalizer_rules::tables::Role;

use super::search::{self, Outcome, Search};
use super::{Encoding, meta};
use crate::input::Input;
use crate::item::{Class, Item, flag};
use crate::tokenizer::decode::{Context, leading_space};
use crate::tokenizer::tag::{TagReader, push_attribute};
use crate::write::{Declarer, MarkupWriter};

/// How much output may wait for the head's own declaration. A second pass has to find that one.
const REACH: usize = search::REACH / 4;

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

struct Declaration {
    phase: Phase,
}

/// Makes the declarations that there are say UTF-8.
pub fn correcting() -> Box<dyn Declarer> {
    Box::new(Declaration { phase: Phase::Settled })
}

/// Also adds one if the head has none.
pub fn ensuring() -> Box<dyn Declarer> {
    Box::new(Declaration { phase: Phase::Prolog })
}

impl Declaration {
    fn insert(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>) {
        if let Phase::Prolog = self.phase {
            let ours = out.declare(input);
            out.buffer().held_from = Some(ours.start);
            self.phase = Phase::Head { ours, depth: 0 };
        }
    }

    /// Lets our declaration stand.
    fn settle(&mut self, out: &mut dyn MarkupWriter) {
        if let Phase::Head { .. } = std::mem::replace(&mut self.phase, Phase::Settled) {
            out.buffer().held_from = None;
        }
    }

    fn is_in_head_itself(&self) -> bool {
        matches!(self.phase, Phase::Head { depth: 0, .. })
    }

    /// Takes our declaration out if a second pass will find UTF-8 without it. Only reading the output can
    /// tell: what is a `<meta>` tag to these rules and options need not be one to a browser.
    fn withdraw(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>) {
        let Phase::Head { ours, .. } = &self.phase else { return };
        out.pause(input);
        let rest = out.buffer().since(ours.end);
        let mut search = Search::default();
        // XHTML has yet to close the tag.
        if rest.len() <= REACH
            && search.feed(rest, false).or_else(|| search.feed(b">", true))
                == Some(Outcome { named: Some(Encoding::UTF_8), is_hint: false })
        {
            out.buffer().replace(ours.clone(), "");
        }
        self.settle(out);
    }
}

impl Declarer for Declaration {
    fn is_watching(&self) -> bool {
        !matches!(self.phase, Phase::Settled)
    }

    fn start(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>, tag: Item<'_>) {
        let is = |role| tag.name.is(role);
        if matches!(self.phase, Phase::Prolog) && (is(Role::Root) || is(Role::Head)) {
            out.start(input, tag);
            return if is(Role::Head) {
                self.insert(out, input)
            };
        }
        self.insert(out, input);
        let is_child = self.is_in_head_itself();
        // A writer remembers where a gathering tag is, so nothing before one may go.
        if is_child && !is(Role::HeadContent) || tag.has(flag::GATHERS) {
            self.settle(out);
        }
        if let Phase::Head { depth, .. } = &mut self.phase {
            *depth += 1;
        }
        if !is(Role::DeclaresEncoding) {
            return out.start(input, tag);
        }
        let (source, mut reader) = (corrected(input, &tag), TagReader::default());
        let tag = source.as_ref().map_or(tag, |source| reader.reread(input, tag.name, source, tag.start));
        out.start(input, tag);
        if is_child && meta::declared_by_tag(input, &tag).is_some() {
            self.withdraw(out, input);
        }
    }

    fn end(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>, tag: Item<'_>) {
        self.insert(out, input);
        match &mut self.phase {
            Phase::Head { depth: depth @ 1.., .. } => *depth -= 1,
            _ => self.settle(out),
        }
        out.end(input, tag);
    }

    fn text(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>, mut text: Item<'_>) {
        if matches!(self.phase, Phase::Prolog) || self.is_in_head_itself() {
            let source = text.source(input);
            let blank = leading_space(source.as_bytes(), Context::of_text(&text));
            if blank < source.len() {
                if blank > 0 {
                    out.text(input, text.slice(0, blank));
                    text = text.slice(blank, source.len());
                }
                self.insert(out, input);
                self.settle(out);
            }
        }
        out.text(input, text);
    }

    fn other(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>, class: Class, item: Item<'_>) {
        if class == Class::LateAttributes {
            self.finish(out, input);
        }
        out.other(input, class, item);
    }

    fn pause(&mut self, out: &mut dyn MarkupWriter) {
        if matches!(&self.phase, Phase::Head { ours, .. } if out.buffer().position() - ours.end > REACH) {
            self.settle(out);
        }
    }

    fn finish(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>) {
        self.insert(out, input);
        self.settle(out);
    }
}

/// The source of a tag like this one that names no encoding but UTF-8, if this one does.
fn corrected(input: &Input<'_>, tag: &Item<'_>) -> Option<String> {
    let wrong_label = |name: &str, value: &str| {
        meta::label_in(input, tag, name, value)
            .filter(|label| Encoding::for_label(&value[label.clone()]) != Some(Encoding::UTF_8))
    };
    let is_wrong = |name| input.attribute(tag, name).and_then(|value| wrong_label(name, &value)).is_some();
    if !meta::ATTRIBUTES.into_iter().any(is_wrong) {
        return None;
    }
    let mut source = format!("<{}", input.spelling(tag.name));
    for attr in tag.attributes {
        let (name, mut value) = (input.attribute_name(tag, attr), input.attribute_value(tag, attr));
        if let Some(label) = wrong_label(&name, &value) {
            value.to_mut().replace_range(label, "utf-8");
        }
        push_attribute(&mut source, &name, &value);
    }
    Some(source + ">")
}

//! Attributes that a second `<html>` or `<body>` tag adds to the first.

use foldhash::HashSet;
use normalizer_rules::tables::{Kind, Set};

use super::Machine;
use super::stack::{Frame, mark};
use crate::input::Input;
use crate::item::{Class, Item, SavedTag};
use crate::pass::Pass;
use crate::tally::Tally;
use crate::tokenizer::tag::{ATTRIBUTE_MEMORY, push_attribute};

/// Only an element that has attributes, or gets some, has one of these.
pub struct Gathering {
    /// The element's kind, and where its start tag is.
    element: (Kind, usize),
    first: SavedTag,
    late: Option<Box<Late>>,
}

struct Late {
    names: HashSet<String>,
    /// An unclosed start tag with the new attributes.
    tag: String,
    /// Where the last of them was.
    at: usize,
}

impl Gathering {
    pub fn detach(&mut self, input: &Input<'_>) {
        self.first.detach(input);
    }

    /// Counts the copies too that are made when the late attributes are sent.
    pub fn tally(&self, tally: &mut Tally) {
        self.first.tally(tally);
        tally.add(
            self.late.as_ref().map_or(0, |late| 8 * late.tag.len() + late.names.len() * ATTRIBUTE_MEMORY),
        );
    }
}

impl Machine {
    /// The current element, whose start tag this is, will take late attributes.
    #[inline]
    pub(super) fn gather(&mut self, tag: &Item<'_>) {
        self.stack.top_mut().marks |= mark::GATHERS;
        if !tag.attributes.is_empty() {
            self.gatherings.push(Gathering {
                element: (tag.name.kind(), tag.start),
                first: SavedTag::of(tag),
                late: None,
            });
        }
    }

    pub(super) fn merge(&mut self, pass: &mut Pass<'_>, kind: Kind, tag: &Item<'_>) {
        let name = pass.input.name_of(kind);
        let frame = self.find_named(pass, name, Set::default()).map(|at| self.stack.frames[at]);
        let Some(frame) = frame.filter(|frame| frame.has(mark::GATHERS) && !tag.attributes.is_empty()) else {
            return;
        };
        let at = self.gathering_of(&frame).unwrap_or_else(|| {
            self.gatherings.push(Gathering {
                element: (kind, frame.at),
                first: SavedTag::default(),
                late: None,
            });
            self.gatherings.len() - 1
        });
        let gathering = &mut self.gatherings[at];
        let input = &pass.input;
        let late = gathering.late.get_or_insert_with(|| {
            let first = self.reader.reread(input, name, gathering.first.source(input), 0);
            let names = first.attributes.iter().map(|attr| input.attribute_name(&first, attr).into_owned());
            Box::new(Late { names: names.collect(), tag: format!("<{}", input.spelling(name)), at: 0 })
        });
        for attr in tag.attributes {
            let name = input.attribute_name(tag, attr);
            if late.names.insert(name.to_string()) {
                push_attribute(&mut late.tag, &name, &input.attribute_value(tag, attr));
                late.at = tag.end;
            }
        }
        if late.tag.len() > pass.budget.limits.token {
            pass.budget.exceed(crate::Limit::Token, tag.start);
        }
    }

    fn gathering_of(&self, frame: &Frame) -> Option<usize> {
        self.gatherings.iter().rposition(|gathering| gathering.element == (frame.name.kind(), frame.at))
    }

    /// An element that gathers is about to end.
    #[inline(never)]
    pub(super) fn send_gathered(&mut self, pass: &mut Pass<'_>, frame: &Frame) {
        let Some(mut late) = self.gathering_of(frame).and_then(|at| self.gatherings.remove(at).late) else {
            return;
        };
        late.tag.push('>');
        let tag = self.reader.reread(&pass.input, frame.name, &late.tag, late.at);
        if !tag.attributes.is_empty() {
            self.hold.send(Class::LateAttributes, &tag);
        }
    }
}

//! Attributes that a second `<html>` or `<body>` tag adds to the first.

use foldhash::HashSet;
use normalizer_rules::tables::{Kind, Set};

use super::stack::{Frame, Marks};
use super::{Machine, Pass};
use crate::budget::Tally;
use crate::error::Limit;
use crate::event::{ATTRIBUTE_MEMORY, Attr, AttributeList, Class, Item, SavedTag};
use crate::source::Input;

/// Only an element that has attributes, or gets some, has one of these.
pub struct Gathering {
    /// The element's kind, and where its start tag is.
    element: (Kind, usize),
    first: SavedTag,
    late: Option<Box<Late>>,
}

#[derive(Default)]
struct Late {
    /// The names of all the element's attributes so far.
    names: HashSet<String>,
    /// The new attributes, and their sources back to back.
    attributes: AttributeList,
    source: String,
    /// Where the tag with the last of the new attributes ended.
    at: usize,
}

impl Late {
    fn add(&mut self, input: &Input<'_>, tag: &Item<'_>, attr: &Attr) {
        let name = tag.attribute_name(input, attr);
        if !self.names.insert(name.to_string()) {
            return;
        }
        let copy = match tag.attribute_source(input, attr) {
            Some(source) => attr.copied(source, &mut self.source),
            None => self.attributes.compute(&name, &tag.attribute_value(input, attr)),
        };
        self.attributes.list.push(copy);
        self.at = tag.end;
    }

    fn bytes(&self) -> usize {
        self.source.len() + self.attributes.bytes()
    }
}

impl Gathering {
    pub fn detach(&mut self, input: &Input<'_>) {
        self.first.detach(input);
    }

    /// Counts the copies too that are made when the late attributes are sent.
    pub fn tally(&self, tally: &mut Tally) {
        self.first.tally(tally);
        tally
            .add(self.late.as_ref().map_or(0, |late| 8 * late.bytes() + late.names.len() * ATTRIBUTE_MEMORY));
    }
}

impl Machine {
    /// The current element, whose start tag this is, will take late attributes.
    pub(super) fn gather(&mut self, pass: &Pass<'_>, tag: &Item<'_>) {
        self.stack.top_mut().marks |= Marks::GATHERS;
        if !tag.attributes.is_empty() {
            self.gatherings.push(Gathering {
                element: (tag.name.kind(), tag.start),
                first: SavedTag::of(&pass.input, tag),
                late: None,
            });
        }
    }

    pub(super) fn merge(&mut self, pass: &mut Pass<'_>, kind: Kind, tag: &Item<'_>) {
        let name = pass.input.name_of(kind);
        let frame = self.find_named(pass, name, Set::default()).map(|at| self.stack.frames[at]);
        let Some(frame) = frame.filter(|frame| frame.has(Marks::GATHERS) && !tag.attributes.is_empty())
        else {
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
            let first = gathering.first.item(input, self.formatting.reader.get_or_insert_default(), name, 0);
            let names = first.attributes.iter().map(|attr| first.attribute_name(input, attr).into_owned());
            Box::new(Late { names: names.collect(), ..Late::default() })
        });
        tag.attributes.iter().for_each(|attr| late.add(input, tag, attr));
        if late.bytes() > pass.budget.limits.token {
            pass.budget.exceed(Limit::Token, tag.start);
        }
    }

    fn gathering_of(&self, frame: &Frame) -> Option<usize> {
        self.gatherings.iter().rposition(|gathering| gathering.element == (frame.name.kind(), frame.at))
    }

    /// An element that gathers is about to end.
    #[inline(never)]
    pub(super) fn send_gathered(&mut self, pass: &mut Pass<'_>, frame: &Frame) {
        let Some(late) = self.gathering_of(frame).and_then(|at| self.gatherings.remove(at).late) else {
            return;
        };
        let tag = late.attributes.on(Item { own: Some(&late.source), ..Item::implied(frame.name, late.at) });
        if !tag.attributes.is_empty() {
            self.draft.tape.push(&pass.input, Class::LateAttributes, &tag);
        }
    }
}

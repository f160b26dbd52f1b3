//! Attributes that a second `<html>` or `<body>` tag adds to the first.

use foldhash::HashSet;
use normalizer_rules::tables::{Kind, Set};

use super::Machine;
use super::stack::mark;
use crate::input::Input;
use crate::item::{Class, Item, Name, SavedTag};
use crate::pass::Pass;
use crate::tokenizer::tag::push_attribute;

pub struct Gathering {
    kind: Kind,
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
}

impl Machine {
    /// The current element, whose start tag this is, will take late attributes.
    #[inline]
    pub(super) fn gather(&mut self, tag: &Item<'_>) {
        self.stack.top_mut().marks |= mark::GATHERS | mark::BUSY;
        self.gatherings.push(Gathering { kind: tag.name.kind(), first: SavedTag::of(tag), late: None });
    }

    pub(super) fn merge(&mut self, pass: &mut Pass<'_>, kind: Kind, tag: &Item<'_>) {
        let name = pass.input.name_of(kind);
        if tag.attributes.is_empty() || self.find_named(pass, name, Set::default()).is_none() {
            return;
        }
        let Some(gathering) = self.gatherings.iter_mut().rfind(|gathering| gathering.kind == kind) else {
            return;
        };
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

    #[inline]
    pub(super) fn send_gathered(&mut self, pass: &mut Pass<'_>, name: Name) {
        if let Some(Gathering { late: Some(late), .. }) = self.gatherings.pop() {
            self.send_late(pass, name, *late);
        }
    }

    #[cold]
    fn send_late(&mut self, pass: &mut Pass<'_>, name: Name, mut late: Late) {
        late.tag.push('>');
        let tag = self.reader.reread(&pass.input, name, &late.tag, late.at);
        if !tag.attributes.is_empty() {
            self.hold.send(pass, Class::LateAttributes, &tag);
        }
    }
}

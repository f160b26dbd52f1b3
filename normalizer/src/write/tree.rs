//! The tree format of the html5lib tests: a line for each node, indented by its depth.

use normalizer_rules::tables::Namespace;

use super::{Buffer, Purpose, Writer};
use crate::input::Input;
use crate::item::{Class, Item, flag};
use crate::limits::Limits;
use crate::pass::Stage;
use crate::tokenizer::markup::{self, Doctype};

/// The attributes of an element that may get more, and where their lines go.
struct Gatherer {
    at: usize,
    depth: usize,
    attributes: Vec<(String, String)>,
}

pub struct TreeWriter {
    out: Buffer,
    depth: usize,
    /// A text's line is open.
    in_text: bool,
    /// Attributes are sorted, so theirs are written last, and the output waits for that.
    gatherers: Vec<Gatherer>,
    /// Indentation makes the output quadratic in the depth, so the limit cannot wait for the end.
    limits: Limits,
    /// The furthest offset in the input at which a node has begun.
    reached: usize,
    gave_up_at: Option<usize>,
}

impl TreeWriter {
    pub fn new(purpose: Purpose, limits: Limits) -> Self {
        Self {
            out: Buffer::with_capacity(purpose.capacity),
            depth: 0,
            in_text: false,
            gatherers: Vec::new(),
            limits,
            reached: 0,
            gave_up_at: None,
        }
    }

    fn end_text(&mut self) {
        if std::mem::take(&mut self.in_text) {
            self.out.push("\"");
        }
    }

    fn line(&mut self, parts: &[&str]) {
        self.end_text();
        if self.gave_up_at.is_some() || self.written() > self.limits.output_for(self.reached) {
            self.gave_up_at.get_or_insert(self.reached);
            return;
        }
        self.out.push(if self.out.position() == 0 { "| " } else { "\n| " });
        (0..self.depth).for_each(|_| self.out.push("  "));
        parts.iter().for_each(|part| self.out.push(part));
    }

    fn attribute_lines(&mut self, mut attributes: Vec<(String, String)>) {
        attributes.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
        attributes.iter().for_each(|(name, value)| self.line(&[name, "=\"", value, "\""]));
    }
}

fn attributes(input: &Input<'_>, tag: &Item<'_>) -> Vec<(String, String)> {
    let on = input.entry(tag.name.kind()).namespace;
    let pairs = tag.attributes.iter().map(|attr| {
        let name = input.attribute_name(tag, attr);
        let name = match input.foreign_attribute(on, &name) {
            Some((_, known)) if known.namespaced && name.contains(':') => name.replace(':', " "),
            Some((_, known)) if known.namespaced => format!("{name} {name}"),
            _ => name.into_owned(),
        };
        (name, input.attribute_value(tag, attr).into_owned())
    });
    pairs.collect()
}

/// The format shows a template's children under a line of their own.
fn has_content_line(input: &Input<'_>, tag: &Item<'_>) -> bool {
    input.spelling(tag.name) == "template" && input.entry(tag.name.kind()).namespace == Namespace::Html
}

impl Stage for TreeWriter {
    fn start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        self.reached = self.reached.max(tag.end);
        let prefix = match input.entry(tag.name.kind()).namespace {
            Namespace::Html => "",
            Namespace::Svg => "svg ",
            Namespace::MathMl => "math ",
        };
        self.line(&["<", prefix, input.spelling(tag.name), ">"]);
        self.depth += 1;
        if tag.has(flag::GATHERS) {
            self.out.held_from.get_or_insert(self.out.position());
            self.gatherers.push(Gatherer {
                at: self.out.position(),
                depth: self.depth,
                attributes: attributes(input, &tag),
            });
        } else {
            self.attribute_lines(attributes(input, &tag));
        }
        if has_content_line(input, &tag) {
            self.line(&["content"]);
            self.depth += 1;
        }
    }

    fn end(&mut self, input: &Input<'_>, tag: Item<'_>) {
        self.end_text();
        self.depth -= usize::from(has_content_line(input, &tag));
        if let Some(gatherer) = self.gatherers.pop_if(|gatherer| gatherer.depth == self.depth) {
            let from = self.out.position();
            self.attribute_lines(gatherer.attributes);
            self.out.move_back(from, gatherer.at);
            self.out.held_from = self.gatherers.first().map(|outermost| outermost.at);
        }
        self.depth -= 1;
    }

    fn text(&mut self, input: &Input<'_>, text: Item<'_>) {
        if !self.in_text {
            self.reached = self.reached.max(text.start);
            self.line(&["\""]);
            self.in_text = true;
        }
        self.out.push(&input.decoded_text(&text));
    }

    fn other(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        let source = item.source(input);
        self.reached = self.reached.max(item.end);
        match class {
            Class::Comment => self.line(&["<!-- ", &markup::comment(source), " -->"]),
            Class::Instruction => {
                let (target, data) = markup::instruction(source);
                self.line(&["<?", target, " ", &data, "?>"]);
            }
            Class::Prolog => {}
            Class::Doctype => {
                let Doctype { name, public_id, system_id, .. } = Doctype::parse(source);
                let [name, public, system] = [name, public_id, system_id].map(Option::unwrap_or_default);
                let identifiers = if public.is_empty() && system.is_empty() {
                    String::new()
                } else {
                    format!(" \"{public}\" \"{system}\"")
                };
                self.line(&["<!DOCTYPE ", &name, &identifiers, ">"]);
            }
            _ => self
                .gatherers
                .last_mut()
                .into_iter()
                .for_each(|gatherer| gatherer.attributes.extend(attributes(input, &item))),
        }
    }

    fn finish(&mut self, _: &Input<'_>) {
        self.end_text();
    }

    fn gave_up_at(&self) -> Option<usize> {
        self.gave_up_at
    }

    fn written(&self) -> usize {
        self.out.position()
    }

    fn held(&self) -> usize {
        self.out.held()
    }
}

impl Writer for TreeWriter {
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.out
    }
}

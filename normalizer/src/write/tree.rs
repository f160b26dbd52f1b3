//! The tree format of the html5lib tests: a line for each node, indented by its depth.

use normalizer_rules::tables::Namespace;

use super::{Buffer, Gatherers, Purpose, Serializer};
use crate::budget::Limits;
use crate::event::{Class, Consumer, Flags, Item, Refusal, Usage};
use crate::source::markup::Doctype;
use crate::source::{Input, markup};

pub struct TreeWriter {
    out: Buffer,
    depth: usize,
    /// A text's line is open.
    in_text: bool,
    /// Attributes are sorted, so those of a gathering element are written last, and the output waits for that.
    gatherers: Gatherers<Vec<(String, String)>>,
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
            gatherers: Gatherers::new(Some(usize::MAX)),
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
        if self.gave_up_at.is_some() || self.out.position() > self.limits.output_for(self.reached) {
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

    fn start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        self.reached = self.reached.max(tag.end);
        let prefix = match input.entry(tag.name.kind()).namespace {
            Namespace::Html => "",
            Namespace::Svg => "svg ",
            Namespace::MathMl => "math ",
        };
        self.line(&["<", prefix, input.spelling(tag.name), ">"]);
        self.depth += 1;
        if tag.has(Flags::GATHERS) {
            self.out.held_from.get_or_insert(self.out.position());
            self.gatherers.note(&tag, self.depth, self.out.position(), attributes(input, &tag));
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
        if let Some(gatherer) = self.gatherers.leave(self.depth) {
            let from = self.out.position();
            self.attribute_lines(gatherer.kept);
            self.out.move_back(from, gatherer.position);
            self.out.held_from = self.gatherers.first_position();
        }
        self.depth -= 1;
    }

    fn text(&mut self, input: &Input<'_>, text: Item<'_>) {
        if !self.in_text {
            self.reached = self.reached.max(text.start);
            self.line(&["\""]);
            self.in_text = true;
        }
        self.out.push(&text.decoded_text(input));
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
                .find(&self.out, &item)
                .into_iter()
                .for_each(|gatherer| gatherer.kept.extend(attributes(input, &item))),
        }
    }
}

impl Consumer for TreeWriter {
    #[inline(always)]
    fn event(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        match class {
            Class::Start => self.start(input, item),
            Class::End => self.end(input, item),
            Class::Text => self.text(input, item),
            _ => self.other(input, class, item),
        }
    }

    fn finish(&mut self, _: &Input<'_>) {
        self.end_text();
    }

    fn usage(&self) -> Usage {
        Usage { refusal: self.gave_up_at.map(Refusal::OutputLimit), ..self.out.usage() }
    }
}

impl Serializer for TreeWriter {
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.out
    }
}

fn attributes(input: &Input<'_>, tag: &Item<'_>) -> Vec<(String, String)> {
    let pairs = tag.attributes.iter().map(|attr| {
        let name = tag.attribute_name(input, attr);
        let name = match input.foreign_attribute(tag.name, &name) {
            Some(known) if known.namespaced && name.contains(':') => name.replace(':', " "),
            Some(known) if known.namespaced => format!("{name} {name}"),
            _ => name.into_owned(),
        };
        (name, tag.attribute_value(input, attr).into_owned())
    });
    pairs.collect()
}

/// The format shows a template's children under a line of their own.
fn has_content_line(input: &Input<'_>, tag: &Item<'_>) -> bool {
    input.spelling(tag.name) == "template" && input.entry(tag.name.kind()).namespace == Namespace::Html
}

//! One run of the rules over a source: the repaired tree as a list of nodes, each with the bytes that it came from.

use std::ops::Range;

use normalizer::{Element, Error, Event, Finding, Namespace, Normalizer, Role, Sink, Text};

use super::markup::{Speller, escape, reads_as};
use super::tree::Tree;
use crate::source::{Tag, spelled};

const CDATA: [&str; 2] = ["<![CDATA[", "]]>"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Start,
    End,
    Text,
    /// A comment, an instruction or the doctype.
    Other,
}

pub struct Node {
    pub kind: Kind,
    /// Empty if the source does not have it.
    pub span: Range<usize>,
    /// What to write for it, if that is not its span. An end tag that the source lacks has none.
    pub text: Option<Box<str>>,
    /// The index of its element; for what is no tag, of its parent. The document is element 0.
    pub element: usize,
    /// The length of the survey's tree before it.
    pub tree_len: usize,
}

#[derive(Default)]
pub struct Pair {
    /// In the survey's `names`.
    name: Range<usize>,
    pub parent: usize,
    /// The indices of its nodes.
    pub start: usize,
    pub end: usize,
    /// It is the root, or the root's child, of a document.
    pub is_skeleton: bool,
    pub is_head: bool,
    pub is_block: bool,
    pub is_renamed: bool,
    pub has_attributes: bool,
    /// It is void, or its start tag closes it.
    pub is_leaf: bool,
    pub eats_newline: bool,
    pub is_raw: bool,
    is_escapable: bool,
    is_foreign: bool,
}

pub struct Survey<'a> {
    pub source: &'a str,
    pub nodes: Vec<Node>,
    pub elements: Vec<Pair>,
    /// In the order of the source.
    pub findings: Vec<Finding>,
    pub tree: Tree,
    pub speller: Speller,
    pub is_document: bool,
    names: String,
    current: usize,
}

impl<'a> Survey<'a> {
    pub fn new(normalizer: &Normalizer<'_>, speller: Speller, source: &'a str) -> Result<Self, Error> {
        let mut survey = Self {
            source,
            nodes: Vec::with_capacity(source.len() / 32),
            elements: vec![Pair::default()],
            findings: Vec::new(),
            tree: Tree::default(),
            speller,
            is_document: normalizer.context_name().is_none(),
            names: String::new(),
            current: 0,
        };
        normalizer.events(source, &mut survey)?;
        survey.findings.sort_by_key(|finding| finding.span.start);
        Ok(survey)
    }

    /// Takes the tag that begins at `end` for none of the tree's, since it stays where it is.
    pub fn up_to(mut self, end: usize) -> Self {
        self.nodes.iter_mut().filter(|node| node.span.end > end).for_each(|node| node.span = end..end);
        self
    }

    pub fn name(&self, element: usize) -> &str {
        &self.names[self.elements[element].name.clone()]
    }

    /// The spans of an element's start tag and end tag.
    pub fn tags(&self, element: usize) -> [Range<usize>; 2] {
        let Pair { start, end, .. } = self.elements[element];
        [start, end].map(|node| self.nodes[node].span.clone())
    }

    /// The index of the node that makes the tree longer than this.
    pub fn node_at(&self, tree_len: usize) -> usize {
        self.nodes.partition_point(|node| node.tree_len <= tree_len).saturating_sub(1)
    }

    /// The findings that begin in a span.
    pub fn findings_in(&self, span: &Range<usize>) -> &[Finding] {
        let later =
            &self.findings[self.findings.partition_point(|finding| finding.span.start < span.start)..];
        &later[..later.partition_point(|finding| finding.span.start < span.end)]
    }

    /// What stands for a node in the result.
    pub fn text_of<'s>(&'s self, node: &'s Node) -> &'s str {
        node.text.as_deref().unwrap_or(&self.source[node.span.clone()])
    }

    fn push(&mut self, kind: Kind, span: Range<usize>, text: Option<String>) {
        let text = text.filter(|text| *text != self.source[span.clone()]).map(String::into_boxed_str);
        self.nodes.push(Node { kind, span, text, element: self.current, tree_len: self.tree.len() });
    }

    fn start(&mut self, element: &Element<'_>) {
        let (mut span, parent) = (element.span(), self.current);
        // `</p>` may make an element, and is its end tag all the same.
        if self.source[span.clone()].starts_with("</") && !element.is(Role::NoEndTag) {
            span.end = span.start;
        }
        let (tag, is_foreign) = (&self.source[span.clone()], element.namespace() != Namespace::Html);
        let is_intact = !tag.is_empty() && !tag.starts_with("</") && self.speller.is_intact(element, tag);
        let is_self_closed = || tag.ends_with("/>") && Tag::read(tag).is_some_and(|tag| tag.is_self_closed);
        self.current = self.elements.len();
        self.elements.push(Pair {
            name: self.names.len()..self.names.len() + element.name().len(),
            parent,
            start: self.nodes.len(),
            end: 0,
            is_skeleton: self.is_document && self.elements[parent].parent == 0,
            is_head: element.is(Role::Head),
            is_block: element.is(Role::BreaksLine),
            is_renamed: !is_intact && !tag.is_empty() && !spelled(tag).eq_ignore_ascii_case(element.name()),
            has_attributes: element.attributes().len() > 0,
            is_leaf: element.is(Role::NoEndTag) || (is_foreign || self.speller.is_xml) && is_self_closed(),
            eats_newline: element.is(Role::EatsNewline) && !self.speller.is_xml,
            is_raw: element.is(Role::RawText) && !self.speller.is_xml,
            is_escapable: element.is(Role::EscapableRawText),
            is_foreign,
        });
        self.names += element.name();
        self.push(Kind::Start, span, (!is_intact).then(|| self.speller.start_tag(element, tag)));
    }

    fn end(&mut self, element: &Element<'_>) {
        let (mut span, pair) = (element.span(), &mut self.elements[self.current]);
        let (tag, parent) = (&self.source[span.clone()], pair.parent);
        pair.end = self.nodes.len();
        let text = if !tag.starts_with("</") || element.is(Role::NoEndTag) {
            span.end = span.start;
            None
        } else {
            let name = element.name();
            let is_plain = tag.len() == name.len() + "</>".len() || !self.speller.is_wary;
            (!is_plain || !spelled(tag).eq_ignore_ascii_case(name)).then(|| format!("</{name}>"))
        };
        self.push(Kind::End, span, text);
        self.current = parent;
    }

    fn text(&mut self, text: &Text<'_>) {
        let (mut span, parent) = (text.span(), &self.elements[self.current]);
        let source = &self.source[span.clone()];
        let may_be_cdata = (parent.is_foreign || self.speller.is_xml) && !self.speller.is_wary;
        let new = if may_be_cdata && self.source[..span.start].ends_with(CDATA[0]) && !source.is_empty() {
            span.start -= CDATA[0].len();
            let is_closed = self.source[span.end..].starts_with(CDATA[1]);
            span.end += if is_closed { CDATA[1].len() } else { 0 };
            (!is_closed).then(|| escape(&text.text()))
        } else if parent.is_raw {
            let is_as_read = || {
                memchr::memchr(b'&', source.as_bytes()).is_none()
                    || text.text() == source.replace("\r\n", "\n")
            };
            (source.is_empty() || !is_as_read()).then(|| text.text().into_owned())
        } else {
            // Text that was read as raw text, or as a tag, may now stand where references and tags count.
            let is_doubtful = memchr::memchr3(b'<', b'&', 0, source.as_bytes()).is_some()
                && (self.speller.is_wary && source.contains('<')
                    || !is_prose(source, &text.text(), parent.is_escapable));
            (source.is_empty() || is_doubtful).then(|| escape(&text.text()))
        };
        self.push(Kind::Text, span, new);
    }

    fn comment(&mut self, comment: &Text<'_>) {
        let source = comment.source();
        let can_stay = match source.strip_prefix("<!") {
            Some(rest) if rest.starts_with("--") => rest.ends_with("-->") || rest[2..].ends_with("--!>"),
            // In SVG, this would begin a CDATA section.
            _ if source.starts_with(CDATA[0]) && self.elements[self.current].is_foreign => false,
            _ => source.ends_with('>'),
        };
        let text = if can_stay { source.to_owned() } else { format!("<!--{}-->", comment.text()) };
        self.push(Kind::Other, comment.span(), Some(text));
    }

    /// The event has no span, but only comments can come before it.
    fn doctype(&mut self) {
        let from = self.nodes.last().map_or(0, |node| node.span.end);
        let is_doctype = |at: &usize| {
            self.source.as_bytes()[*at..]
                .get(..9)
                .is_some_and(|start| start.eq_ignore_ascii_case(b"<!doctype"))
        };
        let Some(start) = (from..self.source.len()).find(is_doctype) else { return };
        let rest = &self.source[start..];
        let has_subset =
            self.speller.is_xml && rest.find(['[', '>']).is_some_and(|at| rest[at..].starts_with('['));
        let len = if has_subset { rest.find("]>").map(|at| at + 2) } else { rest.find('>').map(|at| at + 1) };
        self.push(Kind::Other, start..start + len.unwrap_or(rest.len()), None);
    }

    fn add_late_attributes(&mut self, element: &Element<'_>) {
        let pair = &mut self.elements[self.current];
        pair.has_attributes |= element.attributes().len() > 0;
        let start = pair.start;
        let old = self.text_of(&self.nodes[start]);
        let end = Tag::read(old)
            .map_or(0, |tag| tag.attributes.last().map_or(tag.name_end(), |last| last.span.end));
        self.nodes[start].text =
            Some([&old[..end], &self.speller.attributes(element), &old[end..]].concat().into());
    }
}

/// Whether `source` reads as `text` where references count, and tags too unless the parent `is_escapable`.
fn is_prose(source: &str, text: &str, is_escapable: bool) -> bool {
    let has_read_references = text.len() + source.matches("\r\n").count() < source.len();
    match () {
        () if has_read_references && !source.contains(['<', '\0']) => true,
        () if is_escapable => reads_as(&source.replace('<', "&lt;"), text),
        () => reads_as(source, text),
    }
}

impl Sink for Survey<'_> {
    fn event(&mut self, event: Event<'_>) {
        match &event {
            Event::Start(element) => self.start(element),
            Event::End(element) => self.end(element),
            Event::LateAttributes(element) => self.add_late_attributes(element),
            Event::Text(text) => self.text(text),
            Event::Comment(comment) => self.comment(comment),
            Event::Instruction(instruction) => self.push(Kind::Other, instruction.span(), None),
            Event::Doctype(_) => self.doctype(),
            _ => {}
        }
        self.tree.add(&event);
    }

    fn wants_findings(&self) -> bool {
        true
    }

    fn finding(&mut self, finding: Finding) {
        self.findings.push(finding);
    }
}

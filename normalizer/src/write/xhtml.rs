//! XHTML: the tree as well-formed XML with namespaces.

use std::ops::Range;

use normalizer_rules::tables::{Name, Namespace, Role};

use super::prefixes::{Prefixes, XLINK};
use super::xml::{self, Escapes};
use super::{Buffer, Gatherers, Purpose, Serializer};
use crate::event::{Attr, AttrFlags, Class, Consumer, Item, Usage};
use crate::source::markup::Doctype;
use crate::source::{Input, Reading, leading_space, markup, unescape};

/// An XML document is one element, whatever the rules make of it.
enum Root {
    /// A fragment needs no root.
    Unneeded,
    /// The root has not begun. `true` once there is a doctype.
    Awaited(bool),
    Open,
    /// The root's end tag is at these positions, and goes if more content comes.
    Closed(Range<usize>),
    /// No event will end the root; this is its end tag.
    Ours(String),
}

pub struct XhtmlWriter {
    out: Buffer,
    /// The namespace of each open element.
    open: Vec<Namespace>,
    /// The last start tag lacks its `>`, because its element may turn out to be empty.
    is_in_tag: bool,
    root: Root,
    prefixes: Prefixes,
    gatherers: Gatherers,
}

/// Whether XML takes an attribute's name as it is in lower case, with no special meaning.
#[inline(always)]
fn has_simple_name(tag: &[u8], attr: &Attr) -> bool {
    !attr.has(AttrFlags::ODD_NAME) && {
        let name = &tag[attr.name_range()];
        xml::is_simple_name(name) && !name.eq_ignore_ascii_case(b"xmlns")
    }
}

impl XhtmlWriter {
    pub fn new(purpose: Purpose) -> Self {
        Self {
            out: Buffer::with_capacity(purpose.capacity),
            open: Vec::new(),
            is_in_tag: false,
            root: Root::Awaited(false),
            prefixes: Prefixes::default(),
            gatherers: Gatherers::new(purpose.merges_within),
        }
    }

    #[inline(always)]
    fn close_tag(&mut self) {
        if std::mem::take(&mut self.is_in_tag) {
            self.out.push(">");
        }
    }

    /// Content comes while no element is open.
    #[cold]
    fn enter_root(&mut self, is_root: bool) {
        let end_tag = match &self.root {
            Root::Awaited(_) if is_root => return self.root = Root::Open,
            Root::Awaited(_) => {
                self.out.push("<html");
                self.push_namespace(Namespace::Html);
                self.out.push(">");
                "</html>".to_owned()
            }
            Root::Closed(end_tag) => {
                let text =
                    String::from_utf8_lossy(&self.out.since(end_tag.start)[..end_tag.len()]).into_owned();
                self.out.replace(end_tag.clone(), "");
                self.out.held_from = None;
                text
            }
            _ => return,
        };
        self.root = Root::Ours(end_tag);
        self.open.push(Namespace::Html);
    }

    fn push_namespace(&mut self, namespace: Namespace) {
        [" xmlns=\"", namespace.uri(), "\""].iter().for_each(|part| self.out.push(part));
    }

    #[inline(always)]
    fn push_element_name(&mut self, input: &Input<'_>, name: Name) {
        let spelling = input.spelling(name);
        if xml::is_simple_name(spelling.as_bytes()) {
            return self.out.push(spelling);
        }
        let prefix = spelling.split_once(':').map(|(prefix, _)| prefix);
        self.push_qualified(spelling, prefix.is_some_and(|prefix| self.prefixes.is_for_elements(prefix)));
    }

    fn push_qualified(&mut self, name: &str, keeps_prefix: bool) {
        match name.split_once(':') {
            Some((prefix, local)) if keeps_prefix && !local.is_empty() => {
                self.out.push(&name[..=prefix.len()]);
                xml::push_name(&mut self.out, local);
            }
            _ => xml::push_name(&mut self.out, name),
        }
    }

    /// Attributes whose names are all simple.
    #[inline(always)]
    fn push_simple_attributes(&mut self, (source, start, _): (&[u8], usize, usize), attributes: &[Attr]) {
        for attr in attributes {
            let (name, value) = (attr.name_range(), attr.value_range());
            let (from, to) = (start + value.start, start + value.end);
            if attr.has(AttrFlags::VERBATIM) && xml::find_special(source, from, to, Escapes::Value) == to {
                self.out.push_range(source, start + name.start - 1, to + 1);
                continue;
            }
            self.out.push(" ");
            self.out.push_lowered(source, start + name.start, start + name.end);
            self.out.push("=\"");
            xml::push_source(&mut self.out, (source, from, to), Reading::Attribute, Escapes::Value);
            self.out.push("\"");
        }
    }

    /// Takes the prefixes that a tag declares or needs. Returns the declarations to write for that.
    fn declare_prefixes(&mut self, input: &Input<'_>, tag: &Item<'_>) -> String {
        let mut declarations = String::new();
        for attr in tag.attributes {
            let name = tag.attribute_name(input, attr);
            let (prefix, uri) = match name.split_once(':') {
                Some(("xmlns", "xlink") | ("xlink", _)) => ("xlink", XLINK.into()),
                Some(("xmlns", prefix)) => (prefix, tag.attribute_value(input, attr)),
                _ => continue,
            };
            if self.prefixes.declare(prefix, &uri, self.open.len()) {
                declarations.extend([" xmlns:", prefix, "=\"", &uri, "\""]);
            }
        }
        declarations
    }

    /// Any attributes, after [`Self::declare_prefixes`].
    fn push_attributes(&mut self, input: &Input<'_>, tag: &Item<'_>) {
        for attr in tag.attributes {
            let (name, value) = (tag.attribute_name(input, attr), tag.attribute_value(input, attr));
            let keeps_prefix = match name.split_once(':') {
                None if name == "xmlns" => continue,
                None => false,
                Some(("xmlns", prefix)) if prefix == "xlink" || self.prefixes.uri(prefix) == Some(&value) => {
                    continue;
                }
                // XML gives these a meaning, and rejects a value that does not fit it.
                Some(("xml", "space")) => matches!(&*value, "default" | "preserve"),
                Some(("xml", local)) => matches!(local, "lang" | "base") || local == "id" && input.is_xhtml(),
                Some((prefix, _)) => self.prefixes.uri(prefix).is_some(),
            };
            self.out.push(" ");
            self.push_qualified(&name, keeps_prefix);
            self.out.push("=\"");
            xml::push_text(&mut self.out, &value, Escapes::Value);
            self.out.push("\"");
        }
    }

    /// Late attributes join their start tag while that can be edited. XML has no second start tag, so
    /// otherwise they are kept in a comment.
    fn write_late_attributes(&mut self, input: &Input<'_>, tag: &Item<'_>) {
        let Some(position) = self.gatherers.find(&self.out, tag).map(|gatherer| gatherer.position) else {
            let spelled = |attr| {
                let value = tag.attribute_value(input, attr).replace('&', "&amp;").replace('"', "&quot;");
                format!(" {}=\"{}\"", tag.attribute_name(input, attr), value.replace('\r', "&#13;"))
            };
            let attributes = String::from_iter(tag.attributes.iter().map(spelled));
            return xml::push_comment(&mut self.out, &format!("<{}{attributes}>", input.spelling(tag.name)));
        };
        let (from, declarations) = (self.out.position(), self.declare_prefixes(input, tag));
        self.out.push(&declarations);
        self.push_attributes(input, tag);
        self.out.move_back(from, position);
    }

    /// Outside the root only literal whitespace may stand. Returns the rest of the text, if there is any.
    #[cold]
    fn write_outer_space<'a>(&mut self, input: &Input<'_>, text: Item<'a>) -> Option<Item<'a>> {
        let len = text.source(input).len();
        let blank = leading_space(text.source(input).as_bytes(), text.reading());
        self.out.push(&text.slice(0, blank).decoded_text(input).replace(['\r', '\x0C'], " "));
        (blank < len).then(|| text.slice(blank, len))
    }

    fn start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        self.close_tag();
        let namespace = input.entry(tag.name.kind()).namespace;
        if self.open.is_empty() {
            self.enter_root(tag.name.is(Role::Root) && !tag.name.is(Role::NoEndTag));
        }
        let is_inherited = self.open.last() == Some(&namespace);
        self.open.push(namespace);

        let bytes @ (source, start, _) =
            if tag.attributes.is_empty() { (&[][..], 0, 0) } else { tag.bytes(input) };
        let is_simple = tag.attributes.iter().all(|attr| has_simple_name(&source[start..], attr));
        let declarations = if is_simple { String::new() } else { self.declare_prefixes(input, &tag) };
        self.out.push("<");
        self.push_element_name(input, tag.name);
        if !is_inherited {
            self.push_namespace(namespace);
        }
        if is_simple {
            self.push_simple_attributes(bytes, tag.attributes);
        } else {
            self.out.push(&declarations);
            self.push_attributes(input, &tag);
        }
        self.gatherers.note(&tag, self.open.len(), self.out.position(), ());
        // An empty `<script/>` or `<p/>` would stay open for a reader that takes the file for HTML.
        self.is_in_tag = namespace != Namespace::Html || tag.name.is(Role::NoEndTag);
        if !self.is_in_tag {
            self.out.push(">");
        }
    }

    fn end(&mut self, input: &Input<'_>, tag: Item<'_>) {
        let (depth, from) = (self.open.len(), self.out.position());
        if std::mem::take(&mut self.is_in_tag) {
            self.out.push("/>");
        } else {
            self.out.push("</");
            self.push_element_name(input, tag.name);
            self.out.push(">");
        }
        self.prefixes.leave(depth);
        self.gatherers.leave(depth);
        self.open.pop();
        if depth == 1 && matches!(self.root, Root::Open) {
            (self.root, self.out.held_from) = (Root::Closed(from..self.out.position()), Some(from));
        }
    }

    fn text(&mut self, input: &Input<'_>, mut text: Item<'_>) {
        self.close_tag();
        if self.open.is_empty() && !matches!(self.root, Root::Unneeded) {
            let Some(rest) = self.write_outer_space(input, text) else { return };
            self.enter_root(false);
            text = rest;
        }
        xml::push_source(&mut self.out, text.bytes(input), text.reading(), Escapes::Text);
    }

    fn other(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        self.close_tag();
        match class {
            Class::Comment => xml::push_comment(&mut self.out, &markup::comment(item.source(input))),
            Class::Instruction => {
                let (target, data) = markup::instruction(item.source(input));
                ["<?", target, " "].iter().for_each(|part| self.out.push(part));
                xml::push_text(&mut self.out, &data, Escapes::Markup);
                self.out.push("?>");
            }
            Class::Prolog => xml::push_prolog(&mut self.out, &unescape(item.source(input), Reading::Literal)),
            Class::Doctype if matches!(self.root, Root::Awaited(false)) => {
                // The identifiers of an HTML page would make XML tools fetch a DTD that the document does not follow.
                // Under an allow-list the input is not trusted to name one.
                let kept = (input.is_xhtml() && !input.tables.policy.has_allow_list)
                    .then(|| Doctype::parse(item.source(input)));
                xml::push_doctype(&mut self.out, &kept.unwrap_or_default());
                self.root = Root::Awaited(true);
            }
            Class::LateAttributes => self.write_late_attributes(input, &item),
            _ => {}
        }
    }
}

impl Consumer for XhtmlWriter {
    fn begin(&mut self, _: &Input<'_>, context: Option<Name>) {
        if context.is_some() {
            self.root = Root::Unneeded;
        }
    }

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
        if let Root::Awaited(_) = self.root {
            self.enter_root(false);
        }
        if let Root::Ours(end_tag) = &self.root {
            self.out.push(end_tag);
        }
        self.out.held_from = None;
    }

    fn usage(&self) -> Usage {
        Usage { held: self.out.usage().held + self.prefixes.held, ..self.out.usage() }
    }
}

impl Serializer for XhtmlWriter {
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.out
    }

    fn insert(&mut self, _: &Input<'_>, markup: &str) -> Range<usize> {
        self.close_tag();
        self.out.append(markup)
    }

    fn declare(&mut self, input: &Input<'_>) -> Range<usize> {
        if self.open.is_empty() {
            self.enter_root(false);
        }
        self.insert(input, r#"<meta charset="utf-8"/>"#)
    }
}

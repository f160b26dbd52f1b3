//! Balanced events for the caller's own sink.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use normalizer_rules::tables::{Namespace, Role, status};

use crate::findings::Finding;
use crate::input::Input;
use crate::item::{Attr, Class, Item};
use crate::pass::Stage;
use crate::tokenizer::markup::{self, Doctype};

/// Receives the events of a document. Any `FnMut(Event)` is one; see [`Normalizer::events`](crate::Normalizer::events).
pub trait Sink {
    /// Takes the next event.
    fn event(&mut self, event: Event<'_>);

    /// Whether [`Self::finding`] is to be called. It is asked once for each document.
    fn wants_findings(&self) -> bool {
        false
    }

    /// Takes a repair that an author should know of. Findings do not come in step with the events.
    fn finding(&mut self, finding: Finding) {
        let _ = finding;
    }
}

impl<F: FnMut(Event<'_>)> Sink for F {
    #[inline]
    fn event(&mut self, event: Event<'_>) {
        self(event);
    }
}

/// A node of the repaired tree, in document order. Nothing is decoded until it is asked for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// An element begins.
    Start(Element<'a>),
    /// The innermost open element ends. Every `Start` has one, those of void elements too.
    End(Element<'a>),
    /// More attributes for the `html` or `body` element, from later tags. It comes just before the `End`.
    LateAttributes(Element<'a>),
    /// Text. One run of it may come in several pieces.
    Text(Text<'a>),
    /// A comment.
    Comment(Text<'a>),
    /// A processing instruction.
    Instruction(Instruction<'a>),
    /// The doctype.
    Doctype(Doctype<'a>),
}

#[derive(Clone, Copy)]
struct Node<'a> {
    input: &'a Input<'a>,
    item: &'a Item<'a>,
}

impl<'a> Node<'a> {
    #[inline]
    fn span(self) -> Range<usize> {
        self.item.start..self.item.end
    }

    #[inline]
    fn source(self) -> &'a str {
        self.item.source(self.input)
    }
}

/// An element's start or end tag.
#[derive(Clone, Copy)]
pub struct Element<'a>(Node<'a>);

impl<'a> Element<'a> {
    /// In lower case, but for the capitals of SVG.
    #[inline]
    pub fn name(&self) -> &'a str {
        self.0.input.spelling(self.0.item.name)
    }

    /// HTML, SVG or MathML.
    #[inline]
    pub fn namespace(&self) -> Namespace {
        self.0.input.entry(self.0.item.name.kind()).namespace
    }

    /// Whether the rules give it this role. [`Role::RawText`] follows the scripting flag.
    #[inline]
    pub fn is(&self, role: Role) -> bool {
        let roles = if role == Role::RawText { self.0.input.raw_text_roles() } else { role.bit() };
        self.0.item.name.is_any(roles)
    }

    /// In the order of the input, without duplicates. An end tag has none.
    #[inline]
    pub fn attributes(&self) -> impl ExactSizeIterator<Item = Attribute<'a>> + use<'a> {
        let tag = self.0;
        tag.item.attributes.iter().map(move |attr| Attribute { tag, attr })
    }

    /// The value of the attribute of this name.
    #[inline]
    pub fn attribute(&self, name: &str) -> Option<Cow<'a, str>> {
        self.0.input.attribute(self.0.item, name)
    }

    /// The tag's bytes in the input's text. It is empty if the tag is implied, reopened or made by a repair.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.0.span()
    }

    /// The tag as the input has it, if it does. In XHTML it is spelled anew if XML reads an attribute otherwise than HTML.
    #[inline]
    pub fn source(&self) -> Option<&'a str> {
        (!self.0.item.is_implied()).then(|| self.0.source()).filter(|source| !source.is_empty())
    }
}

/// An attribute of an [`Element`].
#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    tag: Node<'a>,
    attr: &'a Attr,
}

impl<'a> Attribute<'a> {
    /// In lower case, but for the capitals of SVG and MathML, and with its prefix.
    #[inline]
    pub fn name(&self) -> Cow<'a, str> {
        self.tag.input.attribute_name(self.tag.item, self.attr)
    }

    /// With character references resolved.
    #[inline]
    pub fn value(&self) -> Cow<'a, str> {
        self.tag.input.attribute_value(self.tag.item, self.attr)
    }

    /// Whether a parser puts it in a namespace, as it does `xlink:href` on an SVG element.
    pub fn is_namespaced(&self) -> bool {
        let on = self.tag.input.entry(self.tag.item.name.kind()).namespace;
        self.tag.input.foreign_attribute(on, &self.name()).is_some_and(|(_, known)| known.namespaced)
    }

    /// The name and value as the input has them, quotes included; `None` if the rules set it.
    pub fn source(&self) -> Option<&'a str> {
        let tag = (!self.attr.has(Attr::ASSIGNED)).then(|| self.tag.source())?;
        let value = self.attr.value_range();
        let is_quoted =
            self.attr.value_start > self.attr.name_end && tag[..value.start].ends_with(['"', '\'']);
        Some(&tag[self.attr.name_start as usize..value.end + usize::from(is_quoted)])
    }
}

/// A piece of text, or a comment.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    node: Node<'a>,
    is_comment: bool,
}

impl<'a> Text<'a> {
    /// What it says, with character references and newlines resolved.
    #[inline]
    pub fn text(&self) -> Cow<'a, str> {
        if self.is_comment {
            markup::comment(self.source())
        } else {
            self.node.input.decoded_text(self.node.item)
        }
    }

    /// As the input, or else the rules, have it.
    #[inline]
    pub fn source(&self) -> &'a str {
        self.node.source()
    }

    /// Its bytes in the input's text. It is empty if the rules wrote it.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.node.span()
    }
}

/// `<?target data?>`
#[derive(Clone, Copy)]
pub struct Instruction<'a>(Node<'a>);

impl<'a> Instruction<'a> {
    /// The name after `<?`.
    pub fn target(&self) -> &'a str {
        markup::instruction(self.0.source()).0
    }

    /// The rest.
    pub fn data(&self) -> Cow<'a, str> {
        markup::instruction(self.0.source()).1
    }

    /// Its bytes in the input's text.
    pub fn span(&self) -> Range<usize> {
        self.0.span()
    }
}

impl fmt::Debug for Element<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Element").field(&self.name()).field(&self.attributes().collect::<Vec<_>>()).finish()
    }
}

impl fmt::Debug for Attribute<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}={:?}", self.name(), self.value())
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Instruction").field(&self.target()).field(&self.data()).finish()
    }
}

/// A [`Sink`] as the last stage.
pub(crate) struct Events<'s, S>(pub &'s mut S);

impl<S: Sink> Stage for Events<'_, S> {
    fn start(&mut self, input: &Input<'_>, item: Item<'_>) {
        self.0.event(Event::Start(Element(Node { input, item: &item })));
    }

    fn end(&mut self, input: &Input<'_>, item: Item<'_>) {
        self.0.event(Event::End(Element(Node { input, item: &item })));
    }

    fn text(&mut self, input: &Input<'_>, item: Item<'_>) {
        self.0.event(Event::Text(Text { node: Node { input, item: &item }, is_comment: false }));
    }

    fn other(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        let node = Node { input, item: &item };
        self.0.event(match class {
            Class::Comment => Event::Comment(Text { node, is_comment: true }),
            Class::Instruction => Event::Instruction(Instruction(node)),
            Class::Doctype => Event::Doctype(Doctype::parse(node.source())),
            Class::Prolog => return,
            _ => Event::LateAttributes(Element(node)),
        });
    }

    fn watches(&self) -> u64 {
        if self.0.wants_findings() { status::LINTING } else { 0 }
    }

    fn finding(&mut self, finding: Finding) {
        self.0.finding(finding);
    }
}

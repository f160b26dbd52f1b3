//! Balanced events for the caller's own sink.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use normalizer_rules::tables::{Meanings, Namespace, Role};

use crate::event::{Attr, Class, Item};
use crate::source::markup::Doctype;
use crate::source::{Input, markup};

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
    class: Class,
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

    /// Which of these categories of `defaults.rules` it is in. Ask at its start, since an end tag has no attributes.
    #[inline]
    pub fn meanings(&self, wanted: Meanings) -> Meanings {
        self.0.item.meanings(self.0.input, wanted)
    }

    /// In the order of the input, without duplicates. An end tag has none.
    #[inline]
    pub fn attributes(&self) -> impl ExactSizeIterator<Item = Attribute<'a>> + use<'a> {
        let tag = self.0;
        tag.item.attributes.iter().map(move |attr| Attribute { tag, attr })
    }

    /// The attributes for a second part of the element: all but those that put it in `@identified`.
    pub fn attributes_of_copy(&self) -> impl Iterator<Item = Attribute<'a>> + use<'a> {
        self.attributes().filter(|Attribute { tag, attr }| tag.item.is_copied(tag.input, attr))
    }

    /// The value of the attribute of this name.
    #[inline]
    pub fn attribute(&self, name: &str) -> Option<Cow<'a, str>> {
        self.0.item.attribute(self.0.input, name)
    }

    /// The tag's bytes in the input's text. It is empty if the tag is implied, reopened or made by a repair.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.0.span()
    }

    /// The tag as the input has it, if it does.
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
        self.tag.item.attribute_name(self.tag.input, self.attr)
    }

    /// With character references resolved.
    #[inline]
    pub fn value(&self) -> Cow<'a, str> {
        self.tag.item.attribute_value(self.tag.input, self.attr)
    }

    /// Whether a parser puts it in a namespace, as it does `xlink:href` on an SVG element.
    pub fn is_namespaced(&self) -> bool {
        self.tag
            .input
            .foreign_attribute(self.tag.item.name, &self.name())
            .is_some_and(|known| known.namespaced)
    }

    /// The name and value as the input has them, quotes included; `None` if the rules set it, or if
    /// XHTML reads some attribute of the tag otherwise than HTML would.
    pub fn source(&self) -> Option<&'a str> {
        self.tag.item.attribute_source(self.tag.input, self.attr)
    }
}

/// A piece of text, or a comment.
#[derive(Clone, Copy)]
pub struct Text<'a>(Node<'a>);

impl<'a> Text<'a> {
    /// What it says, with character references and newlines resolved.
    #[inline]
    pub fn text(&self) -> Cow<'a, str> {
        if self.0.class == Class::Comment {
            markup::comment(self.source())
        } else {
            self.0.item.decoded_text(self.0.input)
        }
    }

    /// As the input, or else the rules, have it.
    #[inline]
    pub fn source(&self) -> &'a str {
        self.0.source()
    }

    /// Its bytes in the input's text. It is empty if the rules wrote it.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.0.span()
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

impl<'a> Event<'a> {
    /// Calls `take` with an item as an event, if it is one that callers see.
    #[inline(always)]
    pub(super) fn give(input: &'a Input<'a>, class: Class, item: &'a Item<'a>, take: impl FnOnce(Self)) {
        let node = Node { input, item, class };
        match class {
            Class::Start => take(Self::Start(Element(node))),
            Class::End => take(Self::End(Element(node))),
            Class::Text => take(Self::Text(Text(node))),
            Class::LateAttributes => take(Self::LateAttributes(Element(node))),
            Class::Comment => take(Self::Comment(Text(node))),
            Class::Instruction => take(Self::Instruction(Instruction(node))),
            Class::Doctype => take(Self::Doctype(Doctype::parse(node.source()))),
            Class::Prolog | Class::Void | Class::Cdata | Class::Eof | Class::Cutoff | Class::Note => {}
        }
    }

    /// The item behind the event, with the class that it really has. A doctype has kept only its fields.
    pub(super) fn item(&self) -> Result<(&'a Input<'a>, Class, Item<'a>), &Doctype<'a>> {
        match self {
            Self::Start(Element(node))
            | Self::End(Element(node))
            | Self::LateAttributes(Element(node))
            | Self::Text(Text(node))
            | Self::Comment(Text(node))
            | Self::Instruction(Instruction(node)) => Ok((node.input, node.class, *node.item)),
            Self::Doctype(doctype) => Err(doctype),
        }
    }
}

//! Tells a page from a source file that only looks like one: a template, a framework's component, or a part of
//! a page. Normalizing those as HTML would damage them.
//!
//! ```
//! use normalizer_tools::source::{Reading, Trait};
//!
//! let source = Reading::new(&normalizer::presets::HTML5).read("<tr><td>{{ name }}</td></tr>")?;
//! assert_eq!(source.markers().collect::<Vec<_>>(), [8..18]);
//! assert_eq!(source.partial().map(|sign| sign.what), Some(Trait::Wrapped));
//! # Ok::<(), normalizer::Error>(())
//! ```

mod candidate;
mod components;
mod markers;
mod mask;
mod names;
mod outline;
mod partials;
mod places;
mod statements;
mod tag;
mod unclosed;
mod xml;

use std::ops::Range;

use normalizer::{Error, Limits, Normalizer, Rules, Syntax, presets};

pub(crate) use mask::Masked;
pub(crate) use names::{Class, is_void, place_of, spelled};
use outline::Outline;
pub(crate) use statements::Effect;
pub(crate) use tag::{Tag, Written, tags};

/// How a source is going to be parsed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading<'r> {
    /// The rules that declare the markers.
    pub rules: &'r Rules,
    /// The parent of a fragment. Without it, the rules say whether the source is a fragment.
    pub context: Option<&'r str>,
    /// HTML or XHTML.
    pub syntax: Syntax,
    /// The parser's scripting flag.
    pub scripting: bool,
    /// How much the source may ask for.
    pub limits: Limits,
}

impl<'r> Reading<'r> {
    /// These rules with their default options.
    pub fn new(rules: &'r Rules) -> Self {
        Self { rules, context: None, syntax: Syntax::Html, scripting: true, limits: Limits::default() }
    }

    /// The normalizer that parses in this way.
    pub fn normalizer(&self) -> Normalizer<'r> {
        let normalizer =
            self.rules.options().input(self.syntax).scripting(self.scripting).limits(self.limits);
        self.context.into_iter().fold(normalizer, Normalizer::context)
    }

    /// Whether the rules can read XHTML. Those whose states never test the flag `xhtml` take it for HTML.
    pub fn knows_xhtml(&self) -> bool {
        xml::is_known(self).unwrap_or(false)
    }

    /// Parses a source.
    ///
    /// # Errors
    /// As for [`Normalizer::events`].
    pub fn read<'a>(&self, text: &'a str) -> Result<Source<'a>, Error>
    where
        'r: 'a,
    {
        let normalizer = self.normalizer();
        let context = normalizer.context_name();
        // A policy may drop the very tags that tell, so the outline comes from the standard's parser alone.
        let standard = Reading { rules: &presets::WHATWG, context, ..*self }.normalizer();
        let mut outline = Outline::new(&standard, self.rules, text)?;
        if self.syntax == Syntax::Xhtml {
            outline.components.forget_tags();
        }
        let partial = match context {
            Some(_) => partials::in_fragment(&outline, &normalizer)?,
            None => partials::in_document(&outline),
        };
        Ok(Source { reading: self.clone(), outline, partial })
    }
}

/// A parsed source, which can be asked what it is.
pub struct Source<'a> {
    reading: Reading<'a>,
    outline: Outline<'a>,
    partial: Option<Sign>,
}

impl Source<'_> {
    /// The bytes of its front matter and of each template marker, in order. What may as well be the code of a
    /// script or a style sheet is left out, and so is an XML declaration.
    pub fn markers(&self) -> impl Iterator<Item = Range<usize>> {
        let front_matter = markers::front_matter(self.outline.text, self.reading.rules);
        let rest = front_matter.as_ref().map_or(0, |span| span.end);
        front_matter.into_iter().chain(markers::Markers::new(&self.outline, &self.reading, rest))
    }

    /// The first sign that a template engine or a framework reads it before a browser does.
    pub fn template(&self) -> Option<Sign> {
        let sign = |what, span| Sign { what, span };
        markers::front_matter(self.outline.text, self.reading.rules)
            .map(|span| sign(Trait::FrontMatter, span))
            .or_else(|| self.markers().next().map(|span| sign(Trait::Marker, span)))
            .or_else(|| self.outline.components.sign(self.outline.is_page()))
    }

    /// The sign that it is a part of a page, whose tags pair with those of another file.
    pub fn partial(&self) -> Option<Sign> {
        self.partial.clone()
    }

    /// Whether it opens with HTML's doctype or root element, after nothing but white space and comments.
    pub fn begins_as_page(&self) -> bool {
        let Outline { text, first_content, .. } = self.outline;
        !markers::is_xml_instruction(text.trim_start())
            && self.outline.page_start().is_some_and(|start| first_content.is_none_or(|first| start <= first))
    }

    /// The tag, comment or CDATA section in which it ends, if that takes in markup or prose.
    pub fn unclosed(&self) -> Option<Sign> {
        unclosed::sign(&self.outline)
    }

    /// The sign that it is XML, if it is read as HTML.
    pub fn xml(&self) -> Option<Sign> {
        (self.reading.syntax == Syntax::Html).then(|| xml::read_as_html(&self.outline, &self.reading))?
    }

    /// The first declaration in its doctype whose meaning is lost, if it is read as XHTML.
    pub fn lost_declaration(&self) -> Option<Sign> {
        (self.reading.syntax == Syntax::Xhtml).then(|| xml::lost_declaration(&self.outline))?
    }

    /// The first name that XHTML output would escape for its colon. This normalizes the source.
    pub fn undeclared_prefix(&self) -> Option<Sign> {
        xml::undeclared_prefix(self.outline.text, self.reading.normalizer())
    }

    /// The first tag such as `<title/>`, which would end its element in XML, if the source is read as HTML.
    pub fn self_closed(&self) -> Option<Sign> {
        self.outline.components.self_closed.clone()
    }
}

/// A place that shows what a source is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sign {
    /// What stands there.
    pub what: Trait,
    /// Its bytes in the text.
    pub span: Range<usize>,
}

/// What sets a source apart from a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trait {
    /// A template marker.
    Marker,
    /// Front matter.
    FrontMatter,
    /// An attribute that a framework reads.
    Attribute,
    /// A tag whose letter case, `/>` or place in a table matters to a framework.
    Component,
    /// The name of an element whose start tag ends in `/>`, which HTML ignores.
    SelfClosed,
    /// Content that a parser would put inside elements that the source does not have.
    Wrapped,
    /// A start tag whose element is still open where the source ends.
    LeftOpen,
    /// A tag that a parser would drop, because what it belongs to is not in the source.
    Dropped,
    /// A tag, a comment or a CDATA section that is never closed.
    Unclosed,
    /// What only an XML parser reads as it is meant.
    Xml,
    /// A declaration in a doctype, other than of an entity that is plain text.
    Declaration,
    /// A name whose prefix has no namespace.
    Prefix,
}

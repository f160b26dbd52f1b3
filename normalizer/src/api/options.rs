//! Rules with options.

use std::sync::Arc;

use normalizer_rules::tables::Status;

use super::Rules;
use crate::budget::Limits;
use crate::error::Error;
use crate::pipeline::Job;
use crate::shortcuts::Shortcuts;
use crate::write::{Format, Layout};

/// What the input is read as.
///
/// ```
/// use normalizer::{Syntax, presets::SAFE};
///
/// assert_eq!(SAFE.options().input(Syntax::Xhtml).normalize("<b/>a<![CDATA[<]]>")?, "<b></b>a&lt;");
/// # Ok::<(), normalizer::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// HTML, as a browser reads `text/html`.
    #[default]
    Html,
    /// XHTML. Well-formed input gives an XML parser's tree, and any other is mended as HTML is. The scripting flag
    /// is off, since XML has none.
    Xhtml,
}

/// [`Rules`] with options, from [`Rules::options`], or from rules that it is to own or share.
///
/// ```
/// let in_a_row = normalizer::presets::HTML5.options().context("tr");
/// assert_eq!(in_a_row.normalize("<td>1<td>2")?, "<td>1</td><td>2</td>");
/// # Ok::<(), normalizer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Normalizer<'r> {
    rules: Held<'r>,
    context: Context,
    scripting: bool,
    pub(super) syntax: Syntax,
    pub(super) format: Format,
    pub(super) layout: Layout,
    pub(super) limits: Limits,
    pub(super) shortcuts: Shortcuts,
    #[cfg(feature = "encoding")]
    pub(super) provenance: crate::decode::Provenance,
}

#[derive(Clone, Debug)]
enum Held<'r> {
    Borrowed(&'r Rules),
    Shared(Arc<Rules>),
}

#[derive(Clone, Debug)]
enum Context {
    AsTheRulesSay,
    Document,
    Element(String),
}

impl Rules {
    /// Normalizes a string with the default options.
    ///
    /// # Errors
    /// If the input passes one of the [`Limits`](crate::Limits), or the rules loop.
    pub fn normalize(&self, html: &str) -> Result<String, Error> {
        self.options().normalize(html)
    }

    /// A normalizer with these rules, on which to set options.
    pub const fn options(&self) -> Normalizer<'_> {
        Normalizer::new(Held::Borrowed(self))
    }
}

impl<'r> Normalizer<'r> {
    const fn new(rules: Held<'r>) -> Self {
        Self {
            rules,
            context: Context::AsTheRulesSay,
            scripting: true,
            syntax: Syntax::Html,
            format: Format::Html,
            layout: Layout::Keep,
            limits: Limits::DEFAULT,
            shortcuts: Shortcuts::all(),
            #[cfg(feature = "encoding")]
            provenance: crate::decode::Provenance { label: None, transport: None, country: None },
        }
    }

    /// Reads the input as a fragment in this element: `"body"`, `"td"`, `"svg path"`.
    #[must_use]
    pub fn context(self, element: &str) -> Self {
        Self { context: Context::Element(element.to_owned()), ..self }
    }

    /// Reads the input as a whole document, even if the rules say `fragment`.
    #[must_use]
    pub fn document(self) -> Self {
        Self { context: Context::Document, ..self }
    }

    /// The parser's scripting flag, which makes `noscript` raw text. It is on by default, as in a browser.
    #[must_use]
    pub fn scripting(self, scripting: bool) -> Self {
        Self { scripting, ..self }
    }

    /// What the input is read as.
    #[must_use]
    pub fn input(self, syntax: Syntax) -> Self {
        Self { syntax, ..self }
    }

    /// What the output is written as.
    #[must_use]
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// What becomes of whitespace.
    #[must_use]
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// How much a document may ask for.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits: limits.clamped(), ..self }
    }

    /// The shortcuts that may be taken, for tests and benchmarks.
    #[doc(hidden)]
    #[must_use]
    pub fn shortcuts(self, shortcuts: Shortcuts) -> Self {
        Self { shortcuts, ..self }
    }

    /// The rules.
    #[inline]
    pub fn rules(&self) -> &Rules {
        match &self.rules {
            Held::Borrowed(rules) => rules,
            Held::Shared(rules) => rules,
        }
    }

    /// The element that the input is a fragment in, by these options or else by the rules.
    pub fn context_name(&self) -> Option<&str> {
        match &self.context {
            Context::AsTheRulesSay => {
                Some(self.rules().tables.str(self.rules().tables.context)).filter(|name| !name.is_empty())
            }
            Context::Document => None,
            Context::Element(name) => Some(name),
        }
    }

    /// `watched` is [`Status::LINTING`] if the consumer observes findings, and [`Status::TRACING`] too for steps.
    #[inline]
    pub(super) fn job(&self, watched: Status) -> Job<'_> {
        let tables = &self.rules().tables;
        let flags = match (self.syntax, self.format) {
            (Syntax::Html, _) => {
                Status::SCRIPTING.only_if(self.scripting && !tables.policy.turns_scripting_off)
            }
            (Syntax::Xhtml, Format::Html) => Status::XHTML,
            (Syntax::Xhtml, Format::Xhtml | Format::Tree) => Status::XHTML | Status::STAYS_XML,
        };
        Job {
            tables,
            context: self.context_name(),
            flags: flags | watched,
            limits: &self.limits,
            shortcuts: self.shortcuts,
        }
    }
}

/// A normalizer that shares its rules, to be kept beside them or sent to another thread.
///
/// ```
/// use std::sync::Arc;
///
/// let rules = Arc::new(normalizer::presets::SAFE.clone());
/// let in_a_list = normalizer::Normalizer::from(Arc::clone(&rules)).context("ul");
/// let html = std::thread::spawn(move || in_a_list.normalize("<li>a")).join().unwrap()?;
/// assert_eq!(html, "<li>a</li>");
/// # Ok::<(), normalizer::Error>(())
/// ```
impl From<Arc<Rules>> for Normalizer<'static> {
    fn from(rules: Arc<Rules>) -> Self {
        Self::new(Held::Shared(rules))
    }
}

/// A normalizer that owns its rules. Its clones share them.
impl From<Rules> for Normalizer<'static> {
    fn from(rules: Rules) -> Self {
        Arc::new(rules).into()
    }
}

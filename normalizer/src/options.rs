//! Rules with options, and the ways to run them.

use std::io;

use normalizer_rules::tables::status;

use crate::engine::Lent;
use crate::error::Error;
use crate::events::{Event, Events, Sink};
use crate::findings::{Finding, TraceStep, Tracer};
use crate::limits::Limits;
use crate::pass::Stage;
use crate::rules::Rules;
use crate::stream::{EventStream, Stream};
use crate::write::{AnyWriter, NewDeclarer, Purpose};

/// What the output is written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// HTML in the standard's serialization.
    #[default]
    Html,
    /// Well-formed XML with the namespaces of XHTML, SVG and MathML, whatever the input.
    ///
    /// ```
    /// let xhtml = normalizer::presets::SAFE.options().format(normalizer::Format::Xhtml);
    /// assert_eq!(xhtml.normalize("<p>a<br>b")?, r#"<p xmlns="http://www.w3.org/1999/xhtml">a<br/>b</p>"#);
    /// # Ok::<(), normalizer::Error>(())
    /// ```
    Xhtml,
    /// The tree format of the html5lib tests, without a final newline.
    Tree,
}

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

/// What becomes of the whitespace that a reader does not see. [`Format::Tree`] ignores it.
///
/// No layout changes the rendered text, unless a style sheet changes `display` or `white-space`.
///
/// ```
/// use normalizer::{Layout, presets::SAFE};
///
/// let list = "<ul> <li>a   <b>b</b> <li>c</ul>";
/// let pretty = SAFE.options().layout(Layout::Pretty).normalize(list)?;
/// assert_eq!(pretty, "<ul>\n  <li>a <b>b</b></li>\n  <li>c</li>\n</ul>");
/// let compact = SAFE.options().layout(Layout::Compact).normalize(list)?;
/// assert_eq!(compact, "<ul><li>a <b>b</b></li><li>c</li></ul>");
/// # Ok::<(), normalizer::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// It stays as the input has it.
    #[default]
    Keep,
    /// Each block starts a line, indented by its depth.
    Pretty,
    /// It goes from around blocks, and shrinks to one character elsewhere.
    Compact,
}

/// [`Rules`] with options, from [`Rules::options`].
///
/// ```
/// let in_a_row = normalizer::presets::HTML5.options().context("tr");
/// assert_eq!(in_a_row.normalize("<td>1<td>2")?, "<td>1</td><td>2</td>");
/// # Ok::<(), normalizer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Normalizer<'r> {
    pub(crate) rules: &'r Rules,
    context: Context,
    pub(crate) scripting: bool,
    pub(crate) syntax: Syntax,
    pub(crate) format: Format,
    pub(crate) layout: Layout,
    pub(crate) limits: Limits,
    #[cfg(feature = "encoding")]
    pub(crate) provenance: crate::encoding::Provenance,
}

#[derive(Clone, Debug)]
enum Context {
    AsTheRulesSay,
    Document,
    Element(String),
}

impl<'r> Normalizer<'r> {
    pub(crate) const fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            context: Context::AsTheRulesSay,
            scripting: true,
            syntax: Syntax::Html,
            format: Format::Html,
            layout: Layout::Keep,
            limits: Limits::DEFAULT,
            #[cfg(feature = "encoding")]
            provenance: crate::encoding::Provenance { label: None, transport: None, country: None },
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

    /// The element that the input is a fragment in, by these options or else by the rules.
    pub fn context_name(&self) -> Option<&str> {
        match &self.context {
            Context::AsTheRulesSay => {
                Some(self.rules.tables.str(self.rules.tables.context)).filter(|name| !name.is_empty())
            }
            Context::Document => None,
            Context::Element(name) => Some(name),
        }
    }

    /// The flags of the rules that these options set.
    pub(crate) fn flags(&self) -> u64 {
        match (self.syntax, self.format) {
            (Syntax::Html, _) if self.scripting && !self.rules.tables.policy.turns_scripting_off => {
                status::SCRIPTING
            }
            (Syntax::Html, _) => 0,
            (Syntax::Xhtml, Format::Html) => status::XHTML,
            (Syntax::Xhtml, Format::Xhtml | Format::Tree) => status::XHTML | status::STAYS_XML,
        }
    }

    /// Normalizes a string. A byte order mark at its start is ignored.
    ///
    /// # Errors
    /// If the input passes one of the [`Limits`], the rules loop, or the context is no element's name.
    pub fn normalize(&self, html: &str) -> Result<String, Error> {
        self.write(html, None)
    }

    #[inline]
    pub(crate) fn write(&self, html: &str, declarer: Option<NewDeclarer>) -> Result<String, Error> {
        let capacity = html.len() + html.len() / 8 + 128;
        let purpose = Purpose { merges_within: Some(self.limits.hold), capacity, declarer };
        let mut writer = AnyWriter::new(self, purpose);
        self.run(html, writer.as_dyn())?;
        Ok(writer.as_dyn().buffer().take_string())
    }

    fn run(&self, html: &str, stage: &mut dyn Stage) -> Result<(), Error> {
        Lent::new().get().run_whole(self, html, stage)
    }

    /// Hands the balanced events of a string to a sink, and writes nothing.
    ///
    /// ```
    /// use normalizer::{Event, presets};
    ///
    /// let mut links = Vec::new();
    /// presets::HTML5.options().events("<A HREF='/a?x&amp;y'>", &mut |event: Event<'_>| {
    ///     if let Event::Start(element) = event {
    ///         links.extend(element.attribute("href").map(String::from));
    ///     }
    /// })?;
    /// assert_eq!(links, ["/a?x&y"]);
    /// # Ok::<(), normalizer::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::normalize`].
    pub fn events(&self, html: &str, sink: &mut impl Sink) -> Result<(), Error> {
        self.run(html, &mut Events(sink))
    }

    /// The repairs that an author should know of, in the order of the input.
    ///
    /// ```
    /// let findings = normalizer::presets::HTML5.options().lint("<p>a</span>")?;
    /// assert_eq!((findings[0].span.clone(), findings[0].message.as_str()), (4..11, "stray </span> is dropped"));
    /// # Ok::<(), normalizer::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::normalize`].
    pub fn lint(&self, html: &str) -> Result<Vec<Finding>, Error> {
        struct Findings(Vec<Finding>);

        impl Sink for Findings {
            fn event(&mut self, _: Event<'_>) {}

            fn wants_findings(&self) -> bool {
                true
            }

            fn finding(&mut self, finding: Finding) {
                self.0.push(finding);
            }
        }

        let mut findings = Findings(Vec::new());
        self.events(html, &mut findings)?;
        findings.0.sort_by_key(|finding| finding.span.start);
        Ok(findings.0)
    }

    /// Shows how each token is handled: in which state, by which rules, and with what output.
    ///
    /// ```
    /// let mut states = Vec::new();
    /// normalizer::presets::HTML5.options().trace("<table><td>", |step| states.push(step.state.to_owned()))?;
    /// assert_eq!(states, ["initial", "in_table", "in_cell"]);
    /// # Ok::<(), normalizer::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::normalize`].
    pub fn trace(&self, html: &str, on_step: impl FnMut(TraceStep<'_>)) -> Result<(), Error> {
        let mut writer = AnyWriter::new(self, Purpose::STREAM);
        self.run(html, &mut Tracer { writer: writer.as_dyn(), on_step, repairs: Vec::new() })
    }

    /// A stream that takes input in chunks and writes output as soon as no later input can change it.
    pub fn stream<W: io::Write>(&self, out: W) -> Stream<'r, W> {
        Stream::new(self.clone(), out)
    }

    /// A stream that takes input in chunks and hands events to a sink.
    pub fn event_stream<S: Sink>(&self, sink: S) -> EventStream<'r, S> {
        EventStream::new(self.clone(), sink)
    }
}

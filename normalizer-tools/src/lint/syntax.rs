//! The mistakes that a parser passes over without a repair: the tokenizer's errors, a repeated id, a missing doctype.

use std::collections::HashMap;
use std::ops::Range;

use normalizer::{Element, Error, Event, Namespace, Role, Syntax, Text, presets};

use super::Problem;
use super::references::References;
use crate::source::{Effect, Masked, Reading, Tag, Written};

/// How many characters of a value a message quotes.
const QUOTED: usize = 64;

pub fn problems(reading: &Reading<'_>, masked: &Masked<'_>) -> Result<Vec<Problem>, Error> {
    let own = reading.normalizer();
    // A policy may drop the very tags that are wrong.
    let parser = Reading { rules: &presets::WHATWG, context: own.context_name(), ..*reading }.normalizer();
    let is_xml = reading.syntax == Syntax::Xhtml;
    let statements = masked.holes.iter().filter(|hole| hole.effect != Effect::Value);
    let mut check = Check {
        masked,
        is_xml,
        has_own_references: is_xml && masked.text.contains("<!ENTITY"),
        statements: statements.map(|hole| hole.span.start).collect(),
        problems: Vec::new(),
        references: References::default(),
        ids: HashMap::new(),
        open: Vec::new(),
    };
    let mut has_doctype = false;
    parser.events(&masked.text, &mut |event: Event<'_>| match event {
        Event::Start(element) => check.start(&element),
        Event::End(element) => check.end(&element),
        Event::Text(text) => check.text(&text),
        Event::Comment(comment) => check.comment(&comment),
        Event::Doctype(_) => has_doctype = true,
        _ => {}
    })?;
    let start = masked.text.len() - masked.text.trim_start_matches(['\u{FEFF}', ' ', '\t', '\r', '\n']).len();
    let is_page = own.context_name().is_none() && !masked.is_partial && !is_xml && start < masked.text.len();
    if is_page && !has_doctype && masked.holes_in(&(0..start)).is_empty() {
        let message =
            "the page has no doctype, so browsers lay it out in quirks mode; begin it with <!doctype html>";
        check.problems.push(Problem::new(start..start, "missing-doctype", message));
    }
    Ok(check.problems)
}

struct Check<'a> {
    masked: &'a Masked<'a>,
    is_xml: bool,
    has_own_references: bool,
    statements: Vec<usize>,
    problems: Vec<Problem>,
    references: References<'a>,
    /// For each id, how many statements precede its last use.
    ids: HashMap<String, usize>,
    open: Vec<Open>,
}

#[derive(Clone, Copy, Default)]
struct Open {
    is_raw: bool,
    /// Its content may be no part of the page, as a template's is not.
    is_inert: bool,
}

impl<'a> Check<'a> {
    fn report(&mut self, span: Range<usize>, code: &str, message: impl Into<String>) {
        self.problems.push(Problem::new(span, code, message));
    }

    fn tag(&self, element: &Element<'_>) -> Option<Tag<'a>> {
        Tag::read(&self.masked.text[element.span()])
    }

    fn start(&mut self, element: &Element<'_>) {
        let (start, is_html) = (element.span().start, element.namespace() == Namespace::Html);
        let is_inert = self.open.last().is_some_and(|open| open.is_inert);
        self.open.push(Open {
            is_raw: element.is(Role::RawText),
            is_inert: is_inert || is_html && element.is(Role::Unrendered),
        });
        let Some(tag) = self.tag(element).filter(|tag| !tag.is_end && !self.masked.adds_to(tag, start))
        else {
            return;
        };
        if tag.is_self_closed && is_html && !self.is_xml && !element.is(Role::NoEndTag) {
            self.report(
                element.span(),
                "self-closed-element",
                "HTML ignores the slash here, so the element needs an end tag",
            );
        }
        let (mut end, mut previous) = (tag.name_end(), None);
        for attribute in &tag.attributes {
            let span = start + attribute.span.start..start + attribute.span.end;
            if let Some((code, message)) = misspelling(attribute, attribute.span.start == end) {
                // A quote that is missing makes the value before run on.
                let runs_on = previous.filter(|previous: &&Written<'_>| {
                    code == "missing-quote" && previous.is_quoted() && attribute.span.start == end
                });
                return self.report(
                    runs_on.map_or(span.start, |previous| start + previous.span.start)..span.end,
                    code,
                    message,
                );
            }
            if let Some(value) = attribute.value.filter(|_| !self.has_own_references) {
                self.references.check(value, span.end - value.len(), true, &mut self.problems);
            }
            if attribute.name.eq_ignore_ascii_case("id") && !is_inert {
                self.id(attribute.unquoted(), span);
            }
            (end, previous) = (attribute.span.end, Some(attribute));
        }
    }

    /// Two uses with a statement between them may be in branches that exclude each other.
    fn id(&mut self, id: &str, span: Range<usize>) {
        let statements = self.statements.partition_point(|&at| at < span.start);
        let is_literal =
            !id.is_empty() && !self.masked.is_for_framework && self.masked.holes_in(&span).is_empty();
        if is_literal && self.ids.insert(id.to_owned(), statements) == Some(statements) {
            let id: String = id.chars().take(QUOTED).collect();
            self.report(span, "repeated-id", format!("another element already has the id \"{id}\""));
        }
    }

    fn end(&mut self, element: &Element<'_>) {
        self.open.pop();
        if self.tag(element).is_some_and(|tag| tag.is_end && !tag.attributes.is_empty()) {
            self.report(
                element.span(),
                "malformed-tag",
                "an end tag holds only a name; its > may be missing",
            );
        }
    }

    fn text(&mut self, text: &Text<'_>) {
        let (span, source) = (text.span(), &*self.masked.text);
        let is_literal =
            self.open.last().is_some_and(|open| open.is_raw) || source[..span.start].ends_with("<![CDATA[");
        if !is_literal && !self.has_own_references {
            self.references.check(&source[span.clone()], span.start, false, &mut self.problems);
        }
    }

    fn comment(&mut self, comment: &Text<'_>) {
        let (span, source) = (comment.span(), comment.source());
        if source.starts_with("<!--") {
            if !source.ends_with("-->") && !source.ends_with("--!>") {
                self.report(
                    span,
                    "unclosed-comment",
                    "this comment never ends, and hides the rest of the file; close it with -->",
                );
            }
        // Office programs write `<![if …]>`, and XML's instructions are meant for no browser.
        } else if (!source.starts_with("<![") || source.starts_with("<![CDATA["))
            && !source.starts_with("<?")
            && self.masked.holes_in(&span).is_empty()
        {
            self.report(
                span,
                "malformed-tag",
                "this is neither a tag nor a comment, and is read as a comment",
            );
        }
    }
}

/// The code and the sentence for an attribute that is not spelled as HTML wants. It `touches` what precedes it.
fn misspelling(attribute: &Written<'_>, touches: bool) -> Option<(&'static str, &'static str)> {
    let bare = attribute.value.filter(|_| !attribute.is_quoted()).unwrap_or_default();
    Some(match () {
        () if attribute.name.contains('<') || bare.contains('<') => {
            ("malformed-tag", "a tag begins inside this one; a > is missing")
        }
        () if attribute.name.contains(['"', '\''])
            || bare.contains(['"', '\''])
            || touches && attribute.value.is_none() =>
        {
            ("missing-quote", "the quotes of this attribute do not pair up; a quote or its = is missing")
        }
        () if touches => ("missing-space", "this attribute needs a space before it"),
        () if attribute.value == Some("") => ("missing-value", "no value follows the ="),
        () => return None,
    })
}

//! What a source loses if it is XML and is read as HTML, and what it loses although it is read as XHTML.

use std::collections::HashSet;
use std::ops::Range;

use normalizer::{Error, Event, Format, Normalizer, Syntax, presets};

use super::markers::is_xml_instruction;
use super::names::{Class, spelled};
use super::outline::Outline;
use super::{Reading, Sign, Trait};

/// What the XHTML writer puts for a colon that XML would not take.
const ESCAPED_COLON: &str = "U00003A";

/// The sign that a source which was read as HTML is meant for an XML parser. Countless pages for browsers have
/// an `xmlns`, and many an XML declaration too, so neither is enough.
pub fn read_as_html(outline: &Outline<'_>, reading: &Reading<'_>) -> Option<Sign> {
    let text = outline.text;
    let root = outline.skeleton.first().filter(|tag| outline.class(tag) == Class::Root);
    let has_namespace = root.is_some_and(|tag| text[tag.clone()].contains("xmlns"));
    let start = text.len() - text.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']).len();
    let declaration = is_xml_instruction(&text[start..]).then(|| up_to_bracket(text, start));
    let self_closed = outline.components.unprefixed_self_closed;
    let subset = subset(outline).map(|(doctype, _)| doctype);
    let misread = self_closed.or(outline.cdata_as_comment).or(subset).map(|at| up_to_bracket(text, at));
    let span = match (declaration, misread.filter(|_| has_namespace)) {
        _ if root.is_some_and(|tag| Class::of_start_tag(&text[tag.clone()]) == Class::XmlRoot) => {
            root.cloned()
        }
        (Some(declaration), Some(_)) => Some(declaration),
        (_, None) if is_xhtml_for_browsers(outline) => None,
        (declaration, misread) => declaration.or(misread).filter(|_| looks_well_formed(text, reading)),
    };
    span.map(|span| Sign { what: Trait::Xml, span })
}

/// Whether the doctype is that of XHTML 1.0, the one version that was made to be served as HTML.
fn is_xhtml_for_browsers(outline: &Outline<'_>) -> bool {
    first_doctype(outline).is_some_and(|tag| outline.text[tag.clone()].contains("DTD XHTML 1.0"))
}

fn first_doctype<'o>(outline: &'o Outline<'_>) -> Option<&'o Range<usize>> {
    outline.unused.iter().find(|tag| outline.doctype(tag).is_some())
}

fn up_to_bracket(text: &str, start: usize) -> Range<usize> {
    start..text[start..].find('>').map_or(text.len(), |at| start + at + 1)
}

/// Whether every element is closed and every attribute has a value in quotes.
fn looks_well_formed(text: &str, reading: &Reading<'_>) -> bool {
    let parser = Reading { rules: &presets::WHATWG, syntax: Syntax::Xhtml, ..*reading }.normalizer();
    let (mut open, mut is_well_formed) = (Vec::new(), true);
    let parsed = parser.events(text, &mut |event: Event<'_>| match event {
        Event::Start(element) => {
            let mut attributes = element.attributes().filter_map(|attribute| attribute.source());
            is_well_formed &= attributes.all(|source| source.ends_with(['"', '\'']));
            open.push(element.span());
        }
        Event::End(element) => {
            let Some(span) = open.pop() else { return };
            let (tag, rest) = (&text[span.clone()], &text[span.end..]);
            // No event has the end tag of a void element, nor need one have that of the root or the body.
            is_well_formed &= tag.is_empty()
                || tag.ends_with("/>")
                || text[element.span()].starts_with("</")
                || rest.starts_with("</") && spelled(rest) == spelled(tag)
                || Class::of(spelled(tag)).is_skeleton();
        }
        _ => {}
    });
    parsed.is_ok() && is_well_formed
}

/// The offsets of the doctype and of the declarations between its brackets, if it has those.
fn subset(outline: &Outline<'_>) -> Option<(usize, usize)> {
    let doctype = first_doctype(outline)?;
    Some((doctype.start, doctype.start + outline.text[doctype.clone()].find('[')? + 1))
}

/// The first declaration in the doctype that says more than which text an entity stands for.
pub fn lost_declaration(outline: &Outline<'_>) -> Option<Sign> {
    let text = outline.text;
    let mut rest = text[subset(outline)?.1..].trim_start();
    let mut entities = HashSet::from(["amp", "lt", "gt", "quot", "apos"]);
    while !rest.is_empty() && !rest.starts_with(']') {
        let start = text.len() - rest.len();
        match after_harmless(rest, &mut entities) {
            Some(after) => rest = after.trim_start(),
            None => return Some(Sign { what: Trait::Declaration, span: up_to_bracket(text, start) }),
        }
    }
    None
}

/// What follows the first declaration, if the page means the same once that is applied and dropped.
fn after_harmless<'a>(subset: &'a str, entities: &mut HashSet<&'a str>) -> Option<&'a str> {
    if let Some(comment) = subset.strip_prefix("<!--") {
        return comment
            .split_once("-->")
            .filter(|(text, _)| !text.contains(['<', ']']))
            .map(|(_, rest)| rest);
    }
    if let Some(element) = subset.strip_prefix("<!ELEMENT") {
        return Some(element.split_once('>')?.1);
    }
    let (name, rest) = subset.strip_prefix("<!ENTITY")?.trim_start().split_once(char::is_whitespace)?;
    let rest = rest.trim_start();
    let quote = rest.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let (value, rest) = rest[1..].split_once(quote)?;
    // XML reads a value twice, so a reference to `<` or `&` in it is markup too.
    let is_text = |reference: &str| match reference.strip_prefix('#') {
        Some(number) => !matches!(number.trim_start_matches(['x', '0']), "38" | "60" | "26" | "3c" | "3C"),
        None => entities.contains(reference),
    };
    let mut references = value.split('&').skip(1).map(|rest| rest.split(';').next().unwrap_or(rest));
    let is_plain = !value.contains(['<', '>']) && references.all(is_text);
    let is_known = !entities.insert(name);
    rest.trim_start().strip_prefix('>').filter(|_| is_plain || is_known)
}

/// The first name whose colon is escaped when `normalizer` writes the source as XHTML.
pub fn undeclared_prefix(text: &str, normalizer: Normalizer<'_>) -> Option<Sign> {
    let output = normalizer.format(Format::Xhtml).normalize(text).ok()?;
    if output.matches(ESCAPED_COLON).count() <= text.matches(ESCAPED_COLON).count() {
        return None;
    }
    let mut words = output.split(|next: char| next.is_whitespace() || "<>/=".contains(next));
    let name = words.find(|word| word.contains(ESCAPED_COLON))?.replace(ESCAPED_COLON, ":");
    let start = text.to_ascii_lowercase().find(&name.to_ascii_lowercase());
    Some(Sign { what: Trait::Prefix, span: start.map_or(0..0, |start| start..start + name.len()) })
}

/// Whether `/>` ends an element, as it does only under states that test the flag `xhtml`.
pub fn is_known(reading: &Reading<'_>) -> Result<bool, Error> {
    let normalizer = Reading { syntax: Syntax::Xhtml, ..Reading::new(reading.rules) }.normalizer();
    let short = normalizer.normalize("<p>a</p><script/><textarea/><div/><b/>c")?;
    Ok(short == normalizer.normalize("<p>a</p><script></script><textarea></textarea><div></div><b></b>c")?)
}

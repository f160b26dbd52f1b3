//! The new text of a tag or of a piece of text, with as much of its old spelling as can stay.

use std::borrow::Cow;
use std::collections::HashMap;

use normalizer::{Attribute, Element, Event, presets};

use crate::source::{Tag, Written, place_of, spelled};

pub fn escape(text: &str) -> String {
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    escaped.replace('\u{A0}', "&nbsp;").replace('\r', "&#13;")
}

/// Whether `source` reads as `text` where references and tags count.
pub fn reads_as(source: &str, text: &str) -> bool {
    let mut read = String::new();
    let run =
        presets::WHATWG.options().context("body").events(&format!("{source}<!---->"), &mut |event: Event<
            '_,
        >| {
            read += &if let Event::Text(text) = event { text.text() } else { "\0".into() };
        });
    run.is_ok() && read.strip_suffix('\0') == Some(text)
}

/// Whether the start of `after` would complete a tag, a reference or a line end that `before` stops in.
pub fn joins(before: &str, after: &str) -> bool {
    let is_in_reference = |next: char| next.is_ascii_alphanumeric() || next == '#';
    after.chars().next().is_some_and(|next| match before.chars().next_back() {
        Some('<') => next.is_ascii_alphabetic() || matches!(next, '/' | '!' | '?'),
        Some('\r') => next == '\n',
        _ => {
            (is_in_reference(next) || next == ';') && before.trim_end_matches(is_in_reference).ends_with('&')
        }
    })
}

/// Spells tags. Under an allow-list it leaves no `<` or `>` in a value, which another parser could take for a tag.
#[derive(Clone, Copy)]
pub struct Speller {
    pub is_wary: bool,
    pub is_xml: bool,
}

impl Speller {
    /// Whether `tag` is the element's start tag, with nothing to add or to take away.
    pub fn is_intact(self, element: &Element<'_>, tag: &str) -> bool {
        let is_filler =
            |text: &str| text.bytes().all(|byte| byte.is_ascii_whitespace() || matches!(byte, b'/' | b'>'));
        let name = spelled(tag);
        let mut end = 1 + name.len();
        let follows = |attribute: Attribute<'_>| {
            self.own_source(&attribute).and_then(|source| place_of(source, tag, 0)).is_some_and(|span| {
                tag.get(std::mem::replace(&mut end, span.end)..span.start).is_some_and(is_filler)
            })
        };
        name.eq_ignore_ascii_case(element.name())
            && element.attributes().all(follows)
            && is_filler(&tag[end..])
    }

    /// The element's start tag, as an edit of `old`, which is empty if the source has none.
    pub fn start_tag(self, element: &Element<'_>, old: &str) -> String {
        let Some(tag) = Tag::read(old).filter(|tag| !tag.is_end) else {
            return format!("<{}{}>", element.name(), self.attributes(element));
        };
        let is_same = tag.name.replace('\0', "\u{FFFD}").eq_ignore_ascii_case(element.name());
        let mut new = format!("<{}", if is_same { tag.name } else { element.name() });
        let key = |name: &str| name.replace('\0', "\u{FFFD}").to_ascii_lowercase();
        let mut wanted: HashMap<_, _> =
            element.attributes().map(|attribute| (key(&attribute.name()), attribute)).collect();
        let (mut end, mut touches) = (tag.name_end(), true);
        for written in &tag.attributes {
            let attribute = wanted.remove(&key(written.name));
            if let Some(attribute) = attribute {
                new +=
                    if end == written.span.start && !touches { " " } else { &old[end..written.span.start] };
                new += &if self.says_the_same(written, &attribute) {
                    old[written.span.clone()].into()
                } else {
                    self.attribute(&attribute)
                };
            }
            (end, touches) = (written.span.end, attribute.is_some());
        }
        for attribute in element.attributes().filter(|attribute| wanted.contains_key(&key(&attribute.name())))
        {
            new.extend([" ", &self.attribute(&attribute)]);
        }
        // An unquoted value would take in the slash.
        let needs_space =
            !touches && old[end..].starts_with('/') && !new.ends_with(['"', '\'']) && new.contains('=');
        new + if needs_space { " " } else { "" } + &old[end..]
    }

    /// Each attribute, after a space.
    pub fn attributes(self, element: &Element<'_>) -> String {
        element.attributes().map(|attribute| format!(" {}", self.attribute(&attribute))).collect()
    }

    fn attribute<'a>(self, attribute: &Attribute<'a>) -> Cow<'a, str> {
        // `a=` would take the next attribute for its value.
        match self.own_source(attribute).filter(|source| !source.trim_ascii_end().ends_with('=')) {
            Some(source) => source.into(),
            None => format!("{}=\"{}\"", attribute.name(), escape(&attribute.value()).replace('"', "&quot;"))
                .into(),
        }
    }

    fn own_source<'a>(self, attribute: &Attribute<'a>) -> Option<&'a str> {
        attribute.source().filter(|source| !(self.is_wary && source.contains(['<', '>'])))
    }

    fn says_the_same(self, written: &Written<'_>, attribute: &Attribute<'_>) -> bool {
        let (old, new) = (written.unquoted(), attribute.value());
        // XML reads a line break in a value as a space.
        let is_same_in_xml =
            || self.is_xml && reads_as(&old.replace("\r\n", " ").replace(['\n', '\t'], " "), &new);
        self.own_source(attribute).is_some()
            || !(self.is_wary && old.contains(['<', '>'])) && (reads_as(old, &new) || is_same_in_xml())
    }
}

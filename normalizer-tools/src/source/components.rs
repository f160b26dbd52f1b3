//! Finds the tags and attributes that a framework reads with their letter case, or with `/>` as an end.
//!
//! A whole page goes to a browser, which ignores both, and old pages mix cases freely. So a page needs stronger
//! evidence than a fragment, which is the form that a framework's files have.

use std::cell::LazyCell;
use std::ops::Range;

use normalizer::{Element, Marker, Namespace, Role, Rules};

use super::names::{Class, is_void, place_of, spelled};
use super::{Sign, Tag, Trait};

#[derive(Default)]
pub struct Components<'r> {
    prefixes: Vec<&'r str>,
    /// What the value of a framework's attribute begins with.
    value_prefixes: Vec<&'r str>,
    /// The last start tag of a tag library that has attributes.
    library_tag: Option<Range<usize>>,
    in_any_source: Option<Sign>,
    in_a_fragment: Option<Sign>,
    pub self_closed: Option<Sign>,
    /// The offset of the first self-closed tag without a prefix. Widgets leave `<g:plusone/>` in pages for browsers.
    pub unprefixed_self_closed: Option<usize>,
}

impl<'r> Components<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        let mut components = Self::default();
        for marker in rules.markers() {
            match marker {
                Marker::AttributePrefix(prefix) => components.prefixes.push(prefix),
                Marker::ValuePrefix(prefix) => components.value_prefixes.push(prefix),
                _ => {}
            }
        }
        components
    }

    pub fn sign(&self, is_page: bool) -> Option<Sign> {
        self.in_any_source.clone().or_else(|| self.in_a_fragment.clone().filter(|_| !is_page))
    }

    /// Forgets the signs in the case and the `/>` of tags, which XHTML keeps.
    pub fn forget_tags(&mut self) {
        for sign in [&mut self.in_any_source, &mut self.in_a_fragment, &mut self.self_closed] {
            sign.take_if(|sign| sign.what != Trait::Attribute);
        }
    }

    /// Looks at the start tag of an element.
    pub fn start(&mut self, element: &Element<'_>, tag: &str) {
        let (name, span) = (spelled(tag), element.span());
        let class = LazyCell::new(|| Class::of(name));
        let is_library_tag = is_library_tag(name);
        // What a table cannot hold comes before it in the tree, although it is later in the source.
        if let Some(moved) = self.library_tag.take_if(|last| span.start < last.start) {
            self.note(true, Trait::Component, moved);
        }
        let mut ends_with_value = false;
        for attribute in element.attributes() {
            let Some(source) = attribute.source() else { continue };
            let place = place_of(source, tag, span.start).unwrap_or(span.clone());
            ends_with_value = place.end + 1 == span.end;
            let (written, value) = source.split_once('=').unwrap_or((source, ""));
            // The parser gives back the capitals of SVG's names.
            let loses_case = is_camel_case(written) && attribute.name() != written.trim_end();
            let is_prefixed = self.prefixes.iter().any(|prefix| written.starts_with(prefix));
            let is_expression = self.value_prefixes.iter().any(|prefix| value.starts_with(prefix));
            if loses_case && is_library_tag {
                self.note(true, Trait::Component, span.clone());
            } else if is_prefixed || is_expression || loses_case && *class == Class::Custom {
                // Served pages have leftovers such as `className`, but no reason for a sign in a name.
                let has_sign = !written.trim_end().chars().all(char::is_alphanumeric);
                let is_certain = loses_case && (is_prefixed && has_sign || is_expression);
                self.note(is_certain, Trait::Attribute, place);
            }
        }
        let is_html = element.namespace() == Namespace::Html;
        if is_library_tag && is_html {
            // Served pages have bare leftovers in tables, while a loop or a condition needs an attribute.
            if element.attributes().len() > 0 {
                self.library_tag = Some(span.clone());
            }
            if is_mixed_case(name) {
                self.note(true, Trait::Component, span.clone());
            }
        }
        if is_html && tag.ends_with("/>") && !ends_with_value && !element.is(Role::NoEndTag) {
            let name_span = span.start + 1..span.start + 1 + name.len();
            self.self_closed.get_or_insert(Sign { what: Trait::SelfClosed, span: name_span });
            if !name.contains(':') {
                self.unprefixed_self_closed.get_or_insert(span.start);
            }
            match *class {
                Class::Custom => self.note(true, Trait::Component, span),
                Class::Prefixed if !is_library_tag => {}
                _ if is_library_tag || is_mixed_case(name) => self.note(true, Trait::Component, span),
                Class::Unknown | Class::Container if is_word(name) => {
                    self.note(false, Trait::Component, span)
                }
                _ => {}
            }
        }
    }

    /// Looks at the start tag again once it has an end tag, which text such as `<Enter>` does not.
    pub fn pair(&mut self, element: &Element<'_>, tag: &str, span: Range<usize>) {
        let name = spelled(tag);
        if is_mixed_case(name) && name != element.name() {
            match Class::of(name) {
                Class::Prefixed => {}
                class => self.note(matches!(class, Class::Unknown | Class::Custom), Trait::Component, span),
            }
        }
    }

    fn note(&mut self, is_certain: bool, what: Trait, span: Range<usize>) {
        let first = if is_certain { &mut self.in_any_source } else { &mut self.in_a_fragment };
        if first.as_ref().is_none_or(|first| span.start < first.span.start) {
            *first = Some(Sign { what, span });
        }
    }
}

/// Whether, in a framework's file, a tag may stand for other markup than a parser takes it for.
pub fn is_component(tag: &Tag<'_>, is_page: bool) -> bool {
    let is_foreign = || matches!(Class::of(tag.name), Class::Custom | Class::Prefixed);
    // SVG has names such as `clipPath`, and old pages have `<Font>`.
    let is_capitalized = is_mixed_case(tag.name) && tag.name.starts_with(char::is_uppercase);
    is_word(tag.name)
        && (tag.is_self_closed && !is_void(tag.name)
            || is_capitalized && (!is_page || Class::of(tag.name) == Class::Unknown)
            || tag.name.contains(['-', ':']) && is_foreign())
}

/// Whether a server reads the tag, as it does `<c:if>` and `<asp:Label>`, and not `<o:p>` or `<http://a>`.
fn is_library_tag(name: &str) -> bool {
    name.split_once(':').is_some_and(|(prefix, local)| {
        is_word(name)
            && local.starts_with(char::is_alphabetic)
            && Class::of(&name[..=prefix.len()]) != Class::ServedPrefix
    })
}

fn is_camel_case(name: &str) -> bool {
    name.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
}

fn is_mixed_case(name: &str) -> bool {
    is_word(name) && name.contains(char::is_lowercase) && name.contains(char::is_uppercase)
}

/// A tag's name is no word if it is an address such as `<Ann@example.com>`.
fn is_word(name: &str) -> bool {
    name.chars().all(|character| character.is_alphanumeric() || matches!(character, '.' | '-' | '_' | ':'))
}

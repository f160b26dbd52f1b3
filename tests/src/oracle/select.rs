//! Lists of selectors, kept as the words that were written and matched by comparing strings.

use std::collections::HashMap;

use crate::tree::{Element, Node};

pub type List = Vec<String>;

/// Each category's definitions in order, with whether they add or take away.
#[derive(Default)]
pub struct Categories(pub HashMap<String, Vec<(bool, List)>>);

pub fn is_space(c: char) -> bool {
    c.is_ascii_whitespace()
}

impl Categories {
    pub fn has(&self, list: &[String], element: &Element) -> bool {
        self.any(list, &|word| selects(word, element))
    }

    pub fn has_node(&self, list: &[String], node: &Node) -> bool {
        match node {
            Node::Element(element) => self.has(list, element),
            Node::Text(text) => !text.chars().all(is_space) && self.any(list, &|word| word == "text"),
            Node::Comment(_) => self.any(list, &|word| word == "comment"),
            Node::Instruction(..) | Node::Doctype(..) => false,
        }
    }

    /// Whether the category has the element.
    pub fn is(&self, category: &str, element: &Element) -> bool {
        self.category(category, &|word| selects(word, element))
    }

    fn any(&self, list: &[String], test: &dyn Fn(&str) -> bool) -> bool {
        let matches =
            |word: &String| if word.starts_with('@') { self.category(word, test) } else { test(word) };
        let mut parts = list.split(|word| word == "-");
        parts.next().is_some_and(|added| added.iter().any(matches)) && !parts.flatten().any(matches)
    }

    fn category(&self, name: &str, test: &dyn Fn(&str) -> bool) -> bool {
        let definitions = self.0.get(name).unwrap_or_else(|| panic!("the oracle does not know {name}"));
        definitions.iter().rfind(|(_, list)| self.any(list, test)).is_some_and(|(adds, _)| *adds)
    }
}

fn selects(selector: &str, element: &Element) -> bool {
    let (name, test) = selector.split_once('[').unwrap_or((selector, ""));
    let has_name = match name.split_once('|') {
        Some((space, local)) => {
            element.name.split_once(' ').is_some_and(|own| own.0 == space && (local == "*" || local == own.1))
        }
        None if matches!(name, "text" | "comment") => false,
        None if name == "*-*" => element.name.contains('-') && !element.name.contains(' '),
        None => name == "*" || name == element.name,
    };
    has_name && test.strip_suffix(']').is_none_or(|test| passes(test, element))
}

fn passes(test: &str, element: &Element) -> bool {
    let Some((name, wanted)) = test.split_once('=') else { return element.attributes.contains_key(test) };
    let wanted = wanted.trim_matches('"');
    match name.strip_suffix('*') {
        Some(name) => element.attributes.get(name).is_some_and(|value| value.contains(wanted)),
        None => element.attributes.get(name).is_some_and(|value| value == wanted),
    }
}

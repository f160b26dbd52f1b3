//! Lists of selectors, matched by comparing strings.

use super::Oracle;
use super::words::{text, words};
use crate::tree::{Element, Node};

/// The items before a `-`, and those after it.
#[derive(Clone, Default)]
pub struct List {
    pub added: Vec<Item>,
    pub subtracted: Vec<Item>,
}

#[derive(Clone)]
pub struct Item {
    pub name: String,
    pub tests: Vec<Test>,
}

/// What stands in brackets.
#[derive(Clone)]
pub struct Test {
    pub attribute: String,
    /// The CSS property; empty for the whole value.
    property: String,
    /// `=`, `^=`, `*=` or `!=`; empty if any value will do.
    comparison: String,
    values: Vec<String>,
    ignores_case: bool,
    is_written: bool,
}

/// What a list is asked about.
#[derive(Clone, Copy)]
enum Candidate<'a> {
    Element(&'a Element),
    /// `text` or `comment`.
    Other(&'a str),
    /// An element of this name, whose attributes pass every test or none.
    Named(&'a str, bool),
}

impl List {
    pub fn read(words: &[&str]) -> Self {
        let mut parts = words.split(|&word| word == "-");
        let added = parts.next().into_iter().flatten().map(|word| Item::read(word)).collect();
        Self { added, subtracted: parts.flatten().map(|word| Item::read(word)).collect() }
    }
}

impl Item {
    fn read(word: &str) -> Self {
        let mut parts = if word == "context" { "*[context]" } else { word }.split('[');
        let name = parts.next().unwrap().to_ascii_lowercase();
        Self { name, tests: parts.map(|test| Test::read(test.trim_end_matches(']'))).collect() }
    }
}

impl Test {
    fn read(source: &str) -> Self {
        let (attribute, comparison, rest) = match source.split_once('=') {
            Some((left, rest)) => {
                let attribute = left.trim_end_matches(['^', '*', '!']);
                (attribute, &source[attribute.len()..=left.len()], rest)
            }
            None => source.split_once(' ').map_or((source, "", ""), |(name, rest)| (name, "", rest)),
        };
        let mut values = words(rest);
        let is_written = values.pop_if(|word| *word == "written").is_some();
        let ignores_case = values.pop_if(|word| *word == "i").is_some();
        let (attribute, property) = attribute.split_once(' ').unwrap_or((attribute, ""));
        Self {
            attribute: attribute.to_ascii_lowercase(),
            property: property.into(),
            comparison: comparison.into(),
            values: values.into_iter().map(text).collect(),
            ignores_case: ignores_case || !property.is_empty(),
            is_written,
        }
    }

    fn accepts(&self, value: &str) -> bool {
        if self.property.is_empty() {
            return self.compares(value);
        }
        let declarations = value.split(';').filter_map(|declaration| declaration.split_once(':'));
        let own = declarations.filter(|(name, _)| name.trim().eq_ignore_ascii_case(&self.property));
        let mut answers = own.map(|(_, value)| self.compares(value.trim()));
        if self.comparison == "!=" { answers.any(|passes| passes) } else { answers.next_back() == Some(true) }
    }

    fn compares(&self, value: &str) -> bool {
        let fold = |text: &str| if self.ignores_case { text.to_ascii_lowercase() } else { text.to_owned() };
        let (value, mut wanted) = (fold(value), self.values.iter().map(|wanted| fold(wanted)));
        match &*self.comparison {
            "=" => wanted.any(|wanted| value == wanted),
            "^=" => wanted.any(|wanted| value.starts_with(&wanted)),
            "*=" => wanted.any(|wanted| value.contains(&wanted)),
            "!=" => wanted.all(|wanted| value != wanted),
            _ => true,
        }
    }
}

impl Oracle {
    pub(super) fn has(&self, list: &List, element: &Element) -> bool {
        self.selects(list, Candidate::Element(element))
    }

    pub(super) fn has_node(&self, list: &List, node: &Node) -> bool {
        match node {
            Node::Element(element) => self.has(list, element),
            Node::Text(_) => super::is_content(node) && self.selects(list, Candidate::Other("text")),
            Node::Comment(_) | Node::Instruction(..) => self.selects(list, Candidate::Other("comment")),
            Node::Doctype(..) => false,
        }
    }

    /// Whether the list has an element of this name, given the right attributes.
    pub(super) fn may_have(&self, list: &List, name: &str) -> bool {
        self.selects(list, Candidate::Named(name, true))
    }

    /// Whether the category has the element.
    pub(super) fn is(&self, category: &str, element: &Element) -> bool {
        self.in_category(category, Candidate::Element(element))
    }

    fn selects(&self, list: &List, candidate: Candidate<'_>) -> bool {
        list.added.iter().any(|item| self.matches(item, candidate))
            && !list.subtracted.iter().any(|item| self.matches(item, candidate.for_subtracting()))
    }

    fn in_category(&self, name: &str, candidate: Candidate<'_>) -> bool {
        let edits = self.categories.get(name).unwrap_or_else(|| panic!("the oracle does not know {name}"));
        let applies = |(adds, list): &&(bool, List)| {
            self.selects(list, if *adds { candidate } else { candidate.for_subtracting() })
        };
        edits.iter().rfind(applies).is_some_and(|(adds, _)| *adds)
    }

    fn matches(&self, item: &Item, candidate: Candidate<'_>) -> bool {
        let has_name = match candidate {
            _ if item.name.starts_with('@') => self.in_category(&item.name, candidate),
            Candidate::Element(element) => names(&item.name, &element.name),
            Candidate::Named(name, _) => names(&item.name, name),
            Candidate::Other(kind) => item.name == kind,
        };
        has_name && item.tests.iter().all(|test| self.passes(test, candidate))
    }

    fn passes(&self, test: &Test, candidate: Candidate<'_>) -> bool {
        let value = match candidate {
            Candidate::Element(element) if test.is_written => self.written(element).remove(&test.attribute),
            Candidate::Element(element) => element.attributes.get(&test.attribute).cloned(),
            Candidate::Named(_, passes) => return passes,
            Candidate::Other(_) => None,
        };
        value.is_some_and(|value| test.accepts(&value))
    }
}

impl Candidate<'_> {
    /// The attributes that suit a list best fail the tests of what it subtracts.
    fn for_subtracting(self) -> Self {
        if let Self::Named(name, passes) = self { Self::Named(name, !passes) } else { self }
    }
}

/// Whether an item's name or wildcard covers an element's name, such as `p` or `svg path`.
fn names(pattern: &str, name: &str) -> bool {
    let (space, local) = name.split_once(' ').unwrap_or(("html", name));
    let (wanted_space, wanted) = match pattern {
        "*" => return true,
        "text" | "comment" => return false,
        "svg" | "math" => (pattern, pattern),
        _ => pattern.split_once('|').unwrap_or(("html", pattern)),
    };
    space == wanted_space
        && match wanted {
            "*" => true,
            "*-*" => local.contains('-') && !local.contains(':'),
            "*:*" => local.contains(':'),
            _ => local.eq_ignore_ascii_case(wanted),
        }
}

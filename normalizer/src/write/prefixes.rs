//! The namespace prefixes that a document declares for itself.

use foldhash::{HashMap, HashSet};
use normalizer_rules::tables::Namespace;

use super::xml::is_simple_name;

pub const XLINK: &str = Namespace::XLINK;
const RESERVED: [&str; 3] = [XLINK, "http://www.w3.org/XML/1998/namespace", "http://www.w3.org/2000/xmlns/"];

/// Whether every XML parser takes this for the name of a namespace: `scheme:rest` in the plainest characters.
fn is_plain_uri(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
    let host = rest.strip_prefix("//").and_then(|rest| rest.split(['/', '?']).next()).unwrap_or_default();
    let has_only =
        |part: &str, marks: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && has_only(scheme, "+-.")
        && has_only(host, "-._")
        && [rest, fragment].iter().all(|part| has_only(part, "-._~/:?=+,;@"))
}

/// The prefixes in scope. No two have the same URI, so attributes that differ in HTML differ in XML.
#[derive(Default)]
pub struct Prefixes {
    uris: HashMap<Box<str>, Box<str>>,
    taken: HashSet<Box<str>>,
    /// Each prefix with the depth of the element that declares it.
    declared: Vec<(usize, Box<str>)>,
    /// About how many bytes the prefixes take.
    pub held: usize,
}

/// The memory that one declaration takes.
fn size(prefix: &str, uri: &str) -> usize {
    2 * (prefix.len() + uri.len()) + 256
}

impl Prefixes {
    pub fn uri(&self, prefix: &str) -> Option<&str> {
        self.uris.get(prefix).map(|uri| &**uri)
    }

    /// Takes a declaration, if XML allows it and it changes none in scope. Returns whether it did.
    pub fn declare(&mut self, prefix: &str, uri: &str, depth: usize) -> bool {
        let is_allowed = match prefix {
            "xml" | "xmlns" => false,
            "xlink" => uri == XLINK,
            _ => is_simple_name(prefix.as_bytes()) && is_plain_uri(uri) && !RESERVED.contains(&uri),
        };
        let is_new = is_allowed && !self.uris.contains_key(prefix) && self.taken.insert(uri.into());
        if is_new {
            self.uris.insert(prefix.into(), uri.into());
            self.declared.push((depth, prefix.into()));
            self.held += size(prefix, uri);
        }
        is_new
    }

    /// Whether an element can keep this prefix. An unknown `<x:script>` must not turn into a real script.
    pub fn is_for_elements(&self, prefix: &str) -> bool {
        self.uri(prefix).is_some_and(|uri| Namespace::of_uri(uri).is_none())
    }

    /// The element at this depth ends.
    pub fn leave(&mut self, depth: usize) {
        while let Some((_, prefix)) = self.declared.pop_if(|(declared_at, _)| *declared_at == depth) {
            if let Some(uri) = self.uris.remove(&prefix) {
                self.taken.remove(&uri);
                self.held -= size(&prefix, &uri);
            }
        }
    }
}

//! The namespace declarations that are in scope.

use foldhash::HashMap;
use normalizer_rules::tables::Namespace;

use crate::machine::stack::Frame;

/// The longest prefix that is given to elements that have none. Each of them repeats it.
const LONGEST_PREFIX: usize = 32;

struct Declaration {
    prefix: String,
    /// The element that has it: its place in the stack, and where its start tag is.
    element: (usize, usize),
}

#[derive(Default)]
pub struct Namespaces {
    /// For each default namespace, the innermost last: its prefix, if it is none of HTML's.
    defaults: Vec<Option<String>>,
    /// In the order in which they came.
    declarations: Vec<Declaration>,
    /// By prefix, which is empty for the default namespace: its URIs, the innermost last.
    uris: HashMap<String, Vec<String>>,
    /// By URI: the first prefix in scope for it.
    prefixes: HashMap<String, String>,
    /// About how much memory all this takes.
    pub bytes: usize,
}

fn size(prefix: &str, uri: &str) -> usize {
    3 * (prefix.len() + uri.len()) + 384
}

impl Namespaces {
    pub fn len(&self) -> usize {
        self.declarations.len()
    }

    pub fn uri(&self, prefix: &str) -> Option<&str> {
        self.uris.get(prefix)?.last().map(String::as_str)
    }

    /// If the default namespace is none of HTML's, a prefix for it.
    pub fn foreign_default(&self) -> Option<&str> {
        self.defaults.last()?.as_deref()
    }

    /// The tag at hand has declared the default namespace, and all its others. A foreign one goes by a prefix that
    /// is in scope for it, or else by one that is made of its URI and lasts as long as the declaration.
    pub fn name_default(&mut self) {
        let uri = self.uri("").filter(|uri| !uri.is_empty() && Namespace::of_uri(uri).is_none());
        let prefix = uri.map(str::to_owned).map(|uri| match self.prefixes.get(&uri) {
            Some(prefix) if prefix.len() <= LONGEST_PREFIX => prefix.clone(),
            _ => {
                let last_word = uri.rsplit(|c: char| !c.is_ascii_alphabetic()).find(|word| !word.is_empty());
                let mut prefix = format!("ns-{:.16}", last_word.unwrap_or_default());
                if self.uris.contains_key(&prefix) {
                    prefix += &self.len().to_string();
                }
                self.declare(&prefix, uri);
                prefix
            }
        });
        self.defaults.push(prefix);
    }

    /// Takes a declaration of the tag at hand. [`Self::bind`] follows once that has been handled.
    pub fn declare(&mut self, prefix: &str, uri: String) {
        self.bytes += size(prefix, &uri);
        if !prefix.is_empty() {
            self.prefixes.entry(uri.clone()).or_insert_with(|| prefix.to_owned());
        }
        self.uris.entry(prefix.to_owned()).or_default().push(uri);
        self.declarations.push(Declaration { prefix: prefix.to_owned(), element: (usize::MAX, 0) });
    }

    /// The declarations from the `first` on last for as long as the frame at this height is that of the tag at `at`.
    pub fn bind(&mut self, first: usize, height: usize, at: usize) {
        self.declarations[first..].iter_mut().for_each(|declaration| declaration.element = (height, at));
    }

    /// Forgets the declarations of the elements that are no longer on the stack.
    pub fn leave_ended(&mut self, frames: &[Frame]) {
        let has_ended = |Declaration { element: (height, at), .. }: &mut Declaration| {
            frames.get(*height).is_none_or(|frame| frame.at != *at || frame.len == 0)
        };
        while let Some(Declaration { prefix, .. }) = self.declarations.pop_if(has_ended) {
            self.defaults.pop_if(|_| prefix.is_empty());
            let Some(uris) = self.uris.get_mut(&prefix) else { continue };
            let uri = uris.pop().unwrap_or_default();
            self.bytes -= size(&prefix, &uri);
            if uris.is_empty() {
                self.uris.remove(&prefix);
                if self.prefixes.get(&uri) == Some(&prefix) {
                    self.prefixes.remove(&uri);
                }
            }
        }
    }
}

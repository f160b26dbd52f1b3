//! Numbers every element that the rules mention.

use std::collections::{BTreeMap, HashMap};

use super::diagnostics::{Problem, Span};
use super::kinds::{Kinds, MAX_KINDS};
use super::syntax::{Form, Parsed, Spelled, Word};
use crate::tables::{Kind, Namespace};

#[derive(Default)]
pub struct Vocabulary {
    /// By kind, in lower case; the name is empty for a kind that stands for many.
    names: Vec<(Namespace, String)>,
    kinds: HashMap<(Namespace, String), Kind>,
    pub html_kinds: usize,
    /// The names of `element` lines.
    pub declared: Kinds,
    /// What `*-*` and `*:*` stand for.
    pub custom: Kinds,
    pub prefixed: Kinds,
    /// By namespace.
    elements: [Kinds; 3],
    /// By kind and namespace.
    twins: Vec<[Kind; 3]>,
}

pub fn namespace(prefix: &str) -> Option<Namespace> {
    match prefix.to_ascii_lowercase().as_str() {
        "html" => Some(Namespace::Html),
        "svg" => Some(Namespace::Svg),
        "math" => Some(Namespace::MathMl),
        _ => None,
    }
}

/// `svg` and `math` need no prefix: each is the root of its namespace.
pub fn root_of(name: &str) -> Option<Namespace> {
    namespace(name).filter(|&namespace| namespace != Namespace::Html)
}

impl Vocabulary {
    pub fn gather(parsed: &[Parsed]) -> Result<Self, Problem> {
        let mut mentioned: BTreeMap<(Namespace, String), Span> = BTreeMap::new();
        let mut mention = |namespace: Namespace, name: &Word| {
            let lower = name.text.to_ascii_lowercase();
            let root = root_of(&lower).unwrap_or(Namespace::Html);
            for namespace in [Namespace::Html, namespace, root] {
                mentioned.entry((namespace, lower.clone())).or_insert(name.span);
            }
        };
        let mut declared = Vec::new();
        for statement in parsed.iter().flat_map(|file| &file.statements) {
            match &statement.form {
                Form::Elements(names) => declared.extend(names),
                Form::Spelling { namespaces, what: Spelled::Elements, names } => {
                    for &namespace in *namespaces {
                        names.iter().for_each(|name| mention(namespace, name));
                    }
                }
                _ => {}
            }
        }
        declared.iter().for_each(|name| mention(Namespace::Html, name));
        for item in parsed.iter().flat_map(|file| &file.mentions) {
            let prefix = item.namespace.as_ref().and_then(|prefix| namespace(&prefix.text));
            let name = &item.name.text;
            // `defaults.rules` names HTML's elements without declaring them, which would change `@declared`.
            let needs_no_declaration =
                prefix.is_some() || name.contains(['-', ':']) || item.name.span.file + 1 == parsed.len();
            if !name.starts_with(['@', '*']) && needs_no_declaration {
                mention(prefix.unwrap_or(Namespace::Html), &item.name);
            }
        }
        let unnamed = [(Namespace::Svg, String::new()), (Namespace::MathMl, String::new())];
        if mentioned.len() + Kind::FIRST_NAMED.index() + unnamed.len() > MAX_KINDS {
            let span = mentioned.values().filter(|span| span.file == 0).max();
            let span = span.copied().unwrap_or(Span::START);
            return Err(Problem::new(
                span,
                format!("the rules name more elements than the limit of {MAX_KINDS}"),
            ));
        }
        let mut names = vec![(Namespace::Html, String::new()); Kind::FIRST_NAMED.index()];
        names.extend(mentioned.into_keys());
        let html_kinds = names.partition_point(|(namespace, _)| *namespace == Namespace::Html);
        names.extend(unnamed);
        let kinds = names.iter().cloned().zip((0..).map(Kind)).collect();
        let mut vocabulary = Self { names, kinds, html_kinds, ..Self::default() };
        for (kind, (namespace, name)) in (0..).map(Kind).zip(&vocabulary.names).skip(Kind::UNKNOWN.index()) {
            vocabulary.elements[*namespace as usize].insert(kind);
            match if kind < Kind::FIRST_NAMED { kind } else { Kind::unnamed(name.as_bytes()) } {
                _ if *namespace != Namespace::Html => {}
                Kind::CUSTOM => vocabulary.custom.insert(kind),
                Kind::PREFIXED => vocabulary.prefixed.insert(kind),
                _ => {}
            }
        }
        let namespaces = [Namespace::Html, Namespace::Svg, Namespace::MathMl];
        vocabulary.twins =
            vocabulary.all().map(|kind| namespaces.map(|other| vocabulary.find_twin(kind, other))).collect();
        let lower = declared.iter().map(|name| name.text.to_ascii_lowercase());
        vocabulary.declared = lower.filter_map(|name| vocabulary.find(Namespace::Html, &name)).collect();
        Ok(vocabulary)
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn all(&self) -> impl Iterator<Item = Kind> + use<> {
        (0..self.names.len() as u16).map(Kind)
    }

    pub fn elements(&self) -> Kinds {
        let [html, svg, math] = self.elements;
        html | svg | math
    }

    pub fn elements_in(&self, namespace: Namespace) -> Kinds {
        self.elements[namespace as usize]
    }

    pub fn find(&self, namespace: Namespace, lower: &str) -> Option<Kind> {
        self.kinds.get(&(namespace, lower.to_owned())).copied()
    }

    pub fn namespace(&self, kind: Kind) -> Namespace {
        self.names[kind.index()].0
    }

    pub fn name(&self, kind: Kind) -> &str {
        &self.names[kind.index()].1
    }

    /// The kind that an element of this name has in another namespace.
    pub fn twin(&self, kind: Kind, namespace: Namespace) -> Kind {
        self.twins[kind.index()][namespace as usize]
    }

    fn find_twin(&self, kind: Kind, namespace: Namespace) -> Kind {
        let named = self.find(namespace, self.name(kind)).filter(|_| !self.name(kind).is_empty());
        named
            .or_else(|| self.find(namespace, "").filter(|_| namespace != Namespace::Html))
            .unwrap_or(Kind::UNKNOWN)
    }

    /// As `--context` takes it.
    pub fn context_name(&self, kind: Kind) -> String {
        let prefix = match self.namespace(kind) {
            Namespace::Html => "",
            Namespace::Svg => "svg ",
            Namespace::MathMl => "math ",
        };
        format!("{prefix}{}", self.name(kind))
    }
}

//! Numbers every element that the rules mention, and builds the tables of names.

use std::collections::{BTreeMap, HashMap};

use super::Compiler;
use super::diagnostics::{Problem, Span};
use super::kinds::{Kinds, MAX_KINDS};
use super::syntax::{Form, Parsed, Word};
use crate::tables::{
    ForeignAttribute, Kind, NameEntry, Names, Namespace, Role, SLOTS, attribute_bit, pack, slot,
};

pub struct Vocabulary {
    /// By kind, in lower case; the name is empty for a kind that stands for many.
    names: Vec<(Namespace, String)>,
    kinds: HashMap<(Namespace, String), Kind>,
    pub html_kinds: usize,
    /// The names of `element` lines.
    pub declared: Kinds,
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
                Form::Spelling { namespace: prefix, what, names } if what.text == "elements" => {
                    names
                        .iter()
                        .for_each(|name| mention(namespace(&prefix.text).unwrap_or(Namespace::Html), name));
                }
                _ => {}
            }
        }
        declared.iter().for_each(|name| mention(Namespace::Html, name));
        for item in parsed.iter().flat_map(|file| &file.mentions) {
            let prefix = item.namespace.as_ref().and_then(|prefix| namespace(&prefix.text));
            let name = &item.name.text;
            if !name.starts_with(['@', '*']) && (prefix.is_some() || name.contains(['-', ':'])) {
                mention(prefix.unwrap_or(Namespace::Html), &item.name);
            }
        }
        let unnamed = [(Namespace::Svg, String::new()), (Namespace::MathMl, String::new())];
        if mentioned.len() + Kind::FIRST_NAMED.index() + unnamed.len() > MAX_KINDS {
            let span = mentioned.values().filter(|span| span.file == 0).max();
            let span = span.copied().unwrap_or(Span { file: 0, start: 0, end: 0 });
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
        let mut vocabulary = Self { names, kinds, html_kinds, declared: Kinds::NONE };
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
        self.all().skip(Kind::UNKNOWN.index()).collect()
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

impl Compiler<'_> {
    pub(super) fn names(&mut self) -> Names {
        let mut spellings: HashMap<Kind, &str> = HashMap::new();
        let mut attributes: BTreeMap<(Namespace, String), (&str, bool)> = BTreeMap::new();
        for statement in self.statements_from_base() {
            let Form::Spelling { namespace: prefix, what, names } = &statement.form else { continue };
            let Some(on) = root_of(&prefix.text) else {
                self.report(Problem::new(prefix.span, "expected `svg` or `math`"));
                continue;
            };
            let lower = names.iter().map(|name| (name.text.to_ascii_lowercase(), name.text.as_str()));
            match what.text.as_str() {
                "elements" => {
                    spellings.extend(
                        lower.filter_map(|(lower, name)| Some((self.vocabulary.find(on, &lower)?, name))),
                    );
                }
                "attributes" | "namespaced" => {
                    attributes
                        .extend(lower.map(|(lower, name)| ((on, lower), (name, what.text == "namespaced"))));
                }
                _ => {
                    self.report(Problem::new(what.span, "expected `elements`, `attributes` or `namespaced`"))
                }
            }
        }

        let roles = Role::CATEGORIES.map(|(role, category)| (role, self.role(category)));
        let entries = self.vocabulary.all().map(|kind| {
            let vocabulary = &self.vocabulary;
            let (lower, namespace) = (vocabulary.name(kind), vocabulary.namespace(kind));
            let spelling = spellings.get(&kind).copied().unwrap_or(lower);
            let word = pack(lower.as_bytes());
            NameEntry {
                word,
                spelling: self.pool.string(spelling),
                html: vocabulary.twin(kind, Namespace::Html),
                svg: vocabulary.twin(kind, Namespace::Svg),
                math: vocabulary.twin(kind, Namespace::MathMl),
                roles: roles
                    .iter()
                    .filter(|(_, kinds)| kinds.contains(kind))
                    .map(|(role, _)| role.bit())
                    .sum(),
                namespace,
                respelled: spelling != lower,
            }
        });
        let entries: Vec<NameEntry> = entries.collect();

        let mut respelled_attributes = [0; 32];
        let attributes = attributes.into_iter().map(|((on, lower), (spelling, namespaced))| {
            if let (true, [first, .., last] | [first @ last]) = (spelling != lower, lower.as_bytes()) {
                respelled_attributes[lower.len().min(31)] |= 1 << attribute_bit(*first, *last, lower.len());
            }
            ForeignAttribute {
                on,
                lower: self.pool.string(&lower),
                spelling: self.pool.string(spelling),
                namespaced,
            }
        });
        let attributes: Vec<ForeignAttribute> = attributes.collect();
        let (multiplier, slots) = slots(&entries[..self.vocabulary.html_kinds]);
        Names {
            multiplier,
            entries: entries.into(),
            html_kinds: self.vocabulary.html_kinds as u16,
            slots: slots.into(),
            attributes: attributes.into(),
            respelled_attributes,
        }
    }
}

/// The hash table of names, with the best of some multipliers: a second probe is a mispredicted branch.
fn slots(entries: &[NameEntry]) -> (u64, Vec<u16>) {
    const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
    let named = || entries.iter().zip(0..).skip(Kind::FIRST_NAMED.index());
    let collisions = |&multiplier: &u64| {
        let mut taken = [0_u64; SLOTS / 64];
        for at in named().map(|(entry, _)| slot(entry.word, multiplier)) {
            taken[at / 64] |= 1 << (at % 64);
        }
        entries.len() - taken.iter().map(|word| word.count_ones() as usize).sum::<usize>()
    };
    let candidates = std::iter::successors(Some(GOLDEN), |last| Some(last.wrapping_mul(GOLDEN)));
    let multiplier = candidates.take(200).min_by_key(collisions).unwrap_or(GOLDEN);
    let mut slots = vec![0; SLOTS];
    for (entry, kind) in named() {
        let free = (slot(entry.word, multiplier)..).map(|at| at % SLOTS).find(|&at| slots[at] == 0);
        slots[free.unwrap_or_default()] = kind;
    }
    (multiplier, slots)
}

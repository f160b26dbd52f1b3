//! The tables in which the runtime looks names up: their hashes, spellings and roles.

use std::collections::{BTreeMap, HashMap};

use super::Compiler;
use super::syntax::{Form, Spelled};
use crate::tables::{
    ForeignAttribute, Kind, Name, NameEntry, Names, Namespace, Role, SLOTS, attribute_bit, pack, slot,
};

impl<'a> Compiler<'a> {
    pub(super) fn names(&mut self) -> Names {
        let entries = self.name_entries();
        let (attributes, respelled_attributes) = self.foreign_attributes();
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

    /// Every name of the `spell` lines, a file after the one it extends.
    fn spellings(&self) -> Vec<(Spelled, Namespace, &'a str)> {
        let mut spellings = Vec::new();
        for statement in self.statements_from_base() {
            let Form::Spelling { namespaces, what, names } = &statement.form else { continue };
            for &namespace in *namespaces {
                spellings.extend(names.iter().map(|name| (*what, namespace, name.text.as_str())));
            }
        }
        spellings
    }

    fn name_entries(&mut self) -> Vec<NameEntry> {
        let roles = Role::CATEGORIES.map(|(role, category)| (role, self.holders(role, category).surely()));
        let vocabulary = &self.vocabulary;
        let elements = self.spellings().into_iter().filter(|(what, ..)| *what == Spelled::Elements);
        let spellings: HashMap<Kind, &str> = elements
            .filter_map(|(_, on, name)| Some((vocabulary.find(on, &name.to_ascii_lowercase())?, name)))
            .collect();
        let entries = vocabulary.all().map(|kind| {
            let lower = vocabulary.name(kind);
            let spelling = spellings.get(&kind).copied().unwrap_or(lower);
            let roles =
                roles.iter().filter(|(_, kinds)| kinds.contains(kind)).map(|(role, _)| role.bit()).collect();
            NameEntry {
                word: pack(lower.as_bytes()),
                spelling: self.pool.string(spelling),
                name: Name::new(vocabulary.twin(kind, Namespace::Html).0.into(), kind, roles),
                svg: vocabulary.twin(kind, Namespace::Svg),
                math: vocabulary.twin(kind, Namespace::MathMl),
                namespace: vocabulary.namespace(kind),
                respelled: spelling != lower,
            }
        });
        entries.collect()
    }

    /// The attributes in sorted order, and the filter for those that have capitals.
    fn foreign_attributes(&mut self) -> (Vec<ForeignAttribute>, [u64; 32]) {
        let sorted: BTreeMap<_, _> = (self.spellings().into_iter())
            .filter(|(what, ..)| *what != Spelled::Elements)
            .map(|(what, on, name)| ((on, name.to_ascii_lowercase()), (name, what)))
            .collect();
        let mut respelled = [0; 32];
        let attributes = sorted.into_iter().map(|((on, lower), (spelling, what))| {
            if let (true, [first, .., last] | [first @ last]) = (spelling != lower, lower.as_bytes()) {
                respelled[lower.len().min(31)] |= 1 << attribute_bit(*first, *last, lower.len());
            }
            ForeignAttribute {
                on,
                lower: self.pool.string(&lower),
                spelling: self.pool.string(spelling),
                namespaced: what == Spelled::NamespacedAttributes,
            }
        });
        (attributes.collect(), respelled)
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

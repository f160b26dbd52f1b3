//! The strings, sets, origins and attribute tests that all tables share, each stored once.

use std::collections::HashMap;

use super::kinds::Kinds;
use super::syntax::Attribute;
use crate::tables::{
    AttributeTest, Comparison, Machine, Names, Origin, OriginId, Part, Policy, Set, Str, Strings, Tables,
    TestId, name_bit,
};

pub struct Pool {
    text: String,
    strings: HashMap<String, Str>,
    words_per_set: usize,
    set_words: Vec<u64>,
    sets: HashMap<Vec<u64>, Set>,
    origins: Vec<Origin>,
    tests: Vec<AttributeTest>,
    test_ids: HashMap<AttributeTest, TestId>,
}

impl Pool {
    pub fn new(kinds: usize) -> Self {
        let mut pool = Self {
            text: String::new(),
            strings: HashMap::new(),
            words_per_set: kinds.div_ceil(64),
            set_words: Vec::new(),
            sets: HashMap::new(),
            origins: vec![Origin { file: Str::default(), line: 0 }],
            tests: Vec::new(),
            test_ids: HashMap::new(),
        };
        // These are the defaults of `Str` and `Set`.
        pool.string("");
        pool.set(Kinds::NONE);
        pool
    }

    pub fn string(&mut self, text: &str) -> Str {
        *self.strings.entry(text.to_owned()).or_insert_with(|| {
            self.text.push_str(text);
            Str((self.text.len() - text.len()) as u32, self.text.len() as u32)
        })
    }

    /// A sentence for `lint`, after its code and a space. An empty one stays empty, and gives no finding.
    pub fn sentence(&mut self, code: &str, text: &str) -> Str {
        if text.is_empty() { Str::default() } else { self.string(&format!("{code} {text}")) }
    }

    pub fn set(&mut self, kinds: Kinds) -> Set {
        let words = &kinds.0[..self.words_per_set];
        self.sets.get(words).copied().unwrap_or_else(|| {
            let set = Set(append(&mut self.set_words, words.iter().copied()).0);
            self.sets.insert(words.to_vec(), set);
            set
        })
    }

    pub fn contains(&self, set: Set, kind: crate::tables::Kind) -> bool {
        self.set_words[set.0 as usize + kind.index() / 64] >> (kind.index() % 64) & 1 != 0
    }

    pub fn origin(&mut self, file: &str, line: usize) -> OriginId {
        let origin = Origin { file: self.string(file), line: line as u32 };
        self.origins.push(origin);
        OriginId(self.origins.len() as u32 - 1)
    }

    /// One test for each of the attribute's values; any of them may hold. `!=` is one test of them all.
    pub fn tests(&mut self, attribute: &Attribute) -> Vec<TestId> {
        let Attribute { comparison, written, .. } = *attribute;
        let lower = attribute.name.text.to_ascii_lowercase();
        let (name, bit) = (self.string(&lower), name_bit(&lower));
        let property = self.string(attribute.property.as_ref().map_or("", |property| &property.text));
        let ignore_case = attribute.ignore_case || !property.is_empty();
        let mut values: Vec<_> = attribute.values.iter().map(|value| value.text.clone()).collect();
        if values.is_empty() || comparison == Comparison::Differs {
            values = vec![values.join("\0")];
        }
        let tests = values.iter().map(|value| {
            let value =
                if ignore_case { self.string(&value.to_ascii_lowercase()) } else { self.string(value) };
            let test = AttributeTest { name, bit, property, comparison, value, ignore_case, written };
            *self.test_ids.entry(test).or_insert_with(|| TestId(append(&mut self.tests, [test]).0))
        });
        tests.collect()
    }

    pub fn test(&self, id: TestId) -> &AttributeTest {
        &self.tests[id.0 as usize]
    }

    pub fn tables(
        &self,
        fingerprint: u64,
        context: Str,
        names: Names,
        machine: Machine,
        policy: Policy,
    ) -> Tables {
        Tables {
            fingerprint,
            strings: Strings(self.text.clone().into()),
            sets: self.set_words.clone().into(),
            origins: self.origins.clone().into(),
            attribute_tests: self.tests.clone().into(),
            context,
            markers: Vec::new().into(),
            names,
            machine,
            policy,
        }
    }
}

/// Adds items to a table and returns where they stand.
pub fn append<T>(table: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Part {
    let start = table.len() as u32;
    table.extend(items);
    Part(start, table.len() as u32)
}

/// The index of an item in a short table, to which it is added if it is new.
pub fn intern<T: PartialEq>(table: &mut Vec<T>, item: T) -> usize {
    table.iter().position(|known| *known == item).unwrap_or_else(|| {
        table.push(item);
        table.len() - 1
    })
}

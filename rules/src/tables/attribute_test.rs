//! What stands in brackets in a list, and which values pass it.

use super::{Str, Tables};

/// `[name]`, `[name="value"]` or `[name property="value"]`, with any comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttributeTest {
    pub name: Str,
    /// `attribute_bit` of the name.
    pub bit: u8,
    /// The CSS property whose value is compared; empty to compare the attribute's whole value.
    pub property: Str,
    pub comparison: Comparison,
    /// In lower case if `ignore_case`. For [`Comparison::Differs`] it is all the values, with NULs between them.
    pub value: Str,
    pub ignore_case: bool,
    /// It sees the attributes that `keeps` and `set` leave, not those of the input.
    pub written: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Present,
    Equals,
    Includes,
    Begins,
    Differs,
}

/// An index into [`Tables::attribute_tests`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TestId(pub u32);

impl AttributeTest {
    /// Whether an attribute with this value passes.
    pub fn accepts(&self, tables: &Tables, value: &str) -> bool {
        let (property, passes) = (tables.str(self.property), |found| self.compares(tables, found));
        if property.is_empty() {
            return passes(value);
        }
        let all = value.split(';').filter_map(|declaration| declaration.split_once(':'));
        let all = all.map(|(name, value)| (name.trim_ascii(), value.trim_ascii()));
        if self.comparison == Comparison::Differs {
            // Browsers differ in which declarations they skip, so `!=` counts each, even after a hack such as `*`.
            let is_name_part = |character: char| character == '-' || character.is_ascii_alphabetic();
            let is_named =
                |name: &str| name[name.trim_end_matches(is_name_part).len()..].eq_ignore_ascii_case(property);
            return all.filter(|(name, _)| is_named(name)).any(|(_, value)| passes(value));
        }
        let is_named = |name: &str| {
            name.rsplit("*/").next().is_some_and(|name| name.trim_ascii().eq_ignore_ascii_case(property))
        };
        let own = all.filter(|(name, _)| is_named(name)).map(|(_, value)| without_priority(value));
        own.max_by_key(|(_, is_important)| *is_important).is_some_and(|(value, _)| passes(value))
    }

    fn compares(&self, tables: &Tables, found: &str) -> bool {
        let wanted = tables.str(self.value);
        let same = |part: &[u8], wanted: &str| {
            if self.ignore_case {
                part.eq_ignore_ascii_case(wanted.as_bytes())
            } else {
                part == wanted.as_bytes()
            }
        };
        match self.comparison {
            Comparison::Present => true,
            Comparison::Equals => same(found.as_bytes(), wanted),
            Comparison::Begins => found.as_bytes().get(..wanted.len()).is_some_and(|part| same(part, wanted)),
            Comparison::Includes if self.ignore_case => found.to_ascii_lowercase().contains(wanted),
            Comparison::Includes => found.contains(wanted),
            Comparison::Differs => !wanted.split('\0').any(|wanted| same(found.as_bytes(), wanted)),
        }
    }
}

/// A declaration's value, and whether `!important` followed it.
fn without_priority(value: &str) -> (&str, bool) {
    match value.rsplit_once('!') {
        Some((value, word)) if word.trim_ascii().eq_ignore_ascii_case("important") => {
            (value.trim_ascii(), true)
        }
        _ => (value, false),
    }
}

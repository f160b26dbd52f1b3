//! Lists of names with attribute tests, by which constraints and attribute lines select elements.

use super::{Part, Set, TestId};

/// A list of names with attribute tests: any of these [`Term`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Selector(pub Part);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub kinds: Set,
    /// All of these.
    pub conditions: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Condition {
    /// An attribute test, or else "is the fragment's context element".
    pub test: Option<TestId>,
    pub is: bool,
}

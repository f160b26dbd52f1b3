//! A naive judge of policies, which shares nothing with the compiler or the runtime.
//!
//! It reads the language of `docs/language.md` itself and works on finished trees. In place of a shipped
//! rules file it reads `tests/oracles/NAME.txt`, a separate statement of what that file promises.

mod attributes;
mod offences;
mod read;
mod repairs;
mod select;
mod text;
mod words;

use std::collections::HashMap;

pub use offences::LEFT_AS_IT_IS;
use select::List;

use crate::tree::Node;

/// What a policy demands of a tree.
#[derive(Default)]
pub struct Oracle {
    /// The context element, if the policy is for fragments.
    pub context: Option<String>,
    /// Each category's definition and edits in order, with whether they add or take away.
    categories: HashMap<String, Vec<(bool, List)>>,
    /// The constraints, in the order in which they are tried.
    demands: Vec<Demand>,
    allowed: Vec<List>,
    /// The two sides of each `allow … with`.
    admitted: Vec<(List, Vec<String>)>,
    /// The repairs after `allow … else`.
    unlisted: Vec<Repair>,
    unsafe_elements: Vec<List>,
    attributes: attributes::Lines,
    /// Nodes whose text a repair may drop.
    droppable: Vec<List>,
    /// Those, and the nodes whose text a repair may move past other text.
    movable: Vec<List>,
}

struct Demand {
    line: String,
    subject: List,
    relation: Relation,
    /// Each with whether it follows `if` rather than `unless`.
    provisos: Vec<(bool, Proviso)>,
    /// The lines of `tests/oracles` name none.
    repairs: Vec<Repair>,
}

enum Relation {
    Absent,
    ContainsOnly(List),
    AlwaysChildOf(List),
    NeverChildOf(List),
    NeverInside(Ancestors),
    NeverEmpty,
}

/// What follows `inside`.
struct Ancestors {
    outer: List,
    until: List,
}

enum Proviso {
    Inside(Ancestors),
    After(List),
    Quirks,
    Scripting,
    Fragment,
}

#[derive(PartialEq)]
enum Repair {
    Wrap(Vec<String>),
    Join(String),
    Split,
    Break,
    Invert,
    Move(Vec<String>),
    Unwrap,
    Drop,
    Escape,
    Rename(String),
    Replace(String, String),
}

impl Repair {
    /// Text has no tags, so these repairs pass over it.
    fn needs_tags(&self) -> bool {
        matches!(self, Self::Unwrap | Self::Escape | Self::Replace(..))
    }
}

fn is_content(node: &Node) -> bool {
    matches!(node, Node::Element(_)) || matches!(node, Node::Text(text) if !text.trim_ascii().is_empty())
}

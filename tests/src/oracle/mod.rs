//! A naive judge of policies, which shares nothing with the compiler or the runtime.
//!
//! It reads the plain forms of constraints itself and checks them on a finished tree. In place of a
//! shipped rules file it reads `tests/oracles/NAME.txt`, a separate statement of what that file promises.

mod read;
mod select;
mod text;

use select::{List, is_space};

use crate::check::Verdict;
use crate::tree::{Element, Node, Tree};

/// What a policy demands of a tree.
#[derive(Default)]
pub struct Oracle {
    /// The context element, if the policy is for fragments.
    pub context: Option<String>,
    categories: select::Categories,
    demands: Vec<Demand>,
    allowed: Vec<List>,
    kept: Vec<(List, Vec<String>)>,
    schemes: Vec<(List, String, Vec<String>)>,
    set: Vec<(List, String, String)>,
    /// Nodes whose text a repair may drop.
    droppable: Vec<List>,
    /// Whether a repair writes tags as text, which then parts words as the element did.
    escapes: bool,
}

struct Demand {
    line: String,
    subject: List,
    relation: Relation,
}

enum Relation {
    Absent,
    ContainsOnly(List),
    AlwaysChildOf(List),
    NeverChildOf(List),
    NeverInside(List, List),
    NeverEmpty,
}

const URL_ATTRIBUTES: [&str; 8] =
    ["action", "background", "cite", "formaction", "href", "longdesc", "poster", "src"];
const DEFAULT_SCHEMES: [&str; 4] = ["http", "https", "mailto", "relative"];

impl Oracle {
    /// Names the first thing in the tree that the policy forbids. A fragment's context element is the
    /// outermost ancestor, and `*[context]` selects it.
    pub fn judge(&self, tree: &Tree, context: Option<&str>) -> Verdict {
        let root = context.map(|name| Element {
            name: name.into(),
            attributes: [("context".into(), String::new())].into(),
            children: Tree::default(),
        });
        let mut verdict = Ok(());
        tree.walk(&mut |node, ancestors| {
            if verdict.is_ok() {
                verdict =
                    self.judge_node(node, &Vec::from_iter(root.iter().chain(ancestors.iter().copied())));
            }
        });
        verdict
    }

    fn judge_node(&self, node: &Node, ancestors: &[&Element]) -> Verdict {
        if let Some(demand) = self.demands.iter().find(|demand| self.breaks(demand, node, ancestors)) {
            let offender = if matches!(node, Node::Text(_)) { "text" } else { "a node" };
            return Err(format!("{offender} breaks `{}`", demand.line).into());
        }
        match node {
            Node::Element(element) => self.judge_element(element),
            Node::Comment(_) | Node::Instruction(..) if !self.allowed.is_empty() => {
                Err("a comment is left".into())
            }
            _ => Ok(()),
        }
    }

    fn breaks(&self, demand: &Demand, node: &Node, ancestors: &[&Element]) -> bool {
        let is = |list: &List| self.categories.has_node(list, node);
        let parent_is =
            |list: &List| ancestors.last().is_some_and(|parent| self.categories.has(list, parent));
        match &demand.relation {
            Relation::ContainsOnly(children) => {
                parent_is(&demand.subject) && is_content(node) && !is(children)
            }
            _ if !is(&demand.subject) => false,
            Relation::Absent => true,
            Relation::AlwaysChildOf(parents) => !parent_is(parents),
            Relation::NeverChildOf(parents) => parent_is(parents),
            Relation::NeverInside(outer, barrier) => {
                let has = |list, element| self.categories.has(list, element);
                let nearest = ancestors.iter().rfind(|element| has(outer, element) || has(barrier, element));
                nearest.is_some_and(|element| has(outer, element))
            }
            Relation::NeverEmpty => {
                matches!(node, Node::Element(element) if !element.children.0.iter().any(is_content))
            }
        }
    }

    fn judge_element(&self, element: &Element) -> Verdict {
        let is = |list: &List| self.categories.has(list, element);
        let (name, has_allow_list) = (&element.name, !self.allowed.is_empty());
        if has_allow_list && !self.allowed.iter().any(is) {
            return Err(format!("<{name}> is not allowed").into());
        }
        let kept: Vec<_> =
            self.kept.iter().filter(|(list, _)| is(list)).flat_map(|(_, names)| names).collect();
        for (attribute, value) in &element.attributes {
            let is_set = self.set.iter().any(|(list, set, _)| set == attribute && is(list));
            let is_kept = kept.iter().any(|kept| {
                kept.strip_suffix('*').map_or(*kept == attribute, |prefix| attribute.starts_with(prefix))
            });
            if (has_allow_list || !kept.is_empty()) && !is_kept && !is_set {
                return Err(format!("<{name}> keeps {attribute}").into());
            }
            let is_fine = match self.schemes.iter().find(|(list, named, _)| named == attribute && is(list)) {
                Some((.., schemes)) => schemes.contains(&scheme(value)),
                None if has_allow_list && URL_ATTRIBUTES.contains(&&**attribute) => {
                    DEFAULT_SCHEMES.contains(&&*scheme(value))
                }
                None => true,
            };
            if !is_fine {
                return Err(format!("<{name}> keeps the URL {value:?}").into());
            }
        }
        for (_, attribute, _) in self.set.iter().filter(|(list, ..)| is(list)) {
            let first = self.set.iter().find(|(list, set, _)| set == attribute && is(list));
            if element.attributes.get(attribute) != first.map(|(.., value)| value) {
                return Err(format!("<{name}> lacks the {attribute} that is set").into());
            }
        }
        Ok(())
    }
}

fn is_content(node: &Node) -> bool {
    matches!(node, Node::Element(_)) || matches!(node, Node::Text(text) if !text.chars().all(is_space))
}

/// A URL's scheme as the URL standard reads it, or `relative`.
fn scheme(url: &str) -> String {
    let url = url.trim_start_matches(|c| c <= ' ').replace(['\t', '\n', '\r'], "").to_ascii_lowercase();
    let is_scheme = |name: &&str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    url.split_once(':').map(|(name, _)| name).filter(is_scheme).unwrap_or("relative").to_owned()
}

//! Finds what a policy forbids in a tree.

use super::{Ancestors, Demand, List, Oracle, Proviso, Relation, Repair, is_content};
use crate::Case;
use crate::check::Verdict;
use crate::tree::{Element, Node, Tree};

/// How a fault begins if the only offenders are text and comments whose repair may have been impossible.
pub const LEFT_AS_IT_IS: &str = "text or a comment is left, against";

/// Where a node stands.
pub struct Place<'a> {
    /// From the outermost in. That is a fragment's context element, which has the attribute `context`.
    pub ancestors: Vec<&'a Element>,
    /// The index among its siblings of each ancestor in the tree, and of the node.
    pub path: Vec<usize>,
    earlier: &'a [Node],
    case: &'a Case,
    is_quirky: bool,
}

/// A node that has to be repaired.
pub struct Offence<'o> {
    pub line: &'o str,
    pub relation: &'o Relation,
    pub repairs: &'o [Repair],
}

/// Shows every node in document order.
pub fn visit(tree: &Tree, case: &Case, see: &mut dyn FnMut(&Node, &Place<'_>)) {
    fn below<'a>(tree: &'a Tree, place: &mut Place<'a>, see: &mut dyn FnMut(&Node, &Place<'_>)) {
        for (index, node) in tree.0.iter().enumerate() {
            place.earlier = &tree.0[..index];
            place.path.push(index);
            see(node, place);
            if let Node::Element(element) = node {
                place.ancestors.push(element);
                below(&element.children, place, see);
                place.ancestors.pop();
            }
            place.path.pop();
        }
    }
    let root = case.context.as_ref().map(|name| Element {
        name: name.clone(),
        attributes: [("context".into(), String::new())].into(),
        children: Tree::default(),
    });
    let is_quirky = root.is_none() && !tree.0.iter().any(is_modern_doctype);
    below(
        tree,
        &mut Place { ancestors: root.iter().collect(), path: vec![], earlier: &[], case, is_quirky },
        see,
    );
}

/// Right for the doctypes of random inputs, which are the only ones that meet `if quirks`.
fn is_modern_doctype(node: &Node) -> bool {
    matches!(node, Node::Doctype(name, public, system) if name == "html" && public.is_empty() == system.is_empty())
}

impl Oracle {
    /// Like [`Self::judge_for`], with scripting on.
    pub fn judge(&self, tree: &Tree, context: Option<&str>) -> Verdict {
        self.judge_for(tree, &Case::new("", "").with_context(context))
    }

    /// Names something in the tree that the policy forbids, given the case's context and scripting flag.
    pub fn judge_for(&self, tree: &Tree, case: &Case) -> Verdict {
        let (mut fault, mut leftover) = (None, None);
        visit(tree, case, &mut |node, place| {
            for Offence { line, repairs, .. } in self.offences(node, place) {
                if let Node::Element(element) = node {
                    fault.get_or_insert(format!("an element breaks `{line}`: {}", element.name));
                } else if repairs.is_empty() || repairs.contains(&Repair::Drop) {
                    fault.get_or_insert(format!("text or a comment breaks `{line}`"));
                } else {
                    // The later lines are not tried for a node that stays as it is.
                    leftover.get_or_insert(format!("{LEFT_AS_IT_IS} `{line}`"));
                    break;
                }
            }
            if let Node::Element(element @ Element { name, attributes, .. }) = node
                && let written = self.written(element)
                && written != *attributes
            {
                fault.get_or_insert(format!(
                    "attributes differ\n    <{name}> has {attributes:?}, not {written:?}"
                ));
            }
        });
        fault.or(leftover).map_or(Ok(()), |fault| Err(fault.into()))
    }

    /// The lines that a node violates, in the order in which they are tried.
    pub(super) fn offences(&self, node: &Node, place: &Place<'_>) -> Vec<Offence<'_>> {
        let is_passed_over = |repairs: &[Repair]| {
            matches!(node, Node::Text(_)) && !repairs.is_empty() && repairs.iter().all(Repair::needs_tags)
        };
        let violated = self.demands.iter().filter(|demand| {
            self.breaks(demand, node, place)
                && self.applies(demand, place)
                && !is_passed_over(&demand.repairs)
        });
        let violated =
            violated.map(|Demand { line, relation, repairs, .. }| Offence { line, relation, repairs });
        let unlisted = self.repairs_if_unlisted(node);
        violated
            .chain(unlisted.map(|repairs| Offence { line: "allow", relation: &Relation::Absent, repairs }))
            .collect()
    }

    pub(super) fn repairs_if_unlisted(&self, node: &Node) -> Option<&[Repair]> {
        if self.allowed.is_empty() || self.allowed.iter().any(|list| self.lets_in(list, node)) {
            return None;
        }
        match node {
            Node::Text(_) | Node::Doctype(..) => None,
            Node::Element(element) if !self.is("@not_prose", element) => {
                Some(if self.unlisted.is_empty() { &[Repair::Unwrap] } else { &self.unlisted })
            }
            _ => Some(&[Repair::Drop]),
        }
    }

    /// No wildcard or category lets an unsafe element in.
    fn lets_in(&self, list: &List, node: &Node) -> bool {
        let names = list.added.iter().filter(|item| !item.name.contains(['*', '@']));
        self.has_node(list, node)
            && (!self.unsafe_elements.iter().any(|list| self.has_node(list, node))
                || self.has_node(&List { added: names.cloned().collect(), subtracted: Vec::new() }, node))
    }

    fn breaks(&self, demand: &Demand, node: &Node, place: &Place<'_>) -> bool {
        let parent_is = |list| place.ancestors.last().is_some_and(|parent| self.has(list, parent));
        match &demand.relation {
            Relation::ContainsOnly(children) => {
                parent_is(&demand.subject) && is_content(node) && !self.has_node(children, node)
            }
            Relation::Absent if demand.repairs == [Repair::Drop] => {
                self.has_in_any_namespace(&demand.subject, node)
            }
            _ if !self.has_node(&demand.subject, node) => false,
            Relation::Absent => true,
            Relation::AlwaysChildOf(parents) => !parent_is(parents),
            Relation::NeverChildOf(parents) => parent_is(parents),
            Relation::NeverInside(ancestors) => self.nearest(ancestors, &place.ancestors).is_some(),
            Relation::NeverEmpty => {
                matches!(node, Node::Element(element) if !element.children.0.iter().any(is_content))
            }
        }
    }

    /// `drop script` drops SVG's `script` too, and so for the other two elements that both languages have.
    pub(super) fn has_in_any_namespace(&self, list: &List, node: &Node) -> bool {
        let has_namesake = |Element { name, attributes, .. }: &Element| {
            let Some(name @ ("script" | "style" | "title")) = name.strip_prefix("svg ") else { return false };
            let namesake =
                Element { name: name.into(), attributes: attributes.clone(), children: Tree::default() };
            // A list of all of HTML's elements says nothing of SVG's.
            self.has(list, &namesake) && !self.may_have(list, "unknown")
        };
        self.has_node(list, node) || matches!(node, Node::Element(element) if has_namesake(element))
    }

    fn applies(&self, demand: &Demand, place: &Place<'_>) -> bool {
        // Each `if after` searches on from where the one before it found its sibling.
        let mut rest = place.earlier.iter();
        demand.provisos.iter().all(|(wanted, proviso)| {
            let holds = match proviso {
                Proviso::Inside(ancestors) => self.nearest(ancestors, &place.ancestors).is_some(),
                Proviso::After(list) if *wanted => rest.any(|node| self.has_node(list, node)),
                Proviso::After(list) => place.earlier.iter().any(|node| self.has_node(list, node)),
                Proviso::Quirks => place.is_quirky,
                // An allow-list that lets `noscript` in turns the flag off.
                Proviso::Scripting => {
                    place.case.scripting && !self.allowed.iter().any(|list| self.may_have(list, "noscript"))
                }
                Proviso::Fragment => place.case.context.is_some(),
            };
            holds == *wanted
        })
    }

    /// The index of the innermost ancestor that makes `inside … until …` true.
    pub(super) fn nearest(
        &self,
        Ancestors { outer, until }: &Ancestors,
        ancestors: &[&Element],
    ) -> Option<usize> {
        let index =
            ancestors.iter().rposition(|element| self.has(outer, element) || self.has(until, element))?;
        self.has(outer, ancestors[index]).then_some(index)
    }
}

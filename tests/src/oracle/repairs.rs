//! Makes the repairs that docs/language.md describes, one at a time, by rewriting a tree.
//!
//! It declines where the manual leaves the result open, or where the lines of `html5` could have a say.

use std::collections::HashSet;

use super::offences::{Offence, Place, visit};
use super::{Demand, Oracle, Relation, Repair, is_content};
use crate::Case;
use crate::check::{Verdict, same};
use crate::tree::{Element, Node, Tree};

// Marks are attributes with names that no input can have.
/// On a wrapper that the next offender may share.
const WRAPPER: &str = "=wrapper";
/// On the copies of an element that was split, with a value that they have in common. Also on what `invert`
/// has put a copy in, since the manual does not say what becomes of that copy in a further repair.
const COPY: &str = "=copy";
/// On an element that is not written if it is empty.
const OPTIONAL: &str = "=optional";

/// `html5` lets these stand anywhere in a body.
const UNCONSTRAINED: &str = "b blockquote br div i img o:p span ul unknown x-card x-star";
/// It does so too for these, unless one of their group is around them. A `p` also holds no block.
const NOT_NESTED: [&str; 4] = ["a", "li", "h1 h2", "p"];
const MOST_REPAIRS: usize = 40;

/// One repair of one node.
struct Step<'o> {
    path: Vec<usize>,
    repair: &'o Repair,
    /// The length of the path to the ancestor that a split closes.
    offended: usize,
    is_for_emptiness: bool,
}

impl Oracle {
    /// Whether `after` is what the repairs make of `before`, whitespace aside; `None` if the oracle declines.
    /// The policy has to extend `html5`, since the other files in `tests/oracles` only give bounds.
    pub fn judge_repairs(&self, before: &Tree, after: &Tree, case: &Case) -> Option<Verdict> {
        // A tree has neither the spelling of its tags nor one that was cut off.
        if self.escapes() {
            return None;
        }
        let (mut tree, mut purposes) = (before.clone(), HashSet::new());
        for number in 0..MOST_REPAIRS {
            let Ok(next) = self.next_step(&tree, case) else { return None };
            let Some(step) = next else {
                self.finish(&mut tree, &mut HashSet::new());
                return Some(same("the repaired tree", &outline(&tree), &outline(after)));
            };
            // An element is known to be empty only at its end, when the other repairs have seen it.
            purposes.insert(step.is_for_emptiness);
            if purposes.len() > 1 {
                return None;
            }
            self.apply(&step, number, &mut tree);
            prune(&mut tree);
        }
        None
    }

    /// The repair of the first offender, or an error to decline.
    fn next_step(&self, tree: &Tree, case: &Case) -> Result<Option<Step<'_>>, ()> {
        let (mut first, mut is_plain, mut has_comment) = (None, true, false);
        visit(tree, case, &mut |node, place| {
            is_plain &= self.is_unconstrained(node, place);
            has_comment |= matches!(node, Node::Comment(_) | Node::Instruction(..));
            if first.is_none() {
                first = self.offences(node, place).first().map(|offence| self.step(offence, node, place));
            }
        });
        // The manual does not say on which side of a new tag a comment falls.
        let adds_tags =
            |repair| !matches!(repair, &Repair::Drop | &Repair::Rename(_)) && !repair.needs_tags();
        match first {
            None if is_plain => Ok(None),
            Some(Some(step)) if is_plain && !(has_comment && adds_tags(step.repair)) => Ok(Some(step)),
            _ => Err(()),
        }
    }

    fn is_unconstrained(&self, node: &Node, place: &Place<'_>) -> bool {
        let parent = place.ancestors.last().map_or("", |parent| &parent.name);
        let Node::Element(element) = node else {
            return !is_content(node) || !matches!(parent, "" | "html" | "head");
        };
        let among = |names: &str, name: &str| names.split(' ').any(|listed| listed == name);
        let is_inside = |names| place.ancestors.iter().any(|ancestor| among(names, &ancestor.name));
        if matches!(parent, "" | "html" | "head") {
            return among("html head body", &element.name);
        }
        (among(UNCONSTRAINED, &element.name)
            || NOT_NESTED.iter().any(|names| among(names, &element.name) && !is_inside(names)))
            && !(self.is("@block", element) && is_inside("p"))
            && (element.children.0.is_empty() || !self.is("@void", element))
    }

    fn step<'o>(&self, offence: &Offence<'o>, node: &Node, place: &Place<'_>) -> Option<Step<'o>> {
        let (ancestors, is_element) = (&place.ancestors, matches!(node, Node::Element(_)));
        let index = match offence.relation {
            Relation::NeverInside(outer) => {
                let index = self.nearest(outer, ancestors)?;
                self.nearest(outer, &ancestors[..index]).is_none().then_some(index)?
            }
            _ => ancestors.len().checked_sub(1)?,
        };
        let offended = place.path.len() + index - ancestors.len();
        let can_split = offended > 0 && ancestors[index].name != "body";
        let splits = |repair| matches!(repair, &Repair::Split | &Repair::Break | &Repair::Invert);
        let can_be_made =
            |repair: &&'o Repair| (is_element || !repair.needs_tags()) && (can_split || !splits(repair));
        let repair = offence.repairs.iter().find(can_be_made);
        let repair = repair.or((is_element && !offence.repairs.is_empty()).then_some(&Repair::Unwrap))?;
        let is_for_emptiness = matches!(offence.relation, Relation::NeverEmpty);
        let is_made = matches!(node, Node::Element(element) if has(element, OPTIONAL) || has(element, COPY));
        let splits_wrapper = splits(repair) && ancestors[index..].iter().any(|element| has(element, WRAPPER));
        // A line about emptiness may come first, once the content has been repaired.
        let may_prove_empty = |demand: &Demand| {
            matches!(demand.relation, Relation::NeverEmpty) && self.has_node(&demand.subject, node)
        };
        let is_undecided = !is_for_emptiness && self.demands.iter().any(may_prove_empty);
        // The manual says little of repairs for comments, and a move depends on what is yet to come.
        let is_comment = !is_element && !matches!(node, Node::Text(_));
        let is_open = is_comment && *repair != Repair::Drop || matches!(repair, Repair::Move(_));
        (!is_made && !splits_wrapper && !is_undecided && !is_open).then(|| Step {
            path: place.path.clone(),
            repair,
            offended,
            is_for_emptiness,
        })
    }

    fn apply(&self, step: &Step<'_>, number: usize, tree: &mut Tree) {
        let (&index, above) = step.path.split_last().unwrap();
        let siblings = children_at(tree, above);
        match (step.repair, siblings.remove(index)) {
            (Repair::Drop, _) => {}
            (Repair::Unwrap, Node::Element(element)) => _ = siblings.splice(index..index, element.children.0),
            (Repair::Replace(before, after), Node::Element(element)) => {
                let [before, after] = [before, after].map(|text| vec![Node::Text(text.clone())]);
                siblings.splice(index..index, [before, element.children.0, after].concat());
            }
            (Repair::Rename(name), Node::Element(element)) => {
                siblings.insert(index, Node::Element(Element { name: name.clone(), ..element }));
            }
            // Empty elements share no wrapper.
            (Repair::Wrap(names), node) if step.is_for_emptiness => {
                let mut wrapped = Vec::new();
                wrap(&mut wrapped, 0, names, node, false);
                siblings.splice(index..index, wrapped);
            }
            (Repair::Wrap(names), node) => wrap(siblings, index, names, node, false),
            (Repair::Rename(name), node) => wrap(siblings, index, std::slice::from_ref(name), node, false),
            (Repair::Join(name), node) => wrap(siblings, index, std::slice::from_ref(name), node, true),
            (_, node) => self.split(step, number, tree, node),
        }
    }

    /// Cuts each ancestor in two, up to the offended one, at the place that the offender was taken from.
    fn split(&self, step: &Step<'_>, number: usize, tree: &mut Tree, offender: Node) {
        let (mut middle, mut second_half) = (offender, None);
        for depth in (step.offended..step.path.len()).rev() {
            let siblings = children_at(tree, &step.path[..depth - 1]);
            let Node::Element(first) = &mut siblings[step.path[depth - 1]] else { unreachable!() };
            let later = first.children.0.split_off(step.path[depth] + usize::from(second_half.is_some()));
            first.attributes.entry(COPY.into()).or_insert(format!("{number} {depth}"));
            if *step.repair != Repair::Break {
                first.attributes.insert(OPTIONAL.into(), String::new());
            }
            let copy = |children| {
                let mut attributes = first.attributes.clone();
                attributes.insert(OPTIONAL.into(), String::new());
                Node::Element(Element { name: first.name.clone(), attributes, children: Tree(children) })
            };
            second_half = Some(copy(second_half.into_iter().chain(later).collect()));
            if depth > step.offended {
                middle = copy(vec![middle]);
            } else if *step.repair == Repair::Invert {
                let mut inner = &mut middle;
                for _ in depth + 1..step.path.len() {
                    let Node::Element(between) = inner else { unreachable!() };
                    inner = &mut between.children.0[0];
                }
                if let Node::Element(offender) = inner {
                    offender.attributes.insert(COPY.into(), number.to_string());
                    offender.children.0 = vec![copy(std::mem::take(&mut offender.children.0))];
                }
            }
        }
        let next = step.path[step.offended - 1] + 1;
        children_at(tree, &step.path[..step.offended - 1])
            .splice(next..next, [middle].into_iter().chain(second_half));
    }

    /// Takes the marks off, and leaves each element the attributes that it is written with.
    fn finish(&self, tree: &mut Tree, copied: &mut HashSet<String>) {
        for node in &mut tree.0 {
            let Node::Element(element) = node else { continue };
            if element.attributes.get(COPY).is_some_and(|original| !copied.insert(original.clone())) {
                element.attributes.remove("id");
            }
            element.attributes.retain(|name, _| ![WRAPPER, COPY, OPTIONAL].contains(&name.as_str()));
            element.attributes = self.written(element);
            self.finish(&mut element.children, copied);
        }
    }
}

fn has(element: &Element, mark: &str) -> bool {
    element.attributes.contains_key(mark)
}

fn children_at<'t>(tree: &'t mut Tree, path: &[usize]) -> &'t mut Vec<Node> {
    path.iter().fold(&mut tree.0, |nodes, &index| match &mut nodes[index] {
        Node::Element(element) => &mut element.children.0,
        _ => unreachable!("a path leads through elements"),
    })
}

/// Puts a node at an index, in wrappers. Those just before it are shared, and to `join` any element is one.
fn wrap(siblings: &mut Vec<Node>, index: usize, names: &[String], node: Node, joins: bool) {
    let Some((name, inner)) = names.split_first() else { return siblings.insert(index, node) };
    if let Some(Node::Element(previous)) = siblings[..index].iter_mut().rfind(|node| is_content(node))
        && previous.name == *name
        && (joins || has(previous, WRAPPER))
    {
        previous.attributes.insert(WRAPPER.into(), String::new());
        let end = previous.children.0.len();
        return wrap(&mut previous.children.0, end, inner, node, false);
    }
    let mut children = Vec::new();
    wrap(&mut children, 0, inner, node, false);
    let attributes = [WRAPPER, OPTIONAL].map(|mark| (mark.to_owned(), String::new())).into();
    siblings
        .insert(index, Node::Element(Element { name: name.clone(), attributes, children: Tree(children) }));
}

/// Removes the empty halves and wrappers.
fn prune(tree: &mut Tree) {
    tree.0.retain_mut(|node| {
        let Node::Element(element) = node else { return true };
        prune(&mut element.children);
        !has(element, OPTIONAL) || element.children.0.iter().any(is_content)
    });
}

/// The tree on one line, without whitespace.
fn outline(tree: &Tree) -> String {
    String::from_iter(tree.0.iter().map(|node| match node {
        Node::Element(Element { name, attributes, children }) => {
            let attributes =
                String::from_iter(attributes.iter().map(|(name, value)| format!(" {name}={value}")));
            format!("<{name}{attributes}>{}</{name}>", outline(children))
        }
        Node::Text(text) => text.split_ascii_whitespace().collect(),
        other => format!("{other:?}"),
    }))
}

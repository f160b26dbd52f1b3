//! Whether repairs kept what a reader sees.

use super::{List, Oracle, Relation, Repair};
use crate::check::{Verdict, excerpt};
use crate::tree::{Node, Tree};

impl Oracle {
    /// Every visible word of `before` that the policy may not drop is in `after`. Unless the policy may move it,
    /// it is in order and apart from its neighbours. A repair may add text, as `escape` and `replace` do.
    pub fn judge_text(&self, before: &Tree, after: &Tree) -> Verdict {
        let all_but = |lists: &[List]| {
            let is_skipped = |node: &Node| {
                lists.iter().any(|list| self.has_in_any_namespace(list, node))
                    || self.repairs_if_unlisted(node).is_some_and(|repairs| repairs.contains(&Repair::Drop))
            };
            let has_context =
                self.context.iter().any(|name| lists.iter().any(|list| self.may_have(list, name)));
            if has_context { String::new() } else { self.words(before, &is_skipped) }
        };
        let (ordered, after) = (all_but(&self.movable), self.words(after, &|_| false));
        // Tags that are written as text part words as their element did.
        let (escapes, mut rest) = (self.escapes(), after.chars());
        let is_next = |wanted| rest.any(|found| found == wanted || escapes && (wanted, found) == (' ', '<'));
        if !ordered.chars().all(is_next) {
            return Err(format!("the text {} became {}", excerpt(&ordered), excerpt(&after)).into());
        }
        let kept =
            if self.movable.len() > self.droppable.len() { all_but(&self.droppable) } else { String::new() };
        match kept.chars().find(|&c| c != ' ' && kept.matches(c).count() > after.matches(c).count()) {
            Some(lost) => Err(format!("moving loses {lost:?} from {}", excerpt(&kept)).into()),
            None => Ok(()),
        }
    }

    pub(super) fn escapes(&self) -> bool {
        let mut repairs = self.demands.iter().flat_map(|demand| &demand.repairs).chain(&self.unlisted);
        repairs.any(|repair| *repair == Repair::Escape)
    }

    /// The subjects of the lines that drop, and of those that rename or wrap to an element that may be lost.
    /// With `counts_moves`, also of those that move.
    pub(super) fn find_displaced(&self, counts_moves: bool) -> Vec<List> {
        let everything = List::read(&["*"]);
        let lines = self.demands.iter().filter(|demand| !matches!(demand.relation, Relation::NeverEmpty));
        let lines = lines.map(|demand| (&demand.subject, &demand.repairs));
        let mut rest = Vec::from_iter(lines.chain([(&everything, &self.unlisted)]));
        let mut droppable = Vec::new();
        loop {
            let may_be_lost = |name: &String| {
                droppable.iter().any(|list| self.may_have(list, name))
                    || ["@not_prose", "@unrendered"]
                        .iter()
                        .any(|hides| self.may_have(&List::read(&[hides]), name))
            };
            let loses = |repair: &Repair| match repair {
                Repair::Wrap(names) => names.iter().any(may_be_lost),
                Repair::Move(names) => counts_moves || names.iter().any(may_be_lost),
                Repair::Join(name) | Repair::Rename(name) => may_be_lost(name),
                other => *other == Repair::Drop,
            };
            let Some(index) = rest.iter().position(|(_, repairs)| repairs.iter().any(loses)) else {
                return droppable;
            };
            droppable.push(rest.swap_remove(index).0.clone());
        }
    }

    fn words(&self, tree: &Tree, is_skipped: &dyn Fn(&Node) -> bool) -> String {
        let mut text = String::new();
        self.write_text(tree, is_skipped, &mut text);
        Vec::from_iter(text.split_ascii_whitespace()).join(" ")
    }

    fn write_text(&self, tree: &Tree, is_skipped: &dyn Fn(&Node) -> bool, out: &mut String) {
        for node in tree.0.iter().filter(|node| !is_skipped(node)) {
            match node {
                Node::Text(text) => out.push_str(text),
                Node::Element(element) if !self.is("@unrendered", element) => {
                    let gap = if self.is("@breaks_line", element) { " " } else { "" };
                    out.push_str(gap);
                    self.write_text(&element.children, is_skipped, out);
                    out.push_str(gap);
                }
                _ => {}
            }
        }
    }
}

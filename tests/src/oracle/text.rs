//! Whether repairs kept what a reader sees.

use super::Oracle;
use crate::check::{Verdict, excerpt};
use crate::tree::{Node, Tree};

impl Oracle {
    /// Every visible word of `before` that the policy may not drop is in `after`, in order and
    /// apart from its neighbours. A repair may add text, as `escape` and `replace` do.
    pub fn judge_text(&self, before: &Tree, after: &Tree) -> Verdict {
        let may_be_lost = |node: &Node| {
            self.droppable.iter().any(|list| self.categories.has_node(list, node))
                || !self.allowed.is_empty()
                    && matches!(node, Node::Element(e) if self.categories.is("@not_prose", e))
        };
        let (before, after) = (self.words(before, &may_be_lost), self.words(after, &|_| false));
        let mut rest = after.chars();
        if before
            .chars()
            .all(|wanted| rest.any(|found| found == wanted || self.escapes && (wanted, found) == (' ', '<')))
        {
            return Ok(());
        }
        Err(format!("the text {} became {}", excerpt(&before), excerpt(&after)).into())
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
                Node::Element(element) if !self.categories.is("@unseen", element) => {
                    let gap = if self.categories.is("@breaks_line", element) { " " } else { "" };
                    out.push_str(gap);
                    self.write_text(&element.children, is_skipped, out);
                    out.push_str(gap);
                }
                _ => {}
            }
        }
    }
}

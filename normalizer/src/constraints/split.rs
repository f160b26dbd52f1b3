//! `split`, `break` and `invert`: closing ancestors for an offender, and opening copies of them.

use normalizer_rules::tables::{Cut, Name, Outcome, Role, Scopes};

use super::frames::Standing;
use super::repair::Occasion;
use super::{Constraints, Duty, Pass};
use crate::event::{Attr, Class, Item, SavedTag, TagReader};

/// An element that a split has closed.
#[derive(Clone)]
pub struct SplitElement {
    pub name: Name,
    pub depth: u32,
    /// This copy keeps the attributes of `@identified`.
    pub has_identity: bool,
    pub tag: SavedTag,
}

impl Constraints {
    /// Closes the outermost ancestor in a scope, or the parent, and opens copies of the elements in between.
    /// Returns false if that ancestor is the root, or is never split.
    pub(super) fn split(
        &mut self,
        pass: &mut Pass<'_>,
        scope: Scopes,
        cut: Cut,
        keeps_between: bool,
    ) -> bool {
        let (tables, mut ancestor) = (pass.input.tables, self.base());
        while ancestor > 0
            && self.frames[ancestor - 1].parent.inside & scope != 0
            && self.inherits(pass, ancestor, scope)
        {
            ancestor -= 1;
        }
        let may_go_on = pass.budget.repeat((self.frames.len() - ancestor) / 8, self.doc.position);
        if ancestor == 0 || self.frames[ancestor].name.is(Role::NeverSplit) || !may_go_on {
            return false;
        }
        let first_unwritten = self.first_unwritten(cut);
        let mut copies = Vec::new();
        let mut between = Vec::new();
        for index in ancestor..self.frames.len() {
            self.frames[index].is_optional |= index >= first_unwritten;
            let frame = self.frames[index];
            if frame.standing == Standing::Element {
                let mut copy = SplitElement {
                    name: frame.name,
                    depth: frame.depth,
                    has_identity: !frame.lacks_identity && index >= first_unwritten,
                    tag: self.tag_of(index, &pass.input),
                };
                pass.budget.repeat(copy.tag.source(&pass.input).len() / 32, self.doc.position);
                let is_offended =
                    index == ancestor || tables.policy.subjects[frame.name.kind().index()].opens & scope != 0;
                if keeps_between && !is_offended {
                    between.push(copy.clone());
                    copy.has_identity = false;
                } else if cut == Cut::Invert && is_offended {
                    self.inverted.push(SplitElement { depth: self.doc.depth + 1, ..copy.clone() });
                    copy.has_identity = false;
                }
                copies.push(copy);
            }
        }
        self.close_from(pass, ancestor, None);
        match self.duties.last_mut() {
            // Split before: what is to be reopened keeps its first form, and now starts further out.
            Some((depth, Duty::Reopen(known))) if *depth == self.doc.depth => {
                copies.retain(|copy| known.first().is_none_or(|first| copy.depth < first.depth));
                known.splice(..0, copies);
            }
            _ => self.duties.push((self.doc.depth, Duty::Reopen(copies))),
        }
        self.reopen(pass, &between);
        true
    }

    /// The lowest frame whose first half is empty and is not written. `break` writes the halves that wait only
    /// because some other line might have split them, but not those that must have content.
    fn first_unwritten(&self, cut: Cut) -> usize {
        let first_pending = self.frames.len() - self.pending.len();
        let is_undecided =
            |depth| self.undecided.binary_search_by_key(&depth, |undecided| undecided.depth).is_ok();
        let is_written =
            |&index: &usize| !self.frames[index].is_optional && !is_undecided(self.frames[index].depth);
        let written = (cut == Cut::Break).then(|| (first_pending..self.frames.len()).rfind(is_written));
        written.flatten().map_or(first_pending, |top| top + 1)
    }

    /// Whether a frame lets its parent's scope through, be it only because it opens that scope itself.
    fn inherits(&self, pass: &Pass<'_>, index: usize, scope: Scopes) -> bool {
        let subject = pass.input.subject(self.frames[index].name.kind());
        (subject.inherits | !subject.opens) & scope != 0
    }

    pub(super) fn reopen(&mut self, pass: &mut Pass<'_>, copies: &[SplitElement]) {
        let (depth, mut reader) = (self.doc.depth, TagReader::default());
        for copy in copies {
            if !pass.budget.repeat(1 + copy.tag.source(&pass.input).len() / 32, self.doc.position) {
                break;
            }
            let whole = copy.tag.item(&pass.input, &mut reader, copy.name, self.doc.position);
            let is_kept = |attr: &&Attr| copy.has_identity || whole.is_copied(&pass.input, attr);
            let attributes: Vec<Attr> = whole.attributes.iter().filter(is_kept).copied().collect();
            let tag = Item { attributes: &attributes, ..whole };
            self.doc.depth = copy.depth;
            if let (Outcome::Keep(kind), _) =
                self.make_room(pass, Class::Start, &tag, tag.name.kind(), Occasion::Copy)
            {
                self.push(pass, &tag, kind, true);
                let frame = self.top_mut();
                (frame.is_optional, frame.lacks_identity, frame.is_busy) = (true, !copy.has_identity, true);
            }
        }
        self.doc.depth = depth;
    }
}

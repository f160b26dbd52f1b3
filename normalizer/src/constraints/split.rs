//! `split`, `break` and `invert`: closing ancestors for an offender, and opening copies of them.

use normalizer_rules::tables::{Outcome, traits};

use super::frames::Standing;
use super::repair::Occasion;
use super::{Constraints, Duty};
use crate::item::{Attr, Class, Item, Name, SavedTag};
use crate::pass::{Maker, Pass};

/// An element that a split has closed.
#[derive(Clone)]
pub struct Copy {
    pub name: Name,
    pub depth: u32,
    pub has_id: bool,
    pub tag: SavedTag,
}

impl Constraints {
    /// Closes the outermost ancestor in a scope, or the parent, and opens copies of the elements in between.
    /// Returns false if that ancestor is the root, or is never split.
    pub(super) fn split(
        &mut self,
        pass: &mut Pass<'_>,
        scope: u64,
        inward: bool,
        keeps_between: bool,
    ) -> bool {
        let (tables, mut ancestor) = (pass.input.tables, self.base());
        while ancestor > 0
            && self.frames[ancestor - 1].inside & scope != 0
            && self.inherits(pass, ancestor, scope)
        {
            ancestor -= 1;
        }
        let is_whole =
            tables.policy.subjects[self.frames[ancestor].name.kind().index()].traits & traits::WHOLE != 0;
        if ancestor == 0 || is_whole || pass.budget.error.is_some() {
            return false;
        }
        let first_pending = self.frames.len() - self.pending.len();
        let mut copies = Vec::new();
        let mut between = Vec::new();
        for index in ancestor..self.frames.len() {
            self.frames[index].is_optional = true;
            let frame = self.frames[index];
            if frame.standing == Standing::Element {
                let mut copy = Copy {
                    name: frame.name,
                    depth: frame.depth,
                    has_id: !frame.lacks_id && index >= first_pending,
                    tag: self.tag_of(index, &pass.input),
                };
                let is_offended =
                    index == ancestor || tables.policy.subjects[frame.name.kind().index()].opens & scope != 0;
                if keeps_between && !is_offended {
                    between.push(copy.clone());
                    copy.has_id = false;
                } else if inward && is_offended {
                    self.inverted.push(Copy { depth: self.depth + 1, ..copy.clone() });
                    copy.has_id = false;
                }
                copies.push(copy);
            }
        }
        self.close_from(pass, ancestor, None);
        match self.duties.last_mut() {
            // Split before: what is to be reopened keeps its first form, and now starts further out.
            Some((depth, Duty::Reopen(known))) if *depth == self.depth => {
                copies.retain(|copy| known.first().is_none_or(|first| copy.depth < first.depth));
                known.splice(..0, copies);
            }
            _ => self.duties.push((self.depth, Duty::Reopen(copies))),
        }
        self.reopen(pass, &between);
        true
    }

    /// Whether a frame lets its parent's scope through, be it only because it opens that scope itself.
    fn inherits(&self, pass: &Pass<'_>, index: usize, scope: u64) -> bool {
        let subject = &pass.input.tables.policy.subjects[self.frames[index].name.kind().index()];
        (subject.inherits | !subject.opens) & scope != 0
    }

    pub(super) fn reopen(&mut self, pass: &mut Pass<'_>, copies: &[Copy]) {
        let (depth, mut reader) = (self.depth, std::mem::take(&mut self.reader));
        for copy in copies {
            let source = copy.tag.source(&pass.input);
            if !pass.generate_element(Maker::Constraints, copy.name, source, self.position) {
                break;
            }
            let whole = reader.reread(&pass.input, copy.name, source, self.position);
            let is_kept = |attr: &&Attr| copy.has_id || !pass.input.attribute_is(&whole, attr, b"id");
            let attributes: Vec<Attr> = whole.attributes.iter().filter(is_kept).copied().collect();
            let tag = Item { attributes: &attributes, ..whole };
            self.depth = copy.depth;
            if let (Outcome::Keep(kind), _) =
                self.make_room(pass, Class::Start, &tag, tag.name.kind(), Occasion::Copy)
            {
                self.push(pass, tag, kind, true);
                let frame = self.top_mut();
                (frame.is_optional, frame.lacks_id, frame.is_busy) = (true, !copy.has_id, true);
            }
        }
        (self.depth, self.reader) = (depth, reader);
    }
}

//! The constraints as tables.

use bitflags::bitflags;

use super::{
    AttributeRules, Condition, Kind, List, MeaningTable, OriginId, Part, Roles, Selector, Set, Status, Str,
    Term, Warnings,
};

/// One bit for each [`Scope`].
pub type Scopes = u128;

#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// There is at least one constraint.
    pub active: bool,
    /// The machine's flags that some line asks about.
    pub flags: Status,
    /// By kind.
    pub subjects: List<Subject>,
    /// In the order in which they are tried.
    pub lines: List<Line>,
    /// For [`Subject::lines`].
    pub candidates: List<Candidate>,
    pub repairs: List<Repair>,
    /// The elements that `wrap` and `move` name.
    pub repair_kinds: List<Kind>,
    /// One for each bit of a frame's `inside` mask.
    pub scopes: List<Scope>,
    /// The scopes whose ancestors `split` may leave empty, so that their start tags have to wait.
    pub split_scopes: Scopes,
    /// The scopes that a fragment's context opens only by being that.
    pub context_scopes: Scopes,
    pub has_allow_list: bool,
    /// The allow-list lets in an element whose content the scripting flag would hide from it.
    pub turns_scripting_off: bool,
    pub role_tests: List<RoleTest>,
    pub meanings: MeaningTable,
    pub terms: List<Term>,
    pub conditions: List<Condition>,
    pub attributes: AttributeRules,
    pub warnings: Warnings,
}

/// What the constraints say about one kind of node.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
// The first five fields are read for every element, and fill one cache line.
#[repr(C, align(64))]
pub struct Subject {
    /// The scopes that pass through it, and those that begin in it.
    pub inherits: Scopes,
    pub opens: Scopes,
    /// The scopes of `forbidden`, and those in which it may be split.
    pub watched: Scopes,
    /// The bits of `suspect_under`. With [`Traits`] it has them all, or [`Self::HAS_ATTRIBUTES`] too if those
    /// are only about attributes.
    pub doubtful_under: u64,
    pub as_parent: u64,
    /// The scopes that depend on its attributes.
    pub tested: Scopes,
    /// The scopes that it opens in its parent, for its later siblings.
    pub precedes: Scopes,
    /// The scopes of that sort that matter for its children.
    pub orders: Scopes,
    /// It needs judging inside these scopes.
    pub forbidden: Scopes,
    /// The union of `attribute_bit` over the attributes that can change its scopes or its roles.
    pub tested_attributes: u64,
    /// The parent-by-child table, folded: it needs judging under a parent whose `as_parent` bit is in `suspect_under`.
    pub suspect_under: u64,
    /// The union of `attribute_bit` over the attributes that `keeps`, `schemes` and `set` name for it.
    pub named_attributes: u64,
    /// Its scopes or its roles have to be worked out even if it has none of `tested_attributes`.
    pub is_always_tested: bool,
    /// The lines that may be about it.
    pub lines: Part,
    pub traits: Traits,
    /// The line that a finding blames when it loses an attribute that nothing keeps.
    pub keeps_origin: OriginId,
}

impl Subject {
    /// The bit of [`Self::doubtful_under`] that no parent has. It stands for a tag that has attributes.
    pub const HAS_ATTRIBUTES: u64 = 1 << 63;

    /// Its `inside` mask under a parent with this one, apart from the `tested` bits.
    #[inline(always)]
    pub fn inside(&self, parent: Scopes) -> Scopes {
        parent & self.inherits | self.opens
    }

    /// What an element of this kind is to its children, apart from the `tested` bits.
    #[inline(always)]
    pub fn under(&self, parent: Parent) -> Parent {
        Parent { inside: self.inside(parent.inside), as_parent: self.as_parent }
    }

    /// Whether no constraint concerns a node of this kind here, so that it is written as it came. A shortcut may pass
    /// any other node only if it does that node's repair, or knows each of its traits by name.
    #[inline(always)]
    pub fn passes_untouched(&self, parent: Parent, has_attributes: bool) -> bool {
        let watched = parent.inside & self.watched;
        let place = parent.as_parent | if has_attributes { Self::HAS_ATTRIBUTES } else { 0 };
        watched as u64 | (watched >> 64) as u64 | place & self.doubtful_under == 0
    }

    /// Whether some line may forbid a node of this kind here, so that it has to be judged.
    #[inline(always)]
    pub fn is_suspect(&self, parent: Parent) -> bool {
        (parent.inside & self.forbidden != 0) | (parent.as_parent & self.suspect_under != 0)
    }
}

/// All that the filters of a [`Subject`] ask about the element that a node is in.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
// Scopes would otherwise be aligned to 16 bytes, and pad every frame.
#[repr(C, packed(8))]
pub struct Parent {
    /// The scopes that are open in the element.
    pub inside: Scopes,
    /// The element's column of the parent-by-child table.
    pub as_parent: u64,
}

bitflags! {
    /// What the constraints may have to do for an element wherever it stands. An element with any trait, a new
    /// one too, fails [`Subject::passes_untouched`].
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// Later siblings may `join` it.
        const JOINED = 1;
        /// `split` may leave it empty.
        const SPLIT = 1 << 1;
        /// It loses the attributes that no `keeps` names, whichever it has.
        const FILTERED = 1 << 2;
        /// Some line is about its attributes.
        const EDITED = 1 << 3;
        /// Its scopes or its roles depend on its attributes.
        const TESTED = 1 << 4;
        /// It is not rendered.
        const HIDDEN = 1 << 5;
        /// A `set` line may be about it.
        const ASSIGNED = 1 << 6;
        /// A `move` waits for it.
        const AWAITED = 1 << 7;
    }
}

/// "Inside `opens`, with no `until` between", or "after a sibling": see [`Subject::precedes`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scope {
    pub opens: Selector,
    pub until: Selector,
    /// For `after`: the scopes of the siblings that must come earlier still.
    pub needs: Scopes,
}

/// A line that may be about a node, with what it takes to rule that out quickly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub line: u16,
    pub inside: Scopes,
    /// The union of `as_parent` over the line's parents.
    pub under: u64,
}

/// A constraint, as the facts that together violate it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub subject: Selector,
    pub parents: Set,
    pub inside: Scopes,
    pub outside: Scopes,
    pub flags_set: Status,
    pub flags_unset: Status,
    pub if_empty: bool,
    /// The scope whose ancestor is offended; 0 if it is the parent.
    pub offends: Scopes,
    /// Alternatives: the first that works is made.
    pub repairs: Part,
    pub message: Str,
    pub origin: OriginId,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repair {
    Wrap(Part),
    Join(Kind),
    Split,
    Break,
    Invert,
    Move(Part),
    Unwrap,
    Drop,
    Escape,
    Rename(Kind),
    Replace { before: Str, after: Str },
}

/// A role that an element has or lacks by its attributes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RoleTest {
    /// The role's bit.
    pub role: Roles,
    pub on: Selector,
}

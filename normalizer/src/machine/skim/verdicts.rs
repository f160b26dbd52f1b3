//! What the tables say about an element in a place, remembered so that skimming asks only once.

use normalizer_rules::tables::{Column, Kind, Quick, Role, State, StateId, Tables, status};

use crate::item::Name;
use crate::machine::Machine;
use crate::machine::formatting::MAX_ALIKE;

const SLOTS: usize = 256;

/// All that the machine and the constraints know about a place between tokens.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    pub status: u64,
    pub inside: u64,
    pub as_parent: u64,
    /// How many formatting elements are active.
    pub active: u8,
    /// Text and comments simply pass here.
    pub takes_text: bool,
    pub takes_comments: bool,
}

/// What stays the same while skimming.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub tables: &'a Tables,
    pub state: &'a State,
    /// The roles that the writer has to see.
    pub notable: u16,
}

/// A start tag, as far as the verdict depends on it.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The name's first eight bytes, and its length.
    pub word: u64,
    pub len: usize,
    pub has_attributes: bool,
    pub is_self_closing: bool,
}

/// An element that every stage leaves as it is, end tag included.
#[derive(Clone, Copy)]
pub struct Plain {
    pub name: Name,
    pub inner: Spot,
    pub is_remembered: bool,
    /// It would be pinned.
    pub is_held: bool,
}

impl Setting<'_> {
    pub fn spot(&self, status: u64, inside: u64, as_parent: u64, active: u8) -> Spot {
        let passes = |kind: Kind| !self.tables.policy.subjects[kind.index()].is_suspect(inside, as_parent);
        let (State { text_care, text_want, .. }, comment) =
            (*self.state, self.quick(Column::Comment as usize, status));
        let takes_text =
            status & text_care == text_want && text_care & status::BLANK == 0 && passes(Kind::TEXT);
        Spot {
            status,
            inside,
            as_parent,
            active,
            takes_text,
            takes_comments: comment == Some(Quick::JustPut) && passes(Kind::COMMENT),
        }
    }

    /// The one operation that a token amounts to, if that leaves the state as it is.
    fn quick(&self, column: usize, status: u64) -> Option<Quick> {
        let program = Machine::program(self.tables, self.state, column);
        (status & program.care == program.want && program.next == StateId::NONE).then_some(program.quick)
    }

    #[inline(never)]
    fn judge(&self, outer: &Spot, name: Name, shape: Shape) -> Option<Plain> {
        let rule = &self.tables.machine.frames[name.kind.index()];
        let subject = &self.tables.policy.subjects[name.kind.index()];
        let opening = self.quick(
            Column::start_tag(name.kind),
            outer.status | (u64::from(shape.is_self_closing) * status::SELF_CLOSING),
        )?;
        let is_remembered = opening == Quick::OpenAndRemember;
        let formatting = u64::from(is_remembered) * (status::ACTIVE | status::IN_FORMATTING);
        let inner = self.spot(
            outer.status & rule.inherits | rule.sets | formatting,
            outer.inside & subject.inherits | subject.opens,
            subject.as_parent,
            outer.active + u8::from(is_remembered),
        );
        let closing = self.quick(Column::end_tag(name.kind), inner.status);
        let is_undone = match opening {
            Quick::JustLeaf => name.is(Role::Void),
            _ if name.is(Role::Void) || inner.status & status::WITHIN != 0 => false,
            // One formatting element too many may push an earlier one off the list.
            Quick::OpenAndRemember => {
                closing == Some(Quick::CloseAndForget) && usize::from(inner.active) <= MAX_ALIKE
            }
            _ => closing == Some(Quick::JustClose),
        };
        let is_untouched = !subject.needs_care(outer.inside, outer.as_parent)
            && !subject.is_edited(shape.has_attributes)
            && name.roles & self.notable == 0;
        (is_undone && is_untouched).then_some(Plain {
            name,
            inner,
            is_remembered,
            is_held: outer.status & rule.held_under != 0,
        })
    }
}

/// The latest verdicts, each with everything that it was made from. They outlast a document.
pub struct Verdicts(Box<[([u64; 6], Option<Plain>); SLOTS]>);

impl Default for Verdicts {
    fn default() -> Self {
        Self(Box::new([([0; 6], None); SLOTS]))
    }
}

impl Verdicts {
    /// `name` looks the element up, if that is needed.
    #[inline(always)]
    pub fn of(
        &mut self,
        setting: &Setting<'_>,
        outer: &Spot,
        shape: Shape,
        name: impl FnOnce() -> Option<Name>,
    ) -> Option<&Plain> {
        let small = u64::from(setting.state.row) << 32
            | u64::from(setting.notable) << 16
            | u64::from(outer.active) << 8
            | (shape.len.min(9) as u64) << 2
            | u64::from(shape.has_attributes) << 1
            | u64::from(shape.is_self_closing);
        let mixed = (shape.word ^ small ^ outer.status.rotate_left(20) ^ outer.inside.rotate_left(40))
            .wrapping_add(outer.as_parent);
        let (key, verdict) = &mut self.0[(mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as usize];
        let differences = key[0] ^ shape.word
            | key[1] ^ small
            | key[2] ^ outer.status
            | key[3] ^ outer.inside
            | key[4] ^ outer.as_parent
            | key[5] ^ setting.tables.fingerprint;
        // A word does not tell longer names apart.
        if differences != 0 || shape.len > 8 {
            *key =
                [shape.word, small, outer.status, outer.inside, outer.as_parent, setting.tables.fingerprint];
            *verdict = name().and_then(|name| setting.judge(outer, name, shape));
        }
        verdict.as_ref()
    }
}

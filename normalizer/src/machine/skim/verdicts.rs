//! What the tables say about an element in a place, remembered so that skimming asks only once.

use std::ops::Range;

use foldhash::HashMap;
use normalizer_rules::tables::{Column, Kind, Program, Quick, Role, Scopes, StateId, Tables, status, traits};

use crate::cache;
use crate::item::Name;
use crate::machine::Machine;
use crate::machine::formatting::MAX_ALIKE;
use crate::pass::Pass;

const SLOTS: usize = 1024;
/// Real pages have a few hundred.
const MAX_SPOTS: usize = 4096;

/// All that the machine, the constraints and the writer know about a place between tokens.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spot {
    pub status: u64,
    pub inside: Scopes,
    pub as_parent: u64,
    pub state: StateId,
    /// How many formatting elements are active, and the [`kind_bit`] of each.
    pub active: u8,
    pub active_kinds: u64,
    /// The roles that the writer has to see.
    pub notable: u16,
}

/// What may be skimmed in a spot and, if that is the inside of an element, how the element's tags may be.
#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
pub struct Verdict {
    spot: u16,
    allows: u16,
}

impl Verdict {
    #[inline(always)]
    pub fn lacks(self, bit: u16) -> bool {
        self.allows & bit == 0
    }
}

/// Bits of [`Verdict::allows`].
pub mod allows {
    pub const TEXT: u16 = 1;
    pub const COMMENTS: u16 = 1 << 1;
    /// Every stage leaves the element as it is, end tag included: without attributes, and with them.
    pub const BARE: u16 = 1 << 2;
    pub const ATTRIBUTES: u16 = 1 << 3;
    pub const VOID: u16 = 1 << 4;
    /// It is a formatting element.
    pub const REMEMBERED: u16 = 1 << 5;
    /// It would be pinned.
    pub const HELD: u16 = 1 << 6;
    pub const BREAKS_LINE: u16 = 1 << 7;
    /// Text, if it is all whitespace.
    pub const SPACE: u16 = 1 << 8;
}

/// The latest verdicts. They outlast a document.
pub struct Verdicts {
    /// Each with the word of its name, and the outer spot.
    slots: [(u64, u16, Verdict); SLOTS],
    spots: Vec<Spot>,
    known: HashMap<Spot, Verdict>,
    fingerprint: u64,
}

impl Default for Verdicts {
    fn default() -> Self {
        Self { slots: [Default::default(); _], spots: Vec::new(), known: HashMap::default(), fingerprint: 0 }
    }
}

impl Verdicts {
    /// The verdict on the spot where skimming begins. Earlier ones are void after this.
    #[inline]
    pub fn begin(&mut self, tables: &Tables, spot: Spot) -> Verdict {
        if self.fingerprint != tables.fingerprint || self.spots.len() == MAX_SPOTS {
            self.forget(tables.fingerprint);
        }
        self.on_spot(tables, spot)
    }

    #[cold]
    fn forget(&mut self, fingerprint: u64) {
        *self = Self { fingerprint, ..Self::default() };
    }

    /// The verdict on the element whose name is at a span of the input, and has this word.
    #[inline(always)]
    pub fn on_child(
        &mut self,
        outer: Verdict,
        word: u64,
        pass: &mut Pass<'_>,
        name: Range<usize>,
    ) -> Verdict {
        let slot = cache::slot(word.wrapping_add(u64::from(outer.spot) << 40), SLOTS);
        if (self.slots[slot].0, self.slots[slot].1) != (word, outer.spot) {
            self.slots[slot] = (word, outer.spot, self.ask(outer, pass, name));
        }
        self.slots[slot].2
    }

    #[cold]
    fn ask(&mut self, outer: Verdict, pass: &mut Pass<'_>, name: Range<usize>) -> Verdict {
        let (spot, name) = (self.spots[usize::from(outer.spot)], pass.input.name_at(name));
        self.judge(pass.input.tables, spot, name).unwrap_or_default()
    }

    fn on_spot(&mut self, tables: &Tables, spot: Spot) -> Verdict {
        self.known.get(&spot).copied().unwrap_or_else(|| {
            let state = &tables.machine.states[usize::from(spot.state.0)];
            let passes =
                |kind: Kind| !tables.policy.subjects[kind.index()].is_suspect(spot.inside, spot.as_parent);
            let text = state.puts_text(spot.status);
            let comments = spot.quick(tables, Column::Comment as usize) == Some(Quick::JustPut);
            let space = Spot { status: spot.status | status::BLANK, ..spot }
                .quick(tables, Column::Space as usize)
                == Some(Quick::JustPut);
            let allows = bit_if(text && passes(Kind::TEXT), allows::TEXT)
                | bit_if(space, allows::SPACE)
                | bit_if(comments && passes(Kind::COMMENT), allows::COMMENTS);
            self.spots.push(spot);
            *self.known.entry(spot).or_insert(Verdict { spot: self.spots.len() as u16 - 1, allows })
        })
    }

    fn judge(&mut self, tables: &Tables, outer: Spot, name: Name) -> Option<Verdict> {
        let (rule, subject) =
            (&tables.machine.frames[name.kind().index()], &tables.policy.subjects[name.kind().index()]);
        let opening = outer.opening(tables, name.kind())?;
        let is_remembered = opening == Quick::OpenAndRemember;
        let formatting = if is_remembered { status::ACTIVE | status::IN_FORMATTING } else { 0 };
        let inner = Spot {
            status: outer.status & rule.inherits | rule.sets | formatting,
            inside: subject.inside(outer.inside),
            as_parent: subject.as_parent,
            active: outer.active + u8::from(is_remembered),
            active_kinds: outer.active_kinds | if is_remembered { kind_bit(name.kind()) } else { 0 },
            ..outer
        };
        let closing = inner.quick(tables, Column::end_tag(name.kind()));
        let is_undone = match opening {
            Quick::JustLeaf => true,
            // One formatting element too many may push an earlier one off the list.
            Quick::OpenAndRemember => {
                closing == Some(Quick::CloseAndForget) && usize::from(inner.active) <= MAX_ALIKE
            }
            _ => closing == Some(Quick::JustClose),
        };
        let is_untouched = !subject.needs_care(outer.inside, outer.as_parent)
            && subject.traits & (traits::HIDDEN | traits::ASSIGNED | traits::AWAITED) == 0
            && !name.is_any(outer.notable);
        if !is_undone || !is_untouched || inner.status & status::WITHIN != 0 || self.spots.len() == MAX_SPOTS
        {
            return None;
        }
        let mut verdict = self.on_spot(tables, inner);
        verdict.allows |= allows::BARE
            | bit_if(subject.traits & traits::EDITED == 0, allows::ATTRIBUTES)
            | bit_if(name.is(Role::NoEndTag), allows::VOID)
            | bit_if(name.is(Role::BreaksLine), allows::BREAKS_LINE)
            | bit_if(is_remembered, allows::REMEMBERED)
            | bit_if(opening != Quick::JustLeaf && outer.status & rule.held_under != 0, allows::HELD);
        Some(verdict)
    }
}

impl Spot {
    /// The one operation that a token amounts to.
    pub fn quick(&self, tables: &Tables, column: usize) -> Option<Quick> {
        self.operation(self.program(tables, column))
    }

    /// The same for a start tag, whose program may ask first whether an element of its name is active.
    fn opening(&self, tables: &Tables, kind: Kind) -> Option<Quick> {
        let path = tables.machine.path(self.program(tables, Column::start_tag(kind)), self.status)?;
        let is_clear =
            self.operation(path) == Some(Quick::IfNotActive) && self.active_kinds & kind_bit(kind) == 0;
        let program = if is_clear { tables.machine.program(path.then)? } else { path };
        self.operation(program).filter(|quick| !quick.is_rare())
    }

    fn program<'t>(&self, tables: &'t Tables, column: usize) -> &'t Program {
        Machine::program(tables, &tables.machine.states[usize::from(self.state.0)], column)
    }

    /// What a program does here, with or without a slash, if that leaves the state as it is.
    fn operation(&self, program: &Program) -> Option<Quick> {
        let fits = program.fits(self.status) && program.fits(self.status | status::SELF_CLOSING);
        (fits && program.next == StateId::NONE).then_some(program.quick)
    }
}

/// Kinds may share a bit, which only makes skimming stop.
pub fn kind_bit(kind: Kind) -> u64 {
    1 << (kind.0 % 64)
}

fn bit_if(condition: bool, bit: u16) -> u16 {
    if condition { bit } else { 0 }
}

//! What the stages say about an element in a place, remembered so that skimming asks only once.

use std::ops::Range;

use foldhash::HashMap;
use normalizer_rules::tables::{Column, Kind, Mode, Parent, Role, Roles, Tables};

use crate::constraints::passes_with_text;
use crate::machine::Outlook;
use crate::source::{Input, cache};

const SLOTS: usize = 1024;
/// Real pages have a few hundred.
const MAX_SPOTS: usize = 4096;

/// All that the machine, the constraints and the writer know about a place between tokens.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spot {
    pub outlook: Outlook,
    pub parent: Parent,
    /// The roles that the writer has to see.
    pub notable: Roles,
}

/// What may be skimmed in a spot and, if that is the inside of an element, how the element's tags may be.
#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
pub struct Permit {
    spot: u16,
    allows: Allows,
}

impl Permit {
    pub fn lacks(self, allows: Allows) -> bool {
        !self.allows.intersects(allows)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct Allows: u16 {
        const TEXT = 1;
        /// Text, if it is all whitespace.
        const SPACE = 1 << 1;
        const COMMENTS = 1 << 2;
        /// Every stage leaves the element as it is, end tag included: without attributes, and with them.
        const BARE = 1 << 3;
        const ATTRIBUTES = 1 << 4;
        const VOID = 1 << 5;
        /// The element is a formatting element.
        const REMEMBERED = 1 << 6;
        /// The machine would pin the element.
        const HELD = 1 << 7;
        const BREAKS_LINE = 1 << 8;
        /// The element is left as it is, whole, if its content is read as a script's; or as other raw text.
        const SCRIPT = 1 << 9;
        const RAW_TEXT = 1 << 10;
    }
}

/// The latest permits. They outlast a document.
pub struct Permits {
    /// Each permit with the word of its element's name, and the outer spot.
    slots: [(u64, u16, Permit); SLOTS],
    spots: Vec<Spot>,
    known: HashMap<Spot, Permit>,
    fingerprint: u64,
}

impl Default for Permits {
    fn default() -> Self {
        Self { slots: [Default::default(); _], spots: Vec::new(), known: HashMap::default(), fingerprint: 0 }
    }
}

impl Permits {
    /// The permit on the spot where skimming begins. Earlier ones are void after this.
    pub fn begin(&mut self, tables: &Tables, spot: Spot) -> Permit {
        if self.fingerprint != tables.fingerprint || self.spots.len() == MAX_SPOTS {
            self.forget(tables.fingerprint);
        }
        self.on_spot(tables, spot)
    }

    #[cold]
    fn forget(&mut self, fingerprint: u64) {
        *self = Self { fingerprint, ..Self::default() };
    }

    /// The permit on the element whose name is at a span of the input, and has this word.
    #[inline(always)]
    pub fn on_child(
        &mut self,
        outer: Permit,
        word: u64,
        input: &mut Input<'_>,
        name: Range<usize>,
    ) -> Permit {
        let slot = cache::slot(word.wrapping_add(u64::from(outer.spot) << 40), SLOTS);
        if (self.slots[slot].0, self.slots[slot].1) != (word, outer.spot) {
            self.slots[slot] = (word, outer.spot, self.ask(outer, input, name).unwrap_or_default());
        }
        self.slots[slot].2
    }

    #[cold]
    fn ask(&mut self, outer: Permit, input: &mut Input<'_>, name: Range<usize>) -> Option<Permit> {
        let (outer, name) = (self.spots[usize::from(outer.spot)], input.name_at(name));
        if let Some(mode) = outer.outlook.raw_text(input.tables, name.kind()) {
            let (raw, allows) = (
                input.raw_text_roles(),
                if mode == Mode::ScriptData { Allows::SCRIPT } else { Allows::RAW_TEXT },
            );
            let is_copied = name.is_any(raw) && !name.is_any((outer.notable - raw) | Role::BreaksLine.bit());
            return (is_copied && passes_with_text(input, name.kind(), outer.parent))
                .then_some(Permit { allows, spot: 0 });
        }
        let (nested, subject) =
            (outer.outlook.nested(input.tables, name.kind())?, input.subject(name.kind()));
        if !subject.passes_untouched(outer.parent, false)
            || name.is_any(outer.notable)
            || self.spots.len() == MAX_SPOTS
        {
            return None;
        }
        let inner = Spot { outlook: nested.inside, parent: subject.under(outer.parent), ..outer };
        let mut permit = self.on_spot(input.tables, inner);
        permit.allows |= Allows::BARE;
        permit.allows.set(Allows::ATTRIBUTES, subject.passes_untouched(outer.parent, true));
        permit.allows.set(Allows::VOID, name.is(Role::NoEndTag));
        permit.allows.set(Allows::BREAKS_LINE, name.is(Role::BreaksLine));
        permit.allows.set(Allows::REMEMBERED, nested.is_remembered);
        permit.allows.set(Allows::HELD, nested.is_held);
        Some(permit)
    }

    fn on_spot(&mut self, tables: &Tables, spot: Spot) -> Permit {
        *self.known.entry(spot).or_insert_with(|| {
            let passes =
                |kind: Kind| tables.policy.subjects[kind.index()].passes_untouched(spot.parent, false);
            let (puts, mut allows) = (|column| spot.outlook.puts(tables, column), Allows::empty());
            allows.set(Allows::TEXT, puts(Column::Text) && passes(Kind::TEXT));
            allows.set(Allows::SPACE, puts(Column::Space));
            allows.set(Allows::COMMENTS, puts(Column::Comment) && passes(Kind::COMMENT));
            self.spots.push(spot);
            Permit { spot: self.spots.len() as u16 - 1, allows }
        })
    }
}

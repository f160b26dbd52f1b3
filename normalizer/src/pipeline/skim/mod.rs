//! Skimming: passing over a stretch of input that every stage would leave as it is.
//!
//! Most of a page is well-nested elements in normal form. For those the stages only push a frame, pop it
//! again and lengthen the writer's run. Skimming asks each stage what it would do, and keeps the answers in one
//! small stack of its own. At the first token that needs more, it has the stretch copied and gives frames to the
//! elements that are still open.

mod permits;
mod read;

use std::ops::Range;

use normalizer_rules::tables::{Name, Role};

use super::Pass;
use crate::constraints::ends_in_word;
use crate::event::{Attr, Flags, Item, Release};
use crate::machine::Machine;
use crate::shortcuts::Shortcuts;
use crate::source::{Input, name_word};
use crate::tokenizer::Tokenizer;

use permits::{Allows, Permit, Permits, Spot};

const MAX_LEVELS: usize = 32;
/// A stretch with fewer start tags does not pay for itself. After one, skimming pauses for longer and longer.
const WORTHWHILE_TAGS: usize = 8;
/// Skimming a shorter document does not pay for itself.
const WORTHWHILE_BYTES: usize = 2048;
const MAX_PAUSE: usize = 1023;

/// An element that was opened while skimming.
#[derive(Clone, Copy)]
struct Skimmed {
    /// The word of the element's name and a `>`.
    closer: u64,
    /// Where the start tag is in the whole input, and how long that and the name are.
    start: usize,
    len: u16,
    name_len: u16,
    permit: Permit,
    /// What a reader saw last before the element.
    seen: Seen,
}

impl Skimmed {
    /// The closer of a name that is too long for one. No UTF-8 has this word.
    const LONG: u64 = u64::MAX;
}

/// What a reader saw last: one of the constants, or else text that ends at this offset.
#[derive(Clone, Copy, PartialEq)]
struct Seen(usize);

impl Seen {
    const NOTHING: Self = Self(0);
    const LINE_BREAK: Self = Self(usize::MAX);
    const WORD: Self = Self(usize::MAX - 1);
}

/// How far skimming has come.
#[derive(Clone, Copy)]
struct Reach {
    /// From this offset on, the input is still to be copied.
    copied: usize,
    /// The flags of all the text that has been passed.
    flags: Flags,
    /// How many start tags have been passed.
    tags: usize,
    depth: usize,
    seen: Seen,
}

/// The permits, which outlast a document, and the room for one attempt.
struct Memory {
    /// The first level stands for the current element.
    levels: [Skimmed; MAX_LEVELS],
    reach: Reach,
    permits: Permits,
    /// The attributes of a start tag that has to be written anew.
    attributes: Vec<Attr>,
}

#[derive(Default)]
pub struct Skim {
    memory: Option<Box<Memory>>,
    /// How many start tags are to be read in full before the next attempt.
    pub wait: usize,
    pause: usize,
}

impl Memory {
    #[cold]
    fn new() -> Box<Self> {
        let (permit, seen) = (Permit::default(), Seen::NOTHING);
        let level = Skimmed { closer: Skimmed::LONG, start: 0, len: 0, name_len: 0, permit, seen };
        let reach = Reach { copied: 0, flags: Flags::empty(), tags: 0, depth: 0, seen };
        Box::new(Self { levels: [level; _], reach, permits: Permits::default(), attributes: Vec::new() })
    }

    /// The outermost open element that would be pinned. That cannot be done once its start tag is written.
    fn first_held(&self, depth: usize) -> Option<usize> {
        (1..=depth).find(|&index| !self.levels[index].permit.lacks(Allows::HELD))
    }
}

impl Skim {
    pub fn renewed(&mut self, pass: &mut Pass<'_>) -> Self {
        let is_long = pass.input.text.len() > WORTHWHILE_BYTES || !pass.input.is_last;
        let may_skim = is_long && pass.input.may(Shortcuts::SKIMMING) && pass.next.out.copier().is_some();
        // The first start tag is read in full, for the ones that it implies.
        Self { memory: self.memory.take(), wait: if may_skim { 1 } else { usize::MAX }, pause: 0 }
    }

    /// Skims from the tokenizer's position, if the time for that has come.
    pub fn attempt(&mut self, tokenizer: &mut Tokenizer, machine: &mut Machine, pass: &mut Pass<'_>) {
        if self.wait > 0 || !tokenizer.is_between_tokens() {
            return;
        }
        let (from, memory) = (tokenizer.position(), self.memory.get_or_insert_with(Memory::new));
        let tags = spot(machine, pass).map_or(0, |spot| memory.skim(spot, tokenizer, machine, pass));
        let to = tokenizer.position();
        self.pause = if tags < WORTHWHILE_TAGS { MAX_PAUSE.min(2 * self.pause + 1) } else { self.pause / 4 };
        // Whatever stopped it has to be read in full, and may be a start tag.
        let is_at_start_tag = matches!(pass.input.text.as_bytes()[to..], [b'<', next, ..] if next != b'/');
        self.wait = self.pause / 2 + usize::from(is_at_start_tag || to == from);
    }
}

/// Where all stages stand, if they have caught up and have nothing under way.
fn spot(machine: &mut Machine, pass: &mut Pass<'_>) -> Option<Spot> {
    let outlook = machine.outlook(pass.budget.limits.depth.saturating_sub(MAX_LEVELS))?;
    if !machine.draft.tape.entries.is_empty() {
        machine.release(pass, Release::Ready);
    }
    (pass.next.hold.needed_from(&machine.draft).is_none() && pass.budget.goes_on()).then_some(())?;
    Some(Spot {
        outlook,
        parent: pass.next.constraints.parent()?,
        notable: pass.next.out.copier()?.notable()?,
    })
}

/// Passes the end tag of an element that has frames, if that comes next and only pops them. Returns its name.
fn pass_end_tag(
    spot: &Spot,
    tokenizer: &mut Tokenizer,
    machine: &mut Machine,
    pass: &mut Pass<'_>,
) -> Option<Name> {
    let rest = pass.input.text[tokenizer.position()..]
        .strip_prefix("</")
        .filter(|_| tokenizer.is_between_tokens())?;
    let name =
        machine.simply_closed(pass.input.tables, &spot.outlook).filter(|name| !name.is_any(spot.notable))?;
    let rest = rest.strip_prefix(pass.input.spelling(name))?.strip_prefix('>')?;
    pass.next.constraints.pop_passed().then(|| {
        machine.pop_skimmed();
        tokenizer.go_to(pass.input.text.len() - rest.len());
        name
    })
}

impl Memory {
    /// Skims as far as it can, and brings the stages up to there. Returns how many start tags it passed.
    fn skim(
        &mut self,
        first: Spot,
        tokenizer: &mut Tokenizer,
        machine: &mut Machine,
        pass: &mut Pass<'_>,
    ) -> usize {
        let Input { tables, text, base, .. } = pass.input;
        self.reach = Reach {
            copied: base + tokenizer.position(),
            flags: Flags::empty(),
            tags: 0,
            depth: 0,
            seen: Seen::NOTHING,
        };
        let mut next = Some(first);
        while let Some(current) = next {
            self.levels[0].permit = self.permits.begin(tables, current);
            while tokenizer.in_window(
                text,
                #[inline(always)]
                |window, origin, at| {
                    let at = self.read(window, base + origin, at, pass);
                    self.raw_element(window, base + origin, at, pass).map_or((at, false), |end| (end, true))
                },
            ) {}
            let ended =
                (self.reach.depth == 0).then(|| pass_end_tag(&current, tokenizer, machine, pass)).flatten();
            if ended.is_some_and(|name| name.is(Role::BreaksLine)) {
                self.reach.seen = Seen::LINE_BREAK;
            }
            next = ended.and_then(|_| spot(machine, pass));
        }

        let Reach { mut depth, mut seen, mut tags, .. } = self.reach;
        if let Some(held) = self.first_held(depth) {
            (depth, seen, tags) = (held - 1, self.levels[held].seen, tags / 2);
            tokenizer.go_to(self.levels[held].start - base);
        }
        let end = base + tokenizer.position();
        self.leave_out(end..end, pass);
        match seen {
            Seen::NOTHING => {}
            Seen::LINE_BREAK | Seen::WORD => pass.next.constraints.note_word(seen == Seen::WORD),
            Seen(end) => pass
                .next
                .constraints
                .note_word(ends_in_word(&pass.input, &Item::new(Name::NONE, Flags::empty(), base, end))),
        }
        for &Skimmed { closer, start, len, name_len, permit, .. } in &self.levels[1..depth + 1] {
            let (len, name_len) = (usize::from(len), usize::from(name_len));
            let short = tables.names.short(name_word(closer.to_le_bytes(), name_len));
            let name = short.unwrap_or_else(|| pass.input.name_at(start + 1..start + 1 + name_len));
            machine.push_skimmed(pass, name, start..start + len, !permit.lacks(Allows::REMEMBERED));
            pass.next.constraints.push_passed(&pass.input, name, start, len as u32);
        }
        tags
    }

    /// Has the stretch before a span copied, and begins another after it. That cannot be taken back.
    fn leave_out(&mut self, span: Range<usize>, pass: &mut Pass<'_>) {
        let from = std::mem::replace(&mut self.reach.copied, span.end);
        if let Some(copier) = pass.next.out.copier() {
            copier.copy(&pass.input, from, span.start, self.reach.flags);
        }
    }
}

//! Skimming: passing over a stretch of input that every stage would leave as it is.
//!
//! Most of a page is well-nested elements in normal form. For those the stages only push a frame, pop it
//! again and lengthen the writer's run. Skimming asks the same tables the same questions, but keeps the
//! answers in one small stack of its own. At the first token that needs more, it has the stretch copied and
//! gives frames to the elements that are still open.

mod read;
mod verdicts;

use normalizer_rules::tables::{Column, Quick, Role, status};

use super::Machine;
use super::stack::Frame;
use crate::input::Input;
use crate::item::{Attr, SavedTag};
use crate::pass::Pass;
use crate::tokenizer::Tokenizer;
use crate::tokenizer::decode::is_space;
use crate::tokenizer::names::name_word;
use verdicts::{Spot, Verdict, Verdicts, allows, kind_bit};

const MAX_LEVELS: usize = 32;
/// A stretch with fewer start tags does not pay for itself. After one, skimming pauses for longer and longer.
const WORTHWHILE_TAGS: usize = 5;
/// Nor does skimming a shorter document.
const WORTHWHILE_BYTES: usize = 2048;
const MAX_PAUSE: usize = 127;

/// An element that was opened while skimming.
#[derive(Clone, Copy)]
struct Level {
    /// The word of its name and a `>`.
    closer: u64,
    /// Where its start tag is in the whole input, and how long that and its name are.
    start: usize,
    len: u16,
    name_len: u16,
    verdict: Verdict,
    /// What a reader saw last before it.
    seen: Seen,
}

impl Level {
    /// The closer of a name that is too long for one. No UTF-8 has this word.
    const LONG: u64 = u64::MAX;
}

/// The offset after the last text, unless a line break has come since.
#[derive(Clone, Copy, PartialEq)]
struct Seen(usize);

impl Seen {
    const NOTHING: Self = Self(0);
    const LINE_BREAK: Self = Self(usize::MAX);
}

/// How far skimming has come.
#[derive(Clone, Copy)]
struct Reach {
    /// From here on it is still to be copied.
    copied: usize,
    /// Those of its text, together.
    flags: u16,
    /// How many start tags it has passed.
    tags: usize,
    depth: usize,
    seen: Seen,
}

struct Memory {
    /// The first stands for the current element.
    levels: [Level; MAX_LEVELS],
    reach: Reach,
    verdicts: Verdicts,
    /// Of a start tag that has to be written anew.
    attributes: Vec<Attr>,
}

#[derive(Default)]
pub struct Skim {
    memory: Option<Box<Memory>>,
    /// How many start tags are to be read in full before the next attempt.
    pub wait: usize,
    pause: usize,
}

impl Skim {
    pub fn reset(&mut self, pass: &Pass<'_>) {
        let is_long = pass.input.text.len() > WORTHWHILE_BYTES || !pass.input.is_last;
        // The first start tag is read in full, for the ones that it implies.
        (self.wait, self.pause) = (if is_long && pass.out.copies().is_some() { 1 } else { usize::MAX }, 0);
    }
}

impl Memory {
    #[cold]
    fn new() -> Box<Self> {
        let (verdict, seen) = (Verdict::default(), Seen::NOTHING);
        let level = Level { closer: Level::LONG, start: 0, len: 0, name_len: 0, verdict, seen };
        let reach = Reach { copied: 0, flags: 0, tags: 0, depth: 0, seen };
        Box::new(Self { levels: [level; _], reach, verdicts: Verdicts::default(), attributes: Vec::new() })
    }

    /// The outermost open element that would be pinned. That cannot be done once its start tag is written.
    fn first_held(&self, depth: usize) -> Option<usize> {
        (1..=depth).find(|&index| !self.levels[index].verdict.lacks(allows::HELD))
    }
}

impl Machine {
    /// Skims from the tokenizer's position, if the time for that has come.
    #[inline]
    pub fn skim(&mut self, tokenizer: &mut Tokenizer, pass: &mut Pass<'_>) {
        if self.skim.wait > 0 {
            return;
        }
        let from = tokenizer.position();
        let tags = self.spot(pass).map_or(0, |spot| self.skim_from(spot, tokenizer, pass));
        let to = tokenizer.position();
        self.skim.pause =
            if tags < WORTHWHILE_TAGS { MAX_PAUSE.min(2 * self.skim.pause + 1) } else { self.skim.pause / 4 };
        // Whatever stopped it has to be read in full, and may be a start tag.
        let is_at_start_tag = matches!(pass.input.text.as_bytes()[to..], [b'<', next, ..] if next != b'/');
        self.skim.wait = self.skim.pause / 2 + usize::from(is_at_start_tag || to == from);
    }

    /// Where all stages stand, if they have caught up and have nothing under way.
    fn spot(&mut self, pass: &mut Pass<'_>) -> Option<Spot> {
        let (bits, height) = (self.stack.top().bits, self.stack.height());
        if bits & status::WITHIN != 0
            || height + MAX_LEVELS >= pass.budget.limits.depth
            || !self.hold.catch_up(pass)
        {
            return None;
        }
        let ((inside, as_parent), notable) = (self.hold.constraints.plain_parent()?, pass.out.copies()?);
        let entries = Some(self.formatting.since_marker()).filter(|entries| entries.len() < MAX_LEVELS)?;
        let (active, state) = (entries.len() as u8, self.state);
        let active_kinds = entries.iter().fold(0, |kinds, entry| kinds | kind_bit(entry.name.kind()));
        Some(Spot { status: bits | self.status, inside, as_parent, state, active, active_kinds, notable })
    }

    /// Passes the end tag of an element that has frames, if that comes next and only pops them.
    fn skim_end_tag(
        &mut self,
        spot: Spot,
        reach: &mut Reach,
        tokenizer: &mut Tokenizer,
        input: &Input<'_>,
    ) -> bool {
        let (Frame { name, marks, .. }, at) = (*self.stack.top(), tokenizer.position());
        let Some(rest) = input.text[at..].strip_prefix("</") else { return false };
        let spelling = input.spelling(name);
        let pops = rest.strip_prefix(spelling).is_some_and(|rest| rest.starts_with('>'))
            && tokenizer.is_between_tokens()
            && marks == 0
            && self.stack.height() > 0
            && !name.is_any(spot.notable)
            && spot.quick(input.tables, Column::end_tag(name.kind())) == Some(Quick::JustClose)
            && self.hold.constraints.pop_plain();
        if pops {
            self.stack.frames.pop();
            tokenizer.go_to(at + spelling.len() + "</>".len());
            reach.seen = if name.is(Role::BreaksLine) { Seen::LINE_BREAK } else { reach.seen };
        }
        pops
    }

    fn skim_from(&mut self, spot: Spot, tokenizer: &mut Tokenizer, pass: &mut Pass<'_>) -> usize {
        let Input { tables, text, base, .. } = pass.input;
        let mut memory = self.skim.memory.take().unwrap_or_else(Memory::new);
        memory.reach =
            Reach { copied: base + tokenizer.position(), flags: 0, tags: 0, depth: 0, seen: Seen::NOTHING };
        let mut next = Some(spot);
        while let Some(spot) = next {
            memory.levels[0].verdict = memory.verdicts.begin(tables, spot);
            while tokenizer.in_window(
                text,
                #[inline(always)]
                |window, origin, at| (memory.read(window, base + origin, at, pass), false),
            ) {}
            if memory.reach.depth > 0 || !self.skim_end_tag(spot, &mut memory.reach, tokenizer, &pass.input) {
                break;
            }
            next = self.spot(pass);
        }

        let (mut reach, mut end) = (memory.reach, base + tokenizer.position());
        if let Some(held) = memory.first_held(reach.depth) {
            (end, reach.depth, reach.seen) = (memory.levels[held].start, held - 1, memory.levels[held].seen);
            tokenizer.go_to(end - base);
        }
        pass.out.copy(&pass.input, reach.copied, end, reach.flags);
        match reach.seen {
            Seen::NOTHING => {}
            Seen::LINE_BREAK => self.hold.constraints.after_word = false,
            Seen(end) => self.hold.constraints.after_word = !is_space(text.as_bytes()[end - 1 - base]),
        }
        for &Level { closer, start, len, name_len, verdict, .. } in &memory.levels[1..reach.depth + 1] {
            let (len, name_len) = (usize::from(len), usize::from(name_len));
            let short = tables.names.short(name_word(closer.to_le_bytes(), name_len));
            let name = short.unwrap_or_else(|| pass.input.name_at(start + 1..start + 1 + name_len));
            self.push(tables, name, start, start + len);
            if !verdict.lacks(allows::REMEMBERED) {
                self.remember(pass, SavedTag::at(start, len));
            }
            self.hold.constraints.push_plain(tables, name, start, len as u32);
        }
        self.skim.memory = Some(memory);
        reach.tags
    }
}

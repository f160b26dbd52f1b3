//! Skimming: passing over a stretch of input that every stage would leave as it is.
//!
//! Most of a page is well-nested elements in normal form. For those the stages only push a frame, pop it
//! again and lengthen the writer's run. Skimming asks the same tables the same questions, but keeps its
//! answers in one small stack and changes nothing. At the first token that needs more, it has the stretch
//! copied and gives frames to the elements that are still open.

use normalizer_rules::tables::{Column, Quick, Role, State, StateId, status};

use super::Machine;
use super::formatting::MAX_ALIKE;
use crate::item::{Item, Name, flag};
use crate::pass::{Pass, Stage};
use crate::tokenizer::quick::{likely_end_tag, normal_tag, text};
use crate::tokenizer::scan::{Scanner, Source as _, WINDOW};
use crate::tokenizer::tag::name_word;

const MAX_LEVELS: usize = 32;
/// After skimming has come to nothing, it pauses for more and more start tags, up to this many.
const MAX_PAUSE: u32 = 31;

/// An element that was opened while skimming.
#[derive(Clone, Copy)]
struct Level {
    name: Name,
    /// The machine's status word and the constraints' masks, as they would be inside it.
    status: u64,
    inside: u64,
    as_parent: u64,
    /// Where its start tag is in the input at hand.
    start: usize,
    len: u32,
    /// How many formatting elements are active in it.
    active: u8,
    is_remembered: bool,
    /// What a reader saw last before it.
    last_seen: u8,
    /// It would be pinned, which cannot be done once its start tag has been written.
    is_held: bool,
    has_attributes: bool,
}

pub struct Skim {
    levels: [Level; MAX_LEVELS],
    /// How many start tags are yet to be read in full, and how many were last time.
    wait: u32,
    pause: u32,
}

impl Default for Skim {
    fn default() -> Self {
        let level = Level {
            name: Name::NONE,
            status: 0,
            inside: 0,
            as_parent: 0,
            start: 0,
            len: 0,
            active: 0,
            last_seen: 0,
            is_remembered: false,
            is_held: false,
            has_attributes: false,
        };
        Self { levels: [level; MAX_LEVELS], wait: 0, pause: 0 }
    }
}

impl Skim {
    pub fn reset(&mut self) {
        // The first start tag implies the ones before it.
        (self.wait, self.pause) = (1, 0);
    }
}

impl Machine {
    /// Whether to [skim](Self::skim) from the start tag that comes next.
    #[inline(always)]
    pub fn may_skim(&mut self) -> bool {
        let has_waited = self.skim.wait == 0;
        self.skim.wait = self.skim.wait.saturating_sub(1);
        has_waited && self.hold.is_passing()
    }

    /// Skims from a position in the input at hand, and returns the position that it came to.
    #[inline(never)]
    pub fn skim<S: Stage + ?Sized>(
        &mut self,
        pass: &mut Pass<'_, S>,
        scanner: &mut Scanner,
        from: usize,
    ) -> usize {
        let (mut to, mut depth) = (from, 0);
        let bits = self.stack.top().bits;
        if let Some(notable) = pass.out.copies()
            && let Some((inside, as_parent)) = self.hold.constraints.plain_parent()
            && bits & status::WITHIN == 0
            && self.stack.height() + MAX_LEVELS < pass.budget.limits.depth
        {
            let active = self.formatting.since_marker().min(MAX_LEVELS) as u8;
            self.skim.levels[0] =
                Level { status: bits | self.status, inside, as_parent, active, ..self.skim.levels[0] };
            (to, depth) = self.read_ahead(pass, scanner, from, notable);
        }
        if let Some(held) = self.skim.levels[1..=depth].iter().position(|level| level.is_held) {
            let level = &self.skim.levels[held + 1];
            (to, depth, self.hold.constraints.last_seen) = (level.start, held, level.last_seen);
        }
        // Whatever stopped it has to be read in full, and may be a start tag.
        self.skim.pause = if to == from { MAX_PAUSE.min(2 * self.skim.pause + 1) } else { 0 };
        self.skim.wait =
            self.skim.pause / 2 + u32::from(pass.input.text.as_bytes().get(to + 1) != Some(&b'/'));
        if to > from {
            pass.out.copy(&pass.input, pass.input.base + from, pass.input.base + to);
        }
        for index in 1..=depth {
            let level = self.skim.levels[index];
            let start = pass.input.base + level.start;
            let tag = Item::new(
                level.name,
                u16::from(level.has_attributes) * flag::SKIMMED,
                start,
                start + level.len as usize,
            );
            self.push(pass, tag);
            if level.is_remembered {
                self.remember(pass, &tag);
            }
            self.hold.constraints.push_plain(&pass.input, tag);
        }
        to
    }

    /// Returns how far the input needs no change, and how many elements are open there.
    #[inline(always)]
    fn read_ahead<S: Stage + ?Sized>(
        &mut self,
        pass: &Pass<'_, S>,
        scanner: &mut Scanner,
        mut position: usize,
        notable: u16,
    ) -> (usize, usize) {
        let (input, tables, state) = (&pass.input, pass.input.tables, self.rules);
        let State { text_care, text_want, .. } = state;
        let text_subject = *self.hold.constraints.text_subject();
        let (levels, mut depth) = (&mut self.skim.levels, 0);
        let mut last_seen = self.hold.constraints.last_seen;
        loop {
            let mut at = scanner.cover(input.text.as_bytes(), position);
            let (window, origin) = (&scanner.window, scanner.origin);
            while at < WINDOW {
                let (parent, [first, second, ..]) = (&levels[depth % MAX_LEVELS], window.word(at));
                let (name, end) = if first != b'<' {
                    let Some((end, flags)) = text(window, at) else { break };
                    let is_suspect = text_subject.is_suspect(parent.inside, parent.as_parent);
                    if flags & flag::VERBATIM == 0
                        || (parent.status ^ text_want) & text_care | text_care & status::BLANK != 0
                        || is_suspect
                    {
                        break;
                    }
                    (at, [last_seen, ..]) = (end, window.word(end - 1));
                    continue;
                } else if second == b'/' {
                    let Some((name, end, _)) = likely_end_tag(window, input, at, parent.name.id) else {
                        break;
                    };
                    let program = Self::program(tables, &state, Column::end_tag(name.kind));
                    let undoes = if parent.is_remembered { Quick::CloseAndForget } else { Quick::JustClose };
                    if parent.status & program.care != program.want || program.quick != undoes {
                        break;
                    }
                    depth -= 1;
                    (name, end)
                } else {
                    let Some(tag) = normal_tag(window, at, |_| {}).filter(|tag| tag.is_whole) else { break };
                    let len = tag.name_end - at - 1;
                    let Some(name) =
                        input.known(name_word(window.word(at + 1), len), &window.rest(at + 1)[..len])
                    else {
                        break;
                    };
                    let program = Self::program(tables, &state, Column::start_tag(name.kind));
                    let (rule, subject) = (
                        &tables.machine.frames[name.kind.index()],
                        &tables.policy.subjects[name.kind.index()],
                    );
                    let (has_attributes, is_remembered) =
                        (tag.end > tag.name_end, program.quick == Quick::OpenAndRemember);
                    if parent.status & program.care != program.want
                        || subject.needs_care(parent.inside, parent.as_parent)
                        || subject.is_edited(has_attributes)
                        || name.roles & notable != 0
                        || name.is(Role::Void) != (program.quick == Quick::JustLeaf)
                    {
                        break;
                    }
                    if !name.is(Role::Void) {
                        let active = parent.active + u8::from(is_remembered);
                        // A fourth formatting element may push an earlier one off the list.
                        if program.next != StateId::NONE
                            || is_remembered && usize::from(active) > MAX_ALIKE
                            || depth + 1 == MAX_LEVELS
                            || rule.sets & status::WITHIN != 0
                        {
                            break;
                        }
                        let formatting = u64::from(is_remembered) * (status::ACTIVE | status::IN_FORMATTING);
                        let level = Level {
                            name,
                            status: parent.status & rule.inherits | rule.sets | formatting,
                            inside: parent.inside & subject.inherits | subject.opens,
                            as_parent: subject.as_parent,
                            start: origin + at,
                            len: (tag.end + 1 - at) as u32,
                            active,
                            is_remembered,
                            last_seen,
                            is_held: parent.status & rule.held_under != 0,
                            has_attributes,
                        };
                        depth += 1;
                        levels[depth % MAX_LEVELS] = level;
                    }
                    (name, tag.end + 1)
                };
                last_seen = std::hint::select_unpredictable(name.is(Role::BreaksLine), b' ', last_seen);
                at = end;
            }
            position = origin + at;
            // A token that starts late in the window may only have failed by not fitting.
            if at < WINDOW - WINDOW / 8 {
                break;
            }
            scanner.forget();
        }
        self.hold.constraints.last_seen = last_seen;
        (position, depth)
    }
}

//! Skimming: passing over a stretch of input that every stage would leave as it is.
//!
//! Most of a page is well-nested elements in normal form. For those the stages only push a frame, pop it
//! again and lengthen the writer's run. Skimming asks the same tables the same questions, but keeps the
//! answers in one small stack and changes nothing. At the first token that needs more, it has the stretch
//! copied and gives frames to the elements that are still open.

mod verdicts;

use normalizer_rules::tables::{Role, status};

use super::Machine;
use crate::item::{Item, Name, flag};
use crate::pass::{Pass, Stage};
use crate::tokenizer::quick::{likely_end_tag, normal_comment, normal_tag, text};
use crate::tokenizer::scan::{Scanner, Source as _, WINDOW};
use crate::tokenizer::tag::name_word;
use verdicts::{Plain, Setting, Shape, Spot, Verdicts};

const MAX_LEVELS: usize = 32;
/// After skimming has come to nothing, it pauses for more and more start tags, up to half this many.
const MAX_PAUSE: u32 = 31;

/// An element that was opened while skimming.
#[derive(Clone, Copy)]
struct Level {
    element: Plain,
    /// Where its start tag is in the input at hand.
    start: usize,
    len: u32,
    has_attributes: bool,
    /// What a reader saw last before it.
    last_seen: u8,
}

pub struct Skim {
    /// The first stands for the current element.
    levels: [Level; MAX_LEVELS],
    verdicts: Verdicts,
    /// How many start tags are yet to be read in full, and a measure of the recent failures.
    wait: u32,
    pause: u32,
}

impl Default for Skim {
    fn default() -> Self {
        let element =
            Plain { name: Name::NONE, inner: Spot::default(), is_remembered: false, is_held: false };
        let level = Level { element, start: 0, len: 0, has_attributes: false, last_seen: 0 };
        Self { levels: [level; MAX_LEVELS], verdicts: Verdicts::default(), wait: 0, pause: 0 }
    }
}

/// How far skimming has come, in the input at hand.
#[derive(Clone, Copy)]
struct Reach {
    /// From here to `position` it is still to be copied.
    copied: usize,
    position: usize,
    depth: usize,
    last_seen: u8,
}

impl Skim {
    pub fn reset(&mut self) {
        // The first start tag implies the ones before it.
        (self.wait, self.pause) = (1, 0);
    }

    /// The outermost open element that would be pinned. That cannot be done once its start tag is written.
    fn first_held(&self, depth: usize) -> Option<usize> {
        (1..=depth).find(|&index| self.levels[index].element.is_held)
    }

    #[inline(always)]
    fn read<S: Stage + ?Sized>(
        &mut self,
        pass: &mut Pass<'_, S>,
        scanner: &mut Scanner,
        setting: &Setting<'_>,
        reach: Reach,
    ) -> Reach {
        let (input, Reach { mut copied, mut position, mut depth, mut last_seen }) = (&pass.input, reach);
        loop {
            let mut at = scanner.cover(input.text.as_bytes(), position);
            let (window, origin) = (&scanner.window, scanner.origin);
            while at < WINDOW {
                let (parent, [first, second, ..]) =
                    (&self.levels[depth % MAX_LEVELS].element, window.word(at));
                let (name, end) = if first != b'<' {
                    let Some((end, _)) = text(window, at)
                        .filter(|(_, flags)| flags & flag::VERBATIM != 0 && parent.inner.takes_text)
                    else {
                        break;
                    };
                    (at, [last_seen, ..]) = (end, window.word(end - 1));
                    continue;
                } else if second == b'/' {
                    let Some((name, end, flag::VERBATIM)) = likely_end_tag(window, input, at, parent.name.id)
                    else {
                        break;
                    };
                    depth -= 1;
                    (name, end)
                } else if second == b'!' {
                    let Some(end) = normal_comment(window, at).filter(|_| parent.inner.takes_comments) else {
                        break;
                    };
                    (Name::NONE, end)
                } else {
                    let Some(tag) = normal_tag(window, at, |_| {}).filter(|tag| !tag.may_repeat) else {
                        break;
                    };
                    let close = match window.word(tag.end) {
                        [b'>', ..] => tag.end,
                        [b'/', b'>', ..] => tag.end + 1,
                        [b' ', b'/', b'>', ..] => tag.end + 2,
                        _ => break,
                    };
                    let (len, has_attributes) = (tag.name_end - at - 1, tag.end > tag.name_end);
                    let shape = Shape {
                        word: name_word(window.word(at + 1), len),
                        len,
                        has_attributes,
                        is_self_closing: close > tag.end,
                    };
                    let look_up = || input.known(shape.word, &window.rest(at + 1)[..len]);
                    let Some(&element) = self.verdicts.of(setting, &parent.inner, shape, look_up) else {
                        break;
                    };
                    if shape.is_self_closing {
                        // The slash of `<br/>` is all that the writer would leave out.
                        if !element.name.is(Role::Void) || self.first_held(depth).is_some() {
                            break;
                        }
                        pass.out.copy(input, input.base + copied, input.base + origin + tag.end);
                        copied = origin + close;
                    } else if !element.name.is(Role::Void) {
                        if depth + 1 == MAX_LEVELS {
                            break;
                        }
                        depth += 1;
                        self.levels[depth % MAX_LEVELS] = Level {
                            element,
                            start: origin + at,
                            len: (close + 1 - at) as u32,
                            has_attributes,
                            last_seen,
                        };
                    }
                    (element.name, close + 1)
                };
                last_seen = std::hint::select_unpredictable(name.is(Role::BreaksLine), b' ', last_seen);
                at = end;
            }
            position = origin + at;
            // A token that starts late in the window may only have failed by not fitting.
            if at < WINDOW - WINDOW / 8 {
                return Reach { copied, position, depth, last_seen };
            }
            scanner.forget();
        }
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
        let mut reach =
            Reach { copied: from, position: from, depth: 0, last_seen: self.hold.constraints.last_seen };
        let bits = self.stack.top().bits;
        if let Some(notable) = pass.out.copies()
            && let Some((inside, as_parent)) = self.hold.constraints.plain_parent()
            && bits & status::WITHIN == 0
            && self.stack.height() + MAX_LEVELS < pass.budget.limits.depth
        {
            let setting = Setting { tables: pass.input.tables, state: &self.rules, notable };
            let active = self.formatting.since_marker().min(MAX_LEVELS) as u8;
            self.skim.levels[0].element.inner = setting.spot(bits | self.status, inside, as_parent, active);
            reach = self.skim.read(pass, scanner, &setting, reach);
        }
        if let Some(held) = self.skim.first_held(reach.depth) {
            let Level { start, last_seen, .. } = self.skim.levels[held];
            reach = Reach { position: start, depth: held - 1, last_seen, ..reach };
        }
        let (base, to) = (pass.input.base, reach.position);
        self.skim.pause = if to == from { MAX_PAUSE.min(2 * self.skim.pause + 1) } else { 0 };
        // Whatever stopped it has to be read in full, and may be a start tag.
        let is_at_start_tag =
            matches!(pass.input.text.as_bytes()[to..], [b'<', next, ..] if next != b'/') || to == from;
        self.skim.wait = self.skim.pause / 2 + u32::from(is_at_start_tag);
        if to > reach.copied {
            pass.out.copy(&pass.input, base + reach.copied, base + to);
        }
        self.hold.constraints.last_seen = reach.last_seen;
        for index in 1..=reach.depth {
            let Level { element, start, len, has_attributes, .. } = self.skim.levels[index];
            let tag = Item::new(
                element.name,
                u16::from(has_attributes) * flag::SKIMMED,
                base + start,
                base + start + len as usize,
            );
            self.push(pass, tag);
            if element.is_remembered {
                self.remember(pass, &tag);
            }
            self.hold.constraints.push_plain(&pass.input, tag);
        }
        to
    }
}

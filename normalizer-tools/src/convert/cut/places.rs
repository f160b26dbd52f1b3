//! Finds the best place to cut within an estimated size.

use unicode_segmentation::GraphemeCursor;

use super::meter::Meter;
use crate::convert::tape::{Class, Step, Tape};
use crate::sight::Kind;

/// How many steps a heading may lie behind the start of its section.
const HEADING_REACH: usize = 8;

/// Before a step, or this many bytes into its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub step: usize,
    pub offset: usize,
}

/// How good a place is, from the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// It leaves an empty element, or lies in something unseen.
    Anywhere,
    Letter,
    Word,
    Sentence,
    Line,
    Block,
    Heading,
}

#[derive(Clone, Copy)]
pub struct CutPoint {
    pub at: Position,
    /// The estimate of what comes before it.
    pub used: usize,
    /// Nothing fitted, so this is the first place that there is.
    pub is_least: bool,
}

struct Search<'a> {
    meter: &'a Meter<'a>,
    tape: &'a Tape,
    from: Position,
    /// Places before this much is used count for no more than the end of a word.
    near: usize,
    /// Texts that end before that are searched too.
    is_thorough: bool,
    /// Something that a reader sees has come. No place before that is any good.
    has_content: bool,
    best: Option<(Rank, CutPoint)>,
}

/// The best place after `from` that uses at most `room`, or the end of the tape if all fits.
pub fn find(meter: &Meter<'_>, tape: &Tape, from: Position, room: usize, near: usize) -> CutPoint {
    let search = |is_thorough| {
        Search { meter, tape, from, near, is_thorough, has_content: false, best: None }.run(room)
    };
    match search(false) {
        (rank, place) if rank >= Rank::Word && place.used >= near => place,
        _ => search(true).1,
    }
}

/// Whether the estimate of all that follows is at most `room`.
pub fn all_fits(meter: &Meter<'_>, tape: &Tape, from: Position, room: usize) -> bool {
    let mut steps =
        tape.steps[from.step..].iter().zip(std::iter::once(from.offset).chain(std::iter::repeat(0)));
    steps
        .try_fold(room, |room, (step, offset)| Some(room - cost(meter, tape, step, offset, room).ok()?))
        .is_some()
}

/// The estimate of a step from an offset on; or, if that is more than `room`, how many bytes of its text fit.
#[inline]
fn cost(meter: &Meter<'_>, tape: &Tape, step: &Step, offset: usize, room: usize) -> Result<usize, usize> {
    match step.class {
        Class::Text if !meter.counts(step) => Ok(0),
        Class::Text => {
            let text = &tape.first(step)[offset..];
            let fit = meter.count.fit(text, room);
            if fit == text.len() { Ok(meter.count.of(text)) } else { Err(fit) }
        }
        _ => Some(meter.markup(tape, step)).filter(|cost| *cost <= room).ok_or(0),
    }
}

/// The rank that a step gives to a cut next to it.
#[inline]
fn rank_beside(step: &Step) -> Rank {
    match step.kind {
        _ if step.class == Class::Text => Rank::Letter,
        Kind::Cell { .. } => Rank::Sentence,
        Kind::LineBreak => Rank::Line,
        kind if kind.breaks_line() => Rank::Block,
        _ => Rank::Letter,
    }
}

impl Search<'_> {
    fn run(mut self, room: usize) -> (Rank, CutPoint) {
        let (meter, tape, from) = (self.meter, self.tape, self.from);
        // `rank` is that of a cut before the next thing; `None` while the innermost element has nothing in it yet.
        let (mut used, mut rank, mut follows_heading) = (0, None::<Rank>, false);
        for (index, step) in tape.steps.iter().enumerate().skip(from.step) {
            let at = Position { step: index, offset: if index == from.step { from.offset } else { 0 } };
            // A gap at the start of a block of Markdown or text is not written.
            if rank.is_none() && step.class == Class::Leaf && step.kind == Kind::Paragraph {
                continue;
            }
            let cost = cost(meter, tape, step, at.offset, room - used);
            let text = (step.class == Class::Text).then(|| &tape.first(step)[at.offset..]);
            let fit = cost.err().unwrap_or(text.map_or(0, str::len));
            let (own, is_content) = (rank_beside(step), tape.shows(step, at.offset..at.offset + fit));
            let begins =
                is_content || step.class == Class::Open && step.kind != Kind::Hidden || cost.is_err();
            let before = match rank.filter(|_| begins) {
                None => Rank::Anywhere,
                Some(_) if follows_heading => Rank::Word,
                Some(_)
                    if used >= self.near && step.class == Class::Open && leads_to_heading(tape, index) =>
                {
                    Rank::Heading
                }
                Some(rank) if text.is_some_and(|text| text.starts_with([' ', '\n'])) => rank.max(Rank::Word),
                Some(rank) => rank.max(own),
            };
            self.offer(at, used, before);
            let is_searched = |cost| is_content && (self.is_thorough || used + cost >= self.near);
            if let Some(text) = text.filter(|_| cost.ok().is_none_or(is_searched)) {
                self.within(step, text, at, used, fit);
            }
            let Ok(cost) = cost else { return self.best.unwrap_or_else(|| (Rank::Anywhere, self.least())) };
            used += cost;
            rank = match (step.class, text) {
                _ if step.kind == Kind::Hidden => rank,
                (Class::Open, _) => None,
                (_, Some(text)) if is_content => Some(rank_after(text, step.kind).unwrap_or(Rank::Letter)),
                (_, Some(_)) => rank.map(|rank| rank.max(Rank::Word)),
                (Class::Leaf, _) if is_content => Some(own.max(Rank::Word)),
                (Class::Leaf, _) => rank.map(|rank| rank.max(own)),
                _ => Some(rank.map_or(own, |rank| rank.max(own))),
            };
            self.has_content |= is_content;
            follows_heading &= !is_content;
            follows_heading |= step.class == Class::Close && matches!(step.kind, Kind::Heading(_));
        }
        (
            Rank::Heading,
            CutPoint { at: Position { step: tape.steps.len(), offset: 0 }, used, is_least: false },
        )
    }

    #[inline]
    fn offer(&mut self, at: Position, used: usize, rank: Rank) {
        let rank = if used < self.near { rank.min(Rank::Word) } else { rank };
        let rank = if self.has_content { rank } else { Rank::Anywhere };
        if at > self.from && self.best.is_none_or(|(best, place)| (rank, at) > (best, place.at)) {
            self.best = Some((rank, CutPoint { at, used, is_least: false }));
        }
    }

    /// Offers the best place in the first `fit` bytes of a text that begins at `at`.
    fn within(&mut self, step: &Step, text: &str, at: Position, used: usize, fit: usize) {
        let is_unseen = step.kind == Kind::Hidden;
        let near = self.meter.count.fit(&text[..fit], self.near.saturating_sub(used));
        let highest = match step.kind {
            Kind::CodeBlock => Rank::Line,
            _ if is_unseen || near == fit => Rank::Word,
            _ => Rank::Sentence,
        };
        if self.best.is_some_and(|(best, _)| best > highest) {
            return;
        }
        let blank = if self.has_content || step.kind == Kind::Hidden {
            0
        } else {
            fit - text[..fit].trim_ascii_start().len()
        };
        self.has_content |= blank < fit && !is_unseen;
        let first = if blank < fit { blank + 1 } else { 1 };
        let mut found: Option<(Rank, usize)> = None;
        for offset in
            (first..=fit.min(text.len().saturating_sub(1))).rev().filter(|&at| text.is_char_boundary(at))
        {
            let best = found.map(|(rank, _)| rank);
            if best >= Some(if offset < near { Rank::Word } else { highest }) {
                break;
            }
            let (before, after) = text.split_at(offset);
            let rank = match (rank_after(before, step.kind), after.as_bytes()[0]) {
                // White space that does not fit goes with the next part.
                (_, b'\n') if offset == fit && step.kind == Kind::CodeBlock => Rank::Line,
                (None, b' ' | b'\n') if offset == fit && ends_sentence(before) => Rank::Sentence,
                (None, b' ' | b'\n') if offset == fit => Rank::Word,
                (rank, _) => rank.unwrap_or(Rank::Letter),
            };
            if Some(rank) > best && is_between_graphemes(text, offset) {
                found = Some((rank, offset));
            }
        }
        if let Some((rank, offset)) = found {
            let used = used + self.meter.count.of(&text[..offset]);
            self.offer(
                Position { offset: at.offset + offset, ..at },
                used,
                if is_unseen { Rank::Anywhere } else { rank },
            );
        }
    }

    /// After one grapheme or one step that is no start tag.
    fn least(&self) -> CutPoint {
        let steps = &self.tape.steps;
        let opens = steps[self.from.step..].iter().take_while(|step| step.class == Class::Open).count();
        let mut at = Position { step: steps.len().min(self.from.step + opens + 1), offset: 0 };
        if let Some(step) = steps.get(self.from.step + opens).filter(|step| step.class == Class::Text) {
            let text = &self.tape.first(step)[self.from.offset..];
            let end = GraphemeCursor::new(0, text.len(), true).next_boundary(text, 0).ok().flatten();
            if let Some(end) = end.filter(|end| *end < text.len()) {
                at = Position { step: at.step - 1, offset: self.from.offset + end };
            }
        }
        CutPoint { at, used: 0, is_least: true }
    }
}

fn leads_to_heading(tape: &Tape, index: usize) -> bool {
    let ahead = tape.steps[index..].iter().take(HEADING_REACH);
    let mut starts = ahead.take_while(|step| step.class != Class::Close && !tape.is_content(step));
    starts.any(|step| matches!(step.kind, Kind::Heading(_)))
}

/// The rank of a cut after this text, if that is the end of a word or more.
#[inline]
fn rank_after(text: &str, kind: Kind) -> Option<Rank> {
    match text.chars().next_back()? {
        '\n' if kind == Kind::CodeBlock => Some(Rank::Line),
        ' ' | '\n' | '\t' if ends_sentence(&text[..text.len() - 1]) => Some(Rank::Sentence),
        '。' | '！' | '？' => Some(Rank::Sentence),
        // Chinese and Japanese have no spaces, and a line may end after nearly any character.
        ' ' | '\n' | '\t' | '\u{3000}'..='\u{9FFF}' | '，' => Some(Rank::Word),
        _ => None,
    }
}

fn ends_sentence(text: &str) -> bool {
    text.strip_suffix(['"', ')', '”', '’', '»']).unwrap_or(text).ends_with(['.', '!', '?', '…', '।', '؟'])
}

fn is_between_graphemes(text: &str, offset: usize) -> bool {
    GraphemeCursor::new(offset, text.len(), true).is_boundary(text, 0) == Ok(true)
}

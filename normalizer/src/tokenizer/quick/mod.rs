//! The loop that reads most of a page.
//!
//! It takes the tags, text and comments that lie whole in the scanner's window, where reading needs no test
//! for the end of the input. At anything else it stops, and [`Tokenizer::next`] reads that token from its start.
//! Offsets here are in the window, and `None` means that the token is one of those.

mod attributes;

use std::hint::cold_path;
use std::ops::Range;

use fearless_simd::dispatch;
use normalizer_rules::tables::{Name, Tables};

use super::scan::{Stop, WINDOW, Window};
use super::text::lost_in_text;
use super::{Pending, Tokenizer};
use crate::event::{Flags, Item, Receiver};
use crate::source::{Input, lower_word, name_word};

pub use attributes::{attributes, verbatim_attributes};

impl Tokenizer {
    /// No token that the loop reads is longer.
    pub const LONGEST_QUICK: usize = WINDOW;

    /// Reads the ordinary tokens that come next in the window, and counts down the start tags that it may read.
    /// Returns false if the token after them is for [`Self::next`].
    #[inline(always)]
    pub fn read_quickly<'i>(&mut self, mut receiver: impl Receiver<'i>, start_tags: &mut usize) -> bool {
        let Input { text, base, .. } = *receiver.input();
        self.in_window(
            text,
            #[inline(always)]
            |window, origin, at| read(window, base + origin, at, receiver, start_tags),
        )
    }

    /// Lets a loop read on in the window, given where that starts and the offset in it. The loop returns
    /// where it stopped, and whether by choice. This returns whether to go on with such a loop.
    #[inline(always)]
    pub fn in_window(
        &mut self,
        text: &str,
        read: impl FnOnce(&Window, usize, usize) -> (usize, bool),
    ) -> bool {
        if !self.is_between_tokens() || self.position == text.len() {
            return false;
        }
        let (level, (window, from)) =
            (self.scanner.level, self.scanner.cover(text.as_bytes(), self.position));
        let origin = self.position - from;
        // There are no vectors in the loops, but the processors that have them also shift and count bits faster.
        let (at, by_choice) = dispatch!(level, _simd => read(window, origin, from));
        self.position = origin + at;
        let may_be_cut = !by_choice && self.scanner.may_cut(text.as_bytes(), at);
        if may_be_cut {
            self.scanner.forget();
        }
        by_choice || may_be_cut
    }

    /// Whether nothing is half read, and markup would be read as markup.
    #[inline(always)]
    pub fn is_between_tokens(&self) -> bool {
        self.pending == Pending::Nothing && self.xml_script.is_none()
    }

    /// Between the loops of [`Self::in_window`]: makes the tokenizer go on at the start of another token.
    pub fn go_to(&mut self, position: usize) {
        self.position = position;
    }
}

/// `offset` is where the window starts in the whole input.
#[inline(always)]
fn read<'i>(
    window: &Window,
    offset: usize,
    from: usize,
    mut receiver: impl Receiver<'i>,
    start_tags: &mut usize,
) -> (usize, bool) {
    let item = |name, flags, start, end| Item::new(name, flags, offset + start, offset + end);
    let (mut at, plain) = (from, window.text_flags());
    loop {
        at %= WINDOW;
        if window.byte(at) != b'<' {
            let (end, flags, has_ended) = text(window, window.stop(Stop::Text, at), plain);
            if !has_ended {
                cold_path();
                if receiver.input().is_end(offset + end) && end > at {
                    receiver.text(item(Name::NONE, flags, at, end));
                    at = end;
                }
                return (at, false);
            }
            receiver.text(item(Name::NONE, flags, at, end));
            at = end;
        }
        let (start, second) = (at, window.byte(at + 1));
        let goes_on = if second == b'/' {
            let Some((name, end, flags)) = end_tag(window, &mut receiver, offset, at) else {
                return (at, false);
            };
            at = end;
            receiver.end_tag(item(name, flags, start, end))
        } else if second.is_ascii_alphabetic() {
            let Some(fewer) = start_tags.checked_sub(1) else { return (at, true) };
            *start_tags = fewer;
            let (first, (name_end, has_capitals)) = (receiver.attributes().len(), name_end(window, at + 1));
            let flags = Flags::VERBATIM.only_if(!has_capitals);
            let name =
                name(window, receiver.tables(), receiver.input(), offset, at + 1..name_end, has_capitals);
            let Some((close, flags)) = attributes(window, at, name_end, flags, receiver.attributes()) else {
                receiver.attributes().truncate(first);
                return (at, false);
            };
            at = close + 1;
            receiver.start_tag(item(name, flags, start, at), first)
        } else {
            let Some(end) = comment(window, at) else { return (at, false) };
            at = end;
            receiver.comment(item(Name::NONE, plain, start, end))
        };
        if !goes_on {
            return (at, true);
        }
    }
}

/// How far a run of text goes, given its first stop; its flags so far; and whether markup surely ends it there.
#[inline(always)]
pub fn text(window: &Window, mut at: usize, mut flags: Flags) -> (usize, Flags, bool) {
    while window.byte(at) != b'<' {
        cold_path();
        if window.byte(at) == 0 {
            return (at, flags, false);
        }
        flags &= !lost_in_text(&window.word(at));
        at = window.stop(Stop::Text, at + 1);
    }
    let (next, after) = (window.byte(at + 1), window.byte(at + 2));
    (at, flags, OPENS_MARKUP[usize::from(next)] && after != 0)
}

/// By the byte after a `<`. A table spares a branch that could not be predicted.
static OPENS_MARKUP: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 0x80 {
        table[byte as usize] = byte.is_ascii_alphabetic() || byte == b'/' || byte == b'!';
        byte += 1;
    }
    table
};

/// The end of a comment that is plainly in normal form.
#[inline(never)]
pub fn comment(window: &Window, start: usize) -> Option<usize> {
    let [b'<', b'!', b'-', b'-', ..] = window.word(start) else { return None };
    let mut at = start + "<!--".len();
    loop {
        at = window.stop(Stop::Text, at);
        match window.word(at - 2) {
            [b'-', b'-', b'>', ..] => return (at >= start + "<!----".len()).then_some(at + 1),
            [_, b'!', b'>', ..] | [_, _, 0, ..] => return None,
            _ => at += 1,
        }
    }
}

/// Where a name ends or has a control, and whether it has capitals.
#[inline(always)]
fn name_end(window: &Window, start: usize) -> (usize, bool) {
    let end = window.stop(Stop::LowerName, start);
    if window.byte(end).is_ascii_uppercase() { (window.stop(Stop::Name, end), true) } else { (end, false) }
}

#[inline(always)]
pub fn name(
    window: &Window,
    tables: &Tables,
    input: &mut Input<'_>,
    offset: usize,
    span: Range<usize>,
    has_capitals: bool,
) -> Name {
    if span.end - span.start < 8 {
        let word = name_word(window.word(span.start), span.end - span.start);
        if let Some(name) = tables.names.short(if has_capitals { lower_word(word) } else { word }) {
            return name;
        }
    }
    cold_path();
    input.name_at(offset + span.start..offset + span.end)
}

/// The name, the end and the flags of an end tag that has only a name.
#[inline(always)]
fn end_tag<'i>(
    window: &Window,
    receiver: &mut impl Receiver<'i>,
    offset: usize,
    at: usize,
) -> Option<(Name, usize, Flags)> {
    // Most close the current element, and comparing with its name is cheaper than looking one up.
    if let Some(entry) = receiver.tables().names.entries.get(receiver.likely_end() as usize)
        && let len @ ..8 = entry.spelling.len()
        && window.byte(at + 2 + len) == b'>'
    {
        let word = name_word(window.word(at + 2), len);
        if word == entry.word {
            return Some((entry.name, at + len + 3, Flags::VERBATIM));
        } else if lower_word(word) == entry.word {
            return Some((entry.name, at + len + 3, Flags::empty()));
        }
    }
    cold_path();
    let (end, has_capitals) = name_end(window, at + 2);
    if !window.byte(at + 2).is_ascii_alphabetic() || window.byte(end) != b'>' {
        return None;
    }
    let flags = Flags::VERBATIM.only_if(!has_capitals);
    Some((
        name(window, receiver.tables(), receiver.input(), offset, at + 2..end, has_capitals),
        end + 1,
        flags,
    ))
}

//! The loop that reads most of a page.
//!
//! It takes the tags, text and comments that lie whole in the scanner's window, where reading needs no test
//! for the end of the input. At anything else it stops, and [`Tokenizer::next`] reads that token from its start.
//! Offsets here are in the window, and `None` means that the token is one of those.

use std::hint::cold_path;
use std::ops::Range;

use fearless_simd::dispatch;
use normalizer_rules::tables::{Tables, attribute_bit};

use super::decode::is_space;
use super::names::{lower_word, name_word};
use super::scan::{Scanner, Stop, WINDOW, Window};
use super::tag::{NORMAL, lost_in_value, may_repeat};
use super::text::lost_in_text;
use super::{Pending, Tokenizer};
use crate::input::Input;
use crate::item::{Attr, Item, Name, flag};

/// Takes tokens as they are read. The methods for markup return whether reading may go on.
pub trait Receiver<'i> {
    fn tables(&self) -> &'i Tables;

    fn input(&mut self) -> &mut Input<'i>;

    /// The list that the attributes of a start tag are added to.
    fn attributes(&mut self) -> &mut Vec<Attr>;

    /// The id of the name that the next end tag most likely has.
    fn likely_end(&self) -> u32;

    /// A start tag comes next. False leaves it unread.
    fn wants_start_tag(&mut self) -> bool;

    /// Its attributes are in that list, from this index on.
    fn start_tag(&mut self, tag: Item<'static>, first_attribute: usize) -> bool;

    fn end_tag(&mut self, tag: Item<'static>) -> bool;

    fn comment(&mut self, comment: Item<'static>) -> bool;

    fn text(&mut self, text: Item<'static>);
}

impl Tokenizer {
    /// No token that the loop reads is longer.
    pub const LONGEST_QUICK: usize = WINDOW;

    /// Reads the ordinary tokens that come next in the window. Returns false if the token after them is for
    /// [`Self::next`].
    #[inline(always)]
    pub fn read_quickly<'i>(&mut self, mut receiver: impl Receiver<'i>) -> bool {
        let Input { text, base, .. } = *receiver.input();
        self.in_window(
            text,
            #[inline(always)]
            |window, origin, at| read(window, base + origin, at, receiver),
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
        if self.pending != Pending::Nothing || self.position == text.len() {
            return false;
        }
        let from = self.scanner.cover(text.as_bytes(), self.position);
        let Scanner { level, origin, ref window } = self.scanner;
        // There are no vectors in the loops, but the processors that have them also shift and count bits faster.
        let (at, by_choice) = dispatch!(level, _simd => read(window, origin, from));
        self.position = origin + at;
        let may_be_cut = !by_choice && self.scanner.may_cut(text.as_bytes(), at);
        if may_be_cut {
            self.scanner.forget();
        }
        by_choice || may_be_cut
    }

    /// Makes it read again from the start of a token that such a loop has read.
    pub fn go_back(&mut self, position: usize) {
        self.position = position;
    }
}

/// `offset` is where the window starts in the whole input.
#[inline(always)]
fn read<'i>(window: &Window, offset: usize, from: usize, mut receiver: impl Receiver<'i>) -> (usize, bool) {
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
            if !receiver.wants_start_tag() {
                return (at, true);
            }
            let (first, (name_end, has_capitals)) = (receiver.attributes().len(), name_end(window, at + 1));
            let flags = if has_capitals { 0 } else { flag::VERBATIM };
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
pub fn text(window: &Window, mut at: usize, mut flags: u16) -> (usize, u16, bool) {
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
) -> Option<(Name, usize, u16)> {
    // Most close the current element, and comparing with its name is cheaper than looking one up.
    if let Some(entry) = receiver.tables().names.entries.get(receiver.likely_end() as usize)
        && let len @ ..8 = entry.spelling.len()
        && window.byte(at + 2 + len) == b'>'
    {
        let word = name_word(window.word(at + 2), len);
        if word == entry.word {
            return Some((entry.name, at + len + 3, flag::VERBATIM));
        } else if lower_word(word) == entry.word {
            return Some((entry.name, at + len + 3, 0));
        }
    }
    cold_path();
    let (end, has_capitals) = name_end(window, at + 2);
    if !window.byte(at + 2).is_ascii_alphabetic() || window.byte(end) != b'>' {
        return None;
    }
    let flags = if has_capitals { 0 } else { flag::VERBATIM };
    Some((
        name(window, receiver.tables(), receiver.input(), offset, at + 2..end, has_capitals),
        end + 1,
        flags,
    ))
}

/// Lists the attributes of the start tag at `start`, whose name ends at `at`, unless it has duplicates.
/// Returns where its `>` is, and what is left of its flags.
#[inline(always)]
pub fn attributes(
    window: &Window,
    start: usize,
    mut at: usize,
    mut flags: u16,
    list: &mut Vec<Attr>,
) -> Option<(usize, u16)> {
    let (first, mut seen) = (list.len(), 0_u64);
    while window.byte(at) != b'>' {
        let (mut from, mut attr) = (at + 1, Attr { flags: NORMAL, ..Attr::default() });
        if window.byte(at) != b' ' || window.byte(from) <= b'>' {
            cold_path();
            from = window.skip(at, |byte| is_space(byte) || byte == b'/');
            match window.byte(from) {
                b'>' => {
                    let slash = if window.byte(from - 1) == b'/' { flag::SELF_CLOSING } else { 0 };
                    return Some((from, slash | if flags == 0 { 0 } else { flag::VERBATIM_BUT_CLOSE }));
                }
                ..=b' ' | b'=' => return None,
                // Only a quote can end a name that neither a space nor a slash follows.
                _ if from == at && seen == 0 => return None,
                _ => attr.flags = NORMAL & !Attr::VERBATIM,
            }
        }
        at = attribute(window, start, from, &mut attr)?;
        flags &= u16::from(attr.flags);
        list.push(attr);
        if seen >> attr.bit & 1 != 0 && may_repeat(&list[first..], window.rest(start)) {
            return None;
        }
        seen |= 1 << attr.bit;
    }
    Some((at, flags))
}

/// Where the attributes end that follow a tag's name and are plainly verbatim.
#[inline(always)]
pub fn verbatim_attributes(window: &Window, mut at: usize) -> usize {
    let mut seen = 0_u64;
    while window.byte(at) == b' ' {
        let (to, mut flags) = (window.stop(Stop::LowerName, at + 1), NORMAL);
        if to == at + 1 || !window.word(to).starts_with(b"=\"") {
            break;
        }
        let bit =
            1 << attribute_bit(window.byte(at + 1), window.byte(to.wrapping_sub(1) % WINDOW), to - (at + 1));
        match quoted(window, to + 2, b'"', &mut flags) {
            Some(quote) if flags & Attr::VERBATIM != 0 && seen & bit == 0 => {
                (at, seen) = (quote + 1, seen | bit)
            }
            _ => break,
        }
    }
    at
}

/// Reads the attribute whose name starts at `from`, in the tag at `start`. Returns its end.
#[inline(always)]
fn attribute(window: &Window, start: usize, from: usize, attr: &mut Attr) -> Option<usize> {
    let (mut to, flags) = (window.stop(Stop::LowerName, from), &mut attr.flags);
    let (value, value_end, end);
    if window.word(to).starts_with(b"=\"") {
        (value, value_end) = (to + 2, quoted(window, to + 2, b'"', flags)?);
        end = value_end + 1;
    } else {
        *flags &= !Attr::VERBATIM;
        if window.byte(to).is_ascii_uppercase() {
            (to, *flags) = (window.stop(Stop::Name, to), *flags & !Attr::PLAIN_NAME);
        }
        let equals = if window.byte(to) == b'=' { to } else { window.skip(to, is_space) };
        (value, value_end, end) = match window.byte(equals) {
            b'=' => other_value(window, equals + 1, flags)?,
            ..b' ' => return None,
            _ => (to, to, to),
        };
    }
    attr.bit = attribute_bit(window.byte(from), window.byte(to - 1), to - from);
    (attr.name_start, attr.name_end) = ((from - start) as u32, (to - start) as u32);
    (attr.value_start, attr.value_end) = ((value - start) as u32, (value_end - start) as u32);
    Some(end)
}

/// Where the quote that closes a value is.
#[inline(always)]
fn quoted(window: &Window, from: usize, quote: u8, flags: &mut u8) -> Option<usize> {
    let mut at = window.stop(Stop::Value, from);
    while window.byte(at) != quote {
        cold_path();
        if window.byte(at) == 0 {
            return None;
        }
        *flags &= !lost_in_value(&window.word(at));
        at = window.stop(Stop::Value, at + 1);
    }
    Some(at)
}

/// Where the value after an `=` starts and ends, and where its attribute ends.
#[inline(always)]
fn other_value(window: &Window, mut start: usize, flags: &mut u8) -> Option<(usize, usize, usize)> {
    if window.byte(start) <= b' ' {
        start = window.skip(start, is_space);
    }
    if let quote @ (b'"' | b'\'') = window.byte(start) {
        return quoted(window, start + 1, quote, flags).map(|end| (start + 1, end, end + 1));
    }
    let mut end = window.stop(Stop::Name, start);
    while matches!(window.byte(end), b'/' | b'=') {
        end = window.stop(Stop::Name, end + 1);
    }
    if window.stop(Stop::Value, start) < end {
        *flags &= !(Attr::PLAIN_VALUE | Attr::DECODED);
    }
    (window.byte(end) == b'>' || is_space(window.byte(end))).then_some((start, end, end))
}

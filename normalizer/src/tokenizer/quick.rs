//! The loop that reads most of a page.
//!
//! It takes the tags, text and comments that lie whole in the scanner's window, where reading needs no test
//! for the end of the input. At anything else it stops, and [`Tokenizer::next`] reads that token from its start.
//! Offsets here are in the window, and `None` means that the token is one of those.

use std::hint::cold_path;

use fearless_simd::dispatch;
use normalizer_rules::tables::{Tables, attribute_bit};

use super::decode::is_space;
use super::names::{lower_word, name_word};
use super::scan::{Stop, WINDOW, Window};
use super::tag::{NORMAL, lost_in_value, may_have_duplicates};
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
        if self.pending != Pending::Nothing || self.position == text.len() {
            return false;
        }
        let from = self.scanner.cover(text.as_bytes(), self.position);
        let (window, offset) = (&self.scanner.window, base + self.scanner.origin);
        // There are no vectors in the loop, but the processors that have them also shift and count bits faster.
        let (at, was_stopped) = dispatch!(self.scanner.level, _simd => read(window, offset, from, receiver));
        self.position = self.scanner.origin + at;
        let may_be_cut = !was_stopped && self.scanner.may_cut(text.as_bytes(), at);
        if may_be_cut {
            self.scanner.forget();
        }
        was_stopped || may_be_cut
    }
}

/// `offset` is where the window starts in the whole input. Returns where reading stopped, and whether the
/// receiver stopped it.
#[inline(always)]
fn read<'i>(window: &Window, offset: usize, from: usize, mut receiver: impl Receiver<'i>) -> (usize, bool) {
    let newlines = if window.has_cr { flag::HAS_CR } else { flag::DECODED };
    let item = |name, flags, start, end| Item::new(name, flags, offset + start, offset + end);
    let mut at = from;
    loop {
        at %= WINDOW;
        if window.byte(at) != b'<' {
            let Some((end, flags)) = text(window, at, flag::VERBATIM | newlines) else { return (at, false) };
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
            let first = receiver.attributes().len();
            let Some((name, end, flags)) = start_tag(window, &mut receiver, offset, at, first) else {
                receiver.attributes().truncate(first);
                return (at, false);
            };
            at = end;
            receiver.start_tag(item(name, flags, start, end), first)
        } else {
            let Some(end) = comment(window, at) else { return (at, false) };
            at = end;
            receiver.comment(item(Name::NONE, flag::VERBATIM | newlines, start, end))
        };
        if !goes_on {
            return (at, true);
        }
    }
}

/// The end and the flags of a run of text that markup follows.
#[inline(always)]
fn text(window: &Window, from: usize, mut flags: u16) -> Option<(usize, u16)> {
    let mut at = window.stop(Stop::Text, from);
    while window.byte(at) != b'<' {
        cold_path();
        if window.byte(at) == 0 {
            return None;
        }
        flags &= !lost_in_text(&window.word(at));
        at = window.stop(Stop::Text, at + 1);
    }
    let (next, after) = (window.byte(at + 1), window.byte(at + 2));
    (OPENS_MARKUP[usize::from(next)] && after != 0).then_some((at, flags))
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
fn comment(window: &Window, start: usize) -> Option<usize> {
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
fn name<'i>(
    window: &Window,
    receiver: &mut impl Receiver<'i>,
    offset: usize,
    at: usize,
    (end, has_capitals): (usize, bool),
) -> Name {
    if end - at < 8 {
        let word = name_word(window.word(at), end - at);
        if let Some(name) = receiver.tables().names.short(if has_capitals { lower_word(word) } else { word })
        {
            return name;
        }
    }
    cold_path();
    receiver.input().name_at(offset + at..offset + end)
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
    Some((name(window, receiver, offset, at + 2, (end, has_capitals)), end + 1, flags))
}

/// The name, the end and the flags of a start tag that has no duplicate attributes.
#[inline(always)]
fn start_tag<'i>(
    window: &Window,
    receiver: &mut impl Receiver<'i>,
    offset: usize,
    start: usize,
    first: usize,
) -> Option<(Name, usize, u16)> {
    let (mut at, has_capitals) = name_end(window, start + 1);
    let mut flags = if has_capitals { 0 } else { flag::VERBATIM };
    if !matches!(window.byte(at), b' ' | b'>' | b'/') && !is_space(window.byte(at)) {
        return None;
    }
    let name = name(window, receiver, offset, start + 1, (at, has_capitals));
    let mut seen = 0_u64;
    while window.byte(at) != b'>' {
        let (mut from, mut attr) = (at + 1, Attr { flags: NORMAL, ..Attr::default() });
        if window.byte(at) != b' ' || window.byte(from) <= b'>' {
            cold_path();
            from = window.skip(at, |byte| is_space(byte) || byte == b'/');
            match window.byte(from) {
                b'>' => {
                    let slash = if window.byte(from - 1) == b'/' { flag::SELF_CLOSING } else { 0 };
                    return Some((
                        name,
                        from + 1,
                        slash | if flags == 0 { 0 } else { flag::VERBATIM_BUT_CLOSE },
                    ));
                }
                ..=b' ' | b'=' => return None,
                _ => attr.flags = NORMAL & !Attr::VERBATIM,
            }
        }
        at = attribute(window, start, from, &mut attr)?;
        flags &= u16::from(attr.flags);
        receiver.attributes().push(attr);
        if seen >> attr.bit & 1 != 0
            && may_have_duplicates(&receiver.attributes()[first..], window.rest(start))
        {
            return None;
        }
        seen |= 1 << attr.bit;
    }
    Some((name, at + 1, flags))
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

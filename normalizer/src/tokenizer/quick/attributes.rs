//! The attributes of a start tag that lies whole in the window. `None` means that it may not.

use std::hint::cold_path;

use normalizer_rules::tables::attribute_bit;

use crate::event::{Attr, AttrFlags, Flags, lost_in_value, may_repeat};
use crate::source::is_space;
use crate::tokenizer::scan::{Stop, WINDOW, Window};

/// Lists the attributes of the start tag at `start`, whose name ends at `at`, unless it has duplicates.
/// Returns where its `>` is, and what is left of its flags.
#[inline(always)]
pub fn attributes(
    window: &Window,
    start: usize,
    mut at: usize,
    mut flags: Flags,
    list: &mut Vec<Attr>,
) -> Option<(usize, Flags)> {
    let (first, mut seen) = (list.len(), 0_u64);
    while window.byte(at) != b'>' {
        let (mut from, mut attr) = (at + 1, Attr { flags: AttrFlags::NORMAL, ..Attr::default() });
        if window.byte(at) != b' ' || window.byte(from) <= b'>' {
            cold_path();
            from = window.skip(at, |byte| is_space(byte) || byte == b'/');
            match window.byte(from) {
                b'>' => return Some((from, Flags::SELF_CLOSING.only_if(window.byte(from - 1) == b'/'))),
                ..=b' ' | b'=' => return None,
                // Only a quote can end a name that neither a space nor a slash follows.
                _ if from == at && seen == 0 => return None,
                _ => attr.flags = AttrFlags::NORMAL & !AttrFlags::VERBATIM,
            }
        }
        at = attribute(window, start, from, &mut attr)?;
        flags &= Flags::from_bits_retain(attr.flags.bits());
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
        let (to, mut flags) = (window.stop(Stop::LowerName, at + 1), AttrFlags::NORMAL);
        if to == at + 1 || !window.word(to).starts_with(b"=\"") {
            break;
        }
        let bit =
            1 << attribute_bit(window.byte(at + 1), window.byte(to.wrapping_sub(1) % WINDOW), to - (at + 1));
        match quoted(window, to + 2, b'"', &mut flags) {
            Some(quote) if flags.contains(AttrFlags::VERBATIM) && seen & bit == 0 => {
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
        *flags &= !AttrFlags::VERBATIM;
        if window.byte(to).is_ascii_uppercase() {
            (to, *flags) = (window.stop(Stop::Name, to), *flags & !AttrFlags::PLAIN_NAME);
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
fn quoted(window: &Window, from: usize, quote: u8, flags: &mut AttrFlags) -> Option<usize> {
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
fn other_value(window: &Window, mut start: usize, flags: &mut AttrFlags) -> Option<(usize, usize, usize)> {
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
        *flags &= !(AttrFlags::PLAIN_VALUE | AttrFlags::DECODED);
    }
    (window.byte(end) == b'>' || is_space(window.byte(end))).then_some((start, end, end))
}

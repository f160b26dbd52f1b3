//! Words and whitespace in the source of text, as CSS tells them apart.

use crate::source::blocks::words_end;
use crate::source::{Reading, Unit};

/// A run of whitespace.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Space {
    #[default]
    None,
    Blank,
    /// It has a line break.
    Newline,
}

/// The whitespace character that starts `source`, and the length of its source. A form feed is none: it is
/// whitespace to the parser, but a browser does not collapse it.
#[inline(always)]
fn space_at(source: &[u8], reading: Reading) -> Option<(Space, usize)> {
    match source.first()? {
        b' ' | b'\t' => Some((Space::Blank, 1)),
        b'\n' | b'\r' => Some((Space::Newline, 1)),
        b'&' if matches!(source.get(1), Some(b'#' | b'T' | b'N')) => {
            let unit = Unit::read(source, reading);
            match unit.bytes() {
                b" " | b"\t" | b"\r" => Some((Space::Blank, unit.source_len)),
                b"\n" => Some((Space::Newline, unit.source_len)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Adds the whitespace that starts `source` to a run, and returns its length.
#[inline(always)]
pub fn read_space(source: &[u8], reading: Reading, run: &mut Space) -> usize {
    let mut at = 0;
    while let Some((space, len)) = space_at(&source[at..], reading) {
        if space > *run {
            *run = space;
        }
        at += len;
    }
    at
}

/// The end of the words that start a range of `bytes` and have single spaces between them.
#[inline(always)]
pub fn end(bytes: &[u8], mut at: usize, end: usize, reading: Reading) -> usize {
    loop {
        at = words_end(bytes, at, end);
        if at == end || space_at(&bytes[at..end], reading).is_some() {
            return at;
        }
        at += 1;
    }
}

/// Whether a newline next to the character that starts this UTF-8 may differ from a space. A browser drops
/// one next to a zero-width space, and may do so in Chinese and Japanese, which begin at U+3000.
fn is_delicate(utf8: &[u8]) -> bool {
    matches!(utf8, [0xE2, 0x80, 0x8B, ..] | [0xE3..=0xFF, ..])
}

pub fn starts_delicate(words: &[u8], reading: Reading) -> bool {
    if words.starts_with(b"&") { is_delicate(Unit::read(words, reading).bytes()) } else { is_delicate(words) }
}

/// In `verbatim` words no reference stands for such a character.
pub fn ends_delicate(words: &[u8], reading: Reading, verbatim: bool) -> bool {
    !(verbatim && words.last().is_some_and(u8::is_ascii)) && may_end_delicate(words, reading)
}

fn may_end_delicate(words: &[u8], reading: Reading) -> bool {
    let last_character = |utf8: &[u8]| {
        is_delicate(&utf8[utf8.iter().rposition(|byte| byte & 0xC0 != 0x80).unwrap_or_default()..])
    };
    let name = words.strip_suffix(b";").unwrap_or(words);
    let reference = name.iter().rposition(|&byte| !byte.is_ascii_alphanumeric() && byte != b'#');
    match reference.filter(|&at| words[at] == b'&').map(|at| (at, Unit::read(&words[at..], reading))) {
        Some((at, unit)) if at + unit.source_len == words.len() => last_character(unit.bytes()),
        _ => last_character(words),
    }
}

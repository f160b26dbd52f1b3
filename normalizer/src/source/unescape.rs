//! From source to text: character references, newlines and NUL. Only those who need the text call this.

use std::borrow::Cow;

use super::blocks::space_prefix;
use super::{REPLACEMENT, Reading, Unit};

/// The longest reference to an entity that a doctype declares, with its `&` and `;`.
pub const LONGEST_ENTITY: usize = 64;

#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace()
}

pub fn unescape(source: &str, reading: Reading) -> Cow<'_, str> {
    let ampersand = if reading.has_references() { b'&' } else { 0 };
    let (mut text, mut done) = (String::new(), 0);
    while let Some(at) = memchr::memchr3(ampersand, b'\r', 0, &source.as_bytes()[done..]).map(|at| done + at)
    {
        let unit = Unit::read(&source.as_bytes()[at..], reading);
        text.reserve(source.len() - done);
        text.push_str(&source[done..at]);
        text.push_str(&String::from_utf8_lossy(unit.bytes()));
        done = at + unit.source_len;
    }
    if done == 0 { source.into() } else { (text + &source[done..]).into() }
}

/// A tag's or an attribute's name.
#[inline]
pub fn lower_name(source: &str) -> Cow<'_, str> {
    if source.bytes().any(|byte| byte.is_ascii_uppercase() || byte == 0) {
        let lower = source.to_ascii_lowercase();
        if lower.contains('\0') { lower.replace('\0', REPLACEMENT).into() } else { lower.into() }
    } else {
        source.into()
    }
}

/// The length of the source of the whitespace character that starts `source`, if one does.
#[inline(always)]
pub fn space_at(source: &[u8], reading: Reading) -> Option<usize> {
    match *source.first()? {
        b'&' => Some(Unit::read(source, reading))
            .filter(|unit| matches!(unit.bytes(), [byte] if is_space(*byte)))
            .map(|unit| unit.source_len),
        byte => is_space(byte).then_some(1),
    }
}

/// The length of the source of the whitespace that starts `source`.
#[inline]
pub fn leading_space(source: &[u8], reading: Reading) -> usize {
    space_end(source, 0, source.len(), reading)
}

/// Where the whitespace that starts a range ends. The bytes after the range let it be read in whole blocks.
#[inline(always)]
pub fn space_end(bytes: &[u8], mut at: usize, end: usize, reading: Reading) -> usize {
    loop {
        at += bytes[at..].first_chunk().map_or(0, space_prefix);
        if at >= end {
            return end;
        }
        match space_at(&bytes[at..end], reading) {
            Some(len) => at += len,
            None => return at,
        }
    }
}

/// Like [`leading_space`], with NUL taken as whitespace, since a parser drops it.
pub fn leading_blank(source: &[u8], reading: Reading) -> usize {
    let mut at = leading_space(source, reading);
    while source.get(at) == Some(&0) {
        at += 1 + leading_space(&source[at + 1..], reading);
    }
    at
}

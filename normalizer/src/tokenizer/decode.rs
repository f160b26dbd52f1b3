//! From source to text: character references, newlines and NUL. Only those who need the text call this.

use std::borrow::Cow;

use htmlize::{BARE_ENTITY_MAX_LENGTH, ENTITIES, ENTITY_MAX_LENGTH};

use super::blocks::space_prefix;
use crate::item::{Item, flag};

pub const REPLACEMENT: &str = "\u{FFFD}";

/// Where source stands, which decides what `&` means in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Literal,
    Text,
    Attribute,
}

impl Context {
    #[inline]
    pub fn of_text(item: &Item<'_>) -> Self {
        if item.has(flag::LITERAL) { Self::Literal } else { Self::Text }
    }
}

#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace()
}

/// What a piece of source stands for, and how long the piece is.
pub struct Unit {
    utf8: [u8; 8],
    utf8_len: u8,
    pub source_len: usize,
}

impl Unit {
    fn new(text: &[u8], source_len: usize) -> Self {
        let mut utf8 = [0; 8];
        utf8[..text.len()].copy_from_slice(text);
        Self { utf8, utf8_len: text.len() as u8, source_len }
    }

    /// The unit at the start of `source`: a reference, a newline, or else one byte.
    #[inline]
    pub fn read(source: &[u8], context: Context) -> Self {
        match source {
            [b'\r', b'\n', ..] => Self::new(b"\n", 2),
            [b'\r', ..] => Self::new(b"\n", 1),
            [0, ..] => Self::new(REPLACEMENT.as_bytes(), 1),
            [b'&', ..] if context != Context::Literal => {
                reference(source, context).unwrap_or(Self::new(b"&", 1))
            }
            _ => Self::new(&source[..1], 1),
        }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.utf8[..usize::from(self.utf8_len)]
    }
}

fn reference(source: &[u8], context: Context) -> Option<Unit> {
    if source.get(1) == Some(&b'#') {
        return numeric(source);
    }
    let letters = 1 + source[1..]
        .iter()
        .take(ENTITY_MAX_LENGTH)
        .take_while(|byte| byte.is_ascii_alphanumeric())
        .count();
    if source.get(letters) == Some(&b';')
        && let Some(text) = ENTITIES.get(&source[..=letters])
    {
        return Some(Unit::new(text, letters + 1));
    }
    if context == Context::Attribute {
        // For the sake of old URLs, a name without `;` counts only if neither a letter nor `=` follows it.
        let is_whole = letters <= BARE_ENTITY_MAX_LENGTH && source.get(letters) != Some(&b'=');
        return Some(Unit::new(is_whole.then(|| ENTITIES.get(&source[..letters]))??, letters));
    }
    (3..=letters.min(BARE_ENTITY_MAX_LENGTH))
        .rev()
        .find_map(|len| Some(Unit::new(ENTITIES.get(&source[..len])?, len)))
}

/// Where the digits of a numeric reference start, and their radix.
fn digits_of(source: &[u8]) -> (usize, u32) {
    if matches!(source.get(2), Some(b'x' | b'X')) { (3, 16) } else { (2, 10) }
}

fn numeric(source: &[u8]) -> Option<Unit> {
    /// 0x80 to 0x9F are read as in Windows-1252.
    const C1: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ";
    let (first, radix) = digits_of(source);
    let digits = source[first..].iter().map_while(|&byte| char::from(byte).to_digit(radix));
    let (count, code) = digits.fold((0, 0_u32), |(count, code), digit| {
        (count + 1, code.saturating_mul(radix).saturating_add(digit))
    });
    let character = match code {
        _ if count == 0 => return None,
        0 => None,
        0x80..=0x9F => C1.chars().nth(code as usize - 0x80),
        _ => char::from_u32(code),
    };
    let len = first + count + usize::from(source.get(first + count) == Some(&b';'));
    Some(Unit::new(character.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]).as_bytes(), len))
}

/// Whether more input could change what the `&` that starts `source` stands for. Its first `known` bytes
/// have been found to leave that open before.
pub fn reference_may_go_on(source: &[u8], known: usize) -> bool {
    if source.get(1) != Some(&b'#') {
        return source.len() <= ENTITY_MAX_LENGTH && source[1..].iter().all(u8::is_ascii_alphanumeric);
    }
    let (first, radix) = digits_of(source);
    source[first.max(known)..].iter().all(|&byte| char::from(byte).is_digit(radix))
}

/// The length of the reference that starts `source`, if the writer would write it just so.
#[inline(always)]
pub fn written_reference(source: &[u8], context: Context) -> Option<usize> {
    match source {
        [_, b'a', b'm', b'p', b';', ..] => Some(5),
        [_, b'l' | b'g', b't', b';', ..] => Some(4),
        [_, b'n', b'b', b's', b'p', b';', ..] => Some(6),
        [_, b'q', b'u', b'o', b't', b';', ..] if context == Context::Attribute => Some(6),
        _ => None,
    }
}

pub fn decode(source: &str, context: Context) -> Cow<'_, str> {
    let ampersand = if context == Context::Literal { 0 } else { b'&' };
    let (mut text, mut done) = (String::new(), 0);
    while let Some(at) = memchr::memchr3(ampersand, b'\r', 0, &source.as_bytes()[done..]).map(|at| done + at)
    {
        let unit = Unit::read(&source.as_bytes()[at..], context);
        text.reserve(source.len() - done);
        text.push_str(&source[done..at]);
        text.push_str(&String::from_utf8_lossy(unit.bytes()));
        done = at + unit.source_len;
    }
    if done == 0 { source.into() } else { (text + &source[done..]).into() }
}

/// A tag's or an attribute's name.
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
pub fn space_at(source: &[u8], context: Context) -> Option<usize> {
    match *source.first()? {
        b'&' => Some(Unit::read(source, context))
            .filter(|unit| matches!(unit.bytes(), [byte] if is_space(*byte)))
            .map(|unit| unit.source_len),
        byte => is_space(byte).then_some(1),
    }
}

/// The length of the source of the whitespace that starts `source`.
#[inline]
pub fn leading_space(source: &[u8], context: Context) -> usize {
    space_end(source, 0, source.len(), context)
}

/// Where the whitespace that starts a range ends. The bytes after the range let it be read in whole blocks.
#[inline(always)]
pub fn space_end(bytes: &[u8], mut at: usize, end: usize, context: Context) -> usize {
    loop {
        at += bytes[at..].first_chunk().map_or(0, space_prefix);
        if at >= end {
            return end;
        }
        match space_at(&bytes[at..end], context) {
            Some(len) => at += len,
            None => return at,
        }
    }
}

/// The same with NUL taken as whitespace, since a parser drops it.
pub fn leading_blank(source: &[u8], context: Context) -> usize {
    let mut at = leading_space(source, context);
    while source.get(at) == Some(&0) {
        at += 1 + leading_space(&source[at + 1..], context);
    }
    at
}

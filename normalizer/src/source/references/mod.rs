//! Character references.
//! <https://html.spec.whatwg.org/multipage/parsing.html#character-reference-state>

mod slots;

use normalizer_rules::tables::pack;

pub const REPLACEMENT: &str = "\u{FFFD}";

/// How source is read, which decides what `&` means in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Text,
    Attribute,
    /// Without references.
    Literal,
    /// It was computed, so even a CR stands for itself.
    Decoded,
}

impl Reading {
    #[inline(always)]
    pub fn has_references(self) -> bool {
        matches!(self, Self::Text | Self::Attribute)
    }
}

/// What a piece of source stands for, and how long the piece is.
pub struct Unit {
    utf8: [u8; 8],
    utf8_len: u8,
    pub source_len: usize,
}

impl Unit {
    #[inline]
    fn new(text: &[u8], source_len: usize) -> Self {
        Self { utf8: pack(text).to_le_bytes(), utf8_len: text.len() as u8, source_len }
    }

    /// The unit at the start of `source`: a reference, a newline, or else one byte.
    #[inline]
    pub fn read(source: &[u8], reading: Reading) -> Self {
        match source {
            _ if reading == Reading::Decoded => Self::new(&source[..1], 1),
            [b'\r', b'\n', ..] => Self::new(b"\n", 2),
            [b'\r', ..] => Self::new(b"\n", 1),
            [0, ..] => Self::new(REPLACEMENT.as_bytes(), 1),
            [b'&', ..] if reading.has_references() => read(source, reading).unwrap_or(Self::new(b"&", 1)),
            _ => Self::new(&source[..1], 1),
        }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.utf8[..usize::from(self.utf8_len)]
    }
}

/// With the `&`: the longest named reference, and the longest that needs no `;`.
const LONGEST: usize = "&CounterClockwiseContourIntegral;".len();
const LONGEST_BARE: usize = "&Ccedil".len();

/// What a name stands for; with its `;`, if it has one.
#[inline]
fn named(name: &[u8]) -> Option<&'static [u8]> {
    // The build script makes these, and says what is in them.
    static RECORDS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/records"));
    static SLOTS: &[u8; 2 * slots::SLOTS] = include_bytes!(concat!(env!("OUT_DIR"), "/slots"));
    let starts = slots::for_name(name).map(|slot| usize::from(u16::from_le_bytes(SLOTS.as_chunks().0[slot])));
    starts.take_while(|&start| start != 0).find_map(|start| {
        let (&[name_len, text_len], rest) = RECORDS[start..].split_first_chunk()?;
        let (known, rest) = rest.split_at(name_len.into());
        known.iter().eq(name).then(|| &rest[..text_len.into()])
    })
}

/// The reference at the start of `source`, which is an `&`.
fn read(source: &[u8], reading: Reading) -> Option<Unit> {
    if source.get(1) == Some(&b'#') {
        return numeric(source);
    }
    let letters =
        1 + source[1..].iter().take(LONGEST).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    if source.get(letters) == Some(&b';')
        && let Some(text) = named(&source[1..=letters])
    {
        return Some(Unit::new(text, letters + 1));
    }
    if reading == Reading::Attribute {
        // For the sake of old URLs, a name without `;` counts only if neither a letter nor `=` follows it.
        let is_whole = letters <= LONGEST_BARE && source.get(letters) != Some(&b'=');
        return Some(Unit::new(is_whole.then(|| named(&source[1..letters]))??, letters));
    }
    (3..=letters.min(LONGEST_BARE)).rev().find_map(|len| Some(Unit::new(named(&source[1..len])?, len)))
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
        return source.len() <= LONGEST && source[1..].iter().all(u8::is_ascii_alphanumeric);
    }
    let (first, radix) = digits_of(source);
    source[first.max(known)..].iter().all(|&byte| char::from(byte).is_digit(radix))
}

/// The length of the reference that starts `source`, if the writer would write it just so.
#[inline(always)]
pub fn written_reference(source: &[u8], reading: Reading) -> Option<usize> {
    match source {
        [_, b'a', b'm', b'p', b';', ..] => Some(5),
        [_, b'l' | b'g', b't', b';', ..] => Some(4),
        [_, b'n', b'b', b's', b'p', b';', ..] => Some(6),
        [_, b'q', b'u', b'o', b't', b';', ..] if reading == Reading::Attribute => Some(6),
        _ => None,
    }
}

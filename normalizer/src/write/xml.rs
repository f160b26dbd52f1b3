//! What XML allows in text and names, and what stands in for the rest.
//! <https://html.spec.whatwg.org/multipage/parsing.html#coercing-an-html-dom-into-an-infoset>

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

use super::Buffer;
use crate::source::markup::Doctype;
use crate::source::{REPLACEMENT, Reading, Unit};

/// Where characters are written, which decides their escapes.
#[derive(Clone, Copy, PartialEq)]
pub enum Escapes {
    Text,
    Value,
    /// A comment or a processing instruction, which has no references.
    Markup,
}

/// The first byte in `from..to` that may need an escape among these escapes, or `to`.
#[inline(always)]
pub fn find_special(bytes: &[u8], mut from: usize, to: usize, escapes: Escapes) -> usize {
    let first_in = |block: &[u8; 16]| {
        dispatch!(Level::baseline(), simd => {
            let v = u8x16::from_slice(simd, block);
            // 0xEF starts U+FFFE and U+FFFF.
            let always = (v | 2).simd_eq(b'>') | v.simd_eq(b'&') | v.simd_eq(0xEF);
            let control = v.simd_le(0x1F);
            match escapes {
                Escapes::Value => always | control | v.simd_eq(b'"'),
                _ => always | control & !(v - b'\t').simd_le(1),
            }
            .to_bitmask()
        })
    };
    while from < to {
        let found = match bytes[from..].first_chunk() {
            Some(block) => first_in(block),
            None => first_in(&std::array::from_fn(|at| bytes.get(from + at).copied().unwrap_or(0))),
        };
        if found != 0 {
            return to.min(from + found.trailing_zeros() as usize);
        }
        from += 16;
    }
    to
}

/// What is written for the character that starts `text`, if not itself, and that character's length.
#[inline(always)]
fn escape(text: &[u8], escapes: Escapes) -> Option<(&'static str, usize)> {
    let escape = match (text, escapes) {
        ([0xEF, 0xBF, 0xBE | 0xBF, ..], _) => return Some((REPLACEMENT, 3)),
        ([b'\x0C', ..], _) => " ",
        ([0..=8 | 0x0B | 0x0E..=0x1F, ..], _) => REPLACEMENT,
        (_, Escapes::Markup) => return None,
        ([b'&', ..], _) => "&amp;",
        ([b'<', ..], _) => "&lt;",
        ([b'>', ..], _) => "&gt;",
        ([b'\r', ..], _) => "&#13;",
        ([b'"', ..], Escapes::Value) => "&quot;",
        ([b'\n', ..], Escapes::Value) => "&#10;",
        ([b'\t', ..], Escapes::Value) => "&#9;",
        _ => return None,
    };
    Some((escape, 1))
}

/// Adds a range of HTML source, decoded, and escaped for its place.
#[inline(always)]
pub fn push_source(
    out: &mut Buffer,
    (source, mut start, end): (&[u8], usize, usize),
    reading: Reading,
    escapes: Escapes,
) {
    let mut at = start;
    loop {
        at = find_special(source, at, end, escapes);
        let rest = &source[at..end];
        let len = match rest {
            [] => return out.push_range(source, start, end),
            [b'&', b'a', b'm', b'p', b';', ..] if reading.has_references() => 0,
            [b'&', ..] if reading.has_references() => {
                push_unit(out, source, start..at, end, reading, escapes)
            }
            [b'\r', b'\n', ..] if escapes != Escapes::Value && reading != Reading::Decoded => {
                out.push_range(source, start, at);
                1
            }
            [b'\r', ..] => push_unit(out, source, start..at, end, reading, escapes),
            _ => escape(rest, escapes).map_or(0, |(escape, len)| {
                out.push_range(source, start, at);
                out.push(escape);
                len
            }),
        };
        at += len.max(1);
        start = if len == 0 { start } else { at };
    }
}

/// Adds a plain range, and the reference or newline after it. Returns the length of that.
#[inline(never)]
fn push_unit(
    out: &mut Buffer,
    source: &[u8],
    plain: std::ops::Range<usize>,
    end: usize,
    reading: Reading,
    escapes: Escapes,
) -> usize {
    out.push_range(source, plain.start, plain.end);
    let unit = Unit::read(&source[plain.end..end], reading);
    let (escape, len) = escape(unit.bytes(), escapes).unwrap_or_default();
    out.push(escape);
    out.push_range(unit.bytes(), len, unit.bytes().len());
    unit.source_len
}

/// Adds text that is decoded already.
pub fn push_text(out: &mut Buffer, text: &str, escapes: Escapes) {
    push_source(out, (text.as_bytes(), 0, text.len()), Reading::Decoded, escapes);
}

/// Adds a comment, with a space after each hyphen that would end it.
pub fn push_comment(out: &mut Buffer, text: &str) {
    out.push("<!--");
    let (bytes, mut start) = (text.as_bytes(), 0);
    for at in memchr::memchr_iter(b'-', bytes).filter(|at| matches!(bytes.get(at + 1), None | Some(b'-'))) {
        push_source(out, (bytes, start, at), Reading::Literal, Escapes::Markup);
        out.push("- ");
        start = at + 1;
    }
    push_source(out, (bytes, start, bytes.len()), Reading::Literal, Escapes::Markup);
    out.push("-->");
}

/// Adds whitespace, or an XML declaration like the input's that is true of the output.
pub fn push_prolog(out: &mut Buffer, source: &str) {
    if !source.starts_with('<') {
        return out.push(&source.replace('\x0C', " "));
    }
    let value_of = |name: &str| source.split_once(name)?.1.split(['"', '\'']).nth(1);
    out.push("<?xml version=\"1.0\"");
    if let Some(label) = value_of("encoding") {
        let label = if label.eq_ignore_ascii_case("utf-8") { label } else { "UTF-8" };
        [" encoding=\"", label, "\""].iter().for_each(|part| out.push(part));
    }
    if let Some(answer @ ("yes" | "no")) = value_of("standalone") {
        [" standalone=\"", answer, "\""].iter().for_each(|part| out.push(part));
    }
    out.push("?>");
}

/// Adds a doctype, with the identifiers of this one if XML allows them.
pub fn push_doctype(out: &mut Buffer, Doctype { public_id, system_id, .. }: &Doctype<'_>) {
    let is_plain = |id: &&str| {
        id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" \n-'()+,./:=?;!*@$_%".contains(&byte))
    };
    let is_url = |id: &&str| id.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"<>[".contains(&byte));
    let parts: &[&str] = match (public_id.as_deref(), system_id.as_deref().filter(is_url)) {
        (Some(public), Some(system)) if is_plain(&public) => &[" PUBLIC \"", public, "\" \"", system, "\""],
        (None, Some(system)) => &[" SYSTEM \"", system, "\""],
        _ => &[],
    };
    ["<!DOCTYPE html"].iter().chain(parts).chain(&[">"]).for_each(|part| out.push(part));
}

/// Whether a name is ASCII, and valid as it is, with no prefix.
#[inline(always)]
pub fn is_simple_name(name: &[u8]) -> bool {
    static FOLLOWS: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte < 0x80 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_');
            byte += 1;
        }
        table
    };
    name.first().is_some_and(|&first| first >= b'A') && name.iter().all(|&byte| FOLLOWS[usize::from(byte)])
}

/// Parsers that follow editions of XML before the fifth take fewer characters in names than it does. These
/// letters are the ones of the large scripts that all of them take.
fn is_name_character(character: char, is_first: bool) -> bool {
    match character {
        '0'..='9' | '-' | '.' => !is_first,
        'A'..='Z' | 'a'..='z' | '_' | 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='ı' => true,
        'Α'..='Ρ' | 'Σ'..='ώ' | 'А'..='я' | 'ぁ'..='ゔ' | 'ァ'..='ヺ' | '一'..='龥' | '가'..='힣' => {
            true
        }
        _ => false,
    }
}

/// Adds a name without a prefix. Each character that cannot stand in one becomes `U` and six hex digits;
/// the names of HTML input are in lower case, so no two become the same.
pub fn push_name(out: &mut Buffer, name: &str) {
    for (at, character) in name.char_indices() {
        if is_name_character(character, at == 0) {
            out.push(character.encode_utf8(&mut [0; 4]));
        } else {
            out.push(&format!("U{:06X}", u32::from(character)));
        }
    }
}

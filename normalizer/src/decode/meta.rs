//! What a `<meta>` tag or an XML declaration says about the encoding.

use std::ops::Range;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, X_USER_DEFINED};

use super::Encoding;
use crate::event::Item;
use crate::source::{Input, is_space};

/// The attributes that may name an encoding, in order of precedence.
pub const ATTRIBUTES: [&str; 2] = ["charset", "content"];

/// Where an attribute of a `<meta>` tag names an encoding, in its value.
pub fn label_in(input: &Input<'_>, tag: &Item<'_>, name: &str, value: &str) -> Option<Range<usize>> {
    let is_content_type = |pragma: &str| pragma.eq_ignore_ascii_case("content-type");
    match name {
        "charset" => Some(0..value.len()),
        "content" if tag.attribute(input, "http-equiv").as_deref().is_some_and(is_content_type) => {
            parameter(value, "charset")
        }
        _ => None,
    }
}

pub fn declared_by_tag(input: &Input<'_>, tag: &Item<'_>) -> Option<Encoding> {
    ATTRIBUTES.into_iter().find_map(|name| {
        let value = tag.attribute(input, name)?;
        declared(&value[label_in(input, tag, name, &value)?])
    })
}

/// Reads `<?xml version="1.0" encoding="…"?>` at the start of a text.
pub fn declared_by_xml(text: &str) -> Option<Encoding> {
    let (declaration, _) = text.strip_prefix("<?xml")?.split_once('>')?;
    declared(&declaration[parameter(declaration, "encoding")?])
}

fn declared(label: &str) -> Option<Encoding> {
    Encoding::for_label(label).map(|Encoding(named)| match named {
        // The label was readable as ASCII, so it is wrong.
        _ if named == UTF_16LE || named == UTF_16BE => Encoding(UTF_8),
        _ if named == X_USER_DEFINED => Encoding(WINDOWS_1252),
        _ => Encoding(named),
    })
}

/// The value in `name=value`.
/// <https://html.spec.whatwg.org/multipage/urls-and-fetching.html#extracting-character-encodings-from-meta-elements>
fn parameter(text: &str, name: &str) -> Option<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let rest = lower
        .match_indices(name)
        .find_map(|(at, _)| lower[at + name.len()..].trim_ascii_start().strip_prefix('='))?
        .trim_ascii_start();
    let start = text.len() - rest.len();
    match rest.chars().next()? {
        quote @ ('"' | '\'') => Some(start + 1..start + 1 + rest[1..].find(quote)?),
        _ => {
            let len = rest.bytes().position(|byte| is_space(byte) || byte == b';');
            Some(start..start + len.unwrap_or(rest.len()))
        }
    }
}

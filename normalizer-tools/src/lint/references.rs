//! Character references that do not say what their author meant.

use std::collections::HashMap;

use normalizer::{Event, presets};

use super::Problem;

/// The longest name that is taken for an attempt at a reference.
const LONGEST: usize = 32;
/// For how many names of one source a near one is looked for.
const MAX_SUGGESTIONS: usize = 32;

#[derive(Default)]
pub struct References<'a> {
    /// What is wrong with each reference that has been seen, with the code.
    known: HashMap<&'a str, Option<(&'static str, String)>>,
    suggestions: usize,
}

impl<'a> References<'a> {
    /// Checks text, or an attribute's value, that begins at `offset`.
    pub fn check(&mut self, text: &'a str, offset: usize, is_value: bool, problems: &mut Vec<Problem>) {
        for at in memchr::memchr_iter(b'&', text.as_bytes()) {
            let name = text[at + 1..].bytes().take(LONGEST).enumerate();
            let len = 1 + name
                .take_while(|&(index, byte)| byte.is_ascii_alphanumeric() || (index, byte) == (0, b'#'))
                .count();
            let has_semicolon = text[at + len..].starts_with(';');
            // In a URL, `&copy=1` is a parameter.
            if len == 1 || is_value && !has_semicolon {
                continue;
            }
            let reference = &text[at..at + len + usize::from(has_semicolon)];
            let fault =
                self.known.entry(reference).or_insert_with(|| fault(reference, &mut self.suggestions));
            if let Some((code, message)) = fault {
                problems.push(Problem::new(offset + at..offset + at + reference.len(), code, &*message));
            }
        }
    }
}

fn fault(reference: &str, suggestions: &mut usize) -> Option<(&'static str, String)> {
    let read = read(reference);
    match reference.strip_suffix(';') {
        None if read == reference => None,
        None => {
            Some(("missing-semicolon", format!("{reference} lacks its semicolon, and is read as {read}")))
        }
        Some(_) if is_whole(&read) => None,
        Some(start) => {
            *suggestions += 1;
            let near = (*suggestions <= MAX_SUGGESTIONS && !start.starts_with("&#"))
                .then(|| nearest(&start[1..]))
                .flatten();
            let advice = near.map(|name| format!("; did you mean &{name};?")).unwrap_or_default();
            Some(("unknown-reference", format!("{reference} is no character reference{advice}")))
        }
    }
}

/// Whether this is what a whole reference reads as: none leaves more than `;` of its name.
fn is_whole(read: &str) -> bool {
    read == ";" || !read.ends_with([';', '\u{FFFD}'])
}

fn read(source: &str) -> String {
    let mut read = String::new();
    // A reference is within every limit.
    let _ = presets::WHATWG.options().context("body").events(source, &mut |event: Event<'_>| {
        if let Event::Text(text) = event {
            read += &text.text();
        }
    });
    read
}

/// A name that is one slip of the hand away. The likelier slips come first.
fn nearest(name: &str) -> Option<String> {
    let places = || (0..name.len()).rev();
    let letters = || places().flat_map(|at| ('a'..='z').map(move |letter| (at, letter)));
    let swapped = places()
        .skip(1)
        .map(|at| [&name[..at], &name[at + 1..at + 2], &name[at..=at], &name[at + 2..]].concat());
    let shorter = places().map(|at| [&name[..at], &name[at + 1..]].concat());
    let longer = letters().map(|(at, letter)| format!("{}{letter}{}", &name[..=at], &name[at + 1..]));
    let other = letters().map(|(at, letter)| format!("{}{letter}{}", &name[..at], &name[at + 1..]));
    let mut near =
        [name.to_ascii_lowercase()].into_iter().chain(swapped).chain(longer).chain(shorter).chain(other);
    near.find(|near| is_whole(&read(&format!("&{near};"))))
}

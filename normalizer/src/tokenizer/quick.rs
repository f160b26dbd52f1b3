//! The loop that reads most of a page.
//!
//! It takes the tags and text that lie whole in the scanner's window, where reading needs no test for the
//! end of the input. At anything else it stops, and [`Tokenizer::next`] reads that token from its start.

use normalizer_rules::tables::attribute_bit;

use super::scan::{Scanner, Source as _, Stop, WINDOW, Window};
use super::tag::{NORMAL, Progress, TagReader, lost_in_value, lower_word, name_of};
use super::text::lost_in_text;
use super::{Pending, Tokenizer};
use crate::input::Input;
use crate::item::{Attr, Item, Name, flag};

/// Takes tokens as they are read. A method for a tag returns whether reading may go on.
pub trait Receiver<'i> {
    fn input(&mut self) -> &mut Input<'i>;

    /// The id of the name that the next end tag most likely has.
    fn likely_end(&self) -> u32;

    /// Whether it wants to pass over tokens by itself, from the start tag that comes next.
    fn may_skim(&mut self) -> bool;

    /// Does that, and returns the position that it came to.
    fn skim(&mut self, scanner: &mut Scanner, from: usize) -> usize;

    fn start_tag(&mut self, tag: Item<'_>) -> bool;

    fn end_tag(&mut self, tag: Item<'_>) -> bool;

    fn text(&mut self, text: Item<'_>);
}

impl Tokenizer {
    /// Reads tokens for as long as they are ordinary. Returns the name of the tag that the receiver stopped
    /// at, if it did. No tag that this reads is longer than [`Self::LONGEST_QUICK`].
    #[inline(always)]
    pub fn read_quickly<'i>(&mut self, receiver: &mut impl Receiver<'i>) -> Option<Name> {
        'window: while self.pending == Pending::Nothing {
            let input = receiver.input();
            let mut at = self.scanner.cover(input.text.as_bytes(), self.position);
            let (window, tags, offset) =
                (&self.scanner.window, &mut self.tags, input.base + self.scanner.origin);
            let mut stopped_at = None;
            while at < WINDOW {
                let [first, second, third, ..] = window.word(at);
                let end = if first != b'<' {
                    let Some((end, flags)) = text(window, at) else { break };
                    receiver.text(Item::new(Name::NONE, flags, offset + at, offset + end));
                    end
                } else if second == b'/' {
                    let likely = receiver.likely_end();
                    let Some((name, end, flags)) = likely_end_tag(window, receiver.input(), at, likely)
                        .or_else(|| {
                            third
                                .is_ascii_alphabetic()
                                .then(|| tags.end_tag_in(window, receiver.input(), at))?
                        })
                    else {
                        break;
                    };
                    if !receiver.end_tag(Item::new(name, flags, offset + at, offset + end)) {
                        (at, stopped_at) = (end, Some(name));
                        break;
                    }
                    end
                } else if receiver.may_skim() {
                    let from = self.scanner.origin + at;
                    self.position = receiver.skim(&mut self.scanner, from);
                    continue 'window;
                } else {
                    let Some((name_end, end, flags)) =
                        second.is_ascii_alphabetic().then(|| start_tag(window, tags, at)).flatten()
                    else {
                        break;
                    };
                    let name = name_of(
                        receiver.input(),
                        window.rest(at + 1),
                        name_end - at - 1,
                        flags & flag::VERBATIM == 0,
                    );
                    let tag = Item {
                        attributes: &tags.attributes,
                        ..Item::new(name, flags, offset + at, offset + end)
                    };
                    if !receiver.start_tag(tag) {
                        (at, stopped_at) = (end, Some(name));
                        break;
                    }
                    end
                };
                at = end;
            }
            self.position = self.scanner.origin + at;
            if at < WINDOW || stopped_at.is_some() {
                return stopped_at;
            }
        }
        None
    }

    pub const LONGEST_QUICK: usize = 2 * WINDOW;
}

/// The end and the flags of a run of text that a tag follows.
#[inline(always)]
pub fn text(window: &Window, mut at: usize) -> Option<(usize, u16)> {
    let mut flags = flag::PLAIN_TEXT;
    loop {
        at = window.stop(Stop::Text, at)?;
        let ahead = window.word(at);
        if let [b'<', next, after, ..] = ahead {
            let is_markup = next.is_ascii_alphabetic() | (next == b'/') & (after != 0) | (next == b'!');
            return is_markup.then_some((at, flags));
        }
        if ahead[0] == 0 {
            return None;
        }
        flags &= !lost_in_text(&ahead);
        at += 1;
    }
}

/// Most end tags close the current element, and comparing with its name is cheaper than looking one up.
#[inline(always)]
pub fn likely_end_tag(window: &Window, input: &Input<'_>, at: usize, id: u32) -> Option<(Name, usize, u16)> {
    let entry = input.tables.names.entries.get(id as usize)?;
    let (len, word) = (entry.spelling.len(), u64::from_le_bytes(window.word(at + 2)));
    let is_it =
        |word: u64| (word ^ (entry.word | u64::from(b'>') << (len % 8 * 8))) << (56 - len % 8 * 8) == 0;
    let is_long = || {
        window
            .rest(at + 2)
            .strip_prefix(input.tables.bytes(entry.spelling))
            .is_some_and(|rest| rest.starts_with(b">"))
    };
    let flags = match len {
        ..8 if is_it(word) => flag::VERBATIM,
        ..8 if is_it(lower_word(word)) => 0,
        8.. if is_long() => flag::VERBATIM,
        _ => return None,
    };
    Some((Name { id, kind: entry.html, roles: entry.roles }, at + len + 3, flags))
}

/// The end of a comment that is in normal form, and is plainly so.
pub fn normal_comment(window: &Window, start: usize) -> Option<usize> {
    let mut at = start + "<!--".len();
    let [b'<', b'!', b'-', b'-', ..] = window.word(start) else { return None };
    loop {
        at = window.stop(Stop::Text, at)?;
        match window.word(at - 2) {
            [b'-', b'-', b'>', ..] => return (at >= start + "<!----".len()).then_some(at + 1),
            [_, b'!', b'>', ..] | [_, _, b'\r' | 0, ..] => return None,
            _ => at += 1,
        }
    }
}

/// The part of a start tag that is in normal form. Offsets are in the window.
pub struct NormalPart {
    pub name_end: usize,
    pub end: usize,
    seen: u64,
    /// Two of its attributes may have the same name.
    pub may_repeat: bool,
}

#[inline(always)]
pub fn normal_tag(window: &Window, start: usize, mut on_attribute: impl FnMut(Attr)) -> Option<NormalPart> {
    let name_end = window.stop(Stop::LowerName, start + 1)?;
    let (mut at, [mut next, mut first, ..]) = (name_end, window.word(name_end));
    let (mut seen, mut repeated) = (0_u64, 0);
    'attributes: while next == b' ' {
        let equals = window.stop(Stop::LowerName, at + 1)?;
        let ([last, b'=', b'"', ..], true) = (window.word(equals - 1), equals > at + 1) else { break };
        let (mut quote, mut flags) = (window.stop(Stop::Value, equals + 2)?, NORMAL);
        while window.word(quote)[0] != b'"' {
            flags &= !lost_in_value(&window.word(quote));
            if flags & Attr::PLAIN_VALUE == 0 {
                break 'attributes;
            }
            quote = window.stop(Stop::Value, quote + 1)?;
        }
        let bit = attribute_bit(first, last, equals - at - 1);
        repeated |= seen & 1 << bit;
        seen |= 1 << bit;
        let [name_start, name_end, value_start, value_end] =
            [at + 1, equals, equals + 2, quote].map(|at| (at - start) as u32);
        on_attribute(Attr { name_start, name_end, value_start, value_end, flags, bit, spelling: 0 });
        (at, [_, next, first, ..]) = (quote + 1, window.word(quote));
    }
    Some(NormalPart { name_end, end: at, seen, may_repeat: repeated != 0 })
}

/// Reads a start tag: where its name ends, where it ends, and its flags. The normal part is usually all of
/// it; the standard's states read the rest.
#[inline(never)]
fn start_tag(window: &Window, tags: &mut TagReader, start: usize) -> Option<(usize, usize, u16)> {
    tags.attributes.clear();
    let NormalPart { name_end, end, seen, may_repeat } =
        normal_tag(window, start, |attr| tags.attributes.push(attr))?;
    if window.word(end)[0] == b'>' && !may_repeat {
        return Some((name_end, end + 1, flag::VERBATIM));
    }
    tags.start_tag_in(window, start, Progress::after_normal(name_end - start, end - start, seen, may_repeat))
}

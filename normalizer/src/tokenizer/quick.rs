//! The loop that reads most of a page.
//!
//! It takes the tags and text that lie whole in the scanner's window, where reading needs no test for the
//! end of the input. At anything else it stops, and [`Tokenizer::next`] reads that token from its start.

use normalizer_rules::tables::attribute_bit;

use super::scan::{Source as _, Stop, WINDOW, Window};
use super::tag::{NORMAL, Progress, name_of};
use super::text::lost_in_text;
use super::{Pending, Tokenizer};
use crate::input::Input;
use crate::item::{Attr, Item, Name, flag};

/// Takes tokens as they are read. A method for a tag returns whether reading may go on.
pub trait Receiver<'i> {
    fn input(&mut self) -> &mut Input<'i>;

    /// The id of the name that the next end tag most likely has.
    fn likely_end(&self) -> u32;

    fn start_tag(&mut self, tag: Item<'_>) -> bool;

    fn end_tag(&mut self, tag: Item<'_>) -> bool;

    fn text(&mut self, text: Item<'_>);
}

impl Tokenizer {
    /// Reads tokens for as long as they are ordinary. Returns the name of the tag that the receiver stopped
    /// at, if it did. No tag that this reads is longer than [`Self::LONGEST_QUICK`].
    #[inline(always)]
    pub fn read_quickly<'i>(&mut self, receiver: &mut impl Receiver<'i>) -> Option<Name> {
        while self.pending == Pending::Nothing {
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
fn text(window: &Window, mut at: usize) -> Option<(usize, u16)> {
    let mut flags = flag::VERBATIM | flag::DECODED;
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
fn likely_end_tag(window: &Window, input: &Input<'_>, at: usize, id: u32) -> Option<(Name, usize, u16)> {
    let entry = input.tables.names.entries.get(id as usize)?;
    let (len, word) = (entry.spelling.len(), u64::from_le_bytes(window.word(at + 2)));
    let differences = (word ^ (entry.word | u64::from(b'>') << (len % 8 * 8))) << (56 - len % 8 * 8);
    let name = Name { id, kind: entry.html, roles: entry.roles };
    (differences == 0 && len < 8).then_some((name, at + len + 3, flag::VERBATIM))
}

/// Reads a start tag: where its name ends, where it ends, and its flags. This takes the part that is in
/// normal form, which is usually all of it, and leaves the rest to the standard's states.
#[inline(never)]
fn start_tag(window: &Window, tags: &mut super::tag::TagReader, start: usize) -> Option<(usize, usize, u16)> {
    let name_end = window.stop(Stop::LowerName, start + 1)?;
    let (mut at, [mut next, mut first, ..]) = (name_end, window.word(name_end));
    let (mut seen, mut repeated) = (0_u64, 0);
    tags.attributes.clear();
    while next == b' ' {
        let equals = window.stop(Stop::LowerName, at + 1)?;
        let [last, b'=', b'"', ..] = window.word(equals - 1) else { break };
        let quote = window.stop(Stop::Value, equals + 2)?;
        let ([b'"', after, next_first, ..], true) = (window.word(quote), equals > at + 1) else { break };
        let bit = attribute_bit(first, last, equals - at - 1);
        repeated |= seen & 1 << bit;
        seen |= 1 << bit;
        let offset = |at: usize| (at - start) as u32;
        let (name_start, name_end, value_start, value_end) =
            (offset(at + 1), offset(equals), offset(equals + 2), offset(quote));
        tags.attributes.push(Attr {
            name_start,
            name_end,
            value_start,
            value_end,
            flags: NORMAL,
            bit,
            spelling: 0,
        });
        (at, next, first) = (quote + 1, after, next_first);
    }
    if next == b'>' && repeated == 0 {
        return Some((name_end, at + 1, flag::VERBATIM));
    }
    tags.start_tag_in(
        window,
        start,
        Progress::after_normal(name_end - start, at - start, seen, repeated != 0),
    )
}

//! Counts characters by Unicode class, before and after the paper's cleaning, in one pass.

use derive_more::AddAssign;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use serde::Serialize;
use unicode_general_category::get_general_category;

/// Characters by Unicode general category. The ten classes add up to `total`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, AddAssign, Serialize)]
#[non_exhaustive]
pub struct Characters {
    /// All characters.
    pub total: u64,
    /// Category L.
    pub letter: u64,
    /// Category M.
    pub mark: u64,
    /// Category N.
    pub number: u64,
    /// Category P.
    pub punctuation: u64,
    /// Category S.
    pub symbol: u64,
    /// U+000A.
    pub newline: u64,
    /// U+000D.
    pub carriage_return: u64,
    /// U+0009.
    pub tab: u64,
    /// U+0020.
    pub space: u64,
    /// The rest of categories C and Z.
    pub other: u64,
}

impl Characters {
    /// The characters that cleaning leaves as they are.
    fn visible(&self) -> u64 {
        self.letter + self.mark + self.number + self.punctuation + self.symbol
    }
}

/// The counts of `text` as it is, and as it would be after cleaning.
///
/// Cleaning removes class `other`, turns each run of white space into one space, and trims both ends. So
/// what remains is the visible characters, and one space between each two words.
pub(super) fn count(text: &str) -> (Characters, Characters) {
    let mut tally = Tally { raw: Characters::default(), words: 0, after_space: true };
    dispatch!(Level::new(), simd => tally.add_text(simd, text));
    let Tally { mut raw, words, .. } = tally;
    raw.total = raw.visible() + raw.newline + raw.carriage_return + raw.tab + raw.space + raw.other;
    let space = words.saturating_sub(1);
    let total = raw.visible() + space;
    (raw, Characters { total, space, newline: 0, carriage_return: 0, tab: 0, other: 0, ..raw })
}

struct Tally {
    raw: Characters,
    words: u64,
    /// Whether no visible character has come since the last white space.
    after_space: bool,
}

impl Tally {
    #[inline(always)]
    fn add_text<S: Simd>(&mut self, simd: S, text: &str) {
        let (blocks, tail) = text.as_bytes().as_chunks::<64>();
        for (index, block) in blocks.iter().enumerate() {
            self.add_block(simd, block, text, index * 64);
        }
        // A continuation byte belongs to no class, which makes it the padding.
        let mut last = [0x80; 64];
        last[..tail.len()].copy_from_slice(tail);
        self.add_block(simd, &last, text, blocks.len() * 64);
    }

    /// ASCII is counted by bit masks, one bit a byte. A test holds them to the library's categories.
    #[inline(always)]
    fn add_block<S: Simd>(&mut self, simd: S, block: &[u8; 64], text: &str, offset: usize) {
        let bytes = u8x64::from_slice(simd, block);
        let folded = bytes | 0x20;
        let letter = within(folded, b'a', b'z').to_bitmask();
        let number = within(bytes, b'0', b'9').to_bitmask();
        let symbol = within(bytes, b'<', b'>') | bytes.simd_eq(b'$') | bytes.simd_eq(b'+');
        let symbol = (symbol | folded.simd_eq(b'~') | bytes.simd_eq(b'`') | bytes.simd_eq(b'|')).to_bitmask();
        let newline = bytes.simd_eq(b'\n').to_bitmask();
        let carriage_return = bytes.simd_eq(b'\r').to_bitmask();
        let tab = bytes.simd_eq(b'\t').to_bitmask();
        let space = bytes.simd_eq(b' ').to_bitmask();
        let white = newline | carriage_return | tab | space;
        let mut visible = within(bytes, b'!', b'~').to_bitmask();

        let ones = |mask: u64| u64::from(mask.count_ones());
        self.raw.letter += ones(letter);
        self.raw.number += ones(number);
        self.raw.symbol += ones(symbol);
        self.raw.punctuation += ones(visible & !(letter | number | symbol));
        self.raw.newline += ones(newline);
        self.raw.carriage_return += ones(carriage_return);
        self.raw.tab += ones(tab);
        self.raw.space += ones(space);

        let rest = !(visible | white);
        if rest != 0 {
            visible |= self.add_by_category(text, offset, rest & !within(bytes, 0x80, 0xbf).to_bitmask());
        }
        // Adding carries the bit after each white space through whatever is neither white nor visible.
        let neither = !(visible | white);
        let (landings, carried) = neither.overflowing_add(white << 1 | u64::from(self.after_space));
        self.words += ones(landings & visible);
        self.after_space = carried || white >> 63 == 1;
    }

    /// Counts the characters that start at the bits of `starts`, and returns those that are visible.
    fn add_by_category(&mut self, text: &str, offset: usize, mut starts: u64) -> u64 {
        let mut visible = starts;
        while starts != 0 {
            let bit = starts.trailing_zeros();
            starts &= starts - 1;
            let character = text[offset + bit as usize..].chars().next().unwrap_or_default();
            match get_general_category(character).abbreviation().as_bytes()[0] {
                b'L' => self.raw.letter += 1,
                b'M' => self.raw.mark += 1,
                b'N' => self.raw.number += 1,
                b'P' => self.raw.punctuation += 1,
                b'S' => self.raw.symbol += 1,
                _ => {
                    self.raw.other += 1;
                    visible &= !(1 << bit);
                }
            }
        }
        visible
    }
}

#[inline(always)]
fn within<S: Simd>(bytes: u8x64<S>, first: u8, last: u8) -> fearless_simd::mask8x64<S> {
    (bytes - first).simd_le(last - first)
}

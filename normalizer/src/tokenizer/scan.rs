//! Finding the next byte that matters, with SIMD.
//!
//! A window of the input is classified once into bit masks. A search is then a load, a shift and a
//! count of zeros, and only the classifying depends on the processor.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x64};

const WINDOW: usize = 2048;
const BLOCK: usize = 64;
/// One block more than the window, so that a word can be read at any of its positions.
const MASK_BYTES: usize = (WINDOW + BLOCK) / 8;

/// What a search stops at. Each also stops at NUL and at the end of the input.
#[derive(Clone, Copy)]
pub enum Stop {
    /// `<`, `>`, `&`, CR, and the first byte of a no-break space.
    Text,
    /// Those and quotes.
    Value,
    /// Controls, space, `/`, `>` and `=`.
    Name,
    /// Those and capitals.
    LowerName,
}

pub struct Scanner {
    level: Level,
    origin: usize,
    /// Searches may start this far from `origin`.
    reach: usize,
    masks: [[u8; MASK_BYTES]; 4],
}

impl Scanner {
    pub fn new(level: Level) -> Self {
        Self { level, origin: 0, reach: 0, masks: [[0; MASK_BYTES]; 4] }
    }

    /// The input has changed.
    #[inline]
    pub fn forget(&mut self) {
        self.reach = 0;
    }

    /// The first stop at or after `from`, which is at most the length; the length if there is none.
    #[inline(always)]
    pub fn find(&mut self, stop: Stop, bytes: &[u8], from: usize) -> usize {
        let offset = from.wrapping_sub(self.origin);
        if offset < self.reach {
            let word = self.word(stop, offset);
            if word != 0 {
                return from + word.trailing_zeros() as usize;
            }
        }
        self.find_far(stop, bytes, from)
    }

    /// At least 56 bits of a mask, from an offset in the window on.
    #[inline(always)]
    fn word(&self, stop: Stop, offset: usize) -> u64 {
        let mask = &self.masks[stop as usize][offset % WINDOW / 8..];
        mask.first_chunk().map_or(0, |word| u64::from_le_bytes(*word)) >> (offset % 8)
    }

    #[inline(never)]
    fn find_far(&mut self, stop: Stop, bytes: &[u8], mut from: usize) -> usize {
        loop {
            if from >= bytes.len() {
                return bytes.len();
            }
            if from.wrapping_sub(self.origin) >= self.reach {
                self.origin = from;
                self.reach = WINDOW.min(bytes.len() + 1 - from);
                dispatch!(self.level, simd => classify(simd, &bytes[from..], &mut self.masks));
            }
            while from - self.origin < self.reach {
                let word = self.word(stop, from - self.origin);
                if word != 0 {
                    return from + word.trailing_zeros() as usize;
                }
                from += 56;
            }
        }
    }

    /// The next `</` or `<!`, or a `<` that is the last byte. Scripts are long and have few of them, so they
    /// are searched without masks.
    pub fn find_script_markup(&self, bytes: &[u8], from: usize) -> Option<usize> {
        let skipped = dispatch!(self.level, simd => skip_script(simd, &bytes[from..]));
        let mut openers = memchr::memchr_iter(b'<', &bytes[from + skipped..]).map(|at| from + skipped + at);
        openers.find(|&at| matches!(bytes.get(at + 1), None | Some(b'/' | b'!')))
    }
}

#[inline(always)]
fn text_stops<S: Simd, V: SimdInt<S, Element = u8>>(v: V) -> V::Mask {
    (v | 2).simd_eq(b'>') | v.simd_eq(b'&') | v.simd_eq(b'\r') | v.simd_eq(0) | v.simd_eq(0xC2)
}

#[inline(always)]
fn classify<S: Simd>(simd: S, bytes: &[u8], masks: &mut [[u8; MASK_BYTES]; 4]) {
    let (blocks, rest) = bytes[..bytes.len().min(WINDOW + BLOCK)].as_chunks::<BLOCK>();
    for (index, block) in blocks.iter().enumerate() {
        classify_block(simd, block, masks, index);
    }
    if blocks.len() < MASK_BYTES / 8 {
        // The padding is NUL, which stops every search at the end of the input.
        let mut padded = [0; BLOCK];
        padded[..rest.len()].copy_from_slice(rest);
        classify_block(simd, &padded, masks, blocks.len());
    }
}

#[inline(always)]
fn classify_block<S: Simd>(simd: S, block: &[u8; BLOCK], masks: &mut [[u8; MASK_BYTES]; 4], index: usize) {
    let v = u8x64::from_slice(simd, block);
    let text = text_stops(v);
    let value = text | v.simd_eq(b'"') | v.simd_eq(b'\'');
    let name = v.simd_le(b' ') | v.simd_eq(b'/') | (v - b'=').simd_le(1);
    let lower_name = name | (v - b'A').simd_le(b'Z' - b'A');
    let bits = [text.to_bitmask(), value.to_bitmask(), name.to_bitmask(), lower_name.to_bitmask()];
    for (mask, bits) in masks.iter_mut().zip(bits) {
        mask.as_chunks_mut().0[index] = bits.to_le_bytes();
    }
}

/// How many bytes surely hold no `</` or `<!`.
#[inline(always)]
fn skip_script<S: Simd>(simd: S, bytes: &[u8]) -> usize {
    let mut at = 0;
    while let Some(block) = bytes[at..].first_chunk::<{ BLOCK + 1 }>() {
        let (this, next) = (u8x64::from_slice(simd, &block[..BLOCK]), u8x64::from_slice(simd, &block[1..]));
        let found = (this.simd_eq(b'<') & (next.simd_eq(b'/') | next.simd_eq(b'!'))).to_bitmask();
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += BLOCK;
    }
    at
}

/// The first [`Stop::Text`] or `"` in `from..to`, or `to`. It is for the writer, which has no masks.
#[inline(always)]
pub fn find_escapable(bytes: &[u8], mut from: usize, to: usize) -> usize {
    let first_in = |block: &[u8; 16]| {
        dispatch!(Level::baseline(), simd => {
            let v = u8x16::from_slice(simd, block);
            (text_stops(v) | v.simd_eq(b'"')).to_bitmask()
        })
    };
    while from < to {
        let found = match bytes[from..].first_chunk() {
            Some(block) => first_in(block),
            None => {
                let mut padded = [0; 16];
                padded[..bytes.len() - from].copy_from_slice(&bytes[from..]);
                first_in(&padded)
            }
        };
        if found != 0 {
            return to.min(from + found.trailing_zeros() as usize);
        }
        from += 16;
    }
    to
}

//! Finding the next byte that matters, with SIMD.
//!
//! A window of the input is classified once into bit masks. A search is then a load, a shift and a
//! count of zeros, and only the classifying depends on the processor.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::item::flag;

/// Offsets in a window are taken modulo this, which spares a test of their bounds.
pub const WINDOW: usize = 8192;
const BLOCK: usize = 64;
/// How much of the input a window holds. A block of NUL follows.
const CAPACITY: usize = WINDOW - BLOCK;

/// What a search stops at. Each also stops at NUL, and so at the end of the window.
#[derive(Clone, Copy)]
pub enum Stop {
    /// `<`, `>`, `&`, and the first byte of a no-break space.
    Text,
    /// Those, quotes and CR.
    Value,
    /// Controls, space, `/`, `>` and `=`.
    Name,
    /// Those and capitals.
    LowerName,
}

/// A copy of a part of the input, and its masks. Both have room to read a word at any offset.
#[repr(C, align(64))]
pub struct Window {
    bytes: [u8; WINDOW + BLOCK],
    masks: [[u8; (WINDOW + BLOCK) / 8]; 4],
    has_cr: bool,
}

impl Window {
    /// The flags of text in it that has no stop. Text is not searched for CR, so all may have one if any does.
    #[inline(always)]
    pub fn text_flags(&self) -> u16 {
        flag::VERBATIM | if self.has_cr { flag::HAS_CR } else { flag::DECODED }
    }

    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.bytes[at]
    }

    /// The eight bytes at an offset. Those after a NUL may be left from an earlier window.
    #[inline(always)]
    pub fn word(&self, at: usize) -> [u8; 8] {
        self.bytes[at..at + 8].try_into().unwrap_or_default()
    }

    #[inline(always)]
    pub fn rest(&self, at: usize) -> &[u8] {
        &self.bytes[at..]
    }

    /// The first stop at or after `from`, which must not be past the end of the window.
    #[inline(always)]
    pub fn stop(&self, stop: Stop, mut from: usize) -> usize {
        let mut bits = self.bits(stop, from);
        while bits == 0 {
            std::hint::cold_path();
            from += 56;
            bits = self.bits(stop, from);
        }
        (from + bits.trailing_zeros() as usize) % WINDOW
    }

    /// At least 56 bits of a mask.
    #[inline(always)]
    fn bits(&self, stop: Stop, from: usize) -> u64 {
        let mask = &self.masks[stop as usize][from % WINDOW / 8..];
        mask.first_chunk().map_or(0, |word| u64::from_le_bytes(*word)) >> (from % 8)
    }

    /// The first offset at or after `from` whose byte is not one to skip. NUL must not be.
    #[inline(always)]
    pub fn skip(&self, mut from: usize, skips: impl Fn(u8) -> bool) -> usize {
        while skips(self.byte(from)) {
            from += 1;
        }
        from % WINDOW
    }
}

pub struct Scanner {
    pub level: Level,
    /// Where the window starts in the input at hand.
    pub origin: usize,
    pub window: Window,
}

impl Scanner {
    /// An origin that no position is near.
    const NOWHERE: usize = usize::MAX / 2;

    pub fn new(level: Level) -> Self {
        let window = Window { bytes: [0; _], masks: [[0; _]; _], has_cr: false };
        Self { level, origin: Self::NOWHERE, window }
    }

    /// The input has changed.
    #[inline]
    pub fn forget(&mut self) {
        self.origin = Self::NOWHERE;
    }

    /// Moves the window, if need be, so that it has a position, which is at most the length. Returns its offset there.
    #[inline]
    pub fn cover(&mut self, bytes: &[u8], position: usize) -> usize {
        if position.wrapping_sub(self.origin) >= CAPACITY {
            self.move_to(bytes, position);
        }
        position - self.origin
    }

    /// Whether a token at this offset may have failed to be read only because the window ends soon after.
    #[inline]
    pub fn may_cut(&self, bytes: &[u8], offset: usize) -> bool {
        offset >= CAPACITY - 1024 && self.origin + CAPACITY < bytes.len()
    }

    #[inline(never)]
    pub fn move_to(&mut self, bytes: &[u8], position: usize) {
        self.origin = position;
        dispatch!(self.level, simd => classify(simd, &bytes[position..], &mut self.window));
    }

    /// The first stop at or after `from`; the length if there is none.
    #[inline]
    pub fn find(&mut self, stop: Stop, bytes: &[u8], mut from: usize) -> usize {
        while from < bytes.len() {
            let offset = self.cover(bytes, from);
            let found = self.window.stop(stop, offset);
            from = self.origin + found;
            if found < CAPACITY {
                break;
            }
        }
        from.min(bytes.len())
    }
}

#[inline(always)]
pub fn text_stops<S: Simd, V: SimdInt<S, Element = u8>>(v: V) -> V::Mask {
    (v | 2).simd_eq(b'>') | v.simd_eq(b'&') | v.simd_eq(0) | v.simd_eq(0xC2)
}

#[inline(always)]
fn classify<S: Simd>(simd: S, bytes: &[u8], window: &mut Window) {
    let (blocks, rest) = bytes[..bytes.len().min(CAPACITY)].as_chunks::<BLOCK>();
    let mut returns = 0;
    for (index, block) in blocks.iter().enumerate() {
        #[cfg(target_arch = "x86_64")]
        if let (Some(sse2), Some(later)) = (simd.level().as_sse2(), bytes.get(index * BLOCK + CAPACITY)) {
            prefetch(sse2, later);
        }
        returns |= classify_block(simd, block, window, index);
    }
    let mut padded = [0; BLOCK];
    padded[..rest.len()].copy_from_slice(rest);
    window.has_cr = returns | classify_block(simd, &padded, window, blocks.len()) != 0;
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Reading in bursts is too irregular for the processor to fetch the next window by itself.
    #[inline(always)]
    fn prefetch(_sse2: Sse2, byte: &u8) {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
            std::ptr::from_ref(byte).cast(),
        );
    }
);

/// Returns the mask of its CRs.
#[inline(always)]
fn classify_block<S: Simd>(simd: S, block: &[u8; BLOCK], window: &mut Window, index: usize) -> u64 {
    let v = u8x64::from_slice(simd, block);
    window.bytes.as_chunks_mut().0[index] = *block;
    let (text, returns) = (text_stops(v), v.simd_eq(b'\r'));
    let value = text | returns | v.simd_eq(b'"') | v.simd_eq(b'\'');
    let name = v.simd_le(b' ') | v.simd_eq(b'/') | (v - b'=').simd_le(1);
    let lower_name = name | (v - b'A').simd_le(b'Z' - b'A');
    let bits = [text.to_bitmask(), value.to_bitmask(), name.to_bitmask(), lower_name.to_bitmask()];
    for (mask, bits) in window.masks.iter_mut().zip(bits) {
        mask.as_chunks_mut().0[index] = bits.to_le_bytes();
    }
    returns.to_bitmask()
}

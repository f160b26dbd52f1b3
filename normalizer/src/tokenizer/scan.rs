//! Finding the next byte that matters, with SIMD.
//!
//! A window of the input is classified once into bit masks. A search is then a load, a shift and a
//! count of zeros, and only the classifying depends on the processor.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x32, u8x32};

use crate::event::Flags;

/// Offsets in a window are taken modulo this, which spares a test of their bounds.
pub const WINDOW: usize = 8192;
/// The input is classified by cache lines.
const LINE: usize = 64;
/// How much of the input a window holds. A line of NUL follows.
const CAPACITY: usize = WINDOW - LINE;

/// What a search stops at. Each also stops at NUL, and so at the end of the window.
#[derive(Clone, Copy)]
pub enum Stop {
    /// `<`, `>`, `&`, and the first byte of a no-break space.
    Text,
    /// The stops of text, quotes and CR.
    Value,
    /// Controls, space, `/`, `>` and `=`.
    Name,
    /// The stops of a name, and capitals.
    LowerName,
}

/// A copy of a part of the input, and its masks. Both have room to read a word at any offset.
#[repr(C, align(64))]
pub struct Window {
    bytes: [u8; WINDOW + LINE],
    masks: [[u8; (WINDOW + LINE) / 8]; 4],
    has_cr: bool,
}

impl Window {
    #[cold]
    fn new() -> Box<Self> {
        Box::new(Self { bytes: [0; _], masks: [[0; _]; _], has_cr: false })
    }

    #[inline(never)]
    fn fill(&mut self, level: Level, bytes: &[u8]) {
        dispatch!(level, simd => classify(simd, bytes, self));
    }

    /// The flags of text in it that has no stop. Text is not searched for CR, so all may have one if any does.
    #[inline(always)]
    pub fn text_flags(&self) -> Flags {
        Flags::VERBATIM | if self.has_cr { Flags::HAS_CR } else { Flags::DECODED }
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
    origin: usize,
    /// Made when it is first needed.
    window: Option<Box<Window>>,
}

impl Default for Scanner {
    fn default() -> Self {
        Self { level: Level::new(), origin: Self::NO_ORIGIN, window: None }
    }
}

impl Scanner {
    /// An origin that no position is near.
    const NO_ORIGIN: usize = usize::MAX - WINDOW;

    /// A scanner for another input, with this one's window.
    #[inline(always)]
    pub fn renewed(&mut self) -> Self {
        Self { level: self.level, origin: Self::NO_ORIGIN, window: self.window.take() }
    }

    /// The input has changed.
    pub fn forget(&mut self) {
        self.origin = Self::NO_ORIGIN;
    }

    /// Moves the window, if need be, so that it has a position, which is at most the length. Returns the window
    /// and the position's offset in it.
    pub fn cover(&mut self, bytes: &[u8], position: usize) -> (&Window, usize) {
        let window = self.window.get_or_insert_with(Window::new);
        if position.wrapping_sub(self.origin) >= CAPACITY {
            self.origin = position;
            window.fill(self.level, &bytes[position..]);
        }
        (window, position - self.origin)
    }

    /// Whether a token at this offset may have failed to be read only because the window ends soon after.
    pub fn may_cut(&self, bytes: &[u8], offset: usize) -> bool {
        offset >= CAPACITY - 1024 && self.origin + CAPACITY < bytes.len()
    }

    /// The first stop of text at or after `from`; the length if there is none.
    pub fn find_text_stop(&mut self, bytes: &[u8], mut from: usize) -> usize {
        while from < bytes.len() {
            let (window, offset) = self.cover(bytes, from);
            let found = window.stop(Stop::Text, offset);
            from = self.origin + found;
            if found < CAPACITY {
                break;
            }
        }
        from.min(bytes.len())
    }
}

#[inline(always)]
fn classify<S: Simd>(simd: S, bytes: &[u8], window: &mut Window) {
    let (lines, rest) = bytes[..bytes.len().min(CAPACITY)].as_chunks::<LINE>();
    let mut returns = mask8x32::splat(simd, false);
    for (index, line) in lines.iter().enumerate() {
        #[cfg(target_arch = "x86_64")]
        if let (Some(sse2), Some(later)) = (simd.level().as_sse2(), bytes.get(index * LINE + CAPACITY)) {
            prefetch(sse2, later);
        }
        returns |= classify_half(simd, line, window, index, 0) | classify_half(simd, line, window, index, 1);
    }
    let mut padded = [0; LINE];
    padded[..rest.len()].copy_from_slice(rest);
    returns |= classify_half(simd, &padded, window, lines.len(), 0)
        | classify_half(simd, &padded, window, lines.len(), 1);
    window.has_cr = returns.any_true();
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

/// Which bytes of a block are among a few, no two of which have the same low four bits.
#[inline(always)]
fn among<S: Simd, const N: usize>(simd: S, block: u8x32<S>, bytes: [u8; N]) -> mask8x32<S> {
    // No byte equals the filler of its place, whose low bits are those of another.
    let mut by_low_bits: [u8; 32] = std::array::from_fn(|at| at as u8 ^ 1);
    for byte in bytes {
        (by_low_bits[usize::from(byte % 16)], by_low_bits[usize::from(byte % 16 + 16)]) = (byte, byte);
    }
    u8x32::from_slice(simd, &by_low_bits).swizzle_dyn_within_blocks(block & 0x0F).simd_eq(block)
}

/// Copies and classifies a half of the line that has an index. Returns the mask of its CRs.
#[inline(always)]
fn classify_half<S: Simd>(
    simd: S,
    line: &[u8; LINE],
    window: &mut Window,
    index: usize,
    half: usize,
) -> mask8x32<S> {
    let (block, index) = (&line.as_chunks::<32>().0[half], 2 * index + half);
    let v = u8x32::from_slice(simd, block);
    window.bytes.as_chunks_mut().0[index] = *block;
    let text = among(simd, v, [b'<', b'>', b'&', 0, 0xC2]);
    let value = text | among(simd, v, [b'"', b'\'', b'\r']);
    let name = v.simd_le(b' ') | among(simd, v, [b'/', b'=', b'>']);
    let lower_name = name | (v - b'A').simd_le(b'Z' - b'A');
    for (mask, stops) in window.masks.iter_mut().zip([text, value, name, lower_name]) {
        mask.as_chunks_mut().0[index] = (stops.to_bitmask() as u32).to_le_bytes();
    }
    v.simd_eq(b'\r')
}

//! Finding the next byte that matters, with SIMD.
//!
//! A window of the input is classified once into bit masks. A search is then a load, a shift and a
//! count of zeros, and only the classifying depends on the processor.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x32, u8x64};

pub const WINDOW: usize = 2048;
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

/// Where tokens are read from: the input, or just the classified window of it, which is faster to read.
/// `None` means that the source ends before the answer.
pub trait Source {
    /// The first stop at or after `from`, and the byte there.
    fn find(&mut self, stop: Stop, from: usize) -> Option<(usize, u8)>;

    fn byte(&self, at: usize) -> Option<u8>;

    /// Some of the bytes from a position on: at least eight, if there are that many.
    fn rest(&self, at: usize) -> &[u8];
}

/// A copy of a part of the input, and its masks. NUL follows the end of the input.
#[repr(C, align(64))]
pub struct Window {
    /// With room to read a word at the furthest stop.
    bytes: [u8; WINDOW + 2 * BLOCK],
    masks: [[u8; MASK_BYTES]; 4],
}

impl Window {
    /// At least 56 bits of a mask, from an offset under `WINDOW` on.
    #[inline(always)]
    fn bits(&self, stop: Stop, offset: usize) -> u64 {
        let mask = &self.masks[stop as usize][offset % WINDOW / 8..];
        mask.first_chunk().map_or(0, |word| u64::from_le_bytes(*word)) >> (offset % 8)
    }

    /// The eight bytes at a stop or just after one; zeros if that is too far.
    #[inline(always)]
    pub fn word(&self, at: usize) -> [u8; 8] {
        self.bytes.get(at..).and_then(<[u8]>::first_chunk).copied().unwrap_or_default()
    }

    /// The first stop at or after `from`, which may be NUL.
    #[inline(always)]
    pub fn stop(&self, stop: Stop, from: usize) -> Option<usize> {
        if from < WINDOW {
            let bits = self.bits(stop, from);
            if bits != 0 {
                return Some(from + bits.trailing_zeros() as usize);
            }
        }
        Some(self.far_stop(stop, from)).filter(|&at| at < WINDOW + BLOCK)
    }

    #[inline(never)]
    fn far_stop(&self, stop: Stop, from: usize) -> usize {
        let mut words = (from + 56..WINDOW).step_by(56).map(|at| (at, self.bits(stop, at)));
        words
            .find(|&(_, bits)| bits != 0)
            .map_or(usize::MAX, |(at, bits)| at + bits.trailing_zeros() as usize)
    }
}

/// A window cannot tell NUL from the end of the input, so it ends at either.
impl Source for &Window {
    #[inline(always)]
    fn find(&mut self, stop: Stop, from: usize) -> Option<(usize, u8)> {
        let at = self.stop(stop, from)?;
        Some((at, self.bytes[at])).filter(|&(_, byte)| byte != 0)
    }

    #[inline(always)]
    fn byte(&self, at: usize) -> Option<u8> {
        self.bytes[..WINDOW].get(at).copied().filter(|&byte| byte != 0)
    }

    #[inline(always)]
    fn rest(&self, at: usize) -> &[u8] {
        self.bytes.get(at..).unwrap_or_default()
    }
}

/// The whole input at hand, as a [`Source`].
pub struct Whole<'a> {
    pub scanner: &'a mut Scanner,
    pub bytes: &'a [u8],
}

impl Source for Whole<'_> {
    #[inline]
    fn find(&mut self, stop: Stop, from: usize) -> Option<(usize, u8)> {
        let at = self.scanner.find(stop, self.bytes, from);
        Some((at, *self.bytes.get(at)?))
    }

    #[inline]
    fn byte(&self, at: usize) -> Option<u8> {
        self.bytes.get(at).copied()
    }

    #[inline]
    fn rest(&self, at: usize) -> &[u8] {
        &self.bytes[at..]
    }
}

pub struct Scanner {
    level: Level,
    /// Where the window starts in the input at hand.
    pub origin: usize,
    pub window: Window,
}

impl Scanner {
    /// An origin that no position is near.
    const NOWHERE: usize = usize::MAX / 2;

    pub fn new(level: Level) -> Self {
        let window = Window { masks: [[0; MASK_BYTES]; 4], bytes: [0; WINDOW + 2 * BLOCK] };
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
        if position.wrapping_sub(self.origin) >= WINDOW {
            self.move_to(bytes, position);
        }
        position - self.origin
    }

    #[inline(never)]
    fn move_to(&mut self, bytes: &[u8], position: usize) {
        self.origin = position;
        dispatch!(self.level, simd => classify(simd, &bytes[position..], &mut self.window));
    }

    /// The first stop at or after `from`; the length if there is none.
    #[inline(never)]
    pub fn find(&mut self, stop: Stop, bytes: &[u8], mut from: usize) -> usize {
        while from < bytes.len() {
            let offset = self.cover(bytes, from);
            match self.window.stop(stop, offset) {
                Some(found) => return self.origin + found,
                None => from = self.origin + WINDOW,
            }
        }
        bytes.len()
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
fn classify<S: Simd>(simd: S, bytes: &[u8], window: &mut Window) {
    let (blocks, rest) = bytes[..bytes.len().min(WINDOW + BLOCK)].as_chunks::<BLOCK>();
    for (index, block) in blocks.iter().enumerate() {
        #[cfg(target_arch = "x86_64")]
        if let (Some(sse2), Some(later)) = (simd.level().as_sse2(), bytes.get(index * BLOCK + WINDOW)) {
            prefetch(sse2, later);
        }
        classify_block(simd, block, window, index);
    }
    if blocks.len() < MASK_BYTES / 8 {
        // The padding is NUL, which stops every search at the end of the input.
        let mut padded = [0; BLOCK];
        padded[..rest.len()].copy_from_slice(rest);
        classify_block(simd, &padded, window, blocks.len());
    }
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

#[inline(always)]
fn classify_block<S: Simd>(simd: S, block: &[u8; BLOCK], window: &mut Window, index: usize) {
    let v = u8x64::from_slice(simd, block);
    window.bytes.as_chunks_mut().0[index] = *block;
    let text = text_stops(v);
    let value = text | v.simd_eq(b'"') | v.simd_eq(b'\'');
    let name = v.simd_le(b' ') | v.simd_eq(b'/') | (v - b'=').simd_le(1);
    let lower_name = name | (v - b'A').simd_le(b'Z' - b'A');
    let bits = [text.to_bitmask(), value.to_bitmask(), name.to_bitmask(), lower_name.to_bitmask()];
    for (mask, bits) in window.masks.iter_mut().zip(bits) {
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

/// How many bytes of a block come before the first [`Stop::Text`] or `quote`. It is for those who have no masks.
#[inline(always)]
pub fn plain_prefix(block: &[u8; 16], quote: u8) -> usize {
    let stops = dispatch!(Level::baseline(), simd => {
        let v = u8x16::from_slice(simd, block);
        (text_stops(v) | v.simd_eq(quote)).to_bitmask()
    });
    (stops | 1 << 16).trailing_zeros() as usize
}

/// How many bytes of a block come before the first CR.
#[inline(always)]
pub fn before_cr(block: &[u8; 32]) -> usize {
    let found =
        dispatch!(Level::baseline(), simd => u8x32::from_slice(simd, block).simd_eq(b'\r').to_bitmask());
    (found | 1 << 32).trailing_zeros() as usize
}

/// Like [`plain_prefix`] for a long text, in whole blocks: where the last of them ends, or the first stop.
pub fn plain_blocks(text: &[u8], quote: u8) -> usize {
    let blocks = text.as_chunks::<BLOCK>().0;
    dispatch!(Level::new(), simd => {
        for (index, block) in blocks.iter().enumerate() {
            let v = u8x64::from_slice(simd, block);
            let stops = (text_stops(v) | v.simd_eq(quote)).to_bitmask();
            if stops != 0 {
                return index * BLOCK + stops.trailing_zeros() as usize;
            }
        }
        blocks.len() * BLOCK
    })
}

/// The first sixteen bytes, with NUL for those that are missing.
#[inline(always)]
pub fn first_block(bytes: &[u8]) -> [u8; 16] {
    bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    })
}

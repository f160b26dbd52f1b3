//! SIMD searches in any bytes. The tokenizer's window has masks of its own.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x32, u8x64};

/// Where the next of two pairs of bytes starts, or a last byte that may start the first pair. The bit that tells
/// the cases apart is ignored in a first byte.
#[inline(always)]
pub fn find_pair(level: Level, bytes: &[u8], from: usize, pairs: [[u8; 2]; 2]) -> Option<usize> {
    dispatch!(level, simd => {
        let mut at = from;
        while let Some(block) = bytes[at..].first_chunk() {
            if let Some(found) = pair_in(simd, block, pairs) {
                return Some(at + found);
            }
            at += 64;
        }
        let mut padded = [pairs[0][1]; 65];
        padded[..bytes.len() - at].copy_from_slice(&bytes[at..]);
        pair_in(simd, &padded, pairs).map(|found| at + found)
    })
}

#[inline(always)]
fn pair_in<S: Simd>(simd: S, block: &[u8; 65], [a, b]: [[u8; 2]; 2]) -> Option<usize> {
    let (this, next) = (u8x64::from_slice(simd, &block[..64]) | 0x20, u8x64::from_slice(simd, &block[1..]));
    let found = (this.simd_eq(a[0] | 0x20) & next.simd_eq(a[1])
        | this.simd_eq(b[0] | 0x20) & next.simd_eq(b[1]))
    .to_bitmask();
    (found != 0).then(|| found.trailing_zeros() as usize)
}

#[inline(always)]
fn escape_stops<S: Simd, V: SimdInt<S, Element = u8>>(v: V, quote: u8) -> V::Mask {
    // 0xC2 starts a no-break space.
    (v | 2).simd_eq(b'>')
        | v.simd_eq(b'&')
        | v.simd_eq(0)
        | v.simd_eq(0xC2)
        | v.simd_eq(b'\r')
        | v.simd_eq(quote)
}

/// How many bytes of a block come before the first that may not be written as it is, or the first `quote`.
#[inline(always)]
pub fn plain_prefix(block: &[u8; 16], quote: u8) -> usize {
    let stops = dispatch!(Level::baseline(), simd => escape_stops(u8x16::from_slice(simd, block), quote).to_bitmask());
    (stops | 1 << 16).trailing_zeros() as usize
}

/// Like [`plain_prefix`] for a long text, in whole blocks: where the last of them ends, or the first stop.
pub fn plain_blocks(text: &[u8], quote: u8) -> usize {
    let blocks = text.as_chunks::<64>().0;
    dispatch!(Level::new(), simd => {
        for (index, block) in blocks.iter().enumerate() {
            let stops = escape_stops(u8x64::from_slice(simd, block), quote).to_bitmask();
            if stops != 0 {
                return index * 64 + stops.trailing_zeros() as usize;
            }
        }
        blocks.len() * 64
    })
}

/// How many bytes at the start of a block are whitespace.
#[inline(always)]
pub fn space_prefix(block: &[u8; 32]) -> usize {
    let spaces = dispatch!(Level::baseline(), simd => {
        let v = u8x32::from_slice(simd, block);
        (v.simd_eq(b' ') | (v - b'\t').simd_le(b'\r' - b'\t') & !v.simd_eq(0x0B)).to_bitmask()
    });
    spaces.trailing_ones() as usize
}

/// Where the first byte of a range is that is a control, an `&`, or a space other than a single one before a word.
#[inline(always)]
pub fn words_end(bytes: &[u8], mut at: usize, end: usize) -> usize {
    while at < end {
        let others = dispatch!(Level::baseline(), simd => {
            let v = u8x16::from_slice(simd, &first_block(&bytes[at..]));
            let (odd, spaces) = ((v.simd_le(b' ') | v.simd_eq(b'&')).to_bitmask(), v.simd_eq(b' ').to_bitmask());
            odd & !(spaces & !(odd >> 1)) & 0x7FFF
        });
        if others != 0 {
            at += others.trailing_zeros() as usize;
            break;
        }
        at += 15;
    }
    // A space at the end is before no word.
    if at >= end { end - usize::from(bytes[end - 1] == b' ') } else { at }
}

/// A block with its ASCII letters in lower case.
#[inline(always)]
pub fn lowered(block: &[u8; 16]) -> [u8; 16] {
    dispatch!(Level::baseline(), simd => {
        let v = u8x16::from_slice(simd, block);
        (v - b'A').simd_le(b'Z' - b'A').select(v | 0x20, v).into()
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

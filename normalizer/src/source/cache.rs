//! Where the small caches keep a key.

/// The slot of a key, among a number of them that is a power of two.
#[inline(always)]
pub fn slot(key: u64, slots: usize) -> usize {
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - slots.ilog2())) as usize
}

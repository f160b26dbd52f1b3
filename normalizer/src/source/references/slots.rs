//! Where a named reference stands in their table. The build script fills the table by this, too.

pub const SLOTS: usize = 1 << 13;

/// The slots to try for a name, in order.
#[inline]
pub fn for_name(name: &[u8]) -> impl Iterator<Item = usize> {
    let hash = name.iter().fold(0_u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x9E37_79B9));
    let first = (hash >> (u32::BITS - SLOTS.ilog2())) as usize;
    (first..).map(|slot| slot % SLOTS)
}

//! Names as words: eight bytes are compared, and put in lower case, at once.

/// What `pack` gives for the name that is the first `len` bytes, from the eight bytes at its start.
#[inline(always)]
pub fn name_word(first: [u8; 8], len: usize) -> u64 {
    let word = u64::from_le_bytes(first);
    if len < 8 { word & !(u64::MAX << (8 * len)) } else { word }
}

/// Eight bytes with their ASCII letters in lower case.
#[inline(always)]
pub fn lower_word(word: u64) -> u64 {
    const ONES: u64 = u64::MAX / 0xFF;
    // The top bit of each byte tells whether it is in `A..=Z`; shifted, it is the bit of lower case.
    let low = word & (ONES * 0x7F);
    word | ((low + ONES * 0x3F) & !(low + ONES * 0x25) & !word & (ONES * 0x80)) >> 2
}

//! Finds the few bytes of a text that may need an escape.

pub struct ByteSet([bool; 256]);

impl ByteSet {
    /// These bytes, and all that are less than `below`.
    pub const fn new(bytes: &[u8], below: u8) -> Self {
        let (mut table, mut index) = ([false; 256], 0);
        while index < bytes.len() + below as usize {
            table[if index < bytes.len() { bytes[index] as usize } else { index - bytes.len() }] = true;
            index += 1;
        }
        Self(table)
    }

    /// The offset of the first of them from `start` on.
    #[inline]
    pub fn find(&self, text: &str, start: usize) -> Option<usize> {
        let (bytes, has) = (&text.as_bytes()[start..], |byte: &u8| self.0[usize::from(*byte)]);
        // Eight look-ups share one branch.
        let is_clean = |block: &&[u8; 8]| !block.iter().fold(false, |any, byte| any | has(byte));
        let skipped = 8 * bytes.as_chunks().0.iter().take_while(is_clean).count();
        bytes[skipped..].iter().position(has).map(|at| start + skipped + at)
    }

    #[inline]
    pub fn find_all(&self, text: &str) -> impl Iterator<Item = usize> {
        std::iter::successors(self.find(text, 0), move |at| self.find(text, at + 1))
    }
}

//! Bounds what the links of a page may take. All else in an extract is in proportion to the page, but a base
//! address is repeated in every link, and a link that is left open is repeated in every block after it.

use super::Error;

/// Links are held twice, as values and as JSON, so their memory is about double these.
const FACTOR: usize = 50;
const ALLOWANCE: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Budget {
    limit: usize,
    spent: usize,
}

impl Budget {
    pub fn for_page(size: usize) -> Self {
        Self { limit: size.saturating_mul(FACTOR).saturating_add(ALLOWANCE), spent: 0 }
    }

    pub fn spend(&mut self, bytes: usize) {
        self.spent = self.spent.saturating_add(bytes);
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.spent > self.limit { Err(Error::Links(self.limit)) } else { Ok(()) }
    }
}

/// The most that a string can take in JSON, where an escape has up to six bytes.
pub(super) fn json_size(text: &str) -> usize {
    let is_escaped = |byte: &u8| matches!(byte, ..b' ' | b'"' | b'\\');
    // Counts that fit in a byte are compiled to vector instructions.
    let count = |block: &[u8]| block.iter().map(|byte| u8::from(is_escaped(byte))).sum::<u8>();
    text.len() + 5 * text.as_bytes().chunks(128).map(|block| usize::from(count(block))).sum::<usize>()
}

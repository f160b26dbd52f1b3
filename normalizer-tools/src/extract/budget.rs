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

    /// Counts a string at the most that it can take in JSON, where an escape has up to six bytes.
    pub fn keep(&mut self, text: &str) {
        let escapes = text.bytes().filter(|byte| matches!(byte, ..b' ' | b'"' | b'\\')).count();
        self.spend(text.len() + 5 * escapes);
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.spent > self.limit { Err(Error::Links(self.limit)) } else { Ok(()) }
    }
}

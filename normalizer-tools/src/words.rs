//! Collapses white space as a browser does.

const ONES: u64 = 0x0101_0101_0101_0101;
const HIGH: u64 = 0x80 * ONES;

/// Calls `take` with each run of words that have single spaces between them, and whether white space came before it.
/// White space at the end comes before an empty run.
#[inline]
pub fn runs(text: &str, mut take: impl FnMut(bool, &str)) {
    let mut end = 0;
    while end < text.len() {
        let start = find(text, end, 8, |bytes| !white(bytes) & HIGH);
        let is_spaced = start > end;
        // The eighth byte's neighbour is not in sight, so a step is seven.
        end = find(text, start, 7, |bytes| white(bytes) & (white(bytes) >> 8 | !within(bytes, b' ', b' ')));
        take(is_spaced, &text[start..end]);
    }
}

/// The offset from `start` on of the first byte that `test` marks, or else the text's length.
///
/// Most pieces of text are too short for vectors, so this looks at eight bytes in an integer, with spaces
/// after the end. A mark is a byte's high bit.
#[inline]
fn find(text: &str, mut start: usize, step: usize, test: impl Fn(u64) -> u64) -> usize {
    let text = text.as_bytes();
    while start < text.len() {
        let spaces = ONES * u64::from(b' ');
        let bytes = match (text[start..].first_chunk(), text.last_chunk()) {
            (Some(bytes), _) => u64::from_le_bytes(*bytes),
            (_, Some(last)) => {
                let kept = 8 * (text.len() - start);
                u64::from_le_bytes(*last) >> (64 - kept) | spaces << kept
            }
            _ => text[start..].iter().rfold(spaces, |bytes, byte| bytes << 8 | u64::from(*byte)),
        };
        match test(bytes) {
            0 => start += step,
            marks => return start + marks.trailing_zeros() as usize / 8,
        }
    }
    text.len()
}

fn white(bytes: u64) -> u64 {
    within(bytes, b'\t', b'\r') | within(bytes, b' ', b' ')
}

/// Marks the bytes in a range of ASCII.
fn within(bytes: u64, first: u8, last: u8) -> u64 {
    let at_least = |bound: u8| (bytes | HIGH) - ONES * u64::from(bound);
    at_least(first) & !at_least(last + 1) & !bytes & HIGH
}

/// The text with each run of white space as one space, and none at its ends.
pub fn one_line(text: &str) -> String {
    let mut line = String::new();
    runs(text, |_, words| {
        if !line.is_empty() && !words.is_empty() {
            line.push(' ');
        }
        line.push_str(words);
    });
    line
}

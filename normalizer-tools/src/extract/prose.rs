//! Collects text with white space collapsed as a browser collapses it.

const ONES: u64 = 0x0101_0101_0101_0101;
const HIGH: u64 = 0x80 * ONES;

/// What has to stand between the text so far and the next word.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Line,
}

#[derive(Default)]
pub(super) struct Prose {
    pub text: String,
    gap: Gap,
}

impl Prose {
    pub fn break_line(&mut self) {
        self.gap = Gap::Line;
    }

    /// Adds text whose white space collapses. Words with single spaces between them are copied at once.
    pub fn push(&mut self, text: &str) {
        let mut end = 0;
        while end < text.len() {
            let start = find(text, end, 8, |bytes| !white(bytes) & HIGH);
            if start > end {
                self.gap = self.gap.max(Gap::Space);
            }
            if start == text.len() {
                return;
            }
            // The eighth byte's neighbour is not in sight, so a step is seven.
            end =
                find(text, start, 7, |bytes| white(bytes) & (white(bytes) >> 8 | !within(bytes, b' ', b' ')));
            self.push_verbatim(&text[start..end]);
        }
    }

    #[inline]
    pub fn push_verbatim(&mut self, text: &str) {
        match std::mem::take(&mut self.gap) {
            _ if self.text.is_empty() => {}
            Gap::None => {}
            Gap::Space => self.text.push(' '),
            Gap::Line => self.text.push('\n'),
        }
        self.text.push_str(text);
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
pub(super) fn one_line(text: &str) -> String {
    let mut prose = Prose::default();
    prose.push(text);
    prose.text
}

#[cfg(test)]
mod tests {
    use super::Prose;

    #[test]
    fn white_space_collapses_at_every_alignment_and_however_text_is_cut() {
        let pieces = ["a", " ", "\n", "é\u{a0}\x01", "words"];
        for number in 0..pieces.len().pow(7) {
            let text: String =
                (0..7).map(|place| pieces[number / pieces.len().pow(place) % pieces.len()]).collect();
            let (first, second) = text.split_at(text.floor_char_boundary(number % 23));
            let mut prose = Prose::default();
            prose.push(first);
            prose.push(second);
            assert_eq!(prose.text, text.split_ascii_whitespace().collect::<Vec<_>>().join(" "), "{text:?}");
        }
    }
}

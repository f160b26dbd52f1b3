//! Collects text with white space collapsed as a browser collapses it.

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

    /// Adds text whose white space collapses.
    pub fn push(&mut self, mut text: &str) {
        loop {
            let words = text.trim_ascii_start();
            if words.len() < text.len() {
                self.gap = self.gap.max(Gap::Space);
            }
            if words.is_empty() {
                return;
            }
            let (run, rest) = words.split_at(collapsed_length(words.as_bytes()));
            self.push_verbatim(run);
            text = rest;
        }
    }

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

/// How far the text has only single spaces between words, and so can be copied at once.
fn collapsed_length(text: &[u8]) -> usize {
    let stops = |&[byte, next]: &[u8; 2]| byte.is_ascii_whitespace() & ((byte != b' ') | next.is_ascii_whitespace());
    // Testing a whole block without branches lets the compiler use vector instructions.
    let is_plain = |block: &[u8; 17]| (0..16).fold(true, |plain, i| plain & (block[i] >= b' ') & (block[i].max(block[i + 1]) > b' '));
    let mut start = 0;
    while text[start..].first_chunk().is_some_and(is_plain) {
        start += 16;
    }
    match text[start..].array_windows().position(stops) {
        Some(stop) => start + stop,
        None => text.trim_ascii_end().len(),
    }
}

/// The text with each run of white space as one space, and none at its ends.
pub(super) fn one_line(text: &str) -> String {
    let mut prose = Prose::default();
    prose.push(text);
    prose.text
}

//! What `lint` tells about a run.

use std::ops::Range;

use crate::error::RuleLine;

/// A repair that an author should know of. See [`Normalizer::lint`](crate::Normalizer::lint).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The bytes of the text that it is about.
    pub span: Range<usize>,
    /// The name of its kind, such as `stray-end-tag`. It stays the same when a sentence is reworded.
    pub code: String,
    /// A sentence. It quotes names from the input as they are, control characters included,
    /// up to 64 characters.
    pub message: String,
    /// The sentence with its blanks, such as `{tag}`, unfilled: the same for all findings of a kind.
    pub template: String,
    /// The rule that made the repair.
    pub rule: RuleLine,
}

impl Finding {
    /// `sentence` is as the tables have it: the code, a space and the template.
    pub(crate) fn new(span: Range<usize>, sentence: &str, words: &[(&str, &str)], rule: RuleLine) -> Self {
        let (code, template) = sentence.split_once(' ').unwrap_or_default();
        let mut pieces = template.split('{');
        let mut message = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let filled = piece
                .split_once('}')
                .and_then(|(blank, rest)| Some([words.iter().find(|word| word.0 == blank)?.1, rest]));
            message.extend(filled.unwrap_or(["{", piece]));
        }
        Self { span, code: code.to_owned(), message, template: template.to_owned(), rule }
    }

    /// About how many bytes of memory it takes.
    pub(crate) fn size(&self) -> usize {
        size_of::<Self>()
            + self.message.capacity()
            + self.code.len()
            + self.template.len()
            + self.rule.file.len()
            + 4 * 16
    }
}

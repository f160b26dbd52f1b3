//! Repairs an author's source and changes nothing else: the tree becomes the one that normalizing gives, and every
//! byte that needs no repair stays. In a template or a partial, a repair that is not certainly right is left out.
//!
//! ```
//! use normalizer_tools::fix::{self, Edit};
//! use normalizer_tools::source::Reading;
//!
//! let source = "{% for r in rows %}<DIV class=a><span>{{ r }}</DIV>{% endfor %}";
//! let edits = fix::edits(&Reading::new(&normalizer::presets::HTML5), source)?;
//! assert_eq!(edits, [Edit { range: 45..45, text: "</span>".into() }]);
//! assert_eq!(fix::apply(source, &edits), "{% for r in rows %}<DIV class=a><span>{{ r }}</span></DIV>{% endfor %}");
//! # Ok::<(), fix::Refusal>(())
//! ```

mod blocks;
mod certainty;
mod changes;
mod closing;
mod encoded;
mod markup;
mod omission;
mod plan;
mod silenced;
mod survey;
mod tree;
mod verdicts;

use std::borrow::Cow;
use std::ops::Range;

use normalizer::{Encoding, Event, Finding, Flow, Normalizer, Sink};

use crate::source::Reading;
use markup::Speller;
pub(crate) use plan::Plan;

const MAX_ROUNDS: usize = 8;

/// A replacement of some bytes of a text.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Edit {
    /// The bytes that go. It is empty for an insertion.
    pub range: Range<usize>,
    /// What takes their place.
    pub text: String,
}

impl Edit {
    /// Leaves out what the old and the new text begin and end with alike.
    fn trim(&mut self, source: &str) {
        let alike = |(old, new): (char, char)| (old == new).then(|| old.len_utf8());
        let head: usize = source[self.range.clone()].chars().zip(self.text.chars()).map_while(alike).sum();
        let (old, new) = (&source[self.range.start + head..self.range.end], &self.text[head..]);
        let tail: usize = old.chars().rev().zip(new.chars().rev()).map_while(alike).sum();
        *self = Self {
            range: self.range.start + head..self.range.end - tail,
            text: new[..new.len() - tail].into(),
        };
    }
}

/// Why a source is left as it is. Offsets are in its text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// It passes a limit, or the rules loop.
    #[error(transparent)]
    Parse(#[from] normalizer::Error),
    /// A tag, a comment or a CDATA section takes in the rest of it, which a repair would delete or hide.
    #[error("this takes in the rest of the file; add the quote, >, --> or ]]> that closes it")]
    Unclosed(Range<usize>),
    /// With the edits, it would not parse to the intended tree from about this offset on.
    #[error("no edit here gives the tree that the rules make")]
    OtherTree(usize),
    /// Its bytes do not come back from its text, or the result would be read as another text.
    #[error("it cannot be written back in {0}")]
    Encoding(Encoding),
}

/// The edits that repair a source, in order and without overlap. A sound source has none.
///
/// # Errors
/// If it needs repairs that cannot be made safely.
pub fn edits(reading: &Reading<'_>, source: &str) -> Result<Vec<Edit>, Refusal> {
    if is_sound(reading, source)? {
        return Ok(Vec::new());
    }
    let Plan { edits, is_whole, .. } = Plan::new(reading, source)?;
    let mut edits = edits?;
    // In a template, one repair can remove the doubt about another. Such rare results come as one edit.
    for _ in 0..if is_whole || edits.is_empty() { 0 } else { MAX_ROUNDS } {
        let result = apply(source, &edits);
        let more =
            if is_sound(reading, &result)? { Vec::new() } else { Plan::new(reading, &result)?.edits? };
        if more.is_empty() {
            break;
        }
        edits = vec![Edit { range: 0..source.len(), text: apply(&result, &more) }];
        edits[0].trim(source);
    }
    Ok(edits)
}

/// The source with its [`edits`] made.
///
/// # Panics
/// If they are not in order, or are those of another source.
pub fn apply(source: &str, edits: &[Edit]) -> String {
    let (mut result, mut offset) = (String::with_capacity(source.len() + 16 * edits.len()), 0);
    for edit in edits {
        result.extend([&source[offset..edit.range.start], &edit.text]);
        offset = edit.range.end;
    }
    result + &source[offset..]
}

/// Repairs a file's bytes in the encoding that `decoder` finds for them. Those of a sound file are borrowed.
///
/// # Errors
/// As for [`edits`], and if the result cannot be written in that encoding.
pub fn bytes<'b>(
    reading: &Reading<'_>,
    decoder: &Normalizer<'_>,
    bytes: &'b [u8],
) -> Result<Cow<'b, [u8]>, Refusal> {
    let (text, decoding) = decoder.decode(bytes);
    let edits = edits(reading, &text)?;
    if edits.is_empty() {
        return Ok(bytes.into());
    }
    let (result, encode) =
        (apply(&text, &edits), |text: &str| encoded::encode(text, decoding.encoding, bytes));
    let comes_back =
        decoding.encoding == Encoding::UTF_8 || encode(&text).is_some_and(|again| again == bytes);
    let written = encode(&result).filter(|written| {
        comes_back && decoding.first_error.is_none() && decoder.decode(written).0 == result
    });
    written.map(Cow::Owned).ok_or(Refusal::Encoding(decoding.encoding))
}

/// Whether the rules find nothing to report or to add. Most files end here, after one run that stores nothing.
fn is_sound(reading: &Reading<'_>, source: &str) -> Result<bool, normalizer::Error> {
    struct Check {
        speller: Speller,
        is_sound: bool,
    }

    impl Sink for Check {
        fn event(&mut self, event: Event<'_>) {
            // `set` and `tie` report nothing.
            if let Event::Start(element) = event
                && element.attributes().any(|attribute| attribute.source().is_none())
            {
                self.is_sound &= element
                    .source()
                    .is_none_or(|tag| self.speller.is_xml || self.speller.start_tag(&element, tag) == tag);
            }
        }

        fn flow(&mut self) -> Flow {
            if self.is_sound { Flow::Continue } else { Flow::Stop }
        }

        fn wants_findings(&self) -> bool {
            true
        }

        fn finding(&mut self, _: Finding) {
            self.is_sound = false;
        }
    }

    let speller = plan::speller(reading);
    // An allow-list takes nothing on trust, not even that the rules report every repair.
    let mut check = Check { speller, is_sound: !speller.is_wary };
    reading.normalizer().events(source, &mut check)?;
    Ok(check.is_sound)
}

//! What a page is to become.

use url::Url;

/// What the output is written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// Markup, in the normalizer's own format and layout.
    #[default]
    Html,
    /// CommonMark, with GitHub's tables, strike-through and task lists.
    Markdown,
    /// Plain text for people.
    Text,
}

/// How the output is cut to a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cut {
    /// One part of at most this size. If something is left out it ends in `…`, which counts.
    Truncate(usize),
    /// Parts of at most this size.
    Split(usize),
}

impl Cut {
    pub(super) fn size(self) -> usize {
        let (Self::Truncate(size) | Self::Split(size)) = self;
        size
    }
}

/// What the size of a [`Cut`] counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Count {
    /// UTF-16 units, as chat services do: of all the output for Markdown and text, and of the text alone for HTML.
    #[default]
    Text,
    /// The bytes that are written.
    Bytes,
}

impl Count {
    #[inline]
    pub(super) fn of(self, text: &str) -> usize {
        if self == Self::Bytes || text.is_ascii() {
            return text.len();
        }
        // A character's first byte counts one, or two if it has four. Sums that fit in a byte become vector instructions.
        let units = |byte: &u8| u8::from(byte & 0xC0 != 0x80) + u8::from(*byte >= 0xF0);
        text.as_bytes().chunks(64).map(|block| usize::from(block.iter().map(units).sum::<u8>())).sum()
    }

    /// The length in bytes of the longest start of a text that counts at most so much.
    pub(super) fn fit(self, text: &str, size: usize) -> usize {
        let least = text.floor_char_boundary(size);
        if self == Self::Bytes || least == text.len() {
            return least;
        }
        let mut left = size - self.of(&text[..least]);
        let mut rest = text[least..].char_indices();
        let over = rest
            .find(|(_, character)| left.checked_sub(character.len_utf16()).map(|now| left = now).is_none());
        over.map_or(text.len(), |(at, _)| least + at)
    }
}

/// A form of output, with its options.
///
/// ```
/// use normalizer::presets::SAFE;
/// use normalizer_tools::convert::{Conversion, Cut, Form};
///
/// let teaser = Conversion::to(Form::Html).cut(Cut::Truncate(16));
/// assert_eq!(teaser.run(&SAFE.options(), "<p>Boil <b>the ripe plums")?, "<p>Boil <b>the ripe…</b></p>");
/// # Ok::<(), normalizer_tools::convert::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Conversion {
    pub(super) form: Form,
    pub(super) base: Option<Url>,
    pub(super) cut: Option<Cut>,
    pub(super) count: Count,
}

impl Conversion {
    /// The whole page in this form.
    pub fn to(form: Form) -> Self {
        Self { form, ..Self::default() }
    }

    /// The page's address, which makes the links and images of Markdown and text absolute.
    #[must_use]
    pub fn base(self, base: Url) -> Self {
        Self { base: Some(base), ..self }
    }

    /// Cuts the output to a size.
    #[must_use]
    pub fn cut(self, cut: Cut) -> Self {
        Self { cut: Some(cut), ..self }
    }

    /// What that size counts.
    #[must_use]
    pub fn count(self, count: Count) -> Self {
        Self { count, ..self }
    }
}

/// A piece of the output.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Part {
    /// If the output is cut: the headings that the part begins under, outermost first.
    pub headings: Vec<String>,
    /// The HTML, Markdown or text.
    pub text: String,
}

/// Why a page could not be converted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The page passed a limit of the normalizer.
    #[error(transparent)]
    Normalizer(#[from] normalizer::Error),
    /// This size is less than one character needs, with the markup around it.
    #[error("a size of {0} is too small for one character and the markup around it")]
    TooSmall(usize),
    /// What is open is repeated so often that the output would take more than this many bytes, which the
    /// default [`Limits`](normalizer::Limits) allow for the input so far.
    #[error(
        "its output would pass the limit of {0} bytes, since a long link or deep nesting is repeated very often"
    )]
    Output(usize),
}

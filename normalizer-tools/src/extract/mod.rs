//! What a search engine needs from a page: its words, its links and what it says about itself.

mod budget;
mod links;
mod metadata;
mod prose;
mod sink;

use std::collections::BTreeMap;

use normalizer::{Encoding, Normalizer, presets};
use serde::Serialize;
use unicode_segmentation::UnicodeSegmentation;
use url::Url;

/// The content of one page. In all but `text`, each run of white space is one space.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Extract {
    /// The language of the `html` element, or else that of a `Content-Language` pragma.
    pub lang: Option<String>,
    /// The first `title`.
    pub title: Option<String>,
    /// The first `<meta name=description>`.
    pub description: Option<String>,
    /// Every `<meta name=keywords>`, joined by commas.
    pub keywords: Option<String>,
    /// Every `<meta name=robots>`, joined by commas.
    pub robots: Option<String>,
    /// The first `<link rel=canonical>`, resolved like a link.
    pub canonical: Option<String>,
    /// The first content of each Open Graph property, such as `og:title`.
    pub open_graph: BTreeMap<String, String>,
    /// Each script of JSON-LD that is valid JSON.
    pub json_ld: Vec<serde_json::Value>,
    /// The text of each visible heading that has any.
    pub headings: Vec<String>,
    /// The same headings, with their levels.
    pub outline: Vec<Heading>,
    /// What a reader sees, with a newline between blocks and a tab between cells.
    pub text: String,
    /// Each `a` and `area` with an `href`, as in a browser's `document.links`.
    pub links: Vec<Link>,
}

/// An entry of [`Extract::outline`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Heading {
    /// From 1 to 6.
    pub level: u8,
    /// Its words.
    pub text: String,
}

/// A hyperlink.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Link {
    /// The absolute address, or the `href` as it is if that cannot be resolved.
    pub url: String,
    /// Its words, or if it has none the `alt` of its images.
    pub text: String,
    /// The `rel` attribute; empty if there is none.
    pub rel: String,
}

/// Why a page gave no [`Extract`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The page passed a limit of the normalizer.
    #[error(transparent)]
    Normalizer(#[from] normalizer::Error),
    /// A long base address or a long unclosed link is repeated so often that the links would take more than
    /// this many bytes: 50 times the page, plus 16 MiB.
    #[error("its links would pass the limit of {0} bytes, since a long address is repeated in very many")]
    Links(usize),
}

/// Extracts a page with the `html5` rules. Links are resolved against its `<base>` and its `address`.
pub fn extract(html: &str, address: Option<&Url>) -> Result<Extract, Error> {
    Extract::new(&presets::HTML5.options(), html, address, Encoding::UTF_8)
}

impl Extract {
    /// Like [`extract`], with your own options. `encoding` is the one that the page came in, which browsers
    /// use for the queries of its links.
    pub fn new(
        normalizer: &Normalizer<'_>,
        html: &str,
        address: Option<&Url>,
        encoding: Encoding,
    ) -> Result<Self, Error> {
        let mut sink = sink::Collector::new(budget::Budget::for_page(html.len()));
        normalizer.events(html, &mut sink)?;
        let (mut extract, base, budget) = sink.finish();
        budget.check()?;
        let urls = extract.links.iter_mut().map(|link| &mut link.url).chain(&mut extract.canonical);
        links::resolve(urls, base.as_deref(), address, encoding, budget)?;
        Ok(extract)
    }

    /// The words of the title, by Unicode's word boundaries.
    pub fn title_words(&self) -> impl Iterator<Item = &str> {
        self.title.as_deref().unwrap_or_default().unicode_words()
    }

    /// The words of the text, by Unicode's word boundaries.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.text.unicode_words()
    }
}

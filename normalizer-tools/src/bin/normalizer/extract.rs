//! `normalizer extract`.

use std::path::{self, Path};

use normalizer::{EncodingSource, Normalizer};
use normalizer_tools::extract::{self, Extract};
use normalizer_tools::input::{Input, Page, without_credentials};
use serde::Serialize;
use url::Url;

use crate::args::{Archives, Pages};
use crate::batch::Batch;
use crate::complaints;
use crate::console::{self, Failure, Status};
use crate::options;

#[derive(Serialize)]
struct Line<'a> {
    url: Option<&'a str>,
    redirects: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    record_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    encoding: &'static str,
    encoding_source: &'static str,
    malformed: bool,
    #[serde(flatten)]
    extract: &'a Extract,
    #[serde(skip_serializing_if = "Option::is_none")]
    title_words: Option<Vec<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    words: Option<Vec<&'a str>>,
}

pub fn run(pages: &Pages, archives: &Archives, base: Option<&str>, words: bool) -> Result<Status, Failure> {
    // Checked here and not by clap, whose message would repeat any password in it.
    let base = base.map(|base| Url::parse(base).map(without_credentials)).transpose();
    let base = base.map_err(|error| {
        Failure::about("--base", format_args!("{error}; give one like https://example.com/"))
    })?;
    let normalizer = base.iter().map(Url::as_str).fold(options::normalizer(pages)?, Normalizer::address);
    let tally = Batch::with_archives(pages, archives).run_on_text(
        &normalizer,
        |page, html, decoding, output| {
            let url = address(page, base.as_ref());
            let extract = Extract::new(&page.options(&normalizer), html, url.as_ref(), decoding.encoding)
                .map_err(|error| match error {
                    extract::Error::Normalizer(error) => complaints::failure(&page.name, &error),
                    error => Failure::about(&page.name, error),
                })?;
            let response = page.response.as_ref();
            let line = Line {
                url: url.as_ref().map(Url::as_str),
                redirects: response
                    .iter()
                    .flat_map(|response| &response.redirects)
                    .map(Url::as_str)
                    .collect(),
                status: response.and_then(|response| response.status),
                date: response.and_then(|response| response.date.as_deref()),
                record_id: response.and_then(|response| response.record_id.as_deref()),
                file: page.path().map(|_| page.name.as_str()),
                encoding: decoding.encoding.name(),
                encoding_source: source_name(decoding.source),
                malformed: decoding.first_error.is_some(),
                extract: &extract,
                title_words: words.then(|| extract.title_words().collect()),
                words: words.then(|| extract.words().collect()),
            };
            console::json_line(output, &line);
            Ok(())
        },
        drop,
    );
    Ok(tally.summarize(None))
}

fn source_name(source: EncodingSource) -> &'static str {
    match source {
        EncodingSource::ByteOrderMark => "bom",
        EncodingSource::Label => "label",
        EncodingSource::Declaration => "declaration",
        _ => "guess",
    }
}

/// A page's address from HTTP, or else from `--base`, or else from its path.
fn address(page: &Page, base: Option<&Url>) -> Option<Url> {
    if let Some(url) = page.response.as_ref().and_then(|response| response.url.clone()) {
        return Some(url);
    }
    match (base, &page.input) {
        (Some(base), Some(Input::File { found_as: Some(relative), .. })) => below(base, relative),
        (Some(base), _) => Some(base.clone()),
        // Parsing it again removes `..` segments.
        (None, _) => Url::from_file_path(path::absolute(page.path()?).ok()?).ok()?.as_str().parse().ok(),
    }
}

fn below(folder: &Url, relative: &Path) -> Option<Url> {
    let mut url = folder.clone();
    url.set_query(None);
    url.set_fragment(None);
    url.path_segments_mut().ok()?.pop_if_empty().extend(relative.iter().map(|name| name.to_string_lossy()));
    Some(url)
}

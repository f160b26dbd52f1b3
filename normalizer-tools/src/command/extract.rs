//! `normalizer extract`.

use std::path;

use crate::convert::{Conversion, Cut, Form, Part};
use crate::extract::{self, Extract};
use crate::input::Page;
use normalizer::{EncodingSource, Normalizer};
use serde::Serialize;
use url::Url;

use super::args::{Archives, Extras, Pages};
use super::batch::Batch;
use super::complaints;
use super::console::{self, Failure, Status};
use super::{convert, options};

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
    markdown: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chunks: Option<Vec<Part>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title_words: Option<Vec<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    words: Option<Vec<&'a str>>,
}

pub fn run(
    pages: &Pages,
    archives: &Archives,
    base: Option<&str>,
    extras: &Extras,
) -> Result<Status, Failure> {
    let (base, words) = (options::base(base)?, extras.words);
    let normalizer = base.iter().map(Url::as_str).fold(options::normalizer(pages)?, Normalizer::address);
    let tally = Batch::with_archives(pages, archives).run_on_text(
        &normalizer,
        |page, html, decoding, output| {
            let given = options::address(page, base.as_ref());
            let url = given.clone().or_else(|| file_address(page));
            let convert = |conversion| {
                let conversion = given.clone().into_iter().fold(conversion, Conversion::base);
                conversion
                    .parts(&page.options(&normalizer), html)
                    .map_err(|error| convert::failure(&page.name, error))
            };
            let conversion = Conversion::to(if extras.markdown { Form::Markdown } else { Form::Text });
            let markdown = extras.markdown.then(|| convert(conversion.clone())).transpose()?;
            let chunks = extras.split.map(|size| convert(conversion.cut(Cut::Split(size)))).transpose()?;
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
                markdown: markdown.map(|parts| parts.into_iter().map(|part| part.text).collect()),
                chunks,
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

fn file_address(page: &Page) -> Option<Url> {
    // Parsing it again removes `..` segments.
    Url::from_file_path(path::absolute(page.path()?).ok()?).ok()?.as_str().parse().ok()
}

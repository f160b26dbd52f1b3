//! Turns the options for parsing and limits into a normalizer, and `--base` into addresses.

use std::path::Path;

use crate::input::{Input, Page, without_credentials};
use crate::source::Reading;
use normalizer::{Error, Limits, Normalizer};
use url::Url;

use super::args::Pages;
use super::console::Failure;
use super::rules_file;

pub fn normalizer(pages: &Pages) -> Result<Normalizer<'_>, Failure> {
    normalizer_for(&reading(pages)?, pages)
}

pub fn reading(Pages { parsing, limits, .. }: &Pages) -> Result<Reading<'_>, Failure> {
    let mut reading = Reading::new(rules_file::load(&parsing.rules)?);
    reading.context = parsing.context.as_deref().or(parsing.fragment.then_some("body"));
    reading.scripting = !parsing.no_scripting;
    let defaults = Limits::default();
    reading.limits = Limits {
        depth: limits.max_depth.unwrap_or(defaults.depth),
        token: limits.max_token.unwrap_or(defaults.token),
        hold: limits.max_hold.unwrap_or(defaults.hold),
        output_factor: limits.max_output_factor.unwrap_or(defaults.output_factor),
        output_allowance: limits.max_output_allowance.unwrap_or(defaults.output_allowance),
        memory: limits.max_memory.unwrap_or(defaults.memory),
    };
    Ok(reading)
}

pub fn normalizer_for<'a>(reading: &Reading<'a>, pages: &Pages) -> Result<Normalizer<'a>, Failure> {
    let normalizer = pages.parsing.encoding.into_iter().fold(reading.normalizer(), Normalizer::encoding);
    if reading.context.is_none() {
        return Ok(normalizer);
    }
    // A bad context is reported here once, and not for every page.
    match normalizer.normalize("") {
        Err(error @ (Error::Context(_) | Error::RawTextContext(_))) => {
            Err(Failure::Message(error.to_string()))
        }
        _ => Ok(normalizer),
    }
}

/// Checked here and not by clap, whose message would repeat any password in it.
pub fn base(base: Option<&str>) -> Result<Option<Url>, Failure> {
    let base = base.map(|base| Url::parse(base).map(without_credentials)).transpose();
    base.map_err(|error| {
        Failure::about("--base", format_args!("{error}; give one like https://example.com/"))
    })
}

/// A page's address from HTTP, or else from `--base`.
pub fn address(page: &Page, base: Option<&Url>) -> Option<Url> {
    match (page.response.as_ref().and_then(|response| response.url.clone()), &page.input) {
        (Some(url), _) => Some(url),
        (None, Some(Input::File { found_as: Some(relative), .. })) => below(base?, relative),
        (None, _) => base.cloned(),
    }
}

fn below(folder: &Url, relative: &Path) -> Option<Url> {
    let mut url = folder.clone();
    url.set_query(None);
    url.set_fragment(None);
    url.path_segments_mut().ok()?.pop_if_empty().extend(relative.iter().map(|name| name.to_string_lossy()));
    Some(url)
}

//! Turns the parsing options into a normalizer, and its complaints into messages that name the remedy.

use std::borrow::Cow;
use std::path::Path;

use normalizer::{Decoding, Encoding, Error, Limit, Limits, Normalizer, Rules, presets};
use normalizer_tools::input::Page;

use crate::args::Pages;
use crate::batch::Report;
use crate::console::Failure;
use crate::rules;

pub fn normalizer(Pages { parsing, limits, .. }: &Pages) -> Result<Normalizer<'static>, Failure> {
    let defaults = Limits::default();
    let mut normalizer = load(&parsing.rules)?.options().scripting(!parsing.no_scripting).limits(Limits {
        depth: limits.max_depth.unwrap_or(defaults.depth),
        token: limits.max_token.unwrap_or(defaults.token),
        hold: limits.max_hold.unwrap_or(defaults.hold),
        output_factor: limits.max_output_factor.unwrap_or(defaults.output_factor),
        output_allowance: limits.max_output_allowance.unwrap_or(defaults.output_allowance),
    });
    if let Some(encoding) = parsing.encoding {
        normalizer = normalizer.encoding(encoding);
    }
    let Some(context) = parsing.context.as_deref().or(parsing.fragment.then_some("body")) else {
        return Ok(normalizer);
    };
    let normalizer = normalizer.context(context);
    // Say it once, and not for every page.
    match normalizer.normalize("") {
        Err(error @ Error::Context(_)) => Err(Failure::Message(error.to_string())),
        _ => Ok(normalizer),
    }
}

fn load(choice: &Path) -> Result<&'static Rules, Failure> {
    match choice.to_str().and_then(presets::named) {
        Some(preset) => Ok(preset),
        None => Ok(Box::leak(Box::new(rules::compile(choice)?.into()))),
    }
}

pub fn failure(name: &str, error: &Error) -> Failure {
    let option = match error {
        Error::OverLimit { limit: Limit::Depth, .. } => "--max-depth",
        Error::OverLimit { limit: Limit::Token, .. } => "--max-token",
        Error::OverLimit { limit: Limit::Hold, .. } => "--max-hold",
        Error::OverLimit { limit: Limit::Output, .. } => "--max-output-factor or --max-output-allowance",
        _ => return Failure::about(name, error),
    };
    Failure::about(name, format_args!("{error}; {option} raises it"))
}

/// The text of a page, with a warning in `report` if some of its bytes are malformed.
pub fn decode<'a>(
    normalizer: &Normalizer<'_>,
    bytes: &'a [u8],
    page: &Page,
    report: &mut Report,
) -> (Cow<'a, str>, Encoding) {
    let (text, decoding) = page.options(normalizer).decode(bytes);
    // Crawls are full of such pages, and their user can mend none of them.
    if page.input.is_some() {
        report.warnings.extend(malformed(page, &decoding));
    }
    (text, decoding.encoding)
}

pub fn malformed(page: &Page, decoding: &Decoding) -> Option<String> {
    let (name, encoding, offset) = (&page.name, decoding.encoding.name(), decoding.first_error?);
    Some(format!(
        "{name}: malformed {encoding}, first at byte {offset}; if it is in another encoding, give --encoding"
    ))
}

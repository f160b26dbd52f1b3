//! Turns the parsing options into a normalizer, and its complaints into messages that name the remedy.

use std::path::Path;

use normalizer::{Decoding, EncodingSource, Error, Limit, Limits, Normalizer, Rules, presets};
use normalizer_tools::input::Page;

use crate::args::Pages;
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

/// The sign, if there is one, that the page's bytes were not what they were read as.
pub fn misreading(page: &Page, decoding: &Decoding) -> Option<String> {
    let sign = match decoding.first_error {
        _ if page.has_early_nul && decoding.source == EncodingSource::Guess => {
            "it has NUL bytes, like binary data or UTF-16".into()
        }
        Some(offset) => format!("malformed {}, first at byte {offset}", decoding.encoding),
        None => return None,
    };
    Some(format!("{}: {sign}; if it is in another encoding, give --encoding", page.name))
}

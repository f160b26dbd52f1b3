//! Turns the parsing options into a normalizer, and its complaints into messages that name the remedy.

use std::path::Path;

use normalizer::{Decoding, Doubt, EncodingSource, Error, Limit, Limits, Normalizer, Rules, presets};
use normalizer_tools::input::Page;
use normalizer_tools::source::Reading;

use crate::args::Pages;
use crate::console::Failure;
use crate::rules;

pub fn normalizer(pages: &Pages) -> Result<Normalizer<'_>, Failure> {
    normalizer_for(&reading(pages)?, pages)
}

pub fn reading(Pages { parsing, limits, .. }: &Pages) -> Result<Reading<'_>, Failure> {
    let mut reading = Reading::new(load(&parsing.rules)?);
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
    // Say it once, and not for every page.
    match normalizer.normalize("") {
        Err(error @ (Error::Context(_) | Error::RawTextContext(_))) => {
            Err(Failure::Message(error.to_string()))
        }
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
        Error::OverLimit { limit: Limit::Memory, .. } => "--max-memory",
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

/// All that the user should hear about how the page's bytes were read.
pub fn encoding_warnings(page: &Page, decoding: &Decoding) -> impl Iterator<Item = String> + use<> {
    let (name, encoding) = (&page.name, decoding.encoding);
    let doubt = match decoding.doubt {
        Some(Doubt::BlindGuess { offset, byte }) => Some(format!(
            "{name}: byte {offset} (0x{byte:02X}) is not UTF-8 and no encoding is declared; guessed {encoding}; \
             if it is in another, give --encoding"
        )),
        Some(Doubt::StaleDeclaration(declared)) => Some(format!(
            "{name}: it declares {declared} but is UTF-8, and was read so; to read it as declared, give --encoding"
        )),
        _ => None,
    };
    doubt.into_iter().chain(misreading(page, decoding))
}

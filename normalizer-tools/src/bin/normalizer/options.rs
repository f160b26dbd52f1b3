//! Turns the options for parsing and limits into a normalizer.

use normalizer::{Error, Limits, Normalizer};
use normalizer_tools::source::Reading;

use crate::args::Pages;
use crate::console::Failure;
use crate::rules_file;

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

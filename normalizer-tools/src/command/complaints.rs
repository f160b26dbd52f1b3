//! Turns the normalizer's errors and doubts about a page into messages that name the option to try.

use crate::input::Page;
use normalizer::{Decoding, Doubt, EncodingSource, Error, Limit};

use super::console::Failure;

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

//! Makes addresses absolute. This waits for the end of the page, because a late `<base>` applies to all links.

use std::borrow::Cow;

use encoding_rs::{EncoderResult, Encoding, UTF_8};
use normalizer::Limits;
use url::Url;

use super::Error;

pub(super) fn resolve<'a>(
    urls: impl Iterator<Item = &'a mut String>,
    base: Option<&str>,
    address: Option<&Url>,
    encoding: normalizer::Encoding,
    page_size: usize,
) -> Result<(), Error> {
    let encoding = Encoding::for_label(encoding.name().as_bytes()).map_or(UTF_8, Encoding::output_encoding);
    let encode: &dyn Fn(&str) -> Cow<'_, [u8]> = &|query| encode_query(query, encoding);
    let parser = Url::options().encoding_override((encoding != UTF_8).then_some(encode));
    let base = base.and_then(|base| parser.base_url(address).parse(base).ok());
    let base = base.filter(|base| !matches!(base.scheme(), "data" | "javascript"));
    let parser = parser.base_url(base.as_ref().or(address));

    let Limits { output_factor, output_allowance, .. } = Limits::default();
    let limit = page_size.saturating_mul(output_factor).saturating_add(output_allowance);
    let mut size = 0;
    for url in urls {
        if let Ok(absolute) = parser.parse(url) {
            *url = absolute.into();
        }
        size += url.len();
        if size > limit {
            return Err(Error::Links(limit));
        }
    }
    Ok(())
}

/// The URL standard writes a character that the encoding lacks as a percent-encoded reference, so that its
/// `&` does not start another parameter.
fn encode_query<'a>(mut query: &'a str, encoding: &'static Encoding) -> Cow<'a, [u8]> {
    if query.is_ascii() {
        return query.as_bytes().into();
    }
    let mut encoder = encoding.new_encoder();
    let (mut bytes, mut buffer) = (Vec::new(), [0; 256]);
    loop {
        let (result, read, written) = encoder.encode_from_utf8_without_replacement(query, &mut buffer, true);
        bytes.extend_from_slice(&buffer[..written]);
        query = &query[read..];
        match result {
            EncoderResult::InputEmpty => return bytes.into(),
            EncoderResult::OutputFull => {}
            EncoderResult::Unmappable(lacking) => {
                bytes.extend(format!("%26%23{}%3B", u32::from(lacking)).bytes())
            }
        }
    }
}

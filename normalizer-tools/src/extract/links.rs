//! Makes addresses absolute. This waits for the end of the page, because a late `<base>` applies to all links.

use std::borrow::Cow;

use encoding_rs::{EncoderResult, Encoding, UTF_8};
use foldhash::HashMap;
use normalizer::Limits;
use url::{ParseOptions, Url};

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
    let mut resolver = Resolver::new(parser.base_url(base.as_ref().or(address)));

    let Limits { output_factor, output_allowance, .. } = Limits::default();
    let limit = page_size.saturating_mul(output_factor).saturating_add(output_allowance);
    let mut size = 0;
    for url in urls {
        resolver.make_absolute(url);
        size += url.len();
        if size > limit {
            return Err(Error::Links(limit));
        }
    }
    Ok(())
}

/// The links of a page share a few heads, such as `https://host/` or `../`, and most go on with a tail that the
/// parser would only copy, slowly. So it is given each head once.
struct Resolver<'a> {
    parser: ParseOptions<'a>,
    /// What each head resolves to; `None` if a tail is not copied after it.
    heads: HashMap<String, Option<String>>,
}

impl<'a> Resolver<'a> {
    fn new(parser: ParseOptions<'a>) -> Self {
        Self { parser, heads: HashMap::default() }
    }

    /// Leaves a link that cannot be resolved as it is.
    fn make_absolute(&mut self, link: &mut String) {
        if let Some((head, tail)) = split(link) {
            let resolved = match self.heads.get(head) {
                Some(resolved) => resolved,
                None => &*self.heads.entry(head.to_owned()).or_insert(resolve_head(self.parser, head)),
            };
            match resolved {
                Some(resolved) if resolved == head => return,
                Some(resolved) => return *link = [resolved, tail].concat(),
                None => {}
            }
        }
        if let Ok(absolute) = self.parser.parse(link) {
            *link = absolute.into();
        }
    }
}

/// Resolves the head with a sample tail. A capital shows that it was not taken for a host.
fn resolve_head(parser: ParseOptions<'_>, head: &str) -> Option<String> {
    let mut url = String::from(parser.parse(&format!("{head}X")).ok()?);
    (url.pop() == Some('X') && url.ends_with(['/', '?', '#'])).then_some(url)
}

/// Cuts a link after the last segment that means something to the parser: a scheme, a host, `..` or a drive.
/// `None` if there is no tail of characters that stay as they are in a path, a query and a fragment.
fn split(link: &str) -> Option<(&str, &str)> {
    let bytes = link.as_bytes();
    let is_plain = |byte| matches!(byte, b'!' | b'#'..=b'&' | b'('..=b';' | b'=' | b'?'..=b'[' | b']' | b'_' | b'a'..=b'z' | b'~');
    // Without an early exit this is compiled to vector instructions.
    if link.is_empty() || !bytes.iter().fold(true, |all, &byte| all & is_plain(byte)) {
        return None;
    }
    let path = &bytes[..memchr::memchr2(b'?', b'#', bytes).unwrap_or(bytes.len())];
    if path.is_empty() {
        return Some(link.split_at(1));
    }
    let (mut cut, mut start) = (0, 0);
    for segment in path.split_inclusive(|&byte| byte == b'/') {
        let is_host = path[..start].ends_with(b"//");
        start += segment.len();
        if is_host || matches!(segment[0], b'/' | b'.' | b'%') || segment.contains(&b':') {
            segment.ends_with(b"/").then(|| cut = start)?;
        }
    }
    Some(link.split_at(cut))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_resolves_as_if_the_parser_had_read_all_of_it() {
        let pieces = ["", "/", "//", "..", "%2E", "?", "#", "Ab", "1", "@", "C:", "http:", "file:", "x:"];
        let mut links = vec![String::new()];
        for _ in 0..4 {
            links = links.iter().flat_map(|link| pieces.map(|piece| link.clone() + piece)).collect();
        }
        for before in ["", "a", "a/", "?a", "#a", "//a/", "x:a/"] {
            links.extend(('\0'..='é').map(|character| format!("{before}{character}b")));
        }
        for base in ["", "http://u@a.test/b/c?d#e", "file:///C:/a/b", "file://a/b", "x://a", "x:/a", "x:a"] {
            let base = Url::parse(base).ok();
            let parser = Url::options().base_url(base.as_ref());
            let mut resolver = Resolver::new(parser);
            for link in &links {
                let mut resolved = link.clone();
                resolver.make_absolute(&mut resolved);
                let expected = parser.parse(link).map_or(link.clone(), String::from);
                assert_eq!(resolved, expected, "{link:?} at {:?}", base.as_ref().map(Url::as_str));
            }
        }
    }
}

//! Makes addresses absolute. This waits for the end of the page, because a late `<base>` applies to all links.

use std::borrow::Cow;

use encoding_rs::{EncoderResult, Encoding, UTF_8};
use foldhash::HashMap;
use url::{ParseOptions, Url};

use super::Error;
use super::budget::{Budget, json_size};

/// The parser may copy the whole base for a link that keeps little of it, such as `..`. That takes time but no
/// memory, so this many bytes of it count as one.
const COPIED_PER_BYTE: usize = 16;

pub(super) fn resolve<'a>(
    urls: impl Iterator<Item = &'a mut String>,
    base: Option<&str>,
    address: Option<&Url>,
    encoding: normalizer::Encoding,
    budget: Budget,
) -> Result<(), Error> {
    let encoding = Encoding::for_label(encoding.name().as_bytes()).map_or(UTF_8, Encoding::output_encoding);
    let encode: &dyn Fn(&str) -> Cow<'_, [u8]> = &|query| encode_query(query, encoding);
    let parser = Url::options().encoding_override((encoding != UTF_8).then_some(encode));
    let base = base.and_then(|base| parser.base_url(address).parse(base).ok());
    let base = base.filter(|base| !matches!(base.scheme(), "data" | "javascript"));
    let mut resolver = Resolver::new(parser, base.as_ref().or(address), budget);
    for url in urls {
        resolver.make_absolute(url);
        resolver.budget.check()?;
    }
    Ok(())
}

/// The links of a page share a few heads, such as `https://host/` or `../`, and most go on with a tail that the
/// parser would only copy, slowly. So it is given each head once, and each other link once.
struct Resolver<'a> {
    parser: ParseOptions<'a>,
    base_size: usize,
    /// What each head resolves to; `None` if a tail is not copied after it.
    heads: HashMap<String, Option<String>>,
    /// What each link without such a head resolves to.
    whole: HashMap<String, Option<String>>,
    budget: Budget,
}

impl<'a> Resolver<'a> {
    fn new(parser: ParseOptions<'a>, base: Option<&'a Url>, budget: Budget) -> Self {
        Self {
            parser: parser.base_url(base),
            base_size: base.map_or(0, |base| base.as_str().len()),
            heads: HashMap::default(),
            whole: HashMap::default(),
            budget,
        }
    }

    /// Leaves a link that cannot be resolved as it is.
    fn make_absolute(&mut self, link: &mut String) {
        if let Some((head, tail)) = split(link) {
            let resolved = match self.heads.get(head) {
                Some(resolved) => resolved,
                None => {
                    let resolved = self.resolve_head(head);
                    &*self.heads.entry(head.to_owned()).or_insert(resolved)
                }
            };
            match resolved {
                Some(resolved) if resolved == head => return,
                Some(resolved) => {
                    self.budget.spend(json_size(resolved));
                    return *link = [resolved, tail].concat();
                }
                None => {}
            }
        }
        if !self.whole.contains_key(link) {
            let absolute = self.parse(link);
            self.whole.insert(link.clone(), absolute);
        }
        if let Some(absolute) = &self.whole[link] {
            self.budget.spend(json_size(absolute));
            link.clone_from(absolute);
        }
    }

    /// Resolves the head with a sample tail. A capital shows that it was not taken for a host.
    fn resolve_head(&mut self, head: &str) -> Option<String> {
        let mut url = self.parse(&format!("{head}X"))?;
        (url.pop() == Some('X') && url.ends_with(['/', '?', '#'])).then_some(url)
    }

    fn parse(&mut self, link: &str) -> Option<String> {
        self.budget.spend(self.base_size / COPIED_PER_BYTE);
        // The parser's own string keeps the room that its copy of the base took.
        let absolute = self.parser.parse(link).ok()?.as_str().to_owned();
        self.budget.spend(absolute.len());
        Some(absolute)
    }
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
            let mut resolver = Resolver::new(parser, base.as_ref(), Budget::for_page(0));
            for link in &links {
                let mut resolved = link.clone();
                resolver.make_absolute(&mut resolved);
                let expected = parser.parse(link).map_or(link.clone(), String::from);
                assert_eq!(resolved, expected, "{link:?} at {:?}", base.as_ref().map(Url::as_str));
            }
        }
    }
}

//! Decides whether a fetched or archived body is a page, by its `Content-Type` or else its first bytes.

use std::str::FromStr;

use data_url::mime::Mime;
use normalizer::Encoding;

const HTML: &str = "text/html";
const XHTML: &str = "application/xhtml+xml";
/// The most of one `Content-Type` value that is parsed, since the parser is quadratic in its parameters.
const MAX_VALUE: usize = 4096;
/// As much of a body as <https://mimesniff.spec.whatwg.org/#reading-the-resource-header> looks at.
const SNIFFED: usize = 1445;
/// How HTML begins, by <https://mimesniff.spec.whatwg.org/#identifying-a-resource-with-an-unknown-mime-type>.
/// The standard wants a space or `>` next. Chromium does not, so `<b` also stands for `<body` and `<br`.
const HTML_OPENINGS: &str =
    "<!doctype html,<html,<head,<script,<iframe,<h1,<div,<font,<table,<a,<style,<title,<b,<p,<!--";

/// The media type of a page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MediaType {
    /// `text/html`
    #[default]
    Html,
    /// `application/xhtml+xml`
    Xhtml,
}

impl MediaType {
    /// The extensions that name a file as a page, in any letter case.
    const EXTENSIONS: [(&str, Self); 5] = [
        ("html", Self::Html),
        ("htm", Self::Html),
        ("shtml", Self::Html),
        ("xhtml", Self::Xhtml),
        ("xht", Self::Xhtml),
    ];

    /// What a file's name says, if it is that of a page.
    pub fn named_by(path: &std::path::Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::EXTENSIONS
            .into_iter()
            .find_map(|(known, kind)| extension.eq_ignore_ascii_case(known).then_some(kind))
    }

    /// How a file of this name is read: as HTML, unless it is named as XHTML.
    pub fn of_path(path: &std::path::Path) -> Self {
        Self::named_by(path).unwrap_or_default()
    }

    /// How a page of this type is read.
    pub fn syntax(self) -> normalizer::Syntax {
        match self {
            Self::Html => normalizer::Syntax::Html,
            Self::Xhtml => normalizer::Syntax::Xhtml,
        }
    }
}

/// Why a body is no page.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum NotHtml {
    #[error("the content type is {0}, not HTML")]
    Declared(String),
    #[error("it has no known content type, and does not begin as HTML does; --input html reads it anyway")]
    Sniffed,
    #[error(
        "it has no known content type, and X-Content-Type-Options forbids a guess; --input html reads it anyway"
    )]
    NoSniff,
}

/// What headers say of a body.
#[derive(Clone, Debug, Default)]
pub(super) struct ContentType {
    /// The type without parameters, in lower case. `None` if it is missing, invalid or a word for "unknown".
    pub essence: Option<String>,
    /// An unknown label counts as none, as in a browser.
    pub charset: Option<Encoding>,
    no_sniff: bool,
    /// The user has said that a body without a type is a page.
    is_presumed_page: bool,
}

impl ContentType {
    /// `header` gives all the values of an HTTP header, joined by commas.
    pub fn of_response(header: impl Fn(&str) -> String) -> Self {
        let options = header("X-Content-Type-Options");
        let no_sniff = values(&options).next().is_some_and(|first| first.eq_ignore_ascii_case("nosniff"));
        Self { no_sniff, ..Self::parse(&header("Content-Type")) }
    }

    /// <https://fetch.spec.whatwg.org/#concept-header-extract-mime-type>: the last valid value counts. If it
    /// has no `charset`, it gets that of the first of the equal types just before it.
    pub fn parse(list: &str) -> Self {
        let valid = values(list)
            .filter_map(|value| Mime::from_str(&value[..value.floor_char_boundary(MAX_VALUE)]).ok());
        let (mut last, mut inherited) = (Self::default(), None);
        for mime in valid.filter(|mime| !mime.matches("*", "*")) {
            let essence = Some(format!("{}/{}", mime.type_, mime.subtype));
            let own = mime.get_parameter("charset").map(Encoding::for_label);
            if essence != last.essence {
                inherited = own.flatten();
            }
            last = Self { essence, charset: own.unwrap_or(inherited), ..Self::default() };
        }
        last.essence.take_if(|essence| matches!(essence.as_str(), "unknown/unknown" | "application/unknown"));
        last
    }

    /// The type that a crawler identified from the bytes, in place of this one.
    pub fn identified_as(self, identified: Self) -> Self {
        // Crawlers also call tag soup XHTML if it has the namespace, and reading it so would lose text.
        let essence = identified.essence.map(|essence| if essence == XHTML { HTML.into() } else { essence });
        Self { essence, charset: self.charset.or(identified.charset), ..self }
    }

    /// With `is_presumed_page`, a body without a type is a page however it begins.
    pub fn presuming(self, is_presumed_page: bool) -> Self {
        Self { is_presumed_page, ..self }
    }

    /// What the headers alone make of the body; `None` if that depends on its bytes.
    pub fn declared(&self) -> Result<Option<MediaType>, NotHtml> {
        match self.essence.as_deref() {
            Some(HTML) => Ok(Some(MediaType::Html)),
            Some(XHTML) => Ok(Some(MediaType::Xhtml)),
            Some(other) => Err(NotHtml::Declared(other.to_owned())),
            None if self.is_presumed_page => Ok(Some(MediaType::Html)),
            None if self.no_sniff => Err(NotHtml::NoSniff),
            None => Ok(None),
        }
    }

    /// `start` is that of the decoded body, and counts only if the headers leave the type open.
    /// Only a header makes a page XHTML, since tag soup may begin with an XML declaration too.
    pub fn media_type(&self, start: &[u8]) -> Result<MediaType, NotHtml> {
        self.declared()?.or_else(|| begins_as_page(start).then_some(MediaType::Html)).ok_or(NotHtml::Sniffed)
    }
}

/// Splits a header at the commas that are not in a quoted string.
fn values(list: &str) -> impl Iterator<Item = &str> {
    let (mut quoted, mut escaped) = (false, false);
    let is_separator = move |character| {
        match character {
            _ if escaped => escaped = false,
            '\\' => escaped = quoted,
            '"' => quoted = !quoted,
            _ => {}
        }
        character == ',' && !quoted
    };
    list.split(is_separator).map(str::trim_ascii)
}

/// A byte order mark changes nothing here, though a browser would take it for a sign of plain text.
fn begins_as_page(body: &[u8]) -> bool {
    let (start, ..) = encoding_rs::UTF_8.decode(&body[..body.len().min(SNIFFED)]);
    let start = start.trim_ascii_start().to_ascii_lowercase();
    if start.starts_with("<?xml") {
        return start.contains("<html");
    }
    HTML_OPENINGS.split(',').any(|opening| start.starts_with(opening))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_valid_value_gives_the_type_and_charset() {
        let html = Some("text/html");
        let cases = [
            ("Text/HTML; Charset=\"koi8-r\";", html, Some("KOI8-R")),
            ("text/plain;charset=gbk, text/html", html, None),
            ("text/html, text/plain", Some("text/plain"), None),
            ("text/html;charset=gbk;a=b, text/html;x=y", html, Some("GBK")),
            ("text/html;charset=gbk, text/html;charset=big5", html, Some("Big5")),
            ("text/html;charset=gbk, text/html;charset=big5, text/html", html, Some("GBK")),
            ("text/html;charset=gbk, text/html;charset=none", html, None),
            ("text/html;charset=gbk, x/x, text/html", html, None),
            ("text/html, cannot-parse, */*,", html, None),
            ("text/html;a=\"b\\\", text/plain;charset=big5\";charset=gbk", html, Some("GBK")),
            ("text/html charset=gbk", None, None),
            ("unknown/unknown;charset=gbk", None, Some("GBK")),
            ("", None, None),
        ];
        for (header, essence, charset) in cases {
            let found = ContentType::parse(header);
            let found = (found.essence.as_deref(), found.charset.map(|charset| charset.name()));
            assert_eq!(found, (essence, charset), "{header}");
        }
    }

    #[test]
    fn a_body_without_a_type_is_known_by_its_start() {
        let cases: [(&[u8], _); 10] = [
            (b"\r\n <!DOCTYPE HTML>", Some(MediaType::Html)),
            (b"<html\nlang=en>", Some(MediaType::Html)),
            (b"<!--[if IE]>", Some(MediaType::Html)),
            (b"\xef\xbb\xbf<title>", Some(MediaType::Html)),
            (b"\xff\xfe<\0p\0>\0", Some(MediaType::Html)),
            (b"<?xml version='1.0'?><html xmlns='http://www.w3.org/1999/xhtml'>", Some(MediaType::Html)),
            (b"<?xml version='1.0'?><rss>", None),
            (b"{\"html\": \"<html>\"}", None),
            (b"User-agent: *", None),
            (b"", None),
        ];
        for (body, expected) in cases {
            assert_eq!(ContentType::default().media_type(body).ok(), expected, "{}", body.escape_ascii());
        }
    }
}

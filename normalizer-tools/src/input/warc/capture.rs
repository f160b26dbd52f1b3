//! Finds the page in a record, if it holds one.

use std::io::{self, Cursor};

use fastwarc::warc::header::{HeaderEncoding, HeaderMap};
use url::Url;

use super::{Settings, Skip};
use crate::input::coding::{self, BodyError, Bounds};
use crate::input::media::{ContentType, MediaType};
use crate::input::signature::{Peeked, has_binary_bytes, is_markup};
use crate::input::{Error, Page, Problem, Response, without_credentials};

pub(super) const MAX_HEADER: usize = 1 << 20;
/// fastwarc's quirks mode accepts a bare LF as a line end, which ClueWeb09 and many servers write.
pub(super) const QUIRKS: bool = true;
/// Enough of a body to sniff it: Zstandard gives nothing before the end of a block of 128 KiB.
const SNIFFED: usize = 256 << 10;
/// How much of a block decides whether it is a page.
pub(super) const DECISIVE: usize = MAX_HEADER + SNIFFED;
/// What servers and crawlers call a file of a kind that they do not know.
const DEFAULT_TYPES: [&str; 2] = ["application/octet-stream", "text/plain"];

/// The header of a record.
pub(super) struct Header {
    /// What to call the record in messages.
    pub name: String,
    /// Its `WARC-Type`, in lower case.
    pub kind: String,
    /// The length of its block.
    pub length: u64,
    url: Option<Url>,
    fields: HeaderMap,
}

impl Header {
    /// `name` gains the record's address, even if the header is damaged.
    pub fn new(fields: HeaderMap, name: &mut String) -> io::Result<Self> {
        let field = |name| fields.get(name).unwrap_or_default();
        // WARC 1.0's grammar put the address in angle brackets, and wget follows it.
        let url = Url::parse(field("WARC-Target-URI").trim_matches(['<', '>'])).ok().map(without_credentials);
        if let Some(url) = &url {
            *name += &format!(" ({url})");
        }
        let length = field("Content-Length").parse();
        let length = length.map_err(|_| io::Error::other("it has no valid Content-Length"))?;
        let kind = field("WARC-Type").to_ascii_lowercase();
        if kind.is_empty() {
            return Err(io::Error::other("it has no WARC-Type"));
        }
        Ok(Self { name: name.clone(), kind, length, url, fields })
    }

    pub fn field(&self, name: &str) -> Option<String> {
        self.fields.get(name).map(String::from)
    }

    /// Makes this the header of its own block and that of `next` together.
    pub fn extend(&mut self, next: &Self) {
        self.length += next.length;
        if let Some(reason) = next.field("WARC-Truncated") {
            self.fields.set("WARC-Truncated", reason);
        }
    }

    fn content_type(&self, name: &str) -> ContentType {
        ContentType::parse(&self.fields.get(name).unwrap_or_default())
    }
}

/// An archived page with its body still as it was sent, so that another thread can decode it.
pub(in crate::input) struct Capture {
    name: String,
    response: Response,
    media_type: MediaType,
    codings: String,
    /// The crawler says that it stopped early, so a cut-off body is no damage.
    truncated: bool,
    /// The body has fewer bytes than HTTP announced.
    is_short: bool,
    /// Where the body starts in the block.
    pub(super) offset: usize,
    /// `None` if it is over the limit.
    pub(super) body: Option<Vec<u8>>,
}

impl Capture {
    /// The page of a `response` or `resource` record, without its body. `start` is the first [`DECISIVE`] bytes
    /// of the block.
    pub(super) fn find(
        header: &Header,
        start: &[u8],
        settings: Settings,
    ) -> io::Result<Result<Box<Self>, Skip>> {
        let mut declared = header.content_type("Content-Type");
        let says_http = declared.essence.take_if(|essence| essence == "application/http").is_some();
        // Neither label is a promise: an FTP or HTTP/0.9 response is a bare payload.
        let is_http =
            says_http && !is_markup(start) || header.kind == "response" && start.starts_with(b"HTTP/");
        let (mut offset, mut status, mut codings, mut announced) = (0, None, String::new(), 0);
        if is_http {
            let http = final_headers(start, &mut offset)?;
            let values = |name: &str| http.get_multiple(name).join(",");
            declared = ContentType::of_response(values);
            status = http.status_code();
            codings = format!("{},{}", values("Content-Encoding"), values("Transfer-Encoding"));
            announced = http.get("Content-Length").and_then(|length| length.parse().ok()).unwrap_or(0);
        }
        let content_type = better_type(declared, header.content_type("WARC-Identified-Payload-Type"));
        let truncated = header.fields.contains_key("WARC-Truncated");
        let mut opening = Vec::new();
        if content_type.essence.is_none() {
            opening = decoded_start(&start[offset..], &codings, truncated).map_err(io::Error::other)?;
        }
        // A crawl also has images and empty redirects without a type.
        let is_text = !opening.is_empty() && (is_markup(&opening) || !has_binary_bytes(&opening));
        let content_type = content_type.presuming(settings.presumes_pages && is_text);
        let Ok(media_type) = content_type.media_type(&opening) else { return Ok(Err(Skip::NotHtml)) };
        let length = header.length - offset as u64;
        if length == 0 && announced > 0 {
            return Ok(Err(Skip::NoBody));
        }
        let is_short = length < announced && !coding::marks_its_end(&codings);
        let response = Response {
            url: header.url.clone(),
            redirects: Vec::new(),
            status,
            charset: content_type.charset,
            date: header.field("WARC-Date"),
            record_id: header.field("WARC-Record-ID"),
        };
        let name = header.name.clone();
        Ok(Ok(Box::new(Self {
            name,
            response,
            media_type,
            codings,
            truncated,
            is_short,
            offset,
            body: None,
        })))
    }

    pub fn size(&self) -> usize {
        self.body.as_ref().map_or(0, Vec::len)
    }

    pub fn into_page(self, max_body: u64) -> Result<Page, Error> {
        let Self { name, response, media_type, codings, truncated, is_short, body, .. } = self;
        let decoded = body.ok_or(BodyError::TooLarge(max_body)).and_then(|mut body| {
            match coding::decode(&mut body, &codings, Bounds { size: max_body, deadline: None }) {
                Err(BodyError::CutOff) if truncated => Ok(body),
                Ok(()) if is_short && !truncated => Err(BodyError::CutOff),
                outcome => outcome.map(|()| body),
            }
        });
        match decoded {
            Ok(body) => Ok(Page::new(name, None, Some(response), media_type, Peeked::whole(body))),
            Err(error) => Err(Error::new(name, Problem::Damaged(error.to_string()))),
        }
    }
}

/// Reads past any interim responses, and moves `offset` to the body.
fn final_headers(block: &[u8], offset: &mut usize) -> io::Result<HeaderMap> {
    loop {
        let rest = block[*offset..].trim_ascii_start();
        // fastwarc reads only from what it owns, so it gets a copy that ends with the first blank line.
        let lines = rest.split_inclusive(|&byte| byte == b'\n');
        let filled: usize = lines.take_while(|line| !line.trim_ascii().is_empty()).map(<[u8]>::len).sum();
        let blank = rest[filled..].split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let mut headers = HeaderMap::new(HeaderEncoding::Latin1);
        headers.parse_with_opts(&mut Cursor::new(rest[..filled].to_vec()), true, MAX_HEADER, QUIRKS)?;
        *offset = block.len() - rest.len() + filled + blank.len();
        if *offset > MAX_HEADER {
            return Err(io::Error::other("its HTTP headers are longer than 1 MiB"));
        }
        if !is_interim(&headers) || !block[*offset..].trim_ascii_start().starts_with(b"HTTP/") {
            return Ok(headers);
        }
    }
}

/// Whether another response may follow, as after `100 Continue` or a proxy's `200 Connection established`.
fn is_interim(headers: &HeaderMap) -> bool {
    match headers.status_code() {
        Some(100..200) => true,
        Some(200..300) => {
            !headers.contains_key("Content-Type")
                && headers.get("Content-Length").is_none_or(|length| length == "0")
        }
        _ => false,
    }
}

/// The type that the crawler identified from the bytes counts where the declared one says little.
fn better_type(declared: ContentType, identified: ContentType) -> ContentType {
    let says_little = |content_type: &ContentType| {
        content_type.essence.as_deref().is_none_or(|essence| DEFAULT_TYPES.contains(&essence))
    };
    if says_little(&declared) && !says_little(&identified) {
        return declared.identified_as(identified);
    }
    declared
}

/// As much of the decoded body as its first bytes give.
fn decoded_start(body: &[u8], codings: &str, truncated: bool) -> Result<Vec<u8>, BodyError> {
    let mut start = body[..body.len().min(SNIFFED)].to_vec();
    match coding::decode(&mut start, codings, Bounds { size: SNIFFED as u64, deadline: None }) {
        Ok(()) | Err(BodyError::TooLarge(_)) => Ok(start),
        Err(BodyError::CutOff) if truncated || !start.is_empty() || body.len() > SNIFFED => Ok(start),
        // Brotli's decoder does not tell the cut made here from damage.
        Err(BodyError::Corrupt(coding)) if coding == "br" && body.len() > SNIFFED => Ok(start),
        // The crawler has stored these decoded, under their original headers.
        Err(BodyError::Corrupt(coding))
            if coding != "chunked" && (!has_binary_bytes(&start) || infer::is_image(&start)) =>
        {
            Ok(start)
        }
        Err(error) => Err(error),
    }
}

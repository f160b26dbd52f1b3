//! One archived HTML response.

use std::io::{self, BufRead, ErrorKind};

use fastwarc::warc::header::{HeaderEncoding, HeaderMap};
use fastwarc::warc::record::WarcRecord;
use url::Url;

use crate::input::http::{self, BodyError, MediaType};
use crate::input::signature::Peeked;
use crate::input::{Error, Page, Problem, Response, without_credentials};

const MAX_HEADER: usize = 1 << 20;
/// fastwarc's quirks mode accepts a bare LF as a line end, which ClueWeb09 and many servers write.
const QUIRKS: bool = true;

/// An HTML response with its body still as it was sent, so that another thread can decode it.
pub(in crate::input) struct Record {
    name: String,
    response: Response,
    codings: String,
    /// The crawler says that it stopped early, so a cut-off body is no damage.
    truncated: bool,
    /// `None` if it is over the limit.
    body: Option<Vec<u8>>,
}

impl Record {
    /// Reads one record to its end. `None` if it is not an HTML response.
    pub(super) fn read(
        reader: &mut WarcRecord,
        name: &mut String,
        max_body: u64,
    ) -> io::Result<Option<Self>> {
        reader.parse_warc_headers_with_opts(QUIRKS, MAX_HEADER)?;
        let headers = reader.headers().clone();
        let field = |name| headers.get(name).unwrap_or_default();
        // WARC 1.0's grammar put the address in angle brackets, and wget follows it.
        let url = Url::parse(field("WARC-Target-URI").trim_matches(['<', '>'])).ok().map(without_credentials);
        if let Some(url) = &url {
            *name += &format!(" ({url})");
        }
        let length = field("Content-Length").parse::<u64>();
        let mut left = length.map_err(|_| io::Error::other("it has no valid Content-Length"))?;
        let kind = field("WARC-Type");
        if kind.is_empty() {
            return Err(io::Error::other("it has no WARC-Type"));
        }
        let block = reader.reader_mut().ok_or(ErrorKind::NotConnected)?;
        block.set_limit(left);

        let mut http = HeaderMap::new(HeaderEncoding::Latin1);
        let is_response = kind.eq_ignore_ascii_case("response");
        let declared = field("Content-Type");
        if is_response
            && (declared.is_empty()
                || MediaType(&declared).essence().eq_ignore_ascii_case("application/http"))
        {
            left -= http.parse_with_opts(block, true, MAX_HEADER, QUIRKS)? as u64;
        }
        let content_type = http.get("Content-Type").unwrap_or_else(|| field("WARC-Identified-Payload-Type"));
        let media_type = MediaType(&content_type);
        if !is_response || !media_type.is_html() {
            return read_block(block, left, |_| {}).map(|()| None);
        }

        // A damaged length must not decide how much is allocated.
        let mut body = (left <= max_body).then(|| Vec::with_capacity(left.min(4 << 20) as usize));
        read_block(block, left, |bytes| body.iter_mut().for_each(|body| body.extend_from_slice(bytes)))?;
        Ok(Some(Self {
            name: name.clone(),
            response: Response {
                url,
                redirects: Vec::new(),
                status: http.status_code(),
                charset: media_type.charset(),
            },
            codings: [http.get_multiple("Content-Encoding"), http.get_multiple("Transfer-Encoding")]
                .concat()
                .join(","),
            truncated: headers.contains_key("WARC-Truncated"),
            body,
        }))
    }

    pub fn size(&self) -> usize {
        self.body.as_ref().map_or(0, Vec::len)
    }

    pub fn into_page(self, max_body: u64) -> Result<Page, Error> {
        let Self { name, response, codings, truncated, body } = self;
        let decoded = body.ok_or(BodyError::TooLarge(max_body)).and_then(|mut body| {
            match http::decode(&mut body, &codings, max_body) {
                Err(BodyError::CutOff) if truncated => Ok(body),
                outcome => outcome.map(|()| body),
            }
        });
        match decoded {
            Ok(body) => Ok(Page::new(name, None, Some(response), Peeked::whole(body))),
            Err(error) => Err(Error::new(name, Problem::Damaged(error.to_string()))),
        }
    }
}

/// Hands over the `left` bytes that remain of a record's block.
fn read_block(block: &mut impl BufRead, mut left: u64, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    while left > 0 {
        let bytes = block.fill_buf()?;
        let count = bytes.len();
        if count == 0 {
            return Err(io::Error::other(format!("the archive ends {left} bytes before its Content-Length")));
        }
        take(bytes);
        block.consume(count);
        left -= count as u64;
    }
    Ok(())
}

//! What fetched and archived responses share: media types, chunks and compression.

use std::io::{self, Read};

use bytesize::ByteSize;
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use httparse::Status;
use normalizer::Encoding;

use super::signature::{GZIP_MAGIC, is_markup};

/// A `Content-Type` header.
pub(super) struct MediaType<'a>(pub &'a str);

impl MediaType<'_> {
    /// The type without parameters. Real headers have stray `;` and `,`, which strict parsers refuse.
    pub fn essence(&self) -> &str {
        self.0.split([';', ',']).next().unwrap_or_default().trim()
    }

    pub fn is_html(&self) -> bool {
        ["text/html", "application/xhtml+xml"].iter().any(|html| self.essence().eq_ignore_ascii_case(html))
    }

    /// An unknown label counts as none, as in a browser.
    pub fn charset(&self) -> Option<Encoding> {
        let mut parameters = self.0.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
        let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
        Encoding::for_label(label.trim().trim_matches('"'))
    }
}

/// Why a body could not be read to its end.
#[derive(Debug, thiserror::Error)]
pub(super) enum BodyError {
    #[error("the body is larger than the limit of {}; --max-body raises it", ByteSize(*.0))]
    TooLarge(u64),
    #[error("the body is cut off")]
    CutOff,
    #[error("the body is not valid {0} data")]
    Corrupt(String),
    #[error("the body has the unknown content coding `{0}`")]
    UnknownCoding(String),
}

/// Undoes a list of codings such as `gzip, chunked`. After [`BodyError::CutOff`], `body` is what could be decoded.
///
/// Crawlers often store the decoded body under the original headers, so a coding that the body plainly
/// does not have is passed over.
pub(super) fn decode(body: &mut Vec<u8>, codings: &str, limit: u64) -> Result<(), BodyError> {
    let mut outcome = Ok(());
    for coding in codings.rsplit(',').map(|coding| coding.trim().to_ascii_lowercase()) {
        let mut decoded = Vec::new();
        let mut drain =
            |decoder: &mut dyn Read| decoder.take(limit.saturating_add(1)).read_to_end(&mut decoded);
        let result = match coding.as_str() {
            _ if body.is_empty() => break,
            "" | "identity" => continue,
            "chunked" if !has_chunks(body) => continue,
            "chunked" => join_chunks(body, &mut decoded),
            "gzip" | "x-gzip" if !body.starts_with(GZIP_MAGIC) && !is_binary(body) => continue,
            "gzip" | "x-gzip" => gunzip(body, limit, &mut decoded),
            // The standard means zlib's format, but some servers send the bare stream.
            "deflate" if has_zlib_header(body) => drain(&mut ZlibDecoder::new(&body[..])),
            "deflate" => drain(&mut DeflateDecoder::new(&body[..])),
            "br" => drain(&mut brotli::Decompressor::new(&body[..], 1 << 16)),
            "zstd" => zstd::Decoder::with_buffer(&body[..]).and_then(|mut decoder| drain(&mut decoder)),
            _ if is_markup(body) => continue,
            _ => return Err(BodyError::UnknownCoding(coding)),
        };
        match result {
            _ if decoded.len() as u64 > limit => return Err(BodyError::TooLarge(limit)),
            Ok(_) => {}
            Err(_) if is_markup(body) => continue,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => outcome = Err(BodyError::CutOff),
            Err(_) => return Err(BodyError::Corrupt(coding)),
        }
        *body = decoded;
    }
    outcome
}

fn is_binary(body: &[u8]) -> bool {
    !is_markup(body)
        && body.iter().take(64).any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
}

fn has_zlib_header(body: &[u8]) -> bool {
    matches!(*body, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0)
}

fn has_chunks(body: &[u8]) -> bool {
    body[0].is_ascii_hexdigit() && matches!(httparse::parse_chunk_size(body), Ok(Status::Complete(_)))
}

/// Reads every member and, as browsers do, ignores other bytes after the last.
fn gunzip(mut body: &[u8], limit: u64, decoded: &mut Vec<u8>) -> io::Result<usize> {
    loop {
        let room = limit.saturating_add(1) - decoded.len() as u64;
        GzDecoder::new(&mut body).take(room).read_to_end(decoded)?;
        if !body.starts_with(GZIP_MAGIC) || decoded.len() as u64 > limit {
            return Ok(decoded.len());
        }
    }
}

fn join_chunks(mut body: &[u8], joined: &mut Vec<u8>) -> io::Result<usize> {
    loop {
        let (start, size) = match httparse::parse_chunk_size(body) {
            Ok(Status::Complete((_, 0))) => return Ok(joined.len()),
            Ok(Status::Complete(chunk)) => chunk,
            Ok(Status::Partial) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Err(_) => return Err(io::ErrorKind::InvalidData.into()),
        };
        body = &body[start..];
        (&mut body).take(size).read_to_end(joined)?;
        body = body.strip_prefix(b"\r\n").unwrap_or(body);
    }
}

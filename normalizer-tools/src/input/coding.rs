//! Undoes the chunks and compression of a fetched or archived body.

use std::io::{self, BufRead, ErrorKind, Read};
use std::time::Instant;

use bytesize::ByteSize;
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use httparse::{InvalidChunkSize, Status};

use super::compression::GZIP_MAGIC;
use super::signature::{has_binary_bytes, is_markup};

/// As many as curl allows. Each can cost a whole body's worth of work.
const MAX_CODINGS: usize = 5;
/// How many bytes are read or written between two looks at the clock.
const STEP: usize = 64 << 10;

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
    #[error("the body has more than {MAX_CODINGS} content codings, one upon another")]
    TooManyCodings,
    #[error("time ran out while the body was decompressed")]
    TimedOut,
}

/// What decoding one body may take.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub size: u64,
    pub deadline: Option<Instant>,
}

/// Undoes a list of codings such as `gzip, chunked`. After [`BodyError::CutOff`] and [`BodyError::TooLarge`],
/// `body` is what could be decoded.
///
/// Crawlers often store the decoded body under the original headers, so a coding that the body plainly
/// does not have is passed over.
pub(super) fn decode(body: &mut Vec<u8>, codings: &str, bounds: Bounds) -> Result<(), BodyError> {
    let codings = codings.to_ascii_lowercase();
    let codings = codings.rsplit(',').map(str::trim).filter(|coding| !matches!(*coding, "" | "identity"));
    // The chunks of the transfer are not one of the content's codings.
    if codings.clone().count() > MAX_CODINGS + usize::from(codings.clone().next() == Some("chunked")) {
        return Err(BodyError::TooManyCodings);
    }
    let mut outcome = Ok(());
    for coding in codings {
        let mut layer = Layer { decoded: Vec::new(), bounds };
        let coded = Timed { bytes: body, deadline: bounds.deadline };
        let result = match coding {
            _ if body.is_empty() => break,
            "chunked" if !has_chunks(body) => continue,
            "chunked" => join_chunks(body, &mut layer.decoded),
            "gzip" | "x-gzip" if body.starts_with(GZIP_MAGIC) || !is_plain(body) => layer.gunzip(coded),
            "deflate" if has_zlib_header(body) => layer.inflate_zlib(coded),
            // The standard means zlib's format, but some servers send the bare stream.
            "deflate" => layer.drain(DeflateDecoder::new(coded)),
            "br" => layer.drain(brotli::Decompressor::new(coded, STEP)),
            "zstd" => layer.unzstd(coded),
            _ if is_plain(body) => continue,
            _ => return Err(BodyError::UnknownCoding(coding.to_owned())),
        };
        match result.map_err(|error| error.kind()) {
            Ok(()) => {}
            Err(ErrorKind::FileTooLarge) => {
                *body = layer.decoded;
                return Err(BodyError::TooLarge(bounds.size));
            }
            Err(ErrorKind::TimedOut) => return Err(BodyError::TimedOut),
            Err(_) if is_markup(body) => continue,
            Err(ErrorKind::UnexpectedEof) => outcome = Err(BodyError::CutOff),
            Err(_) => return Err(BodyError::Corrupt(coding.to_owned())),
        }
        *body = layer.decoded;
    }
    outcome
}

/// Whether these codings mark their own end. A `Content-Length` then adds nothing, and is wrong for a body that
/// was stored decoded.
pub(super) fn marks_its_end(codings: &str) -> bool {
    let known = ["chunked", "gzip", "x-gzip", "deflate", "br", "zstd"];
    codings.split(',').any(|coding| known.iter().any(|known| coding.trim().eq_ignore_ascii_case(known)))
}

fn is_plain(body: &[u8]) -> bool {
    is_markup(body) || !has_binary_bytes(body)
}

fn has_zlib_header(body: &[u8]) -> bool {
    matches!(*body, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0)
}

fn has_chunks(body: &[u8]) -> bool {
    body[0].is_ascii_hexdigit() && matches!(chunk_size(body), Ok(Status::Complete(_)))
}

/// Where a chunk's data starts, and its size. httparse wants CRLF, where curl and browsers also take a bare LF.
fn chunk_size(body: &[u8]) -> Result<Status<(usize, u64)>, InvalidChunkSize> {
    let Some(end) = memchr::memchr(b'\n', body) else { return httparse::parse_chunk_size(body) };
    Ok(match httparse::parse_chunk_size(&[body[..end].trim_ascii_end(), b"\r\n"].concat())? {
        Status::Complete((_, size)) => Status::Complete((end + 1, size)),
        Status::Partial => Status::Partial,
    })
}

fn join_chunks(mut body: &[u8], joined: &mut Vec<u8>) -> io::Result<()> {
    loop {
        let (start, size) = match chunk_size(body) {
            Ok(Status::Complete((_, 0))) => return Ok(()),
            Ok(Status::Complete(chunk)) => chunk,
            Ok(Status::Partial) => return Err(ErrorKind::UnexpectedEof.into()),
            Err(_) => return Err(ErrorKind::InvalidData.into()),
        };
        body = &body[start..];
        (&mut body).take(size).read_to_end(joined)?;
        body = body.strip_prefix(b"\r\n").or(body.strip_prefix(b"\n")).unwrap_or(body);
    }
}

/// The result of undoing one coding. Data that lacks only its trailer, which holds a checksum, is whole.
struct Layer {
    decoded: Vec<u8>,
    bounds: Bounds,
}

impl Layer {
    fn drain(&mut self, mut decoder: impl Read) -> io::Result<()> {
        loop {
            let read = (&mut decoder).take(STEP as u64).read_to_end(&mut self.decoded);
            if self.decoded.len() as u64 > self.bounds.size {
                return Err(ErrorKind::FileTooLarge.into());
            }
            if read? == 0 {
                return Ok(());
            }
            check_clock(self.bounds.deadline)?;
        }
    }

    /// Like `drain`, but forgives an early end if `lacks_only_trailer` says so.
    fn drain_to_trailer(
        &mut self,
        decoder: impl Read,
        lacks_only_trailer: impl FnOnce() -> bool,
    ) -> io::Result<()> {
        match self.drain(decoder) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof && lacks_only_trailer() => Ok(()),
            outcome => outcome,
        }
    }

    /// Reads every member and, as browsers do, ignores other bytes after the last.
    fn gunzip(&mut self, mut coded: Timed<'_>) -> io::Result<()> {
        loop {
            let decoder = GzDecoder::new(&mut coded);
            let after_header = **decoder.get_ref();
            self.drain_to_trailer(decoder, || is_whole_deflate(after_header))?;
            if !coded.bytes.starts_with(GZIP_MAGIC) {
                return Ok(());
            }
        }
    }

    fn inflate_zlib(&mut self, coded: Timed<'_>) -> io::Result<()> {
        let after_header = Timed { bytes: &coded.bytes[2..], ..coded };
        self.drain_to_trailer(ZlibDecoder::new(coded), || is_whole_deflate(after_header))
    }

    fn unzstd(&mut self, coded: Timed<'_>) -> io::Result<()> {
        self.drain_to_trailer(zstd::Decoder::with_buffer(coded)?, || lacks_only_zstd_checksum(coded.bytes))
    }
}

fn is_whole_deflate(coded: Timed<'_>) -> bool {
    io::copy(&mut DeflateDecoder::new(coded), &mut io::sink()).is_ok()
}

fn lacks_only_zstd_checksum(mut frames: &[u8]) -> bool {
    const HAS_CHECKSUM: u8 = 0b100;
    use zstd::zstd_safe::find_frame_compressed_size as frame_size;
    while let Ok(size) = frame_size(frames) {
        frames = &frames[size..];
    }
    frames.get(4).is_some_and(|descriptor| descriptor & HAS_CHECKSUM != 0)
        && frame_size(&[frames, &[0; 4]].concat()).is_ok()
}

fn check_clock(deadline: Option<Instant>) -> io::Result<()> {
    match deadline {
        Some(deadline) if Instant::now() > deadline => Err(ErrorKind::TimedOut.into()),
        _ => Ok(()),
    }
}

/// Coded bytes that end at a deadline. A decoder can work through many empty blocks without giving any output.
#[derive(Clone, Copy)]
struct Timed<'a> {
    bytes: &'a [u8],
    deadline: Option<Instant>,
}

impl BufRead for Timed<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        check_clock(self.deadline)?;
        Ok(&self.bytes[..self.bytes.len().min(STEP)])
    }

    fn consume(&mut self, count: usize) {
        self.bytes = &self.bytes[count..];
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        check_clock(self.deadline)?;
        self.bytes.read(buffer)
    }
}

//! Knows an archive by its first bytes or its name.

use std::io::Read;

use flate2::bufread::MultiGzDecoder;
use memchr::memmem;

use super::compression::{Codec, DICTIONARY_MAGIC};

pub(super) const WARC_MAGIC: &[u8] = b"WARC/";

const SUFFIXES: [(&str, Format); 7] = [
    (".warc", Format::Warc),
    (".warc.gz", Format::Warc),
    (".warc.zst", Format::Warc),
    (".warc.zstd", Format::Warc),
    (".wacz", Format::Wacz),
    (".arc", Format::Arc),
    (".arc.gz", Format::Arc),
];
/// How the files of a WACZ begin, by <https://specs.webrecorder.net/wacz/1.1.1/#directories-and-files>.
const WACZ_NAMES: [&str; 4] = ["archive/", "indexes/", "pages/pages.jsonl", "datapackage"];
/// Where the name of a ZIP file's first entry is.
const FIRST_ZIP_NAME: usize = 30;
/// Enough for the first two lines of an archive.
const OPENING: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Warc,
    /// A ZIP file of WARC files.
    Wacz,
    /// The forerunner of WARC, which is known only to be refused by name.
    Arc,
}

impl Format {
    /// The name counts too, or an archive whose first record is damaged would be lost whole.
    /// The name `.arc` does not, since many other formats have it.
    pub fn of(head: &[u8], name: &str) -> Option<Self> {
        Self::by_content(head).or_else(|| Self::by_name(name).filter(|format| *format != Self::Arc))
    }

    pub fn by_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        SUFFIXES.into_iter().find(|(suffix, _)| name.ends_with(suffix)).map(|(_, format)| format)
    }

    pub fn by_content(head: &[u8]) -> Option<Self> {
        if head.starts_with(b"PK\x03\x04") {
            let first = head.get(FIRST_ZIP_NAME..)?;
            return WACZ_NAMES.iter().any(|name| first.starts_with(name.as_bytes())).then_some(Self::Wacz);
        }
        if head.starts_with(DICTIONARY_MAGIC) {
            return Some(Self::Warc);
        }
        let mut opening = Vec::new();
        let stream: Box<dyn Read> = match Codec::of(head) {
            Some(Codec::Gzip) => Box::new(MultiGzDecoder::new(head)),
            Some(Codec::Zstd) => Box::new(zstd::Decoder::with_buffer(head).ok()?),
            None => Box::new(head),
        };
        // The head may end before this much comes out.
        let _ = stream.take(OPENING).read_to_end(&mut opening);
        // A first line alone could also begin a text about these formats.
        let has = |words: &[u8]| memmem::find(&opening.to_ascii_lowercase(), words).is_some();
        if is_version_line(&opening) && has(b"\nwarc-") {
            return Some(Self::Warc);
        }
        (opening.starts_with(b"filedesc://") && has(b"archive-length")).then_some(Self::Arc)
    }
}

/// How a WARC stream is compressed. Its name decides if its start is damaged.
pub(super) fn codec(head: &[u8], name: &str) -> Option<Codec> {
    Codec::of(head).or_else(|| match name.to_ascii_lowercase().rsplit('.').next() {
        _ if is_version_line(head) => None,
        Some("gz") => Some(Codec::Gzip),
        Some("zst" | "zstd") => Some(Codec::Zstd),
        _ => None,
    })
}

/// Whether the bytes open with a line such as `WARC/1.1`.
pub(super) fn is_version_line(bytes: &[u8]) -> bool {
    let Some([b'0' | b'1', b'.', rest @ ..]) = bytes.strip_prefix(WARC_MAGIC) else { return false };
    matches!(rest.iter().take(3).find(|byte| !byte.is_ascii_digit()), Some(b'\r' | b'\n'))
}

//! Knows gzip and Zstandard data by their first bytes.

use std::io::{self, ErrorKind};

pub(super) const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";
pub(super) const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// Begins the skippable frame that holds the dictionary for the frames after it:
/// <https://iipc.github.io/warc-specifications/specifications/warc-zstd/>.
pub(super) const DICTIONARY_MAGIC: &[u8] = b"\x5d\x2a\x4d\x18";

#[derive(Clone, Copy)]
pub(super) enum Codec {
    Gzip,
    Zstd,
}

impl Codec {
    pub fn of(start: &[u8]) -> Option<Self> {
        if is_zstd(start) { Some(Self::Zstd) } else { start.starts_with(GZIP_MAGIC).then_some(Self::Gzip) }
    }

    pub fn magic(self) -> &'static [u8] {
        match self {
            Self::Gzip => GZIP_MAGIC,
            Self::Zstd => ZSTD_MAGIC,
        }
    }

    pub fn damage(self, what: &str) -> io::Error {
        let name = match self {
            Self::Gzip => "gzip",
            Self::Zstd => "Zstandard",
        };
        io::Error::new(ErrorKind::InvalidData, format!("its {name} data is {what}"))
    }
}

/// Whether the bytes open with a Zstandard frame, or with one of the 16 kinds that a decoder skips.
pub(super) fn is_zstd(bytes: &[u8]) -> bool {
    bytes.starts_with(ZSTD_MAGIC) || matches!(bytes, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

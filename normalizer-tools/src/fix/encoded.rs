//! Writes a repaired text in the encoding that its source had.

use normalizer::Encoding;

/// `text` as bytes, after the byte order mark that `original` has. A character that the encoding lacks becomes a reference.
pub fn encode(text: &str, encoding: Encoding, original: &[u8]) -> Option<Vec<u8>> {
    let encoding = encoding_rs::Encoding::for_label(encoding.name().as_bytes())?;
    let mark = &original[..encoding_rs::Encoding::for_bom(original).map_or(0, |(_, len)| len)];
    let units = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let bytes = match () {
        () if encoding == encoding_rs::UTF_16LE => units(u16::to_le_bytes),
        () if encoding == encoding_rs::UTF_16BE => units(u16::to_be_bytes),
        () => encoding.encode(text).0,
    };
    Some([mark, &bytes].concat())
}

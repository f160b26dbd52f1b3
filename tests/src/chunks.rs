//! Feeds input to a stream in pieces.

use normalizer::{Error, Normalizer};

/// What a stream writes for the bytes when they are cut to these sizes, over and over.
pub fn output(normalizer: &Normalizer<'_>, mut bytes: &[u8], sizes: &[usize]) -> Result<String, Error> {
    let mut output = Vec::new();
    let mut stream = normalizer.stream(&mut output);
    for &size in sizes.iter().cycle() {
        let (chunk, rest) = bytes.split_at(size.min(bytes.len()));
        stream.feed_bytes(chunk)?;
        bytes = rest;
        if bytes.is_empty() {
            break;
        }
    }
    stream.finish()?;
    drop(stream);
    Ok(String::from_utf8(output).expect("the output is UTF-8"))
}

//! Bytes in and each form of output, through the public interface.

mod declarations;
mod decoding;
mod layouts;
mod pages;
mod xhtml;
mod xhtml_input;

use normalizer::{Decoding, Normalizer};
use normalizer_tests::check::{Verdict, same};

/// The output of a stream that gets bytes in chunks of one size.
fn streamed(options: &Normalizer<'_>, bytes: &[u8], size: usize) -> (String, Decoding) {
    let mut stream = options.stream(Vec::new());
    bytes.chunks(size).for_each(|chunk| stream.feed_bytes(chunk).unwrap());
    let decoding = stream.finish_bytes().unwrap();
    (String::from_utf8(stream.into_inner()).unwrap(), decoding)
}

/// A stream writes the same however its bytes are cut, and decodes them as the whole-input call does.
fn streams_alike(options: &Normalizer<'_>, bytes: &[u8], sizes: &[usize]) -> Verdict {
    let (expected, decoding) = (streamed(options, bytes, usize::MAX).0, options.decode(bytes).1);
    sizes.iter().try_for_each(|&size| {
        let (actual, streamed) = streamed(options, bytes, size);
        same("the decoding", &format!("{decoding:?}"), &format!("{streamed:?}"))?;
        same(&format!("the output in chunks of {size}"), &expected, &actual)
    })
}

/// The text of a document that came as bytes, from its start to the end of its head.
fn head(html: &str) -> &str {
    html.split("</head>").next().unwrap_or(html)
}

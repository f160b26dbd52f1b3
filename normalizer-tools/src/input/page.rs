//! One opened page.

use std::io::{self, Read};
use std::mem;
use std::path::Path;

use normalizer::{Encoding, Normalizer};
use url::Url;

use super::signature::Peeked;
use super::{Error, Input, MediaType};

/// An HTML page whose bytes are ready to be read, whole or through [`Read`].
#[non_exhaustive]
pub struct Page {
    /// What to call it in messages.
    pub name: String,
    /// What HTTP said, if it was fetched or archived.
    pub response: Option<Response>,
    /// The file, standard input or URL that it is; `None` for a record of an archive.
    pub input: Option<Input>,
    /// HTML or XHTML, by what HTTP or the archive said, or else by a file's extension.
    pub media_type: MediaType,
    /// Whether there is a NUL among its first bytes, as there is in binary data and in UTF-16.
    pub has_early_nul: bool,
    pub(super) body: Peeked,
}

/// How a page came over HTTP. Its addresses hold no credentials.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Response {
    /// The final address. Only an archived page can lack one.
    pub url: Option<Url>,
    /// The addresses that answered with a redirect, in order.
    pub redirects: Vec<Url>,
    /// The status code. An archived page lacks one if it was stored without its HTTP headers.
    pub status: Option<u16>,
    /// The `charset` of the `Content-Type` header.
    pub charset: Option<Encoding>,
    /// The `WARC-Date` of an archived page, as it is written.
    pub date: Option<String>,
    /// The `WARC-Record-ID` of an archived page, as it is written.
    pub record_id: Option<String>,
}

impl Page {
    pub(super) fn new(
        name: String,
        input: Option<Input>,
        response: Option<Response>,
        media_type: MediaType,
        body: Peeked,
    ) -> Self {
        Self { name, response, input, media_type, has_early_nul: body.first_bytes().contains(&0), body }
    }

    pub(super) fn local(input: Input, body: Peeked) -> Self {
        let media_type = input.path().map(MediaType::of_path).unwrap_or_default();
        Self::new(input.to_string(), Some(input), None, media_type, body)
    }

    /// Its path, if it is a file.
    pub fn path(&self) -> Option<&Path> {
        self.input.as_ref()?.path()
    }

    /// The options for reading this page's bytes: `normalizer`, told of its media type, its address and HTTP's `charset`.
    pub fn options<'r>(&self, normalizer: &Normalizer<'r>) -> Normalizer<'r> {
        let typed = normalizer.clone().input(self.media_type.syntax());
        let Some(Response { url, charset, .. }) = &self.response else { return typed };
        let addressed = url.iter().map(Url::as_str).fold(typed, Normalizer::address);
        charset.iter().copied().fold(addressed, Normalizer::transport_encoding)
    }

    /// All the bytes that have not been read yet.
    pub fn read_all(&mut self) -> Result<Vec<u8>, Error> {
        let mut bytes = mem::take(&mut self.body.head);
        bytes.drain(..mem::take(&mut self.body.taken));
        self.body.rest.read_to_end(&mut bytes).map_err(|error| Error::new(&self.name, error.into()))?;
        Ok(bytes)
    }
}

impl Read for Page {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.body.read(buffer)
    }
}

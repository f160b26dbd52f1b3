//! Fetches an http(s) URL. Redirects are followed here, to keep their chain and to confine credentials.
//!
//! The client is hyper, though it limits the chunk extensions of an answer to 16 KiB. libcurl has no such limit, but
//! refuses a header of over 100 KiB and a header line without a colon. ureq refuses folded headers, more than 128
//! headers and a chunk size line of over 20 bytes. None of them has an option for these.

mod cookies;
mod failure;
mod proxy;
mod trust;

use std::sync::Arc;
use std::time::Instant;
use std::{mem, panic, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, percent_decode_str, percent_encode};
use reqwest::{Client, Response as Answer, StatusCode, redirect};
use url::Url;

use super::coding::{self, BodyError, Bounds};
use super::list::is_http;
use super::media::{ContentType, MediaType};
use super::signature::Peeked;
use super::{Error, Input, Page, Problem, Reader, Response, without_credentials};
use cookies::Cookies;
use failure::Failure;
use proxy::Proxy;

const MAX_REDIRECTS: usize = 20;
const REDIRECTS: [u16; 5] = [301, 302, 303, 307, 308];
/// The client also limits their size, to 408 KiB together. Chromium allows 256 KiB.
const MAX_HEADERS: usize = 16_384;

impl Reader {
    pub(super) fn fetch(&self, named: &Url) -> Result<Page, Error> {
        let public = without_credentials(named.clone());
        let mut chain = Chain {
            reader: self,
            url: public.clone(),
            redirects: Vec::new(),
            credentials: authorization(named),
            cookies: Arc::default(),
            proxy: None,
        };
        // A runtime cannot start on a thread that is in another, as the caller's may be.
        let fetched = thread::scope(|scope| scope.spawn(|| chain.run()).join());
        match fetched.unwrap_or_else(|cause| panic::resume_unwind(cause)) {
            Ok((response, media_type, body)) => {
                let name = public.to_string();
                Ok(Page::new(name, Some(Input::Url(public)), Some(response), media_type, Peeked::whole(body)))
            }
            Err(failure) => {
                let problem = Problem::Fetch(failure.to_string());
                match chain.redirects.is_empty() {
                    true => Err(Error::new(public, problem)),
                    false => Err(Error::new(format_args!("{public} (redirected to {})", chain.url), problem)),
                }
            }
        }
    }
}

/// The requests for one URL, and what passes from each to the next.
struct Chain<'r> {
    reader: &'r Reader,
    url: Url,
    redirects: Vec<Url>,
    /// The `Authorization` header.
    credentials: Option<String>,
    cookies: Arc<Cookies>,
    /// The variable that named the proxy of the latest request.
    proxy: Option<&'static str>,
}

impl Chain<'_> {
    fn run(&mut self) -> Result<(Response, MediaType, Vec<u8>), Failure> {
        let &Reader { timeout, max_body, .. } = self.reader;
        let bounds = Bounds { size: max_body, deadline: Instant::now().checked_add(timeout) };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let received = runtime.block_on(async { tokio::time::timeout(timeout, self.receive()).await });
        // A name lookup cannot be cancelled, so it is not waited for.
        runtime.shutdown_background();
        let received = received.unwrap_or(Err(Failure::TimedOut(timeout)));
        let (answer, content_type, mut body) = received.map_err(|failure| failure.through(self.proxy))?;

        // The client has joined the chunks, but undoes no other transfer coding.
        let transfer = header(&answer, "transfer-encoding").to_ascii_lowercase();
        let codings =
            format!("{},{}", header(&answer, "content-encoding"), transfer.trim_end_matches("chunked"));
        coding::decode(&mut body, &codings, bounds).map_err(|error| match error {
            BodyError::TimedOut => Failure::TimedOut(timeout),
            error => error.into(),
        })?;
        let response = Response {
            url: Some(self.url.clone()),
            redirects: self.redirects.clone(),
            status: Some(answer.status().as_u16()),
            charset: content_type.charset,
            ..Response::default()
        };
        Ok((response, content_type.media_type(&body)?, body))
    }

    /// The last answer, with its body still coded.
    async fn receive(&mut self) -> Result<(Answer, ContentType, Vec<u8>), Failure> {
        let mut answer = self.request().await?;
        while REDIRECTS.contains(&answer.status().as_u16()) {
            self.move_to(location(&answer, &self.url)?)?;
            answer = self.request().await?;
        }
        // Browsers do not follow a 300: its body is a page that lists the choices.
        if !answer.status().is_success() && answer.status() != StatusCode::MULTIPLE_CHOICES {
            return Err(Failure::Status(answer.status()));
        }
        let content_type = ContentType::of_response(|name| header(&answer, name))
            .presuming(self.reader.media_type.is_some());
        content_type.declared()?;
        let body = read_body(&mut answer, self.reader.max_body).await?;
        Ok((answer, content_type, body))
    }

    /// An address that comes again is no error, since a cookie may change the answer.
    fn move_to(&mut self, next: Url) -> Result<(), Failure> {
        if self.redirects.len() == MAX_REDIRECTS {
            let is_loop = self.redirects.contains(&next);
            return Err(if is_loop { Failure::Loop(next.into()) } else { Failure::TooManyRedirects });
        }
        // They stay dropped even if the chain comes back, since a stranger chose that address.
        if next.origin() != self.url.origin() {
            self.credentials = None;
        }
        self.redirects.push(mem::replace(&mut self.url, next));
        Ok(())
    }

    /// Each request has a client of its own, so that a proxy or an authority that it does not need cannot fail it.
    async fn request(&mut self) -> Result<Answer, Failure> {
        let proxy = Proxy::for_url(&self.url).inspect_err(|_| self.proxy = None)?;
        self.proxy = proxy.as_ref().map(|proxy| proxy.variable);
        let uses_tls = self.url.scheme() == "https" || proxy.as_ref().is_some_and(|proxy| proxy.uses_tls);
        let tls = if uses_tls { trust::config(self.reader.ca_file.as_deref())? } else { trust::nobody() };
        let client = Client::builder()
            .tls_backend_preconfigured(tls)
            .redirect(redirect::Policy::none())
            .cookie_provider(Arc::clone(&self.cookies))
            .http1_title_case_headers()
            .http1_max_headers(MAX_HEADERS)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true);
        let client = match &proxy {
            Some(proxy) => client.proxy(proxy.setting.clone()),
            None => client.no_proxy(),
        };
        let mut request = client
            .build()?
            .get(self.url.clone())
            .header("user-agent", &self.reader.user_agent)
            .header("accept", "text/html, application/xhtml+xml, */*;q=0.1")
            .header("accept-encoding", "gzip, deflate, br, zstd");
        if let Some(credentials) = &self.credentials {
            request = request.header("authorization", credentials);
        }
        Ok(request.send().await?)
    }
}

async fn read_body(answer: &mut Answer, limit: u64) -> Result<Vec<u8>, Failure> {
    let announced = answer.content_length();
    let ends_by_closing = announced.is_none() && !answer.headers().contains_key("transfer-encoding");
    let mut body = Vec::new();
    while announced.unwrap_or(0).max(body.len() as u64) <= limit {
        match answer.chunk().await {
            Ok(Some(bytes)) => body.extend_from_slice(&bytes),
            Ok(None) => return Ok(body),
            // Many servers close without telling TLS, which browsers accept.
            Err(error) if ends_by_closing && failure::is_early_end(&error) => return Ok(body),
            Err(error) => return Err(Failure::in_body(error)),
        }
    }
    Err(BodyError::TooLarge(limit).into())
}

/// All the values of a header, as one list.
fn header(answer: &Answer, name: &str) -> String {
    let values = answer.headers().get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
    values.collect::<Vec<_>>().join(",")
}

fn location(answer: &Answer, from: &Url) -> Result<Url, Failure> {
    let location = answer.headers().get("location").ok_or(Failure::NoLocation(answer.status()))?;
    // Bytes beyond ASCII go back to the server as they came, whatever their encoding.
    let location = percent_encode(location.as_bytes(), &AsciiSet::EMPTY).to_string();
    let mut next = from.join(&location).map_err(Failure::BadLocation)?;
    if !is_http(&next) {
        return Err(Failure::Scheme(next.scheme().to_owned()));
    }
    if next.fragment().is_none() {
        next.set_fragment(from.fragment());
    }
    Ok(without_credentials(next))
}

/// The `Authorization` header for the credentials in a URL.
fn authorization(url: &Url) -> Option<String> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let bytes: Vec<u8> = percent_decode_str(&pair).collect();
    (pair != ":").then(|| format!("Basic {}", BASE64_STANDARD.encode(bytes)))
}

//! Fetches an http(s) URL. Redirects are followed here, to keep their chain and to confine credentials.

use std::fs;
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::Url;

use super::http::{self, BodyError, MediaType};
use super::list::is_http;
use super::signature::Peeked;
use super::{Error, Input, Page, Problem, Reader, Response, without_credentials};

const MAX_REDIRECTS: usize = 20;
const REDIRECTS: [u16; 5] = [301, 302, 303, 307, 308];

type Answer = ureq::http::Response<Body>;

impl Reader {
    pub(super) fn fetch(&self, named: &Url) -> Result<Page, Error> {
        let mut url = without_credentials(named.clone());
        let name = url.to_string();
        let mut redirects = Vec::new();
        let fetched = self.follow(named, &mut url, &mut redirects).and_then(|mut answer| {
            let body = self.body(&mut answer)?;
            Ok((answer, body))
        });
        match fetched {
            Ok((answer, body)) => {
                let status = Some(answer.status().as_u16());
                let charset = MediaType(&header(&answer, "content-type")).charset();
                let response = Response { url: Some(url), redirects, status, charset };
                let input = Input::Url(without_credentials(named.clone()));
                Ok(Page::new(name, Some(input), Some(response), Peeked::whole(body)))
            }
            Err(reason) if redirects.is_empty() => Err(Error::new(name, Problem::Fetch(reason))),
            Err(reason) => {
                Err(Error::new(format_args!("{name} (redirected to {url})"), Problem::Fetch(reason)))
            }
        }
    }

    /// Requests `url` and moves it along until the answer is no redirect.
    fn follow(&self, named: &Url, url: &mut Url, redirects: &mut Vec<Url>) -> Result<Answer, String> {
        let agent = self.agent()?;
        let started = Instant::now();
        let mut credentials = authorization(named);
        loop {
            let time_left = self.timeout.saturating_sub(started.elapsed());
            let mut request =
                agent.get(&url[..url::Position::AfterQuery]).header("user-agent", &self.user_agent);
            if let Some(credentials) = &credentials {
                request = request.header("authorization", credentials);
            }
            let request = request.config().timeout_global(Some(time_left)).build();
            let answer = request.call().map_err(|error| self.explain(error))?;
            if !REDIRECTS.contains(&answer.status().as_u16()) {
                return Ok(answer);
            }
            let next = location(&answer, url)?;
            if next == *url || redirects.contains(&next) {
                return Err(format!("redirect loop: it leads back to {next}"));
            }
            if redirects.len() == MAX_REDIRECTS {
                return Err(format!("more than {MAX_REDIRECTS} redirects"));
            }
            // They stay dropped even if the chain comes back, since a stranger chose that address.
            if next.origin() != url.origin() {
                credentials = None;
            }
            redirects.push(std::mem::replace(url, next));
        }
    }

    fn body(&self, answer: &mut Answer) -> Result<Vec<u8>, String> {
        if !answer.status().is_success() {
            return Err(format!("the server answered with status {}", answer.status()));
        }
        let content_type = header(answer, "content-type");
        let media_type = MediaType(&content_type);
        if !media_type.essence().is_empty() && !media_type.is_html() {
            return Err(format!("the content type is {}, not HTML", media_type.essence()));
        }
        let too_large = |size| size > self.max_body;
        let announced = answer.body().content_length().unwrap_or(0);
        let mut body = Vec::new();
        if !too_large(announced) {
            let mut reader = answer.body_mut().as_reader().take(self.max_body.saturating_add(1));
            reader.read_to_end(&mut body).map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => BodyError::CutOff.to_string(),
                _ => self.explain(error.into()),
            })?;
        }
        if too_large(announced) || too_large(body.len() as u64) {
            return Err(BodyError::TooLarge(self.max_body).to_string());
        }
        let codings = header(answer, "content-encoding");
        http::decode(&mut body, &codings, self.max_body).map_err(|error| error.to_string())?;
        Ok(body)
    }

    fn agent(&self) -> Result<Agent, String> {
        let roots = self.ca_file.as_deref().map_or(Ok(RootCerts::WebPki), authorities)?;
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .max_redirects(0)
            .http_status_as_error(false)
            // A server may close a connection after its redirect without saying so.
            .max_idle_connections(0)
            .accept("text/html, application/xhtml+xml, */*;q=0.1")
            .accept_encoding("gzip, deflate, br, zstd");
        Ok(config.build().into())
    }

    fn explain(&self, error: ureq::Error) -> String {
        let tls = match &error {
            ureq::Error::Rustls(tls) => Some(tls),
            ureq::Error::Io(io) => io.get_ref().and_then(|cause| cause.downcast_ref()),
            _ => None,
        };
        match (&error, tls) {
            (_, Some(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer))) => {
                "bad certificate: no trusted authority issued it; --ca-file names your own".to_owned()
            }
            (_, Some(rustls::Error::InvalidCertificate(why))) => format!("bad certificate: {why}"),
            (_, Some(tls)) => format!("TLS failed: {tls}"),
            (ureq::Error::Timeout(_), _) => {
                format!("timed out after {:?}; --timeout allows longer", self.timeout)
            }
            (ureq::Error::Io(io), _) => format!("the connection failed: {io}"),
            _ => format!("the request failed: {error}"),
        }
    }
}

/// All the values of a header, as one list.
fn header(answer: &Answer, name: &str) -> String {
    let values = answer.headers().get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
    values.collect::<Vec<_>>().join(",")
}

fn location(answer: &Answer, from: &Url) -> Result<Url, String> {
    let Some(location) = answer.headers().get("location") else {
        return Err(format!("the redirect ({}) has no Location header", answer.status()));
    };
    let mut next = from
        .join(&String::from_utf8_lossy(location.as_bytes()))
        .map_err(|error| format!("the redirect's Location is not a valid URL: {error}"))?;
    if !is_http(&next) {
        return Err(format!("refused a redirect to the scheme `{}`", next.scheme()));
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

fn authorities(path: &Path) -> Result<RootCerts, String> {
    let pem = fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let certificates: Vec<_> = ureq::tls::parse_pem(&pem)
        .map_while(Result::ok)
        .filter_map(
            |item| if let PemItem::Certificate(certificate) = item { Some(certificate) } else { None },
        )
        .collect();
    if certificates.is_empty() {
        return Err(format!("{} holds no PEM certificate", path.display()));
    }
    Ok(certificates.into())
}

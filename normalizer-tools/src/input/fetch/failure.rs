//! Why a URL gave no page, in words for its user.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::iter;
use std::time::Duration;

use reqwest::StatusCode;
use rustls::CertificateError;

use super::MAX_REDIRECTS;
use crate::input::coding::BodyError;
use crate::input::media::NotHtml;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("timed out after {0:?}; --timeout allows longer")]
    TimedOut(Duration),
    #[error("the server answered with status {0}")]
    Status(StatusCode),
    #[error("the proxy's user name and password are missing or wrong (status 407)")]
    ProxyLogin,
    #[error("the answer does not begin with a status line of HTTP/1.0 or HTTP/1.1")]
    NoStatusLine,
    #[error("more than {MAX_REDIRECTS} redirects")]
    TooManyRedirects,
    #[error("more than {MAX_REDIRECTS} redirects: a redirect loop leads back to {0}")]
    Loop(String),
    #[error("the redirect ({0}) has no Location header")]
    NoLocation(StatusCode),
    #[error("the redirect's Location is not a valid URL: {0}")]
    BadLocation(url::ParseError),
    #[error("refused a redirect to the scheme `{0}`")]
    Scheme(String),
    #[error(transparent)]
    NotHtml(#[from] NotHtml),
    #[error(transparent)]
    Body(#[from] BodyError),
    /// It names the variable and not its value, which may hold a password.
    #[error("{0} is not the address of an http, https, socks4, socks4a, socks5 or socks5h proxy")]
    BadProxy(&'static str),
    #[error("{1} (through the proxy in {0})")]
    ThroughProxy(&'static str, Box<Failure>),
    #[error("{0}")]
    NoAuthorities(String),
    #[error("bad certificate: no trusted authority issued it; --ca-file names your own")]
    UnknownIssuer,
    #[error("bad certificate: {0}")]
    Certificate(CertificateError),
    #[error("TLS failed: {0}")]
    Tls(rustls::Error),
    #[error("the connection failed: {0}")]
    Connection(String),
    #[error("the request failed: {0}")]
    Request(String),
}

impl Failure {
    /// Names the variable of the proxy that was used, if the failure can be that proxy's doing.
    pub fn through(self, proxy: Option<&'static str>) -> Self {
        let Some(variable) = proxy else { return self };
        let failure = match self {
            Self::Status(StatusCode::PROXY_AUTHENTICATION_REQUIRED) => Self::ProxyLogin,
            Self::NotHtml(_) | Self::NoAuthorities(_) | Self::Body(BodyError::TooLarge(_)) => return self,
            failure => failure,
        };
        Self::ThroughProxy(variable, Box::new(failure))
    }

    pub fn in_body(error: reqwest::Error) -> Self {
        if is_early_end(&error) || has_kind(&error, ErrorKind::ConnectionReset) {
            return BodyError::CutOff.into();
        }
        Self::Request(root_cause(&error))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Connection(error.to_string())
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let was_dropped = |cause: &(dyn Error + 'static)| {
            cause.is::<io::Error>() || cause.downcast_ref().is_some_and(hyper::Error::is_incomplete_message)
        };
        match causes(&error).find_map(|cause| cause.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => Self::UnknownIssuer,
            Some(rustls::Error::InvalidCertificate(why)) => Self::Certificate(why.clone()),
            Some(tls) => Self::Tls(tls.clone()),
            None if error.is_connect() || causes(&error).any(was_dropped) => {
                Self::Connection(root_cause(&error))
            }
            // Only its words tell this error from the client's other parse errors.
            None if root_cause(&error) == "invalid HTTP version parsed" => Self::NoStatusLine,
            None => Self::Request(root_cause(&error)),
        }
    }
}

pub(super) fn is_early_end(error: &reqwest::Error) -> bool {
    has_kind(error, ErrorKind::UnexpectedEof)
}

fn has_kind(error: &reqwest::Error, kind: ErrorKind) -> bool {
    causes(error).any(|cause| cause.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == kind))
}

/// The outer errors only say which layer failed.
fn root_cause(error: &reqwest::Error) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    // The `source` of an I/O error passes over the error that it wraps.
    iter::successors(Some(error as &(dyn Error + 'static)), |&cause| {
        match cause.downcast_ref::<io::Error>() {
            Some(io) => io.get_ref().map(|inner| inner as &(dyn Error + 'static)),
            None => cause.source(),
        }
    })
}

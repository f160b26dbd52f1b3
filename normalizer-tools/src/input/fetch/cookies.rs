//! Keeps cookies as the bytes that they came in. The client's own jar drops those that are not UTF-8.

use encoding_rs::X_USER_DEFINED;
use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::HeaderValue;
use url::Url;

/// The jar holds each byte beyond ASCII as a private-use character. Latin-1 would turn two of them into white space,
/// which the jar trims.
#[derive(Default)]
pub(super) struct Cookies(Jar);

impl CookieStore for Cookies {
    fn set_cookies(&self, headers: &mut dyn Iterator<Item = &HeaderValue>, url: &Url) {
        for header in headers {
            self.0.add_cookie_str(&X_USER_DEFINED.decode_without_bom_handling(header.as_bytes()).0, url);
        }
    }

    fn cookies(&self, url: &Url) -> Option<HeaderValue> {
        let header = self.0.cookies(url)?;
        HeaderValue::from_bytes(&X_USER_DEFINED.encode(str::from_utf8(header.as_bytes()).ok()?).0).ok()
    }
}

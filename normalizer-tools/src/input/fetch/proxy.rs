//! Chooses a request's proxy from the environment, in curl's order. The client's own choice prefers the
//! upper-case variables, and goes direct if it cannot use a proxy.

use std::env;

use hyper_util::client::proxy::matcher::Matcher;
use url::Url;

use super::failure::Failure;

pub(super) struct Proxy {
    /// The environment variable that names it.
    pub variable: &'static str,
    pub setting: reqwest::Proxy,
    pub uses_tls: bool,
}

impl Proxy {
    /// `None` if the request goes direct.
    pub fn for_url(url: &Url) -> Result<Option<Self>, Failure> {
        let by_scheme: &[_] = match url.scheme() {
            "https" => &["https_proxy", "HTTPS_PROXY"],
            // A CGI program gets its caller's `Proxy` header as HTTP_PROXY.
            _ if env::var_os("REQUEST_METHOD").is_some() => &["http_proxy"],
            _ => &["http_proxy", "HTTP_PROXY"],
        };
        let chosen = first_set(by_scheme).or_else(|| first_set(&["all_proxy", "ALL_PROXY"]));
        let exempt = first_set(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, hosts)| is_among(url, &hosts));
        let Some((variable, address)) = chosen.filter(|_| !exempt) else { return Ok(None) };
        let address = if address.contains("://") { address } else { format!("http://{address}") };
        let address = Url::parse(&address).ok().filter(|address| {
            matches!(address.scheme(), "http" | "https" | "socks4" | "socks4a" | "socks5" | "socks5h")
        });
        let uses_tls = address.as_ref().is_some_and(|address| address.scheme() == "https");
        let setting = address.and_then(|address| reqwest::Proxy::all(address).ok());
        Ok(Some(Self { variable, setting: setting.ok_or(Failure::BadProxy(variable))?, uses_tls }))
    }
}

/// An empty variable counts as unset.
fn first_set(variables: &[&'static str]) -> Option<(&'static str, String)> {
    variables.iter().find_map(|&variable| {
        let value = env::var_os(variable).filter(|value| !value.is_empty())?;
        Some((variable, value.to_string_lossy().into_owned()))
    })
}

fn is_among(url: &Url, hosts: &str) -> bool {
    if hosts == "*" {
        return true;
    }
    // curl also takes white space for a separator, and `*` for no wildcard within a list.
    let hosts = hosts.split([',', ' ', '\t']).filter(|&host| host != "*").collect::<Vec<_>>().join(",");
    // The matcher shows an exemption only by withholding its proxy, so it needs one, which is never used.
    let matcher = Matcher::builder().all("http://proxy.invalid").no(hosts).build_lossy();
    url.origin().ascii_serialization().parse().is_ok_and(|origin| matcher.intercept(&origin).is_none())
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_proxy_lists_domains_with_their_subdomains_and_networks() {
        let hosts = "Site.example, .dotted.example,192.0.2.0/24,2001:db8::/32,198.51.100.7";
        let cases = [
            ("site.example", true),
            ("www.site.example:8080", true),
            ("site.example.", true),
            ("campsite.example", false),
            ("site.example.invalid", false),
            ("dotted.example", true),
            ("a.b.dotted.example", true),
            ("192.0.2.200", true),
            ("198.51.100.7", true),
            ("198.51.100.70", false),
            ("[2001:db8::1]", true),
        ];
        for (host, expected) in cases {
            assert_eq!(
                super::is_among(&format!("http://{host}/").parse().unwrap(), hosts),
                expected,
                "{host}"
            );
        }
    }
}

//! Fetching through proxies. Each is a server on loopback that answers in the host's place.

use std::io;

use crate::fetch::{page, redirect};
use crate::server::Server;
use crate::support::{Folder, Run, response};

const SITE: &str = "http://site.example/a";

fn extract(variables: &[(&str, &str)], url: &str) -> Run {
    Folder::new().run_with(variables, &["extract", url])
}

#[test]
fn the_variable_of_the_scheme_comes_first_and_lower_case_before_upper() {
    let (right, wrong) = (Server::http(page), Server::http(|_| page("wrong")));
    let (right, wrong) = (&*right.url(""), &*wrong.url(""));
    for variables in [
        &[("http_proxy", right), ("https_proxy", wrong), ("ALL_PROXY", wrong)][..],
        &[("HTTP_PROXY", right), ("all_proxy", wrong)],
        &[("ALL_PROXY", right), ("HTTPS_PROXY", wrong)],
        &[("http_proxy", ""), ("ALL_PROXY", right)],
        &[("http_proxy", right.trim_start_matches("http://"))],
        &[("http_proxy", right), ("NO_PROXY", "other.example,te.example")],
        #[cfg(unix)]
        &[("http_proxy", right), ("HTTP_PROXY", wrong)],
        #[cfg(unix)]
        &[("REQUEST_METHOD", "GET"), ("HTTP_PROXY", wrong), ("ALL_PROXY", right)],
    ] {
        assert_eq!(extract(variables, SITE).expect(0).each("text"), [SITE], "{variables:?}");
    }
}

#[test]
fn each_redirect_gets_the_proxy_of_its_scheme_and_only_the_proxy_gets_its_password() {
    let plain = Server::http(|_| redirect(301, "https://site.example/b"));
    let (tunnel, certificate) = Server::tunnel("site.example", |_| page("secure"));
    let address = tunnel.url("").replace("//", "//ann:hunter2%21@");
    let variables = [("ALL_PROXY", &*plain.url("")), ("HTTPS_PROXY", &address)];
    let folder = Folder::new().with("ca.pem", certificate);
    assert_eq!(
        folder.run_with(&variables, &["extract", "--ca-file=ca.pem", SITE]).expect(0).each("text"),
        ["secure"]
    );
    assert_eq!(tunnel.paths(), ["site.example:443", "/b"]);
    assert_eq!(tunnel.header("proxy-authorization"), ["Basic YW5uOmh1bnRlcjIh", ""]);
}

#[test]
fn a_proxy_may_itself_use_tls() {
    let (proxy, certificate) = Server::https("localhost", page);
    let variables =
        [("http_proxy", &*format!("https://localhost:{}", proxy.port)), ("SSL_CERT_FILE", "ca.pem")];
    let found = Folder::new().with("ca.pem", certificate).run_with(&variables, &["extract", SITE]);
    assert_eq!(found.expect(0).each("text"), [SITE]);
}

#[test]
fn hosts_in_no_proxy_are_reached_directly() {
    let (proxy, server) = (Server::http(|_| page("proxy")), Server::http(|_| page("direct")));
    let cases = [
        ("NO_PROXY", "127.0.0.1", "127.0.0.0/8", "direct"),
        ("no_proxy", "localhost", "site.example, .LOCALHOST", "direct"),
        ("no_proxy", "127.0.0.1", "a b\t127.0.0.1 ,c", "direct"),
        ("no_proxy", "localhost", "a  b, ", "proxy"),
        ("NO_PROXY", "127.0.0.1", "*", "direct"),
        ("no_proxy", "127.0.0.1", "a, *", "proxy"),
        ("no_proxy", "localhost", "*,a", "proxy"),
        ("no_proxy", "localhost", "*, localhost", "direct"),
        ("NO_PROXY", "127.0.0.1", "127.1.0.0/16,localhost", "proxy"),
    ];
    for (variable, host, hosts, expected) in cases {
        let url = format!("http://{host}:{}/", server.port);
        let found = extract(&[("http_proxy", &proxy.url("")), (variable, hosts)], &url);
        assert_eq!(found.expect(0).each("text"), [expected], "{hosts}");
    }
}

#[test]
fn a_socks_proxy_is_used() {
    let (proxy, server) =
        (Server::socks(|host| page(&host.escape_ascii().to_string())), Server::http(|_| page("")));
    let through =
        |scheme, url| extract(&[("ALL_PROXY", &proxy.url("").replace("http", scheme))], url).expect(0);
    assert_eq!(through("socks5h", SITE).each("text"), ["site.example"]);
    assert_eq!(through("socks5", &server.url("/")).each("text"), [r"\x7f\x00\x00\x01"]);
    assert!(server.paths().is_empty());
}

#[test]
fn a_proxy_that_cannot_be_used_is_named_and_never_bypassed() {
    let (mute, server) = (Server::listen(|socket, _| drop(socket)), Server::http(|_| page("direct")));
    let cases = [
        ("ftp://", "ALL_PROXY is not the address of"),
        ("socks://", "ALL_PROXY is not the address of"),
        ("http://[/", "ALL_PROXY is not the address of"),
        ("http://", "through the proxy in ALL_PROXY"),
        ("socks4://", "through the proxy in ALL_PROXY"),
        ("socks5://", "through the proxy in ALL_PROXY"),
    ];
    for (start, words) in cases {
        let address = format!("{start}ann:hunter2@127.0.0.1:{}", mute.port);
        let refused = extract(&[("ALL_PROXY", &address)], &server.url("/")).refuses(words);
        assert!(!refused.stderr.contains("hunter2"), "{}", refused.stderr);
    }
    assert!(server.paths().is_empty());
}

#[test]
fn a_failure_that_may_be_the_proxys_names_its_variable() {
    let cases = [
        (Server::http(|_| response(407, "A: b", "")), "30", "user name and password are missing or wrong"),
        (Server::http(|_| response(502, "A: b", "")), "30", "502 Bad Gateway"),
        (Server::http(|_| page("words").split_last().unwrap().1.to_vec()), "30", "cut off"),
        (Server::listen(|mut socket, _| drop(io::copy(&mut socket, &mut io::sink()))), "0.2", "timed out"),
    ];
    for (proxy, timeout, words) in cases {
        let run = Folder::new().run_with(&[("http_proxy", &proxy.url(""))], &["--timeout", timeout, SITE]);
        run.refuses(words).says("(through the proxy in http_proxy)");
    }
}

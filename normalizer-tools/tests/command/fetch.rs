//! URLs as input, against servers that the tests start on loopback.

use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::server::Server;
use crate::support::{Folder, chunked, coded_pages, gzip, response, run};

fn page(html: &str) -> Vec<u8> {
    response(200, &format!("Content-Type: text/html; charset=utf-8|Content-Length: {}", html.len()), html)
}

fn redirect(status: u16, to: &str) -> Vec<u8> {
    response(status, &format!("Location: {to}|Content-Length: 0"), "")
}

#[test]
fn every_command_takes_a_url() {
    let server = Server::http(|_| page("<b>a</i>"));
    let url = server.url("/");
    assert_eq!(run(&["--fragment", &url]).output(), "<b>a</b>");
    assert_eq!(run(&["--fragment", "--stream", &url]).output(), "<b>a</b>");
    assert!(run(&["lint", &url]).expect(1).stdout.contains(&format!("{url}:1:5: ")));
    assert!(run(&["rules", "trace", &url]).output().contains("</i>"));
    assert_eq!(run(&["stats", "--json", &url]).each("pages"), [1]);
    assert_eq!(run(&["extract", &url]).each("text"), ["a"]);
}

#[test]
fn a_saved_page_declares_the_encoding_that_only_http_knew() {
    let server = Server::http(|_| page("<p>é"));
    assert!(run(&[&server.url("/")]).output().contains("<meta charset=\"utf-8\">"));
}

#[test]
fn all_five_redirects_are_followed_and_links_resolve_against_the_last_address() {
    let far = Server::http(|_| {
        page("<a href=next>n</a><img src=/i.png><meta http-equiv=refresh content=0;url=/r>")
    });
    let end = format!("http://localhost:{}/dir/end", far.port);
    let location = end.clone();
    let near = Server::http(move |path| match path {
        "/a/1" => redirect(301, "2"),
        "/a/2" => redirect(302, "../3"),
        "/3" => redirect(303, "?é"),
        "/3?%C3%A9" => redirect(307, "/5"),
        _ => redirect(308, &location),
    });
    let found = &run(&["extract", &near.url("/a/1")]).expect(0).json()[0];
    assert_eq!(found["url"], end);
    assert_eq!(
        found["redirects"],
        json!(["/a/1", "/a/2", "/3", "/3?%C3%A9", "/5"].map(|path| near.url(path)))
    );
    assert_eq!(found["links"][0]["url"], end.replace("end", "next"));
    assert_eq!(far.paths(), ["/dir/end"], "nothing but the page is fetched");
}

#[test]
fn twenty_redirects_are_the_limit() {
    let server = Server::http(|path| match path[1..].parse::<u32>().unwrap() {
        0 => page("end"),
        left => redirect(302, &format!("/{}", left - 1)),
    });
    assert_eq!(run(&["extract", &server.url("/20")]).each("text"), ["end"]);
    run(&["extract", &server.url("/21")]).refuses("more than 20 redirects");
}

#[test]
fn chunks_compression_and_the_charset_of_the_header_are_honoured() {
    for (headers, body) in coded_pages() {
        let answer = response(200, &headers, body);
        let server = Server::http(move |_| answer.clone());
        let found = run(&["extract", &server.url("/")]).expect(0);
        assert_eq!(
            (found.each("title"), found.each("encoding")),
            (vec![json!("Привет")], vec![json!("KOI8-R")]),
            "{headers}"
        );
    }
}

#[test]
fn each_failure_is_named() {
    let html = "Content-Type: text/html";
    let zipped = format!("{html}|Content-Encoding: gzip");
    let long = "<p>some words".repeat(1000);
    let mut corrupt = gzip("<p>some words");
    corrupt[12] ^= 0xff;
    let cases = [
        (redirect(302, "/"), "redirect loop"),
        (redirect(301, "file:///page.html"), "redirect to the scheme `file`"),
        (redirect(301, "data:text/html,a"), "redirect to the scheme `data`"),
        (redirect(301, "http://["), "not a valid URL"),
        (response(302, "Content-Length: 0", ""), "no Location"),
        (response(404, html, "gone"), "404 Not Found"),
        (response(503, html, "later"), "503"),
        (response(304, html, ""), "304"),
        (response(200, "Content-Type: application/json", "{}"), "application/json, not HTML"),
        (response(200, html, b"\x89PNG\r\n\x1a\n\0\0"), "image/png"),
        (response(200, &format!("{html}|Content-Length: 99"), "<p>a"), "cut off"),
        (response(200, &format!("{html}|Transfer-Encoding: chunked"), &chunked(&long)[..100]), "cut off"),
        (response(200, &format!("{html}|Transfer-Encoding: chunked"), "4\r\n<p>a\r\n"), "cut off"),
        (response(200, &zipped, &gzip("<p>some words")[..18]), "cut off"),
        (response(200, &zipped, corrupt), "not valid gzip"),
        (response(200, &format!("{html}|Content-Encoding: lzma"), b"\x01\x02"), "`lzma`"),
        (response(200, html, &long), "larger than the limit"),
        (response(200, &zipped, gzip(&long)), "larger than the limit"),
        (b"not HTTP\r\n\r\n".to_vec(), "request failed"),
        (Vec::new(), "connection failed"),
    ];
    for (answer, words) in cases {
        let server = Server::http(move |_| answer.clone());
        run(&["--max-body", "10KB", &server.url("/")]).refuses(words).says(&server.url("/"));
    }
}

#[test]
fn the_default_limit_holds_after_decompression() {
    let body = gzip(vec![b' '; 1 << 20]).repeat(257);
    let server =
        Server::http(move |_| response(200, "Content-Type: text/html|Content-Encoding: gzip", &body));
    run(&[&server.url("/")]).refuses("limit of 256.0 MiB");
}

#[test]
fn a_silent_server_times_out() {
    let server = Server::http(|_| {
        thread::sleep(Duration::from_secs(20));
        page("late")
    });
    run(&["--timeout", "0.2", &server.url("/")]).refuses("timed out after 200ms");
}

#[test]
fn the_user_agent_is_honest_and_can_be_set() {
    let server = Server::http(|_| page(""));
    run(&[&server.url("/")]).output();
    run(&["--user-agent", "my-crawler/2", &server.url("/")]).output();
    assert_eq!(
        server.header("user-agent"),
        [concat!("normalizer/", env!("CARGO_PKG_VERSION")), "my-crawler/2"]
    );
    run(&["--user-agent", "a\r\nX-More: b", &server.url("/")]).refuses("header");
}

#[test]
fn credentials_stay_with_their_origin_and_out_of_output() {
    let far =
        Server::http(|path| if path == "/" { page("<a href=x>x</a>") } else { response(401, "A: b", "") });
    let away = format!("http://other:hunter2@localhost:{}", far.port);
    let near = Server::http(move |path| match path.strip_prefix("/away") {
        Some(path) => redirect(302, &format!("{away}{path}")),
        None => redirect(302, &format!("/away{path}")),
    });
    let url = |path| near.url(path).replace("//", "//ann:hunter2%21@");
    let found = run(&["extract", &url("/")]).expect(0);
    assert_eq!(near.header("authorization"), ["Basic YW5uOmh1bnRlcjIh"; 2]);
    assert_eq!(far.header("authorization"), [""]);
    let runs = [
        found,
        run(&[&url("/denied")]).refuses("401"),
        run(&["--write", &url("/")]).expect(2),
        run(&[&url("/").replace("http", "ftp")]).refuses("`ftp`"),
        run(&[&url("99999/")]).refuses("not a valid URL"),
        run(&["extract", "--base", &url("/")]).expect(0),
        run(&["extract", "--base", &url("99999/")]).refuses("--base"),
    ];
    for run in runs {
        assert!(!format!("{run:?}").contains("hunter2"), "{run:?}");
    }
}

#[test]
fn tls_needs_a_trusted_certificate_for_the_right_name() {
    let (server, certificate) = Server::https("localhost", |_| page("secure"));
    let folder = Folder::new().with("ca.pem", certificate).with("empty.pem", "");
    let url = format!("https://localhost:{}/", server.port);
    folder.run(&[&url]).refuses("bad certificate");
    folder.run(&["--ca-file", "ca.pem", &url.replace("localhost", "127.0.0.1")]).refuses("bad certificate");
    folder.run(&["--ca-file", "empty.pem", &url]).refuses("no PEM certificate");
    assert!(server.paths().is_empty());

    let location = url.clone();
    let plain = Server::http(move |_| redirect(301, &location));
    let found = folder.run(&["extract", "--ca-file", "ca.pem", &plain.url("/")]).expect(0);
    assert_eq!((found.each("url"), found.each("text")), (vec![json!(url)], vec![json!("secure")]));
}

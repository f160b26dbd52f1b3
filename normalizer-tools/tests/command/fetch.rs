//! URLs as input, against servers that the tests start on loopback.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::server::{Server, serve};
use crate::support::{Folder, chunked, coded_pages, gzip, response, run, zstd_frame};

pub fn page(html: &str) -> Vec<u8> {
    response(200, &format!("Content-Type: text/html; charset=utf-8|Content-Length: {}", html.len()), html)
}

pub fn redirect(status: u16, to: &str) -> Vec<u8> {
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
    let in_chunks = format!("{html}|Transfer-Encoding: chunked");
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
        (response(200, &in_chunks, &chunked(&long)[..100]), "cut off"),
        (response(200, &in_chunks, "4\r\n<p>a\r\n"), "cut off"),
        (response(200, &zipped, &gzip("<p>some words")[..18]), "cut off"),
        (
            response(
                200,
                &format!("{html}|Content-Encoding: zstd"),
                &zstd_frame(b"<p>some words", &[])[..20],
            ),
            "cut off",
        ),
        (response(200, &zipped, corrupt), "not valid gzip"),
        (response(200, &format!("{html}|Content-Encoding: lzma"), b"\x01\x02"), "`lzma`"),
        (response(200, &format!("{zipped}{}", ",gzip".repeat(5)), gzip("")), "more than 5 content codings"),
        (response(200, &format!("{html}|Content-Type: text/plain"), "<p>a"), "text/plain, not HTML"),
        (response(200, "A: b", "{}"), "does not begin as HTML does"),
        (response(200, "X-Content-Type-Options: NoSniff", "<p>a"), "X-Content-Type-Options"),
        (response(200, html, &long), "larger than the limit"),
        (response(200, &zipped, gzip(&long)), "larger than the limit"),
        (b"not HTTP\r\n\r\n".to_vec(), "does not begin with a status line"),
        (b"<p>words".to_vec(), "does not begin with a status line"),
        (response(200, &in_chunks, format!("1;{}\r\na\r\n0\r\n\r\n", "e".repeat(16 << 10))), "extensions"),
        (response(200, &in_chunks, "1\na\n0\n\n"), "chunk size"),
        (response(200, &in_chunks, "1\r\na\r\n0\r\n"), "cut off"),
        (response(200, &format!("{html}|Content-Length: many"), "<p>a"), "invalid content-length"),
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

#[test]
fn the_system_is_trusted_by_file_and_by_folder_and_only_for_tls() {
    let (server, certificate) = Server::https("localhost", |_| page("secure"));
    let plain = Server::http(|_| page("plain"));
    let url = format!("https://localhost:{}/", server.port);
    let (_, other) = Server::https("localhost", |_| page(""));
    let folder = Folder::new().with("certs/ca.pem", certificate).with("other.pem", other);
    let extract = |variables: &[(&str, &str)], args: &[&str]| {
        folder.run_with(variables, &[&["extract"], args].concat())
    };
    for variables in [
        &[("SSL_CERT_FILE", "certs/ca.pem")][..],
        &[("SSL_CERT_DIR", "certs")],
        &[("SSL_CERT_FILE", "other.pem"), ("SSL_CERT_DIR", "certs")],
        &[("SSL_CERT_FILE", "missing.pem"), ("SSL_CERT_DIR", "certs")],
    ] {
        assert_eq!(extract(variables, &[&url]).expect(0).each("text"), ["secure"], "{variables:?}");
    }
    extract(&[("SSL_CERT_DIR", "certs")], &["--ca-file", "other.pem", &url]).refuses("bad certificate");
    let missing = [("SSL_CERT_FILE", "missing.pem")];
    extract(&missing, &[&url]).refuses("SSL_CERT_FILE").says("missing.pem");
    assert_eq!(extract(&missing, &[&plain.url("/")]).expect(0).each("text"), ["plain"]);
}

#[test]
fn a_body_without_a_length_may_end_where_tls_is_dropped() {
    let (server, certificate) = Server::https("localhost", |path| match path {
        "/" => response(200, "Content-Type: text/html", "whole"),
        _ => response(200, "Content-Type: text/html|Content-Length: 9", "part"),
    });
    let folder = Folder::new().with("ca.pem", certificate);
    let fetch = |path| {
        folder.run(&["extract", "--ca-file=ca.pem", &format!("https://localhost:{}{path}", server.port)])
    };
    assert_eq!(fetch("/").expect(0).each("text"), ["whole"]);
    fetch("/short").refuses("cut off");
}

#[test]
fn cookies_last_for_one_chain_and_stay_with_their_host() {
    let far = Server::http(|_| page("in"));
    let away = format!("http://localhost:{}/", far.port);
    let has_been = AtomicBool::new(false);
    let near = Server::http(move |_| match has_been.fetch_not(Ordering::Relaxed) {
        false => response(302, "Location: /|Set-Cookie: seen=1|Set-Cookie: other=1; Path=/other", ""),
        true => redirect(302, &away),
    });
    let found = run(&["extract", "--jobs=1", &near.url("/"), &near.url("/")]).expect(0);
    assert_eq!(found.each("text"), ["in", "in"]);
    assert_eq!(near.header("cookie"), ["", "seen=1", "", "seen=1"]);
    assert_eq!(far.header("cookie"), ["", ""]);
}

#[test]
fn a_cookie_goes_back_with_the_bytes_that_it_came_in() {
    for cookie in [&b"a=caf\xe9"[..], b"\xff\xfe=\x85\x80\xa0", "a=voilà".as_bytes(), b"a=%E9"] {
        let server = Server::http(move |path| match path {
            "/" => [b"HTTP/1.1 302 Found\r\nLocation: /in\r\nSet-Cookie: ", cookie, b"\r\n\r\n"].concat(),
            _ => page(""),
        });
        run(&[&server.url("/")]).output();
        assert_eq!(server.header("cookie"), ["", &cookie.escape_ascii().to_string()]);
    }
}

#[test]
fn a_location_goes_back_with_the_bytes_that_it_came_in() {
    let server = Server::http(|path| match path {
        "/" => b"HTTP/1.1 302 Found\r\nLocation: /caf\xe9?\xff=%41\r\n\r\n".to_vec(),
        _ => page(""),
    });
    run(&[&server.url("/")]).output();
    assert_eq!(server.paths(), ["/", "/caf%E9?%FF=%41"]);
}

#[test]
fn answers_that_a_browser_reads_are_read() {
    let html = "Content-Type: text/html";
    let many =
        |count, size| (0..count).map(|n| format!("X-{n}: {}|", "v".repeat(size))).collect::<String>() + html;
    let extended = format!("8;note={}\r\n<p>words\r\n0\r\nTrailer: a\r\n\r\n", "e".repeat(15_000));
    let cases = [
        ("folded headers", response(200, "X-A: b| c|Content-Type:|\ttext/html", "words")),
        ("odd headers", response(200, "no colon|(a): b|Content-Type : text/html", "words")),
        ("many headers", response(200, &many(5000, 1), "words")),
        ("large headers", response(200, &many(256, 1024), "words")),
        ("one large header", response(200, &many(1, 256 << 10), "words")),
        ("a chunk extension", response(200, &format!("{html}|Transfer-Encoding: chunked"), extended)),
        (
            "interim responses",
            [response(100, "A: b", ""), response(103, "Link: </a>", ""), page("words")].concat(),
        ),
        ("multiple choices", response(300, &format!("{html}|Location: /other"), "words")),
        ("an unknown coding", response(200, &format!("{html}|Content-Encoding: none"), "words")),
        (
            "five codings",
            response(
                200,
                &format!("{html}{}", "|Content-Encoding: gzip".repeat(5)),
                (0..5).fold(b"words".to_vec(), |body, _| gzip(body)),
            ),
        ),
        ("two types", response(200, &format!("Content-Type: text/plain|{html}|Content-Type: bad"), "words")),
        ("no type", response(200, "Content-Encoding: gzip", gzip("<p>words"))),
        ("soup without a type", response(200, "A: b", "<?xml version='1.0'?><html>words<![CDATA[more]]>")),
        ("an unknown type", response(200, "Content-Type: application/unknown", "\n<html>words")),
        ("an invalid type", response(200, "Content-Type: html", "<p>words")),
    ];
    for (oddity, answer) in cases {
        let server = Server::http(move |_| answer.clone());
        let found = run(&["extract", &server.url("/")]);
        assert_eq!(found.each("text"), ["words"], "{oddity}: {}", found.stderr);
    }
}

#[test]
fn the_timeout_covers_a_slow_body_and_its_decompression() {
    let slow = Server::listen(|mut socket, requests| {
        serve(&mut socket, |_| response(200, "Content-Type: text/html", ""), requests);
        while socket.write_all(b"a").is_ok() {
            thread::sleep(Duration::from_millis(20));
        }
    });
    run(&["--timeout", "0.2", &slow.url("/")]).refuses("timed out after 200ms");
    // A few kilobytes that give ten million empty members, and so no output that a limit could stop.
    let body = gzip(gzip(gzip("").repeat(50_000)).repeat(200));
    let headers = "Content-Type: text/html|Content-Encoding: gzip, gzip, gzip";
    let packed = Server::http(move |_| response(200, headers, &body));
    run(&["--timeout", "0.5", &packed.url("/")]).refuses("timed out after 500ms");
}

#[test]
fn a_given_syntax_overrides_sniffing_but_no_declared_type() {
    let server =
        Server::http(|path| response(200, &path[1..].replace('=', ": "), "<center>old<![CDATA[er]]>"));
    for path in ["/A=b", "/X-Content-Type-Options=nosniff"] {
        run(&[&server.url(path)]).refuses("--input html");
        for (syntax, text) in [("html", "old"), ("xhtml", "older")] {
            assert_eq!(
                run(&["extract", "--input", syntax, &server.url(path)]).expect(0).each("text"),
                [text]
            );
        }
    }
    run(&["--input=html", &server.url("/Content-Type=text/css")]).refuses("text/css, not HTML");
}

//! Which records of an archive give a page, and what is said of the others.

use normalizer_tools::input::{self, MediaType, Reader};
use serde_json::json;

use crate::archives::{HTML, page};
use crate::support::{Folder, gzip, pipe, response};

const RESPONSE: &str = "WARC-Type: response|Content-Type: application/http; msgtype=response";

/// A record with these fields, which are separated by `|`.
fn record(fields: &str, block: impl AsRef<[u8]>) -> Vec<u8> {
    let (fields, block) = (fields.replace('|', "\r\n"), block.as_ref());
    [
        format!("WARC/1.1\r\n{fields}\r\nContent-Length: {}\r\n\r\n", block.len()).as_bytes(),
        block,
        b"\r\n\r\n",
    ]
    .concat()
}

fn identified(media_type: &str) -> String {
    format!("{RESPONSE}|WARC-Identified-Payload-Type: {media_type}")
}

/// A response in segments of `size` bytes.
fn segments(id: &str, block: &[u8], size: usize) -> Vec<Vec<u8>> {
    let segment = |(index, part): (usize, &[u8])| {
        let mut fields = match index {
            0 => format!("{RESPONSE}|WARC-Record-ID: <{id}>|WARC-Target-URI: http://site.test/{id}"),
            _ => format!("WARC-Type: continuation|WARC-Segment-Origin-ID: <{id}>"),
        };
        if (index + 1) * size >= block.len() {
            fields += &format!("|WARC-Segment-Total-Length: {}", block.len());
        }
        record(&format!("{fields}|WARC-Segment-Number: {}", index + 1), part)
    };
    block.chunks(size).enumerate().map(segment).collect()
}

#[test]
fn a_page_is_found_however_its_record_gives_its_type() {
    let html = "<p>words";
    let long = gzip(format!("{html}{}", " ".repeat(1 << 20)));
    let interim =
        [response(100, "A: b", ""), response(103, "Link: </a>", ""), response(200, HTML, html)].concat();
    let after = |first: &str| record(RESPONSE, [first.as_bytes(), &response(200, HTML, html)].concat());
    let cases = [
        ("a resource", record("WARC-Type: resource|Content-Type: text/html; charset=utf-8", "words")),
        ("a resource without a type", record("WARC-Type: resource", html)),
        ("interim responses", record(RESPONSE, interim)),
        ("a blank line after an interim one", after("HTTP/1.1 100 Continue\r\n\r\n\r\n")),
        ("a proxy's answer first", after("HTTP/1.0 200 Connection established\r\nVia: a\r\n\r\n")),
        ("no type", record(RESPONSE, response(200, "A: b", html))),
        ("an empty type", record(RESPONSE, response(200, "Content-Type:", html))),
        ("no type on a compressed body", record(RESPONSE, response(200, "Content-Encoding: gzip", long))),
        ("two types", record(RESPONSE, response(200, &format!("Content-Type: text/plain|{HTML}"), "words"))),
        ("a folded type", record(RESPONSE, response(200, "Content-Type:| text/html", "words"))),
        ("an identified type", record(&identified("text/html"), response(200, "A: b", "words"))),
        (
            "a server's default",
            record(
                &identified("text/html"),
                response(200, "Content-Type: application/octet-stream", "words"),
            ),
        ),
        ("a wrong identified type", record(&identified("text/x-php"), response(200, HTML, html))),
        ("an unlabelled response", record("WARC-Type: response", response(200, HTML, html))),
        ("a response without headers", record(RESPONSE, html)),
        ("a response by FTP", record("WARC-Type: response|Content-Type: text/html", "words")),
    ];
    for (kind, archive) in cases {
        assert_eq!(pipe(&["extract"], archive).expect(0).each("text"), ["words"], "{kind}");
    }
}

#[test]
fn a_page_has_the_date_and_id_of_its_record() {
    let fields = "WARC-Type: resource|Content-Type: text/html;charset=koi8-r|WARC-Target-URI: http://site.test/\
                  |WARC-Date: 2024-05-06T07:08:09Z|WARC-Record-ID: <urn:uuid:1>";
    let found = pipe(&["extract"], record(fields, "")).expect(0).json().remove(0);
    assert_eq!(
        ["url", "date", "record_id", "encoding", "status"].map(|field| found[field].clone()),
        [
            json!("http://site.test/"),
            json!("2024-05-06T07:08:09Z"),
            json!("<urn:uuid:1>"),
            json!("KOI8-R"),
            json!(null)
        ]
    );
}

#[test]
fn a_page_knows_its_media_type() {
    let archive = ["text/html", "application/xhtml+xml"]
        .map(|media_type| record(RESPONSE, response(200, &format!("Content-Type: {media_type}"), "")));
    let folder = Folder::new().with("a.warc", archive.concat()).with("b.html", "").with("c.XHTML", "");
    let inputs = input::list(&["a.warc", "b.html", "c.XHTML"].map(|name| folder.path(name).into()), None);
    let reader = Reader::default();
    let types: Vec<_> = reader.entries(inputs).map(|entry| reader.open(entry).unwrap().media_type).collect();
    assert_eq!(types, [MediaType::Html, MediaType::Xhtml].repeat(2));
}

#[test]
fn skipped_records_are_counted_by_reason_even_if_there_is_no_page() {
    let others =
        ["warcinfo", "request", "request", "metadata", "revisit", "conversion", "continuation", "novel"];
    let not_html = [
        record(RESPONSE, response(200, "Content-Type: text/plain", "<p>a")),
        record(RESPONSE, response(301, "Location: /", "")),
        record(RESPONSE, response(200, "A: b", [0; 500])),
        record(&identified("application/pdf"), response(200, "A: b", "<p>a")),
        record("WARC-Type: response|Content-Type: text/dns", "20240506070809\nsite.test. 60 IN A 192.0.2.1"),
        record("WARC-Type: resource|Content-Type: image/png", ""),
    ];
    let archive =
        [others.map(|kind| record(&format!("WARC-Type: {kind}|{HTML}"), "<p>a")).concat(), not_html.concat()];
    let summary = "0 pages, 14 records skipped (6 not HTML, 1 revisit, 2 request, 1 metadata, 1 warcinfo, 1 conversion, \
                   1 continuation without its earlier segments, 1 of an unknown type)\n";
    for command in ["extract", "stats"] {
        assert_eq!(pipe(&[command, "--max-body=100"], archive.concat()).expect(0).stderr, summary);
    }
}

#[test]
fn segments_are_joined_wherever_they_are_cut_and_across_files() {
    let block = response(200, &format!("{HTML}|Content-Encoding: gzip"), gzip("<title>joined</title>"));
    let image = segments("image", &response(200, "Content-Type: image/png", [0; 99]), 80);
    for size in [7, 40, block.len() - 1] {
        let parts = segments("a", &block, size);
        let folder = Folder::new()
            .with("1.warc", [&page("before")[..], &image[0], &parts[0]].concat())
            .with("2.warc.gz", gzip([parts[1..].concat(), image[1].clone(), page("after")].concat()));
        let run = folder
            .run(&["extract", "1.warc", "2.warc.gz"])
            .expect(0)
            .says("3 pages, 1 record skipped (1 not HTML)");
        assert_eq!(run.each("title"), ["before", "joined", "after"], "{size}");
        assert_eq!(run.each("url")[1], "http://site.test/a");
    }
}

#[test]
fn a_page_that_lacks_a_segment_or_passes_the_limit_is_reported() {
    let parts = segments("a", &response(200, HTML, "words ".repeat(60)), 150);
    let cases = [
        (&[0][..], "1KB", "it is in segments"),
        (&[0, 2], "1KB", "it is in segments"),
        (&[0, 2, 1], "1KB", "it is in segments"),
        (&[0, 1, 2], "300", "--max-body"),
    ];
    for (order, limit, words) in cases {
        let archive: Vec<u8> =
            order.iter().flat_map(|&index| parts[index].clone()).chain(page("b")).collect();
        let run = pipe(&["extract", "--max-body", limit], archive).expect(2).says(words);
        assert_eq!(run.says("record 1 (http://site.test/a)").says("1 damaged").each("title"), ["b"]);
    }
    let unfinished = parts[0].repeat(70);
    pipe(&["extract"], unfinished).refuses("0 pages, 70 damaged records");
}

#[test]
fn a_type_that_is_only_identified_or_sniffed_is_read_as_html() {
    let soup = "<?xml version='1.0'?><html><script>for(i=9;0<!--i;);</script><p>words<![CDATA[more]]>";
    for fields in [RESPONSE.to_owned(), identified("application/xhtml+xml")] {
        assert_eq!(pipe(&["extract"], record(&fields, response(200, "A: b", soup))).each("text"), ["words"]);
    }
}

#[test]
fn a_given_syntax_makes_a_page_of_any_text_without_a_type() {
    let archive = [
        response(200, "A: b", "<center>old"),
        response(200, "X-Content-Type-Options: nosniff", "<p>unsniffed"),
        response(200, "Content-Type: text/css", "a{}"),
        response(200, "A: b", [0; 9]),
        response(301, "Location: /", ""),
    ];
    let archive = archive.map(|block| record(RESPONSE, block)).concat();
    pipe(&["extract"], &archive).expect(0).says("(5 not HTML)");
    let run = pipe(&["extract", "--input=html"], &archive).expect(0).says("(3 not HTML)");
    assert_eq!(run.each("text"), ["old", "unsniffed"]);
}

#[test]
fn chunks_may_end_their_lines_with_a_bare_lf() {
    let long = format!("8;{}\r\n<p>words\r\n0\r\n", "e".repeat(20_000));
    for body in ["8\n<p>words\n0\n\n", "4;a=b\n<p>w\r\n4\r\nords\n0\n", &long] {
        let archive = record(RESPONSE, response(200, &format!("{HTML}|Transfer-Encoding: chunked"), body));
        assert_eq!(pipe(&["extract"], archive).expect(0).each("text"), ["words"], "{body}");
    }
}

#[test]
fn a_body_shorter_than_its_content_length_is_cut_off() {
    let answer = |headers: &str, body| response(200, &format!("{HTML}|Content-Length: 20|{headers}"), body);
    for headers in ["A: b", "Content-Encoding: identity", "Content-Encoding: none"] {
        pipe(&["extract"], record(RESPONSE, answer(headers, "<p>half"))).refuses("cut off").says("1 damaged");
    }
    pipe(&["extract"], segments("a", &answer("A: b", "<p>half"), 30).concat()).refuses("cut off");
    let readable = [
        record(&format!("{RESPONSE}|WARC-Truncated: length"), answer("A: b", "<p>half")),
        // The crawler has decoded these, so the length is that of other bytes.
        record(RESPONSE, answer("Content-Encoding: gzip", "<p>half")),
        record(RESPONSE, answer("Transfer-Encoding: chunked", "<p>half")),
    ];
    assert_eq!(pipe(&["extract"], readable.concat()).expect(0).each("text"), ["half"; 3]);
    pipe(&["extract"], record(RESPONSE, answer("A: b", ""))).expect(0).says("(1 without a body)");
}

#[test]
fn a_body_without_a_type_that_cannot_be_decoded_is_damaged() {
    let mut corrupt = gzip("<p>some words");
    corrupt[12] ^= 0xff;
    for (body, words) in [(&corrupt[..], "not valid gzip"), (&corrupt[..10], "cut off")] {
        let archive = [record(RESPONSE, response(200, "Content-Encoding: gzip", body)), page("a")].concat();
        assert_eq!(pipe(&["extract"], archive).expect(2).says(words).says("1 damaged").each("title"), ["a"]);
    }
    let decoded = [
        response(200, "Content-Encoding: zstd", "User-agent: *"),
        response(200, "Content-Encoding: gzip", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"),
    ];
    pipe(&["extract"], decoded.map(|block| record(RESPONSE, block)).concat()).expect(0).says("(2 not HTML)");
}

#[test]
fn a_page_says_what_decided_its_encoding_and_whether_it_fitted() {
    let cases: [(_, &[u8], _, _); 5] = [
        ("", b"\xef\xbb\xbfa", "bom", false),
        (";charset=utf-8", b"\xcf\xf0", "label", true),
        ("", b"<meta charset=koi8-r>\xcf\xf0", "declaration", false),
        ("", b"<meta charset=utf-8>\xcf\xf0", "declaration", true),
        ("", b"\xa35", "guess", false),
    ];
    for (charset, body, source, malformed) in cases {
        let run = pipe(&["extract"], record(RESPONSE, response(200, &format!("{HTML}{charset}"), body)));
        assert_eq!(
            [run.each("encoding_source"), run.each("malformed")],
            [[json!(source)], [json!(malformed)]]
        );
    }
}

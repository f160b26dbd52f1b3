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
    let cases = [
        ("a resource", record("WARC-Type: resource|Content-Type: text/html; charset=utf-8", "words")),
        ("a resource without a type", record("WARC-Type: resource", html)),
        ("interim responses", record(RESPONSE, interim)),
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

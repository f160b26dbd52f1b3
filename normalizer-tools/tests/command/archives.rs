//! WARC archives as input, whole and damaged.

use serde_json::Value;

use crate::support::{Folder, coded_pages, gzip, pipe, record, response};

pub const HTML: &str = "Content-Type: text/html";

pub fn page(title: &str) -> Vec<u8> {
    let html = format!("<title>{title}</title>{}", "<p>words\n".repeat(20));
    record("response", &format!("http://site.test/{title}"), &response(200, HTML, html))
}

pub fn edited(bytes: Vec<u8>, from: &str, to: &str) -> Vec<u8> {
    let text = String::from_utf8(bytes).unwrap();
    assert!(text.contains(from), "{from}");
    text.replacen(from, to, 1).into()
}

#[test]
fn only_html_responses_are_read_in_every_packaging() {
    let records = [
        record("request", "http://site.test/a", b"GET /a HTTP/1.1\r\n\r\n"),
        page("a"),
        record(
            "response",
            "http://site.test/i",
            &response(200, "Content-Type: image/png", "<title>no</title>"),
        ),
        record("revisit", "http://site.test/a", &response(200, HTML, "")),
        record(
            "response",
            "http://site.test/nested.warc",
            &response(200, "Content-Type: application/warc", page("no")),
        ),
        record(
            "response",
            "<http://ann:secret@site.test/b>",
            b"HTTP/1.0 404 Gone\ncontent-type: application/xhtml+xml\n\n<title>b",
        ),
    ];
    let members: Vec<u8> = records.iter().flat_map(gzip).collect();
    for archive in [records.concat(), gzip(records.concat()), members] {
        let folder = Folder::new().with("crawl.bin", &archive);
        for run in [folder.run(&["extract", "crawl.bin"]), pipe(&["extract"], &archive)] {
            let run = run.expect(0).says("2 pages, 4 records skipped (2 not HTML, 1 revisit, 1 request)\n");
            assert_eq!(run.each("title"), ["a", "b"]);
            assert_eq!(run.each("url"), ["http://site.test/a", "http://site.test/b"]);
            assert_eq!(run.each("status"), [200, 404]);
        }
        assert_eq!(folder.run(&["stats", "--json", "crawl.bin", "crawl.bin"]).each("pages"), [4]);
        folder.run(&["crawl.bin"]).refuses("WARC archive");
    }
}

#[test]
fn chunks_compression_and_charset_are_honoured_unless_the_crawler_undid_them() {
    let mut cases = coded_pages();
    let plain = cases[0].1.clone();
    cases.extend(coded_pages().into_iter().map(|(headers, _)| (headers, plain.clone())));
    for (headers, body) in cases {
        let archive = record("response", "http://site.test/", &response(200, &headers, body));
        assert_eq!(pipe(&["extract"], archive).expect(0).each("title"), ["Привет"], "{headers}");
    }
}

#[test]
fn pages_come_out_in_order_on_any_number_of_threads() {
    let titles: Vec<String> = (0..1500).map(|number| number.to_string()).collect();
    let body = |title: &String| {
        format!("<title>{title}</title>{}", "<p>a".repeat(if title.ends_with("00") { 5000 } else { 1 }))
    };
    let archive: Vec<u8> =
        titles.iter().flat_map(|title| record("response", "", &response(200, HTML, body(title)))).collect();
    for jobs in ["1", "2", "7"] {
        assert_eq!(pipe(&["extract", "--jobs", jobs], &archive).expect(0).each("title"), titles);
    }
}

#[test]
fn a_damaged_record_is_reported_and_its_neighbours_are_kept() {
    let length = "Content-Length: 2";
    let cases = [
        (edited(page("x"), "WARC/1.1", "WXRC/1.1"), "version line"),
        (edited(page("x"), length, "Content-Length: 1"), "does not end where"),
        (edited(page("x"), length, "Content-Length: 4"), "does not end where"),
        (edited(page("x"), length, "Content-Length: 9999999999992"), "the archive ends"),
        (edited(page("x"), length, "Content-Length: -2"), "no valid Content-Length"),
        (edited(page("x"), "WARC-Type", "WARC-Typo"), "no WARC-Type"),
        (page("x")[..200].to_vec(), "does not end where"),
        (
            record(
                "response",
                "",
                &response(200, &format!("{HTML}|Content-Encoding: gzip"), &gzip("<p>a")[..12]),
            ),
            "cut off",
        ),
    ];
    for (damaged, words) in cases {
        let records = [page("a"), damaged, page("b"), page("c")];
        for archive in [records.concat(), records.iter().flat_map(gzip).collect()] {
            let run = pipe(&["extract"], &archive).expect(2).says("<stdin>, record 2").says(words);
            assert_eq!(
                run.says("3 pages, 1 damaged record skipped").each("title"),
                ["a", "b", "c"],
                "{words}"
            );
            pipe(&["stats", "--allow-damaged"], &archive).expect(0).says("1 damaged record");
        }
    }
}

#[test]
fn a_gzip_member_damaged_anywhere_costs_only_its_record() {
    let member = gzip(page("x"));
    // Bytes 3 to 9 of a gzip header are flags and hints that nothing verifies.
    let flipped = (0..3).chain(10..member.len() - 9).map(|at| {
        let mut member = member.clone();
        member[at] ^= 0x55;
        member
    });
    let cut = (1..member.len()).map(|at| member[..at].to_vec());
    for (case, damaged) in flipped.chain(cut).enumerate().step_by(3) {
        let run = pipe(&["extract"], [gzip(page("a")), damaged, gzip(page("b")), gzip(page("c"))].concat());
        assert_eq!(run.expect(2).says("1 damaged record").each("title"), ["a", "b", "c"], "case {case}");
    }
}

#[test]
fn an_archive_that_is_cut_off_gives_its_whole_records() {
    let records = [page("a"), page("b"), page(&"long".repeat(9))];
    for archive in [records.concat(), gzip(records.concat()), records.iter().flat_map(gzip).collect()] {
        let run = pipe(&["extract"], &archive[..archive.len() - 20]).expect(2).says("1 damaged record");
        assert_eq!(run.each("title"), ["a", "b"]);
    }
}

#[test]
fn the_name_identifies_an_archive_whose_first_record_is_damaged() {
    let folder = Folder::new()
        .with("a.warc", [&page("x")[3..], &page("a")].concat())
        .with("b.WARC.gz", [&gzip(page("x"))[3..], &gzip(page("b"))].concat())
        .with("empty.warc", "");
    let run =
        folder.run(&["extract", "a.warc", "empty.warc", "b.WARC.gz"]).expect(2).says("2 damaged records");
    assert_eq!(run.each("title"), ["a", "b"]);
}

#[test]
fn a_body_that_the_crawler_truncated_is_read_as_far_as_it_goes() {
    let block = response(200, &format!("{HTML}|Transfer-Encoding: chunked"), "ff\r\n<p>the start");
    let archive = edited(record("response", "", &block), "WARC-Type", "WARC-Truncated: length\r\nWARC-Type");
    let run = pipe(&["extract"], archive).expect(0);
    assert_eq!((run.each("text"), run.each("url")), (vec!["the start".into()], vec![Value::Null]));
}

#[test]
fn a_body_over_the_limit_is_skipped() {
    let small = record("response", "", &response(200, HTML, "small"));
    let run =
        pipe(&["extract", "--max-body", "100"], [page("a"), small].concat()).expect(2).says("--max-body");
    assert_eq!(run.each("text"), ["small"]);
}

#[test]
fn a_record_that_is_no_usable_page_counts_as_damaged() {
    let bodies = [&b"%PDF-1.4\0"[..], &b"<div>".repeat(99), b"fine"];
    let archive = bodies.map(|body| record("response", "", &response(200, HTML, body))).concat();
    let run = pipe(&["extract", "--max-depth=50", "--allow-damaged"], archive).expect(0);
    assert_eq!(run.says("application/pdf").says("depth limit").says("2 damaged").each("text"), ["fine"]);
}

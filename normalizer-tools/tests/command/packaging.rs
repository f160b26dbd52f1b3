//! Archives in Zstandard, in WACZ files and in folders, and the ARC format.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::archives::{HTML, page};
use crate::support::{Folder, gzip, pipe, record, response, zstd_frame};

const ARC: &str = "filedesc://a.arc 0.0.0.0 20040506070809 text/plain 76\n1 0 Archive\n\
                   URL IP-address Archive-date Content-type Archive-length\n\n";

fn skippable_frame(kind: u8, content: &[u8]) -> Vec<u8> {
    [&[kind, 0x2a, 0x4d, 0x18], &(content.len() as u32).to_le_bytes(), content].concat()
}

fn frames(titles: &[&str], dictionary: &[u8]) -> Vec<u8> {
    titles.iter().flat_map(|title| zstd_frame(&page(title), dictionary)).collect()
}

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn zstandard_is_read_with_and_without_a_dictionary() {
    let (dictionary, other) = (page("dictionary"), page("another one"));
    let with =
        |titles, dictionary: &[u8]| [skippable_frame(0x5d, dictionary), frames(titles, dictionary)].concat();
    let numbers: String =
        (0..40_000u32).map(|number| format!("{} ", number.wrapping_mul(2_654_435_761))).collect();
    let large = record("response", "", &response(200, HTML, format!("<title>a</title>{numbers}")));
    let cases = [
        ("a frame for each record", frames(&["a", "b"], &[])),
        ("one large frame", zstd_frame(&[large, page("b")].concat(), &[])),
        (
            "extension frames",
            [
                skippable_frame(0x50, b"x"),
                frames(&["a"], &[]),
                skippable_frame(0x5e, b""),
                frames(&["b"], &[]),
            ]
            .concat(),
        ),
        ("a dictionary", with(&["a", "b"], &dictionary)),
        (
            "a compressed dictionary",
            [skippable_frame(0x5d, &zstd_frame(&dictionary, &[])), frames(&["a", "b"], &dictionary)].concat(),
        ),
        ("two archives", [with(&["a"], &dictionary), with(&["b"], &other)].concat()),
        ("gzip first", [gzip(page("a")), with(&["b"], &other)].concat()),
    ];
    for (form, archive) in cases {
        assert_eq!(pipe(&["extract"], &archive).expect(0).each("title"), ["a", "b"], "{form}");
        pipe(&[], &archive).refuses("WARC archive");
    }
    pipe(&["extract"], zstd_frame(b"<p>a", &[])).refuses("application/zstd");
}

#[test]
fn a_damaged_frame_costs_only_its_record_and_a_damaged_dictionary_is_named() {
    let dictionary = page("dictionary");
    let start = [skippable_frame(0x5d, &dictionary), frames(&["a"], &dictionary)].concat();
    let frame = frames(&["x"], &dictionary);
    for at in (0..frame.len()).step_by(2) {
        let mut flipped = frame.clone();
        flipped[at] ^= 0x55;
        for damaged in [&flipped, &frame[..=at.min(frame.len() - 2)]] {
            let run = pipe(&["extract"], [&start, damaged, &frames(&["b", "c"], &dictionary)].concat());
            assert_eq!(run.expect(2).says("1 damaged record").each("title"), ["a", "b", "c"], "byte {at}");
        }
    }
    pipe(&["extract"], &start[..50]).refuses("without its Zstandard dictionary");
    let named = Folder::new().with("a.warc.zst", &frames(&["x", "a"], &[])[2..]);
    assert_eq!(named.run(&["extract", "a.warc.zst"]).expect(2).each("title"), ["a"]);
}

#[test]
fn a_wacz_gives_the_pages_of_its_archives_in_the_order_of_their_names() {
    let wacz = zipped(&[
        ("indexes/index.cdx", b""),
        ("archive/2.warc", &page("b")),
        ("archive/1.warc.gz", &gzip(page("a"))),
        ("__MACOSX/archive/._2.warc", b"\0"),
        ("datapackage.json", b"{}"),
    ]);
    let folder = Folder::new().with("crawl.zip", &wacz);
    for run in [folder.run(&["extract", "crawl.zip"]), pipe(&["extract"], &wacz)] {
        assert_eq!(run.expect(0).each("title"), ["a", "b"]);
    }
    folder.run(&["crawl.zip"]).refuses("WARC archive");
}

#[test]
fn what_cannot_be_read_of_a_wacz_is_named() {
    let whole = zipped(&[("archive/a.warc", &page("a"))]);
    let cases = [
        (whole[..whole.len() / 2].to_vec(), "a.wacz: cannot read this WACZ"),
        (zipped(&[("datapackage.json", b"{}")]), "holds no WARC file"),
        (zipped(&[("inner.wacz", &whole)]), "lies in another WACZ"),
        (zipped(&[("archive/old.arc", ARC.as_bytes())]), "a.wacz/archive/old.arc: this is an ARC archive"),
        (zipped(&[("archive/cut.warc", &page("a")[..200])]), "a.wacz/archive/cut.warc, record 1"),
    ];
    for (wacz, words) in cases {
        Folder::new().with("a.wacz", wacz).run(&["extract", "a.wacz"]).refuses(words);
    }
}

#[test]
fn arc_is_known_by_its_content_and_refused() {
    assert_eq!(Folder::new().with("a.arc", "<p>a").run(&["extract", "a.arc"]).each("text"), ["a"]);
    for archive in [ARC.into(), gzip(ARC)] {
        for command in [&[][..], &["extract", "--allow-damaged"]] {
            pipe(command, &archive).refuses("ARC archive, which is not read");
        }
    }
}

#[test]
fn the_archives_of_a_folder_are_read_by_the_commands_that_read_archives() {
    let folder = Folder::new()
        .with("crawl/a.warc", page("a"))
        .with("crawl/b.html", "<title>b</title>")
        .with("crawl/c/c.WARC.GZ", gzip(page("c")))
        .with("crawl/d.warc.zst", frames(&["d"], &[]))
        .with("crawl/e.wacz", zipped(&[("archive/e.warc", &page("e"))]))
        .with("crawl/game.arc", b"\x1a\x08\0")
        .with("crawl/notes.arc.gz", gzip("other"))
        .with("crawl/f.tar.gz", gzip("other"));
    assert_eq!(folder.run(&["extract", "crawl"]).expect(0).each("title"), ["a", "b", "c", "d", "e"]);
    folder.run(&["crawl"]).expect(0).says("1 page");
    folder
        .with("crawl/g.arc.gz", gzip(ARC))
        .run(&["stats", "crawl"])
        .expect(2)
        .says("g.arc.gz: this is an ARC");
}

#[test]
fn a_plain_archive_in_a_wacz_is_held_to_its_checksum() {
    let mut wacz = zipped(&[("archive/1.warc", &page("a")), ("archive/2.warc", &page("b"))]);
    // The checksum stands 16 bytes into a file's entry in the table of contents.
    let entry = memchr::memmem::find(&wacz, b"PK\x01\x02").unwrap();
    wacz[entry + 16] ^= 1;
    let run = pipe(&["extract"], wacz).expect(2).says("archive/1.warc: its checksum").says("1 failed");
    assert_eq!(run.each("title"), ["a", "b"]);
}

#[test]
fn a_book_or_another_zip_file_is_to_be_unzipped() {
    let book = [&b"PK\x03\x04"[..], &[0; 26], b"mimetypeapplication/epub+zip"].concat();
    pipe(&["extract"], book).refuses("(application/epub+zip), not HTML; unzip it");
    pipe(&[], zipped(&[("a.html", b"<p>a")])).refuses("unzip it");
}

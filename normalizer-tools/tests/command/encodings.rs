//! What guides the guess of an encoding, and what is said about one that may be wrong.

use crate::support::{Folder, pipe, record, response};

const PRICE: &[u8] = b"<p>Only \xA35";

fn archived(url: &str) -> Vec<u8> {
    record("response", url, &response(200, "Content-Type: text/html", PRICE))
}

#[test]
fn the_address_or_the_language_guides_the_guess_without_a_warning() {
    let cases: [(&[&str], Vec<u8>); 4] = [
        (&["--base", "https://shop.example.co.uk/"], PRICE.into()),
        (&[], [b"<html lang=en>", PRICE].concat()),
        (&["--quiet"], archived("https://shop.example.co.uk/")),
        (&["--quiet", "--base", "https://example.pl/"], archived("https://shop.example.co.uk/")),
    ];
    for (args, input) in cases {
        let run = pipe(&[&["extract"], args].concat(), input);
        assert_eq!(run.each("text"), ["Only £5"], "{args:?}");
        run.output();
    }
}

#[test]
fn every_command_warns_of_a_blind_guess_and_of_a_stale_declaration() {
    let folder = Folder::new().with("guessed.html", PRICE).with("stale.html", "<meta charset=latin1><p>café");
    let commands: [&[&str]; 7] =
        [&[], &["--stream"], &["-o", "copy.html"], &["lint"], &["stats"], &["extract"], &["rules", "trace"]];
    for command in commands {
        let run = |file| folder.run(&[command, &[file]].concat()).says("warning: ").says("--encoding");
        run("guessed.html").says("byte 8 (0xA3) is not UTF-8").says("guessed windows-125");
        run("stale.html").says("declares windows-1252 but is UTF-8");
    }
}

#[test]
fn rewriting_mends_a_stale_declaration() {
    let page = |label| format!("<html><head><meta charset=\"{label}\"></head><body>café</body></html>");
    let folder = Folder::new().with("a.html", page("latin1"));
    folder.run(&["--write", "a.html"]).expect(0).says("but is UTF-8");
    assert_eq!(folder.read("a.html"), page("utf-8"));
}

#[test]
fn a_crawl_counts_its_blind_guesses() {
    let crawl =
        ["https://a.example.com/", "https://example.uk/", "https://b.example.com/"].map(archived).concat();
    for command in ["extract", "stats"] {
        let run = pipe(&[command], &crawl).expect(0).says("3 pages, 2 in a guessed encoding");
        assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    }
}

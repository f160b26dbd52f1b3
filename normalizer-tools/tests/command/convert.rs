//! `--format markdown`, `--format text`, `--truncate` and `--split`.

use crate::support::{Folder, pipe};

#[test]
fn the_output_is_the_same_in_a_stream() {
    let html = "<h1>Jam</h1><p>Boil <a href=b>the plums</a>";
    let cases = [
        ("--format markdown --base https://a.test/", "# Jam\n\nBoil [the plums](https://a.test/b)\n"),
        ("--format text", "Jam\n\nBoil the plums (b)\n"),
        ("--fragment --truncate 12", "<h1>Jam</h1><p>Boil <a href=\"b\">the…</a></p>"),
        ("--rules safe --format text --truncate 11", "Jam\n\nBoil…"),
        (
            "--fragment --split 40 --count bytes",
            "\"<h1>Jam</h1><p>Boil </p>\"\n\"<p><a href=\\\"b\\\">the plums</a></p>\"\n",
        ),
    ];
    for (args, expected) in cases {
        for args in [args, &format!("{args} --stream")] {
            assert_eq!(pipe(&Vec::from_iter(args.split(' ')), html).output(), expected, "{args}");
        }
    }
}

#[test]
fn a_cut_document_declares_the_encoding_that_it_is_written_in() {
    let output = pipe(&["--truncate", "3"], b"<meta charset=latin1>\xe9t\xe9s").output();
    assert_eq!(output, "<html><head><meta charset=\"utf-8\"></head><body>ét…</body></html>");
}

#[test]
fn a_folder_gets_files_of_the_new_type_and_no_page_is_replaced() {
    let folder = Folder::new().with("site/a.html", "<b>a</b>");
    folder.run(&["--format", "markdown", "site", "-o", "out"]).expect(0);
    assert_eq!(folder.read("out/a.md"), "**a**\n");
    folder.run(&["--format", "text", "--write", "--force", "site"]).refuses("not replaced");
    folder.run(&["--truncate", "9", "site/a.html", "-o", "site/a.html"]).refuses("not replaced");
    assert_eq!(folder.read("site/a.html"), "<b>a</b>");
}

#[test]
fn options_that_cannot_work_are_refused() {
    pipe(&["--split", "0"], "a").refuses("too small");
    pipe(&["--format", "tree", "--split", "9"], "a").refuses("cannot be cut");
    pipe(&["--base", "https://a.test/"], "a").refuses("--format markdown");
}

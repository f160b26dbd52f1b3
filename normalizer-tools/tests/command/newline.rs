//! A final newline belongs to the file.

use crate::support::Folder;

const PAGE: &str = "<!DOCTYPE html><html><body><UL><LI>a</UL></body></html>";
const FRAGMENT: &str = "<P>a";
const FORMS: [(&[&str], &str); 7] = [
    (&[], PAGE),
    (&["--stream"], PAGE),
    (&["--pretty"], PAGE),
    (&["--compact"], PAGE),
    (&["--format=xhtml"], PAGE),
    (&["--fragment"], FRAGMENT),
    (&["--fragment", "--pretty", "--stream"], FRAGMENT),
];

fn with_line_ends(text: &str, newline: &str) -> String {
    if newline.is_empty() { text.into() } else { text.replace('\n', newline) }
}

#[test]
fn line_ends_are_never_mixed() {
    let cases = [
        ("a.html", "<P>a\r\nb</P>\r\n<pre>\r\n\r\nc</pre>\r\n", "<p>a\r\nb</p>\r\n<pre>\r\n\r\nc</pre>\r\n"),
        ("a.html", "<P>a\r\nb", "<p>a\r\nb</p>"),
        ("a.html", "<P>a\nb\r\n", "<p>a\nb</p>\n"),
        ("a.html", "<P>a\r\nb\n", "<p>a\nb</p>\n"),
        ("a.xhtml", "<p a='&#10;'>a\r\nb</p>\r\n", "<p a=\"&#10;\">a\r\nb</p>\r\n"),
    ];
    for (name, before, after) in cases {
        for mode in ["--jobs=1", "--stream"] {
            let folder = Folder::new().with(name, before);
            folder.run(&["--fragment", "--write", mode, name]).output();
            assert_eq!(folder.read(name).replace(" xmlns=\"http://www.w3.org/1999/xhtml\"", ""), after);
            folder.run(&["--fragment", "--check", mode, name]).output();
        }
    }
}

#[test]
fn a_file_keeps_the_ending_that_it_has() {
    for (options, content) in FORMS {
        let bare = Folder::new().pipe(options, content).output();
        for newline in ["", "\n", "\r\n"] {
            let bare = with_line_ends(&bare, newline);
            let folder = Folder::new().with("a.html", format!("{content}{newline}"));
            let run = |args: &[&str]| folder.run(&[options, args, &["a.html"]].concat()).output();
            run(&["-o", "b.html"]);
            run(&["--write"]);
            for name in ["a.html", "b.html"] {
                assert_eq!(folder.read(name), format!("{bare}{newline}"), "{options:?}");
            }
            run(&["--check"]);
        }
    }
}

#[test]
fn a_printed_page_passes_the_check_with_a_newline_or_without() {
    for (options, content) in FORMS {
        let printed = Folder::new().pipe(options, format!("{content}\n")).output();
        for newline in ["", "\n", "\r\n"] {
            let printed = with_line_ends(&printed, newline);
            let folder = Folder::new().with("a.html", format!("{printed}{newline}"));
            folder.run(&[options, &["--check", "a.html"]].concat()).output();
        }
    }
}

#[test]
fn utf_16_and_a_lone_carriage_return_end_a_file_too() {
    let little = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let big = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    let cases = [
        (little("\u{feff}<p>a\r\n"), "--quiet", "<p>a</p>\r\n"),
        (big("\u{feff}<p>a\n"), "--quiet", "<p>a</p>\n"),
        (little("<p>a\n"), "--encoding=utf-16le", "<p>a</p>\n"),
        (b"<p>a\r".to_vec(), "--quiet", "<p>a</p>\n"),
        // The last byte of this letter is that of a newline.
        (big("\u{feff}<p>\u{10a}"), "--quiet", "<p>\u{10a}</p>"),
    ];
    for (bytes, option, expected) in cases {
        for mode in ["--jobs=1", "--stream"] {
            let folder = Folder::new().with("a.html", &bytes);
            folder.run(&["--fragment", "--write", option, mode, "a.html"]).output();
            assert_eq!(folder.read("a.html"), expected);
        }
    }
}

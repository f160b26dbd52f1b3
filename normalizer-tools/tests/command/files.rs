//! Folders, and writing files without losing anything.

use std::fs;
use std::io::Write;
use std::time::{Duration, SystemTime};

use crate::support::Folder;

const SOUP: &str = "<b>a";
const CLEAN: &str = "<b>a</b>";
const MALFORMED: &[u8] = b"\xef\xbb\xbf<b>caf\xe9";

fn site() -> Folder {
    Folder::new()
        .with("site/a.html", SOUP)
        .with("site/clean.htm", CLEAN)
        .with("site/deep/er/B.HTML", SOUP)
        .with("site/notes.txt", SOUP)
}

#[test]
fn several_pages_are_printed_in_order_with_a_newline_between() {
    let folder =
        Folder::new().with("d/b.XHTML", "2").with("d/a.html", "1").with("d/c.css", "no").with("z.txt", "0");
    for extra in ["--jobs=1", "--jobs=3", "--stream"] {
        let run = folder.pipe(&["--fragment", extra, "z.txt", "d", "-"], "3").expect(0);
        assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("0\n1\n2\n3", "4 pages\n"));
    }
    assert_eq!(folder.run(&["--fragment", "--quiet", "d"]).output(), "1\n2");
}

#[test]
fn output_mirrors_a_folder_and_does_not_read_itself() {
    let folder = site();
    for _ in 0..2 {
        folder.run(&["--fragment", "site", "-o", "site/out"]).expect(0).says("3 pages");
    }
    assert_eq!(folder.files()[4..], ["site/out/a.html", "site/out/clean.htm", "site/out/deep/er/B.HTML"]);
    assert_eq!(
        (folder.read("site/out/deep/er/B.HTML"), folder.read("site/a.html")),
        (CLEAN.into(), SOUP.into())
    );
}

#[test]
fn output_for_one_page_is_a_file_unless_it_names_a_folder() {
    let cases =
        [("new.html", "new.html"), ("x/y/new.html", "x/y/new.html"), ("x/", "x/a.html"), (".", "a.html")];
    for (output, written) in cases {
        let folder = site();
        assert_eq!(folder.run(&["--fragment", "site/a.html", "-o", output]).output(), "");
        assert_eq!(folder.read(written), CLEAN);
    }
    assert_eq!(site().run(&["--fragment", "site/a.html", "-o", "-"]).output(), CLEAN);
}

#[test]
fn results_that_would_overwrite_each_other_or_an_input_are_refused() {
    let cases: [(&[&str], &str); 6] = [
        (&["a", "b", "-o", "out"], "nothing was written"),
        (&["a/x.html", "b/x.html", "-o", "b"], "nothing was written"),
        (&["b/b", "-o", "b"], "nothing was written"),
        (&["a", "-o", "b/x.html"], "not a folder"),
        (&["a", "-", "-o", "out"], "no file name"),
        (&["--write"], "only a regular file"),
    ];
    let names = ["a/x.html", "b/b/b/x.html", "b/b/x.html", "b/x.html"];
    let folder = names.iter().fold(Folder::new(), |folder, name| folder.with(name, name));
    for (args, words) in cases {
        folder.run(args).refuses(words);
        assert_eq!(folder.files(), names);
        assert_eq!(names.map(|name| folder.read(name)), names);
    }
}

#[test]
fn check_lists_what_write_then_changes() {
    for mode in ["--jobs=2", "--stream"] {
        let folder = site();
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        let clean = folder.path("site/clean.htm");
        fs::File::options().write(true).open(&clean).unwrap().set_modified(long_ago).unwrap();

        let run =
            folder.run(&["--fragment", mode, "--check", "site"]).expect(1).says("3 pages, 2 would change");
        assert_eq!(run.stdout.replace('\\', "/"), "site/a.html\nsite/deep/er/B.HTML\n");
        assert_eq!(folder.read("site/a.html"), SOUP);

        folder.run(&["--fragment", mode, "--write", "site"]).expect(0).says("3 pages, 2 changed");
        assert_eq!(
            folder.files().iter().map(|name| folder.read(name)).collect::<Vec<_>>(),
            [CLEAN, CLEAN, CLEAN, SOUP]
        );
        assert_eq!(clean.metadata().unwrap().modified().unwrap(), long_ago);
        assert_eq!(folder.run(&["--fragment", mode, "--check", "site"]).expect(0).stdout, "");
    }
}

#[test]
fn check_reads_standard_input() {
    assert_eq!(site().pipe(&["--fragment", "--check"], SOUP).expect(1).stdout, "<stdin>\n");
    assert_eq!(site().pipe(&["--fragment", "--check"], CLEAN).output(), "");
}

#[test]
fn a_rewrite_is_whole_wherever_the_first_difference_lies() {
    let long = "<p>a</p>".repeat(30_000);
    let cases = [("<P>b</p>", "<p>b</p>"), ("<p>b", "<p>b</p>"), ("</i>", "")];
    for ((from, to), mode) in cases.into_iter().flat_map(|case| [(case, "--stream"), (case, "--quiet")]) {
        let folder = Folder::new().with("end.html", format!("{long}{from}")).with("all.html", from);
        folder.run(&["--fragment", mode, "--write", "."]).expect(0);
        assert!(folder.read("end.html") == format!("{long}{to}"), "{from} {mode}");
        assert_eq!(folder.read("all.html"), to);
    }
}

#[test]
fn a_bad_file_is_left_as_it_is_and_stops_no_other() {
    let deep = "<div>".repeat(99);
    let modes: [&[&str]; 3] = [&["--write"], &["--write", "--stream"], &["-o", "site"]];
    for mode in modes {
        let folder =
            site().with("site/0.html", MALFORMED).with("site/1.html", &deep).with("site/2.html", b"GIF89a\0");
        let before = folder.files();
        let run =
            folder.run(&[&["--fragment", "--max-depth=50", "missing.html", "site"], mode].concat()).expect(2);
        run.says("--encoding").says("--max-depth").says("image/gif").says("missing.html").says("4 failed");
        assert_eq!(fs::read(folder.path("site/0.html")).unwrap(), MALFORMED);
        assert_eq!((folder.read("site/1.html"), folder.read("site/a.html")), (deep.clone(), CLEAN.into()));
        assert_eq!(folder.files(), before);
    }
}

#[test]
fn output_may_name_its_own_input() {
    for mode in ["--quiet", "--stream"] {
        let folder = site().with("bad.html", MALFORMED);
        folder.run(&["--fragment", mode, "site/a.html", "-o", "./site/../site/a.html"]).output();
        assert_eq!(folder.read("site/a.html"), CLEAN);
        folder.run(&[mode, "bad.html", "-o", "bad.html"]).refuses("--encoding");
        folder.run(&[mode, "--format", "tree", "site/a.html", "-o", "site/a.html"]).refuses("tree");
        folder.run(&[mode, "--format", "tree", "site/a.html", "--write"]).refuses("tree");
    }
}

#[test]
fn rewriting_warns_of_a_doubtful_encoding_and_of_xhtml_written_as_html() {
    let folder = Folder::new().with("a.html", b"<p>un caf\xe9 tr\xe8s fort").with("b.xhtml", "<br/>");
    folder.run(&["--write", "--force", "a.html"]).expect(0).says("guessed windows-1252");
    folder.run(&["--fragment", "--format=html", "--write", "b.xhtml"]).expect(0).says("--format xhtml");
    let folder =
        folder.with("c.html", "<meta charset=gbk>café<p>").with("d.html", b"<meta charset=latin1>caf\xe9<p>");
    folder.run(&["--write", "c.html"]).expect(0).says("looks like UTF-8");
    folder.run(&["--write", "d.html"]).output();
}

#[test]
fn a_file_that_would_be_misread_is_not_rewritten() {
    let cases: [(&str, &[u8], &str); 4] = [
        ("utf-16.html", b"<\0b\0>\0\xe9\0", "NUL bytes"),
        ("._a.html", b"\0\x05\x16\x07\0\x02\0\0Mac OS X", "NUL bytes"),
        ("a.xhtml", b"<html><head><title/></head><body>a</body></html>", "<title></title>"),
        ("b.XHTML", b"<table><tr><td><br/><svg><g/></svg><a id='x' />a", "<a></a>"),
    ];
    for ((name, bytes, words), mode) in
        cases.into_iter().flat_map(|case| [(case, "--stream"), (case, "--quiet")])
    {
        let folder = Folder::new().with(name, bytes);
        folder.run(&[mode, "--input=html", "--write", name]).refuses(words);
        assert_eq!(fs::read(folder.path(name)).unwrap(), bytes);
    }
    let folder = Folder::new().with("a.html", cases[0].1);
    folder.run(&["a.html"]).expect(0).says("NUL bytes");
    folder.run(&["--fragment", "--encoding=utf-16le", "--write", "a.html"]).output();
    assert_eq!(folder.read("a.html"), "<b>é</b>");
}

#[cfg(unix)]
#[test]
fn extended_attributes_are_kept() {
    let folder = Folder::new().with("a.html", SOUP);
    // Not every file system has them.
    let label = xattr::set(folder.path("a.html"), "user.label", b"draft").ok().map(|()| b"draft".to_vec());
    folder.run(&["--fragment", "--write", "a.html"]).output();
    assert_eq!(folder.read("a.html"), CLEAN);
    assert_eq!(xattr::get(folder.path("a.html"), "user.label").ok().flatten(), label);
}

#[test]
fn a_kill_leaves_the_old_file() {
    let folder = Folder::new().with("out.html", "old");
    let mut child = folder.command(&["--stream", "-o", "out.html"]).spawn().unwrap();
    // A pipe holds far less, so the command is well into its output when this returns.
    child.stdin.as_mut().unwrap().write_all("<p>a</p>".repeat(500_000).as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(folder.files().len(), 2, "output had begun");
    assert_eq!(folder.read("out.html"), "old");
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_kept_and_a_file_is_rewritten_once() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new().with("real/a.html", b"<b>caf\xe9").with("outside.txt", SOUP).with("usual", "");
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    fs::set_permissions(folder.path("real/a.html"), fs::Permissions::from_mode(0o654)).unwrap();
    for (target, link) in [("a.html", "real/b.html"), ("../outside.txt", "real/c.html"), (".", "real/loop")] {
        symlink(target, folder.path(link)).unwrap();
    }
    folder
        .run(&["--fragment", "--encoding=latin1", "--write", "real", "real/a.html"])
        .expect(0)
        .says("2 pages");
    assert_eq!(
        (folder.read("real/a.html"), folder.read("outside.txt")),
        ("<b>café</b>".into(), CLEAN.into())
    );
    assert!(folder.path("real/b.html").is_symlink() && folder.path("real/c.html").is_symlink());
    assert_eq!(mode("real/a.html"), 0o654);
    folder.run(&["-o", "new.html"]).output();
    assert_eq!(mode("new.html"), mode("usual"));
}

#[cfg(unix)]
#[test]
fn odd_file_names_are_read_and_shown_harmlessly() {
    let folder = Folder::new().with("d/a\x1b[31m\nb é.html", SOUP);
    assert_eq!(folder.run(&["--fragment", "--check", "d"]).expect(1).stdout, "d/a\\u{1b}[31m\\nb é.html\n");
}

#[test]
fn a_folder_without_pages_is_pointed_out() {
    Folder::new().with("d/notes.txt", "").run(&["extract", "d"]).expect(0).says("found no .html");
}

//! One page in, one page out.

use std::io::{Read, Write};

use crate::support::{Folder, Run, gzip, pipe, run};

#[test]
fn options_choose_the_rules_the_context_and_the_form() {
    let cases: [(&[&str], &str, &str); 11] = [
        (
            &[],
            "<p>a<b>b<p>c",
            "<html><head><meta charset=\"utf-8\"></head><body><p>a<b>b</b></p><p><b>c</b></p></body></html>",
        ),
        (&["--encoding", "utf-8", "-"], "", "<html><head></head><body></body></html>"),
        (&["--fragment"], "<td>a<br/>", "a<br>"),
        (&["--context", "tr"], "<td>a", "<td>a</td>"),
        (&["--fragment", "--context", "svg path"], "<clippath/>", "<clipPath></clipPath>"),
        (&["--fragment", "--no-scripting"], "<noscript><b>a</noscript>", "<noscript><b>a</b></noscript>"),
        (&["--rules", "safe"], "<b onclick=x>a<script>b</script>", "<b>a</b>"),
        (&["--fragment", "--format", "tree"], "<b>a", "| <b>\n|   \"a\"\n"),
        (&["--fragment", "--compact"], "<p>a \n  b</p>", "<p>a b</p>"),
        (&["--fragment", "--encoding", "latin1"], "é", "Ã©"),
        (&["--fragment", "--max-depth", "10"], "<i><i>", "<i><i></i></i>"),
    ];
    for (args, input, expected) in cases {
        assert_eq!(pipe(args, input).output(), expected, "{args:?}");
        assert_eq!(pipe(&[args, &["--stream"]].concat(), input).output(), expected, "{args:?} --stream");
    }
    assert!(
        pipe(&["--format", "xhtml"], "<br>")
            .output()
            .contains("<html xmlns=\"http://www.w3.org/1999/xhtml\">")
    );
    assert!(pipe(&["--pretty"], "<ul><li>a<li>b").output().contains("</li>\n  "));
}

#[test]
fn a_rules_file_runs_at_once() {
    let folder = Folder::new().with("my.rules", "extends html5\nfragment body\nrename b to strong\n");
    assert_eq!(folder.pipe(&["--rules", "my.rules"], "<b>a").output(), "<strong>a</strong>");
}

#[test]
fn bad_arguments_give_one_clear_message() {
    let cases: [(&[&str], &str); 11] = [
        (&["missing.html"], "error: missing.html: No such file"),
        (&["--rules", "save"], "strict, safe"),
        (&["--rules", "missing.rules"], "missing.rules"),
        (&["--encoding", "klingon"], "unknown encoding"),
        (&["--max-hold", "lots"], "expected a size"),
        (&["--timeout", "0"], "positive number"),
        (&["--pretty", "--compact"], "cannot be used with"),
        (&["--write", "--check"], "cannot be used with"),
        (&["--context", "a b c"], "a b c"),
        (&["--rules", "strict", "lint"], "normalizer lint"),
        (&["\x1b[2J.html"], "\\u{1b}[2J.html"),
    ];
    for (args, words) in cases {
        let run = run(args).refuses(words);
        assert_eq!(
            run.stderr.matches("error").count() - run.stderr.matches("os error").count(),
            1,
            "{run:?}"
        );
    }
}

#[test]
fn each_limit_names_its_option() {
    let cases: [(&[&str], String, &str); 4] = [
        (&["--max-depth", "50"], "<div>".repeat(60), "--max-depth"),
        (&["--max-token", "1KB", "--stream"], format!("<a href='{}'>", "x".repeat(200_000)), "--max-token"),
        (&["--max-hold", "1KB"], format!("<table>{}late", "<tr><td>a</td></tr>".repeat(9000)), "--max-hold"),
        (
            &["--max-output-factor", "2", "--max-output-allowance", "1KB"],
            format!("<p><b title={}>{}", "x".repeat(1000), "<p>a".repeat(1000)),
            "--max-output-factor",
        ),
    ];
    for (args, input, words) in cases {
        pipe(args, &input).expect(2).says("<stdin>").says(words);
        pipe(&[], &input).output();
    }
}

#[test]
fn malformed_bytes_are_replaced_and_located() {
    let folder = Folder::new().with("a.html", b"<meta charset=utf-8><p>caf\xe9 \xff");
    for args in [&["a.html"][..], &["a.html", "--stream"]] {
        let run = folder.run(args).expect(0).says("warning: a.html: ").says("byte 26").says("--encoding");
        assert!(run.stdout.contains("caf\u{fffd} \u{fffd}"));
    }
    assert!(folder.run(&["--encoding", "windows-1252", "a.html"]).output().contains("café ÿ"));
}

#[test]
fn binary_files_are_refused_by_kind_unless_an_encoding_is_given() {
    let cases = [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".to_vec(), "image/png"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0".to_vec(), "image/jpeg"),
        (b"GIF89a\x01\0\x01\0".to_vec(), "image/gif"),
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n".to_vec(), "application/pdf"),
        (b"%PDF-1.2\n1 0 obj\nstream\nx\x9c\x03\0".to_vec(), "application/pdf"),
        (b"PK\x03\x04\x14\0\0\0".to_vec(), "application/zip"),
        (gzip("<p>a"), "application/gzip"),
    ];
    for (bytes, kind) in cases {
        for command in [&[][..], &["--stream"], &["lint"], &["stats"], &["extract"]] {
            let cure = if kind == "application/zip" { "unzip" } else { "--encoding" };
            pipe(command, &bytes).refuses(kind).says(cure);
        }
        pipe(&["--encoding", "latin1"], &bytes).output();
    }
}

#[test]
fn text_that_resembles_a_signature_is_a_page() {
    for text in [
        "BMW cars",
        "MZ is a maker",
        "ID3 tags",
        "a file starts with %PDF",
        "<p>%PDF-1.4</p>",
        "WARC/1.0 is a format",
        "WARC/1.0\nis a format",
        "filedesc:// begins an ARC file",
        "%PDF-1.4 is the version",
        "%PDF-1.4\n%äöüß is its second line",
        "%!PS-Adobe-3.0",
        "{\\rtf1 is how it begins",
        "GIF89a is \x1b[1mold\x1b[0m\x08\x7f",
    ] {
        assert_eq!(pipe(&["--fragment"], text).output(), text);
    }
    let legacy = pipe(&["--fragment"], b"%PDF-1.4 est la version pr\xe9f\xe9r\xe9e").expect(0);
    assert_eq!(legacy.stdout, "%PDF-1.4 est la version préférée");
}

#[test]
fn a_stream_writes_before_its_input_ends() {
    let folder = Folder::new();
    let mut child = folder.command(&["--stream", "--fragment", "--encoding", "utf-8"]).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(b"<p>first</p><p>").unwrap();
    let mut early = [0; 12];
    child.stdout.as_mut().unwrap().read_exact(&mut early).unwrap();
    assert_eq!(&early, b"<p>first</p>");
    assert_eq!(Run::from(child.wait_with_output().unwrap()).output(), "<p></p>");
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let page = "<p>a</i>".repeat(20_000);
    let folder =
        Folder::new().with("site/a.html", &page).with("site/b.html", &page).with("site/c.html", &page);
    let cases: [(&[&str], i32); 7] = [
        (&["site/a.html"], 0),
        (&["site"], 0),
        (&["--stream", "site"], 0),
        (&["extract", "--words", "site"], 0),
        (&["lint", "site"], 1),
        (&["rules", "trace", "site"], 0),
        (&["rules", "show", "whatwg"], 0),
    ];
    for (args, status) in cases {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::from(folder.command(args).stdout(writer).output().unwrap());
        assert_eq!(run.expect(status).stderr, "", "{args:?}");
    }
}

#[test]
fn help_shows_examples_and_the_real_defaults() {
    let help = run(&["--help"]).output().split_whitespace().collect::<Vec<_>>().join(" ");
    let (limits, reader) = (normalizer::Limits::default(), normalizer_tools::input::Reader::default());
    let mebibytes = |bytes: usize| format!("{}MiB", bytes >> 20);
    let defaults = [
        ("--max-depth <", limits.depth.to_string()),
        ("--max-token <", mebibytes(limits.token)),
        ("--max-hold <", mebibytes(limits.hold)),
        ("--max-output-factor <", limits.output_factor.to_string()),
        ("--max-output-allowance <", mebibytes(limits.output_allowance)),
        ("--max-body <", mebibytes(reader.max_body as usize)),
        ("--timeout <", reader.timeout.as_secs().to_string()),
    ];
    for (option, default) in defaults {
        let stated = help.split_once(option).unwrap().1.split_once("[default: ").unwrap().1;
        assert_eq!(stated.split_once(']').unwrap().0, default, "{option}");
    }
    for command in [&[][..], &["lint"], &["rules"], &["stats"], &["extract"], &["completions"]] {
        assert!(run(&[command, &["--help"]].concat()).output().contains("Example"), "{command:?}");
    }
}

#[test]
fn completions_know_commands_and_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = run(&["completions", shell]).output();
        assert!(script.contains("extract") && script.contains("no-scripting"), "{shell}");
    }
}

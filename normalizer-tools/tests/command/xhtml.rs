//! XHTML is read as XHTML, and stays XHTML when it is rewritten.

use std::process::Command;

use crate::support::{Folder, record, response};

fn page(head: &str, body: &str) -> String {
    format!(
        r#"<html xmlns="http://www.w3.org/1999/xhtml"><head><title>t</title>{head}</head><body>{body}</body></html>"#
    )
}

#[test]
fn the_name_or_the_media_type_says_what_is_xhtml() {
    let page = page(r#"<script src="a.js"/>"#, "<p>It rained.</p>");
    let archived = record(
        "response",
        "http://example.com/",
        &response(200, "Content-Type: application/xhtml+xml\r\n", &page),
    );
    let folder = Folder::new()
        .with("a.xhtml", &page)
        .with("b.XHT", &page)
        .with("c.warc", archived)
        .with("d.html", &page);
    assert_eq!(folder.run(&["extract", "."]).each("text"), ["It rained.", "It rained.", "It rained.", ""]);
    assert_eq!(folder.run(&["extract", "--input=xhtml", "d.html"]).each("text"), ["It rained."]);
    assert_eq!(folder.run(&["extract", "--input=html", "a.xhtml"]).each("text"), [""]);
    folder.run(&["lint", "a.xhtml"]).expect(0);
}

#[test]
fn a_file_is_written_in_the_syntax_of_its_name() {
    let folder = Folder::new().with("a.xhtml", page("", "a<br/>")).with("b.html", page("", "a<br>"));
    for (input, output, expected) in [("a.xhtml", "c.html", "a<br></"), ("b.html", "c.xhtml", "a<br/>")] {
        folder.run(&[input, "-o", output]).expect(0);
        assert!(folder.read(output).contains(expected), "{output}");
    }
    assert!(folder.run(&["a.xhtml"]).output().contains("a<br></body>"));
}

#[test]
fn rewriting_keeps_xhtml_and_then_changes_nothing() {
    let prolog = "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<!DOCTYPE html>\n";
    let [before, after] = [
        ("<style><![CDATA[a > b{}]]></style>", "<x-a/><br></br>"),
        ("<style>a &gt; b{}</style>", "<x-a></x-a><br/>"),
    ]
    .map(|(head, body)| format!("{prolog}{}\n", page(head, body)));
    for mode in ["--quiet", "--stream"] {
        let folder = Folder::new().with("a.xhtml", &before);
        folder.run(&[mode, "--write", "a.xhtml"]).expect(0);
        assert_eq!(folder.read("a.xhtml"), after);
        folder.run(&[mode, "--check", "a.xhtml"]).expect(0);
    }
}

const EPUB_2: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN"
  "http://www.w3.org/TR/xhtml11/DTD/xhtml11.dtd">
<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="en">
<head>
  <meta http-equiv="Content-Type" content="application/xhtml+xml; charset=UTF-8" />
  <title/>
  <style type="text/css">/*<![CDATA[*/ p > b { color: red } /*]]>*/</style>
</head>
<body>
  <h1><a id="rain"/>Rain&nbsp;&mdash; at last</h1>
  <table><col/><tr><td/><td>1</td></tr></table>
  <p>It fell.<br/><ins>All day.</ins></p>
  <div><svg:svg xmlns:svg="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><svg:rect width="1" height="1"/></svg:svg></div>
</body>
</html>
"#;

const EPUB_3: &str = r##"<?xml version='1.0' encoding='utf-8'?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops"
      xmlns:m="http://www.w3.org/1998/Math/MathML" lang="en" xml:lang="en">
<head><title>Rain</title><script>//<![CDATA[
if (1 < 2 && 2 > 1) {}
//]]></script></head>
<body epub:type="bodymatter">
  <section epub:type="chapter"><span epub:type="pagebreak" role="doc-pagebreak" id="p7" aria-label="7"/>
    <p>It fell<a epub:type="noteref" href="#n">1</a>: <m:math alttext="x"><m:mi>x</m:mi></m:math></p>
    <svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" viewBox="0 0 1 1">
      <linearGradient id="g"/><use xlink:href="#g"/></svg>
    <aside epub:type="footnote" id="n"><pre>
All day.</pre></aside>
  </section>
</body>
</html>
"##;

#[test]
#[ignore = "needs epubcheck"]
fn valid_chapters_stay_valid() {
    for (version, chapter) in [("2.0", EPUB_2), ("3.0", EPUB_3)] {
        let folder = Folder::new()
            .with("before.xhtml", chapter)
            .with("kept.xhtml", chapter)
            .with("pretty.xhtml", chapter);
        folder.run(&["--write", "kept.xhtml"]).expect(0);
        folder.run(&["--write", "--pretty", "pretty.xhtml"]).expect(0);
        assert_ne!(folder.read("kept.xhtml"), chapter);
        for name in ["before.xhtml", "kept.xhtml", "pretty.xhtml"] {
            let mut epubcheck = Command::new("java");
            epubcheck.args(["-jar", "/usr/share/java/epubcheck.jar", "--mode", "xhtml", "-v", version]);
            let output = epubcheck.arg(folder.path(name)).output().unwrap();
            assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
}

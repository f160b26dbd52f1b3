//! Pages that `--write` leaves alone because they would be misread, or would lose something.

use crate::sources::{assert_left_alone, assert_rewritten, page};
use crate::support::Folder;

const DECLARATION: &str = "<?xml version='1.0'?>";

/// A well-formed page that normalizing changes, with this at the start of its second line.
fn chapter(body: &str) -> String {
    format!(
        "<html xmlns='http://www.w3.org/1999/xhtml'><head><title>t</title></head><body>\n{body}</body></html>\n"
    )
}

#[test]
fn xml_is_not_rewritten_as_html_unless_asked() {
    let cases = [
        (DECLARATION.to_owned() + &chapter("<p>a<br/>&nbsp;<br></br></p>"), "1:1: <?xml"),
        (format!("\u{feff}{DECLARATION}") + &chapter("<table><tr><td>a</td></tr></table>"), "1:1: <?xml"),
        (DECLARATION.to_owned() + &chapter("<h1><a id='a'/>b</h1><p>c"), "1:1: <?xml"),
        (chapter("<h1><a id='a'/>b</h1>"), "2:5: <a id='a'/> shows that this is XML"),
        (chapter("<p><![CDATA[a]]></p>"), "2:4"),
        (chapter("<p>a<br/></p>").replace("<html", "<html xmlns:epub='http://www.idpf.org/2007/ops'"), "1:1"),
    ];
    for (content, words) in cases {
        assert_left_alone(&[], "a.html", &content, words);
        assert_rewritten(&["--input=xhtml"], "a.html", &content);
        assert_rewritten(&["--input=html"], "a.html", &content);
    }
    let for_browsers = [
        chapter("<p>a<br/></p><script>//<![CDATA[\na<b\n//]]></script><svg><path/></svg>"),
        chapter("<p>a<g:plusone/></p>"),
        chapter("<a name='a'/><p>b<br>"),
        DECLARATION.to_owned() + &chapter("<p>a<br></p>"),
        format!("{DECLARATION}<!DOCTYPE html PUBLIC '-//W3C//DTD XHTML 1.0 Strict//EN' 'a'>")
            + &chapter("<br/>"),
        DECLARATION.to_owned() + &chapter("<p align=left>a</p>"),
    ];
    for content in for_browsers {
        assert_rewritten(&[], "a.html", &content);
    }
}

#[test]
fn what_is_never_closed_may_not_take_in_the_rest() {
    let both = ["a.html", "a.xhtml"];
    let cases: [(&[&str], &str, &str); 5] = [
        (&both, "<p>a <a href=\"x>b</a></p><p>c</p>", "2:6: <a href="),
        (&both, "<p>a</p \"b=\"><p>c</p>", "2:5: </p"),
        (&both, "<p>a <!-- b</p><p>c</p>", "2:6: <!-- b"),
        (&both, "<svg><![CDATA[ b</svg><p>c</p>", "2:6: <![CDATA["),
        (&["a.xhtml"], "<p>a <![CDATA[ b</p><p>c</p>", "2:6: <![CDATA["),
    ];
    for (names, body, words) in cases {
        for name in names {
            assert_left_alone(&[], name, chapter(body), words);
            Folder::new().with(name, chapter(body)).run(&["--check", name]).refuses("takes in the rest");
        }
    }
    assert_left_alone(&[], "a.html", page("") + "<!-- a --><p>b<!-- c</p>", "3:15: <!-- c");
    assert_left_alone(&["--fragment"], "a.html", "<p>if a<b then all is well\n", "1:8: <b then");
    for end in ["<a href=\"/b", "</htm", "<!-- b", "<!-- <b> -->", "</i>", "<svg><![CDATA[<b>]]>"] {
        assert_rewritten(&[], "a.html", &(page("") + end));
    }
}

#[test]
fn the_escapes_of_iso_2022_jp_need_their_label() {
    for head in ["", "<meta charset=utf-8>"] {
        let content = page(&format!("{head}<p>実験です</p>"));
        let bytes = encoding_rs::ISO_2022_JP.encode(&content).0;
        assert_left_alone(&[], "a.html", &bytes, "give --encoding iso-2022-jp");
        let folder = Folder::new().with("a.html", &bytes);
        folder.run(&["--write", "--encoding=iso-2022-jp", "a.html"]).output();
        assert!(folder.read("a.html").contains("実験です"));
    }
    assert_rewritten(&[], "a.html", &page("<pre>\x1b(B\x1b[m</pre>"));
}

#[test]
fn a_label_does_not_garble_a_file_that_knows_better() {
    let options = ["--encoding=windows-1252"];
    let russian = b"<!DOCTYPE html><meta charset=windows-1251><p>\xcf\xf0\xe8\xe2\xe5\xf2";
    let cases: [(&[u8], &str); 4] = [
        ("<!DOCTYPE html><p>Café".as_bytes(), "1:22: it is UTF-8"),
        ("<!DOCTYPE html><meta charset=utf-8><p>Café".as_bytes(), "it declares UTF-8"),
        ("<!DOCTYPE html><meta charset=latin1><p>Café a".as_bytes(), "it is UTF-8"),
        (russian, "it declares windows-1251"),
    ];
    for (content, words) in cases {
        assert_left_alone(&options, "a.html", content, words);
    }
    for rest in [&b"utf-8><p>Caf\xe9 a"[..], b"latin1><p>Caf\xe9", b"koi8-r><p>Caf&eacute;"] {
        let folder = Folder::new().with("a.html", [b"<!DOCTYPE html><meta charset=", rest].concat());
        folder.run(&[options[0], "--write", "a.html"]).output();
        assert!(folder.read("a.html").contains("Café"));
    }
}

#[test]
fn a_doctype_may_declare_only_text() {
    let with = |subset: &str| format!("<!DOCTYPE html [\n{subset}]>{}", chapter("<p>&a;</p>"));
    let lost = [
        "<!ENTITY a '<em>b</em>'>",
        "<!ENTITY a '&#x3C;br/&#62;'>",
        "<!ENTITY a SYSTEM 'b.xml'>",
        "<!ENTITY % a PUBLIC 'b' 'c'>%a;",
        "<!ENTITY a '&b;'><!ENTITY b 'c'>",
        "<!ATTLIST p class CDATA 'a'>",
    ];
    for subset in lost {
        assert_left_alone(&[], "a.xhtml", with(subset), &format!("2:1: {}", &subset[..10]));
    }
    for subset in ["<!ENTITY a '&#160;'>", "<!-- b --> <!ENTITY b \"c\">\n<!ENTITY a '&b;&amp;' >"] {
        assert_rewritten(&[], "a.xhtml", &with(subset));
    }
}

#[test]
fn a_prefix_must_be_declared_for_xhtml() {
    for (body, words) in [("<p epub:type='a'>b</p>", "2:4: epub:type would"), ("<o:p>a</o:p>", "2:2: o:p")] {
        assert_left_alone(&[], "a.xhtml", chapter(body), words);
        assert_left_alone(&["--format=xhtml"], "a.html", chapter(body), words);
        assert_rewritten(&[], "a.html", &chapter(body));
    }
    assert_rewritten(&[], "a.xhtml", &chapter("<p xmlns:e='urn:e' e:type='a' xml:lang='en'>aU00003Ab</p>"));
}

#[test]
fn an_instruction_in_xhtml_is_no_marker_unless_the_rules_name_it() {
    assert_rewritten(&[], "a.xhtml", &chapter("<p>a<?dp n=\"12\"?>b<?page?></p>"));
    for body in ["<?php a(); ?>", "<?PHP a(); ?>", "<?= $a ?>", "<? a(); ?>", "<p title='<?a b?>'/>"] {
        assert_left_alone(&[], "a.xhtml", chapter(body), "is a template marker");
    }
}

#[test]
fn xhtml_is_not_rewritten_under_rules_that_cannot_read_it() {
    let content = chapter("<script src='a'/><p>b</p>");
    let rules = "extends elements\nstate initial {\n  <p script> => open\n  </p script> if open this => close this\n  text => put\n}";
    let folder = Folder::new().with("a.xhtml", &content).with("my.rules", rules);
    folder.run(&["--rules=my.rules", "--write", "a.xhtml"]).refuses("never test the flag `xhtml`");
    assert_eq!(folder.read("a.xhtml"), content);
    for rules in ["--rules=whatwg", "--rules=html5", "--rules=strict", "--rules=safe"] {
        assert_rewritten(&[rules, "--fragment"], "a.xhtml", "<p title='a'>b</p>");
    }
}

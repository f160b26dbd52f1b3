//! XHTML is well-formed and namespace-correct, whatever the input and the rules.

use std::fs;
use std::process::Command;

use normalizer::presets::{CLASSIC, HTML5, STRICT, WHATWG};
use normalizer::{Event, Format, Layout, Rules};
use normalizer_tests::check::{self, Verdict, same};
use normalizer_tests::{Case, random, shared};

use crate::{streamed, streams_alike};

const XMLNS: &str = r#" xmlns="http://www.w3.org/1999/xhtml""#;

#[test]
fn what_xml_forbids_is_replaced() {
    let rows = [
        ("<br><p hidden></p>", r#"<br/><p hidden=""></p>"#),
        ("&nbsp;&copy &amp;]]>\"&#13;\r\n", "\u{A0}© &amp;]]&gt;\"&#13;\n"),
        ("\x01&#2;\x0C\u{FFFF}&#xFFFE;\u{FFFD}\u{FF01}", "\u{FFFD}\u{FFFD} \u{FFFD}\u{FFFD}\u{FFFD}\u{FF01}"),
        ("<i title='\t\n\"<\x08'></i>", "<i title=\"&#9;&#10;&quot;&lt;\u{FFFD}\"></i>"),
        ("<!--a---b<&\x01---><?t a&\x01>", "<!--a- - -b<&\u{FFFD}- --><?t a&\u{FFFD}?>"),
        ("<script>a<b&&c]]>&amp;</script>", "<script>a&lt;b&amp;&amp;c]]&gt;&amp;amp;</script>"),
        ("<pre>\n\na</pre>", "<pre>\na</pre>"),
        ("<i @a=1 1=2 é=3 a\"=4></i>", r#"<i U000040a="1" U000031="2" é="3" aU000022="4"></i>"#),
        ("<o:p v:a xmlns=x></o:p>", r#"<oU00003Ap vU00003Aa=""></oU00003Ap>"#),
        (
            "<o:p o:a xmlns:o=urn:o></o:p><o:p>",
            r#"<o:p xmlns:o="urn:o" o:a=""></o:p><oU00003Ap></oU00003Ap>"#,
        ),
        (
            "<i xmlns:a=urn:x xmlns:b=urn:x b:c>",
            r#"<i xmlns:a="urn:x" xmlnsU00003Ab="urn:x" bU00003Ac=""></i>"#,
        ),
        ("<i xml:lang=en xml:id=1 xmlns:a>", r#"<i xml:lang="en" xmlU00003Aid="1" xmlnsU00003Aa=""></i>"#),
        (
            "<x:script xmlns:x=http://www.w3.org/1999/xhtml>",
            r#"<xU00003Ascript xmlns:x="http://www.w3.org/1999/xhtml"></xU00003Ascript>"#,
        ),
        (
            "<svg viewbox=0><use xlink:href=#a /><desc><b>",
            concat!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0">"#,
                r##"<use xmlns:xlink="http://www.w3.org/1999/xlink" xlink:href="#a"/>"##,
                r#"<desc><b xmlns="http://www.w3.org/1999/xhtml"></b></desc></svg>"#
            ),
        ),
        ("<math><mi>x", r#"<math xmlns="http://www.w3.org/1998/Math/MathML"><mi>x</mi></math>"#),
    ];
    let options = HTML5.options().context("body").format(Format::Xhtml);
    for (input, expected) in rows {
        assert_eq!(
            options.normalize(&format!("<div>{input}")).unwrap(),
            format!("<div{XMLNS}>{expected}</div>")
        );
    }
}

#[test]
fn a_document_has_a_plain_doctype_and_a_declaration() {
    let (output, _) = HTML5
        .options()
        .format(Format::Xhtml)
        .normalize_bytes(b"<!doctype a public 'b'></html><!--c-->")
        .unwrap();
    let expected = format!(
        r#"<!DOCTYPE html><html{XMLNS}><head><meta charset="utf-8"/></head><body></body></html><!--c-->"#
    );
    assert_eq!(output, expected);
}

#[test]
fn late_attributes_join_their_tag_or_stay_in_a_comment() {
    let (options, input) = (HTML5.options().format(Format::Xhtml), "a<body id=b><html lang=c>");
    assert_eq!(
        options.normalize(input).unwrap(),
        format!(r#"<html{XMLNS} lang="c"><head></head><body id="b">a</body></html>"#)
    );
    assert!(
        streamed(&options, input.as_bytes(), 1)
            .0
            .ends_with(r#"<body>a<!--<body id="b">--></body><!--<html lang="c">--></html>"#)
    );
}

/// Random inputs, half of them with names and prefixes that XML minds.
fn cases(count: u64) -> Vec<Case> {
    let tags = "o:p|o:p xmlns:o=urn:o|p xmlns:o=urn:p o:a|p xmlns:v=urn:o v:a o:a|html xmlns:o=urn:o|body xlink:href o:a|svg xmlns=x|\
        a xmlns:xlink=x xlink:a|xml:a xml:space=x xml:id|xmlns:a xmlns:xml=urn:x|a: :a a:b:c xmlns:a=urn:a a:1 a:|i xmlns:o='a b'|\
        a\u{1}\u{D7} \u{FFFE}=\u{FFFF}|xlink:a xlink:b|!--a--b-|br";
    let tags = Vec::from_iter(tags.split('|'));
    let odd = |seed| {
        Case::new(format!("seed {seed}"), random::sequence(&mut fastrand::Rng::with_seed(seed), &tags))
    };
    random::seeds(count).flat_map(|seed| [random::case(seed), odd(seed)]).collect()
}

/// A fragment is the content of an element.
fn as_document(case: &Case, xhtml: String) -> String {
    if case.context.is_some() { format!("<fragment>{xhtml}</fragment>") } else { xhtml }
}

/// An XML parser finds the elements and the text that the events have.
fn parses_as_the_events(rules: &Rules, case: &Case) -> Verdict {
    let options = case.normalizer(rules).format(Format::Xhtml);
    let mut expected = String::new();
    options.events(&case.input, &mut |event: Event<'_>| match event {
        Event::Start(element) if element.name().contains(':') => expected += "[prefixed]",
        Event::Start(element) => expected += &format!("[{:?}]", element.namespace()).to_lowercase(),
        Event::Text(text) => expected.extend(text.text().chars().map(|character| match character {
            '\x0C' => ' ',
            '\0'..='\x08' | '\x0B' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}' => '\u{FFFD}',
            _ => character,
        })),
        _ => {}
    })?;
    let xml = as_document(case, options.normalize(&case.input)?);
    let mut actual = String::new();
    for node in parse(&xml)?
        .descendants()
        .skip_while(|node| !node.is_element())
        .skip(usize::from(case.context.is_some()))
    {
        actual += match node.tag_name().namespace() {
            _ if node.is_text() => node.text().unwrap_or_default(),
            _ if node.tag_name().name().contains("U00003A") => "[prefixed]",
            Some("http://www.w3.org/1999/xhtml") => "[html]",
            Some("http://www.w3.org/2000/svg") => "[svg]",
            Some("http://www.w3.org/1998/Math/MathML") => "[mathml]",
            Some(_) => "[prefixed]",
            None => "",
        };
    }
    same("the content", &expected, &actual)
}

fn parse(xml: &str) -> Result<roxmltree::Document<'_>, roxmltree::Error> {
    roxmltree::Document::parse_with_options(
        xml,
        roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() },
    )
}

#[test]
fn an_xml_parser_reads_the_same_content() {
    for rules in [&WHATWG, &HTML5, &STRICT] {
        check::all(&cases(1000), |case| parses_as_the_events(rules, case));
    }
}

#[test]
fn any_rules_and_layout_give_one_well_formed_document_however_it_is_cut() {
    let lines = ["unwrap html body", "drop html", "rename body to html\nunwrap html", "rename div to br"];
    let own = lines
        .iter()
        .filter_map(|line| Rules::from_source("test.rules", &format!("extends whatwg\n{line}")).ok());
    let own = Vec::from_iter(own);
    assert!(own.len() >= 3);
    for rules in own.iter().chain([&HTML5, &CLASSIC]) {
        for layout in [Layout::Keep, Layout::Pretty, Layout::Compact] {
            check::all(&cases(100), |case| {
                let (options, bytes) =
                    (case.normalizer(rules).format(Format::Xhtml).layout(layout), case.input.as_bytes());
                parse(&as_document(case, options.normalize(&case.input)?))?;
                parse(&as_document(case, streamed(&options, bytes, 64).0))?;
                streams_alike(&options, bytes, &[1, 7])
            });
        }
    }
}

#[test]
#[ignore = "needs ../shared and xmllint"]
fn xmllint_is_silent() {
    let folder = tempfile::tempdir().unwrap();
    let mut files = Vec::new();
    let mut save = |name: &str, xml: String| {
        files.push(format!("{}-{name}.xhtml", files.len()));
        fs::write(folder.path().join(files.last().unwrap()), xml).unwrap();
    };
    for page in shared::files(&shared::path("corpus"), "html") {
        for layout in [Layout::Keep, Layout::Pretty, Layout::Compact] {
            let (xml, _) = HTML5
                .options()
                .format(Format::Xhtml)
                .layout(layout)
                .normalize_bytes(&fs::read(&page).unwrap())
                .unwrap();
            save(&page.file_stem().unwrap().to_string_lossy(), xml);
        }
    }
    for case in shared::html5lib_inputs().iter().chain(&cases(1000)) {
        save(
            &case.name,
            as_document(case, case.normalizer(&WHATWG).format(Format::Xhtml).normalize(&case.input).unwrap()),
        );
    }
    // Namespace errors are printed, and leave the exit status alone.
    let result = Command::new("xmllint")
        .args(["--noout", "--nonet"])
        .args(&files)
        .current_dir(&folder)
        .output()
        .expect("xmllint");
    assert_eq!(String::from_utf8_lossy(&result.stderr), "");
    assert!(result.status.success());
}

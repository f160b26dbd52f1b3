//! Output that came from bytes says that it is UTF-8, and reads back as that.

use normalizer::presets::{CLASSIC, HTML5, SAFE, STRICT, WHATWG};
use normalizer::{Encoding, EncodingSource, Format, Layout, Normalizer, Rules};
use normalizer_tests::check::{self, same};
use normalizer_tests::{Case, random};

use crate::{head, streamed, streams_alike};

const OURS: &str = r#"<meta charset="utf-8">"#;

fn output(options: &Normalizer<'_>, input: &str) -> String {
    let (whole, _) = options.normalize_bytes(input.as_bytes()).unwrap();
    assert!(streamed(options, input.as_bytes(), 1 + input.len() / 1000).0 == whole);
    whole
}

#[test]
fn the_head_declares_utf_8_once() {
    let rows = [
        ("", OURS.to_owned()),
        ("<title>&eacute;</title>", format!("{OURS}<title>é</title>")),
        ("<title></title><meta charset=latin1>", format!("<title></title>{OURS}")),
        ("<meta charset=UTF8>", r#"<meta charset="UTF8">"#.to_owned()),
        ("<meta charset=utf-16>", OURS.to_owned()),
        ("<meta charset=bogus id='\"&'>", r#"<meta charset="utf-8" id="&quot;&amp;">"#.to_owned()),
        (
            "<meta http-equiv=Content-Type content='text/html; charset=gbk; a=b'>",
            r#"<meta http-equiv="Content-Type" content="text/html; charset=utf-8; a=b">"#.to_owned(),
        ),
        ("<meta content='charset=gbk'>", format!(r#"{OURS}<meta content="charset=gbk">"#)),
        ("<template><meta charset=gbk></template>", format!("{OURS}<template>{OURS}</template>")),
        ("<script><meta charset=gbk></script>", format!("{OURS}<script><meta charset=gbk></script>")),
    ];
    for (input, expected) in rows {
        assert_eq!(head(&output(&HTML5.options(), input)), format!("<html><head>{expected}"));
    }
    let expected = format!("<html><head>{OURS}</head><body>a{OURS}</body></html>");
    assert_eq!(output(&HTML5.options(), r#"a<meta charset="gbk">"#), expected);
}

#[test]
fn a_stream_does_not_wait_for_ever_for_the_heads_own_declaration() {
    let input = format!("<style>{}</style><meta charset=gbk>", "x".repeat(2 << 20));
    assert_eq!(output(&HTML5.options(), &input).matches(OURS).count(), 2);
    let mut stream = HTML5.options().stream(Vec::new());
    stream.feed_bytes(&input.as_bytes()[..2 << 20]).unwrap();
    assert!(stream.get_ref().len() > 1 << 20);
}

#[test]
fn only_the_callers_utf_8_label_leaves_a_document_undeclared() {
    let labelled = HTML5.options().encoding(Encoding::UTF_8);
    assert_eq!(head(&output(&labelled, "a")), "<html><head>");
    assert!(output(&labelled, "<meta charset=gbk>").contains(OURS));
    assert!(output(&HTML5.options().transport_encoding(Encoding::UTF_8), "a").contains(OURS));
    assert!(output(&HTML5.options().encoding("latin1".parse().unwrap()), "a").contains(OURS));
}

#[test]
fn strings_fragments_and_trees_are_left_alone() {
    let input = r#"<meta charset="gbk">"#;
    assert_eq!(head(&HTML5.normalize(input).unwrap()), format!("<html><head>{input}"));
    assert_eq!(output(&HTML5.options().context("body"), input), input);
    let tree = HTML5.options().format(Format::Tree);
    assert_eq!(output(&tree, input), tree.normalize(input).unwrap());
}

fn extended(line: &str) -> Rules {
    Rules::from_source("test.rules", &format!("extends whatwg\n{line}")).unwrap()
}

#[test]
fn the_declaration_survives_any_rules() {
    let rows = [
        ("drop meta", format!("<html><head>{OURS}<title></title></head><body>a</body></html>")),
        ("drop head", format!("<html>{OURS}<body>a</body></html>")),
        ("unwrap html head body", format!("<title></title>{OURS}a")),
        ("drop html", OURS.to_owned()),
        (
            "set meta[charset] = \"big5\"",
            format!("<html><head><title></title>{OURS}</head><body>a</body></html>"),
        ),
    ];
    for (line, expected) in rows {
        assert_eq!(output(&extended(line).options(), "<title></title><meta charset=gbk>a"), expected);
    }
}

#[test]
fn a_meta_that_a_browser_reads_otherwise_is_not_relied_on() {
    let input = "<noscript><style></noscript><meta charset=gbk></style></noscript><meta charset=utf-8>";
    assert!(output(&HTML5.options().scripting(false), input).starts_with(&format!("<html><head>{OURS}")));
}

#[test]
fn output_decodes_as_it_was_written() {
    let tags = "html|head|body|title|script|style|noscript|template|svg|p|table|meta|meta charset=koi8-r|meta charset=gbk|\
        meta charset=utf-8|meta http-equiv=content-type content=charset=big5";
    let tags = Vec::from_iter(tags.split('|'));
    let case = |seed| {
        let input = random::sequence(&mut fastrand::Rng::with_seed(seed), &tags);
        Case { input: input + "&eacute;", ..random::case(seed) }
    };
    let lines =
        ["drop meta", "drop head", "unwrap html head body", "escape meta", "meta keeps id", "unwrap script"];
    let own = lines.map(extended);
    let all = [&HTML5, &WHATWG, &STRICT, &CLASSIC, &SAFE].into_iter().chain(&own);
    let forms =
        [(Format::Html, Layout::Keep), (Format::Html, Layout::Pretty), (Format::Xhtml, Layout::Compact)];
    let cases = Vec::from_iter(random::seeds(150).map(case));
    for (rules, (format, layout)) in all.flat_map(|rules| forms.map(|form| (rules, form))) {
        check::all(&cases, |case| {
            let options = case.normalizer(rules).format(format).layout(layout);
            let (output, _) = options.normalize_bytes(case.input.as_bytes())?;
            let (text, decoding) = options.decode(output.as_bytes());
            same("the decoded output", &output, &text)?;
            if options.context_name().is_none() {
                assert_eq!(
                    (decoding.encoding, decoding.source),
                    (Encoding::UTF_8, EncodingSource::Declaration)
                );
            }
            streams_alike(&options, case.input.as_bytes(), &[1, 7])
        });
    }
}

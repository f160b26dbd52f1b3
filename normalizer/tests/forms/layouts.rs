//! The pretty and compact layouts change no rendered text, and are fixed points.

use std::fs;
use std::process::Command;
use std::sync::Mutex;

use normalizer::Layout::{self, Compact, Pretty};
use normalizer::presets::{HTML5, SAFE, STRICT};
use normalizer::{Error, Format, Limit, Limits, Rules};
use normalizer_tests::check::{self, Verdict, same};
use normalizer_tests::coprocess::Coprocess;
use normalizer_tests::{Case, project, random, shared};

use crate::{streamed, streams_alike};

#[track_caller]
fn assert_laid_out(layout: Layout, rows: &[(&str, &str)]) {
    let options = HTML5.options().context("body").layout(layout);
    for &(input, expected) in rows {
        assert_eq!(options.normalize(input).unwrap(), expected);
        assert_eq!(streamed(&options, input.as_bytes(), 1).0, expected);
    }
}

#[test]
fn pretty_gives_each_block_a_line() {
    assert_laid_out(
        Pretty,
        &[
            (" <ul><li> a <li><p>b</ul>c ", "<ul>\n  <li>a</li>\n  <li>\n    <p>b</p>\n  </li>\n</ul>\nc"),
            ("<p>a  <b>b</b><i>c</i>\n\n\td", "<p>a <b>b</b><i>c</i>\n  d</p>"),
            ("<div> </div><hr>", "<div></div>\n<hr>"),
            ("<a><div>a</div></a>", "<a>\n  <div>a</div>\n</a>"),
            (
                "<div><!--a--><script> b </script>c<!--d-->e",
                "<div>\n  <!--a-->\n  <script> b </script>\n  c<!--d-->e\n</div>",
            ),
            ("<div><pre>\n\n a <div> b", "<div>\n  <pre>\n\n a <div> b</div></pre>\n</div>"),
        ],
    );
}

#[test]
fn pretty_lays_out_a_document_with_its_added_declaration() {
    let (output, _) =
        HTML5.options().layout(Pretty).normalize_bytes(b"<!doctype html><title>a</title>b").unwrap();
    let head = "  <head>\n    <meta charset=\"utf-8\">\n    <title>a</title>\n  </head>";
    assert_eq!(output, format!("<!DOCTYPE html>\n<html>\n{head}\n  <body>b</body>\n</html>"));
}

#[test]
fn compact_leaves_one_character_where_whitespace_may_show() {
    assert_laid_out(
        Compact,
        &[
            (" <ul>\n <li> a </li>\n <li>b\n</ul> c ", "<ul><li>a</li><li>b</li></ul>c"),
            ("a \r\n\t&#32;b\n<b>\nc</b><i>d</i>\n<img>\n<img>", "a b <b> c</b><i>d</i> <img> <img>"),
            ("a&nbsp;&nbsp; \u{200D}\u{2060}\u{2003}  b", "a&nbsp;&nbsp; \u{200D}\u{2060}\u{2003} b"),
            ("a \n <b>&#x200B;</b> \n c", "a\n<b>\u{200B}</b>\nc"),
            ("日本 \n 語", "日本\n語"),
        ],
    );
}

#[test]
fn whitespace_that_shows_stays() {
    let rows = [
        "<pre> a\n\n  b </pre>",
        "<textarea>  a\n </textarea>",
        "<script> a  \n b </script>",
        "<svg> <text>a  b</text> </svg>",
        r#"<span style="color: red; WHITE-SPACE: pre-wrap"> a  b </span>"#,
        r#"a<div hidden="">b</div> c<dialog>d</dialog>e"#,
        r#"a <div style="display:inline">b</div>c"#,
        r#"a <table align="left"></table>b"#,
    ];
    for layout in [Pretty, Compact] {
        assert_laid_out(layout, &rows.map(|row| (row, row)));
        assert_eq!(HTML5.options().context("pre").layout(layout).normalize(" a  b ").unwrap(), " a  b ");
        assert_eq!(HTML5.options().context("span").layout(layout).normalize("  a  ").unwrap(), " a ");
    }
}

#[test]
fn rules_can_say_what_a_style_sheet_changes() {
    let rules =
        Rules::from_source("site.rules", "extends safe\n@own_line -= li\n@keeps_layout += code").unwrap();
    let output = rules.options().layout(Compact).normalize("<ul><li>a</li>  <li><code>b  c").unwrap();
    assert_eq!(output, "<ul><li>a</li> <li><code>b  c</code></li></ul>");
}

#[test]
fn a_stream_waits_only_so_long_to_learn_what_follows_a_newline() {
    let (options, input) = (SAFE.options().layout(Compact), format!("a\n{}b", "<span></span>".repeat(1000)));
    let mut stream = options.stream(Vec::new());
    stream.feed(&input[..input.len() - 1]).unwrap();
    assert!(stream.get_ref().len() > 10_000);
    streams_alike(&options, input.as_bytes(), &[1, 4096]).unwrap();
}

#[test]
fn indentation_stops_growing_and_a_tree_stops_at_the_output_limit() {
    let deep = "<div>".repeat(200_000);
    let pretty = HTML5.options().layout(Pretty);
    assert_eq!(pretty.normalize(&deep).unwrap().lines().map(str::len).max(), Some(80 + "<div></div>".len()));
    let tight = Limits { output_factor: 10, output_allowance: 0, ..Limits::default() };
    assert!(matches!(
        pretty.limits(tight).normalize(&deep),
        Err(Error::OverLimit { limit: Limit::Output, .. })
    ));

    // Text ends the wait for a frameset, during which a stream writes nothing.
    let (tree, deep) = (HTML5.options().format(Format::Tree), format!("a{deep}"));
    let error = tree.normalize(&deep).unwrap_err();
    assert!(matches!(error, Error::OverLimit { limit: Limit::Output, offset: ..20_000, .. }), "{error}");
    let mut stream = tree.stream(std::io::sink());
    let streamed = deep.as_bytes().chunks(7).find_map(|chunk| stream.feed_bytes(chunk).err());
    assert_eq!(streamed.unwrap().to_string(), error.to_string());
}

/// Random inputs, half of them about what moves or keeps whitespace.
fn cases(count: u64) -> Vec<Case> {
    let tags = "p|div|div hidden|span|b|br|wbr|img|img align=left|table|table align=right|td|li|button|pre|dialog|details|summary|\
        ruby|rt|select|option|q|script|noscript|object|marquee|legend|fieldset|div style=display:inline|div style=float:left|\
        span style=white-space:pre|i>&#x200B;<i|i>\n<i|i> <i|i>語\n<i";
    let tags = Vec::from_iter(tags.split('|'));
    let odd = |seed| {
        Case::new(format!("seed {seed}"), random::sequence(&mut fastrand::Rng::with_seed(seed), &tags))
    };
    random::seeds(count).flat_map(|seed| [random::case(seed), odd(seed)]).collect()
}

fn is_fixed_point(rules: &Rules, case: &Case, sizes: &[usize]) -> Verdict {
    let kept = case.normalizer(rules).normalize(&case.input)?;
    if case.normalizer(rules).normalize(&kept)? != kept {
        // The stability tests answer for that.
        return Ok(());
    }
    [Pretty, Compact].into_iter().try_for_each(|layout| {
        let options = case.normalizer(rules).layout(layout);
        let (output, _) = options.normalize_bytes(case.input.as_bytes())?;
        same(&format!("a second {layout:?} pass"), &output, &options.normalize_bytes(output.as_bytes())?.0)?;
        streams_alike(&options, case.input.as_bytes(), sizes)
    })
}

#[test]
fn layouts_are_fixed_points_however_the_input_is_cut() {
    let rare = ["<body style=white-space:pre>a </html><!--b-->", "<head hidden>"];
    let cases = [cases(700), rare.map(|input| Case::new("a rare case", input)).into()].concat();
    for rules in [&HTML5, &STRICT, &SAFE] {
        check::all(&cases, |case| is_fixed_point(rules, case, &[1, 7]));
    }
}

fn corpus() -> Vec<Case> {
    let page = |file: &std::path::PathBuf| {
        Case::new(
            file.to_string_lossy(),
            HTML5.options().normalize_bytes(&fs::read(file).unwrap()).unwrap().0,
        )
    };
    shared::files(&shared::path("corpus"), "html").iter().map(page).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn layouts_are_fixed_points_on_pages_and_html5lib_inputs() {
    check::all(&corpus(), |case| is_fixed_point(&HTML5, case, &[61]));
    check::all(&shared::html5lib_inputs(), |case| is_fixed_point(&HTML5, case, &[1]));
}

#[test]
#[ignore = "needs ../shared, Python and Chromium"]
fn chromium_renders_pages_the_same() {
    assert_rendered_the_same(&corpus(), false);
}

#[test]
#[ignore = "needs ../shared, Python and Chromium"]
fn chromium_renders_random_input_the_same_with_its_style_attributes() {
    assert_rendered_the_same(&cases(100), true);
}

fn assert_rendered_the_same(cases: &[Case], styled: bool) {
    let mut python = Command::new("python3");
    python
        .arg("-B")
        .arg(project("normalizer/tests/forms/inner_text.py"))
        .env("PYTHONPATH", shared::path("tools"));
    let browser = Mutex::new(Coprocess::start(&mut python).expect("python3"));
    let ask = |input: &str, styled| {
        browser.lock().unwrap().ask::<String>(&serde_json::json!({ "input": input, "styled": styled }))
    };
    let probe = "<div>a  b</div><i style=white-space:pre>c  d";
    assert_eq!([ask(probe, false).unwrap(), ask(probe, true).unwrap()], ["a b\nc d", "a b\nc  d"]);
    check::all(cases, |case| {
        let text = |layout| -> Result<String, check::Fault> {
            let input = HTML5.options().layout(layout).normalize(&case.input)?;
            Ok(ask(&input, styled)?)
        };
        let expected = text(Layout::Keep)?;
        [Pretty, Compact]
            .into_iter()
            .try_for_each(|layout| same(&format!("{layout:?} text"), &expected, &text(layout)?))
    });
}

//! `normalizer stats`: the paper's three tables and the additions.

use serde_json::{Value, json};
use unicode_general_category::get_general_category;

use crate::support::{Folder, pipe};

fn stats(html: &str) -> Value {
    serde_json::to_value(normalizer_tools::stats(html).unwrap()).unwrap()
}

/// The classes of the paper, one character at a time.
fn count(text: &str) -> Value {
    let class = |character| match (character, &get_general_category(character).abbreviation()[..1]) {
        ('\n', _) => "newline",
        ('\r', _) => "carriage_return",
        ('\t', _) => "tab",
        (' ', _) => "space",
        (_, "L") => "letter",
        (_, "M") => "mark",
        (_, "N") => "number",
        (_, "P") => "punctuation",
        (_, "S") => "symbol",
        _ => "other",
    };
    let mut counts = json!({"total": text.chars().count()});
    for name in "letter mark number punctuation symbol newline carriage_return tab space other".split(' ') {
        counts[name] = text.chars().filter(|character| class(*character) == name).count().into();
    }
    counts
}

/// The cleaning of the paper, one step at a time.
fn clean(text: &str) -> String {
    let is_kept =
        |c: &char| "\n\r\t ".contains(*c) || !get_general_category(*c).abbreviation().starts_with(['C', 'Z']);
    text.chars().filter(is_kept).collect::<String>().split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn characters_agree_with_a_count_made_step_by_step() {
    let pieces = [
        "a",
        " ",
        "\r\n",
        "\t",
        "\0",
        "\u{a0}",
        "\u{200d}",
        "é",
        "\u{301}",
        "٣",
        "€",
        "—",
        "😀",
        &"\u{c}".repeat(61),
    ];
    let mut seed = 1_u64;
    let mut piece = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        pieces[(seed >> 33) as usize % pieces.len()]
    };
    let mixtures = (0..600).map(|length| (0..length % 90).map(|_| piece()).collect::<String>());
    for text in ('\0'..='\u{17f}').map(String::from).chain(mixtures) {
        let found = stats(&text);
        assert_eq!(
            (&found["characters"], &found["cleaned"]),
            (&count(&text), &count(&clean(&text))),
            "{text:?}"
        );
    }
}

#[test]
fn tags_are_counted_by_the_kinds_of_the_paper() {
    // doctype, comment, raw, void, normal, left
    let cases = [
        ("", [0, 0, 0, 0, 0, 0]),
        ("<!doctype html><!-- <b> --><title>t</title><p>a<br><img>", [1, 1, 0, 2, 2, 0]),
        ("<script>a<b>c</script><style>a>b{}</style><textarea><b></textarea>", [0, 0, 3, 0, 0, 0]),
        ("<p><b>a<p>b<table><td>", [0, 0, 0, 0, 5, 0]),
        ("a < b > c <3 <4> <> d>", [0, 0, 0, 0, 0, 2]),
        ("&lt;b&gt; a < <i>b</i> >", [0, 0, 0, 0, 1, 0]),
    ];
    for (html, counts) in cases {
        let tags = &stats(html)["tags"];
        assert_eq!(
            ["doctype", "comment", "raw", "void", "normal", "left"].map(|kind| tags[kind].clone()),
            counts,
            "{html}"
        );
    }
    assert_eq!(stats("<p>a<br>b<hr>< c >")["accuracy"], 75.0);
    assert_eq!(stats("")["accuracy"], 100.0);
}

#[test]
fn elements_attribute_forms_depth_and_repairs_are_added() {
    let found = stats("<!doctype html><P a=\"'\" b = \"=\" c='\"' d e=1 f=/ g=''><b>x<p h>y</b></i></u>");
    assert_eq!(found["elements"], json!({"html": 1, "head": 1, "body": 1, "p": 2, "b": 2}));
    assert_eq!(
        found["attributes"],
        json!({"double_quoted": 2, "single_quoted": 2, "empty": 2, "unquoted": 2})
    );
    assert_eq!(found["depth"]["max"], 4);
    let repairs = found["repairs"].as_object().unwrap();
    assert!(
        repairs.values().any(|count| count.as_u64() >= Some(2)),
        "two stray tags are one kind: {repairs:?}"
    );
}

#[test]
fn a_collection_adds_up() {
    let folder =
        Folder::new().with("d/a.html", "<p>é  a\r\n").with("d/b.html", b"<meta charset=koi8-r><p><i>\xc1");
    let found = &folder.run(&["stats", "--json", "d"]).expect(0).json()[0];
    assert_eq!(
        (&found["pages"], &found["characters"]["total"], &found["cleaned"]["total"]),
        (&json!(2), &json!(37), &json!(34))
    );
    assert_eq!((&found["elements"]["p"], &found["depth"]["max"]), (&json!(2), &json!(4)));
    assert_eq!(found["encodings"], json!({"KOI8-R": 1, "UTF-8": 1}));
}

#[test]
fn people_get_the_three_tables() {
    let tables = pipe(&["stats"], "<!doctype html>\r\n\t<p>é  1 < 2 ></p><x\x1b></x\x1b>").output();
    let expected = "\
Characters
  Total  Letter  Mark  Number  Punctuation  Symbol  \\n  \\r  Tab  Space  Other
     44      16     0       2            3      12   1   1    1      6      2

Raw and cleaned
                \\n       \\r      Tab  Space    Other   Total
  Raw            1        1        1      6        2      44
  Cleaned        0        0        0      6        0      39
  Saved    100.00%  100.00%  100.00%  0.00%  100.00%  11.36%

Tags
  Pages  Doctype  Comment  Raw  Void  Normal  Left  Accuracy
      1        1        0    0     0       2     1   75.000%
";
    assert!(tables.starts_with(expected), "{tables}");
    assert!(tables.contains("1  x\\u{1b}\n") && !tables.contains(['\x1b', '█']), "{tables}");
}

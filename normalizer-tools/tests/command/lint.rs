//! `normalizer lint`: where findings are, and how they are shown.

use serde_json::json;

use crate::support::{Folder, pipe};

#[test]
fn a_valid_page_has_no_findings() {
    assert_eq!(pipe(&["lint"], "<!doctype html><title>t</title><ul><li>a<li><p>b</ul>").output(), "");
}

#[test]
fn positions_count_lines_and_characters_in_any_encoding() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let cases: [(Vec<u8>, [u32; 2]); 9] = [
        ("</i>".into(), [1, 1]),
        ("a\n\n  </i>".into(), [3, 3]),
        ("a\r\n\r\n  </i>".into(), [3, 3]),
        ("a\r\r  </i>".into(), [3, 3]),
        ("\té日本😀</i>".into(), [1, 6]),
        ("&eacute;</i>".into(), [1, 9]),
        ("\u{feff}a</i>".into(), [1, 2]),
        (utf16("\u{feff}é\r\n😀</i>"), [2, 2]),
        (b"<meta charset=shift_jis>\n\x93\xfa\x96\x7b</i>".into(), [2, 3]),
    ];
    for (input, [line, column]) in cases {
        let found = pipe(&["lint", "--fragment", "--json"], &input).expect(1).json();
        let positions: Vec<_> =
            found.iter().map(|finding| json!([finding["line"], finding["column"]])).collect();
        assert_eq!(positions, [json!([line, column])], "{}", String::from_utf8_lossy(&input));
    }
}

#[test]
fn a_finding_has_a_position_a_sentence_a_snippet_and_its_rule() {
    let folder = Folder::new()
        .with("my.rules", "extends html5\nfragment body\nb never inside h1 else unwrap\n")
        .with("a.html", "\r\n<h1>日本\t\x1b<b>x</b></h1>\r\n");
    let found = folder.run(&["lint", "--rules", "my.rules", "--json", "a.html"]).expect(1).json();
    let message = found[0]["message"].as_str().unwrap();
    let expected = json!({
        "file": "a.html", "line": 2, "column": 9, "message": message, "rule": "my.rules:3",
        "snippet": "<h1>日本\t\x1b<b>x</b></h1>",
    });
    assert_eq!(found, [expected]);
    assert!(message.contains("h1"), "{message}");
    assert_eq!(
        folder.run(&["lint", "--rules", "my.rules", "a.html"]).expect(1).stdout,
        format!(
            "a.html:2:9: {message} [my.rules:3]\n 2 | <h1>日本 \\u{{1b}}<b>x</b></h1>\n   |                ^^^\n"
        )
    );
}

#[test]
fn findings_are_in_the_order_of_the_source() {
    let run = pipe(&["lint", "--fragment", "--json"], "<div><span>\n</i>\n<table>a</table>\n</u>").expect(1);
    let lines: Vec<_> = run.each("line").iter().map(|line| line.as_u64().unwrap()).collect();
    assert!(lines.len() >= 4 && lines.is_sorted(), "{lines:?}");
}

#[test]
fn snippets_of_a_one_line_page_stay_short() {
    let count = 50_000;
    let run = pipe(&["lint", "--fragment"], "é some words</i>".repeat(count)).expect(1);
    assert_eq!(run.stdout.lines().count(), 3 * count);
    assert!(run.stdout.lines().all(|line| line.len() < 200));
    assert!(run.stdout.contains(&format!("<stdin>:1:{}: ", 16 * count - 3)));
}

#[test]
fn an_error_outranks_findings() {
    let folder = Folder::new().with("a.html", "</i>");
    let run = folder.run(&["lint", "--fragment", "missing.html", "a.html"]).expect(2);
    assert!(run.says("1 page, 1 finding, 1 failed").stdout.starts_with("a.html:1:1: "));
}

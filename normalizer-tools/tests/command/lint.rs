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
        "snippet": "<h1>日本\t\x1b<b>x</b></h1>", "code": "wrong-ancestor", "fixable": true,
    });
    assert_eq!(found, [expected]);
    assert!(message.contains("h1"), "{message}");
    assert_eq!(
        folder.run(&["lint", "--rules", "my.rules", "a.html"]).expect(1).stdout,
        format!(
            "a.html:2:9: {message} [my.rules:3]\n 2 | <h1>日本 \\u{{1b}}<b>x</b></h1>\n   |                ^^^ wrong-ancestor, fixable\n"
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

fn codes(args: &[&str], input: &str) -> String {
    let found = pipe(&[&["lint", "--json"], args].concat(), input).json();
    let code = |finding: &serde_json::Value| {
        format!("{}{}", finding["code"].as_str().unwrap(), if finding["fixable"] == true { "+" } else { "" })
    };
    Vec::from_iter(found.iter().map(code)).join(" ")
}

/// Each row of `mistakes.txt` is the codes, with `+` for a fixable one, and the page.
#[test]
fn strict_finds_common_mistakes() {
    for row in include_str!("mistakes.txt").lines() {
        let (expected, page) = row.split_once(" | ").unwrap();
        let page = match page.strip_prefix("page ") {
            Some(page) => page.to_owned(),
            None => format!(
                "<!doctype html><html lang=en><head><title>t</title></head><body>{page}</body></html>"
            ),
        };
        assert_eq!(codes(&["--rules", "strict"], &page), expected, "{page}");
    }
}

#[test]
fn templates_and_partials_get_only_the_findings_that_surely_hold() {
    let table = [
        ("<a {% if a %}class=a{% else %}class=b{% endif %}>c</a>", ""),
        ("<table>{% for r in rows %}<tr><td>d</tr>{% endfor %}{{ more }}</table>", ""),
        ("{% if a %}<p id=a>a</p>{% else %}<p id=a>b</p>{% endif %}<i id={{ a }}></i><i id={{ a }}></i>", ""),
        ("<img src=a.png {{ attributes }}><img :src=a :alt=b>", ""),
        ("<!doctype html><html><head>{% include 'head' %}</head><body></body></html>", ""),
        ("</div>\n<footer>a</footer>\n</body>\n</html>\n", ""),
        ("<tr><td>a</td></tr>", ""),
        ("<h{{ n }}>a</h{{ n }}>", ""),
        ("<p>AT&T <a href='?a=1&copy=2'>&semi;</a><script>a &b; c</script></p>", ""),
        ("{% if a %}<div><span>{{ a }}</div>{% endif %}", "unclosed-element+"),
        ("<div><span>{% if a %}a{% endif %}</div>", "unclosed-element"),
        ("<div><span>{% include 'a' %}</div>", ""),
        ("<ul>{% for a in b %}<li><b>a</li>{% endfor %}</ul>", "unclosed-element"),
        ("<img src='{{ a }}'>", "missing-alt"),
        ("<div class=\"a>b</div>", "unclosed-tag"),
        ("<table>@for (a of b) {<tr><td>a</td></tr>}</table>", ""),
        ("<dvi>{% include 'a' %}</dvi>", "not-allowed"),
        ("a</span>", "stray-end-tag"),
    ];
    for (input, expected) in table {
        assert_eq!(codes(&["--rules", "strict"], input), expected, "{input}");
    }
}

#[test]
fn findings_can_be_silenced_by_code_and_by_line() {
    let input = "<p>&nbps;</i></p><!-- normalizer-ignore -->\n<p>&nbps;</u></p>\n<p id=a id=b></p>";
    assert_eq!(codes(&[], input), "unknown-reference stray-end-tag+ duplicate-attribute+");
    assert_eq!(codes(&["--ignore", "stray-end-tag,duplicate-attribute"], input), "unknown-reference");
}

#[test]
fn house_rules_warn_and_change_nothing() {
    let rules = "extends strict\nfragment body\nwarn a[target] \"{tag} stays in the tab\" as new-tab\n\
        warn figure unless contains figcaption \"no caption\"\nattributes of a = hx-*";
    let (folder, input) =
        (Folder::new().with("my.rules", rules), "<figure><a target=b hx-get=c d>e</a></figure>");
    let run = folder.pipe(&["lint", "--json", "--rules", "my.rules"], input).expect(1);
    assert_eq!(run.each("code"), ["warning", "new-tab", "unknown-attribute"]);
    assert_eq!(run.each("message")[1], "<a> stays in the tab");
    assert_eq!(folder.pipe(&["fix", "--rules", "my.rules"], input).output(), input);
}

#[test]
fn code_hosts_get_their_own_formats() {
    let folder = Folder::new().with("a b,c.html", "\n<p id=%>a</p><p id=%>b</p>");
    assert_eq!(
        folder.run(&["lint", "--format", "github", "."]).expect(1).stdout,
        "::error file=a b%2Cc.html,line=2,col=17,title=repeated-id::another element already has the id \"%25\"\n"
    );
    let log = &folder.run(&["lint", "--format", "sarif", "."]).expect(1).json()[0];
    let (run, region) = (&log["runs"][0], json!({"startLine": 2, "startColumn": 17}));
    assert_eq!(
        (&log["version"], &run["tool"]["driver"]["rules"]),
        (&json!("2.1.0"), &json!([{"id": "repeated-id"}]))
    );
    assert_eq!(
        run["results"][0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "a%20b%2Cc.html"}, "region": region})
    );
}

//! `normalizer extract`: text, links and metadata.

use serde_json::{Value, json};

use crate::support::{Folder, pipe};

const BASE: &str = "https://site.test/dir/page.html";

fn extract(html: impl AsRef<[u8]>) -> Value {
    pipe(&["extract", "--base", BASE], html).expect(0).json().remove(0)
}

/// One field of each link.
fn links(html: impl AsRef<[u8]>, field: &str) -> Vec<Value> {
    extract(html)["links"].as_array().unwrap().iter().map(|link| link[field].clone()).collect()
}

#[test]
fn a_page_gives_one_line_with_every_field() {
    let html = "<html lang=en-GB><title> Tea &amp;\n cake </title><META NAME=Description content=' All  about tea '>
        <meta name=keywords content='tea, cake'><meta name=robots content=noindex><meta name=robots content=nofollow>
        <link rel='alternate Canonical' href=/tea><h1>Green <i>tea</i></h1><p>It's <a href=hot rel=next>hot</a>.<h2>Cake";
    let expected = json!({
        "url": BASE, "redirects": [], "encoding": "UTF-8", "encoding_source": "guess", "malformed": false,
        "lang": "en-GB", "title": "Tea & cake",
        "description": "All about tea", "keywords": "tea, cake", "robots": "noindex, nofollow",
        "canonical": "https://site.test/tea", "open_graph": {}, "json_ld": [], "headings": ["Green tea", "Cake"],
        "outline": [{"level": 1, "text": "Green tea"}, {"level": 2, "text": "Cake"}], "text": "Green tea\nIt's hot.\nCake",
        "links": [{"url": "https://site.test/dir/hot", "text": "hot", "rel": "next"}],
    });
    assert_eq!(extract(html), expected);
}

#[test]
fn what_a_page_lacks_is_null_or_empty() {
    let expected = json!({
        "url": null, "redirects": [], "encoding": "UTF-8", "encoding_source": "guess", "malformed": false,
        "lang": null, "title": null, "description": null,
        "keywords": null, "robots": null, "canonical": null, "open_graph": {}, "json_ld": [],
        "headings": [], "outline": [], "text": "", "links": [],
    });
    assert_eq!(pipe(&["extract"], "").json(), [expected]);
}

#[test]
fn text_is_what_a_reader_sees() {
    let cases = [
        ("un<b>believ</b><span>able</span>", "unbelievable"),
        ("a<br>b<hr>c<div>d</div>e<li>f", "a\nb\nc\nd\ne\nf"),
        ("<table><tr><td>a<td>b<tr><th>c</table>", "a\tb\nc"),
        ("a<table><tr><td><td><p>b<p>c<td> <td><div>d</div><td><tr><td><td></table>e", "a\n\tb\nc\t\td\t\ne"),
        ("a<button>b</button><button>c</button>d<input type=hidden>e", "a b c de"),
        ("<p style='color: red; DISPLAY: none'>x<p hidden=until-found>a", "a"),
        ("<select><option>a<option>b</select>", "a\nb"),
        ("  a \t\r\n <i> b </i> c&nbsp;d&#32; <p> e", "a b c\u{a0}d\ne"),
        ("<pre>\n a\n  b</pre>c", " a\n  b\nc"),
        ("a<script>x</script><style>x</style><template><p>x</template><!-- x -->b", "ab"),
        (
            "a<noscript><p>x</p></noscript><iframe>x</iframe><title>x</title><datalist><option>x</datalist>b",
            "ab",
        ),
        ("a<div HIDDEN><p>x</div>b<p title=hidden aria-hidden=true>c", "ab\nc"),
        ("a<dialog>x</dialog><dialog open>b</dialog>", "a\nb"),
        ("<svg><title>x</title><style>x</style><text>a</text></svg>", "a"),
        ("<table>a<tr><td>c</td>b</table>", "ab\nc"),
        ("a &lt;b&gt; <img alt=x> \"c\" \\", "a <b> \"c\" \\"),
    ];
    for (html, text) in cases {
        assert_eq!(extract(html)["text"], text, "{html}");
    }
}

#[test]
fn links_are_resolved_as_a_browser_resolves_them() {
    let cases: [(&[u8], &[&str]); 10] = [
        (b"<a href=' ../a b?c=d&amp;e#f '></a><a href></a>", &["https://site.test/a%20b?c=d&e#f", BASE]),
        (b"<a href=//B\xc3\xbccher.test></a><a href=mailto:a@b.test></a>", &["https://xn--bcher-kva.test/", "mailto:a@b.test"]),
        (b"<a href=x></a><base href=/first/><base href=/second/>", &["https://site.test/first/x"]),
        (b"<base target=_top><base href='http://['><a href=x></a>", &["https://site.test/dir/x"]),
        (b"<base href=javascript:void(0)><a href=x></a>", &["https://site.test/dir/x"]),
        (b"<a href='http://['></a>", &["http://["]),
        (b"<a name=x></a><link href=x><svg><a href=x></a></svg><template><base href=/><a href=x></a></template>", &[]),
        (b"<map><area href=/m></map><div hidden><a href=/h></a></div>", &["https://site.test/m", "https://site.test/h"]),
        (b"<meta charset=latin1><a href='/\xe9?\xe9'></a>", &["https://site.test/%C3%A9?%E9"]),
        (b"<meta charset=latin1><a href='/?&#x65e5;'></a>", &["https://site.test/?%26%2326085%3B"]),
    ];
    for (html, urls) in cases {
        assert_eq!(links(html, "url"), urls, "{}", String::from_utf8_lossy(html));
    }
}

#[test]
fn a_link_has_its_words_or_else_the_alt_of_its_images() {
    let cases: [(&str, &[&str]); 7] = [
        ("x <a href> a <b>b</b><div>c</div></a> x", &["a b c"]),
        ("<a href> <img alt=' The  logo'> <img alt=home><img> </a>", &["The logo home"]),
        ("<a href><img alt=icon>words</a>", &["words"]),
        ("<area href alt=north>", &["north"]),
        ("<a href>a<script>x</script><i hidden>x<img alt=x></i></a>", &["a"]),
        ("<nav hidden><a href>menu</a></nav>", &["menu"]),
        ("<a href>a<object><a href>b</a></object></a>", &["a", "b"]),
    ];
    for (html, texts) in cases {
        assert_eq!(links(html, "text"), texts, "{html}");
    }
}

#[test]
fn metadata_comes_from_the_first_place_that_a_browser_would_use() {
    let cases = [
        ("<svg><title>x</title></svg><title>a</title><title>x</title>", "title", json!("a")),
        ("<template><title>x</title><meta name=robots content=x></template>", "robots", json!(null)),
        ("<p>a<html lang=fr>", "lang", json!("fr")),
        ("<meta http-equiv=Content-Language content=de>", "lang", json!("de")),
        ("<html lang=fr><meta http-equiv=content-language content=de>", "lang", json!("fr")),
        ("<meta name=description content=a><meta name=description content=x>", "description", json!("a")),
        (
            "<meta property=og:title content=a><meta property=og:title content=x>",
            "open_graph",
            json!({"og:title": "a"}),
        ),
        (
            "<script type=application/ld+json>{\"a\":1}</script><script type=application/ld+json>{</script>",
            "json_ld",
            json!([{"a": 1}]),
        ),
        ("<h1></h1><h2 hidden>x</h2><h6>a<br>b</h6>", "headings", json!(["a b"])),
    ];
    for (html, field, expected) in cases {
        assert_eq!(extract(html)[field], expected, "{html}");
    }
}

#[test]
fn words_are_split_at_unicode_boundaries() {
    let found =
        &pipe(&["extract", "--words"], "<title>Tea, l'été!</title>Can't stop: 3.14 naïve<p>Привет—мир 日本")
            .json()[0];
    assert_eq!(found["title_words"], json!(["Tea", "l'été"]));
    assert_eq!(found["words"], json!(["Can't", "stop", "3.14", "naïve", "Привет", "мир", "日", "本"]));
}

#[test]
fn the_address_of_a_file_is_its_path_or_lies_under_the_base() {
    let folder = Folder::new().with("site/sub/a#1.html", "<a href=../b.html>b</a>");
    let found = &folder.run(&["extract", "--base", "https://site.test/docs?from=here", "site"]).json()[0];
    assert_eq!(found["url"], "https://site.test/docs/sub/a%231.html");
    assert_eq!(found["links"][0]["url"], "https://site.test/docs/b.html");
    let found = &folder.run(&["extract", "site/sub/a#1.html"]).json()[0];
    let link = found["links"][0]["url"].as_str().unwrap();
    assert!(link.starts_with("file:///") && link.ends_with("/site/b.html"), "{link}");
    assert_eq!(found["file"], "site/sub/a#1.html");
    assert_eq!(pipe(&["extract"], "<a href=' b.html'>").json()[0]["links"][0]["url"], "b.html");
    pipe(&["extract", "--base", "site.test"], "").refuses("--base");
}

#[test]
fn output_stays_in_proportion_to_the_page() {
    let nested = "<h1><div>some words<object><a href=x>".repeat(3000);
    assert!(pipe(&["extract"], &nested).output().len() < 5 * nested.len());
}

#[test]
fn links_that_repeat_something_long_are_refused() {
    let base = format!("<base href=/{}/x>", "x".repeat(100_000));
    let left_open = |attributes: String| format!("<p><a {attributes}>{}", "<p>x".repeat(90));
    let cases = [
        ("the base", format!("{base}{}", "<a href=y></a>".repeat(20_000))),
        (
            "copies of the base",
            (0..20_000).fold(base, |page, number| page + &format!("<a href=..?{number}>")),
        ),
        ("escapes in rel", left_open(format!("href rel={}", "\x01".repeat(50_000)))),
        ("escapes in an invalid href", left_open(format!("href=//[{}", "\x01".repeat(50_000)))),
        ("percent-encoding", left_open(format!("href={}", "\0".repeat(50_000)))),
    ];
    for (repeated, page) in cases {
        let run = pipe(&["extract", "--base", BASE], page);
        assert!(run.stderr.contains("its links would pass the limit"), "{repeated}: {}", run.stderr);
    }
}

#[test]
fn a_long_base_costs_nothing_for_a_link_that_comes_again() {
    let page = format!("<base href=/{}/x>{}", "x".repeat(100_000), "<a href=..>".repeat(30_000));
    assert_eq!(links(page, "url"), vec!["https://site.test/"; 30_000]);
}

#[test]
fn markdown_and_chunks_are_added_on_request() {
    let html = "<h1>Jam</h1><p>Stir <b>well</b>.<p><a href=b>Boil</a>";
    let found = &pipe(&["extract", "--markdown", "--split", "40", "--base", "x://y/"], html).json()[0];
    assert_eq!(found["markdown"], "# Jam\n\nStir **well**.\n\n[Boil](x://y/b)");
    let found = &pipe(&["extract", "--split", "18"], html).json()[0];
    let chunks = json!([{"headings": ["Jam"], "text": "Jam\n\nStir well."}, {"headings": ["Jam"], "text": "Boil (b)"}]);
    assert_eq!(found["chunks"], chunks);
}

#[test]
fn no_character_ends_a_line_of_json_early() {
    let output = pipe(&["extract"], "a\u{2028}b\u{2029}c\u{85}d—\u{a0}").output();
    assert!(output.contains("\"a\\u2028b\\u2029c\\u0085d—\u{a0}\""), "{output}");
}

//! What Markdown and text look like.

use normalizer::Rules;
use normalizer::presets::HTML5;
use normalizer_tools::convert::{Conversion, Error, Form};
use normalizer_tools::{markdown, text};

fn check(convert: fn(&str) -> Result<String, Error>, cases: &[(&str, &str)]) {
    for (html, expected) in cases {
        assert_eq!(convert(html).unwrap(), *expected, "{html}");
    }
}

#[test]
fn blocks_become_markdown() {
    check(
        markdown,
        &[
            ("<title>x</title><h2>a<br>b</h2>c<div>d</div><hr><p hidden>x", "## a b\n\nc\n\nd\n\n---"),
            ("a<br>b<br><br>c<br>", "a  \nb\n\nc"),
            ("<ol start=9><li>a<ul><li>b</ul><li>c<li value=20>d</ol>", "9. a\n   - b\n10. c\n20. d"),
            ("<ul><li><p>a<li><p>b</ul><ul><li>c</ul>", "- a\n\n- b\n\n* c"),
            ("<ul><li>a</li><ul><li>b</ul><li class=gap><li><i></i></ul>", "- a\n  - b"),
            ("<ul><li><input type=checkbox checked> a<li><input type=checkbox>b</ul>", "- [x] a\n- [ ] b"),
            (
                "<blockquote>a<pre class=lang-c>b\n\n```</pre></blockquote>",
                "> a\n>\n> ````c\n> b\n>\n> ```\n> ````",
            ),
            ("<pre><div>a</div><div>b<br>c</div></pre>", "```\na\nb\nc\n```"),
        ],
    );
}

#[test]
fn inline_markup_becomes_markdown() {
    check(
        markdown,
        &[
            ("a<b> b </b><i></i>c <del>d</del>", "a **b** c ~~d~~"),
            ("<b>a</b><b>b</b> <i><i>c</i></i>", "**ab** _*c*_"),
            ("<b>Note:</b>a <b>b&nbsp;</b>", "**Note**:a **b**\u{a0}"),
            ("<b>a<p>b</b>", "**a**\n\n**b**"),
            ("<code>a`b</code> <code><a href=c>d</a></code>", "``a`b`` [`d`](c)"),
            (
                "<a href='a b' title='\"'>[c]</a>!<a href=(><img src=d alt=e></a>",
                r#"[\[c\]](<a b> "\"")\![![e](d)](\()"#,
            ),
            ("<a href=http://a.test>http://a.test</a><a href=#b></a><a name=c>d</a>", "<http://a.test>d"),
            (
                "<base href=http://a.test/b/><a href=c>d</a> <a href=#e>f</a>",
                "[d](http://a.test/b/c) [f](#e)",
            ),
        ],
    );
}

#[test]
fn only_what_would_be_syntax_is_escaped() {
    let plain = r"2*3 a_b_c ~5 [1] a < b, C# & D\E 1. - x | y! `";
    assert_eq!(markdown(plain).unwrap(), plain);
    check(
        markdown,
        &[
            ("*a* _b_ `c` ~d~", r"\*a\* \_b\_ \`c\` \~d\~"),
            ("&lt;b> &amp;amp; [a](b)", r"\<b> \&amp; [a\](b)"),
            ("# a<br>1. b<br>- c<br>===<br>> d", "\\# a  \n1\\. b  \n\\- c  \n\\===  \n\\> d"),
            ("<h1>a #</h1>[b]: c", "# a \\#\n\n\\[b]: c"),
        ],
    );
}

#[test]
fn tables_keep_their_columns_unless_they_are_layouts() {
    check(
        markdown,
        &[
            (
                "<table><tr><th>a|b<th>c<tr><td><td><p>d<p>e</table>",
                "| a\\|b | c |\n| --- | --- |\n|  | d e |",
            ),
            (
                "<table><caption>t</caption><tr><td colspan=2 rowspan=2>a<td>b<tr><td>c</table>",
                "t\n\n|  |  |  |\n| --- | --- | --- |\n| a |  | b |\n|  |  | c |",
            ),
            ("<table><tr><th colspan=1000>a</table>", "| a |\n| --- |"),
            ("<table><tr><td>a<td><h1>b</h1><tr><td>c<td>d</table>", "a\n\n# b\n\nc\n\nd"),
            ("<table role=presentation><tr><th>a<th>b</table>", "a\n\nb"),
        ],
    );
}

#[test]
fn text_is_laid_out_for_people() {
    check(
        text,
        &[
            ("<h1>a</h1><p>*b* <b>c</b><p>d<div>e</div><div>f</div>", "a\n\n*b* c\n\nd\n\ne\nf"),
            ("<ol start=3><li>a<ul><li>b</ul><li>c</ol><blockquote>d<br>e", "3. a\n   - b\n4. c\n\n> d\n> e"),
            (
                "<a href=/a>b</a> <a href=#c>d</a> <a href=mailto:e@f>e@f</a> <img src=g alt=h><img src=i>",
                "b (/a) d e@f [h]",
            ),
            ("<table><tr><th>a<th>b<th>c<tr><td>d<td><td>e</table>", "a | b | c\nd |  | e"),
            ("<button>a</button><button>b</button><pre> c\n  d\n</pre>", "a b\n\n c\n  d"),
        ],
    );
}

#[test]
fn rules_say_what_an_element_means() {
    let source =
        "extends html5\n@heading_2 += x-title\n@hidden += nav\n@strong_text += *[style font-weight=\"700\"]";
    let rules = Rules::from_source("own.rules", source).unwrap();
    let html = "<nav>a</nav><x-title>b</x-title><span style='font-weight: 700'>c</span>";
    assert_eq!(Conversion::to(Form::Markdown).run(&rules.options(), html).unwrap(), "## b\n\n**c**");
}

#[test]
fn output_stays_in_proportion_to_the_page() {
    let spans = format!("<table><tr><th>a{}", "<tr><td colspan=1000 rowspan=1000>a<td>b".repeat(2000));
    for html in ["<blockquote>a".repeat(5000), "<ol><li><b>a".repeat(5000), spans] {
        assert!(markdown(&html).unwrap().len() < 12 * html.len(), "{html:.40}");
    }
    let link = format!("<a href={}>{}", "a".repeat(100_000), "<div>b</div>".repeat(1000));
    assert!(matches!(Conversion::to(Form::Text).run(&HTML5.options(), &link), Err(Error::Output(_))));
}

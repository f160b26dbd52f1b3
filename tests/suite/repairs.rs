//! The exact output of lists, conditions and repairs, in the cases that the recipes do not show.

use normalizer::{Layout, Rules};

/// Each row is a policy for fragments, an input and its output.
fn check(rows: &[(&str, &str, &str)]) {
    for (policy, input, expected) in rows {
        let rules =
            Rules::from_source("test.rules", &format!("extends html5\nfragment body\n{policy}")).unwrap();
        assert_eq!(rules.normalize(input).unwrap(), *expected, "{policy}");
    }
}

#[test]
fn a_wrapper_is_shared_and_opens_after_whitespace() {
    check(&[
        (
            "code always child of pre else wrap pre",
            " <code>a</code> <code>b</code>c",
            " <pre><code>a</code> <code>b</code></pre>c",
        ),
        ("text never child of body else wrap p\nunwrap span", "<span>a</span>b", "<p>ab</p>"),
        ("dt dd always child of dl else join dl", "<dl></dl> <dt>a", "<dl> <dt>a</dt></dl>"),
        ("dt dd always child of dl else join dl", "<dl></dl> a", "<dl></dl> a"),
        (
            "img always child of figure else wrap figure",
            "<p>a<img>b",
            "<p>a</p><figure><img></figure><p>b</p>",
        ),
    ]);
}

#[test]
fn a_split_writes_no_empty_half_and_keeps_one_id() {
    let policy = "img never inside p else split";
    check(&[
        (policy, "<p id=k><img>a<img>b", "<img><p id=\"k\">a</p><img><p>b</p>"),
        (policy, "<p>a<b>b<img>c</b>", "<p>a<b>b</b></p><b><img></b><p><b>c</b></p>"),
        ("img never inside p else break", "<p><img>", "<p></p><img>"),
        ("img never inside body else split", "a<img>b", "ab"),
    ]);
}

#[test]
fn emptiness_is_judged_after_the_repairs_inside() {
    check(&[
        (
            "span never empty else unwrap\np div never empty else drop",
            "<div><p><span> </span></p></div>a",
            "a",
        ),
        ("p never empty else drop", "<p><br></p><p>&nbsp;</p><p><!--c--></p>", "<p><br></p><p>&nbsp;</p>"),
        ("p never empty else rename div", "<p> </p><p>a", "<div> </div><p>a</p>"),
        ("li never empty else drop\nreplace li with \"- \" \"\\n\"", "<li><li>a", "- a\n"),
    ]);
}

#[test]
fn words_stay_apart() {
    check(&[
        ("unwrap p", "<p><b>a</b></p><p><b>b</b></p>", "<b>a</b>\n<b>b</b>"),
        ("unwrap p", "<p>a</p> <p>b</p>", "a b"),
        ("unwrap p", "<p>a</p><script>x </script>b", "a\n<script>x </script>b"),
        ("drop span", "a<span><br></span>b<span>x</span>c", "a\nbc"),
        (
            "ul contains only li else join li",
            "<ul><li>a</li>b<li>c</li> d",
            "<ul><li>a\nb</li><li>c d</li></ul>",
        ),
        ("span never empty else drop", "a<span> </span>b", "a b"),
        ("unwrap table", "<table><caption>a<td>b<td>c", "a\nb\nc"),
    ]);
}

#[test]
fn text_is_escaped_for_its_output_parent() {
    check(&[
        ("unwrap style", "<style><img src=x></style>", "&lt;img src=x&gt;"),
        ("rename div to style", "<div>&lt;/style>&lt;b></div>", "<style><\\/style><b></style>"),
        (
            "rename xmp to script",
            "<xmp></script></p><!--<script></xmp>",
            "<script><\\/script></p><!--<\\script></script>",
        ),
    ]);
}

#[test]
fn an_allow_list_keeps_a_table_whole() {
    check(&[(
        "allow table tr td",
        "<table><thead><tr><th>a<tr><td>b",
        "<table><tbody><tr><td>a</td></tr><tr><td>b</td></tr></tbody></table>",
    )]);
}

#[test]
fn every_url_in_a_list_is_judged() {
    let policy = "allow a img\nimg keeps srcset\na keeps ping";
    check(&[
        (policy, "<img srcset='a,b.png 1x,//c 2x'>", "<img srcset=\"a,b.png 1x,//c 2x\">"),
        (policy, "<img srcset='a.png 1x,data:x 2x'>", "<img>"),
        (policy, "<a ping='/a ftp://b'>", "<a></a>"),
    ]);
}

#[test]
fn lines_that_share_a_bit_keep_their_own_conditions() {
    let policy = "b never child of p[id] else unwrap\n\
        i never child of div[id] - div[lang] else unwrap\n\
        u never child of p[lang] else unwrap\n\
        s never child of li if after b else unwrap";
    check(&[
        (policy, "<p id=k><b>b</b><i>i</i><u>u</u><s>s", "<p id=\"k\">b<i>i</i><u>u</u><s>s</s></p>"),
        (policy, "<p lang=x><b>b</b><u>u</u><b>b", "<p lang=\"x\"><b>b</b>u<b>b</b></p>"),
        (policy, "<div id=k><b>b</b><i>i</i><s>s", "<div id=\"k\"><b>b</b>i<s>s</s></div>"),
        (policy, "<div><b>b</b><i>i", "<div><b>b</b><i>i</i></div>"),
        (policy, "<li id=k><s>s</s><b>b</b><s>s</s><b>b", "<li id=\"k\"><s>s</s><b>b</b>s<b>b</b></li>"),
    ]);
}

#[test]
fn the_context_can_be_subtracted_from_the_parents() {
    check(&[("b always child of body p - context else unwrap", "<b>a</b><p><b>b", "a<p><b>b</b></p>")]);
}

#[test]
fn a_later_context_undoes_an_earlier_one() {
    check(&[
        ("document", "a", "<html><head></head><body>a</body></html>"),
        ("fragment tr", "<td>a", "<td>a</td>"),
    ]);
}

#[test]
fn a_new_category_leaves_the_inherited_one_of_its_name() {
    check(&[("@block = span\nunwrap @block", "<p><span>a</span><div>b", "<p>a</p><div>b</div>")]);
}

#[test]
fn a_wrapper_stays_when_the_offender_loses_its_tags() {
    let wrap = "span[class] always child of strong else wrap strong\n";
    let input = "<span class=b>a<i>b</i></span> <span class=b>c</span>d";
    check(&[
        (&format!("{wrap}unwrap span"), input, "<strong>a<i>b</i> c</strong>d"),
        (&format!("{wrap}replace span with \"[\" \"]\""), input, "<strong>[a<i>b</i>] [c]</strong>d"),
        (
            &format!("{wrap}escape span"),
            "<span class=b>a</span>",
            "<strong>&lt;span class=b&gt;a&lt;/span&gt;</strong>",
        ),
        (&format!("{wrap}drop span"), input, " d"),
        (&format!("{wrap}span never empty else unwrap"), "<span class=b></span>a", "a"),
    ]);
}

#[test]
fn break_writes_its_first_half_whatever_else_the_file_says() {
    let rule = "img never inside p else break\n";
    check(&[
        (&format!("{rule}video never inside p else split"), "<p id=k><img></p>", "<p id=\"k\"></p><img>"),
        ("img never inside b else break\nunwrap div", "y<div><b><img>", "y<b></b><img>"),
        (&format!("{rule}p never empty else drop"), "<p><img></p>", "<img>"),
    ]);
}

#[test]
fn the_second_repair_is_made_where_nothing_can_be_split() {
    check(&[
        ("b never child of body else split or rename i", "<b>x</b>", "<i>x</i>"),
        ("text never child of body else break or wrap p", "x", "<p>x</p>"),
    ]);
}

#[test]
fn provisos_see_comments_and_whole_runs_of_text() {
    check(&[
        (
            "b never child of p if after comment else unwrap",
            "<p><b>a</b><!--c--><b>b</b>",
            "<p><b>a</b><!--c-->b</p>",
        ),
        ("h1 never child of body if after text if after text else drop", "a</b>b<h1>", "ab<h1></h1>"),
        ("h1 never child of body if after text if after text else drop", "a<br>b<h1>", "a<br>b"),
        ("text never child of p if after text else drop", "<p>a</b>b<br>c", "<p>ab<br></p>"),
        ("i never child of * if after text else join a", "<a>a</a>b", "<a>a</a>b"),
        ("b never inside p if quirks unless quirks else unwrap", "<p><b>a", "<p><b>a</b></p>"),
        ("b never inside p unless inside p else unwrap", "<p><b>a", "<p><b>a</b></p>"),
    ]);
}

#[test]
fn a_comment_is_judged_where_it_lands() {
    let in_list = "ul contains only li else join li\ncomment never inside li else drop";
    check(&[
        (in_list, "<ul>a<!--c--></ul>", "<ul><li>a</li><!--c--></ul>"),
        (in_list, "<ul><li>a</li><!--c-->b", "<ul><li>a</li><!--c--><li>b</li></ul>"),
        (
            "p never empty else unwrap\ncomment never child of div else drop",
            "<div><p><!--c--></p></div>",
            "<div></div>",
        ),
        (
            "img never inside p else split\ncomment never child of div else drop",
            "<div><p><!--c--><img>",
            "<div><img></div>",
        ),
    ]);
}

#[test]
fn prefixes_count_wherever_urls_are_declared_or_judged() {
    let link = "<a data-url=javascript:x() data-set='/a 1x, javascript:x() 2x' data-ok=https://example.com/>";
    let kept = "<a data-ok=\"https://example.com/\"></a>";
    check(&[
        ("allow a\na keeps data-url data-ok\na[data-*] schemes https", link, kept),
        ("allow a\na keeps data-url data-ok\nurls data-*", link, kept),
        ("allow a\na keeps data-*\nsrcsets data-s*\nurls data-*", link, kept),
        ("srcsets data-set\na[data-*] schemes https relative", link, kept),
        ("a[data-ok] schemes https\na[data-*] schemes tel", link, kept),
    ]);
}

#[test]
fn an_attribute_may_be_named_like_a_keyword() {
    for name in
        "always and before contains else if inside keeps never or schemes to unless until with".split(' ')
    {
        let expected = format!("<b {name}=\"1\"></b>");
        check(&[(&format!("b keeps {name} id"), &format!("<b {name}=1 class=c>"), &expected)]);
        check(&[(
            &format!("allow b\nb keeps *\nurls {name}"),
            &format!("<b {name}=javascript:x()>"),
            "<b></b>",
        )]);
    }
    for clause in ["else drop", "if inside p", "unless quirks"] {
        assert!(Rules::from_source("test.rules", &format!("extends html5\nb keeps id {clause}")).is_err());
    }
}

#[test]
fn a_role_can_depend_on_attributes() {
    check(&[
        ("@not_prose += p[id]\nallow b", "<p id=k>a</p><p>b</p>", "b"),
        ("@breaks_line += span[id]\nunwrap span", "a<span>b</span><span id=k>c</span>d", "ab\nc\nd"),
        ("@breaks_line -= div[id]\nunwrap div", "a<div id=k>b</div>c<div>d", "abc\nd"),
        (
            "@never_split += p[id]\nb never inside p else split",
            "<p id=k><b>a</b><p><b>b",
            "<p id=\"k\">a</p><b>b</b>",
        ),
    ]);
    let laid_out = [
        (
            "@keeps_layout += div[id]",
            "<div id=k>a  b</div><div>a  b</div>",
            "<div id=\"k\">a  b</div><div>a b</div>",
        ),
        (
            "@own_line += span[id]",
            "a <span id=k> b </span> <span> c",
            "a<span id=\"k\">b</span><span> c</span>",
        ),
    ];
    for (line, input, expected) in laid_out {
        let rules =
            Rules::from_source("test.rules", &format!("extends html5\nfragment body\n{line}")).unwrap();
        assert_eq!(rules.options().layout(Layout::Compact).normalize(input).unwrap(), expected, "{line}");
    }
}

#[test]
fn what_would_end_the_head_moves_to_the_body() {
    let table = [
        (
            "unwrap noscript",
            "<noscript>x</noscript><title>t</title><body id=k>y",
            "<title>t</title></head><body id=\"k\">x\ny",
        ),
        ("rename title to h1", "<title>t</title><link>", "<link></head><body><h1>t</h1>"),
        ("escape link", "<link><link>a", "</head><body>&lt;link&gt;&lt;link&gt;\na"),
    ];
    for (line, input, expected) in table {
        let rules = Rules::from_source("test.rules", &format!("extends html5\n{line}")).unwrap();
        assert_eq!(rules.normalize(input).unwrap(), format!("<html><head>{expected}</body></html>"));
    }
    let to_footer = "small never child of body else move to footer or rename i";
    check(&[
        (to_footer, "<small>a<b>b</b></small>c<footer>d", "c<footer><small>a<b>b</b></small>\nd</footer>"),
        (to_footer, "<footer></footer><small>a</small>b", "<footer></footer><i>a</i>b"),
        (to_footer, "<small>a</small><p>b", "<p>b</p><i>a</i>"),
        (
            &format!("{to_footer}\n@never_split += p"),
            "<small>a</small><p>b<footer>",
            "<p>b</p><footer><small>a</small></footer>",
        ),
        (&format!("{to_footer}\ndrop footer"), "<small>a</small><footer>b", "<i>a</i>"),
        (
            &format!("{to_footer}\nrename nav to footer"),
            "<small>a</small><nav>",
            "<footer><small>a</small></footer>",
        ),
        (
            "document\nescape script",
            "<script>a</script>",
            "<html><head></head><body>&lt;script&gt;a&lt;/script&gt;</body></html>",
        ),
        (
            "document\ndiv contains only b else move to blockquote",
            "<div><",
            "<html><head></head><body><div></div>&lt;</body></html>",
        ),
        (
            &format!("{to_footer}\ndocument"),
            "<small>a</small>",
            "<html><head></head><body><i>a</i></body></html>",
        ),
    ]);
}

#[test]
fn new_keywords_are_still_names() {
    for name in "marker unsafe tie move first in while attributes steps refresh css".split(' ') {
        let lines = format!(
            "element {name}\n{name} b never inside p else unwrap\n{name} keeps id\n{name} i keeps lang"
        );
        let input = format!("<p><{name}>a</{name}></p><{name} id=k class=c>");
        check(&[(&lines, &input, &format!("<p>a</p><{name} id=\"k\"></{name}>"))]);
    }
}

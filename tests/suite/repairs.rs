//! The exact output of lists, conditions and repairs, in the cases that the recipes do not show.

use normalizer::Rules;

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
        ("rename xmp to script", "<xmp></script><!--</xmp>", "<script><\\/script><\\!--</script>"),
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

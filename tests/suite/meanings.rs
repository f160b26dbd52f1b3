//! A line that compiles means what the manual says, also beside the inherited lines. Otherwise it is an error.

use normalizer::Rules;

fn compile(lines: &str) -> Result<Rules, String> {
    Rules::from_source("test.rules", &format!("extends safe\n{lines}")).map_err(|error| error.to_string())
}

/// Each row is the lines after `extends safe`, an input and its output, which has to be stable.
fn check(rows: &[(&str, &str, &str)]) {
    for (lines, input, expected) in rows {
        let rules = compile(lines).unwrap_or_else(|error| panic!("{error:.600}"));
        assert_eq!(rules.normalize(input).unwrap(), *expected, "{lines:.200}");
        assert_eq!(rules.normalize(expected).unwrap(), *expected, "a second pass of {lines:.200}");
    }
}

#[test]
fn a_form_of_urls_takes_names_as_well_as_lists() {
    let table = [
        ("steps", "a;b", "a;javascript:1"),
        ("refresh", "0;url=/a", "0;url=javascript:1"),
        ("css", "url(/a)", "url(javascript:1)"),
    ];
    for (form, good, bad) in table {
        for targets in ["data-x", "data-*", "(data-y\ndata-x)", "b[data-x]"] {
            let lines = format!("b keeps data-* in {form}\nurls in {form} {targets}");
            let input = format!("<b data-x='{good}'></b><b data-x='{bad}' in=x: {form}=x:></b>");
            let expected = format!("<b data-x=\"{good}\"></b><b in=\"x:\" {form}=\"x:\"></b>");
            check(&[(&lines, &input, &expected)]);
        }
    }
    for names in ["in", "(in out)", "out in"] {
        check(&[(&format!("b keeps in\nurls {names}"), "<b in=javascript:1>", "<b></b>")]);
    }
}

#[test]
fn a_value_passes_in_every_form_that_a_line_gives_it() {
    let refresh = "allow meta\nmeta keeps content http-equiv\nurls meta[content]";
    check(&[
        ("img keeps srcset\nurls src*", "<img srcset='/a 1x, javascript:1 2x'>", "<img>"),
        ("img keeps srcset\nurls src*", "<img srcset='/a 1x, /b 2x'>", "<img srcset=\"/a 1x, /b 2x\">"),
        ("b keeps ping\nurls ping", "<b ping='/a javascript:1'>", "<b></b>"),
        ("urls in css src", "<img src=javascript:1><img src='url(x:)'>", "<img><img>"),
        (refresh, "<meta http-equiv=refresh content='0;url=javascript:1'>", "<meta http-equiv=\"refresh\">"),
        (refresh, "<meta content=javascript:1>", "<meta>"),
    ]);
}

#[test]
fn what_set_turns_into_a_url_is_checked() {
    let refresh = "allow meta\nmeta keeps content\nset meta[http-equiv] = \"refresh\"";
    check(&[
        (refresh, "<meta content='0;url=javascript:1'>", "<meta http-equiv=\"refresh\">"),
        (refresh, "<meta http-equiv=x content='0;url=javascript:1'>", "<meta http-equiv=\"refresh\">"),
        (refresh, "<meta content='0;url=/a'>", "<meta content=\"0;url=/a\" http-equiv=\"refresh\">"),
        (
            "allow param\nparam keeps value\nset param[name] = \"src\"",
            "<param value=javascript:1>",
            "<param name=\"src\">",
        ),
    ]);
}

#[test]
fn text_is_written_raw_only_where_it_is_read_so() {
    const TAG: &str = "&lt;img src=x onerror=x()&gt;";
    let table = [
        ("@raw_text += span", "<span>", "</span>"),
        ("@raw_text += span[title]", "<span title=\"a\">", "</span>"),
        ("@raw_text_if_scripting += span", "<span>", "</span>"),
        ("allow textarea\n@raw_text += textarea", "<textarea>", "</textarea>"),
        ("allow svg svg|style\n@raw_text += svg|style", "<svg><style>", "</style></svg>"),
    ];
    for (lines, before, after) in table {
        let markup = format!("{before}{TAG}{after}");
        check(&[(lines, &markup, &markup)]);
    }
    let rules =
        Rules::from_source("test.rules", "extends html5\nfragment body\n@raw_text += noscript").unwrap();
    let markup = format!("<noscript>{TAG}</noscript>");
    assert_eq!(rules.options().scripting(false).normalize(&markup).unwrap(), markup);
    let own = "allow x-code\n@raw_text += x-code\nstate in_body { <x-code> => generic_raw_text }";
    check(&[
        (own, "<x-code><b>&amp;", "<x-code><b>&amp;</x-code>"),
        ("allow style\n@raw_text += span", "<style>a>b", "<style>a>b</style>"),
        ("@eats_newline += span", "<span>\na</span><pre>\n\nb", "<span>\na</span><pre>\n\nb</pre>"),
    ]);
}

#[test]
fn a_formatting_block_is_reopened_only_when_it_was_cut_off() {
    let both = "allow x-card\n@formatting += x-card\n@block += x-card";
    check(&[
        (both, "<x-card></x-card>a", "<x-card></x-card>a"),
        (both, "<p>a<x-card>b</x-card>c", "<p>a</p><x-card>b</x-card>c"),
        (both, "<div><x-card>a</div>b", "<div><x-card>a</x-card></div><x-card>b</x-card>"),
        ("@block += b", "<b>a</b>c", "<b>a</b>c"),
        ("@formatting += div", "<div>a</div>b", "<div>a</div>b"),
        ("@formatting += pre", "<pre><p>a</pre>b", "<pre><p>a</p></pre>b"),
    ]);
}

#[test]
fn what_a_list_subtracts_goes_from_each_of_its_attributes() {
    let long = "v".repeat(200);
    let irrelevant = String::from_iter((0..600).map(|number| format!("u[x{number}] ")));
    check(&[
        (
            "set (b i[lang] b i[dir] - i b[title]) = \"v\"",
            "<b></b><i></i><b title=t></b>",
            "<b dir=\"v\" lang=\"v\"></b><i></i><b title=\"t\"></b>",
        ),
        ("set b i - i[lang] = \"v\"", "<b></b><i></i>", "<b lang=\"v\"></b><i></i>"),
        (&format!("set b[lang] - {irrelevant} = \"v\""), "<b>", "<b lang=\"v\"></b>"),
        (
            &format!("set b[lang] i[dir] = \"{long}\""),
            "<b><i>",
            &format!("<b lang=\"{long}\"><i dir=\"{long}\"></i></b>"),
        ),
    ]);
}

#[test]
fn a_tag_is_judged_by_its_own_attributes_whatever_came_before() {
    let (tags, plain, titled) =
        ("<b>1</b><b title=t>2</b><b lang=l>3</b>", "<b>1</b>", "<b title=\"t\">2</b>");
    let parents = "<div><i>1</i></div><div title=t><i>2</i></div><div lang=l><i>3</i></div>";
    check(&[
        (
            "b[title] never inside p else unwrap",
            &format!("<p>{tags}"),
            &format!("<p>{plain}2<b lang=\"l\">3</b></p>"),
        ),
        ("b - b[title] never inside p else unwrap", &format!("<p>{tags}"), &format!("<p>1{titled}3</p>")),
        ("set b[dir] - b[title] = \"v\"\nunwrap b[dir written]", tags, &format!("1{titled}3")),
        (
            "i never inside div[title] else unwrap",
            parents,
            "<div><i>1</i></div><div title=\"t\">2</div><div lang=\"l\"><i>3</i></div>",
        ),
        (
            "i never inside div - div[title] else unwrap",
            parents,
            "<div>1</div><div title=\"t\"><i>2</i></div><div lang=\"l\">3</div>",
        ),
        (
            "set div[dir] = \"v\"\ni never child of div[dir written] else unwrap",
            "<div><i>1",
            "<div dir=\"v\">1</div>",
        ),
    ]);
}

#[test]
fn a_line_that_could_not_do_what_it_says_is_an_error() {
    let tie = |control, owner| format!("tie {control} to {owner} while form_pointer until template\n");
    let table = [
        ("urls in nonsense style".to_owned(), "expected `urls in steps`"),
        ("srcsets in css style".to_owned(), "expected `urls in steps`"),
        ("urls in css".to_owned(), "test.rules:2:"),
        (
            tie("input[form]", "form[id]") + &tie("select[form]", "form[id]"),
            "test.rules:2 is this file's `tie`",
        ),
        (tie("input[data-*]", "form[id]"), "expected the whole name"),
        (tie("input[form]", "form[*]"), "expected the whole name"),
        (tie("input[form written]", "form[id]"), "expected an attribute's name"),
    ];
    for (lines, expected) in table {
        let error = compile(&lines).expect_err(&lines);
        assert!(error.contains(expected), "{lines}: {error}");
    }
}

#[test]
fn a_test_reads_a_declaration_as_css_does() {
    let cases = [
        (r#"font-weight="700" "bold""#, "color: red; FONT-WEIGHT : Bold ", true),
        (r#"font-weight="bold""#, "font-weight: bold; font-weight: normal", false),
        (r#"font-weight="bold""#, "font-weight: bold ! important; font-weight: normal", true),
        (r#"font-weight="bold""#, "/* a */ font-weight: bold", true),
        (r#"font-weight="bold""#, "--font-weight: bold; *font-weight: bold", false),
        (r#"color^="rgb""#, "color: rgb(1, 2, 3)", true),
        (r#"display!="block" "flex""#, "display: block; display: flex", false),
        (r#"display!="block" "flex""#, "display: -webkit-box; display: flex", true),
        (r#"display!="block""#, "color: red", false),
    ];
    for (test, style, passes) in cases {
        let rules = compile(&format!("drop b[style {test}]")).unwrap();
        let output = rules.normalize(&format!("<b style='{style}'>a</b>")).unwrap();
        assert_eq!(output.is_empty(), passes, "{test} on {style}");
    }
}

#[test]
fn rules_say_which_attributes_a_split_does_not_copy() {
    let input = "<p id=a lang=b>c<img>d";
    check(&[
        (
            "p keeps id lang\nimg never inside p else split",
            input,
            r#"<p id="a" lang="b">c</p><img><p lang="b">d</p>"#,
        ),
        (
            "p keeps id lang\nimg never inside p else split\n@identified += p[lang]\n@identified -= *[id]",
            input,
            r#"<p id="a" lang="b">c</p><img><p id="a">d</p>"#,
        ),
    ]);
}

/// Such a copy has no line about these, and may use their names for categories of its own.
#[test]
fn a_copy_of_the_vocabulary_has_the_shipped_meanings() {
    let source = |name| std::fs::read_to_string(normalizer_tests::project(name)).unwrap();
    let elements = source("rules/elements.rules") + "\n@out_of_flow = p\n@identified = p[lang]";
    let whatwg = source("rules/whatwg.rules").replace("\nextends elements", "\nextends \"./elements.rules\"");
    let own = "extends \"./whatwg.rules\"\nfragment body\n@hidden = p\nimg never inside p else split";
    let bases = [("elements.rules", &*elements), ("whatwg.rules", &whatwg)];
    let rules = Rules::from_memory("own.rules", own, &bases).unwrap();
    let compact = rules.options().layout(normalizer::Layout::Compact);
    assert_eq!(
        compact.normalize("a <div hidden>b</div> c <p id=d lang=e>f<img>g").unwrap(),
        r#"a <div hidden="">b</div> c<p id="d" lang="e">f</p><img><p lang="e">g</p>"#
    );
}

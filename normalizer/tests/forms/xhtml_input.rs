//! Input that is read as XHTML: an XML parser's tree if it is well-formed, and mended if not.

use fastrand::Rng;
use normalizer::presets::{CLASSIC, HTML5, SAFE, WHATWG};
use normalizer::{Event, Format, Layout, Namespace, Normalizer, Rules, Syntax};
use normalizer_tests::check::{self, Fault, Verdict, same};
use normalizer_tests::random::pick;
use normalizer_tests::{Case, random, shared};
use roxmltree::{Document, Node, ParsingOptions};

use crate::streams_alike;

const XMLNS: &str = r#" xmlns="http://www.w3.org/1999/xhtml""#;

fn reading(rules: &Rules) -> Normalizer<'_> {
    rules.options().input(Syntax::Xhtml)
}

fn check_fragments(rules: &Rules, rows: &[(&str, &str)]) {
    for (input, expected) in rows {
        assert_eq!(reading(rules).context("body").normalize(input).unwrap(), *expected, "{input}");
    }
}

#[test]
fn xml_syntax_means_what_it_does_in_xml() {
    check_fragments(
        &HTML5,
        &[
            (
                "<a id='k'/>a<script/>b<title/>c<br></br>",
                r#"<a id="k"></a>a<script></script>b<title></title>c<br>"#,
            ),
            ("<p><![CDATA[a < &amp;]]></p>", "<p>a &lt; &amp;amp;</p>"),
            ("<script>a &lt; b<![CDATA[ && c]]></script>", "<script>a < b && c</script>"),
            ("<script>'&lt;/script>'</script>", r"<script>'<\/script>'</script>"),
            ("<noscript><b>&lt;i></b></noscript>", "<noscript><b>&lt;i&gt;</b></noscript>"),
            ("<pre>\na</pre>", "<pre>\n\na</pre>"),
            ("<i title='a\r\n\tb&#10;\"'/>", "<i title=\"a  b\n&quot;\"></i>"),
            ("<?t a>b?>", "<?t a&gt;b?>"),
            (
                "<m:math xmlns:m='http://www.w3.org/1998/Math/MathML'><m:mi/></m:math><m:mi/>",
                r#"<math xmlns:m="http://www.w3.org/1998/Math/MathML"><mi></mi></math><m:mi></m:mi>"#,
            ),
        ],
    );
}

#[test]
fn anything_else_is_mended() {
    check_fragments(
        &HTML5,
        &[
            ("<p>a<br>b<p>c", "<p>a<br>b</p><p>c</p>"),
            ("<ul><li>a<li>b</ul>", "<ul><li>a</li><li>b</li></ul>"),
            (
                "<table><tr><td><b>a<td>b<tr><td>c</table>d",
                "<table><tbody><tr><td><b>a</b></td><td>b</td></tr><tr><td>c</td></tr></tbody></table>d",
            ),
            ("<b>a<i>b</b>c</i></span>", "<b>a<i>b</i></b><i>c</i>"),
            (
                "<script>if (a<b && c) {}</script>&nbsp;& <",
                "<script>if (a<b && c) {}</script>&nbsp;&amp; &lt;",
            ),
            ("<A HREF=/>a</A>", r#"<a href="/">a</a>"#),
            ("<svg><path/><p>a", "<svg><path></path></svg><p>a</p>"),
            ("<?xml:namespace a />b<?t c>d", "<!--?xml:namespace a /-->b<?t c?>d"),
        ],
    );
    let whole = reading(&HTML5).normalize("<title>t</title><p>a</body>b</html>c").unwrap();
    assert_eq!(whole, "<html><head><title>t</title></head><body><p>abc</p></body></html>");
}

#[test]
fn every_policy_reads_it() {
    let hidden = "<h:script xmlns:h='http://www.w3.org/1999/xhtml'>x()</h:script><A onClick='x()' Href='javascript:x()'/>a";
    check_fragments(&SAFE, &[(hidden, r#"<a rel="noopener noreferrer"></a>a"#)]);
    check_fragments(&CLASSIC, &[("<p><a id='k'/>a<![CDATA[<]]></p>", "<p><a id=\"k\"></a>a&lt;</p>\n")]);
    let own_flag = Rules::from_source("own.rules", "extends html5\nflag xhtml\nstate in_body { <hr> => set xhtml }\nb never child of * if xhtml else drop").unwrap();
    assert_eq!(
        own_flag.options().context("body").normalize("<b/>a</b><hr><i/>b<b>c").unwrap(),
        "<b>a</b><i>b</i>"
    );
}

#[test]
fn a_script_changes_only_where_html_would_end_it_elsewhere() {
    let rows = [
        ("<script><![CDATA[<p>a</p><!--b--><]]></script>", "<script><p>a</p><!--b--><</script>"),
        ("<script>'&lt;script>&lt;/SCRIPT>'</script>", r"<script>'<script><\/SCRIPT>'</script>"),
        ("<script>'&lt;!--&lt;script>'</script>", r"<script>'<!--<\script>'</script>"),
        ("<style>a&lt;/sty<![CDATA[le>]]></style>", r"<style>a<\/style></style>"),
    ];
    check_fragments(&HTML5, &rows);
    for (input, _) in rows {
        streams_alike(&reading(&HTML5), input.as_bytes(), &[1]).unwrap();
    }
}

#[test]
fn what_is_valid_only_in_xhtml_stays() {
    let svg = |content: &str| format!(r#"<svg xmlns="http://www.w3.org/2000/svg">{content}</svg>"#);
    let bodies = [
        r#"<p><map id="m"><p>a</p></map><iframe><p>b</p></iframe></p>"#.to_owned(),
        svg(r#"<metadata><r:RDF xmlns:r="urn:r"><r:t>a</r:t></r:RDF></metadata>"#),
        svg(&format!(r#"<foreignObject><body{XMLNS} class="k"><p>a</p></body></foreignObject><g/>"#)),
        r#"<foo xmlns="urn:1:x"><bar xmlns="urn:2:x"/><baz/></foo>"#.to_owned(),
    ];
    for body in bodies {
        let xml = format!("<html{XMLNS}><head></head><body>{body}</body></html>");
        let output = reading(&HTML5).format(Format::Xhtml).normalize(&xml).unwrap();
        assert_eq!(xml_tree(&output).unwrap(), xml_tree(&xml).unwrap());
    }
}

#[test]
fn sanitized_xhtml_is_harmless_as_html() {
    let rules = Rules::from_source("own.rules", "extends safe\nallow comment textarea").unwrap();
    let rows = [
        ("<?x ><img onerror=y>?>", "<!--?x ><img onerror=y>?-->".to_owned()),
        ("<textarea><!--</textarea><img onerror=y>--></textarea>", format!("<textarea{XMLNS}></textarea>")),
    ];
    for (input, expected) in rows {
        assert_eq!(reading(&rules).format(Format::Xhtml).normalize(input).unwrap(), expected);
    }
}

#[test]
fn the_prolog_stays_and_says_utf_8() {
    let doctype = r#"<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN" "http://www.w3.org/TR/xhtml11/DTD/xhtml11.dtd">"#;
    let page = |label: &str, text: &str| {
        format!(
            "<?xml version=\"1.0\" encoding=\"{label}\"?>\n{doctype}\n<html{XMLNS}><head></head><body>{text}</body></html>"
        )
    };
    let bytes = encoding_rs::KOI8_R.encode(&page("koi8-r", "мёд")).0.into_owned();
    assert_eq!(
        reading(&HTML5).format(Format::Xhtml).normalize_bytes(&bytes).unwrap().0,
        page("UTF-8", "мёд")
    );
    assert!(reading(&HTML5).normalize_bytes(&bytes).unwrap().0.starts_with("<!DOCTYPE"));
}

#[test]
fn declared_entities_are_replaced_within_the_output_limit() {
    let page =
        |subset: &str, body: &str| format!("<!DOCTYPE html [{subset}]><html><body>{body}</body></html>");
    let input = page(
        "<!-- <!ENTITY a-b 'old'> --><!ENTITY a-b 'R&#233;'> <!ENTITY c \"&a-b;>\"> <!ENTITY d SYSTEM 'file'>",
        "<p title='&c;'>&c;&d;</p>",
    );
    let expected = "<!DOCTYPE html><html><body><p title=\"Ré&gt;\">Ré&gt;&amp;d;</p></body></html>";
    assert_eq!(reading(&HTML5).normalize(&input).unwrap(), expected);
    streams_alike(&reading(&HTML5), input.as_bytes(), &[1]).unwrap();
    let doubling = String::from_iter((0..40).map(|n| format!("<!ENTITY e{} '&e{n};&e{n};'>", n + 1)));
    let error =
        reading(&HTML5).normalize(&page(&format!("<!ENTITY e0 'a'>{doubling}"), "&e40;")).unwrap_err();
    assert!(error.to_string().contains("limit"), "{error}");
}

/// An XML parser's tree, with names by their URIs. Namespace declarations are not in it.
fn xml_tree(xml: &str) -> Result<String, Fault> {
    fn dump(node: Node<'_, '_>) -> String {
        let children = || String::from_iter(node.children().map(dump));
        match node.node_type() {
            roxmltree::NodeType::Root => children(),
            roxmltree::NodeType::Element => {
                let attributes = node.attributes().map(|attr| (attr.namespace(), attr.name(), attr.value()));
                format!("<{:?} {:?}>{}</>", node.tag_name(), Vec::from_iter(attributes), children())
            }
            roxmltree::NodeType::Text => node.text().unwrap_or_default().to_owned(),
            _ => format!("<!{:?} {:?}>", node.pi(), node.text()),
        }
    }
    let document =
        Document::parse_with_options(xml, ParsingOptions { allow_dtd: true, ..ParsingOptions::default() })?;
    Ok(dump(document.root()))
}

/// The elements of the events, by their namespaces and local names, are those that an XML parser finds.
fn has_the_elements_of_xml(options: &Normalizer<'_>, xml: &str) -> Verdict {
    let mut ours = String::new();
    options.events(xml, &mut |event: Event<'_>| {
        if let Event::Start(element) = event {
            ours += &match element.name().split_once(':') {
                Some((_, local)) => format!("None {local}\n"),
                None => format!("{:?} {}\n", Some(element.namespace()), element.name()),
            };
        }
    })?;
    let document =
        Document::parse_with_options(xml, ParsingOptions { allow_dtd: true, ..ParsingOptions::default() })?;
    let names = document.descendants().filter(Node::is_element).map(|node| node.tag_name());
    let theirs =
        names.map(|name| format!("{:?} {}\n", name.namespace().and_then(Namespace::of_uri), name.name()));
    same("the elements", &String::from_iter(theirs), &ours)
}

/// Well-formed content, in a namespace that may differ from that of HTML.
fn random_content(rng: &mut Rng, depth: usize, is_html: bool) -> String {
    const HTML: &str = "p|p|div|a|a|b|i|span|ul|li|dd|h1|table|form|select|option|button|pre|textarea|title|noscript|template|\
        iframe|xmp|plaintext|image|object|ruby|rt|x-card|myThing|h:p|e:switch|e:Case";
    const OTHER: &str = "g|myShape|a|title|style|mi|e:Note";
    const ROOTS: [&str; 4] = [
        "svg xmlns='http://www.w3.org/2000/svg'",
        "math xmlns='http://www.w3.org/1998/Math/MathML'",
        "recipe xmlns='urn:example:food'",
        "switch xmlns='urn:example:e'",
    ];
    const ATTRIBUTES: [&str; 7] =
        ["", "", "", " id='k'", " onClick='a\n\"b'", " e:Type=\"&amp;&#10;\"", " l:href='#k' xml:lang='en'"];
    const LEAVES: [&str; 8] =
        ["a", " ", "\r\n", "&lt;&#233;", "<![CDATA[<b>&]]>", "<!--c-->", "<?t a>b?>", "\nb"];
    let node = |rng: &mut Rng| {
        let (tag, is_html) = match rng.u8(..12) {
            _ if depth == 0 => return pick(rng, &LEAVES).to_owned(),
            0..3 => return pick(rng, &LEAVES).to_owned(),
            3 if is_html => {
                return pick(
                    rng,
                    &[
                        "<br/>",
                        "<input></input>",
                        "<script>a&lt;<![CDATA[<]]><!--c--></script>",
                        "<s:svg><s:linearGradient/></s:svg>",
                    ],
                )
                .to_owned();
            }
            4 if is_html => (pick(rng, &ROOTS), false),
            5 if is_html => {
                return format!(
                    "<table><tr><td>{}</td><td/></tr></table>",
                    random_content(rng, depth - 1, true)
                );
            }
            4 => ("div xmlns='http://www.w3.org/1999/xhtml'", true),
            _ => (pick(rng, &Vec::from_iter(if is_html { HTML } else { OTHER }.split('|'))), is_html),
        };
        let (name, attribute) = (tag.split(' ').next().unwrap_or(tag), pick(rng, &ATTRIBUTES));
        match random_content(rng, depth - 1, is_html) {
            content if content.is_empty() && rng.bool() => format!("<{tag}{attribute}/>"),
            content => format!("<{tag}{attribute}>{content}</{name}>"),
        }
    };
    (0..rng.usize(..4)).map(|_| node(rng)).collect()
}

#[test]
fn well_formed_input_gives_the_tree_of_an_xml_parser() {
    let prefixes = "xmlns:h='http://www.w3.org/1999/xhtml' xmlns:s='http://www.w3.org/2000/svg' \
                    xmlns:l='http://www.w3.org/1999/xlink' xmlns:e='urn:example:e'";
    let options = reading(&WHATWG).format(Format::Xhtml);
    for seed in random::seeds(2_000) {
        let body = random_content(&mut Rng::with_seed(seed), 4, true);
        let xml = format!(
            "<?s a?><html{XMLNS} {prefixes}>\n<head><title/></head> <body>{body}</body>\n</html><!--c-->"
        );
        let verdict = || {
            has_the_elements_of_xml(&options, &xml)?;
            same("the tree", &xml_tree(&xml)?, &xml_tree(&options.normalize(&xml)?)?)
        };
        verdict().unwrap_or_else(|fault| panic!("{body:?}: {}", fault.0));
    }
}

#[test]
fn any_input_gives_a_fixed_point_in_any_chunks() {
    check::all(&random::cases(3_000), |case| {
        let options = case.normalizer(&HTML5).input(Syntax::Xhtml);
        streams_alike(&options, case.input.as_bytes(), &[1, 7])?;
        // XML has no form feed. It becomes a space, which a layout collapses only on the next pass.
        if case.context.is_none() && !case.input.contains('\x0c') && !case.input.contains("&#12") {
            for options in [Layout::Keep, Layout::Pretty]
                .map(|layout| options.clone().format(Format::Xhtml).layout(layout))
            {
                let output = options.normalize(&case.input)?;
                xml_tree(&output)?;
                same("a second pass", &output, &options.normalize(&output)?)?;
            }
        }
        Ok(())
    });
}

fn comes_back_from_xhtml(case: &Case) -> Verdict {
    let (xhtml, _) = HTML5
        .options()
        .format(Format::Xhtml)
        .encoding(normalizer::Encoding::UTF_8)
        .normalize_bytes(case.input.as_bytes())?;
    let options = reading(&HTML5).format(Format::Xhtml);
    has_the_elements_of_xml(&options, &xhtml)?;
    same("the second XHTML", &xhtml, &options.normalize_bytes(xhtml.as_bytes())?.0)
}

#[test]
fn random_html_comes_back_from_xhtml() {
    check::all(
        &Vec::from_iter(random::cases(3_000).iter().map(|case| case.with_context(None))),
        comes_back_from_xhtml,
    );
}

#[test]
#[ignore = "needs ../shared"]
fn real_pages_come_back_from_xhtml() {
    check::all(&[shared::corpus(""), shared::pages("raw")].concat(), comes_back_from_xhtml);
}

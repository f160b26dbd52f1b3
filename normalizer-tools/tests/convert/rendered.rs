//! What another CommonMark parser makes of our Markdown.

use fastrand::Rng;
use normalizer::presets::HTML5;
use normalizer_tools::markdown;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::{TAGS, soup};

fn parse(source: &str) -> Parser<'_> {
    Parser::new_ext(
        source,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS,
    )
}

fn render(source: &str) -> String {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, parse(source));
    html
}

/// The tree of some HTML, with each character under the inline elements around it. So it does not tell where one
/// of two like neighbours ends, or on which side of a tag a space is.
fn tree(html: &str) -> Vec<String> {
    let (mut nodes, mut inline, mut is_in_pre) = (Vec::<String>::new(), Vec::new(), false);
    let mut sink = |event: normalizer::Event<'_>| match event {
        normalizer::Event::Start(element) | normalizer::Event::End(element) => {
            let is_start = matches!(event, normalizer::Event::Start(_));
            match element.name() {
                "em" | "strong" | "del" | "code" | "a" if is_start => inline.push(format!("{element:?}")),
                "em" | "strong" | "del" | "code" | "a" => drop(inline.pop()),
                "img" => nodes.push(format!("{inline:?}{element:?}")),
                name => {
                    is_in_pre ^= name == "pre";
                    nodes.pop_if(|last| last == " ");
                    nodes.push(format!("<{is_start} {element:?}"));
                }
            }
        }
        normalizer::Event::Text(text) => {
            for character in text.text().chars() {
                if is_in_pre || !character.is_ascii_whitespace() {
                    nodes.push(format!("{inline:?}{character}"));
                } else if nodes.last().is_some_and(|last| last.starts_with('[')) {
                    nodes.push(" ".into());
                }
            }
        }
        _ => {}
    };
    HTML5.options().context("body").events(html, &mut sink).unwrap();
    nodes
}

const INLINE: &str = "a¦b ¦ c¦é¦ ¦.¦(¦)¦*¦*¦**¦_¦__¦ ~~d~~ ¦`¦``¦\\*¦\\_¦\\[¦]¦\\<b>¦&amp;¦&amp;lt;¦!¦#¦\\\\¦1.¦-¦\\|\
    ¦[e](f)¦[*g*](<h i> \"j\")¦![k](l)¦<http://m.test>";

fn inline(rng: &mut Rng) -> String {
    format!("w{}", soup(rng, INLINE, 10))
}

fn block(rng: &mut Rng, depth: usize) -> String {
    let indent = |text: String, by: &str| text.replace('\n', &format!("\n{by}"));
    match rng.usize(..if depth < 3 { 10 } else { 7 }) {
        0 => format!("{} {}", "#".repeat(rng.usize(1..7)), inline(rng)),
        1 => format!("~~~{}\n{}\n~~~", soup(rng, "¦c", 1), soup(rng, "a¦ b¦\nc¦\n\nd¦```¦<&>", 6)),
        2 => format!("| {} | x |\n|-|-|\n| y | {} |", inline(rng), inline(rng)),
        3 => format!("{}x\\\n{}", inline(rng), inline(rng)),
        4 => "___".into(),
        5 | 6 => inline(rng),
        7 => format!("> {}", indent(blocks(rng, depth + 1), "> ")),
        _ => {
            let (marker, gap) = (["- ", "+ ", "1. ", "7) "][rng.usize(..4)], ["\n", "\n\n"][rng.usize(..2)]);
            let items = (0..rng.usize(2..4)).map(|_| {
                let first = soup(rng, "¦¦¦[x] ¦[ ] ", 1) + &inline(rng);
                let item = if rng.bool() { first } else { first + "\n\n" + &blocks(rng, depth + 1) };
                format!("{marker}{}", indent(item, &" ".repeat(marker.len())))
            });
            items.collect::<Vec<_>>().join(gap)
        }
    }
}

fn blocks(rng: &mut Rng, depth: usize) -> String {
    (0..rng.usize(1..3)).map(|_| block(rng, depth)).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn random_markdown_comes_back_as_the_same_tree() {
    for seed in 0..1500 {
        let source = blocks(&mut Rng::with_seed(seed), 0);
        let html = render(&source);
        let ours = markdown(&html).unwrap();
        assert!(
            tree(&render(&ours)) == tree(&html),
            "seed {seed}:\n{source}\n\nbecame\n\n{ours}\n\n{html}\n{}",
            render(&ours)
        );
    }
}

const SIGNS: &str = "a¦a¦b ¦ ¦ ¦\n¦*¦**¦_¦~¦~~¦`¦```¦[¦]¦(¦)¦](¦]:¦!¦#¦&lt;¦&lt;b¦>¦@¦&amp;¦amp;¦\\¦|¦-¦---¦=¦+¦1¦.¦:¦&nbsp;¦[x] ";

#[test]
fn text_stays_text_whatever_surrounds_it() {
    let letters = |text: &str| text.replace(char::is_whitespace, "");
    for seed in 0..4000 {
        let mut rng = Rng::with_seed(seed);
        let html: String = (0..6).map(|_| soup(&mut rng, SIGNS, 4) + &soup(&mut rng, TAGS, 2)).collect();
        let (ours, mut shown) = (markdown(&html).unwrap(), String::new());
        for event in parse(&ours) {
            let needed = match event {
                Event::Text(text) | Event::Code(text) => {
                    shown.push_str(&text);
                    continue;
                }
                Event::Start(Tag::Heading { .. }) => "<h2>",
                Event::Start(Tag::BlockQuote(_)) => "<blockquote>",
                Event::Start(Tag::CodeBlock(_)) => "<pre>",
                Event::Start(Tag::Table(_)) => "<table>",
                Event::Start(Tag::Item) => "<li>",
                Event::End(TagEnd::Emphasis) => "<i>",
                Event::End(TagEnd::Strong) => "<b>",
                Event::End(TagEnd::Strikethrough) => "<s>",
                Event::End(TagEnd::Link) => "<a ",
                Event::Rule => "<hr>",
                Event::Html(_) | Event::InlineHtml(_) | Event::TaskListMarker(_) => "no page has this",
                _ => "",
            };
            assert!(html.contains(needed), "seed {seed}: {html:?} lacks {needed}:\n{ours}");
        }
        let seen = normalizer_tools::extract(&html, None).unwrap().text;
        assert_eq!(letters(&shown), letters(&seen), "seed {seed}: {html:?}\n{ours}");
    }
}

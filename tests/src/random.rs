//! Seeded random tag sequences that reach all of tree construction.
//!
//! Uniformly random tags rarely meet: a rule for `</a>` across a block inside a cell needs all
//! three in one short input. So each input draws on a few topics only, and most end tags name
//! something that was opened.

use fastrand::Rng;

use crate::Case;

/// Start tags that belong together, by the part of the standard that handles them.
const TOPICS: &[&str] = &[
    "a|a href=/x|b|b|b class=k|i|em|font|font color=red|nobr|strong|u|s|code|big|small|strike|tt",
    "a|b|i|p|div",
    "p|p|div|span|blockquote|address|center|section|article|aside|nav|main|header|footer|search|br|hr",
    "h1|h2|h6|hgroup|p|pre|listing|figure|figcaption|details|summary|dialog|fieldset|legend",
    "ul|ol|li|li|dl|dt|dd|menu|dir|div",
    "table|table|caption|colgroup|col|tbody|thead|tfoot|tr|tr|td|td|th",
    "table|tr|td|form|input type=hidden|input|template|select",
    "form|button|input|label|textarea|select|option|optgroup|datalist|keygen|hr|output",
    "select|option|optgroup|button|div",
    "applet|marquee|object|param|embed|img|img src=x|image|area|map|wbr|picture|source|track|video|audio",
    "ruby|rb|rp|rt|rtc",
    "html|html lang=en|head|body|body class=k|title|base|basefont|bgsound|link|meta|noscript|template",
    "frameset|frameset|frame|noframes|body|html",
    "template|template|tr|td|col|caption|div",
    "script|style|title|textarea|xmp|iframe|noembed|noframes|noscript|plaintext",
    "svg|svg viewbox=0|g|path/|foreignObject|desc|title|clippath|a xlink:href=/x|script|style|font size=1",
    "math|math definitionurl=u|mi|mo|mn|ms|mtext|mglyph|malignmark|annotation-xml|\
     annotation-xml encoding=text/html|svg",
    "span|x-star|x-card|x-tabs|x-tab|x-spoiler|o:p|unknown|sub|var|ins|del|q",
];

const ATTRIBUTES: &[&str] = &[
    " id=k",
    " id=k id=m",
    " CLASS='a \"b\"'",
    " title=\"<&amp;>\"",
    " title=a&b&copy=1&nbsp;",
    " alt='\r\n&#13;\0'",
    " hidden",
    " href=\"https://example.com/?a=1&b=2\"",
    " href=' java&#9;script:x()'",
    " onclick=x()",
    " style=\"font-weight:700\"",
    " style=font-weight:normal",
    " xml:lang=en",
    " =\"",
    "/",
    " /",
];

const TEXTS: &[&str] = &[
    "x", "y", "one two", " z ", " ", " ", "\n", "\n\n", "\r\n", "\r", "\t", "\x0C", "\0", "é", "\u{a0}",
    "😀", "&amp;", "&lt", "&nbsp;", "&notit;", "&#10;", "&#13;", "&#32;", "&#x80;", "&#0;", "&", "< ", ">",
    "\"",
];

const MARKUP: &[&str] = &[
    "<!--c-->",
    "<!--c-->",
    "<!---->",
    "<!-->",
    "<!--a--!>",
    "<!--",
    "-->",
    "<!--<script>",
    "<!bogus>",
    "</ bogus>",
    "</>",
    "<![CDATA[a<b]]>",
    "<?xml version='1.0'?>",
    "<?target data?>",
    "<!DOCTYPE html>",
    "</p>",
    "</br>",
    "</head>",
    "</body>",
    "</html>",
];

/// No quirks, quirks, limited quirks, and quirks by a missing name.
const DOCTYPES: &[&str] = &[
    "<!DOCTYPE html>",
    "<!doctype html>\n",
    "<!DOCTYPE html PUBLIC \"-//W3C//DTD HTML 4.01 Transitional//EN\">",
    "<!DOCTYPE html PUBLIC '-//W3C//DTD XHTML 1.0 Transitional//EN' 'x.dtd'>",
    "<!DOCTYPE>",
];

const CONTEXTS: &str = "body|div|p|html|head|table|caption|colgroup|tbody|tr|td|select|template|frameset|form|\
    pre|title|textarea|style|script|noscript|plaintext|svg svg|svg path|svg foreignObject|svg title|\
    math math|math mi|math annotation-xml";

/// `count` cases, or as many as `NORMALIZER_CASES` says, from the seed `NORMALIZER_SEED` on.
pub fn cases(count: u64) -> Vec<Case> {
    seeds(count).map(case).collect()
}

/// The seeds of [`cases`], for tests that make up something else.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let setting = |name| Some(std::env::var(name).ok()?.parse::<u64>().expect("a whole number"));
    let first = setting("NORMALIZER_SEED").unwrap_or(0);
    first..first + setting("NORMALIZER_CASES").unwrap_or(count)
}

/// The case of one seed.
pub fn case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let tags: Vec<&str> = (0..rng.usize(1..=4)).flat_map(|_| pick(&mut rng, TOPICS).split('|')).collect();
    let context = (rng.u8(..4) == 0).then(|| pick(&mut rng, &Vec::from_iter(CONTEXTS.split('|'))));
    Case {
        name: format!("seed {seed}"),
        input: sequence(&mut rng, &tags),
        context: context.map(String::from),
        scripting: rng.u8(..4) != 0,
    }
}

/// The case that a fuzzer's bytes stand for: one byte of options, then the input.
pub fn from_bytes(bytes: &[u8]) -> Case {
    let (&options, input) = bytes.split_first().unwrap_or((&0, &[]));
    let context = CONTEXTS.split('|').nth(usize::from(options >> 1));
    Case {
        scripting: options & 1 == 0,
        ..Case::new("the fuzzer", String::from_utf8_lossy(input)).with_context(context)
    }
}

/// A libFuzzer dictionary of the generator's tags, text and markup.
pub fn dictionary() -> String {
    let tags = TOPICS
        .iter()
        .flat_map(|topic| topic.split('|'))
        .flat_map(|tag| [format!("<{tag}>"), format!("</{tag}>")]);
    let words = tags.chain([ATTRIBUTES, TEXTS, MARKUP, DOCTYPES].concat().into_iter().map(String::from));
    words
        .map(|word| format!("\"{}\"\n", String::from_iter(word.bytes().map(|byte| format!("\\x{byte:02x}")))))
        .collect()
}

/// Start tags from `tags`, mixed with end tags, text and other markup.
pub fn sequence(rng: &mut Rng, tags: &[&str]) -> String {
    let mut input = String::from(if rng.bool() { pick(rng, DOCTYPES) } else { "" });
    let mut opened = Vec::new();
    let longest = pick(rng, &[8, 20, 50]);
    for _ in 0..rng.usize(1..=longest) {
        let tag = pick(rng, tags);
        let name = tag.split([' ', '/']).next().unwrap_or(tag);
        if rng.u8(..100) < 48 {
            opened.push(name);
            input += &match rng.u8(..10) {
                0 => format!("<{}>", tag.to_uppercase()),
                1 | 2 => format!("<{tag}{}>", pick(rng, ATTRIBUTES)),
                _ => format!("<{tag}>"),
            };
            continue;
        }
        input += &match rng.u8(..20) {
            0..4 => format!("</{}>", opened.pop().unwrap_or(name)),
            4..7 => format!("</{}>", rng.choice(&opened).unwrap_or(&name)),
            7..9 => format!("</{name}>"),
            9..11 => pick(rng, MARKUP).into(),
            _ => pick(rng, TEXTS).to_owned(),
        };
    }
    if rng.u8(..16) == 0 {
        input.truncate(input.floor_char_boundary(rng.usize(..=input.len())));
    }
    input
}

/// A document of several of the tokenizer's windows. It is well nested and in normal form, as real pages
/// mostly are, with a random sequence here and there.
pub fn page(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let topics =
        [pick(&mut rng, TOPICS), "div|div|div|span|span class=k|a href=/x|b|p|ul|li|blockquote|br|x-é"];
    let tags = Vec::from_iter(topics.iter().flat_map(|topic| topic.split('|')));
    let (newline, rarity) = (pick(&mut rng, &["\n", "\r\n"]), pick(&mut rng, &[50, 500, 5_000]));
    let (len, mut input, mut opened) = (rng.usize(2_500..20_000), String::new(), Vec::new());
    while input.len() < len {
        input += &match rng.u8(..10) {
            _ if rng.u16(..rarity) == 0 => sequence(&mut rng, &tags),
            0..3 => {
                let tag = pick(&mut rng, &tags);
                opened.extend(tag.split([' ', '/']).next().filter(|&name| name != "br"));
                match tag.split_once('=') {
                    Some((start, value)) => format!("<{start}=\"{value}\">"),
                    None if rng.u8(..20) == 0 => format!("<{tag}{}>", pick(&mut rng, ATTRIBUTES)),
                    None => format!("<{tag}>"),
                }
            }
            3..7 if let Some(name) = opened.pop() => format!("</{name}>"),
            7 => newline.into(),
            _ if rng.u8(..20) == 0 => pick(&mut rng, TEXTS).into(),
            _ => pick(&mut rng, &["word", "some words ", "a &amp; b", "<!--c-->"]).into(),
        };
    }
    Case::new(format!("page {seed}"), input)
}

/// One of the items.
pub fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

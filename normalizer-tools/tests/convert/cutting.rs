//! Truncating and splitting.

use fastrand::Rng;
use normalizer::presets::{HTML5, SAFE, STRICT};
use normalizer::{Event, Normalizer};
use normalizer_tools::convert::{Conversion, Count, Cut, Error, Form};

use crate::{TAGS, soup};

fn body() -> Normalizer<'static> {
    HTML5.options().context("body")
}

fn parts(conversion: &Conversion, normalizer: &Normalizer<'_>, html: &str) -> Result<Vec<String>, Error> {
    Ok(conversion.parts(normalizer, html)?.into_iter().map(|part| part.text).collect())
}

#[test]
fn a_cut_is_made_at_the_best_place_that_is_near() {
    let cases: [(Form, usize, &str, &[&str]); 12] = [
        (
            Form::Html,
            12,
            "<p>abc def</p><h2>g</h2><p>h</p><p>i j k</p>",
            &["<p>abc def</p>", "<h2>g</h2><p>h</p><p>i j k</p>"],
        ),
        (Form::Html, 14, "One two. Three four", &["One two. ", "Three four"]),
        (
            Form::Html,
            3,
            "<b id=a lang=b>c&amp;e\u{301}f</b>",
            &["<b id=\"a\" lang=\"b\">c&amp;</b>", "<b lang=\"b\">e\u{301}f</b>"],
        ),
        (
            Form::Html,
            2,
            "<ol start=3><li>ab<li>c d</ol>",
            &[
                "<ol start=\"3\"><li>ab</li></ol>",
                "<ol start=\"4\"><li>c </li></ol>",
                "<ol start=\"4\"><li>d</li></ol>",
            ],
        ),
        (
            Form::Html,
            4,
            "<table><tr><th>a<tr><td>bcd<tr><td>efg</table>",
            &[
                "<table><tbody><tr><th>a</th></tr><tr><td>bcd</td></tr></tbody></table>",
                "<table><tbody><tr><th>a</th></tr></tbody><tbody><tr><td>efg</td></tr></tbody></table>",
            ],
        ),
        (Form::Html, 2, "<script>a < b</script>cd", &["<script>a < b</script>cd"]),
        (
            Form::Markdown,
            16,
            "<pre class=lang-c>a = 1;\nb = 2;</pre>",
            &["```c\na = 1;\n```", "```c\nb = 2;\n```"],
        ),
        (Form::Markdown, 12, "<ol><li>abc<li><b>def 1. g</b></ol>", &["1. abc", "2. **def**", "2. **1. g**"]),
        (
            Form::Markdown,
            34,
            "<table><tr><th>a<tr><td>0123456789<tr><td>abcdefghij</table>",
            &["| a |\n| --- |\n| 0123456789 |", "| a |\n| --- |\n| abcdefghij |"],
        ),
        (Form::Markdown, 20, "<a href=/far/too/long/to/fit/in>a</a>", &["a"]),
        (Form::Markdown, 20, "<li><blockquote><h6><b><a href=/abc>a</a>", &["- > ###### **a**"]),
        (Form::Text, 4, "日本語。です", &["日本語。", "です"]),
    ];
    for (form, size, html, expected) in cases {
        assert_eq!(
            parts(&Conversion::to(form).cut(Cut::Split(size)), &body(), html).unwrap(),
            expected,
            "{html}"
        );
    }
}

#[test]
fn what_is_truncated_ends_in_an_ellipsis() {
    let cases = [
        (Form::Html, 16, "<p>Boil <b>the ripe plums</b>", "<p>Boil <b>the ripe…</b></p>"),
        (Form::Html, 5, "<p>Boil</p><p>it</p>", "<p>Boil…</p>"),
        (Form::Html, 4, "<p>Boil</p>\n", "<p>Boil</p>"),
        (Form::Html, 4, "", ""),
        (Form::Html, 8, "<div>\n        <p>Boil it well", "<div>\n <p>Boil…</p></div>"),
        (Form::Markdown, 14, "Boil <b>the ripe plums</b>", "Boil **the…**"),
        (Form::Text, 4, "Marmalade", "Mar…"),
        (
            Form::Markdown,
            20,
            &format!("{}Boil the ripe plums slowly", "<a href=/a></a>".repeat(4)),
            "[](/a)Boil the ripe…",
        ),
    ];
    for (form, size, html, expected) in cases {
        assert_eq!(
            Conversion::to(form).cut(Cut::Truncate(size)).run(&body(), html).unwrap(),
            expected,
            "{html}"
        );
    }
}

#[test]
fn each_part_of_a_document_has_its_doctype() {
    let conversion = Conversion::to(Form::Html).cut(Cut::Split(2));
    let parts = parts(&conversion, &HTML5.options(), "<!doctype html><title>a</title><p>bc<p>d").unwrap();
    assert_eq!(parts[1], "<!DOCTYPE html><html><head></head><body><p>d</p></body></html>");
}

#[test]
fn a_part_has_the_headings_that_it_is_under() {
    let html = "<h1>A</h1><h2>B</h2><p>one two three four five<h2>C</h2><p>six seven";
    let parts = Conversion::to(Form::Text).cut(Cut::Split(16)).parts(&body(), html).unwrap();
    let trails: Vec<_> = parts.iter().map(|part| part.headings.join(">")).collect();
    assert_eq!(trails, ["A>B", "A>B", "A>C"], "{parts:?}");
}

#[test]
fn a_size_that_holds_no_character_is_an_error() {
    let cases = [
        (Cut::Split(0), "a"),
        (Cut::Split(7), "<b>a</b>"),
        (Cut::Split(9), "👩‍🍳"),
        (Cut::Truncate(3), "abcd"),
    ];
    for (cut, html) in cases {
        let result = Conversion::to(Form::Html).cut(cut).count(Count::Bytes).run(&body(), html);
        assert!(matches!(result, Err(Error::TooSmall(_))), "{html}: {result:?}");
    }
}

#[test]
fn deep_nesting_is_not_repeated_without_bound() {
    let html = "<span>".repeat(20_000) + &"a ".repeat(20_000);
    let result = Conversion::to(Form::Html).cut(Cut::Split(2)).parts(&body(), &html);
    assert!(matches!(result, Err(Error::Output(_))));
}

#[test]
fn truncating_stops_the_stream() {
    let options = body();
    let mut stream =
        options.event_stream(Conversion::to(Form::Text).cut(Cut::Truncate(8)).converter(&options));
    stream.feed(&"<p>one two three</p>".repeat(100)).unwrap();
    assert!(stream.is_stopped());
    assert_eq!(stream.into_inner().finish().unwrap()[0].text, "one two…");
}

const WORDS: &str =
    "a¦jam ¦ plum¦Stir it. ¦\n¦&amp;¦&lt;¦é¦e\u{301}¦👩‍🍳¦語¦marmaladeandmore¦<img src=/i alt=''>¦<!--c-->";

fn page(rng: &mut Rng) -> String {
    (0..rng.usize(1..30)).map(|_| soup(rng, WORDS, 5) + &soup(rng, TAGS, 2)).collect()
}

fn text_of(normalizer: &Normalizer<'_>, html: &str) -> String {
    let mut all = String::new();
    let mut sink = |event: Event<'_>| {
        if let Event::Text(text) = event {
            all.push_str(&text.text());
        }
    };
    normalizer.events(html, &mut sink).unwrap();
    all
}

#[test]
fn parts_of_html_fit_obey_the_policy_and_join_to_the_whole() {
    let policies = [body(), SAFE.options(), STRICT.options(), HTML5.options()];
    for seed in 0..800 {
        let mut rng = Rng::with_seed(seed);
        // A table's header is repeated, so the text would not join.
        let (html, normalizer) =
            (page(&mut rng).replace("<th>", "<td>"), &policies[rng.usize(..policies.len())]);
        let (count, size) =
            if rng.bool() { (Count::Text, rng.usize(6..80)) } else { (Count::Bytes, rng.usize(600..900)) };
        let conversion = Conversion::to(Form::Html).count(count);
        let split = parts(&conversion.clone().cut(Cut::Split(size)), normalizer, &html).unwrap();
        let first = conversion.cut(Cut::Truncate(size)).run(normalizer, &html);
        let first = first.unwrap_or_else(|error| panic!("seed {seed}: {error}: {html:?}"));
        for part in split.iter().chain([&first]) {
            let used = if count == Count::Bytes {
                part.len()
            } else {
                text_of(normalizer, part).encode_utf16().count()
            };
            assert!(used <= size, "seed {seed}: {part:?}");
            assert_eq!(normalizer.normalize(part).unwrap(), *part, "seed {seed}");
        }
        // A parser drops the white space that a document begins with.
        let visible = |text: String| {
            if normalizer.context_name().is_some() { text } else { text.replace([' ', '\n'], "") }
        };
        let joined = split.iter().map(|part| text_of(normalizer, part)).collect();
        assert_eq!(visible(joined), visible(text_of(normalizer, &html)), "seed {seed}: {html:?}\n{split:#?}");
    }
}

#[test]
fn parts_of_markdown_and_text_fit_and_join_to_the_whole_however_the_input_is_chunked() {
    let letters = |text: &str| text.replace(|character| !"ajmplurStdeoné語👩".contains(character), "");
    for seed in 0..800 {
        let mut rng = Rng::with_seed(seed);
        let (html, size) = (page(&mut rng).replace("<th>", "<td>"), rng.usize(60..200));
        let whole = Conversion::to(if rng.bool() { Form::Markdown } else { Form::Text });
        let [uncut, split] = [whole.clone(), whole.cut(Cut::Split(size))].map(|conversion| {
            let options = body();
            let (mut stream, mut streamed) =
                (options.event_stream(conversion.converter(&options)), Vec::new());
            for chunk in html.as_bytes().chunks(rng.usize(1..40)) {
                stream.feed_bytes(chunk).unwrap();
                streamed.extend(stream.get_mut().take_ready());
            }
            stream.finish().unwrap();
            streamed.extend(stream.into_inner().finish().unwrap());
            let parts = parts(&conversion, &options, &html).unwrap();
            assert_eq!(
                streamed.into_iter().map(|part| part.text).collect::<String>(),
                parts.concat(),
                "seed {seed}: {html:?}"
            );
            parts
        });
        assert!(split.iter().all(|part| part.encode_utf16().count() <= size), "seed {seed}: {split:#?}");
        assert_eq!(letters(&split.concat()), letters(&uncut.concat()), "seed {seed}: {html:?}");
    }
}

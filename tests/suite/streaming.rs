//! A stream's output does not depend on how its input is cut, and leaves as early as it can.

use std::fs;

use normalizer::presets::{self, HTML5, WHATWG};
use normalizer::{Encoding, Event, Format, Layout, Normalizer};
use normalizer_tests::check::{self, Verdict, same};
use normalizer_tests::events::{self, TreeBuilder};
use normalizer_tests::{Case, PRESETS, chunks, random, shared};

const SIZES: [usize; 5] = [1, 2, 7, 64, 4096];

fn utf8(normalizer: Normalizer<'_>) -> Normalizer<'_> {
    normalizer.encoding(Encoding::UTF_8)
}

fn cuts_do_not_matter(normalizer: &Normalizer<'_>, bytes: &[u8]) -> Verdict {
    let whole = chunks::output(normalizer, bytes, &[usize::MAX])?;
    for size in SIZES.into_iter().filter(|&size| size < bytes.len()) {
        same(
            &format!("the output in chunks of {size}"),
            &whole,
            &chunks::output(normalizer, bytes, &[size])?,
        )?;
    }
    Ok(())
}

fn under_every_preset(case: &Case, bytes: &[u8], configure: fn(Normalizer<'_>) -> Normalizer<'_>) -> Verdict {
    PRESETS.into_iter().try_for_each(|name| {
        let normalizer = configure(case.normalizer(presets::named(name).unwrap()));
        cuts_do_not_matter(&normalizer, bytes).map_err(|fault| format!("{name}: {}", fault.0).into())
    })
}

#[test]
fn random_tags_give_one_output_in_any_chunks() {
    check::all(&random::cases(3_000), |case| under_every_preset(case, case.input.as_bytes(), utf8));
}

#[test]
#[ignore = "needs ../shared"]
fn html5lib_inputs_give_one_output_in_any_chunks() {
    check::all(&shared::html5lib_inputs(), |case| under_every_preset(case, case.input.as_bytes(), utf8));
}

/// As stored, so that finding the encoding and decoding are cut too.
#[test]
#[ignore = "needs ../shared"]
fn real_pages_give_one_output_in_any_chunks() {
    let pages = shared::files(&shared::path("corpus"), "html");
    let cases = Vec::from_iter(pages.iter().map(|path| Case::new(path.display().to_string(), "")));
    check::all(&cases, |case| under_every_preset(case, &fs::read(&case.name)?, |normalizer| normalizer));
}

#[test]
fn every_output_form_gives_one_output_in_any_chunks() {
    check::all(&random::cases(2_000), |case| {
        let html = utf8(case.normalizer(&HTML5));
        let [xhtml, tree] = [Format::Xhtml, Format::Tree].map(|format| html.clone().format(format));
        let [pretty, compact] = [Layout::Pretty, Layout::Compact].map(|layout| html.clone().layout(layout));
        [xhtml, tree, pretty, compact]
            .iter()
            .try_for_each(|form| cuts_do_not_matter(form, case.input.as_bytes()))
    });
}

/// The bytes may differ, since a stream writes late attributes as a second tag.
#[test]
fn a_stream_writes_the_same_document_as_one_call() {
    check::all(&random::cases(5_000), |case| {
        let normalizer = utf8(case.normalizer(&HTML5));
        let tree = |html| events::tree(&WHATWG, &case.with_input(html)).map(|tree| tree.dump());
        let streamed = chunks::output(&normalizer, case.input.as_bytes(), &[3])?;
        same("the tree", &tree(normalizer.normalize(&case.input)?)?, &tree(streamed)?)
    });
}

#[test]
fn events_describe_one_tree_in_any_chunks() {
    check::all(&random::cases(5_000), |case| {
        let mut builder = TreeBuilder::default();
        let mut stream = case
            .normalizer(&WHATWG)
            .event_stream(|event: Event<'_>| normalizer::Sink::event(&mut builder, event));
        case.input.split_inclusive(|_| true).try_for_each(|character| stream.feed(character))?;
        stream.finish()?;
        drop(stream);
        same("the tree", &events::tree(&WHATWG, case)?.dump(), &builder.finish().dump())
    });
}

#[test]
fn a_reused_stream_remembers_nothing() {
    check::all(&random::cases(3_000), |case| {
        let normalizer = case.normalizer(&HTML5);
        let in_one_stream = |times| -> Result<String, check::Fault> {
            let mut output = Vec::new();
            let mut stream = normalizer.stream(&mut output);
            for _ in 0..times {
                stream.feed(&case.input)?;
                stream.finish()?;
            }
            drop(stream);
            Ok(String::from_utf8(output)?)
        };
        same("the output", &in_one_stream(1)?.repeat(2), &in_one_stream(2)?)
    });
}

#[test]
fn output_leaves_as_soon_as_no_later_input_can_change_it() {
    let table = [
        ("<p>one<p>two<br>", "<p>one</p><p>two<br>"),
        ("<p>one<img src='unfinished", "<p>one"),
        // Text in the table would be moved before it.
        ("<p>one</p><table><tr><td>two", "<p>one</p>"),
        ("<table><tr><td>two</table>", "<table><tbody><tr><td>two</td></tr></tbody></table>"),
        // `</b>` would move the paragraph out.
        ("<b>one<p>two", "<b>one"),
        ("<b>one<p>two</p></b>", "<b>one<p>two</p></b>"),
    ];
    let rows = table.map(|(input, written)| {
        (Case::new("the table", input).with_context(Some("body")), written.to_owned())
    });
    check::table(&rows, |case| {
        let mut output = Vec::new();
        case.normalizer(&HTML5).stream(&mut output).feed(&case.input)?;
        Ok(String::from_utf8(output)?)
    });
}

#[test]
fn a_wrapper_gets_its_attributes_long_after_the_input_that_called_for_it() {
    let lines = "li never child of div else move to footer\nli never child of footer else wrap ul\nset ul[class] = \"x\"";
    let rules = normalizer::Rules::from_source("moving.rules", &format!("extends html5\n{lines}")).unwrap();
    let page = format!("<div><li>a</li></div>{}<footer></footer>", "<p>hello</p>".repeat(80_000));
    for format in [normalizer::Format::Html, normalizer::Format::Xhtml] {
        let mut stream = rules.options().format(format).stream(Vec::new());
        stream.feed(&page).and_then(|()| stream.finish()).unwrap();
        assert!(
            String::from_utf8(stream.into_inner()).unwrap().contains(r#"<footer><ul class="x"><li>a</li>"#)
        );
    }
}

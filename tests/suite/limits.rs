//! Input past a limit is refused by the limit's name, input below it is not, and depth costs no stack.

use normalizer::presets::{self, HTML5};
use normalizer::{Encoding, Error, Format, Layout, Limits, Normalizer};
use normalizer_tests::check::{self, same};
use normalizer_tests::{PRESETS, chunks, random};

type Change = fn(&mut Limits);

fn limited(change: Change) -> Normalizer<'static> {
    let mut limits = Limits::default();
    change(&mut limits);
    HTML5.options().limits(limits).encoding(Encoding::UTF_8)
}

/// The result of one call, and of streams in chunks of several sizes.
fn every_way(normalizer: &Normalizer<'_>, input: &str) -> Vec<Result<String, Error>> {
    let streamed = [1, 100, usize::MAX].map(|size| chunks::output(normalizer, input.as_bytes(), &[size]));
    streamed.into_iter().chain([normalizer.normalize(input)]).collect()
}

/// Reopens `count` formatting elements in each of `count` paragraphs.
fn amplifier(count: usize) -> String {
    format!("<p>{}{}", String::from_iter((0..count).map(|id| format!("<b id={id}>"))), "<p>x".repeat(count))
}

#[test]
fn the_defaults_are_the_documented_ones() {
    let Limits { depth, token, hold, output_factor, output_allowance, .. } = Limits::default();
    assert_eq!(
        (depth, token, hold, output_factor, output_allowance),
        (1_000_000, 128 << 20, 64 << 20, 100, 8 << 20)
    );
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let (long, rows) = ("x".repeat(2_000), "<tr><td>cell".repeat(2_000));
    let table: [(Change, String, &str); 9] = [
        (|limits| limits.depth = 50, "<div>".repeat(51), "depth"),
        (|limits| limits.depth = 50, "<b>".repeat(51), "depth"),
        (|limits| limits.token = 1_000, format!("<a title='{long}'>"), "token"),
        (|limits| limits.token = 1_000, format!("<a title='{long}"), "token"),
        (|limits| limits.token = 1_000, format!("<!--{long}-->"), "token"),
        (|limits| limits.token = 1_000, format!("<!DOCTYPE {long}>"), "token"),
        (|limits| limits.hold = 1_000, format!("<table>{rows}</tr>moved"), "hold"),
        (|limits| limits.hold = 1_000, format!("<b><div>{}</b>", "<p>text</p>".repeat(2_000)), "hold"),
        (|limits| (limits.output_factor, limits.output_allowance) = (10, 100), amplifier(100), "output"),
    ];
    for (change, input, name) in table {
        for result in every_way(&limited(change), &input) {
            let message =
                result.err().unwrap_or_else(|| panic!("{input:.40} passed the {name} limit")).to_string();
            assert!(message.contains(name) && message.contains("limit"), "{input:.40}: {message}");
        }
    }
}

#[test]
fn input_that_needs_no_more_than_a_limit_is_not_changed_by_it() {
    let long = "x y".repeat(5_000);
    let table: [(Change, String); 8] = [
        (|limits| limits.depth = 50, "<div>".repeat(48)),
        (|limits| limits.depth = 50, "<p>text".repeat(1_000)),
        (|limits| limits.token = 1_000, format!("<a title='{}'>", &long[..980])),
        (|limits| limits.token = 1_000, format!("<p>{long}<textarea>{long}</textarea>")),
        (|limits| limits.token = 1_000, format!("<script>{long}</script><svg><![CDATA[{long}]]>")),
        (|limits| limits.hold = 1_000, format!("<table>{}</table>after", "<tr><td>cell".repeat(2_000))),
        (|limits| limits.hold = 1_000, format!("<b><div>{long}</div></b>")),
        (|limits| limits.output_allowance = 100, "&".repeat(10_000)),
    ];
    for (change, input) in table {
        let expected = HTML5.normalize(&input).unwrap();
        for result in every_way(&limited(change), &input) {
            same(
                &format!("{input:.40}"),
                &expected,
                &result.unwrap_or_else(|error| panic!("{input:.40}: {error}")),
            )
            .unwrap();
        }
    }
}

#[test]
fn the_default_output_limit_stops_reopened_formatting() {
    assert!(HTML5.normalize(&amplifier(3_000)).unwrap_err().to_string().contains("output"));
}

#[test]
fn whether_a_limit_is_met_does_not_depend_on_the_chunks() {
    let tight = limited(|limits| (limits.depth, limits.token, limits.hold) = (12, 40, 60));
    check::all(&random::cases(5_000), |case| {
        let outcome = |size| {
            chunks::output(&tight, case.input.as_bytes(), &[size]).unwrap_or_else(|_| "refused".into())
        };
        [1, 7].into_iter().try_for_each(|size| same("the outcome", &outcome(usize::MAX), &outcome(size)))
    });
}

/// Test threads have 2 MiB of stack, so recursion on depth would end the run.
#[test]
fn deep_nesting_needs_no_stack() {
    const DEPTH: usize = 50_000;
    let forms = [HTML5.options().format(Format::Xhtml), HTML5.options().layout(Layout::Compact)];
    for normalizer in PRESETS.map(|name| presets::named(name).unwrap().options()).into_iter().chain(forms) {
        for (open, end) in [("<div>", "</div>"), ("<table><tr><td>", "</table>"), ("<ul><li>", "</ul>")] {
            let output = normalizer.normalize(&(open.repeat(DEPTH) + "x")).unwrap();
            assert_eq!(output.matches(end).count(), DEPTH, "{open}");
        }
    }
}

//! Input past a limit is refused by the limit's name, input below it is not, and depth costs no stack.

use normalizer::presets::{self, HTML5};
use normalizer::{Encoding, Error, Event, Format, Layout, Limit, Limits, Normalizer, Rules};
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
    let Limits { depth, token, hold, output_factor, output_allowance, memory, .. } = Limits::default();
    assert_eq!(
        (depth, token, hold, output_factor, output_allowance, memory),
        (1_000_000, 128 << 20, 64 << 20, 100, 8 << 20, 384 << 20)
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

#[test]
fn nothing_is_done_after_a_limit_is_passed() {
    let (mut starts, shallow) = (0, limited(|limits| limits.depth = 50));
    let mut count = |event: Event<'_>| starts += usize::from(matches!(event, Event::Start(_)));
    assert!(shallow.events(&"<div>".repeat(10_000), &mut count).is_err());
    assert!(starts <= 51, "{starts}");
}

#[test]
fn a_stream_writes_nothing_past_the_output_limit() {
    let tight = limited(|limits| (limits.output_factor, limits.output_allowance) = (2, 100));
    let mut stream = tight.stream(Vec::new());
    let refused_at = (1..10_000).find(|chunks| {
        let result = stream.feed(&"&".repeat(100));
        assert!(stream.get_ref().len() <= 2 * 100 * chunks + 100);
        result.is_err()
    });
    assert!(refused_at.is_some_and(|chunks| chunks < 3_000), "{refused_at:?}");
}

#[test]
fn what_is_held_counts_against_the_memory_limit() {
    let numbered =
        |text: &str| String::from_iter((0..40_000).map(|number| text.replace('#', &number.to_string())));
    let inputs = [
        format!("a</body>{}", "<!>".repeat(100_000)),
        format!("<p{}>", " a".repeat(300_000)),
        numbered("<body a#>"),
        numbered(&format!("<div title={}>", "a".repeat(100))),
        numbered(&format!("<x-{}#>", "a".repeat(100))),
        format!("<p title='{}'>", "\"".repeat(1 << 20)),
        format!("<table>{}</tr>moved", "<td>a".repeat(50_000)),
    ];
    for input in inputs {
        let result = chunks::output(&limited(|limits| limits.memory = 4 << 20), input.as_bytes(), &[4096]);
        assert!(matches!(result, Err(Error::OverLimit { limit: Limit::Memory, .. })), "{input:.40}");
    }
}

#[test]
fn a_table_that_outgrows_the_memory_limit_is_written_all_the_same() {
    for rows in ["<tr><td>a<td>b".repeat(50_000), format!("<tr><td>{}", "a ".repeat(500)).repeat(6_000)] {
        let input = format!("<table>{rows}<td><table>near</table>");
        let streamed = chunks::output(&limited(|limits| limits.memory = 4 << 20), input.as_bytes(), &[4096]);
        same("the output", &HTML5.normalize(&input).unwrap(), &streamed.unwrap()).unwrap();
    }
}

#[test]
fn repairs_that_write_little_are_not_refused() {
    let unwrapping = Rules::from_source("test.rules", "extends html5\ndiv never empty else unwrap").unwrap();
    assert_eq!(
        unwrapping.options().context("body").normalize(&"<div> ".repeat(60_000)).unwrap(),
        " ".repeat(60_000)
    );
    assert_eq!(
        presets::STRICT.normalize(&"<span><div>".repeat(1_200)).unwrap().matches("<div>").count(),
        1_200
    );
}

#[test]
fn findings_quote_only_the_start_of_a_long_name() {
    let findings = HTML5.options().lint(&format!("<x-{0} {0} {0}>", "a".repeat(1_000))).unwrap();
    assert!(!findings.is_empty() && findings.iter().all(|finding| finding.message.len() < 250));
}

#[test]
fn a_document_that_fails_leaves_nothing_for_the_next() {
    let waiting = Rules::from_source("test.rules", "extends html5\ndiv never empty else drop").unwrap();
    let shallow = waiting.options().limits(Limits { depth: 2_000, ..Limits::default() });
    let (failing, next) = (" ".repeat(100_000) + &"<div id=k>".repeat(3_000), "<p>a".repeat(20_000));
    let whatwg = presets::WHATWG.options().encoding(Encoding::UTF_8);
    let expected = whatwg.normalize(&next).unwrap();
    assert!(shallow.normalize(&failing).is_err());
    assert_eq!(chunks::output(&whatwg, next.as_bytes(), &[100]).unwrap(), expected);
    shallow.stream(Vec::new()).feed(&failing[..110_000]).unwrap();
    assert_eq!(chunks::output(&whatwg, next.as_bytes(), &[100]).unwrap(), expected);
}

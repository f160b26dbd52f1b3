//! Sinks that stop or fail a run, and the writer as a sink.

use std::io;

use normalizer::presets::{self, HTML5, SAFE};
use normalizer::{Error, Event, Flow, Format, Layout, Limits, Rules, Sink, Writer, steering};
use normalizer_tests::check::{self, same};
use normalizer_tests::{PRESETS, random};

/// Counts start tags, and ends the run at the one of a name.
struct Until {
    name: &'static str,
    fails: bool,
    seen: usize,
    has_met: bool,
}

impl Until {
    fn new(name: &'static str, fails: bool) -> Self {
        Self { name, fails, seen: 0, has_met: false }
    }
}

impl Sink for Until {
    fn event(&mut self, event: Event<'_>) {
        if let Event::Start(element) = event {
            (self.seen, self.has_met) = (self.seen + 1, element.name() == self.name);
        }
    }

    fn flow(&mut self) -> Flow {
        match std::mem::take(&mut self.has_met) {
            false => Flow::Continue,
            true if self.fails => Flow::Fail(io::Error::other("full").into()),
            true => Flow::Stop,
        }
    }
}

#[test]
fn a_sink_that_stops_gets_no_further_event_and_no_later_error() {
    let options = SAFE.options().limits(Limits { depth: 50, ..Limits::default() });
    for before in [0, 1, 300, 100_000] {
        let page =
            format!("{}<hr>{}", "<i>a</i>".repeat(before), "<i>b</i>".repeat(5_000) + &"<div>".repeat(100));
        let mut sink = Until::new("hr", false);
        options.events(&page, &mut sink).unwrap();
        assert_eq!(sink.seen, before + 1);
    }
}

#[test]
fn a_sink_that_fails_gets_its_error_back() {
    let error = SAFE.options().events("<p>a<hr><p>b", &mut Until::new("hr", true)).unwrap_err();
    let Error::Sink(own) = error else { panic!("{error}") };
    assert_eq!(own.downcast::<io::Error>().unwrap().to_string(), "full");
    assert_eq!(SAFE.normalize("<b>a").unwrap(), "<b>a</b>");
}

#[test]
fn a_stream_ignores_the_rest_of_a_stopped_document_and_takes_the_next() {
    let mut stream = SAFE.options().event_stream(Until::new("hr", false));
    for (chunk, seen, is_stopped) in
        [("<p><b>", 2, false), ("a<hr><i>", 3, true), (&"<u>".repeat(200_000), 3, true)]
    {
        stream.feed(chunk).unwrap();
        assert_eq!((stream.get_ref().seen, stream.is_stopped()), (seen, is_stopped));
    }
    stream.finish().unwrap();
    assert!(!stream.is_stopped());
    stream.feed_bytes(b"a<p>").unwrap();
    stream.finish().unwrap();
    assert_eq!(stream.get_ref().seen, 4);
}

#[test]
fn a_stream_takes_the_next_document_after_its_sink_has_failed() {
    let mut stream = SAFE.options().event_stream(Until::new("hr", true));
    assert!(matches!(stream.feed("<b><hr><i"), Err(Error::Sink(_))));
    stream.feed("<p>").unwrap();
    stream.finish().unwrap();
    assert_eq!(stream.get_ref().seen, 3);
}

#[test]
fn a_writer_that_gets_every_event_writes_what_normalize_does() {
    let forms = [
        (Format::Html, Layout::Keep),
        (Format::Html, Layout::Pretty),
        (Format::Html, Layout::Compact),
        (Format::Xhtml, Layout::Keep),
        (Format::Tree, Layout::Keep),
    ];
    check::all(&random::cases(1_000), |case| {
        let all = PRESETS.into_iter().flat_map(|name| forms.map(|form| (name, form)));
        all.into_iter().try_for_each(|(name, (format, layout))| {
            let options = case.normalizer(presets::named(name).unwrap()).format(format).layout(layout);
            let mut writer = options.writer();
            match options.events(&case.input, &mut writer) {
                // `classic` reads comments even in elements of text, where the writer refuses some.
                Err(Error::Sink(reason))
                    if name == "classic" && reason.to_string().starts_with("a comment") =>
                {
                    return Ok(());
                }
                result => result?,
            }
            same(
                &format!("{name} as {format}, {layout}"),
                &options.normalize(&case.input)?,
                &writer.finish()?,
            )
        })
    });
}

#[test]
fn a_writer_gives_its_output_piece_by_piece() {
    let options = HTML5.options();
    let (mut stream, mut pieces) = (options.event_stream(options.writer()), Vec::new());
    for chunk in ["<p>a<x-", "y>b<body id=c>"] {
        stream.feed(chunk).unwrap();
        pieces.push(stream.get_mut().take_ready());
    }
    stream.finish().unwrap();
    pieces.push(stream.into_inner().finish().unwrap());
    assert_eq!(
        pieces,
        ["<html><head></head><body><p>a", "<x-y>b", r#"</x-y></p><body id="c"></body></html>"#]
    );
}

#[test]
fn a_writer_balances_whatever_it_is_given() {
    type Filter = fn(&Event<'_>) -> bool;
    let rows: [(Filter, &str); 4] = [
        (|event| !matches!(event, Event::Start(element) if element.name() != "p"), "<p>a&lt;i&gt;b</p>"),
        (
            |event| !matches!(event, Event::End(element) if element.name() != "script"),
            "<p><x-y>a<script><i></script>b</x-y></p>",
        ),
        (|event| !matches!(event, Event::Start(_)), "a&lt;i&gt;b"),
        (|event| !matches!(event, Event::Text(_)), "<p><x-y><script></script></x-y></p>"),
    ];
    let options = HTML5.options().context("body");
    for (keeps, expected) in rows {
        let mut writer = options.writer();
        let mut filter = |event: Event<'_>| _ = keeps(&event).then(|| writer.event(event));
        options.events("<p><x-y>a<script><i></script></x-y>b", &mut filter).unwrap();
        assert_eq!(writer.finish().unwrap(), expected);
    }
}

#[test]
fn a_writer_ends_a_stopped_run_and_escapes_the_callers_text() {
    let (options, mut texts) = (SAFE.options(), 0);
    let mut writer = options.writer();
    let mut first_text = steering(|event| {
        texts += usize::from(matches!(event, Event::Text(_)));
        writer.event(event);
        if texts == 0 { Flow::Continue } else { Flow::Stop }
    });
    options.events("<ul><li><b>a</b>b", &mut first_text).unwrap();
    drop(first_text);
    writer.text(" <more> &amp;");
    assert_eq!(writer.finish().unwrap(), "<ul><li><b>a &lt;more&gt; &amp;amp;</b></li></ul>");
}

#[test]
fn a_writer_refuses_the_events_of_other_rules_or_options() {
    for other in [SAFE.options(), HTML5.options().scripting(false)] {
        let mut writer = HTML5.options().writer();
        assert!(matches!(other.events("<p>", &mut writer), Err(Error::Sink(_))));
        assert!(writer.finish().is_err());
    }
}

#[test]
fn a_reset_abandons_the_document_at_hand() {
    let mut events = SAFE.options().event_stream(Until::new("hr", false));
    for abandoned in ["<img alt='", "<hr>"] {
        events.feed(abandoned).unwrap();
        events.reset();
        *events.get_mut() = Until::new("hr", false);
        events.feed("<p><b>").unwrap();
        events.finish().unwrap();
        assert_eq!(events.get_ref().seen, 2);
    }
    let mut stream = SAFE.options().stream(Vec::new());
    stream.feed_bytes(b"<table><td>\xE9").unwrap();
    stream.reset();
    stream.feed("a").unwrap();
    stream.finish().unwrap();
    assert_eq!(stream.into_inner(), b"a");
}

#[test]
fn a_sinks_error_survives_io_write() {
    let mut stream =
        SAFE.options().encoding(normalizer::Encoding::UTF_8).event_stream(Until::new("hr", true));
    let error = Error::from(io::Write::write_all(&mut stream, b"<hr>").unwrap_err());
    assert!(matches!(error, Error::Sink(_)));
    assert!(std::error::Error::source(&error).unwrap().is::<io::Error>());
}

#[test]
fn a_writer_refuses_what_would_end_an_element_from_inside() {
    let options = HTML5.options().context("body");
    let written = |input: &str, forward: &mut dyn FnMut(&mut Writer<'_>, Event<'_>)| {
        let mut writer = options.writer();
        options.events(input, &mut |event: Event<'_>| forward(&mut writer, event)).unwrap();
        writer.finish().ok()
    };
    let mut first_tag_only = |writer: &mut Writer<'_>, event: Event<'_>| match &event {
        Event::Start(tag) | Event::End(tag) if tag.span().start > 0 => {}
        _ => writer.event(event),
    };
    assert_eq!(written("<style>a</sty</style><style>le><img></style>", &mut first_tag_only), None);
    assert_eq!(written("<textarea></textarea><!--</textarea><img>-->", &mut first_tag_only), None);
    assert_eq!(
        written("<style></style><xmp></style><img></xmp>", &mut first_tag_only).unwrap(),
        r"<style><\/style><img></style>"
    );
    let mut with_own_text = |writer: &mut Writer<'_>, event: Event<'_>| {
        let is_text = matches!(event, Event::Text(_));
        writer.event(event);
        writer.text(if is_text { "/style><img>" } else { "" });
    };
    assert_eq!(written("<style>a<</style>", &mut with_own_text), None);

    let (mut writer, mut doctype) = (options.writer(), normalizer::Doctype::default());
    doctype.name = Some("html><script".into());
    writer.event(Event::Doctype(doctype));
    assert!(writer.finish().is_err());
    assert!(matches!(SAFE.options().context("style").writer().finish(), Err(Error::RawTextContext(_))));
}

#[test]
fn a_writer_takes_a_tag_for_what_it_is_and_needs_no_end_of_a_void_element() {
    let options = HTML5.options().context("body").format(Format::Xhtml);
    let (input, mut writer) = ("<p>a<br>b</p><p>c</p>", options.writer());
    let mut forward = |event: Event<'_>| match event {
        Event::End(tag) if tag.name() == "br" => {}
        Event::End(tag) => writer.event(Event::Start(tag)),
        _ => writer.event(event),
    };
    options.events(input, &mut forward).unwrap();
    assert_eq!(writer.finish().unwrap(), options.normalize(input).unwrap());
}

#[test]
fn a_writer_keeps_to_the_output_limit() {
    let options = HTML5.options().format(Format::Tree);
    let mut writer = options.writer();
    assert!(options.events(&"<div>".repeat(5_000), &mut writer).is_err());
    assert!(matches!(writer.finish(), Err(Error::OverLimit { .. })));
}

#[test]
fn a_stream_starts_over_after_its_sink_has_panicked() {
    let mut names = Vec::new();
    let mut stream = SAFE.options().event_stream(|event: Event<'_>| {
        if let Event::Start(tag) = event {
            assert_ne!(tag.name(), "hr", "the panic under test");
            names.push(tag.name().to_owned());
        }
    });
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| stream.feed("<b><hr>"))).is_err());
    stream.feed("<i>").and_then(|()| stream.finish()).unwrap();
    drop(stream);
    assert_eq!(names, ["b", "i"]);
}

#[test]
fn no_tag_is_written_long_past_the_output_limit() {
    let rules = format!("extends html5\nunwrap i\nset td[title] = {:?}", "x".repeat(2_000));
    let rules = Rules::from_source("long.rules", &rules).unwrap();
    let options =
        rules.options().limits(Limits { output_factor: 1, output_allowance: 0, ..Limits::default() });
    let (page, mut most) = (format!("<table><tr>{}", "<td><i></i>".repeat(20_000)), 0);
    let result = options.trace(&page, |step| most = most.max(step.written.len()));
    assert!(matches!(result, Err(Error::OverLimit { .. })));
    assert!(most < 1_000_000, "{most} bytes");
}

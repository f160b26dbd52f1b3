//! The calls that are timed in this process: ours, and those of the Rust peers.

use std::hint::black_box;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use html5ever::tendril::TendrilSink;
use lol_html::{HtmlRewriter, Settings, element};
use markup5ever_rcdom::{RcDom, SerializableHandle};
use normalizer::presets::{self, HTML5};
use normalizer::{Event, Format, Layout, Normalizer, Rules};
use normalizer_tests::policies;
use normalizer_tools::convert::{Conversion, Cut, Form};

use crate::workloads::{Contender, Document};

pub fn named(name: &str) -> Result<Contender> {
    Ok(match name {
        "html5" => on_text(|text| normalizer::normalize(text).unwrap()),
        "xhtml" => configured(HTML5.options().format(Format::Xhtml)),
        "pretty" => configured(HTML5.options().layout(Layout::Pretty)),
        "compact" => configured(HTML5.options().layout(Layout::Compact)),
        "lint" => on_text(|text| HTML5.options().lint(text).unwrap()),
        "stream" => Box::new(|document| drop(black_box(stream(document)))),
        "events" => on_text(read_tags),
        "loaded" => {
            static LOADED: LazyLock<Rules> =
                LazyLock::new(|| Rules::from_source("loaded.rules", "extends html5").unwrap());
            let rules = &*LOADED;
            on_text(move |text| rules.normalize(text).unwrap())
        }
        "bytes" => on_bytes(|bytes, _| HTML5.options().normalize_bytes(bytes).unwrap()),
        "decode+html5" => on_bytes(|bytes, encoding| {
            normalizer::normalize(&normalizer::decode(bytes, Some(encoding)).0).unwrap()
        }),
        "extract" => {
            let address = "https://example.com/a/page.html".parse()?;
            on_text(move |text| normalizer_tools::extract(text, Some(&address)).unwrap())
        }
        "markdown" => on_text(|text| normalizer_tools::markdown(text).unwrap()),
        "text" => on_text(|text| normalizer_tools::text(text).unwrap()),
        "split" => {
            let conversion = Conversion::to(Form::Html).cut(Cut::Split(4096));
            on_text(move |text| conversion.parts(&HTML5.options(), text).unwrap())
        }
        "fix" => {
            let reading = normalizer_tools::source::Reading::new(&HTML5);
            on_text(move |text| normalizer_tools::fix::edits(&reading, text))
        }
        "stats" => on_text(|text| normalizer_tools::stats(text).unwrap()),
        "html5ever" => on_text(html5ever),
        "lol_html" => on_text(lol_html),
        "ammonia" => on_text(ammonia::clean),
        _ => {
            let recipe =
                || policies::recipes().iter().find(|recipe| recipe.name == name).map(|recipe| recipe.rules);
            let rules = presets::named(name)
                .or_else(recipe)
                .with_context(|| format!("no contender is named {name}"))?;
            on_text(|text| rules.normalize(text).unwrap())
        }
    })
}

fn on_text<T>(mut job: impl FnMut(&str) -> T + 'static) -> Contender {
    Box::new(move |document| drop(black_box(job(black_box(&document.text)))))
}

fn on_bytes<T>(job: impl Fn(&[u8], normalizer::Encoding) -> T + 'static) -> Contender {
    Box::new(move |document| {
        let (bytes, decoding) = document.stored.as_ref().expect("a workload that was read from files");
        black_box(job(black_box(bytes), decoding.encoding));
    })
}

fn configured(normalizer: Normalizer<'static>) -> Contender {
    on_text(move |text| normalizer.normalize(text).unwrap())
}

fn stream(document: &Document) -> Vec<u8> {
    let mut output = Vec::with_capacity(document.text.len() / 8 * 9);
    let mut stream = HTML5.options().stream(&mut output);
    document.chunks().for_each(|chunk| stream.feed(chunk).unwrap());
    stream.finish().unwrap();
    drop(stream);
    output
}

fn read_tags(text: &str) -> usize {
    let mut bytes = 0;
    let mut sink = |event: Event<'_>| {
        if let Event::Start(element) = event {
            bytes += element.name().len();
            bytes += element.attributes().map(|a| a.name().len() + a.value().len()).sum::<usize>();
        }
    };
    HTML5.options().events(text, &mut sink).unwrap();
    bytes
}

/// Reads what [`read_tags`] reads.
fn lol_html(text: &str) -> usize {
    let mut bytes = 0;
    let handler = element!("*", |element| {
        bytes += element.tag_name().len();
        bytes += element.attributes().iter().map(|a| a.name().len() + a.value().len()).sum::<usize>();
        Ok(())
    });
    let settings = Settings::new().with_strict(false).append_element_content_handler(handler);
    let mut rewriter = HtmlRewriter::new(settings, |_: &[u8]| {});
    rewriter.write(text.as_bytes()).unwrap();
    rewriter.end().unwrap();
    bytes
}

fn html5ever(text: &str) -> Vec<u8> {
    let dom = html5ever::parse_document(RcDom::default(), Default::default()).one(text);
    let mut output = Vec::with_capacity(text.len());
    html5ever::serialize(&mut output, &SerializableHandle::from(dom.document), Default::default()).unwrap();
    output
}

//! Real pages and archives, against independent implementations.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use normalizer_tools::input::{self, Reader};
use serde_json::{Value, json};
use url::Url;

use crate::support::{COMMAND, Folder, feed, oracle, run, shared};

/// The name and the decoded text of each page.
fn pages() -> Vec<(String, String)> {
    let reader = Reader::default();
    let entries = reader.entries(input::list(&[shared("corpus").into()], None));
    let decoded = entries.map(|entry| {
        let mut page = reader.open(entry).unwrap();
        let html = normalizer::decode(&page.read_all().unwrap(), None).0.into_owned();
        (page.name, html)
    });
    let pages: Vec<_> = decoded.collect();
    assert_eq!(pages.len(), 191);
    pages
}

fn archives() -> Vec<PathBuf> {
    let mut archives: Vec<_> =
        fs::read_dir(shared("corpus/warc")).unwrap().map(|entry| entry.unwrap().path()).collect();
    archives.sort();
    assert_eq!(archives.len(), 5);
    archives
}

fn lines(values: impl Iterator<Item = Value>) -> Vec<u8> {
    values.flat_map(|value| format!("{value}\n").into_bytes()).collect()
}

#[test]
#[ignore = "needs ../shared and Python"]
fn character_counts_agree_with_python() {
    let pages = pages();
    let counts = oracle("characters.py", &[], &lines(pages.iter().map(|(_, html)| json!(html))));
    assert_eq!(counts.len(), pages.len());
    for ((name, html), expected) in pages.iter().zip(counts) {
        let stats = normalizer_tools::stats(html).unwrap();
        assert_eq!(json!({"characters": stats.characters, "cleaned": stats.cleaned}), expected, "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_tables_in_the_docs_are_current() {
    let docs =
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/pages-as-data.md")).unwrap();
    let folders = ["authored", "legacy", "modern", "multilingual"].map(|name| shared("corpus").join(name));
    let folders = folders.each_ref().map(|folder| folder.to_str().unwrap());
    let tables = run(&[&["stats"][..], &folders].concat()).expect(0).stdout;
    let (tables, _) = tables.split_once("\nElements").unwrap();
    assert!(docs.contains(tables), "{tables}");
}

/// Writes a URL without the differences between the `url` crate and Chromium that the docs list.
fn without_listed_differences(url: &str) -> String {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let query = if url.starts_with("http") { query.to_owned() } else { query.replace('\'', "%27") };
    format!("{}?{query}", path.replace('|', "%7C"))
}

#[test]
#[ignore = "needs ../shared, Python and Chromium"]
fn links_and_text_agree_with_chromium() {
    let (pages, url) = (pages(), Url::parse("https://site.test/dir/page.html?q").unwrap());
    let rendered = oracle(
        "rendered.py",
        &[],
        &lines(pages.iter().map(|(_, html)| json!({"html": html, "url": url.as_str()}))),
    );
    assert_eq!(rendered.len(), pages.len());
    let (mut links, mut unlike, mut words, mut missing, mut extra) = (0, 0, 0, 0, 0);
    for ((name, html), theirs) in pages.iter().zip(&rendered) {
        let ours = normalizer_tools::extract(html, Some(&url)).unwrap();
        let their_links = theirs["links"].as_array().unwrap();
        assert_eq!(ours.links.len(), their_links.len(), "{name}");
        for (ours, theirs) in ours.links.iter().zip(their_links.iter().filter_map(Value::as_str)) {
            assert_eq!(without_listed_differences(&ours.url), without_listed_differences(theirs), "{name}");
            links += 1;
            unlike += usize::from(ours.url != theirs);
        }
        let mut surplus = HashMap::<&str, i64>::new();
        ours.text.split_whitespace().for_each(|word| *surplus.entry(word).or_default() += 1);
        for word in theirs["text"].as_str().unwrap().split_whitespace() {
            *surplus.entry(word).or_default() -= 1;
            words += 1;
        }
        extra += surplus.values().filter(|count| **count > 0).sum::<i64>();
        missing -= surplus.values().filter(|count| **count < 0).sum::<i64>();
    }
    println!("{links} links, {unlike} differ; {words} words, {missing} missing, {extra} extra");
    assert!(links > 10_000 && words > 100_000);
    assert!(missing * 100 <= words && extra * 100 < words);
}

#[test]
#[ignore = "needs ../shared, Python and warcio"]
fn archives_give_the_records_and_bodies_that_warcio_finds() {
    let reader = Reader::default();
    for archive in archives() {
        let expected = oracle("html_records.py", &[&archive], b"");
        let found = reader.entries(input::list(&[archive.clone().into()], None)).map(|entry| {
            let mut page = reader.open(entry).unwrap();
            json!({"body": page.read_all().unwrap(), "url": page.response.unwrap().url.unwrap().as_str()})
        });
        assert!(!expected.is_empty() && found.eq(expected.clone()), "{}", archive.display());
        let urls: Vec<_> = expected.iter().map(|record| record["url"].clone()).collect();
        assert_eq!(run(&["extract", archive.to_str().unwrap()]).expect(0).each("url"), urls);
    }
}

#[test]
#[ignore = "needs ../shared, pyspark and Java"]
fn the_spark_job_writes_what_the_command_writes_and_fails_with_a_file() {
    let archives = archives();
    let archives: Vec<_> = archives.iter().map(|path| path.to_str().unwrap()).collect();
    let folder = Folder::new()
        .with("good.txt", archives.join("\r\n"))
        .with("bad.txt", format!("{}\nmissing.warc\n", archives[1]));
    let submit = |list, output| {
        let mut command = Command::new("spark-submit");
        command
            .args(["--master", "local[2]", "--conf", "spark.ui.enabled=false"])
            .env("SPARK_LOCAL_IP", "127.0.0.1");
        command.env("SPARK_LOCAL_HOSTNAME", "localhost").current_dir(folder.path("."));
        command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/spark/extract_warcs.py"));
        feed(command.args(["--command", COMMAND, list, output]), b"")
    };
    submit("good.txt", "good").expect(0);
    let parts = folder.files().into_iter().filter(|name| name.starts_with("good/part-"));
    let written: String = parts.map(|name| folder.read(&name)).collect();
    assert!(written == run(&[&["extract"], &archives[..]].concat()).expect(0).stdout);

    let failed = submit("bad.txt", "bad").expect(1);
    assert!(format!("{failed:?}").contains("missing.warc: normalizer exited with status 2"), "{failed:?}");
    assert!(!folder.path("bad/_SUCCESS").exists());
}

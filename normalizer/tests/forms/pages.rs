//! The encodings of outside test cases and real pages.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use normalizer::presets::{HTML5, WHATWG};
use normalizer::{Doubt, Encoding, EncodingSource, Format, decode};
use normalizer_tests::check::same;
use normalizer_tests::shared;
use serde_json::Value;

use crate::{streamed, streams_alike};

#[test]
#[ignore = "needs ../shared"]
fn html5lib_encodings() {
    let mut count = 0;
    for file in shared::files(&shared::path("html5lib/encoding"), "dat") {
        // The files are in no one encoding, so each byte is read as a character.
        let text = String::from_iter(fs::read(&file).unwrap().into_iter().map(char::from));
        for (number, test) in (1..).zip(text.split("#data\n").skip(1)) {
            let (input, label) = test.split_once("\n#encoding\n").unwrap();
            let bytes = Vec::from_iter(input.chars().map(|byte| byte as u8));
            let (_, decoding) = decode(&bytes, None);
            let found = match decoding.doubt {
                // One page was saved as UTF-8 under its declaration, which is what the test is about.
                Some(Doubt::StaleDeclaration(declared)) => declared,
                // Where nothing decides, the tests expect a browser's default, and we guess.
                _ if decoding.source == EncodingSource::Guess => "windows-1252".parse().unwrap(),
                _ => decoding.encoding,
            };
            assert_eq!(Some(found), Encoding::for_label(label), "{}:{number}", file.display());
            streams_alike(&HTML5.options(), &bytes, &[1, 2, 7, 64]).unwrap();
            count += 1;
        }
    }
    assert_eq!(count, 82);
}

#[test]
#[ignore = "needs ../shared"]
fn reported_encoding_faults() {
    let mut cases: Vec<Value> = shared::json_lines(&shared::path("reports/cases.jsonl"));
    cases.retain(|case| case["input_base64"].is_string());
    assert_eq!(cases.len(), 3);
    for case in cases {
        let bytes = BASE64_STANDARD.decode(case["input_base64"].as_str().unwrap()).unwrap();
        let options = WHATWG.options().format(Format::Tree);
        let (tree, decoding) = options.normalize_bytes(&bytes).unwrap();
        assert_eq!(Some(decoding.encoding), Encoding::for_label(case["encoding"].as_str().unwrap()));
        assert_eq!(tree, case["tree"]);
        assert_eq!(streamed(&options, &bytes, 1).0, tree);
    }
}

/// Each page's name and bytes, and the encoding that it declares or else was served with.
fn pages() -> Vec<(String, Vec<u8>, Option<Encoding>)> {
    let table = fs::read_to_string(shared::path("corpus/SOURCES.tsv")).unwrap();
    let rows = table.lines().map(|line| Vec::from_iter(line.split('\t')));
    let page = |row: Vec<&str>| {
        let encoding = Encoding::for_label(row[6]).or(Encoding::for_label(row[5]));
        (row[0].to_owned(), fs::read(shared::path("corpus").join(row[0])).unwrap(), encoding)
    };
    let pages = Vec::from_iter(
        rows.filter(|row| row[0].starts_with("multilingual/") || row[0].starts_with("legacy/")).map(page),
    );
    assert!(pages.len() > 90);
    pages
}

#[test]
#[ignore = "needs ../shared"]
fn pages_are_read_as_their_sources_say() {
    let mut wrong = Vec::new();
    for (name, bytes, encoding) in pages() {
        // Encodings may differ in name and agree on a page, as KOI8-R and KOI8-U do on Russian.
        let (text, decoding) = decode(&bytes, None);
        if encoding.is_some() && text != decode(&bytes, encoding).0 {
            wrong.push((name.clone(), decoding, encoding));
        }
        let (output, _) = HTML5.options().normalize_bytes(&bytes).unwrap();
        let (again, second) = HTML5.options().normalize_bytes(output.as_bytes()).unwrap();
        assert_eq!(
            (second.encoding, second.source, second.first_error),
            (Encoding::UTF_8, EncodingSource::Declaration, None)
        );
        same(&name, &output, &again).unwrap();
        streams_alike(&HTML5.options(), &bytes, &[1, 7, 4096]).unwrap();
    }
    assert_eq!(wrong, []);
}

#[test]
#[ignore = "needs ../shared"]
fn a_page_gives_the_same_output_however_it_was_saved() {
    let normalized = |bytes: &[u8]| HTML5.options().normalize_bytes(bytes).unwrap().0;
    let mut legacy = 0;
    for (name, bytes, _) in pages() {
        let page = normalized(&bytes);
        let marked = format!("\u{FEFF}{page}");
        let mut files = vec![
            page.replace('\n', "\r\n").into_bytes(),
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for label in ["gb18030", "windows-1252", "windows-1251", "euc-kr"] {
            let declared = page
                .replace(r#"<meta charset="utf-8">"#, &format!("<meta charset={label}>"))
                .replacen("text/html; charset=utf-8", &format!("text/html; charset={label}"), 1);
            let (bytes, _, is_lossy) =
                encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(&declared);
            if !is_lossy && decode(&bytes, None).1.encoding != Encoding::UTF_8 {
                files.push(bytes.into_owned());
                legacy += 1;
            }
        }
        files.iter().for_each(|file| same(&name, &page, &normalized(file)).unwrap());
    }
    assert!(legacy > 100, "{legacy}");
}

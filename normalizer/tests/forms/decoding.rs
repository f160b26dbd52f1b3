//! Which encoding is chosen, and what becomes of the bytes.

use std::borrow::Cow;
use std::io::Write;

use normalizer::Doubt::{BlindGuess, StaleDeclaration};
use normalizer::EncodingSource::{ByteOrderMark, Declaration, Guess, Label};
use normalizer::presets::{HTML5, SAFE};
use normalizer::{Decoding, Encoding, EncodingSource, Event, Format, Limits, Normalizer, decode};
use normalizer_tests::random;

use crate::{streamed, streams_alike};

const MIB: usize = 1 << 20;
/// "Привет, как твои дела сегодня?" in windows-1251.
const RUSSIAN: &[u8] =
    b"\xCF\xF0\xE8\xE2\xE5\xF2, \xEA\xE0\xEA \xF2\xE2\xEE\xE8 \xE4\xE5\xEB\xE0 \xF1\xE5\xE3\xEE\xE4\xED\xFF?";

/// How the bytes are read, which is the same whole and in a stream.
#[track_caller]
fn decoding(options: Normalizer<'_>, bytes: &[u8]) -> Decoding {
    let options = options.format(Format::Tree);
    let (tree, decoding) = options.normalize_bytes(bytes).unwrap();
    for size in if bytes.len() < 10_000 { [1, 2, 7] } else { [1000, 4099, MIB] } {
        let is_alike = streamed(&options, bytes, size) == (tree.clone(), decoding);
        assert!(is_alike, "{:.80} in chunks of {size}", bytes.escape_ascii().to_string());
    }
    decoding
}

#[track_caller]
fn assert_read_as(bytes: &[u8], label: Option<&str>, name: &str, source: EncodingSource) {
    let options = label.map_or(HTML5.options(), |label| HTML5.options().encoding(label.parse().unwrap()));
    let decoding = decoding(options, bytes);
    let start = bytes[..bytes.len().min(80)].escape_ascii();
    assert_eq!((decoding.encoding.name(), decoding.source), (name, source), "{start}");
}

fn encoded(text: &str, label: &str) -> Vec<u8> {
    encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(text).0.into_owned()
}

#[test]
fn the_standards_order_decides() {
    let rows: &[(&[u8], _, _, _)] = &[
        (b"\xEF\xBB\xBF<meta charset=koi8-r>", Some("big5"), "UTF-8", ByteOrderMark),
        (b"\xFF\xFEa\0", Some("big5"), "UTF-16LE", ByteOrderMark),
        (b"\xFE\xFF\0a", None, "UTF-16BE", ByteOrderMark),
        (b"\xEF\xBB", Some("latin1"), "windows-1252", Label),
        (b"<meta charset=koi8-r>", Some("big5"), "Big5", Label),
        (b"a\0", Some("utf-16"), "UTF-16LE", Label),
        (b"<meta charset=koi8-r>\xC3\xA9\xC4", None, "KOI8-R", Declaration),
        (b"<META HTTP-EQUIV=content-type CONTENT='a; CHARSET = \"GB2312\"'>", None, "GBK", Declaration),
        (b"<meta charset=bogus><meta charset=big5><meta charset=gbk>", None, "Big5", Declaration),
        (b"<meta charset=utf-16>", None, "UTF-8", Declaration),
        (b"<meta charset=x-user-defined>", None, "windows-1252", Declaration),
        (b"<title>\x1B$B$\"\x1B(B</title><meta charset=iso-2022-jp>", None, "ISO-2022-JP", Declaration),
        (b"<?xml version='1.0' encoding='ISO-8859-2'?>\xB1", None, "ISO-8859-2", Declaration),
        (b"<script>'<meta charset=big5>'</script><meta charset=gbk>", None, "GBK", Declaration),
        (b"<script>'<meta charset=big5>'</script>\xA4\x40", None, "Big5", Declaration),
        (b"<script>'<meta charset=big5>'</script>\xC3\xA9", None, "UTF-8", Guess),
        (b"<!--<meta charset=big5>--><meta content='charset=big5'>", None, "UTF-8", Guess),
        (b"<meta charset=iso-2022-kr>a", None, "UTF-8", Guess),
        (b"", None, "UTF-8", Guess),
        (b"caf\xC3\xA9", None, "UTF-8", Guess),
        (b"<p>Le caf\xE9 est ferm\xE9", None, "windows-1252", Guess),
        (RUSSIAN, None, "windows-1251", Guess),
    ];
    rows.iter().for_each(|&(bytes, label, name, source)| assert_read_as(bytes, label, name, source));
}

#[test]
fn utf_8_that_is_cut_inside_its_last_character_is_still_utf_8() {
    let (text, decoding) = decode(b"Gr\xC3\xBC\xC3\x9Fe \xF0\x9F\x98", None);
    assert_eq!((&*text, decoding.first_error), ("Grüße \u{FFFD}", Some(8)));
    assert_eq!(decode(b"<html lang=fr>caf\xE9", None).0, "<html lang=fr>café");
}

#[test]
fn the_language_guides_the_guess() {
    let rows = [
        ("<html lang=hu><p>Az erő és a fűrész", "windows-1250"),
        ("<html lang=en><p>Home » News, £5, ½ cup", "windows-1252"),
        ("<!DOCTYPE html><HTML LANG=' EN_gb '><p>Only £5", "windows-1252"),
        ("<html xml:lang=pt-BR><p>Só £5", "windows-1252"),
        ("<title>£5</title><body lang=en-US>", "windows-1252"),
        ("<html lang={{lang}}><p lang=en>Only £5", "windows-1252"),
        ("<html lang=tr><p>Kış", "windows-1254"),
        ("<html lang=lt><p>Ačiū", "windows-1257"),
        ("<html lang=zh-Hant-HK><p>中文", "big5"),
        ("<html lang=zh><p>中文", "gbk"),
        ("<html lang=ja><p>東京", "euc-jp"),
        ("<html lang=en><p>Привет, как твои дела сегодня?", "windows-1251"),
    ];
    for (page, label) in rows {
        let bytes = encoded(page, label);
        assert_eq!(decode(&bytes, None).0, page);
        assert_eq!(decoding(HTML5.options(), &bytes).doubt, None, "{page}");
    }
}

#[test]
fn the_address_guides_the_guess_if_it_names_a_country() {
    let rows = [
        ("https://shop.example.co.uk/a.pl", "<p>Only £5"),
        ("HTTP://me:a.pl@EXAMPLE.UK.:8080?a.pl", "<p>Only £5"),
        ("https://example.edu", "<p>Only £5"),
        ("https://example.pl/", "<html lang=en><p>Only Ł5"),
        ("https://example.com/", "<html lang=en><p>Only £5"),
    ];
    for (address, page) in rows {
        let bytes = page.replace(['£', 'Ł'], "\u{A3}").chars().map(|letter| letter as u8).collect::<Vec<_>>();
        let options = HTML5.options().address(address);
        assert_eq!(options.decode(&bytes).0, page, "{address}");
        assert_eq!(decoding(options, &bytes).doubt, None, "{address}");
    }
}

#[test]
fn a_guess_without_a_country_is_in_doubt() {
    let addresses = [
        "",
        "a.uk",
        "https://example.com/a.uk",
        "http://192.0.2.10/",
        "http://[::1]/",
        "http://db/",
        "http://a.рф/",
    ];
    for address in addresses {
        let doubt =
            decoding(HTML5.options().address(address), b"<html lang=xx><p>\xC3\xA9<i lang=en>\xA35").doubt;
        assert_eq!(doubt, Some(BlindGuess { offset: 30, byte: 0xA3 }), "{address}");
    }
    for sure in [&b"a"[..], b"caf\xC3\xA9", b"<meta charset=latin1>\xA3", b"<meta charset=latin1>a"] {
        assert_eq!(decoding(HTML5.options(), sure).doubt, None, "{}", sure.escape_ascii());
    }
}

#[test]
fn well_formed_utf_8_wins_over_a_stale_declaration() {
    let long = "これは日本語で書かれた文章です。";
    let rows = [
        ("iso-8859-1", "café"),
        ("koi8-r", long),
        ("gb2312", "中文字"),
        ("shift_jis", long),
        ("iso-2022-jp", "é"),
    ];
    for (label, text) in rows {
        let page = format!("<meta charset={label}><p>{text}</p>");
        for options in [HTML5.options(), SAFE.options()] {
            let read = decoding(options, page.as_bytes());
            let stale = StaleDeclaration(label.parse().unwrap());
            assert_eq!((read.encoding, read.doubt), (Encoding::UTF_8, Some(stale)), "{page}");
        }
        let served = decoding(HTML5.options().transport_encoding(label.parse().unwrap()), page.as_bytes());
        assert_eq!((served.source, served.doubt), (Label, None), "{page}");
    }
}

#[test]
fn a_true_declaration_holds_though_some_bytes_look_like_utf_8() {
    for (label, name, text) in [("gbk", "GBK", "茅"), ("euc-kr", "EUC-KR", "치"), ("euc-jp", "EUC-JP", "辿")]
    {
        let bytes = encoded(&format!("<meta charset={label}><p>{text}"), label);
        assert!(str::from_utf8(&bytes).is_ok(), "{text}");
        assert_read_as(&bytes, None, name, Declaration);
    }
    let pasted = ["<meta charset=latin1>".as_bytes(), "é".repeat(5_000).as_bytes(), b"\xE9"].concat();
    assert_read_as(&pasted, None, "windows-1252", Declaration);
}

#[test]
fn a_declaration_counts_anywhere_in_the_head_and_early_in_the_body() {
    let after =
        |start: &str, len, end: &str| [start, &"x".repeat(len), end, "<meta charset=koi8-r>"].concat();
    assert_read_as(
        after("<title>e</title><style>", 2 * MIB, "</style>").as_bytes(),
        None,
        "KOI8-R",
        Declaration,
    );
    assert_read_as(after("<style>", 4 * MIB, "</style>").as_bytes(), None, "UTF-8", Guess);
    assert_read_as(after("<p>", 1020, "").as_bytes(), None, "KOI8-R", Declaration);
    assert_read_as(after("<p><head><p>", 2000, "").as_bytes(), None, "KOI8-R", Declaration);
    assert_read_as(after("<head></head><p>", 2000, "").as_bytes(), None, "UTF-8", Guess);
    assert_read_as(after("<p>", 1021, "").as_bytes(), None, "UTF-8", Guess);
}

#[test]
fn the_guess_waits_for_evidence_however_late_it_begins() {
    let ascii = "<p>text".repeat(MIB).into_bytes();
    assert_read_as(&[&ascii[..5 * MIB], RUSSIAN].concat(), None, "windows-1251", Guess);
    assert_read_as(&[b"\xA9", &ascii[..MIB / 2], RUSSIAN].concat(), None, "windows-1251", Guess);
}

#[test]
fn a_stream_holds_bytes_only_while_their_encoding_is_open() {
    let ascii = "<p>text".repeat(300_000);
    let waiting = |parts: &[&[u8]]| {
        let mut stream = SAFE.options().stream(Vec::new());
        parts.iter().for_each(|part| stream.write_all(part).unwrap());
        stream.write_all(b"<p>end").unwrap();
        !stream.get_ref().ends_with(b"<p>end")
    };
    assert!(!waiting(&[]));
    assert!(!waiting(&[b"<meta charset=utf-8>\xC3\xA9"]));
    assert!(!waiting(&[b"<meta charset=latin1>\xE9."]));
    assert!(!waiting(&[&ascii.as_bytes()[..1400], "é".repeat(16).as_bytes()]));
    assert!(waiting(&[ascii.as_bytes(), b"\xE9"]));
    assert!(!waiting(&[b"<p>\xE9", ascii.as_bytes()]));
    assert!(!waiting(&[b"<p>\x1B", ascii.as_bytes()]));
}

#[test]
fn malformed_sequences_are_replaced_and_the_first_is_located() {
    let rows: &[(&str, &[u8], _, _)] = &[
        ("utf-8", b"a\xEF\xBF\xBDb", "a\u{FFFD}b", None),
        ("utf-8", b"\xC3\xA9\xC0\xBCb\xFF", "é\u{FFFD}\u{FFFD}b\u{FFFD}", Some(2)),
        ("utf-8", b"\xEF\xBB\xBFa\xED\xA0\x80", "a\u{FFFD}\u{FFFD}\u{FFFD}", Some(4)),
        ("utf-8", b"ab\xF0\x9F\x98", "ab\u{FFFD}", Some(2)),
        ("utf-8", b"a\xE2\x82b", "a\u{FFFD}b", Some(1)),
        ("utf-16le", b"a\0\0\xD8b\0c", "a\u{FFFD}b\u{FFFD}", Some(2)),
        ("gb18030", b"a\x81\x30\x81z", "a\u{FFFD}0亃", Some(1)),
        ("shift_jis", b"\x82\xA0\x82", "あ\u{FFFD}", Some(2)),
    ];
    for &(label, bytes, text, first_error) in rows {
        let options = SAFE.options().encoding(label.parse().unwrap());
        let (output, decoding) = options.normalize_bytes(bytes).unwrap();
        assert_eq!((output.as_str(), decoding.first_error), (text, first_error));
        assert_eq!(streamed(&options, bytes, 1), (output, decoding));
    }
}

#[test]
fn random_bytes_decode_alike_whole_streamed_and_by_encoding_rs() {
    let pieces: Vec<&[u8]> = b"a|<p>|<|0| |\r\n|\0|\x1B$B|\x1B(B|\x0E|\xEF\xBB\xBF|\xFF\xFE|\xFE|\xC3\xA9|\xF0\x9F\x98\x80|\xE2|\x82|\x81|\xD8|\
        <meta charset=gb18030>|<meta charset=iso-2022-jp>|<meta charset=utf-8>|<meta charset=euc-jp>|<script>|</script>|<p lang=hu>"
        .split(|&byte| byte == b'|')
        .collect();
    for seed in random::seeds(3000) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let bytes = Vec::from_iter((0..rng.u8(..40)).map(|_| random::pick(&mut rng, &pieces))).concat();
        let options = if rng.bool() { HTML5.options() } else { HTML5.options().context("body") };
        let (text, decoding) = options.decode(&bytes);
        let encoding = encoding_rs::Encoding::for_label(decoding.encoding.name().as_bytes()).unwrap();
        let (expected, _, has_errors) = encoding.decode(&bytes);
        assert_eq!((&text, decoding.first_error.is_some()), (&expected, has_errors), "seed {seed}");
        let whole = options.normalize_bytes(&bytes).unwrap();
        for size in [1, 2, 3, 7, 64] {
            assert_eq!(streamed(&options, &bytes, size), whole, "seed {seed} in chunks of {size}");
        }
    }
}

#[test]
fn valid_utf_8_and_ascii_are_not_copied() {
    for bytes in ["é", "\u{FEFF}é", "<meta charset=utf-8>é", "<meta charset=latin1>a"].map(str::as_bytes) {
        assert!(matches!(decode(bytes, None).0, Cow::Borrowed(_)), "{}", bytes.escape_ascii());
    }
}

#[test]
fn a_string_may_begin_with_a_byte_order_mark() {
    for page in ["", "<!DOCTYPE html><p><table>", " a", "\n<title>a"] {
        let marked = format!("\u{FEFF}{page}");
        for options in [HTML5.options(), SAFE.options(), HTML5.options().context("script")] {
            let expected = options.normalize(page).unwrap();
            assert_eq!(options.normalize(&marked).unwrap(), expected);
            let mut stream = options.stream(Vec::new());
            marked.split("").for_each(|piece| stream.feed(piece).unwrap());
            stream.finish().unwrap();
            assert_eq!(stream.into_inner(), expected.as_bytes());
        }
    }
    assert_eq!(SAFE.options().lint("\u{FEFF}</i>").unwrap()[0].span, 3..7);
}

#[test]
fn output_never_begins_with_what_reads_as_a_byte_order_mark() {
    let input = "&#xfeff;a&#xfeff;";
    assert_eq!(SAFE.normalize(input).unwrap(), "&#xFEFF;a\u{FEFF}");
    assert_eq!(streamed(&SAFE.options(), input.as_bytes(), 1).0, "&#xFEFF;a\u{FEFF}");
    streams_alike(&SAFE.options(), input.as_bytes(), &[9]).unwrap();
}

#[test]
fn each_document_of_a_stream_is_read_afresh() {
    let mut stream = HTML5.options().limits(Limits { depth: 4, ..Limits::default() }).stream(Vec::new());
    stream.feed_bytes(b"<meta charset=koi8-r><i><i><i><i><i>\xC4").unwrap_err();
    stream.get_mut().clear();
    stream.feed_bytes(b"\xFF\xFE\xE9\0").unwrap();
    stream.finish().unwrap();
    stream.feed("é").unwrap();
    stream.finish().unwrap();
    assert_eq!(
        String::from_utf8(stream.into_inner()).unwrap(),
        r#"<html><head><meta charset="utf-8"></head><body>é</body></html><html><head></head><body>é</body></html>"#
    );
}

#[test]
fn an_event_stream_takes_bytes() {
    let mut text = String::new();
    let mut stream = HTML5.options().event_stream(|event: Event<'_>| {
        if let Event::Text(piece) = event {
            text += &piece.text();
        }
    });
    std::io::copy(&mut &RUSSIAN[..], &mut stream).unwrap();
    assert_eq!(stream.finish_bytes().unwrap().source, Guess);
    drop(stream);
    assert_eq!(text, "Привет, как твои дела сегодня?");
}

#[test]
fn an_unknown_label_is_an_error_that_quotes_it() {
    assert!(
        "utf-9\n".parse::<Encoding>().unwrap_err().to_string().starts_with(r#"unknown encoding "utf-9\n""#)
    );
}

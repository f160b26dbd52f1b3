//! The guess: one call to `chardetng`, which is told the page's country.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use super::Encoding;

/// How many bytes above ASCII the detector sees. It is a hundred times slower than the rest of the pipeline.
pub const ENOUGH: usize = 256;
/// How much it sees of each end of a run of ASCII. It scores pairs of bytes, and the case before them.
pub const MARGIN: usize = 2;

/// A top-level domain for each family of encodings that the detector knows, and the languages written in it.
const COUNTRIES: [(&str, &str); 17] = [
    ("uk", "af br ca cy da de en es eu fi fr ga gd gl id it lb ms nb nl nn no pt sq sv sw tl"),
    ("is", "is fo"),
    ("cz", "cs sk hr ro"),
    ("pl", "pl hu sl"),
    ("ba", "bs sr"),
    ("ru", "ru uk be bg mk kk ky mn tg"),
    ("lt", "lt lv et"),
    ("gr", "el"),
    ("tr", "tr az"),
    ("il", "he iw yi"),
    ("sa", "ar fa ur ps"),
    ("vn", "vi"),
    ("th", "th"),
    ("jp", "ja"),
    ("kr", "ko"),
    ("tw", "zh-tw zh-hk zh-mo zh-hant"),
    ("cn", "zh"),
];

/// The top-level domain of a URL, if it tells the detector anything.
pub fn country_of_address(url: &str) -> Option<String> {
    let authority = url.split_once("//")?.1.split(['/', '\\', '?', '#']).next()?;
    let host = authority.rsplit('@').next()?.split(':').next()?.trim_end_matches('.');
    let domain = host.rsplit_once('.')?.1.to_ascii_lowercase();
    let is_name = domain.is_ascii() && domain.starts_with(char::is_alphabetic);
    (is_name && EncodingDetector::tld_may_affect_guess(Some(domain.as_bytes()))).then_some(domain)
}

/// A country that writes the language of a tag such as `pt-BR`.
pub fn country_of_language(tag: &str) -> Option<&'static str> {
    let tag = tag.trim_ascii().to_ascii_lowercase().replace('_', "-");
    let is_tag =
        |language| tag.strip_prefix(language).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    COUNTRIES.iter().find(|(_, languages)| languages.split(' ').any(is_tag)).map(|&(country, _)| country)
}

/// The legacy encoding of bytes that come after `lead`, which is ASCII.
pub fn guess(lead: &[u8], mut bytes: &[u8], is_last: bool, country: Option<&str>) -> Encoding {
    let mut sample = lead.to_vec();
    for _ in 0..ENOUGH {
        let (ascii, rest) = bytes.split_at(encoding_rs::Encoding::ascii_valid_up_to(bytes));
        let (start, end) = ascii.split_at(ascii.len().min(MARGIN));
        let other;
        (other, bytes) = rest.split_at(rest.len().min(1));
        sample.extend(start.iter().chain(&end[end.len().saturating_sub(MARGIN)..]).chain(other));
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, is_last);
    Encoding(detector.guess(country.map(str::as_bytes), Utf8Detection::Deny))
}

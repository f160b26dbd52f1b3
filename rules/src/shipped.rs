//! The rules files that come with the project, which `extends NAME` refers to.

const FILES: [(&str, &str); 7] = [
    ("defaults", include_str!("../defaults.rules")),
    ("elements", include_str!("../elements.rules")),
    ("whatwg", include_str!("../whatwg.rules")),
    ("html5", include_str!("../html5.rules")),
    ("strict", include_str!("../strict.rules")),
    ("safe", include_str!("../safe.rules")),
    ("classic", include_str!("../classic.rules")),
];

/// The names of the shipped files.
pub fn names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(name, _)| *name)
}

/// The text of a shipped file.
///
/// ```
/// assert!(normalizer_rules::shipped::source("html5").unwrap().contains("extends whatwg"));
/// ```
pub fn source(name: &str) -> Option<&'static str> {
    FILES.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}

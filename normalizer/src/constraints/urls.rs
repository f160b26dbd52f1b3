//! The schemes of the URLs in an attribute, read as a browser reads them.

use normalizer_rules::tables::{Schemes, Tables, UrlForm};

/// Whether a value passes in each form whose bit is in `forms`. Without any, it is one URL.
pub fn allows(tables: &Tables, rule: &Schemes, forms: u8, value: &str) -> bool {
    if forms <= UrlForm::OneUrl.bit() {
        return allows_as(tables, rule, UrlForm::OneUrl, value);
    }
    UrlForm::ALL.into_iter().all(|form| forms & form.bit() == 0 || allows_as(tables, rule, form, value))
}

fn allows_as(tables: &Tables, rule: &Schemes, form: UrlForm, value: &str) -> bool {
    let schemes = tables.policy.attributes.schemes.part(rule.names);
    let is_allowed = |url: &str| match scheme(url) {
        None => rule.relative,
        Some(found) => schemes.iter().any(|&known| found.clone().eq(tables.bytes(known).iter().copied())),
    };
    match form {
        UrlForm::OneUrl => is_allowed(value),
        UrlForm::SpacedUrls => value.split_ascii_whitespace().all(is_allowed),
        UrlForm::Srcset => candidates(value).all(is_allowed),
        UrlForm::Steps => value.split(';').filter(|step| !step.trim_ascii().is_empty()).all(is_allowed),
        UrlForm::Refresh => refresh_target(value).is_none_or(is_allowed),
        // An escape could spell `url(` or a scheme, and paint and references never need one.
        UrlForm::Css if value.contains('\\') => false,
        UrlForm::Css => value.to_ascii_lowercase().split("url(").skip(1).map(unquoted).all(is_allowed),
    }
}

fn unquoted(url: &str) -> &str {
    url.trim_ascii_start().trim_start_matches(['"', '\''])
}

/// The URL after the delay of a refresh, if there is one.
/// <https://html.spec.whatwg.org/multipage/semantics.html#shared-declarative-refresh-steps>
fn refresh_target(value: &str) -> Option<&str> {
    let is_separator = |c: char| c.is_whitespace() || c == ';' || c == ',';
    let rest = value.trim_start().split_once(is_separator)?.1.trim_start_matches(is_separator);
    let labelled = rest.split_once('=').filter(|(label, _)| label.trim_end().eq_ignore_ascii_case("url"));
    Some(unquoted(labelled.map_or(rest, |(_, url)| url.trim_start()))).filter(|url| !url.is_empty())
}

/// The scheme in lower case, or `None` for a relative URL. Browsers skip some control characters and old
/// ones skip more, so this skips them all.
fn scheme(url: &str) -> Option<impl Iterator<Item = u8> + Clone> {
    let url = &url.as_bytes()[url.bytes().take_while(|&byte| byte <= b' ').count()..];
    let colon = url.iter().position(|&byte| {
        !(byte.is_ascii_alphanumeric() || byte.is_ascii_control() || matches!(byte, b'+' | b'-' | b'.'))
    })?;
    let letters = url[..colon].iter().filter(|byte| !byte.is_ascii_control()).map(u8::to_ascii_lowercase);
    (url[colon] == b':' && url[0].is_ascii_alphabetic()).then_some(letters)
}

/// The URLs of a `srcset`. A URL may hold commas; the descriptors after it end at one.
/// <https://html.spec.whatwg.org/multipage/images.html#parse-a-srcset-attribute>
fn candidates(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == ',');
        let (url, after) = rest.split_at(rest.find(|c: char| c.is_ascii_whitespace()).unwrap_or(rest.len()));
        let mut in_parentheses = false;
        let ends_descriptors = |c: char| {
            in_parentheses = c == '(' || in_parentheses && c != ')';
            c == ',' && !in_parentheses
        };
        rest = if url.ends_with(',') {
            after
        } else {
            after.find(ends_descriptors).map_or("", |comma| &after[comma..])
        };
        (!url.is_empty()).then_some(url)
    })
}

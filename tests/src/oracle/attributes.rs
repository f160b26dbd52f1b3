//! Which attributes a policy leaves an element.

use std::collections::BTreeMap;

use super::Oracle;
use super::select::List;
use crate::tree::Element;

/// The lines about attributes, in the order in which they are tried. A name may be a prefix, as `data-*` is.
#[derive(Default)]
pub struct Lines {
    pub kept: Vec<(List, Vec<String>)>,
    pub schemes: Vec<(List, String, Vec<String>)>,
    pub set: Vec<(List, String, String)>,
    /// The attributes that hold URLs, each with the word for how it does.
    pub urls: Vec<(List, String, String)>,
    pub unsafe_names: Vec<String>,
    pub default_schemes: Option<Vec<String>>,
}

impl Oracle {
    /// The attributes that `keeps`, `schemes` and `set` leave.
    pub(super) fn written(&self, element: &Element) -> BTreeMap<String, String> {
        let lines = &self.attributes;
        let kept = Vec::from_iter(lines.kept.iter().filter(|(list, _)| self.has(list, element)));
        let keeps_all = kept.is_empty() && self.allowed.is_empty();
        let set = lines.set.iter().rev().filter(|(list, ..)| self.has(list, element));
        let set = BTreeMap::from_iter(set.map(|(_, name, value)| (name.clone(), value.clone())));
        let attributes = element.attributes.clone().into_iter().chain(set.clone()).collect();
        let assigned = Element { attributes, ..element.clone() };
        let mut written = element.attributes.clone();
        written.retain(|name, value| {
            let name = name.replace(' ', ":");
            let is_unsafe = lines.unsafe_names.iter().any(|pattern| covers(pattern, &name));
            let keeps = |kept: &String| if is_unsafe { *kept == name } else { covers(kept, &name) };
            (keeps_all || kept.iter().flat_map(|(_, names)| names).any(keeps))
                && self.has_good_urls(element, &assigned, &name, value)
        });
        written.extend(set);
        written
    }

    /// `assigned` is the element as `set` changes it.
    fn has_good_urls(&self, element: &Element, assigned: &Element, name: &str, value: &str) -> bool {
        let lines = &self.attributes;
        let is_about = |list, pattern, element| covers(pattern, name) && self.has(list, element);
        let holding = (lines.urls.iter()).filter(|(list, pattern, _)| {
            is_about(list, pattern, element) || is_about(list, pattern, assigned)
        });
        let forms = Vec::from_iter(holding.map(|(.., form)| &**form));
        let own = lines.schemes.iter().find(|(list, pattern, _)| is_about(list, pattern, element));
        let default =
            lines.default_schemes.as_ref().filter(|_| !forms.is_empty() && !self.allowed.is_empty());
        let forms = if forms.is_empty() { vec!["urls"] } else { forms };
        let mut urls = forms.into_iter().flat_map(|form| match form {
            "url_lists" => value.split_ascii_whitespace().collect(),
            "srcsets" => candidates(value),
            "steps" => value.split(';').filter(|step| !step.trim_ascii().is_empty()).collect(),
            "refresh" => Vec::from_iter(destination(value)),
            "css" => value.split("url(").skip(1).collect(),
            _ => vec![value],
        });
        let schemes = own.map(|(.., schemes)| schemes).or(default);
        schemes.is_none_or(|schemes| urls.all(|url| schemes.contains(&scheme(url))))
    }
}

fn covers(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}

/// The URL of a refresh, which follows the delay, a separator and perhaps `url=`.
fn destination(refresh: &str) -> Option<&str> {
    let separators = [' ', ';', ','];
    let rest = refresh.trim_start().split_once(separators)?.1.trim_start_matches(separators);
    Some(rest.strip_prefix("url=").unwrap_or(rest)).filter(|url| !url.is_empty())
}

/// The URLs of a `srcset`. A comma ends a candidate, unless it is in the middle of the URL.
fn candidates(srcset: &str) -> Vec<&str> {
    let (mut urls, mut expects_url) = (Vec::new(), true);
    for word in srcset.split_ascii_whitespace() {
        let rest = if expects_url { Some(word) } else { word.split_once(',').map(|(_, rest)| rest) };
        urls.extend(rest.map(|rest| rest.trim_matches(',')).filter(|url| !url.is_empty()));
        expects_url = word.ends_with(',');
    }
    urls
}

/// A URL's scheme as the URL standard reads it, or `relative`.
fn scheme(url: &str) -> String {
    let url = url.trim_start_matches(|c| c <= ' ').replace(['\t', '\n', '\r'], "").to_ascii_lowercase();
    let is_scheme = |name: &&str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    url.split_once(':').map(|(name, _)| name).filter(is_scheme).unwrap_or("relative").to_owned()
}

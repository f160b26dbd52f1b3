//! What a page says about itself in `html`, `meta`, `link`, `base` and JSON-LD.

use std::collections::BTreeMap;

use normalizer::Element;

use super::Extract;
use crate::words::one_line;

#[derive(Default)]
pub(super) struct Metadata {
    pub base: Option<String>,
    lang: Option<String>,
    default_lang: Option<String>,
    description: Option<String>,
    keywords: Option<String>,
    robots: Option<String>,
    canonical: Option<String>,
    open_graph: BTreeMap<String, String>,
    json_ld: Vec<serde_json::Value>,
}

impl Metadata {
    pub fn html(&mut self, element: &Element<'_>) {
        keep_first(&mut self.lang, element, "lang");
        keep_first(&mut self.default_lang, element, "xml:lang");
    }

    pub fn base(&mut self, element: &Element<'_>) {
        if self.base.is_none() {
            self.base = element.attribute("href").map(String::from);
        }
    }

    pub fn link(&mut self, element: &Element<'_>) {
        let is_canonical =
            |rel: &str| rel.split_ascii_whitespace().any(|kind| kind.eq_ignore_ascii_case("canonical"));
        if self.canonical.is_none() && element.attribute("rel").is_some_and(|rel| is_canonical(&rel)) {
            self.canonical = element.attribute("href").map(|href| href.trim_ascii().to_owned());
        }
    }

    pub fn json_ld(&mut self, source: &str) {
        self.json_ld.extend(serde_json::from_str(source));
    }

    pub fn meta(&mut self, element: &Element<'_>) {
        let property = element.attribute("property").or_else(|| element.attribute("name"));
        if let Some(property) = property.filter(|property| property.starts_with("og:"))
            && let Some(content) = element.attribute("content")
        {
            self.open_graph.entry(property.into()).or_insert_with(|| one_line(&content));
        }
        let Some(name) = element.attribute("name").or_else(|| element.attribute("http-equiv")) else {
            return;
        };
        let is = |known: &str| name.trim_ascii().eq_ignore_ascii_case(known);
        if is("description") {
            keep_first(&mut self.description, element, "content");
        } else if is("content-language") {
            keep_first(&mut self.default_lang, element, "content");
        } else if is("keywords") {
            add_to_list(&mut self.keywords, element);
        } else if is("robots") {
            add_to_list(&mut self.robots, element);
        }
    }
}

impl From<Metadata> for Extract {
    fn from(metadata: Metadata) -> Self {
        let Metadata {
            lang,
            default_lang,
            description,
            keywords,
            robots,
            canonical,
            open_graph,
            json_ld,
            ..
        } = metadata;
        Self {
            lang: lang.or(default_lang),
            description,
            keywords,
            robots,
            canonical,
            open_graph,
            json_ld,
            ..Self::default()
        }
    }
}

pub(super) fn is_json_ld(script: &Element<'_>) -> bool {
    script.attribute("type").is_some_and(|kind| kind.trim_ascii().eq_ignore_ascii_case("application/ld+json"))
}

fn keep_first(field: &mut Option<String>, element: &Element<'_>, attribute: &str) {
    if field.is_none() {
        *field = element.attribute(attribute).map(|value| one_line(&value));
    }
}

fn add_to_list(list: &mut Option<String>, element: &Element<'_>) {
    let Some(content) = element.attribute("content").map(|content| one_line(&content)) else { return };
    let list = list.get_or_insert_default();
    if !list.is_empty() && !content.is_empty() {
        list.push_str(", ");
    }
    list.push_str(&content);
}

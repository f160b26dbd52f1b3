//! What a page says about itself in `html`, `meta`, `link` and `base`.

use normalizer::Element;

use super::Extract;
use super::prose::one_line;

#[derive(Default)]
pub(super) struct Metadata {
    pub base: Option<String>,
    lang: Option<String>,
    default_lang: Option<String>,
    description: Option<String>,
    keywords: Option<String>,
    robots: Option<String>,
    canonical: Option<String>,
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

    pub fn meta(&mut self, element: &Element<'_>) {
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
        let Metadata { lang, default_lang, description, keywords, robots, canonical, .. } = metadata;
        Self { lang: lang.or(default_lang), description, keywords, robots, canonical, ..Self::default() }
    }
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

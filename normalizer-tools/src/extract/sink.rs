//! Sorts the events of a page into its text, headings and links.

use normalizer::{Element, Event, Meanings, Namespace, Role, Sink};

use super::budget::{Budget, json_size};
use super::metadata::Metadata;
use super::prose::{Prose, one_line};
use super::{Extract, Link};

/// Fields that hold a depth say which open element they belong to.
#[derive(Default)]
pub(super) struct Collector {
    budget: Budget,
    depth: usize,
    prose: Prose,
    metadata: Metadata,
    title: Option<Prose>,
    headings: Vec<String>,
    links: Vec<Link>,
    /// The open elements whose content a reader does not see, outermost first.
    concealing: Vec<usize>,
    /// Nothing in a template is part of the page.
    in_template: Option<usize>,
    in_title: Option<usize>,
    in_preformatted: Option<usize>,
    heading: Option<Capture>,
    link: Option<Capture>,
    /// The index of the open link, which need not be the last: it may hold an image map.
    link_index: usize,
    /// The text of an open link that is itself concealed, such as one in a folded menu.
    concealed_link: Prose,
    /// The `alt` texts within the open link.
    alts: Prose,
}

/// An open element whose text is wanted. One of the same kind inside it ends it, so no text is kept twice.
struct Capture {
    depth: usize,
    /// Where its text starts in the page's; `None` if it is concealed.
    start: Option<usize>,
}

impl Sink for Collector {
    #[inline]
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Start(element) => self.start(&element),
            Event::End(element) => self.end(&element),
            Event::LateAttributes(element) if element.name() == "html" => self.metadata.html(&element),
            Event::Text(text) => match &mut self.title {
                Some(title) if self.in_title.is_some() => title.push(&text.text()),
                _ if !self.concealing.is_empty() => {
                    if self.is_seen_in_link() {
                        self.concealed_link.push(&text.text());
                    }
                }
                _ if self.in_preformatted.is_some() => self.prose.push_verbatim(&text.text()),
                _ => self.prose.push(&text.text()),
            },
            _ => {}
        }
    }
}

impl Collector {
    pub fn new(budget: Budget) -> Self {
        Self { budget, ..Self::default() }
    }

    /// The page with its links still unresolved, its `<base>`, and what the links have left of the budget.
    pub fn finish(mut self) -> (Extract, Option<String>, Budget) {
        let base = self.metadata.base.take();
        let title = self.title.map(|title| title.text);
        (
            Extract {
                title,
                headings: self.headings,
                text: self.prose.text,
                links: self.links,
                ..self.metadata.into()
            },
            base,
            self.budget,
        )
    }

    fn start(&mut self, element: &Element<'_>) {
        self.depth += 1;
        if self.in_template.is_some() {
            return;
        }
        let html_name = (element.namespace() == Namespace::Html).then(|| element.name());
        if element.is(Role::Unrendered) || !element.meanings(Meanings::HIDDEN).is_empty() {
            self.concealing.push(self.depth);
        }
        self.separate(element);
        if element.is(Role::Preformatted) {
            self.in_preformatted.get_or_insert(self.depth);
        }
        match html_name.unwrap_or_default().as_bytes() {
            b"a" => self.open_link(element),
            b"area" => {
                let link = self.link_of(element);
                self.links.extend(link.map(|link| Link { text: alt(element), ..link }));
            }
            b"img" if self.is_seen_in_link() => {
                self.alts.push(" ");
                self.alts.push(&alt(element));
            }
            [b'h', b'1'..=b'6'] if self.concealing.is_empty() => {
                self.close_heading();
                self.heading = Some(self.capture());
            }
            b"title" if self.title.is_none() => {
                (self.title, self.in_title) = (Some(Prose::default()), Some(self.depth))
            }
            b"template" => {
                self.in_template = Some(self.depth);
                self.concealing.push(self.depth);
            }
            b"html" => self.metadata.html(element),
            b"base" => self.metadata.base(element),
            b"link" => self.metadata.link(element),
            b"meta" => self.metadata.meta(element),
            _ => {}
        }
    }

    fn end(&mut self, element: &Element<'_>) {
        let depth = self.depth;
        self.depth -= 1;
        self.separate(element);
        for open in [&mut self.in_template, &mut self.in_title, &mut self.in_preformatted] {
            open.take_if(|open| *open == depth);
        }
        if self.link.as_ref().is_some_and(|link| link.depth == depth) {
            self.close_link();
        }
        if self.heading.as_ref().is_some_and(|heading| heading.depth == depth) {
            self.close_heading();
        }
        while self.concealing.pop_if(|concealing| *concealing == depth).is_some() {}
    }

    fn separate(&mut self, element: &Element<'_>) {
        if element.is(Role::BreaksLine) {
            if self.concealing.is_empty() {
                self.prose.break_line();
            } else if self.is_seen_in_link() {
                self.concealed_link.break_line();
            }
        }
    }

    /// Whether a link is open, and nothing inside it conceals what comes now.
    fn is_seen_in_link(&self) -> bool {
        self.link.as_ref().is_some_and(|link| self.concealing.last().is_none_or(|depth| *depth <= link.depth))
    }

    fn capture(&self) -> Capture {
        Capture { depth: self.depth, start: self.concealing.is_empty().then_some(self.prose.text.len()) }
    }

    fn captured(&self, capture: &Capture) -> String {
        one_line(capture.start.map_or(&self.concealed_link.text, |start| &self.prose.text[start..]))
    }

    /// `None` without an `href`, and for every link once the budget is spent.
    fn link_of(&mut self, element: &Element<'_>) -> Option<Link> {
        self.budget.check().ok()?;
        let url = element.attribute("href")?.trim_ascii().to_owned();
        let rel = element.attribute("rel").map(|rel| one_line(&rel)).unwrap_or_default();
        self.budget.spend(size_of::<Link>() + json_size(&url) + json_size(&rel));
        Some(Link { url, text: String::new(), rel })
    }

    fn open_link(&mut self, element: &Element<'_>) {
        if let Some(link) = self.link_of(element) {
            self.close_link();
            self.link_index = self.links.len();
            self.links.push(link);
            self.link = Some(self.capture());
        }
    }

    fn close_link(&mut self) {
        let Some(capture) = self.link.take() else { return };
        let (text, alts) = (self.captured(&capture), std::mem::take(&mut self.alts));
        self.concealed_link.text.clear();
        self.links[self.link_index].text = if text.trim().is_empty() { alts.text } else { text };
    }

    fn close_heading(&mut self) {
        let text = self.heading.take().map(|capture| self.captured(&capture));
        self.headings.extend(text.filter(|text| !text.is_empty()));
    }
}

fn alt(element: &Element<'_>) -> String {
    element.attribute("alt").map(|alt| one_line(&alt)).unwrap_or_default()
}

//! Sorts the events of a page into its text, headings and links.

use normalizer::{Element, Event, Namespace, Role, Sink};

use super::budget::{Budget, json_size};
use super::metadata::{self, Metadata};
use super::prose::Prose;
use super::{Extract, Heading, Link};
use crate::sight::{self, Kind};
use crate::words::one_line;

/// Fields that hold a depth say which open element they belong to.
#[derive(Default)]
pub(super) struct Collector {
    budget: Budget,
    /// The kinds of the open elements.
    open: Vec<Kind>,
    prose: Prose,
    metadata: Metadata,
    title: Option<Prose>,
    outline: Vec<Heading>,
    links: Vec<Link>,
    /// The open elements whose content a reader does not see, outermost first.
    concealing: Vec<usize>,
    /// Nothing in a template is part of the page.
    in_template: Option<usize>,
    in_title: Option<usize>,
    in_preformatted: Option<usize>,
    /// The text of an open script of JSON-LD.
    json_ld: Option<String>,
    heading: Option<(u8, Capture)>,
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
            Event::End(_) => self.end(),
            Event::LateAttributes(element) if element.name() == "html" => self.metadata.html(&element),
            Event::Text(text) => match &mut self.title {
                Some(title) if self.in_title.is_some() => title.push(&text.text()),
                _ if let Some(json) = &mut self.json_ld => json.push_str(&text.text()),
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
                headings: self.outline.iter().map(|heading| heading.text.clone()).collect(),
                outline: self.outline,
                text: self.prose.text,
                links: self.links,
                ..self.metadata.into()
            },
            base,
            self.budget,
        )
    }

    fn start(&mut self, element: &Element<'_>) {
        let kind = if self.in_template.is_some() { Kind::Inline } else { sight::kind(element) };
        self.open.push(kind);
        if self.in_template.is_some() {
            return;
        }
        let depth = self.open.len();
        match kind {
            Kind::Hidden => self.concealing.push(depth),
            Kind::Image if self.is_seen_in_link() => {
                self.alts.space();
                self.alts.push(&alt(element));
            }
            _ if !self.concealing.is_empty() => {}
            Kind::Row => self.prose.start_row(),
            Kind::Cell { .. } => self.prose.start_cell(),
            Kind::Heading(level) => {
                self.close_heading();
                self.heading = Some((level, self.capture()));
            }
            _ => {}
        }
        self.separate(kind);
        if element.is(Role::Preformatted) {
            self.in_preformatted.get_or_insert(depth);
        }
        // A hidden link is listed too, so its kind does not tell.
        if kind == Kind::Link || kind == Kind::Hidden && sight::is_link(element) {
            self.open_link(element);
        }
        let html_name = (element.namespace() == Namespace::Html).then(|| element.name());
        match html_name.unwrap_or_default().as_bytes() {
            b"area" => {
                let link = self.link_of(element);
                self.links.extend(link.map(|link| Link { text: alt(element), ..link }));
            }
            b"script" if metadata::is_json_ld(element) => self.json_ld = Some(String::new()),
            b"title" if self.title.is_none() => {
                (self.title, self.in_title) = (Some(Prose::default()), Some(depth))
            }
            b"template" => {
                self.in_template = Some(depth);
                self.concealing.push(depth);
            }
            b"html" => self.metadata.html(element),
            b"base" => self.metadata.base(element),
            b"link" => self.metadata.link(element),
            b"meta" => self.metadata.meta(element),
            _ => {}
        }
    }

    fn end(&mut self) {
        let (depth, Some(kind)) = (self.open.len(), self.open.pop()) else { return };
        if let Some(json) = self.json_ld.take() {
            self.metadata.json_ld(&json);
        }
        if kind == Kind::Row && self.concealing.is_empty() {
            self.prose.end_row();
        }
        self.separate(kind);
        for open in [&mut self.in_template, &mut self.in_title, &mut self.in_preformatted] {
            open.take_if(|open| *open == depth);
        }
        if self.link.as_ref().is_some_and(|link| link.depth == depth) {
            self.close_link();
        }
        if self.heading.as_ref().is_some_and(|(_, heading)| heading.depth == depth) {
            self.close_heading();
        }
        while self.concealing.pop_if(|concealing| *concealing == depth).is_some() {}
    }

    fn separate(&mut self, kind: Kind) {
        let prose = match () {
            () if self.concealing.is_empty() => &mut self.prose,
            () if self.is_seen_in_link() => &mut self.concealed_link,
            () => return,
        };
        if kind.breaks_line() {
            prose.break_line();
        } else if matches!(kind, Kind::Control | Kind::Checkbox) {
            prose.space();
        }
    }

    /// Whether a link is open, and nothing inside it conceals what comes now.
    fn is_seen_in_link(&self) -> bool {
        self.link.as_ref().is_some_and(|link| self.concealing.last().is_none_or(|depth| *depth <= link.depth))
    }

    fn capture(&self) -> Capture {
        Capture { depth: self.open.len(), start: self.concealing.is_empty().then_some(self.prose.text.len()) }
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
        let heading =
            self.heading.take().map(|(level, capture)| Heading { level, text: self.captured(&capture) });
        self.outline.extend(heading.filter(|heading| !heading.text.is_empty()));
    }
}

fn alt(element: &Element<'_>) -> String {
    element.attribute("alt").map(|alt| one_line(&alt)).unwrap_or_default()
}

//! Records what a reader sees of the events: hidden content goes, white space collapses and addresses are resolved.

use std::borrow::Cow;

use normalizer::{Element, Event, Role};
use url::Url;

use crate::convert::byte_set::ByteSet;
use crate::convert::tape::{Class, Step, Tape};
use crate::sight::{self, Kind};
use crate::words::{self, one_line};

/// Room for the brackets around an address and one character, in a part that is cut.
const LINK_OVERHEAD: usize = 16;

static IGNORED_IN_URL: ByteSet = ByteSet::new(b"\t\n\r", 0);

#[derive(Default)]
pub struct Reader {
    base: Option<Url>,
    has_seen_base: bool,
    /// A longer address would leave no room for its text, so the text comes alone.
    longest_link: usize,
    /// The open elements that are seen: what each counts as, and whether it has an `Open` step.
    open: Vec<(Kind, bool)>,
    /// How many elements are open in and with a hidden one.
    hidden: usize,
    pub tables: usize,
    table_headers: usize,
    code_spans: usize,
    is_in_code_block: bool,
    /// White space that comes now does not show.
    is_after_space: bool,
    /// The last event began an element that stays even if it is empty, since its author left it so.
    is_bare: bool,
}

impl Reader {
    pub fn new(base: Option<Url>, part_size: usize) -> Self {
        Self { base, longest_link: part_size.saturating_sub(LINK_OVERHEAD), ..Self::default() }
    }

    #[inline]
    pub fn event(&mut self, event: &Event<'_>, tape: &mut Tape) {
        match event {
            Event::Start(element) => self.start(element, tape),
            Event::End(_) if self.hidden > 0 => self.hidden -= 1,
            Event::End(_) => self.end(tape),
            Event::Text(text) if self.hidden == 0 => self.text(&text.text(), tape),
            _ => {}
        }
    }

    #[inline]
    fn text(&mut self, text: &str, tape: &mut Tape) {
        if self.is_in_code_block || self.code_spans > 0 {
            tape.push_text(if self.is_in_code_block { Kind::CodeBlock } else { Kind::Code }, text);
            (self.is_after_space, self.is_bare) = (false, false);
            return;
        }
        // Most pieces are the indentation between two blocks.
        if self.is_after_space && text.trim_ascii_start().is_empty() {
            return;
        }
        words::runs(text, |is_spaced, words| {
            if is_spaced {
                self.space(tape);
            }
            if !words.is_empty() {
                tape.push_text(Kind::Inline, words);
                (self.is_after_space, self.is_bare) = (false, false);
            }
        });
    }

    #[inline]
    fn space(&mut self, tape: &mut Tape) {
        if !std::mem::replace(&mut self.is_after_space, true) {
            tape.push_text(Kind::Inline, " ");
        }
    }

    fn start(&mut self, element: &Element<'_>, tape: &mut Tape) {
        if element.is(Role::HeadContent) && element.name() == "base" {
            self.rebase(element);
        }
        let kind = if self.hidden > 0 { Kind::Hidden } else { sight::kind(element) };
        self.is_bare = false;
        if kind == Kind::Hidden {
            return self.hidden += 1;
        }
        if self.is_in_code_block {
            return self.start_in_code_block(kind, element, tape);
        }
        if kind == Kind::Inline {
            return self.open.push((kind, false));
        }
        let recorded = tape.steps.len();
        let step = |class| Step::of(class, kind, element);
        match kind {
            Kind::Hidden | Kind::Inline => {}
            Kind::Block | Kind::Paragraph => gap(kind, tape),
            Kind::TableHeader => self.table_headers += 1,
            Kind::Code => self.code_spans += 1,
            Kind::Control => self.space(tape),
            Kind::Rule | Kind::LineBreak | Kind::Checkbox => tape.push(step(Class::Leaf), [""; 3]),
            Kind::Link => self.link(element, tape),
            Kind::Image => self.image(element, tape),
            Kind::CodeBlock => {
                self.is_in_code_block = true;
                tape.push(step(Class::Open), [&language(element).unwrap_or_default(), "", ""]);
            }
            Kind::Cell { is_header } => {
                let kind = Kind::Cell { is_header: is_header || self.table_headers > 0 };
                tape.push(Step::of(Class::Open, kind, element), [""; 3]);
            }
            _ => tape.push(step(Class::Open), [""; 3]),
        }
        self.tables += usize::from(kind == Kind::Table);
        self.is_after_space |= kind.breaks_line();
        self.is_bare = matches!(kind, Kind::Item | Kind::Quote | Kind::Heading(_) | Kind::CodeBlock)
            && element.attributes().len() == 0;
        self.open.push((kind, tape.steps.get(recorded).is_some_and(|step| step.class == Class::Open)));
    }

    /// In a code block only the ends of lines count, and a first child's word on the language.
    fn start_in_code_block(&mut self, kind: Kind, element: &Element<'_>, tape: &mut Tape) {
        if let Some(block) = tape.steps.last().copied().filter(|last| last.class == Class::Open) {
            self.is_bare = kind == Kind::Code;
            if let Some(language) = language(element).filter(|_| tape.first(&block).is_empty()) {
                tape.truncate(tape.steps.len() - 1);
                tape.push(block, [&language, "", ""]);
            }
        }
        match kind {
            Kind::LineBreak => _ = tape.push_text(Kind::CodeBlock, "\n"),
            Kind::Checkbox | Kind::Control => _ = tape.push_text(Kind::CodeBlock, " "),
            _ if kind.breaks_line() => end_line(tape),
            _ => {}
        }
        self.open.push((if kind.breaks_line() { Kind::Block } else { Kind::Inline }, false));
    }

    fn end(&mut self, tape: &mut Tape) {
        let Some((kind, is_recorded)) = self.open.pop() else { return };
        if std::mem::take(&mut self.is_bare) {
            tape.push_bare(Class::Leaf, Kind::Inline);
        }
        match kind {
            Kind::Block if self.is_in_code_block => end_line(tape),
            Kind::Block | Kind::Paragraph => gap(kind, tape),
            Kind::Table => self.tables -= 1,
            Kind::TableHeader => self.table_headers -= 1,
            Kind::Code => self.code_spans -= 1,
            Kind::CodeBlock => self.is_in_code_block = false,
            Kind::Control => self.space(tape),
            _ => {}
        }
        if is_recorded {
            tape.push_bare(Class::Close, kind);
        }
        self.is_after_space |= kind.breaks_line();
    }

    fn link(&mut self, element: &Element<'_>, tape: &mut Tape) {
        let Some(href) = element.attribute("href") else { return };
        let (address, title) = (self.resolve(&href), line_of(element, "title"));
        if address.len() + title.len() <= self.longest_link {
            tape.push(Step::new(Class::Open, Kind::Link), [&address, &title, ""]);
        }
    }

    fn image(&mut self, element: &Element<'_>, tape: &mut Tape) {
        let (source, title, alt) =
            (element.attribute("src"), line_of(element, "title"), line_of(element, "alt"));
        let address = source.as_deref().map(|source| self.resolve(source));
        match address.filter(|address| address.len() + title.len() + alt.len() <= self.longest_link) {
            Some(address) => {
                tape.push(Step::new(Class::Leaf, Kind::Image), [&address, &title, &alt]);
                self.is_after_space = false;
            }
            None if alt.is_empty() => {}
            None => self.text(&format!(" {alt} "), tape),
        }
    }

    fn rebase(&mut self, element: &Element<'_>) {
        if let Some(href) = element.attribute("href").filter(|_| !self.has_seen_base) {
            let base = Url::options().base_url(self.base.as_ref()).parse(&href).ok();
            self.base = base.filter(|base| !base.cannot_be_a_base()).or(self.base.take());
            self.has_seen_base = true;
        }
    }

    fn resolve<'a>(&self, address: &'a str) -> Cow<'a, str> {
        let address = address.trim_ascii();
        let stays = ["#", "https://", "http://", "data:"].iter().any(|start| address.starts_with(start));
        match self.base.as_ref().filter(|_| !stays).and_then(|base| base.join(address).ok()) {
            Some(absolute) => String::from(absolute).into(),
            None if IGNORED_IN_URL.find(address, 0).is_none() => address.into(),
            None => address.replace(['\t', '\n', '\r'], "").into(),
        }
    }
}

/// Records the edge of a block. Edges that follow each other are one gap, the widest of them.
#[inline]
fn gap(kind: Kind, tape: &mut Tape) {
    match tape.steps.last_mut() {
        Some(Step { class: Class::Leaf, kind: Kind::Paragraph, .. }) => {}
        Some(Step { class: Class::Leaf, kind: last @ Kind::Block, .. }) => *last = kind,
        _ => tape.push_bare(Class::Leaf, kind),
    }
}

fn end_line(tape: &mut Tape) {
    if tape.steps.last().is_some_and(|last| last.class == Class::Text) && !tape.text.ends_with('\n') {
        tape.push_text(Kind::CodeBlock, "\n");
    }
}

fn line_of(element: &Element<'_>, attribute: &str) -> String {
    element.attribute(attribute).map(|value| one_line(&value)).unwrap_or_default()
}

/// By the class `language-…` that the HTML standard suggests, or its short form.
fn language(element: &Element<'_>) -> Option<String> {
    let classes = element.attribute("class")?;
    let mut names = classes.split_ascii_whitespace();
    let name = names.find_map(|class| class.strip_prefix("language-").or(class.strip_prefix("lang-")))?;
    (name.len() <= 64 && !name.contains(['`', '\\', '&'])).then(|| name.to_owned())
}

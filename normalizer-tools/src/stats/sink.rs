//! Counts the events of one page.

use foldhash::HashMap;
use normalizer::{Element, Event, Finding, Role, Sink};

use super::Stats;

#[derive(Default)]
pub(super) struct Counter {
    stats: Stats,
    elements: HashMap<String, u64>,
    depth: u64,
    /// The depth of the open element whose text may hold `<` and `>` by right.
    in_raw: Option<u64>,
    bracket: Bracket,
}

/// How far the text so far has come in matching the paper's `<[^<>]+>`.
#[derive(Clone, Copy, Default, PartialEq)]
enum Bracket {
    #[default]
    Closed,
    Opened,
    Filled,
}

impl Sink for Counter {
    #[inline]
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Text(text) if self.in_raw.is_none() => return self.count_left(text.source().as_bytes()),
            Event::Start(element) => self.start(&element),
            Event::End(_) => {
                self.in_raw.take_if(|depth| *depth == self.depth);
                self.depth -= 1;
            }
            Event::LateAttributes(element) => self.count_forms(&element),
            Event::Comment(_) | Event::Instruction(_) => self.stats.tags.comment += 1,
            Event::Doctype(_) => self.stats.tags.doctype += 1,
            _ => {}
        }
        self.bracket = Bracket::Closed;
    }

    fn wants_findings(&self) -> bool {
        true
    }

    fn finding(&mut self, finding: Finding) {
        *self.stats.repairs.entry(finding.template).or_default() += 1;
    }
}

impl Counter {
    pub fn finish(self) -> Stats {
        Stats { elements: self.elements.into_iter().collect(), ..self.stats }
    }

    fn start(&mut self, element: &Element<'_>) {
        self.depth += 1;
        self.stats.depth.max = self.stats.depth.max.max(self.depth);
        self.stats.depth.sum += self.depth;
        let name = element.name();
        match self.elements.get_mut(name) {
            Some(count) => *count += 1,
            None => drop(self.elements.insert(name.to_owned(), 1)),
        }
        // The paper defines its column by these names, which are not the parser's raw text elements.
        let is_raw_in_paper = matches!(name, "script" | "style" | "textarea");
        if is_raw_in_paper || element.is(Role::RawText) {
            self.in_raw.get_or_insert(self.depth);
        }
        if !element.span().is_empty() {
            let tags = &mut self.stats.tags;
            match (is_raw_in_paper, element.is(Role::NoEndTag)) {
                (true, _) => tags.raw += 1,
                (_, true) => tags.void += 1,
                _ => tags.normal += 1,
            }
            self.count_forms(element);
        }
    }

    fn count_forms(&mut self, element: &Element<'_>) {
        let forms = &mut self.stats.attributes;
        for source in element.attributes().filter_map(|attribute| attribute.source()) {
            // A name may begin with `=`.
            let equals = source.bytes().skip(1).position(|byte| byte == b'=');
            match equals.map(|at| source.as_bytes()[at + 2..].trim_ascii_start()) {
                Some([b'"', ..]) => forms.double_quoted += 1,
                Some([b'\'', ..]) => forms.single_quoted += 1,
                Some([_, ..]) => forms.unquoted += 1,
                Some([]) | None => forms.empty += 1,
            }
        }
    }

    /// This reads the source of text, where `&lt;` is no bracket.
    fn count_left(&mut self, text: &[u8]) {
        let start = if self.bracket == Bracket::Closed { memchr::memchr(b'<', text) } else { Some(0) };
        for byte in start.map_or(&[][..], |start| &text[start..]) {
            self.stats.tags.left += u64::from(*byte == b'>' && self.bracket == Bracket::Filled);
            self.bracket = match (byte, self.bracket) {
                (b'<', _) => Bracket::Opened,
                (b'>', _) | (_, Bracket::Closed) => Bracket::Closed,
                _ => Bracket::Filled,
            };
        }
    }
}

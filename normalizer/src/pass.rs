//! One run of the pipeline over the input at hand: where its events and findings go.

use std::borrow::Cow;

use normalizer_rules::tables::{Kind, OriginId, StateId, Str, status};

use crate::budget::{Budget, Maker};
use crate::entry::Entry;
use crate::findings::{Finding, RuleLine};
use crate::hold::tape::Tape;
use crate::input::Input;
use crate::item::{Attr, Class, Item, Name};

/// The end of the pipeline. It receives balanced events.
pub trait Stage {
    /// `context` is the element that a fragment is in.
    fn begin(&mut self, _input: &Input<'_>, _context: Option<Name>) {}

    fn start(&mut self, input: &Input<'_>, item: Item<'_>);

    fn end(&mut self, input: &Input<'_>, item: Item<'_>);

    /// One run of text may come in several pieces, cut anywhere between characters.
    fn text(&mut self, input: &Input<'_>, item: Item<'_>);

    /// A comment, a processing instruction, a doctype or late attributes.
    fn other(&mut self, input: &Input<'_>, class: Class, item: Item<'_>);

    /// Takes events that stand together on a tape. This loop is compiled for each stage.
    fn batch(&mut self, input: &Input<'_>, tape: &Tape, entries: &[Entry]) {
        for entry in entries {
            self.entry(input, tape, entry);
        }
    }

    #[inline(always)]
    fn entry(&mut self, input: &Input<'_>, tape: &Tape, entry: &Entry) {
        match entry.class {
            Class::Text => self.text(input, tape.item(entry)),
            Class::End => self.end(input, tape.item(entry)),
            Class::Start | Class::Void => {
                self.start(input, tape.item(entry));
                if entry.class == Class::Void {
                    self.end(input, Item::implied(entry.name, entry.end()));
                }
            }
            Class::Vacant => {}
            class => self.other(input, class, tape.item(entry)),
        }
    }

    /// If it would now write any stretch of verbatim tokens as it stands, the roles that must not occur there.
    fn copies(&self) -> Option<u16> {
        None
    }

    /// Takes such a stretch, by its offsets and the flags of its text, in place of its events.
    fn copy(&mut self, _input: &Input<'_>, _start: usize, _end: usize, _flags: u16) {}

    /// The input at hand is used up, and spans of it may not be valid after this.
    fn pause(&mut self, _input: &Input<'_>) {}

    /// The document has ended. A last `pause` follows.
    fn finish(&mut self, _input: &Input<'_>) {}

    /// How many bytes it has written in all.
    fn written(&self) -> usize {
        0
    }

    /// About how many bytes of memory it holds, output that has not been taken included.
    fn held(&self) -> usize {
        0
    }

    /// The offset in the input at which it stopped writing, having reached the output limit.
    fn gave_up_at(&self) -> Option<usize> {
        None
    }

    /// [`status::LINTING`] if it wants findings, and [`status::TRACING`] if it wants steps.
    fn watches(&self) -> u64 {
        0
    }

    fn finding(&mut self, _finding: Finding) {}

    /// The machine has handled a token, in `state` and by `rules`.
    fn step(&mut self, _input: &Input<'_>, _token: Item<'_>, _state: StateId, _rules: &[OriginId]) {}
}

pub struct Pass<'a> {
    pub input: Input<'a>,
    pub budget: &'a mut Budget,
    pub out: &'a mut dyn Stage,
}

impl Pass<'_> {
    #[inline(always)]
    pub fn is_linting(&self) -> bool {
        self.input.flags & status::LINTING != 0
    }

    /// Whether the work may go on, now that the last stage has taken the events up to an offset.
    #[inline(always)]
    pub fn has_room_to_write(&mut self, at: usize) -> bool {
        self.budget.allows_output(self.out.written(), at)
    }

    /// Counts an element that is made at an offset, from a start tag with this source or from none.
    /// Returns whether it may be.
    pub fn generate_element(&mut self, maker: Maker, name: Name, source: &str, at: usize) -> bool {
        self.budget.generate(maker, source.len() + 2 * self.input.spelling(name).len() + "<></>".len(), at)
    }

    /// Reports a finding about an item, if anyone asked. `words` fill the other blanks of the sentence.
    #[cold]
    pub fn report(
        &mut self,
        template: Str,
        origin: OriginId,
        class: Class,
        item: &Item<'_>,
        words: &[(&str, &str)],
    ) {
        let tag = self.describe(class, item.name);
        let words: Vec<(&str, &str)> = words.iter().copied().chain([("tag", tag.as_str())]).collect();
        self.report_at(self.input.tables.str(template), origin, item.start..item.end, &words);
    }

    #[cold]
    pub fn report_attribute(&mut self, template: &str, origin: OriginId, tag: &Item<'_>, attr: &Attr) {
        let name = abridged(&self.input.attribute_name(tag, attr)).into_owned();
        let element = self.describe(Class::Start, tag.name);
        self.report_at(template, origin, tag.span_of(attr), &[("tag", &element), ("attribute", &name)]);
    }

    #[cold]
    pub fn report_at(
        &mut self,
        template: &str,
        origin: OriginId,
        span: std::ops::Range<usize>,
        words: &[(&str, &str)],
    ) {
        if self.is_linting() && !template.is_empty() && self.budget.error.is_none() {
            let finding = Finding::new(span, template, words, RuleLine::new(self.input.tables, origin));
            // A finding about an element may come long after its start tag.
            if self.budget.generate(Maker::Findings, finding.size(), self.budget.horizon) {
                self.out.finding(finding);
            }
        }
    }

    pub fn describe(&self, class: Class, name: Name) -> String {
        match class {
            Class::Start if name.kind() == Kind::DOCUMENT => "the document".to_owned(),
            Class::Start | Class::Cutoff | Class::LateAttributes => {
                format!("<{}>", abridged(self.input.spelling(name)))
            }
            Class::End => format!("</{}>", abridged(self.input.spelling(name))),
            Class::Text | Class::Cdata => "text".to_owned(),
            Class::Comment => "a comment".to_owned(),
            Class::Instruction => "a processing instruction".to_owned(),
            Class::Doctype => "the doctype".to_owned(),
            _ => "the end of the input".to_owned(),
        }
    }
}

/// A name for a finding. In full, a long one would cost its length in each of many findings.
fn abridged(name: &str) -> Cow<'_, str> {
    match name.char_indices().nth(64) {
        Some((end, _)) => format!("{}…", &name[..end]).into(),
        None => name.into(),
    }
}

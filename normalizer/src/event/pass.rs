//! What the pipeline lends a stage while it works, and how the stage reports findings.

use std::borrow::Cow;

use normalizer_rules::tables::{Kind, Name, OriginId, Status, Str};

use super::{Attr, Class, Consumer, Finding, Item, Observed, Refusal, Tape, Usage};
use crate::budget::{Budget, Maker};
use crate::error::{Limit, RuleLine};
use crate::source::Input;

/// `next` is what follows the stage, as one of the traits of `handover`.
pub struct Pass<'a, Next: ?Sized> {
    pub input: Input<'a>,
    pub budget: &'a mut Budget,
    pub next: Next,
}

/// A pass that leads straight to the consumer.
pub type OutputPass<'a> = Pass<'a, &'a mut dyn Consumer>;

/// What follows the hold-back.
pub trait TapeReader {
    /// Takes the events of a tape from an index up to its next link, its end or a halt, and returns that index.
    fn take(&mut self, pass: &mut OutputPass<'_>, tape: &Tape, from: usize) -> usize;
}

impl OutputPass<'_> {
    /// Whether the work may go on, now that the consumer has taken the events up to an offset.
    #[inline(always)]
    pub fn has_room_to_write(&mut self, at: usize) -> bool {
        let Usage { written, refusal, .. } = self.next.usage();
        match refusal {
            Some(Refusal::OutputLimit(at)) => self.budget.exceed(Limit::Output, at),
            Some(Refusal::BySink) => self.budget.halt(None),
            None => {}
        }
        self.budget.allows_output(written, at)
    }
}

impl<Next: Observed + ?Sized> Pass<'_, Next> {
    #[inline(always)]
    pub fn is_linting(&self) -> bool {
        self.input.flags.contains(Status::LINTING)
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
    pub fn report_attribute(&mut self, template: Str, origin: OriginId, tag: &Item<'_>, attr: &Attr) {
        let name = abridged(&tag.attribute_name(&self.input, attr)).into_owned();
        let element = self.describe(Class::Start, tag.name);
        self.report_at(
            self.input.tables.str(template),
            origin,
            tag.span_of(attr),
            &[("tag", &element), ("attribute", &name)],
        );
    }

    #[cold]
    pub fn report_at(
        &mut self,
        template: &str,
        origin: OriginId,
        span: std::ops::Range<usize>,
        words: &[(&str, &str)],
    ) {
        if self.is_linting() && !template.is_empty() && self.budget.goes_on() {
            let finding = Finding::new(span, template, words, RuleLine::new(self.input.tables, origin));
            // A finding about an element may come long after its start tag.
            if self.budget.generate(Maker::Findings, finding.size(), self.budget.horizon)
                && let Some(observer) = self.next.observer()
            {
                observer.finding(finding);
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
pub fn abridged(name: &str) -> Cow<'_, str> {
    match name.char_indices().nth(64) {
        Some((end, _)) => format!("{}…", &name[..end]).into(),
        None => name.into(),
    }
}

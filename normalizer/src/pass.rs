//! One run of the pipeline over the input at hand: where events go, and what they may cost.

use normalizer_rules::tables::{Kind, OriginId, StateId, Str, status};

use crate::entry::Entry;
use crate::error::{Error, Limit};
use crate::findings::{Finding, RuleLine};
use crate::hold::tape::Tape;
use crate::input::Input;
use crate::item::{Attr, Class, Item, Name};
use crate::limits::Limits;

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

    /// Whether it has written more than this.
    fn is_over(&self, _bytes: usize) -> bool {
        false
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

/// The stages that make markup. They are counted apart, since how their work interleaves depends on the chunks.
#[derive(Clone, Copy)]
pub enum Maker {
    Machine,
    Constraints,
}

/// The limits, and how a document stands against them.
#[derive(Default)]
pub struct Budget {
    pub limits: Limits,
    /// By [`Maker`]: bytes of markup that were made and not read.
    generated: [usize; 2],
    /// The first error. The pipeline stays consistent after one, and stops when the input at hand is used up.
    pub error: Option<Error>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, generated: [0; 2], error: None }
    }

    #[cold]
    pub fn exceed(&mut self, limit: Limit, at: usize) {
        self.error.get_or_insert(Error::over(limit, &self.limits, at));
    }

    /// Counts markup that is made at an offset. Returns whether it may be.
    pub fn generate(&mut self, maker: Maker, bytes: usize, at: usize) -> bool {
        let generated = &mut self.generated[maker as usize];
        *generated = generated.saturating_add(bytes);
        if *generated > self.limits.output_for(at) {
            self.exceed(Limit::Output, at);
        }
        self.error.is_none()
    }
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
        let (name, element) = (self.input.attribute_name(tag, attr), self.describe(Class::Start, tag.name));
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
        if self.is_linting() && !template.is_empty() {
            self.out.finding(Finding::new(span, template, words, RuleLine::new(self.input.tables, origin)));
        }
    }

    pub fn describe(&self, class: Class, name: Name) -> String {
        match class {
            Class::Start if name.kind() == Kind::DOCUMENT => "the document".to_owned(),
            Class::Start | Class::Cutoff | Class::LateAttributes => {
                format!("<{}>", self.input.spelling(name))
            }
            Class::End => format!("</{}>", self.input.spelling(name)),
            Class::Text | Class::Cdata => "text".to_owned(),
            Class::Comment => "a comment".to_owned(),
            Class::Instruction => "a processing instruction".to_owned(),
            Class::Doctype => "the doctype".to_owned(),
            _ => "the end of the input".to_owned(),
        }
    }
}

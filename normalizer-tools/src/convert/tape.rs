//! The part of a page that waits to be written or cut, as balanced steps.

use std::ops::Range;

use normalizer::Element;

use crate::sight::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Open,
    Close,
    /// An element that has no content, or a gap between blocks.
    Leaf,
    /// Its kind is `Hidden`, `CodeBlock` or `Code` within those, and otherwise `Inline`.
    Text,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub class: Class,
    pub kind: Kind,
    /// A list's `start`, an item's `value`, or 1 for a box that is ticked.
    pub number: Option<i32>,
    /// How many columns and rows a cell spans.
    pub spans: (u16, u16),
    /// In HTML: text that is written without escapes, or a start tag after which a parser drops a newline.
    pub is_special: bool,
    /// In HTML: a doctype or a head, which every part of a document has.
    pub is_in_every_part: bool,
    /// Where its three strings begin in the tape, and where the last ends.
    bounds: [usize; 4],
}

impl Step {
    pub fn new(class: Class, kind: Kind) -> Self {
        Self {
            class,
            kind,
            number: None,
            spans: (1, 1),
            is_special: false,
            is_in_every_part: false,
            bounds: [0; 4],
        }
    }

    /// The lengths of its three strings.
    #[inline]
    pub fn lengths(&self) -> [usize; 3] {
        let [first, second, third, end] = self.bounds;
        [second - first, third - second, end - third]
    }

    /// With the numbers that the element's attributes give.
    #[inline]
    pub fn of(class: Class, kind: Kind, element: &Element<'_>) -> Self {
        let mut step = Self::new(class, kind);
        if element.attributes().len() == 0 {
            return step;
        }
        let number = |name| element.attribute(name)?.trim_ascii().parse::<i32>().ok();
        let span = |name| number(name).map_or(1, |span| span.clamp(1, 1000) as u16);
        match kind {
            Kind::List { is_numbered: true } => step.number = number("start"),
            Kind::Item => step.number = number("value"),
            Kind::Checkbox => step.number = element.attribute("checked").map(|_| 1),
            Kind::Cell { .. } => step.spans = (span("colspan"), span("rowspan")),
            _ => {}
        }
        step
    }
}

/// Each step has three strings, most of them empty:
///
/// | step | first | second | third |
/// |---|---|---|---|
/// | text | the text | | |
/// | link or image | its address | its title | its `alt` |
/// | code block | its language | | |
/// | any element, in HTML | its start tag | its end tag | the start tag of a copy, if that differs |
#[derive(Clone, Default)]
pub struct Tape {
    pub steps: Vec<Step>,
    /// The strings of the steps, in their order.
    pub text: String,
}

impl Tape {
    #[inline]
    pub fn push(&mut self, step: Step, strings: [&str; 3]) {
        self.push_with(step, |index, text| text.push_str(strings[index]));
    }

    /// Adds a step whose strings `write` appends, given the index of each.
    #[inline(always)]
    pub fn push_with(&mut self, mut step: Step, mut write: impl FnMut(usize, &mut String)) {
        step.bounds[0] = self.text.len();
        for index in 0..3 {
            write(index, &mut self.text);
            step.bounds[index + 1] = self.text.len();
        }
        self.steps.push(step);
    }

    #[inline]
    pub fn push_bare(&mut self, class: Class, kind: Kind) {
        self.steps.push(Step { bounds: [self.text.len(); 4], ..Step::new(class, kind) });
    }

    /// Adds text to the last step if that is text, so that the steps do not depend on how the input was chunked.
    #[inline]
    pub fn push_text(&mut self, kind: Kind, text: &str) -> &mut Step {
        if !self.steps.last().is_some_and(|last| last.class == Class::Text && last.kind == kind) {
            self.push_bare(Class::Text, kind);
        }
        self.text.push_str(text);
        let last = self.steps.len() - 1;
        self.steps[last].bounds[1..].fill(self.text.len());
        &mut self.steps[last]
    }

    /// Adds whole steps of another tape.
    pub fn extend(&mut self, other: &Self, range: Range<usize>) {
        let steps = &other.steps[range];
        let (Some(first), Some(last)) = (steps.first(), steps.last()) else { return };
        let (from, to) = (first.bounds[0], self.text.len());
        self.text.push_str(&other.text[from..last.bounds[3]]);
        self.steps
            .extend(steps.iter().map(|step| Step { bounds: step.bounds.map(|at| at - from + to), ..*step }));
    }

    #[inline]
    pub fn first(&self, step: &Step) -> &str {
        &self.text[step.bounds[0]..step.bounds[1]]
    }

    #[inline]
    pub fn strings(&self, step: &Step) -> [&str; 3] {
        let [first, second, third, end] = step.bounds;
        [&self.text[first..second], &self.text[second..third], &self.text[third..end]]
    }

    /// Keeps so many steps.
    pub fn truncate(&mut self, count: usize) {
        if let Some(step) = self.steps.get(count) {
            self.text.truncate(step.bounds[0]);
            self.steps.truncate(count);
        }
    }

    /// Whether a reader would see something of this step.
    #[inline]
    pub fn is_content(&self, step: &Step) -> bool {
        self.shows(step, 0..step.lengths()[0])
    }

    /// The same for a range of a step's text.
    #[inline]
    pub fn shows(&self, step: &Step, text: Range<usize>) -> bool {
        match step.class {
            Class::Text => step.kind != Kind::Hidden && !self.first(step)[text].trim_ascii_start().is_empty(),
            Class::Leaf => matches!(step.kind, Kind::Image | Kind::Rule | Kind::Control),
            Class::Open | Class::Close => false,
        }
    }
}

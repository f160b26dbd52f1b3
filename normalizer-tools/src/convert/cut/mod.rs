//! Cuts a tape into parts. A place is chosen by estimates, the part is written, and if that proves too long the
//! search is made again with less room. Each part is written as a balanced document of its own.

mod context;
mod meter;
mod places;

use normalizer::Normalizer;

use super::options::{Count, Cut, Error, Form, Part};
use super::tape::{Class, Step, Tape};
use crate::sight::Kind;
use context::{Enclosure, Repeats};
use meter::Meter;
use places::{CutPoint, Position};

/// By the last of these the room has shrunk to nothing.
const ATTEMPTS: usize = 32;

pub struct Cutter<'r> {
    meter: Meter<'r>,
    size: usize,
    truncates: bool,
    /// Where the next part begins, and what is open there.
    at: Position,
    context: Enclosure,
    /// How many steps have been weighed, the sum of their weights, and the weight of those before `at`.
    weighed: usize,
    weight: usize,
    passed: usize,
    /// The output so far, and the steps that were repeated for it.
    spent: usize,
    pub parts: Vec<Part>,
    pub is_done: bool,
}

/// What becomes of the end of a part.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    AsItIs,
    /// It ends with its last content.
    Trimmed,
    Ellipsis,
}

impl<'r> Cutter<'r> {
    pub fn new(normalizer: &Normalizer<'r>, form: Form, cut: Cut, count: Count) -> Self {
        Self {
            meter: Meter::new(normalizer, form, count),
            size: cut.size(),
            truncates: matches!(cut, Cut::Truncate(_)),
            at: Position::default(),
            context: Enclosure::default(),
            weighed: 0,
            weight: 0,
            passed: 0,
            spent: 0,
            parts: Vec::new(),
            is_done: false,
        }
    }

    /// An estimate above this is surely more than a part.
    fn surely_over(&self) -> usize {
        self.size.saturating_mul(2).saturating_add(64)
    }

    /// Whether so much waits that the next part cannot be the last, and what follows it is in sight.
    #[inline]
    pub fn has_enough(&mut self, tape: &Tape) -> bool {
        // The last step may still grow.
        let Some((last, settled)) = tape.steps.split_last() else { return false };
        for step in &settled[self.weighed..] {
            self.weight += self.meter.weight(tape, step);
        }
        self.weighed = settled.len();
        let waiting =
            (self.weight + self.meter.weight(tape, last)).saturating_sub(self.passed + self.at.offset);
        // A UTF-16 unit has up to three bytes.
        !self.is_done && waiting / 3 > self.surely_over()
    }

    pub fn advance(&mut self, tape: &mut Tape, limit: usize) -> Result<(), Error> {
        while self.has_enough(tape) {
            self.cut(tape, limit)?;
        }
        if self.at.step > tape.steps.len() / 2 && self.at.step <= self.weighed {
            let mut rest = Tape::default();
            rest.extend(tape, self.at.step..tape.steps.len());
            *tape = rest;
            (self.weighed, self.weight) = (self.weighed - self.at.step, self.weight - self.passed);
            (self.at.step, self.passed) = (0, 0);
        }
        Ok(())
    }

    pub fn finish(&mut self, tape: &Tape, limit: usize) -> Result<(), Error> {
        let end = Position { step: tape.steps.len(), offset: 0 };
        'parts: while !self.is_done && self.at < end {
            if places::all_fits(&self.meter, tape, self.at, self.surely_over()) {
                let endings = [Ending::AsItIs, Ending::Trimmed];
                for &ending in &endings[..1 + usize::from(self.truncates)] {
                    let start = self.context.reopen(self.meter.form == Form::Html, Repeats::All);
                    let (output, size) = self.meter.write(&self.assemble(start, tape, end, ending), limit)?;
                    if size <= self.size {
                        self.accept(tape, end, output, limit)?;
                        continue 'parts;
                    }
                }
            }
            self.cut(tape, limit)?;
        }
        Ok(())
    }

    /// Makes the next part.
    fn cut(&mut self, tape: &Tape, limit: usize) -> Result<(), Error> {
        for repeats in [Repeats::All, Repeats::Columns, Repeats::Least] {
            if let Some((end, output)) = self.fit(tape, repeats, limit)? {
                return self.accept(tape, end, output, limit);
            }
        }
        Err(Error::TooSmall(self.size))
    }

    fn fit(
        &mut self,
        tape: &Tape,
        repeats: Repeats,
        limit: usize,
    ) -> Result<Option<(Position, String)>, Error> {
        let start = self.context.reopen(self.meter.form == Form::Html, repeats);
        let repeated: usize = start.steps.iter().map(|step| self.meter.weight(&start, step)).sum();
        if repeats == Repeats::All
            && repeated > self.size / 2
            && start.steps.len() > self.context.open.steps.len()
        {
            return Ok(None);
        }
        let ending = if self.truncates { Ending::Ellipsis } else { Ending::AsItIs };
        let mut room =
            self.size.saturating_sub(repeated + if self.truncates { self.meter.count.of("…") } else { 0 });
        for attempt in 1..=ATTEMPTS {
            let near = room - room / if self.truncates { 4 } else { 2 };
            let CutPoint { at, used, is_least } = places::find(&self.meter, tape, self.at, room, near);
            let mut part = self.assemble(start.clone(), tape, at, ending);
            self.spent += 4 * start.steps.len() + start.text.len();
            if repeats == Repeats::Least && self.meter.form != Form::Html {
                part = simplified(&part);
            }
            let (output, size) = self.meter.write(&part, limit)?;
            // Markdown and text lose nothing by passing over a start that shows nothing.
            if size <= self.size && (!part.steps.is_empty() || self.meter.form != Form::Html) {
                return Ok(Some((at, output)));
            }
            if is_least || room == 0 || size <= self.size {
                break;
            }
            let share =
                self.size as f64 / size as f64 * (1.0 - (attempt as f64 / (ATTEMPTS - 1) as f64).powi(2));
            room = used.saturating_sub(1).min((used as f64 * share) as usize);
        }
        Ok(None)
    }

    /// The range of a step's text that lies between `self.at` and `end`.
    fn text_range(&self, tape: &Tape, index: usize, end: Position) -> std::ops::Range<usize> {
        let start = if index == self.at.step { self.at.offset } else { 0 };
        start..if index == end.step { end.offset } else { tape.steps[index].lengths()[0] }
    }

    /// The balanced steps of the part that ends here. With an ellipsis and no content, there are none.
    fn assemble(&self, mut part: Tape, tape: &Tape, end: Position, ending: Ending) -> Tape {
        let add_text = |part: &mut Tape, index: usize| {
            let step = &tape.steps[index];
            part.push(*step, [&tape.first(step)[self.text_range(tape, index, end)], "", ""]);
        };
        let first_whole = self.at.step + usize::from(self.at.offset > 0);
        if self.at.offset > 0 {
            add_text(&mut part, self.at.step);
        }
        if first_whole <= end.step {
            part.extend(tape, first_whole..end.step);
            if end.offset > 0 {
                add_text(&mut part, end.step);
            }
        }
        if ending != Ending::AsItIs {
            end_at_content(&mut part, if ending == Ending::Ellipsis { "…" } else { "" });
        }
        let count = |class| part.steps.iter().filter(|step| step.class == class).count();
        (count(Class::Close)..count(Class::Open)).for_each(|_| part.push_bare(Class::Close, Kind::Block));
        part
    }

    fn accept(&mut self, tape: &Tape, end: Position, text: String, limit: usize) -> Result<(), Error> {
        let mut headings = None;
        for index in self.at.step..end.step + usize::from(end.offset > 0) {
            let step = &tape.steps[index];
            let text = self.text_range(tape, index, end);
            if headings.is_none() && !self.context.is_in_heading() && tape.shows(step, text.clone()) {
                headings = Some(self.context.headings());
            }
            self.context.pass(tape, index, text);
            self.passed += if index < end.step { self.meter.weight(tape, step) } else { 0 };
        }
        (self.at, self.is_done) = (end, self.truncates && !text.is_empty());
        let headings = headings.unwrap_or_else(|| self.context.headings());
        self.spent += text.len() + headings.iter().map(String::len).sum::<usize>();
        self.parts.extend((!text.is_empty()).then_some(Part { headings, text }));
        if self.spent > limit { Err(Error::Output(limit)) } else { Ok(()) }
    }
}

/// Markdown or text with the least markup: tables are blocks, and links and images only their words.
fn simplified(part: &Tape) -> Tape {
    let mut simple = Tape::default();
    for step in &part.steps {
        match step.kind {
            Kind::Table => simple.push_bare(step.class, Kind::LayoutTable),
            Kind::Link => simple.push_bare(step.class, Kind::Inline),
            Kind::Image => _ = simple.push_text(Kind::Inline, part.strings(step)[2]),
            _ => simple.push(*step, part.strings(step)),
        }
    }
    simple
}

/// Drops what follows the last content, and puts a suffix there.
fn end_at_content(part: &mut Tape, suffix: &str) {
    let Some(index) = part.steps.iter().rposition(|step| part.is_content(step)) else {
        return part.truncate(0);
    };
    let last = part.steps[index];
    if last.class == Class::Text {
        let text = [part.first(&last).trim_ascii_end(), suffix].concat();
        part.truncate(index);
        part.push(last, [&text, "", ""]);
    } else {
        part.truncate(index + 1);
        part.push(Step::new(Class::Text, Kind::Inline), [suffix, "", ""]);
    }
}

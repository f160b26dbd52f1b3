//! What `lint` and `trace` tell about a run.

use std::fmt;
use std::ops::Range;

use normalizer_rules::tables::{OriginId, StateId, Tables, status};

use crate::input::Input;
use crate::item::{Class, Item, Name};
use crate::pass::Stage;
use crate::write::Writer;

/// A line of a rules file. It displays as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuleLine {
    /// The path as it was given, or a shipped file's name.
    pub file: String,
    /// From 1.
    pub line: u32,
}

impl RuleLine {
    pub(crate) fn new(tables: &Tables, id: OriginId) -> Self {
        let origin = tables.origins[id.0 as usize];
        Self { file: tables.str(origin.file).to_owned(), line: origin.line }
    }
}

impl fmt::Display for RuleLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A repair that an author should know of. See [`Normalizer::lint`](crate::Normalizer::lint).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The bytes of the text that it is about.
    pub span: Range<usize>,
    /// A sentence. It quotes names from the input as they are, control characters included,
    /// up to 64 characters.
    pub message: String,
    /// The sentence with its blanks, such as `{tag}`, unfilled: the same for all findings of a kind.
    pub template: String,
    /// The rule that made the repair.
    pub rule: RuleLine,
}

impl Finding {
    pub(crate) fn new(span: Range<usize>, template: &str, words: &[(&str, &str)], rule: RuleLine) -> Self {
        let mut pieces = template.split('{');
        let mut message = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let filled = piece
                .split_once('}')
                .and_then(|(blank, rest)| Some([words.iter().find(|word| word.0 == blank)?.1, rest]));
            message.extend(filled.unwrap_or(["{", piece]));
        }
        Self { span, message, template: template.to_owned(), rule }
    }

    /// About how many bytes of memory it takes.
    pub(crate) fn size(&self) -> usize {
        size_of::<Self>() + self.message.capacity() + self.template.len() + self.rule.file.len() + 3 * 16
    }
}

/// What one token did. See [`Normalizer::trace`](crate::Normalizer::trace).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TraceStep<'a> {
    /// The token's bytes in the text; empty for the end of input.
    pub span: Range<usize>,
    /// The state that it met.
    pub state: &'a str,
    /// The rules that handled it, in order, then the constraints that made a repair meanwhile.
    pub rules: Vec<RuleLine>,
    /// The output that left meanwhile. Output that is held back leaves with a later token.
    pub written: &'a str,
}

pub(crate) struct Tracer<'w, F> {
    pub writer: &'w mut dyn Writer,
    pub on_step: F,
    pub repairs: Vec<RuleLine>,
}

impl<F: FnMut(TraceStep<'_>)> Stage for Tracer<'_, F> {
    fn begin(&mut self, input: &Input<'_>, context: Option<Name>) {
        self.writer.begin(input, context);
    }

    fn start(&mut self, input: &Input<'_>, item: Item<'_>) {
        self.writer.start(input, item);
    }

    fn end(&mut self, input: &Input<'_>, item: Item<'_>) {
        self.writer.end(input, item);
    }

    fn text(&mut self, input: &Input<'_>, item: Item<'_>) {
        self.writer.text(input, item);
    }

    fn other(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        self.writer.other(input, class, item);
    }

    fn finish(&mut self, input: &Input<'_>) {
        self.writer.finish(input);
    }

    fn written(&self) -> usize {
        self.writer.written()
    }

    fn gave_up_at(&self) -> Option<usize> {
        self.writer.gave_up_at()
    }

    fn watches(&self) -> u64 {
        status::TRACING | status::LINTING
    }

    fn finding(&mut self, finding: Finding) {
        self.repairs.push(finding.rule);
    }

    fn step(&mut self, input: &Input<'_>, token: Item<'_>, state: StateId, rules: &[OriginId]) {
        self.writer.pause(input);
        let mut rules: Vec<RuleLine> = rules.iter().map(|&rule| RuleLine::new(input.tables, rule)).collect();
        for repair in self.repairs.drain(..) {
            if !rules.contains(&repair) {
                rules.push(repair);
            }
        }
        let state = input.tables.str(input.tables.machine.states[usize::from(state.0)].name);
        let written = String::from_utf8_lossy(self.writer.buffer().ready());
        (self.on_step)(TraceStep { span: token.start..token.end, state, rules, written: &written });
        self.writer.buffer().consume();
    }
}

//! What `trace` tells about a run.

use std::ops::Range;

use normalizer_rules::tables::{Name, OriginId, StateId};

use crate::error::RuleLine;
use crate::event::{Class, Consumer, Finding, Item, Observer, Usage};
use crate::source::Input;
use crate::write::AnyWriter;

/// What one token did. See [`Normalizer::trace`](crate::Normalizer::trace).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TraceStep<'a> {
    /// The token's bytes in the text; empty for the end of input.
    pub span: Range<usize>,
    /// The state that the token met.
    pub state: &'a str,
    /// The rules that handled the token, in order, then the constraints that made a repair meanwhile.
    pub rules: Vec<RuleLine>,
    /// The output that left meanwhile. Output that is held back leaves with a later token.
    pub written: &'a str,
}

pub(super) struct Tracer<F> {
    pub writer: AnyWriter,
    pub on_step: F,
    pub repairs: Vec<RuleLine>,
}

impl<F: FnMut(TraceStep<'_>)> Consumer for Tracer<F> {
    fn begin(&mut self, input: &Input<'_>, context: Option<Name>) {
        self.writer.get().begin(input, context);
    }

    fn event(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        self.writer.get().event(input, class, item);
    }

    fn finish(&mut self, input: &Input<'_>) {
        self.writer.get().finish(input);
    }

    fn usage(&self) -> Usage {
        self.writer.usage()
    }

    fn observer(&mut self) -> Option<&mut dyn Observer> {
        Some(self)
    }
}

impl<F: FnMut(TraceStep<'_>)> Observer for Tracer<F> {
    fn finding(&mut self, finding: Finding) {
        self.repairs.push(finding.rule);
    }

    fn step(&mut self, input: &Input<'_>, token: Item<'_>, state: StateId, rules: &[OriginId]) {
        self.writer.get().pause(input);
        let mut rules: Vec<RuleLine> = rules.iter().map(|&rule| RuleLine::new(input.tables, rule)).collect();
        for repair in self.repairs.drain(..) {
            if !rules.contains(&repair) {
                rules.push(repair);
            }
        }
        let state = input.tables.str(input.tables.machine.state(state).name);
        let written = String::from_utf8_lossy(self.writer.get().buffer().ready());
        (self.on_step)(TraceStep { span: token.start..token.end, state, rules, written: &written });
        self.writer.get().buffer().consume();
    }
}

//! The constraints: `lines` turns each into the facts that violate it, `scopes` gives those facts their
//! bits, `repairs` reads what follows `else`, `attributes` gathers what is said about attributes, and
//! `checks` looks for policies that cannot be met.

mod attributes;
mod checks;
mod lines;
mod repairs;
mod scopes;

pub(super) use checks::check_repairs;

use std::collections::HashMap;

use super::Compiler;
use super::diagnostics::Span;
use super::kinds::{Kinds, Selection};
use super::pool::{append, intern};
use super::states::Flags;
use crate::tables::{Candidate, Condition, Kind, Line, Policy, Repair, Selector, Subject, Term, traits};

/// What the checks need to know about a line, beside its tables.
pub struct LineSource {
    span: Span,
    /// The nodes that it may be about, and those that it surely is.
    maybe: Kinds,
    surely: Kinds,
    /// The parents under which it can be violated.
    parents: Kinds,
    /// It names those parents, as `contains only` and `never child of` do.
    names_parents: bool,
    /// The children that those parents have to take note of, for `after`.
    siblings: Kinds,
    /// The parent alone decides.
    unconditional: bool,
    /// It is what an allow-list leaves out, not a line that the user wrote.
    is_implied: bool,
}

struct Builder<'c, 'a> {
    compiler: &'c mut Compiler<'a>,
    flags: &'c Flags,
    /// Every kind that can be a parent.
    parents: Kinds,
    subjects: Vec<Subject>,
    lines: Vec<Line>,
    sources: Vec<LineSource>,
    repairs: Vec<Repair>,
    wrappers: Vec<Kind>,
    /// By bit.
    questions: Vec<scopes::Question>,
    is_out_of_bits: bool,
    split_scopes: u64,
    context_scopes: u64,
    terms: Vec<Term>,
    conditions: Vec<Condition>,
}

pub(super) fn compile(compiler: &mut Compiler<'_>, flags: &Flags) -> (Policy, Vec<LineSource>) {
    let mut builder = Builder {
        parents: compiler.vocabulary.elements() | Kind::DOCUMENT.into(),
        subjects: vec![Subject::default(); compiler.vocabulary.len()],
        compiler,
        flags,
        lines: Vec::new(),
        sources: Vec::new(),
        repairs: Vec::new(),
        wrappers: Vec::new(),
        questions: Vec::new(),
        is_out_of_bits: false,
        split_scopes: 0,
        context_scopes: 0,
        terms: Vec::new(),
        conditions: Vec::new(),
    };
    let [unrendered, breaks_line, whole] =
        ["unrendered", "breaks_line", "never_split"].map(|role| builder.compiler.role(role));
    builder.mark(unrendered - breaks_line, traits::HIDDEN);
    builder.mark(whole, traits::WHOLE);
    builder.add_constraints();
    let has_allow = builder.add_allow_list();
    checks::check_lines(&mut builder);
    let attributes = builder.attributes(has_allow);
    let scopes = builder.scope_table();
    let candidates = builder.index_lines();
    let edits = builder.subjects.iter().any(|subject| subject.traits & traits::EDITED != 0);
    let allow_origin = builder.lines.last().filter(|_| has_allow).map(|line| line.origin).unwrap_or_default();
    let policy = Policy {
        active: edits || !builder.lines.is_empty(),
        flags: builder.lines.iter().fold(0, |flags, line| flags | line.flags_set | line.flags_unset),
        subjects: builder.subjects.into(),
        lines: builder.lines.into(),
        candidates: candidates.into(),
        repairs: builder.repairs.into(),
        wrappers: builder.wrappers.into(),
        scopes: scopes.into(),
        split_scopes: builder.split_scopes,
        context_scopes: builder.context_scopes,
        allow_origin,
        terms: builder.terms.into(),
        conditions: builder.conditions.into(),
        kept: attributes.kept.into(),
        url_rules: attributes.url_rules.into(),
        schemes: attributes.schemes.into(),
        assignments: attributes.assignments.into(),
    };
    (policy, builder.sources)
}

impl Builder<'_, '_> {
    fn selector(&mut self, selection: &Selection) -> Selector {
        let terms = selection.terms.iter().map(|(kinds, conditions)| Term {
            kinds: self.compiler.pool.set(*kinds),
            conditions: append(&mut self.conditions, conditions.iter().copied()),
        });
        Selector(append(&mut self.terms, terms))
    }

    fn mark(&mut self, kinds: Kinds, traits: u8) {
        kinds.iter().for_each(|kind| self.subjects[kind.index()].traits |= traits);
    }

    /// Lists each kind's lines, and fills the two filters that spare most nodes the judging.
    fn index_lines(&mut self) -> Vec<Candidate> {
        let mut by_kind = vec![Vec::new(); self.subjects.len()];
        let mut suspects = vec![Kinds::NONE; self.subjects.len()];
        for (line, source) in self.lines.iter().zip(&self.sources) {
            let children = source.maybe;
            if line.inside != 0 && source.parents == self.parents && source.siblings.is_empty() {
                let scope = if line.inside & line.offends == 0 { line.inside } else { line.offends };
                children.iter().for_each(|kind| self.subjects[kind.index()].forbidden |= scope);
            } else {
                let children = children | source.siblings;
                source
                    .parents
                    .iter()
                    .for_each(|kind| suspects[kind.index()] = suspects[kind.index()] | children);
            }
        }
        let (mut order, mut candidates) = (Vec::new(), Vec::new());
        // Parents with the same suspects share a bit. Past 64 such groups some share with others, which costs only time.
        let mut groups = Vec::new();
        for (parent, children) in suspects.into_iter().enumerate() {
            let bit = 1 << (intern(&mut groups, children) % 64);
            self.subjects[parent].as_parent = bit;
            children.iter().for_each(|child| self.subjects[child.index()].suspect_under |= bit);
        }
        for (index, (line, source)) in self.lines.iter().zip(&self.sources).enumerate() {
            let under =
                source.parents.iter().fold(0, |bits, kind| bits | self.subjects[kind.index()].as_parent);
            candidates.push(Candidate { line: index as u16, inside: line.inside, under });
            source.maybe.iter().for_each(|kind| by_kind[kind.index()].push(index as u16));
        }
        // Most kinds have the same lines as some other.
        let mut known = HashMap::new();
        for (subject, lines) in self.subjects.iter_mut().zip(by_kind) {
            subject.watched = subject.forbidden | self.split_scopes;
            let is_special = subject.traits & (traits::WATCHED | traits::HIDDEN | traits::EDITED) != 0;
            subject.doubtful_under = if is_special { u64::MAX } else { subject.suspect_under };
            subject.lines = *known.entry(lines).or_insert_with_key(|lines| {
                append(&mut order, lines.iter().map(|&line| candidates[usize::from(line)]))
            });
        }
        order
    }
}

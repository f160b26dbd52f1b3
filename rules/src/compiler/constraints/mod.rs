//! The constraints: `lines` turns each into the facts that violate it, `scopes` gives those facts their
//! bits, `repairs` reads what follows `else`, `allow_list` adds what `allow` stands for, `attributes` gathers what is said about attributes, and
//! `checks` looks for policies that cannot be met.

mod allow_list;
mod attributes;
mod checks;
mod lines;
mod meanings;
mod repairs;
mod scopes;
mod warnings;

pub(super) use checks::check_repairs;

use std::collections::HashMap;

use super::Compiler;
use super::diagnostics::Span;
use super::kinds::{Kinds, Selection};
use super::pool::{append, intern};
use super::states::Flags;
use crate::tables::{
    Candidate, Condition, Kind, Line, Machine, Policy, Repair, Role, RoleTest, Scopes, Selector, Status,
    Subject, Term, Traits,
};

/// The traits that ask for nothing if a tag has no attributes.
const ABOUT_ATTRIBUTES: Traits = Traits::FILTERED.union(Traits::EDITED).union(Traits::TESTED);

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
    repair_kinds: Vec<Kind>,
    /// By bit.
    questions: Vec<scopes::Question>,
    is_out_of_bits: bool,
    split_scopes: Scopes,
    context_scopes: Scopes,
    terms: Vec<Term>,
    conditions: Vec<Condition>,
}

impl Builder<'_, '_> {
    /// Whether a line takes the tags of a kind of element wherever it stands.
    fn always_removes(&self, kind: Kind) -> bool {
        self.lines.iter().zip(&self.sources).any(|(line, source)| {
            let removes = |repair: &Repair| {
                use Repair::{Drop, Escape, Rename, Replace, Unwrap};
                matches!(repair, Unwrap | Drop | Escape | Rename(_) | Replace { .. })
            };
            source.unconditional
                && source.surely.contains(kind)
                && self.parents.iter().all(|parent| source.parents.contains(parent))
                && self.repairs.get(line.repairs.0 as usize).is_some_and(removes)
        })
    }
}

pub(super) fn compile(
    compiler: &mut Compiler<'_>,
    flags: &Flags,
    machine: &mut Machine,
) -> (Policy, Vec<LineSource>) {
    let mut builder = Builder {
        parents: compiler.vocabulary.elements() | Kind::DOCUMENT.into(),
        subjects: vec![Subject::default(); compiler.vocabulary.len()],
        compiler,
        flags,
        lines: Vec::new(),
        sources: Vec::new(),
        repairs: Vec::new(),
        repair_kinds: Vec::new(),
        questions: Vec::new(),
        is_out_of_bits: false,
        split_scopes: 0,
        context_scopes: 0,
        terms: Vec::new(),
        conditions: Vec::new(),
    };
    let role_tests = builder.role_tests();
    builder.add_constraints();
    let allow_list = builder.add_allow_list();
    // Where no form is written, a reference would lead nowhere.
    machine.tie.take_if(|tie| {
        builder.always_removes(tie.owner)
            || allow_list.as_ref().is_some_and(|list| !list.allowed.contains(tie.owner))
    });
    checks::check_lines(&mut builder);
    let attributes = builder.attributes(allow_list.as_ref());
    let meanings = builder.meanings();
    let warnings = builder.warnings();
    let scopes = builder.scope_table();
    let candidates = builder.index_lines();
    let edits = builder.subjects.iter().any(|subject| subject.traits.contains(Traits::EDITED));
    let hides_markup = builder.compiler.role("raw_text_if_scripting").maybe();
    let policy = Policy {
        active: edits || !builder.lines.is_empty() || !role_tests.is_empty(),
        flags: builder
            .lines
            .iter()
            .fold(Status::empty(), |flags, line| flags | line.flags_set | line.flags_unset),
        subjects: builder.subjects.into(),
        lines: builder.lines.into(),
        candidates: candidates.into(),
        repairs: builder.repairs.into(),
        repair_kinds: builder.repair_kinds.into(),
        scopes: scopes.into(),
        split_scopes: builder.split_scopes,
        context_scopes: builder.context_scopes,
        has_allow_list: allow_list.is_some(),
        turns_scripting_off: allow_list.is_some_and(|list| !(list.allowed & hides_markup).is_empty()),
        role_tests: role_tests.into(),
        meanings,
        terms: builder.terms.into(),
        conditions: builder.conditions.into(),
        attributes,
        warnings,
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

    /// The roles that attributes decide. The names have the others.
    fn role_tests(&mut self) -> Vec<RoleTest> {
        let [unrendered, breaks_line] = ["unrendered", "breaks_line"].map(|role| self.compiler.role(role));
        self.mark(unrendered.maybe() - breaks_line.surely(), Traits::HIDDEN);
        let tests = Role::CATEGORIES.into_iter().filter_map(|(role, category)| {
            let selection = self.compiler.holders(role, category);
            let tested = Some(selection.tested()).filter(|kinds| !kinds.is_empty())?;
            let selection = selection.among(tested);
            self.mark_tested(&selection, tested);
            Some(RoleTest { role: role.bit(), on: self.selector(&selection) })
        });
        tests.collect()
    }

    fn mark(&mut self, kinds: Kinds, traits: Traits) {
        kinds.iter().for_each(|kind| self.subjects[kind.index()].traits |= traits);
    }

    /// Notes which attributes decide whether elements of these kinds are in a selection.
    fn mark_tested(&mut self, selection: &Selection, tested: Kinds) {
        self.mark(tested, Traits::TESTED);
        let (mut by_bit, mut always) = (HashMap::<u8, Kinds>::new(), Kinds::NONE);
        for (kinds, conditions) in &selection.terms {
            let mut needs_no_attribute = conditions.iter().all(|condition| !condition.is);
            for test in conditions.iter().filter_map(|condition| condition.test) {
                let test = self.compiler.pool.test(test);
                // `set` may add what a `written` test looks for.
                needs_no_attribute |= test.written;
                let known = by_bit.entry(test.bit).or_default();
                *known = *known | *kinds;
            }
            if needs_no_attribute {
                always = always | *kinds;
            }
        }
        for (bit, kinds) in by_bit {
            (kinds & tested)
                .iter()
                .for_each(|kind| self.subjects[kind.index()].tested_attributes |= 1 << bit);
        }
        (always & tested).iter().for_each(|kind| self.subjects[kind.index()].is_always_tested = true);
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
        // Parents with the same suspects share a bit. Past 63 such groups some share with others, which costs only time.
        let mut groups = Vec::new();
        for (parent, children) in suspects.into_iter().enumerate() {
            let bit = 1 << (intern(&mut groups, children) % Subject::HAS_ATTRIBUTES.ilog2() as usize);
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
        for (index, (subject, lines)) in self.subjects.iter_mut().zip(by_kind).enumerate() {
            let is_element = index >= Kind::UNKNOWN.index();
            subject.watched = subject.forbidden | if is_element { self.split_scopes } else { 0 };
            subject.doubtful_under = match subject.traits {
                traits if traits.is_empty() || !is_element => subject.suspect_under,
                traits if ABOUT_ATTRIBUTES.contains(traits) && !subject.is_always_tested => {
                    subject.suspect_under | Subject::HAS_ATTRIBUTES
                }
                _ => u64::MAX,
            };
            subject.lines = *known.entry(lines).or_insert_with_key(|lines| {
                append(&mut order, lines.iter().map(|&line| candidates[usize::from(line)]))
            });
        }
        order
    }
}

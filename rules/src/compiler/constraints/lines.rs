//! Turns each constraint into a [`Line`].

use super::scopes::{After, Question};
use super::{Builder, LineSource};
use crate::compiler::diagnostics::{Problem, Span};
use crate::compiler::kinds::{Kinds, Selection};
use crate::compiler::pool::append;
use crate::compiler::states::flag;
use crate::compiler::syntax::{Constraint, Form, Inside, NameList, Proviso, Relation};
use crate::tables::{Kind, Line, Namespace, Part, Repair, Scopes, Status, Traits};

const MAX_LINES: usize = 4608;

/// A line under construction.
struct Draft {
    source: LineSource,
    line: Line,
    /// The elements that `split` would close.
    offended: Kinds,
    /// What is wrong with an offender, for `lint`.
    fault: String,
    /// The code of that finding.
    code: &'static str,
}

impl Builder<'_, '_> {
    pub(super) fn add_constraints(&mut self) {
        for statement in self.compiler.statements() {
            if let Form::Constraint(constraint) = &statement.form {
                let is_past_limit = self.lines.len() == MAX_LINES;
                let repairs = self.repair_list(&constraint.repairs);
                let draft = self.constraint(constraint, statement.span, &repairs);
                self.add(draft, &repairs);
                if is_past_limit {
                    return;
                }
            }
        }
    }

    /// Adds a line for what an allow-list leaves out.
    pub(super) fn add_unlisted(&mut self, subject: Selection, span: Span, repairs: &[Repair]) {
        let mut draft = self.draft(subject, span);
        (draft.fault, draft.source.is_implied) = ("is not on the allow-list".to_owned(), true);
        self.add(draft, repairs);
    }

    pub(super) fn without(&mut self, mut rest: Selection, removed: &Selection, span: Span) -> Selection {
        rest.exclude(removed);
        self.compiler.within_limit(rest, span)
    }

    fn draft(&mut self, subject: Selection, span: Span) -> Draft {
        let line = Line {
            subject: self.selector(&subject),
            parents: Default::default(),
            inside: 0,
            outside: 0,
            flags_set: Status::empty(),
            flags_unset: Status::empty(),
            if_empty: false,
            offends: 0,
            repairs: Default::default(),
            message: Default::default(),
            origin: self.compiler.origin(span),
        };
        let source = LineSource {
            span,
            maybe: subject.maybe(),
            surely: subject.surely(),
            parents: self.parents,
            siblings: Kinds::NONE,
            names_parents: false,
            unconditional: true,
            is_implied: false,
        };
        Draft {
            source,
            line,
            offended: self.parents,
            fault: "is not allowed".to_owned(),
            code: "not-allowed",
        }
    }

    fn constraint(&mut self, constraint: &Constraint, span: Span, repairs: &[Repair]) -> Draft {
        let listed = self.compiler.select(&constraint.list);
        let mut draft = match &constraint.relation {
            Relation::Anywhere if repairs == [Repair::Drop] => {
                self.draft(self.in_every_namespace(&listed), span)
            }
            Relation::Anywhere => self.draft(listed, span),
            Relation::ContainsOnly(children) => {
                let children = self.compiler.select(children);
                let nodes = self.compiler.vocabulary.elements() | Kind::TEXT.into();
                let others = self.without(nodes.into(), &children, span);
                self.never_child_of(others, &listed, span)
            }
            Relation::NeverChildOf(parents) => {
                let parents = self.compiler.select(parents);
                self.never_child_of(listed, &parents, span)
            }
            Relation::AlwaysChildOf(parents) => self.always_child_of(listed, parents, span),
            Relation::NeverInside(inside) => self.never_inside(listed, inside, span),
            Relation::NeverEmpty => {
                let draft = self.draft(listed, span);
                Draft {
                    line: Line { if_empty: true, ..draft.line },
                    fault: "is empty".to_owned(),
                    code: "empty-element",
                    ..draft
                }
            }
        };
        self.add_provisos(&mut draft, &constraint.provisos);
        draft
    }

    fn never_child_of(&mut self, subject: Selection, parents: &Selection, span: Span) -> Draft {
        let mut draft = self.draft(subject, span);
        (draft.source.parents, draft.source.names_parents) = (parents.maybe(), true);
        if parents.plain().is_none() {
            draft.line.inside = self.bit(Question::parent(parents.maybe(), parents), span);
        }
        Draft {
            offended: parents.maybe(),
            fault: "is not allowed in {parent}".to_owned(),
            code: "wrong-parent",
            ..draft
        }
    }

    fn always_child_of(&mut self, subject: Selection, list: &NameList, span: Span) -> Draft {
        let (mut draft, parents) = (self.draft(subject, span), self.compiler.select(list));
        let others = self.parents - parents.always();
        draft.source.parents = others;
        if parents.plain().is_none() {
            draft.line.outside = self.bit(Question::parent(others, &parents), span);
        }
        Draft {
            offended: others,
            fault: format!("is in {{parent}} but belongs in {}", self.quote(list)),
            code: "wrong-parent",
            ..draft
        }
    }

    fn never_inside(&mut self, subject: Selection, inside: &Inside, span: Span) -> Draft {
        let mut draft = self.draft(subject, span);
        let (scope, offended) = self.inside(inside, span);
        (draft.line.inside, draft.line.offends) = (scope, scope);
        Draft {
            offended,
            fault: format!("is not allowed inside {}", self.quote(&inside.ancestors)),
            code: "wrong-ancestor",
            ..draft
        }
    }

    fn add_provisos(
        &mut self,
        Draft { line, source, fault, code, .. }: &mut Draft,
        provisos: &[(bool, Proviso)],
    ) {
        let mut earlier = 0;
        for &(holds, ref proviso) in provisos {
            let (scopes, flags) = if holds {
                (&mut line.inside, &mut line.flags_set)
            } else {
                (&mut line.outside, &mut line.flags_unset)
            };
            match proviso {
                Proviso::Inside(inside) => *scopes |= self.inside(inside, source.span).0,
                Proviso::After(list) => {
                    let after =
                        After { siblings: self.compiler.kinds(list), needs: if holds { earlier } else { 0 } };
                    let scope = self.bit(Question::sibling(source.parents, after), source.span);
                    *scopes |= scope;
                    earlier |= if holds { scope } else { 0 };
                    source.siblings = source.siblings | after.siblings;
                    "is out of order in {parent}".clone_into(fault);
                    *code = "out-of-order";
                }
                Proviso::Flag(name) => {
                    *flags |= flag(self.compiler, self.flags, name).map_or(Status::empty(), Status::bit)
                }
            }
        }
    }

    /// `drop script` would be a trap if it left the `script` of SVG.
    fn in_every_namespace(&self, selection: &Selection) -> Selection {
        let vocabulary = &self.compiler.vocabulary;
        let mut widened = Selection::default();
        for (kinds, conditions) in &selection.terms {
            let foreign = vocabulary.all().skip(vocabulary.html_kinds).filter(|&kind| {
                let html = vocabulary.twin(kind, Namespace::Html);
                vocabulary.declared.contains(html) && kinds.contains(html) && !kinds.contains(Kind::UNKNOWN)
            });
            widened.add(*kinds | foreign.collect(), conditions.clone());
        }
        widened
    }

    fn quote(&self, list: &NameList) -> String {
        format!("`{}`", self.compiler.source(list.span))
    }

    /// The bit, and the ancestors that may set it.
    fn inside(&mut self, inside: &Inside, span: Span) -> (Scopes, Kinds) {
        let opens = self.compiler.select(&inside.ancestors);
        let until = inside.until.as_ref().map(|until| self.compiler.select(until)).unwrap_or_default();
        let ancestors = opens.maybe();
        (self.bit(Question::Ancestors { opens, until }, span), ancestors)
    }

    fn add(&mut self, Draft { mut source, mut line, offended, fault, code }: Draft, repairs: &[Repair]) {
        if self.lines.len() >= MAX_LINES {
            let problem =
                Problem::new(source.span, format!("more constraints than the limit of {MAX_LINES}"));
            return self.compiler.report(problem);
        }
        for repair in repairs {
            match *repair {
                Repair::Join(kind) => self.mark(kind.into(), Traits::JOINED),
                Repair::Move(Part(start, end)) => {
                    let targets = self.repair_kinds[start as usize..end as usize].iter().copied().collect();
                    self.mark(targets, Traits::AWAITED);
                }
                Repair::Split | Repair::Invert => {
                    self.mark(offended, Traits::SPLIT);
                    self.split_scopes |= line.offends;
                }
                _ => {}
            }
        }
        source.unconditional = line.inside | line.outside == 0
            && (line.flags_set | line.flags_unset).is_empty()
            && !line.if_empty;
        line.parents = self.compiler.pool.set(source.parents);
        line.repairs = append(&mut self.repairs, repairs.iter().copied());
        line.message = self.compiler.pool.sentence(code, &format!("{{tag}} {fault}"));
        self.lines.push(line);
        self.sources.push(source);
    }
}

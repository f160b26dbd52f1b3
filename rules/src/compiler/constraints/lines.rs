//! Turns each constraint, and the allow-list, into a [`Line`].

use super::{Builder, LineSource, ScopeSource};
use crate::compiler::diagnostics::{Problem, Span};
use crate::compiler::kinds::{Kinds, Selection};
use crate::compiler::pool::{append, intern};
use crate::compiler::states::flag;
use crate::compiler::syntax::{Constraint, Form, Inside, NameList, Proviso, Relation, RepairCall};
use crate::tables::{Kind, Line, MAX_REPAIRS, Namespace, Repair, traits};

const MAX_LINES: usize = 4096;

/// Each repair, and how it is written.
const REPAIRS: [(&str, &str); 10] = [
    ("wrap", "`wrap NAME…`"),
    ("join", "`join NAME`"),
    ("split", "`split`"),
    ("break", "`break`"),
    ("invert", "`invert`"),
    ("unwrap", "`unwrap`"),
    ("drop", "`drop`"),
    ("escape", "`escape`"),
    ("rename", "`rename NAME`"),
    ("replace", "`replace with \"before\" \"after\"`"),
];

/// A line under construction.
struct Draft {
    source: LineSource,
    line: Line,
    /// The elements that `split` would close.
    offended: Kinds,
    /// What is wrong with an offender, for `lint`.
    fault: String,
}

impl Builder<'_, '_> {
    pub(super) fn add_constraints(&mut self) {
        for statement in self.compiler.statements() {
            if let Form::Constraint(constraint) = &statement.form {
                let repairs = self.repair_list(&constraint.repairs);
                let draft = self.constraint(constraint, statement.span, &repairs);
                self.add(draft, &repairs);
            }
        }
    }

    /// Adds the lines that `allow` stands for. Returns whether there is an allow-list.
    pub(super) fn add_allow_list(&mut self) -> bool {
        let (mut allowed, mut first, mut chosen) = (Selection::default(), None, None);
        for statement in self.compiler.statements() {
            if let Form::Allow { list, repairs } = &statement.form {
                allowed.include(&self.compiler.select(list));
                allowed = self.compiler.within_limit(allowed, list.span);
                first.get_or_insert(statement.span);
                let repairs = self.repair_list(repairs);
                chosen = chosen.or((!repairs.is_empty()).then_some((statement.span, repairs)));
            }
        }
        for statement in self.compiler.statements() {
            if let Form::Admit { list, with } = &statement.form {
                let (admitted, with) = (self.compiler.select(list), self.compiler.select(with));
                if !(with.maybe() & allowed.maybe()).is_empty() {
                    allowed.include(&admitted);
                }
            }
        }
        let Some(first) = first else { return false };
        let (span, repairs) = chosen.unwrap_or((first, vec![Repair::Unwrap]));
        let not_prose = self.compiler.role("not_prose") | Kind::COMMENT.into();
        let elements = self.compiler.vocabulary.elements();
        for (kinds, repairs) in [(not_prose, &[Repair::Erase][..]), (elements, &repairs)] {
            let subject = self.without(kinds, &allowed, span);
            let mut draft = self.draft(subject, span);
            "is not on the allow-list".clone_into(&mut draft.fault);
            self.add(draft, repairs);
        }
        true
    }

    fn without(&mut self, kinds: Kinds, removed: &Selection, span: Span) -> Selection {
        let mut rest = Selection::from(kinds);
        rest.exclude(removed);
        self.compiler.within_limit(rest, span)
    }

    fn draft(&mut self, subject: Selection, span: Span) -> Draft {
        let line = Line {
            subject: self.selector(&subject),
            parents: Default::default(),
            inside: 0,
            outside: 0,
            flags_set: 0,
            flags_unset: 0,
            if_empty: false,
            offends: 0,
            repairs: Default::default(),
            message: Default::default(),
            origin: self.compiler.origin(span),
        };
        let source = LineSource {
            span,
            subject,
            parents: self.parents,
            siblings: Kinds::NONE,
            names_parents: false,
            unconditional: true,
        };
        Draft { source, line, offended: self.parents, fault: "is not allowed".to_owned() }
    }

    fn constraint(&mut self, constraint: &Constraint, span: Span, repairs: &[Repair]) -> Draft {
        let mut subject = self.compiler.select(&constraint.list);
        let mut container = None;
        match &constraint.relation {
            Relation::ContainsOnly(children) => {
                let children = self.compiler.select(children);
                let others =
                    self.without(self.compiler.vocabulary.elements() | Kind::TEXT.into(), &children, span);
                container = Some(std::mem::replace(&mut subject, others));
            }
            Relation::Anywhere if repairs == [Repair::Erase] => subject = self.in_every_namespace(&subject),
            _ => {}
        }
        let mut draft = self.draft(subject, span);
        let never_under = |builder: &mut Self, draft: &mut Draft, parents: Selection| {
            (draft.source.parents, draft.offended, draft.source.names_parents) =
                (parents.maybe(), parents.maybe(), true);
            if parents.plain().is_none() {
                draft.line.inside = builder.scope(parents, builder.parents.into(), span);
            }
            "is not allowed in {parent}".clone_into(&mut draft.fault);
        };
        match &constraint.relation {
            Relation::Anywhere => {}
            Relation::ContainsOnly(_) => never_under(self, &mut draft, container.unwrap_or_default()),
            Relation::NeverChildOf(parents) => {
                let parents = self.compiler.select(parents);
                never_under(self, &mut draft, parents);
            }
            Relation::AlwaysChildOf(list) => {
                let parents = self.compiler.select(list);
                draft.source.parents =
                    self.parents - parents.plain().unwrap_or(parents.surely() - parents.tested());
                if parents.plain().is_none() {
                    draft.line.outside = self.scope(parents, self.parents.into(), span);
                }
                draft.offended = draft.source.parents;
                draft.fault = format!("is in {{parent}} but belongs in {}", self.quote(list));
            }
            Relation::NeverInside(inside) => {
                let (scope, ancestors) = self.inside(inside, span);
                (draft.line.inside, draft.line.offends, draft.offended) = (scope, scope, ancestors);
                draft.fault = format!("is not allowed inside {}", self.quote(&inside.ancestors));
            }
            Relation::NeverEmpty => {
                draft.line.if_empty = true;
                "is empty".clone_into(&mut draft.fault);
            }
        }
        let mut earlier = 0;
        for (holds, proviso) in &constraint.provisos {
            let line = &mut draft.line;
            match proviso {
                Proviso::Inside(inside) if *holds => line.inside |= self.inside(inside, span).0,
                Proviso::Inside(inside) => line.outside |= self.inside(inside, span).0,
                Proviso::After(list) => {
                    let (siblings, until) =
                        (self.compiler.kinds(list), self.compiler.vocabulary.all().collect::<Kinds>().into());
                    let scope = self.bit(
                        ScopeSource {
                            opens: Selection::default(),
                            until,
                            siblings,
                            needs: if *holds { earlier } else { 0 },
                        },
                        span,
                    );
                    *(if *holds { &mut line.inside } else { &mut line.outside }) |= scope;
                    earlier |= if *holds { scope } else { 0 };
                    draft.source.siblings = draft.source.siblings | siblings;
                    draft.fault = "is out of order in {parent}".to_owned();
                }
                Proviso::Flag(name) => {
                    let bit = flag(self.compiler, self.flags, name).map_or(0, |bit| 1 << bit);
                    *(if *holds { &mut line.flags_set } else { &mut line.flags_unset }) |= bit;
                }
            }
        }
        draft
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
        format!("`{}`", self.compiler.source(list.span).split_whitespace().collect::<Vec<_>>().join(" "))
    }

    fn inside(&mut self, inside: &Inside, span: Span) -> (u64, Kinds) {
        let ancestors = self.compiler.select(&inside.ancestors);
        let until = inside.until.as_ref().map(|until| self.compiler.select(until)).unwrap_or_default();
        let kinds = ancestors.maybe();
        (self.scope(ancestors, until, span), kinds)
    }

    fn scope(&mut self, opens: Selection, until: Selection, span: Span) -> u64 {
        self.bit(ScopeSource { opens, until, siblings: Kinds::NONE, needs: 0 }, span)
    }

    fn bit(&mut self, scope: ScopeSource, span: Span) -> u64 {
        let index = intern(&mut self.scopes, scope);
        1_u64.checked_shl(index as u32).unwrap_or_else(|| {
            // The inherited lines come later, but the user's are the ones to change.
            let own = self
                .sources
                .iter()
                .rev()
                .map(|source| source.span)
                .find(|&span| self.compiler.is_editable(span));
            let span = if self.compiler.is_editable(span) { span } else { own.unwrap_or(span) };
            if index == u64::BITS as usize {
                let problem = Problem::new(
                    span,
                    "more distinct ancestor lists than the limit of 64, inherited ones included",
                );
                self.compiler.report(problem.help("lines with the same `inside … until …` share one"));
            }
            0
        })
    }

    fn add(&mut self, Draft { mut source, mut line, offended, fault }: Draft, repairs: &[Repair]) {
        if self.lines.len() >= MAX_LINES {
            let problem =
                Problem::new(source.span, format!("more constraints than the limit of {MAX_LINES}"));
            return self.compiler.report(problem);
        }
        for repair in repairs {
            match *repair {
                Repair::Join(kind) => self.mark(kind.into(), traits::JOINED),
                Repair::Split | Repair::Invert => {
                    self.mark(offended, traits::SPLIT);
                    self.split_scopes |= line.offends;
                }
                _ => {}
            }
        }
        source.unconditional =
            line.inside | line.outside | line.flags_set | line.flags_unset == 0 && !line.if_empty;
        line.parents = self.compiler.pool.set(source.parents);
        line.repairs = append(&mut self.repairs, repairs.iter().copied());
        line.message = self.compiler.pool.string(&format!("{{tag}} {fault}"));
        self.lines.push(line);
        self.sources.push(source);
    }

    fn repair_list(&mut self, calls: &[RepairCall]) -> Vec<Repair> {
        calls.iter().filter_map(|call| self.repair(call)).collect()
    }

    fn repair(&mut self, call: &RepairCall) -> Option<Repair> {
        let verb = call.verb.text.as_str();
        let Some((_, form)) = REPAIRS.iter().find(|(name, _)| *name == verb) else {
            let problem = Problem::new(call.verb.span, format!("unknown repair `{verb}`"))
                .help(format!("the repairs are {}", REPAIRS.map(|(name, _)| name).join(", ")));
            self.compiler.report(problem.suggest(verb, REPAIRS.map(|(name, _)| name)));
            return None;
        };
        let names: Vec<Option<Kind>> = call.names.iter().map(|name| self.compiler.element(name)).collect();
        let names: Vec<Kind> = names.into_iter().collect::<Option<_>>()?;
        Some(match (verb, names.as_slice(), call.texts.as_slice()) {
            ("wrap", [_, ..], []) if names.len() > MAX_REPAIRS => {
                self.compiler.report(Problem::new(
                    call.span,
                    format!("more wrappers than the limit of {MAX_REPAIRS}"),
                ));
                return None;
            }
            ("wrap", [_, ..], []) => Repair::Wrap(append(&mut self.wrappers, names)),
            ("join", &[kind], []) => Repair::Join(kind),
            ("rename", &[kind], []) => Repair::Rename(kind),
            ("split", [], []) => Repair::Split,
            ("break", [], []) => Repair::Break,
            ("invert", [], []) => Repair::Invert,
            ("unwrap", [], []) => Repair::Unwrap,
            ("drop", [], []) => Repair::Erase,
            ("escape", [], []) => Repair::Escape,
            ("replace", [], [before, after]) => Repair::Replace {
                before: self.compiler.pool.string(&before.text),
                after: self.compiler.pool.string(&after.text),
            },
            _ => {
                self.compiler.report(Problem::new(call.span, format!("this repair is written {form}")));
                return None;
            }
        })
    }
}

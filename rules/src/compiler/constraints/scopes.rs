//! Gives each question about a node's surroundings a bit of the frames' `inside` mask.
//!
//! A question about ancestors needs a bit of its own, since frames inherit the answer. One about the parent
//! or the siblings is asked only under some parents, so it shares a bit with those asked under others.

use super::Builder;
use crate::compiler::diagnostics::{Problem, Span};
use crate::compiler::kinds::{Kinds, Selection};
use crate::tables::{Kind, Scope, Scopes};

/// What one bit stands for.
#[derive(PartialEq)]
pub enum Question {
    Ancestors { opens: Selection, until: Selection },
    Local(Box<Local>),
}

#[derive(Default, PartialEq)]
pub struct Local {
    /// In these parents the bit says whether the parent itself is in `selected`.
    tested_parents: Kinds,
    selected: Selection,
    /// In these it says whether the parent has had a child as `after` describes.
    ordered_parents: Kinds,
    after: Option<After>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct After {
    pub siblings: Kinds,
    /// The bits of the siblings that must come earlier still.
    pub needs: Scopes,
}

impl Question {
    /// Is the parent, which is one of `parents`, in the selection?
    pub fn parent(parents: Kinds, selection: &Selection) -> Self {
        let selected = selection.among(parents);
        Self::Local(Box::new(Local { tested_parents: parents, selected, ..Local::default() }))
    }

    /// Has the parent, which is one of `parents`, had such a child?
    pub fn sibling(parents: Kinds, after: After) -> Self {
        Self::Local(Box::new(Local { ordered_parents: parents, after: Some(after), ..Local::default() }))
    }

    /// Takes on another question, if one bit can answer both.
    fn share(&mut self, other: &Self) -> bool {
        match (self, other) {
            (Self::Local(this), Self::Local(other)) if this.agrees_with(other) => {
                this.tested_parents = this.tested_parents | other.tested_parents;
                this.ordered_parents = this.ordered_parents | other.ordered_parents;
                this.selected.include(&other.selected);
                this.after = this.after.or(other.after);
                true
            }
            (this, other) => this == other,
        }
    }
}

impl Local {
    /// Each of these parents is tested against all the terms, so they are kept few.
    const MAX_SHARED_TERMS: usize = 4096;

    /// The tables have room for one list of siblings a bit.
    fn agrees_with(&self, other: &Self) -> bool {
        let common = self.tested_parents & other.tested_parents;
        (self.tested_parents & other.ordered_parents | self.ordered_parents & other.tested_parents).is_empty()
            && self.after.zip(other.after).is_none_or(|(one, another)| one == another)
            && (self.selected.terms.len() < Self::MAX_SHARED_TERMS || common == other.tested_parents)
            && (common.is_empty() || self.selected.among(common) == other.selected.among(common))
    }
}

impl Builder<'_, '_> {
    /// The bit that answers a question; 0, after a report, if there is none left.
    pub(super) fn bit(&mut self, question: Question, span: Span) -> Scopes {
        if let Some(index) = self.questions.iter_mut().position(|known| known.share(&question)) {
            return 1 << index;
        }
        if self.questions.len() < Scopes::BITS as usize {
            self.questions.push(question);
            return 1 << (self.questions.len() - 1);
        }
        if !std::mem::replace(&mut self.is_out_of_bits, true) {
            // The inherited lines come later, but the user's are the ones to change.
            let mut spans = self.sources.iter().map(|source| source.span).chain([span]);
            let own = spans.rfind(|&span| self.compiler.is_editable(span)).unwrap_or(span);
            let message = format!(
                "more distinct ancestor lists than the limit of {}, inherited ones included",
                Scopes::BITS
            );
            let help = "lines with the same `inside … until …` share one";
            self.compiler.report(Problem::new(own, message).help(help));
        }
        0
    }

    /// Notes in each kind's subject what it does to each bit.
    pub(super) fn scope_table(&mut self) -> Vec<Scope> {
        let questions = std::mem::take(&mut self.questions).into_iter().enumerate();
        let scopes = questions.map(|(index, question)| {
            let (opens, until, ordered, after) = match question {
                Question::Ancestors { opens, until } => (opens, until, Kinds::NONE, After::default()),
                Question::Local(local) => {
                    let everything: Kinds = self.compiler.vocabulary.all().collect();
                    (
                        local.selected,
                        everything.into(),
                        local.ordered_parents,
                        local.after.unwrap_or_default(),
                    )
                }
            };
            let (opened, ended, tested) = (opens.surely(), until.surely(), opens.tested() | until.tested());
            for (subject, kind) in self.subjects.iter_mut().zip((0..).map(Kind)) {
                subject.opens |= Scopes::from(opened.contains(kind)) << index;
                subject.inherits |= Scopes::from(!ended.contains(kind)) << index;
                subject.tested |= Scopes::from(tested.contains(kind)) << index;
                subject.precedes |= Scopes::from(after.siblings.contains(kind)) << index;
                subject.orders |= Scopes::from(ordered.contains(kind)) << index;
            }
            self.mark_tested(&opens, opens.tested());
            self.mark_tested(&until, until.tested());
            self.context_scopes |= Scopes::from(!(opens.maybe() - opened - tested).is_empty()) << index;
            Scope { opens: self.selector(&opens), until: self.selector(&until), needs: after.needs }
        });
        scopes.collect()
    }
}

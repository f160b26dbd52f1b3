//! `allow` and `unsafe`: what an allow-list lets in, and the lines that remove the rest.

use super::Builder;
use crate::compiler::diagnostics::Span;
use crate::compiler::kinds::{Kinds, Selection};
use crate::compiler::syntax::{Form, Item, NameList};
use crate::tables::{Kind, OriginId, Repair};

pub struct AllowList {
    /// The elements that it may let in.
    pub allowed: Kinds,
    pub origin: OriginId,
}

impl Builder<'_, '_> {
    /// Adds the lines that `allow` stands for, if the rules have such a line.
    pub(super) fn add_allow_list(&mut self) -> Option<AllowList> {
        let unsafe_elements = self.unsafe_elements();
        let (span, repairs) = self.repairs_of_the_unlisted()?;
        let allowed = self.allowed(&unsafe_elements);
        let mut not_prose = self.compiler.role("not_prose");
        not_prose.add(Kind::COMMENT.into(), Vec::new());
        let elements = self.compiler.vocabulary.elements().into();
        for (nodes, repairs) in [(not_prose, &[Repair::Drop][..]), (elements, &repairs)] {
            let unlisted = self.without(nodes, &allowed, span);
            self.add_unlisted(unlisted, span, repairs);
        }
        Some(AllowList { allowed: allowed.maybe(), origin: self.compiler.origin(span) })
    }

    /// The nearest `allow` that has an `else` decides, and without one the nearest `allow` unwraps.
    fn repairs_of_the_unlisted(&mut self) -> Option<(Span, Vec<Repair>)> {
        let lines = self.compiler.statements().filter_map(|statement| match &statement.form {
            Form::Allow { repairs, .. } => Some((statement.span, self.repair_list(repairs))),
            _ => None,
        });
        let lines: Vec<_> = lines.collect();
        let chosen = lines.iter().find(|(_, repairs)| !repairs.is_empty()).cloned();
        chosen.or(Some((lines.first()?.0, vec![Repair::Unwrap])))
    }

    fn unsafe_elements(&mut self) -> Selection {
        let mut all = Selection::default();
        for statement in self.compiler.statements() {
            if let Form::Unsafe(list) = &statement.form {
                all.include(&self.compiler.select(list));
                all = self.compiler.within_limit(all, list.span);
            }
        }
        all
    }

    fn allowed(&mut self, unsafe_elements: &Selection) -> Selection {
        let mut allowed = Selection::default();
        for statement in self.compiler.statements() {
            if let Form::Allow { list, .. } = &statement.form {
                allowed.include(&self.let_in_by(list, unsafe_elements));
                allowed = self.compiler.within_limit(allowed, list.span);
            }
        }
        for statement in self.compiler.statements() {
            if let Form::Admit { list, with } = &statement.form {
                let (admitted, with) = (self.let_in_by(list, unsafe_elements), self.compiler.select(with));
                if !(with.maybe() & allowed.maybe()).is_empty() {
                    allowed.include(&admitted);
                    allowed = self.compiler.within_limit(allowed, list.span);
                }
            }
        }
        allowed
    }

    /// What a list lets in: all that it selects, but of the unsafe elements only those that it has by name.
    fn let_in_by(&mut self, list: &NameList, unsafe_elements: &Selection) -> Selection {
        let is_name = |item: &&Item| !item.name.text.starts_with(['@', '*']) && item.name.text != "context";
        let items = list.items.iter().filter(|item| item.subtracted || is_name(item)).cloned().collect();
        let listed = self.compiler.select(list);
        let mut let_in = self.without(listed, unsafe_elements, list.span);
        let_in.include(&self.compiler.select(&NameList { span: list.span, items }));
        let_in
    }
}

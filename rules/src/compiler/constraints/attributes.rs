//! `keeps`, `schemes` and `set`, sorted by the element that they are about.

use super::Builder;
use crate::compiler::diagnostics::{Problem, Span};
use crate::compiler::kinds::{Kinds, Selection};
use crate::compiler::pool::append;
use crate::compiler::syntax::{Form, NameList, Word};
use crate::tables::{Assignment, Comparison, Kept, Part, Str, UrlForm, UrlRule, attribute_bit, traits};

#[derive(Default)]
pub struct Attributes {
    pub kept: Vec<Kept>,
    pub url_rules: Vec<UrlRule>,
    pub schemes: Vec<Str>,
    pub assignments: Vec<Assignment>,
}

/// An entry, with the kinds that it may be about and its attribute's name.
type Entries<T> = Vec<(Kinds, String, T)>;

impl Builder<'_, '_> {
    pub(super) fn attributes(&mut self, has_allow: bool) -> Attributes {
        let mut tables = Attributes::default();
        let (mut kept, mut assignments): (Entries<Kept>, Entries<Assignment>) = (Vec::new(), Vec::new());
        for statement in self.compiler.statements() {
            match &statement.form {
                Form::Keeps { list, names } => {
                    let selection = self.compiler.select(list);
                    let (on, origin) = (self.selector(&selection), self.compiler.origin(statement.span));
                    // `keeps` alone keeps nothing, and no attribute has an empty name.
                    let names = names.iter().map(|name| name.text.to_ascii_lowercase());
                    for name in names.chain([String::new()]) {
                        let is_prefix = name.ends_with('*');
                        let entry = Kept {
                            on,
                            name: self.compiler.pool.string(name.trim_end_matches('*')),
                            is_prefix,
                            origin,
                        };
                        kept.push((selection.maybe(), name, entry));
                    }
                }
                Form::Assign { list, value } => {
                    for (selection, name) in self.attribute_targets(list) {
                        let (on, pool) = (self.selector(&selection), &mut self.compiler.pool);
                        let entry =
                            Assignment { on, name: pool.string(&name), value: pool.string(&value.text) };
                        assignments.push((selection.maybe(), name, entry));
                    }
                }
                _ => {}
            }
        }
        let url_rules = self.url_rules(has_allow, &mut tables.schemes);

        for kind in self.compiler.vocabulary.elements().iter() {
            let subject = &mut self.subjects[kind.index()];
            let own: Vec<_> = kept.iter().filter(|(kinds, ..)| kinds.contains(kind)).collect();
            for (_, name, entry) in &own {
                subject.kept_bits |= match name.as_bytes() {
                    _ if entry.is_prefix => u64::MAX,
                    [first, .., last] | [first @ last] => 1 << attribute_bit(*first, *last, name.len()),
                    [] => 0,
                };
            }
            let survives = |name: &str| {
                let mut names = own.iter().map(|(_, kept, _)| kept);
                !has_allow
                    || names.any(|kept| {
                        kept.strip_suffix('*').map_or(kept == name, |prefix| name.starts_with(prefix))
                    })
            };
            let urls = url_rules.iter().filter(|(kinds, name, _)| kinds.contains(kind) && survives(name));
            let assigned = assignments.iter().filter(|(kinds, ..)| kinds.contains(kind));
            subject.url_rules = append(&mut tables.url_rules, urls.map(|entry| entry.2));
            subject.assignments = append(&mut tables.assignments, assigned.map(|entry| entry.2));
            subject.kept = append(&mut tables.kept, own.iter().map(|entry| entry.2));
            if has_allow {
                subject.traits |= traits::FILTERED;
            }
            if has_allow
                || [subject.kept, subject.url_rules, subject.assignments].iter().any(|part| !part.is_empty())
            {
                subject.traits |= traits::EDITED;
            }
        }
        tables
    }

    /// The `schemes` lines, then under `allow` the default for every URL attribute. The first match decides.
    fn url_rules(&mut self, has_allow: bool, table: &mut Vec<Str>) -> Entries<UrlRule> {
        let (mut forms, mut default) = (Vec::new(), None);
        for statement in self.compiler.statements() {
            match &statement.form {
                Form::Urls(form, names) => {
                    forms.extend(names.iter().map(|name| (name.text.to_ascii_lowercase(), *form)))
                }
                Form::DefaultSchemes(schemes) => {
                    default = default.or(Some((statement.span, schemes.as_slice())))
                }
                _ => {}
            }
        }
        let mut lines: Vec<(Span, &[Word], Vec<(Selection, String)>)> = Vec::new();
        for statement in self.compiler.statements() {
            if let Form::Schemes { list, schemes } = &statement.form {
                lines.push((statement.span, schemes, self.attribute_targets(list)));
            }
        }
        if let Some((span, schemes)) = default.filter(|_| has_allow) {
            let elements = Selection::from(self.compiler.vocabulary.elements());
            lines.push((
                span,
                schemes,
                forms.iter().map(|(name, _)| (elements.clone(), name.clone())).collect(),
            ));
        }
        let mut rules = Vec::new();
        for (span, words, targets) in lines {
            let (schemes, relative) = self.schemes(words, table);
            let origin = self.compiler.origin(span);
            for (selection, name) in targets {
                let form =
                    forms.iter().find(|(known, _)| *known == name).map_or(UrlForm::OneUrl, |(_, form)| *form);
                let (on, pool) = (self.selector(&selection), &mut self.compiler.pool);
                let rule = UrlRule { on, name: pool.string(&name), form, schemes, relative, origin };
                rules.push((selection.maybe(), name, rule));
            }
        }
        rules
    }

    fn schemes(&mut self, words: &[Word], table: &mut Vec<Str>) -> (Part, bool) {
        let names = words.iter().map(|word| word.text.trim_end_matches(':').to_ascii_lowercase());
        let (relative, schemes): (Vec<String>, Vec<String>) = names.partition(|name| name == "relative");
        (append(table, schemes.iter().map(|scheme| self.compiler.pool.string(scheme))), !relative.is_empty())
    }

    /// Reads `a area[href] img[src]`: an item's last brackets name the attribute, for it and for the bare
    /// items before it. What is subtracted is subtracted from all.
    fn attribute_targets(&mut self, list: &NameList) -> Vec<(Selection, String)> {
        let (mut subtracted, added): (Vec<_>, Vec<_>) =
            list.items.iter().cloned().partition(|item| item.subtracted);
        let ends_with_name = |item: &crate::compiler::syntax::Item| !item.tests.is_empty();
        // In `* - a[href]` the brackets close the whole list.
        let shared = subtracted
            .last_mut()
            .filter(|_| !added.last().is_some_and(ends_with_name))
            .and_then(|last| last.tests.pop());
        let mut targets = Vec::new();
        for group in added.split_inclusive(ends_with_name) {
            let mut items = group.to_vec();
            let attribute = items.last_mut().and_then(|last| last.tests.pop()).or_else(|| shared.clone());
            let Some(attribute) = attribute.filter(|attribute| attribute.comparison == Comparison::Present)
            else {
                let problem = Problem::new(list.span, "expected an attribute's name in brackets here");
                self.compiler.report(problem.help("write it as in `a[href]`"));
                continue;
            };
            items.extend(subtracted.iter().cloned());
            let selection = self.compiler.select(&NameList { span: list.span, items });
            targets.push((selection, attribute.name.text.to_ascii_lowercase()));
        }
        targets
    }
}

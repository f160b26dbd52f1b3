//! `keeps`, `schemes` and `set`, sorted by the element that they are about.

use super::Builder;
use crate::compiler::diagnostics::Problem;
use crate::compiler::kinds::{Kinds, Selection};
use crate::compiler::pool::append;
use crate::compiler::syntax::{Form, Item, NameList, Word};
use crate::tables::{
    About, Assignment, Comparison, Kept, Kind, Part, Str, UrlForm, UrlRule, attribute_bit, pack, traits,
};

#[derive(Default)]
pub struct Attributes {
    pub kept: Vec<Kept>,
    pub url_rules: Vec<UrlRule>,
    pub schemes: Vec<Str>,
    pub assignments: Vec<Assignment>,
}

/// An entry of a table, and the lines' view of it.
struct Entry<T> {
    /// The elements that it may be about, and those that it surely is.
    maybe: Kinds,
    surely: Kinds,
    /// In lower case, with its `*`.
    name: String,
    value: T,
}

impl<T> Entry<T> {
    fn covers(&self, name: &str) -> bool {
        self.name.strip_suffix('*').map_or(self.name == name, |prefix| name.starts_with(prefix))
    }
}

/// Adds the entries that are about a kind to a table.
fn append_for<'e, T: Copy + 'e>(
    table: &mut Vec<T>,
    kind: Kind,
    entries: impl IntoIterator<Item = &'e Entry<T>>,
    about: fn(&mut T) -> &mut About,
) -> Part {
    let own = entries.into_iter().filter(|entry| entry.maybe.contains(kind)).map(|entry| {
        let mut value = entry.value;
        about(&mut value).on.take_if(|_| entry.surely.contains(kind));
        value
    });
    append(table, own)
}

impl Builder<'_, '_> {
    fn entry<T>(&mut self, selection: &Selection, name: &str, value: impl FnOnce(About) -> T) -> Entry<T> {
        let (name, on) = (name.to_ascii_lowercase(), Some(self.selector(selection)));
        let bits = match name.as_bytes() {
            [.., b'*'] => u64::MAX,
            [first, .., last] | [first @ last] => 1 << attribute_bit(*first, *last, name.len()),
            [] => 0,
        };
        let about = About {
            on,
            name: self.compiler.pool.string(name.trim_end_matches('*')),
            word: pack(name.trim_end_matches('*').as_bytes()),
            is_prefix: name.ends_with('*'),
            bits,
        };
        Entry { maybe: selection.maybe(), surely: selection.surely(), name, value: value(about) }
    }

    fn assignment(&mut self, selection: &Selection, name: &str, value: &str) -> Entry<Assignment> {
        let Str(start, end) = self.compiler.pool.string(&format!(" {name}=\"{value}\""));
        let (name_end, is_plain) =
            (start + 1 + name.len() as u32, !value.contains(['&', '<', '>', '"', '\u{A0}', '\r', '\0']));
        self.entry(selection, name, |about| Assignment {
            about: About { name: Str(start + 1, name_end), ..about },
            value: Str(name_end + 2, end - 1),
            is_plain,
        })
    }

    fn kept(&mut self) -> Vec<Entry<Kept>> {
        let mut kept = Vec::new();
        for statement in self.compiler.statements() {
            let Form::Keeps { list, names } = &statement.form else { continue };
            let (selection, origin) = (self.compiler.select(list), self.compiler.origin(statement.span));
            // `keeps` alone keeps nothing, as no attribute has an empty name.
            for name in names.iter().map(|name| name.text.as_str()).chain(names.is_empty().then_some("")) {
                kept.push(self.entry(&selection, name, |about| Kept { about, origin }));
            }
        }
        kept
    }

    fn assignments(&mut self) -> Vec<Entry<Assignment>> {
        let mut assignments = Vec::new();
        for statement in self.compiler.statements() {
            let Form::Assign { list, value } = &statement.form else { continue };
            for (selection, name) in self.attribute_targets(list) {
                self.compiler.expect_whole_name(&name);
                assignments.push(self.assignment(&selection, &name.text.to_ascii_lowercase(), &value.text));
            }
        }
        assignments
    }

    pub(super) fn attributes(&mut self, has_allow: bool) -> Attributes {
        let (mut tables, kept, assignments) = (Attributes::default(), self.kept(), self.assignments());
        let url_rules = self.url_rules(has_allow, &mut tables.schemes);
        for kind in self.compiler.vocabulary.elements().iter() {
            let subject = &mut self.subjects[kind.index()];
            let own: Vec<_> = kept.iter().filter(|entry| entry.maybe.contains(kind)).collect();
            let urls =
                url_rules.iter().filter(|rule| !has_allow || own.iter().any(|kept| kept.covers(&rule.name)));
            subject.url_rules = append_for(&mut tables.url_rules, kind, urls, |rule| &mut rule.about);
            subject.assignments =
                append_for(&mut tables.assignments, kind, &assignments, |line| &mut line.about);
            subject.kept = append_for(&mut tables.kept, kind, &kept, |kept| &mut kept.about);
            subject.kept_bits = own.iter().fold(0, |bits, kept| bits | kept.value.about.bits);
            if has_allow || own.iter().any(|kept| kept.surely.contains(kind)) {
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
    fn url_rules(&mut self, has_allow: bool, table: &mut Vec<Str>) -> Vec<Entry<UrlRule>> {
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
        let mut lines = Vec::new();
        for statement in self.compiler.statements() {
            if let Form::Schemes { list, schemes } = &statement.form {
                let targets = self.attribute_targets(list).into_iter();
                let targets = targets.map(|(selection, name)| (selection, name.text.to_ascii_lowercase()));
                lines.push((statement.span, schemes.as_slice(), Vec::from_iter(targets)));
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
                rules.push(self.entry(&selection, &name, |about| UrlRule {
                    about,
                    form,
                    schemes,
                    relative,
                    origin,
                }));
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
    fn attribute_targets(&mut self, list: &NameList) -> Vec<(Selection, Word)> {
        let (mut subtracted, added): (Vec<_>, Vec<_>) =
            list.items.iter().cloned().partition(|item| item.subtracted);
        let ends_with_name = |item: &Item| !item.tests.is_empty();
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
            targets.push((selection, attribute.name));
        }
        targets
    }
}

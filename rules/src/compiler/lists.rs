//! What a list of names stands for.

use super::Compiler;
use super::diagnostics::{Problem, Span};
use super::kinds::{Kinds, Selection};
use super::source::File;
use super::syntax::{Item, NameList, Word};
use super::vocabulary::{namespace, root_of};
use crate::tables::{Comparison, Condition, Kind, Namespace, TestId};

/// A category can stand for hundreds of attribute tests, so a short list can be much work.
pub(super) fn effort_limit(files: &[File]) -> usize {
    let mebibytes = files.iter().map(|file| file.text.len()).sum::<usize>() >> 20;
    Selection::MAX_EFFORT.saturating_mul(mebibytes.max(1))
}

impl Compiler<'_> {
    pub(super) fn select(&mut self, list: &NameList) -> Selection {
        self.select_in(list, None)
    }

    /// `defining` is the category whose definition the list is part of.
    pub(super) fn select_in(&mut self, list: &NameList, defining: Option<usize>) -> Selection {
        let mut selection = Selection::default();
        for item in &list.items {
            if self.list_effort.is_none() {
                break;
            }
            let selected = self.select_item(item, defining);
            if item.subtracted {
                selection.exclude(&selected)
            } else {
                selection.include(&selected)
            }
            selection = self.within_limit(selection, item.name.span);
        }
        selection
    }

    /// The selection; or, after a report, nothing if it is too large or the lists have been too much work.
    pub(super) fn within_limit(&mut self, mut selection: Selection, span: Span) -> Selection {
        let Some(left) = self.list_effort else { return Selection::default() };
        let effort = std::mem::take(&mut selection.effort);
        self.list_effort = left.checked_sub(effort).filter(|_| effort <= Selection::MAX_EFFORT);
        let problem = if self.list_effort.is_none() {
            let limit = Selection::MAX_EFFORT;
            Problem::new(
                span,
                format!("combining the lists' attribute tests passes the limit of {limit} steps"),
            )
            .help("name a category that has many tests in fewer places")
        } else if selection.is_too_large() {
            let limit = Selection::MAX_TERMS;
            Problem::new(span, format!("this list combines more attribute tests than the limit of {limit}"))
        } else {
            return selection;
        };
        self.report(problem);
        Selection::default()
    }

    fn select_item(&mut self, item: &Item, defining: Option<usize>) -> Selection {
        let mut selection = match item.name.text.as_str() {
            "context" if item.namespace.is_none() => {
                let mut root = Selection::default();
                root.add(self.vocabulary.elements(), vec![Condition { test: None, is: true }]);
                root
            }
            _ if item.name.text.starts_with('@') => self.category(&item.name, defining),
            _ => self.named(item).into(),
        };
        // Tests of one value cannot multiply the terms, so they are applied together.
        let (mut required, mut choices) = (Vec::new(), Vec::new());
        for attribute in &item.tests {
            self.expect_whole_name(&attribute.name);
            match self.pool.tests(attribute) {
                tests if tests.len() == 1 => required.extend(tests),
                tests => choices.push((tests, attribute.name.span)),
            }
        }
        if !required.is_empty() {
            selection = self.narrow(&selection, [&required[..]], item.name.span);
        }
        for (tests, span) in choices {
            selection = self.narrow(&selection, tests.chunks(1), span);
        }
        selection
    }

    /// The part of a selection that passes all the tests of any one of the alternatives.
    fn narrow<'t>(
        &mut self,
        selection: &Selection,
        alternatives: impl IntoIterator<Item = &'t [TestId]>,
        span: Span,
    ) -> Selection {
        let mut narrowed = Selection::default();
        for tests in alternatives {
            for (kinds, conditions) in &selection.terms {
                let passed = tests.iter().map(|&test| Condition { test: Some(test), is: true });
                narrowed.add(*kinds, conditions.iter().copied().chain(passed).collect());
            }
            narrowed = self.within_limit(narrowed, span);
            if narrowed.terms.is_empty() && self.problems.has(span) || self.list_effort.is_none() {
                break;
            }
        }
        narrowed
    }

    /// A test, `set` and `tie` are about one attribute. They would take a prefix for a name that ends in `*`.
    pub(super) fn expect_whole_name(&mut self, attribute: &Word) {
        if attribute.text.ends_with('*') {
            let problem = Problem::new(attribute.span, "expected the whole name of an attribute");
            self.report(
                problem.help("a prefix works with `keeps`, `schemes`, `urls` and `unsafe attributes`"),
            );
        }
    }

    fn named(&mut self, item: &Item) -> Kinds {
        let prefix = match &item.namespace {
            Some(prefix) if namespace(&prefix.text).is_none() => {
                let problem = Problem::new(prefix.span, format!("unknown namespace `{}`", prefix.text));
                self.report(problem.help("the namespaces are `html`, `svg` and `math`"));
                return Kinds::NONE;
            }
            prefix => prefix.as_ref().and_then(|prefix| namespace(&prefix.text)),
        };
        let (vocabulary, lower) = (&self.vocabulary, item.name.text.to_ascii_lowercase());
        match (prefix, lower.as_str()) {
            (None, "text") => Kind::TEXT.into(),
            (None, "comment") => Kind::COMMENT.into(),
            (_, "*-*") => vocabulary.custom,
            (_, "*:*") => vocabulary.prefixed,
            (None, "*") => vocabulary.elements(),
            (Some(space), "*") => vocabulary.elements_in(space),
            (Some(space), name) => vocabulary.find(space, name).into_iter().collect(),
            (None, name) => self.unprefixed(&item.name, name),
        }
    }

    fn unprefixed(&mut self, word: &Word, name: &str) -> Kinds {
        let vocabulary = &self.vocabulary;
        let kind = vocabulary.find(Namespace::Html, name);
        let lookalike = lookalike(name);
        let is_custom = name.contains(['-', ':']) && lookalike.is_none();
        let is_in_defaults = self.files[word.span.file].is_defaults();
        if let Some(kind) =
            kind.filter(|&kind| is_custom || is_in_defaults || vocabulary.declared.contains(kind))
        {
            return [kind].into_iter().chain(root_of(name).map(|root| vocabulary.twin(kind, root))).collect();
        }
        let declare = format!("declare it with `element {name}`");
        let problem = Problem::new(word.span, format!("unknown element `{}`", word.text));
        let known = vocabulary.declared.iter().map(|kind| vocabulary.name(kind));
        let known = known.chain(["text", "comment"]).chain(self.categories.names(word.span.file));
        match lookalike {
            Some(help) => self.problems.push(problem.help(format!("{help}; if it is a name, {declare}"))),
            None => {
                let problem = problem.help(format!("{declare}, or write `svg|{name}` if it is SVG's"));
                self.problems.push_unknown(problem, name, known);
            }
        }
        Kinds::NONE
    }

    /// Reads `a area[href] img[src]`: an item's last brackets name the attribute, for it and for the bare
    /// items before it. What is subtracted is subtracted from all.
    pub(super) fn attribute_targets(&mut self, list: &NameList) -> Vec<(Selection, Word)> {
        let (mut subtracted, added): (Vec<_>, Vec<_>) =
            list.items.iter().cloned().partition(|item| item.subtracted);
        let ends_with_name = |item: &Item| !item.tests.is_empty();
        // In `* - a[href]` the brackets close the whole list.
        let mut shared = subtracted
            .last_mut()
            .filter(|_| !added.last().is_some_and(ends_with_name))
            .and_then(|last| last.tests.pop());
        let removed = self.select_subtracted(&subtracted);
        let mut targets = Vec::new();
        for group in added.split_inclusive(ends_with_name) {
            if self.list_effort.is_none() {
                break;
            }
            let mut items = group.to_vec();
            let attribute = items.last_mut().and_then(|last| last.tests.pop()).or_else(|| shared.take());
            let Some(attribute) = attribute.filter(|attribute| attribute.comparison == Comparison::Present)
            else {
                let problem = Problem::new(list.span, "expected an attribute's name in brackets here");
                self.report(problem.help("write it as in `a[href]`"));
                continue;
            };
            let mut selection = self.select(&NameList { span: list.span, items });
            selection.exclude(&removed);
            targets.push((self.held_within_limit(selection, attribute.name.span), attribute.name));
        }
        targets
    }

    /// The terms of all these items, only to be excluded: they may repeat, and be more than a list can have.
    fn select_subtracted(&mut self, items: &[Item]) -> Selection {
        let (mut names, mut tested) = (Kinds::NONE, Vec::new());
        for item in items {
            if self.list_effort.is_none() {
                break;
            }
            let selected = self.select_item(item, None);
            match selected.plain() {
                Some(kinds) => names = names | kinds,
                None => tested.extend(self.held_within_limit(selected, item.name.span).terms),
            }
        }
        let mut removed = Selection::from(names);
        removed.terms.extend(tested);
        removed
    }

    /// As [`Self::within_limit`], for a selection that stays in memory beside many others.
    fn held_within_limit(&mut self, mut selection: Selection, span: Span) -> Selection {
        selection.effort += selection.terms.len() * Selection::HELD_TERM_EFFORT;
        self.within_limit(selection, span)
    }

    /// A list in a place where only names count.
    pub(super) fn kinds(&mut self, list: &NameList) -> Kinds {
        self.select(list).plain().unwrap_or_else(|| {
            let problem = Problem::new(list.span, "only names count in this list");
            self.report(
                problem
                    .help("a state tests attributes with a guard, as in `<input> if [type=\"hidden\"] => …`"),
            );
            Kinds::NONE
        })
    }

    /// An item that has to name one element.
    pub(super) fn element(&mut self, item: &Item) -> Option<Kind> {
        let is_many =
            item.name.text.starts_with(['@', '*']) || matches!(item.plain(), Some("text" | "comment"));
        if is_many || item.subtracted || !item.tests.is_empty() {
            self.report(Problem::new(item.name.span, "expected the name of one element"));
            return None;
        }
        self.named(item).iter().last()
    }
}

/// The help for what could be a custom element's name but is far more often `div.top-ad` or `h1-h6`.
fn lookalike(name: &str) -> Option<String> {
    if let Some((element, class)) = name.split_once('.') {
        return Some(format!("a class is tested with `{element}[class*=\"{class}\"]`"));
    }
    let is_range = matches!(name.as_bytes(), [from, b'0'..=b'9', b'-', to, b'0'..=b'9'] if from == to);
    is_range.then(|| "there are no ranges, but there is `@heading`".to_owned())
}

//! Categories, and what a list of names stands for.

use std::collections::HashMap;

use super::Compiler;
use super::diagnostics::{Problem, Problems, Span};
use super::kinds::{Kinds, Selection};
use super::syntax::{Edit, Form, Item, NameList, Parsed, Word};
use super::vocabulary::{namespace, root_of};
use crate::tables::{Condition, Kind, Namespace};

const MAX_CATEGORIES: usize = 1024;
const MAX_CATEGORY_DEPTH: usize = 64;
const DECLARED: &str = "@declared";

pub struct Categories<'a> {
    all: Vec<Category<'a>>,
    /// By file: the categories that it sees.
    visible: Vec<HashMap<String, usize>>,
    depth: usize,
}

struct Category<'a> {
    /// Its definition, then each change to it.
    edits: Vec<(Edit, &'a NameList)>,
    value: Value,
}

enum Value {
    Unresolved,
    Resolving,
    Resolved(Selection),
}

impl<'a> Categories<'a> {
    /// `+=` and `-=` change a category for every file. `=` makes a new one, for this file and those that
    /// extend it, so that a name which happens to be taken cannot alter the inherited rules.
    pub fn gather(parsed: &'a [Parsed], problems: &mut Problems) -> Self {
        let mut all: Vec<Category<'a>> = Vec::new();
        let mut visible = vec![HashMap::new(); parsed.len() + 1];
        for (index, file) in parsed.iter().enumerate().rev() {
            let mut names: HashMap<String, usize> = visible[index + 1].clone();
            let first_own = all.len();
            let lines = file.statements.iter().filter_map(|statement| match &statement.form {
                Form::Category { name, edit, list } => Some((name, *edit, list)),
                _ => None,
            });
            let (definitions, changes): (Vec<_>, Vec<_>) =
                lines.partition(|(_, edit, _)| *edit == Edit::Define);
            for (name, edit, list) in definitions {
                if all.len() == MAX_CATEGORIES {
                    problems.push(Problem::new(
                        name.span,
                        format!("more categories than the limit of {MAX_CATEGORIES}"),
                    ));
                }
                if names
                    .insert(name.text.to_lowercase(), all.len())
                    .is_some_and(|earlier| earlier >= first_own)
                {
                    let problem = Problem::new(name.span, format!("`{}` is defined twice", name.text));
                    problems.push(problem.help("add to a category with `+=`"));
                }
                all.push(Category { edits: vec![(edit, list)], value: Value::Unresolved });
            }
            for (name, edit, list) in changes {
                match names.get(&name.text.to_lowercase()) {
                    Some(&category) => all[category].edits.push((edit, list)),
                    None => problems.push(unknown_category(name, &names)),
                }
            }
            visible[index] = names;
        }
        Self { all, visible, depth: 0 }
    }
}

fn unknown_category(name: &Word, visible: &HashMap<String, usize>) -> Problem {
    Problem::new(name.span, format!("unknown category `{}`", name.text))
        .help(format!("define it with `{} = …`", name.text))
        .suggest(&name.text, visible.keys().map(String::as_str))
}

impl Compiler<'_> {
    /// Resolves them all, so that a mistake in an unused one shows too.
    pub(super) fn resolve_categories(&mut self) {
        for index in 0..self.categories.all.len() {
            self.category_value(index);
        }
    }

    /// A category that the compiler itself reads, as the file that first defines it sees it.
    pub(super) fn role(&mut self, name: &str) -> Kinds {
        let name = format!("@{name}");
        let index = self.categories.visible.iter().rev().find_map(|names| names.get(&name).copied());
        index.and_then(|index| self.category_value(index)).map_or(Kinds::NONE, |selection| selection.maybe())
    }

    /// `None` if the category is being resolved, or too many are.
    fn category_value(&mut self, index: usize) -> Option<Selection> {
        let category = &mut self.categories.all[index];
        match &category.value {
            Value::Resolved(selection) => return Some(selection.clone()),
            Value::Unresolved if self.categories.depth < MAX_CATEGORY_DEPTH => {
                category.value = Value::Resolving
            }
            _ => return None,
        }
        self.categories.depth += 1;
        let mut selection = Selection::default();
        for (edit, list) in category.edits.clone() {
            let listed = self.select_in(list, Some(index));
            if edit == Edit::Take {
                selection.exclude(&listed)
            } else {
                selection.include(&listed)
            }
            selection = self.within_limit(selection, list.span);
        }
        self.categories.depth -= 1;
        self.categories.all[index].value = Value::Resolved(selection.clone());
        Some(selection)
    }

    fn category(&mut self, name: &Word, defining: Option<usize>) -> Selection {
        let (lower, visible) = (name.text.to_lowercase(), &self.categories.visible);
        let mut index = visible[name.span.file].get(&lower).copied();
        if index.is_some() && index == defining {
            // In `@x = @x a`, the second is the inherited one.
            index = visible[name.span.file + 1].get(&lower).copied().or(index);
        }
        let Some(index) = index else {
            if lower == DECLARED {
                return self.vocabulary.declared.into();
            }
            self.report(unknown_category(name, &visible[name.span.file]));
            return Selection::default();
        };
        self.category_value(index).unwrap_or_else(|| {
            let message = match self.categories.all[index].value {
                Value::Resolving => format!("`{}` is defined in a cycle, by way of itself", name.text),
                _ => format!("categories nest deeper than the limit of {MAX_CATEGORY_DEPTH}"),
            };
            self.report(Problem::new(name.span, message));
            Selection::default()
        })
    }

    pub(super) fn select(&mut self, list: &NameList) -> Selection {
        self.select_in(list, None)
    }

    fn select_in(&mut self, list: &NameList, defining: Option<usize>) -> Selection {
        let mut selection = Selection::default();
        for item in &list.items {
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

    pub(super) fn within_limit(&mut self, selection: Selection, span: Span) -> Selection {
        if !selection.is_too_large() {
            return selection;
        }
        let message =
            format!("this list combines more attribute tests than the limit of {}", Selection::MAX_TERMS);
        self.report(Problem::new(span, message));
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
        for attribute in &item.tests {
            let mut narrowed = Selection::default();
            for test in self.pool.tests(attribute) {
                for (kinds, conditions) in &selection.terms {
                    let condition = Condition { test: Some(test), is: true };
                    narrowed.add(*kinds, conditions.iter().copied().chain([condition]).collect());
                }
                narrowed = self.within_limit(narrowed, attribute.name.span);
            }
            selection = narrowed;
        }
        selection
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
        let of_class = |class: Kind| {
            let named = vocabulary.all().take(vocabulary.html_kinds);
            named
                .filter(|&kind| kind == class || Kind::unnamed(vocabulary.name(kind).as_bytes()) == class)
                .collect()
        };
        match (prefix, lower.as_str()) {
            (None, "text") => Kind::TEXT.into(),
            (None, "comment") => Kind::COMMENT.into(),
            (_, "*-*") => of_class(Kind::CUSTOM),
            (_, "*:*") => of_class(Kind::PREFIXED),
            (None, "*") => vocabulary.elements(),
            (Some(space), "*") => {
                vocabulary.elements().iter().filter(|&kind| vocabulary.namespace(kind) == space).collect()
            }
            (Some(space), name) => vocabulary.find(space, name).into_iter().collect(),
            (None, name) => {
                let kind = vocabulary.find(Namespace::Html, name);
                if let Some(kind) =
                    kind.filter(|&kind| vocabulary.declared.contains(kind) || name.contains(['-', ':']))
                {
                    return [kind]
                        .into_iter()
                        .chain(root_of(name).map(|root| vocabulary.twin(kind, root)))
                        .collect();
                }
                let categories = self.categories.visible[item.name.span.file].keys().map(String::as_str);
                let known = vocabulary.declared.iter().map(|kind| vocabulary.name(kind));
                let problem = Problem::new(item.name.span, format!("unknown element `{}`", item.name.text))
                    .help(format!("if it is meant, declare it with `element {name}`"))
                    .suggest(name, known.chain(["text", "comment"]).chain(categories));
                self.report(problem);
                Kinds::NONE
            }
        }
    }

    /// A list in a place where only names count.
    pub(super) fn kinds(&mut self, list: &NameList) -> Kinds {
        self.select(list).plain().unwrap_or_else(|| {
            let problem = Problem::new(list.span, "the machine's lists cannot test attributes");
            self.report(problem.help("use a guard, as in `<input> if [type=\"hidden\"] => …`"));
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

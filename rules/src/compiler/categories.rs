//! Categories: which file sees which, and what each comes to after every `+=` and `-=`.

use std::collections::HashMap;

use super::Compiler;
use super::diagnostics::{Problem, Problems, Span};
use super::kinds::{Kinds, Selection};
use super::syntax::{Edit, Form, NameList, Parsed, Word};

const MAX_CATEGORIES: usize = 1152;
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
    /// A list other than its own names it.
    is_used: bool,
}

enum Value {
    Unresolved,
    Resolving,
    Resolved(Selection),
}

impl<'a> Categories<'a> {
    /// `+=` and `-=` change a category for every file. `=` makes a new one, for this file and those that
    /// extend it, so that a name which happens to be taken cannot alter the inherited rules.
    /// `None` if there are too many.
    pub fn gather(parsed: &'a [Parsed], problems: &mut Problems) -> Option<Self> {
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
                    return None;
                }
                if names
                    .insert(name.text.to_lowercase(), all.len())
                    .is_some_and(|earlier| earlier >= first_own)
                {
                    let problem = Problem::new(name.span, format!("`{}` is defined twice", name.text));
                    problems.push(problem.help("add to a category with `+=`"));
                }
                all.push(Category { edits: vec![(edit, list)], value: Value::Unresolved, is_used: false });
            }
            for (name, edit, list) in changes {
                match names.get(&name.text.to_lowercase()) {
                    Some(&category) => all[category].edits.push((edit, list)),
                    None => report_unknown(name, &names, problems),
                }
            }
            visible[index] = names;
        }
        Some(Self { all, visible, depth: 0 })
    }

    /// The category of this name, without its `@`, in the file that first defines one.
    fn first_named(&self, name: &str) -> Option<usize> {
        let name = format!("@{name}");
        self.visible.iter().rev().find_map(|names| names.get(&name).copied())
    }

    pub fn names(&self, file: usize) -> impl Iterator<Item = &str> {
        self.visible[file].keys().map(String::as_str)
    }

    /// If the category that is defined here is never used and hides an inherited one: where that is defined.
    pub fn idle_namesake_of(&self, name: &Word) -> Option<Span> {
        let (lower, file) = (name.text.to_lowercase(), name.span.file);
        let hidden = *self.visible[file + 1].get(&lower)?;
        (!self.all[self.visible[file][&lower]].is_used).then(|| self.all[hidden].edits[0].1.span)
    }
}

fn report_unknown(name: &Word, visible: &HashMap<String, usize>, problems: &mut Problems) {
    let problem = Problem::new(name.span, format!("unknown category `{}`", name.text))
        .help(format!("define it with `{} = …`", name.text));
    problems.push_unknown(problem, &name.text, visible.keys().map(String::as_str));
}

impl Compiler<'_> {
    /// Resolves them all, so that a mistake in an unused one shows too.
    pub(super) fn resolve_categories(&mut self) {
        for index in 0..self.categories.all.len() {
            self.category_value(index);
        }
    }

    /// A category that the compiler itself reads, as the file that first defines it sees it.
    pub(super) fn role(&mut self, name: &str) -> Selection {
        self.categories.first_named(name).and_then(|index| self.category_value(index)).unwrap_or_default()
    }

    /// The names that such a category has before any `+=` or `-=`, if a shipped file defines it.
    pub(super) fn role_as_shipped(&mut self, name: &str) -> Kinds {
        let definition = self.categories.first_named(name).map(|index| self.categories.all[index].edits[0].1);
        let shipped = definition.filter(|list| self.files[list.span.file].is_shipped);
        shipped.map_or(Kinds::NONE, |list| self.select(list).maybe())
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

    pub(super) fn category(&mut self, name: &Word, defining: Option<usize>) -> Selection {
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
            report_unknown(name, &visible[name.span.file], &mut self.problems);
            return Selection::default();
        };
        self.categories.all[index].is_used = true;
        self.category_value(index).unwrap_or_else(|| {
            let message = match self.categories.all[index].value {
                Value::Resolving => format!("`{}` is defined in a cycle, by way of itself", name.text),
                _ => format!("categories nest deeper than the limit of {MAX_CATEGORY_DEPTH}"),
            };
            self.report(Problem::new(name.span, message));
            Selection::default()
        })
    }
}

//! Lines that would be ignored without a word. One function a check.

use std::collections::HashMap;

use super::Compiler;
use super::diagnostics::{Problem, Span};
use super::syntax::{Edit, Form};

pub(super) fn check_statements(compiler: &mut Compiler<'_>) {
    let mut problems = conflicting_allows(compiler);
    problems.extend(idle_redefinitions(compiler));
    compiler.problems.extend(problems);
}

/// Lists add up, so they have one `else`. Within one file: an extending file overrides on purpose.
fn conflicting_allows(compiler: &Compiler<'_>) -> Vec<Problem> {
    let mut first_by_file = HashMap::new();
    let problems = compiler.statements().filter_map(|statement| {
        let Form::Allow { repairs, .. } = &statement.form else { return None };
        let span = Span { end: repairs.last()?.span.end, ..repairs.first()?.span };
        let first = *first_by_file.entry(span.file).or_insert(span);
        let message = format!("{} gives the allow-list another repair", compiler.place(first));
        let problem = Problem::new(span, message).help("the lists of a file add up to one, with one `else`");
        (compiler.source(first) != compiler.source(span)).then_some(problem)
    });
    problems.collect()
}

/// `@void = x-star` leaves the inherited rules alone, so unless a line uses the new category it does nothing.
fn idle_redefinitions(compiler: &Compiler<'_>) -> Vec<Problem> {
    // The shipped files gain categories for their own lines, which must not make a stored file faulty. Only those of
    // the vocabulary, which comes just before the defaults, are documented.
    let is_known =
        |definition: Span| compiler.is_editable(definition) || definition.file + 2 == compiler.files.len();
    let problems = compiler.parsed[0].statements.iter().filter_map(|statement| match &statement.form {
        Form::Category { name, edit: Edit::Define, .. }
            if compiler.categories.idle_namesake_of(name).is_some_and(is_known) =>
        {
            let problem =
                Problem::new(name.span, format!("this makes a new `{}`, which no line uses", name.text));
            Some(problem.help("change the inherited one with `+=` or `-=`"))
        }
        _ => None,
    });
    problems.collect()
}

//! Lines that would be ignored without a word. One function a check.

use std::collections::HashMap;

use super::Compiler;
use super::diagnostics::Problem;
use super::syntax::{Edit, Form};

pub(super) fn check_statements(compiler: &mut Compiler<'_>) {
    let mut problems = said_twice(compiler, "what the input is", |form| matches!(form, Form::Context(_)));
    problems.extend(said_twice(
        compiler,
        "what becomes of the elements that no `allow` names",
        |form| matches!(form, Form::Allow { repairs, .. } if !repairs.is_empty()),
    ));
    problems.extend(idle_redefinitions(compiler));
    compiler.problems.extend(problems);
}

/// Within one file: an extending file overrides on purpose.
fn said_twice(compiler: &Compiler<'_>, what: &str, says_it: fn(&Form) -> bool) -> Vec<Problem> {
    let mut first_by_file = HashMap::new();
    let lines = compiler.statements().filter(|statement| says_it(&statement.form));
    let problems = lines.filter_map(|statement| {
        let first = *first_by_file.entry(statement.span.file).or_insert(statement.span);
        let message = format!("{} already says {what}", compiler.place(first));
        (first != statement.span).then(|| Problem::new(statement.span, message).help("say it once"))
    });
    problems.collect()
}

/// `@void = x-star` leaves the inherited rules alone, so unless a line uses the new category it does nothing.
fn idle_redefinitions(compiler: &Compiler<'_>) -> Vec<Problem> {
    let problems = compiler.parsed[0].statements.iter().filter_map(|statement| match &statement.form {
        Form::Category { name, edit: Edit::Define, .. } if compiler.categories.is_idle_namesake(name) => {
            let problem =
                Problem::new(name.span, format!("this makes a new `{}`, which no line uses", name.text));
            Some(problem.help("change the inherited one with `+=` or `-=`"))
        }
        _ => None,
    });
    problems.collect()
}

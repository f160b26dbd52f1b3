//! Runs a property over many cases, and reports the failures as inputs small enough to read.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::Case;

/// What a property says about one case.
pub type Verdict = Result<(), Fault>;

/// Why a case fails. Any error converts to one, so properties can use `?`.
#[derive(Debug)]
pub struct Fault(pub String);

impl<E: std::fmt::Display> From<E> for Fault {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

const FAILURES_SHRUNK: usize = 200;
const FAILURES_SHOWN: usize = 20;
/// A large page takes thousands of runs to shrink; past this it is shown as far as it got.
const SHRINKING_TIME: Duration = Duration::from_secs(20);

/// Panics unless the property holds for every case. Failing inputs are shrunk first.
#[track_caller]
pub fn all(cases: &[Case], property: impl Fn(&Case) -> Verdict + Sync) {
    all_except(cases, property, |_| false);
}

/// Like [`all`], but a failure is forgiven if its shrunk input is one that `is_known` accepts.
/// Returns how many were.
#[track_caller]
pub fn all_except(
    cases: &[Case],
    property: impl Fn(&Case) -> Verdict + Sync,
    is_known: impl Fn(&Case) -> bool + Sync,
) -> usize {
    assert!(!cases.is_empty(), "no cases to check");
    let fails = |case: &Case| guarded(&property, case).is_err();
    let failing: Vec<&Case> = cases.par_iter().filter(|case| fails(case)).collect();
    let shrunk = failing.par_iter().map(|case| shrink(case, fails));
    let unknown: Vec<Case> = shrunk.filter(|case| !is_known(case)).take_any(FAILURES_SHRUNK).collect();
    let faults = unknown.into_iter().map(|case| {
        let fault = guarded(&property, &case).err();
        (case, fault.unwrap_or_else(|| "failed, then passed when run again".into()))
    });
    report(faults.collect(), failing.len(), cases.len());
    failing.len()
}

/// Panics unless `actual` gives each case its expected text.
#[track_caller]
pub fn table(rows: &[(Case, String)], actual: impl Fn(&Case) -> Result<String, Fault> + Sync) {
    assert!(!rows.is_empty(), "no cases to check");
    let faults = rows.par_iter().filter_map(|(case, expected)| {
        let verdict = guarded(&|case: &Case| same("the result", expected, &actual(case)?), case);
        Some((case.clone(), verdict.err()?))
    });
    let faults: Vec<_> = faults.collect();
    let failing = faults.len();
    report(faults, failing, rows.len());
}

/// Compares two texts. The fault shows both, from shortly before the first difference.
pub fn same(what: &str, expected: &str, actual: &str) -> Verdict {
    if expected == actual {
        return Ok(());
    }
    let common = expected.bytes().zip(actual.bytes()).take_while(|(a, b)| a == b).count();
    let start = expected.floor_char_boundary(common.saturating_sub(120));
    let (expected, actual) = (excerpt(&expected[start..]), excerpt(&actual[start..]));
    Err(format!("{what} differs\n    expected {expected}\n    actual   {actual}").into())
}

/// The start of a text, quoted and with control characters escaped.
pub fn excerpt(text: &str) -> String {
    let end = text.floor_char_boundary(400);
    format!("{:?}{}", &text[..end], if end < text.len() { "..." } else { "" })
}

/// The property's verdict, with a panic as a fault.
pub fn guarded(property: &impl Fn(&Case) -> Verdict, case: &Case) -> Verdict {
    catch_unwind(AssertUnwindSafe(|| property(case))).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(format!("panicked: {}", message.unwrap_or("no message")).into())
    })
}

/// Inputs that differ only in their names are usually one fault, so they are shown together.
#[track_caller]
fn report(mut faults: Vec<(Case, Fault)>, failing: usize, total: usize) {
    if faults.is_empty() {
        return;
    }
    faults.sort_by_key(|(case, _)| (case.input.len(), case.input.to_lowercase()));
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (case, Fault(reason)) in &faults {
        let shape = case.input.replace(|c: char| !"</".contains(c), "");
        let kind = reason.split(['\n', '"']).next();
        groups.entry((shape.len(), shape, kind, case.context.is_some())).or_default().push((case, reason));
    }
    let mut text = format!("{failing} of {total} cases fail. The smallest:\n");
    for group in groups.values().take(FAILURES_SHOWN) {
        writeln!(text, "* {}\n    {}", group[0].0, group[0].1).unwrap();
        for (case, _) in group[1..].iter().rev().step_by(1 + group.len() / 4) {
            writeln!(text, "    likewise {case}").unwrap();
        }
    }
    panic!("{text}");
}

/// Removes options, then ever shorter runs of tokens, then of characters, while the case still fails.
pub fn shrink(case: &Case, fails: impl Fn(&Case) -> bool) -> Case {
    let (mut case, deadline) = (case.clone(), Instant::now() + SHRINKING_TIME);
    loop {
        let before = case.input.len();
        case = Some(case.with_context(None)).filter(&fails).unwrap_or(case);
        case = Some(Case { scripting: true, ..case.clone() }).filter(&fails).unwrap_or(case);
        for split in [tokens, words] {
            let still_fails = |input| Instant::now() < deadline && fails(&case.with_input(input));
            case = case.with_input(remove_runs(split(&case.input), still_fails));
        }
        if case.input.len() == before {
            return case;
        }
    }
}

fn tokens(input: &str) -> Vec<&str> {
    pieces(input, |before, after| before == '>' || after == '<')
}

/// Names stay whole, so that a shrunk input still shows which elements matter.
fn words(input: &str) -> Vec<&str> {
    pieces(input, |before, after| !(before.is_ascii_alphanumeric() && after.is_ascii_alphanumeric()))
}

fn pieces(input: &str, cuts_between: impl Fn(char, char) -> bool) -> Vec<&str> {
    let pairs = input.chars().zip(input.char_indices().skip(1));
    let cuts = pairs.filter(|&(before, (_, after))| cuts_between(before, after)).map(|(_, (at, _))| at);
    let mut start = 0;
    cuts.chain([input.len()]).map(|end| &input[std::mem::replace(&mut start, end)..end]).collect()
}

fn remove_runs(mut parts: Vec<&str>, still_fails: impl Fn(String) -> bool) -> String {
    let mut run = parts.len().div_ceil(2);
    while run > 0 {
        let mut at = 0;
        while at < parts.len() {
            let end = parts.len().min(at + run);
            if still_fails([&parts[..at], &parts[end..]].concat().concat()) {
                parts.drain(at..end);
            } else {
                at = end;
            }
        }
        run /= 2;
    }
    parts.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "1 of 2 cases fail. The smallest:\n* \"<b></i>\"  (from bad)")]
    fn a_failure_is_reported_with_its_shrunk_input() {
        let bad = Case::new("bad", "<p>one <b>two<table><tr><td>three</i> four").with_context(Some("td"));
        all(&[Case::new("good", "<b>one"), bad], |case| {
            assert!(!(case.input.contains("<b>") && case.input.contains("</i>")));
            Ok(())
        });
    }
}

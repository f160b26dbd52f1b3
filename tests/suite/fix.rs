//! `fix` gives the tree that normalizing gives, a second run changes nothing, and a whole page keeps no fixable finding.

use std::sync::LazyLock;

use normalizer::{Normalizer, Rules};
use normalizer_tests::check::{self, Verdict, same};
use normalizer_tests::{Case, policies, random, shared};
use normalizer_tools::fix::{self, Refusal};
use normalizer_tools::lint;
use normalizer_tools::source::Reading;
use regex_lite::{Captures, Regex};

fn without_final_newline(text: &str) -> String {
    ["\r\n", "\n", "\r"].iter().find_map(|newline| text.strip_suffix(newline)).unwrap_or(text).into()
}

/// Without the white space after `</body>`, which `fix` leaves where it is, as it does a final newline.
fn without_closing_space(text: &str) -> String {
    static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)</(body|html)\s*>(\s|</(body|html)\s*>|<!--([^-]|-[^-]|--+[^->])*--+>)*$").unwrap()
    });
    CLOSING.replace(text, |found: &Captures<'_>| found[0].replace(char::is_whitespace, "")).into()
}

fn holds(rules: &Rules, case: &Case) -> Verdict {
    let (normalizer, mut reading) = (case.normalizer(rules), Reading::new(rules));
    (reading.context, reading.scripting) = (normalizer.context_name(), case.scripting);
    let fixed = match fix::edits(&reading, &case.input) {
        Err(Refusal::Unclosed(_)) => return Ok(()),
        edits => fix::apply(&case.input, &edits?),
    };
    let source = reading.read(&case.input)?;
    let is_whole = rules.has_allow_list() || source.template().is_none() && source.partial().is_none();
    let is_same = |normalizer: &Normalizer<'_>| {
        let compare = |trim: fn(&str) -> String| {
            let [before, after] = [&case.input, &fixed].map(|text| normalizer.normalize(&trim(text)));
            same(&format!("the tree of {}", check::excerpt(&fixed)), &before?, &after?)
        };
        compare(str::to_owned)
            .or_else(|_| compare(without_final_newline))
            .or_else(|_| compare(without_closing_space))
    };
    // A partial may be meant for any parent. A template has no tree, so fix_templates.rs renders them.
    if is_whole {
        is_same(&normalizer)?;
    } else if source.template().is_none() {
        is_same(&normalizer).or_else(|_| is_same(&normalizer.clone().context("template")))?;
    }
    same("the second result", &fixed, &fix::apply(&fixed, &fix::edits(&reading, &fixed)?))?;
    match lint::problems(&reading, &fixed)?.iter().find(|problem| problem.is_fixable) {
        Some(problem) => Err(format!("{} is left in {}", problem.message, check::excerpt(&fixed)).into()),
        None => Ok(()),
    }
}

/// Each case is tried under `html5`, `strict`, and one of `safe` and the recipes.
fn all_hold(cases: &[Case]) {
    let others = Vec::from_iter(policies::recipes().iter().chain([policies::named("safe")]));
    check::all(cases, |case| {
        let other = others[case.name.bytes().map(usize::from).sum::<usize>() % others.len()];
        [policies::named("html5"), policies::named("strict"), other].into_iter().try_for_each(|policy| {
            holds(policy.rules, &policy.adapt(case))
                .map_err(|fault| format!("{}: {}", policy.name, fault.0).into())
        })
    });
}

/// Each case, and each document also with the tags that make it a whole page.
fn also_as_pages(mut cases: Vec<Case>) -> Vec<Case> {
    let documents = cases.iter().filter(|case| case.context.is_none());
    let pages = Vec::from_iter(
        documents
            .map(|case| case.with_input(format!("<!doctype html>\n<html>{}</body>\n</html>\n", case.input))),
    );
    cases.extend(pages);
    cases
}

#[test]
fn it_holds_on_random_tags() {
    all_hold(&also_as_pages(random::cases(600)));
}

#[test]
#[ignore = "needs ../shared"]
fn it_holds_on_html5lib_inputs() {
    all_hold(&also_as_pages(shared::html5lib_inputs()));
}

#[test]
#[ignore = "needs ../shared"]
fn it_holds_on_a_sample_of_real_pages() {
    // Each page takes many passes, so all of them would take minutes.
    all_hold(&Vec::from_iter([shared::corpus(""), shared::pages("raw")].concat().into_iter().step_by(5)));
}

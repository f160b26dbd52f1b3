//! The fast paths do what the rules say.
//!
//! A trace runs every op of every program and passes events on one by one. Under a low token limit it also
//! reads without the quick loop. That is the reference for an ordinary run.

use normalizer::{Limits, Rules, presets};
use normalizer_tests::check::{self, Verdict, same};
use normalizer_tests::{Case, PRESETS, policies, random};

/// Edits to the programs and categories that the fast paths come from.
const EDITS: [&str; 7] = [
    "@formatting += span div",
    "@formatting -= a b",
    "@special -= div blockquote",
    "state in_body {\n<span> => close p; open\n</b> => ignore\n}",
    "state in_body {\n<div> => write \"[\"; open\ncomment => ignore\n}",
    "state in_body {\n<span> => open; tokenize plaintext\ncomment => tokenize rcdata\n}",
    "state before_html {\n<b> => ignore\n}",
];

fn agrees_with_the_trace(rules: &Rules, case: &Case) -> Verdict {
    let (normalizer, mut limits, mut traced) = (case.normalizer(rules), Limits::default(), String::new());
    limits.token = 8_000;
    // A comment that is never closed can pass that limit.
    if normalizer.clone().limits(limits).trace(&case.input, |step| traced += step.written).is_err() {
        traced.clear();
        normalizer.trace(&case.input, |step| traced += step.written)?;
    }
    // Like a trace, a stream does not go back to add late attributes.
    let mut stream = normalizer.stream(Vec::new());
    stream.feed(&case.input)?;
    stream.finish()?;
    same("the output", &traced, &String::from_utf8(stream.into_inner())?)?;
    let has_late_attributes = ["<body", "<html"].iter().any(|tag| case.input.to_lowercase().contains(tag));
    if has_late_attributes { Ok(()) } else { same("one call", &traced, &normalizer.normalize(&case.input)?) }
}

/// Each thread goes through all the rules in turn, so that what it remembers of the others would show.
fn under_many_rules(cases: &[Case]) {
    let edited = EDITS.map(|edit| Rules::from_source("edited.rules", &format!("extends html5\n{edit}")));
    let mut all = Vec::from_iter(PRESETS.map(|name| (name, presets::named(name).unwrap())));
    all.extend(policies::recipes().iter().map(|recipe| (&*recipe.name, recipe.rules)));
    all.extend(EDITS.into_iter().zip(edited.iter().map(|rules| rules.as_ref().unwrap())));
    check::all(cases, |case| {
        all.iter().try_for_each(|(name, rules)| {
            agrees_with_the_trace(rules, case).map_err(|fault| format!("{name}: {}", fault.0).into())
        })
    });
}

#[test]
fn random_tags_give_what_a_trace_gives() {
    under_many_rules(&random::cases(1_000));
}

#[test]
fn well_nested_pages_give_what_a_trace_gives() {
    under_many_rules(&Vec::from_iter(random::seeds(4_000).step_by(50).map(random::page)));
}

/// The tokenizer's first window ends at each byte of these in turn, while skimming and while not.
#[test]
fn the_end_of_a_window_may_cut_any_token() {
    let tokens = "<x-é>é</x-é><i-ñámé-€€€€€€€ é=\"é\" b=€ c='😀'>\u{a0}\r\n&notin;&#233;<!--é--></i-ñámé-€€€€€€€>\
        <BR CLASS=a/><a href=\"?a&amp;b\">a < b</a ><style>é</style><svg viewBox=\"é\"><g/></svg>";
    for (before, rules) in
        ["<div><p>", "<table><td>"].into_iter().flat_map(|tags| PRESETS.map(|name| (tags, name)))
    {
        let rules = presets::named(rules).unwrap();
        let page = |len| format!("{before}<b>{}</b>{tokens}{tokens}", "z".repeat(len));
        let short = rules.normalize(&page(1)).unwrap();
        let rows =
            (7_900..8_200).map(|len| (Case::new(before, page(len)), short.replace('z', &"z".repeat(len))));
        check::table(&Vec::from_iter(rows), |case| Ok(rules.normalize(&case.input)?));
    }
}

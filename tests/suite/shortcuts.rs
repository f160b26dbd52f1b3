//! The shortcuts and caches change nothing: a run that takes none is the reference.

use normalizer::{Rules, presets};
use normalizer_tests::check::{self, same};
use normalizer_tests::doors::agree_without_shortcuts;
use normalizer_tests::{Case, PRESETS, policies, random, shared};

/// Edits to the programs and categories that the shortcuts come from.
const EDITS: [&str; 7] = [
    "@formatting += span div",
    "@formatting -= a b",
    "@special -= div blockquote",
    "state in_body {\n<span> => close p; open\n</b> => ignore\n}",
    "state in_body {\n<div> => write \"[\"; open\ncomment => ignore\n}",
    "state in_body {\n<span> => open; tokenize plaintext\ncomment => tokenize rcdata\n}",
    "state before_html {\n<b> => ignore\n}",
];

/// Each thread goes through all the rules in turn, so that what it remembers of the others would show.
fn under_many_rules(cases: &[Case]) {
    let edited = EDITS.map(|edit| Rules::from_source("edited.rules", &format!("extends html5\n{edit}")));
    let mut all = Vec::from_iter(PRESETS.map(|name| (name, presets::named(name).unwrap())));
    all.extend(policies::recipes().iter().map(|recipe| (&*recipe.name, recipe.rules)));
    all.extend(EDITS.into_iter().zip(edited.iter().map(|rules| rules.as_ref().unwrap())));
    check::all(cases, |case| {
        all.iter().try_for_each(|(name, rules)| {
            agree_without_shortcuts(&case.normalizer(rules), &case.input)
                .map_err(|fault| format!("{name}: {}", fault.0).into())
        })
    });
}

#[test]
fn random_tags_give_the_same_without_shortcuts() {
    under_many_rules(&random::cases(500));
}

#[test]
fn well_nested_pages_give_the_same_without_shortcuts() {
    under_many_rules(&Vec::from_iter(random::seeds(1_500).step_by(50).map(random::page)));
}

#[test]
#[ignore = "needs ../shared"]
fn served_pages_give_the_same_without_shortcuts() {
    check::all(&shared::pages("raw"), |case| {
        let agree = |name| agree_without_shortcuts(&presets::named(name).unwrap().options(), &case.input);
        ["html5", "safe"].into_iter().try_for_each(agree)
    });
}

#[test]
fn a_trace_writes_what_a_stream_does() {
    check::all(&random::cases(1_000), |case| {
        PRESETS.into_iter().try_for_each(|name| {
            let (normalizer, mut traced) = (case.normalizer(presets::named(name).unwrap()), String::new());
            normalizer.trace(&case.input, |step| traced += step.written)?;
            let mut stream = normalizer.stream(Vec::new());
            stream.feed(&case.input)?;
            stream.finish()?;
            same(name, &traced, &String::from_utf8(stream.into_inner())?)
        })
    });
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

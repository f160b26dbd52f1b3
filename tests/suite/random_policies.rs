//! Policies that nobody wrote: any mix of constraints is either refused when compiled, or holds.

use std::collections::HashMap;

use fastrand::Rng;
use normalizer_tests::policies::Policy;
use normalizer_tests::random::{self, pick};
use normalizer_tests::{Case, check};
use rayon::prelude::*;

const ELEMENTS: &[&str] = &["p", "div", "span", "b", "a", "ul", "li", "h1", "blockquote", "pre", "x-card"];
/// These can be named by a constraint, but make no sense as a wrapper or a new name.
const OTHERS: &[&str] = &["img", "br", "table", "td", "@heading", "@formatting", "span[id]"];
const INPUT_TAGS: &[&str] =
    &["tr", "i", "h2", "img", "br", "table", "td", "span id=k", "style", "svg", "select"];
const BASES: &[&str] = &["extends html5", "extends html5\nfragment body", "extends safe"];
const INPUTS_PER_POLICY: usize = 100;

fn list(rng: &mut Rng) -> String {
    Vec::from_iter((0..rng.usize(1..=2)).map(|_| pick(rng, &[ELEMENTS, OTHERS].concat()))).join(" ")
}

fn constraint(rng: &mut Rng) -> String {
    let (a, b, c, name) = (list(rng), list(rng), list(rng), pick(rng, ELEMENTS));
    let repair = pick(rng, &["unwrap", "drop", "escape", "split", "split", "wrap _", "join _", "rename _"]);
    let line = match rng.u8(..17) {
        // Text offends here, and only these repairs apply to text.
        0 => format!("{a} contains only {b} else {}", pick(rng, &["drop", "split", "wrap _", "join _"])),
        1 => format!("{a} contains only text {b} else {repair}"),
        2 => format!("{a} always child of {b} else {repair}"),
        3 | 4 => format!("{a} never child of {b} else {repair}"),
        5 => format!("text {a} never child of {b} else wrap _"),
        6 | 7 => format!("{a} never inside {b} else {repair}"),
        8 => format!("{a} never inside {b} until {c} else {repair}"),
        9 => format!("{a} never empty else {}", pick(rng, &["drop", "unwrap"])),
        10 => format!("{} {a}", pick(rng, &["drop", "unwrap", "escape"])),
        11 => format!("replace {a} with \"[\" \"]\""),
        12 => format!("allow html head body {a} {b} {c} else {}", pick(rng, &["unwrap", "escape"])),
        13 => format!("{a} keeps {}", pick(rng, &["id", "title class", "href data-*"])),
        14 => "set _[title] = \"<&>\"".into(),
        15 => "a[href] schemes https".into(),
        _ => format!("rename {a} to _"),
    };
    line.replace('_', name)
}

#[test]
fn a_policy_that_compiles_holds() {
    let seeds = random::seeds(20_000).into_par_iter().filter(|seed| seed % INPUTS_PER_POLICY as u64 == 0);
    let compiled = seeds.map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let lines = Vec::from_iter((0..rng.usize(1..=3)).map(|_| constraint(&mut rng)));
        // The oracle tells from the input what may be dropped, which it cannot once other lines have moved things.
        let dropping = lines.iter().find(|line| line.contains("drop") && !line.contains("empty"));
        let lines = dropping.map_or(&lines[..], std::slice::from_ref);
        let mut source = [&[pick(&mut rng, BASES).to_owned()], lines].concat().join("\n");
        if source.contains("span[id]") {
            // A test sees the input's attributes, so it gives the same answer twice only if they stay.
            source += "\nspan keeps id";
        }
        Some((source.replace('\n', "; "), (Policy::compile("random", &source).ok()?, seed)))
    });
    let compiled: Vec<_> = compiled.collect();
    let total = compiled.len();
    let policies: HashMap<String, (Policy, u64)> = compiled.into_iter().flatten().collect();
    assert!(policies.len() * 3 >= total, "only {} of {total} policies compile", policies.len());
    let mut cases = Vec::new();
    for (lines, (_, seed)) in &policies {
        let mut rng = Rng::with_seed(*seed);
        let named = [ELEMENTS, INPUT_TAGS]
            .concat()
            .into_iter()
            .filter(|tag| lines.split([' ', ';']).any(|word| word == *tag));
        let tags: Vec<&str> = named.flat_map(|tag| [tag; 6]).chain([ELEMENTS, INPUT_TAGS].concat()).collect();
        cases.extend((0..INPUTS_PER_POLICY).map(|_| Case::new(lines, random::sequence(&mut rng, &tags))));
    }
    let holds = |case: &Case| policies[&case.name].0.holds(case);
    // Where the policy refuses the wrapper that it asks for, text stays as it is: losing it would be worse.
    let has_no_wrapper = |case: &Case| {
        ["else wrap", "else join"].iter().any(|repair| case.name.contains(repair))
            && holds(case).is_err_and(|fault| fault.0.starts_with("text breaks"))
    };
    let forgiven = check::all_except(&cases, holds, has_no_wrapper);
    assert!(forgiven * 100 <= cases.len(), "text is left unwrapped in {forgiven} of {} cases", cases.len());
}

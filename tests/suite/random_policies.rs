//! Policies that nobody wrote: any mix of lines is either refused for a reason, or does what the manual says.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use normalizer::{Layout, Rules, RulesError};
use normalizer_tests::check::{self, Verdict, same};
use normalizer_tests::oracle::LEFT_AS_IT_IS;
use normalizer_tests::policies::Policy;
use normalizer_tests::random_rules::Source;
use normalizer_tests::{Case, doors, events, random};
use rayon::prelude::*;

const INPUTS_PER_POLICY: usize = 60;
const FAILURES_SHRUNK: usize = 200;
const SHOWN_OF_A_KIND: usize = 8;

/// The only reasons to refuse a policy that keeps to the manual.
const REFUSALS: &[&str] = &[
    "contradicts",
    "go in a cycle",
    "the policy forbids this wrapper",
    "this repair is about tags",
    "gives the allow-list another repair",
    "is defined twice",
    // The list after `after` takes no attribute tests, which a category may bring in.
    "only names count in this list",
];

/// A property of a policy, which is then asked about many inputs.
type Property<'a> = Box<dyn Fn(&Case) -> Verdict + 'a>;

/// Checks random policies. `prepare` gives the property of one, or the compiler's errors.
/// A failure is shrunk to the lines and the input that it needs.
fn check<'a>(policies: u64, prepare: impl Fn(&Source, u64) -> Result<Property<'a>, RulesError> + Sync) {
    let prepare = |source: &Source, seed| prepare(source, seed).map_or_else(groundless_refusal, Some);
    let (seeds, refused) = (random::seeds(policies), AtomicUsize::new(0));
    let failures = seeds.clone().into_par_iter().filter_map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let source = Source::new(&mut rng);
        let Some(property) = prepare(&source, seed) else {
            refused.fetch_add(1, Relaxed);
            return None;
        };
        let mut cases = (0..INPUTS_PER_POLICY).map(|_| Case {
            scripting: rng.bool(),
            ..Case::new(format!("seed {seed}"), source.input(&mut rng))
        });
        let case = cases.find(|case| check::guarded(&property, case).is_err())?;
        Some(shrink(source, property, case, |source| prepare(source, seed)))
    });
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for failure in failures.take_any(FAILURES_SHRUNK).collect::<Vec<_>>() {
        kinds.entry(failure.split(['\n', '"', '`']).next().map(String::from)).or_default().push(failure);
    }
    let shown = kinds.into_values().flat_map(|mut failures| {
        failures.sort_by_key(String::len);
        failures.into_iter().take(SHOWN_OF_A_KIND)
    });
    let shown = Vec::from_iter(shown);
    assert!(shown.is_empty(), "{}", shown.join("\n\n"));
    let (refused, total) = (refused.into_inner(), seeds.count());
    assert!(refused * 2 <= total, "{refused} of {total} policies do not compile");
}

/// A property that always fails, unless the compiler has a reason for each of its errors.
fn groundless_refusal<'a>(errors: RulesError) -> Option<Property<'a>> {
    let errors = errors.to_string();
    let mut headlines = errors.lines().filter_map(|line| line.strip_prefix("random.rules:")?.split_once(' '));
    let (_, error) = headlines.find(|(_, error)| !REFUSALS.iter().any(|reason| error.contains(reason)))?;
    let fault = format!("refused: {error}");
    Some(Box::new(move |_| Err(fault.as_str().into())))
}

fn shrink<'a>(
    mut source: Source,
    mut property: Property<'a>,
    mut case: Case,
    prepare: impl Fn(&Source) -> Option<Property<'a>>,
) -> String {
    let fails = |property: &Property<'_>, case: &Case| check::guarded(property, case).is_err();
    case = check::shrink(&case, |case| fails(&property, case));
    for index in (0..source.lines.len()).rev() {
        let mut shorter = source.clone();
        shorter.lines.remove(index);
        if let Some(simpler) = prepare(&shorter).filter(|simpler| fails(simpler, &case)) {
            (source, property) = (shorter, simpler);
        }
    }
    case = check::shrink(&case, |case| fails(&property, case));
    let fault = check::guarded(&property, &case).expect_err("a failure repeats").0;
    format!("{fault}\n    input    {case}\n    rules    {:?}", source.text())
}

#[test]
fn a_policy_that_compiles_holds() {
    let [cases, leftovers, predicted] = [0; 3].map(AtomicUsize::new);
    let (cases, leftovers, predicted) = (&cases, &leftovers, &predicted);
    check(300, |source, _| {
        let policy = Policy::compile("random", &source.text())?;
        let is_predictable = source.base.contains("html5");
        Ok(Box::new(move |case| {
            cases.fetch_add(1, Relaxed);
            match policy.holds(case) {
                // Where no repair can be made text stays as it is, since losing it would be worse.
                Err(fault) if fault.0.starts_with(LEFT_AS_IT_IS) => _ = leftovers.fetch_add(1, Relaxed),
                verdict => verdict?,
            }
            let case = &policy.adapt(case);
            let (before, after) = (events::tree(policy.parser(), case)?, events::tree(policy.rules, case)?);
            let verdict =
                is_predictable.then(|| policy.oracle.judge_repairs(&before, &after, case)).flatten();
            predicted.fetch_add(usize::from(verdict.is_some()), Relaxed);
            verdict.unwrap_or(Ok(()))
        }))
    });
    let [cases, leftovers, predicted] = [cases, leftovers, predicted].map(|count| count.load(Relaxed));
    println!("of {cases} cases the oracle predicts {predicted}, and {leftovers} leave text as it is");
    assert!(leftovers * 20 <= cases && predicted * 4 >= cases);
}

#[test]
fn an_unrelated_line_changes_nothing() {
    check(200, |source, seed| {
        let (longer, line) = source.with_unrelated_line(&mut Rng::with_seed(!seed));
        let compile = |source: &Source| Rules::from_source("random.rules", &source.text());
        let (without, with) = (compile(source)?, compile(&longer)?);
        Ok(Box::new(move |case| {
            [Layout::default(), Layout::Pretty, Layout::Compact].into_iter().try_for_each(|layout| {
                let output = |rules| case.normalizer(rules).layout(layout).normalize(&case.input);
                same(&format!("the {layout:?} output with {line:?}"), &output(&without)?, &output(&with)?)
            })
        }))
    });
}

#[test]
fn shortcuts_change_nothing() {
    check(80, |source, _| {
        let rules = Rules::from_source("random.rules", &source.text())?;
        Ok(Box::new(move |case| {
            // Skimming begins only in a long input, and after a stretch that it can pass.
            let page = format!("<div>{}{}</div>", "<span>a</span> ".repeat(140), case.input.repeat(3));
            let input = if case.input.len() % 4 == 0 { &page } else { &case.input };
            doors::agree_without_shortcuts(&case.normalizer(&rules), input)
        }))
    });
}

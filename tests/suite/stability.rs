//! Under every policy the output is a fixed point, parses back to the tree of the events, satisfies
//! the policy and keeps the text.

use fastrand::Rng;
use normalizer::presets::WHATWG;
use normalizer_tests::browser::Browser;
use normalizer_tests::check::{self, same};
use normalizer_tests::{Case, events, policies, random, shared};
use regex_lite::Regex;

use crate::deviations;

macro_rules! hold {
    ($($policy:ident)*) => {
        /// The names are those of the policies, with `_` for `-`.
        const TESTED: &[&str] = &[$(stringify!($policy)),*];
        $(mod $policy {
            #[test]
            fn holds_on_random_tags() {
                super::holds(stringify!($policy), &super::random::cases(5_000));
            }

            #[test]
            #[ignore = "needs ../shared"]
            fn holds_on_html5lib_inputs() {
                super::holds(stringify!($policy), &super::shared::html5lib_inputs());
            }

            #[test]
            #[ignore = "needs ../shared"]
            fn holds_on_real_pages() {
                super::holds(stringify!($policy), &super::shared::corpus(""));
            }
        })*
    };
}

hold!(html5 strict safe chat comments components editor inline_links lists paragraphs paste rows);

fn holds(policy: &str, cases: &[Case]) {
    let policy = policies::named(&policy.replace('_', "-"));
    check::all(cases, |case| policy.holds(case));
}

#[test]
fn every_recipe_is_tested() {
    for recipe in policies::recipes() {
        assert!(TESTED.contains(&&*recipe.name.replace('-', "_")), "add {} to this file", recipe.name);
    }
}

#[test]
fn html5_changes_nothing_that_survives_a_second_parse() {
    let is_unchanged = |case: &Case| {
        let standard = case.normalizer(&WHATWG).normalize(&case.input)?;
        let tree = events::tree(&WHATWG, case)?;
        if events::tree(&WHATWG, &case.with_input(standard))? != tree {
            return Ok(());
        }
        same("the tree", &tree.dump(), &events::tree(policies::named("html5").rules, case)?.dump())
    };
    // These survive only by luck, so `html5` repairs them always: a link in a link across a scope, if nothing
    // follows it; a form in a p or a hidden input in a select, if the parser is also within table parts.
    let lucky =
        Regex::new(r"(?is)<a\b.*<(select|svg|math).*<a\b|<p\b.*<form|<select.*<input type=hidden").unwrap();
    // Here the tree survives, but a control would lose its form.
    let tied = Regex::new(r"(?is)<form.*<(button|fieldset|input|object|output|select|textarea)").unwrap();
    check::all_except(&random::cases(10_000), is_unchanged, |case| {
        lucky.is_match(&format!("<{}>{}", case.context.as_deref().unwrap_or_default(), case.input))
            || tied.is_match(&case.input)
    });
}

#[test]
#[ignore = "needs ../shared and Chromium"]
fn chromium_builds_the_tree_of_the_events_from_the_output() {
    let browser = Browser::start();
    let sample = [random::cases(300), shared::corpus("legacy").into_iter().step_by(8).collect()].concat();
    for policy in policies::shipped().iter().chain(policies::recipes()) {
        let output = |case: &Case| {
            let case = policy.adapt(case);
            case.normalizer(policy.rules).normalize(&case.input).map(|html| case.with_input(html))
        };
        check::all_except(
            &sample,
            |case| {
                same(
                    &policy.name,
                    &events::tree(policy.rules, &policy.adapt(case))?.dump(),
                    &browser.dump(&output(case)?),
                )
            },
            |case| output(case).is_ok_and(|output| deviations::CHROMIUM.explains(&output)),
        );
    }
}

/// The oracle would be worthless if it passed everything.
#[test]
fn the_oracle_rejects_what_a_policy_forbids() {
    let forbidden = [
        ("strict", "<ul>loose</ul>"),
        ("strict", "<span><div></div></span>"),
        ("safe", "<script></script>"),
        ("safe", "<p onclick=x()>"),
        ("safe", "<img src=' JAVA&#10;script:x()'>"),
        ("safe", "<a href=/x>no rel</a>"),
        ("safe", "<!--c-->"),
        ("chat", "<a href=/relative>"),
        ("editor", "<p> </p>"),
        ("editor", "<h1><i><b>x"),
        ("lists", "<li>"),
        ("paragraphs", "bare"),
        ("paste", "<p class=k>"),
        ("paste", "<font>"),
    ];
    let tree = |input| events::tree(&WHATWG, &Case::new("", input).with_context(Some("body"))).unwrap();
    for (policy, input) in forbidden {
        assert!(
            policies::named(policy).oracle.judge(&tree(input), Some("body")).is_err(),
            "{policy}: {input}"
        );
    }
    for after in ["<p>one", "onetwo", "two one", "one <template>two</template>"] {
        assert!(
            policies::named("html5").oracle.judge_text(&tree("<p>one<p>two"), &tree(after)).is_err(),
            "{after}"
        );
    }
}

#[test]
fn elements_named_text_and_comment_are_not_those_nodes() {
    let case = Case::new("the fuzzer", "<comment>a</comment><!--b--><ul><text>c</text></ul>");
    for policy in policies::shipped().iter().chain(policies::recipes()) {
        check::all(std::slice::from_ref(&case), |case| policy.holds(case));
    }
}

#[test]
fn output_is_stable_where_the_parser_has_a_mode_of_its_own() {
    let unwrapping = "extends html5\nunwrap noscript noframes title\nescape link\nrename base to p\nreplace meta with \"[\" \"]\"";
    let unwrapping = policies::Policy::compile("unwrapping", unwrapping).unwrap();
    let topics: [(&[&str], Option<&str>); 4] = [
        (&["frameset", "frameset", "frame", "noframes", "html", "u", "a", "body"], None),
        (&["head", "noscript", "noscript", "title", "link", "base", "meta", "img", "template", "body"], None),
        (
            &["select", "option", "optgroup", "hr", "input", "input type=hidden", "table", "td", "p", "svg"],
            Some("select"),
        ),
        (
            &["select", "option", "keygen", "textarea", "button", "b", "template", "div", "li", "rt"],
            Some("select"),
        ),
    ];
    for (tags, context) in topics {
        let case = |seed| Case {
            scripting: seed % 2 == 0,
            ..Case::new(format!("seed {seed}"), random::sequence(&mut Rng::with_seed(seed), tags))
                .with_context(context)
        };
        let cases = Vec::from_iter(random::seeds(2_000).map(case));
        for policy in [policies::named("html5"), policies::named("strict"), &unwrapping] {
            check::all(&cases, |case| {
                let output = case.normalizer(policy.rules).normalize(&case.input)?;
                same(&policy.name, &output, &case.normalizer(policy.rules).normalize(&output)?)
            });
        }
        check::all(&cases, |case| {
            let safe = case.normalizer(policies::named("safe").rules);
            let output = safe.normalize(&case.input)?;
            same("safe", &output, &safe.normalize(&output)?)
        });
    }
}

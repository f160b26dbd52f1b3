//! Every control belongs to the same form before and after normalizing.

use fastrand::Rng;
use normalizer::presets::{HTML5, STRICT};
use normalizer::{Encoding, Rules};
use normalizer_tests::browser::Browser;
use normalizer_tests::check::{self, same};
use normalizer_tests::{Case, chunks, random, shared};
use regex_lite::{Captures, Regex};

/// The output for a fragment, with the hash taken out of the ids that were made.
fn normalized(rules: &Rules, input: &str) -> String {
    let output = rules.options().context("body").normalize(input).unwrap();
    Regex::new("(form-[0-9]+)-[0-9a-f]{8}").unwrap().replace_all(&output, "$1").replace('"', "")
}

#[test]
fn a_control_outside_its_form_refers_to_it() {
    let table = [
        ("<form><p><input></form><input>", "<form><p><input></p></form><input>"),
        ("<div><form></div><p></form><input>", "<div><form></form></div><p><input></p>"),
        (
            "<div><form></div><input></form><input>",
            "<div><form id=form-1></form></div><input form=form-1><input>",
        ),
        ("<div><form id=a></div><select>", "<div><form id=a></form></div><select form=a></select>"),
        ("<div><form></div><input form=b>", "<div><form></form></div><input form=b>"),
        ("<div><form></div><template><input>", "<div><form></form></div><template><input></template>"),
        ("<table><form><input>", "<input form=form-1><table><form id=form-1></form></table>"),
        ("<select><form></select><input>", "<select><form id=form-1></form></select><input form=form-1>"),
        ("<select><form><input>", "<select><form id=form-1></form></select><input form=form-1>"),
        // A form in a form.
        (
            "<form id=a><div></form><form id=b><input></form></div><input>",
            "<form id=a><div><input form=b></div></form><form id=b></form><input>",
        ),
        // An id that a reference would not find.
        ("<div><form id=''></div><input>", "<div><form id=form-1></form></div><input form=form-1>"),
        (
            "<div ID='a'><form id=a></div><input>",
            "<div id=a><form id=form-1></form></div><input form=form-1>",
        ),
        (
            "<form id=a></form><div><form id=a></div><input>",
            "<form id=a></form><div><form id=form-2></form></div><input form=form-2>",
        ),
        (
            "<p id=a><form></form><div><form id=a></div><input>",
            "<p id=a></p><form></form><div><form id=form-2></form></div><input form=form-2>",
        ),
        (
            "<div title='>' id=a><form id=a></div><input>",
            "<div title=&gt; id=a><form id=form-1></form></div><input form=form-1>",
        ),
        (
            "<!--<p id=a>--><div id=ab><form id=a></div><input>",
            "<!--<p id=a>--><div id=ab><form id=a></form></div><input form=a>",
        ),
        // Adoption takes a control away from its form, unless they move together.
        (
            "<div><form id=a></div><b><p><input></b>",
            "<div><form id=a></form></div><b></b><p><b><input></b></p>",
        ),
        (
            "<b><div><ul><li><form id=a></li><input></ul></b>",
            "<b></b><div><b><ul><li><form id=a></form></li><input form=a></ul></b></div>",
        ),
    ];
    for (input, expected) in table {
        assert_eq!(normalized(&HTML5, input), expected, "{input}");
    }
}

#[test]
fn a_form_gets_its_id_while_it_waits_for_the_end_of_a_row() {
    let html =
        normalizer::presets::STRICT.options().context("tbody").normalize("<tr><form><select>").unwrap();
    let id = r#""form-1-811c9dc5""#;
    assert_eq!(html, format!("<tr></tr><tr><td><form id={id}></form></td></tr><select form={id}></select>"));
}

#[test]
fn an_allow_list_judges_the_references_too() {
    let input = "<div><form></div><input>";
    let table = [
        ("", "<div></div>"),
        ("allow form input", "<div><form></form></div><input>"),
        (
            "allow form input\nform keeps id\ninput keeps form",
            "<div><form id=form-1></form></div><input form=form-1>",
        ),
    ];
    for (lines, expected) in table {
        assert_eq!(
            normalized(&Rules::from_source("forms.rules", &format!("extends safe\n{lines}")).unwrap(), input),
            expected
        );
    }
}

#[test]
fn references_follow_what_a_policy_does() {
    let table = [
        ("unwrap form", "<div><form></div><input>", "<div></div><input>"),
        ("rename form to p", "<div><form></div><input>", "<div><p></p></div><input>"),
        (
            "b never inside form else split",
            "<div><form action=a><b>x</b>y</div><input>",
            "<div><b>x</b><form id=form-1 action=a>y</form></div><input form=form-1>",
        ),
        (
            "b never inside button else split",
            "<div><form id='&amp;lt'></div><button name=go><b>x</b>y",
            "<div><form id=&amp;lt></form></div><b>x</b><button form=&amp;lt name=go>y</button>",
        ),
    ];
    for (line, input, expected) in table {
        let rules = Rules::from_source("forms.rules", &format!("extends html5\n{line}")).unwrap();
        assert_eq!(normalized(&rules, input), expected, "{line}");
    }
}

#[test]
fn controls_do_not_repeat_a_long_id() {
    let input = format!("<div><form id={}></div><input>", "a".repeat(2_000));
    assert_eq!(normalized(&HTML5, &input), "<div><form id=form-1></form></div><input form=form-1>");
}

#[test]
fn the_forms_of_two_fragments_get_different_ids() {
    let reference = |action: &str| {
        let output = HTML5.normalize(&format!("<div><form action={action}></div><input>")).unwrap();
        output.split_once("<input").unwrap().1.to_owned()
    };
    assert_ne!(reference("/a"), reference("/b"));
}

/// Forms and controls among what closes, moves and repairs them. Each has an action or a name of its own.
fn random_cases(count: u64) -> Vec<Case> {
    const ALWAYS: &str =
        "form action=#|form action=#|form action=# id=k|input name=#|input name=#|div|div id=k";
    const TOPICS: [&str; 5] = [
        "table|table|tr|td|td|caption|input type=hidden name=#",
        "b|a|font|p|span|center",
        "select name=#|option|button name=#|fieldset name=#|output name=#|object name=#|label",
        "ul|li|dl|dd|h1|pre|template",
        "table|td|a|b|form action=#",
    ];
    let case = |seed| {
        let mut rng = Rng::with_seed(seed);
        let topics = [ALWAYS, random::pick(&mut rng, &TOPICS), random::pick(&mut rng, &TOPICS)];
        let (tags, mut number) = (Vec::from_iter(topics.iter().flat_map(|topic| topic.split('|'))), 0);
        let numbered = |_: &Captures<'_>| {
            number += 1;
            format!("=n{number}")
        };
        let input = random::sequence(&mut rng, &tags);
        Case::new(format!("seed {seed}"), Regex::new("=#").unwrap().replace_all(&input, numbered))
    };
    random::seeds(count).map(case).collect()
}

#[test]
fn ties_are_stable_and_the_same_in_any_chunks() {
    check::all(&random_cases(3_000), |case| {
        [&HTML5, &STRICT].into_iter().try_for_each(|rules| {
            let (output, bytes) = (rules.normalize(&case.input)?, rules.options().encoding(Encoding::UTF_8));
            same("a second pass", &output, &rules.normalize(&output)?)?;
            same("a stream", &output, &chunks::output(&bytes, case.input.as_bytes(), &[1])?)
        })
    });
}

fn keep_their_owners(cases: &[Case]) {
    let browser = Browser::start();
    check::all(cases, |case| {
        let before = browser.form_owners(case);
        [("html5", &HTML5), ("strict", &STRICT)].into_iter().try_for_each(|(name, rules)| {
            let streamed =
                chunks::output(&rules.options().encoding(Encoding::UTF_8), case.input.as_bytes(), &[1000])?;
            same(name, &before, &browser.form_owners(&case.with_input(streamed)))
        })
    });
}

#[test]
#[ignore = "needs ../shared and Chromium"]
fn chromium_finds_the_same_owners_on_real_pages() {
    let mut pages = [shared::corpus(""), shared::pages("raw")].concat();
    pages.retain(|page| page.input.to_ascii_lowercase().contains("<form"));
    keep_their_owners(&pages);
}

#[test]
#[ignore = "needs ../shared and Chromium"]
fn chromium_finds_the_same_owners_in_random_input() {
    // A later element with a form's id is not noticed, and may come before the form in the output.
    let repeats_id = Regex::new("(?is)<form[^>]*id=.?k.*<[^f][^>]*id=.?k").unwrap();
    let mut cases = random_cases(1_500);
    cases.retain(|case| !repeats_id.is_match(&case.input));
    keep_their_owners(&cases);
}

//! The Nu validator finds next to no nesting errors in what `strict` writes, and `strict` leaves alone what
//! the validator accepts.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use normalizer::Rules;
use normalizer::presets::{HTML5, STRICT};
use normalizer_tests::{Case, check, policies, shared};
use regex_lite::Regex;

const NESTING: &str = "not allowed as child of|Text not allowed in|must not appear as a descendant of|must have a .map. ancestor";
/// These do their job wherever they stand, so `strict` leaves them there.
const LEFT_IN_PLACE: &str = "(Element|The element|A) .(style|link|meta|title|base|script)\\W";

/// Start tags of elements that may stand in a body with text in them.
const PLAIN: &str = "a href=/|address|article|aside|b|blockquote|button|canvas|datalist|dfn|dialog|div|\
    div role=button|div tabindex=0|fieldset|figure|footer|form|h1|ins|label|main|map name=m|meter value=1|nav|\
    noscript|object data=a|output|p|pre|progress|section|span|span role=tab|time|time datetime=2020|video|\
    video src=a controls|x-y";

/// Valid markup around a place, `_`, that takes a child.
const NESTED: &str = "<ul>_</ul>|<ul><li>_</ul>|<dl><dt>_<dd>d</dl>|<dl><dt>t<dd>d</dd>_</dl>|\
    <dl><div><dt>t<dd>d</dd>_</div></dl>|<details><summary>_</summary></details>|\
    <fieldset><legend>_</legend></fieldset>|<hgroup><h1>h</h1>_</hgroup>|<ruby>r<rt>_</rt></ruby>|\
    <picture>_<img src=a alt=a></picture>|<table>_</table>|<table><caption>_</table>|<table><tr><th>_</table>|\
    <table><colgroup span=2>_</table>|<select>_</select>|<select><div>_</div></select>|\
    <select><optgroup label=g>_</select>|<select><option>o_</select>|<select><button>_</button></select>";

/// Children that are no parents above.
const LEAVES: &str = "x|<hr>|<img src=a alt=a>|<input>|<area href=/ alt=a>|<source src=a>|<track src=a>|<col>|\
    <li>x</li>|<dt>x</dt><dd>y</dd>|<option>x</option>|<legend>x</legend>|<summary>x</summary>|\
    <textarea>x</textarea>|<tfoot><tr><td>x</tfoot>|<form><input>x<button>y</button></form>";

/// The validator gives up on a document after a thousand messages.
const FRAGMENTS_PER_DOCUMENT: usize = 100;

/// The errors in each document, with their line numbers.
fn validate(documents: &[String]) -> Vec<Vec<(usize, String)>> {
    let jar = std::env::var("VNU_JAR").expect("VNU_JAR should be the path of vnu.jar");
    let folder = tempfile::tempdir().unwrap();
    for (number, html) in documents.iter().enumerate() {
        // The mark overrules the page's own declaration.
        fs::write(folder.path().join(format!("{number}.html")), format!("\u{FEFF}{html}")).unwrap();
    }
    let options = ["--errors-only", "--no-langdetect", "--exit-zero-always", "--asciiquotes"];
    let output =
        Command::new("java").args(["-Xss8m", "-jar", &jar]).args(options).arg(folder.path()).output();
    let output = output.expect("java should be on PATH");
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{messages}");
    let mut errors = vec![Vec::new(); documents.len()];
    for found in Regex::new(r#"(\d+)\.html":(\d+)\S* (.*)"#).unwrap().captures_iter(&messages) {
        errors[found[1].parse::<usize>().unwrap()].push((found[2].parse().unwrap(), found[3].to_owned()));
    }
    errors
}

/// The errors in each fragment.
fn validate_fragments(fragments: &[String]) -> Vec<Vec<String>> {
    let document = |fragments: &[String]| {
        let lines = fragments.iter().map(|html| format!("\n<div>{}</div>", html.replace('\n', " ")));
        format!("<!DOCTYPE html><html lang=en><title>t</title>{}", String::from_iter(lines))
    };
    let documents = Vec::from_iter(fragments.chunks(FRAGMENTS_PER_DOCUMENT).map(document));
    let mut errors = vec![Vec::new(); fragments.len()];
    for (number, found) in validate(&documents).into_iter().enumerate() {
        // These come from sharing a document.
        let is_own =
            |error: &String| !error.contains("more than one visible") && !error.contains("heading level");
        for (line, error) in found.into_iter().filter(|(_, error)| is_own(error)) {
            errors[number * FRAGMENTS_PER_DOCUMENT + line - 2].push(error);
        }
    }
    errors
}

fn is_about_nesting(error: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> =
        LazyLock::new(|| [NESTING, LEFT_IN_PLACE].map(|pattern| Regex::new(pattern).unwrap()));
    PATTERNS[0].is_match(error) && !PATTERNS[1].is_match(error)
}

/// The validator parses with scripting off.
fn normalize(rules: &Rules, cases: &[Case]) -> Vec<String> {
    cases.iter().map(|case| case.normalizer(rules).scripting(false).normalize(&case.input).unwrap()).collect()
}

#[test]
#[ignore = "needs ../shared, Java and the Nu validator"]
fn strict_leaves_a_hundredth_of_the_nesting_errors() {
    let pages = Vec::from_iter(["modern", "legacy", "authored"].into_iter().flat_map(shared::corpus));
    let [before, after] = [&HTML5, &STRICT].map(|rules| {
        let errors = pages.iter().zip(validate(&normalize(rules, &pages))).flat_map(|(page, errors)| {
            errors.into_iter().map(move |(line, error)| format!("{}:{line}: {error}", page.name))
        });
        Vec::from_iter(errors.filter(|error| is_about_nesting(error)))
    });
    println!("html5 leaves {} nesting errors, strict {}:\n{}", before.len(), after.len(), after.join("\n"));
    assert!(before.len() > 100, "the validator's messages are not being recognized");
    assert!(after.len() * 100 <= before.len());
}

/// Every child in every parent.
fn combinations() -> Vec<Case> {
    let plain = PLAIN.split('|').map(|tag| format!("<{tag}>_</{}>", tag.split(' ').next().unwrap()));
    let parents = Vec::from_iter(plain.chain(NESTED.split('|').map(String::from)));
    let children =
        parents.iter().map(|parent| parent.replace('_', "x")).chain(LEAVES.split('|').map(String::from));
    let inputs = children.flat_map(|child| parents.iter().map(move |parent| parent.replace('_', &child)));
    inputs
        .map(|input| Case { scripting: false, ..Case::new("a pair", input).with_context(Some("body")) })
        .collect()
}

#[test]
#[ignore = "needs Java and the Nu validator"]
fn strict_mends_the_pairs_that_the_validator_rejects_and_no_others() {
    let cases = combinations();
    let outputs = [normalize(&HTML5, &cases), normalize(&STRICT, &cases)].concat();
    let judged = Vec::from_iter(outputs.iter().zip(validate_fragments(&outputs)));
    let (before, after) = judged.split_at(cases.len());
    assert!(
        before.iter().filter(|(_, errors)| errors.iter().any(|error| is_about_nesting(error))).count()
            > 1_000
    );
    let faults = before.iter().zip(after).filter_map(|((input, old), (output, new))| {
        let left = new.iter().find(|error| is_about_nesting(error)).map(String::as_str);
        // A form leaves a link, valid or not, so that no control can split it.
        let is_needless = old.is_empty() && input != output && !input.starts_with("<a href=\"/\"><form>");
        Some(format!("{input}\n  => {output}\n  {}", left.or(is_needless.then_some("was valid"))?))
    });
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn strict_keeps_the_text_links_images_forms_and_controls_of_every_pair() {
    let kept = Regex::new("<(img|area|input|select|textarea)").unwrap();
    // A link may be cut in two, so only its presence counts.
    let summary = |case: &Case, rules| {
        let html = case.normalizer(rules).normalize(&case.input).unwrap();
        let names = String::from_iter(kept.find_iter(&html).map(|found| found.as_str()));
        format!("{names}, forms: {}, link: {}", html.matches("<form").count(), html.contains("<a href"))
    };
    let cases = combinations();
    let rows = Vec::from_iter(cases.iter().map(|case| (case.clone(), summary(case, &HTML5))));
    check::table(&rows, |case| Ok(summary(case, &STRICT)));
    check::all(&cases, |case| policies::named("strict").holds(case));
}

//! The `whatwg` rules build the standard's tree: by the html5lib tests, Chromium and html5ever.

use base64::prelude::{BASE64_STANDARD, Engine};
use normalizer::Format;
use normalizer::presets::WHATWG;
use normalizer_tests::browser::Browser;
use normalizer_tests::check::{self, Fault, same};
use normalizer_tests::{Case, events, peer, random, shared};
use regex_lite::Regex;
use serde::Deserialize;

use crate::{command, deviations};

pub fn our_tree(case: &Case) -> Result<String, Fault> {
    Ok(events::tree(&WHATWG, case)?.dump())
}

#[test]
#[ignore = "needs ../shared"]
fn html5lib_trees_come_through_events() {
    assert_eq!(shared::html5lib_inputs().len(), 1788);
    check::table(&shared::html5lib(), our_tree);
}

#[test]
#[ignore = "needs ../shared"]
fn html5lib_trees_come_through_the_command() {
    check::table(&shared::html5lib(), |case| {
        let dump = command::run_case(&["--rules", "whatwg", "--format", "tree"], case)?;
        Ok(dump.strip_suffix('\n').unwrap_or(&dump).to_owned())
    });
}

#[derive(Deserialize)]
struct Report {
    id: String,
    context: Option<String>,
    input: Option<String>,
    input_base64: Option<String>,
    encoding: Option<String>,
    tree: String,
}

#[test]
#[ignore = "needs ../shared"]
fn inputs_that_broke_other_tools_give_the_browsers_tree() {
    let reports: Vec<Report> = shared::json_lines(&shared::path("reports/cases.jsonl"));
    let row = |report: Report| {
        let input = report.input.unwrap_or_else(|| {
            let bytes = BASE64_STANDARD.decode(report.input_base64.unwrap()).unwrap();
            let (text, decoding) = normalizer::decode(&bytes, None);
            assert_eq!(Some(decoding.encoding.name()), report.encoding.as_deref(), "{}", report.id);
            text.into_owned()
        });
        (Case::new(report.id, input).with_context(report.context.as_deref()), report.tree)
    };
    check::table(&Vec::from_iter(reports.into_iter().map(row)), our_tree);
}

#[test]
fn the_tree_format_is_the_dump_of_the_events() {
    check::all(&random::cases(5_000), |case| {
        same(
            "the dump",
            &our_tree(case)?,
            &case.normalizer(&WHATWG).format(Format::Tree).normalize(&case.input)?,
        )
    });
}

#[test]
fn random_tags_give_html5evers_tree() {
    // html5ever reads a processing instruction as a comment, so make it one for both.
    let cases =
        random::cases(20_000).into_iter().map(|case| case.with_input(case.input.replace("<?t", "<!t")));
    deviations::HTML5EVER.agrees(&Vec::from_iter(cases), |case| peer::tree(case).dump());
}

#[test]
#[ignore = "needs ../shared and Chromium"]
fn random_tags_give_chromiums_tree() {
    let browser = Browser::start();
    deviations::CHROMIUM.agrees(&random::cases(5_000), |case| browser.dump(case));
}

#[test]
#[ignore = "needs ../shared and Chromium"]
fn real_pages_give_chromiums_tree() {
    let browser = Browser::start();
    let agree = |case: &Case| same("the tree", &browser.dump(case), &our_tree(case)?);
    // Forgiving a whole page would hide other differences, so the page is compared again without the cause:
    // Chromium attaches a declared shadow root, and reopens no formatting after the body's end tag.
    let causes = Regex::new("(?i)shadowrootmode|</body>|</html>").unwrap();
    check::all(&shared::corpus(""), |case| {
        agree(case).or_else(|_| agree(&case.with_input(causes.replace_all(&case.input, ""))))
    });
}

//! The Nu validator finds next to no nesting errors in what `strict` writes.

use std::fs;
use std::process::Command;

use normalizer::Rules;
use normalizer::presets::{HTML5, STRICT};
use normalizer_tests::shared;
use regex_lite::Regex;

const NESTING: &str = "not allowed as child of|Text not allowed in|must not appear as a descendant of";
/// These do their job wherever they stand, so `strict` leaves them there.
const LEFT_IN_PLACE: &str = "(Element|The element|A) .(style|link|meta|title|base|script)\\W";

fn nesting_errors(rules: &Rules) -> Vec<String> {
    let jar = std::env::var("VNU_JAR").expect("VNU_JAR should be the path of vnu.jar");
    let folder = tempfile::tempdir().unwrap();
    for page in ["modern", "legacy", "authored"].into_iter().flat_map(shared::corpus) {
        // The mark overrules the page's own declaration. The validator parses with scripting off.
        let html = rules.options().scripting(false).normalize(&page.input).unwrap();
        fs::write(folder.path().join(page.name), format!("\u{FEFF}{html}")).unwrap();
    }
    let mut java = Command::new("java");
    java.args([
        "-Xss8m",
        "-jar",
        &jar,
        "--errors-only",
        "--no-langdetect",
        "--exit-zero-always",
        "--asciiquotes",
    ]);
    let output = java.arg(folder.path()).output().expect("java should be on PATH");
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{messages}");
    let (nesting, left_in_place) = (Regex::new(NESTING).unwrap(), Regex::new(LEFT_IN_PLACE).unwrap());
    messages
        .lines()
        .filter(|line| nesting.is_match(line) && !left_in_place.is_match(line))
        .map(String::from)
        .collect()
}

#[test]
#[ignore = "needs ../shared, Java and the Nu validator"]
fn strict_leaves_a_hundredth_of_the_nesting_errors() {
    let (before, after) = (nesting_errors(&HTML5), nesting_errors(&STRICT));
    println!("html5 leaves {} nesting errors, strict {}:\n{}", before.len(), after.len(), after.join("\n"));
    assert!(before.len() > 100, "the validator's messages are not being recognized");
    assert!(after.len() * 100 <= before.len());
}

//! The rules files decide everything, and decide it alike in the macro and at run time.

use std::fs;

use normalizer::{Rules, presets};
use normalizer_tests::check::{self, same};
use normalizer_tests::{Case, PRESETS, events, policies, project, random};

fn fragment(rules: &Rules, input: &str) -> String {
    rules.options().context("body").normalize(input).unwrap()
}

#[test]
fn the_macro_and_the_run_time_compiler_give_equal_tables() {
    static RECIPE: Rules = normalizer::rules!("../examples/recipes/comments.rules");
    // `assert_eq!` would print the tables.
    assert!(RECIPE == Rules::load("../examples/recipes/comments.rules").unwrap());
    for name in PRESETS {
        let source = fs::read_to_string(project(&format!("rules/{name}.rules"))).unwrap();
        let loaded = Rules::from_source(&format!("{name}.rules"), &source).unwrap();
        assert!(loaded == *presets::named(name).unwrap(), "{name}");
        assert!(loaded != RECIPE, "other rules have other tables");
    }
}

/// The text to find, what to put in its place, an input, and the output before and after.
const EDITS: &[[&str; 5]] = &[
    [
        "open p until @button_scope { close p }",
        "open p until @button_scope { report \"p\" }",
        "<p>a<p>b",
        "<p>a</p><p>b</p>",
        "<p>a<p>b</p></p>",
    ],
    [
        "if open li until @item_scope { close li }",
        "",
        "<li>a<li>b",
        "<li>a</li><li>b</li>",
        "<li>a<li>b</li></li>",
    ],
    ["</p> if open p until @button_scope => close p", "", "<p>a</p>b", "<p>a</p>b", "<p>a<p></p>b</p>"],
    ["<li> => {", "<p> => ignore\n <li> => {", "<p>a", "<p>a</p>", "a"],
    ["if current @heading { pop }", "", "<h1>a<h2>b", "<h1>a</h1><h2>b</h2>", "<h1>a<h2>b</h2></h1>"],
    ["become img", "become hr", "<image>", "<img>", "<hr>"],
    ["open; skip newline", "open", "<pre>\na", "<pre>a</pre>", "<pre>\n\na</pre>"],
    [
        "generic_rcdata; skip newline",
        "open",
        "<textarea><b>",
        "<textarea>&lt;b&gt;</textarea>",
        "<textarea><b></b></textarea>",
    ],
    [
        "open tbody",
        "open thead",
        "<table><tr>",
        "<table><tbody><tr></tr></tbody></table>",
        "<table><thead><tr></tr></thead></table>",
    ],
    [
        "<@formatting - nobr> => close_p; open_formatting",
        "",
        "<p><b>a<p>b",
        "<p><b>a</b></p><p><b>b</b></p>",
        "<p><b>a</b></p><p>b</p>",
    ],
];

#[test]
fn editing_a_copy_of_the_standards_rules_changes_the_output() {
    let source = fs::read_to_string(project("rules/whatwg.rules")).unwrap();
    let source = Vec::from_iter(source.split(' ').filter(|word| !word.is_empty())).join(" ");
    for [old, new, input, before, after] in EDITS {
        assert!(source.contains(old), "whatwg.rules no longer has `{old}`");
        let edited = Rules::from_source("copy.rules", &source.replacen(old, new, 1))
            .unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(fragment(&presets::WHATWG, input), *before);
        assert_eq!(fragment(&edited, input), *after, "with `{new}` for `{old}`");
    }
}

#[test]
fn a_file_means_the_same_however_an_editor_saved_it() {
    let source = fs::read_to_string(project("examples/recipes/editor.rules")).unwrap();
    let saved = [
        source.replace('\n', "\r\n"),
        source.replace('\n', "\r"),
        source.replace("  ", "\t"),
        source.replace("  ", "\u{A0} "),
        format!("\u{FEFF}{source}"),
        source.replace("img", "IMG").replace("strong", "Strong"),
        source.trim_end().to_owned(),
    ];
    for source in saved {
        let rules = Rules::from_source("editor.rules", &source).unwrap_or_else(|error| panic!("{error}"));
        check::all(&random::cases(500), |case| {
            same(
                "the output",
                &policies::named("editor").rules.normalize(&case.input)?,
                &rules.normalize(&case.input)?,
            )
        });
    }
}

/// Copies of a line, each with its number for `#` and the next for `$`.
fn lines(count: u32, line: &str) -> String {
    let numbered =
        |number: u32| line.replace('#', &number.to_string()).replace('$', &(number + 1).to_string());
    String::from_iter((0..count).map(|number| numbered(number) + "\n"))
}

#[test]
fn the_shipped_files_leave_the_room_that_the_manual_states() {
    for base in PRESETS {
        let compiles = |count| {
            let own = lines(count, "b never inside x-# else unwrap");
            let about_parents = lines(100, "i never child of x-#[id] else unwrap");
            Rules::from_source("room.rules", &format!("extends {base}\n{about_parents}{own}")).is_ok()
        };
        assert!(compiles(50) && !compiles(129), "{base}");
    }
}

#[test]
fn a_policy_past_a_limit_of_the_tables_is_told_which() {
    let table = [
        (lines(130, "b never inside x-# else unwrap"), "ancestor lists than the limit of 128"),
        (lines(5_000, "@c# = b"), "categories than the limit of"),
        (lines(5_000, "drop x-#"), "than the limit of"),
        (lines(100, "flag f#"), "more flags than the limit of 49"),
        (
            format!("state in_body {{\n{}}}", lines(300, "<b> if [a#] => ignore")),
            "deeper than the limit of 256",
        ),
        (
            lines(40, "state s# { <b> => using s$; using s$ }") + "state s40 { <b> => put }\nwithin b => s0",
            "limit of 16000000 steps",
        ),
        (
            lines(40, "proc p# { p$; p$ }") + "proc p40 {}\nstate in_body { <b> => p0 }",
            "actions pass the limit of 20000",
        ),
        (
            format!("@t = ({})\ndrop ({})", lines(500, "a[x=\"#\"]"), lines(5_000, "@t")),
            "limit of 500000000 steps",
        ),
        (lines(300, "state s# { _ => ignore }"), "states than the limit of"),
    ];
    for (lines, expected) in table {
        let error = Rules::from_source("big.rules", &format!("extends html5\n{lines}"))
            .expect_err(expected)
            .to_string();
        assert!(error.contains(expected) && error.contains("big.rules:"), "{expected}: {error:.600}");
    }
}

#[test]
fn a_cycle_is_found_among_thousands_of_repairs() {
    let wraps = lines(1_500, "x-# never child of x-$ else wrap div");
    let table = [
        format!("{wraps}rename b to i\nrename i to b"),
        // Trying every way through these would take a million million steps.
        lines(14, &format!("x-# never child of p else {}rename x-$", "rename x-$ or ".repeat(9))),
    ];
    for lines in table {
        let error =
            Rules::from_source("big.rules", &format!("extends html5\n{lines}")).unwrap_err().to_string();
        assert!(error.contains("go in a cycle"), "{error:.600}");
    }
    let rules = Rules::from_source("big.rules", &format!("extends html5\n{wraps}")).unwrap();
    assert_eq!(fragment(&rules, "<x-8><x-7>a"), "<x-8><div><x-7>a</x-7></div></x-8>");
}

#[test]
fn a_string_has_the_size_limit_of_a_file() {
    let padded = |len: usize| format!("extends html5\n#{}", " ".repeat(len - "extends html5\n#".len()));
    assert!(Rules::from_source("big.rules", &padded(1 << 20)).is_ok());
    let error = Rules::from_source("big.rules", &padded((1 << 20) + 1)).unwrap_err();
    assert_eq!(error.to_string(), "big.rules is over the limit of 1 MiB for a rules file");
}

#[test]
fn of_many_mistakes_the_first_fifty_are_shown() {
    let table = [
        ("x y z", "this line is no statement", "and more mistakes"),
        ("drop blinc", "did you mean `blink`?", "and 1950 more mistakes"),
    ];
    for (line, each, last) in table {
        let error =
            Rules::from_source("many.rules", &format!("extends html5\n{}", lines(2_000, line))).unwrap_err();
        let (rest, shown) = error.messages().split_last().unwrap();
        assert_eq!((shown.len(), rest.as_str()), (50, last));
        for (message, line) in shown.iter().zip(2..) {
            assert!(
                message.starts_with(&format!("many.rules:{line}:")) && message.contains(each),
                "{message}"
            );
        }
    }
}

/// The standard's rules with these lines, and with every bit of the status word taken by a flag.
fn without_spare_bits(own: &str) -> Rules {
    let compile = |flags| {
        Rules::from_source("full.rules", &format!("extends whatwg\n{own}\n{}", lines(flags, "flag f#")))
    };
    (0..=52).rev().find_map(|flags| compile(flags).ok()).unwrap()
}

#[test]
fn stack_tests_give_the_same_answers_without_a_bit() {
    // The root of a fragment is `html` or, where no `root` says so, the context itself.
    let about_the_root = "state fragment { <td> => enter in_body }
        state in_body {
          <i> if open html td until table p => write \"1\"
          <i> if open html td               => write \"2\"
          <b> if current html td            => write \"3\"
        }";
    for own in ["", about_the_root] {
        let with_bits = Rules::from_source("own.rules", &format!("extends whatwg\n{own}")).unwrap();
        let searching = without_spare_bits(own);
        let mut cases = random::cases(5_000);
        let deep = cases
            .iter()
            .take(500)
            .map(|case| Case { input: "<span>".repeat(40) + &case.input, ..case.clone() });
        cases.extend(Vec::from_iter(deep));
        check::all(&cases, |case| {
            let tree = |rules| events::tree(rules, case).map(|tree| tree.dump());
            same("the tree", &tree(&with_bits)?, &tree(&searching)?)
        });
    }
}

#[test]
fn a_file_may_make_any_number_of_stack_tests() {
    let own = lines(200, "<x-$> if open x-# until p => write \"#\"");
    let rules =
        Rules::from_source("tests.rules", &format!("extends html5\nstate in_body {{\n{own}}}")).unwrap();
    for number in [0, 100, 199] {
        let (outer, inner) = (format!("x-{number}"), format!("x-{}", number + 1));
        let output = fragment(&rules, &format!("<{outer}><{inner}><p><{inner}>"));
        assert_eq!(output, format!("<{outer}>{number}<p><{inner}></{inner}></p></{outer}>"));
    }
}

#[test]
fn rules_that_loop_only_on_some_input_are_stopped_with_an_error() {
    let rules =
        Rules::from_source("loop.rules", "extends html5\nstate in_body { <b> if open p => again }").unwrap();
    assert_eq!(fragment(&rules, "<b>x"), "<b>x</b>");
    let error = rules.normalize("<p><b>").unwrap_err().to_string();
    assert!(error.contains("loop.rules:2"), "{error}");
}

#[test]
fn the_events_of_every_preset_are_balanced() {
    for name in PRESETS {
        check::all(&random::cases(5_000), |case: &Case| {
            events::tree(presets::named(name).unwrap(), case).map(drop)
        });
    }
}

#[test]
fn odd_states_cannot_unbalance_the_events() {
    let table = [
        // The block has been fostered out of the formatting element that ends.
        ("@formatting += table\nstate in_table { </table> => adopt }", "<table><div></table>"),
        (
            "@formatting += *\nstate in_body { text => within in_table }",
            "<select><select><table>y<noscript></table>",
        ),
        // The parent of what is discarded has left the stack.
        ("state in_body { </html> => remove this; discard }", "</html>"),
    ];
    for (lines, input) in table {
        let rules = Rules::from_source("odd.rules", &format!("extends whatwg\n{lines}")).unwrap();
        check::all(&[Case::new(lines, input)], |case| events::tree(&rules, case).map(drop));
    }
}

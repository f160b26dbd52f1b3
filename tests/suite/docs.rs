//! Runs the examples in the manual. Its Rust examples are documentation tests of this crate.

use std::fs;
use std::path::Path;
use std::process::Command;

use normalizer::Rules;
use normalizer_rules::compiler::{self, Compiled};
use normalizer_tests::{PRESETS, project};

/// The pages whose `console` blocks need nothing but the page's own `rules` blocks.
const PAGES: [&str; 14] = [
    "docs/authors.md",
    "README.md",
    "docs/tutorial.md",
    "docs/language.md",
    "docs/states.md",
    "docs/safe.md",
    "docs/strict.md",
    "docs/recipes.md",
    "docs/library.md",
    "docs/output.md",
    "docs/converting.md",
    "docs/xhtml.md",
    "docs/command.md",
    "docs/pages-as-data.md",
];

/// The fenced blocks of a page: each with its language.
fn blocks(page: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(project(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(language, body)| (language.to_owned(), body.to_owned())).collect()
}

/// Returns how many `test` lines there were.
fn run_test_lines(compiled: Compiled) -> usize {
    let tests = compiled.tests.clone();
    let rules = Rules::from(compiled);
    for test in &tests {
        assert_eq!(rules.normalize(&test.input).unwrap(), test.expected, "{}:{}", test.file, test.line);
    }
    tests.len()
}

/// Runs each `$ ` line in a shell, and compares all that it prints with the lines after it.
fn run_console(block: &str, folder: &Path) {
    let program = crate::command::program();
    let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    for entry in format!("\n{block}").split("\n$ ").skip(1) {
        let (line, expected) = entry.split_once('\n').unwrap_or((entry, ""));
        let mut shell = Command::new("sh");
        let output = shell
            .args(["-c", &format!("({line}) 2>&1")])
            .env("PATH", &path)
            .current_dir(folder)
            .output()
            .unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap().trim_end(), expected.trim_end(), "{line}");
    }
}

#[test]
#[cfg(unix)]
fn rules_and_commands_do_what_the_manual_shows() {
    let (mut test_lines, mut consoles) = (0, 0);
    for page in PAGES {
        let folder = tempfile::tempdir().unwrap();
        for (language, body) in blocks(page) {
            if language == "rules" {
                test_lines += run_test_lines(
                    compiler::compile_source(page, &body).unwrap_or_else(|error| panic!("{error}")),
                );
                if let Some(name) = body.lines().next().unwrap().strip_prefix("# ") {
                    fs::write(folder.path().join(name), &body).unwrap();
                }
            } else if language == "console" {
                run_console(&body, folder.path());
                consoles += 1;
            }
        }
    }
    assert!(test_lines > 0 && consoles > 0);
}

#[test]
fn quoted_files_are_current() {
    let code = blocks("docs/tutorial.md").into_iter().filter(|(language, _)| language == "rust,ignore");
    let code = code.map(|(_, body)| body.strip_prefix("// ").unwrap().to_owned());
    let recipes =
        blocks("docs/recipes.md").into_iter().map(|(_, body)| body.replacen("# ", "examples/recipes/", 1));
    let quotes: Vec<String> = code.chain(recipes).collect();
    assert!(!quotes.is_empty());
    for quote in quotes {
        let (path, text) = quote.split("\ntest ").next().unwrap().split_once('\n').unwrap();
        assert!(fs::read_to_string(project(path)).unwrap().contains(text), "{path}");
    }
}

#[test]
fn shipped_files_pass_their_own_tests() {
    for name in PRESETS {
        assert!(run_test_lines(compiler::compile_shipped(name).unwrap().unwrap()) > 0, "{name}");
    }
}

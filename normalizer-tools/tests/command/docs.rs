//! The `console` examples of the manual print what it says they print.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{COMMAND, feed};

/// Line numbers in shipped rules files change with every edit to them, and so do the columns after them.
fn without_rule_lines(output: &str) -> Vec<&str> {
    output.split_whitespace().map(|word| word.split_once(".rules:").map_or(word, |(file, _)| file)).collect()
}

#[test]
fn examples_are_current() {
    let path =
        format!("{}:{}", Path::new(COMMAND).parent().unwrap().display(), std::env::var("PATH").unwrap());
    for name in ["command.md", "pages-as-data.md"] {
        let page =
            fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name)).unwrap();
        let examples: Vec<_> = page.split("```console\n$ ").skip(1).collect();
        assert!(!examples.is_empty(), "{name}");
        for example in examples {
            let (line, expected) = example.split_once("```").unwrap().0.split_once('\n').unwrap();
            let run =
                feed(Command::new("sh").args(["-c", line]).env("PATH", &path).env("NO_COLOR", "1"), b"");
            assert_eq!(
                without_rule_lines(&run.stdout),
                without_rule_lines(expected),
                "{line}: {}",
                run.stderr
            );
        }
    }
}

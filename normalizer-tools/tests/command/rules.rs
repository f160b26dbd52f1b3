//! `normalizer rules`: check, show, trace, graph and test.

use std::process::Command;

use crate::support::{Folder, feed, pipe, run};

const SHIPPED: [&str; 5] = ["whatwg", "html5", "strict", "safe", "classic"];
const POLICY: &str = "extends html5\nfragment body\nrename b to strong\n";

#[test]
fn check_reports_every_mistake_of_every_file() {
    let folder = Folder::new()
        .with("bad.rules", "extends html5\ndrop blinc\nunwrap spam\n")
        .with("good.rules", POLICY);
    assert_eq!(folder.run(&["rules", "check", "good.rules", "safe"]).output(), "good.rules: ok\nsafe: ok\n");
    let checked = folder.run(&["rules", "check", "bad.rules", "good.rules"]).expect(2);
    let checked = checked.says("bad.rules:2:6: ").says("drop blinc").says("`blink`").says("bad.rules:3:8: ");
    assert_eq!(checked.stdout, "good.rules: ok\n");
    for command in [&["--rules"][..], &["lint", "--rules"], &["rules", "test"], &["rules", "graph"]] {
        folder.run(&[command, &["bad.rules"]].concat()).refuses(&checked.stderr);
    }
}

#[test]
fn a_shown_file_works_as_the_preset_does() {
    let soup = "<title>t</title><p onclick=x>a<b>b<li>c<table>d<td><script>e</script>";
    for name in SHIPPED {
        let source = run(&["rules", "show", name]).output();
        let folder = Folder::new().with("copy.rules", &source);
        assert_eq!(
            folder.pipe(&["--rules", "copy.rules"], soup).output(),
            pipe(&["--rules", name], soup).output()
        );
        assert_eq!(folder.run(&["rules", "show", "copy.rules"]).output(), source);
    }
    run(&["rules", "show", "html6"]).refuses("whatwg, html5");
}

#[test]
fn the_tests_of_the_shipped_files_pass() {
    let report = run(&[&["rules", "test"], &SHIPPED[..]].concat()).output();
    assert_eq!(report.matches("tests, 0 failed\n").count(), SHIPPED.len(), "{report}");
}

#[test]
fn a_failing_test_prints_a_diff() {
    let tests = r#"test "<b>a" => "<strong>a</strong>"
test "<i title=é>\n<b>" => "<i title=\"é\">\n<b></b></i>""#;
    let folder = Folder::new().with("my.rules", format!("{POLICY}{tests}")).with("none.rules", POLICY);
    let expected = r#"my.rules:5: test "<i title=é>\n<b>" failed
- expected "<i title=\"é\">\n<b></b></i>"
+ got      "<i title=\"é\">\n<strong></strong></i>"
                              ^
my.rules: 2 tests, 1 failed
"#;
    assert_eq!(folder.run(&["rules", "test", "my.rules"]).expect(1).stdout, expected);
    folder.run(&["rules", "test", "none.rules"]).expect(0).says("has no tests");
}

#[test]
fn trace_shows_position_token_state_rules_and_output() {
    let folder = Folder::new().with("my.rules", format!("{POLICY}rename span to q\n"));
    let trace = folder.pipe(&["rules", "trace", "--rules", "my.rules"], "<p>\x1bé\r\n<span>").output();
    let rows: Vec<Vec<&str>> = trace
        .lines()
        .map(|line| line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect())
        .collect();
    let without_rules: Vec<_> =
        rows.iter().map(|row| [row[0], row[1], row[2], row.get(4).unwrap_or(&"")]).collect();
    let expected = [
        ["position", "token", "state", "written"],
        ["1:1", "(start)", "fragment", ""],
        ["1:1", "<p>", "in_body", "<p>"],
        ["1:4", r#""\u{1b}é\r\n""#, "in_body", r"\u{1b}é\n"],
        ["2:1", "<span>", "in_body", "<q>"],
        ["2:7", "(end)", "in_body", "</q></p>"],
    ];
    assert_eq!(without_rules, expected);
    assert!(rows[4][3].ends_with(" my.rules:4"), "{trace}");
    let line: usize = rows[4][3].split([':', ',', ' ']).nth(1).unwrap().parse().unwrap();
    assert!(
        run(&["rules", "show", "whatwg"]).output().lines().nth(line - 1).unwrap().contains("=>"),
        "{trace}"
    );
}

#[test]
fn trace_takes_its_rules_in_either_spelling() {
    let folder = Folder::new().with("my.rules", POLICY).with("a.html", "<b>a");
    for rules in ["my.rules", "classic"] {
        let trace = folder.run(&["rules", "trace", "--rules", rules, "a.html"]).output();
        assert_eq!(folder.run(&["rules", "trace", rules, "a.html"]).output(), trace);
        assert_eq!(folder.pipe(&["rules", "trace", rules], "<b>a").output(), trace);
    }
}

#[test]
fn graph_takes_its_rules_in_either_spelling() {
    let graph = run(&["rules", "graph", "classic"]).output();
    assert!(graph.contains("digraph") && graph.contains("->"), "{graph}");
    assert_eq!(run(&["rules", "graph", "--rules", "classic"]).output(), graph);
    assert_ne!(run(&["rules", "graph"]).output(), graph);
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_reads_every_graph() {
    for name in SHIPPED {
        let graph = run(&["rules", "graph", name]).output();
        assert!(feed(Command::new("dot").arg("-Tsvg"), graph.as_bytes()).output().contains("class=\"edge\""));
    }
}

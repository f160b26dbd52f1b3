//! The random policies use the whole language, so a new form cannot go untested.
//! When this fails, teach the form to `random_rules.rs` and to the oracle.

use std::collections::BTreeMap;
use std::fs;
use std::sync::LazyLock;

use fastrand::Rng;
use normalizer::Rules;
use normalizer_tests::project;
use normalizer_tests::random_rules::Source;
use pest_meta::optimizer::{OptimizedExpr, OptimizedRule};
use regex_lite::Regex;

/// Rules of the grammar that random policies leave out, with all that only they lead to, and why.
const EXEMPT_RULES: &[(&str, &str)] = &[
    (
        "flags adoption foster tie within message procedure state spelling",
        "They make up a parser, which the oracle takes as given. conformance.rs and shortcuts.rs test them.",
    ),
    ("test marker warning known", "They change no output."),
    ("reserved clause", "They match nothing, and only keep keywords from being names."),
    ("WHITESPACE COMMENT name_char", "They are about characters, which the compiler's own tests cover."),
];

/// The same for the first words of the rows in the manual's tables.
const EXEMPT_WORDS: &[(&str, &str)] = &[
    ("whatwg classic elements", "These files do not promise stable output."),
    ("strict", "stability.rs holds it to its oracle, and `html5` and `safe` show what `extends` does."),
    ("defaults", "Every policy has it without naming it."),
    ("test marker warn attributes", "They change no output."),
];

/// Those of the first random policies that compile.
static POLICIES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let texts = (0..400).map(|seed| Source::new(&mut Rng::with_seed(seed)).text());
    texts.filter(|text| Rules::from_source("random.rules", text).is_ok()).collect()
});

fn exempt(list: &[(&'static str, &str)]) -> Vec<&'static str> {
    list.iter().flat_map(|(names, _)| names.split(' ')).collect()
}

fn parts(rule: &OptimizedRule) -> Vec<OptimizedExpr> {
    let mut parts = Vec::new();
    rule.expr.clone().map_bottom_up(|part| {
        parts.push(part.clone());
        part
    });
    parts
}

/// What each rule of the grammar matches in the policies.
fn matches(grammar: &[OptimizedRule]) -> BTreeMap<String, Vec<&'static str>> {
    let (parser, mut matches) = (pest_vm::Vm::new(grammar.to_vec()), BTreeMap::<_, Vec<_>>::new());
    for policy in POLICIES.iter() {
        let mut rest = policy.as_str();
        while !rest.is_empty() {
            let mut end = 0;
            for pair in parser.parse("next", rest).unwrap().flatten() {
                let span = pair.as_span();
                matches.entry(pair.as_rule().to_owned()).or_default().push(&rest[span.start()..span.end()]);
                end = end.max(span.end());
            }
            rest = &rest[end..];
        }
    }
    matches
}

#[test]
fn every_rule_and_literal_of_the_grammar_is_generated() {
    let source = fs::read_to_string(project("rules/src/compiler/syntax/grammar.pest")).unwrap();
    let (_, grammar) = pest_meta::parse_and_optimize(&source).unwrap();
    let (matches, mut seen) = (matches(&grammar), exempt(EXEMPT_RULES));
    let find = |name: &str| grammar.iter().find(|rule| rule.name == name);
    assert_eq!(seen.iter().find(|name| find(name).is_none()), None, "an exemption is out of date");
    let (mut pending, mut missing) = (vec![find("next").unwrap()], Vec::new());
    while let Some(rule) = pending.pop() {
        // A silent rule leaves no trace of its own, but those that it leads to do.
        let (is_silent, texts) = (rule.ty == pest_meta::ast::RuleType::Silent, matches.get(&rule.name));
        missing.extend((!is_silent && texts.is_none()).then(|| rule.name.clone()));
        for part in parts(rule) {
            match part {
                OptimizedExpr::Ident(name)
                    if let Some(next) = find(&name).filter(|_| !seen.contains(&&*name)) =>
                {
                    seen.push(&next.name);
                    pending.push(next);
                }
                OptimizedExpr::Str(literal) if !is_silent && !is_only_refused(rule, &literal) => {
                    let is_used = texts.into_iter().flatten().any(|text| text.contains(&literal));
                    missing.extend((!is_used).then(|| format!("{literal:?} in {}", rule.name)));
                }
                _ => {}
            }
        }
    }
    assert!(missing.is_empty(), "no random policy has {missing:#?}");
}

/// Whether the literal stands after a `!` in the rule.
fn is_only_refused(rule: &OptimizedRule, literal: &str) -> bool {
    let wanted = OptimizedExpr::Str(literal.into());
    parts(rule).iter().any(|part| {
        matches!(part, OptimizedExpr::NegPred(refused) if refused.iter_top_down().any(|part| part == wanted))
    })
}

/// The grammar takes any word for a repair, so the compiler is asked for their names.
#[test]
fn every_repair_is_generated() {
    let error = Rules::from_source("a.rules", "extends html5\nb never empty else zzzzzzzz")
        .err()
        .unwrap()
        .to_string();
    let (_, names) = error.split_once("the repairs are ").expect("the error lists the repairs");
    for name in names.lines().next().unwrap().split(", ") {
        for keyword in ["else", "or"] {
            let phrase = format!(" {keyword} {name}");
            assert!(
                POLICIES.iter().any(|policy| policy.contains(&phrase)),
                "no random policy has `{phrase}`"
            );
        }
    }
}

/// To the grammar `text`, `context`, a wildcard or a category is a name like any other.
#[test]
fn every_item_in_the_tables_of_the_manual_is_generated() {
    let manual = fs::read_to_string(project("docs/language.md")).unwrap().replace("\\|", "¦");
    let (manual, _) = manual.split_once("## Limits").expect("the limits come last");
    let first_word = Regex::new(r"`([a-z@*][a-z0-9_@*:¦-]*)[^`]*`").unwrap();
    let cells = manual.lines().filter_map(|line| line.strip_prefix("| ")?.split('|').next());
    let words = cells.flat_map(|cell| first_word.captures_iter(cell)).map(|found| found[1].replace('¦', "|"));
    let is_used =
        |word: &str| POLICIES.iter().any(|policy| policy.split([' ', '\n', '[']).any(|used| used == word));
    let missing =
        Vec::from_iter(words.filter(|word| !is_used(word) && !exempt(EXEMPT_WORDS).contains(&&**word)));
    assert!(missing.is_empty(), "no random policy has {missing:?}");
}

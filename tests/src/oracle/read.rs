//! Reads constraints by splitting lines into words. Anything else is a mistake in a test, and panics.

use super::select::List;
use super::{Demand, Oracle, Relation};
use crate::project;

impl Oracle {
    /// Reads a policy. An indented line continues the one above.
    pub fn read(source: &str) -> Self {
        let mut oracle = Self::default();
        oracle.add(source);
        oracle
    }

    fn add(&mut self, source: &str) {
        for line in
            source.replace("\n ", " ").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            let (statement, repair) = line.split_once(" else ").unwrap_or((line, ""));
            let words: Vec<&str> = statement.split_whitespace().collect();
            self.escapes |= repair.trim() == "escape" || words[0] == "escape";
            let first = || vec![words[1].split('[').next().unwrap().to_owned()];
            match words[..] {
                ["extends", name] => {
                    self.add(
                        &std::fs::read_to_string(project(&format!("tests/oracles/{name}.txt"))).unwrap(),
                    );
                }
                ["fragment", context] => self.context = Some(context.into()),
                ["document"] => self.context = None,
                ["test", ..] => {}
                [category, operator @ ("=" | "+=" | "-="), ..] => {
                    self.categories
                        .0
                        .entry(category.into())
                        .or_default()
                        .push((operator != "-=", list(&words[2..])));
                }
                ["allow", ..] => self.allowed.push(list(&words[1..])),
                // These two go in front, since a file overrules the one it extends.
                ["set", target, ..] => {
                    self.set.insert(0, (first(), attribute(target), line.split('"').nth(1).unwrap().into()));
                }
                [target, "schemes", ..] => {
                    self.schemes.insert(
                        0,
                        (list(&[target.split('[').next().unwrap()]), attribute(target), list(&words[2..])),
                    );
                }
                _ => match around(&words, &["keeps"]) {
                    Some(kept) => self.kept.push(kept),
                    None => self.add_demand(&words, repair.trim() == "drop" || words[0] == "drop"),
                },
            }
        }
    }

    fn add_demand(&mut self, words: &[&str], drops: bool) {
        let relation = |phrase: &str, make: &dyn Fn(List) -> Relation| {
            around(words, &Vec::from_iter(phrase.split(' '))).map(|(subject, object)| (subject, make(object)))
        };
        let inside = |object: List| {
            let mut parts = object.split(|word| word == "until").map(<[_]>::to_vec);
            Relation::NeverInside(parts.next().unwrap(), parts.next().unwrap_or_default())
        };
        let always = || {
            let subject = words[1..].split(|word| ["to", "with"].contains(word)).next()?;
            ["drop", "unwrap", "escape", "rename", "replace"]
                .contains(&words[0])
                .then(|| (list(subject), Relation::Absent))
        };
        let (subject, relation) = always()
            .or_else(|| relation("contains only", &Relation::ContainsOnly))
            .or_else(|| relation("always child of", &Relation::AlwaysChildOf))
            .or_else(|| relation("never child of", &Relation::NeverChildOf))
            .or_else(|| relation("never inside", &inside))
            .or_else(|| relation("never empty", &|_| Relation::NeverEmpty))
            .unwrap_or_else(|| panic!("the oracle cannot read {words:?}"));
        if drops && !matches!(relation, Relation::NeverEmpty) {
            self.droppable.push(subject.clone());
        }
        self.demands.push(Demand { line: words.join(" "), subject, relation });
    }
}

fn list(words: &[&str]) -> List {
    words.iter().map(|word| word.to_string()).collect()
}

/// The `href` of `a[href]`.
fn attribute(target: &str) -> String {
    target.split(['[', ']']).nth(1).unwrap().to_owned()
}

/// The words before and after a phrase.
fn around(words: &[&str], phrase: &[&str]) -> Option<(List, List)> {
    let at = words.windows(phrase.len()).position(|window| window == phrase)?;
    Some((list(&words[..at]), list(&words[at + phrase.len()..])))
}

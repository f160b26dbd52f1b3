//! Reads the statements of docs/language.md. Anything else is a mistake in a test, and panics.

use super::select::List;
use super::words::{around, statements, text};
use super::{Ancestors, Demand, Oracle, Proviso, Relation, Repair};
use crate::project;

impl Oracle {
    /// Reads a policy.
    pub fn read(source: &str) -> Self {
        let mut oracle = Self::default();
        for statement in oracle.read_vocabulary(source) {
            oracle.add(&Vec::from_iter(statement.iter().map(String::as_str)));
        }
        oracle.admit();
        oracle.droppable = oracle.find_displaced(false);
        oracle.movable = oracle.find_displaced(true);
        oracle
    }

    /// Reads the context and the categories, those of an extended file first.
    /// Returns the other statements, those of an extended file last.
    fn read_vocabulary(&mut self, source: &str) -> Vec<Vec<String>> {
        let (mut own, mut rest) = (statements(source), Vec::new());
        let base = own.extract_if(.., |words| words[0] == "extends").last().map(|words| text(&words[1]));
        let inherited = base.map_or_else(Vec::new, |name| {
            let path = project(&format!("tests/oracles/{name}.txt"));
            self.read_vocabulary(&std::fs::read_to_string(path).unwrap())
        });
        // A new category whose name is taken gets another, so that the inherited lines keep theirs.
        let defined = own.iter().filter(|words| words.get(1).is_some_and(|word| word == "="));
        let taken = defined.map(|words| words[0].clone()).filter(|name| self.categories.contains_key(name));
        for name in Vec::from_iter(taken) {
            let uses = own.iter_mut().flatten().filter(|word| word.split('[').next() == Some(&name));
            uses.for_each(|word| word.insert(name.len(), '2'));
        }
        for statement in own {
            let words = Vec::from_iter(statement.iter().map(String::as_str));
            match words[..] {
                ["fragment", context] => self.context = Some(context.replace('|', " ")),
                ["document"] => self.context = None,
                [name, operator @ ("=" | "+=" | "-="), ..] => {
                    let edit = (operator != "-=", List::read(&words[2..]));
                    self.categories.entry(name.into()).or_default().push(edit);
                }
                _ => rest.push(statement),
            }
        }
        [rest, inherited].concat()
    }

    fn add(&mut self, words: &[&str]) {
        let (statement, repairs) = around(words, "else").unwrap_or((words, &[]));
        let repairs = repairs.split(|&word| word == "or").filter(|words| !words.is_empty());
        let repairs = Vec::from_iter(repairs.map(repair));
        let lines = &mut self.attributes;
        match statement {
            ["test" | "element", ..] => {}
            ["urls", "in", form, rest @ ..] | [form @ ("urls" | "url_lists" | "srcsets"), rest @ ..] => {
                // A name without brackets is that of an attribute of any element.
                let is_list = rest.iter().any(|word| word.contains('['));
                let items =
                    rest.iter().map(|word| if is_list { word.to_string() } else { format!("*[{word}]") });
                let items = Vec::from_iter(items);
                let targets = targets(&Vec::from_iter(items.iter().map(String::as_str)));
                lines.urls.extend(targets.into_iter().map(|(list, name)| (list, name, form.to_string())));
            }
            ["unsafe", "attributes", rest @ ..] => lines.unsafe_names.extend(names(rest)),
            ["unsafe", rest @ ..] => self.unsafe_elements.push(List::read(rest)),
            ["default", "schemes", rest @ ..] => _ = lines.default_schemes.get_or_insert(names(rest)),
            ["set", list @ .., "=", value] => {
                lines.set.extend(targets(list).into_iter().map(|(list, name)| (list, name, text(value))));
            }
            ["allow", rest @ ..] if let Some((list, with)) = around(rest, "with") => {
                self.admitted.push((List::read(list), names(with)));
            }
            ["allow", rest @ ..] => {
                self.allowed.push(List::read(rest));
                if self.unlisted.is_empty() {
                    self.unlisted = repairs;
                }
            }
            _ if let Some((list, kept)) = around(words, "keeps") => {
                lines.kept.push((List::read(list), names(kept)));
            }
            _ if let Some((list, schemes)) = around(words, "schemes") => {
                lines
                    .schemes
                    .extend(targets(list).into_iter().map(|(list, name)| (list, name, names(schemes))));
            }
            [verb @ ("drop" | "unwrap" | "escape" | "rename" | "replace"), rest @ ..] => {
                let (list, how) = around(rest, "to").or(around(rest, "with")).unwrap_or((rest, &[]));
                let repairs = vec![repair(&[&[*verb], how].concat())];
                let (line, subject) = (words.join(" "), List::read(list));
                self.demands.push(Demand {
                    line,
                    subject,
                    relation: Relation::Absent,
                    provisos: vec![],
                    repairs,
                });
            }
            _ => self.demands.push(demand(words.join(" "), statement, repairs)),
        }
    }

    /// Carries out the `allow … with` lines.
    fn admit(&mut self) {
        for (list, with) in std::mem::take(&mut self.admitted) {
            if with.iter().any(|name| self.allowed.iter().any(|allowed| self.may_have(allowed, name))) {
                self.allowed.push(list);
            }
        }
    }
}

fn demand(line: String, words: &[&str], repairs: Vec<Repair>) -> Demand {
    let mut clauses = words.chunk_by(|_, next| !matches!(*next, "if" | "unless"));
    let main = clauses.next().unwrap();
    let with = |phrase, make: fn(&[&str]) -> Relation| {
        around(main, phrase).map(|(subject, object)| (List::read(subject), make(object)))
    };
    let (subject, relation) = with("contains only", |list| Relation::ContainsOnly(List::read(list)))
        .or_else(|| with("always child of", |list| Relation::AlwaysChildOf(List::read(list))))
        .or_else(|| with("never child of", |list| Relation::NeverChildOf(List::read(list))))
        .or_else(|| with("never inside", |words| Relation::NeverInside(ancestors(words))))
        .or_else(|| with("never empty", |_| Relation::NeverEmpty))
        .unwrap_or_else(|| panic!("the oracle cannot read `{line}`"));
    let provisos = clauses.map(|clause| {
        let proviso = match &clause[1..] {
            ["inside", rest @ ..] => Proviso::Inside(ancestors(rest)),
            ["after", rest @ ..] => Proviso::After(List::read(rest)),
            ["quirks"] => Proviso::Quirks,
            ["scripting"] => Proviso::Scripting,
            ["fragment"] => Proviso::Fragment,
            _ => panic!("the oracle cannot read {clause:?}"),
        };
        (clause[0] == "if", proviso)
    });
    Demand { line, subject, relation, provisos: provisos.collect(), repairs }
}

fn ancestors(words: &[&str]) -> Ancestors {
    let (outer, until) = around(words, "until").unwrap_or((words, &[]));
    Ancestors { outer: List::read(outer), until: List::read(until) }
}

fn repair(words: &[&str]) -> Repair {
    match words {
        ["wrap", wrappers @ ..] => Repair::Wrap(names(wrappers)),
        ["join", name] => Repair::Join(name.to_ascii_lowercase()),
        ["rename", .., name] => Repair::Rename(name.to_ascii_lowercase()),
        ["replace", .., before, after] => Repair::Replace(text(before), text(after)),
        ["move", "to", targets @ ..] => Repair::Move(names(targets)),
        ["split"] => Repair::Split,
        ["break"] => Repair::Break,
        ["invert"] => Repair::Invert,
        ["unwrap"] => Repair::Unwrap,
        ["drop"] => Repair::Drop,
        ["escape"] => Repair::Escape,
        _ => panic!("the oracle cannot read the repair {words:?}"),
    }
}

fn names(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_ascii_lowercase()).collect()
}

/// The elements and the attribute of each item, whose last brackets name it: `a[href] img[class][src]`.
fn targets(words: &[&str]) -> Vec<(List, String)> {
    let List { added, subtracted } = List::read(words);
    let targets = added.into_iter().map(|mut item| {
        let attribute = item.tests.pop().expect("an attribute in brackets").attribute;
        (List { added: vec![item], subtracted: subtracted.clone() }, attribute)
    });
    targets.collect()
}

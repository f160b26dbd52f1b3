//! Holds the runtime's shortcuts to a run that takes none, through each door of the library.

use std::fmt::Write;

use normalizer::{Error, Event, Normalizer, Shortcuts};

use crate::check::{Verdict, same};

/// All shortcuts give what none do. So do all but one, which the input's length picks.
pub fn agree_without_shortcuts(normalizer: &Normalizer<'_>, input: &str) -> Verdict {
    let each = Vec::from_iter(Shortcuts::all());
    let with = |shortcuts| results(&normalizer.clone().shortcuts(shortcuts), input);
    let (all, reference) = (with(Shortcuts::all()), with(Shortcuts::empty()));
    let most = with(Shortcuts::all() - each[input.len() % each.len()]);
    let mut pairs = reference.iter().cycle().zip(all.iter().chain(&most));
    pairs.try_for_each(|((door, expected), (_, actual))| same(door, expected, actual))
}

fn results(normalizer: &Normalizer<'_>, input: &str) -> [(&'static str, String); 5] {
    let results = [
        ("the output", normalizer.normalize(input)),
        ("the output for bytes", normalizer.normalize_bytes(input.as_bytes()).map(|(html, _)| html)),
        ("the output of a stream", streamed(normalizer, input)),
        ("the list of tags", tags(normalizer, input)),
        ("the list of findings", findings(normalizer, input)),
    ];
    results.map(|(door, result)| (door, result.unwrap_or_else(|error| error.to_string())))
}

fn streamed(normalizer: &Normalizer<'_>, input: &str) -> Result<String, Error> {
    let mut stream = normalizer.stream(Vec::new());
    input.split_inclusive('\n').try_for_each(|line| stream.feed(line))?;
    stream.finish()?;
    Ok(String::from_utf8_lossy(stream.get_ref()).into_owned())
}

/// The start tags that a sink sees, with their spans where the input has them.
fn tags(normalizer: &Normalizer<'_>, input: &str) -> Result<String, Error> {
    let mut tags = String::new();
    normalizer.events(input, &mut |event: Event<'_>| {
        if let Event::Start(tag) = event {
            writeln!(tags, "{tag:?} {:?}", Some(tag.span()).filter(|span| !span.is_empty())).unwrap();
        }
    })?;
    Ok(tags)
}

fn findings(normalizer: &Normalizer<'_>, input: &str) -> Result<String, Error> {
    let findings = normalizer.lint(input)?;
    let mut lines =
        Vec::from_iter(findings.iter().map(|found| format!("{:?} {}\n", found.span, found.message)));
    // Findings that start at one place come in no promised order.
    lines.sort();
    Ok(lines.concat())
}

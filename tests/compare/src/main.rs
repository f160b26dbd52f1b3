//! Compares the output and the speed of two builds of the library. `docs/testing.md` tells how to run it.

#[path = "../../bench/src/report/table.rs"]
mod table;
#[path = "../../bench/src/workloads/mod.rs"]
mod workloads;

use std::panic::catch_unwind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, bail};
use normalizer_tests::{Case, PRESETS, check, random, shared};
use table::Table;
use workloads::{Best, Contender};

const JOBS: [&str; 7] = ["html5", "safe", "strict", "bytes", "stream", "events", "xhtml"];
const ROUNDS: usize = 41;

/// The same calls into either build, whose types differ.
macro_rules! build {
    ($module:ident of $library:ident) => {
        mod $module {
            use std::hint::black_box;

            use $library::presets::{self, HTML5};
            use $library::{Event, Format, Layout};

            use super::{Case, Contender};

            /// What a case gives through each door of the library, with errors as their messages.
            pub fn outputs(rules: &str, case: &Case) -> Vec<(&'static str, String)> {
                let options = presets::named(rules).unwrap().options().scripting(case.scripting);
                let options = case.context.iter().fold(options, |options, name| options.context(name));
                let (input, with) = (&*case.input, |format| options.clone().format(format));
                let findings = |findings: Vec<$library::Finding>| {
                    let mut lines = Vec::from_iter(
                        findings.iter().map(|found| format!("{:?} {}\n", found.span, found.message)),
                    );
                    // Findings that start at one place come in no promised order.
                    lines.sort();
                    lines.concat()
                };
                let outputs = [
                    ("HTML", options.normalize(input)),
                    ("XHTML", with(Format::Xhtml).normalize(input)),
                    ("tree", with(Format::Tree).normalize(input)),
                    ("pretty", options.clone().layout(Layout::Pretty).normalize(input)),
                    ("bytes", options.normalize_bytes(input.as_bytes()).map(|(html, _)| html)),
                    ("findings", options.lint(input).map(findings)),
                ];
                outputs.map(|(door, result)| (door, result.unwrap_or_else(|error| error.to_string()))).into()
            }

            pub fn job(name: &'static str) -> Contender {
                let options = presets::named(name).unwrap_or(&HTML5).options();
                let options = options.format(if name == "xhtml" { Format::Xhtml } else { Format::Html });
                Box::new(move |document| {
                    let text = black_box(&*document.text);
                    match name {
                        "bytes" => {
                            let bytes = document.stored.as_ref().map_or(text.as_bytes(), |stored| &stored.0);
                            black_box(options.normalize_bytes(bytes).unwrap());
                        }
                        "stream" => {
                            let mut stream = options.stream(Vec::with_capacity(text.len() / 8 * 9));
                            document.chunks().for_each(|chunk| stream.feed(chunk).unwrap());
                            stream.finish().unwrap();
                        }
                        "events" => {
                            options.events(text, &mut |event: Event<'_>| _ = black_box(event)).unwrap()
                        }
                        _ => _ = black_box(options.normalize(text).unwrap()),
                    }
                })
            }
        }
    };
}

build!(before of earlier);
build!(now of normalizer);

fn main() -> Result<()> {
    let words = Vec::from_iter(std::env::args().skip(1));
    match words.split_first() {
        Some((what, names)) if what == "output" => compare_output(names),
        Some((what, names)) if what == "speed" => compare_speed(names)?,
        _ => bail!(
            "expected `output` and any of {PRESETS:?}, or `speed` and any of {JOBS:?} and {:?}",
            workloads::NAMES
        ),
    }
    Ok(())
}

fn compare_output(words: &[String]) {
    let pages = Vec::from_iter(random::seeds(1_000).map(random::page));
    let cases = [shared::corpus(""), shared::pages("raw"), random::cases(100_000), pages].concat();
    for rules in chosen(&PRESETS, words) {
        let crashes = AtomicUsize::new(0);
        check::all(&cases, |case| {
            // Where the earlier build panics there is nothing to compare with, but this one still must not.
            let (before, now) = (catch_unwind(|| before::outputs(rules, case)), now::outputs(rules, case));
            crashes.fetch_add(usize::from(before.is_err()), Relaxed);
            let mut both = before.unwrap_or_default().into_iter().zip(now);
            both.try_for_each(|((door, before), (_, now))| check::same(door, &before, &now))
        });
        let crashes = crashes.into_inner();
        println!(
            "{rules}: the same output for {} inputs; the earlier build panics on {crashes}",
            cases.len() - crashes
        );
    }
}

/// The names that are among the words, or all of them if none is.
fn chosen(names: &[&'static str], words: &[String]) -> Vec<&'static str> {
    let named = Vec::from_iter(names.iter().copied().filter(|name| words.iter().any(|word| word == name)));
    if named.is_empty() { names.to_vec() } else { named }
}

/// Prints how many times as fast each job is now. The builds take turns, so that a busy moment hits both.
fn compare_speed(words: &[String]) -> Result<()> {
    let jobs = chosen(&JOBS, words);
    let mut table = Table::new("speed", ["now / before"].into_iter().chain(jobs.clone()));
    for name in chosen(&workloads::NAMES, words) {
        let workload = workloads::named(name)?;
        let ratio = |&job: &&'static str| {
            let mut builds = [before::job(job), now::job(job)].map(|job| (job, Best::new(&workload)));
            for _ in 0..ROUNDS {
                builds.iter_mut().for_each(|(job, best)| best.keep(&workload.time(job)));
            }
            let [before, now] = builds.map(|(_, best)| best.megabytes_per_second());
            (!workload.documents.is_empty()).then(|| format!("{:.3}", now / before))
        };
        table.add([name], jobs.iter().map(ratio));
    }
    anyhow::ensure!(!table.is_empty(), "none of these pages are installed");
    println!("{}\n\n{table}", table.name);
    Ok(())
}

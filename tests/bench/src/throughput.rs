//! Throughput on one thread: the table of speeds, and the table of ratios against their goals.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use normalizer_tests::policies;

use crate::python::{self, Python};
use crate::report::{Table, against_goal};
use crate::workloads::{self, Best};

/// The workloads whose subject is their bytes, not their text.
const AS_BYTES: &[&str] = &["encoded", "guessed"];
use crate::{Options, contenders};

const SPEED_COLUMNS: [&str; 7] =
    ["html5", "turbohtml", "selectolax", "html5ever", "lol_html", "safe", "ammonia"];
const PAGES: &[&str] = &["raw", "modern", "std-docs", "legacy", "authored", "soup"];
const ALL: &[&str] = &["raw", "modern", "std-docs", "legacy", "authored", "soup", "fragments", "tiny"];

/// Our contender should be `ratio` times as fast as the other on each workload.
struct Goal {
    ours: &'static str,
    other: &'static str,
    ratio: f64,
    workloads: &'static [&'static str],
}

fn goals() -> Vec<Goal> {
    let goal = |ours, other, ratio, workloads| Goal { ours, other, ratio, workloads };
    let mut goals = vec![
        goal("html5", "turbohtml", 6.0, &["raw", "modern", "std-docs", "fragments"]),
        goal("html5", "turbohtml", 4.0, &["legacy", "authored"]),
        goal("html5", "turbohtml", 3.0, &["soup"]),
        goal("html5", "html5ever", 10.0, &["tiny"]),
        goal("html5", "whatwg", 1.0 / 1.1, PAGES),
        goal("safe", "ammonia", 10.0, ALL),
        goal("stream", "html5", 1.0 / 1.15, PAGES),
        goal("loaded", "html5", 1.0 / 1.15, PAGES),
        goal("bytes", "decode+html5", 1.0 / 1.2, AS_BYTES),
        goal("events", "lol_html", 2.0, PAGES),
        goal("extract", "resiliparse", 3.0, PAGES),
        goal("markdown", "to_markdown", 3.0, PAGES),
        goal("text", "to_text", 3.0, PAGES),
        goal("split", "html5", 0.5, PAGES),
        goal("fix", "turbohtml", 2.0, PAGES),
        goal("stats", "turbohtml", 1.5, PAGES),
    ];
    let recipes = policies::recipes().iter().map(|recipe| &*recipe.name);
    let others = ["xhtml", "pretty", "compact", "lint", "strict", "classic"].into_iter().chain(recipes);
    goals.extend(others.map(|ours| goal(ours, "turbohtml", 2.0, PAGES)));
    goals
}

impl Goal {
    fn is_wanted(&self, options: &Options, workload: &str) -> bool {
        self.workloads.contains(&workload) && options.selects(&["goals", self.ours, self.other, workload])
    }
}

fn speed_is_wanted(options: &Options, contender: &str, workload: &str) -> bool {
    !AS_BYTES.contains(&workload) && options.selects(&["speed", contender, workload])
}

#[derive(Default)]
pub struct Times {
    speeds: HashMap<(&'static str, &'static str), f64>,
    /// The workloads that were measured, each with its size in words.
    sizes: Vec<(&'static str, String)>,
}

impl Times {
    pub fn measure(options: &Options) -> Result<Self> {
        let mut times = Self::default();
        for name in workloads::NAMES {
            let for_goals = goals().into_iter().filter(|goal| goal.is_wanted(options, name));
            let for_speed = SPEED_COLUMNS.into_iter().filter(|column| speed_is_wanted(options, column, name));
            let wanted: BTreeSet<_> =
                for_goals.flat_map(|goal| [goal.ours, goal.other]).chain(for_speed).collect();
            if !wanted.is_empty() {
                times.measure_workload(options, name, wanted)?;
            }
        }
        Ok(times)
    }

    /// Contenders take turns within each round, so that a busy moment hits them alike.
    fn measure_workload(
        &mut self,
        options: &Options,
        name: &'static str,
        wanted: BTreeSet<&'static str>,
    ) -> Result<()> {
        let workload = workloads::named(name)?;
        if workload.documents.is_empty() {
            ensure!(!options.update, "the pages of {name} are not installed");
            eprintln!("skipping {name}: its pages are not installed");
            return Ok(());
        }
        eprintln!("timing {name}");
        let needs_python = python::PEERS.iter().any(|peer| wanted.contains(peer));
        let mut python = needs_python.then(|| Python::start(&options.python, &workload)).transpose()?;
        let mut bests: Vec<_> =
            wanted.into_iter().map(|contender| (contender, Best::new(&workload))).collect();
        for _ in 0..options.rounds {
            for (contender, best) in &mut bests {
                best.keep(&match &mut python {
                    Some(python) if python::PEERS.contains(contender) => python.time(contender)?,
                    _ => workload.time(&mut contenders::named(contender)?),
                });
            }
        }
        self.speeds
            .extend(bests.iter().map(|(contender, best)| ((*contender, name), best.megabytes_per_second())));
        let count = workload.documents.len();
        self.sizes.push((name, format!("{count} of {} B", workload.bytes() / count)));
        Ok(())
    }

    /// In MB/s, if it was measured.
    pub fn speed(&self, contender: &str, workload: &str) -> Option<f64> {
        self.speeds.get(&(contender, workload)).copied()
    }

    pub fn speed_table(&self, options: &Options) -> Table {
        let mut table =
            Table::new("speed", ["MB/s", "documents, mean size"].into_iter().chain(SPEED_COLUMNS));
        for (workload, size) in &self.sizes {
            let cell =
                |column| self.speed(column, workload).filter(|_| speed_is_wanted(options, column, workload));
            let cells = SPEED_COLUMNS.map(|column| cell(column).map(|speed| format!("{speed:.0}")));
            table.add([workload, size], cells);
        }
        table
    }

    pub fn goals_table(&self, options: &Options) -> Table {
        let columns = || ALL.iter().chain(AS_BYTES).copied();
        let mut table = Table::new("goals", ["ours", "against", "goal"].into_iter().chain(columns()));
        for goal in goals() {
            let cell = |workload| {
                let ratio = self.speed(goal.ours, workload)? / self.speed(goal.other, workload)?;
                goal.is_wanted(options, workload)
                    .then(|| against_goal(format!("{ratio:.2}"), ratio >= goal.ratio))
            };
            table.add([goal.ours, goal.other, &format!("{:.2}", goal.ratio)], columns().map(cell));
        }
        table
    }
}

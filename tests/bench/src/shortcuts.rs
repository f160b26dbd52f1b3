//! What each shortcut of the runtime gains.

use std::hint::black_box;

use anyhow::Result;
use normalizer::{Rules, Shortcuts, presets};

use crate::Options;
use crate::report::Table;
use crate::workloads::{self, Best, Contender, Workload};

const WORKLOADS: [&str; 8] = ["raw", "modern", "std-docs", "legacy", "authored", "soup", "fragments", "tiny"];
const RULES: [&Rules; 3] = [&presets::HTML5, &presets::SAFE, &presets::STRICT];

/// A row for each shortcut: how much faster it makes the rules that it helps most.
pub fn table(options: &Options) -> Result<Table> {
    let mut table = Table::new("shortcuts", ["shortcut"].into_iter().chain(WORKLOADS));
    for (name, shortcut) in Shortcuts::all().iter_names() {
        let name = name.to_lowercase().replace('_', "-");
        let cell = |workload| {
            let workload =
                options.selects(&["shortcuts", &name, workload]).then(|| workloads::named(workload));
            let best =
                |workload: Workload| RULES.map(|rules| gain(rules, shortcut, &workload, options.rounds));
            let gains = workload.transpose()?.map(best);
            Ok(gains.map(|gains| format!("{:.0}%", 100.0 * gains.into_iter().fold(0.0, f64::max))))
        };
        table.add([&name], WORKLOADS.into_iter().map(cell).collect::<Result<Vec<_>>>()?);
    }
    Ok(table)
}

fn gain(rules: &'static Rules, shortcut: Shortcuts, workload: &Workload, rounds: u32) -> f64 {
    // The quick loop cannot do without runs, so it is off on both sides of their figure.
    let with = if shortcut == Shortcuts::RUNS { !Shortcuts::QUICK_LOOP } else { Shortcuts::all() };
    let mut sides = [with, with - shortcut].map(|shortcuts| {
        let options = rules.options().shortcuts(shortcuts);
        let job: Contender =
            Box::new(move |document| _ = black_box(options.normalize(black_box(&document.text))));
        (job, Best::new(workload))
    });
    for _ in 0..rounds {
        sides.iter_mut().for_each(|(job, best)| best.keep(&workload.time(job)));
    }
    sides[0].1.megabytes_per_second() / sides[1].1.megabytes_per_second() - 1.0
}

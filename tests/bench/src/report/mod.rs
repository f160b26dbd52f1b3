//! Markdown tables, and their places in `docs/performance.md`.

mod table;

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use normalizer_tests::project;

use crate::Options;
use crate::programs::output;
pub use table::Table;

/// A figure that misses its goal is set in bold.
pub fn against_goal(figure: String, is_met: bool) -> String {
    if is_met { figure } else { format!("**{figure}**") }
}

/// The machine, and the version of everything that was measured.
pub fn versions(options: &Options) -> Result<Table> {
    let cpu = fs::read_to_string("/proc/cpuinfo")?;
    let model = cpu.lines().find_map(|line| line.strip_prefix("model name")).unwrap_or_default();
    let machine =
        format!("{}, {} cores", model.trim_matches(['\t', ':', ' ']), std::thread::available_parallelism()?);
    let tree =
        output(Command::new("cargo").args("tree -p normalizer-bench --depth 1 --prefix none".split(' ')))?;
    let crates = tree
        .lines()
        .filter(|line| ["ammonia", "html5ever", "lol_html"].iter().any(|peer| line.starts_with(peer)));
    let frozen = output(Command::new(&options.python).args(["-m", "pip", "freeze"]))?
        .to_lowercase()
        .replace("==", " ");
    let packages =
        frozen.lines().filter(|line| crate::python::PEERS.iter().any(|peer| line.starts_with(peer)));
    let mut table = Table::new("versions", ["measured with", ""]);
    table.add(["machine"], [Some(machine)]);
    table.add(["Rust peers"], [Some(Vec::from_iter(crates).join(", "))]);
    table.add(["Python peers"], [Some(Vec::from_iter(packages).join(", "))]);
    for (label, program) in [("Rust", "rustc"), ("Python", &options.python), ("Tidy", "tidy")] {
        table.add([label], [Some(output(Command::new(program).arg("--version"))?.trim().to_owned())]);
    }
    Ok(table)
}

/// Replaces what stands between `<!-- NAME -->` and `<!-- end -->` with the table of that name.
pub fn update_docs(tables: &[Table]) -> Result<()> {
    for table in tables {
        let path =
            project(if table.name == "shortcuts" { "docs/architecture.md" } else { "docs/performance.md" });
        let mut text = fs::read_to_string(&path)?;
        let marker = format!("<!-- {} -->\n", table.name);
        let start = text.find(&marker).with_context(|| format!("the docs lack {marker}"))? + marker.len();
        let length = text[start..].find("<!-- end -->").with_context(|| format!("nothing ends {marker}"))?;
        text.replace_range(start..start + length, &format!("\n{table}\n"));
        fs::write(path, text)?;
    }
    Ok(())
}

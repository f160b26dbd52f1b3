//! Markdown tables, and their places in `docs/performance.md`.

use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result};
use normalizer_tests::project;

use crate::Options;
use crate::programs::output;

pub struct Table {
    pub name: &'static str,
    /// The header first.
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<'a>(name: &'static str, header: impl IntoIterator<Item = &'a str>) -> Self {
        Self { name, rows: vec![header.into_iter().map(String::from).collect()] }
    }

    /// Adds a row, unless none of its cells was measured.
    pub fn add<const N: usize>(
        &mut self,
        labels: [&str; N],
        cells: impl IntoIterator<Item = Option<String>>,
    ) {
        let cells: Vec<_> = cells.into_iter().collect();
        if cells.iter().any(Option::is_some) {
            let cells = cells.into_iter().map(Option::unwrap_or_default);
            self.rows.push(labels.into_iter().map(String::from).chain(cells).collect());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.len() == 1
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width =
            |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let rule: Vec<String> = (0..self.rows[0].len()).map(|column| "-".repeat(width(column))).collect();
        for row in [&self.rows[0], &rule].into_iter().chain(&self.rows[1..]) {
            row.iter().zip(&rule).try_for_each(|(cell, dashes)| write!(f, "| {cell:0$} ", dashes.len()))?;
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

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
    let path = project("docs/performance.md");
    let mut text = fs::read_to_string(&path)?;
    for table in tables {
        let marker = format!("<!-- {} -->\n", table.name);
        let start = text.find(&marker).with_context(|| format!("the docs lack {marker}"))? + marker.len();
        let length = text[start..].find("<!-- end -->").with_context(|| format!("nothing ends {marker}"))?;
        text.replace_range(start..start + length, &format!("\n{table}\n"));
    }
    Ok(fs::write(path, text)?)
}

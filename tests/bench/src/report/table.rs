//! A table that prints as Markdown.

use std::fmt;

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

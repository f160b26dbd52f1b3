//! The statistics as tables for people.

use std::collections::BTreeMap;
use std::fmt;

use crate::stats::{Characters, Stats};
use unicode_width::UnicodeWidthStr;

use super::printable::printable;

/// How many rows a ranking shows, and the widths of its labels and longest bar.
const RANKED: usize = 12;
const LABEL_WIDTH: usize = 72;
const BAR_WIDTH: u64 = 24;

/// Displays [`Stats`] as the paper's three tables, followed by rankings.
pub struct Tables<'a> {
    pub stats: &'a Stats,
    /// Whether rankings have bar charts.
    pub bars: bool,
}

impl fmt::Display for Tables<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.characters(f)?;
        self.cleaning(f)?;
        self.tags(f)?;
        let Stats { attributes, depth, .. } = self.stats;
        self.ranking(f, "Elements", &self.stats.elements)?;
        let forms = [
            ("name=\"value\"", attributes.double_quoted),
            ("name='value'", attributes.single_quoted),
            ("name", attributes.empty),
            ("name=value", attributes.unquoted),
        ];
        self.chart(f, "Attribute forms", &forms)?;
        writeln!(
            f,
            "\nDepth of elements\n  mean {:.1}, deepest {}",
            self.stats.mean_depth(),
            grouped(depth.max)
        )?;
        self.ranking(f, "Encodings", &self.stats.encodings)?;
        self.ranking(f, "Repairs", &self.stats.repairs)
    }
}

impl Tables<'_> {
    fn characters(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let c = &self.stats.characters;
        let columns = [
            ("Total", c.total),
            ("Letter", c.letter),
            ("Mark", c.mark),
            ("Number", c.number),
            ("Punctuation", c.punctuation),
            ("Symbol", c.symbol),
            ("\\n", c.newline),
            ("\\r", c.carriage_return),
            ("Tab", c.tab),
            ("Space", c.space),
            ("Other", c.other),
        ];
        table(
            f,
            "Characters",
            &[columns.map(|(head, _)| head.into()), columns.map(|(_, count)| grouped(count))],
        )
    }

    fn cleaning(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = |c: &Characters| [c.newline, c.carriage_return, c.tab, c.space, c.other, c.total];
        let (raw, cleaned) = (columns(&self.stats.characters), columns(&self.stats.cleaned));
        let saved = std::array::from_fn(|i| match raw[i] {
            0 => "-".to_owned(),
            _ => format!("{:.2}%", 100.0 * raw[i].saturating_sub(cleaned[i]) as f64 / raw[i] as f64),
        });
        let row = |label: &str, [a, b, c, d, e, g]: [String; 6]| [format!("{label:7}"), a, b, c, d, e, g];
        let heads = ["\\n", "\\r", "Tab", "Space", "Other", "Total"].map(String::from);
        let rows = [
            row("", heads),
            row("Raw", raw.map(grouped)),
            row("Cleaned", cleaned.map(grouped)),
            row("Saved", saved),
        ];
        table(f, "\nRaw and cleaned", &rows)
    }

    fn tags(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let t = &self.stats.tags;
        let heads =
            ["Pages", "Doctype", "Comment", "Raw", "Void", "Normal", "Left", "Accuracy"].map(String::from);
        let mut cells =
            [self.stats.pages, t.doctype, t.comment, t.raw, t.void, t.normal, t.left, 0].map(grouped);
        cells[7] = format!("{:.3}%", self.stats.accuracy());
        table(f, "\nTags", &[heads, cells])
    }

    fn ranking(
        &self,
        f: &mut fmt::Formatter<'_>,
        title: &str,
        counts: &BTreeMap<String, u64>,
    ) -> fmt::Result {
        let mut rows: Vec<_> = counts.iter().map(|(name, count)| (name.as_str(), *count)).collect();
        rows.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let rest = rows.split_off(RANKED.min(rows.len()));
        self.chart(f, title, &rows)?;
        match rest.iter().map(|(_, count)| count).sum() {
            _ if rows.is_empty() => writeln!(f, "  none"),
            0 => Ok(()),
            count => writeln!(f, "  and {} of {} other kinds", grouped(count), grouped(rest.len() as u64)),
        }
    }

    fn chart(&self, f: &mut fmt::Formatter<'_>, title: &str, rows: &[(&str, u64)]) -> fmt::Result {
        writeln!(f, "\n{title}")?;
        let most = rows.iter().map(|(_, count)| *count).max().unwrap_or(0);
        let width = grouped(most).len();
        for (label, count) in rows {
            write!(f, "  {:>width$}  ", grouped(*count))?;
            if self.bars {
                write!(f, "{:1$}  ", bar(*count, most), BAR_WIDTH as usize)?;
            }
            let shown = &label[..label.floor_char_boundary(LABEL_WIDTH)];
            writeln!(f, "{}{}", printable(shown), if shown.len() < label.len() { "..." } else { "" })?;
        }
        Ok(())
    }
}

fn table<const N: usize>(f: &mut fmt::Formatter<'_>, title: &str, rows: &[[String; N]]) -> fmt::Result {
    writeln!(f, "{title}")?;
    let widths: [usize; N] =
        std::array::from_fn(|i| rows.iter().map(|row| row[i].width()).max().unwrap_or(0));
    for row in rows {
        row.iter().zip(widths).try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
        writeln!(f)?;
    }
    Ok(())
}

/// A bar in steps of an eighth of a cell.
fn bar(count: u64, most: u64) -> String {
    let eighths = (count * BAR_WIDTH * 8).div_ceil(most.max(1)) as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

#[cfg(test)]
mod tests {
    use super::Tables;

    #[test]
    fn bars_are_in_proportion_to_the_longest() {
        let stats = crate::stats(&"<p>".repeat(16)).unwrap();
        let tables = Tables { stats: &stats, bars: true }.to_string();
        assert!(tables.contains(&format!("16  {}  p\n   1  {:24}  body", "█".repeat(24), "█▌")), "{tables}");
    }
}

//! `normalizer rules trace`.

use std::io::Write;
use std::path::Path;

use normalizer::{RuleLine, TraceStep, presets};
use unicode_width::UnicodeWidthStr;

use super::args::Pages;
use super::batch::Batch;
use super::complaints;
use super::console::{Failure, Status};
use super::options;
use super::position::Positions;
use super::printable::{printable, quoted};

const HEADS: [&str; 5] = ["position", "token", "state", "rules", "written"];
/// How many bytes of a token are shown.
const TOKEN: usize = 28;
/// A longer cell pushes the rest of its own row aside, and leaves the other rows narrow.
const WIDEST: usize = 50;

pub fn run(mut pages: Pages) -> Result<Status, Failure> {
    // The other `rules` commands take their rules as the first argument, so people write that here too.
    if pages.inputs.first().is_some_and(|first| names_rules(first.as_ref())) {
        pages.parsing.rules = pages.inputs.remove(0).into();
    }
    let normalizer = options::normalizer(&pages)?;
    let mut batch = Batch::new(&pages, None);
    batch.separator = "\n";
    let is_many = batch.is_many;
    let tally = batch.run_on_text(
        &normalizer,
        |page, html, _, output| {
            let mut positions = Positions::new(html);
            let mut rows = vec![HEADS.map(String::from)];
            let traced =
                page.options(&normalizer).trace(html, |step| rows.push(row(&step, html, &mut positions)));
            if is_many {
                let _ = writeln!(output, "{}:", printable(&page.name));
            }
            // The steps up to an error are what explains it.
            write_aligned(output, &rows);
            traced.map_err(|error| complaints::failure(&page.name, &error))
        },
        drop,
    );
    Ok(tally.summarize(None))
}

fn names_rules(argument: &Path) -> bool {
    argument.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rules"))
        || argument.to_str().and_then(presets::named).is_some() && !argument.exists()
}

fn row(step: &TraceStep<'_>, html: &str, positions: &mut Positions<'_>) -> [String; 5] {
    let (line, column) = positions.at(step.span.start);
    let token = html.get(step.span.clone()).unwrap_or_default();
    let (shown, rest) = token.split_at(token.floor_char_boundary(TOKEN));
    let token = match shown.bytes().next() {
        None if step.span.start == html.len() => "(end)".into(),
        None => "(start)".into(),
        Some(b'<') => printable(shown),
        Some(_) => quoted(shown).into(),
    };
    [
        format!("{line}:{column}"),
        format!("{token}{}", if rest.is_empty() { "" } else { "..." }),
        step.state.to_owned(),
        printable(&listed(&step.rules)).into_owned(),
        printable(step.written).into_owned(),
    ]
}

/// `whatwg.rules:81,156 my.rules:3`
fn listed(rules: &[RuleLine]) -> String {
    let of_one_file = |rules: &[RuleLine]| {
        let lines: Vec<_> = rules.iter().map(|rule| rule.line.to_string()).collect();
        format!("{}:{}", rules[0].file, lines.join(","))
    };
    rules.chunk_by(|a, b| a.file == b.file).map(of_one_file).collect::<Vec<_>>().join(" ")
}

fn write_aligned(output: &mut Vec<u8>, rows: &[[String; 5]]) {
    let widest =
        |column: usize| rows.iter().map(|row| row[column].width()).filter(|width| *width <= WIDEST).max();
    let widths = [0, 1, 2, 3].map(|column| widest(column).unwrap_or(0));
    for [cells @ .., written] in rows {
        let pad = |(cell, width): (&String, usize)| {
            cell.clone() + &" ".repeat(width.saturating_sub(cell.width()) + 2)
        };
        let line: String = cells.iter().zip(widths).map(pad).collect();
        let _ = writeln!(output, "{}{written}", if written.is_empty() { line.trim_end() } else { &line });
    }
}

//! `normalizer lint`.

use std::io::Write;

use normalizer::Finding;
use serde::Serialize;

use crate::args::{Folders, Pages};
use crate::batch::Batch;
use crate::complaints;
use crate::console::{self, Failure, Palette, Status, counted};
use crate::options;
use crate::position::{Positions, Snippet};
use crate::printable::printable;

#[derive(Serialize)]
struct Line<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    message: &'a str,
    rule: String,
    snippet: String,
}

pub fn run(pages: &Pages, folders: &Folders, json: bool) -> Result<Status, Failure> {
    let normalizer = options::normalizer(pages)?;
    let palette = Palette::for_stdout();
    let mut total = 0;
    let tally = Batch::of_sources(pages, None, folders).run_on_text(
        &normalizer,
        |page, html, _, output| {
            let findings = page
                .options(&normalizer)
                .lint(html)
                .map_err(|error| complaints::failure(&page.name, &error))?;
            let mut positions = Positions::new(html);
            for Finding { span, message, rule, .. } in &findings {
                let (line, column) = positions.at(span.start);
                let snippet = Snippet::new(html, span.clone());
                let found = Line {
                    file: &page.name,
                    line,
                    column,
                    message,
                    rule: rule.to_string(),
                    snippet: snippet.source(),
                };
                if json {
                    console::json_line(output, &found);
                } else {
                    show(output, &found, &snippet, &palette);
                }
            }
            Ok(findings.len())
        },
        |count| total += count,
    );
    let status = tally.summarize(Some(counted(total, "finding")));
    Ok(status.max(Status::found_if(total > 0)))
}

/// The first line has the form that editors jump to.
fn show(output: &mut Vec<u8>, found: &Line<'_>, snippet: &Snippet<'_>, palette: &Palette) {
    let (Line { line, column, .. }, Palette { strong, faint, bad, .. }) = (found, palette);
    let [file, message, rule] = [found.file, found.message, &found.rule].map(printable);
    let (source, carets) = snippet.underlined();
    let width = line.ilog10() as usize + 1;
    // Writing to memory cannot fail.
    let _ = writeln!(
        output,
        "{strong}{file}:{line}:{column}:{strong:#} {message} {faint}[{rule}]{faint:#}\n \
         {faint}{line} |{faint:#} {source}\n \
         {faint}{:width$} |{faint:#} {bad}{carets}{bad:#}",
        ""
    );
}

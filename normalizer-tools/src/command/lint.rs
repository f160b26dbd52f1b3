//! `normalizer lint`.

use std::collections::BTreeSet;
use std::io::Write;

use crate::lint::{self, Problem};
use serde::Serialize;
use serde_json::{Value, json};

use super::args::{Authored, LintFormat, Pages};
use super::batch::Batch;
use super::complaints;
use super::console::{self, Failure, Palette, Status, counted};
use super::options;
use super::position::{Positions, Snippet};
use super::printable::printable;

/// What stands for the rule of a finding that no rules file makes.
const SYNTAX: &str = "syntax";

#[derive(Serialize)]
struct Line<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    message: &'a str,
    rule: String,
    snippet: String,
    code: &'a str,
    fixable: bool,
}

pub fn run(
    pages: &Pages,
    authored: &Authored,
    format: LintFormat,
    ignored: &[String],
) -> Result<Status, Failure> {
    let reading = options::reading(pages)?;
    let normalizer = options::normalizer_for(&reading, pages)?;
    let palette = Palette::for_stdout();
    let (mut total, mut results) = (0, Vec::new());
    let tally = Batch::of_authored(pages, authored)?.run_on_text(
        &normalizer,
        |page, html, _, output| {
            let mut reading = reading.clone();
            reading.syntax = page.media_type.syntax();
            let mut problems =
                lint::problems(&reading, html).map_err(|error| complaints::failure(&page.name, &error))?;
            problems.retain(|problem| !ignored.contains(&problem.code));
            let (mut positions, mut results) = (Positions::new(html), Vec::new());
            for Problem { span, code, message, rule, is_fixable, .. } in &problems {
                let (line, column) = positions.at(span.start);
                let snippet = Snippet::new(html, span.clone());
                let rule = rule.as_ref().map_or(SYNTAX.into(), ToString::to_string);
                let found = Line {
                    file: &page.name,
                    line,
                    column,
                    message,
                    rule,
                    snippet: snippet.source(),
                    code,
                    fixable: *is_fixable,
                };
                match format {
                    LintFormat::Text => show(output, &found, &snippet, &palette),
                    LintFormat::Json => console::json_line(output, &found),
                    LintFormat::Github => annotate(output, &found),
                    LintFormat::Sarif => results.push(sarif_result(&found)),
                }
            }
            Ok((problems.len(), results))
        },
        |(count, own)| {
            total += count;
            results.extend(own);
        },
    );
    let status = tally.summarize(Some(counted(total, "finding"))).max(Status::found_if(total > 0));
    if format == LintFormat::Sarif {
        console::print(format!("{}\n", sarif_log(&results)), status)
    } else {
        Ok(status)
    }
}

/// The first line has the form that editors jump to.
fn show(output: &mut Vec<u8>, found: &Line<'_>, snippet: &Snippet<'_>, palette: &Palette) {
    let (Line { line, column, code, .. }, Palette { strong, faint, bad, .. }) = (found, palette);
    let [file, message, rule] = [found.file, found.message, &found.rule].map(printable);
    let (source, carets) = snippet.underlined();
    let (width, fixable) = (line.ilog10() as usize + 1, if found.fixable { ", fixable" } else { "" });
    // Writing to memory cannot fail.
    let _ = writeln!(
        output,
        "{strong}{file}:{line}:{column}:{strong:#} {message} {faint}[{rule}]{faint:#}\n \
         {faint}{line} |{faint:#} {source}\n \
         {faint}{:width$} |{faint:#} {bad}{carets}{bad:#} {faint}{code}{fixable}{faint:#}",
        ""
    );
}

/// Code hosts match a path against the repository's, which has no `./`.
fn repository_path(file: &str) -> String {
    file.replace(std::path::MAIN_SEPARATOR, "/").trim_start_matches("./").to_owned()
}

/// A workflow command of GitHub Actions.
fn annotate(output: &mut Vec<u8>, Line { file, line, column, code, message, .. }: &Line<'_>) {
    let data = |text: &str| printable(text).replace('%', "%25");
    let [file, code] =
        [&repository_path(file), *code].map(|text| data(text).replace(':', "%3A").replace(',', "%2C"));
    let _ = writeln!(output, "::error file={file},line={line},col={column},title={code}::{}", data(message));
}

fn sarif_result(found: &Line<'_>) -> Value {
    let path = repository_path(found.file);
    let encoded = |part: &str| {
        String::from_iter(url::form_urlencoded::byte_serialize(part.as_bytes())).replace('+', "%20")
    };
    let uri =
        if path.contains("://") { path } else { Vec::from_iter(path.split('/').map(encoded)).join("/") };
    json!({
        "ruleId": found.code,
        "level": "error",
        "message": {"text": found.message},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri},
            "region": {"startLine": found.line, "startColumn": found.column},
        }}],
        "properties": {"fixable": found.fixable, "rule": found.rule},
    })
}

/// <https://docs.oasis-open.org/sarif/sarif/v2.1.0/sarif-v2.1.0.html>
fn sarif_log(results: &[Value]) -> Value {
    let codes = BTreeSet::from_iter(results.iter().filter_map(|result| result["ruleId"].as_str()));
    let rules = Vec::from_iter(codes.into_iter().map(|code| json!({"id": code})));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "normalizer", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

//! From the text of one file to its statements.

mod ast;
mod build;
mod errors;

use pest::Parser as _;

use super::diagnostics::{MAX_SHOWN, Problem, Problems, Span};
pub(super) use ast::*;

#[derive(pest_derive::Parser)]
#[grammar = "compiler/syntax/grammar.pest"]
struct Grammar;

/// Brackets may nest this deep. It keeps the parser and every later phase off the end of the stack.
const MAX_NESTING: usize = 32;

#[derive(Default)]
pub(super) struct Parsed {
    pub statements: Vec<Statement>,
    /// Every item of every list, which is how names are known before any list is resolved.
    pub mentions: Vec<Item>,
}

pub(super) fn parse(text: &str, file: usize, problems: &mut Problems) -> Parsed {
    let mut parsed = Parsed::default();
    if let Some(start) = too_deep(text) {
        let message = format!("brackets nest deeper than the limit of {MAX_NESTING}");
        problems.push(Problem::new(Span { file, start, end: start + 1 }, message));
        return parsed;
    }
    let (mut offset, mut failures) = (0, 0);
    while offset < text.len() {
        match Grammar::parse(Rule::next, &text[offset..]) {
            Ok(mut pairs) => {
                let (Some(pair), Some(end)) = (pairs.next(), pairs.next()) else { break };
                let mut builder = build::Builder { file, offset, problems, mentions: &mut parsed.mentions };
                parsed.statements.extend(builder.statement(pair));
                offset += end.as_span().end();
            }
            // Each of pest's errors costs a pass over the rest of the text, so those that nobody would see are not sought.
            Err(_) if failures == MAX_SHOWN => {
                problems.is_cut_short = true;
                break;
            }
            Err(error) => {
                failures += 1;
                let problem = errors::explain(&error, text, file, offset);
                offset = next_statement(text, problem.span.start);
                problems.push(problem);
            }
        }
    }
    parsed
}

/// The next line that neither is indented nor closes a bracket.
fn next_statement(text: &str, from: usize) -> usize {
    let mut starts = text[from..].match_indices('\n').map(|(at, _)| from + at + 1);
    starts.find(|&at| !text[at..].starts_with([' ', '\t', '\n', '#', '}', ')'])).unwrap_or(text.len())
}

fn too_deep(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut in_comment, mut escaped) = (0_usize, false, false, false);
    text.bytes().position(|byte| {
        match byte {
            _ if std::mem::take(&mut escaped) => {}
            b'\n' => (in_string, in_comment) = (false, false),
            _ if in_comment => {}
            b'"' => in_string = !in_string,
            b'\\' => escaped = in_string,
            _ if in_string => {}
            b'#' => in_comment = true,
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_NESTING
    })
}

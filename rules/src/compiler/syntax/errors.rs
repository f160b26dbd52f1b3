//! Syntax errors in plain words.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::Rule;
use crate::compiler::diagnostics::{Problem, Span, nearest};

const STATEMENTS: [&str; 15] = [
    "extends", "fragment", "document", "element", "drop", "unwrap", "escape", "rename", "replace", "allow",
    "set", "state", "proc", "flag", "test",
];
const RELATIONS: [&str; 9] =
    ["contains", "always", "never", "keeps", "schemes", "else", "until", "to", "with"];
const SHORT_FORMS: [(&str, &str); 3] = [
    ("rename", "`rename LIST to NAME`"),
    ("replace", "`replace LIST with \"before\" \"after\"`"),
    ("set", "`set LIST[attribute] = \"value\"`"),
];
const FORMS: &str = "a constraint reads like `b never inside h1 else unwrap`";

pub fn explain(error: &Error<Rule>, text: &str, file: usize, offset: usize) -> Problem {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let start = offset + at;
    let rest = &text[start..];
    let word_len = rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').unwrap_or(rest.len());
    let found = &rest[..word_len.max(rest.chars().next().map_or(0, char::len_utf8))];
    let span = Span { file, start, end: start + found.trim_end().len() };
    let rules = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
        ErrorVariant::CustomError { message } => return Problem::new(span, message),
    };
    if found == "\"" && !rest[1..].lines().next().unwrap_or("").contains('"') {
        return Problem::new(span, "this string has no closing quote");
    }
    if rules.contains(&Rule::kw_extends) && rules.contains(&Rule::kw_allow) {
        return Problem::new(span, format!("expected a statement, found {}", quote(found))).help(FORMS);
    }
    let mut expected: Vec<String> = Vec::new();
    for phrase in rules.iter().filter_map(|&rule| describe(rule)) {
        if !expected.contains(&phrase) {
            expected.push(phrase);
        }
    }
    if let Some(problem) = misspelled_keyword(text, Span { file, start: offset, end: span.end }, rules) {
        return problem;
    }
    let wanted = match expected.split_last() {
        None => "something else".to_owned(),
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    };
    let problem = Problem::new(span, format!("expected {wanted}, found {}", quote(found)));
    let keywords = expected.iter().filter_map(|phrase| phrase.strip_prefix('`')?.strip_suffix('`'));
    problem.suggest(found, keywords)
}

/// A misspelled keyword reads as an element's name, so the parser stumbles only later. This looks back.
fn misspelled_keyword(text: &str, parsed: Span, expected: &[Rule]) -> Option<Problem> {
    let wants_relation = expected.contains(&Rule::kw_never);
    let wants_more = [Rule::kw_else, Rule::kw_to, Rule::kw_with].iter().any(|rule| expected.contains(rule));
    if !wants_relation && !wants_more {
        return None;
    }
    let source = &text[parsed.start..parsed.end];
    let mut line_start = parsed.start;
    let line = source.split_inclusive('\n').find(|line| {
        let is_blank = line.trim().is_empty() || line.trim_start().starts_with('#');
        line_start += if is_blank { line.len() } else { 0 };
        !is_blank
    })?;
    let mut at = line_start;
    let mut first = true;
    for piece in line.split('#').next()?.split_inclusive([' ', '\t']) {
        let (word, start) = (piece.trim(), at);
        at += piece.len();
        if word.is_empty() {
            continue;
        }
        let keywords: &[&str] = if std::mem::take(&mut first) { &STATEMENTS } else { &RELATIONS };
        let lower = word.to_lowercase();
        if let Some(keyword) = nearest(&lower, keywords.iter().copied())
            && keyword != word
            && word.len() > 2
        {
            let span = Span { start, end: start + word.len(), ..parsed };
            let problem = Problem::new(span, format!("unknown keyword {}", quote(word)));
            return Some(problem.help(format!("did you mean `{keyword}`?")));
        }
    }
    let span = Span { start: line_start, end: line_start + line.trim_end().len(), ..parsed };
    let verb = line.split_whitespace().next();
    if let Some((_, form)) = SHORT_FORMS.iter().find(|(name, _)| Some(*name) == verb) {
        return Some(Problem::new(span, format!("this line is written {form}")));
    }
    if wants_relation {
        return Some(Problem::new(span, "this line is no statement or constraint").help(FORMS));
    }
    let help =
        "end it with `else` and one of `wrap X`, `join X`, `split`, `unwrap`, `drop`, `escape`, `rename X`";
    let lacks_repair = expected.contains(&Rule::kw_else) && !source.contains('{');
    lacks_repair.then(|| Problem::new(span, "this constraint names no repair").help(help))
}

fn quote(found: &str) -> String {
    match found {
        "" => "the end of the file".to_owned(),
        "\n" => "the end of the line".to_owned(),
        _ => format!("`{found}`"),
    }
}

fn describe(rule: Rule) -> Option<String> {
    if let Some(keyword) = format!("{rule:?}").strip_prefix("kw_") {
        return (rule != Rule::kw_i && rule != Rule::kw_written).then(|| format!("`{keyword}`"));
    }
    let phrase = match rule {
        Rule::selector | Rule::list | Rule::long_list | Rule::name | Rule::category_name => {
            "an element or category"
        }
        Rule::word | Rule::words => "a name",
        Rule::string => "a quoted string",
        Rule::repair | Rule::repairs => "a repair",
        Rule::on_token | Rule::start_tag | Rule::end_tag | Rule::op_lt | Rule::op_lt_slash => "a rule",
        Rule::command | Rule::actions | Rule::branch => "an action",
        Rule::guard | Rule::all_of | Rule::literal | Rule::fact => "a guard",
        Rule::line_end | Rule::EOI => "the end of the line",
        Rule::comparison => "`=`, `*=`, `^=`",
        Rule::op_add => "`+=`",
        Rule::op_take => "`-=`",
        Rule::op_is => "`=`",
        Rule::op_arrow => "`=>`",
        Rule::op_gt => "`>`",
        Rule::op_lbrace | Rule::block => "`{`",
        Rule::op_rbrace => "`}`",
        Rule::op_rbracket => "`]`",
        Rule::op_rparen => "`)`",
        // What is merely optional would crowd out what is missing.
        _ => return None,
    };
    Some(phrase.to_owned())
}

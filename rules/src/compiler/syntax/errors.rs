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
/// How the statements that users write most are written.
const FORMS: [(&str, &str); 11] = [
    ("warn", "`warn LIST \"sentence\"`"),
    ("extends", "`extends NAME` or `extends \"./base.rules\"`"),
    ("fragment", "`fragment NAME`"),
    ("allow", "`allow LIST`, then perhaps `else` and a repair"),
    ("drop", "`drop LIST`"),
    ("unwrap", "`unwrap LIST`"),
    ("escape", "`escape LIST`"),
    ("rename", "`rename LIST to NAME`"),
    ("replace", "`replace LIST with \"before\" \"after\"`"),
    ("set", "`set LIST[attribute] = \"value\"`"),
    ("test", "`test \"input\" => \"output\"`"),
];
/// What other languages have taught people to write, and how it is said here.
const HABITS: [(&[&str], &str); 7] = [
    (&["'", "‘", "“"], "a string stands in straight double quotes"),
    (&["//", "/*"], "a comment starts with `#`"),
    (&["<"], "outside states and strings, a name has no angle brackets"),
    (&["["], "brackets follow a name, as in `*[hidden]`; `keeps` takes bare names"),
    (&["."], "a class is tested with `*[class*=\"name\"]`"),
    (&["> "], "a parent is tested with `p never child of div else …`"),
    (&["if ", "unless ", "inside ", "else "], "a condition reads like `b never inside h1 else unwrap`"),
];
const EXAMPLES: &str = "lines read like `drop script`, `allow p b` or `b never inside h1 else unwrap`";

/// A statement that did not parse.
struct Failure<'t> {
    text: &'t str,
    /// The statement's first line, without its comment.
    line: Span,
    /// The word or character at which the parser stopped.
    found: Span,
    /// What the parser would have taken there.
    expected: &'t [Rule],
}

/// `offset` is where the parser began.
pub fn explain(error: &Error<Rule>, text: &str, file: usize, offset: usize) -> Problem {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let rest = &text[offset + at..];
    let word_len = rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').unwrap_or(rest.len());
    let word = rest[..word_len.max(rest.ceil_char_boundary(1))].trim_end();
    let found = Span { file, start: offset + at, end: offset + at + word.len() };
    let failure = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => {
            Failure { text, line: first_line(text, file, offset), found, expected: positives }
        }
        ErrorVariant::CustomError { message } => return Problem::new(found, message),
    };
    let explanations = [
        Failure::unclosed_string,
        Failure::misspelled_keyword,
        Failure::foreign_habit,
        Failure::misshapen_statement,
        Failure::no_statement,
        Failure::no_repair,
    ];
    explanations.iter().find_map(|explain| explain(&failure)).unwrap_or_else(|| failure.unexpected())
}

fn first_line(text: &str, file: usize, mut start: usize) -> Span {
    for line in text[start..].split_inclusive('\n') {
        let code = line.split('#').next().unwrap_or(line).trim_end();
        if !code.is_empty() {
            return Span { file, start, end: start + code.len() };
        }
        start += line.len();
    }
    Span { file, start, end: start }
}

impl Failure<'_> {
    fn line(&self) -> &str {
        &self.text[self.line.start..self.line.end]
    }

    fn rest(&self) -> &str {
        &self.text[self.found.start..]
    }

    fn expects(&self, rules: &[Rule]) -> bool {
        rules.iter().any(|rule| self.expected.contains(rule))
    }

    /// Any word reads as an element's name, so the parser may have stumbled long after the mistake.
    fn is_after_list(&self) -> bool {
        self.expects(&[Rule::kw_never, Rule::kw_else, Rule::kw_to, Rule::kw_with])
    }

    /// Those of states, procedures and lists in parentheses may have the mistake anywhere in many lines.
    fn is_plain_line(&self) -> bool {
        !self.line().contains(['{', '(']) && self.found.start <= self.line.end + 1
    }

    fn unclosed_string(&self) -> Option<Problem> {
        let string = self.rest().strip_prefix('"')?.lines().next().unwrap_or("");
        (!string.contains('"')).then(|| Problem::new(self.found, "this string has no closing quote"))
    }

    fn misspelled_keyword(&self) -> Option<Problem> {
        let parsed = self.text.get(self.line.start..self.line.end.min(self.found.end))?;
        let mut end = self.line.start;
        let words = parsed.split_inclusive([' ', '\t']).filter_map(|piece| {
            let start = end;
            end += piece.len();
            Some((piece.trim(), start)).filter(|(word, _)| !word.is_empty() && self.is_after_list())
        });
        words.enumerate().find_map(|(index, (word, start))| {
            let keywords: &[&str] = if index == 0 { &STATEMENTS } else { &RELATIONS };
            let keyword = nearest(&word.to_lowercase(), keywords.iter().copied())?;
            let span = Span { start, end: start + word.len(), ..self.line };
            let problem = Problem::new(span, format!("unknown keyword `{word}`"));
            (keyword != word && word.len() > 2).then(|| problem.help(format!("did you mean `{keyword}`?")))
        })
    }

    fn foreign_habit(&self) -> Option<Problem> {
        let begins_word = self.text[..self.found.start].chars().next_back().is_none_or(char::is_whitespace);
        let (_, help) =
            HABITS.iter().find(|(signs, _)| signs.iter().any(|sign| self.rest().starts_with(sign)))?;
        let problem = if self.is_after_list() || self.expects(&[Rule::kw_extends]) {
            Problem::new(self.found, format!("unexpected {}", self.quote_found()))
        } else {
            self.unexpected()
        };
        (begins_word && self.is_plain_line()).then(|| problem.help(*help))
    }

    fn misshapen_statement(&self) -> Option<Problem> {
        let verb = self.line().split_whitespace().next()?;
        let (_, form) = FORMS.iter().find(|(name, _)| *name == verb)?;
        if !self.is_plain_line() || self.expects(&[Rule::op_rbracket]) {
            return None;
        }
        Some(if self.is_after_list() {
            Problem::new(self.line, format!("this line is written {form}"))
        } else {
            self.unexpected().help(format!("this line is written {form}"))
        })
    }

    fn no_statement(&self) -> Option<Problem> {
        let is_indented = self.line().starts_with([' ', '\t']);
        let help =
            if is_indented { "a list goes on over several lines only in parentheses" } else { EXAMPLES };
        let problem = Problem::new(self.line, "this line is no statement or constraint").help(help);
        self.expects(&[Rule::kw_extends, Rule::kw_never]).then_some(problem)
    }

    fn no_repair(&self) -> Option<Problem> {
        let help = "end it with `else` and one of `wrap X`, `join X`, `split`, `unwrap`, `drop`, `escape`, `rename X`";
        let problem = Problem::new(self.line, "this constraint names no repair").help(help);
        (self.expects(&[Rule::kw_else]) && !self.line().contains('{')).then_some(problem)
    }

    fn unexpected(&self) -> Problem {
        let mut phrases = Vec::new();
        for phrase in self.expected.iter().filter_map(|&rule| describe(rule)) {
            if !phrases.contains(&phrase) {
                phrases.push(phrase);
            }
        }
        let wanted = match phrases.split_last() {
            None => "something else".to_owned(),
            Some((last, [])) => last.clone(),
            Some((last, others)) => format!("{} or {last}", others.join(", ")),
        };
        let keywords = phrases.iter().filter_map(|phrase| phrase.strip_prefix('`')?.strip_suffix('`'));
        Problem::new(self.found, format!("expected {wanted}, found {}", self.quote_found()))
            .suggest(&self.text[self.found.start..self.found.end], keywords)
    }

    fn quote_found(&self) -> String {
        match self.rest().chars().next() {
            None => "the end of the file".to_owned(),
            Some('\n') => "the end of the line".to_owned(),
            Some(space) if space.is_whitespace() => format!("the space U+{:04X}", u32::from(space)),
            Some(_) => format!("`{}`", &self.text[self.found.start..self.found.end]),
        }
    }
}

/// Unchecked, `allow x-*` would read as `x-` and `*`, and `drop div#ad` as `drop div` and a comment.
pub fn joined_name(rest: &str, name: Span) -> Option<Problem> {
    let next = rest.chars().next()?;
    let help = match next {
        '#' => "an id is tested with `*[id=\"name\"]`, and a comment has a space before it",
        '*' | '-' | '@' | ':' | '.' | '_' | 'a'..='z' | 'A'..='Z' | '0'..='9' => {
            "names have spaces between them; the only patterns are `*`, `*-*`, `*:*`, and `data-*` for attributes"
        }
        _ => return None,
    };
    Some(
        Problem::new(Span { end: name.end + 1, ..name }, format!("unexpected `{next}` in a name")).help(help),
    )
}

/// Unchecked, `* keeps * - style` would keep `style`.
pub fn subtracted_word(word: &str, span: Span) -> Option<Problem> {
    let problem = Problem::new(span, "only a list of elements can subtract").help("name what is to stay");
    word.starts_with('-').then_some(problem)
}

fn describe(rule: Rule) -> Option<String> {
    if let Some(keyword) = format!("{rule:?}").strip_prefix("kw_") {
        return (rule != Rule::kw_i && rule != Rule::kw_written).then(|| format!("`{keyword}`"));
    }
    let phrase = match rule {
        Rule::selector | Rule::list | Rule::long_list | Rule::name | Rule::category_name => {
            "an element or category"
        }
        Rule::word | Rule::words | Rule::names => "a name",
        Rule::string => "a quoted string",
        Rule::repair | Rule::repairs => "a repair",
        Rule::on_token | Rule::start_tag | Rule::end_tag | Rule::op_lt | Rule::op_lt_slash => "a rule",
        Rule::command | Rule::actions | Rule::branch => "an action",
        Rule::guard | Rule::all_of | Rule::literal | Rule::fact => "a guard",
        Rule::line_end | Rule::EOI => "the end of the line",
        Rule::comparison => "`=`, `*=`, `^=`, `!=`",
        Rule::property => return None,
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

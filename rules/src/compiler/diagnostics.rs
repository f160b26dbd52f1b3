//! Mistakes in rules files: collected from every phase, then shown together.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::files::File;

/// More mistakes than this would scroll the first, which matters most, out of sight.
pub const MAX_SHOWN: usize = 50;
/// How many pairs of letters all searches for a near name may compare: enough for every mistake that is shown.
const SUGGESTION_EFFORT: usize = 100_000_000;

/// A range of one of the loaded files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// For a mistake of the file as a whole.
    pub const START: Self = Self { file: 0, start: 0, end: 0 };
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub span: Span,
    message: String,
    help: Option<String>,
}

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Replaces the help with the nearest of the known names, if one is near. For a fixed list of
    /// names; [`Problems::push_unknown`] is for those that the rules define.
    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(wrong, known) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    fn render(&self, file: &File) -> String {
        let (line, column) = file.position(self.span.start);
        let title = printable(&format!("{}:{line}:{column}: {}", file.name, self.message));
        let lines = file.lines_around(self.span.start..self.span.end);
        let marked = self.span.start - lines.start..self.span.end - lines.start;
        let snippet = Snippet::source(&file.text[lines])
            .line_start(line)
            .annotation(AnnotationKind::Primary.span(marked));
        let mut group = Group::with_title(Level::ERROR.no_name().primary_title(title)).element(snippet);
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        Renderer::plain().render(&[group])
    }
}

/// The mistakes so far, one for each place. Those that will not be shown are only counted.
#[derive(Default)]
pub struct Problems {
    shown: BTreeMap<Span, Problem>,
    places: HashSet<Span>,
    suggestion_effort: usize,
    /// The parser gave up on a file, so more mistakes may follow the last.
    pub is_cut_short: bool,
}

impl Problems {
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn has(&self, span: Span) -> bool {
        self.places.contains(&span)
    }

    pub fn push(&mut self, problem: Problem) {
        self.places.insert(problem.span);
        if self.shown.get(&problem.span).is_none_or(|known| problem < *known) {
            self.shown.insert(problem.span, problem);
        }
        if self.shown.len() > MAX_SHOWN {
            self.shown.pop_last();
        }
    }

    /// Adds a mistake about an unknown name. If it may be shown, it suggests the nearest of the known ones.
    pub fn push_unknown<'a>(
        &mut self,
        problem: Problem,
        wrong: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) {
        let may_be_shown = self.shown.len() < MAX_SHOWN || self.shown.range(problem.span..).next().is_some();
        let affordable = known.into_iter().take_while(|name| {
            // Comparing even the shortest names costs as much as that many pairs of letters.
            let effort = wrong.len().saturating_mul(name.len()).saturating_add(64);
            self.suggestion_effort = self.suggestion_effort.saturating_add(effort);
            self.suggestion_effort <= SUGGESTION_EFFORT
        });
        let problem = if may_be_shown { problem.suggest(wrong, affordable) } else { problem };
        self.push(problem);
    }
}

impl Extend<Problem> for Problems {
    fn extend<I: IntoIterator<Item = Problem>>(&mut self, problems: I) {
        problems.into_iter().for_each(|problem| self.push(problem));
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        let mut problems = Self::default();
        problems.push(problem);
        problems
    }
}

pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let reach = (wrong.len() / 3).clamp(1, 3);
    // Most short words are one letter from some other, so `path` must not bring up `math`.
    let initial = |word: &str| word.trim_start_matches('@').chars().next();
    let close = (known.into_iter())
        .filter(|name| name.len().abs_diff(wrong.len()) <= reach)
        .filter(|name| wrong.len() > 4 || initial(name) == initial(wrong));
    let (distance, name) = close.map(|name| (strsim::osa_distance(wrong, name), name)).min()?;
    (distance <= reach).then_some(name)
}

/// Control characters would act on the terminal that shows the message.
fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// Why a rules file did not compile. It displays every mistake, each with its place and its line.
#[derive(Clone, Debug)]
pub struct RulesError {
    messages: Vec<String>,
}

impl RulesError {
    pub(super) fn new(problems: Problems, files: &[File]) -> Self {
        let mut messages: Vec<String> =
            problems.shown.values().map(|problem| problem.render(&files[problem.span.file])).collect();
        match problems.places.len() - messages.len() {
            _ if problems.is_cut_short => messages.push("and more mistakes".to_owned()),
            0 => {}
            more => messages.push(format!("and {more} more mistakes")),
        }
        Self { messages }
    }

    pub(super) fn plain(message: &str) -> Self {
        Self { messages: vec![printable(message)] }
    }

    /// One message for each mistake.
    pub fn messages(&self) -> &[String] {
        &self.messages
    }
}

impl fmt::Display for RulesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.messages.join("\n\n"))
    }
}

impl std::error::Error for RulesError {}

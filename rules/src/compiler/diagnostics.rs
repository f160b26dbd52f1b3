//! Mistakes in rules files: collected from every phase, then shown together.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::files::File;

/// A range of one of the loaded files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

pub type Problems = Vec<Problem>;

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Replaces the help with the nearest of the known names, if one is near.
    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(wrong, known) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    fn render(&self, file: &File) -> String {
        let (line, column) = file.position(self.span.start);
        let title = printable(&format!("{}:{line}:{column}: {}", file.name, self.message));
        let snippet = Snippet::source(&*file.text)
            .annotation(AnnotationKind::Primary.span(self.span.start..self.span.end));
        let mut group = Group::with_title(Level::ERROR.no_name().primary_title(title)).element(snippet);
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        Renderer::plain().render(&[group])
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
    /// More than this many would scroll the first, which matters most, out of sight.
    const MAX_SHOWN: usize = 50;

    pub(super) fn new(mut problems: Problems, files: &[File]) -> Self {
        problems.sort();
        problems.dedup_by(|later, earlier| later.span == earlier.span);
        let shown = problems.iter().take(Self::MAX_SHOWN);
        let mut messages: Vec<String> =
            shown.map(|problem| problem.render(&files[problem.span.file])).collect();
        if problems.len() > Self::MAX_SHOWN {
            messages.push(format!("and {} more mistakes", problems.len() - Self::MAX_SHOWN));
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

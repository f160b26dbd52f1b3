//! What a caller gets when rules do not compile: each mistake as data, and as a message.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::diagnostics::{Problem, Problems, Span};
use super::source::File;

/// Why a rules file did not compile. It displays every mistake, each with its place and its line.
#[derive(Clone)]
pub struct RulesError {
    mistakes: Vec<Mistake>,
    messages: Vec<String>,
}

impl RulesError {
    pub(super) fn new(problems: Problems, files: &[File]) -> Self {
        let files: Vec<_> = files.iter().cloned().map(Arc::new).collect();
        let is_cut_short = problems.is_cut_short;
        let (shown, unshown) = problems.into_shown();
        let mistakes: Vec<_> = shown
            .iter()
            .map(|problem| Mistake::new(problem, Arc::clone(&files[problem.span.file])))
            .collect();
        let mut messages: Vec<_> = mistakes.iter().map(Mistake::render).collect();
        if is_cut_short {
            messages.push("and more mistakes".to_owned());
        } else if unshown > 0 {
            messages.push(format!("and {unshown} more mistakes"));
        }
        Self { mistakes, messages }
    }

    /// The error for a file whose text is not to be had. Its message shows no place.
    pub(super) fn unreadable(name: &str, reason: String) -> Self {
        let file = Arc::new(File::new(name.to_owned(), "".into()));
        let mistake = Mistake::new(&Problem::new(Span::START, reason), file);
        Self { messages: vec![mistake.fact.clone()], mistakes: vec![mistake] }
    }

    /// The mistakes in the order of the text, a file before the one it extends: at least one, and at most 50.
    pub fn mistakes(&self) -> &[Mistake] {
        &self.mistakes
    }

    /// Whether there are mistakes beyond those of [`Self::mistakes`].
    pub fn has_more(&self) -> bool {
        self.messages.len() > self.mistakes.len()
    }

    /// One message for each of [`Self::mistakes`], and a last one if there are [more](Self::has_more).
    pub fn messages(&self) -> &[String] {
        &self.messages
    }
}

impl fmt::Display for RulesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.messages.join("\n\n"))
    }
}

impl fmt::Debug for RulesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RulesError").field("messages", &self.messages).finish()
    }
}

impl std::error::Error for RulesError {}

/// One mistake in a rules file, from [`RulesError::mistakes`].
///
/// A mistake of the file as a whole, such as being unreadable, stands at line 1 and column 1 with an empty span.
#[derive(Clone)]
pub struct Mistake {
    /// The mistakes of a file share its text, since each may lie in one very long line.
    file: Arc<File>,
    /// The mistake's range in [`File::text`].
    range: Range<usize>,
    fact: String,
    suggestion: Option<String>,
}

impl Mistake {
    fn new(Problem { span, message, help }: &Problem, file: Arc<File>) -> Self {
        let suggestion = help.as_deref().map(printable);
        Self { file, range: span.start..span.end, fact: printable(message), suggestion }
    }

    /// The name of the file that has the mistake, which may be one that the rules extend.
    pub fn file(&self) -> &str {
        &self.file.name
    }

    /// The line on which the mistake starts, from 1.
    pub fn line(&self) -> usize {
        self.file.line(self.range.start)
    }

    /// The column at which the mistake starts, in characters from 1.
    pub fn column(&self) -> usize {
        self.file.position(self.range.start).1
    }

    /// The bytes to underline in the file's text as it was given, with any byte order mark and CRLF.
    pub fn span(&self) -> Range<usize> {
        self.file.given_offset(self.range.start)..self.file.given_offset(self.range.end)
    }

    /// What is wrong, in one line and without the place.
    pub fn fact(&self) -> &str {
        &self.fact
    }

    /// The whole lines of source in which the mistake lies, joined by LF.
    pub fn snippet(&self) -> &str {
        self.file.text[self.file.lines_around(self.range.clone())].trim_end_matches('\n')
    }

    /// How to mend the mistake, in one line, if the compiler can tell.
    pub fn suggestion(&self) -> Option<&str> {
        self.suggestion.as_deref()
    }

    fn render(&self) -> String {
        let title = format!("{}:{}:{}: {}", printable(self.file()), self.line(), self.column(), self.fact);
        let lines = self.file.lines_around(self.range.clone());
        let marked = self.range.start - lines.start..self.range.end - lines.start;
        let snippet = Snippet::source(&self.file.text[lines])
            .line_start(self.line())
            .annotation(AnnotationKind::Primary.span(marked));
        let group = Group::with_title(Level::ERROR.no_name().primary_title(title))
            .element(snippet)
            .elements(self.suggestion().map(|suggestion| Level::HELP.message(suggestion)));
        Renderer::plain().render(&[group])
    }
}

impl fmt::Debug for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mistake")
            .field("file", &self.file())
            .field("span", &self.span())
            .field("fact", &self.fact)
            .field("suggestion", &self.suggestion)
            .finish()
    }
}

/// Control characters would act on the terminal that shows the message.
fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

//! Mistakes in rules files: collected from every phase, so that one run can show them all.

use std::collections::{BTreeMap, HashSet};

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
    pub message: String,
    pub help: Option<String>,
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

    /// The mistakes to show, in order, and how many more were only counted.
    pub fn into_shown(self) -> (Vec<Problem>, usize) {
        let unshown = self.places.len() - self.shown.len();
        (self.shown.into_values().collect(), unshown)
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

//! Tells an author what is wrong with a source. It is read as [`fix`](crate::fix) reads it, so a sound template or
//! partial has no problems.
//!
//! ```
//! use normalizer_tools::{lint, source::Reading};
//!
//! let problems = lint::problems(&Reading::new(&normalizer::presets::HTML5), "<p>{{ a }}&nbps;</span></p>")?;
//! assert_eq!(problems[0].message, "&nbps; is no character reference; did you mean &nbsp;?");
//! assert_eq!((problems[1].code.as_str(), problems[1].is_fixable), ("stray-end-tag", true));
//! # Ok::<(), normalizer::Error>(())
//! ```

mod references;
mod syntax;

use std::collections::HashSet;
use std::ops::Range;

use normalizer::{Error, Finding, RuleLine};

use crate::fix::{self, Plan};
use crate::source::{Masked, Reading, Tag};

/// A finding of the rules, or a mistake in HTML's syntax.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The bytes of the source that it is about.
    pub span: Range<usize>,
    /// The name of its kind, such as `stray-end-tag`.
    pub code: String,
    /// A sentence. It quotes the source as it is, control characters included.
    pub message: String,
    /// The line of the rules that it comes from. A mistake in the syntax has none.
    pub rule: Option<RuleLine>,
    /// Whether [`fix`](crate::fix) mends it.
    pub is_fixable: bool,
}

impl Problem {
    fn new(span: Range<usize>, code: &str, message: impl Into<String>) -> Self {
        Self { span, code: code.into(), message: message.into(), rule: None, is_fixable: false }
    }

    fn of(Finding { span, code, message, rule, .. }: Finding, is_fixable: bool) -> Self {
        Self { span, code, message, rule: Some(rule), is_fixable }
    }
}

/// The problems of a source, in its order.
///
/// # Errors
/// As for [`Normalizer::events`](normalizer::Normalizer::events).
pub fn problems(reading: &Reading<'_>, source: &str) -> Result<Vec<Problem>, Error> {
    let plan = Plan::new(reading, source)?;
    let (masked, normalizer) = (&plan.masked, plan.reading.normalizer());
    let mut problems = syntax::problems(&plan.reading, masked)?;
    let warnings = normalizer.warnings(&masked.text)?.into_iter().filter(|warning| holds(warning, masked));
    problems.extend(warnings.map(|warning| Problem::of(warning, false)));
    problems.retain(|problem| !plan.silenced.has(problem.span.start));

    // Some trees cannot be written without a finding, such as that of a form between rows.
    let edits = plan.edits.unwrap_or_default();
    let mut lasting = HashSet::new();
    if !edits.is_empty() && plan.is_whole {
        lasting.extend(
            normalizer.lint(&fix::apply(&masked.text, &edits))?.into_iter().map(|finding| finding.code),
        );
    }
    problems.extend(plan.findings.into_iter().map(|(finding, is_mended)| {
        let is_fixable = is_mended && !edits.is_empty() && !lasting.contains(&finding.code);
        Problem::of(finding, is_fixable)
    }));
    problems.sort_by_key(|problem| problem.span.start);
    Ok(problems)
}

/// Whether a warning stands whatever a template or a framework adds to its element.
fn holds(warning: &Finding, masked: &Masked<'_>) -> bool {
    let (span, start) = (&warning.span, warning.span.start);
    if warning.code == "unknown-attribute" {
        // A marker beside a name may be a part of it.
        return !masked.is_for_framework
            && masked.holes_in(&(start.saturating_sub(1)..span.end + 1)).is_empty();
    }
    match Tag::read(&masked.text[start..]).filter(|tag| tag.len == Some(span.len())) {
        Some(tag) => {
            let is_bound = |name: &str| masked.is_for_framework && !name.chars().all(char::is_alphanumeric);
            !masked.adds_to(&tag, start) && !tag.attributes.iter().any(|attribute| is_bound(attribute.name))
        }
        // The warning is about a child that is missing.
        None => !masked.is_partial && masked.holes_in(&(0..span.end + 1)).is_empty(),
    }
}

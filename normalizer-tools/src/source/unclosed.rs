//! Finds the tag, comment or CDATA section that is never closed, and so takes in the rest of the source.

use std::ops::Range;

use super::outline::Outline;
use super::{Sign, Trait};

const CDATA: &str = "<![CDATA[";

pub fn sign(outline: &Outline<'_>) -> Option<Sign> {
    let span = tag(outline).or_else(|| comment(outline)).or_else(|| cdata(outline))?;
    Some(Sign { what: Trait::Unclosed, span })
}

/// A download that stops in `<a href="/b` loses nothing, unlike a missing quote or `a<b` in prose.
fn tag(outline: &Outline<'_>) -> Option<Range<usize>> {
    let start = outline.reported_to_end?;
    outline.unused.binary_search_by_key(&start, |tag| tag.start).ok()?;
    let rest = &outline.text[start + 1..];
    let has_prose = || rest.split_whitespace().skip(1).filter(|word| !word.contains('=')).count() > 1;
    let swallows =
        rest.strip_suffix('>').unwrap_or(rest).contains(['<', '>']) || !rest.ends_with('>') && has_prose();
    swallows.then_some(start..outline.text.len())
}

fn comment(outline: &Outline<'_>) -> Option<Range<usize>> {
    let span = outline.last_comment.clone();
    let source = &outline.text[span.clone()];
    let is_closed = source.ends_with("-->") || source.ends_with("--!>");
    (!is_closed && source.get(1..)?.contains('<')).then_some(span)
}

/// Only where a parser knows CDATA does text begin right after its opening.
fn cdata(outline: &Outline<'_>) -> Option<Range<usize>> {
    let text = outline.text;
    let last = outline.stretches.last().filter(|last| last.span.end == text.len())?;
    let start = text[..last.span.start].strip_suffix(CDATA)?.len();
    text[last.span.clone()].contains('<').then_some(start..text.len())
}

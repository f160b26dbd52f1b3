//! Tells a part of a page from a page or a fragment that only has mistakes, or omits optional tags.

use std::ops::Range;

use normalizer::{Error, Event, Normalizer};

use super::names::Class;
use super::outline::Outline;
use super::{Sign, Trait};

/// How many bytes of prose show that the elements around them hold a page's content, and do not wait for it.
const PROSE: usize = 200;

/// For a source that is read as a document.
pub fn in_document(outline: &Outline<'_>) -> Option<Sign> {
    if !outline.is_page() {
        let start = outline.text.len() - outline.text.trim_start().len();
        return Some(Sign { what: Trait::Wrapped, span: start..start });
    }
    let stops_early = || left_open(outline).or_else(|| open_skeleton(outline));
    dropped_from_document(outline).or_else(|| if outline.has_end { None } else { stops_early() })
}

/// A title or a doctype does not make a page of rows, nor a title of a footer. With the tag of its root or body,
/// a source is a page whose stray tags are mistakes.
fn dropped_from_document(outline: &Outline<'_>) -> Option<Sign> {
    let mut start_tags =
        outline.skeleton.iter().chain(&outline.unused).filter(|tag| !outline.is_end_tag(tag));
    if start_tags.any(|tag| matches!(outline.class(tag), Class::Root | Class::Body)) {
        return None;
    }
    let may_follow_a_file = outline.page_start().is_none();
    dropped(outline, |tag| {
        let class = outline.class(tag);
        class.may_span_files() && !class.is_skeleton() && (may_follow_a_file || !outline.is_end_tag(tag))
    })
}

/// For a source that `normalizer` reads as a fragment.
pub fn in_fragment(outline: &Outline<'_>, normalizer: &Normalizer<'_>) -> Result<Option<Sign>, Error> {
    let may_pair = |tag: &Range<usize>| outline.doctype(tag).is_some() || outline.class(tag).may_span_files();
    match dropped(outline, may_pair).or_else(|| left_open(outline)) {
        None => wrapped(outline, normalizer),
        sign => Ok(sign),
    }
}

/// A header partial stops before the content, between tags or after a label. What stops in its own words, or
/// after some paragraphs, only lacks its end tags.
fn has_its_content(outline: &Outline<'_>) -> bool {
    let ends_with_opening = outline.left_open.first() == Some(&outline.last_content);
    outline.ends_in_words && !ends_in_layout(outline) || outline.open_prose >= PROSE && !ends_with_opening
}

/// Whether the last text stands directly in one of several open blocks, in a source that does write end tags.
fn ends_in_layout(outline: &Outline<'_>) -> bool {
    let mut blocks = outline.left_open.iter().filter(|tag| needs_end(outline, tag));
    !outline.closed.is_empty() && blocks.next() == outline.left_open.first() && blocks.next().is_some()
}

fn needs_end(outline: &Outline<'_>, tag: &Range<usize>) -> bool {
    outline.is_reported(tag) && outline.class(tag).may_span_files()
}

fn left_open(outline: &Outline<'_>) -> Option<Sign> {
    let tag =
        outline.left_open.iter().find(|tag| needs_end(outline, tag)).filter(|_| !has_its_content(outline))?;
    Some(Sign { what: Trait::LeftOpen, span: tag.clone() })
}

/// A page may omit the end tags of its root and body, so there has to be another hint that they come later.
fn open_skeleton(outline: &Outline<'_>) -> Option<Sign> {
    let writes_optional_tags = outline.closes_head && !outline.omits_end_tags && outline.left_open.is_empty();
    let goes_on = match outline.last_in_body.as_ref().map(|tag| outline.class(tag)) {
        _ if !outline.has_body_content => true,
        _ if has_its_content(outline) => false,
        Some(Class::Opening) => true,
        Some(Class::Closing) => false,
        _ => writes_optional_tags,
    };
    let is_open = |tag: &&Range<usize>| !(outline.closes_head && outline.class(tag) == Class::Head);
    let tag = outline.skeleton.iter().rfind(is_open).filter(|_| goes_on)?;
    Some(Sign { what: Trait::LeftOpen, span: tag.clone() })
}

/// Inside an element that has both its tags, a stray tag cannot pair with another file's, and is a mistake.
fn dropped(outline: &Outline<'_>, may_pair: impl Fn(&Range<usize>) -> bool) -> Option<Sign> {
    let is_enclosed = |tag: &Range<usize>| {
        let before = outline.closed.partition_point(|closed| closed.start < tag.start);
        outline.closed[..before].last().is_some_and(|closed| tag.end <= closed.end)
    };
    let tag =
        outline.unused.iter().find(|tag| outline.is_reported(tag) && !is_enclosed(tag) && may_pair(tag))?;
    Some(Sign { what: Trait::Dropped, span: tag.clone() })
}

/// The first block at the top that the rules give a parent, as they give a list item its list.
fn wrapped(outline: &Outline<'_>, normalizer: &Normalizer<'_>) -> Result<Option<Sign>, Error> {
    let (mut first, mut depth, mut wrappers) = (None, 0, 0);
    normalizer.events(outline.text, &mut |event: Event<'_>| match event {
        Event::Start(element) => {
            if depth == wrappers && first.is_none() {
                let is_block = || Class::of(element.name()).may_span_files();
                match element.source() {
                    None if is_block() => wrappers += 1,
                    Some(_) if wrappers > 0 && is_block() => first = Some(element.span()),
                    _ => {}
                }
            }
            depth += 1;
        }
        Event::End(_) => {
            depth -= 1;
            wrappers = wrappers.min(depth);
        }
        _ => {}
    })?;
    Ok(first.map(|span| Sign { what: Trait::Wrapped, span }))
}

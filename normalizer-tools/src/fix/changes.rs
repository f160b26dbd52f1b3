//! Turns the difference between a survey's nodes and its source into changes.

use std::ops::Range;

use super::markup::joins;
use super::omission::omitted;
use super::survey::{Kind, Node, Survey};
use crate::source::{Tag, tags};

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// This node is written where the source does not have it.
    Insertion(usize),
    /// This node is spelled anew where it stands.
    Respelling(usize),
    /// No node is left of these bytes, which stand in this element.
    Removal(usize),
}

pub struct Change {
    pub range: Range<usize>,
    pub text: String,
    pub cause: Cause,
}

/// The changes to the source up to `end`, in order.
pub fn changes(survey: &Survey<'_>, end: usize, forced: &[bool]) -> Vec<Change> {
    // Of two nodes that have changed places, the one that is now first counts as moved.
    let (mut limit, mut next_fixed) = (end, vec![0; survey.nodes.len()]);
    let mut is_fixed = vec![false; survey.nodes.len()];
    for (index, node) in survey.nodes.iter().enumerate().rev() {
        is_fixed[index] = !node.span.is_empty() && node.span.end <= limit;
        limit = if is_fixed[index] { node.span.start } else { limit };
        next_fixed[index] = limit;
    }
    let omitted = omitted(survey, forced);
    let mut walk = Walk {
        survey,
        changes: Vec::new(),
        offset: 0,
        is_in_prologue: survey.is_document,
        last_text: None,
        removed_ends: Vec::new(),
        end,
    };
    for (index, node) in survey.nodes.iter().enumerate() {
        let pair = &survey.elements[node.element];
        if is_fixed[index] {
            walk.keep(index, node);
        } else if node.kind == Kind::End && node.span.is_empty() {
            walk.end_element(index, next_fixed[index], omitted[index]);
        } else if !omitted[index] {
            walk.pass_prologue(next_fixed[index], false);
            walk.insert(index, survey.text_of(node));
        }
        if node.kind == Kind::Start && pair.eats_newline {
            walk.guard_newline(index, next_fixed.get(index + 1).copied().filter(|_| is_fixed[index]));
        }
        if node.kind == Kind::Start && pair.is_head {
            // Before a head without a tag, a parser ignores white space up to the first thing that stays.
            walk.pass_prologue(next_fixed[index], true);
        }
    }
    walk.remove_up_to(end, 0);
    walk.changes
}

struct Walk<'a> {
    survey: &'a Survey<'a>,
    changes: Vec<Change>,
    /// The source before this is dealt with.
    offset: usize,
    /// A parser ignores white space here.
    is_in_prologue: bool,
    /// The last thing in the result, if it is text.
    last_text: Option<&'a str>,
    /// The end tags that were removed. Among them are those of the root and its children that stood too early.
    removed_ends: Vec<&'a str>,
    /// Where the closing lines begin, which stay as they are.
    end: usize,
}

impl<'a> Walk<'a> {
    fn keep(&mut self, index: usize, node: &'a Node) {
        let (survey, count) = (self.survey, self.changes.len());
        let parent =
            if node.kind == Kind::Start { survey.elements[node.element].parent } else { node.element };
        self.remove_up_to(node.span.start, parent);
        let follows_change = self.changes.len() > count
            || self.changes.last().is_some_and(|last| last.range.end == node.span.start);
        let text = survey.text_of(node);
        let apart = follows_change.then(|| self.kept_apart(node, text)).flatten();
        if let Some(text) = apart.or_else(|| node.text.as_deref().map(str::to_owned)) {
            self.changes.push(Change { range: node.span.clone(), text, cause: Cause::Respelling(index) });
        }
        (self.offset, self.last_text) = (node.span.end, (node.kind == Kind::Text).then_some(text));
    }

    fn insert(&mut self, index: usize, text: &'a str) {
        let node = &self.survey.nodes[index];
        let new = self.kept_apart(node, text).unwrap_or_else(|| text.to_owned());
        self.write(index, new);
        self.last_text = (node.kind == Kind::Text).then_some(text);
    }

    fn write(&mut self, index: usize, text: String) {
        self.changes.push(Change { range: self.offset..self.offset, text, cause: Cause::Insertion(index) });
        self.last_text = None;
    }

    /// Text with its first character as a reference, if that would join the text before it.
    fn kept_apart(&self, node: &Node, text: &str) -> Option<String> {
        let is_prose = node.kind == Kind::Text && !self.survey.elements[node.element].is_raw;
        (is_prose && joins(self.last_text?, text)).then(|| format!("&#{};{}", text.as_bytes()[0], &text[1..]))
    }

    /// Ends an element whose end tag no event has. The source may have it all the same, as it has `</head>`.
    fn end_element(&mut self, index: usize, next_fixed: usize, is_omitted: bool) {
        let (survey, element) = (self.survey, self.survey.nodes[index].element);
        let (pair, name) = (&survey.elements[element], survey.name(element));
        if pair.is_leaf {
            return;
        }
        let is_own = |tag: &Tag<'_>| tag.is_end && tag.len.is_some() && tag.name.eq_ignore_ascii_case(name);
        let gap = &survey.source[self.offset..next_fixed];
        let next_tag = gap.get(..name.len() + "</>".len()).and_then(Tag::read);
        if next_tag.is_some_and(|tag| is_own(&tag)) {
            (self.offset, self.last_text) = (self.offset + name.len() + "</>".len(), None);
            return;
        }
        if pair.is_skeleton {
            let is_last = survey.nodes[index..].iter().all(|node| node.kind == Kind::End);
            if is_last && tags(&survey.source[self.end..]).any(|(_, tag)| pair.parent == 0 || is_own(&tag)) {
                return;
            }
            if let Some((span, _)) = tags(gap).find(|(_, tag)| is_own(tag)) {
                let start = self.offset;
                self.remove_up_to(start + span.start, element);
                (self.offset, self.last_text) = (start + span.end, None);
                return;
            }
            if let Some(tag) =
                self.removed_ends.iter().find(|tag| Tag::read(tag).is_some_and(|tag| is_own(&tag)))
            {
                return self.write(index, (*tag).to_owned());
            }
        }
        if !is_omitted {
            let start_tag = survey.text_of(&survey.nodes[pair.start]);
            self.write(index, format!("</{}>", Tag::read(start_tag).map_or(name, |tag| tag.name)));
        }
    }

    /// A parser drops a newline right after such a start tag. The source's stays, and the text's own needs one.
    fn guard_newline(&mut self, index: usize, next_fixed: Option<usize>) {
        let survey = self.survey;
        let gap = next_fixed.map_or("", |next| &survey.source[self.offset..next]);
        let next = survey.nodes.get(index + 1).filter(|next| next.kind == Kind::Text);
        if let Some(newline) = ["\r\n", "\n", "\r"].into_iter().find(|newline| gap.starts_with(newline)) {
            (self.offset, self.last_text) = (self.offset + newline.len(), Some(newline));
        } else if next.is_some_and(|next| survey.tree.has_newline_at(next.tree_len)) {
            self.write(index, "\n".into());
        }
    }

    fn pass_prologue(&mut self, next_fixed: usize, is_last: bool) {
        if self.is_in_prologue && next_fixed > self.offset {
            // An end tag may be that of the head, or of the body.
            let gap = &self.survey.source[self.offset..next_fixed];
            self.remove_up_to(self.offset + gap.find("</").filter(|_| is_last).unwrap_or(gap.len()), 0);
        }
        self.is_in_prologue &= !is_last;
    }

    fn remove_up_to(&mut self, end: usize, parent: usize) {
        if end == self.offset {
            return;
        }
        let (survey, mut range) = (self.survey, std::mem::replace(&mut self.offset, end)..end);
        if range.start == 0 && survey.source.starts_with('\u{FEFF}') {
            range.start = '\u{FEFF}'.len_utf8();
        }
        let mut gap = &survey.source[range.clone()];
        if self.is_in_prologue {
            gap = gap.trim_ascii_start();
            // No event has an XML declaration.
            if survey.speller.is_xml && gap.starts_with("<?") {
                gap = gap.split_once("?>").map_or(gap, |(_, rest)| rest.trim_ascii_start());
            }
            range = end - gap.len()..end - gap.len() + gap.trim_ascii_end().len();
        }
        if !range.is_empty() {
            self.removed_ends.extend(tags(gap).filter(|(_, tag)| tag.is_end).map(|(span, _)| &gap[span]));
            self.changes.push(Change { range, text: String::new(), cause: Cause::Removal(parent) });
        }
    }
}

//! Chooses `*` or `_` for emphasis, so that a CommonMark parser pairs the delimiters as the page did.
//! <https://spec.commonmark.org/0.31.2/#emphasis-and-strong-emphasis>
//!
//! A choice is tried by reading it as a parser would. Where none works, as in `**Note:**text`, the delimiter moves
//! past the punctuation. Emphasis that cannot be written even so is left out, and its text stays.

use std::ops::Range;

use unicode_general_category::get_general_category;

use super::inline::Mark;
use crate::sight::Kind;

/// In a cluster of more spans than this, some have to share their choice.
const FREE_CHOICES: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Space,
    Punctuation,
    Word,
}

fn side(character: Option<char>) -> Side {
    match character {
        None => Side::Space,
        Some(character) if character.is_ascii_alphanumeric() => Side::Word,
        Some(character) => match get_general_category(character).abbreviation().as_bytes() {
            b"Zs" => Side::Space,
            _ if character.is_ascii_whitespace() => Side::Space,
            [b'P' | b'S', _] => Side::Punctuation,
            _ => Side::Word,
        },
    }
}

/// A start or an end of emphasis.
#[derive(Clone, Copy)]
struct Edge {
    /// Its index among the marks.
    mark: usize,
    /// The number of its span in the cluster.
    span: usize,
    width: usize,
}

/// Delimiters of one character that touch.
struct Run {
    /// Those of the edges that are not paired yet.
    edges: Range<usize>,
    delimiter: u8,
    length: usize,
    can_open: bool,
    can_close: bool,
}

/// Buffers that are used again for each cluster: spans that nest or touch.
#[derive(Default)]
pub struct Chooser {
    edges: Vec<Edge>,
    open_spans: Vec<usize>,
    openers: Vec<Run>,
}

impl Chooser {
    pub fn choose(&mut self, text: &str, marks: &mut [Mark]) {
        let mut spans = 0;
        for index in 0..marks.len() {
            let mark = &marks[index];
            if !mark.is_emphasis() {
                continue;
            }
            if mark.is_start {
                self.open_spans.push(spans);
                spans += 1;
            }
            let span = if mark.is_start { spans - 1 } else { self.open_spans.pop().unwrap_or_default() };
            self.edges.push(Edge {
                mark: index,
                span,
                width: if mark.kind == Kind::Emphasis { 1 } else { 2 },
            });
            let touches_next =
                marks.get(index + 1).is_some_and(|next| next.is_emphasis() && next.at == mark.at);
            if self.open_spans.is_empty() && !touches_next {
                self.choose_in_cluster(text, marks, std::mem::take(&mut spans));
                self.edges.clear();
            }
        }
    }

    fn choose_in_cluster(&mut self, text: &str, marks: &mut [Mark], spans: usize) {
        if self.search(text, marks, spans) {
            return;
        }
        self.move_inwards(text, marks);
        let mut kept = spans;
        while kept > 0 && !self.search(text, marks, kept) {
            kept = if kept > FREE_CHOICES { 1 } else { kept - 1 };
            self.edges.iter().for_each(|edge| marks[edge.mark].delimiter = None);
            self.edges.retain(|edge| edge.span < kept);
        }
    }

    fn search(&mut self, text: &str, marks: &mut [Mark], spans: usize) -> bool {
        (0..1 << spans.min(FREE_CHOICES)).any(|underscores: u32| {
            for edge in &self.edges {
                let mark = &mut marks[edge.mark];
                mark.delimiter = Some(match mark.kind {
                    Kind::Struck => b'~',
                    _ if underscores >> (edge.span % FREE_CHOICES) & 1 != 0 => b'_',
                    _ => b'*',
                });
            }
            self.is_read_back(text, marks)
        })
    }

    /// Moves each edge past white space, and past punctuation that has a word on the outside.
    fn move_inwards(&self, text: &str, marks: &mut [Mark]) {
        let is_passed = |inner, outer| match side(Some(inner)) {
            Side::Space => true,
            Side::Punctuation => side(outer) == Side::Word,
            Side::Word => false,
        };
        for &Edge { mark, .. } in self.edges.iter().rev() {
            while marks[mark].is_start
                && let at = marks[mark].at
                && let Some(inner) = text[at..marks[mark + 1].at].chars().next()
                && is_passed(inner, text[..at].chars().next_back())
            {
                marks[mark].at += inner.len_utf8();
            }
        }
        for &Edge { mark, .. } in &self.edges {
            while !marks[mark].is_start
                && let at = marks[mark].at
                && let Some(inner) = text[marks[mark - 1].at..at].chars().next_back()
                && is_passed(inner, text[at..].chars().next())
            {
                marks[mark].at -= inner.len_utf8();
            }
        }
    }

    /// Whether a parser would pair each delimiter with its own.
    fn is_read_back(&mut self, text: &str, marks: &[Mark]) -> bool {
        self.openers.clear();
        let mut next = 0;
        while next < self.edges.len() {
            let mut run = run_at(text, marks, &self.edges, next);
            next = run.edges.end;
            if run.delimiter == b'~' && run.length != 2 {
                return false;
            }
            while run.can_close
                && !run.edges.is_empty()
                && let Some(index) = self.openers.iter().rposition(|opener| may_pair(opener, &run))
            {
                let is_innermost = index + 1 == self.openers.len();
                let opener = &mut self.openers[index];
                let (start, end) = (self.edges[opener.edges.end - 1], self.edges[run.edges.start]);
                let has_two = |run: &Run| run.edges.len() > 1 || self.edges[run.edges.start].width == 2;
                let width = if has_two(opener) && has_two(&run) { 2 } else { 1 };
                if !is_innermost || start.span != end.span || width != start.width {
                    return false;
                }
                (opener.edges.end, run.edges.start) = (opener.edges.end - 1, run.edges.start + 1);
                self.openers.pop_if(|opener| opener.edges.is_empty());
            }
            if !run.edges.is_empty() {
                if !run.can_open || !marks[self.edges[run.edges.start].mark].is_start {
                    return false;
                }
                self.openers.push(run);
            }
        }
        self.openers.is_empty()
    }
}

fn run_at(text: &str, marks: &[Mark], edges: &[Edge], first: usize) -> Run {
    let Mark { at, delimiter, .. } = marks[edges[first].mark];
    let is_written = |mark: &&Mark| !mark.is_emphasis() || mark.delimiter.is_some();
    let next_written =
        |index: usize| marks[index + 1..].iter().take_while(move |mark| mark.at == at).find(is_written);
    let mut end = first + 1;
    while end < edges.len()
        && next_written(edges[end - 1].mark).is_some_and(|next| next.delimiter == delimiter)
    {
        end += 1;
    }
    // Whatever another mark writes is punctuation.
    let before =
        match marks[..edges[first].mark].iter().rev().take_while(|mark| mark.at == at).find(is_written) {
            Some(_) => Side::Punctuation,
            None => side(text[..at].chars().next_back()),
        };
    let after =
        next_written(edges[end - 1].mark).map_or(side(text[at..].chars().next()), |_| Side::Punctuation);
    let flanks = |inner, outer| inner == Side::Word || inner == Side::Punctuation && outer != Side::Word;
    let (is_left, is_right) = (flanks(after, before), flanks(before, after));
    let is_underscore = delimiter == Some(b'_');
    Run {
        edges: first..end,
        delimiter: delimiter.unwrap_or_default(),
        length: edges[first..end].iter().map(|edge| edge.width).sum(),
        can_open: is_left && (!is_underscore || !is_right || before == Side::Punctuation),
        can_close: is_right && (!is_underscore || !is_left || after == Side::Punctuation),
    }
}

/// With the standard's "rule of three".
fn may_pair(opener: &Run, closer: &Run) -> bool {
    let is_ambiguous = opener.can_close || closer.can_open;
    let is_excluded = (opener.length + closer.length).is_multiple_of(3) && !opener.length.is_multiple_of(3);
    opener.delimiter == closer.delimiter && !(is_ambiguous && is_excluded)
}

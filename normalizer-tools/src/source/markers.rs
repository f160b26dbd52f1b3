//! Finds the markers that the rules declare.

use std::ops::Range;

use memchr::memmem;
use normalizer::{Marker, Rules, Syntax};

use super::Reading;
use super::candidate::{Candidate, SAMPLE};
use super::outline::Outline;
use super::places::Places;

/// From the start of the text to the end of the line that closes its front matter.
pub fn front_matter(text: &str, rules: &Rules) -> Option<Range<usize>> {
    rules.markers().find_map(|marker| {
        let Marker::FrontMatter { open, close } = marker else { return None };
        let mut end = 0;
        let mut lines = text.split_inclusive(['\n', '\r']).map(|line| {
            end += line.len();
            line.trim_start_matches('\u{feff}').trim_end()
        });
        (lines.next()? == open && lines.any(|line| line == close)).then_some(0..end)
    })
}

/// XML reserves the targets that begin with its own name, so no template language has them.
pub fn is_xml_instruction(text: &str) -> bool {
    text.get(.."<?xml".len()).is_some_and(|start| start.eq_ignore_ascii_case("<?xml"))
}

/// The spans of the delimited markers, in order.
pub struct Markers<'a> {
    outline: &'a Outline<'a>,
    syntax: Syntax,
    /// The text in lower case, since a delimiter counts in any case, as the name of a tag does.
    folded: String,
    offset: usize,
    pairs: Vec<Pair>,
    places: Places<'a>,
}

struct Pair {
    open: Delimiter,
    close: Delimiter,
}

/// A delimiter that remembers its next place, so that no byte is searched twice.
struct Delimiter {
    spelling: String,
    next: Option<usize>,
}

impl Delimiter {
    fn new(spelling: &str, text: &str) -> Self {
        let spelling = spelling.to_ascii_lowercase();
        Self { next: memmem::find(text.as_bytes(), spelling.as_bytes()), spelling }
    }

    fn find(&mut self, text: &str, from: usize) -> Option<usize> {
        if self.next? < from {
            self.next = memmem::find(&text.as_bytes()[from..], self.spelling.as_bytes()).map(|at| from + at);
        }
        self.next
    }
}

impl<'a> Markers<'a> {
    pub fn new(outline: &'a Outline<'_>, reading: &Reading<'_>, offset: usize) -> Self {
        let folded = outline.text.to_ascii_lowercase();
        let pairs = reading.rules.markers().filter_map(|marker| match marker {
            Marker::Delimited { open, close } => {
                Some(Pair { open: Delimiter::new(open, &folded), close: Delimiter::new(close, &folded) })
            }
            _ => None,
        });
        let (pairs, places) = (pairs.collect(), Places::new(outline.text, &outline.stretches));
        Self { outline, syntax: reading.syntax, folded, offset, pairs, places }
    }
}

impl Iterator for Markers<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let Outline { text, moves_text, text_opens_body, .. } = *self.outline;
        loop {
            let from = self.offset;
            let starts =
                self.pairs.iter_mut().filter_map(|pair| Some((pair.open.find(&self.folded, from)?, pair)));
            let (start, pair) = starts.min_by_key(|(start, pair)| (*start, !pair.open.spelling.len()))?;
            let inside = start + pair.open.spelling.len();
            let closed_at = pair.close.find(&self.folded, inside);
            let (open, close) = (pair.open.spelling.as_str(), pair.close.spelling.as_str());
            let end = closed_at.map_or(text.len(), |at| at + close.len());
            let candidate = Candidate {
                before: &text[text.ceil_char_boundary(start.saturating_sub(SAMPLE))..start],
                open,
                content: &text[inside..closed_at.unwrap_or(end)],
                close,
                after: closed_at.map(|_| &text[end..]),
                end,
                place: self.places.at(start),
                may_move: moves_text || text_opens_body == Some(start),
            };
            // XHTML keeps an instruction as it is, so that is a marker only if the rules name its target.
            let is_instruction = self.syntax == Syntax::Xhtml
                && open == "<?"
                && closed_at.is_some()
                && self.outline.instructions.binary_search(&start).is_ok();
            if !is_instruction && !is_xml_instruction(&text[start..]) && candidate.is_marker() {
                self.offset = end;
                return Some(start..end);
            }
            self.offset = text.ceil_char_boundary(start + 1);
        }
    }
}

//! Finds the markers that the rules declare.
//!
//! In markup, a pair of delimiters is a marker. Scripts and style sheets have the same characters for their own
//! ends, and a parser leaves those as they are, so there a pair also has to look like what templates hold.

use std::ops::Range;

use memchr::memmem;
use normalizer::{Marker, Rules};

use super::outline::{Opaque, OpaqueKind, Outline};

/// How many bytes of a marker's content are looked at. It keeps the search linear.
const SAMPLE: usize = 256;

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
    text: &'a str,
    offset: usize,
    pairs: Vec<Pair<'a>>,
    /// The opaque stretches that do not end before `offset`.
    opaque: &'a [Opaque],
    code: Code,
}

struct Pair<'a> {
    open: Delimiter<'a>,
    close: Delimiter<'a>,
}

/// A delimiter that remembers its next place, so that no byte is searched twice.
struct Delimiter<'a> {
    spelling: &'a str,
    next: Option<usize>,
}

impl<'a> Delimiter<'a> {
    fn new(spelling: &'a str, text: &str) -> Self {
        Self { spelling, next: memmem::find(text.as_bytes(), spelling.as_bytes()) }
    }

    fn find(&mut self, text: &str, from: usize) -> Option<usize> {
        if self.next? < from {
            self.next = memmem::find(&text.as_bytes()[from..], self.spelling.as_bytes()).map(|at| from + at);
        }
        self.next
    }
}

impl<'a> Markers<'a> {
    pub fn new(outline: &'a Outline<'_>, rules: &'a Rules, offset: usize) -> Self {
        let text = outline.text;
        let pairs = rules.markers().filter_map(|marker| match marker {
            Marker::Delimited { open, close } => {
                Some(Pair { open: Delimiter::new(open, text), close: Delimiter::new(close, text) })
            }
            _ => None,
        });
        Self { text, offset, pairs: pairs.collect(), opaque: &outline.opaque, code: Code::default() }
    }

    fn place(&mut self, offset: usize) -> Place {
        self.opaque = &self.opaque[self.opaque.partition_point(|opaque| opaque.span.end <= offset)..];
        match self.opaque.first().filter(|opaque| opaque.span.start <= offset) {
            None => Place::Markup,
            Some(Opaque { kind: OpaqueKind::Comment, .. }) => Place::Comment,
            Some(opaque) => self.code.place(self.text, opaque, offset),
        }
    }
}

impl Iterator for Markers<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let text = self.text;
        loop {
            let from = self.offset;
            let starts = self.pairs.iter_mut().filter_map(|pair| Some((pair.open.find(text, from)?, pair)));
            let (start, pair) = starts.min_by_key(|(start, pair)| (*start, !pair.open.spelling.len()))?;
            let (open, close) = (pair.open.spelling, pair.close.spelling);
            let inside = start + open.len();
            let closed_at = pair.close.find(text, inside);
            let end = closed_at.map_or(text.len(), |at| at + close.len());
            let candidate = Candidate {
                before: &text[text.ceil_char_boundary(start.saturating_sub(SAMPLE))..start],
                open,
                content: &text[inside..closed_at.unwrap_or(end)],
                after: closed_at.map(|_| &text[end..]),
            };
            if !is_xml_instruction(&text[start..]) && candidate.is_marker(self.place(start)) {
                self.offset = end;
                return Some(start..end);
            }
            self.offset = text.ceil_char_boundary(start + 1);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Markup,
    Comment,
    Code,
    /// In a script or a style sheet, between two of this quote.
    String(u8),
    /// In markup that a script holds as data, whose markers the page itself fills in.
    ClientTemplate,
}

/// Follows the quotes of one script or style sheet from one candidate to the next.
#[derive(Default)]
struct Code {
    offset: usize,
    end: usize,
    quote: Option<u8>,
    is_escaped: bool,
    is_client_template: bool,
}

impl Code {
    fn place(&mut self, text: &str, opaque: &Opaque, offset: usize) -> Place {
        if self.end != opaque.span.end {
            let code = text[opaque.span.clone()].trim_start();
            let begins_here = code.len() == opaque.span.end - offset;
            let is_markup = begins_here || code.starts_with('<') && !code.starts_with("<!--");
            let is_client_template = opaque.kind == OpaqueKind::TypedCode && is_markup && code.contains("</");
            *self = Self {
                offset: opaque.span.start,
                end: opaque.span.end,
                is_client_template,
                ..Self::default()
            };
        }
        for &byte in &text.as_bytes()[self.offset..offset] {
            self.quote = match (self.quote, byte) {
                (quote, _) if self.is_escaped => quote,
                (None, b'"' | b'\'' | b'`') => Some(byte),
                (Some(b'"' | b'\''), b'\n' | b'\r') => None,
                (quote, _) => quote.filter(|quote| *quote != byte),
            };
            self.is_escaped = !self.is_escaped && byte == b'\\';
        }
        self.offset = offset;
        if self.is_client_template {
            Place::ClientTemplate
        } else {
            self.quote.map_or(Place::Code, Place::String)
        }
    }
}

/// An opening delimiter, and what lies around it.
struct Candidate<'a> {
    before: &'a str,
    open: &'a str,
    content: &'a str,
    /// What follows the closing delimiter, if there is one.
    after: Option<&'a str>,
}

impl Candidate<'_> {
    fn is_marker(&self, place: Place) -> bool {
        // No code has a delimiter that ends in a word, and PHP lets the last one go unclosed.
        if self.open.ends_with(char::is_alphabetic) && self.content.starts_with(char::is_whitespace) {
            return self.after.is_some() || !matches!(place, Place::String(_));
        }
        let Some(after) = self.after else { return false };
        match place {
            Place::Markup => !self.content.is_empty() && !self.is_nested_braces(),
            Place::Comment => !self.is_block() && (self.is_padded() || self.is_name()),
            Place::Code => !self.is_block() && (self.is_padded() || self.is_operand()),
            // Scripts fill in names inside their own messages. They have no use for a bare name or a statement.
            Place::String(quote) => {
                let is_whole =
                    self.before.ends_with(char::from(quote)) && after.starts_with(char::from(quote));
                !self.is_block() && self.is_padded() && (is_whole || !self.is_name())
            }
            Place::ClientTemplate => false,
        }
    }

    fn sample(&self) -> &str {
        &self.content[..self.content.floor_char_boundary(SAMPLE)]
    }

    /// The content without the signs that templates put next to a delimiter, as in `{{-`, `{{{` and `<%=`.
    fn words(&self) -> &str {
        self.sample().trim_matches(|character: char| "=-+~{".contains(character))
    }

    fn is_padded(&self) -> bool {
        self.words().starts_with(char::is_whitespace) && self.words().ends_with(char::is_whitespace)
    }

    fn is_name(&self) -> bool {
        let name = self.words().trim();
        !name.is_empty()
            && name.chars().all(|character| character.is_alphanumeric() || "_.$".contains(character))
    }

    fn preceding(&self) -> Option<char> {
        self.before.trim_end_matches([' ', '\t']).chars().next_back()
    }

    /// Whether it stands where code needs a value, or at the start of a line, and begins as a variable does.
    fn is_operand(&self) -> bool {
        self.preceding().is_some_and(|sign| "=(,:[\n\r".contains(sign))
            && self
                .words()
                .trim_start()
                .starts_with(|first: char| first.is_alphabetic() || "_.$#".contains(first))
            && self.content.len() <= SAMPLE
    }

    /// Whether its braces may be those of statements, declarations or an object.
    fn is_block(&self) -> bool {
        let after_first_word = self.words().trim_start_matches(|character: char| {
            character.is_alphanumeric() || character.is_whitespace() || character == '-'
        });
        self.open.starts_with('{')
            && (self.words().contains([';', '{', '}'])
                || self.content.len() > SAMPLE
                || after_first_word.starts_with(':')
                || self.preceding() == Some(')'))
    }

    /// Whether its braces belong to a formula or to nested data, as in `{{1,2},{3,4}}` and `x^{{2}}`.
    fn is_nested_braces(&self) -> bool {
        let closes_early = self.sample().chars().find(|brace| matches!(brace, '{' | '}')) == Some('}');
        let is_formula = self.words().starts_with(|first: char| first == '\\' || first.is_ascii_digit());
        self.open.starts_with('{') && !self.is_padded() && (closes_early || is_formula)
    }
}

//! Says what a parser makes of a place in the source, since the same characters are a marker in one and not in another.

use std::ops::Range;

/// A stretch of the source that is content to a parser. What lies between stretches is its syntax.
pub struct Stretch {
    pub span: Range<usize>,
    pub kind: StretchKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StretchKind {
    Text,
    /// An attribute's value, with its quotes.
    Value,
    /// An attribute's value that is a script.
    Handler,
    Comment,
    /// The text of a script, a style sheet or the like.
    Code,
    /// Code whose element has a `type`, so that it need not be JavaScript or CSS.
    TypedCode,
}

impl StretchKind {
    /// For the text of an element.
    pub fn of_text(is_code: bool, has_type: bool) -> Self {
        match (is_code, has_type) {
            (false, _) => Self::Text,
            (true, false) => Self::Code,
            (true, true) => Self::TypedCode,
        }
    }

    /// For the value of this attribute. HTML gives every event handler a name that begins with `on`.
    pub fn of_value(name: &str, value: &str) -> Self {
        let begins = |text: &str, start: &str| {
            text.get(..start.len()).is_some_and(|text| text.eq_ignore_ascii_case(start))
        };
        let is_script =
            begins(name, "on") || begins(value.trim_start_matches([' ', '"', '\'']), "javascript:");
        if is_script { Self::Handler } else { Self::Value }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// In a tag but in none of its values, or in what a parser drops or makes a comment of, as it does of `<?`.
    Syntax,
    /// In text that ends at this offset.
    Text(usize),
    /// In an attribute's value that ends at this offset.
    Value(usize),
    Handler,
    Comment,
    Code,
    /// In a script or a style sheet, between two of this quote.
    String(u8),
    /// In markup that a script holds as data, whose markers the page itself fills in.
    ClientTemplate,
}

/// Answers for offsets that never decrease.
pub struct Places<'a> {
    text: &'a str,
    /// The stretches that do not end before the last offset.
    stretches: &'a [Stretch],
    code: Code,
}

impl<'a> Places<'a> {
    pub fn new(text: &'a str, stretches: &'a [Stretch]) -> Self {
        Self { text, stretches, code: Code::default() }
    }

    pub fn at(&mut self, offset: usize) -> Place {
        self.stretches =
            &self.stretches[self.stretches.partition_point(|stretch| stretch.span.end <= offset)..];
        let Some(stretch) = self.stretches.first().filter(|stretch| stretch.span.start <= offset) else {
            return Place::Syntax;
        };
        match stretch.kind {
            StretchKind::Text => Place::Text(stretch.span.end),
            StretchKind::Value => Place::Value(stretch.span.end),
            StretchKind::Handler => Place::Handler,
            StretchKind::Comment => Place::Comment,
            StretchKind::Code | StretchKind::TypedCode => self.code.place(self.text, stretch, offset),
        }
    }
}

/// Follows the quotes of one script or style sheet from one offset to the next.
#[derive(Default)]
struct Code {
    offset: usize,
    end: usize,
    quote: Option<u8>,
    is_escaped: bool,
    is_client_template: bool,
}

impl Code {
    fn place(&mut self, text: &str, stretch: &Stretch, offset: usize) -> Place {
        if self.end != stretch.span.end {
            let code = text[stretch.span.clone()].trim_start();
            let begins_here = code.len() == stretch.span.end - offset;
            let is_markup = begins_here || code.starts_with('<') && !code.starts_with("<!--");
            let is_client_template =
                stretch.kind == StretchKind::TypedCode && is_markup && code.contains("</");
            *self = Self {
                offset: stretch.span.start,
                end: stretch.span.end,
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

//! The standard's tokenizer, a token at a time rather than a byte at a time.
//! <https://html.spec.whatwg.org/multipage/parsing.html#tokenization>
//!
//! It finds where tokens start and end and notes whether they are already in normal form. It copies and
//! decodes nothing. A token that the input at hand leaves unfinished is resumed where the scan stopped.

#[cfg(test)]
mod html5lib;
mod markup;
pub mod quick;
pub mod raw_text;
pub mod scan;
mod text;

use normalizer_rules::tables::{Mode, Name};

use crate::budget::Tally;
use crate::event::{ATTRIBUTE_MEMORY, Class, Flags, Item, TagReader};
use crate::source::Input;

use scan::Scanner;

/// A start tag's attributes are in [`Tokenizer::tags`].
#[derive(Clone, Copy)]
pub struct Token {
    pub class: Class,
    pub name: Name,
    pub flags: Flags,
    /// Offsets in the input at hand.
    pub start: usize,
    pub end: usize,
}

impl Token {
    pub fn item(&self, input: &Input<'_>) -> Item<'static> {
        Item::new(self.name, self.flags, input.base + self.start, input.base + self.end)
    }
}

/// What is under way at `position`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Pending {
    /// Nothing, in the data state: the common case.
    #[default]
    Nothing,
    /// Text in any mode; `run` has the rest.
    Text,
    Tag,
    /// A comment or the like, scanned for this many bytes.
    Markup(usize),
    /// `<![CDATA[` was reported, and is a bogus comment unless the mode has been switched.
    Cdata,
}

#[derive(Default)]
pub struct Tokenizer {
    pub scanner: Scanner,
    /// Where the next token starts, in the input at hand.
    position: usize,
    pending: Pending,
    mode: Mode,
    run: text::Run,
    raw: raw_text::RawText,
    pub tags: TagReader,
    /// In [`Mode::XmlScript`], the end tag that ends it. Comments and CDATA sections do not.
    xml_script: Option<raw_text::RawText>,
    /// Of the bytes that XML wants before a closing `>`, those that the rest of the input lacks.
    missing_closers: Vec<u8>,
    /// How much whitespace may wait to learn whether its run is blank.
    blank_limit: Option<usize>,
}

impl Tokenizer {
    /// Forgets the document. Only the room of the window stays.
    #[inline(always)]
    pub fn renew(&mut self, blank_limit: usize) {
        *self = Self { scanner: self.scanner.renewed(), blank_limit: Some(blank_limit), ..Self::default() };
    }

    /// The input at hand has grown, after losing this many bytes at its start.
    pub fn refill(&mut self, dropped: usize) {
        self.position -= dropped;
        self.scanner.forget();
    }

    /// Reading a file into a string leaves its byte order mark there. `text` is the start of the input.
    pub fn skip_byte_order_mark(&mut self, text: &str) {
        if self.position == 0 && text.starts_with('\u{FEFF}') {
            self.position = '\u{FEFF}'.len_utf8();
        }
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        if self.pending != Pending::Tag {
            self.tags.attributes.clear();
        }
        tally.add(self.tags.attributes.len() * ATTRIBUTE_MEMORY);
        self.tags.tally(tally);
    }

    /// The names that the tokenizer still needs.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.xml_script.iter().chain([&self.raw]).map(|raw| raw.ended_by)
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// Whether a tag or comment is unfinished at `position`.
    pub fn is_in_markup(&self) -> bool {
        matches!(self.pending, Pending::Tag | Pending::Markup(_))
    }

    /// Reads the text of an element in another mode, up to the end tag of a name, which may be [`Name::NONE`].
    pub fn switch(&mut self, mode: Mode, element: Name, ended_by: Name) {
        if self.pending == Pending::Cdata {
            self.position += markup::CDATA.len();
        } else if self.pending != Pending::Nothing && !self.run.is_fresh() {
            // Rules asked for this in the middle of a run of text, where it would depend on the chunks.
            return;
        }
        if mode == Mode::XmlScript {
            self.xml_script = Some(raw_text::RawText::new(element, ended_by));
            return (self.mode, self.pending) = (Mode::Data, Pending::Text);
        }
        (self.mode, self.pending) = (mode, Pending::Text);
        self.raw = raw_text::RawText::new(element, ended_by);
    }

    /// Drops a newline if it comes next.
    pub fn skip_newline(&mut self) {
        if self.pending == Pending::Nothing || self.pending == Pending::Text && self.run.is_fresh() {
            (self.pending, self.run.skips_newline) = (Pending::Text, true);
        }
    }

    /// Whether the input ended in a script whose text would take an end tag for more text.
    pub fn is_double_escaped(&self) -> bool {
        self.mode == Mode::ScriptData && self.raw.is_double_escaped()
    }

    /// Like [`Self::next`], but most text is passed over, unread.
    #[cfg(feature = "encoding")]
    pub fn next_markup(&mut self, input: &mut Input<'_>) -> Option<Token> {
        if self.is_between_tokens() {
            let rest = &input.text.as_bytes()[self.position..];
            self.position += memchr::memchr(b'<', rest).unwrap_or(rest.len());
        }
        self.next(input)
    }

    /// The next token, or `None` when the input at hand holds no more.
    #[inline(never)]
    pub fn next(&mut self, input: &mut Input<'_>) -> Option<Token> {
        loop {
            let (bytes, before) = (input.text.as_bytes(), (self.position, self.pending));
            let token = match self.pending {
                Pending::Nothing => match self.opening(&bytes[self.position..], input)? {
                    markup::Opening::Text => self.text(input),
                    markup::Opening::Tag(class) => {
                        self.xml_script = None;
                        self.tags.begin(class);
                        return self.tag(input);
                    }
                    markup::Opening::Other => self.markup(input, 0),
                },
                Pending::Text => self.text(input),
                Pending::Tag => return self.tag(input),
                Pending::Markup(scanned) => self.markup(input, scanned),
                Pending::Cdata => self.markup(input, markup::CDATA.len()),
            };
            // Some input makes no token, such as `</>` or an element's empty raw text.
            if token.is_some() || before == (self.position, self.pending) {
                return token;
            }
        }
    }

    /// Goes on with the tag that the tag reader has begun.
    #[inline(never)]
    fn tag(&mut self, input: &mut Input<'_>) -> Option<Token> {
        let text = &input.text[self.position..];
        let (read, is_end) = (self.tags.read(text), text.starts_with("</"));
        if read.is_none() && !input.is_last {
            self.pending = Pending::Tag;
            return None;
        }
        self.pending = Pending::Nothing;
        let name = input.name(&text[1 + usize::from(is_end)..self.tags.name_end()]);
        let (class, (len, flags)) = match read {
            None => (Class::Cutoff, (text.len(), Flags::empty())),
            Some((len, flags)) if is_end => {
                (Class::End, (len, flags & Flags::VERBATIM.only_if(self.tags.attributes.is_empty())))
            }
            Some(read) => (Class::Start, read),
        };
        Some(self.token(class, name, flags, self.position + len))
    }

    fn token(&mut self, class: Class, name: Name, flags: Flags, end: usize) -> Token {
        Token { class, name, flags, start: std::mem::replace(&mut self.position, end), end }
    }
}

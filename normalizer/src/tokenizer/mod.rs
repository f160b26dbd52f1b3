//! The standard's tokenizer, a token at a time rather than a byte at a time.
//! <https://html.spec.whatwg.org/multipage/parsing.html#tokenization>
//!
//! It finds where tokens start and end and notes whether they are already in normal form. It copies and
//! decodes nothing. A token that the input at hand leaves unfinished is resumed where the scan stopped.

pub mod blocks;
pub mod decode;
#[cfg(test)]
mod html5lib;
#[cfg(test)]
mod levels;
pub mod markup;
pub mod names;
pub mod quick;
mod raw_text;
pub mod references;
pub mod scan;
pub mod tag;
mod text;

use fearless_simd::Level;
use normalizer_rules::tables::Mode;

use crate::input::Input;
use crate::item::{Class, Item, Name};
use crate::tally::Tally;
use scan::Scanner;
use tag::TagReader;
pub use text::LONGEST_ENTITY;

/// A start tag's attributes are in [`Tokenizer::tags`].
#[derive(Clone, Copy)]
pub struct Token {
    pub class: Class,
    pub name: Name,
    pub flags: u16,
    /// Offsets in the input at hand.
    pub start: usize,
    pub end: usize,
}

impl Token {
    #[inline(always)]
    pub fn item(&self, input: &Input<'_>) -> Item<'static> {
        Item::new(self.name, self.flags, input.base + self.start, input.base + self.end)
    }
}

/// What is under way at `position`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pending {
    /// Nothing, in the data state: the common case.
    Nothing,
    /// Text in any mode; `run` has the rest.
    Text,
    Tag,
    /// A comment or the like, scanned for this many bytes.
    Markup(usize),
    /// `<![CDATA[` was reported, and is a bogus comment unless the mode has been switched.
    Cdata,
}

pub struct Tokenizer {
    scanner: Scanner,
    /// Where the next token starts, in the input at hand.
    position: usize,
    pending: Pending,
    mode: Mode,
    run: text::Run,
    raw: raw_text::RawText,
    pub tags: TagReader,
    /// In [`Mode::XmlScript`], the end tag that ends it. Comments and CDATA sections do not.
    xml_script: Option<raw_text::RawText>,
    /// Those of XML's bytes before a closing `>` that the rest of the input lacks.
    missing_closers: Vec<u8>,
    /// How much whitespace may wait to learn whether its run is blank.
    blank_limit: usize,
}

impl Default for Tokenizer {
    fn default() -> Self {
        Self::new(Level::new())
    }
}

impl Tokenizer {
    pub fn new(level: Level) -> Self {
        Self {
            scanner: Scanner::new(level),
            position: 0,
            pending: Pending::Nothing,
            mode: Mode::Data,
            run: text::Run::default(),
            raw: raw_text::RawText::default(),
            tags: TagReader::default(),
            xml_script: None,
            missing_closers: Vec::new(),
            blank_limit: usize::MAX,
        }
    }

    pub fn reset(&mut self, blank_limit: usize) {
        (self.position, self.pending, self.mode, self.blank_limit) =
            (0, Pending::Nothing, Mode::Data, blank_limit);
        self.run = text::Run::default();
        self.raw.reset(Name::NONE, None);
        self.xml_script = None;
        self.missing_closers.clear();
    }

    /// The input at hand has grown, after losing this many bytes at its start.
    #[inline]
    pub fn refill(&mut self, dropped: usize) {
        self.position -= dropped;
        self.scanner.forget();
    }

    /// Reading a file into a string leaves its byte order mark there. `text` is the start of the input.
    #[inline]
    pub fn skip_byte_order_mark(&mut self, text: &str) {
        if self.position == 0 && text.starts_with('\u{FEFF}') {
            self.position = '\u{FEFF}'.len_utf8();
        }
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        if self.pending != Pending::Tag {
            self.tags.attributes.clear();
        }
        tally.add(self.tags.attributes.len() * tag::ATTRIBUTE_MEMORY);
        self.tags.tally(tally);
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// Whether a tag or comment is unfinished at `position`.
    pub fn is_in_markup(&self) -> bool {
        matches!(self.pending, Pending::Tag | Pending::Markup(_))
    }

    /// Reads the text of an element in another mode, up to the end tag of this name, if there is one.
    pub fn switch(&mut self, mode: Mode, element: Name, end_tag: Option<&str>) {
        if self.pending == Pending::Cdata {
            self.position += markup::CDATA.len();
        } else if self.pending != Pending::Nothing && !self.run.is_fresh() {
            // Rules asked for this in the middle of a run of text, where it would depend on the chunks.
            return;
        }
        if mode == Mode::XmlScript {
            self.xml_script.get_or_insert_default().reset(element, end_tag);
            return (self.mode, self.pending) = (Mode::Data, Pending::Text);
        }
        (self.mode, self.pending) = (mode, Pending::Text);
        self.raw.reset(element, end_tag);
    }

    /// An element's raw text is often empty. Skipping that here leaves its end tag to the quick loop.
    pub fn skip_empty_text(&mut self, text: &str) {
        let is_raw =
            matches!(self.mode, Mode::Rcdata | Mode::Rawtext | Mode::ScriptData) && self.run.is_fresh();
        if is_raw && self.raw.is_end_tag(&text.as_bytes()[self.position..], false) == Some(true) {
            (self.mode, self.pending, self.run) = (Mode::Data, Pending::Nothing, text::Run::default());
        }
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

    /// The next token, or `None` when the input at hand holds no more.
    #[inline(never)]
    pub fn next(&mut self, input: &mut Input<'_>) -> Option<Token> {
        loop {
            let (bytes, before) = (input.text.as_bytes(), (self.position, self.pending));
            let token = match self.pending {
                Pending::Nothing => match self.opening(&bytes[self.position..], input.is_last)? {
                    markup::Opening::Text => self.text(input),
                    markup::Opening::Tag(class) => {
                        self.xml_script = None;
                        return self.tag(input, class);
                    }
                    markup::Opening::Other => self.markup(input, 0),
                },
                Pending::Text => self.text(input),
                Pending::Tag => return self.resume_tag(input),
                Pending::Markup(scanned) => self.markup(input, scanned),
                Pending::Cdata => self.markup(input, markup::CDATA.len()),
            };
            // Some input makes no token, such as `</>` or an element's empty raw text.
            if token.is_some() || before == (self.position, self.pending) {
                return token;
            }
        }
    }

    fn token(&mut self, class: Class, name: Name, flags: u16, end: usize) -> Token {
        Token { class, name, flags, start: std::mem::replace(&mut self.position, end), end }
    }
}

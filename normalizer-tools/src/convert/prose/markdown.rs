//! Writes a paragraph, heading or cell as Markdown. A character is escaped only where it could be read as syntax.

use std::iter::repeat_n;
use std::ops::Range;

use super::inline::{Inline, Mark};
use crate::convert::byte_set::ByteSet;
use crate::sight::Kind;

#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    Paragraph,
    Heading,
    Cell,
}

static IN_TEXT: ByteSet = ByteSet::new(b"\n\\`*_~[]<&!|#", 0);
static IN_QUOTED: ByteSet = ByteSet::new(b"\\&|\"<>()", 0);
static ENDS_ADDRESS: ByteSet = ByteSet::new(b"()\x7F ", b' ');

struct Escaper<'a> {
    inline: &'a Inline,
    out: &'a mut String,
    place: Setting,
    /// How many links and images are open.
    brackets: usize,
    /// The offset of the character that would make the current line begin a block.
    block_start: Option<usize>,
    /// One bit for each ASCII character: whether the question of [`Self::is_repeated`] is settled, and its answer.
    asked: u128,
    repeated: u128,
}

pub fn write(inline: &Inline, place: Setting, out: &mut String) {
    let (text, marks) = (&*inline.text, &*inline.marks);
    let delimiters = marks.iter().filter_map(|mark| mark.delimiter).fold(0, |bits, byte| bits | 1 << byte);
    // A backtick could pair with one in code or in an address.
    let repeated = delimiters | u128::from(!marks.is_empty()) << b'`';
    let mut escaper =
        Escaper { inline, out, place, brackets: 0, block_start: None, asked: repeated, repeated };
    let mut marks = marks.iter().filter(|mark| !mark.is_emphasis() || mark.delimiter.is_some()).peekable();
    if place == Setting::Paragraph && marks.peek().is_none_or(|first| first.at > 0) {
        escaper.block_start = block_start(text, 0);
    }
    let mut written = 0;
    while let Some(mark) = marks.next() {
        escaper.text(written..mark.at, Some(mark));
        written = mark.at;
        let content = marks.peek().map_or("", |next| &text[mark.at..next.at]);
        let is_plain_link =
            mark.kind == Kind::Link && marks.peek().is_some_and(|next| next.kind == Kind::Link);
        match (mark.kind, mark.is_start) {
            (Kind::Code, _) => {
                // Spans touch where emphasis between them was left out, and their backticks would run together.
                while let Some(end) = marks.next() {
                    written = end.at;
                    if marks.next_if(|next| next.kind == Kind::Code && next.at == end.at).is_none() {
                        break;
                    }
                }
                escaper.code(&text[mark.at..written]);
            }
            (Kind::Link, true) if is_plain_link && is_autolink(inline.target(mark), content) => {
                escaper.out.extend(["<", content, ">"]);
                written = marks.next().map_or(written, |end| end.at);
            }
            _ => escaper.mark(mark),
        }
    }
    escaper.text(written..text.len(), None);
}

impl Escaper<'_> {
    fn mark(&mut self, mark: &Mark) {
        if let Some(delimiter) = mark.delimiter {
            self.out.extend(repeat_n(char::from(delimiter), if mark.kind == Kind::Emphasis { 1 } else { 2 }));
        } else if mark.is_start {
            self.brackets += 1;
            self.out.push_str(if mark.kind == Kind::Image { "![" } else { "[" });
        } else {
            self.brackets -= 1;
            let [address, title] = self.inline.target(mark);
            self.out.push_str("](");
            self.address(address);
            if !title.is_empty() {
                self.out.push_str(if address.is_empty() { "<> \"" } else { " \"" });
                self.quoted(title, |byte| byte == b'"');
                self.out.push('"');
            }
            self.out.push(')');
        }
    }

    fn address(&mut self, address: &str) {
        if ENDS_ADDRESS.find(address, 0).is_none() {
            return self.quoted(address, |byte| byte == b'<');
        }
        let depth = address.bytes().try_fold(0_u8, |depth, byte| match byte {
            b'(' => Some(depth + 1).filter(|depth| *depth <= 3),
            b')' => depth.checked_sub(1),
            _ => Some(depth),
        });
        if address.contains(|character: char| character == ' ' || character.is_ascii_control()) {
            self.out.push('<');
            self.quoted(address, |byte| matches!(byte, b'<' | b'>'));
            self.out.push('>');
        } else {
            self.quoted(address, |byte| byte == b'<' || depth != Some(0) && matches!(byte, b'(' | b')'));
        }
    }

    /// Writes an address or a title, in which backslashes and references are read.
    fn quoted(&mut self, text: &str, is_special: impl Fn(u8) -> bool) {
        let mut written = 0;
        for at in IN_QUOTED.find_all(text) {
            let byte = text.as_bytes()[at];
            let is_reference = byte == b'&' && begins_reference(&text[at + 1..]);
            if byte == b'\\'
                || is_reference
                || byte == b'|' && self.place == Setting::Cell
                || is_special(byte)
            {
                self.out.extend([&text[written..at], "\\"]);
                written = at;
            }
        }
        self.out.push_str(&text[written..]);
    }

    fn code(&mut self, code: &str) {
        // Nothing escapes a bracket in code, and with a colon it would make a link the definition of one.
        match code.find("]:").filter(|_| self.brackets > 0) {
            Some(at) => {
                self.code_span(&code[..=at]);
                self.out.push(':');
                self.code_span(&code[at + "]:".len()..]);
            }
            None => self.code_span(code),
        }
    }

    fn code_span(&mut self, code: &str) {
        if code.is_empty() {
            return;
        }
        let fence = || repeat_n('`', longest_backticks(code) + 1);
        let would_be_trimmed = code.starts_with(' ') && code.ends_with(' ') && !code.trim_ascii().is_empty();
        let padding = if code.starts_with('`') || code.ends_with('`') || would_be_trimmed { " " } else { "" };
        self.out.extend(fence());
        match self.place {
            Setting::Cell => self.out.extend([padding, &code.replace('|', "\\|"), padding]),
            _ => self.out.extend([padding, code, padding]),
        }
        self.out.extend(fence());
    }

    /// Writes the text between two marks.
    fn text(&mut self, range: Range<usize>, next_mark: Option<&Mark>) {
        let (text, mut written) = (&*self.inline.text, range.start);
        let (mut next, mut special) = (range.start, IN_TEXT.find(&text[..range.end], range.start));
        loop {
            if special.is_some_and(|at| at < next) {
                special = IN_TEXT.find(&text[..range.end], next);
            }
            let block_start_ahead = self.block_start.filter(|at| (next..range.end).contains(at));
            let Some(at) = special.into_iter().chain(block_start_ahead).min() else { break };
            let byte = text.as_bytes()[at];
            next = at + 1;
            let piece = &text[range.clone()];
            let (before, after) = (&piece[..at - range.start], &piece[at + 1 - range.start..]);
            let insertion = match byte {
                b'\n' => {
                    self.block_start = block_start(text, at + 1).filter(|_| !after.is_empty());
                    "  "
                }
                _ if self.block_start == Some(at) || self.is_syntax(at, before, after, next_mark) => "\\",
                _ => continue,
            };
            self.out.extend([&text[written..at], insertion]);
            written = at;
        }
        self.out.push_str(&text[written..range.end]);
    }

    /// `before` and `after` are the text around the character, as far as the nearest marks.
    fn is_syntax(&mut self, at: usize, before: &str, after: &str, next_mark: Option<&Mark>) -> bool {
        let text = &*self.inline.text;
        let (byte, rest) = (text.as_bytes()[at], &text[at + 1..]);
        let is_between = |test: fn(char) -> bool| before.ends_with(test) && after.starts_with(test);
        match byte {
            b'\\' => after.chars().next().is_none_or(|next| next.is_ascii_punctuation() || next == '\n'),
            b'_' if is_between(|side| side.is_ascii_alphanumeric() || side.is_lowercase()) => false,
            b'*' | b'_' | b'~' if is_between(|side| side == ' ') => false,
            b'*' | b'_' | b'~' | b'`' => self.is_repeated(byte, rest),
            b'[' => self.brackets > 0 || before.is_empty() && rest.starts_with('^'),
            b']' => self.brackets > 0 || rest.starts_with('('),
            b'<' => {
                let begins_tag = |next: char| next.is_ascii_alphabetic() || matches!(next, '/' | '!' | '?');
                rest.starts_with(begins_tag) || !after.starts_with(' ') && self.is_repeated(b'@', rest)
            }
            b'&' => begins_reference(after),
            b'!' => {
                after.is_empty() && next_mark.is_some_and(|next| next.kind == Kind::Link && next.is_start)
            }
            b'|' => self.place == Setting::Cell,
            b'#' => {
                self.place == Setting::Heading
                    && (at == 0 || before.ends_with(' '))
                    && rest.bytes().all(|byte| byte == b'#')
            }
            _ => false,
        }
    }

    /// Whether the text has this character after the first place that asks. One alone pairs with nothing.
    fn is_repeated(&mut self, byte: u8, rest: &str) -> bool {
        let bit = 1 << byte;
        if self.asked & bit == 0 && rest.as_bytes().contains(&byte) {
            self.repeated |= bit;
        }
        self.asked |= bit;
        self.repeated & bit != 0
    }
}

/// The offset of the character to escape, if the line from `start` on would begin a block or underline the last.
fn block_start(text: &str, start: usize) -> Option<usize> {
    let line = &text.as_bytes()[start..];
    let ends_word = |at: usize| line.get(at).is_none_or(|byte| matches!(byte, b' ' | b'\n'));
    let count = |test: fn(&u8) -> bool| line.iter().take_while(|byte| test(byte)).count();
    let is_all = |test| line.get(count(test)).is_none_or(|byte| *byte == b'\n');
    let is_block = match line.first()? {
        b'>' => true,
        b'#' => ends_word(count(|byte| *byte == b'#')),
        b'-' | b'+' | b'*' if ends_word(1) => true,
        b'-' | b'=' | b'|' | b':' => is_all(|byte| b"-=|: ".contains(byte)),
        b'[' if matches!(line, [_, b' ' | b'x' | b'X', b']', ..]) => ends_word(3),
        b'[' => start == 0 && text.contains("]:"),
        b'0'..=b'9' => {
            let digits = count(u8::is_ascii_digit);
            let is_item =
                digits <= 9 && matches!(line.get(digits), Some(b'.' | b')')) && ends_word(digits + 1);
            return is_item.then_some(start + digits);
        }
        _ => false,
    };
    is_block.then_some(start)
}

/// Whether this, after an `&`, has the form of a character reference.
fn begins_reference(text: &str) -> bool {
    let name = text.strip_prefix('#').unwrap_or(text);
    let length = name.bytes().take_while(u8::is_ascii_alphanumeric).count();
    length > 0 && name[length..].starts_with(';')
}

fn is_autolink([address, title]: [&str; 2], content: &str) -> bool {
    address == content
        && title.is_empty()
        && (address.starts_with("https://") || address.starts_with("http://"))
        && address.bytes().all(|byte| byte.is_ascii_graphic() && !b"<>|&\\`".contains(&byte))
}

pub fn longest_backticks(code: &str) -> usize {
    let runs = memchr::memchr_iter(b'`', code.as_bytes()).scan((0, 0), |(end, length), at| {
        (*length, *end) = (if at == *end { *length + 1 } else { 1 }, at + 1);
        Some(*length)
    });
    runs.max().unwrap_or(0)
}

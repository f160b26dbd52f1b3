//! Lines, columns and snippets, in time that does not depend on the length of a line.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::printable::printable;

/// How many characters a snippet shows before the span, and from its start on.
const BEFORE: usize = 40;
const AFTER: usize = 70;

/// Turns byte offsets into lines and columns. Each call costs the distance from the one before, so offsets
/// should not go down.
pub struct Positions<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
    column: usize,
}

impl<'a> Positions<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line: 1, column: 1 }
    }

    /// Both count from 1. A column is a character, and a line ends with LF, CRLF or CR, as in HTML.
    pub fn at(&mut self, offset: usize) -> (usize, usize) {
        let offset = self.text.floor_char_boundary(offset);
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        let bytes = self.text.as_bytes();
        let mut line_start = self.offset;
        for end in memchr::memchr2_iter(b'\n', b'\r', &bytes[self.offset..offset]).map(|at| self.offset + at)
        {
            if !bytes[end..].starts_with(b"\r\n") {
                (self.line, self.column, line_start) = (self.line + 1, 1, end + 1);
            }
        }
        self.column += self.text[line_start..offset].chars().count();
        self.offset = offset;
        (self.line, self.column)
    }
}

/// The part of a line around the start of a span.
pub struct Snippet<'a> {
    before: &'a str,
    marked: &'a str,
    after: &'a str,
    /// Whether the line goes on to the left, and to the right.
    is_cut: (bool, bool),
}

impl<'a> Snippet<'a> {
    pub fn new(text: &'a str, span: Range<usize>) -> Self {
        let (left, right) = text.split_at(text.floor_char_boundary(span.start));
        let in_line = |character: &char| !matches!(character, '\n' | '\r');
        let back: usize = left.chars().rev().take(BEFORE).take_while(in_line).map(char::len_utf8).sum();
        let ahead: usize = right.chars().take(AFTER).take_while(in_line).map(char::len_utf8).sum();
        let (earlier, before) = left.split_at(left.len() - back);
        let (shown, later) = right.split_at(ahead);
        let (marked, after) = shown.split_at(shown.floor_char_boundary(span.len()));
        let is_cut = (earlier.chars().next_back(), later.chars().next());
        Self {
            before,
            marked,
            after,
            is_cut: (is_cut.0.is_some_and(|c| in_line(&c)), is_cut.1.is_some_and(|c| in_line(&c))),
        }
    }

    /// The source as it is.
    pub fn source(&self) -> String {
        [self.before, self.marked, self.after].concat()
    }

    /// The line for a terminal, and the carets that go under it.
    pub fn underlined(&self) -> (String, String) {
        let show = |part: &str| printable(&part.replace('\t', " ")).into_owned();
        let ellipsis = |is_cut| if is_cut { "..." } else { "" };
        let (before, marked) = (ellipsis(self.is_cut.0).to_owned() + &show(self.before), show(self.marked));
        let carets = " ".repeat(before.width()) + &"^".repeat(marked.width().max(1));
        (before + &marked + &show(self.after) + ellipsis(self.is_cut.1), carets)
    }
}

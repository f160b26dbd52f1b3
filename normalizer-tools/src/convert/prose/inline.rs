//! Gathers the text of one paragraph, heading or cell, with marks where links, code and emphasis begin and end.
//!
//! A mark is set only once there is something to put in it, so white space stays outside and nothing is empty.

use std::ops::Range;

use crate::sight::Kind;

/// Deeper links and emphasis are left out. Each block repeats those that are open.
const MAX_OPEN: usize = 8;

#[derive(Clone)]
pub struct Mark {
    /// An offset in the text.
    pub at: usize,
    pub kind: Kind,
    pub is_start: bool,
    /// The character that emphasis is written with; `None` if Markdown cannot express it there.
    pub delimiter: Option<u8>,
    /// A link's or an image's address and title, in [`Inline::targets`].
    pub target: [Range<usize>; 2],
}

impl Mark {
    pub fn is_emphasis(&self) -> bool {
        matches!(self.kind, Kind::Strong | Kind::Emphasis | Kind::Struck)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    Space,
    Line,
}

#[derive(Default)]
pub struct Inline {
    /// A newline in it is a hard break.
    pub text: String,
    pub marks: Vec<Mark>,
    pub targets: String,
    pub gap: Gap,
    /// The open elements, of which the first `started` have their start among the marks.
    open: Vec<Mark>,
    started: usize,
    /// The innermost link has had content, be it in an earlier block.
    link_has_content: bool,
}

impl Inline {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.marks.is_empty()
    }

    pub fn target(&self, mark: &Mark) -> [&str; 2] {
        mark.target.clone().map(|range| &self.targets[range])
    }

    pub fn widen(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    fn mark(&mut self, kind: Kind, target: [&str; 2]) -> Mark {
        let target = target.map(|string| {
            self.targets.push_str(string);
            self.targets.len() - string.len()..self.targets.len()
        });
        Mark { at: 0, kind, is_start: true, delimiter: None, target }
    }

    fn set(&mut self, mark: Mark, is_start: bool) {
        self.marks.push(Mark { at: self.text.len(), is_start, ..mark });
    }

    /// Returns whether the element counts, and so has to be closed.
    pub fn open(&mut self, kind: Kind, target: [&str; 2]) -> bool {
        let outer = self.open.iter().position(|open| open.kind == kind);
        match (kind, outer) {
            (Kind::Struck, Some(_)) => return false,
            // Links do not nest, so the inner one ends the outer.
            (Kind::Link, Some(outer)) => {
                self.end_marks(outer);
                self.open[outer].kind = Kind::Inline;
            }
            _ => {}
        }
        let has_room = self.open.len() < MAX_OPEN * if kind == Kind::Link { 2 } else { 1 };
        if has_room {
            let mark = self.mark(kind, target);
            self.open.push(mark);
            self.link_has_content &= kind != Kind::Link;
        }
        has_room
    }

    /// With `keeps_empty_link`, a link without content stays unless it leads within the page.
    pub fn close(&mut self, keeps_empty_link: bool) {
        let Some(mark) = self.open.last() else { return };
        if keeps_empty_link
            && mark.kind == Kind::Link
            && !self.link_has_content
            && !self.target(mark)[0].starts_with('#')
        {
            self.begin_content();
        }
        self.end_marks(self.open.len() - 1);
        self.open.pop();
    }

    /// Sets the ends of all the started elements but the outermost `kept`.
    pub fn end_marks(&mut self, kept: usize) {
        while self.started > kept {
            self.started -= 1;
            let mark = self.open[self.started].clone();
            if mark.kind != Kind::Inline {
                self.set(mark, false);
            }
        }
    }

    /// Takes back the end of an element of this kind, if that is the last thing, so that it goes on.
    fn resume(&mut self, kind: Kind) -> bool {
        let is_last = |last: &mut Mark| last.kind == kind && !last.is_start && last.at == self.text.len();
        self.marks.pop_if(is_last).is_some()
    }

    #[inline]
    fn begin_content(&mut self) {
        match std::mem::take(&mut self.gap) {
            Gap::None => {}
            _ if self.is_empty() => {}
            Gap::Space => self.text.push(' '),
            Gap::Line => self.text.push('\n'),
        }
        while let Some(mark) = self.open.get(self.started).cloned() {
            self.started += 1;
            if mark.kind == Kind::Link || mark.is_emphasis() && !self.resume(mark.kind) {
                self.set(mark, true);
            }
        }
        self.link_has_content = true;
    }

    /// Adds text whose white space is collapsed already.
    #[inline]
    pub fn push(&mut self, text: &str) {
        let rest = text.strip_prefix(' ').inspect(|_| self.widen(Gap::Space)).unwrap_or(text);
        let words = rest.strip_suffix(' ').unwrap_or(rest);
        if !words.is_empty() {
            self.begin_content();
            self.text.push_str(words);
        }
        if words.len() < rest.len() {
            self.widen(Gap::Space);
        }
    }

    /// Adds code, which has no line break.
    pub fn push_code(&mut self, code: &str) {
        self.begin_content();
        let mark = self.mark(Kind::Code, [""; 2]);
        if !self.resume(Kind::Code) {
            self.set(mark.clone(), true);
        }
        self.text.push_str(code);
        self.set(mark, false);
    }

    pub fn push_image(&mut self, target: [&str; 2], alt: &str) {
        self.begin_content();
        let mark = self.mark(Kind::Image, target);
        self.set(mark.clone(), true);
        self.text.push_str(alt);
        self.set(mark, false);
    }

    /// Forgets what has been written. The open elements begin anew with the next content.
    pub fn clear(&mut self) {
        self.text.clear();
        self.marks.clear();
        self.targets.truncate(self.open.last().map_or(0, |open| open.target[1].end));
        (self.gap, self.started) = (Gap::None, 0);
    }

    /// Writes it as plain text: a link's address after its words, and an image's `alt` in brackets.
    pub fn write_plain(&self, out: &mut String) {
        let (mut written, mut link_start) = (0, 0);
        for mark in &self.marks {
            out.push_str(&self.text[written..mark.at]);
            written = mark.at;
            match (mark.kind, mark.is_start) {
                (Kind::Image, is_start) => out.push(if is_start { '[' } else { ']' }),
                (Kind::Link, true) => link_start = mark.at,
                (Kind::Link, false) => {
                    let [address, _] = self.target(mark);
                    if tells_more(address, &self.text[link_start..mark.at]) {
                        out.extend([" (", address, ")"]);
                    }
                }
                _ => {}
            }
        }
        out.push_str(&self.text[written..]);
    }
}

/// Whether an address is of use to someone who has read the link's words.
fn tells_more(address: &str, words: &str) -> bool {
    let bare = address.strip_prefix("mailto:").unwrap_or(address).trim_end_matches('/');
    !address.is_empty()
        && !address.starts_with('#')
        && !address.starts_with("javascript:")
        && bare != words.trim_end_matches('/')
}

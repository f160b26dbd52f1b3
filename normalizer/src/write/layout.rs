//! The pretty and compact layouts: a stage that changes whitespace on its way to a writer.
//!
//! Whitespace that touches a block's tag does not show, so it is dropped or replaced by a new line. Any other
//! run of it may show, so it is only shortened. Neither choice looks at the whitespace that an earlier pass
//! chose, which makes both layouts fixed points.

use std::collections::VecDeque;
use std::ops::Range;

use normalizer_rules::tables::{Meanings, Name, Role, Status};

use super::words::{self, Space};
use super::{Buffer, Layout, Serializer};
use crate::event::{Class, Consumer, Flags, Item, Usage};
use crate::source::Input;

/// A new line at the deepest indentation. Without a deepest, output would be quadratic in the depth.
const LINE: &str = "\n                                                                                ";
const INDENT: usize = 2;
/// How much output may wait to learn whether a newline can be a space.
const REACH: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Display {
    /// Whitespace next to its tags does not show.
    Block,
    /// Whitespace next to its tags may show. This is the safe answer when in doubt.
    Inline,
    /// It shows nothing, so its neighbours touch.
    None,
}

/// An element's display, and whether its content has to stay as it is.
#[inline]
fn display_of(input: &Input<'_>, tag: &Item<'_>) -> (Display, bool) {
    let is = |role| tag.name.is(role);
    let moving =
        Meanings::OUT_OF_FLOW | if is(Role::Floats) { Meanings::ALIGNED_ASIDE } else { Meanings::empty() };
    let meanings = tag.meanings(input, moving | Meanings::MAY_SHOW_SPACES);
    let display = match () {
        () if meanings.intersects(moving) => Display::Inline,
        () if is(Role::OwnLine) => Display::Block,
        () if is(Role::HeadContent) && !is(Role::RawTextIfScripting) => Display::None,
        () => Display::Inline,
    };
    (display, is(Role::KeepsLayout) || meanings.contains(Meanings::MAY_SHOW_SPACES))
}

/// What was written last.
#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Nothing,
    BlockStart,
    /// A block's end tag, or something unseen after a block's tag.
    BlockEnd,
    Inline,
}

#[derive(Clone, Copy)]
struct OpenElement {
    display: Display,
    is_root: bool,
    is_head: bool,
}

pub struct Laid<W> {
    out: W,
    is_pretty: bool,
    open: Vec<OpenElement>,
    /// How many elements are open in and with the one whose content is kept.
    kept: usize,
    /// How many of the open elements have a block in them, and so their end tag on a new line.
    broken: usize,
    edge: Edge,
    /// The whitespace that has come since the edge.
    space: Space,
    /// The last character of text makes a newline after it differ from a space.
    is_delicate: bool,
    /// The positions of newlines that become spaces unless the next character of text is delicate.
    undecided: VecDeque<usize>,
    /// Whitespace at the ends of the output does not show.
    is_in_block: bool,
}

impl<W: Serializer> Laid<W> {
    pub fn new(out: W, layout: Layout) -> Self {
        Self {
            out,
            is_pretty: layout == Layout::Pretty,
            open: Vec::new(),
            kept: 0,
            broken: 0,
            edge: Edge::Nothing,
            space: Space::None,
            is_delicate: false,
            undecided: VecDeque::new(),
            is_in_block: true,
        }
    }

    fn new_line(&mut self, input: &Input<'_>) {
        self.out.insert(input, &LINE[..LINE.len().min(1 + self.open.len() * INDENT)]);
    }

    /// What comes next touches a block's tag, or is one.
    fn separate(&mut self, input: &Input<'_>, breaks: bool) {
        self.decide(input, false);
        (self.space, self.is_delicate) = (Space::None, false);
        if self.is_pretty && breaks && self.edge != Edge::Nothing {
            self.new_line(input);
            self.broken = self.open.len();
        }
    }

    /// What comes next flows with text.
    fn flow(&mut self, input: &Input<'_>) {
        match (self.edge, std::mem::take(&mut self.space)) {
            (Edge::Inline, Space::None) => {}
            (Edge::Inline, Space::Blank) => drop(self.out.insert(input, " ")),
            (Edge::Inline, Space::Newline) if self.is_pretty => self.new_line(input),
            (Edge::Inline, Space::Newline) => {
                let newline = self.out.insert(input, "\n").start;
                self.undecided.extend((!self.is_delicate).then_some(newline));
            }
            (edge, _) => self.separate(input, edge == Edge::BlockEnd),
        }
        self.edge = Edge::Inline;
    }

    #[inline(always)]
    fn decide(&mut self, input: &Input<'_>, is_delicate: bool) {
        if !self.undecided.is_empty() {
            self.forget_distant(input);
            while let Some(at) = self.undecided.pop_front() {
                if !is_delicate {
                    self.out.buffer().make_space(at);
                }
            }
        }
    }

    fn forget_distant(&mut self, input: &Input<'_>) {
        self.out.pause(input);
        let position = self.out.buffer().position();
        while self.undecided.pop_front_if(|at| position - *at > REACH).is_some() {}
    }

    /// Makes room for the first tag of a node.
    fn place(&mut self, input: &Input<'_>, display: Display) {
        if display == Display::Block || display == Display::None && self.edge != Edge::Inline {
            self.separate(input, true);
            self.edge = if display == Display::Block { Edge::BlockStart } else { Edge::BlockEnd };
        } else {
            self.flow(input);
        }
    }

    fn start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if self.kept > 0 {
            self.kept += 1;
            return self.out.event(input, Class::Start, tag);
        }
        let is = |role| tag.name.is(role);
        let (mut display, is_kept) = display_of(input, &tag);
        let (is_root, parent) = (is(Role::Root), self.open.last().copied());
        let is_body = parent.is_some_and(|parent| parent.is_root) && is(Role::OwnLine) && !is(Role::Head);
        let is_head = parent.is_none_or(|parent| parent.is_root) && is(Role::Head);
        let is_in_head = parent.is_some_and(|parent| parent.is_head) && is(Role::HeadContent);
        // Whitespace next to these never shows, whatever their attributes.
        if is_root || is_head || is_body || is_in_head {
            display = Display::Block;
        }
        self.place(input, display);
        if is(Role::NoEndTag) || is_kept && display != Display::None {
            self.decide(input, false);
        }
        self.open.push(OpenElement { display, is_root, is_head });
        // A parser moves whitespace from after the body into it, so the rest of the document is kept with it.
        let stays_kept = is_kept && (is_root || is_body) && !is(Role::KeepsLayout);
        self.kept = if stays_kept { self.open.len() + 1 } else { usize::from(is_kept) };
        self.out.event(input, Class::Start, tag);
    }

    fn end(&mut self, input: &Input<'_>, tag: Item<'_>) {
        let was_kept = self.kept > 0;
        self.kept -= usize::from(was_kept);
        if self.kept == 0
            && let Some(OpenElement { display, .. }) = self.open.pop()
        {
            if display == Display::Block {
                self.separate(input, self.broken > self.open.len());
                self.edge = Edge::BlockEnd;
            } else if !was_kept && !tag.name.is(Role::NoEndTag) {
                self.flow(input);
            }
            self.broken = self.broken.min(self.open.len());
        }
        self.out.event(input, Class::End, tag);
    }

    fn text(&mut self, input: &Input<'_>, text: Item<'_>) {
        if self.kept > 0 {
            return self.out.event(input, Class::Text, text);
        }
        let ((bytes, start, end), reading) = (text.bytes(input), text.reading());
        let (source, mut at) = (&bytes[start..end], 0);
        loop {
            at += words::read_space(&source[at..], reading, &mut self.space);
            if at == source.len() {
                return;
            }
            let words = &bytes[start + at..words::end(bytes, start + at, end, reading)];
            self.flow(input);
            if !self.is_pretty {
                self.decide(input, words::starts_delicate(words, reading));
                self.is_delicate = words::ends_delicate(words, reading, text.has(Flags::VERBATIM));
            }
            self.out.event(input, Class::Text, text.slice(at, at + words.len()));
            at += words.len();
        }
    }

    fn other(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        if class == Class::Prolog {
            // A layout has whitespace of its own, and only XHTML has a declaration.
            if !item.source(input).starts_with('<') || !input.flags.contains(Status::STAYS_XML) {
                return;
            }
            self.place(input, Display::None);
        } else if class == Class::LateAttributes {
            // Late attributes move what has been written.
            self.decide(input, false);
        } else if self.kept == 0 {
            self.place(input, Display::None);
        }
        self.out.event(input, class, item);
    }
}

impl<W: Serializer> Consumer for Laid<W> {
    fn begin(&mut self, input: &Input<'_>, context: Option<Name>) {
        if let Some(name) = context {
            let (display, is_kept) = display_of(input, &Item::implied(name, 0));
            (self.is_in_block, self.kept) = (display == Display::Block, usize::from(is_kept));
            self.edge = if self.is_in_block { Edge::Nothing } else { Edge::Inline };
        }
        self.out.begin(input, context);
    }

    #[inline(always)]
    fn event(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        match class {
            Class::Start => self.start(input, item),
            Class::End => self.end(input, item),
            Class::Text => self.text(input, item),
            _ => self.other(input, class, item),
        }
    }

    fn pause(&mut self, input: &Input<'_>) {
        self.forget_distant(input);
        self.out.buffer().space_held_from = self.undecided.front().copied();
    }

    fn finish(&mut self, input: &Input<'_>) {
        if !self.is_in_block && self.edge == Edge::Inline {
            self.flow(input);
        }
        self.decide(input, false);
        self.out.finish(input);
    }

    fn usage(&self) -> Usage {
        self.out.usage()
    }
}

impl<W: Serializer> Serializer for Laid<W> {
    fn buffer(&mut self) -> &mut Buffer {
        self.out.buffer()
    }

    fn insert(&mut self, input: &Input<'_>, markup: &str) -> Range<usize> {
        self.out.insert(input, markup)
    }

    /// The declaration has a line of its own, which goes with it.
    fn declare(&mut self, input: &Input<'_>) -> Range<usize> {
        if !self.is_pretty || self.kept > 0 {
            return self.out.declare(input);
        }
        if self.edge == Edge::Nothing {
            return self.out.declare(input).start..self.out.insert(input, "\n").end;
        }
        let start = self.out.insert(input, "").start;
        self.place(input, Display::None);
        let (indented, declaration) = (self.out.buffer().position(), self.out.declare(input));
        (if declaration.start == indented { start } else { declaration.start })..declaration.end
    }
}

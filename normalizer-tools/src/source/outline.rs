//! One pass over a source's events, which notes what the questions about it need.

use std::ops::Range;

use normalizer::{Element, Error, Event, Finding, Normalizer, Role, Rules, Sink};

use super::components::Components;
use super::names::{Class, spelled};

/// A stretch of the source that a parser passes on as it is, whatever it holds.
pub struct Opaque {
    pub span: Range<usize>,
    pub kind: OpaqueKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum OpaqueKind {
    Comment,
    /// The text of a script, a style sheet or the like.
    Code,
    /// Code whose element has a `type`, so that it need not be JavaScript or CSS.
    TypedCode,
}

/// Spans are those of start tags, unless their field says otherwise.
#[derive(Default)]
pub struct Outline<'a> {
    pub text: &'a str,
    pub components: Components<'a>,
    /// In the order of the source.
    pub opaque: Vec<Opaque>,
    /// The offset of the first tag or word that is in the tree.
    pub first_content: Option<usize>,
    /// The root element's tag and its children's, as far as the source has them.
    pub skeleton: Vec<Range<usize>>,
    /// Whether the source has the end tag of the root element or of what it shows.
    pub has_end: bool,
    has_metadata: bool,
    pub has_body_content: bool,
    pub closes_head: bool,
    /// The last child element of the body.
    pub last_in_body: Option<Range<usize>>,
    pub ends_in_text: bool,
    /// The last tag or text that is in the tree.
    pub last_content: Range<usize>,
    /// The elements that only the end of the source closes, innermost first.
    pub left_open: Vec<Range<usize>>,
    /// The bytes of text that those elements and the body hold, directly or in a child.
    pub open_prose: usize,
    /// Whether some other element lacks its end tag.
    pub omits_end_tags: bool,
    /// The outermost elements that have both their tags, each from the one to the other.
    pub closed: Vec<Range<usize>>,
    /// Where findings begin, sorted.
    reported: Vec<usize>,
    /// The tags that are not in the tree, in order: those that are dropped, and those that only change a state.
    pub unused: Vec<Range<usize>>,
}

impl<'a> Outline<'a> {
    /// `parser` builds the tree, and `rules` declare the markers.
    pub fn new(parser: &Normalizer<'_>, rules: &'a Rules, text: &'a str) -> Result<Self, Error> {
        let mut builder = Builder {
            outline: Self { text, components: Components::new(rules), ..Self::default() },
            is_document: parser.context_name().is_none(),
            open: Vec::new(),
            used: Vec::new(),
        };
        parser.events(text, &mut builder)?;
        Ok(builder.finish())
    }

    pub fn class(&self, tag: &Range<usize>) -> Class {
        Class::of(spelled(&self.text[tag.clone()]))
    }

    pub fn is_end_tag(&self, tag: &Range<usize>) -> bool {
        self.text[tag.clone()].starts_with("</")
    }

    /// Whether `lint` has something to say about this tag. It has not if only an optional end tag is missing.
    pub fn is_reported(&self, tag: &Range<usize>) -> bool {
        self.reported.binary_search(&tag.start).is_ok()
    }

    /// The name that this tag declares, if it is a doctype.
    pub fn doctype(&self, tag: &Range<usize>) -> Option<&'a str> {
        let (keyword, rest) = self.text[tag.clone()].split_at_checked("<!doctype".len())?;
        keyword.eq_ignore_ascii_case("<!doctype").then(|| spelled(rest.trim_start()))
    }

    /// Whether it begins a document, or at least has something for both the head and the body.
    pub fn is_page(&self) -> bool {
        self.has_metadata && self.has_body_content || self.page_start().is_some()
    }

    /// The offset of HTML's doctype or of the start tag of its root element, whichever is first.
    pub fn page_start(&self) -> Option<usize> {
        let begins_page = |tag: &&Range<usize>| {
            !self.is_end_tag(tag)
                && self.doctype(tag).map_or_else(|| self.class(tag), Class::of) == Class::Root
        };
        let firsts = [&self.skeleton, &self.unused].map(|tags| tags.iter().find(begins_page));
        firsts.into_iter().flatten().map(|tag| tag.start).min()
    }
}

struct Builder<'a> {
    outline: Outline<'a>,
    is_document: bool,
    open: Vec<Open>,
    /// The source of every event.
    used: Vec<Range<usize>>,
}

struct Open {
    tag: Range<usize>,
    in_head: bool,
    content: Option<OpaqueKind>,
    /// The bytes of its own text, and of its children's own text.
    own_prose: usize,
    child_prose: usize,
}

impl Sink for Builder<'_> {
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Start(element) => self.start(&element),
            Event::End(element) => self.end(&element),
            Event::Text(text) => self.text(text.span(), text.source()),
            Event::Comment(comment) => {
                // A parser also makes comments of `<?` and `</%`, which no author means as one.
                if comment.source().starts_with("<!--") {
                    self.outline.opaque.push(Opaque { span: comment.span(), kind: OpaqueKind::Comment });
                }
                self.mark_used(comment.span());
            }
            Event::Instruction(instruction) => self.mark_used(instruction.span()),
            _ => {}
        }
    }

    fn wants_findings(&self) -> bool {
        true
    }

    fn finding(&mut self, finding: Finding) {
        if self.outline.reported.last() != Some(&finding.span.start) {
            self.outline.reported.push(finding.span.start);
        }
    }
}

impl<'a> Builder<'a> {
    fn start(&mut self, element: &Element<'_>) {
        let tag = element.span();
        let in_head = element.is(Role::Head) || self.in_head();
        if let Some(source) = element.source() {
            self.outline.components.start(element, source);
            self.mark_content(tag.clone(), false);
            match self.open.len() {
                0 | 1 if self.is_document => self.outline.skeleton.push(tag.clone()),
                _ if in_head => self.outline.has_metadata |= Class::of_start_tag(source) == Class::Metadata,
                2 => self.outline.last_in_body = Some(tag.clone()),
                _ => {}
            }
            self.outline.has_body_content |= !in_head && self.open.len() > 1;
        }
        let content = element.is(Role::RawText).then(|| match element.attribute("type") {
            Some(_) => OpaqueKind::TypedCode,
            None => OpaqueKind::Code,
        });
        self.open.push(Open { tag, in_head, content, own_prose: 0, child_prose: 0 });
    }

    fn end(&mut self, element: &Element<'_>) {
        let Some(Open { tag, own_prose, child_prose, .. }) = self.open.pop() else { return };
        if let Some(parent) = self.open.last_mut() {
            parent.child_prose += own_prose;
        }
        let is_skeleton = self.is_document && self.open.len() < 2;
        let is_self_closed = || self.outline.text[tag.clone()].ends_with("/>");
        if element.source().is_some_and(|source| source.starts_with("</")) {
            self.mark_content(element.span(), false);
            if is_skeleton {
                self.outline.closes_head |= element.is(Role::Head);
                self.outline.has_end |= !element.is(Role::Head);
            }
            if !tag.is_empty() {
                self.outline.components.pair(element, &self.outline.text[tag.clone()], tag.clone());
                let inner = self.outline.closed.partition_point(|closed| closed.start < tag.start);
                self.outline.closed.truncate(inner);
                self.outline.closed.push(tag.start..element.span().end);
            }
        } else if !(element.is(Role::Head) || element.is(Role::NoEndTag) || is_self_closed()) {
            self.outline.open_prose += child_prose;
            self.outline.left_open.extend((!tag.is_empty() && !is_skeleton).then_some(tag));
        }
    }

    fn text(&mut self, span: Range<usize>, source: &str) {
        if let Some(kind) = self.open.last().and_then(|open| open.content) {
            match self.outline.opaque.last_mut() {
                Some(last) if last.span.end == span.start => last.span.end = span.end,
                _ => self.outline.opaque.push(Opaque { span: span.clone(), kind }),
            }
        }
        let blank = source.len() - source.trim_ascii_start().len();
        self.mark_used(span.clone());
        if blank < span.len() {
            self.mark_content(span.start + blank..span.end, true);
            self.outline.has_body_content |= !self.in_head();
            if let Some(open) = self.open.last_mut().filter(|open| open.content.is_none()) {
                open.own_prose += source.trim_ascii().len();
            }
        }
    }

    fn in_head(&self) -> bool {
        self.open.last().is_some_and(|open| open.in_head)
    }

    /// Whatever closed before this tag or text was not closed by the end of the source.
    fn mark_content(&mut self, span: Range<usize>, is_text: bool) {
        let outline = &mut self.outline;
        outline.first_content.get_or_insert(span.start);
        outline.ends_in_text = is_text;
        outline.last_content = span.clone();
        outline.omits_end_tags |= !outline.left_open.is_empty();
        outline.left_open.clear();
        outline.open_prose = 0;
        self.mark_used(span);
    }

    fn mark_used(&mut self, span: Range<usize>) {
        match self.used.last_mut() {
            Some(last) if (last.start..=last.end).contains(&span.start) => last.end = last.end.max(span.end),
            _ => self.used.push(span),
        }
    }

    fn finish(self) -> Outline<'a> {
        let Self { mut outline, mut used, .. } = self;
        // Events come in the order of the tree, which a table can make differ from that of the source.
        outline.opaque.sort_by_key(|opaque| opaque.span.start);
        outline.reported.sort_unstable();
        used.sort_unstable_by_key(|span| span.start);
        let (text, mut offset) = (outline.text, 0);
        for span in used.into_iter().chain(std::iter::once(text.len()..text.len())) {
            for piece in text[offset..span.start.max(offset)].split_inclusive('>') {
                outline.unused.extend(piece.find('<').map(|start| offset + start..offset + piece.len()));
                offset += piece.len();
            }
            offset = offset.max(span.end);
        }
        for tag in &outline.unused {
            match outline.is_end_tag(tag).then(|| outline.class(tag)) {
                Some(Class::Head) => outline.closes_head = true,
                Some(Class::Root | Class::Body) => outline.has_end = true,
                _ => {}
            }
        }
        outline
    }
}

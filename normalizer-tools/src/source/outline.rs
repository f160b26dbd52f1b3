//! One pass over a source's events, which notes what the questions about it need.

use std::ops::Range;

use normalizer::{Element, Error, Event, Finding, Namespace, Normalizer, Role, Rules, Sink, Text};

use super::components::Components;
use super::names::{Class, place_of, spelled};
use super::places::{Stretch, StretchKind};

/// Spans are those of start tags, unless their field says otherwise.
#[derive(Default)]
pub struct Outline<'a> {
    pub text: &'a str,
    pub components: Components<'a>,
    /// In the order of the source.
    pub stretches: Vec<Stretch>,
    /// Whether a parser moves some text out of a table.
    pub moves_text: bool,
    /// The offset of the text that ends a head or precedes a doctype, if the body begins only because of it.
    pub text_opens_body: Option<usize>,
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
    /// Whether the text after its last tag has a letter or a digit.
    pub ends_in_words: bool,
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
    /// The last comment in the source that is written as one, or an empty span.
    pub last_comment: Range<usize>,
    /// The offset of the first CDATA section that HTML takes for a comment.
    pub cdata_as_comment: Option<usize>,
    /// Where processing instructions begin, sorted.
    pub instructions: Vec<usize>,
    /// Where the last finding begins that reaches the end of the source.
    pub reported_to_end: Option<usize>,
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
            last_text: 0,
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
    /// The offset of the last text that is not blank.
    last_text: usize,
}

struct Open {
    tag: Range<usize>,
    in_head: bool,
    /// What its text is. An SVG or MathML element is looked up only once it has some.
    content: Option<StretchKind>,
    has_type: bool,
    /// The bytes of its own text, and of its children's own text.
    own_prose: usize,
    child_prose: usize,
}

impl Sink for Builder<'_> {
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Start(element) => self.start(&element),
            Event::End(element) => self.end(&element),
            Event::Text(text) => self.text(&text),
            Event::Comment(comment) => {
                // A parser also makes comments of `<?` and `</%`, which no author means as one.
                if comment.source().starts_with("<!--") {
                    self.mark_stretch(comment.span(), StretchKind::Comment);
                    self.outline.last_comment =
                        std::cmp::max_by_key(self.outline.last_comment.clone(), comment.span(), |span| {
                            span.end
                        });
                } else if comment.source().starts_with("<![CDATA[") {
                    self.outline.cdata_as_comment.get_or_insert(comment.span().start);
                }
                self.mark_used(comment.span());
            }
            Event::Instruction(instruction) => {
                self.outline.instructions.push(instruction.span().start);
                self.mark_used(instruction.span());
            }
            _ => {}
        }
    }

    fn wants_findings(&self) -> bool {
        true
    }

    fn finding(&mut self, finding: Finding) {
        if finding.span.end == self.outline.text.len() && !finding.span.is_empty() {
            self.outline.reported_to_end = Some(finding.span.start);
        }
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
            self.mark_values(element, source);
            self.mark_content(tag.clone(), false);
            // What a table cannot hold comes before it in the tree, although it is later in the source.
            self.outline.moves_text |= tag.start < self.last_text;
            match self.open.len() {
                0 | 1 if self.is_document => self.outline.skeleton.push(tag.clone()),
                _ if in_head => self.outline.has_metadata |= Class::of_start_tag(source) == Class::Metadata,
                2 => self.outline.last_in_body = Some(tag.clone()),
                _ => {}
            }
            self.outline.has_body_content |= !in_head && self.open.len() > 1;
        }
        let has_type = element.attribute("type").is_some();
        let content = (element.namespace() == Namespace::Html)
            .then(|| StretchKind::of_text(element.is(Role::RawText), has_type));
        self.open.push(Open { tag, in_head, content, has_type, own_prose: 0, child_prose: 0 });
    }

    fn mark_values(&mut self, element: &Element<'_>, tag: &str) {
        for source in element.attributes().filter_map(|attribute| attribute.source()) {
            if let Some((name, value)) = source.split_once('=')
                && let Some(span) = place_of(value, tag, element.span().start)
            {
                self.mark_stretch(span, StretchKind::of_value(name, value));
            }
        }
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
            self.outline.open_prose += child_prose + if self.open.is_empty() { own_prose } else { 0 };
            self.outline.left_open.extend((!tag.is_empty() && !is_skeleton).then_some(tag));
        }
    }

    fn text(&mut self, text: &Text<'_>) {
        let (span, source) = (text.span(), text.source());
        let kind = self.open.last_mut().map_or(StretchKind::Text, |open| {
            let is_code = || self.outline.class(&open.tag) == Class::Code;
            *open.content.get_or_insert_with(|| StretchKind::of_text(is_code(), open.has_type))
        });
        self.mark_stretch(span.clone(), kind);
        let blank = source.len() - source.trim_ascii_start().len();
        self.mark_used(span.clone());
        if blank < span.len() {
            self.last_text = span.start + blank;
            let has_words = self.outline.ends_in_words || text.text().contains(char::is_alphanumeric);
            self.mark_content(self.last_text..span.end, has_words);
            let body_is_implied = matches!(&self.open[..], [_, body] if body.tag.is_empty());
            if self.is_document && body_is_implied && !self.outline.has_body_content {
                self.outline.text_opens_body = Some(self.last_text);
            }
            self.outline.has_body_content |= !self.in_head();
            if let Some(open) = self.open.last_mut().filter(|_| kind == StretchKind::Text) {
                open.own_prose += source.trim_ascii().len();
            }
        }
    }

    fn in_head(&self) -> bool {
        self.open.last().is_some_and(|open| open.in_head)
    }

    /// Whatever closed before this tag or text was not closed by the end of the source.
    fn mark_content(&mut self, span: Range<usize>, ends_in_words: bool) {
        let outline = &mut self.outline;
        outline.first_content.get_or_insert(span.start);
        outline.ends_in_words = ends_in_words;
        outline.last_content = span.clone();
        outline.omits_end_tags |= !outline.left_open.is_empty();
        outline.left_open.clear();
        outline.open_prose = 0;
        self.mark_used(span);
    }

    fn mark_stretch(&mut self, span: Range<usize>, kind: StretchKind) {
        match self.outline.stretches.last_mut() {
            Some(last) if last.kind == kind && last.span.end == span.start => last.span.end = span.end,
            _ => self.outline.stretches.push(Stretch { span, kind }),
        }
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
        outline.stretches.sort_by_key(|stretch| stretch.span.start);
        outline.reported.sort_unstable();
        outline.instructions.sort_unstable();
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
        let is_late = |tag: &Range<usize>| {
            outline.doctype(tag).is_some()
                || matches!(outline.class(tag), Class::Head | Class::Body) && outline.is_reported(tag)
        };
        if outline.text_opens_body.is_some() && !outline.unused.iter().any(is_late) {
            outline.text_opens_body = None;
        }
        outline
    }
}

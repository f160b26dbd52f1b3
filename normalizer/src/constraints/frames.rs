//! The output stack.
//!
//! A frame is *pending* while its start tag waits in the queue, because it may yet prove empty: a wrapper,
//! a half of a split element, or an element that must not be empty. Real content *commits* the queue.

use std::sync::Arc;

use normalizer_rules::tables::{Kind, Role, Scopes, Subject, Tables, traits};

use super::Constraints;
use crate::input::Input;
use crate::item::{Attr, Class, Item, Name, flag};
use crate::pass::Pass;
use crate::tokenizer::tag::split_after_name;

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// It ends when its input element does.
    Element,
    /// A repair made it. It ends when something comes that does not belong in it.
    Wrapper,
    /// Its input element has ended, but the next sibling may `join` it.
    Lingering,
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub name: Name,
    /// The scopes that are open in it.
    pub inside: Scopes,
    /// Its column of the parent-by-child table.
    pub as_parent: u64,
    /// Its start tag in the input; the length may be 0 if that has no attributes.
    tag_start: usize,
    tag_len: u32,
    /// The depth of its input element.
    pub depth: u32,
    pub standing: Standing,
    /// At its end there is more to do than to pop it.
    pub is_busy: bool,
    /// It is not written if it stays empty.
    pub is_optional: bool,
    /// Another copy of it has taken its `id`.
    pub lacks_id: bool,
    /// Its tag is in `Constraints::saved`.
    is_saved: bool,
    /// Neither it nor any frame below points into the input.
    is_detached: bool,
}

impl Frame {
    #[inline(always)]
    pub fn plain(
        name: Name,
        tag_start: usize,
        tag_len: u32,
        subject: &Subject,
        inside: Scopes,
        depth: u32,
    ) -> Self {
        Self {
            name,
            inside,
            as_parent: subject.as_parent,
            tag_start,
            tag_len,
            depth,
            standing: Standing::Element,
            is_busy: false,
            is_optional: false,
            lacks_id: false,
            is_saved: false,
            is_detached: false,
        }
    }

    pub fn root(tables: &Tables, context: Option<Name>) -> Self {
        let name = context.unwrap_or(Name::new(Name::NONE.id(), Kind::DOCUMENT, 0));
        let subject = &tables.policy.subjects[name.kind().index()];
        let inside = tables.scopes_in(
            0,
            name.kind(),
            subject.opens | subject.tested | tables.policy.context_scopes,
            &|test| test.is_none(),
        );
        Self::plain(name, 0, 0, subject, inside, 0)
    }
}

impl Constraints {
    /// The topmost frame that stands for an open input element.
    pub(super) fn base(&self) -> usize {
        self.frames.iter().rposition(|frame| frame.standing == Standing::Element).unwrap_or(0)
    }

    /// Opens an element of a kind under the top frame. `source` is its tag in the input, which attribute tests see.
    pub(super) fn push(&mut self, pass: &mut Pass<'_>, source: Item<'_>, kind: Kind, waits: bool) {
        let name = if kind == source.name.kind() { source.name } else { pass.input.name_of(kind) };
        let (input, parent) = (&pass.input, self.top());
        let name = super::attributes::with_tested_roles(input, name, &source);
        let subject = &input.tables.policy.subjects[name.kind().index()];
        let probe = |test| super::attributes::probe(input, &source, test);
        let inside = input.tables.scopes_in(parent.inside, name.kind(), subject.tested, &probe);
        let may_be_split =
            subject.traits & traits::SPLIT != 0 || parent.inside & input.tables.policy.split_scopes != 0;
        let is_plain = name == source.name
            && parent.standing == Standing::Element
            && subject.traits & (traits::JOINED | traits::HIDDEN) == 0
            && name == input.name_of(kind).with_id(name.id());
        let len = if source.attributes.is_empty() { 0 } else { (source.end - source.start) as u32 };
        let mut frame = Frame::plain(name, source.start, len, subject, inside, self.depth);
        frame.is_busy = !is_plain;

        let mut tag = if kind == source.name.kind() {
            Item { name, ..source }
        } else {
            Item { name, ..source.without(flag::AS_READ | flag::GATHERS) }
        };
        let mut edited = std::mem::take(&mut self.edited);
        if subject.traits & traits::EDITED != 0 && super::attributes::edit(pass, &tag, true, &mut edited) {
            tag = Item { attributes: &edited, ..tag.rewritten() };
        }
        // While a gap waits for a word, so do inline tags: it reads better before them than inside.
        if waits || may_be_split || self.gap.is_some() && !name.is(Role::BreaksLine) {
            self.gap_at = self.gap_at.min(self.queue.entries.len());
            self.pending.push((self.queue.push(Class::Start, &tag), self.top().inside));
        } else {
            self.commit(pass, false);
            self.send(pass, Class::Start, tag);
        }
        self.note_child(pass, name.kind());
        self.frames.push(frame);
        self.is_in_noted_text = false;
        self.edited = edited;
        if let Some(own) = source.own.filter(|_| !source.attributes.is_empty()) {
            self.save(self.frames.len() - 1, Some(with_made_attributes(&pass.input, &source, own)));
        }
    }

    fn save(&mut self, index: usize, tag: Option<Arc<str>>) {
        if self.saved.len() <= index {
            self.saved.resize(index + 1, None);
        }
        self.saved[index] = tag;
        (self.frames[index].is_saved, self.frames[index].is_busy) = (true, true);
    }

    /// A frame's start tag, as the input had it, if that has attributes.
    pub(super) fn tag_of(&self, index: usize, input: &Input<'_>) -> Option<Arc<str>> {
        let frame = &self.frames[index];
        match frame.tag_len {
            _ if frame.is_saved => self.saved[index].clone(),
            0 => None,
            len => Some(input.text[frame.tag_start - input.base..][..len as usize].into()),
        }
    }

    /// Copies the frames' tags out of the input at hand.
    pub(super) fn detach_frames(&mut self, input: &Input<'_>) {
        for index in (0..self.frames.len()).rev() {
            if std::mem::replace(&mut self.frames[index].is_detached, true) {
                break;
            }
            if self.frames[index].tag_len > 0 {
                self.save(index, self.tag_of(index, input));
            }
        }
    }

    #[inline]
    pub(super) fn note_child(&mut self, pass: &Pass<'_>, kind: Kind) {
        let parent = self.top_mut();
        parent.inside = pass.input.tables.scopes_after(parent.inside, parent.name.kind(), kind);
    }

    /// Closes the frames from this index up. `end_tag` is for the lowest of them.
    pub(super) fn close_from(&mut self, pass: &mut Pass<'_>, index: usize, end_tag: Option<Item<'_>>) {
        while self.frames.len() > index.max(1) {
            let is_lowest = self.frames.len() == index + 1;
            self.close_top(pass, end_tag.filter(|_| is_lowest));
        }
    }

    fn close_top(&mut self, pass: &mut Pass<'_>, end_tag: Option<Item<'_>>) {
        let Frame { name, standing, is_optional, is_saved, .. } = *self.top();
        let end_tag = end_tag.filter(|tag| tag.name.is_same_element(name));
        let end_tag = end_tag.map_or(Item::implied(name, self.position), |tag| Item { name, ..tag });
        if let Some((mark, inside)) = self.pending.pop_if(|_| is_optional) {
            let parent = self.frames.len() - 2;
            self.frames[parent].inside = inside;
            self.queue.entries[mark as usize].class = Class::Vacant;
            self.drop_stranded_comments(pass, mark as usize, parent);
            if name.is(Role::BreaksLine) && standing == Standing::Element {
                self.keep_apart("\n");
            }
        } else if standing == Standing::Lingering {
            // What waits came after its end tag.
            self.send(pass, Class::End, self.lingering_end(name));
        } else {
            self.commit(pass, false);
            self.send(pass, Class::End, end_tag);
        }
        self.frames.pop();
        self.is_in_noted_text = false;
        if is_saved {
            self.saved.truncate(self.frames.len());
        }
    }

    /// The end tag that the lingering element had, which may be long gone from the input at hand.
    fn lingering_end(&self, name: Name) -> Item<'static> {
        Item { own: Some(""), ..Item::new(name, 0, self.lingered.start, self.lingered.end) }
    }

    /// Sends the queue if it has no reason left to wait. Every event ends with this.
    pub(super) fn settle(&mut self, pass: &mut Pass<'_>) {
        if self.pending.is_empty() && self.undecided.is_empty() && self.top().standing != Standing::Lingering
        {
            self.commit(pass, false);
        }
        self.update_care();
    }

    /// Sends all that waits: content has come. `before_word` says that the content starts with a word.
    #[inline]
    pub(super) fn commit(&mut self, pass: &mut Pass<'_>, before_word: bool) {
        if !self.queue.entries.is_empty() {
            self.send_queue(pass, before_word);
        }
    }

    fn send_queue(&mut self, pass: &mut Pass<'_>, before_word: bool) {
        let mut queue = std::mem::take(&mut self.queue);
        let separates = |entry: &crate::entry::Entry| match entry.class {
            Class::Start => entry.name.is(Role::BreaksLine),
            class => class == Class::Text,
        };
        let needs_gap = before_word && self.gap.is_some() && !queue.entries.iter().any(separates);
        let gap_at = std::mem::take(&mut self.gap_at);
        for (index, entry) in queue.entries.iter().enumerate() {
            if needs_gap && index == gap_at {
                self.fill_gap(pass);
            }
            if !matches!(entry.class, Class::Note | Class::Vacant) {
                self.send(pass, entry.class, queue.item(entry));
                if !pass.has_room_to_write(entry.start) {
                    break;
                }
            }
        }
        queue.clear();
        self.queue = queue;
        self.undecided.clear();
        self.pending.clear();
    }

    /// Puts whitespace or a comment where the output stands. It is no content, so it waits if anything does.
    pub(super) fn put_filler(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>) {
        if self.queue.entries.is_empty() && self.top().standing != Standing::Lingering {
            return self.send(pass, class, item);
        }
        let first = self.queue.entries.first().map_or(item.start, |entry| entry.start);
        if item.end.saturating_sub(first) > pass.budget.limits.hold {
            return pass.budget.exceed(crate::Limit::Hold, item.start);
        }
        self.queue.push(class, &item);
    }
}

/// A start tag's source, with the attributes that the machine gave it. They come first, where they win over
/// others of their names.
fn with_made_attributes(input: &Input<'_>, tag: &Item<'_>, source: &str) -> Arc<str> {
    let made = tag.attributes.iter().filter(|attr| attr.has(Attr::MADE)).map(|attr| {
        let value = input.attribute_value(tag, attr);
        let value = value.replace('&', "&amp;").replace('"', "&quot;").replace('\r', "&#13;");
        format!(" {}=\"{value}\"", input.attribute_name(tag, attr))
    });
    let (opening, rest) = split_after_name(source);
    [opening, &String::from_iter(made), rest].concat().into()
}

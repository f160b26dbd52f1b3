//! The output stack.
//!
//! A frame is *pending* while its start tag waits in the queue, because it may yet prove empty: a wrapper,
//! a half of a split element, or an element that must not be empty. Real content *commits* the queue.

use normalizer_rules::tables::{Kind, Name, Parent, Role, Roles, Tables, Traits};

use super::gap::Separator;
use super::{Constraints, Pass};
use crate::error::Limit;
use crate::event::{Class, Entry, Flags, Item, SavedTag};
use crate::source::Input;

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// The frame ends when its input element does.
    Element,
    /// A repair made the frame, which ends when something comes that does not belong in it.
    Wrapper,
    /// The frame's input element has ended, but the next sibling may `join` it.
    Lingering,
}

#[derive(Clone, Copy)]
pub struct OutputFrame {
    pub name: Name,
    /// What the element is to its children.
    pub parent: Parent,
    /// The start tag in the input; the length may be 0 if that has no attributes.
    tag_start: usize,
    tag_len: u32,
    /// The depth of the frame's input element.
    pub depth: u32,
    pub standing: Standing,
    /// At the element's end there is more to do than to pop the frame.
    pub is_busy: bool,
    /// The element is not written if it stays empty.
    pub is_optional: bool,
    /// Another copy of the element has taken the attributes of `@identified`.
    pub lacks_identity: bool,
    /// The start tag is in `Constraints::saved`.
    is_saved: bool,
    /// Neither this frame nor any below points into the input.
    is_detached: bool,
}

impl OutputFrame {
    #[inline(always)]
    pub fn new(name: Name, tag_start: usize, tag_len: u32, parent: Parent, depth: u32) -> Self {
        Self {
            name,
            parent,
            tag_start,
            tag_len,
            depth,
            standing: Standing::Element,
            is_busy: false,
            is_optional: false,
            lacks_identity: false,
            is_saved: false,
            is_detached: false,
        }
    }

    pub fn root(tables: &Tables, context: Option<Name>) -> Self {
        let name = context.unwrap_or(Name::new(Name::NONE.id(), Kind::DOCUMENT, Roles::empty()));
        let subject = &tables.policy.subjects[name.kind().index()];
        let inside = tables.scopes_in(
            0,
            name.kind(),
            subject.opens | subject.tested | tables.policy.context_scopes,
            &|test| test.is_none(),
        );
        Self::new(name, 0, 0, Parent { inside, as_parent: subject.as_parent }, 0)
    }
}

impl Constraints {
    /// The topmost frame that stands for an open input element.
    pub(super) fn base(&self) -> usize {
        self.frames.iter().rposition(|frame| frame.standing == Standing::Element).unwrap_or(0)
    }

    /// Opens an element of a kind under the top frame. `source` is its tag in the input, which attribute tests see.
    pub(super) fn push(&mut self, pass: &mut Pass<'_>, source: &Item<'_>, kind: Kind, waits: bool) {
        let name = if kind == source.name.kind() { source.name } else { pass.input.name_of(kind) };
        let (input, parent) = (&pass.input, self.top());
        let name = super::attributes::with_tested_roles(input, name, source);
        let subject = input.subject(name.kind());
        let probe = |test| super::attributes::probe(input, source, test);
        let inside = input.tables.scopes_in(parent.parent.inside, name.kind(), subject.tested, &probe);
        let may_be_split = subject.traits.contains(Traits::SPLIT)
            || parent.parent.inside & input.tables.policy.split_scopes != 0;
        let is_plain = name == source.name
            && parent.standing == Standing::Element
            && !subject.traits.intersects(Traits::JOINED | Traits::HIDDEN)
            && name == input.name_of(kind).with_id(name.id());
        let len = if source.attributes.is_empty() { 0 } else { (source.end - source.start) as u32 };
        let (inside, outside) = (Parent { inside, as_parent: subject.as_parent }, parent.parent.inside);
        let frame = OutputFrame {
            is_busy: !is_plain,
            ..OutputFrame::new(name, source.start, len, inside, self.doc.depth)
        };

        // While a gap waits for a word, so do inline tags: it reads better before them than inside.
        let waits = waits || may_be_split || self.gap.is_open() && !name.is(Role::BreaksLine);
        if !waits {
            self.commit(pass, false);
        }
        let lost = (Flags::AS_READ | Flags::GATHERS).only_if(kind != source.name.kind());
        let mut tag = Item { name, ..source.without(lost) };
        if subject.traits.contains(Traits::EDITED)
            && super::attributes::edit(pass, &tag, true, &mut self.edited)
        {
            tag = self.edited.on(tag);
        }
        if waits {
            self.gap.at = self.gap.at.min(self.queue.entries.len());
            self.pending.push((self.queue.push(&pass.input, Class::Start, &tag), outside));
        } else {
            self.doc.is_before_content = false;
            self.gap.send(pass, Class::Start, tag, self.doc.position);
        }
        self.note_child(pass, name.kind());
        self.frames.push(frame);
        self.doc.is_in_noted_text = false;
        if !source.attributes.is_empty() && source.own.is_some() {
            self.save(self.frames.len() - 1, SavedTag::of(&pass.input, source));
        }
    }

    fn save(&mut self, index: usize, tag: SavedTag) {
        self.saved.resize(self.saved.len().max(index + 1), SavedTag::Bare);
        self.saved[index] = tag;
        (self.frames[index].is_saved, self.frames[index].is_busy) = (true, true);
    }

    /// A copy of a frame's start tag, as the input had it.
    pub(super) fn tag_of(&self, index: usize, input: &Input<'_>) -> SavedTag {
        let frame = &self.frames[index];
        match frame.tag_len {
            _ if frame.is_saved => self.saved[index].clone(),
            0 => SavedTag::Bare,
            len => SavedTag::Copied(input.text[frame.tag_start - input.base..][..len as usize].into()),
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

    #[inline(always)]
    pub(super) fn note_child(&mut self, pass: &Pass<'_>, kind: Kind) {
        let OutputFrame { name, parent, .. } = self.top_mut();
        parent.inside = pass.input.tables.scopes_after(parent.inside, name.kind(), kind);
    }

    /// Closes the frames from this index up. `end_tag` is for the lowest of them.
    pub(super) fn close_from(&mut self, pass: &mut Pass<'_>, index: usize, end_tag: Option<Item<'_>>) {
        while self.frames.len() > index.max(1) {
            let is_lowest = self.frames.len() == index + 1;
            self.close_top(pass, end_tag.filter(|_| is_lowest));
        }
    }

    fn close_top(&mut self, pass: &mut Pass<'_>, end_tag: Option<Item<'_>>) {
        let OutputFrame { name, standing, is_optional, is_saved, .. } = *self.top();
        let end_tag = end_tag.filter(|tag| tag.name.is_same_element(name));
        let end_tag = end_tag.map_or(Item::implied(name, self.doc.position), |tag| Item { name, ..tag });
        if let Some((mark, inside)) = self.pending.pop_if(|_| is_optional) {
            let parent = self.frames.len() - 2;
            self.frames[parent].parent.inside = inside;
            self.queue.entries[mark as usize] = Entry::Vacant;
            self.drop_stranded_comments(pass, mark as usize, parent);
            if name.is(Role::BreaksLine) && standing == Standing::Element {
                self.keep_apart(Separator::Newline);
            }
        } else if standing == Standing::Lingering {
            // What waits came after its end tag.
            self.send(pass, Class::End, self.lingering_end(name));
        } else {
            self.commit(pass, false);
            self.send(pass, Class::End, end_tag);
        }
        self.frames.pop();
        self.doc.is_in_noted_text = false;
        if is_saved {
            self.saved.truncate(self.frames.len());
        }
    }

    /// The end tag that the lingering element had, which may be long gone from the input at hand.
    fn lingering_end(&self, name: Name) -> Item<'static> {
        Item {
            own: Some(""),
            ..Item::new(name, Flags::empty(), self.doc.lingered.start, self.doc.lingered.end)
        }
    }

    /// Sends the queue if it has no reason left to wait. Every event ends with this.
    #[inline(always)]
    pub(super) fn settle(&mut self, pass: &mut Pass<'_>) {
        if self.pending.is_empty() && self.undecided.is_empty() && self.top().standing != Standing::Lingering
        {
            self.commit(pass, false);
        }
        self.update_care();
    }

    /// Sends all that waits: content has come. `before_word` says that the content starts with a word.
    #[inline(always)]
    pub(super) fn commit(&mut self, pass: &mut Pass<'_>, before_word: bool) {
        if !self.queue.entries.is_empty() {
            self.send_queue(pass, before_word);
        }
    }

    #[inline(never)]
    fn send_queue(&mut self, pass: &mut Pass<'_>, before_word: bool) {
        let (queue, at) = (&self.queue, self.doc.position);
        let separates = |(class, item): (Class, Item<'_>)| {
            class == Class::Text || class == Class::Start && item.name.is(Role::BreaksLine)
        };
        let needs_gap = before_word && self.gap.is_open() && !queue.events(0).any(separates);
        let gap_at = std::mem::take(&mut self.gap.at);
        for (index, entry) in queue.entries.iter().enumerate() {
            if needs_gap && index == gap_at {
                self.gap.fill(pass, at);
            }
            if let Some((class, item)) = queue.event(entry).filter(|&(class, _)| class != Class::Note) {
                self.doc.is_before_content &= !matches!(class, Class::Start | Class::Text);
                self.gap.send(pass, class, item, at);
                if !pass.has_room_to_write(item.start) {
                    break;
                }
            }
        }
        self.queue.clear();
        (self.doc.detached, self.doc.queued_at) = (0, None);
        self.undecided.clear();
        self.pending.clear();
    }

    /// Puts whitespace or a comment where the output stands. It is no content, so it waits if anything does.
    pub(super) fn put_filler(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>) {
        if self.queue.entries.is_empty() && self.top().standing != Standing::Lingering {
            return self.send(pass, class, item);
        }
        let first = *self
            .doc
            .queued_at
            .get_or_insert_with(|| self.queue.events(0).next().map_or(item.start, |first| first.1.start));
        if item.end.saturating_sub(first) > pass.budget.limits.hold {
            return pass.budget.exceed(Limit::Hold, item.start);
        }
        self.queue.push(&pass.input, class, &item);
    }
}

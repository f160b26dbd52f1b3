//! Misnested formatting elements: reconstruction, and the adoption agency algorithm.
//! <https://html.spec.whatwg.org/multipage/parsing.html#adoption-agency-algorithm>
//!
//! Where the standard moves nodes, this inserts events. To take a block out of `<b>`, it puts `</b>` before
//! the block's start tag and `<b>` after it.

use normalizer_rules::tables::{Name, Status};

use super::stack::{Frame, Key, Marks};
use super::{Current, Machine, Pass};
use crate::budget::Maker;
use crate::event::{Class, Item, NOWHERE};

const OUTER_LOOP: usize = 8;
const INNER_LOOP: usize = 3;

impl Machine {
    /// Calls `then` with the start tag of an entry, for the copy that is made at `at`.
    fn with_copy(
        &mut self,
        pass: &mut Pass<'_>,
        entry: usize,
        at: usize,
        then: impl FnOnce(&mut Self, &mut Pass<'_>, Item<'_>),
    ) {
        let (name, saved) = (self.formatting.entries[entry].name, self.formatting.entries[entry].tag.clone());
        let mut reader = self.formatting.reader.take().unwrap_or_default();
        pass.generate_element(Maker::Machine, name, saved.source(&pass.input), at);
        let tag = saved.item(&pass.input, &mut reader, name, at);
        then(self, pass, tag);
        self.formatting.reader = Some(reader);
    }

    #[inline(always)]
    pub(super) fn reconstruct(&mut self, pass: &mut Pass<'_>, token: &Current<'_>) {
        if self.doc.status.contains(Status::REOPEN) && pass.budget.goes_on() {
            self.reopen(pass, token);
        }
    }

    #[inline(never)]
    fn reopen(&mut self, pass: &mut Pass<'_>, token: &Current<'_>) {
        self.formatting.tidy(&mut self.stack);
        for entry in self.formatting.closed() {
            if self.formatting.entries[entry].name != Name::NONE {
                self.with_copy(pass, entry, token.item.start, |machine, pass, tag| {
                    machine.insert(pass, token, &tag)
                });
                self.link(entry, self.stack.height());
            }
        }
        self.refresh();
    }

    fn link(&mut self, entry: usize, at: usize) {
        self.formatting.entries[entry].frame = at as u32;
        let frame = &mut self.stack.frames[at];
        (frame.entry, frame.marks, frame.bits) =
            (entry as u32, frame.marks | Marks::REMEMBERED, frame.bits | Status::IN_FORMATTING);
    }

    #[inline(never)]
    pub(super) fn adopt(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>) {
        let (tables, subject) = (pass.input.tables, token.item.name);
        if self.stack.top().name == subject && !self.stack.top().has(Marks::REMEMBERED) {
            return self.pop(pass, token);
        }
        for _ in 0..OUTER_LOOP {
            let Some(entry) = self.formatting.find(&pass.input, subject) else { break };
            let formatting = self.formatting.entries[entry].frame as usize;
            if formatting == NOWHERE as usize {
                self.formatting.remove(entry, &mut self.stack);
                token.adopted = true;
                break;
            }
            let barrier =
                self.stack.find(tables, Key::any_of(tables.machine.adoption_scope), Default::default());
            if barrier > Some(formatting) {
                break;
            }
            token.adopted = true;
            let above = std::iter::successors(Some(formatting), |&at| Some(self.stack.above(at)));
            let frames = above.skip(1).map_while(|at| Some((at, self.stack.frames.get(at)?)));
            // Rules can make a table a formatting element. What was fostered out of it is not inside it.
            let block = frames.take_while(|(_, frame)| !frame.has(Marks::DETOUR)).find(|(_, frame)| {
                frame.is_open()
                    && frame.has(Marks::PINNED)
                    && tables.contains(tables.machine.adoption_blocks, frame.name.kind())
            });
            let Some((block, frame)) = block else {
                self.formatting.remove(entry, &mut self.stack);
                while self.stack.height() >= formatting {
                    self.pop_as(pass, token, self.stack.height() == formatting);
                }
                break;
            };
            if !pass.budget.reaches(frame.at, token.item.end) {
                break;
            }
            self.move_inside(pass, token, formatting, block);
        }
        self.formatting.tidy(&mut self.stack);
        self.refresh();
    }

    /// One turn of the outer loop: the block leaves the formatting element, and gets a copy of it inside.
    fn move_inside(&mut self, pass: &mut Pass<'_>, token: &Current<'_>, formatting: usize, block_at: usize) {
        let (tables, at) = (pass.input.tables, token.item.start);
        let (block, was_indexed) =
            (self.stack.frames[block_at], self.stack.frames[block_at].has(Marks::INDEXED));
        self.stack.set_indexed(tables, block_at, false);
        self.untie_inside(pass, block.at, at);

        // Before the block, end everything down to the common ancestor. A few formatting elements live on.
        self.draft.detour_before(block.pin, block.at);
        let (mut entries, mut count, mut passed) = ([0; INNER_LOOP + 1], 0, 0);
        let (mut ancestor, mut duties) = (self.stack.below(block_at), Marks::empty());
        while ancestor >= formatting || !self.stack.frames[ancestor].is_open() {
            let frame = self.stack.frames[ancestor];
            passed += usize::from(frame.is_open());
            if frame.has(Marks::REMEMBERED) && (passed <= INNER_LOOP || ancestor == formatting) {
                entries[count] = frame.entry as usize;
                count += 1;
            } else if frame.has(Marks::REMEMBERED) {
                self.formatting.remove(frame.entry as usize, &mut self.stack);
            }
            self.stack.set_indexed(tables, ancestor, false);
            self.end_frame(pass, &frame, &Item::implied(frame.name, at));
            duties |= frame.marks & Marks::DETOUR;
            ancestor = self.stack.below(ancestor);
        }
        let entries = &mut entries[..count];
        entries.reverse();
        self.formatting.rotate(entries);

        // The frames end where they did: a hole, the copies, the block, and the formatting element's copy.
        let (first, mut parent) = (block_at - count, self.stack.frames[ancestor]);
        self.mark_hole(ancestor + 1, first);
        let mut loose_pin = false;
        for index in first..=block_at {
            let is_block = index + 1 == block_at;
            let entry = entries[(index - first).min(count - 1)];
            let name = if is_block { block.name } else { self.formatting.entries[entry].name };
            let rule = &tables.machine.frames[name.kind().index()];
            let frame = parent.child(name, rule, at, 0);
            if is_block {
                self.draft.end_detour(&pass.input, pass.budget, token.item.end);
                self.stack.frames[index] =
                    Frame { bits: frame.bits, marks: block.marks & !Marks::INDEXED, ..block };
                if block.has(Marks::REMEMBERED) {
                    self.link(block.entry as usize, index);
                }
                loose_pin = !parent.bits.intersects(rule.held_under);
            } else {
                self.stack.frames[index] = frame;
                self.link(entry, index);
                self.with_copy(pass, entry, at, |machine, pass, tag| {
                    if index == block_at {
                        machine.draft.insert_inside(&pass.input, block.pin, &tag);
                    } else {
                        machine.draft.tape.push(&pass.input, Class::Start, &tag);
                    }
                });
            }
            self.stack.set_indexed(tables, index, was_indexed);
            parent = self.stack.frames[index];
        }
        self.stack.frames[first].marks |= duties | Marks::BUSY;
        if loose_pin {
            self.unpin(pass, block_at - 1);
        }
        self.inherit_above(pass, block_at);
    }

    /// Turns a range of frames into one hole. Holes that are already in it are stepped over.
    fn mark_hole(&mut self, start: usize, end: usize) {
        let len = (end - start) as u32;
        let mut at = start;
        while at < end {
            let frame = &mut self.stack.frames[at];
            at += if frame.has(Marks::HOLE) { frame.entry as usize } else { 1 };
            frame.marks = Marks::HOLE;
        }
        for index in [start, end - 1].into_iter().filter(|_| len > 0) {
            (self.stack.frames[index].entry, self.stack.frames[index].marks) = (len, Marks::HOLE);
        }
    }

    /// Removes the last active element of the token's name, unless `adopt` has dealt with it.
    pub(super) fn forget(&mut self, pass: &mut Pass<'_>, token: &mut Current<'_>) {
        let Some(entry) = self.formatting.find(&pass.input, token.item.name).filter(|_| !token.adopted)
        else {
            return;
        };
        let frame = self.formatting.entries[entry].frame;
        self.formatting.remove(entry, &mut self.stack);
        if frame != NOWHERE {
            self.remove(pass, token, frame as usize);
        }
        self.refresh();
    }
}

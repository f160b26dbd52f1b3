//! The events that are neither tags nor text.

use normalizer_rules::tables::{Kind, Outcome};

use super::repair::Occasion;
use super::{Constraints, LEVEL};
use crate::item::{Class, Item};
use crate::pass::Pass;

impl Constraints {
    /// A comment, a processing instruction, a doctype, late attributes or a tag that was cut off.
    #[inline(never)]
    pub(super) fn other(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>) {
        if self.dropping != 0 {
            return;
        }
        self.end_run(pass);
        self.position = item.start;
        match class {
            Class::Cutoff => {
                if self.judge(pass, &item, item.name.kind(), false).0 == Outcome::Escape {
                    self.escape(pass, item);
                }
            }
            Class::LateAttributes => self.late_attributes(pass, item),
            Class::Doctype => self.put_filler(pass, class, item),
            _ => self.comment(pass, class, item),
        }
        self.settle(pass);
    }

    fn comment(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>) {
        // A comment that offends nobody stays in an open wrapper, like whitespace.
        if self.judge(pass, &item, Kind::COMMENT, false).1.violated().is_empty() {
            return self.put_filler(pass, class, item);
        }
        self.depth += LEVEL;
        match self.make_room(pass, class, &item, Kind::COMMENT, Occasion::First) {
            (Outcome::Keep(_), _) => {
                self.commit(pass, false);
                self.send(pass, class, item);
            }
            (Outcome::Escape, _) => self.escape(pass, item),
            (Outcome::Replace { before, after }, _) => {
                for text in [before, after] {
                    self.say(pass, Item::literal(pass.input.tables.str(text), item.start));
                }
            }
            _ => {}
        }
        self.do_duties(pass, None);
        self.depth -= LEVEL;
    }

    fn late_attributes(&mut self, pass: &mut Pass<'_>, tag: Item<'_>) {
        let own = self.first_frame_from(self.depth);
        if self.frames.get(own).is_none_or(|frame| frame.name != tag.name || frame.is_optional) {
            return;
        }
        let mut edited = Vec::new();
        super::attributes::edit(pass, &tag, false, &mut edited);
        let tag = Item { attributes: &edited, ..tag };
        if !tag.attributes.is_empty() {
            self.close_from(pass, own + 1, None);
            self.commit(pass, false);
            self.send(pass, Class::LateAttributes, tag);
        }
    }
}

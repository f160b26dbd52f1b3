//! Text that is not verbatim, or stands where a parser reads it in another way.

use normalizer_rules::tables::Kind;

use super::HtmlWriter;
use crate::input::Input;
use crate::item::{Item, Name, flag};
use crate::pass::Stage;
use crate::tokenizer::decode::{Context, Unit};

/// The element in which a parser will read text without references or tags.
pub struct RawText {
    kind: Kind,
    /// How many elements are open in it. Only rules that do not extend `html5` can put any there.
    pub depth: usize,
    /// It has had more than text, so there is no telling where a parser will end it.
    pub has_markup: bool,
    /// The last character written in it was `<`.
    after_opener: bool,
}

impl RawText {
    pub fn after_end_tag(self) -> Option<Self> {
        Some(Self { depth: self.depth.checked_sub(1)?, ..self })
    }
}

impl HtmlWriter {
    pub(super) fn enter(&mut self, input: &Input<'_>, name: Name) {
        if name.is_any(input.raw_text_roles()) {
            self.raw = Some(RawText { kind: name.kind(), depth: 0, has_markup: false, after_opener: false });
        }
    }

    #[inline(never)]
    pub(super) fn write_text(&mut self, input: &Input<'_>, text: Item<'_>) {
        if self.is_watched && self.declarer.is_some() {
            return self.through_declarer(|declarer, this| declarer.text(this, input, text));
        }
        let ((source, start, end), context) = (text.bytes(input), Context::of_text(&text));
        if self.eats_newline {
            self.attend(false);
            if Unit::read(&source[start..end], context).bytes() == b"\n" {
                self.flush(input);
                self.out.push("\n");
            }
        }
        match &self.raw {
            Some(raw) if raw.has_markup => {}
            Some(raw) if raw.kind == text.name.kind() && text.has(flag::VERBATIM_IF_RAW) => {
                return self.copy(input, text.start, text.end, text.flags);
            }
            Some(_) => return self.write_raw_text(input, text),
            None if text.has(flag::VERBATIM) => return self.copy(input, text.start, text.end, text.flags),
            None => {}
        }
        self.flush(input);
        self.out.push_escaped(source, start, end, context, false);
    }

    /// Text that a repair has moved into raw text could end it. There are no references there, so it gets
    /// the backslash that scripts and style sheets read as nothing.
    fn write_raw_text(&mut self, input: &Input<'_>, text: Item<'_>) {
        self.flush(input);
        let (Some(raw), decoded) = (&mut self.raw, input.decoded_text(&text)) else { return };
        if raw.kind == text.name.kind() {
            return self.out.push(&decoded);
        }
        for piece in decoded.split_inclusive('<') {
            if raw.after_opener && piece.starts_with(['/', '!']) {
                self.out.push("\\");
            }
            self.out.push(&piece.replace('\r', "\n"));
            raw.after_opener = piece.ends_with('<');
        }
    }
}

//! Text that is not verbatim, or stands where a parser reads it in another way.

use normalizer_rules::tables::{Kind, Name};

use super::HtmlWriter;
use crate::event::{Copier, Flags, Item};
use crate::source::markup::starts_with;
use crate::source::{Input, Unit};

/// The element in which a parser will read text without references or tags.
pub struct RawElement {
    kind: Kind,
    /// How many elements are open in it. Only rules that do not extend `html5` can put any there.
    pub depth: usize,
    /// It has had more than text, so there is no telling where a parser will end it.
    pub has_markup: bool,
    /// The end of the text so far, from a `<` that may yet begin a tag.
    waiting: String,
    /// A `<!--` may have been written in it, after which `<script` keeps a script from ending.
    is_escaped: bool,
}

impl RawElement {
    pub fn after_end_tag(self) -> Option<Self> {
        Some(Self { depth: self.depth.checked_sub(1)?, ..self })
    }
}

impl HtmlWriter {
    pub(super) fn enter(&mut self, input: &Input<'_>, name: Name) {
        if name.is_any(input.raw_text_roles()) {
            // In XHTML all of its text passes through `write_foreign_text`, which sees any `<!--`.
            let (kind, is_escaped) = (name.kind(), !input.is_xhtml());
            self.raw =
                Some(RawElement { kind, depth: 0, has_markup: false, waiting: String::new(), is_escaped });
        }
    }

    #[inline(never)]
    pub(super) fn write_text(&mut self, input: &Input<'_>, text: Item<'_>) {
        let ((source, start, end), reading) = (text.bytes(input), text.reading());
        if self.eats_newline {
            self.attend(false);
            if Unit::read(&source[start..end], reading).bytes() == b"\n" {
                self.flush(input);
                self.out.push("\n");
            }
        }
        match &self.raw {
            Some(raw) if raw.has_markup => {}
            Some(raw)
                if raw.kind == text.name.kind()
                    && text.has(Flags::VERBATIM_IF_RAW)
                    && raw.waiting.is_empty() =>
            {
                return self.copy(input, text.start, text.end, text.flags);
            }
            Some(_) => return self.write_raw_text(input, text),
            None if text.has(Flags::VERBATIM) => return self.copy(input, text.start, text.end, text.flags),
            None => {}
        }
        self.flush(input);
        self.out.push_escaped(source, start, end, reading, false);
    }

    fn write_raw_text(&mut self, input: &Input<'_>, text: Item<'_>) {
        self.flush(input);
        let (Some(raw), decoded) = (&mut self.raw, text.decoded_text(input)) else { return };
        if raw.kind == text.name.kind() {
            self.end_foreign_text(input);
            return self.out.push(&decoded);
        }
        raw.waiting.push_str(&decoded.replace('\r', "\n"));
        self.write_foreign_text(input, false);
    }

    pub(super) fn end_foreign_text(&mut self, input: &Input<'_>) {
        if self.raw.as_ref().is_some_and(|raw| !raw.waiting.is_empty()) {
            self.write_foreign_text(input, true);
        }
    }

    /// Text that was not read as this element's raw text could end it, or keep it from ending. There are no
    /// references here, so such a tag gets the backslash that scripts and style sheets read as nothing.
    #[cold]
    fn write_foreign_text(&mut self, input: &Input<'_>, is_last: bool) {
        const NESTED: &str = "script";
        let Some(RawElement { kind, waiting, is_escaped, .. }) = &mut self.raw else { return };
        let name = input.spelling(input.name_of(*kind));
        let is_undecided = |at: &usize| !is_last && waiting.len() - at < "</".len() + name.len();
        let decided = waiting.rfind('<').filter(is_undecided).unwrap_or(waiting.len());
        let begins =
            |text: &str, word: &str| starts_with(text.as_bytes(), word.as_bytes(), true) == Some(true);
        for (index, piece) in waiting[..decided].split('<').enumerate() {
            if index > 0 {
                let ends = piece.strip_prefix('/').is_some_and(|rest| begins(rest, name));
                let nests = *is_escaped && name == NESTED && begins(piece, NESTED);
                *is_escaped |= piece.starts_with("!--");
                self.out.push(if ends || nests { "<\\" } else { "<" });
            }
            self.out.push(piece);
        }
        waiting.drain(..decided);
    }
}

//! The loop that skims. Offsets here are in the scanner's window.

use std::hint::{cold_path, select_unpredictable};
use std::ops::Range;

use normalizer_rules::tables::{Mode, Name, Roles};

use super::permits::{Allows, Permit};
use super::{MAX_LEVELS, Memory, Reach, Seen, Skimmed, WORTHWHILE_TAGS};
use crate::event::{Class, Flags, Item};
use crate::pipeline::Pass;
use crate::source::{Reading, is_space, name_word, space_end};
use crate::tokenizer::quick;
use crate::tokenizer::raw_text::{RawText, Scan};
use crate::tokenizer::scan::{Stop, WINDOW, Window};

impl Memory {
    /// `offset` is where the window starts in the whole input. Returns where the first token that needs more is.
    #[inline(always)]
    pub fn read(&mut self, window: &Window, offset: usize, mut at: usize, pass: &mut Pass<'_>) -> usize {
        self.reach.flags |= window.text_flags();
        let Reach { mut depth, mut seen, .. } = self.reach;
        let mut permit = self.levels[depth % MAX_LEVELS].permit;
        loop {
            at %= WINDOW;
            if window.byte(at) != b'<' {
                let mut end = window.stop(Stop::Text, at);
                if permit.lacks(Allows::TEXT) && (permit.lacks(Allows::SPACE) || !is_blank(window, at, end)) {
                    break;
                }
                if window.byte(end) != b'<' {
                    cold_path();
                    let Some(text_end) = self.other_text(window, offset, at..end, depth, pass) else { break };
                    end = text_end % WINDOW;
                }
                (at, seen) = (end, Seen(offset + end));
            }
            let tagged = if window.byte(at + 1) == b'/' {
                let level = &self.levels[depth % MAX_LEVELS];
                let len = usize::from(level.name_len);
                if name_word(window.word(at + 2), len % 8 + 1) != level.closer
                    && !ends_long(window, at, level, pass)
                {
                    break;
                }
                (at, depth) = (at + len + "</>".len(), depth - 1);
                std::mem::replace(&mut permit, self.levels[depth % MAX_LEVELS].permit)
            } else if window.byte(at + 1).is_ascii_lowercase() {
                let (name_end, word, inner) = self.child(window, offset, at, permit, pass);
                let name_len = name_end - (at + 1);
                let mut close = quick::verbatim_attributes(window, name_end);
                if inner.lacks(if close == name_end { Allows::BARE } else { Allows::ATTRIBUTES })
                    || depth + 1 == MAX_LEVELS
                {
                    break;
                }
                if window.byte(close) != b'>' {
                    cold_path();
                    let Some(real) =
                        self.other_tag(window, offset, [at, name_end, close], (depth, inner), pass)
                    else {
                        break;
                    };
                    close = real;
                }
                if inner.lacks(Allows::VOID) {
                    let closer =
                        if name_len < 8 { word | u64::from(b'>') << (8 * name_len) } else { Skimmed::LONG };
                    let (len, name_len) = ((close + 1 - at) as u16, name_len as u16);
                    (depth, permit) = (depth + 1, inner);
                    self.levels[depth % MAX_LEVELS] =
                        Skimmed { closer, start: offset + at, seen, permit, len, name_len };
                }
                (at, self.reach.tags) = (close + 1, self.reach.tags + 1);
                inner
            } else {
                cold_path();
                let Some(end) = quick::comment(window, at).filter(|_| !permit.lacks(Allows::COMMENTS)) else {
                    break;
                };
                at = end;
                Permit::default()
            };
            seen = select_unpredictable(tagged.lacks(Allows::BREAKS_LINE), seen, Seen::LINE_BREAK);
        }
        (self.reach.depth, self.reach.seen) = (depth, seen);
        at
    }

    /// Of the start tag at an offset, inside an element with a permit: the end of its name, its word and its permit.
    #[inline(always)]
    fn child(
        &mut self,
        window: &Window,
        offset: usize,
        at: usize,
        outer: Permit,
        pass: &mut Pass<'_>,
    ) -> (usize, u64, Permit) {
        let (start, end) = (at + 1, window.stop(Stop::LowerName, at + 1));
        let name = offset + start..offset + end;
        let word = if end - start < 8 {
            name_word(window.word(start), end - start)
        } else {
            long_word(pass, name.clone())
        };
        (end, word, self.permits.on_child(outer, word, &mut pass.input, name))
    }

    /// Passes a whole element of raw text, such as a script, if one starts at an offset. Returns its end, which
    /// may lie beyond the window.
    #[inline(never)]
    pub fn raw_element(
        &mut self,
        window: &Window,
        offset: usize,
        start: usize,
        pass: &mut Pass<'_>,
    ) -> Option<usize> {
        (window.byte(start) == b'<' && window.byte(start + 1).is_ascii_lowercase()).then_some(())?;
        let (name_end, _, permit) =
            self.child(window, offset, start, self.levels[self.reach.depth].permit, pass);
        (!permit.lacks(Allows::SCRIPT | Allows::RAW_TEXT)).then_some(())?;
        self.attributes.clear();
        let (close, flags) =
            quick::attributes(window, start, name_end, Flags::VERBATIM, &mut self.attributes)?;
        let name =
            quick::name(window, pass.input.tables, &mut pass.input, offset, start + 1..name_end, false);
        let (input, mode) =
            (&pass.input, if permit.lacks(Allows::SCRIPT) { Mode::Rawtext } else { Mode::ScriptData });
        let from = offset + close + 1 - input.base;
        let Scan::Ended(to, _) =
            RawText::new(name, name).scan(mode, fearless_simd::Level::new(), input, from)?
        else {
            return None;
        };
        let rest = input.text[to + "</".len()..].strip_prefix(input.spelling(name))?.strip_prefix('>')?;
        let (text, end) = (&input.text.as_bytes()[from..to], input.base + input.text.len() - rest.len());
        if let Some(control) = memchr::memchr2(b'\r', 0, text) {
            self.reach.flags |= (!text[control..].contains(&0)).then_some(Flags::HAS_CR)?;
        }
        if !flags.contains(Flags::VERBATIM) {
            // The writer will not see the end tag, so it must not take this for the start of raw text.
            let tag = Item::new(
                Name::new(name.id(), name.kind(), Roles::empty()),
                flags,
                offset + start,
                offset + close + 1,
            );
            self.first_held(self.reach.depth).is_none().then(|| self.leave_out(tag.start..tag.end, pass))?;
            pass.next.out.event(&pass.input, Class::Start, Item { attributes: &self.attributes, ..tag });
        }
        if text.last().is_some_and(|&last| !is_space(last)) {
            self.reach.seen = Seen::WORD;
        }
        self.reach.tags += WORTHWHILE_TAGS;
        Some(end - offset)
    }

    /// Takes text that has more than letters, given the span up to its first stop. Returns its end.
    #[inline(never)]
    fn other_text(
        &mut self,
        window: &Window,
        offset: usize,
        plain: Range<usize>,
        depth: usize,
        pass: &mut Pass<'_>,
    ) -> Option<usize> {
        let (end, flags, true) = quick::text(window, plain.end, window.text_flags()) else { return None };
        let text = Item::new(Name::NONE, flags, offset + plain.start, offset + end);
        if !text.has(Flags::VERBATIM) {
            self.first_held(depth).is_none().then(|| self.leave_out(text.start..text.end, pass))?;
            pass.next.out.event(&pass.input, Class::Text, text);
        }
        Some(end)
    }

    /// Takes a start tag that is not plainly verbatim, given where it starts, its name ends and its verbatim
    /// part ends. Returns where its `>` is.
    #[inline(never)]
    fn other_tag(
        &mut self,
        window: &Window,
        offset: usize,
        [start, name_end, verbatim_end]: [usize; 3],
        (depth, permit): (usize, Permit),
        pass: &mut Pass<'_>,
    ) -> Option<usize> {
        let may_be_written = permit.lacks(Allows::HELD) && self.first_held(depth).is_none();
        if let [b'/', b'>', ..] | [b' ', b'/', b'>', ..] = window.word(verbatim_end) {
            // The slash is all that the writer would leave out.
            let close = window.skip(verbatim_end, |byte| matches!(byte, b' ' | b'/'));
            return may_be_written
                .then(|| self.leave_out(offset + verbatim_end..offset + close, pass))
                .map(|()| close);
        }
        self.attributes.clear();
        let (close, flags) =
            quick::attributes(window, start, name_end, Flags::VERBATIM, &mut self.attributes)?;
        if permit.lacks(Allows::ATTRIBUTES) {
            return None;
        }
        if !flags.contains(Flags::VERBATIM) {
            let name =
                quick::name(window, pass.input.tables, &mut pass.input, offset, start + 1..name_end, false);
            let tag = Item::new(name, flags, offset + start, offset + close + 1);
            may_be_written.then(|| self.leave_out(tag.start..tag.end, pass))?;
            pass.next.out.event(&pass.input, Class::Start, Item { attributes: &self.attributes, ..tag });
        }
        Some(close)
    }
}

/// Whether the text from an offset to its first stop is whitespace, and markup follows.
#[cold]
fn is_blank(window: &Window, at: usize, stop: usize) -> bool {
    space_end(window.rest(0), at, stop, Reading::Literal) == stop
        && quick::text(window, stop, Flags::empty()) == (stop, Flags::empty(), true)
}

/// What stands for a name that one word does not tell from others.
#[cold]
fn long_word(pass: &mut Pass<'_>, name: Range<usize>) -> u64 {
    u64::MAX - u64::from(pass.input.name_at(name).kind().0)
}

/// Whether the end tag at an offset is that of a level with a long name.
#[cold]
fn ends_long(window: &Window, at: usize, level: &Skimmed, pass: &Pass<'_>) -> bool {
    level.name_len > 0 && {
        let name = &pass.input.text.as_bytes()[level.start + 1 - pass.input.base..][..level.name_len.into()];
        window.rest(at + 2).strip_prefix(name).is_some_and(|rest| rest.starts_with(b">"))
    }
}

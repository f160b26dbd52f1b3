//! Runs of text, which may be longer than the input at hand.
//!
//! A run leaves in pieces, cut only where no later byte can change what came before. A run that is all
//! whitespace so far waits instead, because rules may ask whether the whole of it is blank.

use memchr::{memchr, memchr2};
use normalizer_rules::tables::{Mode, Name};

use super::markup::Opening;
use super::raw_text::Scan;
use super::{Pending, Token, Tokenizer};
use crate::event::{Class, Flags};
use crate::source::references::{reference_may_go_on, written_reference};
use crate::source::{Input, LONGEST_ENTITY, Reading, Unit, leading_blank};

/// The run at the tokenizer's position. Lengths count from there.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Run {
    pub skips_newline: bool,
    /// A piece of it has left.
    continued: bool,
    pub scanned: usize,
    /// Of `VERBATIM` and `DECODED`, the flags that the scanned part has lost.
    lost: Flags,
    blank: usize,
    /// How much of an unfinished reference at `scanned` has been seen.
    reference: usize,
}

impl Run {
    pub fn is_fresh(&self) -> bool {
        !self.continued && self.scanned == 0
    }
}

impl Tokenizer {
    pub(super) fn text(&mut self, input: &Input<'_>) -> Option<Token> {
        let (bytes, mode) = (input.text.as_bytes(), self.mode);
        let (scan, reading, name) = match mode {
            Mode::Data | Mode::Rcdata => (self.scan_text(input), Reading::Text, Name::NONE),
            _ => {
                let scan = self.raw.scan(mode, self.scanner.level, input, self.position + self.run.scanned);
                (scan.unwrap_or_else(|| self.end_of_hand(input)), Reading::Literal, self.raw.element)
            }
        };
        let (Scan::Ended(end, _) | Scan::Paused(end)) = scan;
        let (mut run, mut start) = (self.run, self.position);
        let mut flags = match reading {
            Reading::Literal => Flags::LITERAL | Flags::VERBATIM_IF_RAW | Flags::DECODED,
            _ => (Flags::VERBATIM | Flags::DECODED) & !run.lost,
        };
        flags |= Flags::CONTINUED.only_if(run.continued);

        match scan {
            Scan::Paused(_) => {
                self.pending = Pending::Text;
                if !run.continued {
                    run.blank += leading_blank(&bytes[start + run.blank..end], reading);
                }
                if start + run.blank == end && self.blank_limit.is_none_or(|limit| run.blank <= limit) {
                    self.run = Run { scanned: end - start, ..run };
                    return None;
                }
                (self.run, self.position) =
                    (Run { continued: true, reference: run.reference, ..Run::default() }, end);
                flags |= Flags::UNFINISHED;
            }
            Scan::Ended(_, skipped) => {
                (self.run, self.position, self.pending) = (Run::default(), end + skipped, Pending::Nothing);
                // At the end of input the mode stays, for `is_double_escaped`.
                if self.position < bytes.len() || skipped > 0 {
                    self.mode = Mode::Data;
                }
            }
        }
        if run.skips_newline && start < end {
            let unit = Unit::read(&bytes[start..end], reading);
            start += if unit.bytes() == b"\n" { unit.source_len } else { 0 };
        }
        let flags = Self::with_controls(&bytes[start..end], flags, mode);
        (start < end).then_some(Token { class: Class::Text, name, flags, start, end })
    }

    /// The flags of a piece, given the CRs and NULs in it.
    fn with_controls(piece: &[u8], flags: Flags, mode: Mode) -> Flags {
        match memchr2(b'\r', 0, piece) {
            None => flags,
            Some(first) if memchr(0, &piece[first..]).is_none() => flags & !Flags::DECODED | Flags::HAS_CR,
            Some(_) if matches!(mode, Mode::Data | Mode::CdataSection) => {
                flags & !(Flags::DECODED | Flags::AS_READ) | Flags::HAS_NULL
            }
            Some(_) => flags & !(Flags::DECODED | Flags::AS_READ),
        }
    }

    /// Scans text in which character references count.
    fn scan_text(&mut self, input: &Input<'_>) -> Scan {
        let bytes = input.text.as_bytes();
        let mut at = self.position + self.run.scanned;
        loop {
            let known = std::mem::take(&mut self.run.reference);
            if known == 0 {
                at = self.scanner.find_text_stop(bytes, at);
            }
            let rest = &bytes[at..];
            self.run.lost |= match rest {
                [] => return self.end_of_hand(input),
                [b'<', ..] => {
                    let ends_run = match self.mode {
                        Mode::Data => self.opening(rest, input).map(|opening| opening != Opening::Text),
                        _ => self.raw.is_end_tag(rest, input),
                    };
                    match ends_run {
                        None => return Scan::Paused(at),
                        Some(true) => return Scan::Ended(at, 0),
                        Some(false) => Flags::VERBATIM,
                    }
                }
                [b'&', ..]
                    if !input.is_last
                        && (reference_may_go_on(rest, known) || input.is_xhtml() && may_be_entity(rest)) =>
                {
                    self.run.reference = rest.len();
                    return Scan::Paused(at);
                }
                _ => lost_in_text(rest),
            };
            at += 1;
        }
    }

    /// The scan has come to the end of the input at hand. A CR there may be half of a newline.
    fn end_of_hand(&self, input: &Input<'_>) -> Scan {
        let (len, rest) = (input.text.len(), &input.text.as_bytes()[self.position + self.run.scanned..]);
        if input.is_last {
            Scan::Ended(len, 0)
        } else {
            Scan::Paused(len - usize::from(rest.ends_with(b"\r")))
        }
    }
}

/// Whether more input could make a reference to an entity that a doctype has declared of all of `source`.
fn may_be_entity(source: &[u8]) -> bool {
    source.len() <= LONGEST_ENTITY
        && source[1..].iter().all(|&byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// The flags that text loses by the stop at the start of `rest`, which is not `<`.
#[inline(always)]
pub fn lost_in_text(rest: &[u8]) -> Flags {
    match rest {
        [b'&', ..] if written_reference(rest, Reading::Text).is_some() => Flags::DECODED,
        [b'>', ..] | [0xC2, 0xA0, ..] => Flags::VERBATIM,
        [0xC2, ..] => Flags::empty(),
        _ => Flags::VERBATIM | Flags::DECODED,
    }
}

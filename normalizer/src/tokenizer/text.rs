//! Runs of text, which may be longer than the input at hand.
//!
//! A run leaves in pieces, cut only where no later byte can change what came before. A run that is all
//! whitespace so far waits instead, because rules may ask whether the whole of it is blank.

use memchr::{memchr, memchr2};
use normalizer_rules::tables::Mode;

use super::decode::{Context, Unit, leading_blank};
use super::markup::Opening;
use super::references::{reference_may_go_on, written_reference};
use super::scan::Stop;
use super::{Pending, Token, Tokenizer};
use crate::input::Input;
use crate::item::{Class, Name, flag};

/// The longest reference to an entity that a doctype declares, with its `&` and `;`.
pub const LONGEST_ENTITY: usize = 64;

/// The run at the tokenizer's position. Lengths count from there.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Run {
    pub skips_newline: bool,
    /// A piece of it has left.
    continued: bool,
    pub scanned: usize,
    /// Of `VERBATIM` and `DECODED`, the flags that the scanned part has lost.
    lost: u16,
    blank: usize,
    /// How much of an unfinished reference at `scanned` has been seen.
    reference: usize,
}

impl Run {
    pub fn is_fresh(&self) -> bool {
        !self.continued && self.scanned == 0
    }
}

/// Where a scan stopped, and why.
pub enum Scan {
    /// The run ends here, and this many bytes after it are no token.
    Ended(usize, usize),
    /// What follows needs more input.
    Paused(usize),
}

impl Tokenizer {
    pub(super) fn text(&mut self, input: &Input<'_>) -> Option<Token> {
        let (bytes, mode) = (input.text.as_bytes(), self.mode);
        let (scan, context, name) = match mode {
            Mode::Data | Mode::Rcdata => (self.scan_text(input), Context::Text, Name::NONE),
            _ => (self.scan_raw_text(input), Context::Literal, self.raw.element),
        };
        let (Scan::Ended(end, _) | Scan::Paused(end)) = scan;
        let (mut run, mut start) = (self.run, self.position);
        let mut flags = match context {
            Context::Literal => flag::LITERAL | flag::VERBATIM_IF_RAW | flag::DECODED,
            _ => (flag::VERBATIM | flag::DECODED) & !run.lost,
        };
        flags |= if run.continued { flag::CONTINUED } else { 0 };

        match scan {
            Scan::Paused(_) => {
                self.pending = Pending::Text;
                if !run.continued {
                    run.blank += leading_blank(&bytes[start + run.blank..end], context);
                }
                if start + run.blank == end && run.blank <= self.blank_limit {
                    self.run = Run { scanned: end - start, ..run };
                    return None;
                }
                (self.run, self.position) =
                    (Run { continued: true, reference: run.reference, ..Run::default() }, end);
                flags |= flag::UNFINISHED;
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
            let unit = Unit::read(&bytes[start..end], context);
            start += if unit.bytes() == b"\n" { unit.source_len } else { 0 };
        }
        let flags = Self::with_controls(&bytes[start..end], flags, mode);
        (start < end).then_some(Token { class: Class::Text, name, flags, start, end })
    }

    /// The flags of a piece, given the CRs and NULs in it.
    fn with_controls(piece: &[u8], flags: u16, mode: Mode) -> u16 {
        match memchr2(b'\r', 0, piece) {
            None => flags,
            Some(first) if memchr(0, &piece[first..]).is_none() => flags & !flag::DECODED | flag::HAS_CR,
            Some(_) if matches!(mode, Mode::Data | Mode::CdataSection) => {
                flags & !(flag::DECODED | flag::AS_READ) | flag::HAS_NULL
            }
            Some(_) => flags & !(flag::DECODED | flag::AS_READ),
        }
    }

    /// Scans text in which character references count.
    fn scan_text(&mut self, input: &Input<'_>) -> Scan {
        let bytes = input.text.as_bytes();
        let mut at = self.position + self.run.scanned;
        loop {
            let known = std::mem::take(&mut self.run.reference);
            if known == 0 {
                at = self.scanner.find(Stop::Text, bytes, at);
            }
            let rest = &bytes[at..];
            self.run.lost |= match rest {
                [] => return self.end_of_hand(input),
                [b'<', ..] => {
                    let ends_run = match self.mode {
                        Mode::Data => {
                            self.opening(rest, input.is_last).map(|opening| opening != Opening::Text)
                        }
                        _ => self.raw.is_end_tag(rest, input.is_last),
                    };
                    match ends_run {
                        None => return Scan::Paused(at),
                        Some(true) => return Scan::Ended(at, 0),
                        Some(false) => flag::VERBATIM,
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
    pub(super) fn end_of_hand(&self, input: &Input<'_>) -> Scan {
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
pub fn lost_in_text(rest: &[u8]) -> u16 {
    match rest {
        [b'&', ..] if written_reference(rest, Context::Text).is_some() => flag::DECODED,
        [b'>', ..] | [0xC2, 0xA0, ..] => flag::VERBATIM,
        [0xC2, ..] => 0,
        _ => flag::VERBATIM | flag::DECODED,
    }
}

//! Choosing the encoding: byte order mark, label, declaration, guess.

use super::guess::{self, MARGIN};
use super::{Declared, Decoding, Doubt, Encoding, EncodingSource, Prescan, Provenance};

/// This many bytes above ASCII are not well-formed UTF-8 by chance.
const ENOUGH_FOR_UTF_8: usize = 32;
/// How many of the held bytes are evidence.
const REACH: usize = 1 << 20;

pub struct Sniffer<P> {
    label: Option<Encoding>,
    country: Option<String>,
    /// The input is an HTML document, and not XML or a fragment.
    is_html_document: bool,
    prescan: P,
    declared: Option<Declared>,
    /// How many bytes at the start read the same in every encoding that can be chosen, and the last of them.
    pub(super) passed: usize,
    lead: Vec<u8>,
    /// The bytes after those.
    pub(super) held: Vec<u8>,
    /// The starts of `held` that have been examined, and found to be UTF-8.
    examined: Prefix,
    well_formed: Prefix,
}

#[derive(Default)]
struct Prefix {
    len: usize,
    above_ascii: usize,
}

impl Prefix {
    fn grow(&mut self, bytes: &[u8], len: usize) {
        let mixed = bytes[self.len..len].chunks(64).filter(|block| !block.is_ascii());
        self.above_ascii += mixed.flatten().filter(|byte| !byte.is_ascii()).count();
        self.len = len;
    }
}

impl<P: Prescan> Sniffer<P> {
    pub fn new(
        Provenance { label, transport, country }: Provenance,
        is_html_document: bool,
        prescan: P,
    ) -> Self {
        let (label, (declared, passed, lead, held, examined, well_formed)) =
            (label.or(transport), Default::default());
        Self {
            label,
            country,
            is_html_document,
            prescan,
            declared,
            passed,
            lead,
            held,
            examined,
            well_formed,
        }
    }

    /// Takes more input, and returns the part of it that need not wait for the choice.
    pub(super) fn feed<'b>(&mut self, bytes: &'b [u8]) -> &'b [u8] {
        let may_pass = self.held.is_empty() && self.label.is_none();
        let ascii = match may_pass {
            true if bytes.is_ascii() => bytes.len(),
            true => encoding_rs::Encoding::ascii_valid_up_to(bytes),
            false => 0,
        };
        // ISO-2022-JP shifts with these.
        let (plain, rest) =
            bytes.split_at(memchr::memchr3(0x1B, 0x0E, 0x0F, &bytes[..ascii]).unwrap_or(ascii));
        self.passed += plain.len();
        self.lead.extend(&plain[plain.len().saturating_sub(MARGIN)..]);
        self.lead.drain(..self.lead.len().saturating_sub(MARGIN));
        self.held.extend(rest);
        if self.label.is_none() && self.declared.is_none() {
            self.declared = self.prescan.feed(bytes, false);
        }
        plain
    }

    /// The choice, and the length of the byte order mark. `None` if more input must tell.
    pub(super) fn choose(&mut self, is_last: bool) -> Option<(Decoding, usize)> {
        match encoding_rs::Encoding::for_bom(&self.held) {
            _ if self.passed > 0 => {}
            Some((encoding, len)) => {
                return Some((Decoding::new(Encoding(encoding), EncodingSource::ByteOrderMark), len));
            }
            None if !is_last && matches!(self.held[..], [] | [0xEF | 0xFE | 0xFF] | [0xEF, 0xBB]) => {
                return None;
            }
            None => {}
        }
        let labelled = self.label.map(|label| Decoding::new(label, EncodingSource::Label));
        Some((labelled.or_else(|| self.by_content(is_last))?, 0))
    }

    fn by_content(&mut self, is_last: bool) -> Option<Decoding> {
        let Declared { named, is_hint, country } =
            self.declared.or_else(|| is_last.then(|| self.prescan.feed(&[], true))?)?;
        let by_element = named.filter(|_| !is_hint);
        let declared = named.map(|encoding| Decoding::new(encoding, EncodingSource::Declaration));
        if named == Some(Encoding::UTF_8) {
            return declared;
        }
        let bytes = &self.held[..self.held.len().min(REACH)];
        let (is_complete, ends_input) = (is_last || bytes.len() == REACH, is_last && bytes.len() < REACH);
        let error = str::from_utf8(&bytes[self.well_formed.len..]).err();
        self.well_formed
            .grow(bytes, error.map_or(bytes.len(), |error| self.well_formed.len + error.valid_up_to()));
        // UTF-8 may have been cut to a length in the middle of its last character.
        let may_be_cut = named.is_none() && self.well_formed.above_ascii > 0;
        let is_malformed =
            error.is_some_and(|error| error.error_len().is_some() || ends_input && !may_be_cut);
        self.examined.grow(bytes, bytes.len());

        // The writer corrects neither a hint nor a fragment's declaration, and XML is UTF-8 by default. These yield
        // to UTF-8 more readily than an HTML document's declaration does.
        let firm = by_element.filter(|_| self.is_html_document);
        let is_no_chance = self.well_formed.above_ascii >= ENOUGH_FOR_UTF_8;
        let fits = |Encoding(firm)| !firm.is_single_byte() && !firm.decode_without_bom_handling(bytes).1;
        let is_utf_8 = match () {
            () if is_no_chance && firm.is_none() => true,
            () if is_malformed => false,
            () if !is_complete => return None,
            () if self.well_formed.above_ascii == 0 => named.is_none(),
            () => is_no_chance || !firm.is_some_and(fits),
        };
        if is_utf_8 {
            let doubt = by_element.map(Doubt::StaleDeclaration);
            return Some(Decoding { doubt, ..Decoding::new(Encoding::UTF_8, EncodingSource::Guess) });
        }
        let is_enough = self.examined.above_ascii >= guess::ENOUGH;
        declared.or_else(|| {
            let (country, at) = (self.country.as_deref().or(country), self.well_formed.len);
            let encoding = (is_enough || is_complete)
                .then(|| guess::guess(&self.lead, bytes, ends_input && !is_enough, country))?;
            let doubt =
                country.is_none().then(|| Doubt::BlindGuess { offset: self.passed + at, byte: bytes[at] });
            Some(Decoding { doubt, ..Decoding::new(encoding, EncodingSource::Guess) })
        })
    }
}

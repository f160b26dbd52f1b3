//! Finding the declaration and the language in bytes, with the tokenizer.

use normalizer_rules::tables::{Mode, Role, Roles, Tables};

use crate::decode::{Declared, Encoding, Prescan, guess, meta};
use crate::event::{Class, Item};
use crate::source::{Input, OtherNames};
use crate::tokenizer::Tokenizer;

/// A declaration that starts within this many bytes counts even outside the head.
const PRESCAN: usize = 1024;
/// No declaration counts that ends later than this.
pub const REACH: usize = 4 << 20;

/// The elements whose content a browser reads as text.
const TEXT_ONLY: Roles =
    Role::RawText.bit().union(Role::RawTextIfScripting.bit()).union(Role::EscapableRawText.bit());
const BEFORE_BODY: Roles = Role::Root.bit().union(Role::Head.bit()).union(Role::HeadContent.bit());

pub struct Search {
    /// The standard's vocabulary. Like a browser, the search does not read by the caller's rules.
    tables: &'static Tables,
    is_xml: bool,
    /// The input so far, with a stand-in for each byte that is not ASCII.
    text: String,
    /// Made when it is first needed: a label or a byte order mark makes it needless.
    tokenizer: Option<Box<Tokenizer>>,
    names: OtherNames,
    /// Between `<head>` and `</head>`, where a stray element does not end the search.
    is_in_head: bool,
    is_past_head: bool,
    /// The country by the `lang` of the root, or else of the element that ends the head.
    country: Option<&'static str>,
}

impl Prescan for Search {
    fn feed(&mut self, mut bytes: &[u8], is_last: bool) -> Option<Declared> {
        while !bytes.is_empty() && !self.is_over() {
            // Most declarations come early, so the first steps are short.
            let len = self.text.len().clamp(256, 1 << 14).min(REACH - self.text.len()).min(bytes.len());
            let step: Vec<u8> = bytes[..len].iter().map(|&byte| byte.min(0x7F)).collect();
            self.text.push_str(str::from_utf8(&step).unwrap_or_default());
            bytes = &bytes[len..];
            let by_xml = self.is_xml.then(|| meta::declared_by_xml(&self.text));
            if let Some(encoding) = by_xml.flatten().or_else(|| self.read(TEXT_ONLY)) {
                return Some(Declared { named: Some(encoding), is_hint: false, country: self.country });
            }
        }
        (is_last || self.is_over()).then(|| Declared {
            named: self.hint(),
            is_hint: true,
            country: self.country,
        })
    }
}

impl Search {
    pub fn new(tables: &'static Tables, is_xml: bool) -> Self {
        let (text, names) = Default::default();
        Self {
            tables,
            is_xml,
            text,
            tokenizer: None,
            names,
            is_in_head: false,
            is_past_head: false,
            country: None,
        }
    }

    fn is_over(&self) -> bool {
        let position = self.tokenizer.as_ref().map_or(0, |tokenizer| tokenizer.position());
        self.text.len() == REACH || self.is_past_head && position >= PRESCAN
    }

    fn read(&mut self, text_only: Roles) -> Option<Encoding> {
        let Self { text, tokenizer, names, is_in_head, is_past_head, country, .. } = self;
        let mut input = Input::new(self.tables, text, names);
        let tokenizer = tokenizer.get_or_insert_default();
        tokenizer.refill(0);
        while let Some(token) = tokenizer.next_markup(&mut input) {
            if *is_past_head && token.start >= PRESCAN {
                break;
            }
            if token.name.is(Role::Head) {
                *is_in_head = token.class == Class::Start;
                *is_past_head &= !*is_in_head;
            }
            if token.class != Class::Start {
                continue;
            }
            let ends_head = !token.name.is_any(BEFORE_BODY) && !*is_in_head && !*is_past_head;
            *is_past_head |= ends_head;
            let tag = Item { attributes: &tokenizer.tags.attributes, ..token.item(&input) };
            if country.is_none() && (ends_head || token.name.is(Role::Root)) {
                let language = tag.attribute(&input, "lang").or_else(|| tag.attribute(&input, "xml:lang"));
                *country = language.and_then(|language| guess::country_of_language(&language));
            }
            if token.name.is_any(text_only) {
                tokenizer.switch(Mode::Rawtext, token.name, token.name);
            } else if token.name.is(Role::DeclaresEncoding)
                && let Some(encoding) = meta::declared_by_tag(&input, &tag)
            {
                return Some(encoding);
            }
        }
        None
    }

    fn hint(&mut self) -> Option<Encoding> {
        self.text.truncate(PRESCAN);
        self.tokenizer.iter_mut().for_each(|tokenizer| tokenizer.renew(usize::MAX));
        self.read(Roles::empty()).or_else(|| meta::declared_by_xml(&self.text))
    }
}

//! What gives items their meaning: the rules, the part of the input that is at hand, and the names in it.

mod other_names;

use std::borrow::Cow;
use std::ops::Range;

use normalizer_rules::tables::{
    AttributeTest, Comparison, ForeignAttribute, Kind, NameEntry, Namespace, Role, SLOTS, Tables, TestId,
    pack, slot, status,
};

use crate::item::{Attr, Item, Name, flag};
use crate::tokenizer::decode::{Context, decode, lower_name};
use crate::tokenizer::names::{lower_word, name_word};
pub use other_names::OtherNames;

pub struct Input<'a> {
    pub tables: &'a Tables,
    /// The input from offset `base` on, as far as it has come.
    pub text: &'a str,
    pub base: usize,
    /// Nothing follows `text`.
    pub is_last: bool,
    pub names: &'a mut OtherNames,
    /// The machine's flags.
    pub flags: u64,
}

impl<'a> Input<'a> {
    #[inline(always)]
    pub fn entry(&self, kind: Kind) -> &'a NameEntry {
        &self.tables.names.entries[kind.index()]
    }

    /// Whether the whole input ends at an offset.
    #[inline(always)]
    pub fn is_end(&self, offset: usize) -> bool {
        self.is_last && offset == self.base + self.text.len()
    }

    #[inline(always)]
    pub fn is_xhtml(&self) -> bool {
        self.flags & status::XHTML != 0
    }

    /// The name of a kind that the rules spell.
    #[inline(always)]
    pub fn name_of(&self, kind: Kind) -> Name {
        self.entry(kind).name
    }

    /// The roles that make an element's text raw, under the scripting flag.
    pub fn raw_text_roles(&self) -> u16 {
        Role::RawText.bit()
            | if self.flags & status::SCRIPTING != 0 { Role::RawTextIfScripting.bit() } else { 0 }
    }

    /// The HTML element whose name is at these offsets, and has no NUL. They may end inside a character, since
    /// the quick loops ask before they know that the window has not cut the tag.
    #[inline(never)]
    pub fn name_at(&mut self, span: Range<usize>) -> Name {
        let (text, start, len) = (self.text, span.start - self.base, span.end - span.start);
        let name = || &text[start..text.floor_char_boundary(start + len)];
        let (Some(&block), 1..=16) = (text.as_bytes()[start..].first_chunk(), len) else {
            return self.name(name());
        };
        let source = u128::from_le_bytes(block) << (128 - 8 * len);
        if self.names.recent(source).0 != source {
            *self.names.recent(source) = (source, self.name(name()));
        }
        self.names.recent(source).1
    }

    /// The HTML element of a name as the source has it.
    #[inline(never)]
    pub fn name(&mut self, source: &str) -> Name {
        let (names, lower) = (&self.tables.names, lower_name(source));
        let word = pack(lower.as_bytes());
        let kinds = (slot(word, names.multiplier)..).map(|at| Kind(names.slots[at % SLOTS]));
        for kind in kinds.take_while(|&kind| kind != Kind::DOCUMENT) {
            let entry = self.entry(kind);
            if entry.word == word
                && (lower.len() < 8 || self.tables.bytes(entry.spelling) == lower.as_bytes())
            {
                return self.name_of(kind);
            }
        }
        let name = self.names.intern(&lower);
        self.name_of(name.kind()).with_id(name.id())
    }

    /// The same, but a name that the rules do not know keeps its capitals, as it does in XML.
    pub fn cased_name(&mut self, source: &str) -> Name {
        let name = self.name(source);
        if name.kind() >= Kind::FIRST_NAMED
            || source.contains('\0')
            || !source.bytes().any(|byte| byte.is_ascii_uppercase())
        {
            return name;
        }
        name.with_id(self.names.intern(source).id())
    }

    /// The same name in a namespace.
    #[inline]
    pub fn name_in(&self, name: Name, namespace: Namespace) -> Name {
        let entry = self.entry(name.kind());
        let kind = match namespace {
            Namespace::Html => name.kind(),
            Namespace::Svg => entry.svg,
            Namespace::MathMl => entry.math,
        };
        self.name_of(kind).with_id(name.id())
    }

    /// A name as it is written.
    #[inline]
    pub fn spelling(&self, name: Name) -> &str {
        let spelling = self.entry(name.kind()).spelling;
        if !spelling.is_empty() {
            return self.tables.str(spelling);
        }
        match self.tables.names.entries.get(name.id() as usize) {
            Some(entry) => self.tables.str(entry.spelling),
            None => self.names.spelling(name),
        }
    }

    pub fn decoded_text<'i>(&self, item: &Item<'i>) -> Cow<'i, str>
    where
        'a: 'i,
    {
        let source = item.source(self);
        if item.has(flag::DECODED) { source.into() } else { decode(source, Context::of_text(item)) }
    }

    #[inline]
    pub fn attribute_name<'i>(&'i self, tag: &Item<'i>, attr: &Attr) -> Cow<'i, str> {
        if attr.has(Attr::ASSIGNED) {
            self.assigned_text(attr)[attr.name_range()].into()
        } else if attr.has(Attr::RESPELLED) {
            self.tables.str(self.tables.names.attributes[usize::from(attr.spelling)].spelling).into()
        } else {
            let source = &tag.source(self)[attr.name_range()];
            if attr.has(Attr::PLAIN_NAME) { source.into() } else { lower_name(source) }
        }
    }

    #[inline]
    pub fn attribute_value<'i>(&'i self, tag: &Item<'i>, attr: &Attr) -> Cow<'i, str> {
        if attr.has(Attr::ASSIGNED) {
            return self.assigned_text(attr)[attr.value_range()].into();
        }
        let source = &tag.source(self)[attr.value_range()];
        if attr.has(Attr::DECODED) { source.into() } else { decode(source, Context::Attribute) }
    }

    /// The text that the offsets of an attribute are in, if the input does not have it.
    #[inline]
    pub fn assigned_text(&self, attr: &Attr) -> &str {
        if attr.has(Attr::MADE) { &self.names.made_attributes } else { &self.tables.strings.0 }
    }

    /// Whether an attribute has this name, in any case.
    #[inline(always)]
    pub fn attribute_is(&self, tag: &Item<'_>, attr: &Attr, name: &[u8]) -> bool {
        attr.name_range().len() == name.len() && {
            let source = self.attribute_onward(tag, attr);
            match source.first_chunk() {
                Some(&first) if name.len() <= 8 => {
                    lower_word(name_word(first, name.len())) == lower_word(pack(name))
                }
                _ => source[..name.len()].eq_ignore_ascii_case(name),
            }
        }
    }

    /// The source of an attribute's name, and whatever follows it, so that a short name can be read as one word.
    #[inline(always)]
    pub fn attribute_onward<'i>(&'i self, tag: &Item<'i>, attr: &Attr) -> &'i [u8] {
        let (bytes, start, _) = if attr.has(Attr::ASSIGNED) {
            (self.assigned_text(attr).as_bytes(), 0, 0)
        } else {
            tag.bytes(self)
        };
        &bytes[start + attr.name_start as usize..]
    }

    pub fn attribute<'i>(&'i self, tag: &Item<'i>, name: &str) -> Option<Cow<'i, str>> {
        let attr = tag.attributes.iter().find(|attr| self.attribute_is(tag, attr, name.as_bytes()))?;
        Some(self.attribute_value(tag, attr))
    }

    /// Answers a test of the rules, given a way to look up attributes.
    pub fn passes<'v>(&self, test: TestId, value_of: impl FnOnce(&str) -> Option<Cow<'v, str>>) -> bool {
        let AttributeTest { name, comparison, value, ignore_case, .. } =
            self.tables.attribute_tests[test.0 as usize];
        let (Some(found), wanted) = (value_of(self.tables.str(name)), self.tables.str(value)) else {
            return false;
        };
        let same = |part: &[u8]| {
            if ignore_case { part.eq_ignore_ascii_case(wanted.as_bytes()) } else { part == wanted.as_bytes() }
        };
        match comparison {
            Comparison::Present => true,
            Comparison::Equals => same(found.as_bytes()),
            Comparison::Begins => found.as_bytes().get(..wanted.len()).is_some_and(same),
            Comparison::Includes if ignore_case => found.to_ascii_lowercase().contains(wanted),
            Comparison::Includes => found.contains(wanted),
        }
    }

    /// What the rules say about an attribute of a foreign element, and where.
    pub fn foreign_attribute(&self, on: Namespace, name: &str) -> Option<(usize, &'a ForeignAttribute)> {
        let table = &self.tables.names.attributes;
        let lower = lower_name(name);
        let order = |known: &ForeignAttribute| {
            (known.on, self.tables.bytes(known.lower)).cmp(&(on, lower.as_bytes()))
        };
        table.binary_search_by(order).ok().map(|index| (index, &table[index]))
    }

    /// Rules out most attributes of foreign elements that keep their spelling.
    #[inline(always)]
    pub fn may_respell(&self, attr: &Attr) -> bool {
        self.tables.names.respelled_attributes[attr.name_range().len().min(31)] >> attr.bit & 1 != 0
    }

    /// Gives a foreign element's attributes their capitals. Returns false, and leaves `out`, if none has any.
    pub fn respell(&self, tag: &Item<'_>, out: &mut Vec<Attr>) -> bool {
        let (on, mut changed) = (self.entry(tag.name.kind()).namespace, false);
        for (index, attr) in tag.attributes.iter().enumerate() {
            if self.may_respell(attr)
                && let Some((spelling, known)) =
                    self.foreign_attribute(on, &tag.source(self)[attr.name_range()])
                && known.lower != known.spelling
            {
                if !std::mem::replace(&mut changed, true) {
                    tag.attributes.clone_into(out);
                }
                let flags = attr.flags & !(Attr::VERBATIM | Attr::PLAIN_NAME) | Attr::RESPELLED;
                out[index] = Attr { flags, spelling: spelling as u16, ..*attr };
            }
        }
        changed
    }
}

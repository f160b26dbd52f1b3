//! What gives a span its meaning: the rules, the part of the input that is at hand, and the names in it.

use std::borrow::Cow;
use std::ops::Range;

use normalizer_rules::tables::{
    ForeignAttribute, Kind, Name, NameEntry, Namespace, Role, Roles, SLOTS, Status, Subject, Tables, TestId,
    pack, slot,
};

use super::{OtherNames, is_space, lower_name};
use crate::error::Error;
use crate::shortcuts::Shortcuts;

pub struct Input<'a> {
    pub tables: &'a Tables,
    /// The input from offset `base` on, as far as it has come.
    pub text: &'a str,
    pub base: usize,
    /// Nothing follows `text`.
    pub is_last: bool,
    pub names: &'a mut OtherNames,
    /// The machine's flags.
    pub flags: Status,
    pub shortcuts: Shortcuts,
}

impl<'a> Input<'a> {
    /// The start of an input, with no flag set.
    #[inline]
    pub fn new(tables: &'a Tables, text: &'a str, names: &'a mut OtherNames) -> Self {
        Self {
            tables,
            text,
            base: 0,
            is_last: false,
            names,
            flags: Status::empty(),
            shortcuts: Shortcuts::all(),
        }
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> Input<'_> {
        Input { names: self.names, ..*self }
    }

    #[inline(always)]
    pub fn may(&self, shortcut: Shortcuts) -> bool {
        self.shortcuts.contains(shortcut)
    }

    #[inline(always)]
    pub fn subject(&self, kind: Kind) -> &'a Subject {
        &self.tables.policy.subjects[kind.index()]
    }

    #[inline(always)]
    pub fn is_foreign(&self, name: Name) -> bool {
        name.kind().0 >= self.tables.names.html_kinds
    }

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
        self.flags.contains(Status::XHTML)
    }

    /// The name of a kind that the rules spell.
    #[inline(always)]
    pub fn name_of(&self, kind: Kind) -> Name {
        self.entry(kind).name
    }

    /// The roles that make an element's text raw, under the scripting flag.
    pub fn raw_text_roles(&self) -> Roles {
        let is_scripting = self.flags.contains(Status::SCRIPTING);
        Role::RawText.bit() | if is_scripting { Role::RawTextIfScripting.bit() } else { Roles::empty() }
    }

    /// The HTML element whose name is at these offsets, and has no NUL. They may end inside a character, since
    /// the quick loops ask before they know that the window has not cut the tag.
    #[inline(never)]
    pub fn name_at(&mut self, span: Range<usize>) -> Name {
        self.name(&self.text[span.start - self.base..self.text.floor_char_boundary(span.end - self.base)])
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

    /// Like [`Self::name`], but a name that the rules do not know keeps its capitals, as it does in XML.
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

    /// The element of a name's spelling in a namespace.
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

    /// A fragment's context, by its name. An allow-list cannot judge the content of one that holds raw text.
    pub fn context(&mut self, text: &str) -> Result<Name, Error> {
        let name = self.element(text).ok_or_else(|| Error::Context(text.to_owned()))?;
        // An SVG `script` holds code too, though a parser reads markup in it.
        let in_html =
            self.tables.names.entries.get(name.id() as usize).filter(|_| self.tables.policy.has_allow_list);
        if in_html.is_some_and(|entry| entry.name.is_any(self.raw_text_roles())) {
            return Err(Error::RawTextContext(self.spelling(name).to_owned()));
        }
        Ok(name)
    }

    /// Reads `td`, `svg path` or `math mi`. `svg` and `math` alone are the roots of their namespaces.
    fn element(&mut self, text: &str) -> Option<Name> {
        if let (1..8, false, true) =
            (text.len(), matches!(text, "svg" | "math"), self.may(Shortcuts::QUICK_LOOP))
            && let Some(name) = self.tables.names.short(pack(text.as_bytes()))
        {
            return Some(name);
        }
        let (prefix, name) = text.split_once([' ', '|']).unwrap_or((text, text));
        let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && !name.bytes().any(|byte| is_space(byte) || b"/<>".contains(&byte));
        let namespace = match prefix {
            _ if !is_name => None,
            _ if prefix.eq_ignore_ascii_case("svg") => Some(Namespace::Svg),
            _ if prefix.eq_ignore_ascii_case("math") => Some(Namespace::MathMl),
            _ => {
                (prefix.len() == text.len() || prefix.eq_ignore_ascii_case("html")).then_some(Namespace::Html)
            }
        };
        let name = self.name(name);
        Some(self.name_in(name, namespace?))
    }

    /// Answers a test of the rules, given a way to look up attributes.
    pub fn passes<'v>(&self, test: TestId, value_of: impl FnOnce(&str) -> Option<Cow<'v, str>>) -> bool {
        let test = &self.tables.attribute_tests[test.0 as usize];
        value_of(self.tables.str(test.name)).is_some_and(|value| test.accepts(self.tables, &value))
    }

    /// What the rules say about an attribute of an element, which is nothing unless that is foreign.
    pub fn foreign_attribute(&self, element: Name, name: &str) -> Option<&'a ForeignAttribute> {
        let (table, on) = (&self.tables.names.attributes, self.entry(element.kind()).namespace);
        let lower = lower_name(name);
        let order = |known: &ForeignAttribute| {
            (known.on, self.tables.bytes(known.lower)).cmp(&(on, lower.as_bytes()))
        };
        table.binary_search_by(order).ok().map(|index| &table[index])
    }
}

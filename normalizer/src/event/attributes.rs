//! Attributes: spans of their tag's source, or names and values that a stage has computed.

use std::borrow::Cow;
use std::ops::Range;

use normalizer_rules::tables::{Meanings, name_bit, pack};

use super::{Attr, AttrFlags, Item};
use crate::budget::Tally;
use crate::source::{Input, Reading, lower_name, lower_word, name_word, unescape};

/// The union of `attribute_bit` over some attributes.
#[inline(always)]
pub fn bits(attributes: &[Attr]) -> u64 {
    attributes.iter().fold(0, |bits, attr| bits | 1 << (attr.bit % 64))
}

impl<'a> Item<'a> {
    /// The text that an attribute has its offsets in.
    #[inline(always)]
    fn text_of(&self, input: &Input<'a>, attr: &Attr) -> &'a str {
        match attr.has(AttrFlags::COMPUTED) {
            false => self.source(input),
            true if attr.has(AttrFlags::IN_RULES) => &input.tables.strings.0,
            true => self.computed,
        }
    }

    /// Like [`Self::text_of`], as bytes that may go on after the text, and where it starts in them.
    #[inline(always)]
    pub fn bytes_of(&self, input: &Input<'a>, attr: &Attr) -> (&'a [u8], usize) {
        let (bytes, start, _) = self.bytes(input);
        if attr.has(AttrFlags::COMPUTED) { (self.text_of(input, attr).as_bytes(), 0) } else { (bytes, start) }
    }

    #[inline]
    pub fn attribute_name(&self, input: &Input<'a>, attr: &Attr) -> Cow<'a, str> {
        let text = self.text_of(input, attr);
        let name = &text[attr.name_range()];
        if attr.has(AttrFlags::PLAIN_NAME) {
            return name.into();
        }
        let known = attr.has(AttrFlags::RESPELLED).then(|| input.foreign_attribute(self.name, name));
        known.flatten().map_or_else(|| lower_name(name), |known| input.tables.str(known.spelling).into())
    }

    #[inline]
    pub fn attribute_value(&self, input: &Input<'a>, attr: &Attr) -> Cow<'a, str> {
        let text = self.text_of(input, attr);
        let value = &text[attr.value_range()];
        if attr.has(AttrFlags::DECODED) { value.into() } else { unescape(value, Reading::Attribute) }
    }

    /// An attribute's name and value as the input has them, quotes included, unless either is computed.
    pub fn attribute_source(&self, input: &Input<'a>, attr: &Attr) -> Option<&'a str> {
        let (tag, value) =
            ((!attr.has(AttrFlags::COMPUTED)).then(|| self.source(input))?, attr.value_range());
        let is_quoted = attr.value_start > attr.name_end && tag[..value.start].ends_with(['"', '\'']);
        Some(&tag[attr.name_start as usize..value.end + usize::from(is_quoted)])
    }

    /// The text of an attribute's name, and whatever follows it, so that a short name can be read as one word.
    #[inline(always)]
    pub fn attribute_onward(&self, input: &Input<'a>, attr: &Attr) -> &'a [u8] {
        let (bytes, start) = self.bytes_of(input, attr);
        &bytes[start + attr.name_start as usize..]
    }

    /// Whether an attribute has this name, in any case.
    #[inline(always)]
    pub fn attribute_is(&self, input: &Input<'a>, attr: &Attr, name: &[u8]) -> bool {
        attr.name_range().len() == name.len() && {
            let source = self.attribute_onward(input, attr);
            match source.first_chunk() {
                Some(&first) if name.len() <= 8 => {
                    lower_word(name_word(first, name.len())) == lower_word(pack(name))
                }
                _ => source[..name.len()].eq_ignore_ascii_case(name),
            }
        }
    }

    pub fn attribute(&self, input: &Input<'a>, name: &str) -> Option<Cow<'a, str>> {
        let attr = self.attributes.iter().find(|attr| self.attribute_is(input, attr, name.as_bytes()))?;
        Some(self.attribute_value(input, attr))
    }

    /// Which of these categories of `defaults.rules` a start tag is in.
    #[inline]
    pub fn meanings(&self, input: &Input<'a>, wanted: Meanings) -> Meanings {
        let probe =
            |test: Option<_>| test.is_some_and(|test| input.passes(test, |name| self.attribute(input, name)));
        input.tables.meanings(self.name.kind(), bits(self.attributes), wanted, &probe)
    }

    /// Whether a copy of a start tag keeps an attribute, as it does unless that identifies the element.
    pub fn is_copied(&self, input: &Input<'_>, attr: &Attr) -> bool {
        Item { attributes: std::slice::from_ref(attr), ..*self }
            .meanings(input, Meanings::IDENTIFIED)
            .is_empty()
    }

    /// Where an attribute's name is in the input, or else the tag.
    pub fn span_of(&self, attr: &Attr) -> Range<usize> {
        if self.is_implied() || attr.has(AttrFlags::COMPUTED) {
            return self.start..self.end;
        }
        let [start, end] = [attr.name_start, attr.name_end].map(|at| self.end.min(self.start + at as usize));
        start..end
    }

    /// Puts in `out` a foreign element's attributes with their capitals. Returns false, and leaves `out`, if none has any.
    pub fn respell(&self, input: &Input<'a>, out: &mut Vec<Attr>) -> bool {
        let mut changed = false;
        for (index, attr) in self.attributes.iter().enumerate() {
            if attr.may_be_respelled(input.tables)
                && let Some(known) = input.foreign_attribute(self.name, &self.attribute_name(input, attr))
                && known.lower != known.spelling
            {
                if !std::mem::replace(&mut changed, true) {
                    self.attributes.clone_into(out);
                }
                out[index].flags =
                    (attr.flags - AttrFlags::VERBATIM - AttrFlags::PLAIN_NAME) | AttrFlags::RESPELLED;
            }
        }
        changed
    }
}

/// Other attributes for a tag: any of its own, and computed ones.
#[derive(Default)]
pub struct AttributeList {
    pub list: Vec<Attr>,
    computed: String,
}

impl AttributeList {
    /// A tag's own attributes.
    pub fn of(tag: &Item<'_>) -> Self {
        Self { list: tag.attributes.to_vec(), computed: tag.computed.to_owned() }
    }

    /// Empties the list, to be filled for this tag.
    #[inline(always)]
    pub fn begin(&mut self, tag: &Item<'_>) {
        self.list.clear();
        self.computed.clear();
        if !tag.computed.is_empty() {
            self.computed.push_str(tag.computed);
        }
    }

    /// The tag with these attributes.
    #[inline(always)]
    pub fn on<'a>(&'a self, tag: Item<'a>) -> Item<'a> {
        // An implied tag may stand at an offset that is no longer at hand.
        let own = tag.own.or(tag.is_implied().then_some(""));
        Item { attributes: &self.list, computed: &self.computed, own, ..tag.rewritten() }
    }

    /// Makes an attribute for the list. Its name is written as it is given.
    pub fn compute(&mut self, name: &str, value: &str) -> Attr {
        let [name_start, name_end, value_end] =
            [0, name.len(), name.len() + value.len()].map(|len| (self.computed.len() + len) as u32);
        self.computed.extend([name, value]);
        Attr {
            name_start,
            name_end,
            value_start: name_end,
            value_end,
            flags: AttrFlags::READY,
            bit: name_bit(name),
        }
    }

    /// Adds an attribute after the others, in place of any of its name.
    pub fn set(&mut self, input: &Input<'_>, tag: &Item<'_>, name: &str, value: &str) {
        let tag = Item { computed: &self.computed, ..*tag };
        self.list.retain(|attr| !tag.attribute_is(input, attr, name.as_bytes()));
        let attr = self.compute(name, value);
        self.list.push(attr);
    }

    /// The memory that it uses.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.list) + self.computed.len()
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        tally.list(&mut self.list).text(&mut self.computed);
    }
}

//! `keeps`, `schemes` and `set`, and the tests that the rules make of attributes.

use std::cmp::Ordering;

use normalizer_rules::tables::{
    Assignment, AttributeLine, AttributeName, Effect, Elements, Name, OriginId, Schemes, Selector, Str,
    Subject, TestId, Traits, pack,
};

use super::Pass;
use super::urls::allows;
use crate::event::{Attr, AttrFlags, AttributeList, Item, bits};
use crate::source::{Input, lower_word, name_word};

/// Whether an element with these attributes may have other scopes or roles than its kind.
pub fn is_tested(subject: &Subject, attributes: &[Attr]) -> bool {
    subject.is_always_tested || subject.tested_attributes & bits(attributes) != 0
}

/// The bit that a tag's attributes must have for it to pass a test, unless `set` could make up for it.
#[inline(always)]
pub fn needed_bit(input: &Input<'_>, test: TestId) -> Option<u8> {
    let test = &input.tables.attribute_tests[test.0 as usize];
    (!test.written || input.tables.policy.attributes.assignments.is_empty()).then_some(test.bit)
}

/// Answers an attribute test about a start tag.
#[inline(always)]
pub fn probe(input: &Input<'_>, tag: &Item<'_>, test: Option<TestId>) -> bool {
    test.is_some_and(|test| {
        needed_bit(input, test).is_none_or(|bit| tag.attributes.iter().any(|attr| attr.bit == bit))
            && passes(input, tag, test)
    })
}

#[inline(never)]
fn passes(input: &Input<'_>, tag: &Item<'_>, test: TestId) -> bool {
    let (is_written, mut written) =
        (input.tables.attribute_tests[test.0 as usize].written, AttributeList::default());
    let tag = if is_written && filter(input, tag, true, &mut written, |_, _, _| {}) {
        written.on(*tag)
    } else {
        *tag
    };
    input.passes(test, |name| tag.attribute(input, name))
}

/// A name with the roles that a start tag's attributes give it.
pub fn with_tested_roles(input: &Input<'_>, name: Name, tag: &Item<'_>) -> Name {
    let tests = input.tables.policy.role_tests.iter();
    let passed =
        tests.filter(|test| input.tables.selects(test.on, name.kind(), &|test| probe(input, tag, test)));
    passed.fold(name, |name, test| name.with_roles(test.role))
}

/// Puts in `out` the attributes that a tag is written with. Returns whether they differ from its own.
/// Late attributes are not `whole`: what is assigned has been written already.
#[inline(always)]
pub fn edit(pass: &mut Pass<'_>, tag: &Item<'_>, whole: bool, out: &mut AttributeList) -> bool {
    if pass.is_linting() {
        report_losses(pass, tag, out);
    }
    filter(&pass.input, tag, whole, out, |_, _, _| {})
}

#[cold]
fn report_losses(pass: &mut Pass<'_>, tag: &Item<'_>, scratch: &mut AttributeList) {
    let mut lost = Vec::new();
    filter(&pass.input, tag, true, scratch, |attr, template, origin| lost.push((*attr, template, origin)));
    for (attr, template, origin) in lost {
        pass.report_attribute(template, origin, tag, &attr);
    }
}

#[inline(always)]
fn filter(
    input: &Input<'_>,
    tag: &Item<'_>,
    whole: bool,
    out: &mut AttributeList,
    mut on_loss: impl FnMut(&Attr, Str, OriginId),
) -> bool {
    let (rules, subject) = (&input.tables.policy.attributes, input.subject(tag.name.kind()));
    let is_filtered = subject.traits.contains(Traits::FILTERED) || selects(input, tag, rules.filtered);
    out.begin(tag);
    for attr in tag.attributes {
        let said = Said::about(input, tag, attr, subject);
        if said.is_assigned {
            // What is overwritten keeps its place, or a second pass would move it.
            out.list.extend(whole.then_some(*attr));
        } else if is_filtered && !said.is_kept() {
            on_loss(attr, input.tables.machine.unkept, subject.keeps_origin);
        } else if let Some(schemes) = said
            .schemes
            .map(|(_, schemes)| schemes)
            .or(rules.default_schemes.as_ref().filter(|_| said.forms != 0))
            && !allows(input.tables, schemes, said.forms, &tag.attribute_value(input, attr))
        {
            on_loss(attr, input.tables.machine.wrong_scheme, schemes.origin);
        } else {
            out.list.push(*attr);
        }
    }
    let has_lost = out.list.len() < tag.attributes.len();
    whole && subject.traits.contains(Traits::ASSIGNED) && assign(input, tag, out) || has_lost
}

/// Applies the `set` lines to a tag's attributes. Returns whether any is about the tag.
fn assign(input: &Input<'_>, tag: &Item<'_>, out: &mut AttributeList) -> bool {
    let mut has_assigned = false;
    // The first line for an attribute wins, so it is applied last.
    for line in
        input.tables.policy.attributes.assignments.iter().rev().filter(|line| applies(input, tag, line.on))
    {
        let (Assignment { name, value, bit, is_plain, .. }, mut flags) =
            (*line, AttrFlags::READY | AttrFlags::IN_RULES);
        flags.set(AttrFlags::VERBATIM, is_plain);
        let attr = Attr {
            name_start: name.0,
            name_end: name.1,
            value_start: value.0,
            value_end: value.1,
            flags,
            bit,
        };
        let edited = out.on(*tag);
        match edited
            .attributes
            .iter()
            .position(|known| edited.attribute_is(input, known, input.tables.bytes(line.name)))
        {
            Some(at) => out.list[at] = attr,
            None => out.list.push(attr),
        }
        has_assigned = true;
    }
    has_assigned
}

/// What all lines together say about one attribute of a tag.
#[derive(Default)]
struct Said<'t> {
    is_kept_by_name: bool,
    is_kept_by_prefix: bool,
    is_unsafe: bool,
    is_assigned: bool,
    /// The bit of each form in which it holds URLs.
    forms: u8,
    /// The schemes that the attribute is held to, with their line's rank.
    schemes: Option<(u32, &'t Schemes)>,
}

impl<'t> Said<'t> {
    #[inline(always)]
    fn about(input: &Input<'t>, tag: &Item<'_>, attr: &Attr, subject: &Subject) -> Self {
        let (rules, mut said) = (&input.tables.policy.attributes, Self::default());
        if subject.named_attributes >> attr.bit & 1 == 0 {
            return said;
        }
        let (source, len) = (tag.attribute_onward(input, attr), attr.name_range().len());
        said.add(
            input,
            tag,
            find(input, rules.names.part(rules.whole_names[usize::from(attr.bit % 64)]), source, len),
        );
        for prefixes in rules.prefixes.iter().map(|&group| rules.names.part(group)) {
            match prefixes[0].name.len() {
                prefix_len if prefix_len <= len => {
                    said.add(input, tag, find(input, prefixes, source, prefix_len))
                }
                _ => break,
            }
        }
        said
    }

    #[inline(always)]
    fn add(&mut self, input: &Input<'_>, tag: &Item<'_>, lines: &'t [AttributeLine]) {
        for &AttributeLine { on, ref effect, rank } in lines {
            match effect {
                Effect::Holds(form)
                    if applies(input, tag, on) || selects_as_assigned(input, tag, on.tested) =>
                {
                    self.forms |= form.bit();
                }
                Effect::Holds(_) => {}
                _ if !applies(input, tag, on) => {}
                Effect::KeptByName => self.is_kept_by_name = true,
                Effect::KeptByPrefix => self.is_kept_by_prefix = true,
                Effect::Unsafe => self.is_unsafe = true,
                Effect::Assigned => self.is_assigned = true,
                Effect::HeldTo(schemes) => {
                    self.schemes = self.schemes.filter(|&(first, _)| first < rank).or(Some((rank, schemes)));
                }
            }
        }
    }

    fn is_kept(&self) -> bool {
        self.is_kept_by_name || self.is_kept_by_prefix && !self.is_unsafe
    }
}

/// The lines for the name that is the first `len` bytes of `source`, in any case, among sorted names.
#[inline(always)]
fn find<'t>(input: &Input<'t>, names: &[AttributeName], source: &[u8], len: usize) -> &'t [AttributeLine] {
    let word = lower_word(match source.first_chunk() {
        Some(&first) if (1..8).contains(&len) => name_word(first, len),
        _ => pack(&source[..len]),
    });
    let order = |known: &AttributeName| match (known.name.len(), known.word.swap_bytes())
        .cmp(&(len, word.swap_bytes()))
    {
        Ordering::Equal if len > 8 => input.tables.bytes(known.name)[8..]
            .iter()
            .copied()
            .cmp(source[8..len].iter().map(u8::to_ascii_lowercase)),
        order => order,
    };
    names
        .binary_search_by(order)
        .map_or(&[], |found| input.tables.policy.attributes.lines.part(names[found].lines))
}

fn applies(input: &Input<'_>, tag: &Item<'_>, on: Elements) -> bool {
    input.tables.contains(on.surely, tag.name.kind()) || selects(input, tag, on.tested)
}

/// Whether a selector has a tag, by the attributes of the input.
#[inline(always)]
fn selects(input: &Input<'_>, tag: &Item<'_>, selector: Selector) -> bool {
    #[cold]
    fn by_tests(input: &Input<'_>, tag: &Item<'_>, selector: Selector) -> bool {
        let probe =
            |test: Option<_>| test.is_some_and(|test| input.passes(test, |name| tag.attribute(input, name)));
        input.tables.selects(selector, tag.name.kind(), &probe)
    }
    !selector.0.is_empty() && by_tests(input, tag, selector)
}

/// Whether a selector has a tag once `set` has changed it. A browser goes by that tag to find the URLs.
#[cold]
fn selects_as_assigned(input: &Input<'_>, tag: &Item<'_>, selector: Selector) -> bool {
    let tables = input.tables;
    let value_of = |name: &str| {
        let mut lines = tables.policy.attributes.assignments.iter();
        let line = lines.find(|line| tables.str(line.name) == name && applies(input, tag, line.on));
        line.map(|line| tables.str(line.value).into()).or_else(|| tag.attribute(input, name))
    };
    tables.policy.subjects[tag.name.kind().index()].traits.contains(Traits::ASSIGNED)
        && tables
            .selects(selector, tag.name.kind(), &|test| test.is_some_and(|test| input.passes(test, value_of)))
}

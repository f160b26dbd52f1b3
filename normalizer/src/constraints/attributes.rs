//! `keeps`, `schemes` and `set`.

use normalizer_rules::tables::{About, Assignment, OriginId, Selector, TestId, traits};

use super::urls::allows;
use crate::input::Input;
use crate::item::{Attr, Item};
use crate::pass::Pass;

const NOT_KEPT: &str = "{tag} loses the attribute {attribute}";
const WRONG_SCHEME: &str =
    "{tag} loses the attribute {attribute}, whose URL has a scheme that is not allowed";

/// Answers an attribute test about a start tag.
pub fn probe(input: &Input<'_>, tag: &Item<'_>, test: Option<TestId>) -> bool {
    let Some(test) = test else { return false };
    let (mut tag, mut written) = (*tag, Vec::new());
    if input.tables.attribute_tests[test.0 as usize].written
        && filter(input, &tag, true, &mut written, |_, _, _| {})
    {
        tag.attributes = &written;
    }
    input.passes(test, |name| input.attribute(&tag, name))
}

/// Puts in `out` the attributes that a tag is written with. Returns whether they differ from its own.
/// Late attributes are not `whole`: what is assigned has been written already.
#[inline(always)]
pub fn edit(pass: &mut Pass<'_>, tag: &Item<'_>, whole: bool, out: &mut Vec<Attr>) -> bool {
    if pass.is_linting() {
        report_losses(pass, tag, out);
    }
    filter(&pass.input, tag, whole, out, |_, _, _| {})
}

#[cold]
fn report_losses(pass: &mut Pass<'_>, tag: &Item<'_>, scratch: &mut Vec<Attr>) {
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
    out: &mut Vec<Attr>,
    mut on_loss: impl FnMut(&Attr, &'static str, OriginId),
) -> bool {
    let policy = &input.tables.policy;
    let subject = &policy.subjects[tag.name.kind().index()];
    let (kept, assignments) = (policy.kept.part(subject.kept), policy.assignments.part(subject.assignments));
    let is_filtered =
        subject.traits & traits::FILTERED != 0 || kept.iter().any(|kept| applies(input, tag, &kept.about));
    out.clear();
    for attr in tag.attributes {
        let is_about = |about: &About| is_named(input, tag, attr, about) && applies(input, tag, about);
        let may_be = |about: &About| about.bits >> attr.bit & 1 != 0;
        // What is overwritten keeps its place, or a second pass would move it.
        if assignments.iter().any(|line| may_be(&line.about) && is_about(&line.about)) {
            out.extend(whole.then_some(*attr));
        } else if is_filtered
            && (subject.kept_bits >> attr.bit & 1 == 0
                || !kept.iter().any(|kept| may_be(&kept.about) && is_about(&kept.about)))
        {
            on_loss(attr, NOT_KEPT, kept.first().map_or(policy.allow_origin, |kept| kept.origin));
        } else if let Some(rule) = policy
            .url_rules
            .part(subject.url_rules)
            .iter()
            .find(|rule| may_be(&rule.about) && is_about(&rule.about))
            && !allows(input.tables, rule, &input.attribute_value(tag, attr))
        {
            on_loss(attr, WRONG_SCHEME, rule.origin);
        } else {
            out.push(*attr);
        }
    }
    let mut changed = out.len() < tag.attributes.len();
    // The first line for an attribute wins, so it is applied last.
    for line in assignments.iter().rev().filter(|line| whole && applies(input, tag, &line.about)) {
        match out.iter().position(|attr| is_named(input, tag, attr, &line.about)) {
            Some(at) => out[at] = assigned(line),
            None => out.push(assigned(line)),
        }
        changed = true;
    }
    changed
}

#[inline(always)]
fn is_named(input: &Input<'_>, tag: &Item<'_>, attr: &Attr, about: &About) -> bool {
    let (len, wanted) = (attr.name_range().len(), about.name.len());
    (len == wanted || about.is_prefix && len > wanted)
        && input.attribute_begins(tag, attr, about.word, input.tables.bytes(about.name))
}

#[inline(always)]
fn applies(input: &Input<'_>, tag: &Item<'_>, about: &About) -> bool {
    about.on.is_none_or(|on| selects(input, tag, on))
}

#[cold]
fn selects(input: &Input<'_>, tag: &Item<'_>, selector: Selector) -> bool {
    let probe =
        |test: Option<_>| test.is_some_and(|test| input.passes(test, |name| input.attribute(tag, name)));
    input.tables.selects(selector, tag.name.kind(), &probe)
}

fn assigned(&Assignment { about, value, is_plain }: &Assignment) -> Attr {
    Attr {
        name_start: about.name.0,
        name_end: about.name.1,
        value_start: value.0,
        value_end: value.1,
        flags: Attr::ASSIGNED | if is_plain { Attr::VERBATIM } else { 0 },
        bit: about.bits.trailing_zeros() as u8,
        spelling: 0,
    }
}

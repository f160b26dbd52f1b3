//! `keeps`, `schemes` and `set`.

use normalizer_rules::tables::{About, Assignment, OriginId, TestId, traits};

use super::urls::allows;
use crate::input::Input;
use crate::item::{Attr, Class, Item};
use crate::pass::Pass;

/// Answers an attribute test about a start tag.
pub fn probe(input: &Input<'_>, tag: &Item<'_>, test: Option<TestId>) -> bool {
    let Some(test) = test else { return false };
    let (mut tag, mut written) = (*tag, Vec::new());
    if input.tables.attribute_tests[test.0 as usize].written
        && filter(input, &tag, true, &mut written, |_, _| {})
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
    filter(&pass.input, tag, whole, out, |_, _| {})
}

#[cold]
fn report_losses(pass: &mut Pass<'_>, tag: &Item<'_>, scratch: &mut Vec<Attr>) {
    let mut lost = Vec::new();
    filter(&pass.input, tag, true, scratch, |attr, reason| lost.push((*attr, reason)));
    for (attr, (template, origin)) in lost {
        let (name, element) = (pass.input.attribute_name(tag, &attr), pass.describe(Class::Start, tag.name));
        pass.report_at(template, origin, tag.span_of(&attr), &[("tag", &element), ("attribute", &name)]);
    }
}

type Reason = (&'static str, OriginId);

#[inline(always)]
fn filter(
    input: &Input<'_>,
    tag: &Item<'_>,
    whole: bool,
    out: &mut Vec<Attr>,
    mut on_loss: impl FnMut(&Attr, Reason),
) -> bool {
    let policy = &input.tables.policy;
    let subject = &policy.subjects[tag.name.kind().index()];
    let (kept, assignments) = (policy.kept.part(subject.kept), policy.assignments.part(subject.assignments));
    let is_filtered =
        subject.traits & traits::FILTERED != 0 || kept.iter().any(|kept| applies(input, tag, &kept.about));
    out.clear();
    for attr in tag.attributes {
        let is_about = |about: &About| is_named(input, tag, attr, about) && applies(input, tag, about);
        // What is overwritten keeps its place, or a second pass would move it.
        if assignments.iter().any(|line| is_about(&line.about)) {
            out.extend(whole.then_some(*attr));
        } else if is_filtered
            && (subject.kept_bits >> attr.bit & 1 == 0 || !kept.iter().any(|kept| is_about(&kept.about)))
        {
            on_loss(
                attr,
                (
                    "{tag} loses the attribute {attribute}",
                    kept.first().map_or(policy.allow_origin, |kept| kept.origin),
                ),
            );
        } else if let Some(rule) =
            policy.url_rules.part(subject.url_rules).iter().find(|rule| is_about(&rule.about))
            && !allows(input.tables, rule, &input.attribute_value(tag, attr))
        {
            on_loss(
                attr,
                (
                    "{tag} loses the attribute {attribute}, whose URL has a scheme that is not allowed",
                    rule.origin,
                ),
            );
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
    about.bits >> attr.bit & 1 != 0 && {
        let prefix = Attr { name_end: attr.name_end.min(attr.name_start + about.name.len() as u32), ..*attr };
        input.attribute_is(tag, if about.is_prefix { &prefix } else { attr }, input.tables.bytes(about.name))
    }
}

#[inline(always)]
fn applies(input: &Input<'_>, tag: &Item<'_>, about: &About) -> bool {
    let probe =
        |test: Option<_>| test.is_some_and(|test| input.passes(test, |name| input.attribute(tag, name)));
    about.on.is_none_or(|on| input.tables.selects(on, tag.name.kind(), &probe))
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

//! `keeps`, `schemes` and `set`.

use normalizer_rules::tables::{Assignment, OriginId, Probe, Subject, TestId, traits};

use super::Constraints;
use super::urls::allows;
use crate::input::Input;
use crate::item::{Attr, Class, Item, flag};
use crate::pass::{Pass, Stage};

impl Constraints {
    #[inline(never)]
    pub(super) fn send_edited<S: Stage + ?Sized>(&mut self, pass: &mut Pass<'_, S>, tag: Item<'_>) {
        if edit(pass, &tag, true, &mut self.edited) {
            pass.out.start(&pass.input, Item { attributes: &self.edited, ..tag.without(flag::VERBATIM) });
        } else {
            pass.out.start(&pass.input, tag);
        }
    }
}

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
pub fn edit<S: Stage + ?Sized>(
    pass: &mut Pass<'_, S>,
    tag: &Item<'_>,
    whole: bool,
    out: &mut Vec<Attr>,
) -> bool {
    if pass.is_linting() {
        report_losses(pass, tag, out);
    }
    filter(&pass.input, tag, whole, out, |_, _| {})
}

#[cold]
fn report_losses<S: Stage + ?Sized>(pass: &mut Pass<'_, S>, tag: &Item<'_>, scratch: &mut Vec<Attr>) {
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
    let (tables, policy, kind) = (input.tables, &input.tables.policy, tag.name.kind);
    let subject = &policy.subjects[kind.index()];
    let probe =
        |test: Option<_>| test.is_some_and(|test| input.passes(test, |name| input.attribute(tag, name)));
    let is_filtered = subject.traits & traits::FILTERED != 0
        || policy.kept.part(subject.kept).iter().any(|kept| tables.selects(kept.on, kind, &probe));
    let assignments = || {
        policy
            .assignments
            .part(subject.assignments)
            .iter()
            .filter(|line| tables.selects(line.on, kind, &probe))
    };
    out.clear();
    for attr in tag.attributes {
        match verdict(input, tag, attr, subject, is_filtered, &probe) {
            // What is overwritten keeps its place, or a second pass would move it.
            Some(reason)
                if subject.assignments.is_empty()
                    || !assignments().any(|line| input.attribute_is(tag, attr, tables.bytes(line.name))) =>
            {
                on_loss(attr, reason)
            }
            _ => out.push(*attr),
        }
    }
    let mut changed = out.len() < tag.attributes.len();
    if !subject.assignments.is_empty() {
        // The first line for an attribute wins, so it is applied last.
        assignments().rev().for_each(|line| changed |= assign(input, tag, line, whole, out));
    }
    changed
}

/// Why an attribute is removed, if it is.
#[inline(always)]
fn verdict(
    input: &Input<'_>,
    tag: &Item<'_>,
    attr: &Attr,
    subject: &Subject,
    is_filtered: bool,
    probe: Probe<'_>,
) -> Option<Reason> {
    let (tables, policy, kind) = (input.tables, &input.tables.policy, tag.name.kind);
    let kept = policy.kept.part(subject.kept);
    let is_kept = || {
        kept.iter().any(|kept| {
            let name = tables.bytes(kept.name);
            let compared = if kept.is_prefix {
                Attr { name_end: attr.name_end.min(attr.name_start + name.len() as u32), ..*attr }
            } else {
                *attr
            };
            input.attribute_is(tag, &compared, name) && tables.selects(kept.on, kind, probe)
        })
    };
    if is_filtered && (subject.kept_bits >> attr.bit & 1 == 0 || !is_kept()) {
        return Some((
            "{tag} loses the attribute {attribute}",
            kept.first().map_or(policy.allow_origin, |kept| kept.origin),
        ));
    }
    let mut rules = policy.url_rules.part(subject.url_rules).iter();
    let rule = rules.find(|rule| {
        input.attribute_is(tag, attr, tables.bytes(rule.name)) && tables.selects(rule.on, kind, probe)
    })?;
    (!allows(tables, rule, &input.attribute_value(tag, attr))).then_some((
        "{tag} loses the attribute {attribute}, whose URL has a scheme that is not allowed",
        rule.origin,
    ))
}

fn assign(
    input: &Input<'_>,
    tag: &Item<'_>,
    assignment: &Assignment,
    whole: bool,
    out: &mut Vec<Attr>,
) -> bool {
    let Assignment { name, value, .. } = *assignment;
    let attr = Attr {
        name_start: name.0,
        name_end: name.1,
        value_start: value.0,
        value_end: value.1,
        flags: Attr::ASSIGNED,
        ..Attr::default()
    };
    match (out.iter().position(|attr| input.attribute_is(tag, attr, input.tables.bytes(name))), whole) {
        (Some(at), true) => out[at] = attr,
        (None, true) => out.push(attr),
        (Some(at), false) => _ = out.remove(at),
        (None, false) => return false,
    }
    true
}

//! `warn` and `attributes of`: findings without a repair. They are judged on the events, so no stage knows of them.

use std::ops::Range;

use normalizer_rules::tables::{OriginId, Selector, Str, Warning};

use super::{Event, Normalizer};
use crate::error::{Error, RuleLine};
use crate::event::{Class, Finding, Item, abridged};
use crate::source::Input;

impl Normalizer<'_> {
    /// What the rules' `warn` and `attributes of` lines say about the repaired tree, in the order of the input.
    ///
    /// ```
    /// let findings = normalizer::presets::STRICT.options().context("body").warnings("<img src=a.png>")?;
    /// assert_eq!((findings[0].code.as_str(), findings[0].span.clone()), ("missing-alt", 0..15));
    /// # Ok::<(), normalizer::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::normalize`].
    pub fn warnings(&self, html: &str) -> Result<Vec<Finding>, Error> {
        let (mut judge, rules) = (Judge::default(), &self.rules().tables.policy.warnings);
        if !rules.lines.is_empty() || !rules.known.is_empty() {
            self.events(html, &mut |event: Event<'_>| match event.item() {
                Ok((input, Class::Start, tag)) => judge.start(input, &tag),
                Ok((input, Class::End, tag)) => judge.end(input, &tag),
                _ => {}
            })?;
        }
        judge.findings.sort_by_key(|finding| finding.span.start);
        Ok(judge.findings)
    }
}

#[derive(Default)]
struct Judge {
    findings: Vec<Finding>,
    depth: usize,
    /// The open elements that still lack the child which a line asks for: the depth, the line and the offset.
    waiting: Vec<(usize, Warning, usize)>,
}

impl Judge {
    fn start(&mut self, input: &Input<'_>, tag: &Item<'_>) {
        let (tables, rules) = (input.tables, &input.tables.policy.warnings);
        let passes =
            |test: Option<_>| test.is_some_and(|test| input.passes(test, |name| tag.attribute(input, name)));
        let selects = |list: Selector| tables.selects(list, tag.name.kind(), &passes);
        let of_parent = self.waiting.partition_point(|waiting| waiting.0 < self.depth);
        self.waiting.extract_if(of_parent.., |waiting| selects(waiting.1.unless_child)).for_each(drop);
        self.depth += 1;
        for line in rules.lines.iter().filter(|line| selects(line.on)) {
            if !line.unless_child.0.is_empty() {
                self.waiting.push((self.depth, *line, tag.start));
            } else if !tag.is_implied() {
                self.report(input, tag, tag.start..tag.end, (line.sentence, line.origin), "");
            }
        }
        let lines = || rules.known.iter().filter(|line| selects(line.on));
        for attr in tag.attributes.iter().filter(|_| !tag.is_implied()) {
            let name = tag.attribute_name(input, attr).to_ascii_lowercase();
            let is_named =
                |known: &str| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start));
            if !lines().any(|line| tables.str(line.names).split(' ').any(is_named))
                && let Some(line) = lines().next_back()
                && tag.attribute_source(input, attr).is_some()
            {
                self.report(input, tag, tag.span_of(attr), (tables.machine.unknown, line.origin), &name);
            }
        }
    }

    fn end(&mut self, input: &Input<'_>, tag: &Item<'_>) {
        while let Some((_, line, start)) = self.waiting.pop_if(|waiting| waiting.0 == self.depth) {
            self.report(input, tag, start..tag.end.max(start), (line.sentence, line.origin), "");
        }
        self.depth -= 1;
    }

    fn report(
        &mut self,
        input: &Input<'_>,
        tag: &Item<'_>,
        span: Range<usize>,
        line: (Str, OriginId),
        attribute: &str,
    ) {
        let (sentence, element) =
            (input.tables.str(line.0), format!("<{}>", abridged(input.spelling(tag.name))));
        if !sentence.is_empty() {
            let words = [("tag", &*element), ("attribute", &abridged(attribute))];
            self.findings.push(Finding::new(span, sentence, &words, RuleLine::new(input.tables, line.1)));
        }
    }
}

//! The branches and loops of a template, and the elements that do not nest with them.

use std::collections::HashSet;
use std::ops::Range;

use super::survey::{Kind, Survey};
use crate::source::{Effect, Masked};

pub struct Blocks {
    /// Where the statements between tags begin, each with the number of the branch that follows it.
    statements: Vec<(usize, usize)>,
    /// Where those begin that may write any tag.
    unknown: Vec<usize>,
    /// Where the elements begin and end that do so in different branches, sorted.
    crossings: Vec<usize>,
    /// By element: it or an ancestor is one of those, so that it may stand elsewhere than it seems to.
    pub is_adrift: Vec<bool>,
    /// The names of the elements that may be open where they seem not to be, in lower case.
    pub loose_names: HashSet<String>,
}

impl Blocks {
    pub fn new(survey: &Survey<'_>, masked: &Masked<'_>) -> Self {
        let mut blocks = Self {
            statements: Vec::new(),
            unknown: Vec::new(),
            crossings: Vec::new(),
            is_adrift: vec![false; survey.elements.len()],
            loose_names: masked.components.iter().cloned().collect(),
        };
        blocks.read_statements(survey, masked);
        let (mut holds_crossing, mut is_cut_short) = (blocks.is_adrift.clone(), blocks.is_adrift.clone());
        for (element, pair) in
            survey.elements.iter().enumerate().skip(1).filter(|(_, pair)| !pair.is_skeleton)
        {
            let [start, end] = survey.tags(element);
            let name = survey.name(element).to_ascii_lowercase();
            // A parser opens formatting again that only one branch, or only the two together, left open.
            let is_supposed = start.is_empty() && !pair.is_block && blocks.loose_names.contains(&name);
            let crosses = !pair.is_leaf && blocks.branch(start.start) != blocks.branch(end.start);
            // A row that ends only where the next begins, after its loop, is no less a row.
            let is_harmless = end.is_empty() && survey.findings_in(&start).is_empty();
            if is_supposed || crosses && !is_harmless {
                blocks.crossings.extend([start.start, end.start]);
                blocks.is_adrift[element] = true;
                holds_crossing[pair.parent] = true;
            }
            blocks.is_adrift[element] |= blocks.is_adrift[pair.parent];
            // What ends only because such an element does may last longer in a rendering without that one.
            is_cut_short[element] = end.is_empty()
                && !pair.is_leaf
                && (crosses || blocks.is_adrift[element] || is_cut_short[pair.parent]);
            if crosses
                || is_cut_short[element]
                || end.is_empty() && blocks.has_statement(&(start.end..end.start))
            {
                blocks.loose_names.insert(name);
            }
        }
        // Such an element may hide its ancestors from their end tags.
        for element in (1..survey.elements.len()).rev() {
            if holds_crossing[element] {
                holds_crossing[survey.elements[element].parent] = true;
                blocks.loose_names.insert(survey.name(element).to_ascii_lowercase());
            }
        }
        blocks.crossings.sort_unstable();
        blocks
    }

    fn read_statements(&mut self, survey: &Survey<'_>, masked: &Masked<'_>) {
        let start_tags = survey.nodes.iter().filter(|node| node.kind == Kind::Start && !node.span.is_empty());
        let mut start_tags = Vec::from_iter(start_tags.map(|node| node.span.clone()));
        start_tags.sort_unstable_by_key(|tag| tag.start);
        let (mut outer, mut branch, mut do_pair) = (Vec::new(), 0, true);
        for (number, hole) in (1..).zip(&masked.holes).filter(|(_, hole)| hole.effect != Effect::Value) {
            let (at, before) = (hole.span.start, branch);
            do_pair &= !outer.is_empty() || !matches!(hole.effect, Effect::Turn | Effect::Close);
            outer.extend((hole.effect == Effect::Open).then_some(before));
            branch = match hole.effect {
                Effect::Open | Effect::Turn => number,
                Effect::Close => outer.pop().unwrap_or(number),
                Effect::Value | Effect::Unknown => before,
            };
            let tag = start_tags[..start_tags.partition_point(|tag| tag.start < at)].last();
            if tag.is_none_or(|tag| tag.end <= at) {
                self.statements.push((at, branch));
                self.unknown.extend((hole.effect == Effect::Unknown).then_some(at));
            }
        }
        if !do_pair || !outer.is_empty() {
            self.unknown = self.statements.iter().map(|statement| statement.0).collect();
            self.statements.iter_mut().for_each(|statement| statement.1 = statement.0 + 1);
        }
    }

    /// The number of the branch that an offset is in. No rendering has only one of two offsets with the same.
    pub fn branch(&self, offset: usize) -> usize {
        self.statements[..self.statements.partition_point(|statement| statement.0 < offset)]
            .last()
            .map_or(0, |last| last.1)
    }

    pub fn has_statement(&self, span: &Range<usize>) -> bool {
        let next = self.statements.partition_point(|statement| statement.0 < span.start);
        self.statements.get(next).is_some_and(|statement| statement.0 < span.end)
    }

    pub fn has_unknown(&self, span: &Range<usize>) -> bool {
        any_in(&self.unknown, span)
    }

    pub fn has_crossing(&self, span: &Range<usize>) -> bool {
        any_in(&self.crossings, span)
    }
}

pub fn any_in(sorted: &[usize], span: &Range<usize>) -> bool {
    sorted.get(sorted.partition_point(|&at| at < span.start)).is_some_and(|&at| at < span.end)
}

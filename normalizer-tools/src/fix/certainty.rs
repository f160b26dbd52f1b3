//! Judges whether a change is right whichever branches a template takes, and whatever other files add to a partial.

use std::collections::HashMap;
use std::ops::Range;

use normalizer::Finding;

use super::blocks::Blocks;
use super::changes::{Cause, Change};
use super::silenced::Silenced;
use super::survey::{Kind, Survey};
use super::verdicts::{Case, Verdict, Verdicts};
use crate::source::{Class, Masked, Tag, is_void, tags};

/// The codes of the findings that hold wherever their element stands.
const ANYWHERE: [&str; 5] =
    ["not-allowed", "attribute-not-allowed", "scheme-not-allowed", "duplicate-attribute", "misspelled-tag"];

pub struct Judge<'a> {
    survey: &'a Survey<'a>,
    masked: &'a Masked<'a>,
    blocks: Blocks,
    silenced: &'a Silenced,
    /// By element: it or an ancestor has both its tags, so that no other file can reach into it.
    is_enclosed: Vec<bool>,
    /// By name: where the inline elements begin that lack their end tag, sorted. A parser may open them again.
    unclosed: HashMap<&'a str, Vec<usize>>,
    /// The last tag or text of the source ends here.
    content_end: usize,
}

impl<'a> Judge<'a> {
    pub fn new(survey: &'a Survey<'a>, masked: &'a Masked<'a>, silenced: &'a Silenced) -> Self {
        let mut is_enclosed = vec![!masked.is_partial; survey.elements.len()];
        let mut unclosed = HashMap::<_, Vec<_>>::new();
        for (element, pair) in survey.elements.iter().enumerate().skip(1) {
            let [start, end] = survey.tags(element);
            if !start.is_empty() && end.is_empty() && !pair.is_block && !pair.is_leaf {
                unclosed.entry(survey.name(element)).or_default().push(start.start);
            }
            is_enclosed[element] =
                is_enclosed[pair.parent] || !pair.is_skeleton && !start.is_empty() && !end.is_empty();
        }
        unclosed.values_mut().for_each(|starts| starts.sort_unstable());
        let content_end = survey
            .nodes
            .iter()
            .filter(|node| !node.span.is_empty())
            .map(|node| node.span.end)
            .max()
            .unwrap_or(0);
        Self {
            survey,
            masked,
            blocks: Blocks::new(survey, masked),
            silenced,
            is_enclosed,
            unclosed,
            content_end,
        }
    }

    pub fn judge(&mut self, changes: &[Change]) -> Verdicts {
        let partners = self.partners(changes);
        let outermost = self.outermost_closed();
        let cases =
            changes.iter().zip(partners).map(|(change, partner)| self.case(change, partner, &outermost));
        Verdicts::new(&Vec::from_iter(cases), self.in_doubt())
    }

    /// Whether a finding is true of every rendering, wherever its repair would reach.
    pub fn always_holds(&self, finding: &Finding) -> bool {
        let has_holes = |span: Range<usize>| !self.masked.holes_in(&span).is_empty();
        match &*finding.code {
            // No other file ends a tag that this one begins.
            "unclosed-tag" => true,
            "not-allowed" => !has_holes(finding.span.clone()),
            // A marker beside a name may be a part of it.
            "attribute-not-allowed" => !has_holes(finding.span.start.saturating_sub(1)..finding.span.end + 1),
            _ => false,
        }
    }

    /// A sound template must give no finding, so there doubt excuses.
    pub fn in_doubt(&self) -> Verdict {
        if self.masked.is_template() { Verdict::Excused } else { Verdict::Doubtful }
    }

    /// By change: how far the tags that it removes reach, if one is a start tag or is the end tag of such.
    fn partners(&mut self, changes: &[Change]) -> Vec<Option<Range<usize>>> {
        let (mut open, mut partners) =
            (HashMap::<String, Vec<(usize, usize)>>::new(), vec![None; changes.len()]);
        let widen = |reach: &mut Option<Range<usize>>, to: &Range<usize>| {
            *reach =
                Some(reach.as_ref().map_or(to.clone(), |own| own.start.min(to.start)..own.end.max(to.end)));
        };
        for (index, change) in changes.iter().enumerate() {
            let Cause::Removal(parent) = change.cause else { continue };
            for (_, tag) in tags(&self.survey.source[change.range.clone()]) {
                let starts = open.entry(tag.name.to_ascii_lowercase()).or_default();
                if !tag.is_end {
                    starts.push((index, parent));
                    widen(&mut partners[index], &change.range);
                } else if let Some((start, _)) = starts.pop() {
                    let both = changes[start].range.start..change.range.end;
                    [start, index].into_iter().for_each(|index| widen(&mut partners[index], &both));
                }
            }
        }
        for (name, starts) in open.into_iter().filter(|(_, starts)| !starts.is_empty()) {
            let is_void = is_void(&name);
            // The end tag may yet come from a statement or from another file.
            for (index, parent) in starts.into_iter().filter(|_| !is_void) {
                let end = if self.is_enclosed[parent] && parent > 0 {
                    self.survey.tags(parent)[1].start
                } else {
                    self.survey.source.len() + 1
                };
                widen(&mut partners[index], &(changes[index].range.start..end));
            }
            self.blocks.loose_names.insert(name);
        }
        partners
    }

    /// By node: for the end of an element, the outermost element that the same tag ends.
    fn outermost_closed(&self) -> Vec<usize> {
        let nodes = &self.survey.nodes;
        let mut outermost = Vec::from_iter(nodes.iter().map(|node| node.element));
        for index in (1..nodes.len()).rev() {
            let [inner, outer] = [&nodes[index - 1], &nodes[index]];
            if inner.kind == Kind::End && inner.span.is_empty() && outer.kind == Kind::End {
                outermost[index - 1] = outermost[index];
            }
        }
        outermost
    }

    fn case(&self, change: &Change, partner: Option<Range<usize>>, outermost: &[usize]) -> Case {
        let (survey, here) = (self.survey, change.range.clone());
        let original = self.original(change);
        let (reach, is_sure) = match change.cause {
            Cause::Removal(parent) => self.removal(&here, parent, partner, original.is_some()),
            Cause::Insertion(index) | Cause::Respelling(index) => self.node(change, index, outermost[index]),
        };
        let reach = reach.start.min(original.unwrap_or(here.start)).min(here.start)..reach.end.max(here.end);
        let is_open_at_end = reach.end > survey.source.len();
        let is_silenced = self.silenced.has(reach.start) || self.silenced.has(here.start);
        let has_statement = self.blocks.has_statement(&reach);
        let may_span_files = || {
            Tag::read(&survey.source[reach.start..]).is_some_and(|tag| Class::of(tag.name).may_span_files())
        };
        let verdict = match () {
            () if has_statement && is_sure && !is_silenced && !is_open_at_end && self.cannot_pair(change) => {
                Verdict::Doubtful
            }
            () if is_silenced || has_statement || !self.masked.holes_in(&here).is_empty() => Verdict::Excused,
            () if is_sure && !is_open_at_end => Verdict::Certain,
            // The original's own change decides whether this is a mistake.
            () if original.is_some() => Verdict::Doubtful,
            () if self.masked.is_partial
                && self.needs_other_file(change, is_open_at_end)
                && may_span_files() =>
            {
                Verdict::Excused
            }
            () => self.in_doubt(),
        };
        let removed = tags(&survey.source[here.clone()]).map(|(span, _)| here.start + span.start);
        let moved_from = match change.cause {
            Cause::Insertion(index) => Some(&survey.nodes[index].span).filter(|span| !span.is_empty()),
            _ => None,
        };
        Case {
            places: [here.start]
                .into_iter()
                .chain(removed)
                .chain(moved_from.map(|span| span.start))
                .collect(),
            reach,
            verdict,
            original,
            is_alone: is_silenced || has_statement || is_open_at_end,
            is_at_end: here.is_empty() && here.start >= self.content_end,
        }
    }

    /// Where the start tag is whose missing end tag, or whose new name, makes this change necessary.
    fn original(&self, change: &Change) -> Option<usize> {
        let (survey, at) = (self.survey, change.range.start);
        let last_unclosed = |name: &str, before: usize| {
            let starts = self.unclosed.get(name)?;
            starts[..starts.partition_point(|&start| start < before)].last().copied()
        };
        match change.cause {
            // An end tag that is no finding ends an element that was waiting to be opened again.
            Cause::Removal(_) => tags(&survey.source[change.range.clone()])
                .filter(|(span, tag)| {
                    tag.is_end && survey.findings_in(&(at + span.start..at + span.end)).is_empty()
                })
                .filter_map(|(_, tag)| last_unclosed(&tag.name.to_ascii_lowercase(), at))
                .min(),
            Cause::Insertion(index) | Cause::Respelling(index) => {
                let node = &survey.nodes[index];
                let [start, _] = survey.tags(node.element);
                match node.kind {
                    Kind::Start | Kind::End if start.is_empty() => {
                        last_unclosed(survey.name(node.element), start.start)
                    }
                    Kind::Text if survey.elements[node.element].is_renamed => Some(start.start),
                    _ => None,
                }
            }
        }
    }

    /// Whether the change ends an element in which all blocks are whole, and no statement can write a tag.
    fn cannot_pair(&self, change: &Change) -> bool {
        let Cause::Insertion(index) = change.cause else { return false };
        let (node, blocks) = (&self.survey.nodes[index], &self.blocks);
        let [start, end] = self.survey.tags(node.element);
        let content = start.start..end.start + 1;
        node.kind == Kind::End
            && !start.is_empty()
            && !blocks.is_adrift[node.element]
            && !blocks.has_unknown(&content)
            && !blocks.has_crossing(&content)
    }

    fn needs_other_file(&self, change: &Change, is_open_at_end: bool) -> bool {
        is_open_at_end || matches!(change.cause, Cause::Removal(parent) if !self.is_enclosed[parent])
    }

    fn removal(
        &self,
        here: &Range<usize>,
        parent: usize,
        partner: Option<Range<usize>>,
        has_original: bool,
    ) -> (Range<usize>, bool) {
        let (survey, reach) = (self.survey, partner.clone().unwrap_or(here.clone()));
        let removed = || tags(&survey.source[here.clone()]).map(|(_, tag)| tag);
        let since_parent = self.start_of(parent)..here.start;
        let is_stray = |tag: Tag<'_>| !self.blocks.loose_names.contains(&tag.name.to_ascii_lowercase());
        let is_sure = match () {
            // What seems to precede a doctype may be a macro, which writes nothing there.
            () if self.is_piecemeal()
                && survey.source[here.clone()].to_ascii_lowercase().contains("<!doctype") =>
            {
                false
            }
            () if self.is_piecemeal() && removed().any(|tag| Class::of(tag.name).is_skeleton()) => false,
            () if partner.is_some() || removed().next().is_none() => {
                self.is_judged_in_place(reach.start, parent)
            }
            () => {
                (self.is_enclosed[parent] || has_original && removed().count() == 1)
                    && !self.blocks.has_unknown(&since_parent)
                    && !self.blocks.has_crossing(&since_parent)
                    && (!self.masked.is_template() || removed().all(is_stray))
            }
        };
        (reach, is_sure)
    }

    fn node(&self, change: &Change, index: usize, outermost: usize) -> (Range<usize>, bool) {
        let (survey, node) = (self.survey, &self.survey.nodes[index]);
        let (pair, is_inserted) = (&survey.elements[node.element], change.cause == Cause::Insertion(index));
        let is_tag = matches!(node.kind, Kind::Start | Kind::End);
        // Text in a table may be the statement of a language that the rules do not know.
        if is_inserted && !node.span.is_empty() {
            return (node.span.clone(), !self.is_piecemeal());
        }
        if !is_tag {
            return (node.span.clone(), true);
        }
        let [start, end] = survey.tags(node.element);
        if pair.is_skeleton {
            let is_own_edit = !is_inserted && node.text.as_ref().is_some_and(|text| text.len() < start.len());
            return (change.range.clone(), is_own_edit || !self.is_piecemeal());
        }
        if !is_inserted && !pair.is_renamed && node.kind == Kind::Start {
            return (start, true);
        }
        let is_at_end = self.masked.is_partial
            && end.is_empty()
            && !pair.is_leaf
            && end.start >= self.content_end
            && !self.is_enclosed[pair.parent];
        let reach = start.start..if is_at_end { survey.source.len() + 1 } else { end.end };
        let is_sure = if start.is_empty() {
            // A marker beside an element that is made may or may not belong in it.
            let before = self.masked.text[..reach.start].trim_ascii_end().len();
            let after = self.masked.text.len() - self.masked.text[end.end..].trim_ascii_start().len();
            let may_end_another = self.blocks.loose_names.contains(survey.name(node.element));
            !may_end_another
                && self.masked.holes_in(&(before..after)).is_empty()
                && self.is_judged_in_place(start.start, pair.parent)
        } else if pair.is_renamed {
            self.masked.holes_in(&start).is_empty() && self.is_judged_in_place(start.start, pair.parent)
        } else {
            let since = self.start_of(outermost)..end.start;
            let is_firm = self.blocks.branch(since.start) == self.blocks.branch(since.end)
                && !self.blocks.has_crossing(&since);
            // Under an element that may not be there, only a pair of tags is sure to end another.
            let is_supposed =
                self.blocks.is_adrift[outermost] && survey.tags(outermost).iter().any(Range::is_empty);
            !is_supposed && (!self.blocks.has_statement(&since) || is_firm)
        };
        (reach, is_sure)
    }

    /// Whether the repair of what begins at an offset rests only on what is known of its place.
    fn is_judged_in_place(&self, offset: usize, parent: usize) -> bool {
        let findings = self.survey.findings_in(&(offset..offset + 1));
        let since_parent = self.start_of(parent)..offset;
        let is_ordered = findings.iter().any(|finding| finding.code == "out-of-order");
        let is_marked = Tag::read(&self.survey.source[offset..])
            .and_then(|tag| tag.len)
            .is_some_and(|len| !self.masked.holes_in(&(offset..offset + len)).is_empty());
        !is_marked
            && (!findings.is_empty() && findings.iter().all(|finding| ANYWHERE.contains(&&*finding.code))
                || self.is_enclosed[parent]
                    && !self.blocks.is_adrift[parent]
                    && !self.blocks.has_unknown(&since_parent)
                    && !self.blocks.has_crossing(&since_parent)
                    && !(is_ordered
                        && (self.masked.is_for_framework || self.blocks.has_statement(&since_parent))))
    }

    fn start_of(&self, element: usize) -> usize {
        if element == 0 { 0 } else { self.survey.tags(element)[0].start }
    }

    fn is_piecemeal(&self) -> bool {
        self.masked.is_partial || self.masked.is_template()
    }
}

//! From a source to its edits: mask, survey, change, choose, and check.

use std::ops::Range;

use normalizer::{Event, Finding, Normalizer, Syntax, presets};

use super::certainty::Judge;
use super::changes::{Change, changes};
use super::markup::Speller;
use super::silenced::Silenced;
use super::survey::{Kind, Survey};
use super::tree::Tree;
use super::verdicts::{Verdict, Verdicts};
use super::{Edit, Refusal, apply, closing};
use crate::source::{Masked, Reading};

/// The parent in which a parser takes any part of a page, rows and cells too.
const ANY_PARENT: &str = "template";
/// How often the edits are revised only where the trees differ, before that is done everywhere.
const LOCAL_ATTEMPTS: usize = 8;

pub struct Plan<'a> {
    pub masked: Masked<'a>,
    /// How the masked text is parsed.
    pub reading: Reading<'a>,
    pub silenced: Silenced,
    /// Whether every repair is made.
    pub is_whole: bool,
    /// What the rules report, apart from what a template or another file may explain, with whether it is mended.
    pub findings: Vec<(Finding, bool)>,
    pub edits: Result<Vec<Edit>, Refusal>,
}

pub fn speller(reading: &Reading<'_>) -> Speller {
    Speller { is_wary: reading.rules.has_allow_list(), is_xml: reading.syntax == Syntax::Xhtml }
}

impl<'a> Plan<'a> {
    pub fn new(given: &Reading<'a>, text: &'a str) -> Result<Self, normalizer::Error> {
        let (source, speller) = (given.read(text)?, speller(given));
        // Whatever an allow-list passed over would be a way past it.
        let masked = if speller.is_wary { Masked::plain(text) } else { Masked::new(&source) };
        let silenced = if speller.is_wary { Silenced::default() } else { Silenced::new(text) };
        let context = if masked.lacks_context { Some(ANY_PARENT) } else { given.context };
        let reading = Reading { context, ..given.clone() };
        let (survey, end) = survey(&reading.normalizer(), speller, &masked.text)?;
        let mut is_mended = vec![Some(true); survey.findings.len()];
        let is_whole = !masked.is_template() && !masked.is_partial && silenced.is_empty();
        let mut edits = if !is_whole {
            let mut judge = Judge::new(&survey, &masked, &silenced);
            let changes = changes(&survey, end, &vec![false; survey.nodes.len()]);
            let mut verdicts = judge.judge(&changes);
            if !changes.is_empty() && ties_controls(&reading, survey.source)? {
                verdicts.give_up(None);
            }
            // A fragment also has a tree as a document, which counts unless that loses tags such as a row's.
            let as_given = (masked.lacks_context && !changes.is_empty())
                .then(|| Survey::new(&given.normalizer(), speller, survey.source));
            let as_given = as_given
                .transpose()?
                .filter(|survey| survey.findings.iter().all(|finding| finding.code != "misplaced-tag"));
            let readings = Vec::from_iter(
                [(&reading, &survey)].into_iter().chain(as_given.as_ref().map(|survey| (given, survey))),
            );
            let edits = partly_mended(&readings, &changes, &mut verdicts)?;
            for (finding, is_mended) in survey.findings.iter().zip(&mut is_mended) {
                let at = finding.span.start;
                let verdict = match verdicts.at(at).unwrap_or(judge.in_doubt()) {
                    Verdict::Excused if judge.always_holds(finding) => Verdict::Doubtful,
                    verdict => verdict,
                };
                *is_mended =
                    (verdict != Verdict::Excused && !silenced.has(at)).then_some(verdict == Verdict::Certain);
            }
            Ok(edits)
        } else {
            mended(&reading, &survey, end)
        };
        // What such a tag takes in is the author's text, which a parser drops.
        let unclosed = match &edits {
            _ if !masked.is_template() => source.unclosed(),
            Ok(edits) if edits.is_empty() => None,
            _ => reading.read(&masked.text)?.unclosed(),
        };
        if let Some(sign) = unclosed {
            edits = Err(Refusal::Unclosed(sign.span));
        }
        let findings = survey
            .findings
            .into_iter()
            .zip(is_mended)
            .filter_map(|(finding, is_mended)| Some((finding, is_mended?)))
            .collect();
        Ok(Self { masked, reading, silenced, is_whole, findings, edits })
    }
}

/// Whether a form needs an id to keep its controls. A loop or another file could repeat that id.
fn ties_controls(reading: &Reading<'_>, text: &str) -> Result<bool, normalizer::Error> {
    let (own, mut ties) = (reading.normalizer(), false);
    // These rules have no `set`, so only `tie` adds an attribute.
    let plain =
        Reading { rules: &presets::HTML5, context: own.context_name(), syntax: Syntax::Html, ..*reading };
    plain.normalizer().events(text, &mut |event: Event<'_>| {
        ties |= matches!(event, Event::Start(tag) if tag.attributes().any(|attribute| attribute.source().is_none()));
    })?;
    Ok(ties)
}

/// The survey of a text, and where its closing lines begin.
fn survey<'a>(
    normalizer: &Normalizer<'_>,
    speller: Speller,
    text: &'a str,
) -> Result<(Survey<'a>, usize), normalizer::Error> {
    if let Some((start, end)) = closing::end_tags(normalizer, text) {
        let survey = Survey::new(normalizer, speller, &text[..end])?;
        // The tags may be the text of a script, or part of a comment or of another tag.
        let spans = survey
            .nodes
            .iter()
            .map(|node| &node.span)
            .chain(survey.findings.iter().map(|finding| &finding.span));
        let is_cut = |span: &Range<usize>| {
            span.end > start
                && !span.is_empty()
                && (span.start < start || !text[span.clone()].starts_with("</"))
        };
        let is_text = survey
            .nodes
            .iter()
            .any(|node| node.span.end > start && node.kind == Kind::Text && !node.span.is_empty());
        if !is_text && !spans.into_iter().any(is_cut) {
            return Ok((survey.up_to(start), start));
        }
    }
    let end = closing::final_newline(text);
    Ok((Survey::new(normalizer, speller, &text[..end])?, end))
}

/// All the edits of a source, such that a browser builds the survey's tree.
fn mended(reading: &Reading<'_>, survey: &Survey<'_>, end: usize) -> Result<Vec<Edit>, Refusal> {
    let normalizer = reading.normalizer();
    let browser =
        Reading { rules: &presets::WHATWG, context: normalizer.context_name(), ..*reading }.normalizer();
    let mut forced = vec![false; survey.nodes.len()];
    let mut attempts = 0;
    loop {
        let edits = edits(survey.source, &changes(survey, end, &forced));
        if edits.is_empty() && survey.findings.is_empty() && !survey.speller.is_wary {
            return Ok(edits);
        }
        let result = apply(survey.source, &edits);
        let built = Tree::of(&browser, &result)?;
        let Some(difference) = built.difference(&survey.tree) else { return Ok(edits) };
        // Some rules make trees that no HTML parses to. Then it is enough to do as well as their own output.
        if Tree::of(&normalizer, &result)?.difference(&survey.tree).is_none()
            && Tree::of(&browser, &normalizer.normalize(survey.source)?)?.difference(&built).is_none()
        {
            return Ok(edits);
        }
        let at = survey.node_at(difference);
        let is_in_source = |index: &usize| !survey.nodes[*index].span.is_empty();
        let near = (0..at).rfind(is_in_source).unwrap_or(0)
            ..(at + 1..forced.len()).find(is_in_source).unwrap_or(forced.len());
        attempts += 1;
        if attempts < LOCAL_ATTEMPTS && forced[near.clone()].contains(&false) {
            forced[near].fill(true);
        } else if forced.contains(&false) {
            forced.fill(true);
        } else {
            return Err(Refusal::OtherTree(survey.nodes.get(at).map_or(0, |node| node.span.start)));
        }
    }
}

/// The certain edits of a source. Groups of them are given up until each reading makes the same tree as before.
fn partly_mended(
    readings: &[(&Reading<'_>, &Survey<'_>)],
    changes: &[Change],
    verdicts: &mut Verdicts,
) -> Result<Vec<Edit>, normalizer::Error> {
    let source = readings[0].1.source;
    for attempt in 0..=LOCAL_ATTEMPTS {
        let certain = changes.iter().zip(verdicts.are_certain()).filter(|(_, is_certain)| *is_certain);
        let edits = edits(source, certain.map(|(change, _)| change));
        let (result, mut difference) = (apply(source, &edits), None);
        for (reading, survey) in readings.iter().filter(|_| !edits.is_empty()) {
            let own = Tree::of(&reading.normalizer(), &result)?.difference(&survey.tree);
            difference = difference
                .or(own.map(|len| survey.nodes.get(survey.node_at(len)).map_or(0, |node| node.span.end)));
        }
        match difference {
            None => return Ok(edits),
            Some(offset) => verdicts.give_up((attempt < LOCAL_ATTEMPTS).then_some(offset)),
        }
    }
    Ok(Vec::new())
}

/// Joins the changes that touch, and trims each to the bytes that differ.
fn edits<'c>(source: &str, changes: impl IntoIterator<Item = &'c Change>) -> Vec<Edit> {
    let mut edits = Vec::<Edit>::new();
    for Change { range, text, .. } in changes {
        match edits.last_mut().filter(|last| last.range.end == range.start) {
            Some(last) => (last.range.end, _) = (range.end, last.text.push_str(text)),
            None => edits.push(Edit { range: range.clone(), text: text.clone() }),
        }
    }
    let is_crlf = source.find('\n').is_some_and(|at| source[..at].ends_with('\r'));
    edits.retain_mut(|edit| {
        edit.trim(source);
        if is_crlf && !source[..edit.range.start].ends_with('\r') {
            edit.text = edit.text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        !edit.range.is_empty() || !edit.text.is_empty()
    });
    edits
}

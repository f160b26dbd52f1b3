//! Decides which of the tags that a source lacks have to be written, and which a parser will supply again.

use std::collections::HashMap;

use normalizer::Rules;

use super::survey::{Kind, Survey};

static OMISSIBLE: Rules = normalizer::rules!("src/fix/omissible.rules");

const UNCLOSED: &str = "unclosed-element";

/// What the next thing that is written does to an open element whose end tag is optional.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    EndsAny,
    /// It ends the elements that it ended in the source, where it stands at this offset.
    StartTagAt(usize),
    EndsNothing,
}

/// Whether an element's start tag and its end tag are optional.
fn optional_tags(name: &str) -> [bool; 2] {
    let answer = OMISSIBLE.normalize(&format!("<{name}>")).unwrap_or_default();
    [answer == "both", !answer.is_empty()]
}

/// By node: whether it is a tag that stays unwritten. Those that are `forced` are written if they can be.
pub fn omitted(survey: &Survey<'_>, forced: &[bool]) -> Vec<bool> {
    let mut known = HashMap::new();
    let mut omitted = vec![false; survey.nodes.len()];
    let mut next = if survey.speller.is_wary { Next::EndsNothing } else { Next::EndsAny };
    for (index, node) in survey.nodes.iter().enumerate().rev() {
        let pair = &survey.elements[node.element];
        let is_lacking = node.span.is_empty() && matches!(node.kind, Kind::Start | Kind::End);
        if is_lacking {
            let name = survey.name(node.element);
            let [start_is_optional, end_is_optional] =
                *known.entry(name).or_insert_with(|| optional_tags(name));
            let [start_tag, _] = survey.tags(node.element);
            let has_no_start = start_tag.is_empty() && start_is_optional && !pair.has_attributes;
            let is_reported =
                || survey.findings_in(&start_tag).iter().any(|finding| finding.code == UNCLOSED);
            omitted[index] = match node.kind {
                Kind::End if pair.is_leaf => true,
                _ if forced[index] => false,
                Kind::Start => has_no_start,
                _ if pair.is_skeleton => true,
                _ => {
                    let is_as_written =
                        !start_tag.is_empty() && !pair.is_renamed && !survey.speller.is_xml && !is_reported();
                    let is_closed = next == Next::EndsAny || next == Next::StartTagAt(node.span.start);
                    end_is_optional && (has_no_start || is_as_written && is_closed)
                }
            };
        }
        let is_accepted = || {
            let findings = survey.findings_in(&(node.span.start..node.span.start + 1));
            findings.iter().all(|finding| finding.code == UNCLOSED)
        };
        let is_as_read = !is_lacking && !pair.is_renamed;
        next = match node.kind {
            _ if omitted[index] => next,
            Kind::End if pair.is_block || is_as_read => Next::EndsAny,
            Kind::Start if is_as_read && is_accepted() => Next::StartTagAt(node.span.start),
            _ => Next::EndsNothing,
        };
    }
    omitted
}

//! Decides which of the tags that a source lacks have to be written, and which a parser will supply again.

use std::collections::HashMap;

use normalizer::Rules;

use super::survey::{Kind, Survey};

static OMISSIBLE: Rules = normalizer::rules!("src/fix/omissible.rules");

pub const UNCLOSED: &str = "unclosed-element";

/// Whether an element's start tag and its end tag are optional.
fn optional_tags(name: &str) -> [bool; 2] {
    let answer = OMISSIBLE.normalize(&format!("<{name}>")).unwrap_or_default();
    [answer == "both", !answer.is_empty()]
}

/// By node: whether it is a tag that stays unwritten. Those that are `forced` are written if they can be.
pub fn omitted(survey: &Survey<'_>, forced: &[bool]) -> Vec<bool> {
    let mut known = HashMap::new();
    let mut omitted = vec![false; survey.nodes.len()];
    // Whether what is written next makes a parser end an element whose end tag is optional, and from where on.
    let mut closer = (!survey.speller.is_wary).then_some(0);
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
                    let is_closed = closer.is_some_and(|from| from <= node.span.start);
                    end_is_optional && (has_no_start || is_as_written && is_closed)
                }
            };
        }
        closer = match node.kind {
            _ if omitted[index] => closer,
            Kind::End => (pair.is_block || !is_lacking && !pair.is_renamed).then_some(0),
            Kind::Start if !is_lacking && !pair.is_renamed => {
                let findings = survey.findings_in(&(node.span.start..node.span.start + 1));
                findings.iter().all(|finding| finding.code == UNCLOSED).then_some(node.span.start)
            }
            _ => None,
        };
    }
    omitted
}

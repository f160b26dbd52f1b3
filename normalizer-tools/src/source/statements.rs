//! Says what a marker does to the text around it. Template languages agree on few words, but they do on these.
//!
//! A mistake here may only cost a repair: blocks that do not pair up make every statement a branch of its own.

use std::collections::HashSet;
use std::ops::Range;

/// What begins a block that a bare `end` closes.
const OPENERS: [&str; 12] = [
    "if", "unless", "for", "foreach", "while", "until", "case", "switch", "begin", "range", "with", "define",
];
/// What begins another branch of the same block.
const TURNS: [&str; 11] = [
    "else",
    "elif",
    "elsif",
    "elseif",
    "when",
    "empty",
    "default",
    "plural",
    "pluralize",
    "rescue",
    "ensure",
];
/// What has the brackets of an expression in Go, and may write anything or nothing.
const CALLS: [&str; 3] = ["template", "break", "continue"];
/// What else follows the `@` of Blade and Angular, or the `{#` of Svelte.
const DIRECTIVES: [&str; 9] =
    ["each", "await", "defer", "forelse", "isset", "auth", "can", "section", "include"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// An expression or a comment: it leaves the open elements as they are.
    Value,
    /// A statement that may write any tag.
    Unknown,
    Open,
    Turn,
    Close,
}

/// A marker, cut at its first and its last word.
struct Parts<'a> {
    lead: &'a str,
    first: &'a str,
    body: &'a str,
    trail: &'a str,
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'a> Parts<'a> {
    fn of(marker: &'a str) -> Self {
        let is_php = marker.get(.."<?php".len()).is_some_and(|start| start.eq_ignore_ascii_case("<?php"));
        let from = if is_php { "<?php".len() } else { 0 };
        let (lead, rest) =
            marker.split_at(marker[from..].find(is_in_word).map_or(marker.len(), |at| from + at));
        let body = rest.trim_end_matches(|last| !is_in_word(last));
        let first = body.split(|next| !is_in_word(next)).next().unwrap_or_default();
        Self { lead, first, body, trail: &rest[body.len()..] }
    }

    fn is_one_of(&self, words: &[&str]) -> bool {
        words.iter().any(|word| word.eq_ignore_ascii_case(self.first))
    }

    /// The signs that touch the opening delimiter, as in `{{~#` and `<%=`.
    fn signs(&self) -> &'a str {
        self.lead.split_whitespace().next().and_then(|opening| opening.get(2..)).unwrap_or_default()
    }

    /// The name of the block that it ends: `for` for `endfor` and `/for`, and none for a bare `end`.
    fn ended(&self) -> Option<&'a str> {
        if self.lead.ends_with('/') && !self.lead.ends_with("//") {
            return Some(self.first);
        }
        let (end, name) = self.first.split_at_checked("end".len())?;
        let is_variable = self.lead.ends_with(['$', '.']) || self.lead.starts_with("{{") && !name.is_empty();
        (end.eq_ignore_ascii_case("end") && !is_variable).then_some(name.trim_start_matches('_'))
    }
}

/// The effect of each marker.
pub fn effects<'a>(markers: impl Iterator<Item = &'a str> + Clone) -> impl Iterator<Item = Effect> {
    let blocks: HashSet<&str> = markers.clone().filter_map(|marker| Parts::of(marker).ended()).collect();
    markers.map(move |marker| effect(marker, &blocks))
}

/// The statements that have no closing delimiter, and so are no markers: `@if` and `@endif`, `{#if` and `{/if`.
pub fn directives(text: &str) -> Vec<Range<usize>> {
    let found = memchr::memchr2_iter(b'@', b'{', text.as_bytes()).filter_map(|start| {
        let rest =
            text[start..].strip_prefix('@').or_else(|| text[start + 1..].strip_prefix(['#', ':', '/']))?;
        let word = &rest[..rest.find(|next| !is_in_word(next)).unwrap_or(rest.len())];
        let block = word.strip_prefix("end").unwrap_or(word);
        let is_known = [&OPENERS[..], &TURNS, &DIRECTIVES].iter().any(|words| words.contains(&block));
        (is_known && !text[..start].ends_with(is_in_word))
            .then(|| start..text.len() - rest.len() + word.len())
    });
    found.collect()
}

/// `blocks` are the names of those that the source ends.
fn effect(marker: &str, blocks: &HashSet<&str>) -> Effect {
    let parts = Parts::of(marker);
    let Parts { lead, first, body, trail } = parts;
    let (is_code, is_mustache) = (lead.starts_with('<'), lead.starts_with("{{"));
    if ["{#", "{{!", "<%#", "<%--", "<#--"].iter().any(|comment| lead.starts_with(comment)) {
        return Effect::Value;
    }
    let mut after_brackets = marker[1..].split('<').skip(1);
    if after_brackets.any(|rest| rest.starts_with(|next: char| next.is_alphabetic() || next == '/')) {
        return Effect::Unknown;
    }
    let (lowest, depth) = marker.bytes().filter(|_| is_code).fold((0, 0), |(lowest, depth), byte| {
        let depth = depth + i32::from(byte == b'{') - i32::from(byte == b'}');
        (lowest.min(depth), depth)
    });
    let takes_block = is_code && (body.ends_with(" do") || body.contains(" do |"));
    let is_output = lead.starts_with('$') || parts.signs().starts_with('=') || is_code && first == "echo";
    let is_keyword = !is_output && !lead.ends_with(['.', '$']);
    match () {
        () if lowest < 0 && depth > lowest => Effect::Turn,
        () if lowest < 0 => Effect::Close,
        () if depth > 0 || takes_block => Effect::Open,
        () if is_keyword && parts.is_one_of(&TURNS) => Effect::Turn,
        () if is_keyword && parts.ended().is_some() => Effect::Close,
        () if is_mustache && parts.signs().contains(['#', '^']) => Effect::Open,
        () if is_mustache && (parts.signs().contains('>') || is_keyword && parts.is_one_of(&CALLS)) => {
            Effect::Unknown
        }
        () if lead.starts_with("<?") && trail.contains(':') && !is_output => Effect::Open,
        () if is_keyword && !is_mustache && !lead.starts_with("<?") && blocks.contains(first) => Effect::Open,
        () if is_keyword && blocks.contains("") && (parts.is_one_of(&OPENERS) || first == "block") => {
            Effect::Open
        }
        () if is_mustache || is_output && !body.contains(';') => Effect::Value,
        () => Effect::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::Effect::*;
    use super::*;

    #[test]
    fn the_common_languages_are_read() {
        let table: [(&[&str], &[Effect]); 7] = [
            (
                &["{%- if a %}", "{% include 'b' %}", "{% elif c %}", "{% endif -%}"],
                &[Open, Unknown, Turn, Close],
            ),
            (&["{{ end_date }}", "{# if #}", "{{ '<b>' }}", "${a}"], &[Value, Value, Unknown, Value]),
            (&["{{#each a}}", "{{> row}}", "{{else}}", "{{/each}}"], &[Open, Unknown, Turn, Close]),
            (
                &["{{- range .A }}", "{{ .End }}", "{{ template \"a\" }}", "{{ end }}"],
                &[Open, Value, Unknown, Close],
            ),
            (&["<%= form do |f| %>", "<%= f %>", "<% if a %>", "<% end %>"], &[Open, Value, Open, Close]),
            (
                &["<% a.map(b => { %>", "<% } else { %>", "<% }) %>", "<%- c() %>"],
                &[Open, Turn, Close, Unknown],
            ),
            (
                &["<?php if ($a): ?>", "<?php echo $b; ?>", "<?php c() ?>", "<?php endif ?>"],
                &[Open, Value, Unknown, Close],
            ),
        ];
        for (markers, expected) in table {
            assert_eq!(Vec::from_iter(effects(markers.iter().copied())), expected, "{markers:?}");
        }
    }
}

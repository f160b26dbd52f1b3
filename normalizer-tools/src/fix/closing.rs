//! A source's closing lines: `</body>` and `</html>` with the white space and comments after them, or else its
//! final newline. A parser moves that white space into whatever is still open, but no author means it so.

use normalizer::Normalizer;

use crate::source::{Class, Tag};

/// Where the end tags of the closing lines begin, and where the first of them ends.
pub fn end_tags(normalizer: &Normalizer<'_>, text: &str) -> Option<(usize, usize)> {
    let (mut rest, mut first) = (text.trim_ascii_end(), None);
    loop {
        let is_comment = rest.ends_with("-->");
        let Some(start) = rest.rfind(if is_comment { "<!--" } else { "<" }) else { break };
        let last = &rest[start..];
        if is_comment {
            if last.matches("-->").count() > 1 || last.contains("--!>") {
                break;
            }
        } else if Tag::read(last).is_some_and(|tag| {
            tag.is_end
                && tag.len == Some(last.len())
                && tag.attributes.is_empty()
                && matches!(Class::of(tag.name), Class::Root | Class::Body)
        }) {
            first = Some((start, rest.len()));
        } else {
            break;
        }
        rest = rest[..start].trim_ascii_end();
    }
    // The rules may object to a comment, and in a fragment to the tags.
    first.filter(|(start, _)| normalizer.lint(&text[*start..]).is_ok_and(|findings| findings.is_empty()))
}

/// Where the final newline begins, or the end of a text that has none.
pub fn final_newline(text: &str) -> usize {
    ["\r\n", "\n", "\r"].iter().find_map(|newline| text.strip_suffix(newline)).unwrap_or(text).len()
}

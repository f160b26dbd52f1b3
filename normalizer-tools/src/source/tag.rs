//! How a tag is spelled, which events do not say: where its attributes stand, with their quotes and duplicates.

use std::ops::Range;

use super::names::spelled;

/// Offsets count from the tag's `<`.
pub struct Tag<'a> {
    pub name: &'a str,
    pub is_end: bool,
    pub attributes: Vec<Written<'a>>,
    pub is_self_closed: bool,
    /// The length with the `>`, or `None` if the text ends in the tag.
    pub len: Option<usize>,
}

/// An attribute as it is written.
pub struct Written<'a> {
    pub span: Range<usize>,
    pub name: &'a str,
    /// With its quotes.
    pub value: Option<&'a str>,
}

impl<'a> Written<'a> {
    pub fn is_quoted(&self) -> bool {
        self.value.is_some_and(|value| value.starts_with(['"', '\'']))
    }

    pub fn unquoted(&self) -> &'a str {
        let value = self.value.unwrap_or_default();
        if self.is_quoted() { value[1..].strip_suffix(&value[..1]).unwrap_or(&value[1..]) } else { value }
    }
}

impl<'a> Tag<'a> {
    /// The tag that `text` begins with, if it does.
    pub fn read(text: &'a str) -> Option<Self> {
        let (rest, bytes) = (text.strip_prefix('<')?, text.as_bytes());
        let is_end = rest.starts_with('/');
        rest[usize::from(is_end)..].chars().next().filter(char::is_ascii_alphabetic)?;
        let skip = |at: usize, goes_on: &dyn Fn(u8) -> bool| {
            at + bytes[at..].iter().take_while(|&&byte| goes_on(byte)).count()
        };
        let is_space = |byte: u8| byte.is_ascii_whitespace();
        let mut tag =
            Self { name: spelled(text), is_end, attributes: Vec::new(), is_self_closed: false, len: None };
        let mut end = tag.name_end();
        loop {
            let start = skip(end, &|byte| is_space(byte) || byte == b'/');
            match bytes.get(start) {
                None => return Some(tag),
                Some(b'>') => {
                    return Some(Self {
                        is_self_closed: text[end..start].ends_with('/'),
                        len: Some(start + 1),
                        ..tag
                    });
                }
                Some(_) => end = skip(start + 1, &|byte| !is_space(byte) && !b"/>=".contains(&byte)),
            }
            let (name, equals) = (&text[start..end], skip(end, &is_space));
            let value = (bytes.get(equals) == Some(&b'=')).then(|| {
                let first = skip(equals + 1, &is_space);
                end = match bytes.get(first) {
                    Some(&quote @ (b'"' | b'\'')) => {
                        text.len().min(skip(first + 1, &|byte| byte != quote) + 1)
                    }
                    _ => skip(first, &|byte| !is_space(byte) && byte != b'>'),
                };
                &text[first..end]
            });
            tag.attributes.push(Written { span: start..end, name, value });
        }
    }

    pub fn name_end(&self) -> usize {
        "<".len() + usize::from(self.is_end) + self.name.len()
    }
}

/// The tags in a text, with their spans, whatever a parser would read there.
pub fn tags(text: &str) -> impl Iterator<Item = (Range<usize>, Tag<'_>)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            let start = offset + text[offset..].find('<')?;
            offset = start + 1;
            if let Some(tag) = Tag::read(&text[start..]) {
                offset = tag.len.map_or(text.len(), |len| start + len);
                return Some((start..offset, tag));
            }
        }
    })
}

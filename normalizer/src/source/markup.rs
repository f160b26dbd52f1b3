//! What the source of a comment, a processing instruction or a doctype holds.

use std::borrow::Cow;

use super::{Reading, is_space, lower_name, unescape};

pub const DOCTYPE: &str = "<!doctype";

/// Compares without regard to case; `None` if more input must tell.
#[inline]
pub fn starts_with(source: &[u8], prefix: &[u8], is_last: bool) -> Option<bool> {
    let agrees = source
        .iter()
        .zip(prefix)
        .all(|(&byte, &wanted)| byte == wanted || byte.eq_ignore_ascii_case(&wanted));
    if agrees && source.len() < prefix.len() { is_last.then_some(false) } else { Some(agrees) }
}

/// The length of the name after the `<?` that starts `source`.
pub fn target_len(source: &[u8]) -> usize {
    source[2..]
        .iter()
        .take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
        .count()
}

/// The target and the data of a processing instruction.
pub fn instruction(source: &str) -> (&str, Cow<'_, str>) {
    let (target, rest) = source[2..source.len() - 1].split_at(target_len(source.as_bytes()));
    let data = rest.strip_suffix('?').unwrap_or(rest).trim_ascii_start();
    (target, unescape(data, Reading::Literal))
}

pub fn comment(source: &str) -> Cow<'_, str> {
    let data = match source.strip_prefix("<!--") {
        Some(">" | "->") => "",
        Some(rest) => {
            ["-->", "--!>", "--!", "--", "-"].iter().find_map(|end| rest.strip_suffix(end)).unwrap_or(rest)
        }
        None => {
            let rest = &source[if source.starts_with("<?") { 1 } else { 2 }..];
            rest.strip_suffix('>').unwrap_or(rest)
        }
    };
    unescape(data, Reading::Literal)
}

/// A document type declaration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Doctype<'a> {
    /// In lower case.
    pub name: Option<Cow<'a, str>>,
    /// The public identifier.
    pub public_id: Option<Cow<'a, str>>,
    /// The system identifier.
    pub system_id: Option<Cow<'a, str>>,
    /// It is malformed in a way that puts a browser in quirks mode.
    pub force_quirks: bool,
}

impl<'a> Doctype<'a> {
    pub(crate) fn parse(source: &'a str) -> Self {
        let body = &source[DOCTYPE.len()..];
        let mut doctype = Self::default();
        doctype.force_quirks =
            doctype.read(body.strip_suffix('>').unwrap_or(body), body.ends_with('>')).is_none();
        doctype
    }

    /// `None` forces quirks mode.
    fn read(&mut self, body: &'a str, is_closed: bool) -> Option<()> {
        let body = Some(body.trim_ascii_start()).filter(|body| !body.is_empty())?;
        let (name, rest) = body.split_at(body.bytes().position(is_space).unwrap_or(body.len()));
        self.name = Some(lower_name(name));
        let rest = rest.trim_ascii_start();
        if rest.is_empty() {
            return is_closed.then_some(());
        }
        let (keyword, mut rest) = rest.split_at_checked("public".len())?;
        if keyword.eq_ignore_ascii_case("public") {
            rest = quoted(rest, &mut self.public_id)?;
            if rest.is_empty() {
                return is_closed.then_some(());
            }
        } else if !keyword.eq_ignore_ascii_case("system") {
            return None;
        }
        // What follows the system identifier is ignored.
        (!quoted(rest, &mut self.system_id)?.is_empty() || is_closed).then_some(())
    }

    /// The fields as the guards of rules see them.
    pub(crate) fn field(&self, name: &str) -> Option<Cow<'_, str>> {
        match name {
            "name" => self.name.as_deref(),
            "public" => self.public_id.as_deref(),
            "system" => self.system_id.as_deref(),
            "force_quirks" => self.force_quirks.then_some(""),
            _ => None,
        }
        .map(Cow::Borrowed)
    }
}

/// Reads a quoted identifier, even an unclosed one. Returns what follows a closed one.
fn quoted<'a>(source: &'a str, identifier: &mut Option<Cow<'a, str>>) -> Option<&'a str> {
    let source = source.trim_ascii_start();
    let quote = source.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let mut parts = source[1..].splitn(2, quote);
    *identifier = parts.next().map(|text| unescape(text, Reading::Literal));
    parts.next().map(str::trim_ascii_start)
}

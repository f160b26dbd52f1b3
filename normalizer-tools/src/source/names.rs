//! Classes of element names. `names.rules` decides them, also for tags that a parser drops and gives no event for.

use std::ops::Range;

use normalizer::{Event, Role, Rules, presets};

static CLASSES: Rules = normalizer::rules!("src/source/names.rules");

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Root,
    /// A root whose attributes show that the source is for an XML parser.
    XmlRoot,
    Head,
    Body,
    Metadata,
    Opening,
    Closing,
    Container,
    Code,
    Inline,
    Custom,
    Prefixed,
    /// A prefix, with its colon, that pages have when they reach a browser.
    ServedPrefix,
    Unknown,
}

impl Class {
    pub fn of(name: &str) -> Self {
        Self::of_start_tag(&format!("<{name}>"))
    }

    pub fn of_start_tag(tag: &str) -> Self {
        match CLASSES.normalize(tag).as_deref() {
            Ok("root") => Self::Root,
            Ok("xml root") => Self::XmlRoot,
            Ok("head") => Self::Head,
            Ok("body") => Self::Body,
            Ok("metadata") => Self::Metadata,
            Ok("opening") => Self::Opening,
            Ok("closing") => Self::Closing,
            Ok("container") => Self::Container,
            Ok("code") => Self::Code,
            Ok("served prefix") => Self::ServedPrefix,
            Ok("inline") => Self::Inline,
            Ok("custom") => Self::Custom,
            Ok("prefixed") => Self::Prefixed,
            _ => Self::Unknown,
        }
    }

    /// Whether every document has exactly one such element.
    pub fn is_skeleton(self) -> bool {
        matches!(self, Self::Root | Self::Head | Self::Body)
    }

    /// Whether one file may open such an element for another to close.
    pub fn may_span_files(self) -> bool {
        self.is_skeleton() || matches!(self, Self::Opening | Self::Closing | Self::Container | Self::Custom)
    }
}

/// Whether an HTML element of this name has no end tag.
pub fn is_void(name: &str) -> bool {
    let mut is_void = false;
    let run =
        presets::WHATWG.options().context("body").events(&format!("<{name}>"), &mut |event: Event<'_>| {
            is_void |= matches!(event, Event::Start(element) if element.is(Role::NoEndTag));
        });
    run.is_ok() && is_void
}

/// The span of `part`, a slice of the `tag` that begins at `start`. XHTML spells some tags anew, and then it has none.
pub fn place_of(part: &str, tag: &str, start: usize) -> Option<Range<usize>> {
    let offset =
        part.as_ptr().addr().checked_sub(tag.as_ptr().addr()).filter(|&offset| offset < tag.len())?;
    Some(start + offset..start + offset + part.len())
}

/// The name in a start or end tag, as it is spelled there.
pub fn spelled(tag: &str) -> &str {
    let name = tag.trim_start_matches(['<', '/']);
    name.split(|next: char| next.is_ascii_whitespace() || matches!(next, '/' | '>')).next().unwrap_or(name)
}

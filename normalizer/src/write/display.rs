//! How a browser lays an element out, as far as its tag tells and whitespace cares.

use normalizer_rules::tables::Role;

use crate::event::Item;
use crate::source::Input;

#[derive(Clone, Copy, PartialEq)]
pub enum Display {
    /// Whitespace next to its tags does not show.
    Block,
    /// Whitespace next to its tags may show. This is the safe answer when in doubt.
    Inline,
    /// It shows nothing, so its neighbours touch.
    None,
}

/// An element's display, and whether its content has to stay as it is.
#[inline]
pub fn of(input: &Input<'_>, tag: &Item<'_>) -> (Display, bool) {
    let is = |role| tag.name.is(role);
    let mut display = match () {
        () if is(Role::OwnLine) => Display::Block,
        () if is(Role::HeadContent) && !is(Role::RawTextIfScripting) => Display::None,
        () => Display::Inline,
    };
    let mut is_kept = is(Role::KeepsLayout);
    for attr in tag.attributes.iter().filter(|attr| (5..=7).contains(&attr.name_range().len())) {
        let named = |name: &str| tag.attribute_is(input, attr, name.as_bytes());
        let leaves_flow = if named("style") {
            let (moves, preserves) = read_style(&tag.attribute_value(input, attr));
            is_kept |= preserves;
            moves
        } else if named("align") {
            is(Role::Floats) && !tag.attribute_value(input, attr).eq_ignore_ascii_case("center")
        } else {
            named("hidden") || named("popover")
        };
        if leaves_flow {
            display = Display::Inline;
        }
    }
    (display, is_kept)
}

/// Whether a `style` attribute may take a block out of its place in the flow, and may make whitespace show.
fn read_style(style: &str) -> (bool, bool) {
    let is_among = |word: &str, words: &[&str]| words.iter().any(|known| word.eq_ignore_ascii_case(known));
    let (mut moves, mut preserves) = (false, false);
    for (property, value) in style.split(';').filter_map(|declaration| declaration.split_once(':')) {
        // A comment may come before the name.
        let property =
            property.trim_ascii_end().rsplit(|c: char| c != '-' && !c.is_ascii_alphabetic()).next();
        let (property, value) = (property.unwrap_or_default(), value.trim_ascii());
        if is_among(property, &["display", "float", "position", "all"]) {
            moves |= !is_among(value, &["block", "flex", "grid", "relative", "static"]);
        } else if is_among(property, &["white-space", "white-space-collapse"]) {
            preserves |= !is_among(value, &["normal", "nowrap"]);
        }
    }
    (moves, preserves)
}

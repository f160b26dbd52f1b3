//! A source as `fix` and `lint` parse it: what is not for a browser is blanked out, and every offset stays.

use std::borrow::Cow;
use std::ops::Range;

use super::components::is_component;
use super::names::Class;
use super::places::{Place, Places};
use super::statements::{Effect, directives, effects};
use super::{Source, Tag};

/// The longest name of a tag that is looked for before a marker, as in `<h{{ level }}>`.
const LONGEST_NAME: usize = 16;

/// A marker, or a tag that only a framework understands.
#[derive(Clone)]
pub struct Hole {
    pub span: Range<usize>,
    pub effect: Effect,
}

pub struct Masked<'a> {
    pub text: Cow<'a, str>,
    /// In order.
    pub holes: Vec<Hole>,
    /// The names of the tags that were blanked, in lower case.
    pub components: Vec<String>,
    /// Whether a framework reads it, so that an attribute may decide whether an element is there.
    pub is_for_framework: bool,
    /// Whether its tags may pair with those of another file.
    pub is_partial: bool,
    /// Whether it is read as a document although it is none.
    pub lacks_context: bool,
}

impl<'a> Masked<'a> {
    /// A source of which nothing is passed over.
    pub fn plain(text: &'a str) -> Self {
        let (holes, components) = (Vec::new(), Vec::new());
        Self {
            text: text.into(),
            holes,
            components,
            is_for_framework: false,
            is_partial: false,
            lacks_context: false,
        }
    }

    pub fn new(source: &Source<'a>) -> Self {
        let (outline, markers) = (&source.outline, Vec::from_iter(source.markers()));
        let effects = effects(markers.iter().map(|span| &outline.text[span.clone()]));
        let mut masked = Self::plain(outline.text);
        for (span, effect) in markers.iter().cloned().zip(effects) {
            masked.blank(Hole { span, effect });
        }
        masked.blank_computed_tags();
        masked.is_for_framework = outline.components.sign(outline.is_page()).is_some();
        if masked.is_for_framework {
            masked.blank_components(source);
        }
        if masked.is_template() || !outline.is_page() {
            for span in directives(&masked.text) {
                masked.blank(Hole { span, effect: Effect::Unknown });
            }
        }
        // A blanked tag takes the place of the markers in it.
        masked.holes.sort_by_key(|hole| hole.span.start);
        masked.holes.dedup_by(|inner, outer| inner.span.start < outer.span.end);
        let is_document = source.reading.normalizer().context_name().is_none();
        // In a template, neither a title nor the amount of prose shows that no other file adds to it.
        let is_template = masked.is_template();
        masked.lacks_context = is_document
            && (!outline.is_page()
                || is_template && outline.skeleton.is_empty() && outline.page_start().is_none());
        masked.is_partial = source.partial.is_some()
            || is_template && !(is_document && outline.page_start().is_some() && outline.has_end);
        masked
    }

    pub fn is_template(&self) -> bool {
        !self.holes.is_empty() || self.is_for_framework
    }

    /// The holes that overlap a span, or that an empty one lies within.
    pub fn holes_in(&self, span: &Range<usize>) -> &[Hole] {
        let later = &self.holes[self.holes.partition_point(|hole| hole.span.end <= span.start)..];
        &later[..later.partition_point(|hole| hole.span.start < span.end)]
    }

    /// Whether a marker stands in the tag at this offset elsewhere than in a quoted value, and so may add attributes.
    pub fn adds_to(&self, tag: &Tag<'_>, start: usize) -> bool {
        self.holes_in(&(start..start + tag.len.unwrap_or(0))).iter().any(|hole| {
            let at = hole.span.start - start.min(hole.span.start);
            let before = tag.attributes
                [..tag.attributes.partition_point(|attribute| attribute.span.start <= at)]
                .last();
            !before.is_some_and(|attribute| attribute.is_quoted() && at < attribute.span.end)
        })
    }

    /// A space is allowed anywhere, but after `=` it would make a value of the next attribute.
    fn blank(&mut self, hole: Hole) {
        let filler = if self.text[..hole.span.start].ends_with('=') { "x" } else { " " };
        self.text.to_mut().replace_range(hole.span.clone(), &filler.repeat(hole.span.len()));
        self.holes.push(hole);
    }

    fn blank_computed_tags(&mut self) {
        let mut done = 0;
        for Hole { span, effect } in self.holes.clone() {
            let before = &self.text.as_bytes()[span.start.saturating_sub(LONGEST_NAME)..span.start];
            let name_len =
                before.iter().rev().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
            let (before, name) = self.text[..span.start].split_at(span.start - name_len);
            if let Some(start) = before.strip_suffix('/').unwrap_or(before).strip_suffix('<').map(str::len)
                && start >= done
                && (name.is_empty()
                    || effect == Effect::Value && matches!(Class::of(name), Class::Unknown | Class::Custom))
                && let Some(len) = self.text[span.end..].find(['<', '>'])
                && self.text[span.end + len..].starts_with('>')
            {
                done = span.end + len + 1;
                self.blank(Hole { span: start..done, effect: Effect::Unknown });
            }
        }
    }

    fn blank_components(&mut self, source: &Source<'_>) {
        let (mut places, mut offset) = (Places::new(source.outline.text, &source.outline.stretches), 0);
        let is_page = source.outline.is_page();
        while let Some(start) = self.text[offset..].find('<').map(|at| offset + at) {
            offset = start + 1;
            let is_markup = matches!(places.at(start), Place::Syntax | Place::Text(_));
            if is_markup && self.text[start..].starts_with("<!") {
                offset = self.text[start..].find('>').map_or(self.text.len(), |len| start + len);
            }
            let Some(tag) = is_markup.then(|| Tag::read(&self.text[start..])).flatten() else { continue };
            let Some(len) = tag.len else { break };
            offset = start + len;
            if is_component(&tag, is_page) {
                let effect = if tag.is_self_closed { Effect::Value } else { Effect::Unknown };
                self.components.push(tag.name.to_ascii_lowercase());
                self.blank(Hole { span: start..offset, effect });
            }
        }
    }
}

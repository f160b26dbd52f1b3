//! The characters and tags of pages, after Lei Xu, "An Analysis of Characters and Structures of Web Pages
//! Based on Regular Expressions".

mod characters;
mod sink;

use std::collections::BTreeMap;
use std::ops;

use derive_more::AddAssign;
use normalizer::{Encoding, Error, Normalizer, presets};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

pub use characters::Characters;

/// The counts of one page, or with `+=` of many. It serializes as the object of `normalizer stats --json`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// How many pages were counted.
    pub pages: u64,
    /// The decoded source as it is.
    pub characters: Characters,
    /// The source after the paper's cleaning: no `other` characters, and single spaces for all white space.
    pub cleaned: Characters,
    /// What the source wrote, by the paper's kinds.
    pub tags: Tags,
    /// The elements of the normalized tree by name, implied ones included.
    pub elements: BTreeMap<String, u64>,
    /// Attributes by the way in which the source wrote them.
    pub attributes: AttributeForms,
    /// How deep elements lie.
    pub depth: Depth,
    /// Pages by encoding.
    pub encodings: BTreeMap<String, u64>,
    /// The findings of `lint`, by kind.
    pub repairs: BTreeMap<String, u64>,
}

/// The paper's third table. An element counts once, and only if the source has its start tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, AddAssign, Serialize)]
#[non_exhaustive]
pub struct Tags {
    /// Doctypes.
    pub doctype: u64,
    /// Comments and processing instructions.
    pub comment: u64,
    /// `script`, `style` and `textarea`.
    pub raw: u64,
    /// Void elements.
    pub void: u64,
    /// All other elements.
    pub normal: u64,
    /// Runs of the form `<...>` that were no tag and remain in text.
    pub left: u64,
}

/// The paper's four ways to write an attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, AddAssign, Serialize)]
#[non_exhaustive]
pub struct AttributeForms {
    /// `id="books"`
    pub double_quoted: u64,
    /// `id='books'`
    pub single_quoted: u64,
    /// `disabled`
    pub empty: u64,
    /// `border=1`
    pub unquoted: u64,
}

/// The depths of elements, where a root has depth 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Depth {
    /// That of the deepest element.
    pub max: u64,
    /// The sum over all elements.
    pub sum: u64,
}

/// Counts a page with the `html5` rules.
pub fn stats(html: &str) -> Result<Stats, Error> {
    Stats::new(&presets::HTML5.options(), html, Encoding::UTF_8)
}

impl Stats {
    /// Like [`stats`], with your own options. `encoding` is the one that the page came in.
    pub fn new(normalizer: &Normalizer<'_>, html: &str, encoding: Encoding) -> Result<Self, Error> {
        let mut counter = sink::Counter::default();
        normalizer.events(html, &mut counter)?;
        let (characters, cleaned) = characters::count(html);
        let encodings = [(encoding.name().to_owned(), 1)].into();
        Ok(Self { pages: 1, characters, cleaned, encodings, ..counter.finish() })
    }

    /// The paper's accuracy: the percentage of tags that were recognized and not left in text.
    pub fn accuracy(&self) -> f64 {
        let Tags { doctype, comment, raw, void, normal, left } = self.tags;
        100.0 - percent(left, doctype + comment + raw + void + normal + left)
    }

    /// The percentage of characters that cleaning saves.
    pub fn saved(&self) -> f64 {
        percent(self.characters.total - self.cleaned.total, self.characters.total)
    }

    /// The mean depth of an element.
    pub fn mean_depth(&self) -> f64 {
        self.depth.sum as f64 / self.elements.values().sum::<u64>().max(1) as f64
    }
}

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

impl ops::AddAssign for Stats {
    fn add_assign(&mut self, more: Self) {
        self.pages += more.pages;
        self.characters += more.characters;
        self.cleaned += more.cleaned;
        self.tags += more.tags;
        self.attributes += more.attributes;
        self.depth = Depth { max: self.depth.max.max(more.depth.max), sum: self.depth.sum + more.depth.sum };
        let maps = [
            (&mut self.elements, more.elements),
            (&mut self.encodings, more.encodings),
            (&mut self.repairs, more.repairs),
        ];
        for (sums, counts) in maps {
            counts.into_iter().for_each(|(name, count)| *sums.entry(name).or_default() += count);
        }
    }
}

impl Serialize for Stats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("pages", &self.pages)?;
        object.serialize_entry("characters", &self.characters)?;
        object.serialize_entry("cleaned", &self.cleaned)?;
        object.serialize_entry("saved", &self.saved())?;
        object.serialize_entry("tags", &self.tags)?;
        object.serialize_entry("accuracy", &self.accuracy())?;
        object.serialize_entry("elements", &self.elements)?;
        object.serialize_entry("attributes", &self.attributes)?;
        object.serialize_entry(
            "depth",
            &serde_json::json!({"max": self.depth.max, "mean": self.mean_depth()}),
        )?;
        object.serialize_entry("encodings", &self.encodings)?;
        object.serialize_entry("repairs", &self.repairs)?;
        object.end()
    }
}

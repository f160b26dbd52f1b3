//! A tree in a form that is quick to compare.

use normalizer::{Element, Error, Event, Normalizer};

/// Bytes that UTF-8 never has, so that no text can pass for structure.
const START: u8 = 0xF8;
const END: u8 = 0xF9;
const FIELD: u8 = 0xFA;
const COMMENT: u8 = 0xFB;
const OTHER: u8 = 0xFC;

#[derive(Default)]
pub struct Tree {
    bytes: Vec<u8>,
    /// Where the attributes of each open element end.
    open: Vec<usize>,
}

impl Tree {
    pub fn of(normalizer: &Normalizer<'_>, text: &str) -> Result<Self, Error> {
        let mut tree = Self { bytes: Vec::with_capacity(text.len()), open: Vec::new() };
        normalizer.events(text, &mut |event: Event<'_>| tree.add(&event))?;
        Ok(tree)
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn has_newline_at(&self, len: usize) -> bool {
        self.bytes.get(len) == Some(&b'\n')
    }

    /// The length that both had when they began to differ.
    pub fn difference(&self, other: &Self) -> Option<usize> {
        (self.bytes != other.bytes)
            .then(|| self.bytes.iter().zip(&other.bytes).take_while(|(a, b)| a == b).count())
    }

    pub fn add(&mut self, event: &Event<'_>) {
        match event {
            Event::Start(element) => {
                self.bytes.extend([START, element.namespace() as u8]);
                self.bytes.extend(element.name().as_bytes());
                add_attributes(&mut self.bytes, element);
                self.open.push(self.bytes.len());
                self.bytes.push(START);
            }
            Event::End(_) => {
                self.open.pop();
                self.bytes.push(END);
            }
            Event::LateAttributes(element) => {
                let (mut late, at) = (Vec::new(), self.open.last().copied().unwrap_or_default());
                add_attributes(&mut late, element);
                self.bytes.splice(at..at, late);
            }
            Event::Text(text) => self.bytes.extend(text.text().as_bytes()),
            Event::Comment(comment) => self.enclose(COMMENT, &comment.text()),
            other => self.enclose(OTHER, &format!("{other:?}")),
        }
    }

    fn enclose(&mut self, mark: u8, text: &str) {
        self.bytes.push(mark);
        self.bytes.extend(text.as_bytes());
        self.bytes.push(mark);
    }
}

fn add_attributes(bytes: &mut Vec<u8>, element: &Element<'_>) {
    for attribute in element.attributes() {
        for field in [attribute.name(), attribute.value()] {
            bytes.push(FIELD);
            bytes.extend(field.as_bytes());
        }
    }
}

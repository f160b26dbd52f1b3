//! HTML on a tape. What is written from it is a draft: the normalizer reads that again, so a part obeys the policy
//! even where the cut, or a `start` that was added, has offended it.

use normalizer::{Attribute, Element, Event, Meanings, Normalizer, Role};

use super::byte_set::ByteSet;
use super::options::Cut;
use super::tape::{Class, Step, Tape};
use crate::sight::{self, Kind};

#[derive(Default)]
pub struct Recorder {
    /// The open elements. Each has whether it has an `Open` step, and the kind and rawness of the text around it.
    open: Vec<(Kind, bool, (Kind, bool))>,
    /// The kind of text that comes now, if that is not `Inline`.
    text_kind: Option<Kind>,
    is_raw: bool,
    table_headers: usize,
    /// Before the first word of what is truncated: how much more white space is kept, so that it leaves room for words.
    leading_spaces: Option<usize>,
}

impl Recorder {
    pub fn new(normalizer: &Normalizer<'_>, cut: Cut) -> Self {
        // No event tells whether a fragment's context holds raw text.
        let is_raw =
            normalizer.context_name().is_some() && normalizer.normalize("<").is_ok_and(|text| text == "<");
        let leading_spaces = if let Cut::Truncate(size) = cut { Some(size / 4) } else { None };
        Self { is_raw, leading_spaces, ..Self::default() }
    }

    pub fn event(&mut self, event: &Event<'_>, tape: &mut Tape) {
        let mut unseen = |markup: &str| tape.push(Step::new(Class::Leaf, Kind::Hidden), [markup, "", ""]);
        match event {
            Event::Start(element) => self.start(element, tape),
            Event::End(_) => {
                let Some((kind, is_recorded, (text_kind, is_raw))) = self.open.pop() else { return };
                (self.text_kind, self.is_raw) = (Some(text_kind), is_raw);
                self.table_headers -= usize::from(kind == Kind::TableHeader);
                if is_recorded {
                    tape.push_bare(Class::Close, kind);
                }
            }
            Event::Text(text) => {
                let (kind, text) = (self.text_kind.unwrap_or(Kind::Inline), text.text());
                let mut skipped = 0..0;
                if kind != Kind::Hidden
                    && let Some(room) = self.leading_spaces.take()
                    && kind == Kind::Inline
                {
                    let blank = text.len() - text.trim_ascii_start().len();
                    skipped = blank.min(room)..blank;
                    self.leading_spaces = (blank == text.len()).then_some(room.saturating_sub(blank));
                }
                for piece in [&text[..skipped.start], &text[skipped.end..]]
                    .into_iter()
                    .filter(|piece| !piece.is_empty())
                {
                    tape.push_text(kind, piece).is_special = self.is_raw;
                }
            }
            Event::LateAttributes(element) => {
                tape.push_with(Step::new(Class::Leaf, Kind::Hidden), |index, out| {
                    if index == 0 {
                        start_tag(element, element.attributes(), out);
                    }
                })
            }
            Event::Comment(comment) => unseen(&["<!--", &comment.text(), "-->"].concat()),
            Event::Instruction(node) => unseen(&["<?", node.target(), " ", &node.data(), "?>"].concat()),
            Event::Doctype(doctype) => {
                let mut step = Step::new(Class::Leaf, Kind::Hidden);
                step.is_in_every_part = true;
                tape.push(step, [&doctype.to_string(), "", ""]);
            }
            _ => {}
        }
    }

    fn start(&mut self, element: &Element<'_>, tape: &mut Tape) {
        let text_kind = self.text_kind.unwrap_or(Kind::Inline);
        let kind = match sight::kind(element) {
            _ if text_kind == Kind::Hidden || element.is(Role::Unrendered) => Kind::Hidden,
            // An attribute or a style hides it only until a script or a click shows it, so its text counts.
            Kind::Hidden => Kind::Inline,
            // Its copy would count down from the wrong number.
            Kind::List { .. } if element.attribute("reversed").is_some() => Kind::List { is_numbered: false },
            Kind::Cell { is_header } => Kind::Cell { is_header: is_header || self.table_headers > 0 },
            kind => kind,
        };
        let has_end = !element.is(Role::NoEndTag);
        self.open.push((kind, has_end, (text_kind, self.is_raw)));
        self.is_raw = element.is(Role::RawText);
        self.table_headers += usize::from(kind == Kind::TableHeader);
        if kind == Kind::Hidden || element.is(Role::Preformatted) {
            self.text_kind = Some(if kind == Kind::Hidden { kind } else { Kind::CodeBlock });
        }
        let mut step = Step::of(if has_end { Class::Open } else { Class::Leaf }, kind, element);
        step.is_special = element.is(Role::EatsNewline);
        step.is_in_every_part = element.is(Role::Head) && self.open.len() == 2;
        let is_renumbered = kind == Kind::List { is_numbered: true };
        tape.push_with(step, |index, out| match index {
            0 => start_tag(element, element.attributes(), out),
            1 if has_end => out.extend(["</", element.name(), ">"]),
            2 if has_end && (is_renumbered || !element.meanings(Meanings::IDENTIFIED).is_empty()) => {
                let is_kept = |attribute: &Attribute<'_>| !is_renumbered || attribute.name() != "start";
                start_tag(element, element.attributes_of_copy().filter(is_kept), out);
            }
            _ => {}
        });
    }
}

fn start_tag<'a>(element: &Element<'a>, attributes: impl Iterator<Item = Attribute<'a>>, out: &mut String) {
    out.extend(["<", element.name()]);
    for attribute in attributes {
        out.extend([" ", &attribute.name(), "=\""]);
        escape(&attribute.value(), &IN_VALUE, out);
        out.push('"');
    }
    out.push('>');
}

/// The start tag for a further part of an element. A list's says at which number it goes on.
pub fn copy_of(step: &Step, [tag, _, copy]: [&str; 3]) -> String {
    let tag = if copy.is_empty() { tag } else { copy };
    match step.number.filter(|number| *number != 1 && step.kind == Kind::List { is_numbered: true }) {
        Some(number) => format!("{} start=\"{number}\">", &tag[..tag.len() - 1]),
        None => tag.to_owned(),
    }
}

// The draft has the writer's escapes, so that it mostly equals the result and that need not be counted again.
static IN_TEXT: ByteSet = ByteSet::new(b"&<>\r\xC2", 0);
static IN_VALUE: ByteSet = ByteSet::new(b"&<>\r\xC2\"", 0);

fn escape(text: &str, special: &ByteSet, out: &mut String) {
    let mut written = 0;
    for at in special.find_all(text) {
        let (reference, length) = match text.as_bytes()[at..] {
            [b'&', ..] => ("&amp;", 1),
            [b'"', ..] => ("&quot;", 1),
            [b'<', ..] => ("&lt;", 1),
            [b'>', ..] => ("&gt;", 1),
            [b'\r', ..] => ("&#13;", 1),
            [0xC2, 0xA0, ..] => ("&nbsp;", 2),
            _ => continue,
        };
        out.push_str(&text[written..at]);
        out.push_str(reference);
        written = at + length;
    }
    out.push_str(&text[written..]);
}

pub fn draft(tape: &Tape) -> String {
    let (mut out, mut end_tags) = (String::with_capacity(tape.text.len()), Vec::new());
    let mut eats_newline = false;
    for step in &tape.steps {
        let [first, end_tag, _] = tape.strings(step);
        match step.class {
            Class::Text if step.is_special => out.push_str(first),
            Class::Text => {
                out.extend((eats_newline && first.starts_with('\n')).then_some('\n'));
                escape(first, &IN_TEXT, &mut out);
            }
            Class::Close => out.extend(end_tags.pop()),
            Class::Leaf => out.push_str(first),
            Class::Open => {
                out.push_str(first);
                end_tags.push(end_tag);
            }
        }
        eats_newline = step.class == Class::Open && step.is_special;
    }
    out
}

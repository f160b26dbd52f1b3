//! What XML says about a token before the rules see it: its namespace, its name and the values of its attributes.
//! How elements nest in XHTML is in the rules, behind the flag `xhtml`.

mod entities;
mod namespaces;

use foldhash::HashSet;
use normalizer_rules::tables::{Kind, Name, Namespace, Status};

use super::{Current, Machine, Pass, Switch, column};
use crate::budget::Tally;
use crate::event::{Attr, AttrFlags, AttributeList, Class, Flags, Item};
use crate::source::{Input, Reading, lower_name, unescape};

use entities::Entities;
use namespaces::Namespaces;

#[derive(Default)]
pub struct Xml {
    entities: Entities,
    namespaces: Namespaces,
    /// Markup other than a stray end tag has come.
    has_begun: bool,
}

impl Xml {
    pub fn tally(&self, tally: &mut Tally) {
        tally.add(self.entities.bytes + self.namespaces.bytes);
    }
}

impl Machine {
    /// Takes any token of XHTML.
    pub fn xml_token(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>) {
        let mut xml = self.doc.xml.take().unwrap_or_default();
        let source = item.span_in(&pass.input);
        let is_blank = class == Class::Text
            && !item.has(Flags::UNFINISHED | Flags::CONTINUED)
            && source.trim_ascii().is_empty();
        let is_in_prolog = self.stack.height() == 0 && !self.doc.status.contains(Status::FRAGMENT);
        match class {
            // Not even whitespace may precede an XML declaration.
            Class::Text if is_blank && is_in_prolog && xml.has_begun => {
                self.draft.tape.push(&pass.input, Class::Prolog, &item.rewritten());
            }
            Class::Comment
                if !xml.has_begun
                    && source.starts_with("<?xml")
                    && source[5..].starts_with(char::is_whitespace) =>
            {
                if is_in_prolog {
                    self.draft.tape.push(&pass.input, Class::Prolog, &item);
                }
            }
            Class::Doctype => {
                let bare = xml.entities.take_subset(pass, source, item.start);
                self.token(pass, class, Item { own: bare.as_deref(), ..item });
            }
            Class::Text
                if !item.has(Flags::LITERAL)
                    && let Some(text) = xml.entities.expand(pass, source, item.start) =>
            {
                let flags = item.flags & !(Flags::AS_READ | Flags::DECODED);
                if !text.is_empty() {
                    self.text(
                        pass,
                        Item { own: Some(&text), ..Item::new(item.name, flags, item.start, item.start) },
                    );
                }
            }
            // HTML would end an instruction at any `>`, and XML tools obey `xml-stylesheet`.
            Class::Instruction if pass.input.tables.policy.has_allow_list => {
                self.token(pass, Class::Comment, item.rewritten())
            }
            Class::Start | Class::End => self.xml_tag(pass, &mut xml, class, item),
            _ => self.token(pass, class, item),
        }
        xml.has_begun |= !matches!(class, Class::Text | Class::End);
        self.doc.xml = Some(xml);
    }

    fn xml_tag(&mut self, pass: &mut Pass<'_>, xml: &mut Xml, class: Class, mut tag: Item<'_>) {
        xml.namespaces.leave_ended(&self.stack.frames);
        let source = tag.span_in(&pass.input);
        let ends_name = |c: char| c.is_ascii_whitespace() || c == '/' || c == '>';
        let written = source.trim_start_matches(['<', '/']).split(ends_name).next().unwrap_or_default();
        if class == Class::End {
            tag.attributes = &[];
        }
        let in_scope = xml.namespaces.len();
        let has_own_default = xml.declare(pass, &tag);
        let (name, declared) = xml.resolve(&mut pass.input, tag.name, written, has_own_default);
        // `<A HREF>` is HTML that has strayed into XHTML, and means what it does in HTML.
        let keeps_capitals = name.kind() < Kind::FIRST_NAMED
            || written.contains(':')
            || !written.starts_with(|c: char| c.is_ascii_uppercase());
        let respelled = xml.respelled(
            pass,
            &tag,
            keeps_capitals,
            has_own_default.then(|| xml.namespaces.foreign_default()).flatten(),
        );
        let tag = match &respelled {
            Some(attributes) => attributes.on(Item { name, ..tag }),
            None if name != tag.name => Item { name, ..tag.rewritten() },
            None => tag,
        };
        let column = column(class, name);
        let start = self.program_for(pass.input.tables, column).start;
        self.interpret(pass, &mut Current { declared, ..Current::new(class, column, tag) }, start);
        if let Some(Switch { mode: Some((_, ended_by)), .. }) = &mut self.doc.switch
            && written.contains(':')
        {
            // The end tag has the prefix too.
            *ended_by = pass.input.cased_name(written);
        }
        self.drain(pass, tag.end);
        xml.namespaces.bind(in_scope, self.stack.height(), tag.start);
    }
}

impl Xml {
    /// Takes the namespaces that a start tag declares. Returns whether the default one is among them.
    fn declare(&mut self, pass: &mut Pass<'_>, tag: &Item<'_>) -> bool {
        let (source, mut has_default) = (tag.span_in(&pass.input), false);
        for attr in tag.attributes {
            let prefix = match source[attr.name_range()].split_once(':') {
                Some(("xmlns", prefix)) if !prefix.is_empty() => prefix,
                None if &source[attr.name_range()] == "xmlns" => "",
                _ => continue,
            };
            let value = &source[attr.value_range()];
            let uri = self.entities.expand(pass, value, tag.start).unwrap_or_else(|| value.to_owned());
            // A misspelled namespace on `html` or `div` must not turn a whole page into unknown elements.
            if !prefix.is_empty() || tag.name.kind() < Kind::FIRST_NAMED || Namespace::of_uri(&uri).is_some()
            {
                self.namespaces.declare(prefix, uri);
                has_default |= prefix.is_empty();
            }
        }
        if has_default {
            self.namespaces.name_default();
        }
        has_default
    }

    /// The element that a tag names, and the namespace that is declared for it. HTML's counts as declared only if
    /// the tag itself says so, which leaves the children of an undeclared `<svg>` to the rules.
    fn resolve(
        &self,
        input: &mut Input<'_>,
        lower: Name,
        written: &str,
        has_own_default: bool,
    ) -> (Name, Option<Namespace>) {
        let (prefix, local) =
            written.split_once(':').filter(|(_, local)| !local.is_empty()).unwrap_or(("", written));
        match self.namespaces.uri(prefix).and_then(Namespace::of_uri) {
            Some(namespace) if !prefix.is_empty() && local.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                (input.cased_name(local), Some(namespace))
            }
            // Only a prefix can carry any other namespace through the stages.
            None if prefix.is_empty()
                && let Some(prefix) = self.namespaces.foreign_default() =>
            {
                (input.cased_name(&format!("{prefix}:{local}")), None)
            }
            namespace => {
                let name = if lower.kind() >= Kind::FIRST_NAMED { lower } else { input.cased_name(written) };
                let is_said = has_own_default || !prefix.is_empty();
                (name, namespace.filter(|&namespace| namespace != Namespace::Html || is_said))
            }
        }
    }

    /// A start tag's attributes as XML reads them, if HTML would read them otherwise.
    /// `default_prefix` is the prefix that stands for the namespace of its own `xmlns`.
    fn respelled(
        &self,
        pass: &mut Pass<'_>,
        tag: &Item<'_>,
        keeps_capitals: bool,
        default_prefix: Option<&str>,
    ) -> Option<AttributeList> {
        let source = tag.span_in(&pass.input);
        let renamed = |name: &str| match name.split_once(':') {
            Some((prefix, local))
                if prefix != "xlink" && self.namespaces.uri(prefix) == Some(Namespace::XLINK) =>
            {
                Some(format!("xlink:{local}"))
            }
            Some(("xmlns", prefix))
                if prefix != "xlink" && self.namespaces.uri(prefix) == Some(Namespace::XLINK) =>
            {
                Some("xmlns:xlink".to_owned())
            }
            None if name == "xmlns" => default_prefix.map(|prefix| format!("xmlns:{prefix}")),
            _ => None,
        };
        let differs = |attr: &Attr| {
            let (name, value) = (&source[attr.name_range()], &source[attr.value_range()]);
            keeps_capitals && !attr.has(AttrFlags::PLAIN_NAME)
                || renamed(name).is_some()
                || value.bytes().any(|byte| byte < b' ' || byte == b'&' && self.entities.bytes > 0)
        };
        if !tag.attributes.iter().any(differs) {
            return None;
        }
        // Renaming may make two names one.
        let (mut attributes, mut names) = (AttributeList::default(), HashSet::default());
        for attr in tag.attributes {
            let (name, value) = (&source[attr.name_range()], &source[attr.value_range()]);
            let name = renamed(name).unwrap_or_else(|| name.to_owned());
            let expanded = self.entities.expand(pass, value, tag.start);
            let spaced =
                expanded.as_deref().unwrap_or(value).replace("\r\n", " ").replace(['\t', '\n', '\r'], " ");
            let name =
                if keeps_capitals && !name.contains('\0') { name.as_str().into() } else { lower_name(&name) };
            let attr = attributes.compute(&name, &unescape(&spaced, Reading::Attribute));
            attributes.list.extend(names.insert(name.to_ascii_lowercase()).then_some(attr));
        }
        Some(attributes)
    }
}

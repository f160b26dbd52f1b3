//! A plain document tree, for comparing parsers and judging output.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

/// The children of a document, or of a fragment's context element.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree(pub Vec<Node>);

/// A node of a [`Tree`].
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// An element and all below it.
    Element(Element),
    /// Text, never empty and never next to other text.
    Text(String),
    /// A comment's data.
    Comment(String),
    /// A processing instruction's target and data.
    Instruction(String, String),
    /// A doctype's name, public identifier and system identifier.
    Doctype(String, String, String),
}

/// An element. A template's content counts as its children.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// As the html5lib tests write it: `p`, `svg path`, `math mi`.
    pub name: String,
    /// Values by name, with a namespace written the same way: `xlink href`.
    pub attributes: BTreeMap<String, String>,
    /// The nodes inside.
    pub children: Tree,
}

impl Tree {
    /// Appends a node, joining text to the text before it.
    pub fn push(&mut self, node: Node) {
        match (self.0.last_mut(), node) {
            (_, Node::Text(text)) if text.is_empty() => {}
            (Some(Node::Text(before)), Node::Text(text)) => before.push_str(&text),
            (_, node) => self.0.push(node),
        }
    }

    /// Every node in document order, with its ancestors from the outermost in.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node, &[&'a Element])) {
        self.walk_below(&mut Vec::new(), visit);
    }

    fn walk_below<'a>(
        &'a self,
        above: &mut Vec<&'a Element>,
        visit: &mut impl FnMut(&'a Node, &[&'a Element]),
    ) {
        for node in &self.0 {
            visit(node, above);
            if let Node::Element(element) = node {
                above.push(element);
                element.children.walk_below(above, visit);
                above.pop();
            }
        }
    }

    /// The dump format of the html5lib tests.
    pub fn dump(&self) -> String {
        let mut out = String::new();
        self.dump_lines("| ", &mut out).expect("a string takes any text");
        out.pop();
        out
    }

    fn dump_lines(&self, margin: &str, out: &mut String) -> fmt::Result {
        for node in &self.0 {
            out.push_str(margin);
            match node {
                Node::Element(element) => element.dump_lines(&format!("{margin}  "), out),
                Node::Text(text) => writeln!(out, "\"{text}\""),
                Node::Comment(data) => writeln!(out, "<!-- {data} -->"),
                Node::Instruction(target, data) => writeln!(out, "<?{target} {data}?>"),
                Node::Doctype(name, public, system) if public.is_empty() && system.is_empty() => {
                    writeln!(out, "<!DOCTYPE {name}>")
                }
                Node::Doctype(name, public, system) => {
                    writeln!(out, "<!DOCTYPE {name} \"{public}\" \"{system}\">")
                }
            }?;
        }
        Ok(())
    }
}

impl Element {
    fn dump_lines(&self, margin: &str, out: &mut String) -> fmt::Result {
        writeln!(out, "<{}>", self.name)?;
        let mut attributes: Vec<_> = self.attributes.iter().collect();
        attributes.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
        for (name, value) in attributes {
            writeln!(out, "{margin}{name}=\"{value}\"")?;
        }
        if self.name == "template" {
            writeln!(out, "{margin}content")?;
            return self.children.dump_lines(&format!("{margin}  "), out);
        }
        self.children.dump_lines(margin, out)
    }
}

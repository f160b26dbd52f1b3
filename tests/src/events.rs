//! Builds a tree from the public events, as a user's sink would.

use normalizer::{Event, Namespace, Rules, Sink};

use crate::Case;
use crate::check::Fault;
use crate::tree::{Element, Node, Tree};

/// The tree that the events of these rules describe.
pub fn tree(rules: &Rules, case: &Case) -> Result<Tree, Fault> {
    let mut builder = TreeBuilder::default();
    case.normalizer(rules).events(&case.input, &mut builder)?;
    Ok(builder.finish())
}

/// A sink that panics unless its events are balanced.
#[derive(Default)]
pub struct TreeBuilder {
    root: Tree,
    open: Vec<Element>,
}

impl TreeBuilder {
    /// The finished tree.
    pub fn finish(self) -> Tree {
        assert!(self.open.is_empty(), "<{}> has no end event", self.open[0].name);
        self.root
    }
}

impl Sink for TreeBuilder {
    fn event(&mut self, event: Event<'_>) {
        let node = match event {
            Event::Start(start) => return self.open.push(element(&start)),
            Event::LateAttributes(late) => {
                let (late, owner) = (element(&late), self.open.last_mut().expect("an open element"));
                assert_eq!(late.name, owner.name, "late attributes are for the innermost element");
                for (name, value) in late.attributes {
                    owner.attributes.entry(name).or_insert(value);
                }
                return;
            }
            Event::End(end) => {
                let closed = self.open.pop().expect("an end event needs a start event");
                assert_eq!(name(&end), closed.name, "an end event is for the innermost element");
                Node::Element(closed)
            }
            Event::Text(text) => Node::Text(text.text().into()),
            Event::Comment(comment) => Node::Comment(comment.text().into()),
            Event::Instruction(instruction) => {
                Node::Instruction(instruction.target().into(), instruction.data().into())
            }
            Event::Doctype(doctype) => Node::Doctype(
                doctype.name.unwrap_or_default().into(),
                doctype.public_id.unwrap_or_default().into(),
                doctype.system_id.unwrap_or_default().into(),
            ),
            other => panic!("the tree has no place for {other:?}"),
        };
        self.open.last_mut().map_or(&mut self.root, |parent| &mut parent.children).push(node);
    }
}

fn name(element: &normalizer::Element<'_>) -> String {
    let prefix = match element.namespace() {
        Namespace::Html => "",
        Namespace::Svg => "svg ",
        Namespace::MathMl => "math ",
    };
    format!("{prefix}{}", element.name())
}

fn element(start: &normalizer::Element<'_>) -> Element {
    let mut element =
        Element { name: name(start), attributes: Default::default(), children: Tree::default() };
    for attribute in start.attributes() {
        let name = match (attribute.is_namespaced(), attribute.name()) {
            (true, name) if name == "xmlns" => "xmlns xmlns".into(),
            (true, name) => name.replace(':', " "),
            (false, name) => name.into_owned(),
        };
        let earlier = element.attributes.insert(name, attribute.value().into());
        assert!(earlier.is_none(), "<{}> has the attribute {} twice", element.name, attribute.name());
    }
    element
}

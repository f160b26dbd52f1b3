//! html5ever, a second implementation of the standard that needs no browser.

use html5ever::driver::parse_fragment_for_element;
use html5ever::tendril::TendrilSink;
use html5ever::tree_builder::create_element;
use html5ever::{ParseOpts, QualName, ns, parse_document};
use markup5ever_rcdom::{Handle, NodeData, RcDom};

use crate::Case;
use crate::tree::{Element, Node, Tree};

/// The tree that html5ever builds.
pub fn tree(case: &Case) -> Tree {
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = case.scripting;
    options.tokenizer.discard_bom = false;
    let Some(context) = case.context.as_deref() else {
        return children(&parse_document(RcDom::default(), options).one(&*case.input).document);
    };
    let context = match context.split_once(' ') {
        Some(("svg", name)) => QualName::new(None, ns!(svg), name.into()),
        Some((_, name)) => QualName::new(None, ns!(mathml), name.into()),
        None => QualName::new(None, ns!(html), context.into()),
    };
    let dom = RcDom::default();
    let context = create_element(&dom, context, Vec::new());
    let form = (case.context.as_deref() == Some("form")).then(|| context.clone());
    let dom = parse_fragment_for_element(dom, options, context, case.scripting, form).one(&*case.input);
    children(&dom.document.children.borrow()[0])
}

fn children(parent: &Handle) -> Tree {
    let mut tree = Tree::default();
    for child in parent.children.borrow().iter() {
        tree.push(match &child.data {
            NodeData::Element { name, attrs, template_contents, .. } => Node::Element(Element {
                name: qualified(name),
                attributes: attrs
                    .borrow()
                    .iter()
                    .map(|a| (qualified(&a.name), a.value.to_string()))
                    .collect(),
                children: children(template_contents.borrow().as_ref().unwrap_or(child)),
            }),
            NodeData::Text { contents } => Node::Text(contents.borrow().to_string()),
            NodeData::Comment { contents } => Node::Comment(contents.into()),
            NodeData::ProcessingInstruction { target, contents } => {
                Node::Instruction(target.into(), contents.into())
            }
            NodeData::Doctype { name, public_id, system_id } => {
                Node::Doctype(name.into(), public_id.into(), system_id.into())
            }
            NodeData::Document => unreachable!("a document is nobody's child"),
        });
    }
    tree
}

fn qualified(name: &QualName) -> String {
    let prefix = match name.ns {
        ns!(svg) => "svg ",
        ns!(mathml) => "math ",
        ns!(xlink) => "xlink ",
        ns!(xml) => "xml ",
        ns!(xmlns) => "xmlns ",
        _ => "",
    };
    format!("{prefix}{}", &*name.local)
}

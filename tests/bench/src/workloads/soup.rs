//! Rewrites a clean page as heavy tag soup, of which nearly no tag can be copied to the output.

use normalizer_tests::tree::{Element, Node, Tree};
use normalizer_tests::{Case, peer};

const LEFT_OUT: [&str; 3] = ["script", "style", "svg svg"];
const NO_END_TAG: &str = "area base br col embed hr img input link meta source track wbr \
    body colgroup dd dt head html li optgroup option p tbody td tfoot th thead tr";

/// The page without script, style and SVG, with upper-case names, single-quoted or bare values,
/// no optional end tags, and CRLF.
pub fn from_page(page: &str) -> String {
    let mut soup = String::new();
    write_nodes(&peer::tree(&Case { scripting: false, ..Case::new("page", page) }), &mut soup);
    soup.replace('\n', "\r\n")
}

fn write_nodes(tree: &Tree, soup: &mut String) {
    for node in &tree.0 {
        match node {
            Node::Element(element) if !LEFT_OUT.contains(&&*element.name) => write_element(element, soup),
            Node::Text(text) => *soup += &text.replace('&', "&amp;").replace('<', "&lt;"),
            Node::Comment(data) => *soup += &format!("<!--{data}-->"),
            Node::Doctype(..) => *soup += "<!DOCTYPE HTML>",
            Node::Element(_) | Node::Instruction(..) => {}
        }
    }
}

fn write_element(element: &Element, soup: &mut String) {
    let name = element.name.trim_start_matches("math ").to_uppercase();
    *soup += &format!("<{name}");
    for (name, value) in &element.attributes {
        let is_bare = !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let value = if is_bare { value.clone() } else { format!("'{}'", value.replace('\'', "&#39;")) };
        *soup += &format!(" {}={value}", name.to_uppercase());
    }
    soup.push('>');
    write_nodes(&element.children, soup);
    if !NO_END_TAG.split(' ').any(|optional| optional == element.name) {
        *soup += &format!("</{name}>");
    }
}

//! Comments, processing instructions and doctypes, as HTML writes them.

use super::Buffer;
use crate::event::Class;
use crate::source::markup;
use crate::source::markup::Doctype;

pub fn write(out: &mut Buffer, class: Class, source: &str) {
    match class {
        Class::Comment => ["<!--", &markup::comment(source), "-->"].iter().for_each(|part| out.push(part)),
        Class::Instruction => {
            let (target, data) = markup::instruction(source);
            // Only XHTML lets an instruction hold a `>`, which would end it here.
            ["<?", target, " ", &data.replace('>', "&gt;"), "?>"].iter().for_each(|part| out.push(part));
        }
        Class::Prolog => {}
        _ => out.push(&doctype_source(&Doctype::parse(source))),
    }
}

/// Unlike the standard's serialization this keeps the identifiers, and the flaw that forces quirks mode.
pub fn doctype_source(doctype: &Doctype<'_>) -> String {
    let Some(name) = &doctype.name else { return "<!DOCTYPE>".to_owned() };
    let keyword = match (&doctype.public_id, &doctype.system_id) {
        (Some(_), _) => " PUBLIC",
        (None, Some(_)) => " SYSTEM",
        // A keyword without its identifier is a flaw.
        (None, None) if doctype.force_quirks => " PUBLIC",
        (None, None) => "",
    };
    let (mut source, mut closing_quote) = (["<!DOCTYPE ", name, keyword].concat(), "");
    for identifier in [&doctype.public_id, &doctype.system_id].into_iter().flatten() {
        source += std::mem::replace(&mut closing_quote, if identifier.contains('"') { "'" } else { "\"" });
        source.extend([" ", closing_quote, identifier]);
    }
    // An identifier without its closing quote is a flaw too.
    source + if doctype.force_quirks { "" } else { closing_quote } + ">"
}

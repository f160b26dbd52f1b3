//! Comments, processing instructions and doctypes, as HTML writes them.

use super::Buffer;
use crate::item::Class;
use crate::tokenizer::markup::{self, Doctype};

pub fn write(out: &mut Buffer, class: Class, source: &str) {
    match class {
        Class::Comment => ["<!--", &markup::comment(source), "-->"].iter().for_each(|part| out.push(part)),
        Class::Instruction => {
            let (target, data) = markup::instruction(source);
            // Only XHTML lets an instruction hold a `>`, which would end it here.
            ["<?", target, " ", &data.replace('>', "&gt;"), "?>"].iter().for_each(|part| out.push(part));
        }
        Class::Prolog => {}
        _ => doctype(out, &Doctype::parse(source)),
    }
}

/// Unlike the standard's serialization this keeps the identifiers, and the flaw that forces quirks mode.
fn doctype(out: &mut Buffer, doctype: &Doctype<'_>) {
    out.push("<!DOCTYPE");
    let Some(name) = &doctype.name else { return out.push(">") };
    out.push(" ");
    out.push(name);
    out.push(match (&doctype.public_id, &doctype.system_id) {
        (Some(_), _) => " PUBLIC",
        (None, Some(_)) => " SYSTEM",
        // A keyword without its identifier is a flaw.
        (None, None) if doctype.force_quirks => " PUBLIC",
        (None, None) => "",
    });
    let mut closing_quote = "";
    for identifier in [&doctype.public_id, &doctype.system_id].into_iter().flatten() {
        out.push(closing_quote);
        closing_quote = if identifier.contains('"') { "'" } else { "\"" };
        [" ", closing_quote, identifier].iter().for_each(|part| out.push(part));
    }
    // So is an identifier without its closing quote.
    out.push(if doctype.force_quirks { "" } else { closing_quote });
    out.push(">");
}

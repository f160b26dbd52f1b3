//! What speaks against replacing a file by its own result, after which there is no other copy.

use std::fs::File;
use std::io;
use std::path::Path;

use normalizer::{Decoding, Encoding, Event, Namespace, Reason, Role, presets};
use normalizer_tools::input::Page;

use crate::args::Format;

/// Why the file must be left as it is, if it must.
pub fn objection(page: &Page, format: Format) -> Option<String> {
    if format == Format::Tree {
        return Some("a page is not replaced by the dump of its tree; use -o with another file".into());
    }
    let name = self_closed(xml_path(page)?)?;
    Some(format!(
        "it is read as HTML, where <{name}/> takes in what follows; the file is left as it is until that is \
         <{name}></{name}>"
    ))
}

/// What the user should look at after the file has been replaced.
pub fn doubts(page: &Page, decoding: &Decoding, format: Format) -> impl Iterator<Item = String> {
    let (name, encoding) = (&page.name, decoding.encoding);
    let guess = (decoding.reason == Reason::Guess && encoding != Encoding::UTF_8)
        .then(|| format!("{name}: it declared no encoding; guessed {encoding} and wrote UTF-8"));
    let syntax = (format == Format::Html && xml_path(page).is_some())
        .then(|| format!("{name}: now in HTML syntax; --format xhtml writes XML"));
    guess.into_iter().chain(syntax)
}

/// The page's path, if a browser would read that file as XML.
fn xml_path(page: &Page) -> Option<&Path> {
    let path = page.input.as_ref()?.path()?;
    (path.extension()?.eq_ignore_ascii_case("xhtml") && path.is_file()).then_some(path)
}

/// The first element that ends with its start tag in XML and not in HTML.
fn self_closed(path: &Path) -> Option<String> {
    let mut first = None;
    let mut stream = presets::WHATWG.options().scripting(false).event_stream(|event: Event<'_>| {
        if let Event::Start(element) = event
            && element.namespace() == Namespace::Html
            && !element.is(Role::Void)
            && element.source().is_some_and(|tag| tag.ends_with("/>"))
        {
            first.get_or_insert_with(|| element.name().to_owned());
        }
    });
    // Normalizing the file meets the same errors, and reports them.
    let _ = io::copy(&mut File::open(path).ok()?, &mut stream);
    let _ = stream.finish();
    drop(stream);
    first
}

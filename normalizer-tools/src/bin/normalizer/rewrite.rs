//! What speaks against replacing a file by its own result, after which there is no other copy.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use normalizer::{Decoding, Encoding, EncodingSource, Event, Namespace, Role, presets};
use normalizer_tools::input::Page;

use crate::args::Format;

/// Why the file must be left as it is, if it must.
pub fn objection(page: &Page, format: Format) -> Option<String> {
    if format == Format::Tree {
        return Some("a page is not replaced by the dump of its tree; use -o with another file".into());
    }
    let name = self_closed(xml_file(page)?)?;
    Some(format!(
        "it is read as HTML, where <{name}/> takes in what follows; the file is left as it is until that is \
         <{name}></{name}>"
    ))
}

/// What the user should look at once the file is replaced. It must still be the old one.
pub fn doubts(page: &Page, decoding: &Decoding, format: Format) -> Vec<String> {
    let (name, encoding) = (&page.name, decoding.encoding);
    let reading = match decoding.source {
        _ if encoding == Encoding::UTF_8 => None,
        EncodingSource::Guess => {
            Some(format!("{name}: it declared no encoding; guessed {encoding} and wrote UTF-8"))
        }
        EncodingSource::Declaration if page.path().is_some_and(begins_as_utf_8) => {
            Some(format!("{name}: read as {encoding}, which it declared, although it looks like UTF-8"))
        }
        _ => None,
    };
    let syntax = (format == Format::Html && xml_file(page).is_some())
        .then(|| format!("{name}: now in HTML syntax; --format xhtml writes XML"));
    reading.into_iter().chain(syntax).collect()
}

/// The page's path, if a browser would read it as XML. A pipe could not be read a second time.
fn xml_file(page: &Page) -> Option<&Path> {
    let path = page.path()?;
    (path.extension()?.eq_ignore_ascii_case("xhtml") && path.is_file()).then_some(path)
}

fn begins_as_utf_8(path: &Path) -> bool {
    let mut start = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(1 << 20).read_to_end(&mut start));
    }
    // The last character may be cut short.
    start.truncate(start.iter().rposition(u8::is_ascii).unwrap_or(0));
    !start.is_ascii() && str::from_utf8(&start).is_ok()
}

/// The first element that ends with its start tag in XML and not in HTML.
fn self_closed(path: &Path) -> Option<String> {
    let mut first = None;
    let mut stream = presets::WHATWG.options().scripting(false).event_stream(|event: Event<'_>| {
        if let Event::Start(element) = event
            && element.namespace() == Namespace::Html
            && !element.is(Role::NoEndTag)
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

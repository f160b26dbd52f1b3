//! What speaks against replacing a file by its own result, after which there is no other copy.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use crate::input::{MediaType, Page};
use crate::source::{Reading, Sign, Source, Trait};
use normalizer::{Decoding, Encoding, EncodingSource, Format, Normalizer, Syntax};
use serde::de::IgnoredAny;

use super::args::Output;
use super::complaints;
use super::console::Failure;
use super::position::Positions;

const LEFT_ALONE: &str = "the file is left as it is (--force replaces it)";
/// How many characters of the source a message quotes.
const QUOTED: usize = 40;
/// What shifts ISO-2022-JP and its relatives out of ASCII.
const SHIFTS: [&str; 5] = ["\x1b$B", "\x1b$@", "\x1b$(", "\x1b$)", "\x1b(I"];

/// A page as it was read.
pub struct Original {
    pub bytes: Vec<u8>,
    /// If not, `bytes` are only the start of a stream.
    pub is_whole: bool,
    pub decoding: Decoding,
}

pub struct Guard<'a> {
    pub reading: Reading<'a>,
    pub normalizer: Normalizer<'a>,
    pub args: &'a Output,
    /// Whether the user has said which syntax the input is in.
    pub is_syntax_given: bool,
}

impl Guard<'_> {
    /// Fails if the page's own file, at `path`, must be left as it is although its result differs.
    pub fn before_rewrite(&self, page: &Page, path: &Path, original: &Original) -> Result<(), Failure> {
        if self.args.format() == Some(Format::Tree) {
            let objection = "a page is not replaced by the dump of its tree; use -o with another file";
            return Err(Failure::about(&page.name, objection));
        }
        if self.args.force {
            return Ok(());
        }
        match self.damage(page, original)? {
            Some(damage) => Err(Failure::Message(format!("{damage}; {LEFT_ALONE}"))),
            None => check_writable(&page.name, path),
        }
    }

    /// Fails if another file, at `path`, must not be replaced by the page's result. Warns if that is damaged.
    pub fn before_copy(
        &self,
        page: &Page,
        name: &str,
        path: &Path,
        original: &Original,
    ) -> Result<Option<String>, Failure> {
        if self.args.force {
            return Ok(None);
        }
        check_writable(name, path)?;
        let (text, _) = page.options(&self.normalizer).decode(&original.bytes);
        // The page is normalized already, so a limit that only this reading passes is no reason to fail.
        let sign = self.reading_of(page).read(&text).ok().and_then(|source| source.template());
        Ok(sign
            .map(|sign| format!("{}; {name} may no longer work as a template", describe(page, &text, &sign))))
    }

    /// What the user should look at once the page's file is replaced.
    pub fn doubts(&self, page: &Page, original: &Original) -> Vec<String> {
        let (name, encoding) = (&page.name, original.decoding.encoding);
        let reading = match original.decoding.source {
            _ if encoding == Encoding::UTF_8 || self.args.check => None,
            // A blind guess has a warning in every command.
            EncodingSource::Guess if original.decoding.doubt.is_none() => {
                Some(format!("{name}: it declared no encoding; guessed {encoding} and wrote UTF-8"))
            }
            EncodingSource::Declaration if looks_like_utf_8(&original.bytes) => {
                Some(format!("{name}: read as {encoding}, which it declared, although it looks like UTF-8"))
            }
            _ => None,
        };
        let syntax = (self.args.format() == Some(Format::Html) && is_named_xhtml(page) && !self.args.check)
            .then(|| format!("{name}: now in HTML syntax; --format xhtml writes XML"));
        reading.into_iter().chain(syntax).collect()
    }

    fn reading_of(&self, page: &Page) -> Reading<'_> {
        let mut reading = self.reading.clone();
        reading.syntax = page.media_type.syntax();
        reading
    }

    /// The place and the cause of what a rewrite would lose.
    fn damage(&self, page: &Page, original: &Original) -> Result<Option<String>, Failure> {
        if let Some(misreading) = complaints::misreading(page, &original.decoding) {
            return Ok(Some(misreading));
        }
        let (text, _) = page.options(&self.normalizer).decode(&original.bytes);
        if let Some((offset, cause)) = self.wrong_encoding(page, original, &text) {
            return Ok(Some(format!("{}: {cause}", locate(page, &text, offset))));
        }
        let reading = self.reading_of(page);
        if reading.syntax == Syntax::Xhtml && !reading.knows_xhtml() {
            let cause = "these rules cannot read XHTML, since their states never test the flag `xhtml`";
            return Ok(Some(format!("{}: {cause}; extend whatwg, or copy it anew", page.name)));
        }
        let source = reading.read(&text).map_err(|error| complaints::failure(&page.name, &error))?;
        let template = source.template();
        if template.is_none() && !is_html(page, &text, &source) {
            let cause = "by its name and its start, this is not HTML";
            return Ok(Some(format!("{}: {cause}", locate(page, &text, 0))));
        }
        let writes_xhtml = self.args.format().map_or_else(
            || reading.syntax == Syntax::Xhtml || is_named_xhtml(page),
            |format| format == Format::Xhtml,
        );
        // In XML, `/>` and capitals are no sign of a framework.
        let xml = (!self.is_syntax_given).then(|| source.xml()).flatten();
        let sign = template
            .filter(|sign| xml.is_none() || sign.what != Trait::Component)
            .or(xml)
            .or_else(|| source.lost_declaration())
            .or_else(|| source.unclosed().filter(|_| original.is_whole))
            .or_else(|| source.self_closed().filter(|_| is_named_xhtml(page)))
            .or_else(|| source.partial().filter(|sign| original.is_whole || sign.what != Trait::LeftOpen))
            .or_else(|| writes_xhtml.then(|| source.undeclared_prefix())?);
        Ok(sign.map(|sign| {
            let may_be_fragment = sign.what == Trait::Wrapped && self.normalizer.context_name().is_none();
            let suits_fix = !matches!(
                sign.what,
                Trait::Unclosed | Trait::Xml | Trait::Declaration | Trait::Prefix | Trait::SelfClosed
            );
            describe(page, &text, &sign)
                + if may_be_fragment { "; try --fragment or --context" } else { "" }
                + if suits_fix { "; `normalizer fix` repairs such a file" } else { "" }
        }))
    }

    /// Where and why `text` may not be what the page's bytes mean, although none of them is malformed.
    fn wrong_encoding(&self, page: &Page, original: &Original, text: &str) -> Option<(usize, String)> {
        if let Some(offset) = first_shift(text) {
            let cause = "it has the escapes of ISO-2022-JP; give --encoding iso-2022-jp for this file only";
            return Some((offset, cause.into()));
        }
        let Decoding { encoding, source, .. } = original.decoding;
        let cause = match source {
            _ if encoding == Encoding::UTF_8 && source != EncodingSource::Label => return None,
            EncodingSource::Guess => format!(
                "it declares no encoding, and {encoding} is only a guess; give --encoding for this file only"
            ),
            EncodingSource::Label => {
                let (own_text, own) = self.reading_of(page).normalizer().decode(&original.bytes);
                let is_sound = own.first_error.is_none() && first_shift(&own_text).is_none();
                let evidence = match own.source {
                    _ if own_text == text => return None,
                    EncodingSource::Declaration if is_sound => format!("declares {}", own.encoding),
                    _ if encoding != Encoding::UTF_8 && looks_like_utf_8(&original.bytes) => {
                        "is UTF-8".into()
                    }
                    _ => return None,
                };
                format!("it {evidence}, and would be read as {encoding}; leave out --encoding for this file")
            }
            _ => return None,
        };
        Some((text.find(|character: char| !character.is_ascii()).unwrap_or(0), cause))
    }
}

/// A rename needs no permission for the file itself, and root needs none at all, so this has to be asked.
pub fn is_read_only(path: &Path) -> bool {
    let is_denied = || {
        File::options().write(true).open(path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    };
    fs::metadata(path).is_ok_and(|file| file.is_file() && (file.permissions().readonly() || is_denied()))
}

fn check_writable(name: &str, path: &Path) -> Result<(), Failure> {
    if is_read_only(path) {
        return Err(Failure::about(name, format_args!("it is read-only; {LEFT_ALONE}")));
    }
    Ok(())
}

fn is_named_xhtml(page: &Page) -> bool {
    page.path().map(MediaType::of_path) == Some(MediaType::Xhtml)
}

/// Any text parses as HTML, so the name decides, unless the content leaves no doubt.
fn is_html(page: &Page, text: &str, source: &Source<'_>) -> bool {
    let is_json =
        || text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok();
    source.begins_as_page() || page.path().and_then(MediaType::named_by).is_some() && !is_json()
}

fn first_shift(text: &str) -> Option<usize> {
    let mut escapes = text.match_indices('\x1b').map(|(offset, _)| offset);
    escapes.find(|&offset| SHIFTS.iter().any(|shift| text[offset..].starts_with(shift)))
}

fn looks_like_utf_8(bytes: &[u8]) -> bool {
    match str::from_utf8(bytes) {
        Ok(text) => !text.is_ascii(),
        // The last character of a stream's start may be cut short.
        Err(error) => error.error_len().is_none() && !bytes[..error.valid_up_to()].is_ascii(),
    }
}

pub fn locate(page: &Page, text: &str, offset: usize) -> String {
    let (line, column) = Positions::new(text).at(offset);
    format!("{}:{line}:{column}", page.name)
}

fn describe(page: &Page, text: &str, sign: &Sign) -> String {
    let source = &text[sign.span.clone()];
    let mut quote: String =
        source.chars().take_while(|next| !matches!(next, '\n' | '\r')).take(QUOTED).collect();
    if quote.len() < source.len() {
        quote += "...";
    }
    let cause = match sign.what {
        Trait::FrontMatter => "it has front matter, so this is a template".into(),
        Trait::Attribute => format!("{quote} is a framework's attribute, so this is a template"),
        Trait::Component => {
            format!("{quote} is a component whose case, /> or place matters, so this is a template")
        }
        Trait::SelfClosed => {
            format!("it is read as HTML, where <{quote}/> takes in what follows; write <{quote}></{quote}>")
        }
        Trait::Wrapped if source.is_empty() => {
            "this is a partial, which would be wrapped in a document".into()
        }
        Trait::Wrapped => format!("this is a partial, whose {quote} would be wrapped in a parent"),
        Trait::LeftOpen => format!("this is a partial, whose {quote} would be closed at its end"),
        Trait::Dropped => {
            format!("{quote} would be dropped: this is a partial, or a page that is read as a fragment")
        }
        Trait::Unclosed => {
            format!("{quote} takes in the rest of the file; add the quote, >, --> or ]]> that closes it")
        }
        Trait::Xml => format!(
            "{quote} shows that this is XML, but it is read as HTML; give --input xhtml, or --input html if \
             only browsers read it"
        ),
        Trait::Declaration => {
            format!("{quote} would be lost with the doctype's subset; write what it declares into the page")
        }
        Trait::Prefix => {
            format!("{quote} would lose its colon in XHTML; declare its prefix with an xmlns: attribute")
        }
        _ => format!("{quote} is a template marker"),
    };
    format!("{}: {cause}", locate(page, text, sign.span.start))
}

//! `--format markdown`, `--format text`, `--truncate` and `--split`.

use std::io::{self, Read, Write};

use crate::convert::{self, Conversion, Count, Cut, Form, Part};
use crate::input::Page;
use normalizer::{Decoding, Normalizer};

use super::args::{Output, Written};
use super::console::{self, Failure};
use super::{complaints, options};

pub const NOT_IN_PLACE: &str = "a page is not replaced by its text or a part of it; use -o with another file";
const CHUNK: usize = 64 << 10;

pub struct Job<'a> {
    conversion: Conversion,
    base: Option<url::Url>,
    args: &'a Output,
}

impl<'a> Job<'a> {
    /// `None` if the arguments ask only for normalizing.
    pub fn new(args: &'a Output) -> Result<Option<Self>, Failure> {
        let refuse = |message: &str| Err(Failure::Message(message.into()));
        let cut = args.truncate.map(Cut::Truncate).or(args.split.map(Cut::Split));
        let form = match args.written {
            Some(Written::Prose(form)) => form,
            _ if args.base.is_some() => return refuse("--base needs --format markdown or --format text"),
            _ if cut.is_none() => return Ok(None),
            _ if args.format() == Some(normalizer::Format::Tree) => return refuse("a tree cannot be cut"),
            _ => Form::Html,
        };
        if args.write || args.check {
            return refuse(NOT_IN_PLACE);
        }
        let count = if args.count == "bytes" { Count::Bytes } else { Count::Text };
        let conversion = cut.into_iter().fold(Conversion::to(form).count(count), Conversion::cut);
        Ok(Some(Self { conversion, base: options::base(args.base.as_deref())?, args }))
    }

    /// Whether each page's output ends with a newline. What is truncated has none, since that would count.
    pub fn ends_line(&self) -> bool {
        self.args.truncate.is_none()
    }

    /// The extension that a result gets in a folder, if not the page's own.
    pub fn extension(&self) -> Option<&'static str> {
        match self.args.written {
            _ if self.args.split.is_some() => Some("jsonl"),
            Some(Written::Prose(Form::Markdown)) => Some("md"),
            Some(Written::Prose(_)) => Some("txt"),
            _ => None,
        }
    }

    /// Reads no more of the page than it needs, and writes each piece when it is ready.
    pub fn run(
        &self,
        normalizer: &Normalizer<'_>,
        page: &mut Page,
        mut output: impl Write,
        unwritable: impl Fn(io::Error) -> Failure,
    ) -> Result<Decoding, Failure> {
        let (name, mut has_written) = (page.name.clone(), false);
        let address = options::address(page, self.base.as_ref());
        let conversion = address.into_iter().fold(self.conversion.clone(), Conversion::base);
        let mut write = |parts: Vec<Part>, is_last: bool| {
            let mut bytes = Vec::new();
            for part in &parts {
                match self.args.split {
                    Some(_) => console::json_line(&mut bytes, &part.text),
                    None => bytes.extend_from_slice(part.text.as_bytes()),
                }
            }
            has_written |= !bytes.is_empty();
            bytes.extend(
                (is_last && has_written && self.ends_line() && self.args.split.is_none()).then_some(b'\n'),
            );
            output.write_all(&bytes).and_then(|()| output.flush()).map_err(&unwritable)
        };
        let fail = |error| failure(&name, error);
        if !self.args.stream && self.args.truncate.is_none() {
            let bytes = page.read_all()?;
            let (html, decoding) = normalizer.decode(&bytes);
            return write(conversion.parts(normalizer, &html).map_err(fail)?, true).map(|()| decoding);
        }
        let mut stream = normalizer.event_stream(conversion.converter(normalizer));
        let mut chunk = vec![0; CHUNK];
        while !stream.is_stopped() {
            match page.read(&mut chunk) {
                Ok(0) => break,
                Ok(count) => stream.feed_bytes(&chunk[..count]).map_err(|error| fail(error.into()))?,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Failure::about(&name, error)),
            }
            write(stream.get_mut().take_ready(), false)?;
        }
        let is_cut_short = stream.is_stopped();
        let mut decoding = stream.finish_bytes().map_err(|error| fail(error.into()))?;
        // The last chunk may have ended inside a character.
        decoding.first_error.take_if(|_| is_cut_short);
        write(stream.into_inner().finish().map_err(fail)?, true).map(|()| decoding)
    }
}

pub fn failure(name: &str, error: convert::Error) -> Failure {
    match error {
        convert::Error::Normalizer(error) => complaints::failure(name, &error),
        error => Failure::about(name, error),
    }
}

//! Messages, failures and exit statuses.

use std::fmt::Display;
use std::io::{self, Write};

use crate::input;
use anstyle::{AnsiColor, Style};

use super::printable::printable;

/// The exit status. The worst of a run counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Done = 0,
    Found = 1,
    Failed = 2,
}

impl Status {
    pub fn found_if(is_found: bool) -> Self {
        if is_found { Self::Found } else { Self::Done }
    }
}

/// Why a page, or the whole command, could not be done.
pub enum Failure {
    /// One line.
    Message(String),
    /// A record of an archive, counted apart from other failures.
    Damaged(String),
    /// The compiler's report, in its own layout.
    Diagnostics(String),
    /// Nothing more can be written to standard output.
    Stdout(io::Error),
}

impl Failure {
    pub fn about(name: impl Display, what: impl Display) -> Self {
        Self::Message(format!("{name}: {what}"))
    }

    /// Tells the user, and gives the status that follows.
    pub fn report(&self) -> Status {
        let error = |message: &str| say(AnsiColor::Red.on_default(), "error", message);
        match self {
            Self::Message(message) | Self::Damaged(message) => error(message),
            Self::Diagnostics(report) => report.lines().for_each(note),
            // The reader has all that it wants.
            Self::Stdout(cause) if cause.kind() == io::ErrorKind::BrokenPipe => return Status::Done,
            Self::Stdout(cause) => error(&format!("cannot write to standard output: {cause}")),
        }
        Status::Failed
    }
}

impl From<input::Error> for Failure {
    fn from(error: input::Error) -> Self {
        match error.problem {
            input::Problem::Damaged(_) => Self::Damaged(error.to_string()),
            _ => Self::Message(error.to_string()),
        }
    }
}

pub fn warn(message: &str) {
    say(AnsiColor::Yellow.on_default(), "warning", message);
}

/// A line on standard error. If that is closed there is nobody to tell, so errors are ignored.
pub fn note(line: &str) {
    let _ = io::stderr().write_all(format!("{}\n", printable(line)).as_bytes());
}

fn say(style: Style, label: &str, message: &str) {
    let style = style.bold();
    let _ =
        anstream::stderr().write_all(format!("{style}{label}{style:#}: {}\n", printable(message)).as_bytes());
}

/// Prints a command's whole result. Its `status` stands even if the pipe is closed.
pub fn print(bytes: impl AsRef<[u8]>, status: Status) -> Result<Status, Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Stdout(error)),
        _ => Ok(status),
    }
}

/// Styles for standard output. They are empty unless it is a terminal that wants colour.
#[derive(Default)]
pub struct Palette {
    pub strong: Style,
    pub faint: Style,
    pub bad: Style,
    pub good: Style,
}

impl Palette {
    pub fn for_stdout() -> Self {
        if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never {
            return Self::default();
        }
        let (bad, good) = (AnsiColor::Red.on_default(), AnsiColor::Green.on_default());
        Self { strong: Style::new().bold(), faint: Style::new().dimmed(), bad, good }
    }
}

/// `1 page`, `2 pages`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn json_line(output: &mut Vec<u8>, value: &impl serde::Serialize) {
    let mut serializer = serde_json::Serializer::with_formatter(&mut *output, OneLine);
    value.serialize(&mut serializer).expect("plain data is written to memory");
    output.push(b'\n');
}

/// Also escapes the characters that JSON allows in a string but that some readers take for the end of a line.
struct OneLine;

impl serde_json::ser::Formatter for OneLine {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        let mut written = 0;
        for at in memchr::memchr2_iter(0xC2, 0xE2, text.as_bytes()) {
            if let Some(end @ ('\u{85}' | '\u{2028}' | '\u{2029}')) = text[at..].chars().next() {
                write!(out, "{}\\u{:04x}", &text[written..at], u32::from(end))?;
                written = at + end.len_utf8();
            }
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

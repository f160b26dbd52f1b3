//! The command line. Doc comments here are the text of `--help`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::convert::Form;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use normalizer::{Encoding, Format, Syntax, UnknownChoice};

const EXAMPLES: &str = "\
Examples:
  normalizer page.html                           print the page as well-formed HTML
  normalizer --pretty https://example.com/       fetch a page and indent it
  normalizer --rules safe < comment.html         sanitize an untrusted fragment
  normalizer --rules blog.rules site -o public   apply your own rules to a folder
  normalizer --format markdown page.html         print the page as Markdown
  normalizer --check site                        list the files that --write would change
  normalizer lint page.html                      say what is wrong, and where
  normalizer fix templates                       repair the source, and change nothing else
  normalizer extract crawl.warc.gz               one line of JSON for each page of a crawl

Exit status: 0 done; 1 --check, --diff, lint or `rules test` found something; 2 an error.";

const RULES_EXAMPLES: &str = "\
Examples:
  normalizer rules show safe > my.rules                   start from a shipped file
  normalizer rules check my.rules                         find mistakes in it
  normalizer rules test my.rules                          run its `test` lines
  echo '<b><p>a' | normalizer rules trace my.rules        see which rule does what
  normalizer rules graph classic | dot -Tsvg > states.svg";

/// Turns tag soup into well-formed HTML, by rules that you can edit.
#[derive(Parser)]
#[command(name = "normalizer", version, after_help = EXAMPLES, max_term_width = 110)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub pages: Pages,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Report every repair that matters to an author, as file:line:col
    #[command(
        after_help = "Examples:\n  normalizer lint site\n  normalizer lint --rules strict --json page.html"
    )]
    Lint {
        /// Write one line of JSON for each finding
        #[arg(long, conflicts_with = "format")]
        json: bool,
        /// How to write the findings
        #[arg(long, value_enum, default_value = "text")]
        format: LintFormat,
        /// Leave out the findings with these codes; repeat it, or put commas between them
        #[arg(long, value_name = "CODE", value_delimiter = ',')]
        ignore: Vec<String>,
        #[command(flatten)]
        authored: Authored,
        #[command(flatten)]
        pages: Pages,
    },
    /// Repair pages and templates in place, and change nothing else
    #[command(after_help = "Examples:\n  normalizer fix site\n  normalizer fix --diff --exclude 'vendor/' .")]
    Fix {
        /// Change nothing; list the files that would change, and exit with 1 if there are any
        #[arg(long)]
        check: bool,
        /// Change nothing; print the changes, and exit with 1 if there are any
        #[arg(long)]
        diff: bool,
        #[command(flatten)]
        authored: Authored,
        #[command(flatten)]
        pages: Pages,
    },
    /// Check, show, trace, draw and test rules files
    #[command(subcommand, after_help = RULES_EXAMPLES)]
    Rules(RulesCommand),
    /// Count the characters, tags and repairs of pages or WARC archives
    #[command(after_help = "Examples:\n  normalizer stats site\n  normalizer stats --json crawl.warc.gz")]
    Stats {
        /// Write one JSON object
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        archives: Archives,
        #[command(flatten)]
        pages: Pages,
    },
    /// Write the title, text and links of pages or WARC archives as JSON Lines
    #[command(after_help = "Examples:\n  normalizer extract --base https://example.com/ site\n  \
        normalizer extract --words crawl.warc.gz > pages.jsonl")]
    Extract {
        /// The address of a file or of standard input; for a folder, that of the folder
        #[arg(long, value_name = "URL", value_hint = ValueHint::Url)]
        base: Option<String>,
        #[command(flatten)]
        extras: Extras,
        #[command(flatten)]
        archives: Archives,
        #[command(flatten)]
        pages: Pages,
    },
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(normalizer completions bash)")]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum RulesCommand {
    /// Compile rules files and report all their mistakes
    Check {
        /// Rules files, or the names of shipped ones
        #[arg(required = true, value_name = "FILE")]
        rules: Vec<PathBuf>,
    },
    /// Print the source of a rules file, to read or to start from
    Show(OneRules),
    /// Show for each token its position, the state, the rules that ran and what was written
    #[command(override_usage = "normalizer rules trace [NAME|FILE.rules] [OPTIONS] [INPUT]...")]
    Trace(Box<Pages>),
    /// Print the states and their transitions as Graphviz DOT
    Graph(OneRules),
    /// Run the `test "input" => "output"` lines of rules files
    Test {
        /// Rules files, or the names of shipped ones
        #[arg(required = true, value_name = "FILE")]
        rules: Vec<PathBuf>,
    },
}

#[derive(Args)]
pub struct OneRules {
    /// html5 (the default), whatwg, strict, safe, classic, or a rules file
    #[arg(value_name = "NAME|FILE")]
    named: Option<PathBuf>,
    /// The same, spelled as in the other commands
    #[arg(
        short,
        long,
        value_name = "NAME|FILE",
        default_value = "html5",
        hide_default_value = true,
        conflicts_with = "named"
    )]
    rules: PathBuf,
}

impl OneRules {
    pub fn choice(self) -> PathBuf {
        self.named.unwrap_or(self.rules)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// What to write [default: xhtml to .xhtml and .xht files and when rewriting XHTML, else html]
    #[arg(long = "format", value_name = "FORMAT", value_parser = written())]
    pub written: Option<Written>,
    /// The page's address, which makes the links of Markdown and text absolute
    #[arg(long, value_name = "URL", value_hint = ValueHint::Url)]
    pub base: Option<String>,
    /// Write at most N of each page, the closing … included
    #[arg(long, value_name = "N", group = "cut")]
    pub truncate: Option<usize>,
    /// Write balanced parts of at most N, one JSON string a line
    #[arg(long, value_name = "N", group = "cut")]
    pub split: Option<usize>,
    /// What N counts: UTF-16 units of text, as chat services do, or written bytes
    #[arg(long, value_parser = ["text", "bytes"], default_value = "text", requires = "cut")]
    pub count: String,
    /// Indent, without changing the rendered text
    #[arg(long, conflicts_with = "compact")]
    pub pretty: bool,
    /// Collapse white space, without changing the rendered text
    #[arg(long)]
    pub compact: bool,
    /// Write as early as possible, in little memory
    #[arg(long)]
    pub stream: bool,
    /// Write to this file; for a folder or several files, mirror them in this folder
    #[arg(short, long, value_name = "PATH", group = "destination")]
    pub output: Option<PathBuf>,
    /// Replace each file that changes, atomically; templates and partials are left alone
    #[arg(long, group = "destination")]
    pub write: bool,
    /// List the files that --write would change, and exit with 1 if there are any
    #[arg(long, group = "destination")]
    pub check: bool,
    /// Replace a file even if it looks like a template or a partial, is read-only, or may be misread
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub folders: Folders,
}

impl Output {
    /// The format that was asked for, if it is markup.
    pub fn format(&self) -> Option<Format> {
        if let Some(Written::Markup(format)) = self.written { Some(format) } else { None }
    }
}

/// The choices of `--format`.
#[derive(Clone, Copy)]
pub enum Written {
    Markup(Format),
    Prose(Form),
}

fn written() -> impl TypedValueParser<Value = Written> {
    PossibleValuesParser::new(Format::NAMES.iter().chain(&["markdown", "text"])).try_map(
        |name| match &*name {
            "markdown" => Ok(Written::Prose(Form::Markdown)),
            "text" => Ok(Written::Prose(Form::Text)),
            _ => name.parse().map(Written::Markup),
        },
    )
}

#[derive(Args)]
pub struct Extras {
    /// Add title_words and words, split at Unicode word boundaries
    #[arg(long)]
    pub words: bool,
    /// Add markdown
    #[arg(long)]
    pub markdown: bool,
    /// Add chunks of at most N UTF-16 units, each with its headings; they are Markdown with --markdown
    #[arg(long, value_name = "N")]
    pub split: Option<usize>,
}

#[derive(Args)]
pub struct Folders {
    /// Also take hidden folders, node_modules and what git ignores
    #[arg(long)]
    pub no_ignore: bool,
}

// Which files `fix` and `lint` take.
#[derive(Args)]
pub struct Authored {
    /// Skip the files and folders that match this pattern, written as in .gitignore; it can be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    #[command(flatten)]
    pub folders: Folders,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LintFormat {
    Text,
    Json,
    Github,
    Sarif,
}

#[derive(Args)]
pub struct Archives {
    /// Exit with 0 although damaged WARC records were skipped
    #[arg(long)]
    pub allow_damaged: bool,
}

// What every command that reads pages has in common.
#[derive(Args)]
#[command(next_help_heading = None)]
pub struct Pages {
    /// Files, folders and http(s) URLs; standard input if none, or -
    #[arg(value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<OsString>,
    /// How many pages to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Show no progress bar and no summary
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub parsing: Parsing,
    #[command(flatten)]
    pub fetching: Fetching,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Args)]
#[command(next_help_heading = "Parsing")]
pub struct Parsing {
    /// html5, whatwg, strict, safe, classic, or a rules file
    #[arg(short, long, value_name = "NAME|PATH", default_value = "html5")]
    pub rules: PathBuf,
    /// The syntax to read [default: xhtml for .xhtml, .xht and application/xhtml+xml, else html]
    #[arg(long = "input", value_parser = one_of::<Syntax>(Syntax::NAMES), value_name = "SYNTAX")]
    pub syntax: Option<Syntax>,
    /// Read a fragment, not a document; the same as --context body
    #[arg(long)]
    pub fragment: bool,
    /// Read a fragment that has this parent: "td", "svg path"
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
    /// Read <noscript> as markup, as a browser with scripts off does
    #[arg(long)]
    pub no_scripting: bool,
    /// Read bytes in this encoding, whatever HTTP or <meta> say: utf-8, windows-1251, shift_jis...
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<Encoding>,
}

#[derive(Args)]
#[command(next_help_heading = "Fetching")]
pub struct Fetching {
    /// The User-Agent header [default: normalizer/VERSION]
    #[arg(long, value_name = "TEXT")]
    pub user_agent: Option<String>,
    /// The time allowed for one URL, with its redirects [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Trust the authorities in this PEM file, in place of the system's
    #[arg(long, value_name = "FILE")]
    pub ca_file: Option<OsString>,
}

#[derive(Args)]
#[command(next_help_heading = "Limits (a SIZE is written like 500, 64KB or 2GiB)")]
pub struct Limits {
    /// The deepest nesting of elements [default: 1000000]
    #[arg(long, value_name = "N")]
    pub max_depth: Option<usize>,
    /// The largest tag or comment [default: 128MiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_token: Option<usize>,
    /// The most output held back because later input may change it [default: 64MiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_hold: Option<usize>,
    /// Output may be this many times the input, plus the allowance [default: 100]
    #[arg(long, value_name = "N")]
    pub max_output_factor: Option<usize>,
    /// Output allowed on top of that multiple [default: 8MiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_output_allowance: Option<usize>,
    /// The most memory for open elements, attributes and output that waits [default: 384MiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_memory: Option<usize>,
    /// The largest fetched or archived body, after decompression [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_body: Option<usize>,
}

/// Parses one of the library's choices. Knowing their names, clap lists them in `--help` and in completions.
fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = UnknownChoice> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    // The upper bound keeps a deadline within what clocks can hold.
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 1e9);
    seconds.map(Duration::from_secs_f64).ok_or("expected a positive number of seconds, such as 30 or 0.5")
}

fn size(text: &str) -> Result<usize, &'static str> {
    let size = text.parse::<bytesize::ByteSize>().map_err(|_| "expected a size such as 500, 64KB or 2GiB")?;
    Ok(size.as_u64().try_into().unwrap_or(usize::MAX))
}

//! The compiler: from a rules file to tables.
//!
//! The phases, in order: `files` and `syntax` read the file and those it extends; `vocabulary` numbers
//! the names; `categories` and `lists` resolve them; `names`, `states` and `constraints` check their statements and
//! build their tables; `checks` finds lines without effect. Each phase collects its mistakes and goes on, so one run shows them all.
//!
//! ```
//! use normalizer_rules::compiler;
//!
//! let error = compiler::compile_source("blog.rules", "extends html5\ndrop blinc").unwrap_err();
//! assert!(error.to_string().starts_with("blog.rules:2:6: unknown element `blinc`"));
//! ```

mod categories;
mod checks;
mod constraints;
mod diagnostics;
mod error;
mod files;
mod kinds;
mod lists;
mod markers;
mod names;
mod pool;
mod reading;
mod source;
mod states;
mod syntax;
mod vocabulary;

use std::hash::{BuildHasher as _, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use diagnostics::{Problem, Problems, Span};
pub use error::{Mistake, RulesError};
use files::{Disk, Memory, Store};
use source::File;
use syntax::{Form, Parsed, Statement};

use crate::tables::{OriginId, Str, Tables};

/// A compiled rules file.
#[derive(Debug)]
pub struct Compiled {
    #[doc(hidden)]
    pub tables: Tables,
    /// The files on disk that went into it.
    pub paths: Vec<PathBuf>,
    /// The `test` lines of the file itself, without those of the files it extends.
    pub tests: Vec<TestLine>,
    transitions: states::Graph,
}

impl Compiled {
    /// The states and the transitions between them, as Graphviz DOT.
    pub fn graph(&self) -> String {
        self.transitions.to_string()
    }
}

/// `test "input" => "expected"`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestLine {
    /// The name of the rules file.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// HTML to normalize.
    pub input: String,
    /// The output that it must give.
    pub expected: String,
}

/// Compiles the rules file at `path`.
pub fn compile_file(path: &Path) -> Result<Compiled, RulesError> {
    compile_file_in(Path::new(""), path)
}

/// Compiles the rules file at `path` from `folder`. Messages show `path` alone.
#[doc(hidden)]
pub fn compile_file_in(folder: &Path, path: &Path) -> Result<Compiled, RulesError> {
    let name = path.display().to_string();
    let root = File::read(&folder.join(path), name.clone());
    compile(root.map_err(|reason| RulesError::unreadable(&name, reason))?, &Disk)
}

/// Compiles a [shipped](crate::shipped) file, if one has this name.
pub fn compile_shipped(name: &str) -> Option<Result<Compiled, RulesError>> {
    File::shipped(name).map(|root| compile(root, &Memory(&[])))
}

/// Compiles rules from a string. `name` stands for its path, in messages and for `extends "./…"`, which reads the disk.
pub fn compile_source(name: &str, text: &str) -> Result<Compiled, RulesError> {
    compile_text(name, text, &Disk)
}

/// Compiles rules from a string, and never reads a file. `extends "./…"` finds only the paths and texts in `bases`.
pub fn compile_in_memory(name: &str, text: &str, bases: &[(&str, &str)]) -> Result<Compiled, RulesError> {
    // With the root among the files, an `extends` that leads back to it is reported as a cycle.
    compile_text(name, text, &Memory(&[&[(name, text)], bases].concat()))
}

fn compile_text(name: &str, text: &str, store: &dyn Store) -> Result<Compiled, RulesError> {
    let root = File::from_source(name.to_owned(), text.as_bytes());
    compile(root.map_err(|reason| RulesError::unreadable(name, reason))?, store)
}

/// What every phase after parsing works with.
struct Compiler<'a> {
    files: &'a [File],
    parsed: &'a [Parsed],
    problems: Problems,
    pool: pool::Pool,
    vocabulary: vocabulary::Vocabulary,
    categories: categories::Categories<'a>,
    /// The [effort](kinds::Selection::effort) that is left for all lists; `None` once they have passed it.
    list_effort: Option<usize>,
    /// Empty until the states are built.
    misfits: reading::Misfits,
}

impl<'a> Compiler<'a> {
    /// A file before the one it extends: the order in which rules are tried.
    fn statements(&self) -> impl Iterator<Item = &'a Statement> + use<'a> {
        self.parsed.iter().flat_map(|file| &file.statements)
    }

    /// A file after the one it extends: the order in which things are defined.
    fn statements_from_base(&self) -> impl Iterator<Item = &'a Statement> + use<'a> {
        self.parsed.iter().rev().flat_map(|file| &file.statements)
    }

    /// Whether the user can mend what stands there. What they do to a shipped file is no fault of that file.
    fn is_editable(&self, span: Span) -> bool {
        span.file == 0 || !self.files[span.file].is_shipped
    }

    fn origin(&mut self, span: Span) -> OriginId {
        let file = &self.files[span.file];
        self.pool.origin(&file.name, file.line(span.start))
    }

    /// `file:line`
    fn place(&self, span: Span) -> String {
        let file = &self.files[span.file];
        format!("{}:{}", file.name, file.line(span.start))
    }

    /// What stands there, on one line.
    fn source(&self, span: Span) -> String {
        Vec::from_iter(self.files[span.file].text[span.start..span.end].split_whitespace()).join(" ")
    }

    fn report(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    /// The context that the last `fragment` or `document` line sets.
    fn context(&mut self) -> Str {
        let lines = self.statements_from_base().filter_map(|statement| match &statement.form {
            Form::Context(item) => Some(item.as_ref()),
            _ => None,
        });
        let name = lines
            .last()
            .flatten()
            .and_then(|item| self.element(item))
            .map(|kind| self.vocabulary.context_name(kind));
        self.pool.string(&name.unwrap_or_default())
    }
}

fn compile(root: File, store: &dyn Store) -> Result<Compiled, RulesError> {
    let mut problems = Problems::default();
    let (mut files, mut parsed) = files::load(root, store, &mut problems);
    let is_incomplete = problems.is_cut_short || !problems.is_empty() && lacks_base(&parsed);
    if let Some(defaults) = File::shipped("defaults").filter(|_| !files.last().is_some_and(File::is_defaults))
    {
        parsed.push(syntax::parse(&defaults.text, files.len(), &mut problems));
        files.push(defaults);
    }
    let fail = |problems| RulesError::new(problems, &files);
    if is_incomplete {
        return Err(fail(problems));
    }
    let vocabulary = vocabulary::Vocabulary::gather(&parsed).map_err(|problem| fail(problem.into()))?;
    let Some(categories) = categories::Categories::gather(&parsed, &mut problems) else {
        return Err(fail(problems));
    };
    let pool = pool::Pool::new(vocabulary.len());
    let list_effort = Some(lists::effort_limit(&files));
    let mut compiler = Compiler {
        files: &files,
        parsed: &parsed,
        problems,
        pool,
        vocabulary,
        categories,
        list_effort,
        misfits: Vec::new(),
    };
    if !compiler.statements().any(|statement| matches!(statement.form, Form::State { .. })) {
        let problem = Problem::new(Span::START, "these rules have no states");
        return Err(fail(problem.help("begin the file with `extends html5`").into()));
    }

    compiler.resolve_categories();
    let context = compiler.context();
    let mut names = compiler.names();
    let (mut machine, flags, transitions) = states::compile(&mut compiler, &names);
    compiler.misfits = compiler.find_misfits(&machine);
    if !compiler.misfits.is_empty() {
        names = compiler.names();
    }
    let (policy, sources) = constraints::compile(&mut compiler, &flags, &mut machine);
    let texts: Vec<&str> = files.iter().map(|file| &*file.text).collect();
    let fingerprint = BuildHasherDefault::<DefaultHasher>::default().hash_one(texts);
    let markers = compiler.markers().into();
    let tables = Tables { markers, ..compiler.pool.tables(fingerprint, context, names, machine, policy) };
    // These judge the whole, so after another mistake they would report its echoes.
    if compiler.problems.is_empty() {
        checks::check_statements(&mut compiler);
        constraints::check_repairs(&mut compiler, &tables, &sources);
    }
    if !compiler.problems.is_empty() {
        return Err(fail(compiler.problems));
    }
    let paths = files.iter().filter_map(|file| file.path.clone()).collect();
    Ok(Compiled { tables, paths, tests: test_lines(&files[0], &parsed[0]), transitions })
}

/// Whether an `extends` may have failed. Without the file that it names, nearly every name is unknown.
fn lacks_base(parsed: &[Parsed]) -> bool {
    match parsed {
        [_, .., last] => {
            last.statements.iter().any(|statement| matches!(statement.form, Form::Extends { .. }))
        }
        _ => true,
    }
}

fn test_lines(file: &File, parsed: &Parsed) -> Vec<TestLine> {
    let tests = parsed.statements.iter().filter_map(|statement| match &statement.form {
        Form::Test { input, expected } => Some(TestLine {
            file: file.name.clone(),
            line: file.line(statement.span.start),
            input: input.text.clone(),
            expected: expected.text.clone(),
        }),
        _ => None,
    });
    tests.collect()
}

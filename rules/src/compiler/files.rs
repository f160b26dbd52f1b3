//! Reading the chain of files that a rules file extends.

use std::path::{Component, Path, PathBuf};

use super::diagnostics::{Problem, Problems};
use super::source::File;
use super::syntax::{self, Form, Parsed, Word};
use crate::shipped;

const MAX_CHAIN: usize = 64;

/// Where `extends "./…"` finds its file. It is a trait so that a program which never uses [`Disk`] links no file access.
pub trait Store {
    /// The file that `child` names by this relative path.
    fn read(&self, child: &File, relative: &str) -> Result<File, String>;

    /// Whether two files of a chain are the same file, however their paths are spelled.
    fn is_same(&self, a: &File, b: &File) -> bool;
}

pub struct Disk;

impl Store for Disk {
    fn read(&self, child: &File, relative: &str) -> Result<File, String> {
        let shown = beside(child.name.as_ref(), relative);
        let path = child.path.as_deref().map_or_else(|| shown.clone(), |path| beside(path, relative));
        File::read(&path, shown.display().to_string())
    }

    fn is_same(&self, a: &File, b: &File) -> bool {
        let real = |file: &File| file.path.as_ref().and_then(|path| path.canonicalize().ok());
        real(a).is_some_and(|path| Some(path) == real(b))
    }
}

/// The paths and texts that a caller supplies.
pub struct Memory<'a>(pub &'a [(&'a str, &'a str)]);

impl Store for Memory<'_> {
    fn read(&self, child: &File, relative: &str) -> Result<File, String> {
        let wanted = without_dots(&beside(child.name.as_ref(), relative));
        match self.0.iter().find(|(name, _)| without_dots(name.as_ref()) == wanted) {
            Some((name, text)) => File::from_source((*name).to_owned(), text.as_bytes()),
            None => Err(format!(
                "cannot extend {}: its text was not supplied, and these rules may not read files",
                wanted.display()
            )),
        }
    }

    fn is_same(&self, a: &File, b: &File) -> bool {
        without_dots(a.name.as_ref()) == without_dots(b.name.as_ref())
    }
}

fn beside(file: &Path, relative: &str) -> PathBuf {
    file.with_file_name("").join(relative).components().filter(|part| *part != Component::CurDir).collect()
}

/// Resolves `.` and `..` by spelling alone, which is right where there are no symbolic links.
fn without_dots(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if resolved.file_name().is_some() => _ = resolved.pop(),
            _ => resolved.push(part),
        }
    }
    resolved
}

/// Returns the files and their statements: first the given one, then the one it extends, and so on.
pub fn load(root: File, store: &dyn Store, problems: &mut Problems) -> (Vec<File>, Vec<Parsed>) {
    let (mut files, mut statements) = (Vec::new(), Vec::new());
    let mut next = Some(root);
    while let Some(file) = next.take().filter(|_| !problems.is_cut_short) {
        let parsed = syntax::parse(&file.text, files.len(), problems);
        files.push(file);
        let mut bases = parsed.statements.iter().filter_map(|statement| match &statement.form {
            Form::Extends { name, is_path } => Some((name, *is_path)),
            _ => None,
        });
        if let Some((name, is_path)) = bases.next() {
            next = base(&files, store, name, is_path).map_err(|problem| problems.push(problem)).ok();
        }
        problems.extend(bases.map(|(name, _)| Problem::new(name.span, "a file extends only one other")));
        statements.push(parsed);
    }
    (files, statements)
}

fn base(chain: &[File], store: &dyn Store, name: &Word, is_path: bool) -> Result<File, Problem> {
    let problem = |message: String| Problem::new(name.span, message);
    if !is_path {
        let names = shipped::names().collect::<Vec<_>>().join(", ");
        return File::shipped(&name.text).ok_or_else(|| {
            problem(format!("no shipped rules are named `{}`", name.text))
                .help(format!("they are {names}; a path goes in quotes, as \"./base.rules\""))
                .suggest(&name.text, shipped::names())
        });
    }
    let file = store.read(&chain[chain.len() - 1], &name.text).map_err(problem)?;
    if chain.iter().any(|earlier| store.is_same(earlier, &file)) {
        return Err(problem(format!("`extends` goes in a cycle, back to {}", file.name)));
    }
    if chain.len() == MAX_CHAIN {
        return Err(problem(format!("the chain of `extends` is over the limit of {MAX_CHAIN} files")));
    }
    Ok(file)
}

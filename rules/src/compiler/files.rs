//! Reading a rules file and the chain of files that it extends.

use std::borrow::Cow;
use std::io::Read as _;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use super::diagnostics::{Problem, Problems};
use super::syntax::{self, Form, Parsed, Word};
use crate::shipped;

const MAX_BYTES: usize = 1 << 20;
const MAX_CHAIN: usize = 64;

pub struct File {
    /// As messages show it.
    pub name: String,
    /// Where it was read from, if it was.
    pub path: Option<PathBuf>,
    pub is_shipped: bool,
    pub text: Cow<'static, str>,
    line_starts: Vec<usize>,
}

impl File {
    fn new(name: String, text: Cow<'static, str>) -> Self {
        let text = text.strip_prefix('\u{FEFF}').map(|rest| Cow::Owned(rest.to_owned())).unwrap_or(text);
        let text =
            if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text };
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { name, path: None, is_shipped: false, text, line_starts }
    }

    pub fn shipped(name: &str) -> Option<Self> {
        Some(Self { is_shipped: true, ..Self::new(format!("{name}.rules"), shipped::source(name)?.into()) })
    }

    pub fn from_source(name: String, source: &[u8]) -> Result<Self, String> {
        if source.len() > MAX_BYTES {
            return Err(format!("{name} is over the limit of 1 MiB for a rules file"));
        }
        match str::from_utf8(source) {
            Ok(text) => Ok(Self::new(name, text.to_owned().into())),
            Err(_) => Err(format!("cannot read {name}: a rules file must be saved as UTF-8")),
        }
    }

    pub fn read(path: &Path, name: String) -> Result<Self, String> {
        let mut source = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut source))
            .map_err(|error| format!("cannot read {name}: {error}"))?;
        Ok(Self { path: Some(path.to_owned()), ..Self::from_source(name, &source)? })
    }

    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The line and the column, from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.line(offset);
        (line, self.text[self.line_starts[line - 1]..offset].chars().count() + 1)
    }

    /// The whole lines in which a range lies.
    pub fn lines_around(&self, range: Range<usize>) -> Range<usize> {
        let end = self.line_starts.get(self.line(range.end)).copied().unwrap_or(self.text.len());
        self.line_starts[self.line(range.start) - 1]..end
    }

    fn is(&self, other: &Self) -> bool {
        let real = |file: &Self| file.path.as_ref().and_then(|path| path.canonicalize().ok());
        real(self).is_some_and(|path| Some(path) == real(other))
    }
}

/// Returns the files and their statements: first the given one, then the one it extends, and so on.
pub fn load(root: File, problems: &mut Problems) -> (Vec<File>, Vec<Parsed>) {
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
            next = base(&files, name, is_path).map_err(|problem| problems.push(problem)).ok();
        }
        problems.extend(bases.map(|(name, _)| Problem::new(name.span, "a file extends only one other")));
        statements.push(parsed);
    }
    (files, statements)
}

fn base(chain: &[File], name: &Word, is_path: bool) -> Result<File, Problem> {
    let problem = |message: String| Problem::new(name.span, message);
    if !is_path {
        let names = shipped::names().collect::<Vec<_>>().join(", ");
        return File::shipped(&name.text).ok_or_else(|| {
            problem(format!("no shipped rules are named `{}`", name.text))
                .help(format!("they are {names}; a path goes in quotes, as \"./base.rules\""))
                .suggest(&name.text, shipped::names())
        });
    }
    let child = &chain[chain.len() - 1];
    let beside = |path: &Path| -> PathBuf {
        path.with_file_name("")
            .join(&name.text)
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect()
    };
    let shown = beside(Path::new(&child.name));
    let path = child.path.as_deref().map_or_else(|| shown.clone(), beside);
    let file = File::read(&path, shown.display().to_string()).map_err(problem)?;
    if chain.iter().any(|earlier| earlier.is(&file)) {
        return Err(problem(format!("`extends` goes in a cycle, back to {}", file.name)));
    }
    if chain.len() == MAX_CHAIN {
        return Err(problem(format!("the chain of `extends` is over the limit of {MAX_CHAIN} files")));
    }
    Ok(file)
}

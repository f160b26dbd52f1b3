//! Turns arguments into inputs, and folders into their pages.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};
use url::Url;
use walkdir::{DirEntry, WalkDir};

use super::archive_format::Format;
use super::{Error, MediaType, Problem};

/// The folder of other people's packages, which a project may have without an ignore file.
const PACKAGES: &str = "node_modules";
/// The extensions of templates for pages, and of templates for any text.
const HTML_TEMPLATES: [&str; 2] = ["php", "vue"];
const TEXT_TEMPLATES: [&str; 7] = ["ejs", "erb", "hbs", "j2", "jinja", "liquid", "twig"];

/// Where bytes come from. It displays as its name in messages, without credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// Standard input.
    Stdin,
    /// A file, or anything else that has a path and can be read.
    File {
        /// Its path.
        path: PathBuf,
        /// Its path below the folder that was walked, unless it was named itself.
        found_as: Option<PathBuf>,
    },
    /// An http or https address.
    Url(Url),
}

impl Input {
    /// The path, if it is a file.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } => Some(path),
            _ => None,
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("<stdin>"),
            Self::File { path, .. } => path.display().fmt(f),
            Self::Url(url) => without_credentials(url.clone()).fmt(f),
        }
    }
}

/// The same address with no user name and no password.
pub fn without_credentials(mut url: Url) -> Url {
    // These fail only for a URL that cannot have credentials.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url
}

/// The inputs that command-line arguments stand for. No argument, like `-`, means standard input.
///
/// A folder gives the files that are [named as pages](MediaType::named_by), at any depth, sorted by name.
/// Links to files are followed, links to folders are not, and neither is the subfolder `skip`.
pub fn list(arguments: &[OsString], skip: Option<&Path>) -> Vec<Result<Input, Error>> {
    expand(arguments, skip, None, is_page)
}

/// Like [`list`], but a folder also gives the files that are named as crawl archives are.
pub fn list_with_archives(arguments: &[OsString]) -> Vec<Result<Input, Error>> {
    expand(arguments, None, None, |entry| is_page(entry) || is_archive(entry))
}

/// What [`list_sources`] has left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// Folders, whose content is not looked at.
    pub folders: usize,
    /// Pages outside those folders.
    pub pages: usize,
}

/// Like [`list`], but a folder gives only a project's own files: nothing in hidden folders or `node_modules`,
/// and nothing that git ignores. What is named as an argument is never left out.
pub fn list_sources(arguments: &[OsString], skip: Option<&Path>) -> (Vec<Result<Input, Error>>, Skipped) {
    let mut skipped = Skipped::default();
    (expand(arguments, skip, Some(&mut skipped), is_page), skipped)
}

/// Like [`list_sources`], but a folder also gives its templates, such as `.php` and `.vue` files. With
/// `takes_ignored`, nothing is left out.
pub fn list_with_templates(
    arguments: &[OsString],
    takes_ignored: bool,
) -> (Vec<Result<Input, Error>>, Skipped) {
    let mut skipped = Skipped::default();
    let is_wanted = |entry: &DirEntry| is_page(entry) || is_template(entry);
    (expand(arguments, None, (!takes_ignored).then_some(&mut skipped), is_wanted), skipped)
}

/// With `skipped`, only sources are listed, and the rest is counted there.
fn expand(
    arguments: &[OsString],
    skip: Option<&Path>,
    mut skipped: Option<&mut Skipped>,
    is_wanted: fn(&DirEntry) -> bool,
) -> Vec<Result<Input, Error>> {
    if arguments.is_empty() {
        return vec![Ok(Input::Stdin)];
    }
    let skip = skip.and_then(|folder| fs::canonicalize(folder).ok());
    let mut inputs = Vec::new();
    for argument in arguments {
        let path = Path::new(argument);
        if argument == "-" {
            inputs.push(Ok(Input::Stdin));
        } else if let Some(url) = address(argument) {
            inputs.push(url.map(Input::Url));
        } else if path.is_dir() {
            let mut sources = skipped.as_deref_mut().map(|skipped| Sources::new(path, is_wanted, skipped));
            inputs.extend(walk(path, is_wanted, |entry| {
                !is_folder(entry, skip.as_deref())
                    && sources.as_mut().is_none_or(|sources| sources.admit(entry))
            }));
        } else {
            inputs.push(Ok(Input::File { path: path.to_owned(), found_as: None }));
        }
    }
    inputs
}

/// `None` unless the argument has the form `scheme://...`.
fn address(argument: &OsStr) -> Option<Result<Url, Error>> {
    let text = argument.to_str()?;
    let (scheme, rest) = text.split_once("://")?;
    if scheme.len() < 2 || !scheme.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    let reason = match Url::parse(text) {
        Ok(url) if is_http(&url) => return Some(Ok(url)),
        Ok(_) => format!("the scheme `{scheme}` is not supported, only http and https"),
        Err(error) => format!("not a valid URL: {error}"),
    };
    // In an invalid URL, anything before an `@` may have been meant as a password.
    let public = rest.rsplit('@').next().unwrap_or_default();
    Some(Err(Error::new(format_args!("{scheme}://{public}"), Problem::Fetch(reason))))
}

pub(super) fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn is_folder(entry: &DirEntry, canonical: Option<&Path>) -> bool {
    entry.file_type().is_dir()
        && canonical.is_some_and(|folder| fs::canonicalize(entry.path()).is_ok_and(|path| path == folder))
}

/// Tells a project's own files from the others below one folder.
struct Sources<'a> {
    root: &'a Path,
    git: IncrementalIgnore,
    is_wanted: fn(&DirEntry) -> bool,
    skipped: &'a mut Skipped,
}

impl<'a> Sources<'a> {
    fn new(root: &'a Path, is_wanted: fn(&DirEntry) -> bool, skipped: &'a mut Skipped) -> Self {
        // Ignore files above a repository do not count in it. Those of an exported tree still say what is built.
        let in_repository = fs::canonicalize(root)
            .is_ok_and(|root| root.ancestors().any(|folder| folder.join(".git").exists()));
        let mut builder = WalkBuilder::new(root);
        builder.hidden(false).ignore(false).require_git(in_repository);
        Self { root, git: builder.build_matchers().remove(0), is_wanted, skipped }
    }

    fn admit(&mut self, entry: &DirEntry) -> bool {
        let relative = entry.path().strip_prefix(self.root).unwrap_or(entry.path());
        let name = entry.file_name();
        if entry.file_type().is_dir() {
            let is_foreign = name.as_encoded_bytes().starts_with(b".")
                || name == PACKAGES
                || self.git.matched(relative, true).is_ignore();
            self.skipped.folders += usize::from(is_foreign);
            !is_foreign
        } else {
            let is_ignored = (self.is_wanted)(entry) && self.git.matched(relative, false).is_ignore();
            self.skipped.pages += usize::from(is_ignored);
            !is_ignored
        }
    }
}

/// The wanted files below `root`, without the files and folders that `admit` refuses.
fn walk(
    root: &Path,
    is_wanted: fn(&DirEntry) -> bool,
    mut admit: impl FnMut(&DirEntry) -> bool,
) -> impl Iterator<Item = Result<Input, Error>> {
    // Siblings share all but their names, so whole paths order them without being taken apart.
    let sorted = WalkDir::new(root).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
    let entries = sorted.into_iter().filter_entry(move |entry| entry.depth() == 0 || admit(entry));
    entries.filter_map(move |entry| match entry {
        Ok(entry) => is_wanted(&entry).then(|| {
            let found_as = entry.path().strip_prefix(root).ok().map(Path::to_owned);
            Ok(Input::File { path: entry.into_path(), found_as })
        }),
        Err(error) => {
            let name = error.path().unwrap_or(root).display().to_string();
            let cause = error.into_io_error().unwrap_or_else(|| io::Error::other("links form a loop"));
            Some(Err(Error::new(name, cause.into())))
        }
    })
}

fn is_page(entry: &DirEntry) -> bool {
    MediaType::named_by(entry.path()).is_some() && is_file(entry)
}

/// `mail.txt.erb` and `nginx.conf.j2` say that they make no HTML.
fn is_template(entry: &DirEntry) -> bool {
    let has_extension = |path: &Path, known: &[&str]| {
        path.extension().is_some_and(|own| known.iter().any(|known| own.eq_ignore_ascii_case(known)))
    };
    let (path, stem) = (entry.path(), Path::new(entry.path().file_stem().unwrap_or_default()));
    let may_make_html = stem.extension().is_none() || MediaType::named_by(stem).is_some();
    (has_extension(path, &HTML_TEMPLATES) || has_extension(path, &TEXT_TEMPLATES) && may_make_html)
        && is_file(entry)
}

fn is_archive(entry: &DirEntry) -> bool {
    Format::by_name(&entry.file_name().to_string_lossy()).is_some() && is_file(entry)
}

/// Pipes and devices could block for ever. A dangling link is listed, so that it gets reported.
fn is_file(entry: &DirEntry) -> bool {
    entry.file_type().is_file() || entry.path().metadata().map_or(true, |target| target.is_file())
}

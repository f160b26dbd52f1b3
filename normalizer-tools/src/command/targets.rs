//! Decides, before anything is written, which file each input's result goes to.

use std::collections::HashMap;
use std::fs;
use std::path::{self, Path, PathBuf};

use crate::input::Input;

use super::batch::Batch;
use super::console::Failure;

/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// The file to write for each input.
#[derive(Default)]
pub struct Targets(HashMap<Option<PathBuf>, Target>);

pub struct Target {
    /// With links resolved, so that replacing it keeps them.
    pub path: PathBuf,
    /// Whether it is the input itself, of which there is then no other copy.
    pub is_input: bool,
}

impl Targets {
    /// The targets under `-o output`, or with `None` the inputs themselves. A file that is listed twice is
    /// taken out of `batch` the second time. Results that would overwrite each other, or another input, are refused.
    /// In a folder the results get `extension`, if there is one.
    pub fn plan(batch: &mut Batch, output: Option<&Path>, extension: Option<&str>) -> Result<Self, Failure> {
        let is_folder = output.is_some_and(|output| {
            batch.is_many || output.is_dir() || output.to_string_lossy().ends_with(path::is_separator)
        });
        if let Some(output) = output.filter(|output| is_folder && output.exists() && !output.is_dir()) {
            return Err(Failure::about(
                output.display(),
                "not a folder, which -o needs for more than one page",
            ));
        }
        let mut resolver = Resolver::default();
        let sources: Vec<_> =
            batch.inputs.iter().map(|input| Some(resolver.resolve(input.as_ref().ok()?.path()?))).collect();
        let readers: HashMap<&PathBuf, usize> = sources
            .iter()
            .enumerate()
            .filter_map(|(index, source)| Some((source.as_ref()?, index)))
            .collect();

        let mut targets = Self::default();
        let mut writers = HashMap::new();
        let mut is_repeat = vec![false; sources.len()];
        for (index, (input, source)) in batch.inputs.iter().zip(&sources).enumerate() {
            let Ok(input) = input else { continue };
            let path = match (output, source) {
                (Some(output), _) if is_folder => {
                    let path = output.join(name_in_folder(input)?);
                    resolver
                        .resolve(&extension.map_or(path.clone(), |extension| path.with_extension(extension)))
                }
                (Some(output), _) => resolver.resolve(output),
                (None, Some(source)) if fs::metadata(source).map_or(true, |file| file.is_file()) => {
                    source.clone()
                }
                (None, _) => {
                    return Err(Failure::about(
                        input,
                        "only a regular file works with --write, or with --check --stream",
                    ));
                }
            };
            let is_input = source.as_ref() == Some(&path) || *input == Input::Stdin && is_stdin(&path);
            let first_writer = *writers.entry(path.clone()).or_insert(index);
            let rival = readers
                .get(&path)
                .map_or(first_writer, |reader| if is_input { first_writer } else { *reader });
            if let Ok(other) = &batch.inputs[rival]
                && sources[rival] != *source
            {
                let clash = format!("its result and that of {other} both need {}", path.display());
                return Err(Failure::about(input, format_args!("{clash}; nothing was written")));
            }
            is_repeat[index] = first_writer != index;
            targets.0.insert(input.path().map(Path::to_owned), Target { path, is_input });
        }
        let mut is_repeat = is_repeat.into_iter();
        batch.inputs.retain(|_| is_repeat.next() == Some(false));
        Ok(targets)
    }

    pub fn get(&self, input: &Input) -> Option<&Target> {
        self.0.get(&input.path().map(Path::to_owned))
    }
}

fn name_in_folder(input: &Input) -> Result<&Path, Failure> {
    let name = match input {
        Input::File { found_as: Some(relative), .. } => Some(relative.as_path()),
        _ => input.path().and_then(Path::file_name).map(Path::new),
    };
    name.ok_or_else(|| {
        Failure::about(input, "has no file name to use in a folder; give it alone, with -o FILE")
    })
}

/// Opening a pipe to compare it would block, so only regular files are compared.
fn is_stdin(path: &Path) -> bool {
    path.is_file() && same_file::Handle::from_path(path).ok() == same_file::Handle::stdin().ok()
}

/// Gives each file one spelling, also a file that does not exist yet.
#[derive(Default)]
struct Resolver {
    folders: HashMap<PathBuf, PathBuf>,
}

impl Resolver {
    fn resolve(&mut self, path: &Path) -> PathBuf {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { break };
            let folder = self.folders.entry(folder.to_owned()).or_insert_with(|| {
                fs::canonicalize(Path::new(".").join(folder)).unwrap_or_else(|_| folder.to_owned())
            });
            path = folder.join(name);
            match fs::read_link(&path) {
                // A link to a pipe, such as /dev/fd/63, may name nothing that can be opened.
                Ok(target) if fs::metadata(&path).map_or(true, |file| file.is_file()) => {
                    path = folder.join(target)
                }
                _ => break,
            }
        }
        path
    }
}

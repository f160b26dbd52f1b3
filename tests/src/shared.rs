//! Reads the outside test material in `../shared`, beside the checkout.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{Case, project};

/// A path inside the shared folder.
pub fn path(relative: &str) -> PathBuf {
    let path = project("../shared").join(relative);
    assert!(path.exists(), "{} is missing: see docs/testing.md", path.display());
    path
}

/// The files below a folder that have the extension, in order of their paths.
pub fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    files.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// The values of a JSON Lines file.
pub fn json_lines<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[derive(Deserialize)]
struct Errata {
    superseded: HashMap<String, String>,
    left_to_the_browser: Vec<String>,
}

/// The html5lib tree construction cases with their trees, after the errata.
/// A case that names no scripting flag comes once with each, under one name.
pub fn html5lib() -> Vec<(Case, String)> {
    let errata: Errata = serde_json::from_slice(&fs::read(path("html5lib/errata.json")).unwrap()).unwrap();
    let mut rows = Vec::new();
    for file in files(&path("html5lib/tree-construction"), "dat") {
        let text = format!("\n\n{}", fs::read_to_string(&file).unwrap());
        for (number, test) in (1..).zip(text.trim_end_matches('\n').split("\n\n#data").skip(1)) {
            let name = format!("{}:{number}", file.file_name().unwrap().display());
            if errata.left_to_the_browser.contains(&name) {
                continue;
            }
            let (input, rest) = test.split_once("\n#errors\n").unwrap();
            let (headers, tree) = rest.split_once("#document\n").unwrap();
            let tree = errata.superseded.get(&name).map_or(tree, String::as_str);
            let context = headers.lines().skip_while(|line| *line != "#document-fragment").nth(1);
            let case = Case::new(name, input.strip_prefix('\n').unwrap_or(input)).with_context(context);
            for (scripting, ruled_out_by) in [(true, "#script-off"), (false, "#script-on")] {
                if !headers.lines().any(|line| line == ruled_out_by) {
                    rows.push((Case { scripting, ..case.clone() }, tree.to_owned()));
                }
            }
        }
    }
    rows
}

/// The html5lib inputs, each once.
pub fn html5lib_inputs() -> Vec<Case> {
    let mut cases: Vec<Case> = html5lib().into_iter().map(|(case, _)| case).collect();
    cases.dedup_by(|a, b| a.name == b.name);
    cases
}

/// The pages below a folder of the corpus (`""` for all), decoded.
pub fn corpus(folder: &str) -> Vec<Case> {
    pages(&format!("corpus/{folder}"))
}

/// The pages below a shared folder, decoded.
pub fn pages(folder: &str) -> Vec<Case> {
    let page = |file: PathBuf| {
        let bytes = fs::read(&file).unwrap();
        Case::new(file.file_name().unwrap().to_string_lossy(), normalizer::decode(&bytes, None).0)
    };
    files(&path(folder), "html").into_iter().map(page).collect()
}

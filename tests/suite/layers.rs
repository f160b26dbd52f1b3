//! Imports point one way: the modules of a crate form no cycle, and keep to their layers.
//!
//! Modules are compared with their siblings, a folder counting as one module. A file may use what the `mod.rs`
//! above it defines, but a name that `mod.rs` only re-exports counts as an import of the module that defines it.

mod imports;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use normalizer_tests::project;

use imports::{Import, ModulePath};

/// The imports that lie on a cycle among sibling modules, each as `a::b -> c`.
fn cycles(root: &Path) -> Vec<String> {
    let imports = imports::read(root);
    let edges: BTreeSet<_> = imports.iter().filter_map(between_siblings).collect();
    let leads_back = |(from, to)| {
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![to]);
        while let Some(module) = waiting.pop() {
            let next = edges.iter().filter(|edge| edge.0 == module).map(|edge| edge.1);
            waiting.extend(next.filter(|next| reached.insert(*next)));
        }
        reached.contains(from)
    };
    imports
        .iter()
        .filter(|import| between_siblings(import).is_some_and(leads_back))
        .map(Import::to_string)
        .collect()
}

/// The two siblings in which an import starts and ends, unless one of its modules holds the other.
fn between_siblings(Import { from, to }: &Import) -> Option<(&[String], &[String])> {
    let depth = from.iter().zip(to).position(|(a, b)| a != b)?;
    Some((&from[..=depth], &to[..=depth]))
}

/// What breaks a table of layers, which lists the crate's top-level modules from the highest layer to the lowest.
/// A module may import only from lower layers, so never from one beside it. The crate's root is above them all.
fn breaches(root: &Path, layers: &[&[&str]]) -> Vec<String> {
    let depth = |module: &ModulePath| match module.first() {
        None => Ok(0),
        Some(name) => (layers.iter().position(|layer| layer.contains(&name.as_str())).map(|index| index + 1))
            .ok_or_else(|| format!("{name} is in no layer")),
    };
    let breach = |import: &Import| match (depth(&import.from), depth(&import.to)) {
        (Err(unplaced), _) | (_, Err(unplaced)) => Some(unplaced),
        (Ok(from), Ok(to)) => {
            (to <= from && import.from.first() != import.to.first()).then(|| import.to_string())
        }
    };
    imports::read(root).iter().filter_map(breach).collect::<BTreeSet<_>>().into_iter().collect()
}

const RUNTIME: &str = "normalizer/src/lib.rs";

#[test]
fn the_runtimes_imports_point_down() {
    let layers: [&[&str]; 7] = [
        &["api"],
        &["pipeline"],
        &["decode", "tokenizer", "machine", "hold", "constraints", "write"],
        &["event"],
        &["source"],
        &["budget"],
        &["error", "shortcuts"],
    ];
    assert_eq!(breaches(&project(RUNTIME), &layers), [""; 0]);
}

#[test]
fn no_modules_import_each_other() {
    let roots = [RUNTIME, "rules/src/lib.rs", "normalizer-tools/src/lib.rs"];
    let found: Vec<_> = (roots.iter())
        .flat_map(|root| cycles(&project(root)).into_iter().map(move |import| format!("{root}: {import}")))
        .collect();
    assert!(found.is_empty(), "these imports lie on a cycle:\n{}", found.join("\n"));
}

/// A crate in which `a` imports `b::inner`, with this source in `b/inner.rs`.
fn planted(inner: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("b")).unwrap();
    for (name, source) in [
        ("lib.rs", "mod a; mod b; mod c; pub use a::A as Renamed; pub use a::*; pub struct Root;"),
        (
            "a.rs",
            "use crate::b::inner::Inner; pub struct A; pub fn make() {} flags! { pub struct Flags: u8 {} }",
        ),
        ("b/mod.rs", "pub mod inner; mod twin; use twin::Twin; struct Shared;"),
        ("b/twin.rs", "use super::inner::Inner; pub struct Twin;"),
        ("b/inner.rs", &format!("pub struct Inner; {inner}")),
        ("c.rs", "pub struct C;"),
    ] {
        fs::write(folder.path().join(name), source).unwrap();
    }
    folder
}

#[test]
fn a_planted_cycle_is_found_however_its_import_is_written() {
    for source in [
        "use crate::a::A;",
        "use crate::a;",
        "use crate::a::*;",
        "use super::super::a::A as B;",
        "use crate::{c::C, a::{self}};",
        "pub(crate) use crate::Renamed;",
        "use crate::Flags;",
        "use crate::*; fn f() { make() }",
        "use crate as root; struct S(root::a::A);",
        "struct S(Vec<crate::a::A>);",
        "fn f() { use crate::{a::A, c::C}; }",
        "fn f() { crate::a::make::<u8>() }",
        "fn f() { assert!(matches!(x, super::super::a::A)) }",
        "macro_rules! m { () => { $crate::a::A } }",
        "#[cfg(not(test))] use crate::a::A;",
    ] {
        assert_eq!(
            cycles(&planted(source).path().join("lib.rs")),
            ["a -> b", "a -> b::inner", "b::inner -> a"],
            "{source}"
        );
    }
    let within_folder = cycles(&planted("use super::Twin;").path().join("lib.rs"));
    assert_eq!(within_folder, ["b::inner -> b::twin", "b::twin -> b::inner"]);
}

#[test]
fn what_only_looks_like_a_cycle_is_none() {
    for source in [
        "use crate::c::C; use super::Shared; use crate::Root;",
        "use memchr::memchr; use other::a::A;",
        "use crate::*; fn f(a: u8) {}",
        "/// See [`crate::a::A`].\nconst NAME: &str = \"crate::a::A\"; // crate::a::A",
        "#[cfg(test)] mod tests { use crate::a::A; }",
    ] {
        assert_eq!(cycles(&planted(source).path().join("lib.rs")), [""; 0], "{source}");
    }
}

#[test]
fn a_module_may_import_only_from_lower_layers() {
    let check = |source, layers: &[&[&str]], expected: &[&str]| {
        assert_eq!(
            breaches(&planted(source).path().join("lib.rs"), layers),
            expected,
            "{source} in {layers:?}"
        );
    };
    check("use crate::c::C; use super::Shared;", &[&["a"], &["b"], &["c"]], &[]);
    check("use crate::c::C;", &[&["a"], &["b", "c"]], &["b::inner -> c"]);
    check("use crate::c::C;", &[&["a", "c"], &["b"]], &["b::inner -> c"]);
    check("use crate::Root;", &[&["a"], &["b", "c"]], &["b::inner -> crate"]);
    check("use crate::c::C;", &[&["a"], &["b"]], &["c is in no layer"]);
}

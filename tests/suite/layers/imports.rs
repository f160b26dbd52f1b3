//! Reads from a crate's source which of its modules import which. Code under `#[cfg(test)]` does not count.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fmt, fs};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens as _;
use syn::{Item, ItemUse, UseTree};

/// The names that lead from the crate's root to a module.
pub type ModulePath = Vec<String>;
/// A path as the source spells it, such as `super::tape::Tape`.
type WrittenPath = Vec<String>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub from: ModulePath,
    pub to: ModulePath,
}

impl fmt::Display for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |module: &ModulePath| if module.is_empty() { "crate".into() } else { module.join("::") };
        write!(f, "{} -> {}", name(&self.from), name(&self.to))
    }
}

/// The imports of the crate with this `lib.rs` or `main.rs`. A path imports each module that it names, and the
/// module that defines its item.
pub fn read(root: &Path) -> BTreeSet<Import> {
    let mut modules = Modules::default();
    modules.add(Vec::new(), root.parent().unwrap(), &parse(root));
    let mut imports = BTreeSet::new();
    for (from, module) in &modules.0 {
        for path in &module.paths {
            let targets =
                (1..=path.len()).filter_map(|end| modules.resolve(from, &path[..end], &mut Vec::new()));
            for target in targets {
                let to = match target {
                    // A lone word is never a module, and `crate` or `super` only leads the way to something else.
                    Target::Module(to) if path.len() == 1 || from.starts_with(&to) => continue,
                    Target::Module(to) | Target::ItemIn(to) => to,
                };
                imports.insert(Import { from: from.clone(), to });
            }
        }
    }
    imports
}

fn parse(file: &Path) -> Vec<Item> {
    let source = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    syn::parse_file(&source).unwrap_or_else(|error| panic!("{}: {error}", file.display())).items
}

#[derive(Default)]
struct Module {
    defined: BTreeSet<String>,
    /// What each name that a `use` brings in stands for.
    used: BTreeMap<String, WrittenPath>,
    /// The modules of `use …::*`.
    globs: Vec<WrittenPath>,
    /// Every path in the module's source, and every lone word, since a glob may have brought that in.
    paths: BTreeSet<WrittenPath>,
}

impl Module {
    fn add_use(&mut self, tree: &UseTree, prefix: &[String]) {
        let extended = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (path, name) = match tree {
            UseTree::Path(step) => return self.add_use(&step.tree, &extended(&step.ident)),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add_use(tree, prefix)),
            UseTree::Glob(_) => (prefix.to_vec(), None),
            UseTree::Name(leaf) if leaf.ident == "self" => (prefix.to_vec(), prefix.last().cloned()),
            UseTree::Name(leaf) => (extended(&leaf.ident), Some(leaf.ident.to_string())),
            UseTree::Rename(leaf) => (extended(&leaf.ident), Some(leaf.rename.to_string())),
        };
        self.paths.insert(path.clone());
        match name {
            Some(name) => _ = self.used.insert(name, path),
            None => self.globs.push(path),
        }
    }

    /// Works on tokens, not on syntax, so as to see into macros.
    fn add_paths(&mut self, tokens: TokenStream) {
        let is_punct =
            |token: &TokenTree, mark| matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark);
        let tokens = Vec::from_iter(tokens);
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            if matches!(first, TokenTree::Ident(word) if word == "use")
                && let Some(end) = rest.iter().position(|token| is_punct(token, ';'))
                && let Ok(item) = syn::parse2::<ItemUse>(rest[..=end].iter().cloned().collect())
            {
                self.add_use(&item.tree, &[]);
                rest = &rest[end..];
                continue;
            }
            rest = after;
            if let TokenTree::Group(group) = first {
                self.add_paths(group.stream());
            } else if let TokenTree::Ident(word) = first {
                let mut path = vec![word.to_string()];
                while let [a, b, TokenTree::Ident(next), after @ ..] = rest
                    && is_punct(a, ':')
                    && is_punct(b, ':')
                {
                    path.push(next.to_string());
                    rest = after;
                }
                self.paths.insert(path);
            }
        }
    }
}

fn defined_by(item: &Item) -> Vec<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => name,
        // A macro such as `bitflags!` defines the types that it is given.
        Item::Macro(call) => {
            let words: Vec<_> = call.mac.tokens.clone().into_iter().map(|token| token.to_string()).collect();
            let types = words.windows(2).filter(|pair| pair[0] == "struct" || pair[0] == "enum");
            return types.map(|pair| pair[1].clone()).collect();
        }
        _ => return Vec::new(),
    };
    vec![name.to_string()]
}

fn is_for_tests(item: &Item) -> bool {
    let mut leading = (item.to_token_stream().into_iter())
        .map(|token| token.to_string().replace(' ', ""))
        .take_while(|token| token.starts_with(['#', '[']));
    leading.any(|attribute| attribute == "[cfg(test)]")
}

enum Target {
    Module(ModulePath),
    ItemIn(ModulePath),
}

/// The names that are being looked up, each with its module. `use memchr::memchr` and globs would otherwise loop.
type Lookups = Vec<(ModulePath, String)>;

#[derive(Default)]
struct Modules(BTreeMap<ModulePath, Module>);

impl Modules {
    /// Adds a module and those in it, whose files are in `folder`.
    fn add(&mut self, path: ModulePath, folder: &Path, items: &[Item]) {
        let mut module = Module::default();
        for item in items.iter().filter(|item| !is_for_tests(item)) {
            let Item::Mod(child) = item else {
                module.defined.extend(defined_by(item));
                module.add_paths(item.to_token_stream());
                continue;
            };
            let name = child.ident.to_string();
            let (file, folder) = (folder.join(format!("{name}.rs")), folder.join(&name));
            let items = match &child.content {
                Some((_, items)) => items,
                None if file.exists() => &parse(&file),
                None => &parse(&folder.join("mod.rs")),
            };
            self.add([&path[..], &[name]].concat(), &folder, items);
        }
        self.0.insert(path, module);
    }

    /// What a path means in the module `from`. `None` if that lies outside the crate.
    fn resolve(&self, from: &ModulePath, path: &[String], lookups: &mut Lookups) -> Option<Target> {
        path.iter().try_fold(Target::Module(from.clone()), |target, name| match (target, name.as_str()) {
            (item @ Target::ItemIn(_), _) => Some(item),
            (_, "crate") => Some(Target::Module(Vec::new())),
            (module, "self") => Some(module),
            (Target::Module(module), "super") => Some(Target::Module(module.split_last()?.1.to_vec())),
            (Target::Module(module), _) => self.look_up(module, name, lookups),
        })
    }

    fn look_up(&self, within: ModulePath, name: &str, lookups: &mut Lookups) -> Option<Target> {
        let (module, child) = (&self.0[&within], [&within[..], &[name.to_owned()]].concat());
        if self.0.contains_key(&child) {
            return Some(Target::Module(child));
        }
        if module.defined.contains(name) {
            return Some(Target::ItemIn(within));
        }
        let lookup = (within.clone(), name.to_owned());
        if lookups.contains(&lookup) {
            return None;
        }
        lookups.push(lookup);
        let target = match module.used.get(name) {
            Some(path) => self.resolve(&within, path, lookups),
            None => module.globs.iter().find_map(|glob| match self.resolve(&within, glob, lookups)? {
                Target::Module(source) => self.look_up(source, name, lookups),
                Target::ItemIn(_) => None,
            }),
        };
        lookups.pop();
        target
    }
}

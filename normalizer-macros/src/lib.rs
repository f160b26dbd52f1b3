//! The `rules!` macro. Use it through the `normalizer` crate, which documents it.

use std::path::{Path, PathBuf};

use normalizer_rules::compiler::{self, Compiled};
use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;

/// Compiles a rules file to a constant `normalizer::Rules`.
#[proc_macro]
pub fn rules(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let expanded = syn::parse(input).map_or_else(syn::Error::into_compile_error, |path| expand(&path));
    expanded.into()
}

fn expand(path: &LitStr) -> TokenStream {
    let root = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let compiled = compiler::compile_shipped(&path.value())
        .unwrap_or_else(|| compiler::compile_file_in(&root, Path::new(&path.value())));
    match compiled {
        Ok(compiled) => constant(&compiled),
        Err(error) => {
            let errors = error.messages().iter().map(|message| syn::Error::new(path.span(), message));
            let errors = errors.map(syn::Error::into_compile_error);
            // The last of them stands as the expression, so that no type error follows.
            quote!({ #(#errors);* })
        }
    }
}

fn constant(compiled: &Compiled) -> TokenStream {
    // Including the files is what makes cargo rebuild when one of them changes.
    let sources = compiled.paths.iter().map(|source| source.to_string_lossy());
    let tables: TokenStream = format!("{:?}", compiled.tables).parse().expect("tables print as Rust");
    quote!({
        #(const _: &[u8] = include_bytes!(#sources);)*
        use ::normalizer::__tables::literal::*;
        ::normalizer::Rules::__from_tables(#tables)
    })
}

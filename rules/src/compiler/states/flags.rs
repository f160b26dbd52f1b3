//! The flags of the states, by name.

use std::collections::HashMap;

use crate::compiler::Compiler;
use crate::compiler::diagnostics::Problem;
use crate::compiler::syntax::Word;
use crate::tables::Status;

/// Declaring one of these names changes nothing.
const BUILT_IN: [(&str, Status); 3] = [
    ("self_closing", Status::SELF_CLOSING),
    ("scripting", Status::SCRIPTING),
    ("fragment", Status::FRAGMENT),
];
/// A file that declares one of these names has a flag of its own by it. The shipped files keep the built-in one.
const REPLACEABLE: [(&str, Status); 2] = [("xhtml", Status::XHTML), ("stays_xml", Status::STAYS_XML)];

/// The bit of each flag in the status word.
pub struct Flags(pub HashMap<String, u8>);

impl Default for Flags {
    fn default() -> Self {
        Self(BUILT_IN.map(|(name, bit)| (name.to_owned(), bit.number())).into())
    }
}

impl Flags {
    pub fn bit(&self, compiler: &Compiler<'_>, name: &Word) -> Option<u8> {
        let built_in = REPLACEABLE.iter().find(|(known, _)| *known == name.text).map(|(_, bit)| bit.number());
        let declared = self.0.get(&name.text).copied();
        if compiler.is_editable(name.span) { declared.or(built_in) } else { built_in.or(declared) }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).chain(REPLACEABLE.map(|(name, _)| name))
    }
}

/// The bit of a flag, or else a report that it is unknown.
pub(in crate::compiler) fn flag(compiler: &mut Compiler<'_>, flags: &Flags, name: &Word) -> Option<u8> {
    let found = flags.bit(compiler, name);
    if found.is_none() {
        let problem = Problem::new(name.span, format!("unknown flag `{}`", name.text))
            .help(format!("declare it with `flag {}`", name.text));
        compiler.problems.push_unknown(problem, &name.text, flags.names());
    }
    found
}

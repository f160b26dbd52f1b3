//! One input, with the options that decide how it is parsed.

use std::fmt;

use normalizer::{Error, Normalizer, Rules};
use serde::Serialize;

/// An input and how to parse it.
#[derive(Clone, Debug, Serialize)]
pub struct Case {
    /// Where it comes from: a file, a numbered test or a seed.
    pub name: String,
    /// The HTML.
    pub input: String,
    /// A fragment's context element, such as `td` or `svg path`.
    pub context: Option<String>,
    /// The parser's scripting flag.
    pub scripting: bool,
}

impl Case {
    /// A whole document, with scripting on.
    pub fn new(name: impl Into<String>, input: impl Into<String>) -> Self {
        Self { name: name.into(), input: input.into(), context: None, scripting: true }
    }

    /// The same options for another input.
    pub fn with_input(&self, input: impl Into<String>) -> Self {
        Self { context: self.context.clone(), scripting: self.scripting, ..Self::new(&self.name, input) }
    }

    /// The same input in another context, or as a document.
    pub fn with_context(&self, context: Option<&str>) -> Self {
        Self { context: context.map(String::from), ..self.clone() }
    }

    /// The rules, set up to parse this case.
    pub fn normalizer<'r>(&self, rules: &'r Rules) -> Normalizer<'r> {
        let normalizer = rules.options().scripting(self.scripting);
        match &self.context {
            // An allow-list refuses a context that holds raw text. The input is worth a run all the same.
            Some(context) => Some(normalizer.clone().context(context))
                .filter(|in_context| !matches!(in_context.normalize(""), Err(Error::RawTextContext(_))))
                .unwrap_or_else(|| normalizer.context("div")),
            None => normalizer,
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", crate::check::excerpt(&self.input))?;
        if let Some(context) = &self.context {
            write!(f, " --context {context:?}")?;
        }
        if !self.scripting {
            write!(f, " --no-scripting")?;
        }
        write!(f, "  (from {})", self.name)
    }
}

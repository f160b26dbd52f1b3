//! Compiled rules.

use std::fmt;

use normalizer_rules::tables::{MarkerRule, Tables};

#[cfg(feature = "compile")]
use normalizer_rules::compiler::{self, Compiled, RulesError};

/// A compiled rules file: one of the [`presets`](crate::presets), the result of [`rules!`](crate::rules!), or one
/// that was compiled at run time.
///
/// It is constant data, so it costs nothing at start-up and threads can share it.
///
/// ```
/// use normalizer::presets::SAFE;
///
/// assert_eq!(SAFE.normalize("<b onclick=x()>Hi<script>x()</script>")?, "<b>Hi</b>");
/// # Ok::<(), normalizer::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Rules {
    pub(crate) tables: Tables,
}

impl Rules {
    #[doc(hidden)]
    pub const fn __from_tables(tables: Tables) -> Self {
        Self { tables }
    }

    /// Whether they have an `allow` line. Such rules are for untrusted input, of which no part may be passed over.
    pub fn has_allow_list(&self) -> bool {
        self.tables.policy.has_allow_list
    }

    /// What tells a template from a page, by the `marker` lines. Normalizing itself ignores them.
    ///
    /// ```
    /// use normalizer::{Marker, presets::HTML5};
    ///
    /// assert!(HTML5.markers().any(|marker| marker == Marker::Delimited { open: "{%", close: "%}" }));
    /// ```
    pub fn markers(&self) -> impl Iterator<Item = Marker<'_>> {
        let text = |text| self.tables.str(text);
        self.tables.markers.iter().map(move |rule| match *rule {
            MarkerRule::Delimited(open, close) => Marker::Delimited { open: text(open), close: text(close) },
            MarkerRule::FrontMatter(open, close) => {
                Marker::FrontMatter { open: text(open), close: text(close) }
            }
            MarkerRule::AttributePrefix(prefix) => text(prefix)
                .strip_prefix('=')
                .map_or(Marker::AttributePrefix(text(prefix)), Marker::ValuePrefix),
        })
    }
}

/// A sign that a file is a template. See [`Rules::markers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Marker<'r> {
    /// `marker "{%" "%}"`: a template engine replaces this, wherever it stands.
    Delimited {
        /// What it begins with.
        open: &'r str,
        /// What it ends with.
        close: &'r str,
    },
    /// `marker "---" "---" first`: a block at the very start of a file.
    FrontMatter {
        /// Its first line.
        open: &'r str,
        /// Its last line.
        close: &'r str,
    },
    /// `marker attributes "v-"`: a framework reads the attributes whose names begin so.
    AttributePrefix(&'r str),
    /// `marker attributes "={"`: a framework reads the attributes whose source goes on so after the `=`.
    ValuePrefix(&'r str),
}

/// With the feature `compile`: the compiler that [`rules!`](crate::rules!) uses, at run time.
#[cfg(feature = "compile")]
impl Rules {
    /// Compiles a rules file.
    ///
    /// # Errors
    /// If it, or a file that it extends, cannot be read or has mistakes.
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self, RulesError> {
        compiler::compile_file(path.as_ref()).map(Self::from)
    }

    /// Compiles rules from a string. `name` stands for its path, in messages and for `extends "./…"`.
    ///
    /// Such a line reads the disk, and a message may quote what it read. For rules that others wrote, use
    /// [`Self::from_memory`].
    ///
    /// ```
    /// let rules = normalizer::Rules::from_source("plain.rules", "extends safe\nunwrap b")?;
    /// assert_eq!(rules.normalize("<b>a</b><i>b")?, "a<i>b</i>");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If it has mistakes.
    pub fn from_source(name: &str, text: &str) -> Result<Self, RulesError> {
        compiler::compile_source(name, text).map(Self::from)
    }

    /// Compiles rules from a string, and never reads a file: for rules that users send, and for WebAssembly.
    ///
    /// `extends NAME` finds the shipped files. `extends "./…"` finds only the paths and texts in `bases`, as if they
    /// and `name` were files on a disk.
    ///
    /// ```
    /// use normalizer::Rules;
    ///
    /// let house = [("house.rules", "extends safe\nunwrap b")];
    /// let rules = Rules::from_memory("blog.rules", r#"extends "./house.rules""#, &house)?;
    /// assert_eq!(rules.normalize("<b>a</b><i>b")?, "a<i>b</i>");
    ///
    /// assert!(Rules::from_memory("blog.rules", r#"extends "./house.rules""#, &[]).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the rules have mistakes, or extend a path that is not in `bases`.
    pub fn from_memory(name: &str, text: &str, bases: &[(&str, &str)]) -> Result<Self, RulesError> {
        compiler::compile_in_memory(name, text, bases).map(Self::from)
    }
}

#[cfg(feature = "compile")]
#[doc(hidden)]
impl From<Compiled> for Rules {
    fn from(compiled: Compiled) -> Self {
        Self { tables: compiled.tables }
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (states, constraints) = (self.tables.machine.states.len(), self.tables.policy.lines.len());
        f.debug_struct("Rules")
            .field("states", &states)
            .field("constraints", &constraints)
            .finish_non_exhaustive()
    }
}

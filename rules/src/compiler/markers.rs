//! The `marker` lines, which tell a template from a page.

use super::Compiler;
use super::diagnostics::Problem;
use super::syntax::{Form, Word};
use crate::tables::{MarkerRule, Str};

impl Compiler<'_> {
    /// A file's markers before those of the file that it extends.
    pub(super) fn markers(&mut self) -> Vec<MarkerRule> {
        let mut markers = Vec::new();
        for statement in self.statements() {
            match &statement.form {
                Form::Marker { open, close, is_first } => {
                    let rule = if *is_first { MarkerRule::FrontMatter } else { MarkerRule::Delimited };
                    markers.push(rule(self.delimiter(open), self.delimiter(close)));
                }
                Form::MarkedAttributes(prefixes) => {
                    markers.extend(
                        prefixes.iter().map(|word| MarkerRule::AttributePrefix(self.delimiter(word))),
                    );
                }
                _ => {}
            }
        }
        markers
    }

    fn delimiter(&mut self, word: &Word) -> Str {
        if word.text.is_empty() {
            self.report(Problem::new(word.span, "an empty marker would be found everywhere"));
        }
        self.pool.string(&word.text)
    }
}

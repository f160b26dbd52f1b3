//! `warn` and `attributes of`, which give findings and change no output.

use super::Builder;
use crate::compiler::syntax::{Form, NameList};
use crate::tables::{KnownAttributes, Selector, Warning, Warnings};

impl Builder<'_, '_> {
    pub(super) fn warnings(&mut self) -> Warnings {
        let (mut lines, mut known) = (Vec::new(), Vec::new());
        for statement in self.compiler.statements() {
            match &statement.form {
                Form::Warn { list, unless_child, text, code } => lines.push(Warning {
                    on: self.listed(list),
                    unless_child: unless_child.as_ref().map(|list| self.listed(list)).unwrap_or_default(),
                    sentence: self.compiler.pool.sentence(code.as_deref().unwrap_or("warning"), &text.text),
                    origin: self.compiler.origin(statement.span),
                }),
                Form::KnownAttributes { list, names } => {
                    let names = Vec::from_iter(names.iter().map(|name| name.text.to_ascii_lowercase()));
                    known.push(KnownAttributes {
                        on: self.listed(list),
                        names: self.compiler.pool.string(&names.join(" ")),
                        origin: self.compiler.origin(statement.span),
                    });
                }
                _ => {}
            }
        }
        Warnings { lines: lines.into(), known: known.into() }
    }

    fn listed(&mut self, list: &NameList) -> Selector {
        let selection = self.compiler.select(list);
        self.selector(&selection)
    }
}

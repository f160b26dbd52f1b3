//! What the guards of rules mean.

use super::Guard;
use super::actions::this;
use super::lower::Lowering;
use crate::compiler::diagnostics::{Problem, Span};
use crate::compiler::kinds::Kinds;
use crate::compiler::syntax::{self, NameList, Word};
use crate::tables::{Target, Test, status};

/// Each guard, and how it is written.
const GUARDS: [(&str, &str); 7] = [
    ("open", "`open LIST`, `open this` or `open foreign this`, then perhaps `until LIST`"),
    ("current", "`current LIST` or `current this`"),
    ("this", "`this LIST`"),
    ("active", "`active this`"),
    ("pointed", "`pointed NAME`"),
    ("blank", "`blank`"),
    ("double_escaped", "`double_escaped`"),
];

impl Lowering<'_, '_> {
    pub(super) fn guard(&mut self, guard: &syntax::Guard) -> Guard {
        match guard {
            syntax::Guard::Any(guards) => Guard::Any(guards.iter().map(|guard| self.guard(guard)).collect()),
            syntax::Guard::All(guards) => Guard::All(guards.iter().map(|guard| self.guard(guard)).collect()),
            syntax::Guard::Not(guard) => Guard::Not(Box::new(self.guard(guard))),
            syntax::Guard::Attribute(attribute) => {
                let tests = self.compiler.pool.tests(attribute).into_iter();
                Guard::Any(tests.map(|test| Guard::Test(Test::HasAttribute(test))).collect())
            }
            syntax::Guard::Fact { span, verb, list, until } => {
                self.fact(*span, verb, list.as_ref(), until.as_ref()).unwrap_or(Guard::Known(false))
            }
        }
    }

    fn fact(
        &mut self,
        span: Span,
        verb: &Word,
        list: Option<&NameList>,
        until: Option<&NameList>,
    ) -> Option<Guard> {
        let target = list.and_then(this);
        let test = match (verb.text.as_str(), list, until) {
            ("open", Some(list), until) => {
                let until = until.map_or(Kinds::NONE, |until| self.compiler.kinds(until));
                match target {
                    Some(target) => Test::IsOpen { target, until: self.compiler.pool.set(until) },
                    None => {
                        let open = self.compiler.kinds(list);
                        Test::Status(self.stack_test(open, until, span))
                    }
                }
            }
            ("current", Some(_), None) if target == Some(Target::This) => Test::IsCurrent,
            ("current", Some(list), None) => {
                let current = self.compiler.kinds(list);
                Test::Status(self.current(current, span))
            }
            ("this", Some(list), None) => {
                let names = self.compiler.kinds(list);
                return Some(Guard::This(self.compiler.pool.set(names)));
            }
            ("active", Some(_), None) if target == Some(Target::This) => Test::IsActive,
            ("pointed", Some(list), None) if list.items.len() == 1 => {
                Test::IsPointed(self.compiler.element(&list.items[0])?)
            }
            ("blank", None, None) => Test::Status(status::BLANK.trailing_zeros() as u8),
            ("double_escaped", None, None) => Test::IsDoubleEscaped,
            (flag, None, None) if self.flags.contains_key(flag) => Test::Status(self.flags[flag]),
            (name, ..) => {
                let known = GUARDS.iter().map(|(name, _)| *name).chain(self.flags.keys().map(String::as_str));
                self.report(match GUARDS.iter().find(|(known, _)| *known == name) {
                    Some((_, form)) => Problem::new(span, format!("this guard is written {form}")),
                    None => Problem::new(verb.span, format!("unknown guard or flag `{name}`"))
                        .help(format!("the guards are {}", GUARDS.map(|(name, _)| name).join(", ")))
                        .suggest(name, known),
                });
                return None;
            }
        };
        Some(Guard::Test(test))
    }

    /// The bit that says that the current element is one of these.
    pub(super) fn current(&mut self, kinds: Kinds, span: Span) -> u8 {
        self.stack_test(kinds, self.compiler.vocabulary.all().collect(), span)
    }
}

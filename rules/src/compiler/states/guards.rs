//! What the guards of rules mean.

use super::actions::this;
use super::guard_table::{Guard, GuardId};
use super::lower::Lowering;
use crate::compiler::diagnostics::{Problem, Span};
use crate::compiler::kinds::Kinds;
use crate::compiler::syntax::{self, NameList, Word};
use crate::compiler::vocabulary::namespace;
use crate::tables::{Kind, Status, Target, Test};

/// Each guard, and how it is written.
const GUARDS: [(&str, &str); 8] = [
    ("open", "`open LIST`, `open this` or `open foreign this`, then perhaps `until LIST`"),
    ("current", "`current LIST` or `current this`"),
    ("this", "`this LIST`"),
    ("active", "`active this`"),
    ("pointed", "`pointed NAME`"),
    ("declared", "`declared html`, `declared svg` or `declared math`"),
    ("blank", "`blank`"),
    ("double_escaped", "`double_escaped`"),
];

impl Lowering<'_, '_> {
    /// A procedure's guards are lowered once, however often it is inlined.
    pub(super) fn guard(&mut self, guard: &syntax::Guard) -> GuardId {
        if let Some(&known) = self.lowered_guards.get(&std::ptr::from_ref(guard)) {
            return known;
        }
        let lowered = self.guard_part(guard);
        self.lowered_guards.insert(guard, lowered);
        lowered
    }

    fn guard_part(&mut self, guard: &syntax::Guard) -> GuardId {
        match guard {
            syntax::Guard::Any(parts) | syntax::Guard::All(parts) => {
                let parts = parts.iter().map(|part| self.guard_part(part)).collect();
                self.guards.join(matches!(guard, syntax::Guard::Any(_)), parts)
            }
            syntax::Guard::Not(inner) => {
                let inner = self.guard_part(inner);
                self.guards.not(inner)
            }
            syntax::Guard::Attribute(attribute) => {
                let tests = self.compiler.pool.tests(attribute).into_iter();
                let parts =
                    tests.map(|test| self.guards.add(Guard::Test(Test::HasAttribute(test)))).collect();
                self.guards.join(true, parts)
            }
            syntax::Guard::Fact { span, verb, list, until } => {
                let fact = self.fact(*span, verb, list.as_ref(), until.as_ref());
                fact.map_or(GuardId::FALSE, |fact| self.guards.add(fact))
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
                        return Some(Guard::Stack(self.stack_tests.number(open, until, span.file)));
                    }
                }
            }
            ("current", Some(_), None) if target == Some(Target::This) => Test::IsCurrent,
            ("current", Some(list), None) => {
                let current = self.compiler.kinds(list);
                return Some(Guard::Stack(self.current(current, span)));
            }
            ("this", Some(list), None) => {
                let names = self.compiler.kinds(list);
                return Some(Guard::This(self.compiler.pool.set(names)));
            }
            ("active", Some(_), None) if target == Some(Target::This) => Test::IsActive,
            ("pointed", Some(list), None) if list.items.len() == 1 => {
                Test::IsPointed(self.compiler.element(&list.items[0])?)
            }
            ("declared", Some(list), None)
                if let [item] = &list.items[..]
                    && let Some(namespace) = item.plain().and_then(namespace) =>
            {
                Test::IsDeclared(namespace)
            }
            ("blank", None, None) => Test::StatusBit(Status::BLANK.number()),
            ("double_escaped", None, None) => Test::IsDoubleEscaped,
            (_, None, None) if let Some(bit) = self.flags.bit(self.compiler, verb) => Test::StatusBit(bit),
            (name, ..) => {
                match GUARDS.iter().find(|(known, _)| *known == name) {
                    Some((_, form)) => {
                        self.report(Problem::new(span, format!("this guard is written {form}")))
                    }
                    None => {
                        let problem = Problem::new(verb.span, format!("unknown guard or flag `{name}`"))
                            .help(format!("the guards are {}", GUARDS.map(|(name, _)| name).join(", ")));
                        let known = GUARDS.iter().map(|(name, _)| *name).chain(self.flags.names());
                        self.compiler.problems.push_unknown(problem, name, known);
                    }
                }
                return None;
            }
        };
        Some(Guard::Test(test))
    }

    /// The number of the stack test that says that the current element is one of these.
    pub(super) fn current(&mut self, kinds: Kinds, span: Span) -> usize {
        let nodes = Kinds::from_iter([Kind::DOCUMENT, Kind::TEXT, Kind::COMMENT]);
        self.stack_tests.number(kinds, self.compiler.vocabulary.elements() | nodes, span.file)
    }
}

//! What the actions of rules mean. Procedures are inlined here.

use super::Step;
use super::flag;
use super::lower::{Lowering, Meaning};
use crate::compiler::diagnostics::Problem;
use crate::compiler::syntax::{Action, Command, Item, NameList, Word};
use crate::compiler::vocabulary::root_of;
use crate::tables::{Kind, Mode, Namespace, Op, Status, Target};

/// Of branches within branches, through procedures and `else if` too.
const MAX_DEPTH: usize = 64;
/// These count a procedure each time that it is inlined.
const MAX_COMMANDS: usize = 20_000;
const MAX_BRANCHES: usize = 2_000_000;

/// The actions that take nothing.
const PLAIN: [(&str, Op); 17] = [
    ("ignore", Op::Done),
    ("put", Op::Put),
    ("open", Op::Open(Target::This)),
    ("leaf", Op::Leaf(Target::This)),
    ("pop", Op::Pop),
    ("reset", Op::Reset),
    ("return", Op::Return),
    ("again", Op::Again),
    ("point", Op::Point),
    ("marker", Op::Marker),
    ("clear_to_marker", Op::ClearMarker),
    ("remember", Op::Remember),
    ("forget", Op::Forget),
    ("reconstruct", Op::Reconstruct),
    ("adopt", Op::Adopt),
    ("foster", Op::Foster),
    ("discard", Op::Discard),
];

/// The actions that take something, and how each is written.
const FORMS: [(&str, &str); 22] = [
    ("put", "`put`, `put collapsed`, `put in NAME` or `put in document`"),
    ("write", "`write \"text\"`"),
    ("open", "`open`, `open NAME`, `open svg|this` or `open foreign this`"),
    ("leaf", "`leaf`, `leaf NAME`, `leaf svg|this` or `leaf foreign this`"),
    ("pop", "`pop`, `pop while LIST` or `pop until LIST`"),
    ("close", "`close LIST`, `close this` or `close foreign this`"),
    ("remove", "`remove this`"),
    ("gather", "`gather attributes`"),
    ("merge", "`merge into NAME`"),
    ("root", "`root NAME`"),
    ("become", "`become NAME`"),
    ("goto", "`goto STATE`"),
    ("enter", "`enter STATE`"),
    ("call", "`call STATE`"),
    ("within", "`within STATE`"),
    ("using", "`using STATE` or `using current state`"),
    ("set", "`set FLAG`"),
    ("unset", "`unset FLAG`"),
    ("hold", "`hold while FLAG`"),
    ("tokenize", "`tokenize` and one of `rcdata`, `rawtext`, `script`, `plaintext`, `cdata`, `xml_script`"),
    ("skip", "`skip newline`"),
    ("report", "`report \"sentence\"`"),
];

const MODES: [(&str, Mode); 6] = [
    ("rcdata", Mode::Rcdata),
    ("rawtext", Mode::Rawtext),
    ("script", Mode::ScriptData),
    ("plaintext", Mode::Plaintext),
    ("cdata", Mode::CdataSection),
    ("xml_script", Mode::XmlScript),
];

/// Reads `this`, `foreign this`, `svg|this` and `math|this`.
pub fn this(list: &NameList) -> Option<Target> {
    match list.items.as_slice() {
        [item] if item.plain() == Some("this") => Some(Target::This),
        [item] if item.name.text == "this" => root_of(&item.namespace.as_ref()?.text).map(Target::ThisIn),
        [first, second] if (first.plain(), second.plain()) == (Some("foreign"), Some("this")) => {
            Some(Target::ThisForeign)
        }
        _ => None,
    }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn block(&mut self, actions: &'a [Action], depth: usize) -> Box<[Step]> {
        let mut steps = Vec::new();
        self.actions(actions, depth, &mut steps);
        steps.into()
    }

    fn actions(&mut self, actions: &'a [Action], depth: usize, steps: &mut Vec<Step>) {
        for action in actions {
            match action {
                Action::Command(command) => self.command(command, depth, steps),
                Action::Branch(arms, otherwise) => {
                    let depth = depth + arms.len();
                    self.branches += arms.len();
                    let mut rest = self.block(otherwise, depth);
                    for (guard, then) in arms.iter().take(MAX_DEPTH + 1).rev() {
                        rest =
                            [Step::If(self.guard(guard), self.origin, self.block(then, depth), rest)].into();
                    }
                    steps.extend(rest);
                }
            }
        }
    }

    fn command(&mut self, command: &'a Command, depth: usize, steps: &mut Vec<Step>) {
        if self.commands > MAX_COMMANDS {
            return;
        }
        self.commands += 1;
        if self.branches > MAX_BRANCHES {
            self.commands = usize::MAX;
            let message = format!("with procedures inlined, the branches pass the limit of {MAX_BRANCHES}");
            return self.report(Problem::new(command.span, message));
        }
        if depth > MAX_DEPTH || self.commands > MAX_COMMANDS {
            let message = format!(
                "the actions pass the limit of {MAX_COMMANDS} in all or {MAX_DEPTH} levels of nesting"
            );
            return self.report(Problem::new(command.span, message));
        }
        let known = self.lowered_commands.get(&std::ptr::from_ref(command)).copied();
        let meaning = known.unwrap_or_else(|| self.meaning(command));
        self.lowered_commands.insert(command, meaning);
        match meaning {
            Some(Meaning::Do(op)) => steps.push(Step::Do(op, self.origin)),
            Some(Meaning::Using(state)) => steps.push(Step::Using(state)),
            Some(Meaning::Inline(body)) if self.calls.iter().any(|&call| std::ptr::eq(call, body)) => {
                self.lowered_commands.insert(command, None);
                let name = &command.verb;
                self.report(Problem::new(name.span, format!("`{}` calls itself, in a cycle", name.text)));
            }
            Some(Meaning::Inline(body)) => {
                self.calls.push(body);
                self.actions(body, depth + 1, steps);
                self.calls.pop();
            }
            None => {}
        }
    }

    fn meaning(&mut self, command: &Command) -> Option<Meaning<'a>> {
        let verb = command.verb.text.as_str();
        let items = command.list.as_ref().map_or(&[][..], |list| &list.items);
        if items.is_empty() && !command.until && command.text.is_none() {
            if let Some(&(_, op)) = PLAIN.iter().find(|(name, _)| *name == verb) {
                return Some(Meaning::Do(op));
            }
            if let Some(body) = self.procedures.get(verb) {
                return Some(Meaning::Inline(body));
            }
        }
        if let ("using", [state]) = (verb, items) {
            return self.state(&state.name).map(Meaning::Using);
        }
        self.op(command, items).map(Meaning::Do)
    }

    fn op(&mut self, command: &Command, items: &[Item]) -> Option<Op> {
        let (verb, list) = (command.verb.text.as_str(), command.list.as_ref());
        let target = list.and_then(this);
        let first = items.first().and_then(Item::plain);
        let (written, code) = (command.text.as_ref().map_or("", |text| &text.text), command.code.as_deref());
        if verb == "report" && items.is_empty() && !command.until && !written.is_empty() {
            return Some(Op::Report(self.compiler.pool.sentence(code.unwrap_or("parse-error"), written)));
        }
        let text = self.compiler.pool.string(written);
        Some(match (verb, items) {
            _ if code.is_some() => return self.misused(command),
            ("pop", [_, ..]) if command.until => {
                let kinds = self.compiler.kinds(list?);
                let (set, test) = (self.compiler.pool.set(kinds), self.current(kinds, command.span));
                self.stack_tests.nothing_to_pop.insert(set, test);
                Op::PopUntil { set, with: text }
            }
            _ if command.until => return self.misused(command),
            ("close", [_, ..]) => match target {
                Some(target) => Op::Close { target, with: text },
                None => {
                    let kinds = self.compiler.kinds(list?);
                    Op::Close { target: Target::AnyOf(self.compiler.pool.set(kinds)), with: text }
                }
            },
            ("write", []) if !text.is_empty() => Op::Write(text),
            _ if command.text.is_some() => return self.misused(command),
            ("put", [_]) if first == Some("collapsed") => Op::PutCollapsed,
            ("put", [_, place]) if first == Some("in") && place.plain() == Some("document") => {
                Op::PutIn(Kind::DOCUMENT)
            }
            ("put", [_, place]) if first == Some("in") => Op::PutIn(self.compiler.element(place)?),
            ("open", _) if target.is_some() => Op::Open(target?),
            ("leaf", _) if target.is_some() => Op::Leaf(target?),
            ("remove", _) if target == Some(Target::This) => Op::Remove(Target::This),
            ("open", [name]) => Op::Open(Target::Named(self.compiler.element(name)?)),
            ("leaf", [name]) => Op::Leaf(Target::Named(self.compiler.element(name)?)),
            ("pop", [_, rest @ ..]) if first == Some("while") && !rest.is_empty() => {
                let kinds = self.compiler.kinds(&NameList { span: list?.span, items: rest.to_vec() });
                Op::PopWhile(self.compiler.pool.set(kinds))
            }
            ("gather", [_]) if first == Some("attributes") => Op::Gather,
            ("merge", [_, name]) if first == Some("into") => Op::Merge(self.compiler.element(name)?),
            ("root", [name]) => Op::Root(self.compiler.element(name)?),
            ("become", [name]) => {
                let kind = self.compiler.element(name)?;
                Op::Become(self.compiler.vocabulary.twin(kind, Namespace::Html))
            }
            ("goto", [state]) => Op::Goto(self.state(&state.name)?),
            ("enter", [state]) => Op::Enter(self.state(&state.name)?),
            ("call", [state]) => Op::Call(self.state(&state.name)?),
            ("within", [state]) => Op::Within(self.state(&state.name)?),
            ("using", [_, last]) if (first, last.plain()) == (Some("current"), Some("state")) => {
                Op::UsingMode
            }
            ("set", [name]) => Op::Raise(self.own_flag(&name.name)?),
            ("unset", [name]) => Op::Lower(self.own_flag(&name.name)?),
            ("hold", [_, name]) if first == Some("while") => Op::HoldWhile(self.own_flag(&name.name)?),
            ("skip", [_]) if first == Some("newline") => Op::SkipNewline,
            ("tokenize", [_]) => match MODES.iter().find(|(name, _)| Some(*name) == first) {
                Some(&(_, mode)) => Op::Tokenize(mode),
                None => return self.misused(command),
            },
            _ => return self.misused(command),
        })
    }

    fn own_flag(&mut self, name: &Word) -> Option<u8> {
        let bit = flag(self.compiler, &self.flags, name)?;
        if u32::from(bit) < Status::FIRST_FREE {
            self.report(Problem::new(name.span, format!("rules can test `{}` but not change it", name.text)));
        }
        Some(bit)
    }

    fn misused(&mut self, command: &Command) -> Option<Op> {
        let verb = command.verb.text.as_str();
        let plain = PLAIN.map(|(name, _)| name);
        if let Some((_, form)) = FORMS.iter().find(|(name, _)| *name == verb) {
            self.report(Problem::new(command.span, format!("this action is written {form}")));
        } else if plain.contains(&verb) || self.procedures.contains_key(verb) {
            let problem = Problem::new(command.span, format!("`{verb}` takes nothing after it"));
            self.report(problem.help("separate actions with `;`"));
        } else {
            let problem = Problem::new(command.verb.span, format!("unknown action `{verb}`"));
            let known =
                plain.into_iter().chain(FORMS.map(|(name, _)| name)).chain(self.procedures.keys().copied());
            self.compiler.problems.push_unknown(problem, verb, known);
        }
        None
    }
}

//! What the repairs after `else` mean.

use super::Builder;
use crate::compiler::diagnostics::Problem;
use crate::compiler::pool::append;
use crate::compiler::syntax::RepairCall;
use crate::tables::{Kind, MAX_REPAIRS, Repair};

/// Each repair, and how it is written.
const REPAIRS: [(&str, &str); 11] = [
    ("wrap", "`wrap NAME…`"),
    ("join", "`join NAME`"),
    ("split", "`split`"),
    ("break", "`break`"),
    ("invert", "`invert`"),
    ("move", "`move to NAME…`"),
    ("unwrap", "`unwrap`"),
    ("drop", "`drop`"),
    ("escape", "`escape`"),
    ("rename", "`rename NAME`"),
    ("replace", "`replace with \"before\" \"after\"`"),
];

impl Builder<'_, '_> {
    pub(super) fn repair_list(&mut self, calls: &[RepairCall]) -> Vec<Repair> {
        calls.iter().filter_map(|call| self.repair(call)).collect()
    }

    fn repair(&mut self, call: &RepairCall) -> Option<Repair> {
        let verb = call.verb.text.as_str();
        let Some((_, form)) = REPAIRS.iter().find(|(name, _)| *name == verb) else {
            let problem = Problem::new(call.verb.span, format!("unknown repair `{verb}`"))
                .help(format!("the repairs are {}", REPAIRS.map(|(name, _)| name).join(", ")));
            self.compiler.report(problem.suggest(verb, REPAIRS.map(|(name, _)| name)));
            return None;
        };
        let names: Vec<Option<Kind>> = call.names.iter().map(|name| self.compiler.element(name)).collect();
        let names: Vec<Kind> = names.into_iter().collect::<Option<_>>()?;
        Some(match (verb, names.as_slice(), call.texts.as_slice()) {
            ("wrap", [_, ..], []) if names.len() > MAX_REPAIRS => {
                self.compiler.report(Problem::new(
                    call.span,
                    format!("more wrappers than the limit of {MAX_REPAIRS}"),
                ));
                return None;
            }
            ("wrap", [_, ..], []) => Repair::Wrap(append(&mut self.repair_kinds, names)),
            ("move", [_, ..], []) => Repair::Move(append(&mut self.repair_kinds, names)),
            ("join", &[kind], []) => Repair::Join(kind),
            ("rename", &[kind], []) => Repair::Rename(kind),
            ("split", [], []) => Repair::Split,
            ("break", [], []) => Repair::Break,
            ("invert", [], []) => Repair::Invert,
            ("unwrap", [], []) => Repair::Unwrap,
            ("drop", [], []) => Repair::Drop,
            ("escape", [], []) => Repair::Escape,
            ("replace", [], [before, after]) => Repair::Replace {
                before: self.compiler.pool.string(&before.text),
                after: self.compiler.pool.string(&after.text),
            },
            _ => {
                self.compiler.report(Problem::new(call.span, format!("this repair is written {form}")));
                return None;
            }
        })
    }
}

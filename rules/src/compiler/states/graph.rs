//! The states and their transitions, for Graphviz.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::{State, Step, walk};
use crate::compiler::Compiler;
use crate::tables::{Op, StateId};

const LABEL_WIDTH: usize = 28;
const LABEL_LINES: usize = 4;

#[derive(Debug)]
pub struct Graph {
    states: Vec<String>,
    initial: StateId,
    /// From, to and line style, with the patterns of the rules that go that way.
    edges: BTreeMap<(usize, usize, &'static str), Vec<Arc<str>>>,
}

impl Graph {
    pub(super) fn of(compiler: &Compiler<'_>, states: &[State], initial: StateId) -> Self {
        let mut edges: BTreeMap<_, Vec<Arc<str>>> = BTreeMap::new();
        for (from, state) in states.iter().enumerate() {
            if let Some(base) = state.base {
                edges.entry((from, usize::from(base.0), "dotted")).or_default().push("extends".into());
            }
            for rule in &state.rules {
                let mut ways = BTreeSet::new();
                walk(&rule.body, &mut |step| {
                    ways.extend(match *step {
                        Step::Do(Op::Goto(to) | Op::Enter(to) | Op::Within(to), _) => Some((to.0, "solid")),
                        Step::Do(Op::Call(to), _) => Some((to.0, "dashed")),
                        Step::Using(to) => Some((to.0, "dotted")),
                        _ => None,
                    });
                });
                let label = Arc::from(compiler.source(rule.span));
                for (to, style) in ways {
                    let labels = edges.entry((from, usize::from(to), style)).or_default();
                    if labels.last() != Some(&label) {
                        labels.push(Arc::clone(&label));
                    }
                }
            }
        }
        Self { states: states.iter().map(|state| state.name.clone()).collect(), initial, edges }
    }
}

/// Text for a DOT string, in which `\` and `&` have meanings.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
}

fn shorten(label: &str) -> String {
    match label.char_indices().nth(LABEL_WIDTH) {
        Some((end, _)) => format!("{}…", &label[..end]),
        None => label.to_owned(),
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "// solid: goto, enter, within; dashed: call; dotted: using, extends")?;
        writeln!(f, "digraph states {{")?;
        writeln!(f, "  node [shape=box, style=rounded, fontname=\"Helvetica\"];")?;
        writeln!(f, "  edge [fontname=\"Helvetica\", fontsize=10];")?;
        for (index, name) in self.states.iter().enumerate() {
            let mark = if index == usize::from(self.initial.0) { " [peripheries=2]" } else { "" };
            writeln!(f, "  \"{}\"{mark};", escape(name))?;
        }
        for ((from, to, style), labels) in &self.edges {
            let mut lines: Vec<String> =
                labels.iter().take(LABEL_LINES).map(|label| escape(&shorten(label))).collect();
            lines.extend((labels.len() > LABEL_LINES).then(|| "…".to_owned()));
            let (from, to) = (escape(&self.states[*from]), escape(&self.states[*to]));
            writeln!(f, "  \"{from}\" -> \"{to}\" [style={style}, label=\"{}\"];", lines.join("\\n"))?;
        }
        writeln!(f, "}}")
    }
}

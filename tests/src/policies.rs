//! Rules paired with their oracle, and the properties that their output must have.

use std::sync::LazyLock;

use normalizer::Rules;
use normalizer::presets::{self, WHATWG};

use crate::check::{Verdict, same};
use crate::oracle::Oracle;
use crate::{Case, events, project, shared};

/// Rules that promise stable output.
pub struct Policy {
    /// The preset's name, or the stem of the recipe's file.
    pub name: String,
    /// The compiled rules.
    pub rules: &'static Rules,
    /// The independent reading of them.
    pub oracle: Oracle,
    /// The parser without the constraints, if the policy changes its categories.
    parser: Option<Rules>,
    /// False if the policy takes elements out of those categories, so that only its own parser reads it back.
    is_standard: bool,
}

/// `html5`, `strict` and `safe`.
pub fn shipped() -> &'static [Policy] {
    static SHIPPED: LazyLock<[Policy; 3]> = LazyLock::new(|| {
        ["html5", "strict", "safe"].map(|name| Policy {
            name: name.into(),
            rules: presets::named(name).unwrap(),
            oracle: Oracle::read(&format!("extends {name}")),
            parser: None,
            is_standard: true,
        })
    });
    &*SHIPPED
}

/// The files in `examples/recipes`.
pub fn recipes() -> &'static [Policy] {
    static RECIPES: LazyLock<Vec<Policy>> = LazyLock::new(|| {
        let recipe = |path: std::path::PathBuf| {
            let (name, source) =
                (path.file_stem().unwrap().to_string_lossy(), std::fs::read_to_string(&path).unwrap());
            Policy::compile(&name, &source).unwrap_or_else(|error| panic!("{error}"))
        };
        shared::files(&project("examples/recipes"), "rules").into_iter().map(recipe).collect()
    });
    &RECIPES
}

/// The shipped policy or recipe of that name.
pub fn named(name: &str) -> &'static Policy {
    let mut all = shipped().iter().chain(std::iter::once_with(recipes).flatten());
    all.find(|policy| policy.name == name).unwrap_or_else(|| panic!("no policy is named {name}"))
}

impl Policy {
    /// Compiles a policy, which then lives as long as the program.
    pub fn compile(name: &str, source: &str) -> Result<Self, normalizer::RulesError> {
        let rules = Box::leak(Box::new(Rules::from_source(&format!("{name}.rules"), source)?));
        let edits_parser = |line: &&str| {
            ["@void ", "@block ", "@formatting ", "@heading "].iter().any(|category| {
                line.strip_prefix(category)
                    .is_some_and(|rest| matches!(rest.trim().get(..2), Some("+=" | "-=")))
            })
        };
        let changes = Vec::from_iter(source.lines().filter(edits_parser)).join("\n");
        let parser =
            (!changes.is_empty()).then(|| Rules::from_source(name, &format!("extends whatwg\n{changes}")));
        let (oracle, is_standard) = (Oracle::read(source), !changes.contains("-="));
        Ok(Self { name: name.into(), rules, oracle, parser: parser.transpose()?, is_standard })
    }

    /// The case as this policy parses it: a policy for fragments brings its own context.
    pub fn adapt(&self, case: &Case) -> Case {
        case.with_context(self.oracle.context.as_deref().or(case.context.as_deref()))
    }

    /// The rules that build the tree which the constraints then repair.
    pub fn parser(&self) -> &Rules {
        self.parser.as_ref().unwrap_or(&WHATWG)
    }

    /// The output parses back to the tree of the events, is a fixed point, satisfies the oracle,
    /// and has the input's visible text.
    pub fn holds(&self, case: &Case) -> Verdict {
        let case = &self.adapt(case);
        let normalizer = case.normalizer(self.rules);
        let output = case.with_input(normalizer.normalize(&case.input)?);
        let parsed = events::tree(if self.is_standard { &WHATWG } else { self.parser() }, &output)?;
        let described = events::tree(self.rules, case)?;
        let verdict = || {
            if parsed != described {
                same("the output's tree", &described.dump(), &parsed.dump())?;
            }
            same("a second pass", &output.input, &normalizer.normalize(&output.input)?)?;
            self.oracle.judge_text(&events::tree(self.parser(), case)?, &parsed)?;
            self.oracle.judge_for(&parsed, case)
        };
        verdict().map_err(|fault| {
            format!("{}\n    output   {}", fault.0, crate::check::excerpt(&output.input)).into()
        })
    }
}

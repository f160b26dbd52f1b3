//! `keeps`, `schemes`, `set` and the lines that say where URLs are, sorted by the attribute that they are about.

use std::collections::BTreeMap;

use super::Builder;
use super::allow_list::AllowList;
use crate::compiler::diagnostics::Span;
use crate::compiler::kinds::{Kinds, Selection};
use crate::compiler::pool::append;
use crate::compiler::syntax::{Form, NameList, Statement, Word};
use crate::tables::{
    Assignment, AttributeLine, AttributeName, AttributeRules, Condition, Effect, Elements, Part, Schemes,
    Str, Traits, name_bit, pack,
};

/// A plain value is stored again for each name that it is given to, so a long one does not count as plain.
const MAX_PLAIN_VALUE: usize = 128;

/// The group of names that the runtime searches for a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    /// The whole names with this `attribute_bit`.
    Whole(u8),
    /// The prefixes of this length.
    Prefixes(usize),
}

impl Group {
    fn of(name: &str) -> Self {
        name.strip_suffix('*')
            .map_or_else(|| Self::Whole(name_bit(name)), |prefix| Self::Prefixes(prefix.len()))
    }
}

/// What the lines read so far have said.
#[derive(Default)]
struct Gathered {
    /// By group, then by the name's length and the name, without its `*`.
    lines: BTreeMap<(Group, usize, String), Vec<AttributeLine>>,
    line_count: u32,
    /// By group: the elements that lose or change an attribute of it, or keep it by a line.
    named: BTreeMap<Group, Kinds>,
    assignments: Vec<Assignment>,
    schemes: Vec<Str>,
    default_schemes: Option<Schemes>,
    /// The elements that a `keeps` line may be about, and the same by the conditions under which one is.
    kept: Kinds,
    filtered: BTreeMap<Vec<Condition>, Kinds>,
    assigned: Kinds,
}

impl Gathered {
    /// `maybe` is the elements that the line may be about.
    fn add(&mut self, name: &Word, on: Elements, maybe: Kinds, effect: Effect) {
        let lower = name.text.to_ascii_lowercase();
        let (group, name) = (Group::of(&lower), lower.trim_end_matches('*'));
        self.line_count += 1;
        let line = AttributeLine { on, effect, rank: self.line_count };
        self.lines.entry((group, name.len(), name.to_owned())).or_default().push(line);
        // The other two effects only bear on an attribute that one of these is about.
        if !matches!(effect, Effect::Unsafe | Effect::Holds(_)) {
            let group = if let Group::Prefixes(_) = group { Group::Prefixes(0) } else { group };
            let named = self.named.entry(group).or_default();
            *named = *named | maybe;
        }
    }
}

impl Builder<'_, '_> {
    pub(super) fn attributes(&mut self, allow_list: Option<&AllowList>) -> AttributeRules {
        let mut gathered = Gathered::default();
        let keeps_prefix = self.compiler.statements().any(|statement| {
            matches!(&statement.form, Form::Keeps { names, .. } if names.iter().any(|name| name.text.ends_with('*')))
        });
        for statement in self.compiler.statements() {
            // Looking unsafe attributes up would cost time, and change nothing, unless a prefix keeps them.
            if keeps_prefix || !matches!(statement.form, Form::UnsafeAttributes(_)) {
                self.gather(statement, &mut gathered);
            }
        }
        let terms = Vec::from_iter(gathered.filtered.iter().map(|(tests, kinds)| (*kinds, tests.clone())));
        let filtered = Selection { terms, effort: 0 };
        self.describe_subjects(&gathered, &filtered, allow_list);
        let mut rules = AttributeRules {
            names: Vec::new().into(),
            whole_names: [Part::default(); _],
            prefixes: Vec::new().into(),
            lines: Vec::new().into(),
            assignments: gathered.assignments.into(),
            filtered: self.elements(&filtered).tested,
            default_schemes: gathered.default_schemes.filter(|_| allow_list.is_some()),
            schemes: gathered.schemes.into(),
        };
        let (mut names, mut lines, mut prefixes) = (Vec::new(), Vec::new(), Vec::new());
        for group in Vec::from_iter(gathered.lines).chunk_by(|a, b| a.0.0 == b.0.0) {
            let members = group.iter().map(|((_, _, name), own)| AttributeName {
                name: self.compiler.pool.string(name),
                word: pack(name.as_bytes()),
                lines: append(&mut lines, own.iter().copied()),
            });
            let members = append(&mut names, members);
            match group[0].0.0 {
                Group::Whole(bit) => rules.whole_names[usize::from(bit)] = members,
                Group::Prefixes(_) => prefixes.push(members),
            }
        }
        AttributeRules { names: names.into(), lines: lines.into(), prefixes: prefixes.into(), ..rules }
    }

    fn gather(&mut self, statement: &Statement, gathered: &mut Gathered) {
        match &statement.form {
            Form::Keeps { list, names } => self.gather_kept(statement.span, list, names, gathered),
            Form::Assign { list, value } => self.gather_assigned(list, &value.text, gathered),
            Form::Schemes { list, schemes } => {
                let schemes = self.schemes(statement.span, schemes, &mut gathered.schemes);
                self.gather_listed(list, Effect::HeldTo(schemes), gathered);
            }
            Form::DefaultSchemes(words) if gathered.default_schemes.is_none() => {
                gathered.default_schemes = Some(self.schemes(statement.span, words, &mut gathered.schemes));
            }
            Form::UrlsOn(form, list) => self.gather_listed(list, Effect::Holds(*form), gathered),
            Form::Urls(form, names) => self.gather_everywhere(names, Effect::Holds(*form), gathered),
            Form::UnsafeAttributes(names) => self.gather_everywhere(names, Effect::Unsafe, gathered),
            _ => {}
        }
    }

    fn gather_kept(&mut self, span: Span, list: &NameList, names: &[Word], gathered: &mut Gathered) {
        let selection = self.compiler.select(list);
        let (on, maybe, origin) = (self.elements(&selection), selection.maybe(), self.compiler.origin(span));
        (maybe - gathered.kept).iter().for_each(|kind| self.subjects[kind.index()].keeps_origin = origin);
        gathered.kept = gathered.kept | maybe;
        for (kinds, conditions) in selection.terms {
            let known = gathered.filtered.entry(conditions).or_default();
            *known = *known | kinds;
        }
        for name in names {
            let effect = if name.text.ends_with('*') { Effect::KeptByPrefix } else { Effect::KeptByName };
            gathered.add(name, on, maybe, effect);
        }
    }

    fn gather_assigned(&mut self, list: &NameList, value: &str, gathered: &mut Gathered) {
        let is_plain =
            value.len() <= MAX_PLAIN_VALUE && !value.contains(['&', '<', '>', '"', '\u{A0}', '\r', '\0']);
        let shared = (!is_plain).then(|| self.compiler.pool.string(value));
        for (selection, word) in self.compiler.attribute_targets(list) {
            self.compiler.expect_whole_name(&word);
            let (on, lower) = (self.elements(&selection), word.text.to_ascii_lowercase());
            let (name, value) = match shared {
                Some(value) => (self.compiler.pool.string(&lower), value),
                None => {
                    let Str(start, end) = self.compiler.pool.string(&format!(" {lower}=\"{value}\""));
                    let name_end = start + 1 + lower.len() as u32;
                    (Str(start + 1, name_end), Str(name_end + 2, end - 1))
                }
            };
            gathered.assignments.push(Assignment { on, name, value, bit: name_bit(&lower), is_plain });
            gathered.assigned = gathered.assigned | selection.maybe();
            gathered.add(&word, on, selection.maybe(), Effect::Assigned);
        }
    }

    /// Takes a line about the attributes in a list's brackets.
    fn gather_listed(&mut self, list: &NameList, effect: Effect, gathered: &mut Gathered) {
        for (selection, name) in self.compiler.attribute_targets(list) {
            gathered.add(&name, self.elements(&selection), selection.maybe(), effect);
        }
    }

    /// Takes a line about attributes of any element.
    fn gather_everywhere(&mut self, names: &[Word], effect: Effect, gathered: &mut Gathered) {
        let all = self.compiler.vocabulary.elements();
        let on = self.elements(&all.into());
        names.iter().for_each(|name| gathered.add(name, on, all, effect));
    }

    /// Notes in each element's subject whether, and for which names, its attributes need a look.
    fn describe_subjects(
        &mut self,
        gathered: &Gathered,
        filtered: &Selection,
        allow_list: Option<&AllowList>,
    ) {
        let elements = self.compiler.vocabulary.elements();
        for (group, kinds) in &gathered.named {
            let bits = if let Group::Whole(bit) = group { 1 << bit } else { u64::MAX };
            kinds.iter().for_each(|kind| self.subjects[kind.index()].named_attributes |= bits);
            self.mark(*kinds & elements, Traits::EDITED);
        }
        self.mark(gathered.kept & elements, Traits::EDITED);
        self.mark(filtered.surely() & elements, Traits::FILTERED);
        self.mark(gathered.assigned & elements, Traits::ASSIGNED);
        if let Some(AllowList { origin, .. }) = allow_list {
            self.mark(elements, Traits::EDITED | Traits::FILTERED);
            (elements - gathered.kept)
                .iter()
                .for_each(|kind| self.subjects[kind.index()].keeps_origin = *origin);
        }
    }

    fn elements(&mut self, selection: &Selection) -> Elements {
        let tested = selection.tested();
        let is_tested = |(kinds, _): &&(Kinds, _)| !(*kinds & tested).is_empty();
        let tested =
            Selection { terms: selection.terms.iter().filter(is_tested).cloned().collect(), effort: 0 };
        Elements { surely: self.compiler.pool.set(selection.surely()), tested: self.selector(&tested) }
    }

    fn schemes(&mut self, span: Span, words: &[Word], table: &mut Vec<Str>) -> Schemes {
        let names = words.iter().map(|word| word.text.trim_end_matches(':').to_ascii_lowercase());
        let (relative, names): (Vec<String>, Vec<String>) = names.partition(|name| name == "relative");
        Schemes {
            names: append(table, names.iter().map(|scheme| self.compiler.pool.string(scheme))),
            relative: !relative.is_empty(),
            origin: self.compiler.origin(span),
        }
    }
}

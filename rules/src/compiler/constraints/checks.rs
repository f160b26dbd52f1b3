//! Policies that cannot be met. One function a check.

use std::collections::{HashMap, HashSet};

use super::{Builder, LineSource};
use crate::compiler::Compiler;
use crate::compiler::diagnostics::Problem;
use crate::tables::{
    BARE, Kind, Node, Obstacle, Outcome, Place, Plan, Probe, Repair, Scopes, Status, Tables,
};

pub(super) fn check_lines(builder: &mut Builder<'_, '_>) {
    let digests = Vec::from_iter(builder.sources.iter().map(|source| source.surely.digest()));
    for index in 0..builder.sources.len() {
        if builder.compiler.is_editable(builder.sources[index].span)
            && let Some(problem) =
                contradiction(builder, &digests, index).or_else(|| meaningless_repair(builder, index))
        {
            builder.compiler.report(problem);
        }
    }
}

fn repairs<'b>(builder: &'b Builder<'_, '_>, index: usize) -> &'b [Repair] {
    let part = builder.lines[index].repairs;
    &builder.repairs[part.0 as usize..part.1 as usize]
}

/// Two lines of one file that cannot both have their way. Across files, the extending one wins.
/// `digests` are of the nodes that each line surely is about: most pairs of lines share none.
fn contradiction(builder: &Builder<'_, '_>, digests: &[u64], index: usize) -> Option<Problem> {
    let line = &builder.sources[index];
    let is_comparable = |source: &LineSource| {
        source.unconditional && !source.is_implied && source.span.file == line.span.file
    };
    if !is_comparable(line) || line.maybe.is_empty() {
        return None;
    }
    let digest = line.maybe.digest();
    (0..index)
        .filter(|&earlier| digests[earlier] & digest != 0 && is_comparable(&builder.sources[earlier]))
        .find_map(|earlier| {
            let fact =
                second_fate(builder, earlier, index).or_else(|| no_parent_left(builder, earlier, index))?;
            let place = builder.compiler.place(builder.sources[earlier].span);
            let problem = Problem::new(line.span, format!("this line contradicts {place}: {fact}"));
            Some(problem.help("remove one, or narrow its list"))
        })
}

/// `drop b`, then `unwrap b`.
fn second_fate(builder: &Builder<'_, '_>, earlier: usize, later: usize) -> Option<String> {
    let [first, second] = [earlier, later].map(|index| &builder.sources[index]);
    let clashes = second.maybe.is_within(first.surely)
        && first.parents & second.parents == builder.parents
        && repairs(builder, earlier) != repairs(builder, later);
    clashes.then(|| "that one already says what becomes of these elements".to_owned())
}

/// `li always child of ul`, and `li never child of ul`.
fn no_parent_left(builder: &Builder<'_, '_>, earlier: usize, later: usize) -> Option<String> {
    let [first, second] = [earlier, later].map(|index| &builder.sources[index]);
    let clashes = first.names_parents != second.names_parents
        && !(first.surely & second.surely).is_empty()
        && first.parents != builder.parents
        && second.parents != builder.parents
        && first.parents | second.parents == builder.parents;
    let homeless = clashes.then(|| (first.surely & second.surely).iter().next())??;
    Some(format!("together they leave `{}` no parent", name(builder.compiler, homeless)))
}

fn meaningless_repair(builder: &Builder<'_, '_>, index: usize) -> Option<Problem> {
    let source = &builder.sources[index];
    let needs_tags =
        |repair: &Repair| matches!(repair, Repair::Unwrap | Repair::Escape | Repair::Replace { .. });
    let repairs = repairs(builder, index);
    (source.maybe == Kind::TEXT.into() && !repairs.is_empty() && repairs.iter().all(needs_tags)).then(|| {
        Problem::new(source.span, "this repair is about tags, and text has none")
            .help("text can be wrapped, split out or dropped")
    })
}

fn name<'c>(compiler: &'c Compiler<'_>, kind: Kind) -> &'c str {
    match compiler.vocabulary.name(kind) {
        "" if kind == Kind::TEXT => "text",
        "" if kind == Kind::COMMENT => "comment",
        "" => "*",
        name => name,
    }
}

/// The trials can be as many as lines times nodes times parents, and each may look at every line. So each line has
/// a share of this many looks, which only policies of many hundreds of lines use up. A fault that is then missed
/// does no harm: where no repair can be made, the runtime unwraps the element.
const TRIAL_EFFORT: usize = 400_000_000;
/// What a trial costs beside its looks at lines.
const TRIAL_OVERHEAD: usize = 32;

/// What the trials of all lines have in common.
struct Trials {
    /// By kind. Parents of one class are among the parents of the same lines.
    parent_classes: Vec<usize>,
    /// By kind: the most looks that judging it once can take.
    looks: Vec<usize>,
    most_looks: usize,
}

impl Trials {
    fn new(tables: &Tables, sources: &[LineSource]) -> Self {
        let policy = &tables.policy;
        let mut bearings = vec![vec![0_u64; sources.len().div_ceil(64)]; policy.subjects.len()];
        let mut looks = vec![TRIAL_OVERHEAD; policy.subjects.len()];
        for (index, (line, source)) in policy.lines.iter().zip(sources).enumerate() {
            source.parents.iter().for_each(|kind| bearings[kind.index()][index / 64] |= 1 << (index % 64));
            let terms = policy.terms.part(line.subject.0).iter();
            let size: usize = terms.map(|term| 1 + policy.conditions.part(term.conditions).len()).sum();
            source.maybe.iter().for_each(|kind| looks[kind.index()] += size);
        }
        let mut classes = HashMap::new();
        let parent_classes = bearings
            .into_iter()
            .zip(0..)
            .map(|(bearing, new)| *classes.entry(bearing).or_insert(new))
            .collect();
        Self { parent_classes, most_looks: looks.iter().copied().max().unwrap_or(0), looks }
    }
}

/// Tries each repair that leads to another judgement, for each node and parent that it can meet.
pub(in crate::compiler) fn check_repairs(
    compiler: &mut Compiler<'_>,
    tables: &Tables,
    sources: &[LineSource],
) {
    let leads_on = |repair: &Repair| matches!(repair, Repair::Wrap(_) | Repair::Join(_) | Repair::Rename(_));
    let doubtful = Vec::from_iter((0..sources.len()).filter(|&index| {
        tables.policy.repairs.part(tables.policy.lines[index].repairs).iter().all(leads_on)
            && compiler.is_editable(sources[index].span)
    }));
    if doubtful.is_empty() {
        return;
    }
    let (trials, mut left) = (Trials::new(tables, sources), TRIAL_EFFORT);
    for (done, &index) in doubtful.iter().enumerate() {
        let (share, mut spent) = (left / (doubtful.len() - done), 0);
        let mut afford = |looks: usize| {
            spent = looks.saturating_add(spent);
            spent < share
        };
        let problem = failing_repair(compiler, tables, sources, index as u16, &trials, &mut afford);
        compiler.problems.extend(problem);
        left = left.saturating_sub(spent);
    }
}

/// `afford` is told of the looks that were taken, and says whether there may be more.
fn failing_repair(
    compiler: &Compiler<'_>,
    tables: &Tables,
    sources: &[LineSource],
    index: u16,
    trials: &Trials,
    afford: &mut impl FnMut(usize) -> bool,
) -> Option<Problem> {
    let (line, source) = (&tables.policy.lines[usize::from(index)], &sources[usize::from(index)]);
    let is_editable = |other: u16| compiler.is_editable(sources[usize::from(other)].span);
    let mut failures = Vec::new();
    let mut works = false;
    let (kinds, untested) = (distinct(tables, source.maybe.iter()), source.surely);
    let mut seen = HashSet::new();
    // One place for each way in which a parent can bear on the line.
    let places = places(tables, source, line.inside, line.flags_set)
        .filter(|place| seen.insert((place.inside, trials.parent_classes[place.parent.index()])));
    'places: for place in places {
        for &kind in &kinds {
            if !afford(trials.looks[kind.index()]) {
                // The repair may work in a place that was not tried.
                works = true;
                break 'places;
            }
            let passes_tests: Probe<'_> = &|test| test.is_some();
            let node = Node {
                kind,
                probe: if untested.contains(kind) { BARE } else { passes_tests },
                empty: line.if_empty,
            };
            if tables.first_violation(node, place, 0, &mut Plan::default()) != Some(index) {
                continue;
            }
            let mut plan = Plan::default();
            match tables.repair(index, node, &mut { place }, &mut plan) {
                Ok(outcome) => works |= !matches!(outcome, Outcome::Split { .. }),
                Err(obstacle) => failures.push((kind, obstacle)),
            }
            afford(trials.most_looks.saturating_mul(2 * plan.attempts as usize));
        }
    }
    // A wrapper may fail in odd places, such as inside SVG, and the runtime copes with that. It is a mistake
    // if it fails everywhere, or under a parent that the line names because of the user's own lines.
    let (kind, obstacle) = failures.into_iter().find(|&(_, obstacle)| match obstacle {
        Obstacle::Cycle(other) => !works || source.names_parents || is_editable(other),
        Obstacle::NoWrapper(other) => !works || source.names_parents && is_editable(other),
        Obstacle::Inapplicable => false,
    })?;
    let place_of = |other: u16| compiler.place(sources[usize::from(other)].span);
    let kind = name(compiler, kind);
    Some(match obstacle {
        Obstacle::NoWrapper(other) => Problem::new(
            source.span,
            format!("the policy forbids this wrapper: {} removes it", place_of(other)),
        )
        .help("allow the wrapper there, or choose another repair"),
        Obstacle::Cycle(other) if other != index => Problem::new(
            source.span,
            format!("the repairs of `{kind}` go in a cycle, by way of {}", place_of(other)),
        )
        .help("choose a repair whose result that line accepts, or add a second, as in `or unwrap`"),
        _ => Problem::new(source.span, format!("the repairs of `{kind}` go in a cycle, back to this line"))
            .help("choose a repair whose result this line and the others accept"),
    })
}

/// The places in which a line can be violated, one for each parent.
fn places(
    tables: &Tables,
    source: &LineSource,
    inside: Scopes,
    flags: Status,
) -> impl Iterator<Item = Place> {
    source.parents.iter().map(move |parent| {
        let inside = tables.scopes_in(inside, parent, 0, BARE)
            | tables.policy.subjects[parent.index()].tested & inside;
        Place { parent, inside, flags, is_stuck: false }
    })
}

/// One kind for each list of lines: kinds with the same list are repaired alike.
fn distinct(tables: &Tables, kinds: impl Iterator<Item = Kind>) -> Vec<Kind> {
    let mut seen = HashSet::new();
    kinds.filter(|kind| seen.insert(tables.policy.subjects[kind.index()].lines)).collect()
}

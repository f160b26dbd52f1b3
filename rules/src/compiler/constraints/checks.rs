//! Policies that cannot be met. One function a check.

use std::collections::HashSet;

use super::{Builder, LineSource};
use crate::compiler::Compiler;
use crate::compiler::diagnostics::Problem;
use crate::tables::{BARE, Kind, Node, Obstacle, Outcome, Place, Plan, Probe, Repair, Tables};

pub(super) fn check_lines(builder: &mut Builder<'_, '_>) {
    for index in 0..builder.sources.len() {
        if builder.compiler.is_editable(builder.sources[index].span)
            && let Some(problem) =
                contradiction(builder, index).or_else(|| meaningless_repair(builder, index))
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
fn contradiction(builder: &Builder<'_, '_>, index: usize) -> Option<Problem> {
    let line = &builder.sources[index];
    let is_comparable = |source: &LineSource| {
        source.unconditional && !source.is_implied && source.span.file == line.span.file
    };
    if !is_comparable(line) || line.subject.maybe().is_empty() {
        return None;
    }
    (0..index).filter(|&earlier| is_comparable(&builder.sources[earlier])).find_map(|earlier| {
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
    let clashes = first.parents & second.parents == builder.parents
        && second.subject.maybe().is_within(first.subject.surely())
        && repairs(builder, earlier) != repairs(builder, later);
    clashes.then(|| "that one already says what becomes of these elements".to_owned())
}

/// `li always child of ul`, and `li never child of ul`.
fn no_parent_left(builder: &Builder<'_, '_>, earlier: usize, later: usize) -> Option<String> {
    let [first, second] = [earlier, later].map(|index| &builder.sources[index]);
    let homeless = (first.subject.surely() & second.subject.surely()).iter().next()?;
    let clashes = first.names_parents != second.names_parents
        && first.parents != builder.parents
        && second.parents != builder.parents
        && first.parents | second.parents == builder.parents;
    clashes.then(|| format!("together they leave `{}` no parent", name(builder.compiler, homeless)))
}

fn meaningless_repair(builder: &Builder<'_, '_>, index: usize) -> Option<Problem> {
    let source = &builder.sources[index];
    let needs_tags =
        |repair: &Repair| matches!(repair, Repair::Unwrap | Repair::Escape | Repair::Replace { .. });
    let repairs = repairs(builder, index);
    (source.subject.maybe() == Kind::TEXT.into() && !repairs.is_empty() && repairs.iter().all(needs_tags))
        .then(|| {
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

/// Tries each repair that leads to another judgement, for each node and parent that it can meet.
pub(in crate::compiler) fn check_repairs(
    compiler: &mut Compiler<'_>,
    tables: &Tables,
    sources: &[LineSource],
) {
    for (index, source) in sources.iter().enumerate() {
        let repairs = tables.policy.repairs.part(tables.policy.lines[index].repairs);
        let leads_on = repairs
            .iter()
            .all(|repair| matches!(repair, Repair::Wrap(_) | Repair::Join(_) | Repair::Rename(_)));
        if leads_on
            && compiler.is_editable(source.span)
            && let Some(problem) = failing_repair(compiler, tables, sources, index as u16)
        {
            compiler.report(problem);
        }
    }
}

fn failing_repair(
    compiler: &Compiler<'_>,
    tables: &Tables,
    sources: &[LineSource],
    index: u16,
) -> Option<Problem> {
    let (line, source) = (&tables.policy.lines[usize::from(index)], &sources[usize::from(index)]);
    let is_editable = |other: u16| compiler.is_editable(sources[usize::from(other)].span);
    let mut failures = Vec::new();
    let mut works = false;
    let (kinds, untested) = (distinct(tables, source.subject.maybe().iter()), source.subject.surely());
    for place in places(tables, source, line.inside, line.flags_set) {
        for &kind in &kinds {
            let passes_tests: Probe<'_> = &|test| test.is_some();
            let node = Node {
                kind,
                probe: if untested.contains(kind) { BARE } else { passes_tests },
                empty: line.if_empty,
            };
            if tables.first_violation(node, place, 0, &mut Plan::default()) != Some(index) {
                continue;
            }
            match tables.repair(index, node, &mut { place }, &mut Plan::default()) {
                Ok(outcome) => works |= !matches!(outcome, Outcome::Split { .. }),
                Err(obstacle) => failures.push((kind, obstacle)),
            }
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

/// One place for each way in which a parent can bear on the line.
fn places(tables: &Tables, source: &LineSource, inside: u64, flags: u64) -> Vec<Place> {
    let lines = &tables.policy.lines;
    let mut seen = HashSet::new();
    let places = source.parents.iter().filter_map(|parent| {
        let inside = tables.scopes_in(inside, parent, 0, BARE)
            | tables.policy.subjects[parent.index()].tested & inside;
        let bearing: Vec<bool> = lines.iter().map(|line| tables.contains(line.parents, parent)).collect();
        seen.insert((inside, bearing)).then_some(Place { parent, inside, flags })
    });
    places.collect()
}

/// One kind for each list of lines: kinds with the same list are repaired alike.
fn distinct(tables: &Tables, kinds: impl Iterator<Item = Kind>) -> Vec<Kind> {
    let mut seen = HashSet::new();
    kinds.filter(|kind| seen.insert(tables.policy.subjects[kind.index()].lines)).collect()
}

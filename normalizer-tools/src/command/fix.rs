//! `normalizer fix`.

use std::time::Duration;

use crate::fix::{self, Refusal};
use crate::input::{Input, Page};
use normalizer::Normalizer;
use similar::TextDiff;

use super::args::{Authored, Pages};
use super::batch::Batch;
use super::complaints;
use super::console::{Failure, Status};
use super::options;
use super::printable::printable;
use super::rewrite::{is_read_only, locate};
use super::targets::Targets;
use super::update::{Pending, SYNCS_AT_ONCE};

const LEFT_ALONE: &str = "the file is left as it is";
/// After this long, a diff settles for more lines than it needs.
const DIFF_TIME: Duration = Duration::from_secs(2);

pub fn run(pages: &Pages, authored: &Authored, check: bool, diff: bool) -> Result<Status, Failure> {
    let reading = options::reading(pages)?;
    let normalizer = options::normalizer_for(&reading, pages)?;
    let mut batch = Batch::of_authored(pages, authored)?;
    let is_dry_run = check || diff;
    let writes = !is_dry_run && !matches!(batch.inputs[..], [Ok(Input::Stdin | Input::Url(_))]);
    let targets = if writes { Targets::plan(&mut batch, None, None)? } else { Targets::default() };
    let mut changed = 0;
    let tally = batch.run_and_wait(
        |mut page, report| {
            let (old, decoder, mut reading) = (page.read_all()?, page.options(&normalizer), reading.clone());
            reading.syntax = page.media_type.syntax();
            let new = fix::bytes(&reading, &decoder, &old)
                .map_err(|refusal| failure(&page, &decoder, &old, &refusal))?;
            let (is_changed, mut pending) = (*new != *old, None);
            match page.input.as_ref().and_then(|input| targets.get(input)) {
                None if !is_dry_run => report.output = new.into_owned(),
                _ if !is_changed => {}
                None if diff => {
                    report.output =
                        unified(&page.name, &decoder.decode(&old).0, &decoder.decode(&new).0).into()
                }
                None => report.output = format!("{}\n", printable(&page.name)).into(),
                Some(target) if is_read_only(&target.path) => {
                    return Err(Failure::about(&page.name, format_args!("it is read-only; {LEFT_ALONE}")));
                }
                Some(target) => pending = Some(Pending::of(&target.path, &new, page.name)?),
            }
            Ok((is_changed, pending))
        },
        if writes { SYNCS_AT_ONCE } else { 0 },
        |(is_changed, pending)| pending.map_or(Ok(()), Pending::commit).map(|()| is_changed),
        |is_changed| changed += usize::from(is_changed),
    );
    let status =
        tally.summarize(Some(format!("{changed} {}", if is_dry_run { "would change" } else { "changed" })));
    Ok(status.max(Status::found_if(is_dry_run && changed > 0)))
}

fn unified(name: &str, old: &str, new: &str) -> String {
    let name = printable(name.trim_start_matches("./").trim_start_matches('/'));
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
    diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string()
}

fn failure(page: &Page, decoder: &Normalizer<'_>, bytes: &[u8], refusal: &Refusal) -> Failure {
    let (text, decoding) = decoder.decode(bytes);
    let place = match refusal {
        Refusal::Parse(error) => return complaints::failure(&page.name, error),
        Refusal::Unclosed(span) => locate(page, &text, span.start),
        Refusal::OtherTree(offset) => locate(page, &text, *offset),
        _ => complaints::misreading(page, &decoding).unwrap_or_else(|| page.name.clone()),
    };
    Failure::about(place, format_args!("{refusal}; {LEFT_ALONE}"))
}

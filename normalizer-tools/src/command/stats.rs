//! `normalizer stats`.

use std::io::{self, IsTerminal};

use crate::stats::Stats;

use super::args::{Archives, Pages};
use super::batch::Batch;
use super::complaints;
use super::console::{self, Failure, Status};
use super::options;
use super::tables::Tables;

pub fn run(pages: &Pages, archives: &Archives, json: bool) -> Result<Status, Failure> {
    let normalizer = options::normalizer(pages)?;
    let mut sum = Stats::default();
    let tally = Batch::with_archives(pages, archives).run_on_text(
        &normalizer,
        |page, html, decoding, _| {
            Stats::new(&page.options(&normalizer), html, decoding.encoding)
                .map_err(|error| complaints::failure(&page.name, &error))
        },
        |stats| sum += stats,
    );
    let status = tally.summarize(None);
    let mut output = Vec::new();
    match json {
        // Tables of zeros would bury the error.
        _ if sum.pages == 0 && status == Status::Failed => {}
        true => console::json_line(&mut output, &sum),
        false => output = Tables { stats: &sum, bars: io::stdout().is_terminal() }.to_string().into(),
    }
    console::print(output, status)
}

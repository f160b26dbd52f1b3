//! The scalar path and each vector level of this machine give the same output.

use fearless_simd::Level;
use normalizer_rules::tables::Status;
use normalizer_tests::{Case, check, random, shared};

use super::{Job, Pipeline};
use crate::budget::Limits;
use crate::presets::HTML5;
use crate::shortcuts::Shortcuts;
use crate::write::{AnyWriter, Format, Layout, Purpose};

fn vector_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let lower = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let lower = [None];
    lower.into_iter().flatten().chain([best]).collect()
}

fn levels_agree(case: &Case) -> check::Verdict {
    let output = |level| {
        let (mut pipeline, limits) = (Pipeline::default(), &Limits::DEFAULT);
        pipeline.tokenizer.scanner.level = level;
        let (flags, shortcuts) = (Status::SCRIPTING.only_if(case.scripting), Shortcuts::all());
        let job = Job { tables: &HTML5.tables, context: None, flags, limits, shortcuts };
        let mut writer = AnyWriter::new(Format::Html, Layout::Keep, limits, Purpose::STREAM);
        pipeline.run_whole(job, &case.input, writer.get()).map(|()| writer.get().buffer().take_string())
    };
    let scalar = output(Level::fallback())?;
    vector_levels()
        .into_iter()
        .try_for_each(|level| check::same(&format!("{level:?}"), &scalar, &output(level)?))
}

#[test]
fn levels_agree_on_random_input() {
    check::all(&random::cases(1000), levels_agree);
}

#[test]
fn levels_agree_on_each_character_at_each_place_in_a_block() {
    let page = |character: char| {
        let run = |pad| format!("{}{character}", "x".repeat(pad));
        let places = (0..66)
            .map(run)
            .map(|run| format!("{run}<a{run} b{run}=\"{run}\" c={run}><script>{run}</script>"));
        Case::new(format!("{character:?}"), String::from_iter(places))
    };
    check::all(&Vec::from_iter(('\0'..='\u{100}').map(page)), levels_agree);
}

#[test]
#[ignore = "needs ../shared"]
fn levels_agree_on_pages() {
    check::all(&shared::corpus(""), levels_agree);
}

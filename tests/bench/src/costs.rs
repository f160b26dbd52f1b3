//! What embedding costs: size, build time, and the time to compile a policy.

use std::fs;
use std::path::Path;

use anyhow::Result;
use normalizer::Rules;
use normalizer_tests::project;

use crate::Options;
use crate::programs::{best_of, seconds};
use crate::report::{Table, against_goal};

pub fn table(options: &Options) -> Result<Table> {
    let mut table = Table::new("costs", ["cost", "measure", "goal", "result"]);
    let mut add = |labels: [&str; 3], figure| table.add(labels, [Some(figure)]);
    if options.selects(&["costs", "compile"]) {
        let policy = project("examples/recipes/editor.rules");
        let time = best_of(20, || {
            let start = std::time::Instant::now();
            Rules::load(&policy)?;
            Ok(start.elapsed().as_secs_f64())
        })?;
        let figure = against_goal(format!("{:.1} ms", time * 1000.0), time < 0.020);
        add(["compile", "a policy that extends `html5`, in a release program", "20 ms"], figure);
    }
    if options.selects(&["costs", "embed"]) {
        eprintln!("building the embedding example");
        let scratch = tempfile::tempdir()?;
        let (clean, again) = debug_builds(scratch.path())?;
        add(["embed", "clean debug build of the example", ""], format!("{clean:.0} s"));
        let figure = against_goal(format!("{again:.2} s"), again < 1.0);
        add(["embed", "debug build of its crate after the rules are edited", "1 s"], figure);
        let (clean, added) = release_build(scratch.path())?;
        add(["embed", "clean release build", ""], format!("{clean:.0} s"));
        add(["embed", "size added to a stripped program", ""], format!("{} KB", added / 1000));
    }
    Ok(table)
}

fn build(arguments: &[&str], scratch: &Path) -> Result<f64> {
    let target = scratch.display().to_string();
    seconds(
        &[&["cargo", "build", "--target-dir", &target], arguments].concat(),
        &project("examples/embedding"),
    )
}

fn debug_builds(scratch: &Path) -> Result<(f64, f64)> {
    let build_policy = || build(&["-p", "blog-html"], scratch);
    let clean = build_policy()? + build(&["-p", "blog-preview"], scratch)?;
    let rules = fs::File::options().append(true).open(project("examples/embedding/blog-html/blog.rules"))?;
    let again = best_of(3, || {
        rules.set_modified(std::time::SystemTime::now())?;
        build_policy()
    })?;
    Ok((clean, again))
}

/// The seconds of the build, and the bytes by which the program exceeds one that only copies its input.
fn release_build(scratch: &Path) -> Result<(f64, u64)> {
    let clean =
        build(&["-p", "blog-preview", "--release", "--config", "profile.release.strip=true"], scratch)?;
    let bare = "fn main() { print!(\"{}\", std::io::read_to_string(std::io::stdin()).unwrap()) }";
    fs::write(scratch.join("bare.rs"), bare)?;
    seconds(&["rustc", "-O", "-Clto=thin", "-Cstrip=symbols", "bare.rs"], scratch)?;
    let size = |program| scratch.join(program).metadata().map(|metadata| metadata.len());
    Ok((clean, size("release/blog-preview")? - size("bare")?))
}

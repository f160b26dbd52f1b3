//! The command as a whole process: beside Tidy, and on inputs of a gigabyte.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use normalizer_tests::project;

use crate::report::{Table, against_goal};
use crate::{Options, workloads};

const FILES: usize = 10_000;
const GIGABYTE: usize = 1_000_000_000;
const TIDY: [&str; 8] =
    ["tidy", "-q", "--force-output", "yes", "--show-warnings", "no", "--show-errors", "0"];

/// Measures in an empty folder, and gives the figure, whether it meets the goal, and the details.
type Measure = fn(&str, &Path) -> Result<Vec<Row>>;

struct Row {
    what: &'static str,
    goal: &'static str,
    figure: String,
    is_met: bool,
}

pub fn table(options: &Options) -> Result<Table> {
    let measures: [(&str, Measure); 4] =
        [("one-page", one_page), ("many-files", many_files), ("long-stream", long_stream), ("warc", archive)];
    let mut table = Table::new("processes", ["job", "measure", "goal", "result"]);
    for (name, measure) in measures.into_iter().filter(|(name, _)| options.selects(&["processes", name])) {
        eprintln!("timing {name}");
        for row in measure(&build_command()?, tempfile::tempdir()?.path())? {
            table.add([name, row.what, row.goal], [Some(against_goal(row.figure, row.is_met))]);
        }
    }
    Ok(table)
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Builds the release command, which lands beside this program.
pub fn build_command() -> Result<String> {
    // Naming this package too keeps the features of the build that made it, so no library is built again.
    let arguments = "build --release -p normalizer-tools -p normalizer-bench --bin normalizer";
    output(
        Command::new("cargo")
            .args(arguments.split(' '))
            .current_dir(project("Cargo.toml").with_file_name("")),
    )?;
    Ok(std::env::current_exe()?.with_file_name("normalizer").display().to_string())
}

/// The seconds that a command takes in a folder, with its output discarded.
pub fn seconds(arguments: &[&str], folder: &Path) -> Result<f64> {
    let mut command = Command::new(arguments[0]);
    command.args(&arguments[1..]).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let status = command.status().with_context(|| format!("cannot run {}", arguments[0]))?;
    // Tidy's status tells whether the page had warnings or errors.
    ensure!(
        status.success() || arguments.contains(&"tidy") && matches!(status.code(), Some(1 | 2)),
        "{command:?}: {status}"
    );
    Ok(start.elapsed().as_secs_f64())
}

pub fn best_of(rounds: u32, mut run: impl FnMut() -> Result<f64>) -> Result<f64> {
    (0..rounds).try_fold(f64::MAX, |best, _| Ok(best.min(run()?)))
}

/// The seconds and the peak resident megabytes of a command, by GNU time.
fn seconds_and_megabytes(arguments: &[&str], folder: &Path) -> Result<(f64, f64)> {
    let seconds = seconds(&[&["time", "-f", "%M", "-o", "peak"], arguments].concat(), folder)?;
    Ok((seconds, fs::read_to_string(folder.join("peak"))?.trim().parse::<f64>()? * 1024.0 / 1e6))
}

fn versus_tidy(what: &'static str, goal: (&'static str, f64), ours: f64, tidy: f64) -> Row {
    let figure = format!("{:.1} ({:.2} ms against {:.2} ms)", tidy / ours, ours * 1000.0, tidy * 1000.0);
    Row { what, goal: goal.0, figure, is_met: tidy / ours >= goal.1 }
}

/// The manuals' pages of up to 32 KB, smallest first.
fn small_pages() -> Result<Vec<PathBuf>> {
    let mut pages = [workloads::files("postgresql")?, workloads::files("sqlite")?].concat();
    let size = |page: &PathBuf| page.metadata().map_or(u64::MAX, |metadata| metadata.len());
    pages.retain(|page| (2_000..=32_000).contains(&size(page)));
    pages.sort_by_key(size);
    ensure!(!pages.is_empty(), "install Debian's postgresql-doc and sqlite3-doc");
    Ok(pages)
}

fn one_page(program: &str, folder: &Path) -> Result<Vec<Row>> {
    fs::copy(&small_pages()?[0], folder.join("page.html"))?;
    let time = |command: &[&str]| best_of(300, || seconds(&[command, &["page.html"]].concat(), folder));
    Ok(vec![versus_tidy("times Tidy, on a page of 2 KB", ("1", 1.0), time(&[program])?, time(&TIDY)?)])
}

fn many_files(program: &str, folder: &Path) -> Result<Vec<Row>> {
    let pages = small_pages()?;
    let names: Vec<String> = (0..FILES).map(|number| format!("{number}.html")).collect();
    let time = |command: &[&str], rounds| {
        let on_one_core = ["taskset", "-c", "0"].iter().chain(command).copied();
        let arguments: Vec<&str> = on_one_core.chain(names.iter().map(String::as_str)).collect();
        best_of(rounds, || {
            names
                .iter()
                .zip(pages.iter().cycle())
                .try_for_each(|(name, page)| fs::copy(page, folder.join(name)).map(drop))?;
            seconds(&arguments, folder)
        })
    };
    let (printing, rewriting) = (time(&[program], 3)?, time(&[program, "--write"], 2)?);
    let (tidy_printing, tidy_rewriting) = (time(&TIDY, 1)?, time(&[&TIDY[..], &["-m"]].concat(), 1)?);
    Ok(vec![
        versus_tidy("times Tidy, printing 10,000 files on one core", ("10", 10.0), printing, tidy_printing),
        versus_tidy("times Tidy, rewriting them in place", ("10", 10.0), rewriting, tidy_rewriting),
    ])
}

/// Writes the head, then the pieces again and again until there is a gigabyte.
fn write_gigabyte(path: &Path, head: &str, pieces: &[String]) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    file.write_all(head.as_bytes())?;
    let mut written = 0;
    for piece in pieces.iter().cycle() {
        file.write_all(piece.as_bytes())?;
        written += piece.len();
        if written >= GIGABYTE {
            break;
        }
    }
    Ok(file.flush()?)
}

fn long_stream(program: &str, folder: &Path) -> Result<Vec<Row>> {
    let section = "<section><h2 id=s>Café &amp; bar</h2>\n<p>Some <b>bold</b> and <a href='/x?a=1&b=2'>linked</a> text.\n\
        <ul><li>One<li>Two</ul><table><tr><td>1<td>2</table><!-- note --><img src=x.png alt=''></section>\n";
    write_gigabyte(
        &folder.join("long.html"),
        "<!DOCTYPE html><meta charset=utf-8><title>Long</title>",
        &[section.into()],
    )?;
    let (seconds, megabytes) = seconds_and_megabytes(&[program, "--stream", "long.html"], folder)?;
    let figure = format!("{megabytes:.1} MB (in {seconds:.1} s)");
    Ok(vec![Row {
        what: "peak memory of `--stream` on 1 GB",
        goal: "16 MB",
        figure,
        is_met: megabytes < 16.0,
    }])
}

fn archive(program: &str, folder: &Path) -> Result<Vec<Row>> {
    let record = |page: &workloads::Document| {
        let response =
            format!("HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n{}", page.text);
        let headers = "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: https://example.com/\r\n\
            WARC-Date: 2020-01-01T00:00:00Z\r\nContent-Type: application/http; msgtype=response";
        format!("{headers}\r\nContent-Length: {}\r\n\r\n{response}\r\n\r\n", response.len())
    };
    let records: Vec<String> = workloads::named("modern")?.documents.iter().map(record).collect();
    write_gigabyte(&folder.join("crawl.warc"), "", &records)?;
    let on_cores = |cores| ["taskset", "-c", cores, program, "extract", "crawl.warc"];
    let (_, megabytes) = seconds_and_megabytes(&on_cores("0,1"), folder)?;
    let one = best_of(2, || seconds(&on_cores("0"), folder))?;
    let two = best_of(2, || seconds(&on_cores("0,1"), folder))?;
    let (memory, gain) =
        (format!("{megabytes:.0} MB"), format!("{:.2} ({two:.2} s against {one:.2} s)", one / two));
    Ok(vec![
        Row {
            what: "peak memory of `extract` on 1 GB",
            goal: "200 MB",
            figure: memory,
            is_met: megabytes < 200.0,
        },
        Row { what: "two cores, times one", goal: "1.7", figure: gain, is_met: one / two >= 1.7 },
    ])
}

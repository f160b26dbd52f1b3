//! The command as a whole process: beside Tidy, and on inputs of a gigabyte.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use normalizer_tests::project;

use crate::programs::{best_of, output, seconds, seconds_and_megabytes};
use crate::report::{Table, against_goal};
use crate::{Options, workloads};

const FILES: usize = 10_000;
const GIGABYTE: usize = 1_000_000_000;
const TIDY: [&str; 8] =
    ["tidy", "-q", "--force-output", "yes", "--show-warnings", "no", "--show-errors", "0"];

/// Measures the command at this path, in an empty folder.
type Measure = fn(&str, &Path) -> Result<Vec<Row>>;

struct Row {
    what: &'static str,
    goal: String,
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
            table.add([name, row.what, &row.goal], [Some(against_goal(row.figure, row.is_met))]);
        }
    }
    Ok(table)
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

fn versus_tidy(what: &'static str, goal: f64, ours: f64, tidy: f64) -> Row {
    let figure = format!("{:.2} ({:.2} ms against {:.2} ms)", tidy / ours, ours * 1000.0, tidy * 1000.0);
    Row { what, goal: goal.to_string(), figure, is_met: tidy / ours >= goal }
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
    let time = |command: &[&str]| seconds(&[command, &["page.html"]].concat(), folder);
    // They take turns, so that a busy moment hits them alike.
    let (mut ours, mut tidy) = (f64::MAX, f64::MAX);
    for _ in 0..300 {
        (ours, tidy) = (ours.min(time(&[program])?), tidy.min(time(&TIDY)?));
    }
    Ok(vec![versus_tidy("times Tidy, on a page of 2 KB", 1.0, ours, tidy)])
}

fn many_files(program: &str, folder: &Path) -> Result<Vec<Row>> {
    let mut pages = small_pages()?;
    // A few pages show template syntax, so `--write` leaves them alone and fails.
    let is_refused = |page: &PathBuf| {
        Command::new(program).arg("--check").arg(page).output().is_ok_and(|run| run.status.code() == Some(2))
    };
    pages.retain(|page| !is_refused(page));
    let names: Vec<String> = (0..FILES).map(|number| format!("{number}.html")).collect();
    let lay_out = || {
        for (name, page) in names.iter().zip(pages.iter().cycle()) {
            fs::copy(page, folder.join(name))?;
        }
        // A file that has yet to reach the disk is far cheaper to replace than a user's.
        seconds(&["sync", "--file-system", "."], folder)
    };
    let time = |command: &[&str], rounds| {
        let on_one_core = ["taskset", "-c", "0"].iter().chain(command).copied();
        let arguments: Vec<&str> = on_one_core.chain(names.iter().map(String::as_str)).collect();
        best_of(rounds, || lay_out().and_then(|_| seconds(&arguments, folder)))
    };
    let (printing, rewriting) = (time(&[program], 3)?, time(&[program, "--write"], 2)?);
    let checking = time(&[program, "fix", "--check"], 3)?;
    let floor = best_of(2, || lay_out().and_then(|_| replace_unchanged(&names, folder)))?;
    let (tidy_printing, tidy_rewriting) = (time(&TIDY, 1)?, time(&[&TIDY[..], &["-m"]].concat(), 1)?);
    let floor = versus_tidy(
        "times Tidy, only reading, writing, syncing and renaming them",
        0.0,
        floor,
        tidy_rewriting,
    );
    Ok(vec![
        versus_tidy("times Tidy, printing 10,000 files on one core", 10.0, printing, tidy_printing),
        versus_tidy("times Tidy, checking them with `fix --check`", 10.0, checking, tidy_printing),
        versus_tidy("times Tidy, rewriting them in place", 10.0, rewriting, tidy_rewriting),
        Row { goal: String::new(), ..floor },
    ])
}

/// The seconds that the file system alone takes to replace the files atomically.
fn replace_unchanged(names: &[String], folder: &Path) -> Result<f64> {
    let (start, temporary) = (Instant::now(), folder.join("temporary"));
    for file in names.iter().map(|name| folder.join(name)) {
        let mut copy = File::create(&temporary)?;
        copy.write_all(&fs::read(&file)?)?;
        copy.sync_all()?;
        fs::rename(&temporary, file)?;
    }
    Ok(start.elapsed().as_secs_f64())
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
        goal: "16 MB".into(),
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
            goal: "200 MB".into(),
            figure: memory,
            is_met: megabytes < 200.0,
        },
        Row { what: "two cores, times one", goal: "1.7".into(), figure: gain, is_met: one / two >= 1.7 },
    ])
}

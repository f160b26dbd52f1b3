//! Inputs that are made to take memory, through each door of the command, at one and ten times a size.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::Options;
use crate::processes::build_command;
use crate::report::{Table, against_goal};
use crate::scaling::numbered;

/// Its name, its rules, its smaller number of repeats, and the input for a number.
type Shape = (&'static str, &'static str, usize, fn(usize) -> String);

const SHAPES: [Shape; 14] = [
    ("broken-links", "extends safe", 16_000, |n| {
        "<table><td><a><table>".to_owned() + &"<q>".repeat(n) + &"<a>".repeat(n)
    }),
    ("alternating-depth", "extends strict", 1_200, |n| "<span><div>".repeat(n)),
    ("empty-depth", "extends html5\ndiv never empty else unwrap", 60_000, |n| "<div> ".repeat(n)),
    ("held-events", "extends safe", 200_000, |n| {
        "<table><td><p>".to_owned()
            + &"<b><i><u><s><tt><em><big><code><font><small><strike>".repeat(3)
            + &"<p>a".repeat(n)
    }),
    ("held-comments", "extends html5", 2_000_000, |n| "a</body>".to_owned() + &"<!>".repeat(n)),
    ("huge-table", "extends html5", 2_000_000, |n| "<table>".to_owned() + &"<td>a".repeat(n)),
    ("escapes-in-a-table", "extends html5", 6_000_000, |n| "<table><td>".to_owned() + &"&".repeat(n)),
    ("escapes-in-a-value", "extends html5", 10_000_000, |n| format!("<p title='{}'>", "\"".repeat(n))),
    ("reopened-escapes", "extends html5", 10_000, |n| {
        format!("<p><b title='{}'>{}", "\"".repeat(n), "<p>a".repeat(n))
    }),
    ("many-attributes", "extends html5", 3_000_000, |n| format!("<p{}>", " a".repeat(n))),
    ("late-attributes", "extends html5", 500_000, |n| numbered(n, "<body a#>")),
    ("deep-names", "extends html5", 99_000, |n| numbered(n, &format!("<x-# title={}>", "a".repeat(100)))),
    ("long-base", "extends html5", 30_000, |n| {
        format!("<base href=http://e/{}/x>{}", "a".repeat(3 * n), "<a href=..>".repeat(n))
    }),
    ("long-name", "extends html5", 40_000, |n| format!("<x-{}{}>", "a".repeat(n), " a".repeat(n))),
];

const DOORS: [(&str, &[&str]); 8] = [
    ("normalize", &[]),
    ("pretty", &["--pretty"]),
    ("xhtml", &["--format", "xhtml"]),
    ("stream", &["--stream"]),
    ("pretty-stream", &["--stream", "--pretty", "--format", "xhtml"]),
    ("lint", &["lint"]),
    ("stats", &["stats"]),
    ("extract", &["extract"]),
];

/// Four gigabytes of address space and a minute of processor time.
const CAPS: [&str; 3] = ["--as=4000000000", "--cpu=60", "--core=0"];

pub fn table(options: &Options) -> Result<Table> {
    let mut table = Table::new("memory", ["shape", "input"].into_iter().chain(DOORS.map(|door| door.0)));
    for (shape, rules, repeats, make) in SHAPES {
        let is_wanted = |door: &str| options.selects(&["memory", shape, door]);
        if !DOORS.iter().any(|door| is_wanted(door.0)) {
            continue;
        }
        eprintln!("measuring {shape}");
        let (command, folder) = (build_command()?, tempfile::tempdir()?);
        fs::write(folder.path().join("shape.rules"), rules)?;
        for input in [repeats, 10 * repeats].map(make) {
            fs::write(folder.path().join("input"), &input)?;
            let cell = |(door, arguments): (&str, _)| {
                is_wanted(door).then(|| peak(&command, arguments, folder.path(), input.len())).transpose()
            };
            let size = format!("{:.2}", input.len() as f64 / 1e6);
            table.add([shape, &size], DOORS.into_iter().map(cell).collect::<Result<Vec<_>>>()?);
        }
    }
    Ok(table)
}

/// The megabytes and the seconds that the command takes for the folder's input, in bold if that is past its bound.
fn peak(command: &str, arguments: &[&str], folder: &Path, input_len: usize) -> Result<String> {
    let mut capped = Command::new("prlimit");
    capped.args(CAPS).args(["time", "-q", "-f", "%M %U %S", "-o", "usage", command]).args(arguments);
    capped.args(["--rules", "shape.rules"]).current_dir(folder).stdout(Stdio::null());
    let output = capped.stdin(File::open(folder.join("input"))?).output().context("cannot run prlimit")?;
    let usage = fs::read_to_string(folder.join("usage"))?;
    let [kilobytes, user, system] =
        usage.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?[..]
    else {
        anyhow::bail!("GNU time printed {usage:?}");
    };
    let is_refused =
        output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("limit");
    if !is_refused && !matches!(output.status.code(), Some(0 | 1)) {
        return Ok(against_goal("stopped".into(), false));
    }
    let bound = if arguments.contains(&"--stream") { 512e6 } else { 64e6 + 150.0 * input_len as f64 };
    let figure = format!(
        "{:.0} / {:.1}{}",
        kilobytes * 1024.0 / 1e6,
        user + system,
        if is_refused { " r" } else { "" }
    );
    Ok(against_goal(figure, kilobytes * 1024.0 <= bound))
}

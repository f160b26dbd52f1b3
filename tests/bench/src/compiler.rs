//! Rules files of awkward shapes: ten times the file should take at most twelve times as long to compile, and no
//! file more than two seconds and 300 MB.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result};
use normalizer::Rules;

use crate::Options;
use crate::programs::{best_of, seconds_and_megabytes};
use crate::report::{Table, against_goal};

const GOAL_RATIO: f64 = 12.0;
const GOAL_SECONDS: f64 = 2.0;
const GOAL_MEGABYTES: f64 = 300.0;
/// About as many custom names as the limit leaves beside the standard's.
const NAMES: usize = 1_700;

/// A name, the larger size, and the lines that follow `extends html5` for a size.
type Shape = (&'static str, usize, fn(usize) -> String);

const SHAPES: [Shape; 27] = [
    ("state-rules", 8_000, |n| in_body(&copies(n, "<x-%> if [a=\"#\"] => ignore\n"))),
    ("too-many-state-rules", 40_000, |n| in_body(&copies(n, "<x-%> if [a] => put\n"))),
    ("rules-for-every-tag", 19_000, |n| in_body(&copies(n, "<*> if this x-% => ignore\n"))),
    ("stack-tests", 15_000, |n| in_body(&copies(n, "<x-%> if open x-& until x-% => ignore\n"))),
    ("long-guard", 70_000, |n| in_body(&format!("_ if {}this a => ignore", copies(n, "this x-% or ")))),
    ("extended-states", 170, |n| {
        let states = copies(n, "state s# extends in_body { <b> => goto s$ }\n");
        format!("{}within b => s0\n{states}state s{n} {{}}", names())
    }),
    ("procedures", 19_000, |n| {
        copies(n, "proc p# {}\n") + &in_body(&format!("<b> => {{{}}}", copies(n, "p#;")))
    }),
    ("inlined-list", 9_000, |n| {
        format!("proc p {{ pop while {} }}\n", "a ".repeat(40 * n))
            + &in_body(&format!("<b> => {{{}}}", "p;".repeat(n)))
    }),
    ("flags", 70_000, |n| copies(n, "flag f#\n")),
    ("faulty-lines", 100_000, |n| "x y z\n".repeat(n)),
    ("unknown-names", 100_000, |n| format!("{}drop {}", names(), copies(n, "q# "))),
    ("unknown-categories", 60_000, |n| copies(900, "@cat# = b\n") + &copies(n, "@cot# += b\n")),
    ("category-edits", 35_000, |n| "@c = a\n".to_owned() + &copies(n, "@c += x-%\n@c -= x-&\n")),
    ("long-list", 500_000, |n| format!("drop {}", "a ".repeat(n))),
    ("subtracted-tests", 50_000, |n| format!("drop a - {}", copies(n, "a[href=\"#\"] "))),
    ("subtracted-from-targets", 30_000, |n| {
        format!("({}- {}) schemes http", copies(n, "a[x#] "), "b ".repeat(10 * n))
    }),
    ("tests-subtracted-from-targets", 30_000, |n| {
        format!("urls {}- {}", copies(n, "a[x#] "), copies(n, "b[y#] "))
    }),
    ("assigned-value", 30_000, |n| format!("set {}= \"{}\"", copies(n, "a[x#] "), "v".repeat(20 * n))),
    ("attribute-tests", 4_000, |n| {
        copies(n, &format!("drop a[x={}]\n", copies(20, "\"?.#\" ").replace('?', "#")))
    }),
    ("tested-category", 190_000, |n| {
        format!("@t = {}\ndrop {}", copies(500, "a[x=\"#\"] "), "@t ".repeat(n))
    }),
    ("kept-attributes", 100_000, |n| {
        format!("allow {}\n* keeps {}", copies(n / 67, "x-# "), copies(n, "a# "))
    }),
    ("test-lines", 40_000, |n| copies(n, "test \"#\" => \"#\"\n")),
    ("long-string", 500_000, |n| format!("test \"{}\" => \"\"", "\\n".repeat(n))),
    ("wraps", 4_000, |n| copies(n, "x-% never child of x-& else wrap div\n")),
    ("renames", 4_000, |n| copies(n, "*-* - x-% never child of *-* - x-& else rename span\n")),
    ("alternative-repairs", 1_000, |n| {
        copies(n, &format!("x-# never child of p else {}rename x-$\n", "rename x-$ or ".repeat(9)))
    }),
    (CHAIN, 60, |_| "@void += x-a\n".repeat(1_300)),
];
/// This shape's size is the number of its files, each of which extends the one before.
const CHAIN: &str = "chain-of-files";

/// Copies of a text. In each, `#` is its number and `$` the next; `%` and `&` are two numbers below [`NAMES`].
fn copies(count: usize, text: &str) -> String {
    let copy = |number: usize| {
        let numbers = [
            ('#', number),
            ('$', number + 1),
            ('%', number % NAMES),
            ('&', (7 * number + number / NAMES + 1) % NAMES),
        ];
        numbers.iter().fold(text.to_owned(), |text, (mark, number)| text.replace(*mark, &number.to_string()))
    };
    (0..count).map(copy).collect()
}

fn names() -> String {
    format!("@names = {}\n", copies(NAMES, "x-# "))
}

fn in_body(rules: &str) -> String {
    format!("state in_body {{\n{rules}\n}}\n")
}

pub fn table(options: &Options) -> Result<Table> {
    let mut table = Table::new("compiler", ["shape", "size", "a tenth", "all", "ratio", "peak memory", ""]);
    for shape in SHAPES.iter().filter(|shape| options.selects(&["compiler", shape.0])) {
        let (name, size, _) = *shape;
        let (small, large) = (measure(shape, size / 10)?, measure(shape, size)?);
        let ratio = large.seconds / small.seconds;
        let cells = [
            format!("{:.0} ms", small.seconds * 1000.0),
            against_goal(format!("{:.0} ms", large.seconds * 1000.0), large.seconds <= GOAL_SECONDS),
            against_goal(format!("{ratio:.1}"), ratio <= GOAL_RATIO),
            against_goal(format!("{:.0} MB", large.megabytes), large.megabytes <= GOAL_MEGABYTES),
            large.verdict,
        ];
        table.add([name, &size.to_string()], cells.map(Some));
    }
    Ok(table)
}

struct Measures {
    seconds: f64,
    megabytes: f64,
    verdict: String,
}

/// Compiles the shape in a process of its own, whose peak memory is then the compiler's.
fn measure(&(name, _, lines): &Shape, size: usize) -> Result<Measures> {
    let (folder, mut base) = (tempfile::tempdir()?, "html5".to_owned());
    let files = if name == CHAIN { size } else { 1 };
    for number in (0..files).rev() {
        fs::write(
            folder.path().join(format!("{number}.rules")),
            format!("extends {base}\n{}\n", lines(size)),
        )?;
        base = format!("\"./{number}.rules\"");
    }
    let program = std::env::current_exe()?.display().to_string();
    let (_, megabytes) = seconds_and_megabytes(&[&program, "compile", "0.rules", "result"], folder.path())?;
    let result = fs::read_to_string(folder.path().join("result"))?;
    let (seconds, verdict) = result.split_once(' ').context("the result has no verdict")?;
    Ok(Measures { seconds: seconds.parse()?, megabytes, verdict: verdict.to_owned() })
}

/// Writes to `result` the best of three times to compile a file, and whether it was refused.
pub fn time_file(file: &str, result: &str) -> Result<()> {
    let mut verdict = "";
    let seconds = best_of(3, || {
        let start = Instant::now();
        verdict = if Rules::load(file).is_ok() { "compiled" } else { "refused" };
        Ok(start.elapsed().as_secs_f64())
    })?;
    Ok(fs::write(result, format!("{seconds} {verdict}"))?)
}

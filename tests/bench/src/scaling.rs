//! Hostile shapes: ten times the input should take at most twelve times as long.

use std::hint::black_box;
use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use normalizer::{Rules, presets};

use crate::Options;
use crate::report::{Table, against_goal};

const RULES: [&str; 5] = ["whatwg", "html5", "strict", "safe", "classic"];
const SIZES: [usize; 2] = [20_000, 200_000];
const GOAL: f64 = 12.0;
/// Two gigabytes of address space and ten seconds of processor time.
const CAPS: [&str; 3] = ["--as=2000000000", "--cpu=10", "--core=0"];
/// Each size runs until this is spent, and counts with its best time.
const TIME_PER_SIZE: Duration = Duration::from_millis(200);

type Shape = (&'static str, fn(usize) -> String);

const SHAPES: [Shape; 16] = [
    ("nested-div", |n| "<div>".repeat(n)),
    ("nested-tables", |n| "<table><tr><td>".repeat(n)),
    ("nested-lists", |n| "<div>".repeat(n) + &"<li></li>".repeat(n)),
    ("nested-svg", |n| "<svg>".repeat(n) + &"</x>".repeat(n)),
    ("attributes", |n| format!("<p{}>", numbered(n, " a#=1"))),
    ("late-attributes", |n| numbered(n, "<body a#=1>")),
    ("formatting", |n| numbered(n, "<b id=#>")),
    ("stray-end-tags", |n| "<span>".repeat(n) + &"</i></x></li></h1>".repeat(n)),
    ("foster-parenting", |n| "<table>".to_owned() + &"<tr>x<b>y</b>".repeat(n)),
    ("adoption", |n| "<b><p>x</b>y</p>".repeat(n)),
    ("deep-adoption", |n| "<b>".to_owned() + &"<div>".repeat(n) + &"</b>".repeat(n)),
    ("custom-names", |n| numbered(n, "<x-#>")),
    ("bytewise-tag", |n| format!("<a title='{}'>", "a b>c".repeat(n))),
    ("bytewise-comment", |n| format!("<!--{}-->", "a-b->".repeat(n))),
    ("bytewise-script", |n| format!("<script><!--{}</script>", "</scr".repeat(n))),
    ("bytewise-reference", |n| format!("&#{}65;", "00000".repeat(n))),
];

/// Copies of the text, each with its number in place of `#`. All have one length.
pub fn numbered(count: usize, text: &str) -> String {
    (0..count).map(|number| text.replace('#', &format!("{number:06}"))).collect()
}

pub fn table(options: &Options) -> Result<Table> {
    let mut table = Table::new("scaling", ["shape"].into_iter().chain(RULES));
    for (shape, _) in SHAPES {
        let cell =
            |rules| options.selects(&["scaling", shape, rules]).then(|| capped(rules, shape)).transpose();
        table.add([shape], RULES.into_iter().map(cell).collect::<Result<Vec<_>>>()?);
    }
    Ok(table)
}

/// Runs the shape in a process of its own, which the system ends if it passes a cap.
fn capped(rules: &str, shape: &str) -> Result<String> {
    let mut command = Command::new("prlimit");
    command.args(CAPS).arg(std::env::current_exe()?).args(["shape", rules, shape]);
    let output = command.output().context("cannot run prlimit")?;
    if !output.status.success() {
        eprintln!("{shape} under {rules}: {} {}", output.status, String::from_utf8_lossy(&output.stderr));
        return Ok(against_goal("stopped".into(), false));
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// Prints the ratio of the two times, and the longer one.
pub fn time_shape(rules: &str, name: &str) -> Result<()> {
    let rules = presets::named(rules).with_context(|| format!("no rules are named {rules}"))?;
    let (_, make) =
        SHAPES.iter().find(|shape| shape.0 == name).with_context(|| format!("no shape is named {name}"))?;
    let mut is_refused = false;
    let [small, large] = SIZES.map(|size| {
        let (input, mut best, end) = (make(size), Duration::MAX, Instant::now() + TIME_PER_SIZE);
        for _ in (0..).take_while(|&round| round < 3 || Instant::now() < end) {
            let start = Instant::now();
            is_refused |= run(rules, &input, name.starts_with("bytewise")).is_err();
            best = best.min(start.elapsed());
        }
        best.as_secs_f64()
    });
    let ratio = against_goal(format!("{:.1}", large / small), large / small <= GOAL);
    println!("{ratio} ({:.0} ms{})", large * 1000.0, if is_refused { ", refused" } else { "" });
    Ok(())
}

fn run(rules: &Rules, input: &str, is_bytewise: bool) -> Result<(), normalizer::Error> {
    if !is_bytewise {
        return black_box(rules.normalize(input)).map(drop);
    }
    let mut stream = rules.options().stream(io::sink());
    (0..input.len()).try_for_each(|at| stream.feed(&input[at..=at]))?;
    stream.finish()
}

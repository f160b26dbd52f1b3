//! Draws `docs/performance.svg`: one panel of bars for each workload.

use anyhow::Result;
use normalizer_tests::project;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::throughput::Times;

const PANELS: [(&str, &str); 6] = [
    ("modern", "Modern pages"),
    ("std-docs", "Rust standard library docs"),
    ("postgresql", "PostgreSQL docs"),
    ("legacy", "Old pages"),
    ("soup", "Heavy tag soup"),
    ("fragments", "Fragments"),
];
const PEERS: [&str; 3] = ["turbohtml", "selectolax", "html5ever"];
const OURS: RGBColor = RGBColor(31, 111, 235);
const THEIRS: RGBColor = RGBColor(175, 184, 193);

pub fn draw(times: &Times) -> Result<()> {
    let path = project("docs/performance.svg");
    let canvas = SVGBackend::new(&path, (900, 340)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let body = canvas
        .margin(10, 10, 10, 10)
        .titled("Parse and serialize, MB/s on one thread", ("sans-serif", 22))?;
    for (area, (workload, title)) in body.split_evenly((2, 3)).iter().zip(PANELS) {
        let bar = |label, contender, colour| (label, times.speed(contender, workload).unwrap_or(0.0), colour);
        let mut bars = vec![bar("normalizer", "html5", OURS)];
        bars.extend(PEERS.map(|peer| bar(peer, peer, THEIRS)));
        draw_panel(area, title, &bars)?;
    }
    Ok(canvas.present()?)
}

fn draw_panel(
    area: &DrawingArea<SVGBackend<'_>, Shift>,
    title: &str,
    bars: &[(&str, f64, RGBColor)],
) -> Result<()> {
    let (left, longest) = (80, 160.0);
    let font = TextStyle::from(("sans-serif", 15));
    area.draw_text(title, &("sans-serif", 17).into(), (left, 18))?;
    let fastest = bars.iter().map(|bar| bar.1).fold(1.0, f64::max);
    for (middle, &(label, speed, colour)) in (50..).step_by(24).zip(bars) {
        let right = left + (longest * speed / fastest) as i32;
        area.draw(&Rectangle::new([(left, middle - 9), (right, middle + 9)], colour.filled()))?;
        area.draw_text(label, &font.pos(Pos::new(HPos::Right, VPos::Center)), (left - 6, middle))?;
        area.draw_text(
            &format!("{speed:.0}"),
            &font.pos(Pos::new(HPos::Left, VPos::Center)),
            (right + 6, middle),
        )?;
    }
    Ok(())
}

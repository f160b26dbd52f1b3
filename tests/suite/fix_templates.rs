//! A template renders to the same trees before and after `fix`, whichever way its branches and loops go.

use fastrand::Rng;
use normalizer::presets::{HTML5, WHATWG};
use normalizer_tests::check::{self, same};
use normalizer_tests::{Case, random};
use normalizer_tools::fix;
use normalizer_tools::source::Reading;

const NAMES: &[&str] = &["div", "div", "span", "span", "section", "p", "b", "a", "ul", "li", "h2", "label"];
const CONDITIONS: [&str; 2] = ["a", "b"];

/// Mostly sound markup, with some tags that are missing, stray or only there in one branch.
fn content(rng: &mut Rng, depth: usize) -> String {
    let part = |rng: &mut Rng| {
        let (name, condition) = (random::pick(rng, NAMES), random::pick(rng, &CONDITIONS));
        let choice = rng.usize(..if depth == 0 { 3 } else { 20 });
        let mut inner = || content(rng, depth - 1);
        match choice {
            0 | 1 => "word".into(),
            2 => "{{ value }}".into(),
            3 => format!("</{name}>"),
            4 | 5 => format!("<{name}>{}", inner()),
            6 => format!("{{% if {condition} %}}{}{{% else %}}{}{{% endif %}}", inner(), inner()),
            7 => format!("{{% for {condition} %}}{}{{% endfor %}}", inner()),
            8 => format!(
                "{{% if {condition} %}}<{name}>{{% endif %}}{}{{% if {condition} %}}</{name}>{{% endif %}}",
                inner()
            ),
            9 => format!(
                "{{% if {condition} %}}<{name} id=x>{{% else %}}<{name}>{{% endif %}}{}</{name}>",
                inner()
            ),
            10 => {
                format!("<table>{{% for {condition} %}}<tr><td>{}</td></tr>{{% endfor %}}</table>", inner())
            }
            _ => format!("<{name}>{}</{name}>", inner()),
        }
    };
    (0..rng.usize(1..4)).map(|_| part(rng)).collect()
}

/// Renders up to the statement that ends the branch, and returns that. `counts` say how often each condition holds.
fn render<'a>(rest: &mut &'a str, counts: [usize; 2], out: &mut String) -> &'a str {
    while let Some((text, after)) = rest.split_once("{% ") {
        let statement;
        (statement, *rest) = after.split_once(" %}").unwrap_or((after, ""));
        *out += text;
        let Some((verb, condition)) = statement.split_once(' ') else { return statement };
        let (count, mut branches) =
            (counts[usize::from(condition == CONDITIONS[1])], [String::new(), String::new()]);
        if render(rest, counts, &mut branches[0]) == "else" {
            render(rest, counts, &mut branches[1]);
        }
        *out += &if verb == "for" {
            branches[0].repeat(count)
        } else {
            branches[usize::from(count == 0)].clone()
        };
    }
    *out += std::mem::take(rest);
    ""
}

fn tree(template: &str, counts: [usize; 2]) -> String {
    let mut page = String::new();
    render(&mut &*template, counts, &mut page);
    WHATWG.normalize(&page.replace("{{ value }}", "value")).unwrap()
}

#[test]
fn every_rendering_keeps_its_tree() {
    let template = |seed| {
        let body = content(&mut Rng::with_seed(seed), 3);
        Case::new(
            format!("seed {seed}"),
            if seed % 2 == 0 { body } else { format!("<!doctype html><html><body>{body}</body></html>") },
        )
    };
    let cases = Vec::from_iter(random::seeds(2_000).map(template));
    let fixed = |text: &str| fix::edits(&Reading::new(&HTML5), text).map(|edits| fix::apply(text, &edits));
    let mended =
        cases.iter().filter(|case| fixed(&case.input).is_ok_and(|fixed| fixed != case.input)).count();
    assert!(mended > cases.len() / 10, "only {mended} templates are changed");
    // A part of a template is no template, so `check::all` must not shrink these.
    let rows = Vec::from_iter(cases.into_iter().map(|case| (case, String::new())));
    check::table(&rows, |case| {
        let once = fixed(&case.input)?;
        same("the second result", &once, &fixed(&once)?)?;
        for counts in (0..9).map(|choice| [choice / 3, choice % 3]) {
            same(
                &format!("the tree of {once} for {counts:?}"),
                &tree(&case.input, counts),
                &tree(&once, counts),
            )?;
        }
        Ok(String::new())
    });
}

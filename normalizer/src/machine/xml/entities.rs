//! The entities that a doctype declares between its brackets. Each stands for text: markup in one is text too, and
//! one that names a file or a URL is never read.

use foldhash::HashMap;

use crate::budget::Maker;
use crate::machine::Pass;
use crate::source::LONGEST_ENTITY;

#[derive(Default)]
pub struct Entities {
    /// By name. A value is source, with character references still in it.
    values: HashMap<String, String>,
    /// About how much memory they take.
    pub bytes: usize,
}

impl Entities {
    /// Takes the declarations of the doctype at an offset. Returns the doctype without them, if it has any.
    pub fn take_subset(&mut self, pass: &mut Pass<'_>, doctype: &str, at: usize) -> Option<String> {
        let (bare, subset) = doctype.split_once('[')?;
        let mut pieces = subset.split("<!--");
        let uncommented =
            pieces.next().into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once("-->")?.1)));
        for declaration in uncommented.flat_map(|piece| piece.split("<!ENTITY").skip(1)) {
            let Some((name, rest)) = declaration.trim_ascii_start().split_once(char::is_whitespace) else {
                continue;
            };
            let rest = rest.trim_ascii_start();
            let Some(quote) = rest.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
                continue;
            };
            let Some((value, _)) = rest[1..].split_once(quote) else { continue };
            // XML's own five keep their meaning, and of two declarations the first counts.
            if !matches!(name, "amp" | "lt" | "gt" | "quot" | "apos") && !self.values.contains_key(name) {
                let value = self.expand(pass, value, at).unwrap_or_else(|| value.to_owned());
                self.bytes += name.len() + value.len() + 128;
                self.values.insert(name.to_owned(), value);
            }
        }
        Some(format!("{}>", bare.trim_ascii_end()))
    }

    /// Source at an offset with these entities replaced, if it refers to any. They count towards the output limit.
    pub fn expand(&self, pass: &mut Pass<'_>, source: &str, at: usize) -> Option<String> {
        if self.values.is_empty() {
            return None;
        }
        let (mut expanded, mut done) = (String::new(), 0);
        for (start, _) in source.match_indices('&') {
            let rest = &source[start + 1..source.floor_char_boundary(start + LONGEST_ENTITY)];
            let Some((name, value)) =
                rest.split_once(';').and_then(|(name, _)| self.values.get_key_value(name))
            else {
                continue;
            };
            if start < done
                || !pass.budget.generate(Maker::Machine, value.len(), at + start)
                || !pass.budget.reserve(8 * expanded.len(), at)
            {
                break;
            }
            expanded.extend([&source[done..start], value]);
            done = start + name.len() + "&;".len();
        }
        (done > 0).then(|| expanded + &source[done..])
    }
}

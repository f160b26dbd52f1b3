//! The shipped rules. `normalizer rules show NAME` prints the file of each.

use normalizer_macros::rules;

use super::Rules;

/// The standard's tree construction, exactly.
pub static WHATWG: Rules = rules!("whatwg");

/// The default: [`WHATWG`], and the repairs that make the output parse back to the same tree.
pub static HTML5: Rules = rules!("html5");

/// [`HTML5`], and the standard's content models: a validator finds no nesting errors.
pub static STRICT: Rules = rules!("strict");

/// [`HTML5`] for fragments, with an allow-list for untrusted input.
pub static SAFE: Rules = rules!("safe");

/// A tag balancer with HTML 4's nesting. It drops markup, and it is no sanitizer.
pub static CLASSIC: Rules = rules!("classic");

/// The preset of a name in lower case. Using this links all of them.
///
/// ```
/// assert_eq!(normalizer::presets::named("safe"), Some(&normalizer::presets::SAFE));
/// ```
pub fn named(name: &str) -> Option<&'static Rules> {
    match name {
        "whatwg" => Some(&WHATWG),
        "html5" => Some(&HTML5),
        "strict" => Some(&STRICT),
        "safe" => Some(&SAFE),
        "classic" => Some(&CLASSIC),
        _ => None,
    }
}

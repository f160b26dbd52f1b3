static UNKNOWN_NAMES: normalizer::Rules = normalizer::rules!("unknown-names.rules");
static UNKNOWN_IN_STATES: normalizer::Rules = normalizer::rules!("unknown-in-states.rules");
static DUPLICATES: normalizer::Rules = normalizer::rules!("duplicates.rules");
static CYCLIC_DEFINITIONS: normalizer::Rules = normalizer::rules!("cyclic-definitions.rules");
static MISREAD_NAMES: normalizer::Rules = normalizer::rules!("misread-names.rules");

fn main() {}

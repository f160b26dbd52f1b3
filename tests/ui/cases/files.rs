static ABSENT: normalizer::Rules = normalizer::rules!("absent.rules");
static UNKNOWN_BASE: normalizer::Rules = normalizer::rules!("unknown-base.rules");
static MISSING_BASE: normalizer::Rules = normalizer::rules!("missing-base.rules");
static TWO_BASES: normalizer::Rules = normalizer::rules!("two-bases.rules");
static CYCLIC_BASE: normalizer::Rules = normalizer::rules!("cyclic-base.rules");
static FAULTY_BASE: normalizer::Rules = normalizer::rules!("faulty-base.rules");

fn main() {}

static CONTRADICTIONS: normalizer::Rules = normalizer::rules!("contradictions.rules");
static CYCLIC_REPAIRS: normalizer::Rules = normalizer::rules!("cyclic-repairs.rules");
static FORBIDDEN_WRAPPER: normalizer::Rules = normalizer::rules!("forbidden-wrapper.rules");
static UNLISTED_WRAPPER: normalizer::Rules = normalizer::rules!("unlisted-wrapper.rules");
static WITHOUT_EFFECT: normalizer::Rules = normalizer::rules!("without-effect.rules");

fn main() {}

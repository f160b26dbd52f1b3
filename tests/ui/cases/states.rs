static CYCLIC_USING: normalizer::Rules = normalizer::rules!("cyclic-using.rules");
static UNREACHABLE_STATE: normalizer::Rules = normalizer::rules!("unreachable-state.rules");
static SHADOWED_RULE: normalizer::Rules = normalizer::rules!("shadowed-rule.rules");
static NO_PROGRESS: normalizer::Rules = normalizer::rules!("no-progress.rules");
static RETURN_WITHOUT_CALL: normalizer::Rules = normalizer::rules!("return-without-call.rules");
static ACTION_AFTER_TEXT: normalizer::Rules = normalizer::rules!("action-after-text.rules");
static NO_STATES: normalizer::Rules = normalizer::rules!("no-states.rules");
static NO_INITIAL_STATE: normalizer::Rules = normalizer::rules!("no-initial-state.rules");

fn main() {}

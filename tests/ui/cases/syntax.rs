static SYNTAX: normalizer::Rules = normalizer::rules!("syntax.rules");
static WRONG_ARGUMENTS: normalizer::Rules = normalizer::rules!("wrong-arguments.rules");

fn main() {}

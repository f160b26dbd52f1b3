static SYNTAX: normalizer::Rules = normalizer::rules!("syntax.rules");
static WRONG_ARGUMENTS: normalizer::Rules = normalizer::rules!("wrong-arguments.rules");
static OTHER_LANGUAGES: normalizer::Rules = normalizer::rules!("other-languages.rules");

fn main() {}

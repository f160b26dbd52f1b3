//! Cuts a rules file into statements, and those into words.

/// The words of each statement. An indented line continues the one above, as does one in parentheses.
/// A string keeps its quotes, and an attribute test its brackets and spaces.
pub fn statements(source: &str) -> Vec<Vec<String>> {
    let (mut statements, mut in_parentheses) = (Vec::<Vec<String>>::new(), false);
    for line in source.lines() {
        if !line.starts_with(' ') && !in_parentheses {
            statements.push(Vec::new());
        }
        for word in words(line).into_iter().take_while(|word| !word.starts_with('#')) {
            match word {
                "(" | ")" => in_parentheses = word == "(",
                _ => statements.last_mut().expect("a first line").push(word.trim_end_matches(',').into()),
            }
        }
    }
    statements.retain(|words| !words.is_empty());
    statements
}

/// Splits at the spaces that are outside strings and brackets.
pub fn words(line: &str) -> Vec<&str> {
    let (mut in_string, mut in_brackets, mut is_escaped) = (false, false, false);
    let parts = line.split(|c: char| {
        match c {
            '"' if !is_escaped => in_string = !in_string,
            '[' | ']' if !in_string => in_brackets = c == '[',
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
        c.is_whitespace() && !in_string && !in_brackets
    });
    parts.filter(|word| !word.is_empty()).collect()
}

/// What a string stands for. The escapes that the tests write are all JSON's too.
pub fn text(word: &str) -> String {
    serde_json::from_str(word).unwrap_or_else(|_| word.to_owned())
}

/// The words before and after a phrase.
pub fn around<'a>(words: &'a [&'a str], phrase: &str) -> Option<(&'a [&'a str], &'a [&'a str])> {
    let phrase = Vec::from_iter(phrase.split(' '));
    let at = words.windows(phrase.len()).position(|window| window == phrase)?;
    Some((&words[..at], &words[at + phrase.len()..]))
}

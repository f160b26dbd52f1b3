//! Judges one opening delimiter: is it a marker, or do prose or code have the same characters for their own ends?
//!
//! Nothing here knows a template language. It knows what a page may hold, and sees the rest in how the rules
//! spell a pair of delimiters.

use super::places::Place;

/// How many bytes of a marker's content, and of what precedes it, are looked at. It keeps the search linear.
pub const SAMPLE: usize = 256;
/// The brackets of prose and of code.
const BRACKETS: [(char, char); 3] = [('{', '}'), ('[', ']'), ('(', ')')];
/// What a block follows in a script.
const BEFORE_BLOCK: [&str; 6] = [")", "=>", "else", "try", "finally", "do"];
/// What a value follows in a script or a style sheet.
const BEFORE_VALUE: [char; 7] = ['=', '(', ',', ':', '[', '\n', '\r'];

/// An opening delimiter, and what lies around it.
pub struct Candidate<'a> {
    pub before: &'a str,
    pub open: &'a str,
    pub content: &'a str,
    pub close: &'a str,
    /// What follows the closing delimiter, if there is one.
    pub after: Option<&'a str>,
    /// The offset of the closing delimiter's end.
    pub end: usize,
    pub place: Place,
    /// Whether it begins the body, or the source has text that a parser moves out of a table.
    pub may_move: bool,
}

impl Candidate<'_> {
    pub fn is_marker(&self) -> bool {
        // No code has a delimiter that ends in a word, and PHP lets the last one go unclosed.
        if self.open.ends_with(char::is_alphabetic) && self.content.starts_with(char::is_whitespace) {
            return self.after.is_some() || !matches!(self.place, Place::String(_));
        }
        let Some(after) = self.after else { return self.runs_to_the_end() };
        if self.content.is_empty() || self.closes_early() {
            return false;
        }
        // A pair that is spelled as a comment has no better place than a comment.
        if self.place == Place::Comment && self.open.starts_with("<!--") {
            return !self.open.ends_with(char::is_alphabetic)
                || !self.content.starts_with(char::is_alphabetic);
        }
        if self.close.chars().count() == 1 {
            return self.begins_as_variable() && self.is_damaged();
        }
        match self.place {
            Place::Syntax | Place::Text(_) | Place::Value(_) => !self.is_formula(),
            Place::ClientTemplate => false,
            _ if self.is_block() => false,
            Place::Handler => self.is_padded() || self.begins_as_variable(),
            Place::Comment => self.is_padded() || self.is_name(),
            Place::Code => self.is_padded() || self.is_operand(),
            // Scripts fill in names inside their own messages. They have no use for a bare name or a statement.
            Place::String(quote) => {
                let is_whole =
                    self.before.ends_with(char::from(quote)) && after.starts_with(char::from(quote));
                self.is_padded() && self.content.len() <= SAMPLE && (is_whole || !self.is_name())
            }
        }
    }

    /// Whether, never closed, it is code up to the end of the source. Old pages have tags such as `<?import a>`.
    fn runs_to_the_end(&self) -> bool {
        let is_tag = self.content.starts_with(|first: char| first.is_alphabetic() || first == '>')
            && self.content[self.content.floor_char_boundary(self.content.len().saturating_sub(SAMPLE))..]
                .trim_end()
                .ends_with('>');
        self.place == Place::Syntax && self.open.starts_with('<') && !is_tag
    }

    /// Whether normalizing would change or move it. Less is no evidence for a pair that prose has too, as `${a}`.
    fn is_damaged(&self) -> bool {
        let is_in_template_literal = self.before.contains('`');
        let has_bare_ampersand = self
            .sample()
            .split('&')
            .skip(1)
            .any(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '#'));
        let is_escaped = has_bare_ampersand
            || self.sample().contains(['<', '>'])
            || self.open.contains('<') && !self.is_name();
        !is_in_template_literal
            && self.content.len() <= SAMPLE
            && match self.place {
                Place::Syntax => true,
                Place::Text(end) => self.end <= end && (is_escaped || self.may_move),
                Place::Value(end) if self.end <= end => is_escaped,
                // Its own quotes end the value.
                Place::Value(_) => !self.content.contains('<'),
                _ => false,
            }
    }

    fn sample(&self) -> &str {
        &self.content[..self.content.floor_char_boundary(SAMPLE)]
    }

    /// The content without the signs that modify a delimiter, as in `{{-`, `{{{`, `{{~#` and `<%=`.
    fn words(&self) -> &str {
        let is_sign = |sign: char| sign.is_ascii_punctuation() && !"\"'`\\()[]".contains(sign);
        let words = (0..2).fold(self.content, |words, _| words.strip_prefix(is_sign).unwrap_or(words));
        words.strip_suffix(is_sign).unwrap_or(words)
    }

    fn is_padded(&self) -> bool {
        self.words().starts_with(char::is_whitespace) && self.words().ends_with(char::is_whitespace)
    }

    /// Whether it holds only a name, or a path of names, as a script would spell it.
    fn is_name(&self) -> bool {
        self.begins_as_variable()
            && self.words().trim().chars().all(|next| next.is_alphanumeric() || "_.$".contains(next))
    }

    fn begins_as_variable(&self) -> bool {
        self.content.len() <= SAMPLE
            && self
                .words()
                .trim_start()
                .starts_with(|first: char| first.is_alphabetic() || "_.$".contains(first))
    }

    fn preceding(&self) -> &str {
        self.before.trim_end_matches([' ', '\t'])
    }

    /// Whether it stands where code needs a value, or at the start of a line, and begins as a variable does.
    fn is_operand(&self) -> bool {
        self.preceding().ends_with(BEFORE_VALUE) && self.begins_as_variable()
    }

    /// The bracket that its delimiters open and close, if any.
    fn brackets(&self) -> Option<(char, char)> {
        BRACKETS.into_iter().find(|&(left, right)| self.open.contains(left) && self.close.ends_with(right))
    }

    /// Whether its bracket ends before its closing delimiter, as in `{{1,2},{3,4}}` and `a [%] and b [%]`.
    fn closes_early(&self) -> bool {
        self.brackets().is_some_and(|(left, right)| {
            self.sample().chars().find(|&next| next == left || next == right) == Some(right)
        })
    }

    /// Whether its delimiters are mere brackets, which may be those of statements, declarations or an object.
    fn is_block(&self) -> bool {
        let Some((left, right)) = self.brackets() else { return false };
        let after_first_word = || {
            self.words().trim_start_matches(|next: char| {
                next.is_alphanumeric() || next.is_whitespace() || next == '-'
            })
        };
        self.open.chars().all(|next| next == left)
            && (self.content.len() > SAMPLE
                || self.content.contains(';')
                || self.words().contains([left, right])
                || after_first_word().starts_with(':')
                || BEFORE_BLOCK.iter().any(|end| self.preceding().ends_with(end)))
    }

    /// Whether its brackets belong to a formula or a URL, as in `x^{{2}}`, `{{\rm a}}` and `[%22a%]`.
    fn is_formula(&self) -> bool {
        self.brackets().is_some()
            && self.words().starts_with(|first: char| first == '\\' || first.is_ascii_digit())
    }
}

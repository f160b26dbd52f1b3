//! The html5lib tokenizer tests, whole and a character at a time. Parse errors are not compared.

use normalizer_rules::tables::{Mode, Name, Tables};
use normalizer_tests::shared;
use serde_json::{Map, Value, json};

use super::Tokenizer;
use crate::event::{Attr, Class, Flags, Item, Receiver};
use crate::presets::WHATWG;
use crate::source::markup::Doctype;
use crate::source::{Input, OtherNames, markup};

/// Tokens in the form of the tests.
struct Tokens<'i, 't> {
    input: Input<'i>,
    attributes: Vec<Attr>,
    all: &'t mut Vec<Value>,
}

impl Tokens<'_, '_> {
    fn push(&mut self, class: Class, item: Item<'_>) {
        let (input, source) = (&self.input, item.source(&self.input));
        let token = match class {
            Class::Text => {
                // Such a NUL is left to the rules; decoding would replace it.
                let separator = if item.has(Flags::HAS_NULL) { "\0" } else { "\u{FFFD}" };
                let parts =
                    source.split('\0').map(|part| Item { own: Some(part), ..item }.decoded_text(input));
                let earlier = self.all.pop_if(|last| last[0] == "Character");
                let earlier = earlier.as_ref().and_then(|last| last[1].as_str()).unwrap_or_default();
                json!(["Character", earlier.to_owned() + &Vec::from_iter(parts).join(separator)])
            }
            Class::Start => {
                let pair = |attr| {
                    (item.attribute_name(input, attr).into(), item.attribute_value(input, attr).into())
                };
                let attributes = Map::from_iter(item.attributes.iter().map(pair));
                assert_eq!(attributes.len(), item.attributes.len(), "a duplicate attribute in {source}");
                let mut token = vec![json!("StartTag"), input.spelling(item.name).into(), attributes.into()];
                token.extend(item.has(Flags::SELF_CLOSING).then_some(json!(true)));
                token.into()
            }
            Class::End => json!(["EndTag", input.spelling(item.name)]),
            Class::Comment => json!(["Comment", markup::comment(source)]),
            Class::Instruction => json!(["Instruction", source]),
            Class::Doctype => {
                let Doctype { name, public_id, system_id, force_quirks } = Doctype::parse(source);
                json!(["DOCTYPE", name, public_id, system_id, !force_quirks])
            }
            _ => return,
        };
        self.all.push(token);
    }
}

impl<'i> Receiver<'i> for &mut Tokens<'i, '_> {
    fn tables(&self) -> &'i Tables {
        self.input.tables
    }

    fn input(&mut self) -> &mut Input<'i> {
        &mut self.input
    }

    fn attributes(&mut self) -> &mut Vec<Attr> {
        &mut self.attributes
    }

    fn likely_end(&self) -> u32 {
        Name::NONE.id()
    }

    fn start_tag(&mut self, tag: Item<'static>, first_attribute: usize) -> bool {
        let attributes = self.attributes.split_off(first_attribute);
        self.push(Class::Start, Item { attributes: &attributes, ..tag });
        true
    }

    fn end_tag(&mut self, tag: Item<'static>) -> bool {
        self.push(Class::End, tag);
        true
    }

    fn comment(&mut self, comment: Item<'static>) -> bool {
        self.push(Class::Comment, comment);
        true
    }

    fn text(&mut self, text: Item<'static>) {
        self.push(Class::Text, text);
    }
}

/// Reads a text that grows to each of `ends` in turn.
fn tokenize(text: &str, ends: &[usize], mode: Mode, last_start_tag: Option<&str>) -> Value {
    let (mut tokenizer, mut names, mut all) = (Tokenizer::default(), OtherNames::default(), Vec::new());
    if mode != Mode::Data {
        let ended_by = last_start_tag.map(|name| Input::new(&WHATWG.tables, "", &mut names).name(name));
        tokenizer.switch(mode, Name::NONE, ended_by.unwrap_or_default());
    }
    for (index, &end) in ends.iter().enumerate() {
        let is_last = index + 1 == ends.len();
        let input = Input { is_last, ..Input::new(&WHATWG.tables, &text[..end], &mut names) };
        let mut tokens = Tokens { input, attributes: Vec::new(), all: &mut all };
        tokenizer.refill(0);
        loop {
            while tokenizer.read_quickly(&mut tokens, &mut { usize::MAX }) {}
            let Some(token) = tokenizer.next(&mut tokens.input) else { break };
            tokens.push(
                token.class,
                Item { attributes: &tokenizer.tags.attributes, ..token.item(&tokens.input) },
            );
        }
    }
    all.into()
}

fn mode(state: &str) -> Mode {
    match state {
        "Data state" => Mode::Data,
        "PLAINTEXT state" => Mode::Plaintext,
        "RCDATA state" => Mode::Rcdata,
        "RAWTEXT state" => Mode::Rawtext,
        "Script data state" => Mode::ScriptData,
        "CDATA section state" => Mode::CdataSection,
        _ => panic!("unknown state {state}"),
    }
}

/// Undoes the second level of `\u` escapes. `None` for a lone surrogate.
fn unescaped(test: &Value) -> Option<Value> {
    if test["doubleEscaped"] != true {
        return Some(test.clone());
    }
    serde_json::from_str(&test.to_string().replace(r"\\u", r"\u")).ok()
}

/// The tests are older than processing instructions: they expect a comment where `<?` is followed by a valid
/// target, or by the start of one that the end of input cuts off.
fn is_instruction(input: &str) -> bool {
    input.strip_prefix("<?").is_some_and(|rest| {
        rest.is_empty() || rest.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    })
}

#[test]
#[ignore = "needs ../shared"]
fn tokens_are_those_of_html5lib() {
    let (mut failures, mut runs, mut surrogates, mut instructions) = (Vec::new(), 0, 0, 0);
    for file in shared::files(&shared::path("html5lib/tokenizer"), "test") {
        let json: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        // `xmlViolation.test` has no "tests": it is for a tokenizer that coerces to XML, which here a writer does.
        for test in json["tests"].as_array().into_iter().flatten() {
            // A Rust string cannot hold a lone surrogate.
            let Some(test) = unescaped(test) else {
                surrogates += 1;
                continue;
            };
            let input = test["input"].as_str().unwrap();
            if is_instruction(input) {
                instructions += 1;
                continue;
            }
            let every = Vec::from_iter(
                (0..=input.len()).filter(|&end| input.is_char_boundary(end)).chain([input.len()]),
            );
            for state in test["initialStates"].as_array().unwrap_or(&vec![json!("Data state")]) {
                runs += 1;
                for ends in [&[input.len()], &every[..]] {
                    let actual =
                        tokenize(input, ends, mode(state.as_str().unwrap()), test["lastStartTag"].as_str());
                    if actual != test["output"] {
                        failures.push(format!(
                            "{input:?} in {state}, {} chunks: {actual}, not {}",
                            ends.len(),
                            test["output"]
                        ));
                    }
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert_eq!((runs, surrogates, instructions), (7017, 4, 11));
}

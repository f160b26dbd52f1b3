//! What a binding or a server needs: options by name, mistakes as data, and rules that cannot read the disk.

use std::fmt::{Debug, Display};
use std::fs;
use std::str::FromStr;

use normalizer::{
    Error, Event, EventStream, Format, Layout, Normalizer, Rules, RulesError, Stream, Syntax, UnknownChoice,
    Writer,
};

#[test]
fn what_a_server_keeps_can_be_shown_sent_and_shared() {
    fn shown(value: impl Debug + Send + Sync + 'static) -> String {
        format!("{value:?}")
    }
    let normalizer = Normalizer::from(Rules::from_source("own.rules", "extends safe").unwrap());
    let mut stream: Stream<'static, Vec<u8>> = normalizer.stream(Vec::new());
    stream.feed("<p>secret<b").unwrap();
    let events: EventStream<'static, Writer<'static>> = normalizer.event_stream(normalizer.writer());
    let error: Error = normalizer.clone().context("?").events("", &mut |_: Event<'_>| {}).unwrap_err();
    assert!(shown(stream).contains("offset: 11"));
    assert!(shown(events).contains("is_stopped: false"));
    assert!(shown(error).contains("Context"));
    assert!(shown(normalizer).contains("Rules"));
}

#[test]
fn a_stream_outlives_the_other_owners_of_its_rules_and_changes_threads() {
    let rules = std::sync::Arc::new(Rules::from_source("own.rules", "extends safe\nunwrap b").unwrap());
    let mut stream = Normalizer::from(rules).stream(Vec::new());
    stream.feed("<i><b>a").unwrap();
    let finish = move || stream.feed("b").and_then(|()| stream.finish()).map(|()| stream.into_inner());
    assert_eq!(std::thread::spawn(finish).join().unwrap().unwrap(), b"<i>ab</i>");
}

#[test]
fn choices_parse_and_display_by_their_names() {
    fn check<T: FromStr<Err = UnknownChoice> + Display + Debug + PartialEq>(names: &[&str], choices: &[T]) {
        assert_eq!(choices.iter().map(T::to_string).collect::<Vec<_>>(), names);
        assert_eq!(names.iter().map(|name| name.parse().unwrap()).collect::<Vec<T>>(), choices);
    }
    check(Format::NAMES, &[Format::Html, Format::Xhtml, Format::Tree]);
    check(Layout::NAMES, &[Layout::Keep, Layout::Pretty, Layout::Compact]);
    check(Syntax::NAMES, &[Syntax::Html, Syntax::Xhtml]);
}

#[test]
fn an_unknown_choice_lists_the_known_ones() {
    for (error, expected) in [
        ("HTML".parse::<Format>().err(), r#"unknown format "HTML": expected one of html, xhtml, tree"#),
        ("".parse::<Layout>().err(), r#"unknown layout "": expected one of keep, pretty, compact"#),
        ("tree\n".parse::<Syntax>().err(), r#"unknown syntax "tree\n": expected one of html, xhtml"#),
    ] {
        assert_eq!(error.unwrap().to_string(), expected);
    }
}

fn refusal(text: &str, bases: &[(&str, &str)]) -> RulesError {
    Rules::from_memory("site/blog.rules", text, bases).unwrap_err()
}

#[test]
fn a_span_is_in_the_text_as_it_was_given() {
    let lines = ["extends html5 # é", "", "drop p[title=\"é\"] blinc", "unwrap spam"];
    for start in ["", "\u{FEFF}"] {
        for (between, end) in [("\n", ""), ("\n", "\n"), ("\r\n", ""), ("\r\n", "\r\n"), ("\r", "\r")] {
            let text = format!("{start}{}{end}", lines.join(between));
            let error = refusal(&text, &[]);
            let found: Vec<_> = (error.mistakes().iter())
                .map(|mistake| (mistake.line(), mistake.column(), &text[mistake.span()], mistake.snippet()))
                .collect();
            assert_eq!(found, [(3, 19, "blinc", lines[2]), (4, 8, "spam", lines[3])], "{text:?}");
        }
    }
}

#[test]
fn a_mistake_names_its_file_and_agrees_with_its_message() {
    let base = "\u{FEFF}drop blinc\r\nextends html5";
    let error = refusal("extends \"./base.rules\"\nunwrap @inlin", &[("site/base.rules", base)]);
    let [own, inherited] = error.mistakes() else { panic!("{error}") };
    assert_eq!((own.file(), inherited.file()), ("site/blog.rules", "site/base.rules"));
    assert_eq!(&base[inherited.span()], "blinc");
    assert!(!error.has_more());
    for (mistake, message) in error.mistakes().iter().zip(error.messages()) {
        let title =
            format!("{}:{}:{}: {}\n", mistake.file(), mistake.line(), mistake.column(), mistake.fact());
        assert!(message.starts_with(&title) && message.contains(mistake.snippet()), "{message}");
    }
    assert_eq!(inherited.suggestion(), Some("did you mean `blink`?"));
}

#[test]
fn a_mistake_of_the_whole_file_stands_at_its_start() {
    for (error, file, fact) in [
        (refusal("", &[]), "site/blog.rules", "these rules have no states"),
        (refusal(&" ".repeat(2 << 20), &[]), "site/blog.rules", "site/blog.rules is over the limit"),
        (Rules::load("missing.rules").unwrap_err(), "missing.rules", "cannot read missing.rules"),
    ] {
        let [mistake] = error.mistakes() else { panic!("{error}") };
        assert_eq!((mistake.file(), mistake.line(), mistake.column(), mistake.span()), (file, 1, 1, 0..0));
        assert!(mistake.fact().starts_with(fact), "{error}");
    }
}

#[test]
fn only_the_first_fifty_mistakes_are_given() {
    for (count, has_more) in [(50, false), (51, true)] {
        for line in ["drop blinc\n", "?\n"] {
            let error = refusal(&format!("extends html5\n{}", line.repeat(count)), &[]);
            assert_eq!((error.mistakes().len(), error.has_more()), (50, has_more), "{count} of {line}");
        }
    }
}

#[test]
fn rules_in_memory_extend_the_supplied_texts() {
    let bases = [
        ("./site/house.rules", "extends \"../common/base.rules\"\nunwrap b"),
        ("common/base.rules", "extends safe\nunwrap i"),
    ];
    for (base, expected) in [
        ("safe", "<b>a</b><i>b</i>"),
        ("\"./house.rules\"", "ab"),
        ("\"house.rules\"", "ab"),
        ("\"../site/./house.rules\"", "ab"),
        ("\"../common/base.rules\"", "<b>a</b>b"),
    ] {
        let rules = Rules::from_memory("site/blog.rules", &format!("extends {base}"), &bases).unwrap();
        assert_eq!(rules.normalize("<b>a</b><i>b").unwrap(), expected, "{base}");
    }
}

#[test]
fn a_chain_in_memory_that_cannot_be_followed_is_refused_at_its_extends() {
    let large = " ".repeat(2 << 20);
    let bases = [("site/back.rules", "extends \"../site/blog.rules\""), ("site/large.rules", &large)];
    for (path, file, fact) in [
        ("./blog.rules", "site/blog.rules", "`extends` goes in a cycle, back to site/blog.rules"),
        ("./back.rules", "site/back.rules", "`extends` goes in a cycle, back to site/blog.rules"),
        ("./large.rules", "site/blog.rules", "site/large.rules is over the limit of 1 MiB"),
        ("../back.rules", "site/blog.rules", "cannot extend back.rules: its text was not supplied"),
    ] {
        let error = refusal(&format!("extends {path:?}"), &bases);
        let [mistake] = error.mistakes() else { panic!("{error}") };
        assert_eq!((mistake.file(), mistake.column()), (file, 9), "{error}");
        assert!(mistake.fact().starts_with(fact), "{error}");
    }
}

#[test]
fn rules_in_memory_do_not_see_a_file_that_rules_from_source_do() {
    let folder = tempfile::tempdir().unwrap();
    let (name, base) = (folder.path().join("blog.rules"), folder.path().join("base.rules"));
    let name = name.to_str().unwrap();
    for text in ["extends \"./base.rules\"".to_owned(), format!("extends {base:?}")] {
        let without_file = Rules::from_memory(name, &text, &[]).unwrap_err().to_string();
        fs::write(&base, "extends safe").unwrap();
        assert!(Rules::from_source(name, &text).is_ok());
        assert_eq!(Rules::from_memory(name, &text, &[]).unwrap_err().to_string(), without_file);
        fs::remove_file(&base).unwrap();
    }
}

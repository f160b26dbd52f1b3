//! Where the parsers that we compare with build another tree, and why. "It" is the other parser,
//! departing from the standard; two entries are departures of our own.

use normalizer_tests::Case;
use normalizer_tests::check::{self, same};
use regex_lite::Regex;

use crate::conformance::our_tree;

/// One parser's known departures.
pub struct Deviations(&'static [Deviation]);

struct Deviation {
    reason: &'static str,
    /// Matches the shrunk cases that show it, written like the example.
    pattern: &'static str,
    /// `context|input`, with `noscript` for a document that is parsed with scripting off.
    example: &'static str,
}

const SEARCH: Deviation = Deviation {
    reason: "it leaves search out of the special category",
    pattern: "<search",
    example: "|<i><search></i>",
};

const INPUT_IN_SELECT: Deviation = Deviation {
    reason: "it keeps an input in a select fragment (html5lib's tests_innerHTML_1.dat:76)",
    pattern: r"^select\|.*<(input|select)",
    example: "select|<input>",
};

const EMPTY_END_TAG: Deviation = Deviation {
    reason: "we let `</>` end a run of text in a table",
    pattern: "</>",
    example: "|<table>x</> ",
};

pub const HTML5EVER: Deviations = Deviations(&[
    Deviation {
        reason: "it leaves the SVG and MathML integration points out of the special category",
        pattern: r"<(math|svg).*<(m[ions]|mtext|annotation-xml|desc|title|foreignobject).*<(/|li|dd|dt)",
        example: "|<var><svg><title></var>x",
    },
    Deviation {
        reason: "annotation-xml neither bounds a scope nor stops a tag that breaks out of foreign content",
        pattern: r"<annotation-xml encoding=text/html",
        example: "|<p><math><annotation-xml encoding=text/html><div>",
    },
    Deviation {
        reason: "in a table body it looks for an open table where the standard looks for thead",
        pattern: r"(^table\||template).*<thead.*<(caption|col|tbody|tfoot|thead|/table)",
        example: "table|<thead><tfoot>",
    },
    Deviation {
        reason: "a doctype does not end a run of text in a table",
        pattern: r"(table|tbody|tr|col).*<!doctype",
        example: "|<table>x<!DOCTYPE> ",
    },
    INPUT_IN_SELECT,
    SEARCH,
    Deviation {
        reason: "it drops a form among table parts inside a template, which Chromium keeps",
        pattern: r"template.*<form",
        example: "|<template><tr><form>",
    },
    Deviation {
        reason: "a template in the head rules out a frameset, though an implied body allows one again",
        pattern: r"<template.*</template.*<frameset",
        example: "|<template></template><p><frameset>",
    },
    Deviation {
        reason: "like Chromium, we handle an end tag as HTML in an SVG or MathML fragment where nothing is open",
        pattern: r"^(svg|math) .*</",
        example: "svg path|<p><i></p></i><b>",
    },
    EMPTY_END_TAG,
    Deviation { reason: "it has no processing instructions", pattern: r"<\?", example: "|<?" },
]);

pub const CHROMIUM: Deviations = Deviations(&[
    Deviation {
        reason: "it drops NUL before the tree builder sees it, and in the text of a raw text fragment",
        pattern: r"\x00",
        example: "|\0<template>",
    },
    Deviation {
        reason: "U+FFFD does not rule out a frameset",
        pattern: r"&#0.*<frameset",
        example: "|&#0;<frameset>",
    },
    Deviation {
        reason: "DOMParser's fast path puts leading whitespace from a character reference in the body",
        pattern: r"^noscript\|&#(10|13|32)",
        example: "noscript|&#32;",
    },
    Deviation {
        reason: "inside SVG it changes the case of an end tag, which then misses its HTML element",
        pattern: r"<svg.*</(clippath|foreignobject)",
        example: "|<clippath><svg></clippath>x",
    },
    Deviation {
        reason: "a template's innerHTML is parsed with scripting off",
        pattern: r"^template\|.*<noscript",
        example: "template|<noscript><b>",
    },
    Deviation {
        reason: "whitespace after the body does not reopen formatting elements",
        pattern: r"</(body|html)\W*>(\s|&#)",
        example: "|<p><b></p></body> ",
    },
    Deviation {
        reason: "some head elements at the start of a template decide its mode as body content does",
        pattern: r"template.*<(base|basefont|bgsound|noframes|title)\b",
        example: "|<template><base><td>",
    },
    SEARCH,
    INPUT_IN_SELECT,
    EMPTY_END_TAG,
]);

impl Deviations {
    /// Panics unless the other parser's tree is ours for every case, known departures aside.
    /// It also panics for a departure that is gone, so the list cannot outlive its reasons.
    pub fn agrees(&self, cases: &[Case], their_tree: impl Fn(&Case) -> String + Sync) {
        let agree = |case: &Case| same("the tree", &their_tree(case), &our_tree(case)?);
        let forgiven = check::all_except(cases, agree, |case| self.explains(case));
        println!("{forgiven} of {} cases meet a known deviation", cases.len());
        assert!(forgiven * 25 <= cases.len(), "too many cases are forgiven for the comparison to count");
        for deviation in self.0 {
            let example = deviation.example();
            assert!(
                self.explains(&example) && agree(&example).is_err(),
                "no longer true: {}",
                deviation.reason
            );
        }
    }

    /// Whether a shrunk case shows one of the departures.
    pub fn explains(&self, case: &Case) -> bool {
        let document = if case.scripting { "" } else { "noscript" };
        let written = format!("{}|{}", case.context.as_deref().unwrap_or(document), case.input);
        self.0.iter().any(|known| Regex::new(&format!("(?is){}", known.pattern)).unwrap().is_match(&written))
    }
}

impl Deviation {
    fn example(&self) -> Case {
        let (context, input) = self.example.split_once('|').unwrap();
        let case = Case::new(self.reason, input);
        match context {
            "" => case,
            "noscript" => Case { scripting: false, ..case },
            _ => case.with_context(Some(context)),
        }
    }
}

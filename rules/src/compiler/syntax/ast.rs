//! A rules file as it was written, with every name's position.

use crate::compiler::diagnostics::Span;
use crate::tables::{Comparison, Namespace, UrlForm};

/// A name, or a string with its escapes resolved.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

pub struct Statement {
    pub span: Span,
    pub form: Form,
}

pub enum Form {
    Extends {
        name: Word,
        is_path: bool,
    },
    /// `fragment NAME`, or `document`.
    Context(Option<Item>),
    Elements(Vec<Word>),
    Category {
        name: Word,
        edit: Edit,
        list: NameList,
    },
    Spelling {
        namespaces: &'static [Namespace],
        what: Spelled,
        names: Vec<Word>,
    },
    /// These attributes hold URLs, on any element.
    Urls(UrlForm, Vec<Word>),
    /// The attributes in the list's brackets hold URLs.
    UrlsOn(UrlForm, NameList),
    DefaultSchemes(Vec<Word>),
    /// `marker "open" "close" [first]`
    Marker {
        open: Word,
        close: Word,
        is_first: bool,
    },
    /// `marker attributes "prefix"...`
    MarkedAttributes(Vec<Word>),
    Test {
        input: Word,
        expected: Word,
    },

    Flags(Vec<Word>),
    Adoption {
        blocks: NameList,
        scope: NameList,
    },
    Foster {
        from: NameList,
        before: NameList,
        inside: NameList,
    },
    Tie {
        controls: NameList,
        owner: Item,
        pointer: Word,
        barrier: NameList,
    },
    Within {
        list: NameList,
        state: Word,
    },
    Message {
        topic: Word,
        list: Option<NameList>,
        text: Word,
        code: Option<String>,
    },
    Procedure {
        name: Word,
        body: Vec<Action>,
    },
    State {
        name: Word,
        base: Option<Word>,
        rules: Vec<StateRule>,
    },

    Constraint(Constraint),
    Allow {
        list: NameList,
        repairs: Vec<RepairCall>,
    },
    /// `allow A with B`
    Admit {
        list: NameList,
        with: NameList,
    },
    Unsafe(NameList),
    UnsafeAttributes(Vec<Word>),
    Keeps {
        list: NameList,
        names: Vec<Word>,
    },
    Schemes {
        list: NameList,
        schemes: Vec<Word>,
    },
    Assign {
        list: NameList,
        value: Word,
    },

    Warn {
        list: NameList,
        unless_child: Option<NameList>,
        text: Word,
        code: Option<String>,
    },
    /// `attributes of C = NAME...`
    KnownAttributes {
        list: NameList,
        names: Vec<Word>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Spelled {
    Elements,
    Attributes,
    NamespacedAttributes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Edit {
    Define,
    Add,
    Take,
}

#[derive(Clone)]
pub struct NameList {
    pub span: Span,
    pub items: Vec<Item>,
}

#[derive(Clone)]
pub struct Item {
    /// It stands after a `-`.
    pub subtracted: bool,
    pub namespace: Option<Word>,
    /// A category keeps its `@`.
    pub name: Word,
    pub tests: Vec<Attribute>,
}

impl Item {
    /// The name, if that is all there is.
    pub fn plain(&self) -> Option<&str> {
        (self.namespace.is_none() && self.tests.is_empty() && !self.subtracted).then_some(&self.name.text)
    }
}

#[derive(Clone)]
pub struct Attribute {
    pub name: Word,
    /// The CSS property in `[style display="none"]`.
    pub property: Option<Word>,
    pub comparison: Comparison,
    /// Any of these.
    pub values: Vec<Word>,
    pub ignore_case: bool,
    pub written: bool,
}

pub struct StateRule {
    pub span: Span,
    pub patterns: Vec<Pattern>,
    pub guard: Option<Guard>,
    pub body: Vec<Action>,
}

pub enum Pattern {
    Start(NameList),
    End(NameList),
    Other(Word),
}

pub enum Action {
    /// `if … else if …`, and what follows the last `else`.
    Branch(Vec<(Guard, Vec<Action>)>, Vec<Action>),
    Command(Command),
}

pub struct Command {
    pub span: Span,
    pub verb: Word,
    pub until: bool,
    pub list: Option<NameList>,
    pub text: Option<Word>,
    pub code: Option<String>,
}

pub enum Guard {
    Any(Vec<Guard>),
    All(Vec<Guard>),
    Not(Box<Guard>),
    Attribute(Attribute),
    Fact { span: Span, verb: Word, list: Option<NameList>, until: Option<NameList> },
}

pub struct Constraint {
    pub list: NameList,
    pub relation: Relation,
    /// Each with whether it must hold (`if`) or not (`unless`).
    pub provisos: Vec<(bool, Proviso)>,
    pub repairs: Vec<RepairCall>,
}

pub enum Relation {
    Anywhere,
    ContainsOnly(NameList),
    AlwaysChildOf(NameList),
    NeverChildOf(NameList),
    NeverInside(Inside),
    NeverEmpty,
}

pub struct Inside {
    pub ancestors: NameList,
    pub until: Option<NameList>,
}

pub enum Proviso {
    Inside(Inside),
    After(NameList),
    Flag(Word),
}

pub struct RepairCall {
    pub span: Span,
    pub verb: Word,
    pub names: Vec<Item>,
    pub texts: Vec<Word>,
}

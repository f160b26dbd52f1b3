//! The states as tables: `[state][token] -> program`.

use bitflags::bitflags;

use super::{Kind, List, Namespace, OriginId, Set, Str, TestId};

#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    pub states: List<State>,
    pub initial: StateId,
    pub fragment: StateId,
    /// One row a state: the [`Column`]s, then a start and an end tag for each HTML kind.
    pub cells: List<ProgramId>,
    pub programs: List<Program>,
    pub ops: List<Op>,
    /// The rule that each op came from.
    pub op_origins: List<OriginId>,
    /// By kind.
    pub frames: List<FrameRule>,
    pub adoption_blocks: Set,
    pub adoption_scope: Set,
    pub foster_from: Set,
    pub foster_before: Set,
    pub foster_within: Set,
    pub tie: Option<Tie>,
    /// The elements whose end tag an author must write.
    pub must_close: Set,
    pub unclosed: Message,
    pub duplicate: Message,
    pub cutoff: Message,
    /// The sentences for an attribute that is lost. Their findings name the line that takes it.
    pub unkept: Str,
    pub wrong_scheme: Str,
    /// The sentence for an attribute that no `attributes of` line names.
    pub unknown: Str,
}

impl Machine {
    #[inline]
    pub fn program(&self, id: ProgramId) -> Option<&Program> {
        self.programs.get(usize::from(id.0))
    }

    /// The program of a state for a [`Column`].
    #[inline(always)]
    pub fn cell(&self, state: &State, column: usize) -> &Program {
        &self.programs[usize::from(self.cells[state.row as usize + column].0)]
    }

    #[inline(always)]
    pub fn state(&self, id: StateId) -> &State {
        &self.states[usize::from(id.0)]
    }

    /// The path through a program that a status selects, if it has one.
    #[inline(always)]
    pub fn path<'m>(&'m self, mut program: &'m Program, status: Status) -> Option<&'m Program> {
        while !program.fits(status) {
            program = self.program(program.otherwise)?;
        }
        Some(program)
    }
}

/// `tie CONTROLS[reference] to OWNER[id] while POINTER until BARRIER`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tie {
    pub controls: Set,
    pub reference: Str,
    pub owner: Kind,
    pub id: Str,
    /// The bit of the flag that says whether the element of the last `point` owns new controls.
    pub pointer: u8,
    pub barrier: Set,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StateId(pub u8);

impl StateId {
    pub const NONE: Self = Self(u8::MAX);
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct State {
    pub name: Str,
    /// It treats whitespace apart, so text reaches it as spaces and words.
    pub splits_text: bool,
    /// Where its row of cells starts.
    pub row: u32,
    /// As in a [`Program`]: when a whole run of text is simply put, whatever it is.
    pub text_care: Status,
    pub text_want: Status,
}

impl State {
    #[inline(always)]
    pub fn puts_text(&self, status: Status) -> bool {
        status & self.text_care == self.text_want
    }
}

/// The tokens that have no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Text,
    Space,
    Null,
    Comment,
    Instruction,
    Doctype,
    Cdata,
    Eof,
}

impl Column {
    pub const COUNT: usize = 8;

    #[inline]
    pub fn start_tag(kind: Kind) -> usize {
        Self::COUNT + 2 * kind.index()
    }

    #[inline]
    pub fn end_tag(kind: Kind) -> usize {
        Self::start_tag(kind) + 1
    }
}

bitflags! {
    /// The status word holds these bits, the rules' flags, and the stack tests of the current frame.
    #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Status: u64 {
        /// The token is a start tag that ends in `/>`.
        const SELF_CLOSING = 1;
        const SCRIPTING = 1 << 1;
        const FRAGMENT = 1 << 2;
        const LINTING = 1 << 3;
        const TRACING = 1 << 4;
        /// The last active formatting element is closed.
        const REOPEN = 1 << 5;
        /// There is an active formatting element after the last marker.
        const ACTIVE = 1 << 6;
        /// Every frame has this bit.
        const ALWAYS = 1 << 7;
        /// The current element is not HTML.
        const FOREIGN = 1 << 8;
        /// A formatting element is open within the scope of adoption.
        const IN_FORMATTING = 1 << 9;
        /// The token is a run of text that is all whitespace.
        const BLANK = 1 << 10;
        /// The current element has a state of its own.
        const WITHIN = 1 << 11;
        /// A control that began now might need a reference to its form.
        const TIES = 1 << 12;
        /// The input is XHTML.
        const XHTML = 1 << 13;
        /// The input is XHTML, and the output is not for an HTML parser.
        const STAYS_XML = 1 << 14;
        /// The compiler gives the other bits to flags and stack tests.
        const _ = !0;
    }
}

impl Status {
    pub const FIRST_FREE: u32 = 15;

    /// The bit of a number.
    #[inline(always)]
    pub const fn bit(number: u8) -> Self {
        Self::from_bits_retain(1 << number)
    }

    /// The number of a single bit.
    pub const fn number(self) -> u8 {
        self.bits().trailing_zeros() as u8
    }

    /// These bits if a condition holds, or else none.
    #[inline(always)]
    pub const fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}

/// What opening an element does to the stack tests: `bits = parent & inherits | sets`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameRule {
    pub inherits: Status,
    pub sets: Status,
    /// Later input may edit the output just before it, if the parent has one of these bits.
    pub held_under: Status,
    /// The state that takes the tokens while it is the current element.
    pub within: StateId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    /// While `status & care == want`, the ops amount to `quick`.
    pub care: Status,
    pub want: Status,
    pub quick: Quick,
    /// The state that `quick` leaves the machine in, if it is another.
    pub next: StateId,
    /// Its first op; if more follows `quick`, the op that it stands for.
    pub start: u32,
    /// Another path through the same ops, to try if the status does not fit this one.
    pub otherwise: ProgramId,
    /// What follows [`Compound::CloseFirst`] or [`Compound::IfNotActive`].
    pub then: ProgramId,
}

impl Program {
    #[inline(always)]
    pub fn fits(&self, status: Status) -> bool {
        status & self.care == self.want
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProgramId(pub u16);

impl ProgramId {
    pub const NONE: Self = Self(u16::MAX);
}

/// A whole program as one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quick {
    Interpret,
    /// It is interpreted too, but in HTML does the same for any token that is no end tag, and ends in `again`.
    HandOn,
    /// It is interpreted too, and does nothing but `return`.
    JustReturn,
    JustPut,
    JustCollapse,
    Opens(Opening),
    /// The end tag has to name the current element too.
    Closes(Closing),
    /// Only [`Program::otherwise`] leads to these, which keeps them out of the runtime's inner loop.
    Combines(Compound),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opening {
    JustOpen,
    JustLeaf,
    OpenAndRemember,
    OpenAndEnter,
    OpenEnterAndMark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Closing {
    JustClose,
    CloseAndForget,
    CloseAndGo,
    CloseUnmarkAndGo,
}

/// What a start tag does in place of an [`Opening`], or before one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compound {
    OpenForeign,
    LeafForeign,
    /// The tag calls [`Program::next`], opens its element and has its text read in this mode. It is interpreted.
    OpenRawText(Mode),
    /// The tag closes an element, as `<li>` does the last item, and more follows.
    CloseFirst,
    /// More follows, unless a formatting element of the tag's name is active.
    IfNotActive,
    GoAgain,
    UnmarkAndGoAgain,
}

/// The element that an op is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// The token's name, in HTML.
    This,
    /// The token's name in SVG or MathML: any of them when closing, the current one when opening.
    ThisForeign,
    ThisIn(Namespace),
    Named(Kind),
    AnyOf(Set),
}

/// The tokenizer's states that rules can switch to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    #[default]
    Data,
    Rcdata,
    Rawtext,
    ScriptData,
    Plaintext,
    CdataSection,
    /// Text with references, in which only comments, CDATA sections and the end tag are markup.
    XmlScript,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// The bit of this number is set in the status word.
    StatusBit(u8),
    IsOpen {
        target: Target,
        until: Set,
    },
    IsCurrent,
    IsActive,
    IsPointed(Kind),
    IsDoubleEscaped,
    /// XHTML's declarations put the tag in this namespace.
    IsDeclared(Namespace),
    HasAttribute(TestId),
}

/// One action; docs/states.md says what each does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Done,
    Jump(u32),
    JumpIf {
        test: Test,
        is: bool,
        to: u32,
    },
    Put,
    PutCollapsed,
    PutIn(Kind),
    Write(Str),
    Open(Target),
    Leaf(Target),
    Pop,
    Close {
        target: Target,
        with: Str,
    },
    PopWhile(Set),
    PopUntil {
        set: Set,
        with: Str,
    },
    Remove(Target),
    Gather,
    /// It does nothing, but keeps a control that may need a reference to its form off the quick paths.
    MayTie,
    Merge(Kind),
    Root(Kind),
    Become(Kind),
    Goto(StateId),
    Enter(StateId),
    Within(StateId),
    Reset,
    Call(StateId),
    Return,
    Again,
    UsingMode,
    Raise(u8),
    Lower(u8),
    Point,
    Marker,
    ClearMarker,
    Remember,
    Forget,
    Reconstruct,
    Adopt,
    Foster,
    HoldWhile(u8),
    Discard,
    Tokenize(Mode),
    SkipNewline,
    Report(Str),
}

/// A code and a sentence for `lint`, in which `{tag}` stands for the token; empty if the rules give none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Message {
    pub text: Str,
    pub origin: OriginId,
}

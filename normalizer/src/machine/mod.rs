//! The table-driven machine that turns tokens into balanced events.
//!
//! It knows no element by name. Each token selects a cell of the tables. `quick` takes the common
//! cases of the cell's program, and `interpret` runs any.

mod actions;
mod adoption;
mod elements;
mod formatting;
mod gather;
mod interpret;
mod owners;
mod prologue;
mod quick;
mod rare;
mod skim;
mod stack;
mod text;
mod xml;

use normalizer_rules::tables::{
    Column, Kind, Mode, Namespace, OriginId, Program, State, StateId, Tables, status,
};

use crate::constraints::with_tested_roles;
use crate::hold::Hold;
use crate::input::Input;
use crate::item::{Attr, Class, Item, Name, SavedTag};
use crate::pass::Pass;
use crate::tally::Tally;
use crate::tokenizer::markup::Doctype;
use crate::tokenizer::tag::TagReader;
use elements::{Place, Tentative};
pub use owners::LOOK_BACK;
pub use quick::Quickly;
use stack::{Frame, Stack};

/// What the rules ask of the tokenizer.
#[derive(Clone, Copy, Default)]
pub struct Switch {
    /// With the name of the token that asked for it.
    pub mode: Option<(Mode, Name)>,
    pub skips_newline: bool,
}

#[derive(Default)]
pub struct Machine {
    pub hold: Hold,
    pub switch: Option<Switch>,
    /// Set for the end of input.
    pub is_double_escaped: bool,
    state: StateId,
    /// That state's entry in the tables.
    rules: State,
    /// The status word, without the bits of the current frame and the token.
    status: u64,
    stack: Stack,
    formatting: formatting::Formatting,
    /// The states that `return` goes back to, with the height of the stack then.
    calls: Vec<(StateId, usize)>,
    /// Where the token of the last `point` was.
    pointed: usize,
    tentative: Option<Tentative>,
    gatherings: Vec<gather::Gathering>,
    owners: owners::Owners,
    /// Present once a document that is read as XHTML has begun.
    xml: Option<Box<xml::Xml>>,
    /// The tag that the input ended in. It waits until the end of input has implied its parents.
    cut_off: Option<Item<'static>>,
    prologue: prologue::Prologue,
    skim: skim::Skim,
    /// The rules that have handled the token, while tracing.
    traced: Vec<OriginId>,
    last_text: text::LastText,
    reader: TagReader,
    /// Those of the start tag that is being interpreted.
    attributes: Vec<Attr>,
}

/// The token that a program is running for.
struct Current<'a> {
    class: Class,
    column: usize,
    item: Item<'a>,
    /// Its name before any `become`.
    read_as: Name,
    /// Its bits of the status word.
    status: u64,
    doctype: Option<&'a Doctype<'a>>,
    /// The namespace that XHTML's declarations put it in.
    declared: Option<Namespace>,
    place: Place,
    gathers: bool,
    /// It has stood as a start tag, or as an end tag, which it does only once.
    has_opened: bool,
    has_closed: bool,
    adopted: bool,
    /// Only one program is to run.
    stops_at_again: bool,
}

impl<'a> Current<'a> {
    #[inline(always)]
    fn new(class: Class, column: usize, item: Item<'a>) -> Self {
        Self {
            class,
            column,
            read_as: item.name,
            item,
            status: item.status(),
            doctype: None,
            declared: None,
            place: Place::Here,
            gathers: false,
            has_opened: false,
            has_closed: false,
            adopted: false,
            stops_at_again: false,
        }
    }
}

/// The column of a token that is not text.
#[inline(always)]
fn column(class: Class, name: Name) -> usize {
    match class {
        Class::Start => Column::start_tag(name.kind()),
        Class::End => Column::end_tag(name.kind()),
        Class::Comment => Column::Comment as usize,
        Class::Instruction => Column::Instruction as usize,
        Class::Doctype => Column::Doctype as usize,
        Class::Cdata => Column::Cdata as usize,
        _ => Column::Eof as usize,
    }
}

impl Machine {
    /// Starts a document, or a fragment in a context.
    pub fn begin(&mut self, pass: &mut Pass<'_>, context: Option<Name>) {
        let rules = &pass.input.tables.machine;
        let kind = context.map_or(Kind::DOCUMENT, |name| name.kind());
        let root = Frame::root(kind, &rules.frames[kind.index()]);
        self.clear();
        self.skim.reset(pass);
        (self.switch, self.is_double_escaped, self.pointed, self.tentative) = (None, false, usize::MAX, None);
        (self.status, self.cut_off) = (pass.input.flags, None);
        self.stack.reset(root);
        self.enter(pass.input.tables, rules.initial);
        self.hold.constraints.begin(pass, context);
        let with_roles = |name| with_tested_roles(&pass.input, name, &Item::implied(name, 0));
        pass.out.begin(&pass.input, context.map(with_roles));
        if let Some(name) = context.filter(|_| rules.fragment != StateId::NONE) {
            // A foreign context is like an unknown element, but for the state that takes its tokens.
            let column = Column::start_tag(if root.is_foreign() { Kind::UNKNOWN } else { kind });
            self.stack.top_mut().within = rules.fragment;
            let start =
                Self::program(pass.input.tables, &rules.states[usize::from(rules.fragment.0)], column).start;
            self.interpret(pass, &mut Current::new(Class::Start, column, Item::implied(name, 0)), start);
            self.stack.frames[0].within = root.within;
        }
    }

    /// Forgets what the last document has left.
    #[inline]
    pub fn clear(&mut self) {
        self.formatting.reset();
        self.calls.clear();
        self.gatherings.clear();
        self.owners = owners::Owners::default();
        self.xml = None;
        self.hold.reset();
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        self.stack.tally(tally);
        self.formatting.tally(tally);
        self.owners.tally(tally);
        self.xml.iter().for_each(|xml| xml.tally(tally));
        self.gatherings.iter().for_each(|gathering| gathering.tally(tally));
        self.reader.tally(tally);
        self.hold.tally(tally.list(&mut self.calls).list(&mut self.gatherings).list(&mut self.attributes));
    }

    pub fn flags(&self) -> u64 {
        self.status
    }

    #[inline(always)]
    fn state_for_token(&self) -> StateId {
        let within = self.stack.top().within;
        if within == StateId::NONE { self.state } else { within }
    }

    #[inline(always)]
    fn program<'t>(tables: &'t Tables, state: &State, column: usize) -> &'t Program {
        let rules = &tables.machine;
        &rules.programs[usize::from(rules.cells[state.row as usize + column].0)]
    }

    /// The program for a token, whichever state takes it.
    #[inline(always)]
    fn program_for<'t>(&self, tables: &'t Tables, column: usize) -> &'t Program {
        if self.stack.top().bits & status::WITHIN == 0 {
            return Self::program(tables, &self.rules, column);
        }
        Self::program(tables, &tables.machine.states[usize::from(self.state_for_token().0)], column)
    }

    /// The current element's bits and the flags: all of the status word but the token's bits.
    #[inline(always)]
    fn status_word(&self) -> u64 {
        self.stack.top().bits | self.status
    }

    /// Takes any token.
    pub fn token(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>) {
        match class {
            Class::Text => self.text(pass, item),
            Class::Cutoff => self.cutoff(pass, item),
            _ => {
                let (column, doctype) = (
                    column(class, item.name),
                    (class == Class::Doctype).then(|| Doctype::parse(item.source(&pass.input))),
                );
                let start = self.program_for(pass.input.tables, column).start;
                self.interpret(
                    pass,
                    &mut Current { doctype: doctype.as_ref(), ..Current::new(class, column, item) },
                    start,
                );
                self.hold.drain(pass, item.end);
            }
        }
    }

    /// Returns false if the rules have left a [`Switch`] for the tokenizer, or there is an error.
    #[inline(always)]
    fn interpret_token(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>, start: u32) -> bool {
        self.interpret(pass, &mut Current::new(class, column(class, item.name), item), start);
        self.hold.drain(pass, item.end);
        self.switch.is_none() && pass.budget.error.is_none()
    }

    fn cutoff(&mut self, pass: &mut Pass<'_>, item: Item<'_>) {
        let message = pass.input.tables.machine.cutoff;
        let class = if item.name == Name::NONE { Class::Instruction } else { Class::Cutoff };
        pass.report(message.text, message.origin, class, &item, &[]);
        self.cut_off = (class == Class::Cutoff).then(|| Item::new(item.name, 0, item.start, item.end));
    }

    #[inline(always)]
    fn go(&mut self, tables: &Tables, state: StateId) {
        (self.state, self.rules) = (state, tables.machine.states[usize::from(state.0)]);
    }

    #[inline(always)]
    fn enter(&mut self, tables: &Tables, state: StateId) {
        self.go(tables, state);
        self.stack.top_mut().mode = state;
    }

    #[inline(always)]
    fn remember(&mut self, pass: &Pass<'_>, tag: SavedTag) {
        self.formatting.remember(&pass.input, &mut self.stack, tag);
        self.status = self.status & !status::REOPEN | status::ACTIVE;
    }

    #[inline(always)]
    fn push_marker(&mut self) {
        self.formatting.push_marker();
        self.status &= !(status::ACTIVE | status::REOPEN);
    }

    #[inline(always)]
    fn clear_marker(&mut self) {
        self.formatting.clear_to_marker(&mut self.stack);
        self.refresh();
    }

    /// The list of active formatting elements has changed.
    #[inline(always)]
    fn refresh(&mut self) {
        self.status = self.status & !(status::ACTIVE | status::REOPEN) | self.formatting.status();
    }

    /// Copies what still points into the input at hand, apart from the events that are held back.
    pub fn detach(&mut self, input: &Input<'_>) {
        self.formatting.detach(input);
        self.gatherings.iter_mut().for_each(|gathering| gathering.detach(input));
        self.hold.constraints.detach(input);
    }

    /// Every name that is still in use.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        let open = self.stack.frames.iter().map(|frame| frame.name);
        open.chain(self.formatting.entries.iter().map(|entry| entry.name)).chain(self.hold.names())
    }

    /// About how many frames, entries and events it holds.
    pub fn size(&self) -> usize {
        self.stack.frames.len() + self.formatting.entries.len() + self.hold.tape.entries.len()
    }
}

//! The table-driven machine that turns tokens into balanced events.
//!
//! It knows no element by name. Each token selects a cell of the tables. `quick` takes the common
//! cases of the cell's program, and `interpret` runs any.

mod actions;
mod adoption;
mod compound;
mod elements;
mod formatting;
mod gather;
mod interpret;
mod outlook;
mod owners;
mod prologue;
mod quick;
mod stack;
mod text;
mod xml;

use normalizer_rules::tables::{
    Column, Kind, Mode, Name, Namespace, OriginId, Program, State, StateId, Status, Tables,
};

use crate::budget::Tally;
use crate::event::{Attr, Class, Draft, Flags, Item, Outlet, Release, SavedTag};
use crate::source::Input;
use crate::source::markup::Doctype;

use elements::{Destination, Tentative};
use formatting::Formatting;
pub use outlook::Outlook;
pub use owners::LOOK_BACK;
pub use quick::Quickly;
use stack::{Frame, Stack};

/// The machine knows what follows it only as an [`Outlet`].
type Pass<'a> = crate::event::Pass<'a, dyn Outlet + 'a>;

/// What the rules ask of the tokenizer.
#[derive(Clone, Copy, Default)]
pub struct Switch {
    /// The mode to read in, and the name of the token that asked for it.
    pub mode: Option<(Mode, Name)>,
    pub skips_newline: bool,
}

#[derive(Default)]
pub struct Machine {
    doc: MachineState,
    pub draft: Draft,
    stack: Stack,
    formatting: Formatting,
    /// The states that `return` goes back to, with the height of the stack then.
    calls: Vec<(StateId, usize)>,
    gatherings: Vec<gather::Gathering>,
    prologue: Option<Box<prologue::Prologue>>,
    /// The rules that have handled the token, while tracing.
    traced: Vec<OriginId>,
    /// The attributes of the start tag that is being interpreted.
    attributes: Vec<Attr>,
}

/// The machine's state in one document, apart from its lists.
#[derive(Default)]
struct MachineState {
    switch: Option<Switch>,
    /// The input has ended in a script whose text would take an end tag for more text.
    is_double_escaped: bool,
    /// Events have been offered to the later stages.
    has_released: bool,
    state: StateId,
    /// The entry of `state` in the tables.
    rules: State,
    /// The status word, without the bits of the current frame and the token.
    status: Status,
    /// Where the token of the last `point` was.
    pointed: usize,
    tentative: Option<Tentative>,
    owners: owners::Owners,
    /// Present once a document that is read as XHTML has begun.
    xml: Option<Box<xml::Xml>>,
    /// The tag that the input ended in. It waits until the end of input has implied its parents.
    cut_off: Option<Item<'static>>,
    last_text: text::LastText,
}

/// The token that a program is running for.
struct Current<'a> {
    class: Class,
    column: usize,
    item: Item<'a>,
    /// The token's name before any `become`.
    read_as: Name,
    /// The token's bits of the status word.
    status: Status,
    doctype: Option<&'a Doctype<'a>>,
    /// The namespace that XHTML's declarations put the token in.
    declared: Option<Namespace>,
    place: Destination,
    gathers: bool,
    /// The token has stood as a start tag, or as an end tag, which it does only once.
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
            place: Destination::Here,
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
    /// Forgets the document. Only the room of the lists, and the prologue, stay.
    pub fn renew(&mut self) {
        let Self { doc, draft, stack, formatting, calls, gatherings, traced, prologue: _, attributes: _ } =
            self;
        *doc = MachineState { pointed: usize::MAX, ..MachineState::default() };
        draft.renew();
        stack.renew();
        formatting.renew();
        calls.clear();
        gatherings.clear();
        traced.clear();
    }

    /// What the rules have asked of the tokenizer since the last call.
    pub fn take_switch(&mut self) -> Option<Switch> {
        self.doc.switch.take()
    }

    /// Starts a document, or a fragment in a context.
    pub fn begin(&mut self, pass: &mut Pass<'_>, context: Option<Name>) {
        let rules = &pass.input.tables.machine;
        let kind = context.map_or(Kind::DOCUMENT, |name| name.kind());
        let root = Frame::root(kind, &rules.frames[kind.index()]);
        (self.doc.status, self.stack.root_kind) = (pass.input.flags, kind);
        self.stack.frames.push(root);
        self.enter(pass.input.tables, rules.initial);
        if let Some(name) = context.filter(|_| rules.fragment != StateId::NONE) {
            // A foreign context is like an unknown element, but for the state that takes its tokens.
            let column = Column::start_tag(if root.is_foreign() { Kind::UNKNOWN } else { kind });
            self.stack.top_mut().within = rules.fragment;
            let start = rules.cell(rules.state(rules.fragment), column).start;
            self.interpret(pass, &mut Current::new(Class::Start, column, Item::implied(name, 0)), start);
            self.stack.frames[0].within = root.within;
        }
    }

    /// Takes the end of the input.
    pub fn end(&mut self, pass: &mut Pass<'_>, at: usize, is_double_escaped: bool) {
        self.doc.is_double_escaped = is_double_escaped;
        self.token(pass, Class::Eof, Item::implied(Name::NONE, at));
    }

    /// Offers the draft to the later stages.
    pub fn release(&mut self, pass: &mut Pass<'_>, why: Release) {
        self.doc.has_released |= !self.draft.tape.entries.is_empty();
        pass.next.release(&mut pass.input, pass.budget, &mut self.draft, why);
        self.draft.marks.offered = self.draft.tape.entries.len();
    }

    /// Releases events if a batch of them has gathered. The last token ended at `now`.
    #[inline(always)]
    pub fn drain(&mut self, pass: &mut Pass<'_>, now: usize) {
        if self.draft.has_batch() {
            self.release(pass, Release::Batch(now));
        }
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        self.stack.tally(tally);
        self.formatting.tally(tally);
        self.doc.owners.tally(tally);
        self.doc.xml.iter().for_each(|xml| xml.tally(tally));
        self.gatherings.iter().for_each(|gathering| gathering.tally(tally));
        self.draft.tally(tally.list(&mut self.calls).list(&mut self.gatherings).list(&mut self.attributes));
    }

    pub fn flags(&self) -> Status {
        self.doc.status
    }

    #[inline(always)]
    fn state_for_token(&self) -> StateId {
        let within = self.stack.top().within;
        if within == StateId::NONE { self.doc.state } else { within }
    }

    /// The program for a token, whichever state takes it.
    #[inline(always)]
    fn program_for<'t>(&self, tables: &'t Tables, column: usize) -> &'t Program {
        if !self.stack.top().bits.contains(Status::WITHIN) {
            return tables.machine.cell(&self.doc.rules, column);
        }
        tables.machine.cell(tables.machine.state(self.state_for_token()), column)
    }

    /// The current element's bits and the flags: all of the status word but the token's bits.
    fn status_word(&self) -> Status {
        self.stack.top().bits | self.doc.status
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
                self.drain(pass, item.end);
            }
        }
    }

    /// Returns false if the rules have left a [`Switch`] for the tokenizer, or there is an error.
    #[inline(always)]
    fn interpret_token(&mut self, pass: &mut Pass<'_>, class: Class, item: Item<'_>, start: u32) -> bool {
        self.interpret(pass, &mut Current::new(class, column(class, item.name), item), start);
        self.drain(pass, item.end);
        self.doc.switch.is_none() && pass.budget.goes_on()
    }

    fn cutoff(&mut self, pass: &mut Pass<'_>, item: Item<'_>) {
        let message = pass.input.tables.machine.cutoff;
        let class = if item.name == Name::NONE { Class::Instruction } else { Class::Cutoff };
        pass.report(message.text, message.origin, class, &item, &[]);
        // Only a constraint can make something of such a tag.
        let is_wanted = class == Class::Cutoff && pass.input.tables.policy.active;
        self.doc.cut_off = is_wanted.then(|| Item::new(item.name, Flags::empty(), item.start, item.end));
    }

    fn go(&mut self, tables: &Tables, state: StateId) {
        (self.doc.state, self.doc.rules) = (state, *tables.machine.state(state));
    }

    #[inline(always)]
    fn enter(&mut self, tables: &Tables, state: StateId) {
        self.go(tables, state);
        self.stack.top_mut().mode = state;
    }

    #[inline(always)]
    fn remember(&mut self, pass: &Pass<'_>, tag: impl FnOnce() -> SavedTag) {
        self.formatting.remember(&pass.input, &mut self.stack, tag);
        self.doc.status = self.doc.status & !Status::REOPEN | Status::ACTIVE;
    }

    #[inline(always)]
    fn push_marker(&mut self) {
        self.formatting.push_marker();
        self.doc.status &= !(Status::ACTIVE | Status::REOPEN);
    }

    #[inline(always)]
    fn clear_marker(&mut self) {
        self.formatting.clear_to_marker(&mut self.stack);
        self.refresh();
    }

    /// The list of active formatting elements has changed.
    #[inline(always)]
    fn refresh(&mut self) {
        self.doc.status = self.doc.status & !(Status::ACTIVE | Status::REOPEN) | self.formatting.status();
    }

    /// Copies what still points into the input at hand, apart from the events that are held back.
    pub fn detach(&mut self, input: &Input<'_>) {
        self.formatting.detach(input);
        self.gatherings.iter_mut().for_each(|gathering| gathering.detach(input));
    }

    /// Every name that is still in use.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        let open = self.stack.frames.iter().map(|frame| frame.name);
        open.chain(self.formatting.entries.iter().map(|entry| entry.name)).chain(self.draft.tape.names())
    }

    /// About how many frames, entries and events it holds.
    pub fn size(&self) -> usize {
        self.stack.frames.len() + self.formatting.entries.len() + self.draft.tape.entries.len()
    }
}

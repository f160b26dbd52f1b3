//! The pipeline put together: tokenizer, machine, hold-back, constraints, and a last stage.

use std::cell::Cell;

use normalizer_rules::tables::{Namespace, pack, status};

use crate::budget::Budget;
use crate::error::{Error, Limit};
use crate::input::{Input, OtherNames};
use crate::item::{Class, Item, Name, flag};
use crate::machine::{LOOK_BACK, Machine, Quickly, Switch};
use crate::options::Normalizer;
use crate::pass::{Pass, Stage};
use crate::tally::Tally;
use crate::tokenizer::Tokenizer;
use crate::tokenizer::decode::is_space;

/// Input is taken in steps of at most this many bytes. Between steps the limits are checked and held
/// events lapse, so a large string needs no more working memory than a stream.
const STEP: usize = 1 << 18;
/// Memory is counted after at least this many bytes have been read or made.
const TALLY_INTERVAL: usize = 1 << 15;
/// If a finished document leaves lists with more room than this in all, the thread does not keep them.
const KEPT_ROOM: usize = 8 << 20;
/// From this length on, the memory that one token will take is asked for beforehand.
const HUGE_TOKEN: usize = 1 << 20;

/// The start of `rest` that makes one step, given its offset. Steps end at the same offsets however the
/// input comes, so that the output limit is judged at the same places.
pub fn next_step(rest: &str, offset: usize) -> &str {
    let longest_character = 4;
    &rest[..rest.floor_char_boundary((offset + longest_character).next_multiple_of(STEP) - offset)]
}

/// The state of one document. It keeps its buffers for the next.
#[derive(Default)]
pub struct Engine {
    tokenizer: Tokenizer,
    machine: Machine,
    names: OtherNames,
    budget: Budget,
    has_begun: bool,
    /// Where the input at hand started last time.
    base: usize,
    /// The bytes that the stages held when they were last counted, and the work after which they are again.
    held: usize,
    next_tally: usize,
    /// Empty buffers that the last stream has left.
    pub spare_input: String,
    pub spare_output: Vec<u8>,
}

/// The part of the input that is at hand.
#[derive(Clone, Copy)]
pub struct AtHand<'a> {
    pub text: &'a str,
    /// The offset of its first byte.
    pub base: usize,
    pub is_last: bool,
    /// The text and the output are kept only while they have to be, so they count as memory that is held.
    pub is_streamed: bool,
}

thread_local! {
    /// Allocating the buffers would take longer than a short fragment does, and skimming would start cold.
    static SPARE: Cell<Option<Box<Engine>>> = const { Cell::new(None) };
}

/// The thread's spare engine, or a new one. Dropping it makes it the spare.
pub struct Lent(Option<Box<Engine>>);

impl Lent {
    #[inline]
    pub fn new() -> Self {
        Self(SPARE.try_with(Cell::take).ok().flatten())
    }

    #[inline]
    pub fn get(&mut self) -> &mut Engine {
        #[cold]
        fn new() -> Box<Engine> {
            Box::default()
        }
        self.0.get_or_insert_with(new)
    }
}

impl Drop for Lent {
    #[inline]
    fn drop(&mut self) {
        // An error, a panic or a stream that was not finished leaves the stages in the middle of a document.
        if let Some(mut engine) = self.0.take_if(|engine| !engine.has_begun) {
            if engine.next_tally > TALLY_INTERVAL {
                engine.give_back_room();
            }
            let _ = SPARE.try_with(|spare| spare.set(Some(engine)));
        }
    }
}

impl Engine {
    /// Runs a whole document.
    pub fn run_whole(
        &mut self,
        options: &Normalizer<'_>,
        text: &str,
        out: &mut dyn Stage,
    ) -> Result<(), Error> {
        let mut end = 0;
        loop {
            // A trace shows whole tokens.
            end += if out.watches() & status::TRACING == 0 {
                next_step(&text[end..], end).len()
            } else {
                text.len()
            };
            let at_hand =
                AtHand { text: &text[..end], base: 0, is_last: end == text.len(), is_streamed: false };
            self.run(options, at_hand, out)?;
            if end == text.len() {
                return Ok(());
            }
        }
    }

    /// Makes the next run start a new document.
    pub fn restart(&mut self) {
        if self.has_begun {
            *self = Self::default();
        }
    }

    /// Takes the input that is new in what is at hand, which must reach back to [`Self::needed_from`].
    pub fn run(
        &mut self,
        options: &Normalizer<'_>,
        at_hand: AtHand<'_>,
        out: &mut dyn Stage,
    ) -> Result<(), Error> {
        let Self { tokenizer, machine, names, budget, .. } = self;
        let AtHand { text, base, is_last, is_streamed } = at_hand;
        let input =
            Input { tables: &options.rules.tables, text, base, is_last, names, flags: machine.flags() };
        let (pass, end) = (&mut Pass { input, budget, out }, base + text.len());
        if !std::mem::replace(&mut self.has_begun, true) {
            (self.base, self.held, self.next_tally) = (base, 0, TALLY_INTERVAL);
            begin(tokenizer, machine, pass, options)?;
        }
        let horizon = if is_last { end } else { end.next_multiple_of(STEP) };
        if is_streamed {
            let held = self.held + text.len() + pass.out.held();
            pass.budget.prepare(horizon, pass.out.written(), options.limits.memory.saturating_sub(held));
            pass.budget.reserve(1, end);
        } else {
            pass.budget.prepare(horizon, 0, usize::MAX);
        }
        tokenizer.refill(base - std::mem::replace(&mut self.base, base));
        if base == 0 {
            tokenizer.skip_byte_order_mark(text);
        }
        feed(tokenizer, machine, pass);
        if pass.budget.error.is_none() {
            end_step(tokenizer, machine, pass);
        }
        if names.wants_sweep(machine.size()) {
            names.sweep(machine.names());
        }
        let work = end.saturating_add(budget.made());
        if work >= self.next_tally {
            let tally = self.tally(Tally::WORKING_ROOM);
            (self.held, self.next_tally) = (tally.used, work + TALLY_INTERVAL.max(tally.items / 16));
            if !is_last && self.held > options.limits.memory {
                self.budget.exceed(Limit::Memory, end);
            }
        }
        self.has_begun = !is_last || self.budget.error.is_some();
        self.budget.error.take().map_or(Ok(()), Err)
    }

    fn tally(&mut self, least_room: usize) -> Tally {
        let mut tally = Tally::new(least_room);
        self.tokenizer.tally(&mut tally);
        self.machine.tally(&mut tally);
        self.names.tally(&mut tally);
        tally.text(&mut self.spare_input).list(&mut self.spare_output);
        tally
    }

    /// A large document has ended, and may have left large lists.
    #[cold]
    fn give_back_room(&mut self) {
        self.machine.clear();
        self.machine.hold.constraints.clear();
        self.names.clear();
        if self.tally(usize::MAX).reserved > KEPT_ROOM {
            *self = Self::default();
        }
    }

    /// The offset from which the input is still needed, once [`Self::detach`] has been called.
    /// It may lie inside a character.
    pub fn needed_from(&self) -> usize {
        let looked_at = self.base + self.tokenizer.position().saturating_sub(LOOK_BACK);
        self.machine.hold.needed_from().unwrap_or(usize::MAX).min(looked_at)
    }

    /// Copies the open elements' tags out of the input at hand, whose start is about to be dropped.
    pub fn detach(&mut self, options: &Normalizer<'_>, AtHand { text, base, is_last, .. }: AtHand<'_>) {
        self.machine.detach(&Input {
            tables: &options.rules.tables,
            text,
            base,
            is_last,
            names: &mut self.names,
            flags: 0,
        });
    }

    #[cfg(test)]
    pub fn with_level(level: fearless_simd::Level) -> Self {
        Self { tokenizer: Tokenizer::new(level), ..Self::default() }
    }
}

fn begin(
    tokenizer: &mut Tokenizer,
    machine: &mut Machine,
    pass: &mut Pass<'_>,
    options: &Normalizer<'_>,
) -> Result<(), Error> {
    pass.input.names.clear();
    *pass.budget = Budget::new(options.limits);
    let context = options.context_name().map(|name| context(&mut pass.input, name)).transpose()?;
    let policy = &pass.input.tables.policy;
    pass.input.flags =
        pass.out.watches() | options.flags() | if context.is_some() { status::FRAGMENT } else { 0 };
    if let Some(name) = context.filter(|_| policy.has_allow_list) {
        // An SVG `script` holds code too, though a parser reads markup in it.
        let in_html = pass.input.tables.names.entries.get(name.id() as usize);
        if in_html.is_some_and(|entry| entry.name.is_any(pass.input.raw_text_roles())) {
            return Err(Error::RawTextContext(pass.input.spelling(name).to_owned()));
        }
    }
    tokenizer.reset(options.limits.token);
    machine.begin(pass, context);
    if let (Some(Switch { mode: Some((mode, _)), .. }), Some(name)) = (machine.switch.take(), context) {
        // No start tag has been read, so no end tag ends the text.
        tokenizer.switch(mode, name, None);
    }
    Ok(())
}

/// Reads `td`, `svg path` or `math mi`; `svg` and `math` alone are the roots of their namespaces.
fn context(input: &mut Input<'_>, text: &str) -> Result<Name, Error> {
    // Short fragments would notice the rest.
    if let (1..8, false) = (text.len(), matches!(text, "svg" | "math"))
        && let Some(name) = input.tables.names.short(pack(text.as_bytes()))
    {
        return Ok(name);
    }
    let (prefix, name) = text.split_once([' ', '|']).unwrap_or((text, text));
    let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && !name.bytes().any(|byte| is_space(byte) || b"/<>".contains(&byte));
    let namespace = match prefix {
        _ if !is_name => None,
        _ if prefix.eq_ignore_ascii_case("svg") => Some(Namespace::Svg),
        _ if prefix.eq_ignore_ascii_case("math") => Some(Namespace::MathMl),
        _ => (prefix.len() == text.len() || prefix.eq_ignore_ascii_case("html")).then_some(Namespace::Html),
    };
    let (name, namespace) = (input.name(name), namespace.ok_or_else(|| Error::Context(text.to_owned()))?);
    Ok(input.name_in(name, namespace))
}

/// The input at hand has been read: ends the document, or sends on what may leave.
#[inline]
fn end_step(tokenizer: &Tokenizer, machine: &mut Machine, pass: &mut Pass<'_>) {
    let (end, read) = (pass.input.base + pass.input.text.len(), pass.input.base + tokenizer.position());
    if pass.input.is_last {
        machine.is_double_escaped = tokenizer.is_double_escaped();
        machine.token(pass, Class::Eof, Item::implied(Name::NONE, end));
    } else {
        machine.hold.pause(pass, read);
        if tokenizer.is_in_markup() && end - read > pass.budget.limits.token {
            pass.budget.exceed(Limit::Token, read);
        }
    }
    pass.out.pause(&pass.input);
    if let Some(at) = pass.out.gave_up_at() {
        pass.budget.exceed(Limit::Output, at);
    }
    pass.has_room_to_write(end);
}

/// About how much memory it takes to pass on and write a tag or a comment, at the most.
#[cold]
fn memory_for(input: &Input<'_>, token: &Item<'_>) -> usize {
    let escaped = token
        .source(input)
        .bytes()
        .filter(|byte| matches!(byte, ..b' ' | b'"' | b'&' | b'<' | b'>' | 0xA0))
        .count();
    let names = token.attributes.iter().map(|attr| attr.name_range().len()).sum::<usize>();
    let name = if token.name == Name::NONE { 0 } else { input.spelling(token.name).len() };
    (token.end - token.start) / 2 * 3 + 8 * escaped + 16 * (name + names)
}

/// Hands each token of the input at hand to the machine, until there is an error.
fn feed(tokenizer: &mut Tokenizer, machine: &mut Machine, pass: &mut Pass<'_>) {
    let (longest, is_xhtml) = (pass.budget.limits.token, pass.input.is_xhtml());
    let may_be_quick = longest >= Tokenizer::LONGEST_QUICK && !is_xhtml;
    while pass.budget.error.is_none() {
        if may_be_quick && tokenizer.read_quickly(Quickly::new(machine, pass)) {
            switch(tokenizer, machine, &pass.input);
            machine.hold.drain(pass, pass.input.base + tokenizer.position());
            machine.skim(tokenizer, pass);
            continue;
        }
        let Some(token) = tokenizer.next(&mut pass.input) else { return };
        let mut item = token.item(&pass.input);
        if token.class != Class::Text && token.end - token.start > longest {
            return pass.budget.exceed(Limit::Token, item.start);
        }
        if token.class == Class::Start {
            item = Item { attributes: &tokenizer.tags.attributes, ..item };
            if item.has(flag::HAD_DUPLICATES) && pass.is_linting() {
                let (tables, message) = (pass.input.tables, pass.input.tables.machine.duplicate);
                for attr in &tokenizer.tags.duplicates {
                    pass.report_attribute(tables.str(message.text), message.origin, &item, attr);
                }
            }
        }
        let is_huge = token.class != Class::Text && token.end - token.start >= HUGE_TOKEN;
        if is_huge && !pass.budget.reserve(memory_for(&pass.input, &item), item.start) {
            return;
        }
        if is_xhtml {
            machine.xml_token(pass, token.class, item);
        } else {
            machine.token(pass, token.class, item);
        }
        switch(tokenizer, machine, &pass.input);
    }
}

/// Does what the rules asked of the tokenizer.
#[inline]
fn switch(tokenizer: &mut Tokenizer, machine: &mut Machine, input: &Input<'_>) {
    let Some(Switch { mode, skips_newline }) = machine.switch.take() else { return };
    if let Some((mode, name)) = mode {
        tokenizer.switch(mode, name, (name != Name::NONE).then(|| input.spelling(name)));
    }
    if skips_newline {
        tokenizer.skip_newline();
    }
    tokenizer.skip_empty_text(input.text);
}

//! The pipeline put together: tokenizer, machine, hold-back, constraints, and a last stage.

use std::cell::Cell;

use normalizer_rules::tables::{Namespace, pack, status};

use crate::error::{Error, Limit};
use crate::input::{Input, OtherNames};
use crate::item::{Class, Item, Name, flag};
use crate::machine::{Machine, Quickly, Switch};
use crate::options::Normalizer;
use crate::pass::{Budget, Pass, Stage};
use crate::tokenizer::Tokenizer;
use crate::tokenizer::decode::is_space;

/// Input is taken in steps of at most this many bytes. Between steps the limits are checked and held
/// events lapse, so a large string needs no more working memory than a stream.
pub const STEP: usize = 1 << 18;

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
    /// The length of the longest document so far.
    furthest: usize,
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
        // A large document may have left large buffers.
        let is_small =
            |engine: &mut Box<Engine>| engine.furthest.max(engine.spare_output.capacity()) <= 16 * STEP;
        if let Some(mut engine) = self.0.take_if(is_small) {
            engine.restart();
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
        self.restart();
        let mut end = 0;
        loop {
            // A trace shows whole tokens.
            let step = if out.watches() & status::TRACING == 0 { STEP } else { STEP << 12 };
            end = text.ceil_char_boundary(end + step);
            self.run(options, AtHand { text: &text[..end], base: 0, is_last: end == text.len() }, out)?;
            if end == text.len() {
                return Ok(());
            }
        }
    }

    /// Makes the next run start a new document.
    pub fn restart(&mut self) {
        self.has_begun = false;
    }

    /// Takes the input that is new in what is at hand, which must reach back to [`Self::needed_from`].
    pub fn run(
        &mut self,
        options: &Normalizer<'_>,
        at_hand: AtHand<'_>,
        out: &mut dyn Stage,
    ) -> Result<(), Error> {
        let Self { tokenizer, machine, names, budget, .. } = self;
        let AtHand { text, base, is_last } = at_hand;
        let input =
            Input { tables: &options.rules.tables, text, base, is_last, names, flags: machine.flags() };
        let pass = &mut Pass { input, budget, out };
        if !std::mem::replace(&mut self.has_begun, true) {
            self.base = base;
            begin(tokenizer, machine, pass, options)?;
        }
        tokenizer.refill(base - std::mem::replace(&mut self.base, base));
        if base == 0 {
            tokenizer.skip_byte_order_mark(text);
        }
        feed(tokenizer, machine, pass);

        let (end, read) = (base + text.len(), base + tokenizer.position());
        self.furthest = self.furthest.max(end);
        if is_last {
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
        } else if is_last && pass.out.is_over(pass.budget.limits.output_for(end)) {
            pass.budget.exceed(Limit::Output, end);
        }
        if names.wants_sweep(machine.size()) {
            names.sweep(machine.names());
        }
        budget.error.take().map_or(Ok(()), Err)
    }

    /// The offset from which the input is still needed, once [`Self::detach`] has been called.
    pub fn needed_from(&self) -> usize {
        self.machine.hold.needed_from().unwrap_or(usize::MAX).min(self.base + self.tokenizer.position())
    }

    /// Copies the open elements' tags out of the input at hand, whose start is about to be dropped.
    pub fn detach(&mut self, options: &Normalizer<'_>, AtHand { text, base, is_last }: AtHand<'_>) {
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
    pass.input.names.begin();
    *pass.budget = Budget::new(options.limits);
    let context = options.context_name().map(|name| context(&mut pass.input, name)).transpose()?;
    pass.input.flags = pass.out.watches()
        | if options.scripting { status::SCRIPTING } else { 0 }
        | if context.is_some() { status::FRAGMENT } else { 0 };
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

/// Hands each token of the input at hand to the machine.
fn feed(tokenizer: &mut Tokenizer, machine: &mut Machine, pass: &mut Pass<'_>) {
    let longest = pass.budget.limits.token;
    loop {
        if longest >= Tokenizer::LONGEST_QUICK && tokenizer.read_quickly(Quickly::new(machine, pass)) {
            switch(tokenizer, machine, &pass.input);
            machine.hold.drain(pass);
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
        machine.token(pass, token.class, item);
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

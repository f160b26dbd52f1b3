//! Handing tokens from the tokenizer to the machine, and the machine's wishes back.

use normalizer_rules::tables::Name;

use super::Pass;
use super::skim::Skim;
use crate::error::Limit;
use crate::event::{Class, Flags, Item, OutputPass, Release};
use crate::machine::{Machine, Quickly, Switch};
use crate::shortcuts::Shortcuts;
use crate::source::Input;
use crate::tokenizer::Tokenizer;

/// From this length on, the memory that one token will take is asked for beforehand.
const HUGE_TOKEN: usize = 1 << 20;

/// Hands each token of the input at hand to the machine, until the work is halted.
pub fn tokens(tokenizer: &mut Tokenizer, machine: &mut Machine, skim: &mut Skim, pass: &mut Pass<'_>) {
    let (longest, is_xhtml) = (pass.budget.limits.token, pass.input.is_xhtml());
    let may_be_quick = longest >= Tokenizer::LONGEST_QUICK
        && !is_xhtml
        && pass.input.may(Shortcuts::QUICK_LOOP | Shortcuts::RUNS);
    while pass.budget.goes_on() {
        if may_be_quick && tokenizer.read_quickly(Quickly::new(machine, pass), &mut skim.wait) {
            switch(tokenizer, machine);
            let now = pass.input.base + tokenizer.position();
            machine.drain(pass, now);
            skim.attempt(tokenizer, machine, pass);
            continue;
        }
        let Some(token) = tokenizer.next(&mut pass.input) else { return };
        let mut item = token.item(&pass.input);
        if !pass.input.may(Shortcuts::RUNS) {
            item = item.without(Flags::AS_READ | Flags::DECODED);
        }
        if token.class != Class::Text && token.end - token.start > longest {
            return pass.budget.exceed(Limit::Token, item.start);
        }
        if token.class == Class::Start {
            item = Item { attributes: &tokenizer.tags.attributes, ..item };
            if item.has(Flags::HAD_DUPLICATES) && pass.is_linting() {
                let message = pass.input.tables.machine.duplicate;
                for attr in &tokenizer.tags.duplicates {
                    pass.report_attribute(message.text, message.origin, &item, attr);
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
        switch(tokenizer, machine);
    }
}

/// Does what the rules asked of the tokenizer.
fn switch(tokenizer: &mut Tokenizer, machine: &mut Machine) {
    let Some(Switch { mode, skips_newline }) = machine.take_switch() else { return };
    if let Some((mode, name)) = mode {
        tokenizer.switch(mode, name, name);
    }
    if skips_newline {
        tokenizer.skip_newline();
    }
}

/// The input at hand has been read: ends the document, or sends on what may leave.
pub fn end_of_hand(tokenizer: &Tokenizer, machine: &mut Machine, pass: &mut Pass<'_>) {
    let (end, read) = (pass.input.base + pass.input.text.len(), pass.input.base + tokenizer.position());
    if pass.input.is_last {
        machine.end(pass, end, tokenizer.is_double_escaped());
    } else {
        machine.release(pass, Release::Pause(read));
        if tokenizer.is_in_markup() && end - read > pass.budget.limits.token {
            pass.budget.exceed(Limit::Token, read);
        }
    }
    pass.next.out.pause(&pass.input);
    OutputPass { input: pass.input.reborrow(), budget: pass.budget, next: pass.next.out }
        .has_room_to_write(end);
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

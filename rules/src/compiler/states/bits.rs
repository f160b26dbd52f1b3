//! Shares out what the flags leave of the status word among the stack tests.
//!
//! A test that has a bit costs nothing at run time and can select a quick path. One that has none searches
//! the stack, with the same answers. So a file is never refused for its tests or for those that it inherits.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::compiler::kinds::Kinds;
use crate::compiler::pool::Pool;
use crate::tables::{Set, Target, Test};

/// "One of `open` is on the stack, with none of `until` above it."
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StackTest {
    pub open: Kinds,
    pub until: Kinds,
}

/// The distinct tests that the rules make.
#[derive(Default)]
pub struct StackTests {
    /// Each test's number, and the most basic file that makes it.
    numbers: HashMap<StackTest, (usize, usize)>,
    /// For the sets of `pop until`: the test that says that there is nothing to pop.
    pub nothing_to_pop: HashMap<Set, usize>,
}

/// How each test is answered.
pub struct StackBits {
    /// By number.
    pub tests: Vec<Test>,
    /// Those that frames inherit, with their bits.
    pub inherited: Vec<(u8, StackTest)>,
    nothing_to_pop: HashMap<Set, usize>,
}

impl StackTests {
    pub fn number(&mut self, open: Kinds, until: Kinds, file: usize) -> usize {
        let next = self.numbers.len();
        let (number, most_basic) =
            self.numbers.entry(StackTest { open, until: until - open }).or_insert((next, file));
        *most_basic = file.max(*most_basic);
        *number
    }

    /// If the bits from `first_free` on are too few, a file is served before those that extend it: most tokens
    /// are taken by the inherited rules.
    pub fn assign_bits(self, first_free: u32, pool: &mut Pool) -> StackBits {
        let mut by_claim = Vec::from_iter(&self.numbers);
        by_claim.sort_unstable_by_key(|&(_, &(number, file))| (Reverse(file), number));
        let free = u64::BITS.saturating_sub(first_free) as usize;
        let mut by_number = Vec::from_iter(
            by_claim.into_iter().enumerate().map(|(rank, (test, &(number, _)))| (number, test, rank < free)),
        );
        by_number.sort_unstable_by_key(|&(number, ..)| number);
        let mut inherited = Vec::new();
        let tests = by_number.into_iter().map(|(_, test, has_bit)| {
            if !has_bit {
                return Test::IsOpen {
                    target: Target::AnyOf(pool.set(test.open)),
                    until: pool.set(test.until),
                };
            }
            let bit = first_free as u8 + inherited.len() as u8;
            inherited.push((bit, *test));
            Test::StatusBit(bit)
        });
        StackBits { tests: tests.collect(), inherited, nothing_to_pop: self.nothing_to_pop }
    }
}

impl StackBits {
    /// The bit that says that `pop until` this set has nothing to pop, if there is one.
    pub fn nothing_to_pop(&self, set: Set) -> Option<u8> {
        match self.tests[*self.nothing_to_pop.get(&set)?] {
            Test::StatusBit(bit) => Some(bit),
            _ => None,
        }
    }
}

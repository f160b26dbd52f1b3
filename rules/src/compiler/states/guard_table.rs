//! Every guard, stored once. However large one is, a step that has it is cheap to copy and to compare.

use std::collections::HashMap;
use std::ops::Index;
use std::rc::Rc;

use crate::compiler::pool::Pool;
use crate::tables::{Kind, Set, Test};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Guard {
    Known(bool),
    Test(Test),
    /// The stack test of this number, for which the status word may have no bit.
    Stack(usize),
    /// The token's name is in the set; each cell knows the answer.
    This(Set),
    Not(GuardId),
    All(Rc<[GuardId]>),
    Any(Rc<[GuardId]>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct GuardId(u32);

impl GuardId {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    fn known(holds: bool) -> Self {
        if holds { Self::TRUE } else { Self::FALSE }
    }
}

pub struct Guards {
    /// By id, each with whether a part of it is about the token's name.
    all: Vec<(Guard, bool)>,
    ids: HashMap<Guard, GuardId>,
    /// The results of [`Self::for_name`] for guards of many parts.
    answered: HashMap<(GuardId, Option<Kind>), GuardId>,
    /// How many guards and parts of guards [`Self::for_name`] has looked at.
    pub visits: usize,
    /// About how much memory all this takes.
    pub bytes: usize,
}

impl Guards {
    /// With fewer parts, answering again is cheaper than remembering.
    const WORTH_REMEMBERING: usize = 16;
    const MAX_REMEMBERED: usize = 400_000;
    /// A search of `ids` or an allocation counts as this many visits.
    const SEARCH: usize = 8;
    /// Of an entry in `all` and `ids`, with their spare room.
    const ENTRY_BYTES: usize = 128;

    pub fn new() -> Self {
        let all = vec![(Guard::Known(false), false), (Guard::Known(true), false)];
        Self { all, ids: HashMap::new(), answered: HashMap::new(), visits: 0, bytes: 0 }
    }

    /// For a guard that has no parts.
    pub fn add(&mut self, guard: Guard) -> GuardId {
        let asks_name = matches!(guard, Guard::This(_));
        self.store(guard, asks_name)
    }

    pub fn not(&mut self, inner: GuardId) -> GuardId {
        match self[inner] {
            Guard::Known(holds) => GuardId::known(!holds),
            _ => self.store(Guard::Not(inner), self.asks_name(inner)),
        }
    }

    /// `or` if a part that holds decides, and `and` if one that fails does.
    pub fn join(&mut self, decisive: bool, mut parts: Vec<GuardId>) -> GuardId {
        parts.retain(|&part| part != GuardId::known(!decisive));
        if parts.is_empty() || parts.contains(&GuardId::known(decisive)) {
            return GuardId::known(decisive != parts.is_empty());
        }
        if let [only] = parts[..] {
            return only;
        }
        let asks_name = parts.iter().any(|&part| self.asks_name(part));
        self.store(if decisive { Guard::Any(parts.into()) } else { Guard::All(parts.into()) }, asks_name)
    }

    /// What is left of a guard for a tag of this name, or for a token that has none.
    pub fn for_name(&mut self, id: GuardId, name: Option<Kind>, pool: &Pool) -> GuardId {
        self.visits += 1;
        match &self.all[id.0 as usize].0 {
            _ if !self.asks_name(id) => id,
            Guard::This(set) => GuardId::known(name.is_some_and(|kind| pool.contains(*set, kind))),
            &Guard::Not(inner) => {
                let inner = self.for_name(inner, name, pool);
                self.not(inner)
            }
            guard @ (Guard::All(parts) | Guard::Any(parts)) => {
                self.visits += Self::SEARCH;
                let is_long = parts.len() >= Self::WORTH_REMEMBERING;
                if is_long && let Some(&known) = self.answered.get(&(id, name)) {
                    return known;
                }
                let (decisive, parts) = (matches!(guard, Guard::Any(_)), Rc::clone(parts));
                let parts = parts.iter().map(|&part| self.for_name(part, name, pool)).collect();
                let left = self.join(decisive, parts);
                if is_long && self.answered.len() < Self::MAX_REMEMBERED {
                    self.answered.insert((id, name), left);
                }
                left
            }
            Guard::Known(_) | Guard::Test(_) | Guard::Stack(_) => id,
        }
    }

    fn asks_name(&self, id: GuardId) -> bool {
        self.all[id.0 as usize].1
    }

    fn store(&mut self, guard: Guard, asks_name: bool) -> GuardId {
        self.visits += Self::SEARCH;
        *self.ids.entry(guard).or_insert_with_key(|guard| {
            if let Guard::All(parts) | Guard::Any(parts) = guard {
                self.bytes += size_of_val(&**parts);
            }
            self.bytes += Self::ENTRY_BYTES;
            self.all.push((guard.clone(), asks_name));
            GuardId(self.all.len() as u32 - 1)
        })
    }
}

impl Index<GuardId> for Guards {
    type Output = Guard;

    fn index(&self, id: GuardId) -> &Guard {
        &self.all[id.0 as usize].0
    }
}

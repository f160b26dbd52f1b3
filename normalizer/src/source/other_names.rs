//! The element names that the input has and the rules do not.

use foldhash::HashMap;
use normalizer_rules::tables::{Kind, Name, Roles};

use crate::budget::Tally;

#[derive(Debug, Default)]
pub struct OtherNames {
    /// Made for the first name, so that other documents do not pay for seeding it.
    ids: Option<HashMap<Box<str>, Name>>,
    spellings: Vec<Box<str>>,
    free: Vec<u32>,
    /// Bytes interned since the last sweep.
    fresh: usize,
}

impl OtherNames {
    /// Above every kind.
    const FIRST_ID: u32 = 1 << 16;
    /// What a name costs beside its bytes.
    const OVERHEAD: usize = 64;

    /// Forgets the document.
    #[inline]
    pub fn renew(&mut self) {
        if self.ids.is_some() {
            *self = Self::default();
        }
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        self.spellings.iter().for_each(|spelling| tally.add(2 * spelling.len() + Self::OVERHEAD));
        tally.list(&mut self.spellings).list(&mut self.free);
        tally.add(self.ids.as_ref().map_or(0, HashMap::capacity) * size_of::<(Box<str>, Name)>());
    }

    pub fn intern(&mut self, lower: &str) -> Name {
        if let Some(&name) = self.ids.get_or_insert_default().get(lower) {
            return name;
        }
        let index = self.free.pop().unwrap_or_else(|| {
            self.spellings.push(Box::default());
            self.spellings.len() as u32 - 1
        });
        let name = Name::new(Self::FIRST_ID + index, Kind::unnamed(lower.as_bytes()), Roles::empty());
        self.spellings[index as usize] = lower.into();
        self.ids.get_or_insert_default().insert(lower.into(), name);
        self.fresh += lower.len() + Self::OVERHEAD;
        name
    }

    /// A name of another input as one of this.
    pub fn adopt(&mut self, other: &Self, name: Name) -> Name {
        let spelling = other.spelling(name);
        if spelling.is_empty() { name } else { name.with_id(self.intern(spelling).id()) }
    }

    pub fn spelling(&self, name: Name) -> &str {
        let index = name.id().wrapping_sub(Self::FIRST_ID) as usize;
        self.spellings.get(index).map_or("", |spelling| spelling)
    }

    /// Whether enough has come to pay for a sweep that looks at this many names in use.
    pub fn wants_sweep(&self, in_use: usize) -> bool {
        self.fresh > (4096 + in_use) * Self::OVERHEAD
    }

    /// Forgets all other names, so that endless distinct names stream in bounded memory.
    pub fn sweep(&mut self, in_use: impl Iterator<Item = Name>) {
        let mut used = vec![false; self.spellings.len()];
        for index in in_use.map(|name| name.id().wrapping_sub(Self::FIRST_ID) as usize) {
            if let Some(used) = used.get_mut(index) {
                *used = true;
            }
        }
        self.ids.get_or_insert_default().retain(|_, name| {
            let index = name.id() - Self::FIRST_ID;
            if !used[index as usize] {
                self.spellings[index as usize] = Box::default();
                self.free.push(index);
            }
            used[index as usize]
        });
        self.fresh = 0;
    }
}

//! The element names that the input has and the rules do not.

use foldhash::HashMap;
use normalizer_rules::tables::Kind;

use crate::cache;
use crate::item::Name;
use crate::tally::Tally;

const RECENT: usize = 32;

#[derive(Default)]
pub struct OtherNames {
    ids: HashMap<Box<str>, Name>,
    spellings: Vec<Box<str>>,
    free: Vec<u32>,
    /// Bytes interned since the last sweep.
    fresh: usize,
    /// The names that were looked up last, known ones too, by their source. Empty until there is one.
    recent: Vec<(u128, Name)>,
    /// The names and values of the attributes that the machine has added.
    pub made_attributes: String,
}

impl OtherNames {
    /// Above every kind.
    const FIRST_ID: u32 = 1 << 16;
    /// What a name costs beside its bytes.
    const OVERHEAD: usize = 64;

    /// The place for the name whose source, of up to 16 bytes, is this number.
    #[inline]
    pub fn recent(&mut self, source: u128) -> &mut (u128, Name) {
        if self.recent.is_empty() {
            self.recent.resize(RECENT, (0, Name::NONE));
        }
        &mut self.recent[cache::slot(source as u64 ^ (source >> 64) as u64, RECENT)]
    }

    /// Forgets the document.
    #[inline]
    pub fn clear(&mut self) {
        self.recent.clear();
        self.made_attributes.clear();
        if !self.spellings.is_empty() {
            *self = Self { recent: std::mem::take(&mut self.recent), ..Self::default() };
        }
    }

    pub fn tally(&mut self, tally: &mut Tally) {
        self.spellings.iter().for_each(|spelling| tally.add(2 * spelling.len() + Self::OVERHEAD));
        tally.list(&mut self.spellings).list(&mut self.free).text(&mut self.made_attributes);
        tally.add(self.ids.capacity() * size_of::<(Box<str>, Name)>());
    }

    pub fn intern(&mut self, lower: &str) -> Name {
        if let Some(&name) = self.ids.get(lower) {
            return name;
        }
        let index = self.free.pop().unwrap_or_else(|| {
            self.spellings.push(Box::default());
            self.spellings.len() as u32 - 1
        });
        let name = Name::new(Self::FIRST_ID + index, Kind::unnamed(lower.as_bytes()), 0);
        self.spellings[index as usize] = lower.into();
        self.ids.insert(lower.into(), name);
        self.fresh += lower.len() + Self::OVERHEAD;
        name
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
        self.ids.retain(|_, name| {
            let index = name.id() - Self::FIRST_ID;
            if !used[index as usize] {
                self.spellings[index as usize] = Box::default();
                self.free.push(index);
            }
            used[index as usize]
        });
        self.fresh = 0;
        self.recent.clear();
    }
}

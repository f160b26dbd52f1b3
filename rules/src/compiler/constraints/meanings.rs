//! The table of the categories that `defaults.rules` defines.

use super::Builder;
use crate::tables::{KindMeanings, MeaningTable, MeaningTest, Meanings};

impl Builder<'_, '_> {
    pub(super) fn meanings(&mut self) -> MeaningTable {
        let mut kinds = vec![KindMeanings::default(); self.subjects.len()];
        let mut categories = Vec::new();
        for (name, meaning) in Meanings::all().iter_names() {
            debug_assert_eq!(meaning.bits(), 1 << categories.len());
            let (selection, mut attributes) = (self.compiler.role(&name.to_ascii_lowercase()), 0);
            for (members, conditions) in &selection.terms {
                let tests = conditions.iter().filter_map(|condition| condition.test);
                let bits = tests.fold(0, |bits, test| bits | 1 << self.compiler.pool.test(test).bit);
                let needs_no_attribute = conditions.iter().all(|condition| !condition.is);
                attributes |= bits;
                for kind in members.iter() {
                    let row = &mut kinds[kind.index()];
                    row.bare |= if needs_no_attribute { meaning } else { Meanings::empty() };
                    row.tested |= if bits == 0 { Meanings::empty() } else { meaning };
                    row.attributes |= bits;
                }
            }
            categories.push(MeaningTest { on: self.selector(&selection), attributes });
        }
        MeaningTable { kinds: kinds.into(), categories: categories.into() }
    }
}

//! Events in a compact form, so that a stage can take many in one tight loop.

use std::ops::Range;

use crate::item::{Class, Item, Name};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    pub start: usize,
    pub name: Name,
    pub len: u32,
    pub flags: u16,
    pub class: Class,
    /// It no longer points into the input.
    pub is_detached: bool,
    /// Its range in a list of attributes. Links, and entries that are `OWNED`, keep other things here.
    pub pair: (u32, u32),
}

impl Entry {
    /// For an item whose source is its span.
    #[inline(always)]
    pub fn new(class: Class, item: &Item<'_>, pair: (u32, u32)) -> Self {
        let Item { name, flags, start, end, .. } = *item;
        Self { start, name, len: (end - start) as u32, flags, class, is_detached: false, pair }
    }

    #[inline(always)]
    pub fn has(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    #[inline(always)]
    pub fn end(&self) -> usize {
        self.start + self.len as usize
    }

    #[inline(always)]
    pub fn attributes(&self) -> Range<usize> {
        self.pair.0 as usize..self.pair.1 as usize
    }

    /// Its item, without the attributes.
    #[inline(always)]
    pub fn bare(&self) -> Item<'static> {
        Item::new(self.name, self.flags, self.start, self.end())
    }
}

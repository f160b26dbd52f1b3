//! Counting the memory that the stages hold, and giving back what they no longer use.

/// What an allocator takes for an allocation beside its bytes, with the counts of an `Arc`.
const ALLOCATION: usize = 32;

/// Takes a list's room for the next document.
#[inline(always)]
pub fn emptied<T>(list: &mut Vec<T>) -> Vec<T> {
    list.clear();
    std::mem::take(list)
}

pub struct Tally {
    /// Bytes in use.
    pub used: usize,
    /// Bytes of room in the lists, used or not.
    pub reserved: usize,
    /// A list that is less than half full is cut down, but not below this many bytes.
    pub least_room: usize,
    /// The size of the lists in units of 32 bytes, which is about what the counting has cost.
    pub items: usize,
}

impl Tally {
    /// The least room while a document is under way: so much that only a huge one has to grow a list twice.
    pub const WORKING_ROOM: usize = 4 << 20;

    pub fn new(least_room: usize) -> Self {
        Self { used: 0, reserved: 0, least_room, items: 0 }
    }

    pub fn add(&mut self, bytes: usize) {
        self.used += bytes;
    }

    pub fn add_allocation(&mut self, bytes: usize) {
        self.add(bytes + ALLOCATION);
    }

    pub fn list<T>(&mut self, list: &mut Vec<T>) -> &mut Self {
        if let Some(room) = self.smaller_room(list.len(), list.capacity(), size_of::<T>()) {
            list.shrink_to(room);
        }
        self.items += list.len() * size_of::<T>() / 32;
        self.count(list.len() * size_of::<T>(), list.capacity() * size_of::<T>())
    }

    pub fn text(&mut self, text: &mut String) -> &mut Self {
        if let Some(room) = self.smaller_room(text.len(), text.capacity(), 1) {
            text.shrink_to(room);
        }
        self.count(text.len(), text.capacity())
    }

    fn count(&mut self, used: usize, reserved: usize) -> &mut Self {
        (self.used, self.reserved) = (self.used + used, self.reserved + reserved);
        self
    }

    fn smaller_room(&self, len: usize, capacity: usize, item_size: usize) -> Option<usize> {
        (capacity * item_size > self.least_room && len < capacity / 2)
            .then(|| (len + len / 4).max(self.least_room / item_size))
    }
}

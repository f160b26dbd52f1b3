//! What passes between the stages, and the traits by which each hands it to the next.
//!
//! Nothing here knows a stage.

mod attributes;
mod draft;
mod findings;
mod handover;
mod item;
mod pass;
mod saved_tag;
mod tag_reader;
mod tape;

pub use attributes::{AttributeList, bits};
pub use draft::{Anchor, Draft, NOWHERE};
pub use findings::Finding;
pub use handover::*;
pub use item::{Attr, AttrFlags, Class, Flags, Item};
pub use pass::{OutputPass, Pass, TapeReader, abridged};
pub use saved_tag::SavedTag;
pub use tag_reader::{ATTRIBUTE_MEMORY, TagReader, lost_in_value, may_repeat};
pub use tape::{Entry, InputEvent, Link, Tape};

//! What the compiler makes and the runtime reads. Not a stable interface.
//!
//! Every type here prints, with `{:?}`, as a constant Rust expression under `use tables::literal::*`.
//! That is how the macro turns tables into a static, so a new field needs no code there.

mod attribute_test;
mod attributes;
mod machine;
mod meanings;
mod names;
mod plan;
mod policy;
mod selector;
mod warnings;

use std::borrow::Cow;
use std::{fmt, ops};

pub use attribute_test::*;
pub use attributes::*;
pub use machine::*;
pub use meanings::*;
pub use names::*;
pub use plan::*;
pub use policy::*;
pub use selector::*;
pub use warnings::*;

/// The names that printed tables refer to.
pub mod literal {
    pub use super::{
        Closing::*, Comparison::*, Compound::*, Effect::*, MarkerRule::*, Mode::*, Namespace::*, Op::*,
        Opening::*, Quick::*, Repair::*, Target::*, Test::*, UrlForm::*, *,
    };
}

/// The `Debug` that `bitflags` derives is no Rust expression.
macro_rules! print_as_constants {
    ($($flags:ident),+) => {$(
        impl fmt::Debug for $flags {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}::from_bits_retain({:#x})", stringify!($flags), self.bits())
            }
        }
    )+};
}

print_as_constants!(Meanings, Roles, Status, Traits);

/// A compiled rules file.
#[derive(Clone, Debug, PartialEq)]
pub struct Tables {
    /// A hash of the files' text, by which the runtime tells one set of rules from another.
    pub fingerprint: u64,
    pub strings: Strings,
    /// Bit sets of kinds, back to back; a [`Set`] is the index of its first word.
    pub sets: List<u64>,
    pub origins: List<Origin>,
    pub attribute_tests: List<AttributeTest>,
    /// The context of `fragment NAME`, or empty for documents.
    pub context: Str,
    pub markers: List<MarkerRule>,
    pub names: Names,
    pub machine: Machine,
    pub policy: Policy,
}

impl Tables {
    #[inline]
    pub fn str(&self, text: Str) -> &str {
        &self.strings.0[text.0 as usize..text.1 as usize]
    }

    #[inline]
    pub fn bytes(&self, text: Str) -> &[u8] {
        &self.strings.0.as_bytes()[text.0 as usize..text.1 as usize]
    }

    #[inline]
    pub fn contains(&self, set: Set, kind: Kind) -> bool {
        self.sets[set.0 as usize + kind.index() / 64] >> (kind.index() % 64) & 1 != 0
    }
}

/// A table that is either part of a static or built at run time.
#[derive(Clone, PartialEq)]
pub struct List<T: Clone + 'static>(Cow<'static, [T]>);

impl<T: Clone> List<T> {
    pub const fn of(items: &'static [T]) -> Self {
        Self(Cow::Borrowed(items))
    }

    #[inline]
    pub fn part(&self, part: Part) -> &[T] {
        &self.0[part.0 as usize..part.1 as usize]
    }
}

impl<T: Clone> From<Vec<T>> for List<T> {
    fn from(items: Vec<T>) -> Self {
        Self(Cow::Owned(items))
    }
}

impl<T: Clone> ops::Deref for List<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Clone + fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "List::of(&{:?})", self.0)
    }
}

/// All the text of the tables; a [`Str`] is a range of it.
#[derive(Clone, PartialEq)]
pub struct Strings(pub Cow<'static, str>);

impl Strings {
    pub const fn of(text: &'static str) -> Self {
        Self(Cow::Borrowed(text))
    }
}

impl fmt::Debug for Strings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Strings::of({:?})", self.0)
    }
}

/// A range of [`Tables::strings`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Str(pub u32, pub u32);

impl Str {
    pub fn len(self) -> usize {
        (self.1 - self.0) as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == self.1
    }
}

/// A range of a [`List`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Part(pub u32, pub u32);

impl Part {
    pub fn is_empty(self) -> bool {
        self.0 == self.1
    }
}

/// A set of kinds in [`Tables::sets`]. The default is the empty set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set(pub u32);

/// What a `marker` line declares. Where there are two strings, they open and close the marker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkerRule {
    Delimited(Str, Str),
    FrontMatter(Str, Str),
    AttributePrefix(Str),
}

/// A line of a rules file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin {
    pub file: Str,
    pub line: u32,
}

/// An index into [`Tables::origins`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct OriginId(pub u32);

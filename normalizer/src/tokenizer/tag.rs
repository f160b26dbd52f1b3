//! Start and end tags, which may be longer than the input at hand.

use super::{Pending, Token, Tokenizer};
use crate::event::{Class, Flags};
use crate::source::Input;

impl Tokenizer {
    /// Goes on with the tag that the tag reader has begun.
    #[inline(never)]
    pub(super) fn tag(&mut self, input: &mut Input<'_>) -> Option<Token> {
        let text = &input.text[self.position..];
        let (read, is_end) = (self.tags.read(text), text.starts_with("</"));
        if read.is_none() && !input.is_last {
            self.pending = Pending::Tag;
            return None;
        }
        self.pending = Pending::Nothing;
        let name = input.name(&text[1 + usize::from(is_end)..self.tags.name_end()]);
        let (class, (len, flags)) = match read {
            None => (Class::Cutoff, (text.len(), Flags::empty())),
            Some((len, flags)) if is_end => {
                (Class::End, (len, flags & Flags::VERBATIM.only_if(self.tags.attributes.is_empty())))
            }
            Some(read) => (Class::Start, read),
        };
        Some(self.token(class, name, flags, self.position + len))
    }
}

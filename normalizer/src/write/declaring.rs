//! Where the encoding declaration of a document that came as bytes is put right.

use normalizer_rules::tables::Role;

use super::{Buffer, MarkupWriter, Writer};
use crate::input::Input;
use crate::item::{Class, Item, Name};
use crate::pass::Stage;

/// Takes events in place of a writer, and hands them on to it.
pub trait Declarer: Send {
    /// Whether it needs every event, and not just the start tags of [`Role::DeclaresEncoding`].
    fn is_watching(&self) -> bool;

    fn start(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>, tag: Item<'_>);

    fn end(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>, tag: Item<'_>);

    fn text(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>, text: Item<'_>);

    fn other(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>, class: Class, item: Item<'_>);

    /// Comes after the writer's own pause.
    fn pause(&mut self, out: &mut dyn MarkupWriter);

    /// Comes before the writer's own finish.
    fn finish(&mut self, out: &mut dyn MarkupWriter, input: &Input<'_>);
}

/// Writers get their declarer this way so that a program that only has strings links no encodings.
pub type NewDeclarer = fn() -> Box<dyn Declarer>;

/// A [`Declarer`] in front of any writer. The plain HTML writer calls one itself, from its slow paths.
pub struct Declaring<W> {
    declarer: Box<dyn Declarer>,
    is_watched: bool,
    out: W,
}

impl<W> Declaring<W> {
    pub fn new(declarer: Box<dyn Declarer>, out: W) -> Self {
        Self { is_watched: declarer.is_watching(), declarer, out }
    }
}

impl<W: MarkupWriter> Stage for Declaring<W> {
    fn begin(&mut self, input: &Input<'_>, context: Option<Name>) {
        self.out.begin(input, context);
    }

    fn start(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if self.is_watched || tag.name.is(Role::DeclaresEncoding) {
            self.declarer.start(&mut self.out, input, tag);
            return self.is_watched = self.declarer.is_watching();
        }
        self.out.start(input, tag);
    }

    fn end(&mut self, input: &Input<'_>, tag: Item<'_>) {
        if self.is_watched {
            return self.declarer.end(&mut self.out, input, tag);
        }
        self.out.end(input, tag);
    }

    fn text(&mut self, input: &Input<'_>, text: Item<'_>) {
        if self.is_watched {
            return self.declarer.text(&mut self.out, input, text);
        }
        self.out.text(input, text);
    }

    fn other(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        self.declarer.other(&mut self.out, input, class, item);
    }

    fn pause(&mut self, input: &Input<'_>) {
        self.out.pause(input);
        self.declarer.pause(&mut self.out);
    }

    fn finish(&mut self, input: &Input<'_>) {
        self.declarer.finish(&mut self.out, input);
        self.out.finish(input);
    }

    fn written(&self) -> usize {
        self.out.written()
    }

    fn held(&self) -> usize {
        self.out.held()
    }
}

impl<W: MarkupWriter> Writer for Declaring<W> {
    fn buffer(&mut self) -> &mut Buffer {
        self.out.buffer()
    }
}

//! Markdown and text. The reader records what is seen; the writer gathers it into blocks and puts those on lines.

mod emphasis;
mod inline;
mod lines;
mod markdown;
mod reader;
mod table;
mod writer;

pub use reader::Reader;
pub use writer::Writer;

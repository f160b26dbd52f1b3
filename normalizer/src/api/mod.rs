//! What users call. It turns their options into a job for the pipeline, and the pipeline's items into public events.

#[cfg(feature = "encoding")]
mod bytes;
mod events;
mod options;
pub mod presets;
mod rules;
mod runs;
mod sink;
mod spellings;
mod stream;
mod trace;
mod warnings;
mod writer;

#[cfg(feature = "encoding")]
pub use bytes::decode;
pub use events::{Attribute, Element, Event, Instruction, Text};
pub use options::{Normalizer, Syntax};
pub use rules::{Marker, Rules};
pub use sink::{Flow, Sink, steering};
pub use spellings::UnknownChoice;
pub use stream::{EventStream, Stream};
pub use trace::TraceStep;
pub use writer::Writer;

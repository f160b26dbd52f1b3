//! Pages as data, on the events of [`normalizer`]: Markdown, text, cutting to size, statistics, extraction for
//! search, and the reading of files, URLs and crawl archives. The `normalizer` command is a front end to this library.
//!
//! ```
//! let html = "<title>Tea</title><h1>Green <i>tea</i></h1><a href=/more>More</a>";
//! let address = "https://example.com/tea/".parse()?;
//!
//! let page = normalizer_tools::extract(html, Some(&address))?;
//! assert_eq!(page.text, "Green tea\nMore");
//! assert_eq!(page.links[0].url, "https://example.com/more");
//!
//! assert_eq!(normalizer_tools::stats(html)?.tags.normal, 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The module `input` needs the feature `input`, its URLs need `fetch`, and the command needs `command`. All are on by
//! default. The rest of the crate uses no files, network or threads.

#[cfg(feature = "command")]
pub mod command;
pub mod convert;
pub mod extract;
pub mod fix;
#[cfg(feature = "input")]
pub mod input;
pub mod lint;
pub mod source;
pub mod stats;

mod sight;
mod words;

pub use convert::{markdown, text};
pub use extract::extract;
pub use stats::stats;
pub use url::Url;

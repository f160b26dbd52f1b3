//! Packs the standard's named character references into a hash table without pointers.
//!
//! The library's own map has two pointers for each of them, which the loader would have to fill in at every
//! start, and hashes so thoroughly that a look-up takes longer than reading a tag.

use std::path::PathBuf;
use std::{env, fs, io};

#[path = "src/source/references/slots.rs"]
mod slots;

fn main() -> io::Result<()> {
    // A record is the lengths of a name and of its text, and then the two. Slots point at records; 0 is free.
    let (mut records, mut table) = (vec![0], vec![[0; 2]; slots::SLOTS]);
    for (reference, text) in htmlize::ENTITIES.entries() {
        let name = &reference["&".len()..];
        if let Some(free) = slots::for_name(name).find(|&slot| table[slot] == [0; 2]) {
            table[free] = u16::try_from(records.len()).map_err(io::Error::other)?.to_le_bytes();
        }
        records.extend([&[name.len() as u8, text.len() as u8], name, text].concat());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(out.join("records"), records)?;
    fs::write(out.join("slots"), table.as_flattened())?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

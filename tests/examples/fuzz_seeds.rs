//! Gives the fuzzer a start: writes `fuzz/corpus/TARGET/` and the dictionary `fuzz/corpus/html.dict`.

use std::{fs, io};

use normalizer_tests::{project, random, shared};

fn main() -> io::Result<()> {
    let corpus = project("fuzz/corpus");
    let write = |target: &str, number: usize, bytes: &[u8]| {
        fs::create_dir_all(corpus.join(target))?;
        fs::write(corpus.join(target).join(format!("seed-{number}")), bytes)
    };
    for (target, option_bytes) in [("machine", 1), ("stability", 2), ("chunks", 3)] {
        for (number, case) in random::cases(1_000).iter().enumerate() {
            write(target, number, &[&[number as u8; 3][..option_bytes], case.input.as_bytes()].concat())?;
        }
    }
    let files = ["rules", "examples", "tests/ui"].map(|folder| shared::files(&project(folder), "rules"));
    for (number, file) in files.concat().iter().enumerate() {
        write("compiler", number, &fs::read(file)?)?;
    }
    fs::write(corpus.join("html.dict"), random::dictionary())
}

//! Pins what the compiler prints for each mistake in a rules file. After a change of wording, run
//! this with `TRYBUILD=overwrite` and read the difference.

use std::fs;
use std::path::Path;

#[test]
fn mistakes_are_compile_errors_at_their_line() {
    // The macro reads from the root of the crate being built, which trybuild puts in the target folder.
    let root =
        Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tests/trybuild").join(env!("CARGO_PKG_NAME"));
    fs::create_dir_all(&root).unwrap();
    for file in fs::read_dir("rules").unwrap().map(Result::unwrap) {
        fs::copy(file.path(), root.join(file.file_name())).unwrap();
    }
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}

/// One file of cases holds several policies, so one that compiles would not fail the test above.
#[test]
fn every_faulty_file_has_an_error() {
    let read = |file: std::io::Result<fs::DirEntry>| fs::read_to_string(file.unwrap().path()).unwrap();
    let pinned: String = fs::read_dir("cases").unwrap().map(read).collect();
    for file in fs::read_dir("rules").unwrap() {
        let call = format!("rules!({:?});\n  |", file.unwrap().file_name());
        assert!(pinned.contains(&call), "no error points at {call}");
    }
}

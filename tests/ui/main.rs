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

//! A gigabyte through a pipe, in bounded memory.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::thread;

use crate::support::{COMMAND, Run, gzip, record, response};

const GIGABYTE: usize = 1_000_000_000;
const SECTION: &str =
    "<div class=story><h2>Caf&eacute; news</h2><p>Some <b>bold</b> words, <a href='/more?a&b'>a link</a>
    and an image <img src=a.png alt=é><ul><li>one<li>two</ul><table><tr><td>a<td>b</table></div>\n";

/// About 100 KB that is mostly script, as pages are.
fn page() -> String {
    format!("{}<script>{}</script>", SECTION.repeat(40), "if (a < b) show('<p>');\n".repeat(4000))
}

/// Runs the command on `piece`, `times` over. Gives its messages, its output's size and its peak memory in MB.
fn measure(args: &[&str], piece: &[u8], times: usize) -> (String, u64, f64) {
    let mut command = Command::new("time");
    command.args(["-f", "%M", COMMAND]).args(args);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let written = thread::scope(|scope| {
        scope.spawn(move || (0..times).try_for_each(|_| stdin.write_all(piece)));
        io::copy(&mut stdout, &mut io::sink()).unwrap()
    });
    let messages = Run::from(child.wait_with_output().unwrap()).expect(0).stderr;
    let kibibytes: f64 = messages.lines().last().unwrap().parse().unwrap();
    println!("{args:?}: {kibibytes} KiB");
    (messages, written, kibibytes * 1024.0 / 1e6)
}

#[test]
#[ignore = "needs GNU time"]
fn a_gigabyte_streams_in_little_more_memory_than_one_page() {
    let piece = page();
    let (_, written, megabytes) = measure(&["--stream"], piece.as_bytes(), GIGABYTE.div_ceil(piece.len()));
    // Most of a debug build's memory is its own code. The benchmark has the whole figure for a release build.
    let more = megabytes - measure(&["--stream"], piece.as_bytes(), 1).2;
    assert!(written > GIGABYTE as u64 && more < 8.0, "{written} bytes in {more} MB more");
}

#[test]
#[ignore = "needs GNU time"]
fn a_gigabyte_archive_runs_in_under_200_mb() {
    let page = record("response", "http://site.test/", &response(200, "Content-Type: text/html", page()));
    let pages = GIGABYTE.div_ceil(page.len());
    for (form, piece) in [("gzip", gzip(&page)), ("plain", page)] {
        let (messages, _, megabytes) = measure(&["extract"], &piece, pages);
        assert!(messages.starts_with(&format!("{pages} pages\n")) && megabytes < 200.0, "{form}: {messages}");
    }
}

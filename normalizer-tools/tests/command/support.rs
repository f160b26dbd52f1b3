//! Runs the command in a scratch folder.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::thread;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use tempfile::TempDir;

pub const COMMAND: &str = env!("CARGO_BIN_EXE_normalizer");

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The paths of all its files, sorted.
    pub fn files(&self) -> Vec<String> {
        let entries =
            walkdir::WalkDir::new(self.0.path()).sort_by_file_name().into_iter().map(Result::unwrap);
        let name =
            |path: &Path| path.strip_prefix(self.0.path()).unwrap().to_str().unwrap().replace('\\', "/");
        entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| name(entry.path())).collect()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(COMMAND);
        // No proxy and no colour setting of whoever runs the tests may apply.
        command.env_clear().envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        command.args(args).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        feed(&mut self.command(args), b"")
    }

    /// Runs it with these environment variables.
    #[cfg(feature = "fetch")]
    pub fn run_with(&self, variables: &[(&str, &str)], args: &[&str]) -> Run {
        feed(self.command(args).envs(variables.iter().copied()), b"")
    }

    pub fn pipe(&self, args: &[&str], input: impl AsRef<[u8]>) -> Run {
        feed(&mut self.command(args), input.as_ref())
    }
}

pub fn run(args: &[&str]) -> Run {
    Folder::new().run(args)
}

pub fn pipe(args: &[&str], input: impl AsRef<[u8]>) -> Run {
    Folder::new().pipe(args, input)
}

/// Runs any program with this standard input.
pub fn feed(command: &mut Command, input: &[u8]) -> Run {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    thread::scope(|scope| {
        // A program may end without reading its input.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap().into()
    })
}

/// Runs a script of `tests/oracles`, which answers in JSON Lines.
pub fn oracle(script: &str, args: &[&Path], input: &[u8]) -> Vec<Value> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/oracles").join(script);
    feed(Command::new("python3").arg("-B").arg(script).args(args).env("PYTHONPATH", shared("tools")), input)
        .expect(0)
        .json()
}

pub fn shared(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(path);
    path.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("output is UTF-8");
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "{words:?} is not in {:?}", self.stderr);
        self
    }

    /// The output of a run that succeeded without a message.
    #[track_caller]
    pub fn output(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (Some(0), ""));
        self.stdout
    }

    /// Asserts status 2, no output, and a message with these words.
    #[track_caller]
    pub fn refuses(self, words: &str) -> Self {
        assert_eq!(self.stdout, "");
        self.expect(2).says(words)
    }

    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One field of each line of JSON.
    pub fn each(&self, field: &str) -> Vec<Value> {
        self.json().iter().map(|line| line[field].clone()).collect()
    }
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// One frame with a checksum. An empty dictionary is none.
pub fn zstd_frame(bytes: &[u8], dictionary: &[u8]) -> Vec<u8> {
    let mut compressor = zstd::bulk::Compressor::with_dictionary(1, dictionary).unwrap();
    compressor.include_checksum(true).unwrap();
    compressor.compress(bytes).unwrap()
}

pub fn chunked(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let frame = |chunk: &[u8]| [format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat();
    bytes.as_ref().chunks(11).chain([&b""[..]]).flat_map(frame).collect()
}

/// An HTTP response. `headers` are separated by `|`.
pub fn response(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    [
        format!("HTTP/1.1 {status} Reason\r\n{}\r\n\r\n", headers.replace('|', "\r\n")).as_bytes(),
        body.as_ref(),
    ]
    .concat()
}

/// A WARC record of an HTTP message.
pub fn record(kind: &str, url: &str, block: &[u8]) -> Vec<u8> {
    let head = format!(
        "WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n\
         Content-Type: application/http; msgtype={kind}\r\nContent-Length: {}\r\n\r\n",
        block.len()
    );
    [head.as_bytes(), block, b"\r\n\r\n"].concat()
}

/// The body `<title>Привет</title>` in every way that HTTP can carry it, as headers and bytes.
pub fn coded_pages() -> Vec<(String, Vec<u8>)> {
    use flate2::bufread::{DeflateEncoder, ZlibEncoder};
    fn all(mut reader: impl std::io::Read) -> Vec<u8> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).unwrap();
        bytes
    }
    let without_last = |count: usize, bytes: Vec<u8>| bytes[..bytes.len() - count].to_vec();
    // The header must win over the page's own wrong declaration.
    let page = &*encoding_rs::KOI8_R.encode("<meta charset=windows-1251><title>Привет</title>").0;
    let cases = [
        ("Content-Encoding: identity", page.to_vec()),
        ("Transfer-Encoding: chunked", chunked(page)),
        ("Content-Encoding: gzip", gzip(page)),
        ("Content-Encoding: GZIP|Transfer-Encoding: chunked", chunked(gzip(page))),
        ("Content-Encoding: gzip", [gzip(&page[..9]), gzip(&page[9..]), b"\n".to_vec()].concat()),
        ("Content-Encoding: gzip, gzip", gzip(gzip(page))),
        ("Content-Encoding: deflate", all(ZlibEncoder::new(page, Compression::fast()))),
        ("Content-Encoding: deflate", all(DeflateEncoder::new(page, Compression::fast()))),
        ("Content-Encoding: br", all(brotli::CompressorReader::new(page, 4096, 1, 18))),
        ("Content-Encoding: zstd", zstd::encode_all(page, 1).unwrap()),
        ("Transfer-Encoding: gzip, chunked", chunked(gzip(page))),
        ("Content-Encoding: utf-8", page.to_vec()),
        // These lack all or part of their trailer.
        ("Content-Encoding: gzip", without_last(8, gzip(page))),
        ("Content-Encoding: gzip", without_last(3, [gzip(&page[..9]), gzip(&page[9..])].concat())),
        ("Content-Encoding: deflate", without_last(4, all(ZlibEncoder::new(page, Compression::fast())))),
        ("Content-Encoding: zstd", without_last(4, zstd_frame(page, &[]))),
    ];
    cases
        .map(|(coding, body)| (format!("Content-Type: Text/HTML; Charset=\"koi8-r\";|{coding}"), body))
        .into()
}

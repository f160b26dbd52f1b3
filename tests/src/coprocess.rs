//! A child process that answers each line of JSON with another.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The running process. Dropping it closes its input and waits for it.
pub struct Coprocess {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Coprocess {
    /// Starts the command.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().expect("it was piped"));
        Ok(Self { child, answers })
    }

    /// Sends a request and waits for its answer.
    pub fn ask<T: DeserializeOwned>(&mut self, request: &impl Serialize) -> io::Result<T> {
        let line = serde_json::to_string(request)? + "\n";
        self.child.stdin.as_mut().expect("it was piped").write_all(line.as_bytes())?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        Ok(serde_json::from_str(&answer)?)
    }
}

impl Drop for Coprocess {
    fn drop(&mut self) {
        self.child.wait().ok();
    }
}

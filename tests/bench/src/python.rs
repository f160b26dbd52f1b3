//! The Python peers, which `tests/python/peers.py` times.

use std::process::Command;

use anyhow::{Context, Result};
use normalizer_tests::coprocess::Coprocess;
use normalizer_tests::project;
use serde_json::json;

use crate::workloads::Workload;

pub const PEERS: [&str; 5] = ["turbohtml", "to_markdown", "to_text", "selectolax", "resiliparse"];
const HINT: &str = "the Python peers did not run: install tests/python/requirements.txt, or see --python";

/// An interpreter that holds one workload.
pub struct Python {
    process: Coprocess,
    calls: u32,
}

impl Python {
    pub fn start(program: &str, workload: &Workload) -> Result<Self> {
        let mut process =
            Coprocess::start(Command::new(program).arg(project("tests/python/peers.py"))).context(HINT)?;
        let texts: Vec<&str> = workload.documents.iter().map(|document| &*document.text).collect();
        process.ask::<()>(&texts).context(HINT)?;
        Ok(Self { process, calls: workload.calls })
    }

    /// The nanoseconds that each document takes in one round.
    pub fn time(&mut self, peer: &str) -> Result<Vec<u64>> {
        self.process.ask(&json!({ "peer": peer, "calls": self.calls })).context(HINT)
    }
}

//! Chromium, the arbiter.

use std::process::Command;
use std::sync::Mutex;

use crate::coprocess::Coprocess;
use crate::{Case, project, shared};

const HINT: &str = "the browser did not run: it needs python3 and chromium on PATH";

/// A running headless Chromium.
pub struct Browser(Mutex<Coprocess>);

impl Browser {
    /// Starts the browser.
    pub fn start() -> Self {
        let mut python = Command::new("python3");
        python.arg("-B").arg(project("tests/python/browser.py")).env("PYTHONPATH", shared::path("tools"));
        Self(Mutex::new(Coprocess::start(&mut python).expect(HINT)))
    }

    /// The dump of the tree that Chromium builds.
    pub fn dump(&self, case: &Case) -> String {
        self.ask("tree", case)
    }

    /// A line for each control that has a form, which it names by its action and its first field.
    pub fn form_owners(&self, case: &Case) -> String {
        self.ask("owners", case)
    }

    fn ask(&self, function: &str, case: &Case) -> String {
        self.0.lock().expect(HINT).ask(&(function, case)).expect(HINT)
    }
}

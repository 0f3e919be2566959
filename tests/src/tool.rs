//! Running other programs, in a folder that is removed afterwards.

use std::path::PathBuf;
use std::process::Command;

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Result<Self, String> {
        tempfile::tempdir().map(Self).map_err(|error| format!("cannot make a temporary folder: {error}"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<(), String> {
        std::fs::write(self.path(name), contents).map_err(|error| format!("cannot write {name}: {error}"))
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        std::fs::read(self.path(name)).map_err(|error| format!("cannot read {name}: {error}"))
    }

    /// Runs a program in the folder, and gives its standard output.
    pub fn run(&self, program: &str, arguments: &[&str]) -> Result<Vec<u8>, String> {
        let output = Command::new(program).args(arguments).current_dir(self.0.path()).output();
        let output =
            output.map_err(|error| format!("cannot start {program}, which tests/run installs: {error}"))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let complaint: String = String::from_utf8_lossy(&output.stderr).chars().take(2000).collect();
        Err(format!("{program} ended with {}: {complaint}", output.status))
    }
}

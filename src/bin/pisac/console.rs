//! Output and failure, as a command-line user meets them.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use pisac::Diagnostic;

pub enum Failure {
    /// Something is wrong with the program.
    Source(pisac::Error),
    /// Something is wrong with another file or with the system.
    Other(String),
    /// Something is wrong with the command line.
    Usage(String),
}

impl From<pisac::Error> for Failure {
    fn from(error: pisac::Error) -> Self {
        Self::Source(error)
    }
}

impl Failure {
    pub fn report(self) -> ExitCode {
        match &self {
            Self::Source(error) => show(error.diagnostics()),
            Self::Other(message) | Self::Usage(message) => complain(format_args!("error: {message}")),
        }
        ExitCode::from(if matches!(self, Self::Usage(_)) { 2 } else { 1 })
    }
}

pub fn show(diagnostics: &[Diagnostic]) {
    let colored = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    for diagnostic in diagnostics {
        match colored {
            true => complain(format_args!("{}\n", diagnostic.colored())),
            false => complain(format_args!("{diagnostic}\n")),
        }
    }
}

fn complain(text: std::fmt::Arguments) {
    // There is nowhere left to report that standard error is closed.
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Writes to a file, or to standard output for `None` and `-`.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
    match path.filter(|path| !is_standard_stream(path)) {
        Some(path) => std::fs::write(path, bytes)
            .map_err(|error| Failure::Other(format!("cannot write {}: {error}", path.display()))),
        None => {
            let mut out = io::stdout().lock();
            let written = out.write_all(bytes).and_then(|()| out.flush());
            written.map_err(|error| Failure::Other(format!("cannot write to standard output: {error}")))
        }
    }
}

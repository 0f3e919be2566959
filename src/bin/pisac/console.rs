//! Output and failure, as a command-line user meets them.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Args, ColorChoice, ValueEnum};
use pisac::{Diagnostic, internal};

pub enum Failure {
    /// Something is wrong with the program.
    Source(pisac::Error),
    /// Something is wrong with another file or with the system.
    Other(String),
    /// Something is wrong with the command line.
    Usage(String),
}

impl Failure {
    pub fn of_standard_output(error: io::Error) -> Self {
        Self::Other(format!("cannot write to standard output: {error}"))
    }
}

impl From<pisac::Error> for Failure {
    fn from(error: pisac::Error) -> Self {
        Self::Source(error)
    }
}

#[derive(Args)]
#[command(next_display_order = 100)]
pub struct Console {
    /// How to write errors and warnings; `json` writes one object a line.
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    error_format: ErrorFormat,
    /// When to use colour.
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

#[derive(Clone, Copy, ValueEnum)]
enum ErrorFormat {
    Human,
    Json,
}

impl Console {
    pub fn colors(&self, stream: &impl IsTerminal) -> bool {
        match self.color {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty())
            }
        }
    }

    pub fn show(&self, diagnostics: &[Diagnostic]) {
        let colored = self.colors(&io::stderr());
        for diagnostic in diagnostics {
            note(&match self.error_format {
                ErrorFormat::Json => format!("{}\n", diagnostic.to_json()),
                ErrorFormat::Human if colored => format!("{}\n\n", diagnostic.colored()),
                ErrorFormat::Human => format!("{diagnostic}\n\n"),
            });
        }
    }

    pub fn report(&self, failure: Failure) -> ExitCode {
        let (error, status) = match failure {
            Failure::Source(error) => (error, 1),
            Failure::Other(message) => (internal::unplaced(message), 1),
            Failure::Usage(message) => (internal::unplaced(message), 2),
        };
        self.show(error.diagnostics());
        ExitCode::from(status)
    }
}

/// Writes to standard error. If that is closed, there is nowhere left to say so.
pub fn note(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Writes to a file, or to standard output for `None` and `-`.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
    match path.filter(|path| !is_standard_stream(path)) {
        Some(path) => Ok(internal::replace_all(&[(path.into(), bytes.into())])?),
        None => {
            let mut out = io::stdout().lock();
            let written = out.write_all(bytes).and_then(|()| out.flush());
            written.map_err(Failure::of_standard_output)
        }
    }
}

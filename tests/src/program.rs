//! PISA text that has been through the front end.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pisac::{Severity, Sources, internal};
use pisac_ir::{Diagnostic, Module};

pub struct Program {
    pub sources: Sources,
    pub module: Module,
    /// Chooses the paths that the stress switches take.
    pub stress_seed: u64,
}

impl Program {
    /// Checks and links files, each given as its name and its text.
    pub fn new<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, String> {
        let mut sources = Sources::new();
        for (name, text) in files {
            sources.text(name, text);
        }
        let (module, _) = without_panic(|| internal::load(&sources).map_err(first_error))?;
        Ok(Self { sources, module, stress_seed: 0 })
    }

    /// A diagnostic on one line: the place, the message, the labels and the source.
    pub fn describe(&self, diagnostic: &Diagnostic) -> String {
        let labels: String = diagnostic.labels.iter().map(|(_, text)| format!(", {text}")).collect();
        match internal::source_map(&self.sources).position(diagnostic.span.start) {
            Some(at) => format!("{at}: {}{labels}: {}", diagnostic.message, at.text.trim()),
            None => format!("{}{labels}", diagnostic.message),
        }
    }
}

pub(crate) fn first_error(error: pisac::Error) -> String {
    let first = error.diagnostics().iter().find(|diagnostic| diagnostic.severity == Severity::Error);
    first.map_or_else(String::new, ToString::to_string)
}

/// Turns a panic into an error, so that one bad kernel does not end a long run.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(format!("panic: {}", message.unwrap_or_default()))
    })
}

//! Errors and warnings, with their places resolved so that they outlive the sources.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use pisac_ir::source::Position;
use pisac_ir::{Loc, SourceMap, Span};

use crate::bug::{HOW_TO_REPORT, INTERNAL_ERROR};

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The program still compiles.
    Warning,
    /// It does not.
    Error,
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The path or name that the file was added with.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
}

impl Location {
    pub(crate) fn of(at: Position) -> Self {
        Self { file: at.file.into(), line: at.line, column: at.column() }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// One error or warning. `Display` shows it with its source lines, as `rustc` would.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops compilation.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// Absent for what concerns no place, such as a file that cannot be read.
    pub location: Option<Location>,
    /// What is allowed, or what may have been meant.
    pub help: Vec<String>,
    plain: String,
    colored: String,
}

impl Diagnostic {
    pub(crate) fn resolve(diagnostic: &pisac_ir::Diagnostic, sources: &SourceMap) -> Self {
        let (severity, level) = match diagnostic.severity {
            pisac_ir::Severity::Warning => (Severity::Warning, Level::WARNING),
            pisac_ir::Severity::Error => (Severity::Error, Level::ERROR),
        };
        let own_label =
            diagnostic.labels.iter().find(|(span, _)| *span == diagnostic.span).map(|(_, text)| text);
        let others = diagnostic.labels.iter().filter(|(span, _)| *span != diagnostic.span);
        let marks = [(AnnotationKind::Primary, diagnostic.span, own_label)]
            .into_iter()
            .chain(others.map(|(span, text)| (AnnotationKind::Context, *span, Some(text))));
        let snippets = marks.filter_map(|(kind, span, text)| {
            let (start, line, range) = excerpt(sources, span)?;
            let snippet = Snippet::source(line).path(start.file).line_start(start.line as usize);
            Some(snippet.annotation(kind.span(range).label(text)))
        });
        let mut help = diagnostic.help.clone();
        if diagnostic.message.starts_with(INTERNAL_ERROR) {
            help.push(HOW_TO_REPORT.into());
        }
        let report = [Group::with_title(level.primary_title(&diagnostic.message))
            .elements(snippets)
            .elements(help.iter().map(|text| Level::HELP.message(text.clone())))];
        Self {
            severity,
            message: diagnostic.message.clone(),
            location: sources.position(diagnostic.span.start).map(Location::of),
            help,
            plain: Renderer::plain().render(&report),
            colored: Renderer::styled().render(&report),
        }
    }

    /// The same text as `Display` gives, with colours for a terminal.
    pub fn colored(&self) -> &str {
        &self.colored
    }

    /// The diagnostic as a JSON object on one line.
    pub fn to_json(&self) -> String {
        let at = self.location.as_ref();
        let object = serde_json::json!({
            "severity": if self.severity == Severity::Error { "error" } else { "warning" },
            "message": self.message,
            "file": at.map(|at| &at.file),
            "line": at.map(|at| at.line),
            "column": at.map(|at| at.column),
            "help": self.help,
            "rendered": self.plain,
        });
        object.to_string()
    }
}

/// The line on which `span` starts, and the part of it that `span` covers.
fn excerpt(sources: &SourceMap, span: Span) -> Option<(Position<'_>, &str, Range<usize>)> {
    let start = sources.position(span.start)?;
    let line = start.text;
    let from = line.floor_char_boundary(start.offset as usize);
    let to = line.floor_char_boundary(from + span.end.0.saturating_sub(span.start.0) as usize);
    Some((start, line, from..to))
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.plain)
    }
}

/// Why something failed: at least one error, and any warnings that came with it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn new(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics }
    }

    pub(crate) fn unplaced(message: impl Into<String>) -> Self {
        Self::from_internal(&pisac_ir::Diagnostic::error(Loc::NONE, message), &SourceMap::default())
    }

    pub(crate) fn internal(what: impl fmt::Display) -> Self {
        Self::unplaced(format!("{INTERNAL_ERROR}, which is a bug in pisac: {what}"))
    }

    pub(crate) fn from_internal(diagnostic: &pisac_ir::Diagnostic, sources: &SourceMap) -> Self {
        Self::new(vec![Diagnostic::resolve(diagnostic, sources)])
    }

    /// Fails if there is any warning.
    pub(crate) fn deny(warnings: &[Diagnostic]) -> Result<(), Self> {
        if warnings.is_empty() {
            return Ok(());
        }
        Err(Self::new([warnings, Self::unplaced("warnings are treated as errors").diagnostics()].concat()))
    }

    /// In source order, except that a fault in a run comes before the run's warnings.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics.iter().try_for_each(|diagnostic| writeln!(f, "{diagnostic}\n"))
    }
}

/// The same as `Display`, so that `unwrap` and `?` in `main` show something readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}

//! Source files, places in them, and diagnostics about those places.

mod inlined;
mod markers;

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

pub use inlined::{InlinedCall, InlinedCallData, Inlining};
use rustc_hash::FxHashMap;

/// A byte position in a [`SourceMap`], which lays all its files end to end, or a place in [inlined](Inlining) code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc(pub u32);

impl Loc {
    /// Marks what the compiler made up.
    pub const NONE: Self = Self(u32::MAX);
}

impl Default for Loc {
    fn default() -> Self {
        Self::NONE
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: Loc,
    pub end: Loc,
}

impl From<Loc> for Span {
    fn from(loc: Loc) -> Self {
        Self { start: loc, end: loc }
    }
}

/// One input, as the parser reads it.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// With spaces in place of any line markers.
    pub text: String,
    /// The position of the first byte of `text`.
    pub start: Loc,
    /// In order. There is at least one.
    runs: Vec<Run>,
    /// Only diagnostics, line tables and listings ask for them.
    line_starts: OnceLock<Vec<u32>>,
}

/// Consecutive lines that came from one file. Only a preprocessed input has several.
#[derive(Clone, Debug)]
struct Run {
    /// The indices of the lines in the input.
    lines: std::ops::Range<u32>,
    /// An index into [`SourceMap::names`].
    name: usize,
    /// The number that the first line has in that file.
    first_number: u32,
}

impl SourceFile {
    /// The text of a line, counted from 0, without its line ending.
    fn line(&self, index: usize) -> &str {
        let end = self.line_starts().get(index + 1).map_or(self.text.len(), |&next| next as usize);
        self.text[self.line_starts()[index] as usize..end].trim_end_matches(['\r', '\n'])
    }

    fn line_starts(&self) -> &[u32] {
        let later = || self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(later()).collect())
    }
}

/// A place as people name it, which follows line markers. It prints as `FILE:LINE:COLUMN`.
#[derive(Clone, Copy, Debug)]
pub struct Position<'a> {
    pub file: &'a str,
    /// The file's index in [`SourceMap::names`].
    pub file_index: usize,
    /// Counted from 1.
    pub line: u32,
    /// The line as the parser read it, without its line ending.
    pub text: &'a str,
    /// The distance in bytes from the start of the line.
    pub offset: u32,
}

impl Position<'_> {
    /// Counted in characters, from 1.
    pub fn column(&self) -> u32 {
        self.text.char_indices().take_while(|&(at, _)| at < self.offset as usize).count() as u32 + 1
    }
}

impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column())
    }
}

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<SourceFile>,
    names: Vec<String>,
    /// The index of each name that a line marker gave.
    marked_names: FxHashMap<String, usize>,
    pub inlining: Inlining,
}

impl SourceMap {
    /// The most text that one map holds.
    pub const MAX_BYTES: usize = 256 << 20;

    /// Adds a file without its byte-order mark. Bytes that are not UTF-8 become U+FFFD, and in a
    /// file without line feeds, carriage returns end the lines.
    pub fn add(&mut self, name: impl Into<String>, bytes: &[u8]) -> Result<(), Diagnostic> {
        let name = name.into();
        let start = self.files.last().map_or(0, |file| file.start.0 as usize + file.text.len() + 1);
        if start + bytes.len() > Self::MAX_BYTES {
            let limit = Self::MAX_BYTES >> 20;
            let message = format!("{name}:1:1: the sources are larger than the limit of {limit} MiB");
            return Err(Diagnostic::error(Loc::NONE, message));
        }
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        // The strict check is many times faster.
        let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
        let mut text = if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") };
        let runs = self.follow_markers(name, &mut text);
        self.files.push(SourceFile { text, start: Loc(start as u32), runs, line_starts: OnceLock::new() });
        Ok(())
    }

    /// Blanks the line markers of `text`, and divides its lines among the files that they name.
    fn follow_markers(&mut self, own_name: String, text: &mut String) -> Vec<Run> {
        let markers = markers::take(text);
        let mut runs = Vec::new();
        let mut name = &own_name;
        for (index, marker) in markers.iter().enumerate() {
            name = marker.file.as_ref().unwrap_or(name);
            let next = markers.get(index + 1);
            let following = &text[marker.bytes.end..next.map_or(text.len(), |next| next.bytes.start)];
            // A preprocessor also names files that give no text, such as `<built-in>`.
            if following.trim_start().is_empty() {
                continue;
            }
            let name = *self.marked_names.entry(name.clone()).or_insert_with(|| {
                self.names.push(name.clone());
                self.names.len() - 1
            });
            let lines = marker.line + 1..next.map_or(u32::MAX, |next| next.line);
            runs.push(Run { lines, name, first_number: marker.next_number.max(1) });
        }
        let first = markers.first();
        let unmarked = &text[..first.map_or(text.len(), |first| first.bytes.start)];
        if runs.is_empty() || !unmarked.trim_start().is_empty() {
            let lines = 0..first.map_or(u32::MAX, |first| first.line);
            runs.insert(0, Run { lines, name: self.names.len(), first_number: 1 });
            self.names.push(own_name);
        }
        runs
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// The files that positions lie in.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn position(&self, loc: Loc) -> Option<Position<'_>> {
        let loc = self.inlining.written_at(loc);
        let file = &self.files[self.files.partition_point(|file| file.start <= loc).checked_sub(1)?];
        let at = Some(loc.0 - file.start.0).filter(|&at| at as usize <= file.text.len())?;
        let index = file.line_starts().partition_point(|&start| start <= at) - 1;
        let later_runs = file.runs.partition_point(|run| run.lines.start as usize <= index);
        let run = &file.runs[later_runs.saturating_sub(1)];
        Some(Position { offset: at - file.line_starts()[index], ..self.line(file, run, index as u32) })
    }

    /// The start of each line, in the order of the inputs.
    pub fn lines(&self) -> impl Iterator<Item = Position<'_>> {
        self.files.iter().flat_map(move |file| {
            let count = file.line_starts().len() as u32;
            file.runs.iter().flat_map(move |run| {
                (run.lines.start..run.lines.end.min(count)).map(move |index| self.line(file, run, index))
            })
        })
    }

    fn line<'a>(&'a self, file: &'a SourceFile, run: &Run, index: u32) -> Position<'a> {
        Position {
            file: &self.names[run.name],
            file_index: run.name,
            line: run.first_number.saturating_add(index.saturating_sub(run.lines.start)),
            text: file.line(index as usize),
            offset: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The place of the fault. An empty span points at one position.
    pub span: Span,
    /// Words beside spans: that of the fault, or others that explain it.
    pub labels: Vec<(Span, String)>,
    /// What is allowed, or what may have been meant.
    pub help: Vec<String>,
}

impl Diagnostic {
    pub fn error(span: impl Into<Span>, message: impl Into<String>) -> Self {
        let (span, message) = (span.into(), message.into());
        Self { severity: Severity::Error, message, span, labels: Vec::new(), help: Vec::new() }
    }

    pub fn warning(span: impl Into<Span>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    #[must_use]
    pub fn with_label(mut self, span: impl Into<Span>, text: impl Into<String>) -> Self {
        self.labels.push((span.into(), text.into()));
        self
    }

    #[must_use]
    pub fn with_help(mut self, text: impl Into<String>) -> Self {
        self.help.push(text.into());
        self
    }
}

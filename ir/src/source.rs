//! Source files, places in them, and diagnostics about those places.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

/// A byte position in a [`SourceMap`], which lays all its files end to end.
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

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// The position of the first byte of `text`.
    pub start: Loc,
    /// Only diagnostics, line tables and listings ask for them.
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    /// The text of a line, counted from 1, without its line ending.
    pub fn line(&self, number: u32) -> &str {
        let index = number as usize - 1;
        let end = self.line_starts().get(index + 1).map_or(self.text.len(), |&next| next as usize);
        self.text[self.line_starts()[index] as usize..end].trim_end_matches(['\r', '\n'])
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts().len() as u32
    }

    fn line_starts(&self) -> &[u32] {
        let later = || self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(later()).collect())
    }
}

/// A place as people name it. It prints as `FILE:LINE:COLUMN`.
#[derive(Clone, Copy, Debug)]
pub struct Position<'a> {
    pub file: &'a SourceFile,
    /// The file's index in [`SourceMap::files`].
    pub file_index: usize,
    /// Counted from 1.
    pub line: u32,
    /// The distance in bytes from the start of the line.
    pub offset: u32,
}

impl Position<'_> {
    /// Counted in characters, from 1.
    pub fn column(&self) -> u32 {
        let line = self.file.line(self.line);
        line.char_indices().take_while(|&(at, _)| at < self.offset as usize).count() as u32 + 1
    }
}

impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.name, self.line, self.column())
    }
}

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<SourceFile>,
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
        let text = if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") };
        self.files.push(SourceFile { name, text, start: Loc(start as u32), line_starts: OnceLock::new() });
        Ok(())
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn position(&self, loc: Loc) -> Option<Position<'_>> {
        let file_index = self.files.partition_point(|file| file.start <= loc).checked_sub(1)?;
        let file = &self.files[file_index];
        let at = Some(loc.0 - file.start.0).filter(|&at| at as usize <= file.text.len())?;
        let line = file.line_starts().partition_point(|&start| start <= at);
        Some(Position { file, file_index, line: line as u32, offset: at - file.line_starts()[line - 1] })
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

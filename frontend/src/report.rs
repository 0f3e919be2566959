//! Gathers diagnostics up to a limit, and words their recurring parts.

use pisac_ir::{Diagnostic, Severity, Span};

use crate::limits;

pub(crate) type Fallible<T> = Result<T, Failure>;

/// An error on its way to the report, boxed so that results stay small.
pub(crate) struct Failure(Option<Box<Diagnostic>>);

impl Failure {
    /// Follows from an error that is in the report already.
    pub const CONSEQUENCE: Self = Self(None);
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self(Some(Box::new(error)))
    }
}

pub(crate) fn fail<T>(span: impl Into<Span>, message: impl Into<String>) -> Fallible<T> {
    Err(Diagnostic::error(span, message).into())
}

pub(crate) fn fail_with_help<T>(
    span: Span,
    message: impl Into<String>,
    help: impl Into<String>,
) -> Fallible<T> {
    Err(Diagnostic::error(span, message).with_help(help).into())
}

#[derive(Default)]
pub(crate) struct Report {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    /// Whether something failed for an error that another report holds.
    has_consequences: bool,
}

impl Report {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        match diagnostic.severity {
            _ if self.is_full() => {}
            Severity::Error => self.errors.push(diagnostic),
            Severity::Warning if self.warnings.len() < limits::WARNINGS => self.warnings.push(diagnostic),
            Severity::Warning => {}
        }
    }

    pub fn record(&mut self, failure: Failure) {
        match failure.0 {
            Some(error) => self.push(*error),
            None => self.has_consequences = true,
        }
    }

    /// Records the failure, if there is one.
    pub fn take<T>(&mut self, result: Fallible<T>) -> Option<T> {
        result.map_err(|failure| self.record(failure)).ok()
    }

    pub fn absorb(&mut self, other: Self) {
        other.warnings.into_iter().chain(other.errors).for_each(|diagnostic| self.push(diagnostic));
    }

    pub fn error_count(&self) -> usize {
        self.errors.len()
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty() || self.has_consequences
    }

    /// Whether looking for more errors is pointless.
    pub fn is_full(&self) -> bool {
        self.errors.len() > limits::ERRORS
    }

    /// The diagnostics in source order.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.errors.sort_by_key(|error| error.span.start);
        let excess = self.errors.drain(self.errors.len().min(limits::ERRORS)..).next();
        let mut all = self.warnings;
        all.append(&mut self.errors);
        all.sort_by_key(|diagnostic| diagnostic.span.start);
        let message = format!("stopping here, after {} errors", limits::ERRORS);
        all.extend(excess.map(|next| Diagnostic::error(next.span, message)));
        all
    }
}

/// The error for a second declaration of `name`.
pub(crate) fn redeclared(name: &str, one: Span, other: Span) -> Diagnostic {
    let (first, second) = if one.start < other.start { (one, other) } else { (other, one) };
    Diagnostic::error(second, format!("{} is declared twice", quoted(name)))
        .with_label(first, "first declared here")
}

/// Source text in backticks, cut short if it is long, with control characters escaped.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let mut result = String::from("`");
    for (index, c) in text.chars().take(LONGEST + 1).enumerate() {
        match c {
            _ if index == LONGEST => result.push('…'),
            _ if c.is_control() => result.extend(c.escape_default()),
            _ => result.push(c),
        }
    }
    result + "`"
}

/// "a, b or c", without repeats.
pub(crate) fn alternatives(items: impl IntoIterator<Item = String>) -> String {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    match distinct.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => distinct.concat(),
    }
}

/// "1 byte", "2 bytes".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) trait Suggest {
    /// Adds the candidate that `found` is most likely a slip for, if one is near enough.
    fn suggest(self, found: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> Self;
}

impl Suggest for Diagnostic {
    fn suggest(self, found: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        // These bound the time that one error can take.
        const MOST_CANDIDATES: usize = 2000;
        const LONGEST: usize = 64;
        if found.len() > LONGEST {
            return self;
        }
        let lower = found.to_lowercase();
        let tolerance = (found.trim_start_matches(['%', '@', '.']).len() + 1) / 3;
        let nearest = (candidates.into_iter().take(MOST_CANDIDATES))
            .filter(|candidate| candidate.as_ref() != found)
            .filter(|candidate| candidate.as_ref().len().abs_diff(found.len()) <= tolerance)
            .map(|candidate| (strsim::osa_distance(&lower, &candidate.as_ref().to_lowercase()), candidate))
            .filter(|&(distance, _)| distance <= tolerance)
            .min_by_key(|&(distance, _)| distance);
        match nearest {
            Some((_, candidate)) => self.with_help(format!("did you mean {}?", quoted(candidate.as_ref()))),
            None => self,
        }
    }
}

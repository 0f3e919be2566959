//! Turns a listing into text, with each PISA line above the code that it became.

use std::fmt::Write;

use anstyle::{AnsiColor, Style as Paint};
use pisac_backend::{LineKind, Listing};
use pisac_ir::SourceMap;
use pisac_ir::source::Position;

/// The most of a source line that is quoted, since one line may hold a whole program.
const MAX_QUOTED_BYTES: usize = 120;

/// Whether assembly is for a terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Without escape sequences.
    Plain,
    /// With ANSI colours.
    Colored,
}

pub(crate) fn render(listing: &Listing, sources: &SourceMap, style: Style) -> String {
    let paint = |paint: Paint| if style == Style::Colored { paint } else { Paint::new() };
    let [quote, note, label, directive, mnemonic] = [
        AnsiColor::Green.on_default(),
        AnsiColor::Magenta.on_default(),
        AnsiColor::Yellow.on_default().bold(),
        Paint::new().dimmed(),
        AnsiColor::Cyan.on_default(),
    ]
    .map(paint);
    let marker = listing.comment_marker;
    let mut out = String::new();
    let mut shown = None;
    for line in &listing.lines {
        if let Some(at) = sources.position(line.loc)
            && shown.replace((at.file_index, at.line)) != shown
        {
            _ = writeln!(out, "\t{quote}{marker} {}: {}{quote:#}", place(at, sources), quoted_line(at));
        }
        let text = &line.text;
        _ = match line.kind {
            LineKind::Instruction => {
                let (name, operands) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
                writeln!(out, "\t{mnemonic}{name}{mnemonic:#}{operands}")
            }
            LineKind::Directive => writeln!(out, "\t{directive}{text}{directive:#}"),
            LineKind::Label => {
                shown = None;
                writeln!(out, "{label}{text}:{label:#}")
            }
            LineKind::Comment => writeln!(out, "\t{note}{marker} {}{note:#}", printable(text)),
            LineKind::Verbatim => writeln!(out, "{directive}{text}{directive:#}"),
        };
    }
    out
}

fn place(at: Position, sources: &SourceMap) -> String {
    match sources.names() {
        [_] => at.line.to_string(),
        _ => format!("{}:{}", printable(at.file), at.line),
    }
}

/// The line of a position, fit to be shown.
pub fn quoted_line(at: Position) -> String {
    let line = at.text.trim();
    printable(&line[..line.floor_char_boundary(MAX_QUOTED_BYTES)])
}

/// Text that cannot end a comment or steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

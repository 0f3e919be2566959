//! Makes a listing fit to read: picks what is shown, marks loops and spills, and quotes the PISA above its code.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use anstyle::{AnsiColor, Style as Paint};
use pisac_backend::estimate::{LoopKind, Nest, Routine, Transfer, spilled_values};
use pisac_backend::{Line, LineKind, Listing};
use pisac_ir::source::Position;
use pisac_ir::{Loc, SourceMap};

use crate::outline::Defined;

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

/// A line of a listing, with what is known of it.
pub(crate) struct Row<'a> {
    pub line: Line,
    /// The function that it is in, unless that belongs to the run time.
    pub routine: Option<&'a Routine>,
    /// Its index among the instructions of that function.
    pub step: usize,
    /// The number of loops around it.
    pub depth: u32,
    /// Of an instruction that the compiler added: what it is for.
    pub purpose: Option<&'static str>,
    /// Of a spill or a reload: what it moves.
    pub spill: Option<String>,
}

impl<'a> Row<'a> {
    fn new(line: Line, routine: Option<&'a Routine>) -> Self {
        Self { line, routine, step: 0, depth: 0, purpose: None, spill: None }
    }
}

/// With `only`, the rows are those of these symbols, and the directives that say what they are assembled for.
pub(crate) fn rows<'a>(
    listing: Listing,
    routines: &'a [Routine],
    only: Option<&HashSet<String>>,
    sources: &SourceMap,
) -> Vec<Row<'a>> {
    let by_symbol: HashMap<_, _> =
        routines.iter().map(|routine| (routine.symbol.as_str(), routine)).collect();
    let is_directive = |line: &Line, word| line.kind == LineKind::Directive && line.text.starts_with(word);
    let mut rows = Vec::new();
    let mut lines = listing.lines.into_iter();
    while let Some(line) = lines.next() {
        if let Some(routine) = by_symbol.get(line.text.as_str()).filter(|_| line.kind == LineKind::Label) {
            let mut body = vec![line];
            for line in lines.by_ref() {
                body.push(line);
                if is_directive(&body[body.len() - 1], ".size") {
                    break;
                }
            }
            if only.is_none_or(|symbols| symbols.contains(&routine.symbol)) {
                rows.extend(annotated(body, routine, sources));
            }
        } else if only.is_none()
            || [".arch", ".amdgcn_target", ".file"].iter().any(|word| is_directive(&line, word))
        {
            rows.push(Row::new(line, None));
        }
    }
    rows
}

fn annotated<'a>(body: Vec<Line>, routine: &'a Routine, sources: &SourceMap) -> Vec<Row<'a>> {
    let nest = Nest::new(&routine.steps);
    let spilled = spilled_values(&routine.steps, &nest);
    let kinds: HashMap<_, _> =
        nest.loops().inner_first().map(|this| (this, nest.heading(this).kind)).collect();
    let comment = |text| Row::new(Line { kind: LineKind::Comment, text, loc: Loc::NONE }, Some(routine));
    let mut rows: Vec<Row> = Vec::with_capacity(body.len());
    // The rows since the last instruction.
    let mut pending = 0;
    let mut index = 0;
    let mut last_depth = 0;
    for line in body {
        let mut row = Row::new(line, Some(routine));
        if row.line.kind != LineKind::Instruction {
            rows.push(row);
            continue;
        }
        let step = &routine.steps[index];
        let (around, depth) = (nest.innermost(index), nest.depth(index));
        let note = rows[pending..].iter_mut().rfind(|row| row.line.kind == LineKind::Comment);
        match note {
            Some(note) if around.is_some_and(|this| nest.first_step(this) == index) => {
                _ = write!(note.line.text, " (depth {depth})");
            }
            None if depth < last_depth && !step.is_cold => {
                rows.push(comment(format!("back at depth {depth}")))
            }
            _ => {}
        }
        if index > 0 && [routine.loc, Loc::NONE].contains(&row.line.loc) {
            let is_working = around.is_some_and(|this| kinds[&this] != LoopKind::SetUp);
            row.purpose = Some(if is_working { "loop control" } else { "set-up" });
        }
        row.spill = spilled.get(&index).map(|&loc| {
            let action =
                if matches!(step.transfer, Some(Transfer::Spill { .. })) { "spill" } else { "reload" };
            format!(
                "{action} of {}",
                Defined::at(loc, sources).map_or("a temporary", |defined| defined.name())
            )
        });
        rows.push(row);
        for row in &mut rows[pending..] {
            row.step = index;
            row.depth = depth;
        }
        pending = rows.len();
        last_depth = depth;
        index += 1;
    }
    assert_eq!(index, routine.steps.len(), "the listing has an instruction for each step");
    rows
}

pub(crate) fn render(rows: &[Row], marker: &str, sources: &SourceMap, style: Style) -> String {
    let paint = |paint: Paint| if style == Style::Colored { paint } else { Paint::new() };
    let [quote, note, label, directive, mnemonic] = [
        AnsiColor::Green.on_default(),
        AnsiColor::Magenta.on_default(),
        AnsiColor::Yellow.on_default().bold(),
        Paint::new().dimmed(),
        AnsiColor::Cyan.on_default(),
    ]
    .map(paint);
    let mut out = String::new();
    // The line that was last quoted, and whether that is the first of its function.
    let mut shown = None;
    for Row { line, routine, purpose, spill, .. } in rows {
        if let Some(at) = sources.position(line.loc).filter(|_| purpose.is_none()) {
            let quoted =
                Some((at.file_index, at.line, routine.is_some_and(|routine| routine.loc == line.loc)));
            if std::mem::replace(&mut shown, quoted) != quoted {
                _ = writeln!(out, "\t{quote}{marker} {}: {}{quote:#}", place(at, sources), quoted_line(at));
            }
        }
        let text = &line.text;
        _ = match line.kind {
            LineKind::Instruction => {
                let (name, operands) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
                _ = write!(out, "\t{mnemonic}{name}{mnemonic:#}{operands}");
                // Under a quoted line, added code would pass for that line's.
                let is_under_quote = shown.is_some_and(|(.., is_first)| !is_first);
                match spill.as_deref().or(purpose.filter(|_| is_under_quote)) {
                    Some(aside) => writeln!(out, "  {note}{marker} {aside}{note:#}"),
                    None => writeln!(out),
                }
            }
            LineKind::Directive => writeln!(out, "\t{directive}{text}{directive:#}"),
            LineKind::Label => {
                shown = None;
                writeln!(out, "{label}{text}:{label:#}")
            }
            LineKind::Comment => {
                shown = None;
                writeln!(out, "\t{note}{marker} {}{note:#}", printable(text))
            }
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

//! One self-contained page with the source, and the assembly and the report of each target, side by side.
//!
//! A pane is a list of chunks of plain text, each with the facts about its rows in an attribute. The script
//! colours a chunk only when it comes into view. So a large program opens quickly, and can still be searched.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use pisac_backend::LineKind;
use pisac_ir::source::Position;
use pisac_ir::{Loc, SourceMap};
use serde_json::json;

use crate::report::LineKey;
use crate::{Compiled, Error, Report, assembly};

const CHUNK_ROWS: usize = 100;

#[derive(Default)]
struct Row {
    text: String,
    key: Option<LineKey>,
    /// Of its kernel's estimated cycles.
    share: f64,
    depth: u32,
    /// The kind and the text of each remark.
    remarks: Vec<(String, String)>,
}

/// `programs` are compiled from the same sources.
pub fn page(programs: &[Compiled]) -> Result<String, Error> {
    let Some(first) = programs.first() else { return Ok(String::new()) };
    let mut panes = String::new();
    let mut reports = Vec::new();
    let mut shown_lines = Vec::new();
    for compiled in programs {
        compiled.explained(|compiled| {
            let report = compiled.report()?;
            panes +=
                &compiled.output("write-page", || Ok(assembly_pane(compiled, &report, &mut shown_lines)))?;
            reports.push(report);
            Ok(())
        })?;
    }
    let sources = &first.sources.map;
    let is_limited = !first.compiler.view.kernels.is_empty();
    let source = source_pane(sources, &reports, is_limited.then_some(&shown_lines));
    Ok(format!(
        include_str!("page.html"),
        title = escaped(&sources.names().join(", ")),
        style = include_str!("page.css"),
        files = escaped(&json!(sources.names()).to_string()),
        kernels = kernel_list(&reports[0]),
        panes = source + &panes,
        script = include_str!("page.js"),
    ))
}

fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' | '<' | '>' | '"' | '\'' => _ = write!(out, "&#{};", u32::from(character)),
            _ if character.is_control() && character != '\t' => out.push(char::REPLACEMENT_CHARACTER),
            _ => out.push(character),
        }
    }
    out
}

/// How the page names a source line.
fn id((file, line): LineKey) -> String {
    format!("{file}-{line}")
}

fn chunks(rows: &[Row]) -> String {
    let mut out = String::new();
    for chunk in rows.chunks(CHUNK_ROWS) {
        let facts = chunk.iter().map(|row| {
            let mut facts =
                vec![json!(row.key.map(id)), json!((row.share * 1e5).round() / 1e5), json!(row.depth)];
            facts.extend(row.remarks.iter().map(|remark| json!(remark)));
            facts
        });
        let facts = escaped(&json!(facts.collect::<Vec<_>>()).to_string()).replace("&#34;", "\"");
        let text: Vec<String> = chunk.iter().map(|row| escaped(&row.text)).collect();
        _ = writeln!(
            out,
            "<div style=\"--rows:{}\" data-rows='{facts}'>{}</div>",
            chunk.len(),
            text.join("\n")
        );
    }
    out
}

/// Each button leads to the kernel's costliest line.
fn kernel_list(report: &Report) -> String {
    let mut out = String::new();
    let mut listed = HashSet::new();
    for kernel in report.kernels.iter().filter(|kernel| listed.insert(&kernel.name)) {
        let lines = &kernel.ranking.lines;
        let line = lines.iter().find(|line| !line.is_overhead).or(lines.first());
        let line = line.map(|line| id(line.key)).unwrap_or_default();
        let start = kernel.ranking.start.map(id).unwrap_or_default();
        let name = escaped(&kernel.name);
        _ = writeln!(
            out,
            "<button data-kernel=\"{name}\" data-start=\"{start}\" data-line=\"{line}\">{name}</button>"
        );
    }
    out
}

/// With `only`, it has the lines from the first to the last of each pair.
fn source_pane(sources: &SourceMap, reports: &[Report], only: Option<&Vec<(LineKey, LineKey)>>) -> String {
    let mut notes = BTreeMap::<LineKey, Row>::new();
    for kernel in reports.iter().flat_map(|report| &report.kernels) {
        for line in &kernel.ranking.lines {
            let row = notes.entry(line.key).or_default();
            row.share = row.share.max(line.share);
        }
        for remark in &kernel.remarks {
            let row = notes.entry(remark.key).or_default();
            let name = format!("{} {}", kernel.target, remark.kind);
            if row.remarks.iter().all(|(other, _)| *other != name) {
                row.remarks.push((name, format!("{}; {}", remark.cause, remark.advice)));
            }
        }
    }
    let is_shown = |at: &Position| {
        only.is_none_or(|only| {
            only.iter().any(|&(first, last)| (first..=last).contains(&(at.file_index, at.line)))
        })
    };
    let lines: Vec<Position> = sources.lines().filter(is_shown).collect();
    let mut out = String::from("<section class=\"source\">\n<h2>PISA</h2>\n<main tabindex=\"0\">\n");
    for file in lines.chunk_by(|a, b| a.file_index == b.file_index) {
        let row = |at: &Position| {
            let key = (at.file_index, at.line);
            Row { text: at.text.into(), key: Some(key), ..notes.remove(&key).unwrap_or_default() }
        };
        let rows: Vec<Row> = file.iter().map(row).collect();
        _ = write!(out, "<article>\n<h3>{}</h3>\n{}</article>\n", escaped(file[0].file), chunks(&rows));
    }
    out + "</main>\n</section>\n"
}

/// Adds the first and the last line of each function that has code here to `functions`.
fn assembly_pane(compiled: &Compiled, report: &Report, functions: &mut Vec<(LineKey, LineKey)>) -> String {
    let sources = &compiled.sources.map;
    let key = |loc: Loc| sources.position(loc).map(|at| (at.file_index, at.line));
    let of_symbols = report.kernels.iter().flat_map(|kernel| &kernel.ranking.instructions);
    let shares: HashMap<&str, &Vec<f64>> =
        of_symbols.map(|(symbol, shares)| (symbol.as_str(), shares)).collect();
    let symbols = shares.keys().map(|&symbol| symbol.to_owned()).collect();
    let routines = compiled.program.routines();
    let mut extents = BTreeSet::new();
    let mut rows = Vec::new();
    for row in assembly::rows(compiled.program.listing(sources), &routines, Some(&symbols), sources) {
        let assembly::Row { line, routine: Some(routine), step, depth, spill, .. } = row else { continue };
        let text = match (line.kind, spill) {
            (LineKind::Instruction, Some(spill)) => format!("{}  // {spill}", line.text),
            (LineKind::Instruction, None) => line.text,
            (LineKind::Label, _) => line.text + ":",
            (LineKind::Comment, _) => format!("// {}", line.text),
            (LineKind::Directive | LineKind::Verbatim, _) => continue,
        };
        let share =
            if line.kind == LineKind::Instruction { shares[routine.symbol.as_str()][step] } else { 0.0 };
        let function = compiled.outline.function_at(sources.inlining.written_at(line.loc));
        extents.extend(function.map(|function| (*function.start(), *function.end())));
        rows.push(Row { text, key: key(line.loc), share, depth, remarks: Vec::new() });
    }
    functions.extend(extents.into_iter().filter_map(|(first, last)| key(first).zip(key(last))));

    let mut out = format!(
        "<section class=\"code\">\n<h2>{} <output></output></h2>\n<main tabindex=\"0\">\n{}</main>\n\
         <details open><summary>Report</summary>\n",
        report.target,
        chunks(&rows)
    );
    for kernel in &report.kernels {
        _ = writeln!(out, "<aside hidden data-kernel=\"{}\">", escaped(&kernel.name));
        for (text, key) in [kernel.line_rows(), kernel.loop_rows(), kernel.figure_rows()].concat() {
            let link = key.map(|key| format!(" data-line=\"{}\"", id(key))).unwrap_or_default();
            _ = writeln!(out, "<p{link}>{}</p>", escaped(&text));
        }
        out += "</aside>\n";
    }
    out + "</details>\n</section>\n"
}

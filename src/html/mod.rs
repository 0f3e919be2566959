//! One self-contained page with the source and the assembly of each target side by side.

use std::collections::BTreeMap;
use std::fmt::Write;

use pisac_backend::{LineKind, Listing};
use pisac_ir::SourceMap;
use pisac_ir::source::Position;

use crate::{Compiled, Error, Report};

/// `programs` are compiled from the same sources.
pub fn page(programs: &[Compiled]) -> Result<String, Error> {
    let Some(first) = programs.first() else { return Ok(String::new()) };
    let sources = &first.sources.map;
    let reports: Vec<Report> = programs.iter().map(Compiled::report).collect::<Result<_, _>>()?;
    let mut panes = source_pane(sources, &reports);
    for (compiled, report) in programs.iter().zip(&reports) {
        let listing = compiled.output("write-assembly", || Ok(compiled.program.listing(sources)))?;
        panes += &assembly_pane(&listing, report, sources);
    }
    Ok(format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>{}</title>\n<style>\n{}</style>\n</head>\n\
         <body>\n{panes}<script>\n{}</script>\n</body>\n</html>\n",
        escaped(&sources.names().join(", ")),
        include_str!("page.css"),
        include_str!("page.js"),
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

fn source_pane(sources: &SourceMap, reports: &[Report]) -> String {
    let mut badges = BTreeMap::<(&str, u32), String>::new();
    for report in reports {
        for remark in report.kernels.iter().flat_map(|kernel| &kernel.remarks) {
            let badge =
                format!("<mark title=\"{}\">{} {}</mark>", remark.message, report.target, remark.kind);
            let line = badges.entry((&remark.location.file, remark.location.line)).or_default();
            if !line.contains(&badge) {
                *line += &badge;
            }
        }
    }
    let mut out = String::from(
        "<section>\n<header><h2>PISA</h2>Click a line to find it in every pane.</header>\n<main>\n",
    );
    let mut heading = None;
    for Position { file, file_index, line, text, .. } in sources.lines() {
        if heading.replace(file_index) != Some(file_index) {
            _ = writeln!(out, "<h3>{}</h3>", escaped(file));
        }
        let badges = badges.get(&(file, line)).map_or("", String::as_str);
        _ = writeln!(out, "<p data-line=\"{file_index}-{line}\"><i>{line}</i>{}{badges}</p>", escaped(text));
    }
    out + "</main>\n</section>\n"
}

fn assembly_pane(listing: &Listing, report: &Report, sources: &SourceMap) -> String {
    let mut out = format!(
        "<section>\n<header><h2>{}</h2><details><summary>Report</summary><pre>{}</pre></details></header>\n<main>\n",
        report.target,
        report.to_string().lines().map(escaped).collect::<Vec<_>>().join("\n"),
    );
    for line in &listing.lines {
        let (marker, text) = (listing.comment_marker, escaped(&line.text));
        _ = match (line.kind, sources.position(line.loc)) {
            (LineKind::Instruction, Some(at)) => {
                writeln!(out, "<p data-line=\"{}-{1}\"><i>{1}</i>  {text}</p>", at.file_index, at.line)
            }
            (LineKind::Instruction, None) => writeln!(out, "<p><i></i>  {text}</p>"),
            (LineKind::Label, _) => writeln!(out, "<p class=\"label\"><i></i>{text}:</p>"),
            (LineKind::Comment, _) => writeln!(out, "<p class=\"note\"><i></i>  {marker} {text}</p>"),
            (LineKind::Directive | LineKind::Verbatim, _) => Ok(()),
        };
    }
    out + "</main>\n</section>\n"
}

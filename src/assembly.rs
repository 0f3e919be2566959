//! Turns a listing into text, with each PISA line above the code that it became.

use pisac_backend::{LineKind, Listing};
use pisac_ir::SourceMap;

pub(crate) fn render(listing: &Listing, sources: &SourceMap) -> String {
    let marker = listing.comment_marker;
    let mut text = String::new();
    let mut shown = None;
    for line in &listing.lines {
        if let Some(at) = sources.position(line.loc)
            && shown.replace((at.file_index, at.line)) != shown
        {
            let source = at.file.line(at.line).trim().replace(char::is_control, " ");
            text += &format!("\t{marker} {}: {source}\n", at.line);
        }
        text += &match line.kind {
            LineKind::Directive | LineKind::Instruction => format!("\t{}\n", line.text),
            LineKind::Label => format!("{}:\n", line.text),
            LineKind::Comment => format!("\t{marker} {}\n", line.text),
            LineKind::Verbatim => format!("{}\n", line.text),
        };
    }
    text
}

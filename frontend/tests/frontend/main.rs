//! Tests of the front end through `load`, with the interpreter to run what it makes.

mod accepted;
mod control_flow;
mod ptx;
mod refused;
mod robustness;
mod table;
mod values;

use pisac_frontend::{Purpose, load};
use pisac_interpreter::{Argument, Launch, Options, Range};
use pisac_ir::{Diagnostic, Module, SourceMap, verify};

const HEADER: &str = ".version 0.1;\n.target 100;\n";

/// A kernel with `%out` pointing to a buffer, and registers of the common shapes.
fn kernel(body: &str) -> String {
    format!(
        "{HEADER}.kernel @test(.param[8] .addrspace(global) %buffer, .param[256] %record) {{
.pred %p, %q;
.reg .8b %b;
.reg .16b %h;
.reg .32b %w, %x, %y;
.reg .64b %d, %out;
.reg .128b %quad;
.reg .v4.8b %bytes;
.reg .v2.16b %pair;
.reg .v3.32b %v3;
.reg .v4.32b %v4;
ld.param.64b %out, [%buffer];
{body}
}}
"
    )
}

fn sources(files: &[impl AsRef<[u8]>]) -> SourceMap {
    let mut sources = SourceMap::default();
    for (file, name) in files.iter().zip('a'..) {
        sources.add(format!("{name}.pisa"), file.as_ref()).unwrap();
    }
    sources
}

/// Each diagnostic with the source lines that it marks.
fn show(sources: &SourceMap, diagnostics: &[Diagnostic]) -> String {
    let mut text = String::new();
    for diagnostic in diagnostics {
        let place = sources.position(diagnostic.span.start).expect("every diagnostic has a place");
        text += &format!("{place}: {:?}: {}\n", diagnostic.severity, diagnostic.message);
        let unlabelled = diagnostic.labels.iter().all(|(span, _)| *span != diagnostic.span);
        let labels = diagnostic.labels.iter().map(|(span, label)| (*span, label.as_str()));
        for (span, label) in unlabelled.then_some((diagnostic.span, "")).into_iter().chain(labels) {
            let at = sources.position(span.start).expect("every label has a place");
            let (indent, width) = (at.column() as usize - 1, (span.end.0 - span.start.0).max(1) as usize);
            let marks = format!("{}{} {label}", " ".repeat(indent), "^".repeat(width));
            text += &format!("  | {}\n  | {}\n", at.text, marks.trim_end());
        }
        diagnostic.help.iter().for_each(|help| text += &format!("  = {help}\n"));
    }
    text
}

/// The verified module of files that must raise no diagnostic.
#[track_caller]
fn module(files: &[impl AsRef<[u8]>]) -> Module {
    let sources = sources(files);
    let (module, diagnostics) = load(&sources, Purpose::Build);
    assert!(diagnostics.is_empty(), "{}", show(&sources, &diagnostics));
    let module = module.expect("a module, as there is no error");
    verify::module(&module).unwrap_or_else(|violation| panic!("{violation}\n{module}"));
    module
}

/// Runs a [`kernel`] on one work-group, and gives the first `words` words of its buffer.
fn run(module: &Module, items: u32, words: usize) -> Result<Vec<u32>, Diagnostic> {
    let mut launch = Launch {
        kernel: "test".to_owned(),
        range: Range::new(&[items.into()], &[items], &[]),
        arguments: vec![Argument::Buffer(vec![0; 4 * words]), Argument::Value((0..=255).collect())],
        printf_buffer: None,
    };
    pisac_interpreter::run(module, &mut launch, Options::default())?;
    let Argument::Buffer(bytes) = &launch.arguments[0] else { unreachable!() };
    Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

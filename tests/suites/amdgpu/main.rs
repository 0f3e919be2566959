//! Holds AMD code objects, and the code for the host that goes with them, to LLVM's tools.

mod cliffs;
mod code_object;
mod halves;
mod hardware;
mod hazards;
mod host;
mod mir;
mod registers;
mod selection;

use pisac::{Compiled, Compiler, Sources};

/// One processor of each generation.
const PROCESSORS: [&str; 10] = [
    "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1151", "gfx1201", "gfx1250",
];
/// Has every kind of symbol, section and parameter.
const LIBRARY: &str = include_str!("library.pisa");

fn compiler(processor: &str) -> Compiler {
    Compiler::new(processor.parse().unwrap())
}

fn compile(compiler: &Compiler, text: &str) -> Compiled {
    compiler.compile(Sources::new().text("test.pisa", text)).unwrap_or_else(|error| panic!("{error}"))
}

fn text(output: Result<Vec<u8>, String>) -> String {
    String::from_utf8(output.unwrap_or_else(|error| panic!("{error}"))).unwrap()
}

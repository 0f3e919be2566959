//! What the command and the tests need beyond the public API. None of it is stable.

use pisac_backend::Options;
use pisac_frontend::{Loaded, Purpose, Request};
use pisac_ir::passes::Record;
use pisac_ir::{Loc, Module, SourceMap};

pub use crate::assembly::{Style, printable, quoted_line};
pub use crate::bug::contained;
pub use crate::bundle::{bundle, bundle_header};
pub use crate::compiler::View;
pub use crate::files::{destination, replace_all};
pub use crate::html::page;
pub use crate::interpreter::resolve;
pub use crate::sources::parse_define;
pub use crate::target::describe_targets;
use crate::{Compiled, Compiler, Diagnostic, Error, Sources};

/// The linked program, before optimisation.
pub fn load(sources: &Sources) -> Result<(Module, Vec<Diagnostic>), Error> {
    sources.load(Purpose::Build).map(|(program, warnings)| (program.module, warnings))
}

/// The linked program for the interpreter, with a watch on some instructions.
pub fn load_to_run(
    sources: &Sources,
    is_watched: &(dyn Fn(Loc) -> bool + Sync),
) -> Result<(Loaded, Vec<Diagnostic>), Error> {
    sources.load_with(Request { is_watched, ..Request::new(Purpose::Run) })
}

/// The program as a back end receives it.
pub fn optimized(compiler: &Compiler, sources: &Sources) -> Result<(Module, Vec<Diagnostic>), Error> {
    contained(|| {
        let trace = compiler.fresh_trace();
        let (mut module, warnings) = compiler.loaded(sources, &trace)?;
        compiler.optimize(&mut module, &trace);
        Ok((module, warnings))
    })
}

pub fn view(compiler: &mut Compiler) -> &mut View {
    &mut compiler.view
}

/// Checks that one object can have code for all the targets of `compiler`.
pub fn check_targets(compiler: &Compiler) -> Result<(), String> {
    compiler.target.check_alongside(&compiler.other_targets)
}

pub fn options(compiler: &mut Compiler) -> &mut Options {
    &mut compiler.options
}

pub fn source_map(sources: &Sources) -> &SourceMap {
    &sources.map
}

pub fn add_standard_input(sources: &mut Sources) {
    sources.read("<stdin>", Ok(std::io::stdin()));
}

pub fn unplaced(message: String) -> Error {
    Error::unplaced(message)
}

pub fn deny(warnings: &[Diagnostic]) -> Result<(), Error> {
    Error::deny(warnings)
}

pub fn assembly(compiled: &Compiled, style: Style) -> Result<String, Error> {
    compiled.assembly_in(style)
}

/// Takes what has been recorded of the passes so far.
pub fn record(compiled: &Compiled) -> Record {
    std::mem::take(&mut compiled.trace.record())
}

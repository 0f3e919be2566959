//! What the command and the tests need beyond the public API. None of it is stable.

use pisac_backend::Options;
use pisac_frontend::Purpose;
use pisac_ir::{Module, SourceMap};

use crate::{Compiler, Diagnostic, Error, Sources};

/// The linked program, before optimisation.
pub fn load(sources: &Sources) -> Result<(Module, Vec<Diagnostic>), Error> {
    sources.load(Purpose::Build)
}

/// The program as a back end receives it.
pub fn optimized(compiler: &Compiler, sources: &Sources) -> Result<(Module, Vec<Diagnostic>), Error> {
    compiler.optimized(sources)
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

pub fn error(sources: &Sources, diagnostic: &pisac_ir::Diagnostic) -> Error {
    sources.error(diagnostic)
}

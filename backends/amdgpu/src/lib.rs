//! The AMD GPU back end of pisac.

pub mod abi;
pub mod code;
mod cpu;
pub mod isa;
mod late;
pub mod program;

pub use cpu::{Cpu, Feature, Generation};

pub fn compile(
    _module: pisac_ir::Module,
    cpu: Cpu,
    _options: &pisac_backend::Options,
) -> Result<Box<dyn pisac_backend::Program>, pisac_ir::Diagnostic> {
    Err(pisac_ir::Diagnostic::error(pisac_ir::Loc(0), format!("this build cannot compile for {cpu}")))
}

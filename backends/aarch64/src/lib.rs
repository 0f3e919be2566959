//! The AArch64 SVE2 back end of pisac.

mod assembler;
pub mod code;
pub mod context;
mod elf;
mod frame;
mod host;
pub mod isa;
mod listing;
pub mod program;
pub mod routine;
mod runtime;
pub mod shared;
mod symbols;

pub use isa::Cpu;

pub fn compile(
    _module: pisac_ir::Module,
    cpu: Cpu,
    _options: &pisac_backend::Options,
) -> Result<Box<dyn pisac_backend::Program>, pisac_ir::Diagnostic> {
    Err(pisac_ir::Diagnostic::error(pisac_ir::Loc(0), format!("this build cannot compile for {cpu}")))
}

//! The AArch64 SVE2 back end of pisac.

mod allocate;
mod assembler;
mod code;
mod compile;
mod context;
mod elf;
mod frame;
mod graph;
mod host;
mod isa;
mod listing;
mod program;
mod routine;
mod runtime;
mod select;
mod split;
mod strips;
mod symbols;

pub use compile::compile;
pub use isa::Cpu;

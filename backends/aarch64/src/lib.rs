//! The AArch64 SVE2 back end of pisac.

mod allocate;
mod assembler;
mod code;
mod compile;
mod context;
mod costs;
mod cpu;
mod frame;
mod graph;
mod isa;
mod output;
mod plan;
mod regions;
mod routine;
mod runtime;
mod select;
mod vector;

pub use compile::compile;
pub use cpu::{Cpu, Features, Processor};
pub use isa::Feature;

//! The AArch64 SVE back end of pisac.

mod allocate;
mod assembler;
mod code;
mod compile;
mod context;
mod costs;
mod cpu;
mod emit;
mod encode;
mod graph;
mod isa;
mod machine;
mod note;
mod output;
mod plan;
mod regions;
mod runtime;
mod select;
mod vector;
mod versions;

pub use compile::compile;
pub use cpu::{Cpu, Features, Processor};
pub use isa::Feature;
pub use versions::Versions;

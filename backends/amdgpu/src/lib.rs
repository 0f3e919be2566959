//! The AMD GPU back end of pisac.

pub mod abi;
pub mod code;
mod codegen;
mod cpu;
pub mod isa;
mod late;
pub mod program;

pub use codegen::compile;
pub use cpu::{Cpu, Feature, Generation};

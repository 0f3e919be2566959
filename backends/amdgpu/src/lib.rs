//! The AMD GPU back end of pisac.

mod abi;
mod code;
mod codegen;
mod cpu;
mod isa;
mod late;
mod program;

pub use codegen::compile;
pub use cpu::{Cpu, TargetId};
pub use program::Bundle;

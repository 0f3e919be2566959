//! The AMD GPU back end of pisac.

pub mod abi;
pub mod code;
mod cpu;
pub mod isa;

pub use cpu::{Cpu, Feature, Generation};

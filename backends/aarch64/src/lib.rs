//! The AArch64 SVE2 back end of pisac.

pub mod code;
pub mod isa;

pub use isa::Cpu;

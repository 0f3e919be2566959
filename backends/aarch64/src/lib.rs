//! The AArch64 SVE2 back end of pisac.

pub mod code;
pub mod context;
pub mod isa;
pub mod shared;

pub use isa::Cpu;

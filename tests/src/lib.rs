//! Runs PISA on the interpreter and on every target, and compares what comes out.
//!
//! An [`Engine`] is one way to run a [`Program`]. Three kinds of test feed it: the files that
//! [`script`] reads, the sweep of instruction [`forms`], and [`random`] kernels.

pub mod assembly;
pub mod barriers;
mod emulator;
mod engine;
pub mod forms;
mod program;
pub mod random;
pub mod script;
pub mod simulator;
pub mod tool;
mod values;

pub use engine::{Build, Engine, Executable, Run, Target, VECTOR_BITS};
pub use program::Program;

/// Whether the sweeps that take long are asked for.
pub fn exhaustive() -> bool {
    std::env::var_os("PISAC_EXHAUSTIVE").is_some_and(|value| value == "1")
}
